"""Normalisation of an icon to a mask that is independent of its colours, size and padding."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from screenlens_services.imaging.pixels import Pixels
from screenlens_services.imaging.resize import resize_to_fit

MASK_SIZE = 32
IconMask = NDArray[np.uint8]
"""Distance from the background colour: 0 is the background, and 255 the most distant colour."""

_WORKING_SIZE = 128
_MIN_CONTRAST = 14
_FOREGROUND_THRESHOLD = 70
_CHANNEL_MEAN_WEIGHTS = np.ones((1, 3), np.float32) / 3


def compute_icon_mask(pixels: Pixels) -> IconMask:
    """Compute the mask of an RGB icon, shape (MASK_SIZE, MASK_SIZE), uint8.

    The icon's shape is scaled to fill the mask. The mask of a blank image is all zeros.
    """
    pixels = resize_to_fit(pixels, _WORKING_SIZE, _WORKING_SIZE)
    mask = _remove_edge_fragments(_compute_background_distance(pixels))
    left, top, width, height = _compute_bounding_rect(mask)
    if not width:
        return np.zeros((MASK_SIZE, MASK_SIZE), np.uint8)
    area = np.s_[top : top + height, left : left + width]
    glyph = _extract_inner_glyph(pixels[area], mask[area])
    return _fit_to_square(mask if glyph is None else glyph)


def _compute_background_distance(pixels: Pixels) -> IconMask:
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    background = np.sort(border, axis=0)[len(border) // 2]
    scalar: Any = (*background.tolist(), 0)
    distance: Any = cv2.transform(cv2.absdiff(pixels, scalar), _CHANNEL_MEAN_WEIGHTS)
    max_distance = int(distance.max())
    scale = 255 / max_distance if max_distance >= _MIN_CONTRAST else 0
    return np.asarray(cv2.convertScaleAbs(distance, alpha=scale), np.uint8)


def _to_binary_mask(mask: IconMask) -> IconMask:
    return (mask > _FOREGROUND_THRESHOLD).view(np.uint8)


def _compute_bounding_rect(mask: IconMask) -> tuple[int, ...]:
    return tuple(cv2.boundingRect(_to_binary_mask(mask)))


def _remove_edge_fragments(mask: IconMask) -> IconMask:
    """Remove the parts of neighbouring elements that a crop includes at its edges."""
    binary_mask, (rows, columns) = _to_binary_mask(mask), mask.shape
    if not (
        binary_mask[0].any()
        or binary_mask[-1].any()
        or binary_mask[:, 0].any()
        or binary_mask[:, -1].any()
    ):
        return mask
    _, component_labels, stats, _ = cv2.connectedComponentsWithStats(binary_mask)
    left, top, width, height, area = stats.T
    right, bottom = left + width, top + height
    is_fragment = ((left == 0) & (right < columns * 0.15)) | ((top == 0) & (bottom < rows * 0.15))
    is_fragment |= (right == columns) & (left > columns * 0.85)
    is_fragment |= (bottom == rows) & (top > rows * 0.85)
    is_fragment[0] = False
    is_interior = (left > 0) & (top > 0) & (right < columns) & (bottom < rows)
    is_divider = (width == columns) | (height == rows)
    has_only_dividers = (
        is_divider[is_fragment].all()
        and is_interior.any()
        and (is_interior | is_fragment)[1:].all()
    )
    if area[is_fragment].sum() > 0.35 * area[1:].sum() and not has_only_dividers:
        return mask
    return np.where(is_fragment[component_labels], np.uint8(0), mask)


def _extract_inner_glyph(pixels: Pixels, mask: IconMask) -> IconMask | None:
    """Return the mask of a small glyph centred on a disc, ring or tile, or else None."""
    rows, columns = mask.shape
    if min(rows, columns) < 20:
        return None
    outlines, _ = cv2.findContours(
        _to_binary_mask(mask), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    outline = max(outlines, key=cv2.contourArea)
    area = cv2.contourArea(outline)
    if area < 0.7 * rows * columns or area < 0.94 * cv2.contourArea(cv2.convexHull(outline)):
        return None
    y_margin, x_margin = round(rows * 0.2), round(columns * 0.2)
    glyph = _compute_background_distance(pixels[y_margin:-y_margin, x_margin:-x_margin])
    left, top, width, height = _compute_bounding_rect(glyph)
    off_centre = (
        abs(x_margin + left + width / 2 - columns / 2),
        abs(y_margin + top + height / 2 - rows / 2),
    )
    side = min(rows, columns)
    if not (0.15 * side < max(width, height) < 0.47 * side and max(off_centre) < 0.07 * side):
        return None
    return glyph


def _fit_to_square(mask: IconMask) -> IconMask:
    left, top, width, height = _compute_bounding_rect(mask)
    shape = mask[top : top + height, left : left + width]
    scale = (MASK_SIZE - 2) / max(width, height)
    columns, rows = max(1, round(width * scale)), max(1, round(height * scale))
    sampling = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    square = np.zeros((MASK_SIZE, MASK_SIZE), np.uint8)
    left, top = (MASK_SIZE - columns) // 2, (MASK_SIZE - rows) // 2
    square[top : top + rows, left : left + columns] = cv2.resize(
        shape, (columns, rows), interpolation=sampling
    )
    return square
