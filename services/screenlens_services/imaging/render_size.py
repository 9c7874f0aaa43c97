"""Chooses the pixel size at which a PDF page or an SVG is rendered.

A screen's id is a hash of its pixels, so the result must not change between releases.
"""

import math

from screenlens.common.errors import InvalidInput

DESKTOP_WIDTH = 1_440
_MIN_LONG_SIDE = 512
# The detector's largest input.
_MAX_PIXELS, _MAX_SIDE = 32_000_000, 65_000


def compute_render_size(width: float, height: float) -> tuple[int, int]:
    """Return the render (width, height) for a size in PDF points or CSS pixels.

    A phone frame is scaled by 2 and a desktop frame by 1. The long side is at least 512 pixels.

    Raises:
        InvalidInput: `width` or `height` is not a positive, finite size.
    """
    if not (1e-6 < width < 1e12 and 1e-6 < height < 1e12):
        raise InvalidInput(f"a drawing of {width:g} x {height:g} cannot be shown")
    long_side = max(width, height)
    preferred_scale = max(1, min(2, DESKTOP_WIDTH / width), _MIN_LONG_SIDE / long_side)
    scale = min(preferred_scale, math.sqrt(_MAX_PIXELS / (width * height)), _MAX_SIDE / long_side)
    return max(1, round(width * scale)), max(1, round(height * scale))
