"""Send corrupt images, hierarchies, messages and decompression bombs to a 2 GB server.

A request is a tuple of (category, RPC name, serialized message).
"""

import gzip
import io
import random
import struct
import time
import zlib
from collections import Counter

import grpc
from PIL import Image

from screenlens.common.grpc_client import MESSAGE_LIMITS
from screenlens.common.rpc import GATEWAY_DESCRIPTORS
from screenlens.demo.templates import draw_screen
from screenlens.v1 import gateway_pb2 as pb
from screenlens.v1 import indexer_pb2
from tests.support.processes import run_server

EXPECTED_STATUSES = {"OK", "INVALID_ARGUMENT", "RESOURCE_EXHAUSTED", "NOT_FOUND"}
_ROUTES = {
    method.name: f"/{service.full_name}/{method.name}"
    for service in GATEWAY_DESCRIPTORS
    for method in service.methods
}
_SVG = (
    b'<svg xmlns="http://www.w3.org/2000/svg" width="90" height="160">'
    b'<rect width="40" height="9" fill="red"/>%s</svg>'
)
_NODE = '<node class="android.widget.Button" clickable="true" bounds="[0,0][90,160]" text="Go">'
_DUMPS = [
    f'<?xml version="1.0"?><hierarchy rotation="0">{_NODE * 3}{"</node>" * 3}</hierarchy>'.encode(),
    b'{"activity": {"root": {"class": "View", "bounds": [0, 0, 1440, 2560], "children": '
    b'[{"class": "android.widget.ImageButton", "clickable": true, "bounds": [9, 9, 99, 99]}]}}}',
]


def _encode_image(image, file_format):
    image.save(file := io.BytesIO(), file_format)
    return file.getvalue()


def _corrupt_bytes(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 8])):
        offset = rng.randrange(min(len(data), rng.choice([64, 10**9])) + 1)
        data[offset : offset + rng.choice([0, 1, 1, 4, 10**9])] = rng.choice(
            [b"", b"\0" * 4, b"\xff" * 4, b"\x7f\xff\xff\xff", rng.randbytes(1), data[:40]]
        )
    return bytes(data)


def generate_corrupt_requests(count, seed=0):
    """Yield `count` requests, in turn with a corrupt image, hierarchy and protobuf encoding."""
    rng, small_image = random.Random(seed), draw_screen("menu", 0).resize((90, 160))
    images = [
        _encode_image(small_image, file_format)
        for file_format in ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "PDF")
    ]
    images += [_SVG % b"", gzip.compress(_SVG % b"")]
    blank_png = _encode_image(Image.new("RGB", (90, 160), "white"), "PNG")
    element = {
        "kind": "button",
        "score": 1,
        "text": "Go",
        "box": {"left": 1, "top": 2, "right": 50, "bottom": 20},
    }
    layout = {"width": 90, "height": 160, "style": "mobile", "elements": [element] * 3}
    history = {
        "files": [{"source": "/a", "digest": bytes(32), "current": True}],
        "tags": ["a"],
        "text": layout,
    }
    options = {
        "constraints": {"words": "go", "colours": ["red"], "kinds": ["text"]},
        "partial": True,
    }
    messages = [
        ("Search", pb.SearchRequest(k=5, layout=layout, options=options)),
        ("Search", pb.SearchRequest(k=5, layout=layout)),
        ("Tree", pb.TreeRequest(layout=layout, beams=2)),
        ("Code", pb.CodeRequest(layout=layout, target="android", image=blank_png)),
        ("ImportScreen", pb.ImportScreenRequest(history=history, image=blank_png)),
        (
            "Preview",
            pb.PreviewRequest(image=blank_png, max_width=9, max_height=9, region=element["box"]),
        ),
        ("Analyze", pb.AnalyzeRequest(image=blank_png, parts=["similar", "tree"], k=3, beams=1)),
        ("LabelIcons", pb.LabelIconsRequest(icons=[{"image": blank_png}])),
        ("TagScreens", indexer_pb2.TagScreensRequest(ids=["abc"], add=["a"])),
        ("ListScreens", indexer_pb2.ListScreensRequest(page_size=5, page_token="12")),
        ("RecogniseFile", indexer_pb2.RecogniseFileRequest(digest=bytes(32), source="/b")),
    ]
    for index in range(count):
        if index % 3 == 0:
            name = rng.choice(["Detect", "Detect", "Index"])
            yield (
                "picture",
                name,
                pb.DetectRequest(image=_corrupt_bytes(rng.choice(images), rng)).SerializeToString(),
            )
        elif index % 3 == 1:
            dump = _corrupt_bytes(rng.choice(_DUMPS), rng)
            yield (
                "dump",
                rng.choice(["Audit", "AltText"]),
                pb.AuditRequest(image=blank_png, hierarchy=dump).SerializeToString(),
            )
        else:
            name, message = rng.choice(messages)
            yield "message", name, _corrupt_bytes(message.SerializeToString(), rng)


