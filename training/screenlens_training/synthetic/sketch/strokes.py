"""Geometry of pen strokes, and their extraction from a binary image."""

from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from screenlens_services.core.boxes import Box

Points = NDArray[np.floating[Any]]
"""Array of shape (point_count, 2), with one (x, y) point per row."""
Strokes = list[Points]

_NEIGHBOUR_BITS = np.array([[128, 1, 2], [64, 0, 4], [32, 16, 8]], np.float32)


def compute_bounds(strokes: Iterable[Points]) -> Box:
    """Return the (left, top, right, bottom) bounds of all points."""
    x, y = np.concatenate(list(strokes)).T
    return float(x.min()), float(y.min()), float(x.max()), float(y.max())


def compute_extent(strokes: Strokes) -> tuple[float, float]:
    """Return the width and height of `strokes`, each at least 0.001."""
    left, top, right, bottom = compute_bounds(strokes)
    return max(right - left, 1e-3), max(bottom - top, 1e-3)


def stretch_to_box(strokes: Strokes, box: Box) -> Strokes:
    """Scale each axis of `strokes` independently to fill `box`."""
    scale = np.subtract(box[2:], box[:2]) / compute_extent(strokes)
    shift = box[:2] - scale * compute_bounds(strokes)[:2]
    return [stroke * scale + shift for stroke in strokes]


def fit_to_box(strokes: Strokes, box: Box) -> Strokes:
    """Scale `strokes` uniformly to the largest size that fits, centred in `box`."""
    size = np.array(compute_extent(strokes))
    half = size * (np.subtract(box[2:], box[:2]) / size).min() / 2
    x, y = np.add(box[:2], box[2:]) / 2
    return stretch_to_box(strokes, (x - half[0], y - half[1], x + half[0], y + half[1]))


def inset_box(box: Box, x_fraction: float, y_fraction: float) -> Box:
    """Move each side of `box` inwards by the given fraction of its width or height."""
    x, y = (box[2] - box[0]) * x_fraction, (box[3] - box[1]) * y_fraction
    return box[0] + x, box[1] + y, box[2] - x, box[3] - y


def trace_centre_lines(ink_mask: NDArray[np.bool_]) -> Strokes:
    """Return the skeleton of a 2D mask as strokes, for redrawing with any pen at any size."""
    contours, _ = cv2.findContours(
        _compute_skeleton(ink_mask), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE
    )
    paths = (cv2.approxPolyDP(contour, 0.8, True)[:, 0].astype(np.float32) for contour in contours)
    return [np.concatenate([path, path[:1]]) for path in paths]


def _build_thinning_table(step: int) -> NDArray[np.uint8]:
    """Return Guo and Hall's deletion rule in subiteration `step` for all 256 neighbourhoods."""
    n, ne, e, se, s, sw, w, nw = (np.arange(256) >> bit & 1 for bit in range(8))
    crossings = sum(
        (1 - a) & (b | c) for a, b, c in ((n, ne, e), (e, se, s), (s, sw, w), (w, nw, n))
    )
    pairs = np.minimum(
        (nw | n) + (ne | e) + (se | s) + (sw | w), (n | ne) + (e | se) + (s | sw) + (w | nw)
    )
    is_protected = (n | ne | (1 - se)) & e if step else (s | sw | (1 - nw)) & w
    return np.array((crossings == 1) & (pairs >= 2) & (pairs <= 3) & (is_protected == 0), np.uint8)


_REMOVABLE = (_build_thinning_table(0), _build_thinning_table(1))


def _compute_skeleton(ink_mask: NDArray[np.bool_]) -> NDArray[np.uint8]:
    ink = ink_mask.astype(np.uint8)
    while True:
        previous_count = np.count_nonzero(ink)
        for table in _REMOVABLE:
            neighbourhood_codes = cv2.filter2D(
                ink, -1, _NEIGHBOUR_BITS, borderType=cv2.BORDER_CONSTANT
            )
            ink[cv2.LUT(neighbourhood_codes, table) > 0] = 0
        if np.count_nonzero(ink) == previous_count:
            return ink
