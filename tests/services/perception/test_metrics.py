"""The interface metrics, compared with AIM's values, OpenCV and closed-form results."""

import io
import json
import math
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from PIL import Image

import screenlens_native as native
from screenlens import Client
from screenlens.common.metric_names import METRIC_DESCRIPTIONS
from screenlens_services.core.layout import Layout
from screenlens_services.perception.compute_metrics import compute_metrics
from screenlens_services.perception.metrics import congestion
from screenlens_services.perception.metrics.clutter_lab import convert_to_clutter_lab
from screenlens_services.perception.metrics.elements import compute_element_metrics
from screenlens_services.perception.metrics.subbands import compute_subband_entropy
from tests.native.cases import make_block_image
from tests.support.images import build_display_p3_profile, build_raw_png, encode_test_image
from tests.support.paths import ROOT

# AIM measures the entropy of rounding errors in these images' empty bands (all, or three).
SUBBAND_ENTROPY_OVERRIDES = {"white.png": 0, "blue_50_red_50.png": 0.972}


@pytest.fixture(scope="module")
def client():
    return Client()


def compute_all_metrics(pixels):
    layout = Layout.from_rows(*pixels.shape[1::-1], [])
    with ThreadPoolExecutor(2) as executor:
        return compute_metrics(pixels, layout, executor, all_metrics=True).metrics


@pytest.mark.slow
def test_metrics_match_aim(shared, client):
    directory = shared / "data/metrics"
    for name, expected in json.loads((directory / "expected.json").read_text()).items():
        expected["subband_entropy"] = SUBBAND_ENTROPY_OVERRIDES.get(
            name, expected["subband_entropy"]
        )
        response = client.score(
            directory / name, all_metrics=True, metrics_only=True, ignore_profile=True
        )
        assert {key: response.metrics[key] for key in expected} == pytest.approx(expected, 0.01), (
            name
        )


def test_two_colour_image_has_the_closed_form_metrics():
    pixels = np.zeros((96, 128, 3), np.uint8)
    pixels[:, :64, 0] = pixels[:, 64:, 2] = 255
    expected = {
        "distinct_rgb": 2, "distinct_hsv": 2, "distinct_hues": 2, "distinct_values": 1,
        "static_clusters": 2, "dynamic_clusters": 0, "saturation_mean": 1, "value_std": 0,
        "hue_mean": 300, "red_green_mean": 127.5, "red_green_std": 127.5,
        "yellow_blue_mean": -63.75, "yellow_blue_std": 191.25, "colorfulness": 272.6,
        "luminance_std": 255 * (0.2126 - 0.0722) / 2, "lab_l_mean": (53.24 + 32.30) / 2,
        "edge_density": 1 / 128, "edge_congestion": 0, "quadtree_leaves": 16,
        "wave": (506 + 682) / 2 / 922,
    }  # fmt: skip
    metrics = compute_all_metrics(pixels)
    assert {name: metrics[name] for name in expected} == pytest.approx(expected, 0.002)


def test_uniform_colour_has_zero_subband_entropy():
    rng = np.random.default_rng(0)
    for colour, width in zip(rng.integers(256, size=(60, 3)), range(61, 121), strict=True):
        assert (
            compute_subband_entropy(
                convert_to_clutter_lab(np.full((16, width, 3), colour, np.uint8))
            )
            == 0
        )


@pytest.mark.parametrize("level", [0, 117, 255])
def test_uniform_image_has_zero_variation_metrics(level):
    metrics = compute_all_metrics(np.full((70, 333, 3), level, np.uint8))
    zero_metrics = [
        name
        for name in METRIC_DESCRIPTIONS
        if name.endswith(("_std", "_entropy")) or "edge" in name
    ]
    assert [metrics[name] for name in zero_metrics] == [0] * len(zero_metrics)
    floor = (0.0007 * 0.1 * 0.05) ** (1 / 3) / 0.2088 + 0.001**0.5 / 0.0269
    assert metrics["feature_congestion"] == pytest.approx(floor, 1e-3)


@pytest.mark.parametrize(
    "shape",
    [(1, 1), (1, 2), (2, 1), (3, 3), (9, 17), (18, 18), (1, 70_000), (70_000, 1), (67, 131)],
)
def test_any_shape_gives_every_metric(shape):
    metrics = compute_all_metrics(np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8))
    assert metrics.keys() == METRIC_DESCRIPTIONS.keys()
    assert all(map(math.isfinite, metrics.values())), metrics


