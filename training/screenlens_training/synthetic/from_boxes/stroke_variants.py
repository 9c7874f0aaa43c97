"""Hand-drawn strokes for each element of a `DrawableLayout`."""

import numpy as np

from screenlens_services.core.boxes import Box
from screenlens_services.core.kinds import TEXT_KINDS
from screenlens_training.synthetic.from_boxes.placeholders import build_hatch_lines
from screenlens_training.synthetic.from_boxes.plan import (
    BAR_KINDS,
    GROUP_KINDS,
    DrawableElement,
    DrawableLayout,
)
from screenlens_training.synthetic.sketch import element_variants
from screenlens_training.synthetic.sketch.icons import draw_icon
from screenlens_training.synthetic.sketch.pen import SketchPen
from screenlens_training.synthetic.sketch.strokes import (
    Strokes,
    compute_extent,
    inset_box,
    stretch_to_box,
)
from screenlens_training.synthetic.sketch.words import sample_phrase

POINTS_PER_UNIT = 14
"""Points per sketch unit, which is the height of handwritten text."""

_MAX_AVATAR_POINTS = 120
_DRAW_FUNCTIONS = {
    **dict.fromkeys(("button", "icon_text_button"), element_variants.draw_button),
    "video": element_variants.draw_video,
    "text_area": element_variants.draw_text_area,
    "dropdown": element_variants.draw_dropdown,
    "date_picker": element_variants.draw_date_picker,
    "stepper": element_variants.draw_stepper,
    "checkbox": element_variants.draw_checkbox,
    "radio_button": element_variants.draw_radio_button,
    "switch": element_variants.draw_switch,
    "slider": element_variants.draw_slider,
    "rating": element_variants.draw_rating,
    "page_indicator": element_variants.draw_page_indicator,
    "divider": element_variants.draw_divider,
}
_DRAW_PROBABILITIES = {
    **dict.fromkeys(BAR_KINDS, 0.8),
    **dict.fromkeys(GROUP_KINDS, 0.3),
    "card": 0.9,
    "status_bar": 0.2,
    "background_image": 0.12,
    "icon_text_button": 0.35,
    "icon_button": 0.7,
}
"""Probability that a page draws each optional element class. Other classes are always drawn."""


def draw_element(
    pen: SketchPen, element: DrawableElement, drawable: DrawableLayout, held_out: bool
) -> Strokes:
    """Return the strokes of `element` in sketch units, or none if the pen's style omits its class.

    Args:
        drawable: The layout that contains `element`.
        held_out: Whether to allow the variants that are excluded from training.
    """
    kind, box = element.kind, _to_sketch_units(element.box)
    left, top, right, bottom = box
    if pen.get_style_parameter(f"draws {kind}") >= _DRAW_PROBABILITIES.get(kind, 1):
        return []
    if kind in (*TEXT_KINDS, "link"):
        lines = [_to_sketch_units(line) for line in drawable.split_text_lines(element)]
        strokes = [
            s for line in lines for s in _draw_text_line(pen, line, len(lines) > 1, held_out)
        ]
        return strokes + (pen.draw_line((left, bottom), (right, bottom)) if kind == "link" else [])
    if kind in ("image", "background_image"):
        if held_out and pen.get_style_parameter("hatches") < 0.5:
            hatch_lines = build_hatch_lines(box, max(0.7, (right - left + bottom - top) / 14))
            return pen.draw_rectangle(box) + [
                s for a, b in hatch_lines for s in pen.draw_line(tuple(a), tuple(b))
            ]
        if (
            min(element.width, element.height) > _MAX_AVATAR_POINTS
            and pen.get_style_parameter("image") < 0.25
        ):
            return pen.draw_rectangle(box) + element_variants.draw_cross(pen, box)
        return element_variants.draw_image(pen, box)
    if kind == "icon":
        variant_selector = pen.get_style_parameter("icon")
        if variant_selector < 0.55:
            return draw_icon(pen, box).strokes
        return pen.draw_ellipse(box) if variant_selector < 0.82 else pen.draw_rectangle(box)
    if kind == "icon_button" and pen.get_style_parameter("round buttons") < 0.6:
        return pen.draw_ellipse(box)
    if kind == "input_field":
        underlined = pen.get_style_parameter("underlines fields") < 0.2
        return (
            pen.draw_line((left, bottom), box[2:])
            if underlined
            else element_variants.draw_input_field(pen, box)
        )
    if kind in (*BAR_KINDS, "status_bar") and element.width > 0.9 * drawable.width:
        # The screen's outline provides the bar's other sides.
        edges = [
            y for y in (top, bottom) if 0.05 < y * POINTS_PER_UNIT / drawable.height < 0.97
        ] or [bottom]
        return [stroke for y in edges for stroke in pen.draw_line((left, y), (right, y))]
    return _DRAW_FUNCTIONS[kind](pen, box) if kind in _DRAW_FUNCTIONS else pen.draw_rectangle(box)


def _draw_text_line(pen: SketchPen, box: Box, is_multiline: bool, held_out: bool) -> Strokes:
    left, top, right, bottom = box
    variant_selector = pen.get_style_parameter("prose" if is_multiline else "label")
    if (
        pen.get_style_parameter("writes") < 0.55
        and (not is_multiline or variant_selector < 0.25)
        and bottom - top > 0.55
    ):
        size, text = min(1.15 * (bottom - top), 2.2), sample_phrase(pen.rng, "label")
        while len(text) * 0.6 * size < right - left and len(text) < 60:
            text += " " + sample_phrase(pen.rng, "prose")
        strokes = pen.write_text(text, size, right - left).strokes
        width, height = compute_extent(strokes)
        middle = (top + bottom) / 2
        end = min(right, left + 1.4 * width)
        return stretch_to_box(strokes, (left, middle - height / 2, end, middle + height / 2))
    if held_out and pen.get_style_parameter("zigzags") < 0.6:
        x = np.linspace(left, right, 3 + int((right - left) * 3))
        y = (top + bottom) / 2 + 0.3 * min(bottom - top, 1.5) * (-1) ** np.arange(len(x))
        return [np.stack([x, y + [pen.rng.gauss(0, 0.07) for _ in x]], 1)]
    if variant_selector > 0.6:
        return element_variants.draw_divider(
            pen, (left, (top + bottom) / 2, right, (top + bottom) / 2)
        )
    return pen.draw_squiggle(
        inset_box(box, 0, 0.15 + 0.15 * pen.get_style_parameter("flat squiggles"))
    )


def _to_sketch_units(box: Box) -> Box:
    return (
        box[0] / POINTS_PER_UNIT,
        box[1] / POINTS_PER_UNIT,
        box[2] / POINTS_PER_UNIT,
        box[3] / POINTS_PER_UNIT,
    )
