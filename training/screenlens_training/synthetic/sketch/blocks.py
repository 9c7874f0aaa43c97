"""Groups of elements that sketched pages are composed of.

A `BlockDrawFunction` takes a pen and the available width and height in sketch units (text heights).
The size is a target, which the returned part may exceed.
"""

from collections.abc import Callable
from dataclasses import replace

from screenlens_training.synthetic.sketch import elements
from screenlens_training.synthetic.sketch.elements import (
    add_frame,
    draw_button,
    draw_element,
    draw_link,
    draw_text,
)
from screenlens_training.synthetic.sketch.icons import draw_icon
from screenlens_training.synthetic.sketch.parts import (
    SketchPart,
    build_column,
    build_justified_row,
    build_row,
    build_row_at_offsets,
)
from screenlens_training.synthetic.sketch.pen import SketchPen

BlockDrawFunction = Callable[[SketchPen, float, float], SketchPart]

_FIELD_WEIGHTS = {
    "input_field": 12,
    "dropdown": 5,
    "text_area": 1.2,
    "date_picker": 1.2,
    "stepper": 0.5,
}


def sample_gap(pen: SketchPen) -> float:
    """Return a random gap between rows, in sketch units, around the pen's typical spacing."""
    return (0.4 + 1.1 * pen.get_style_parameter("spacing")) * pen.rng.uniform(0.8, 1.25)


def draw_until_full(
    draw_part: Callable[[], SketchPart],
    max_count: int,
    available_space: float,
    horizontal: bool = False,
) -> list[SketchPart]:
    """Call `draw_part` until the parts fill `available_space`, keeping at least the first.

    Args:
        draw_part: Function that draws one part.
        max_count: Maximum number of parts.
        available_space: Length to fill, in sketch units.
        horizontal: Whether to sum the parts' widths instead of their heights.
    """
    parts: list[SketchPart] = []
    while len(parts) < max_count:
        part = draw_part()
        available_space -= (part.width if horizontal else part.height) + 0.7
        if parts and available_space < -1:
            break
        parts.append(part)
    return parts


def draw_inline_form(pen: SketchPen, width: float, height: float) -> SketchPart:
    """Draw fields with labels on their left."""
    field_offset = min(width * 0.45, pen.rng.uniform(0, 8))
    item_width = min(14, (width - max(field_offset, 5)) * pen.rng.uniform(0.5, 1))

    def draw_form_row() -> SketchPart:
        label = draw_text(pen, "label", max(4, width * 0.45))
        return build_row_at_offsets(
            [label, _draw_field(pen, item_width)], [0, max(field_offset, label.width + 0.7)]
        )

    return build_column(
        draw_until_full(draw_form_row, pen.rng.randint(1, 5), height), sample_gap(pen)
    )


def draw_stacked_form(pen: SketchPen, width: float, height: float) -> SketchPart:
    """Draw up to three columns of fields with labels above them."""
    count = pen.rng.randint(1, max(1, min(3, int(width / 9))))
    pitch, inner_gap = min(width / count, 20), pen.rng.uniform(0.15, 0.6)
    item_width = (pitch - 1) * pen.rng.uniform(0.7, 1)

    def draw_form_row() -> SketchPart:
        pairs = [
            build_column(
                [draw_text(pen, "label", item_width), _draw_field(pen, item_width)], inner_gap
            )
            for _ in range(count)
        ]
        return build_row_at_offsets(pairs, [pitch * n for n in range(count)], 0)

    return build_column(
        draw_until_full(draw_form_row, pen.rng.randint(1, 4), height), sample_gap(pen)
    )


