"""Splits a long or large image into overlapping tiles, and merges their detections."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from screenlens_services.detector.detections import Detections
from screenlens_services.detector.grid import STRIDES

OVERLAP_PIXELS = 448
"""An element up to this long fits, with a margin, in the tile that contains its centre."""
MAX_TILE_WIDTH, MAX_TILE_HEIGHT = 2176, 3904
# Both neighbouring tiles own centres this near to their boundary, so at least one keeps each.
_OWNERSHIP_MARGIN_PIXELS = 16
_EDGE_MARGIN_PIXELS = 48


@dataclass(frozen=True)
class TileLimits:
    """The size of a tile, in network input pixels. By default, 1920 x 1200 is one tile."""

    area: int = 2_400_000
    min_side: int = 1536
    """A side of up to this length is not split, whatever the area."""
    max_width: float = MAX_TILE_WIDTH
    max_height: float = MAX_TILE_HEIGHT


DEFAULT_LIMITS = TileLimits()


@dataclass(frozen=True)
class TileSpan:
    """A tile's extent along one axis."""

    start: int
    end: int
    owned_range: tuple[float, float]
    """The tile owns the elements whose centres are in this range."""


Tile = tuple[TileSpan, TileSpan]
"""The horizontal span and the vertical span."""


def compute_tiles(width: int, height: int, limits: TileLimits = DEFAULT_LIMITS) -> list[Tile]:
    """Return equally sized tiles that cover an image, in row-major order. Most images need one."""
    side = max(limits.min_side, limits.area // min(width, height))
    x_spans = _compute_spans(width, min(side, limits.max_width))
    y_spans = _compute_spans(height, min(side, limits.max_height))
    return [(x_span, y_span) for y_span, x_span in product(y_spans, x_spans)]


def _compute_spans(length: int, max_length: float) -> list[TileSpan]:
    """Cover `length` with overlapping, stride-aligned spans of about `max_length` at most."""
    if length <= max_length:
        return [TileSpan(0, length, (-math.inf, math.inf))]
    count, step = math.ceil((length - OVERLAP_PIXELS) / (max_length - OVERLAP_PIXELS)), STRIDES[-1]
    size = math.ceil(((length - OVERLAP_PIXELS) / count + OVERLAP_PIXELS) / step) * step
    starts = [(length - size) // step * n // (count - 1) * step for n in range(count)]
    middles = [(starts[n] + size + starts[n + 1]) / 2 for n in range(count - 1)]
    bounds = [-math.inf, *middles, math.inf]
    return [
        TileSpan(
            start,
            start + size,
            (bounds[n] - _OWNERSHIP_MARGIN_PIXELS, bounds[n + 1] + _OWNERSHIP_MARGIN_PIXELS),
        )
        for n, start in enumerate(starts)
    ]


def merge_detections(
    tiles: Sequence[Tile], tile_detections: Sequence[Detections], max_iou: float
) -> Detections:
    """Merge per-tile detections, joining the boxes that tile edges split.

    Args:
        tiles: The result of `compute_tiles`.
        tile_detections: Each tile's detections in its own pixels. The boxes are modified in place.
        max_iou: The NMS threshold for duplicates from overlapping tiles.

    Returns:
        The detections in the full image's pixels.
    """
    if len(tiles) == 1:
        return tile_detections[0]
    owned_parts, truncation_masks = [], []
    for (x_span, y_span), part in zip(tiles, tile_detections, strict=True):
        part.boxes[:] += (x_span.start, y_span.start) * 2
        centres = (part.boxes[:, :2] + part.boxes[:, 2:]) / 2
        owned_bounds = np.array([x_span.owned_range, y_span.owned_range]).T
        owned = part[((owned_bounds[0] <= centres) & (centres <= owned_bounds[1])).all(axis=1)]
        edge_distances = np.abs(owned.boxes - (x_span.start, y_span.start, x_span.end, y_span.end))
        owned_parts.append(owned)
        truncation_masks.append(
            (edge_distances < _EDGE_MARGIN_PIXELS) & np.isfinite(owned_bounds.ravel())
        )
    merged, is_truncated = Detections.concatenate(owned_parts), np.vstack(truncation_masks)
    for axis in (0, 1):
        _merge_split_boxes(merged, is_truncated, axis)
    return merged.apply_nms(max_iou)


def _merge_split_boxes(detections: Detections, is_truncated: np.ndarray, axis: int) -> None:
    """Extend, in place, each fragment of an element longer than the overlap to its full extent.

    `is_truncated` has shape (N, 4) and marks the box sides that lie at an interior tile edge.
    """
    boxes, cross_axis = detections.boxes, 1 - axis
    starting = np.flatnonzero(is_truncated[:, axis])
    ending = np.flatnonzero(is_truncated[:, axis + 2])
    pairs = []
    for first in ending[boxes[ending, axis].argsort()]:
        box, others = boxes[first], boxes[starting]
        misalignment = np.abs(others[:, cross_axis::2] - box[cross_axis::2]).sum(axis=1)
        is_continuation = (
            (detections.kinds[starting] == detections.kinds[first])
            & (box[axis] < others[:, axis])
            & (others[:, axis] < box[axis + 2])
            & (misalignment < 0.2 * (box[cross_axis + 2] - box[cross_axis]))
            # A low-score fragment must not extend a high-score element.
            & (np.abs(np.log(detections.scores[starting] / detections.scores[first])) < 1)
        )
        pairs += [(first, second) for second in starting[is_continuation]]
    for first, second in pairs:
        boxes[second, axis] = boxes[first, axis]
    for first, second in reversed(pairs):
        boxes[first, axis + 2] = max(boxes[first, axis + 2], boxes[second, axis + 2])