def _build_png(side, rows):
    def build_chunk(name, data):
        return (
            struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        )

    header = struct.pack(">IIBBBBB", side, side, 8, 6, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n"
        + build_chunk(b"IHDR", header)
        + build_chunk(b"IDAT", rows)
        + build_chunk(b"IEND", b"")
    )


def _compress_zeros(size, wbits):
    compressor = zlib.compressobj(1, zlib.DEFLATED, wbits)
    return (
        b"".join(compressor.compress(bytes(1 << 20)) for _ in range(size >> 20))
        + compressor.flush()
    )


def generate_bomb_requests():
    """Yield requests with decompression bombs, XML entity expansion and deep nesting."""
    rows, blank_png = (
        _compress_zeros(320 << 20, 15),
        _encode_image(Image.new("RGB", (90, 160), "white"), "PNG"),
    )
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    entity_bomb = f'<!DOCTYPE x [<!ENTITY e0 "ha">{entities}]>'.encode()
    for image in (
        _build_png(60_000, rows),
        _build_png(8_900, rows),
        _build_png(90, rows),
        gzip.compress(_SVG[:-8]) + _compress_zeros(64 << 20, 31) * 60,
        entity_bomb + _SVG % b"<text>&e9;</text>",
    ):
        yield "bomb", "Detect", pb.DetectRequest(image=image).SerializeToString()
    for dump in (
        entity_bomb + b'<hierarchy><node text="&e9;"/></hierarchy>',
        _NODE.encode() * 100_000,
        b"[" * 10**6,
    ):
        yield "bomb", "Audit", pb.AuditRequest(image=blank_png, hierarchy=dump).SerializeToString()


def send_hostile_requests(directory, requests):
    """Send `requests` to a new server, and assert that each status is in `EXPECTED_STATUSES`.

    Requires Linux, whose `prlimit` sets the server's memory limit.

    Returns:
        The counts by (category, status), and the maximum latency in seconds by category.
    """
    import resource  # Windows lacks this module.

    counts, max_seconds = Counter(), Counter()
    with run_server(directory / "log", "--port", 0, "--library", directory / "library") as (
        process,
        address,
    ):
        resource.prlimit(process.pid, resource.RLIMIT_DATA, (2 * 10**9,) * 2)
        with grpc.insecure_channel(address(), MESSAGE_LIMITS) as channel:
            for category, name, body in requests:
                started, code, details = time.perf_counter(), "OK", "fine"
                try:
                    responses = list(channel.unary_stream(_ROUTES[name])(body, 120))
                    if name == "Analyze":
                        codes = {
                            pb.AnalyzeResponse.FromString(response).error_code
                            for response in responses
                        }
                        code = min(codes - EXPECTED_STATUSES - {""}, default=code)
                except grpc.RpcError as failure:
                    code, details = failure.code().name, failure.details()
                assert code in EXPECTED_STATUSES, (
                    name,
                    details,
                    body[:2000],
                    (directory / "log").read_text()[-3000:],
                )
                assert details
                counts[category, code] += 1
                max_seconds[category] = max(max_seconds[category], time.perf_counter() - started)
            assert channel.unary_unary(_ROUTES["DescribeLibrary"])(b"", 30)
    return counts, max_seconds
