"""Tests of the choice of passes, with a fake network whose zoom and rotation are known."""

import math

import numpy as np
import pytest

from screenlens_services.detector import grid, tiles
from screenlens_services.detector.detections import Detections
from screenlens_services.detector.passes import run_passes
from screenlens_services.detector.scale_estimation import classify_device, combine_estimates
from screenlens_services.detector.tiled_inference import TiledInference, TileResult


class FakeNetwork:
    """Predicts `scale`, times the next of `errors`, for an image that is one tile.

    A white pixel marks the upright screen's top left corner.
    """

    def __init__(self, style, scale, errors=(), rotation_logit=9, line_count=3):
        self.style, self.scale, self.errors = style, scale, list(errors)
        self.rotation_logit, self.line_count = rotation_logit, line_count
        self.sizes = []

    def __call__(self, pixels, size):
        self.sizes.append(size)
        scale = self.scale * (self.errors.pop(0) if self.errors else 1)
        corners = pixels[[0, -1, -1, 0], [0, 0, -1, -1], 0]
        boxes = np.tile(np.float32([0, 0, 9, 9]), (self.line_count, 1))
        return TileResult(
            Detections(boxes, np.ones(len(boxes), np.float32), np.zeros(len(boxes), np.int32)),
            style=self.style,
            log_zoom=math.log(scale * size[0] / pixels.shape[1]),
            rotation_logits=np.float32(corners > 0) * self.rotation_logit,
        )


def run_network(network, width, height, scale=None, turns=0):
    pixels = np.zeros((height, width, 3), np.uint8)
    pixels[0, 0] = 255
    final_pass = run_passes(np.rot90(pixels, turns), None, scale, network, lambda lines: lines)
    assert final_pass.inference.detections is not None
    return final_pass


@pytest.mark.parametrize(
    ("style", "size", "scale", "expected_sizes"),
    [
        ("mobile", (1080, 1920), 3, [(384, 672)]),
        ("mobile", (1080, 2400), 2.625, [(384, 864)]),
        ("mobile", (2532, 1170), 3, [(832, 384)]),
        ("mobile", (1536, 2048), 2, [(384, 512), (768, 1024)]),
        ("mobile", (750, 6000), 2, [(384, 832), (384, 3072)]),
        ("web", (1920, 1080), 1, [(672, 384), (1920, 1088)]),
        ("web", (2880, 1800), 2, [(608, 384), (1440, 896)]),
        ("web", (3840, 2400), 2, [(608, 384), (1920, 1216)]),
        ("web", (1080, 675), 0.75, [(608, 384), (1216, 768)]),
    ],
)
def test_typical_screen_needs_at_most_one_full_pass(style, size, scale, expected_sizes):
    network = FakeNetwork(style, scale)
    final_pass = run_network(network, *size)
    assert network.sizes == expected_sizes
    assert (final_pass.style, final_pass.scale, final_pass.rotation) == (style, scale, 0)


@pytest.mark.parametrize(
    ("errors", "expected_pass_count"), [([1.2, 1.02], 2), ([0.8], 2), ([1.6], 3), ([1.6, 0.9], 3)]
)
def test_pass_is_repeated_once_if_its_zoom_is_outside_the_trained_range(
    errors, expected_pass_count
):
    network = FakeNetwork("web", 2, errors)
    assert run_network(network, 2400, 1500).scale == 2
    assert len(network.sizes) == expected_pass_count


def test_requested_scale_overrides_the_estimate():
    network = FakeNetwork("web", 1)
    assert run_network(network, 2880, 1800, scale=2.2).scale == 2.2
    assert network.sizes[1:] == [(1312, 832)]


def test_sketch_has_a_fixed_area_and_no_scale_or_rotation():
    network = FakeNetwork("sketch", 1)
    final_pass = run_network(network, 1500, 2000, turns=2)
    assert (final_pass.scale, final_pass.rotation, network.sizes[-1]) == (0, 0, (448, 576))


@pytest.mark.parametrize("turns", [1, 2, 3])
@pytest.mark.parametrize(
    ("options", "is_rotated"),
    [({}, True), ({"rotation_logit": 2}, False), ({"line_count": 0}, False)],
)
def test_rotation_requires_confidence_and_text(turns, options, is_rotated):
    final_pass = run_network(FakeNetwork("mobile", 2, **options), 720, 1440, turns=turns)
    assert final_pass.rotation == 90 * turns * is_rotated
    assert final_pass.inference.pixels[0, 0].all() == is_rotated


def test_small_crop_is_padded_and_detections_in_the_padding_are_dropped():
    pixels = np.full((40, 100, 3), (10, 20, 30), np.uint8)
    pixels[10:30, 5:95] = 255
    inputs = []

    def infer_tile(tile_pixels, size):
        inputs.append(tile_pixels)
        boxes = np.float32([[5, 10, 95, 30], [0, 36, 128, 128]])
        return TileResult(Detections(boxes, np.float32([1, 1]), np.int32([0, 1])))

    detections = TiledInference(pixels, grid.compute_geometry(100, 40, 1), infer_tile).detections
    assert detections.kinds.tolist() == [0]
    assert inputs[0].shape == (128, 128, 3)
    assert np.array_equal(inputs[0][:40, :100], pixels)
    assert (inputs[0][40:] == (10, 20, 30)).all()


@pytest.mark.parametrize("style", ["mobile", "web", "sketch"])
@pytest.mark.parametrize("scale", [0, 0.1, 1, 8])
@pytest.mark.parametrize("size", [(1, 1), (2, 60_000), (60_000, 2), (300, 260_000), (8900, 8900)])
def test_cost_is_bounded_for_any_shape_and_scale(size, scale, style):
    assert math.prod(grid.compute_first_look(*size).input_size) <= 384 * 1024
    geometry = grid.compute_geometry(*size, grid.compute_working_scale(*size, style, scale))
    image_tiles = tiles.compute_tiles(*geometry.input_size)
    assert len(image_tiles) < 64
    x_span, y_span = image_tiles[0]
    assert x_span.end <= tiles.MAX_TILE_WIDTH
    assert y_span.end <= tiles.MAX_TILE_HEIGHT


@pytest.mark.parametrize(
    ("estimates", "style", "expected"),
    [
        ([1.07], "web", 1),
        ([1.2], "web", 1.25),
        ([1.5, 2.05], "web", 2),
        ([2.55], "mobile", 2.625),
        ([2.55], "web", 2.52),
        ([0.49], "web", 0.5),
    ],
)
def test_scale_snaps_to_a_common_density_only_if_it_is_near(estimates, style, expected):
    assert combine_estimates(estimates, style) == expected


@pytest.mark.parametrize(
    ("style", "short_side", "scale", "expected"),
    [
        ("mobile", 1440, 3.5, "phone"),
        ("mobile", 1200, 2, "tablet"),
        ("mobile", 1200, 0, "phone"),
        ("web", 400, 1, "desktop"),
        ("sketch", 900, 0, ""),
    ],
)
def test_device_follows_from_the_style_and_the_size_in_dp(style, short_side, scale, expected):
    assert classify_device(style, short_side, scale) == expected
