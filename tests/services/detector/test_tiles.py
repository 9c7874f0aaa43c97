"""Tests of tiling, with a fake network that returns exactly the boxes that a tile contains."""

import numpy as np
import pytest

from screenlens_services.detector import grid, tiles
from screenlens_services.detector.detections import Detections


def detect_in_tile(tile, boxes, kinds):
    x_span, y_span = tile
    corner, size = (
        (x_span.start, y_span.start),
        (x_span.end - x_span.start, y_span.end - y_span.start),
    )
    clipped_boxes = (boxes - corner * 2).clip(0, size * 2).astype(np.float32)
    detections = Detections(clipped_boxes, np.full(len(boxes), 0.8, np.float32), np.int32(kinds))
    return detections[(clipped_boxes[:, 2:] > clipped_boxes[:, :2]).all(axis=1)]


def detect_and_merge(width, height, boxes, kinds):
    image_tiles = tiles.compute_tiles(width, height)
    detections = tiles.merge_detections(
        image_tiles, [detect_in_tile(tile, boxes, kinds) for tile in image_tiles], 0.4
    )
    return sorted(zip(detections.kinds.tolist(), detections.boxes.tolist(), strict=True))


@pytest.mark.parametrize("seed", range(40))
def test_tiles_cover_the_image_and_each_element_is_returned_once(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(12, [120, 400]) * 32
    image_tiles = tiles.compute_tiles(*size.tolist())
    covered = np.zeros(size[::-1] // 32, bool)
    for x_span, y_span in image_tiles:
        covered[y_span.start // 32 : y_span.end // 32, x_span.start // 32 : x_span.end // 32] = True
        assert x_span.end <= size[0]
        assert y_span.end <= size[1]
        assert (x_span.end - x_span.start) * (y_span.end - y_span.start) < 2_600_000
    assert covered.all()

    sides = rng.integers(8, 320, (200, 2))
    corners = rng.integers(0, size - sides)
    boxes = np.hstack([corners, corners + sides])
    assert detect_and_merge(*size.tolist(), boxes, range(200)) == list(enumerate(boxes.tolist()))


def test_element_spanning_several_tiles_is_merged():
    boxes = np.array([[10, 300, 370, 11_000], [10, 11_100, 370, 12_000]])
    assert len(tiles.compute_tiles(384, 12_288)) > 3
    assert detect_and_merge(384, 12_288, boxes, [0, 0]) == [(0, box) for box in boxes.tolist()]


@pytest.mark.parametrize("size", [(1080, 2400), (1024, 768), (2880, 1800), (4032, 3024)])
def test_typical_image_is_one_tile(size):
    assert len(tiles.compute_tiles(*grid.compute_initial_size(*size))) == 1


@pytest.mark.parametrize("style", ["mobile", "web", "sketch"])
@pytest.mark.parametrize("size", [(1, 1), (2, 60_000), (60_000, 2), (300, 260_000), (8900, 8900)])
def test_tile_count_is_bounded_for_any_shape(size, style):
    assert len(tiles.compute_tiles(*grid.compute_default_size(*size, style))) < 64
