"""Complete sketched elements, sized to fit their text.

Lengths are in sketch units (text heights). `kind` is an element class, and `role` is a phrase
category of `words.sample_phrase`.
"""

import math
from collections.abc import Callable
from dataclasses import replace

from screenlens_services.core.boxes import Box
from screenlens_training.synthetic.sketch import element_variants
from screenlens_training.synthetic.sketch.icons import draw_icon, draw_icon_outline
from screenlens_training.synthetic.sketch.parts import SketchPart, build_column, build_row
from screenlens_training.synthetic.sketch.pen import SketchPen
from screenlens_training.synthetic.sketch.strokes import Strokes
from screenlens_training.synthetic.sketch.words import sample_phrase

DrawFunction = Callable[[SketchPen, Box], Strokes]

DRAW_FUNCTIONS: dict[str, DrawFunction] = {
    "divider": element_variants.draw_divider,
    "paragraph": element_variants.draw_paragraph_lines,
    "icon_text_button": element_variants.draw_button,
    **{
        draw_function.__name__.removeprefix("draw_"): draw_function
        for draw_function in (
            *(
                element_variants.draw_image,
                element_variants.draw_video,
                element_variants.draw_button,
                element_variants.draw_input_field,
                element_variants.draw_text_area,
            ),
            *(
                element_variants.draw_dropdown,
                element_variants.draw_date_picker,
                element_variants.draw_stepper,
                element_variants.draw_checkbox,
                element_variants.draw_switch,
            ),
            *(
                element_variants.draw_radio_button,
                element_variants.draw_slider,
                element_variants.draw_rating,
                element_variants.draw_page_indicator,
            ),
        )
    },
}


def draw_element(pen: SketchPen, kind: str, width: float, height: float) -> SketchPart:
    """Draw a `kind` from `DRAW_FUNCTIONS` at the given size. A large image may get a caption."""
    box = (0, 0, width, height)
    if (
        kind == "image"
        and min(width, height) > 2.8
        and pen.get_style_parameter("named images") < 0.06
    ):
        name = pen.write_text(pen.rng.choice(("img", "image", "photo", "logo")), 0.9, width - 1)
        return SketchPart(kind, pen.draw_rectangle(box), [name.align_in_box(box)])
    return SketchPart(kind, DRAW_FUNCTIONS[kind](pen, box))


def draw_text(
    pen: SketchPen, role: str, max_width: float = math.inf, size: float = 1
) -> SketchPart:
    """Draw a random phrase for `role`, or sometimes a squiggle that represents text."""
    if role != "title" and pen.get_style_parameter("squiggles") < 0.06 and pen.sample_bool(0.7):
        width = min(max_width, pen.rng.uniform(2.5, 6))
        return SketchPart("text", pen.draw_squiggle((0, 0, width, 0.6 * size)))
    colon = ":" * (role == "label" and pen.get_style_parameter("colons") < 0.35)
    return pen.write_text(sample_phrase(pen.rng, role) + colon, size, max_width)


def draw_heading(pen: SketchPen, role: str, max_width: float) -> SketchPart:
    """Draw a random phrase for `role` in larger text, labelled as a heading."""
    size = pen.rng.uniform(1.05, 1.6) if role == "title" else pen.rng.uniform(1.1, 1.35)
    return draw_text(pen, role, max_width, size).with_kind("heading")


def add_underline(pen: SketchPen, text_part: SketchPart, kind: str = "link") -> SketchPart:
    """Return `text_part` underlined as a `kind`. Only a link keeps the inner text label."""
    left, _, right, bottom = text_part.box
    y = bottom + pen.rng.uniform(-0.08, 0.2)
    inner = text_part if kind == "link" else text_part.with_kind("")
    return SketchPart(kind, pen.draw_line((left, y), (right, y)), [inner], text=text_part.text)


def draw_link(pen: SketchPen, max_width: float = math.inf) -> SketchPart:
    """Draw an underlined random phrase."""
    return add_underline(pen, draw_text(pen, "link", max_width))


