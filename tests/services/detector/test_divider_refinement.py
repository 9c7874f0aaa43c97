"""Tests of snapping divider boxes to lines."""

import numpy as np
import pytest

from screenlens_services.detector.detections import Detections
from screenlens_services.detector.divider_refinement import snap_dividers


def snap_box(pixels, box):
    snapped = snap_dividers(
        Detections(np.float32([box]), np.float32([0.6]), np.int32([0])), pixels, 1
    )
    return snapped.boxes[0].tolist(), pytest.approx(snapped.scores[0])


@pytest.mark.parametrize(("background", "foreground"), [(255, 235), (20, 60)])
def test_approximate_box_snaps_to_its_line(background, foreground):
    pixels = np.full((200, 300, 3), background, np.uint8)
    pixels[100:102, 40:260] = foreground
    assert snap_box(pixels, [70, 101, 280, 109]) == ([40, 97, 260, 105], 0.6)
    assert snap_box(pixels.swapaxes(0, 1), [101, 70, 109, 280]) == ([97, 40, 105, 260], 0.6)


def test_panel_edge_is_not_treated_as_a_line():
    pixels = np.full((200, 300, 3), 255, np.uint8)
    pixels[100:] = 120
    assert snap_box(pixels, [40, 96, 260, 104]) == ([40, 96, 260, 104], 0.3)


@pytest.mark.parametrize("seed", range(200))
def test_snapped_box_is_valid_and_inside_the_image(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(1, 40, 2)
    pixels = (rng.random((size[1], 1, 3)) * np.full((1, size[0], 1), 255)).astype(np.uint8)
    corner = rng.random(2) * (size - 0.2)
    box = np.hstack([corner, rng.uniform(corner + 0.2, size)]).round(1)
    (left, top, right, bottom), _ = snap_box(pixels, box)
    assert 0 <= left < right <= size[0]
    assert 0 <= top < bottom <= size[1]
