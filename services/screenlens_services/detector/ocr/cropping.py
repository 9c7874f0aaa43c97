"""Crops detected lines without cutting their first or last word."""

import cv2
import numpy as np
from numpy.typing import NDArray

from screenlens_services.core.boxes import Boxes
from screenlens_services.detector.ocr.line_images import GreyImage, convert_to_grey
from screenlens_services.imaging.pixels import Pixels

# All in line heights. The ends of a long line's box are its least exact edges.
_MARGINS = np.array([-0.4, -0.04, 0.4, 0.04])
_MAX_EXTENSION = 2.5
_MIN_WORD_GAP = 0.17
_MIN_COLUMN_CONTRAST = 0.3
_MAX_MARK_OVERHANG = 0.45
_MARK_GAPS = 0.1, 0.22  # The larger one applies where the lines are far enough apart.
_GLYPH_MARGIN = 0.08
_MAX_SHRINKAGE = 0.1
_MIN_ROW_CONTRAST = 0.25


def expand_boxes(boxes: Boxes, image: Pixels) -> NDArray[np.int_]:
    """Return line boxes with their margins, in whole pixels inside `image`."""
    expanded = boxes + (boxes[:, 3:] - boxes[:, 1:2]) * _MARGINS
    rounded = np.hstack([np.floor(expanded[:, :2]), np.ceil(expanded[:, 2:])])
    return np.asarray(rounded.clip(0, image.shape[1::-1] * 2), int)


def fit_boxes_to_glyphs(boxes: Boxes, image: Pixels) -> Boxes:
    """Move each line box's top and bottom to just outside its glyphs and their marks.

    A box that is set by the baseline cuts off the stacked marks of Thai, Arabic and Devanagari.
    An edge stays where the foreground continues beyond any mark, as in a texture or the next line.
    """
    fitted = boxes.copy()
    for box, (left, top, right, bottom) in zip(fitted, boxes.tolist(), strict=True):
        height = bottom - top
        overhang = _MAX_MARK_OVERHANG * height
        origin, columns = max(0, int(top - overhang)), slice(max(0, int(left)), int(right) + 1)
        region = convert_to_grey(image[origin : int(bottom + overhang) + 1, columns])
        row_ranges = np.ptp(region, axis=1)
        middle = min(int((top + bottom) / 2) - origin, len(region) - 1)
        threshold = _MIN_ROW_CONTRAST * row_ranges[middle // 2 : middle * 3 // 2 + 1].max()
        has_foreground = (row_ranges > threshold).tobytes()
        margin, shrinkage = _GLYPH_MARGIN * height, _MAX_SHRINKAGE * height
        for gap in (bytes(int(fraction * height) + 1) for fraction in _MARK_GAPS):
            if (gap_start := has_foreground.rfind(gap, 0, middle)) >= 0:
                box[1] = min(origin + gap_start + len(gap) - margin, top + shrinkage)
            if (gap_start := has_foreground.find(gap, middle)) >= 0:
                box[3] = max(origin + gap_start + margin, bottom - shrinkage)
    return fitted


def crop_line(image: Pixels, box: list[int]) -> tuple[GreyImage, int]:
    """Crop an expanded line box, moving each end that cuts a word outward to the next word gap.

    Returns:
        The greyscale crop, and the x coordinate of its left edge.
    """
    left, top, right, bottom = box
    height = bottom - top
    extension = round(_MAX_EXTENSION * height)
    origin = max(0, left - extension)
    region = convert_to_grey(image[top:bottom, origin : right + extension])
    start, end = left - origin, right - origin
    # The outer rows may hold an underline, a border or another line.
    middle = region[height // 4 : height - height // 4]
    column_ranges = cv2.reduce(middle, 0, cv2.REDUCE_MAX) - cv2.reduce(middle, 0, cv2.REDUCE_MIN)
    threshold = _MIN_COLUMN_CONTRAST * column_ranges[0, start:end].max()
    has_foreground = (column_ranges[0] > threshold).tobytes()
    gap = bytes(max(2, round(_MIN_WORD_GAP * height)))
    if (gap_start := has_foreground.rfind(gap, 0, start + len(gap))) >= 0:
        start = gap_start
    if (gap_start := has_foreground.find(gap, max(0, end - len(gap)))) >= 0:
        end = gap_start + len(gap)
    return region[:, start:end], origin + start
