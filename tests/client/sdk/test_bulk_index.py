"""The IndexMany stream, and PDFs and SVGs in a library."""

import io
import threading
from queue import SimpleQueue

import grpc
import pytest
from PIL import Image

from screenlens import Client, DeadlineExceeded
from screenlens.demo.templates import draw_screen
from screenlens.v1.gateway_pb2 import IndexManyRequest, IndexRequest
from screenlens.v1.gateway_pb2_grpc import GatewayServiceStub
from screenlens_services.gateway import ocr_worker
from screenlens_services.gateway.service import Gateway
from screenlens_services.generator.service import Generator
from screenlens_services.indexer.service import Indexer
from screenlens_services.perception.service import Perception

pytestmark = pytest.mark.slow


def create_pdf(*templates):
    first, *rest = (draw_screen(template, 0).reduce(3) for template in templates)
    first.save(file := io.BytesIO(), "PDF", save_all=True, append_images=rest)
    return file.getvalue()


def create_png(grey_level):
    Image.new("L", (9, 9), grey_level).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.fixture
def address(serve, detector, tmp_path):
    return serve(Gateway(detector, Indexer(tmp_path), Perception(), Generator())).address


def test_pdf_pages_are_screens_that_track_file_changes(lens, tmp_path):
    def get_page_numbers():
        return {screen.id: screen.page for screen in lens.screens() if not screen.replaced}

    (directory := tmp_path / "exports").mkdir()
    (path := directory / "Flow.PDF").write_bytes(create_pdf("sign-in", "photos", "settings"))
    (directory / "logo.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"/>'
    )
    flow, logo = lens.index(directory, tags="flow")
    sign_in, photos, settings = flow.page_ids
    assert (flow.outcome, flow.id, logo.outcome, logo.page_ids) == ("added", sign_in, "added", ())
    (hit,) = lens.search(draw_screen("settings", 0), 1, tags="flow")
    assert (hit.source, hit.page) == (str(path), 3)
    assert [(result.outcome, result.page_ids) for result in lens.index(path)] == [
        ("known", flow.page_ids)
    ]

    lens.delete([photos, logo.id])
    assert [(result.outcome, result.page_ids) for result in lens.index(path)] == [
        ("added", flow.page_ids)
    ]
    path.write_bytes(create_pdf("settings", "sign-in"))
    assert lens.index(path)[0].outcome == "replaced"
    assert get_page_numbers() == {settings: 1, sign_in: 2}
    assert lens.index(moved := path.rename(directory / "moved.pdf"))[0].outcome == "known"
    assert {hit.source for hit in lens.search(draw_screen("photos", 0))} == {str(moved)}


def test_stream_responds_in_order_before_requests_end(address):
    with grpc.insecure_channel(address) as channel:
        requests, stub = SimpleQueue(), GatewayServiceStub(channel)
        responses = stub.IndexMany(iter(requests.get, None), timeout=60)
        requests.put(IndexManyRequest(image=create_png(0)))
        assert next(responses).id
        for image in (
            create_pdf("photos", "welcome"),
            b"%PDF-1.7 and no more",
            b"notes",
            create_png(1),
        ):
            requests.put(IndexManyRequest(image=image))
        requests.put(None)
        remaining = list(responses)
        assert [(response.page, response.pages, response.error_code) for response in remaining] == [
            *[(1, 2, ""), (2, 2, "")],
            *[(0, 0, "INVALID_ARGUMENT")] * 2,
            (0, 0, ""),
        ]
        unary_response = stub.Index(IndexRequest(image=create_pdf("photos", "welcome")), timeout=60)
        assert unary_response.page_ids == [response.id for response in remaining[:2]]


def test_idle_streams_do_not_block_other_calls(address, caplog):
    with grpc.insecure_channel(address) as channel, Client(address, timeout=30) as lens:
        queues = [SimpleQueue() for _ in range(48)]
        streams = [
            GatewayServiceStub(channel).IndexMany(iter(request_queue.get, None))
            for request_queue in queues
        ]
        for level, (queue, stream) in enumerate(zip(queues, streams, strict=True)):
            queue.put(IndexManyRequest(image=create_png(level)))
            next(stream)
        assert lens.describe().screens == 48
        for queue, stream in zip(queues, streams, strict=True):
            stream.cancel()
            queue.put(None)
        assert lens.index(create_png(99))[0].outcome == "added"
    assert "failed" not in caplog.text


def test_timeout_applies_to_each_image_of_a_stream(serve, detector, tmp_path, monkeypatch):
    indexer, release = Indexer(tmp_path), threading.Event()
    monkeypatch.setattr(indexer, "AddScreen", lambda *_: release.wait(60))
    with Client(
        serve(Gateway(detector, indexer, Perception(), Generator())).address, timeout=1
    ) as lens:
        with pytest.raises(DeadlineExceeded):
            lens.index(create_png(0))
        release.set()


def test_idle_server_runs_ocr(serve, detector, tmp_path, gallery, monkeypatch):
    monkeypatch.setattr(ocr_worker, "IDLE_SECONDS", 0.001)
    with Client(
        serve(Gateway(detector, Indexer(tmp_path), Perception(), Generator())).address
    ) as lens:
        (added,) = lens.index(gallery / "welcome-0.png", text=False)
        while lens.describe().unread:
            threading.Event().wait(0.05)
        assert "Get started" in [entry.text for entry in lens.get(added.id).texts]
