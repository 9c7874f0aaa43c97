"""Tests of PDF and SVG rendering."""

import base64
import gzip
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from screenlens import InvalidInput, LimitExceeded
from screenlens_services.imaging import svg as svg_module
from screenlens_services.imaging import worker_pool
from screenlens_services.imaging.decode import count_pages, decode_image
from screenlens_services.imaging.render_size import compute_render_size
from tests.support.images import build_raw_png, encode_test_image
from tests.support.pdf_and_svg import (
    DARK,
    RED,
    RED_BOX,
    RED_CORNER,
    RED_PNG,
    WHITE,
    build_mask_chain,
    build_pdf,
    build_pdf_stream,
    build_svg,
)


def build_image_element(href):
    return f'<image width="300" height="300" xlink:href="{href}"/>'


def build_data_uri(data, media_type="image/png"):
    return f"data:{media_type};base64,{base64.encodebytes(data).decode()}"


def sample_corners(pixels):
    return pixels[[9, 9, -9, -9], [9, -9, 9, -9]].tolist()


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        ((375, 812), (750, 1624)),
        ((595.3, 841.9), (1191, 1684)),
        ((1080, 675), (1440, 900)),
        ((1440, 9000), (1440, 9000)),
        ((24, 24), (512, 512)),
        ((20_000, 20_000), (5657, 5657)),
        ((1, 1e9), (1, 65_000)),
    ],
)
def test_render_size_is_stable(size, expected):
    assert compute_render_size(*size) == expected


def test_pdf_and_svg_render_to_the_expected_pixels():
    expected = np.full((600, 600, 3), 255, np.uint8)
    expected[:300, :300] = RED
    assert np.array_equal(decode_image(build_pdf(RED_CORNER)), expected)
    assert np.array_equal(
        decode_image(build_svg('<rect width="150" height="150" fill="red"/>')), expected
    )


@pytest.mark.slow
def test_concurrent_pdf_pages_render_correctly():
    def get_grey_level(document_index, page):
        return 40 * document_index + page

    documents = [
        build_pdf(
            *(
                f"{get_grey_level(document_index, page) / 255} g 0 0 300 300 re f"
                for page in range(1, 6)
            )
        )
        for document_index in range(4)
    ]
    jobs = [(document_index, page) for page in range(1, 6) for document_index in range(4)] * 2
    with ThreadPoolExecutor(8) as pool:
        grey_levels = pool.map(lambda job: decode_image(documents[job[0]], job[1])[0, 0, 0], jobs)
    assert list(grey_levels) == [get_grey_level(*job) for job in jobs]
    assert count_pages(documents[0]) == 5


def test_only_a_pdf_has_pages():
    (note := PngImagePlugin.PngInfo()).add_text("Source", "%PDF-1.7\n")
    png = encode_test_image(Image.new("RGB", (9, 9)), "PNG", pnginfo=note)
    assert [count_pages(file) for file in (b"", png, build_svg("<!-- %PDF-1.7 -->"))] == [0, 0, 0]
    for file, page in ((png, 2), (build_pdf(""), 2), (build_pdf(""), 0)):
        with pytest.raises(InvalidInput, match=f"no page {page}"):
            decode_image(file, page)


def test_page_count_is_limited():
    assert count_pages(build_pdf(*[""] * 1000)) == 1000
    with pytest.raises(LimitExceeded, match="1,001 pages, over the limit of 1,000"):
        count_pages(build_pdf(*[""] * 1001))


def test_page_rotation_and_crop_box_are_applied():
    assert sample_corners(decode_image(build_pdf(RED_CORNER, page="/Rotate 90"))) == [
        WHITE,
        RED,
        WHITE,
        WHITE,
    ]
    cropped = decode_image(build_pdf(RED_CORNER, page="/CropBox[0 150 300 300]/Rotate 270"))
    assert (cropped.shape, sample_corners(cropped)) == ((600, 300, 3), [WHITE, WHITE, RED, RED])


def test_annotations_and_form_fields_are_drawn():
    extra_objects = [
        "<</Subtype/Stamp/Rect[0 150 150 300]/AP<</N 5 0 R>>>>",
        "<</Subtype/Widget/FT/Tx/T(name)/V(Ada)/DA(/Helv 40 Tf 0 g)/Rect[0 0 300 99]>>",
        build_pdf_stream("1 0 0 rg 0 0 9 9 re f", "/Subtype/Form/BBox[0 0 9 9]"),
    ]
    form = "/AcroForm<</Fields[4 0 R]/NeedAppearances true>>"
    pixels = decode_image(
        build_pdf("", page="/Annots[3 0 R 4 0 R]", catalog=form, extra_objects=extra_objects)
    )
    assert sample_corners(pixels) == [RED, WHITE, WHITE, WHITE]
    assert (pixels[400:] < 50).all(axis=2).sum() > 500


