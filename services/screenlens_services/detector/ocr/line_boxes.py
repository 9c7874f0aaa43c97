"""Decides which boxes of an image are read as text lines."""

import cv2
import numpy as np
from numpy.typing import NDArray

from screenlens_services.core.boxes import Boxes, compute_areas, compute_intersections
from screenlens_services.detector.ocr.line_images import convert_to_grey
from screenlens_services.imaging.pixels import Pixels

# In line heights.
_MIN_MERGED_OVERLAP = 0.1
_MAX_WORD_GAP = 0.4
_FOREGROUND_MARGIN = 0.25

_MIN_ROW_IOU = 0.6
_MAX_COVERED_FRACTION = 0.6
_MIN_FOREGROUND_CONTRAST = 16
_MIN_FOREGROUND_HEIGHT = 5
_MIN_EDGE_CONTRAST = 32
_MIN_SEARCH_LINE_HEIGHT = 20
_MAX_RECOVERED_LINES = 200


def merge_line_boxes(
    boxes: Boxes, scores: NDArray[np.float32]
) -> tuple[Boxes, NDArray[np.float32]]:
    """Join the boxes that overlap within a row, and drop those that higher-scoring ones cover.

    Returns:
        One box for each line, and its score, in descending order of score.
    """
    order = np.argsort(-scores, kind="stable")
    boxes, scores = boxes[order], scores[order]
    left, top, right, bottom = boxes.T
    is_merged = np.zeros(len(boxes), bool)
    for index in range(len(boxes)):
        if is_merged[index]:
            continue
        overlaps = np.minimum(bottom, bottom[index]) - np.maximum(top, top[index])
        unions = np.maximum(bottom, bottom[index]) - np.minimum(top, top[index])
        candidates = (overlaps > _MIN_ROW_IOU * unions) & ~is_merged
        candidates[index] = False
        min_overlap = _MIN_MERGED_OVERLAP * (bottom[index] - top[index])
        while (
            adjacent := candidates
            & (left < right[index] - min_overlap)
            & (right > left[index] + min_overlap)
        ).any():
            left[index] = min(left[index], left[adjacent].min())
            right[index] = max(right[index], right[adjacent].max())
            is_merged |= adjacent
            candidates &= ~adjacent
    boxes, scores = boxes[~is_merged], scores[~is_merged]
    covered_areas = np.triu(compute_intersections(boxes, boxes), 1).sum(axis=0)
    is_distinct = covered_areas < _MAX_COVERED_FRACTION * compute_areas(boxes)
    return boxes[is_distinct], scores[is_distinct]


def recover_lines(image: Pixels, lines: Boxes, excluded: Boxes) -> tuple[Boxes, Boxes]:
    """Find the runs of glyph-like edges that the detector's boxes miss.

    Args:
        image: RGB pixels.
        lines: The detected lines, whose median height sets the scale of the search.
        excluded: Regions that are not searched.

    Returns:
        `lines`, each extended over the runs that continue it, and a line box for each other run.
    """
    if not len(lines):
        return lines, lines
    lines, heights = lines.copy(), lines[:, 3] - lines[:, 1]
    line_cores = lines + heights[:, None] * np.array([0, 0.12, 0, -0.12], np.float32)
    runs = _find_edge_runs(image, np.vstack([line_cores, excluded]), float(np.median(heights)))
    new_lines = []
    for left, top, right, bottom in runs.tolist():
        height, max_gaps = bottom - top, _MAX_WORD_GAP * heights
        overlaps = np.minimum(lines[:, 3], bottom) - np.maximum(lines[:, 1], top)
        is_continued = (overlaps > 0.75 * height) & (heights < 3 * height)
        is_continued &= (left < lines[:, 2] + max_gaps) & (right > lines[:, 0] - max_gaps)
        if is_continued.any():
            lines[is_continued, 0] = np.minimum(lines[is_continued, 0], left)
            lines[is_continued, 2] = np.maximum(lines[is_continued, 2], right)
        elif right - left > 1.5 * height:
            margin = _FOREGROUND_MARGIN * height
            new_lines.append((left, top - margin, right, bottom + margin))
    new_boxes = np.array(new_lines[:_MAX_RECOVERED_LINES]).reshape(-1, 4)
    return lines, new_boxes.clip(0, image.shape[1::-1] * 2).astype(np.float32)


def _find_edge_runs(image: Pixels, excluded: Boxes, line_height: float) -> Boxes:
    """Return the boxes of text-sized horizontal runs of vertical edges outside `excluded`."""
    stride = max(1, int(line_height / _MIN_SEARCH_LINE_HEIGHT))
    size = -(-image.shape[1] // stride), -(-len(image) // stride)
    grey = cv2.resize(
        cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_NEAREST
    )
    gradient = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((1, 3), np.uint8))
    edges = (gradient > _MIN_EDGE_CONTRAST).view(np.uint8)
    for left, top, right, bottom in (excluded / stride).round().astype(int).clip(0).tolist():
        edges[top:bottom, left:right] = 0
    kernel = np.ones((1, int(_MAX_WORD_GAP * line_height / stride) | 1), np.uint8)
    contours, _ = cv2.findContours(
        cv2.morphologyEx(edges, cv2.MORPH_CLOSE, kernel), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
    )
    scale = np.tile(np.divide(image.shape[1::-1], size), 2)
    runs = np.array([*map(cv2.boundingRect, contours)]).reshape(-1, 4) * scale
    is_text_sized = (runs[:, 3] > 0.3 * line_height) & (runs[:, 3] < 2 * line_height)
    runs[:, 2:] += runs[:, :2]
    return np.asarray(runs[is_text_sized].clip(0, image.shape[1::-1] * 2), np.float32)


def find_foreground_lines(image: Pixels, regions: Boxes) -> Boxes:
    """Return a line box for each row of glyphs in `regions`, where the detector found no line."""
    rows = [row for region in regions.tolist() for row in _find_foreground_rows(image, region)]
    return np.array(rows, np.float32).reshape(-1, 4)


def _find_foreground_rows(image: Pixels, region: list[float]) -> list[tuple[float, ...]]:
    x, y = int(region[0]), int(region[1])
    grey = convert_to_grey(image[y : int(np.ceil(region[3])), x : int(np.ceil(region[2]))])
    contrast = np.abs(grey.astype(np.int16) - int(np.median(grey)))
    mask = contrast > max(_MIN_FOREGROUND_CONTRAST, 0.4 * contrast.max())
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    sizes = statistics[:, 2:4]
    # A control's outline spans the region, and the background beyond a rounded edge fills a corner.
    is_outline = (sizes > 0.8 * np.array(mask.shape[::-1])).all(axis=1)
    is_outline[labels[[0, 0, -1, -1], [0, -1, 0, -1]]] = True
    mask &= ~is_outline[labels]
    edges = np.diff(mask.any(axis=1).astype(np.int8), prepend=0, append=0)
    bands = np.flatnonzero(edges).reshape(-1, 2)
    heights = bands[:, 1] - bands[:, 0]
    # Thin bands are dots, accents and underlines.
    is_line = heights >= max(_MIN_FOREGROUND_HEIGHT, 0.5 * heights.max(initial=0))
    rows: list[tuple[float, ...]] = []
    for top, bottom in bands[is_line].tolist():
        left, right = np.flatnonzero(mask[top:bottom].any(axis=0))[[0, -1]].tolist()
        margin = _FOREGROUND_MARGIN * (bottom - top)
        box = np.array([x + left, y + top - margin, x + right + 1, y + bottom + margin])
        rows.append(tuple(box.clip(0, image.shape[1::-1] * 2)))
    return rows
