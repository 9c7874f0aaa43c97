"""`ParsedScreen`, the input of screen parsing and of the audit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from screenlens.common.limits import DEFAULT_MIN_SCORE
from screenlens_services.core.boxes import (
    Box,
    Boxes,
    compute_fractions_inside,
    to_box_array,
)
from screenlens_services.core.kinds import TEXT_KINDS
from screenlens_services.core.layout import Layout
from screenlens_services.imaging.pixels import Pixels

_PHONE_WIDTH_DP = 400
_LINE_HEIGHT_DP = 18
_STATUS_BAR_DP = 25


@dataclass(frozen=True)
class ParsedScreen:
    """A screenshot with its detected elements and their text.

    Attributes:
        pixels: RGB image, shape (height, width, 3), uint8.
        layout: The detected elements, with boxes in image pixels.
        texts: The recognised text of each element of `layout`.
        style: "mobile", "web" or "sketch".
    """

    pixels: Pixels
    layout: Layout
    texts: Sequence[str]
    style: str

    @cached_property
    def pixels_per_dp(self) -> float:
        """Estimated pixels per dp: accurate enough to classify by size, but not to audit."""
        if self.layout.scale:
            return self.layout.scale
        if self.style == "mobile":
            return min(self.layout.width, self.layout.height) / _PHONE_WIDTH_DP
        line_heights = [
            bottom - top
            for (kind, _, _, top, _, bottom), text in zip(
                self.layout.to_rows(), self.texts, strict=True
            )
            if kind in TEXT_KINDS and text and "\n" not in text
        ]
        return max(1.0, float(np.median(line_heights)) / _LINE_HEIGHT_DP) if line_heights else 1.0

    def get_confident_boxes(self, *kinds: str) -> Boxes:
        """Return the boxes of the elements of `kinds` whose score exceeds `DEFAULT_MIN_SCORE`."""
        layout = self.layout
        return layout.boxes[np.isin(layout.kinds, kinds) & (layout.scores > DEFAULT_MIN_SCORE)]

    def is_in_status_bar(self, box: Box) -> bool:
        """Return whether `box` lies in the status bar of a mobile screen."""
        bar_boxes, strip_bottom = self._status_bars
        return box[3] <= strip_bottom or bool(
            (compute_fractions_inside(box, bar_boxes) > 0.5).any()
        )

    def crop(self, box: Box, margin: float = 0) -> Pixels:
        """Return a view of `pixels` at `box`, expanded by `margin` pixels and rounded outwards."""
        left, top = (max(0, math.floor(edge - margin)) for edge in box[:2])
        right, bottom = (max(0, math.ceil(edge + margin)) for edge in box[2:])
        return self.pixels[top:bottom, left:right]

    @cached_property
    def _status_bars(self) -> tuple[Boxes, float]:
        """The detected status bars, and the height of the top strip that always counts as one.

        That strip is too low to contain a control, so it applies even if no bar was detected.
        """
        if self.style != "mobile":
            return to_box_array([]), 0
        return self.get_confident_boxes("status_bar"), _STATUS_BAR_DP * self.pixels_per_dp
