"""Convert a layout to drawable elements in points. A phone screen is about 360 x 640 points."""

import math
from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from screenlens_services.core.boxes import Box, compute_fraction_inside
from screenlens_services.core.kinds import AUXILIARY_CLASSES, KINDS, TEXT_KINDS
from screenlens_services.core.layout import Layout
from screenlens_training.synthetic.sketch.element_variants import fit_square
from screenlens_training.synthetic.sketch.strokes import inset_box

OVERLAY_KINDS = ("popup", "drawer")
BAR_KINDS = ("toolbar", "tabs", "bottom_navigation")
GROUP_KINDS = (
    *("container", "card", "list", "table", "window"),
    *("list_item", "table_cell", "menu_item", "tab"),
)
FIELD_KINDS = ("input_field", "text_area", "dropdown", "date_picker", "stepper")
MAX_ELEMENTS = 400
MAX_SIDE_POINTS = 1600

_KINDS_WITH_CONTENT = ("button", "icon_button", "icon_text_button", "checkbox", "radio_button")
_SUBSTITUTE_KINDS = {"chart": "image", "map": "image", "chip": "button"}
"""Kinds that are drawn as another kind."""
_PORTRAIT_AREA, _LANDSCAPE_AREA = 360 * 640, 800 * 500
_MIN_PAGE_POINTS = 32
_MIN_ELEMENT_POINTS = 2


@dataclass(frozen=True)
class DrawableElement:
    """An element class and its (left, top, right, bottom) box in points."""

    kind: str
    box: Box

    @property
    def width(self) -> float:
        return self.box[2] - self.box[0]

    @property
    def height(self) -> float:
        return self.box[3] - self.box[1]

    def compute_fraction_inside(self, other: "DrawableElement") -> float:
        """Return the fraction of this element's area that is inside `other`."""
        return compute_fraction_inside(self.box, other.box)


@dataclass(frozen=True)
class DrawableLayout:
    """The page size, elements and typical text line height of a layout, in points."""

    width: float
    height: float
    elements: list[DrawableElement]
    """In drawing order, from back to front."""
    line_height: float

    def split_text_lines(self, text: DrawableElement) -> list[Box]:
        """Split a text element into line boxes. The last of several lines is shorter."""
        left, top, right, bottom = text.box
        pitch = 1.4 * self.line_height * (1.6 if text.kind == "heading" else 1)
        count = max(round(text.height / pitch - 0.1), 1 + (text.kind == "paragraph"))
        if count == 1:
            return [text.box]
        step = text.height / (count - 0.3)
        ends = [right] * (count - 1) + [left + 0.65 * text.width]
        return [
            (left, top + n * step, end, min(top + (n + 0.7) * step, bottom))
            for n, end in enumerate(ends)
        ]


def build_drawable_layout(layout: Layout) -> DrawableLayout:
    """Scale `layout` to points and select the elements to draw.

    Keeps the `MAX_ELEMENTS` largest elements, removes those that cross an overlay's edge, and adds
    the captions and icons that controls imply.
    """
    area = _PORTRAIT_AREA if layout.height > layout.width else _LANDSCAPE_AREA
    size = np.array([layout.width, layout.height], float)
    page = size * min(math.sqrt(area / size.prod()), MAX_SIDE_POINTS / size.max())
    page = np.maximum(page, _MIN_PAGE_POINTS)
    boxes = np.clip(layout.boxes * np.tile(page / size, 2), 0, np.tile(page, 2))
    sides = boxes[:, 2:] - boxes[:, :2]
    boxes[:, 2:] = boxes[:, :2] + np.maximum(sides, _MIN_ELEMENT_POINTS)
    elements = [
        DrawableElement(_resolve_kind(layout.kinds[n], sides[n].max()), tuple(boxes[n].tolist()))
        for n in np.argsort(-sides.prod(axis=1), kind="stable")
        if sides[n].min() > 0 and layout.kinds[n] not in AUXILIARY_CLASSES
    ][:MAX_ELEMENTS]
    overlays = [element for element in elements if element.kind in OVERLAY_KINDS]
    elements = [
        element
        for element in elements
        if not any(_is_behind_overlay(element, overlay) for overlay in overlays)
    ]
    heights = [element.height for element in elements if element.kind in TEXT_KINDS]
    line_height = float(np.clip(median(heights or [13]), 8, 14))
    parts = [
        part
        for element in elements
        for part in _add_implied_content(element, elements, line_height)
    ]
    return DrawableLayout(float(page[0]), float(page[1]), parts, line_height)


def _resolve_kind(kind: str, long_side: float) -> str:
    if kind in KINDS:
        return _SUBSTITUTE_KINDS.get(kind, kind)
    return "icon" if long_side < 32 else "unknown"


def _is_behind_overlay(element: DrawableElement, overlay: DrawableElement) -> bool:
    """Return whether `element` crosses the edge of `overlay`. Elements inside are its content."""
    return (
        element.kind not in OVERLAY_KINDS and 0.1 < element.compute_fraction_inside(overlay) < 0.7
    )


def _add_implied_content(
    element: DrawableElement, all_elements: list[DrawableElement], line_height: float
) -> list[DrawableElement]:
    """Return `element` and any caption or icon that its class implies but that has no box."""
    if element.kind not in _KINDS_WITH_CONTENT:
        return [element]
    contents = [
        other
        for other in all_elements
        if other.kind in (*TEXT_KINDS, "icon", "image")
        and other.compute_fraction_inside(element) > 0.7
    ]
    left, top, right, bottom = box = element.box
    middle, half_height = (top + bottom) / 2, min(line_height, 0.7 * element.height) / 2
    if element.kind in ("checkbox", "radio_button"):
        indicator_is_last = any(
            content.box[0] - left < 8 < right - content.box[2] for content in contents
        )
        indicator = fit_square(
            box, float(indicator_is_last), min(1, 22 / min(element.width, element.height))
        )
        caption = DrawableElement(
            "text", (indicator[2] + half_height, middle - half_height, right, middle + half_height)
        )
        return [
            replace(element, box=indicator),
            *[caption] * (not contents and caption.width > 4 * half_height),
        ]
    if contents:
        return [element]
    if element.kind == "icon_button":
        return [element, DrawableElement("icon", fit_square(box, scale=0.55))]
    if element.kind == "button":
        half_width = min(0.3 * element.width, 7 * half_height)
        centre = (left + right) / 2
        caption = DrawableElement(
            "text",
            (centre - half_width, middle - half_height, centre + half_width, middle + half_height),
        )
        return [element, caption]
    if element.width > 2.5 * element.height:
        icon = fit_square(box, 0.02, 0.65)
        text_box = (
            icon[2] + half_height,
            middle - half_height,
            right - 0.1 * element.width,
            middle + half_height,
        )
    else:
        icon = fit_square((left, top, right, top + 0.65 * element.height), scale=0.85)
        text_box = inset_box((left, top + 0.7 * element.height, right, bottom), 0.1, 0.1)
    return [element, DrawableElement("icon", icon), DrawableElement("text", text_box)]
