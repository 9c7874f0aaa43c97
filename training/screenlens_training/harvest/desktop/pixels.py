"""Measures what AT-SPI does not report: the content that is painted inside a widget."""

import functools
import subprocess
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import ImageFont

from screenlens_services.core.boxes import PixelBox, compute_area

_MIN_CONTRAST = 26


def find_content_box(grey: NDArray[np.uint8], box: PixelBox, inset: int) -> PixelBox | None:
    """Return the bounds of the pixels in `box` that differ from its background, or None.

    Args:
        grey: The screen, in greyscale.
        box: A widget's box, which must lie inside the screen.
        inset: The width of the widget's border, which is ignored.
    """
    inner = PixelBox(box.left + inset, box.top + inset, box.right - inset, box.bottom - inset)
    if not compute_area(inner):
        return None
    crop = grey[inner.top : inner.bottom, inner.left : inner.right].astype(np.int16)
    border = np.concatenate((crop[0], crop[-1], crop[:, 0], crop[:, -1]))
    mask = np.abs(crop - int(np.median(border))) > _MIN_CONTRAST
    # A line across the whole box is a border or a focus ring.
    is_row_line, is_column_line = mask.mean(1) > 0.93, mask.mean(0) > 0.97
    mask[is_row_line] = False
    mask[:, is_column_line] = False
    rows, columns = np.flatnonzero(mask.sum(1) > 1), np.flatnonzero(mask.sum(0) > 1)
    if not len(rows) or not len(columns):
        return None
    content = PixelBox(int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1)
    return content.translate(inner.left, inner.top)


def find_grid_lines(
    grey: NDArray[np.uint8], box: PixelBox, covers: Sequence[PixelBox]
) -> tuple[list[int], list[int]]:
    """Return the x and the y coordinates of the edges of `box` and of the lines that cross it.

    The pixels in `covers` are ignored.
    """
    is_visible = np.ones(grey.shape, bool)
    for cover in covers:
        left, top, right, bottom = (max(0, edge) for edge in cover.expand(2, 2))
        is_visible[top:bottom, left:right] = False
    region = np.s_[box.top : box.bottom, box.left : box.right]
    crop, mask = grey[region].astype(np.int16), is_visible[region]
    lines = []
    for pixels, valid, origin in ((crop, mask, box.left), (crop.T, mask.T, box.top)):
        is_edge = (np.abs(np.diff(pixels, axis=1)) > 8) & valid[:, 1:]
        is_line = is_edge.sum(0) > 0.85 * valid[:, 1:].sum(0)
        offsets = np.r_[0, np.flatnonzero(is_line) + 1, pixels.shape[1]]
        lines.append([origin + int(x) for x in offsets[np.diff(offsets, prepend=-99) > 7]])
    return lines[0], lines[1]


def measure_text_width(text: str, font_family: str, size_px: float) -> float:
    """Return the width in pixels of the longest line of `text`."""
    font = _load_font(font_family)
    return max(font.getlength(line) for line in text.split("\n")) * size_px / font.size


@functools.cache
def _load_font(family: str) -> ImageFont.FreeTypeFont:
    path = subprocess.check_output(["fc-match", "--format=%{file}", family], text=True)
    return ImageFont.truetype(path, 100, layout_engine=ImageFont.Layout.BASIC)
