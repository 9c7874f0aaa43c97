"""The tree of a drawing and its layout functions. One sketch unit is the height of the text."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from screenlens_services.core.boxes import Box, compute_union_box
from screenlens_training.synthetic.sketch.strokes import Strokes, compute_bounds


@dataclass(frozen=True)
class SketchPart:
    """An immutable node of a drawing. Its label fields are those of `ElementNode`."""

    kind: str = ""
    strokes: Strokes = field(default_factory=list)
    children: Sequence["SketchPart"] = ()
    type: str = "stack"
    text: str = ""
    icon: str = ""
    is_text_line: bool = False
    """Whether the strokes are one legible line of text."""
    offset: tuple[float, float] = (0, 0)
    """Translation (x, y) of the strokes and the children."""

    @cached_property
    def box(self) -> Box:
        """The bounds of the strokes and children, including `offset`."""
        boxes = [child.box for child in self.children]
        if self.strokes:
            boxes.append(compute_bounds(self.strokes))
        left, top, right, bottom = compute_union_box(boxes)
        x, y = self.offset
        return left + x, top + y, right + x, bottom + y

    @property
    def width(self) -> float:
        return self.box[2] - self.box[0]

    @property
    def height(self) -> float:
        return self.box[3] - self.box[1]

    def move_to(self, left: float, top: float) -> "SketchPart":
        """Return a copy whose top left corner is at (`left`, `top`)."""
        x, y = self.offset
        return replace(self, offset=(x + left - self.box[0], y + top - self.box[1]))

    def align_in_box(self, box: Box, x_align: float = 0.5, y_align: float = 0.5) -> "SketchPart":
        """Return a copy aligned in `box`. Alignment 0 is left or top; 1 is right or bottom."""
        return self.move_to(
            box[0] + (box[2] - box[0] - self.width) * x_align,
            box[1] + (box[3] - box[1] - self.height) * y_align,
        )

    def with_kind(self, kind: str) -> "SketchPart":
        """Return a copy with the element class `kind`."""
        return replace(self, kind=kind)


def build_row(parts: Sequence[SketchPart], gap: float, align: float = 0.5) -> SketchPart:
    """Arrange `parts` left to right. `align` ranges from 0 (top) to 1 (bottom)."""
    lefts = np.cumsum([0, *(part.width + gap for part in parts[:-1])])
    return build_row_at_offsets(parts, lefts.tolist(), align)


def build_row_at_offsets(
    parts: Sequence[SketchPart], x_offsets: Sequence[float], align: float = 0.5
) -> SketchPart:
    """Place each part at its x offset, or after the previous part if they would overlap."""
    positioned_parts: list[SketchPart] = []
    for part, left in zip(parts, x_offsets, strict=False):
        min_left = positioned_parts[-1].box[2] + 0.25 if positioned_parts else left
        positioned_parts.append(part.move_to(max(left, min_left), -part.height * align))
    return SketchPart(children=positioned_parts, type="row")


def build_justified_row(
    parts: Sequence[SketchPart], width: float, align: float = 0.5
) -> SketchPart:
    """Distribute `parts` over `width` with equal gaps of at least 0.7 units."""
    free_width = width - sum(part.width for part in parts)
    return build_row(parts, max(0.7, free_width / max(1, len(parts) - 1)), align)


def build_column(
    parts: Sequence[SketchPart], gap: float, align: float = 0, width: float = 0
) -> SketchPart:
    """Arrange `parts` top to bottom. `align` ranges from 0 (left) to 1 (right)."""
    width = max(width, *(part.width for part in parts))
    tops = np.cumsum([0, *(part.height + gap for part in parts[:-1])]).tolist()
    positioned_parts = [
        part.move_to((width - part.width) * align, top)
        for part, top in zip(parts, tops, strict=True)
    ]
    return SketchPart(children=positioned_parts, type="column")