def draw_paragraph(pen: SketchPen, width: float, height: float) -> SketchPart:
    """Draw a paragraph as placeholder lines or as handwritten text."""
    if pen.get_style_parameter("prose") > 0.2 or width < 7:
        return draw_element(pen, "paragraph", width, height)
    lines = [
        pen.write_text(
            f"{sample_phrase(pen.rng, 'prose')} {sample_phrase(pen.rng, 'prose')}", 0.9, line_width
        )
        for _ in range(max(2, round(height / 1.2)))
        for line_width in [width * pen.rng.uniform(0.75, 1)]
    ]
    align = pen.rng.choice((0, 0, 0.5))
    return build_column([line.with_kind("") for line in lines], 0.3, align).with_kind("paragraph")


def draw_button(pen: SketchPen, max_width: float = math.inf) -> SketchPart:
    """Draw a button around a random caption and an optional icon."""
    content = [draw_text(pen, "action", max(2, max_width - 1), pen.rng.uniform(0.8, 1.05))]
    if pen.sample_bool(0.05):
        lines = [content[0], draw_text(pen, "label", max(2, max_width - 1), 0.9)]
        content = [build_column([line.with_kind("") for line in lines], 0.2, 0.5).with_kind("text")]
    if pen.get_style_parameter("icons in buttons") < 0.07:
        content.insert(0, draw_icon(pen, (0, 0, 1, 1)))
    inner = build_row(content, 0.4)
    width = (
        inner.width + 0.5 + 3 * pen.get_style_parameter("button width") * pen.rng.uniform(0.4, 1.3)
    )
    box = (
        0,
        0,
        max(width, 2),
        inner.height + 0.35 + 1.1 * pen.get_style_parameter("button height"),
    )
    inner = inner.align_in_box(box, pen.rng.uniform(0.3, 0.7), pen.rng.uniform(0.35, 0.7))
    kind = "button" if len(content) == 1 else "icon_text_button"
    return SketchPart(kind, element_variants.draw_button(pen, box), [inner], text=content[-1].text)


def draw_icon_button(pen: SketchPen) -> SketchPart:
    """Draw a random icon in a circle or square."""
    box = (0, 0, 2, 2)
    outline = pen.draw_ellipse(box) if pen.sample_bool(0.6) else pen.draw_rectangle(box)
    return SketchPart(
        "icon_button", outline, [draw_icon(pen, element_variants.fit_square(box, scale=0.5))]
    )


def draw_field(pen: SketchPen, kind: str, width: float) -> SketchPart:
    """Draw an input field, text area, dropdown or date picker, empty or with a value."""
    filled = pen.get_style_parameter(f"filled {kind}") < {
        "input_field": 0.14,
        "text_area": 0.2,
    }.get(kind, 0.6)
    height = (
        (1.4 + 0.5 * pen.get_style_parameter("field height"))
        if filled
        else 0.9 + pen.get_style_parameter("field height")
    )
    height *= pen.rng.uniform(0.92, 1.1)
    box = (0, 0, max(width, 3.2 * height), height)
    if kind == "text_area":
        box = (0, 0, box[2], pen.rng.uniform(3, 5))
    if not filled:
        recorded = pen.sample_recorded_strokes("dropdown", box, 0.2) if kind == "dropdown" else []
        if kind == "dropdown" and not recorded:
            recorded = pen.sample_recorded_strokes("doodle:dropDown", box, 0.2)
        return SketchPart(kind, recorded or DRAW_FUNCTIONS[kind](pen, box))
    text_box = (0.4, 0, box[2] - height - 0.3, height)
    if kind == "date_picker":
        text_part = pen.write_text(
            pen.rng.choice(("12/05/24", "dd/mm/yy", "1 Jan")), 0.85, text_box[2] - 0.4
        )
    else:
        text_part = draw_text(
            pen, "choice" if kind == "dropdown" else "label", text_box[2] - 0.4, 0.85
        )
    text_part = text_part.align_in_box(
        text_box, 0.5 * pen.get_style_parameter("indent") * (kind == "dropdown")
    )
    return SketchPart(kind, DRAW_FUNCTIONS[kind](pen, box), [text_part], text=text_part.text)


def draw_choice(
    pen: SketchPen, kind: str, role: str = "choice", max_width: float = math.inf
) -> SketchPart:
    """Draw a checkbox or radio button, whose box includes its caption."""
    side = (0.55 + 0.55 * pen.get_style_parameter("mark")) * pen.rng.uniform(0.9, 1.1)
    indicator = draw_element(pen, kind, side * pen.rng.uniform(0.9, 1.15), side).with_kind("")
    caption = draw_text(pen, role, max_width)
    pair = (
        [caption, indicator]
        if pen.get_style_parameter("caption first") < 0.15
        else [indicator, caption]
    )
    gap = 0.2 + 0.7 * pen.get_style_parameter("caption gap") * pen.rng.uniform(0.6, 1.2)
    return replace(build_row(pair, gap), kind=kind, text=caption.text)


