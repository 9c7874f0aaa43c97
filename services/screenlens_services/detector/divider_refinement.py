"""Snaps divider boxes to the lines in the image.

The network's localisation error of a few pixels is too large for such thin boxes.
"""

import numpy as np
from numpy.typing import NDArray

from screenlens_services.core.boxes import Boxes
from screenlens_services.detector.detections import Detections
from screenlens_services.imaging.pixels import Pixels

# In network input pixels.
_SEARCH_RADIUS_PIXELS = 6
_CLEARANCE_PIXELS = 3
_THICKNESS_RANGE_PIXELS = (6, 8.5)
# In 8-bit intensity levels.
_MIN_LINE_CONTRAST = 5
_MIN_SCORE = 0.1
_NO_LINE_SCORE_FACTOR = 0.5


def snap_dividers(dividers: Detections, pixels: Pixels, scale: float) -> Detections:
    """Move each divider onto the nearest straight line, or halve its score if there is none.

    Args:
        dividers: Divider detections in image pixels. Those scoring 0.1 or less are unchanged.
        pixels: The RGB image at its original size.
        scale: Network input pixels per image pixel.
    """
    boxes, scores = dividers.boxes.copy(), dividers.scores.copy()
    for index in np.flatnonzero(scores > _MIN_SCORE):
        box = _snap_to_line(pixels, boxes[index], scale)
        if box is None:
            scores[index] *= _NO_LINE_SCORE_FACTOR
        else:
            boxes[index] = box.round(1).clip(0, pixels.shape[1::-1] * 2)
    return Detections(boxes, scores, dividers.kinds)


def _snap_to_line(pixels: Pixels, box: Boxes, scale: float) -> Boxes | None:
    """Return `box` fitted to the nearest straight line, or None if there is no line near it."""
    if box[3] - box[1] > box[2] - box[0]:
        transposed = _snap_to_line(pixels.swapaxes(0, 1), box[[1, 0, 3, 2]], scale)
        return None if transposed is None else transposed[[1, 0, 3, 2]]
    left, top, right, bottom = box.tolist()
    clearance, search_radius = (
        max(2, round(_CLEARANCE_PIXELS / scale)),
        round(_SEARCH_RADIUS_PIXELS / scale),
    )
    middle, length = round((top + bottom) / 2), right - left
    band_top = max(0, middle - search_radius - clearance)
    band = pixels[band_top : middle + search_radius + clearance + 1, :, 1]
    sample_columns = np.linspace(left + length / 5, right - length / 5, 15).astype(int)
    if len(band) <= 2 * clearance:
        return None
    strengths = np.sort(_compute_ridge_strengths(band[:, sample_columns], clearance), axis=1)[:, 3]
    rows = np.flatnonzero(strengths >= max(_MIN_LINE_CONTRAST, 0.8 * strengths.max()))
    if not len(rows):
        return None
    nearest = rows[np.abs(rows + band_top + clearance - middle).argmin()]
    rows = rows[np.abs(rows - nearest) < clearance]
    row = rows[len(rows) // 2]
    row_strengths = _compute_ridge_strengths(band[row : row + 2 * clearance + 1], clearance)[0]
    line_columns = np.flatnonzero(row_strengths >= strengths[row] / 2)
    runs = np.split(line_columns, np.flatnonzero(np.diff(line_columns) > 2 * clearance) + 1)
    run = max(runs, key=lambda run: min(run[-1], right) - max(run[0], left))
    y = band_top + clearance + rows.mean() + 0.5
    half_thickness = np.clip(bottom - top, *np.divide(_THICKNESS_RANGE_PIXELS, scale)) / 2
    return np.array([run[0], y - half_thickness, run[-1] + 1, y + half_thickness], np.float32)


def _compute_ridge_strengths(band: NDArray[np.uint8], clearance: int) -> NDArray[np.int16]:
    """Return how much darker, or lighter, each pixel is than both pixels `clearance` rows away."""
    levels = band.astype(np.int16)
    centre = levels[clearance:-clearance]
    above, below = levels[: -2 * clearance] - centre, levels[2 * clearance :] - centre
    ridges: NDArray[np.int16] = np.maximum(np.minimum(above, below), -np.maximum(above, below))
    return ridges