def draw_choice_group(pen: SketchPen, width: float, height: float) -> SketchPart:
    """Draw checkboxes or radio buttons, usually with a question."""
    kind = pen.rng.choice(("checkbox", "radio_button"))
    question = draw_text(pen, "question", width)
    variant_selector, option_gap = pen.rng.random(), pen.rng.uniform(0.9, 2.2)

    def draw_option_row(max_width: float) -> SketchPart:
        return build_row(
            draw_until_full(
                lambda: elements.draw_choice(pen, kind), 5, max_width * 0.9, horizontal=True
            ),
            option_gap,
        )

    if variant_selector < 0.2 and width > 18:
        return build_row([question, draw_option_row(width - question.width)], option_gap)
    if variant_selector < 0.55:
        options = draw_until_full(
            lambda: draw_option_row(width), pen.rng.randint(1, 2), height - 1.5
        )
    else:
        has_price = width > 16 and pen.sample_bool(0.25)

        def draw_option() -> SketchPart:
            option = elements.draw_choice(pen, kind)
            return (
                build_row_at_offsets([option, draw_text(pen, "value")], [0, width * 0.6])
                if has_price
                else option
            )

        options = draw_until_full(draw_option, pen.rng.randint(2, 5), max(height - 1.5, 3))
    column = build_column(options, 0.15 + 0.5 * sample_gap(pen))
    if pen.sample_bool(0.2):
        return column
    return SketchPart(
        children=[
            question.move_to(0, 0),
            column.move_to(pen.rng.uniform(0, 1.5), question.height + 0.6),
        ],
        type="column",
    )


def draw_consent_checkbox(pen: SketchPen, width: float, height: float) -> SketchPart:
    """Draw a checkbox with a consent caption and an optional link."""
    checkbox = elements.draw_choice(pen, "checkbox", "consent", width - 1.5)
    return (
        build_row([checkbox, draw_link(pen)], 1.5)
        if width - checkbox.width > 7 and pen.sample_bool(0.4)
        else checkbox
    )


def draw_buttons(pen: SketchPen, width: float, height: float) -> SketchPart:
    """Draw a row of up to three buttons, or a button and a link."""
    parts = draw_until_full(
        lambda: draw_button(pen, width), pen.rng.randint(1, 3), width, horizontal=True
    )
    if width > 16 and len(parts) == 1 and pen.sample_bool(0.3):
        parts.insert(pen.rng.randint(0, 1), draw_link(pen))
    return (
        build_justified_row(parts, width)
        if pen.sample_bool(0.2)
        else build_row(parts, pen.rng.uniform(0.6, 2.5))
    )


def draw_links(pen: SketchPen, width: float, height: float) -> SketchPart:
    """Draw a row or column of links."""
    if pen.sample_bool(0.25):
        return build_column(
            draw_until_full(lambda: draw_link(pen, width), 3, height), sample_gap(pen)
        )
    parts = draw_until_full(
        lambda: draw_link(pen, width), pen.rng.randint(1, 5), width - 3, horizontal=True
    )
    if pen.sample_bool(0.25):
        parts.insert(
            0,
            draw_element(pen, "image", 2.4, 2) if pen.sample_bool(0.5) else draw_text(pen, "label"),
        )
    return build_row(parts, pen.rng.uniform(0.8, 2.2))


def draw_search_bar(pen: SketchPen, width: float, height: float) -> SketchPart:
    """Draw a field and a button, with an optional label."""
    entry = _draw_field(pen, width * 0.4, "dropdown" if pen.sample_bool(0.4) else "input_field")
    action = elements.draw_icon_button(pen) if pen.sample_bool(0.15) else draw_button(pen)
    return build_row(
        [draw_text(pen, "label")] * (width > 20 and pen.sample_bool(0.5)) + [entry, action], 1
    )


def draw_item_list(pen: SketchPen, width: float, height: float) -> SketchPart:
    """Draw rows of an image, a description and an optional action."""
    side = min(width / 3, pen.rng.uniform(2, 5))
    image_width = side * pen.rng.choice((1, 1, 1, 1.4))
    action = pen.rng.choice((None, None, draw_link, draw_link, draw_button)) if width > 18 else None
    draw_description = _create_description_drawer(
        pen, min(16, width - image_width - (8 if action else 1))
    )
    alternates_sides, variant_selector = pen.sample_bool(0.12), pen.rng.random()

    def draw_item() -> SketchPart:
        parts = [draw_element(pen, "image", image_width, side), draw_description()]
        parts = parts[:: -1 if alternates_sides and pen.sample_bool(0.5) else 1]
        item = build_row(parts, pen.rng.uniform(0.5, 1.1), 0.2)
        item = build_justified_row([item, action(pen, 6)], width - 1) if action else item
        return add_frame(pen, "card", item, 0.5, width) if variant_selector < 0.15 else item

    items = draw_until_full(draw_item, pen.rng.randint(1, 4), height)
    column = build_column(
        _insert_dividers(pen, items, width) if variant_selector > 0.85 else items, sample_gap(pen)
    )
    return replace(column, kind="list", type="list") if len(items) > 2 else column


