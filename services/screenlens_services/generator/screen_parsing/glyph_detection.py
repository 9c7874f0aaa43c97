"""Detection of small isolated shapes, such as a minus sign that the detector missed."""

import cv2
import numpy as np

from screenlens_services.core.boxes import Box, Boxes
from screenlens_services.generator.screen_parsing.screen import ParsedScreen

_STRONG_EDGE_THRESHOLD, _WEAK_EDGE_THRESHOLD = 40, 12
"""Gradient magnitudes, in 8-bit grey levels."""
_MIN_GLYPH_SIZE_DP, _MAX_GLYPH_SIZE_DP = 9, 64
_CLOSING_KERNEL_DP, _CLEARANCE_DP = 5, 3
_MAX_GLYPHS = 500


def detect_glyphs(screen: ParsedScreen, occupied_boxes: Boxes) -> list[Box]:
    """Find shapes of 9 to 64 dp that are surrounded by a uniform background.

    Args:
        screen: The screenshot.
        occupied_boxes: Boxes of known elements. A shape that they cover by 20% or more is skipped.

    Returns:
        At most 500 boxes in image pixels, largest first.
    """
    grey = cv2.cvtColor(screen.pixels, cv2.COLOR_RGB2GRAY)
    downscale = max(1, min(int(screen.pixels_per_dp), *grey.shape))
    if downscale > 1:
        grey = cv2.resize(
            grey, None, fx=1 / downscale, fy=1 / downscale, interpolation=cv2.INTER_AREA
        )
    pixels_per_dp = screen.pixels_per_dp / downscale
    gradient = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    closing_kernel = np.ones((int(_CLOSING_KERNEL_DP * pixels_per_dp) | 1,) * 2, np.uint8)
    shapes = cv2.morphologyEx(
        (gradient > _STRONG_EDGE_THRESHOLD).view(np.uint8), cv2.MORPH_CLOSE, closing_kernel
    )
    stats = np.asarray(cv2.connectedComponentsWithStats(shapes)[2])[1:, :4]
    widths_dp, heights_dp = stats[:, 2] / pixels_per_dp, stats[:, 3] / pixels_per_dp
    long_sides_dp = np.maximum(widths_dp, heights_dp)
    is_glyph_sized = (
        (long_sides_dp >= _MIN_GLYPH_SIZE_DP)
        & (long_sides_dp <= _MAX_GLYPH_SIZE_DP)
        & (widths_dp > 0.2 * heights_dp)
        & (widths_dp < 9 * heights_dp)
    )

    covered = np.zeros(grey.shape, np.bool_)
    for left, top, right, bottom in (
        (occupied_boxes / downscale).clip(0).round().astype(int).tolist()
    ):
        covered[top:bottom, left:right] = True
    clearance, glyph_boxes = max(2, round(_CLEARANCE_DP * pixels_per_dp)), []
    # Largest first, so that a ring absorbs the shapes inside it.
    for x, y, width, height in stats[is_glyph_sized][
        np.argsort(-long_sides_dp[is_glyph_sized], kind="stable")
    ].tolist():
        glyph_slice = np.s_[y : y + height, x : x + width]
        if min(x, y, grey.shape[1] - x - width, len(grey) - y - height) < clearance:
            continue
        neighbourhood = gradient[
            y - clearance : y + height + clearance, x - clearance : x + width + clearance
        ]
        border = np.concatenate(
            [neighbourhood[0], neighbourhood[-1], neighbourhood[:, 0], neighbourhood[:, -1]]
        )
        if covered[glyph_slice].mean() < 0.2 and (border > _WEAK_EDGE_THRESHOLD).mean() < 0.1:
            covered[glyph_slice] = True
            glyph_boxes.append(
                (x * downscale, y * downscale, (x + width) * downscale, (y + height) * downscale)
            )
        if len(glyph_boxes) == _MAX_GLYPHS:
            break
    return glyph_boxes
