"""Tests of the bundled detector on screens with known elements."""

from collections import Counter

import numpy as np
import pytest
from PIL import Image

from screenlens import Client, InvalidInput
from screenlens.common.rpc import CallContext
from screenlens.demo.templates import draw_screen
from screenlens.v1.detector_pb2 import FindElementsRequest
from screenlens_services.core.boxes import compute_iou
from screenlens_services.detector.default_size_passes import run_default_size_passes
from screenlens_services.detector.detections import Detections
from screenlens_services.detector.tiled_inference import TileResult
from screenlens_services.imaging.decode import decode_image


@pytest.fixture(scope="module")
def detect():
    with Client() as client:
        yield client.detect


def get_edges(element, scale=1):
    box = element.box
    return np.array([box.left, box.top, box.right, box.bottom]) / scale


def count_kinds(response):
    return Counter(element.kind for element in response.elements)


def assert_same_elements(actual, reference):
    """Assert that each confident element of either response has a nearby match in the other."""
    for first, second in [(actual, reference), (reference, actual)]:
        for element in (element for element in first.elements if element.score > 0.6):
            candidates = [
                get_edges(item, second.width)
                for item in second.elements
                if item.kind == element.kind
            ]
            distances = [
                np.abs(candidate - get_edges(element, first.width)).max()
                for candidate in candidates
            ]
            assert min(distances, default=1) < 0.04, element


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("sign-in", {"input_field": 2, "button": 1, "status_bar": 1}),
        ("photos", {"image": 6, "toolbar": 1}),
        ("welcome", {"page_indicator": 1, "image": 1, "button": 1}),
        ("dialog", {"popup": 1}),
        ("menu", {"drawer": 1}),
    ],
)
def test_detector_finds_the_drawn_elements(detect, template, expected):
    counts = count_kinds(detect(draw_screen(template, 0)))
    assert {kind: counts[kind] for kind in expected} == expected


def test_boxes_are_in_source_pixels_and_nest(detect):
    response = detect(draw_screen("welcome", 0))
    assert (response.width, response.height, response.style) == (1080, 1920, "mobile")
    (button,) = (get_edges(element) for element in response.elements if element.kind == "button")
    assert compute_iou(button, (120, 1668, 960, 1806)) > 0.9
    texts = [get_edges(element) for element in response.elements if element.kind == "text"]
    assert any((text[:2] > button[:2]).all() and (text[2:] < button[2:]).all() for text in texts)


def test_min_score_only_filters_the_results(detect):
    screen = draw_screen("places", 0)
    all_elements = detect(screen, min_score=0).elements
    assert list(detect(screen, min_score=0.5).elements) == [
        item for item in all_elements if item.score > 0.5
    ]
    assert len(all_elements) <= 5000
    assert not detect(screen, min_score=1).elements


@pytest.mark.parametrize("size", [(1, 1), (540, 960), (3, 9000), (9000, 3)])
@pytest.mark.parametrize("colour", ["black", "white", "teal"])
def test_blank_image_has_no_elements(detect, size, colour):
    assert not detect(Image.new("RGB", size, colour), min_score=0.01).elements


@pytest.mark.slow
@pytest.mark.parametrize("size", [(2, 2), (5, 4000), (4000, 5), (900, 300)])
def test_boxes_lie_inside_an_image_of_any_shape(detect, size):
    for element in detect(draw_screen("places", 0).resize(size), min_score=0.01).elements:
        left, top, right, bottom = get_edges(element)
        assert 0 <= left < right <= size[0]
        assert 0 <= top < bottom <= size[1]


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        *("palette.png", "16-bit.png", "heic-named.jpg", "exif-rotated.jpg", "grey-alpha.png"),
        *("dark-mode.png", "transparent-background.png", "retina-3x.webp"),
    ],
)
def test_image_variants_give_the_reference_elements(detect, shared, name):
    reference = detect(shared / "inputs/clean.png")
    assert {"input_field", "button", "text"} <= {element.kind for element in reference.elements}
    actual = detect(shared / "inputs" / name)
    assert count_kinds(actual) == count_kinds(reference)
    assert_same_elements(actual, reference)