def draw_gallery(pen: SketchPen, width: float, height: float) -> SketchPart:
    """Draw a grid of images with optional descriptions and actions."""
    count = pen.rng.randint(2, max(2, min(4, int(width / 6))))
    item_width = width / count - 1.3
    side = min(item_width, pen.rng.uniform(3, 6.5))
    image_height = side * pen.rng.choice((1, 1, 0.7))
    draw_description = _create_description_drawer(pen, item_width) if pen.sample_bool(0.8) else None
    action = pen.rng.choice((None, None, draw_link, draw_button))
    align, has_card = pen.rng.choice((0, 0.5)), pen.sample_bool(0.2)

    def draw_tile() -> SketchPart:
        parts = [
            draw_element(pen, "image", side, image_height),
            *([draw_description()] if draw_description else []),
        ]
        item = build_column(parts + ([action(pen, item_width)] if action else []), 0.5, align)
        return add_frame(pen, "card", item, 0.45) if has_card and draw_description else item

    def draw_tile_row() -> SketchPart:
        return build_row_at_offsets(
            [draw_tile() for _ in range(count)], [n * width / count for n in range(count)], 0
        )

    return replace(
        build_column(draw_until_full(draw_tile_row, 2, height), sample_gap(pen)), type="grid"
    )


def draw_article(pen: SketchPen, width: float, height: float) -> SketchPart:
    """Draw a paragraph with an optional heading, link and image."""
    side = min(width * 0.35, pen.rng.uniform(3, 8)) if pen.sample_bool(0.45) else 0
    item_width = (width - side - 1) * pen.rng.uniform(0.65, 1)
    parts = [elements.draw_heading(pen, "name", item_width)] * pen.sample_bool(0.5)
    parts.append(elements.draw_paragraph(pen, item_width, pen.rng.uniform(1.2, 4)))
    body = build_column(
        parts + [draw_link(pen, item_width)] * pen.sample_bool(0.25), pen.rng.uniform(0.5, 1)
    )
    if not side:
        return body
    image = draw_element(pen, "image", side, side * pen.rng.uniform(0.7, 1.15))
    return build_row([body, image][:: pen.rng.choice((1, -1))], 1, 0)


def draw_summary(pen: SketchPen, width: float, height: float) -> SketchPart:
    """Draw columns of text without grid lines, as on an invoice."""
    count = max(2, min(pen.rng.randint(2, 4), int(width / 6)))
    pitch = width / (count - 0.3)
    last_role = pen.rng.choice(("value", "value", "value", "link", "stepper"))

    def draw_cell(role: str) -> SketchPart:
        if role == "stepper":
            return elements.draw_stepper(pen)
        return draw_link(pen, pitch) if role == "link" else draw_text(pen, role, pitch - 1)

    def draw_summary_row() -> SketchPart:
        cells = [draw_cell(role) for role in ("name", *["value"] * (count - 2), last_role)]
        return build_row_at_offsets(
            cells, [n * pitch + pen.rng.gauss(0, 0.2) for n in range(count)]
        )

    entries = draw_until_full(draw_summary_row, pen.rng.randint(2, 4), height)
    if pen.sample_bool(0.35):
        return build_column(_insert_dividers(pen, entries, width), 0.4)
    return build_column(entries, sample_gap(pen))


def draw_table(pen: SketchPen, width: float, height: float) -> SketchPart:
    """Draw a table with grid lines, 5 to 10 units high."""
    return elements.draw_table(pen, width, pen.rng.uniform(5, max(6, min(height, 10))))