def test_pdf_backdrop_is_white_unless_the_content_is_white():
    assert sample_corners(decode_image(build_pdf("0.93 g 50 50 200 200 re f"))) == [WHITE] * 4
    assert sample_corners(decode_image(build_pdf(""))) == [WHITE] * 4
    assert sample_corners(decode_image(build_pdf("1 g 50 50 200 200 re f"))) == [DARK] * 4


def test_text_around_a_pdf_is_ignored():
    file = b"X-Served-By: cache\r\n" * 100 + build_pdf(RED_CORNER) + b"\n<p>Done</p>" + bytes(3000)
    assert np.array_equal(decode_image(file), decode_image(build_pdf(RED_CORNER)))


ENCRYPTION_TRAILER = (
    f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>"
)


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (build_pdf("", trailer=ENCRYPTION_TRAILER), "password"),
        (build_pdf(), "no pages"),
        (build_pdf(RED_CORNER)[:300], "truncated"),
        (build_pdf(RED_CORNER) + b"\n9 0 obj\n<<", "truncated"),
        (b"%PDF-1.7\nnonsense\n%%EOF", "damaged"),
        (build_pdf("").replace(b"Kids[3", b"Kids[9"), "page 1 of the PDF is damaged"),
        (build_svg(RED_BOX)[:-9], "truncated"),
        (gzip.compress(build_svg(RED_BOX))[:-20], "truncated"),
        (gzip.compress(b"notes"), "not an image"),
        (build_svg("<text>caf?</text>").replace(b"?", b"\xe9"), "save it as UTF-8"),
        (build_svg("", 'width="0" height="9"'), "0 x 9"),
        (
            build_svg(build_image_element(build_data_uri(RED_PNG[:50]))),
            "image in the SVG is damaged",
        ),
        (build_svg("<foreignObject><p>Words</p></foreignObject>"), "text is HTML"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unrenderable_file_gets_a_specific_error(file, cause):
    with pytest.raises(InvalidInput, match=cause):
        decode_image(file)


def test_random_pdf_corruption_gives_pixels_or_an_input_error():
    rng = np.random.default_rng(0)
    for _ in range(60):
        damaged = np.frombuffer(build_pdf(RED_CORNER), np.uint8).copy()
        damaged[rng.integers(len(damaged), size=3)] = rng.integers(256, size=3)
        try:
            assert decode_image(damaged.tobytes()).shape[2] == 3
        except InvalidInput:
            continue


@pytest.mark.parametrize(
    ("size", "shape"),
    [
        ('viewBox="0,0,300,150"', (300, 600)),
        ('width="100%" height="100%" viewBox="0 0 300 150"', (300, 600)),
        ('width="400" viewBox="0 0 300 150"', (400, 800)),
        ('width="101.6mm" height="2in" viewBox="0 0 300 150"', (384, 768)),
        ("", (1440, 1440)),
    ],
)
def test_svg_size_follows_its_attributes(size, shape):
    pixels = decode_image(build_svg(RED_BOX, size))
    assert (pixels.shape[:2], sample_corners(pixels)) == (shape, [RED] * 4)


def test_svg_renders_the_same_in_any_encoding():
    text = build_svg('<text y="99" font-size="40">A ± 5°</text>').decode()
    declared = '<?xml version="1.0" encoding="{}"?>\r\n<!-- <html> -->\r\n'.format
    doctype = '<!DOCTYPE svg PUBLIC "-//W3C//DTD SVG 1.1//EN" "svg11.dtd" [<!ENTITY ns "{}">]>'
    namespace = "http://www.w3.org/2000/svg"
    expected = decode_image(text.encode())
    for file in (
        gzip.compress(text.encode()),
        *(text.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-be")),
        *((declared(name) + text).encode(name) for name in ("iso-8859-1", "Shift_JIS")),
        ("\n" + declared("utf-16") + text).encode(),
        (doctype.format(namespace) + text.replace(namespace, "&ns;")).encode(),
        text.replace(f'xmlns="{namespace}"', "").encode(),
    ):
        assert np.array_equal(decode_image(file), expected), file


@pytest.mark.parametrize(
    "body",
    [
        '<rect width="300" height="300" fill="url(#p)"/><defs><pattern id="p" width="1" height="1">'
        f'<use xlink:href="#i"/></pattern>'
        f'<g id="i">{build_image_element(build_data_uri(RED_PNG))}</g></defs>',
        build_image_element(build_data_uri(RED_PNG, "application/octet-stream")),
        build_image_element(
            "data:image/svg+xml," + quote(build_svg(build_image_element(build_data_uri(RED_PNG))))
        ),
        '<style>.a{fill:red}</style><rect class="a" width="300" height="300"/>',
        RED_BOX.replace('"red"', '"var(--fill-0, #f00)"'),
        RED_BOX.replace('"red"', '"light-dark(rgb(255, 0, 0), var(--dark, #121212))"'),
        RED_BOX.replace('fill="red"', 'style="fill:red;fill:color(display-p3 0.92 0.2 0.14)"'),
    ],
    ids=range(7),
)
def test_fills_from_design_tools_are_rendered(body):
    assert sample_corners(decode_image(build_svg(body))) == [RED] * 4


def test_a_white_svg_icon_stays_visible():
    assert (
        sample_corners(decode_image(build_svg('<circle cx="150" cy="150" r="50" fill="#fff"/>')))
        == [DARK] * 4
    )


def test_drawio_labels_are_rendered_without_the_warning():
    probe = 'requiredFeatures="http://www.w3.org/TR/SVG11/feature#Extensibility"'
    label = '<text y="40">Log in</text>'
    body = f"<switch><foreignObject {probe}><p>Log in</p></foreignObject>{label}</switch>"
    body += f'<switch><g {probe}/><a><text y="90">Text is not SVG</text></a></switch>'
    assert np.array_equal(decode_image(build_svg(body)), decode_image(build_svg(label)))


@pytest.mark.parametrize("fallback_fonts", [svg_module._FALLBACK_FONTS, ()])
def test_text_in_a_missing_font_is_drawn(fallback_fonts, monkeypatch):
    monkeypatch.setattr(svg_module, "_FALLBACK_FONTS", fallback_fonts)
    monkeypatch.setattr(
        svg_module, "_load_fallback_font", svg_module._load_fallback_font.__wrapped__
    )
    pixels = decode_image(
        build_svg('<text y="99" font-size="40" font-family="No Such Font">Log in</text>')
    )
    assert (pixels[..., 0] < 50).sum() > 2000


def test_an_svg_reads_no_file(tmp_path, monkeypatch):
    (path := tmp_path / "red.png").write_bytes(RED_PNG)
    monkeypatch.chdir(tmp_path)
    for body in (
        *(build_image_element(href) for href in (path, path.as_uri(), "red.png")),
        f'<image href="{path}" xlink:href="{build_data_uri(RED_PNG)}"/>',
        *(f'<filter><feImage href="{href}"/></filter>' for href in (path, "#/../red.png")),
        build_image_element(build_data_uri(build_svg(build_image_element(path)), "text/plain")),
        '<use href="icons.svg#home"/>',
    ):
        with pytest.raises(InvalidInput, match="export it with images embedded"):
            decode_image(build_svg(body))
    with pytest.raises(InvalidInput, match="refers to a file"):
        decode_image(build_svg("&a;", prolog=f'<!DOCTYPE svg [<!ENTITY a SYSTEM "{path}">]>'))


@pytest.mark.slow
def test_svg_over_a_limit_is_rejected():
    nested = build_svg(RED_BOX)
    for _ in range(4):
        nested = build_svg(build_image_element(build_data_uri(nested)))
    for file, cause in (
        (gzip.compress(build_svg("")) + gzip.compress(b" " * 2**20) * 999, "64 MiB"),
        (build_svg("<g>" * 200 + "</g>" * 200), "200 deep"),
        (build_svg("<g/>" * 250_000), "250,000 elements"),
        (build_svg("&a;" * 9999, prolog=f'<!DOCTYPE svg [<!ENTITY a "{"a" * 9999}">]>'), "16 MiB"),
        (
            build_svg(build_image_element(build_data_uri(build_raw_png(9000, 9000, b"")))),
            "80,000,000 pixels",
        ),
        (nested, "3 deep"),
    ):
        with pytest.raises(LimitExceeded, match=cause):
            decode_image(file)
    with pytest.raises(InvalidInput, match="refers to a file or an entity"):
        decode_image(
            build_svg("&b;", prolog='<!DOCTYPE svg [<!ENTITY a "a"><!ENTITY b "&a;&a;">]>')
        )


@pytest.mark.slow
def test_svg_that_crashes_or_stalls_the_renderer_gets_an_error(monkeypatch):
    with pytest.raises(InvalidInput, match="cannot be drawn"):
        decode_image(build_mask_chain(20_000, 1))
    monkeypatch.setitem(worker_pool.TIMEOUT_SECONDS, "SVG", 0.5)
    with pytest.raises(LimitExceeded, match=r"time limit of 0\.5 s"):
        decode_image(build_mask_chain(40, 2))


def test_decoding_a_png_imports_no_renderer():
    script = (
        "import sys; from screenlens_services.imaging.decode import count_pages, decode_image;"
        "count_pages(data := sys.stdin.buffer.read()); decode_image(data); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], input=RED_PNG).split()
    assert not {b"pypdfium2", b"pi_heif", b"screenlens_services.imaging.svg"} & set(loaded)