@pytest.mark.slow
def test_long_capture_gives_each_element_once(detect, shared):
    reference = detect(shared / "inputs/clean.png")
    actual = detect(shared / "inputs/long-scroll.png", min_score=0.5)
    # Scores vary between tiles, so an element near the threshold may be on either side of it.
    min_counts, max_counts = (
        Counter(15 * [item.kind for item in reference.elements if item.score > min_score])
        for min_score in (0.65, 0.35)
    )
    assert min_counts["input_field"] == 30
    assert min_counts <= count_kinds(actual) <= max_counts
    for element in actual.elements:
        box = get_edges(element) - get_edges(element)[1::2].mean() // 960 * np.array(
            [0, 960, 0, 960]
        )
        candidates = [
            get_edges(candidate)
            for candidate in reference.elements
            if candidate.kind == element.kind
        ]
        assert min(np.abs(candidate - box).max() for candidate in candidates) < 30


@pytest.mark.slow
@pytest.mark.parametrize("style", ["mobile", "web", "sketch"])
def test_style_is_inferred_and_can_be_overridden(detect, shared, style):
    for path in sorted((shared / "data" / style / "images").iterdir())[:30:10]:
        assert detect(path).style == style
    assert detect(draw_screen("menu", 0), style=style).style == style


def test_unknown_style_is_rejected(detect):
    with pytest.raises(InvalidInput, match="auto, mobile, web or sketch"):
        detect(draw_screen("menu", 0), style="tablet")


@pytest.mark.slow
def test_board_of_many_screens_is_detected_at_a_larger_scale(detect):
    screen = np.asarray(draw_screen("settings", 0).reduce(2))
    board = count_kinds(detect(np.tile(screen, (3, 8, 1))))
    assert board["text"] == pytest.approx(24 * count_kinds(detect(screen))["text"], rel=0.3)


@pytest.mark.parametrize("name", ["truncated.png", "web-page.png", "text-before-png.png"])
def test_error_names_the_corrupt_file(detect, shared, name):
    with pytest.raises(InvalidInput, match=name):
        detect(shared / "inputs" / name)


def test_white_icon_stays_visible(shared):
    pixels = decode_image((shared / "inputs/white-search-icon.png").read_bytes())
    assert np.ptp(pixels) > 200


@pytest.mark.parametrize("method", ["detect", "parse", "tree", "code"])
@pytest.mark.parametrize("scale", [0, -1, 9, float("nan")])
def test_scale_out_of_range_is_rejected(method, scale):
    with Client() as client, pytest.raises(InvalidInput, match=r"scale must be from 0\.1 to 8"):
        getattr(client, method)(Image.new("RGB", (8, 8)), scale=scale)


def test_service_rejects_a_scale_out_of_range(detector):
    with pytest.raises(InvalidInput, match=r"scale must be from 0\.1 to 8, not 0"):
        detector.FindElements(FindElementsRequest(scale=0), CallContext(None))


def test_requested_scale_is_reported_and_sets_the_device(detect):
    screen = draw_screen("sign-in", 0).reduce(2)
    responses = [detect(screen, style="mobile", scale=scale) for scale in (1.5, 0.75)]
    assert [(item.scale, item.device) for item in responses] == [(1.5, "phone"), (0.75, "tablet")]


@pytest.mark.parametrize("scale", [1, 3])
def test_scale_is_estimated(detect, scale):
    response = detect(draw_screen("settings", 0).reduce(3 // scale))
    assert (response.rotation, response.style, response.device) == (0, "mobile", "phone")
    assert response.scale == pytest.approx(scale, rel=0.15)


def test_states_that_the_detector_lacks_are_unset(detect):
    elements = detect(draw_screen("settings", 0)).elements
    assert {(item.HasField("interactive"), item.HasField("checked")) for item in elements} == {
        (True, False)
    }


def test_controls_are_interactive(detect):
    response = detect(draw_screen("sign-in", 0))
    interactive_kinds = Counter(item.kind for item in response.elements if item.interactive)
    assert (interactive_kinds["input_field"], interactive_kinds["button"]) == (2, 1)
    assert not interactive_kinds["status_bar"]


def test_desktop_with_small_text_has_no_detector_features_as_in_0_6_0():
    def infer_tile(_pixels, _size):
        boxes = np.float32([[0, top, 90, top + 8] for top in range(0, 100, 20)])
        lines = Detections(boxes, np.ones(len(boxes), np.float32), np.zeros(len(boxes), np.int32))
        return TileResult(lines, features=np.ones(4, np.float32))

    pixels = np.zeros((1080, 1920, 3), np.uint8)
    final_pass = run_default_size_passes(pixels, "web", None, infer_tile, lambda lines: lines)
    assert final_pass.inference.geometry.input_size == (1920, 1088)
    assert final_pass.inference.features is None