@pytest.mark.parametrize("seed", range(12))
def test_edges_match_opencv_at_every_threshold(seed):
    grey = make_block_image(seed, 150)[..., 1]
    grey = cv2.GaussianBlur(grey, (0, 0), 2) if seed % 2 else grey
    thresholds = [(0, 0), (10, 25), (28, 68), (28, 300), (200, 500)]
    grades, counts = native.grade_edges(grey, thresholds)
    for level, pair in enumerate(thresholds):
        edges = cv2.Canny(grey, *pair) > 0
        assert np.array_equal(grades > level, edges)
        assert counts[level] == edges.sum()


def test_compressed_sizes_match_real_files():
    pixels = make_block_image(7)
    metrics = compute_all_metrics(pixels)
    assert metrics["jpeg_bytes"] == pytest.approx(
        len(encode_test_image(pixels, "JPEG", quality=70)), 0.01
    )
    assert metrics["jpeg_100_bytes"] == pytest.approx(
        len(encode_test_image(pixels, "JPEG", quality=100)), 0.01
    )
    rows = b"".join(b"\1" + np.diff(row, axis=0, prepend=np.uint8(0)).tobytes() for row in pixels)
    png = build_raw_png(*pixels.shape[1::-1], rows)
    assert np.array_equal(Image.open(io.BytesIO(png)), pixels)
    assert metrics["png_bytes"] == pytest.approx(len(png), 0.1)


def test_congestion_does_not_depend_on_strip_size(monkeypatch):
    lab = convert_to_clutter_lab(
        np.vstack([cv2.resize(make_block_image(seed), (60, 90)) for seed in range(3, 13)])
    )
    expected = congestion.compute_congestion_map(lab)
    monkeypatch.setattr(congestion, "_STRIP_ROWS", 256)
    np.testing.assert_allclose(congestion.compute_congestion_map(lab), expected, 1e-4)


def test_entropy_does_not_depend_on_padding(gallery):
    pixels = np.asarray(Image.open(gallery / "photos-0.png").resize((320, 640)))
    unpadded, padded = (
        compute_subband_entropy(convert_to_clutter_lab(image)) for image in (pixels, pixels[1:, 1:])
    )
    assert padded == pytest.approx(unpadded, 0.01)


def test_element_metrics_are_correct_and_scale_invariant():
    rows = [("button", 1, 100, top, 300, top + 50) for top in (100, 200, 300)]
    rows += [("text", 1, 101.5, 400, 500, 450), ("card", 1, 0, 0, 800, 800)]
    expected = {"elements": 5, "element_kinds": 3, "grid_quality": 5 + 10}
    kinds, columns = 3 * math.log2(5 / 3) + 2 * math.log2(5), 4 * math.log2(5 / 4) + math.log2(5)
    expected["visual_complexity"] = kinds + columns + 5 * math.log2(5)
    expected["white_space"] = 1 - (3 * 200 + 398.5) * 50 / 800**2
    layout = Layout.from_rows(800, 800, rows)
    assert compute_element_metrics(layout) == pytest.approx(expected, 1e-3)
    tripled = Layout(2400, 2400, layout.kinds, layout.scores, 3 * layout.boxes)
    assert compute_element_metrics(tripled) == pytest.approx(expected, 1e-3)


@pytest.mark.slow
def test_scores_do_not_depend_on_file_format(client, gallery):
    image = Image.open(gallery / "places-0.png")
    files = [
        encode_test_image(image, "BMP"),
        encode_test_image(image, "WEBP", lossless=True),
        np.asarray(image),
    ]
    expected = client.score(gallery / "places-0.png")
    assert all(client.score(file) == expected for file in files)


def test_colours_are_measured_in_srgb_unless_ignore_profile(client):
    # sRGB's pure red, as a Display P3 screenshot stores it.
    file = encode_test_image(
        Image.new("RGB", (20, 20), (234, 51, 35)), "PNG", icc_profile=build_display_p3_profile()
    )
    managed, stored = (
        client.score(file, metrics_only=True, ignore_profile=ignore).metrics["red_green_mean"]
        for ignore in (False, True)
    )
    assert (managed, stored) == (pytest.approx(255, abs=5), 234 - 51)


def test_docs_define_every_metric():
    text = (ROOT / "docs/reference/metrics.md").read_text("utf-8")
    assert [name for name in METRIC_DESCRIPTIONS if f"`{name}`" not in text] == []