def draw_stepper(pen: SketchPen) -> SketchPart:
    """Draw a number with increment and decrement controls."""
    number = pen.write_text(str(pen.rng.randint(1, 12)), 0.9)
    if pen.get_style_parameter("stepper") < 0.6:
        box = (0, 0, 4.6, 1.5)
        return SketchPart(
            "stepper", element_variants.draw_stepper(pen, box), [number.align_in_box(box)]
        )
    key, sign = (0, 0, 1, 1), (0.2, 0.2, 0.8, 0.8)
    minus_button = SketchPart(
        "button", pen.draw_rectangle(key) + element_variants.draw_divider(pen, sign)
    )
    plus_button = SketchPart(
        "button", pen.draw_rectangle(key) + draw_icon_outline(pen, "add", sign)
    )
    return build_row([minus_button, number, plus_button], 0.5).with_kind("stepper")


def draw_control(pen: SketchPen, kind: str, max_width: float) -> SketchPart:
    """Draw a stepper, switch, slider, rating or field, for use next to a label."""
    scale = pen.rng.uniform(0.8, 1.25)
    if kind == "stepper":
        return draw_stepper(pen)
    if kind == "switch":
        return draw_element(pen, kind, 2.3 * scale, 1.15 * scale)
    if kind == "slider":
        return draw_element(pen, kind, max(5, min(max_width, 9 * scale)), 0.8 * scale)
    if kind == "rating":
        return draw_element(pen, kind, 5.5 * scale, 1.1 * scale)
    if kind in ("dropdown", "date_picker"):
        max_width = min(max_width, pen.rng.uniform(4, 11))
    return draw_field(pen, kind, max_width)


def draw_table(pen: SketchPen, width: float, height: float) -> SketchPart:
    """Draw a grid with text in some or all rows, or a recorded table."""
    box = (0, 0, width, height)
    if recorded := pen.sample_recorded_strokes("table", box, 0.15):
        return SketchPart("table", recorded)
    column_count, row_count = pen.rng.randint(2, max(2, int(width / 6))), max(2, int(height / 1.7))
    column_width, row_height = width / column_count, height / row_count
    cells = [
        draw_text(pen, "value" if y else "label", 0.8 * column_width, 0.85).align_in_box(
            (x * column_width, y * row_height, (x + 1) * column_width, (y + 1) * row_height), 0.4
        )
        for y in range(pen.rng.choice((1, 2, row_count, row_count)))
        for x in range(column_count)
    ]
    return SketchPart(
        "table", element_variants.draw_grid(pen, box, column_count, row_count), cells, "grid"
    )


def draw_calendar(pen: SketchPen, width: float, height: float) -> SketchPart:
    """Draw a date picker as a month grid."""
    top, first_weekday = height / 6, pen.rng.randrange(5)
    text_parts = [
        pen.write_text(pen.rng.choice(("May", "June 2025"))).align_in_box((0, 0, width, top))
    ]
    for day in range(pen.rng.choice((10, 30))):
        y, x = divmod(first_weekday + day, 7)
        cell = (x * width / 7, (y + 1) * top, (x + 1) * width / 7, (y + 2) * top)
        text_parts.append(pen.write_text(str(day + 1), 0.8).align_in_box(cell).with_kind(""))
    strokes = pen.draw_rectangle((0, 0, width, height)) + element_variants.draw_grid(
        pen, (0, top, width, height), 7, 5
    )
    return SketchPart("date_picker", strokes, text_parts)


def add_frame(
    pen: SketchPen, kind: str, content: SketchPart, margin: float, width: float = 0
) -> SketchPart:
    """Return `content` centred in a rectangle of class `kind` that is at least `width` wide."""
    box = (0, 0, max(width, content.width + 2 * margin), content.height + 2 * margin)
    corner_radius = (
        0.6 if kind in ("card", "popup") and pen.get_style_parameter("cards") < 0.5 else 0
    )
    return SketchPart(kind, pen.draw_rectangle(box, corner_radius), [content.align_in_box(box)])