def draw_settings(pen: SketchPen, width: float, height: float) -> SketchPart:
    """Draw rows of a label and a control, such as a switch or slider."""

    def draw_setting_row() -> SketchPart:
        kind = pen.rng.choice(("switch", "switch", "slider", "rating", "stepper", "date_picker"))
        label = draw_text(pen, "label", max(3, width * 0.4))
        return build_justified_row(
            [label, elements.draw_control(pen, kind, width * 0.5)], min(width, 17)
        )

    return build_column(
        draw_until_full(draw_setting_row, pen.rng.randint(1, 4), height), sample_gap(pen)
    )


def draw_banner(pen: SketchPen, width: float, height: float) -> SketchPart:
    """Draw a video, or an image with an optional page indicator."""
    kind = pen.rng.choice(("image", "image", "video"))
    image_height = max(3.5, min(height, pen.rng.uniform(4, 9)))
    parts = [
        draw_element(pen, kind, min(width, image_height * pen.rng.uniform(1.2, 3.5)), image_height)
    ]
    if kind == "image" and pen.sample_bool(0.45):
        parts.append(draw_element(pen, "page_indicator", pen.rng.uniform(2.6, 4.5), 0.55))
    return build_column(parts, 0.6, 0.5)


def draw_bullet_list(pen: SketchPen, width: float, height: float) -> SketchPart:
    """Draw three to five items with dots or dashes."""
    dashes = pen.sample_bool(0.5)

    def draw_bullet_item() -> SketchPart:
        dot = (0, 0, 0.22, 0.22)
        bullet = (
            pen.draw_line((0, 0), (0.5, 0)) if dashes else pen.fill_outline(pen.draw_ellipse(dot))
        )
        return build_row([SketchPart("", bullet), draw_text(pen, "name", width - 1)], 0.5)

    entries = [draw_bullet_item() for _ in range(pen.rng.randint(3, 5))]
    return replace(build_column(entries, 0.5), kind="list", type="list")


def draw_icon_row(pen: SketchPen, width: float, height: float) -> SketchPart:
    """Draw a row of icons or icon buttons."""

    def draw_row_icon() -> SketchPart:
        return (
            elements.draw_icon_button(pen)
            if pen.get_style_parameter("ringed") < 0.4
            else draw_icon(pen, (0, 0, 1.4, 1.4))
        )

    return build_row(
        draw_until_full(draw_row_icon, pen.rng.randint(2, 5), width * 0.7, horizontal=True), 1.3
    )


def _draw_field(pen: SketchPen, max_width: float, kind: str = "") -> SketchPart:
    kind = kind or pen.rng.choices(list(_FIELD_WEIGHTS), list(_FIELD_WEIGHTS.values()))[0]
    return elements.draw_control(pen, kind, max_width * pen.rng.uniform(0.88, 1))


def _create_description_drawer(pen: SketchPen, max_width: float) -> Callable[[], SketchPart]:
    """Return a function that draws the text next to an image in one format for all items."""
    has_heading, variant_selector = pen.sample_bool(0.4), pen.rng.random()
    max_width, inner_gap = max(max_width, 3.5), pen.rng.uniform(0.25, 0.6)

    def draw_description() -> SketchPart:
        parts = [
            elements.draw_heading(pen, "name", max_width)
            if has_heading
            else draw_text(pen, "name", max_width)
        ]
        if variant_selector < 0.6:
            parts.append(
                draw_text(pen, "value" if variant_selector < 0.3 else "name", max_width, 0.9)
            )
        if variant_selector > 0.4:
            parts.append(elements.draw_paragraph(pen, max_width, pen.rng.uniform(1, 2.2)))
        if variant_selector < 0.1:
            parts.append(draw_element(pen, "rating", min(max_width, 5), 1))
        return build_column(parts, inner_gap)

    return draw_description


def _insert_dividers(pen: SketchPen, parts: list[SketchPart], width: float) -> list[SketchPart]:
    return [piece for part in parts for piece in (part, draw_element(pen, "divider", width, 0))]
