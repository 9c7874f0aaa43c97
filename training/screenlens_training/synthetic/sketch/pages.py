"""Random page layouts for sketches: a title, then related blocks until the page is full."""

from screenlens_training.synthetic.sketch import blocks, element_variants, elements
from screenlens_training.synthetic.sketch.blocks import BlockDrawFunction, sample_gap
from screenlens_training.synthetic.sketch.elements import add_frame, draw_element, draw_text
from screenlens_training.synthetic.sketch.icons import draw_icon
from screenlens_training.synthetic.sketch.parts import (
    SketchPart,
    build_column,
    build_justified_row,
    build_row,
)
from screenlens_training.synthetic.sketch.pen import SketchPen

_FORM_WEIGHTS: dict[BlockDrawFunction, float] = {
    blocks.draw_inline_form: 7,
    blocks.draw_stacked_form: 7,
    blocks.draw_choice_group: 3.5,
    blocks.draw_consent_checkbox: 2,
    blocks.draw_links: 2,
    blocks.draw_article: 1.3,
    blocks.draw_settings: 0.7,
    blocks.draw_search_bar: 0.5,
}
_QUESTIONNAIRE_WEIGHTS: dict[BlockDrawFunction, float] = {
    blocks.draw_choice_group: 7,
    blocks.draw_inline_form: 2,
    blocks.draw_settings: 1.5,
}
_SHOP_WEIGHTS: dict[BlockDrawFunction, float] = {
    blocks.draw_item_list: 6,
    blocks.draw_gallery: 5,
    blocks.draw_summary: 3,
    blocks.draw_search_bar: 1.5,
    blocks.draw_links: 1.5,
    blocks.draw_table: 1.2,
    blocks.draw_choice_group: 1,
}
_ARTICLE_WEIGHTS: dict[BlockDrawFunction, float] = {
    blocks.draw_article: 6,
    blocks.draw_banner: 3,
    blocks.draw_gallery: 2,
    blocks.draw_links: 2.5,
    blocks.draw_bullet_list: 1,
    blocks.draw_icon_row: 1,
    blocks.draw_buttons: 1,
}
_MIXED_WEIGHTS = dict.fromkeys([*_FORM_WEIGHTS, *_SHOP_WEIGHTS, *_ARTICLE_WEIGHTS], 1.0) | {
    blocks.draw_settings: 3.0
}


def draw_page(pen: SketchPen) -> SketchPart:
    """Draw a random form, page, app screen or dialog, in sketch units."""
    uniform, variant_selector = pen.rng.uniform, pen.rng.random()
    block_weights = pen.rng.choices(
        (_FORM_WEIGHTS, _QUESTIONNAIRE_WEIGHTS, _SHOP_WEIGHTS, _ARTICLE_WEIGHTS, _MIXED_WEIGHTS),
        (6, 1.5, 4.5, 3, 3),
    )[0]
    if variant_selector < 0.1:
        width = uniform(11, 28)
        return _draw_body(
            pen,
            pen.rng.choice((_FORM_WEIGHTS, _QUESTIONNAIRE_WEIGHTS)),
            width,
            width / uniform(2, 4.5),
        )
    if variant_selector < 0.18:
        return _draw_app_screen(pen, block_weights, uniform(13, 18), uniform(22, 30))
    if variant_selector < 0.22:
        return _draw_app_screen(pen, block_weights, uniform(24, 34), uniform(15, 22))
    if variant_selector < 0.25:
        return _draw_dialog(pen, uniform(12, 20))
    if variant_selector < 0.37:
        return _draw_body(pen, block_weights, uniform(12, 20), uniform(15, 28))
    width = uniform(17, 33)
    return _draw_body(pen, block_weights, width, width * uniform(0.55, 0.85))


def _draw_body(
    pen: SketchPen,
    block_weights: dict[BlockDrawFunction, float],
    width: float,
    height: float,
    with_title: bool = True,
) -> SketchPart:
    parts = [_draw_title(pen, width).move_to(0, 0)] if with_title and pen.sample_bool(0.85) else []
    if parts and not parts[0].children and pen.sample_bool(0.4):
        parts[0] = parts[0].align_in_box((0, 0, width, 0), y_align=0)
    has_final_buttons = (
        pen.sample_bool(0.85 if block_weights in (_FORM_WEIGHTS, _QUESTIONNAIRE_WEIGHTS) else 0.35)
        and height > 6
    )
    height -= 2.5 * has_final_buttons

    def add_part(part: SketchPart, align: float) -> None:
        top = parts[-1].box[3] + 1.25 * sample_gap(pen) if parts else 0
        parts.append(part.move_to(max(0, width - part.width) * align + pen.rng.gauss(0, 0.2), top))

    def draw_block(block_width: float, block_height: float) -> SketchPart:
        return pen.rng.choices(list(block_weights), list(block_weights.values()))[0](
            pen, block_width, block_height
        )

    centred = pen.sample_bool(0.15)
    while (remaining_height := height - (parts[-1].box[3] if parts else 0)) > 2 or len(parts) < 2:
        if len(parts) > 1 and remaining_height > 5 and pen.sample_bool(0.22):
            if pen.sample_bool(0.4):
                add_part(draw_element(pen, "divider", width, 0), 0)
            add_part(elements.draw_heading(pen, "title", width), 0.5 * centred)
            remaining_height -= 2.5
        if width > 24 and pen.sample_bool(0.25):
            part = build_justified_row(
                [
                    draw_block(width / 2 - 1, remaining_height),
                    draw_block(width / 2 - 1, remaining_height),
                ],
                width,
                0,
            )
        else:
            part = draw_block(width, remaining_height)
        if part.height > remaining_height + 5 and len(parts) > 1:
            break
        add_part(
            add_frame(pen, "container", part, 0.7) if pen.sample_bool(0.05) else part, 0.5 * centred
        )
    if has_final_buttons:
        add_part(blocks.draw_buttons(pen, width, 0), pen.rng.choice((0, 0.5, 1)))
    return SketchPart(children=parts, type="column")


def _draw_title(pen: SketchPen, width: float) -> SketchPart:
    title, variant_selector = elements.draw_heading(pen, "title", width), pen.rng.random()
    if variant_selector > 0.36:
        return title
    if variant_selector > 0.3:
        return elements.add_underline(pen, title, "heading")
    divider, gap = draw_element(pen, "divider", width, 0), pen.rng.uniform(0.1, 0.5)
    if variant_selector > 0.21:
        return build_column([title, divider], gap + 0.2)
    # Sketch2Code's labels usually include the line under a page title in the heading's box.
    column = build_column([title.with_kind(""), divider.with_kind("")], gap)
    return SketchPart("heading", children=column.children, text=title.text)


def _draw_dialog(pen: SketchPen, width: float) -> SketchPart:
    close = draw_icon(pen, (0, 0, 0.9, 0.9), "close")
    top = build_justified_row([elements.draw_heading(pen, "title", width - 2), close], width)
    content = pen.rng.choice(
        (blocks.draw_article, blocks.draw_stacked_form, blocks.draw_choice_group)
    )
    body = build_column([top, content(pen, width, 5)], sample_gap(pen))
    return add_frame(
        pen, "popup", build_column([body, blocks.draw_buttons(pen, width, 0)], 1, 1), 1
    )


def _draw_app_screen(
    pen: SketchPen, block_weights: dict[BlockDrawFunction, float], width: float, height: float
) -> SketchPart:
    """Draw an outlined screen with a toolbar, and optional tabs and bottom navigation."""
    body = _draw_body(pen, block_weights, width - 2, height - 6, with_title=pen.sample_bool(0.3))
    width = max(width, body.width + 1.6)

    def draw_bar_icon(name: str = "") -> SketchPart:
        return draw_icon(pen, (0, 0, 1.2, 1.2), name)

    def draw_bar(kind: str, parts: list[SketchPart], margin: float) -> SketchPart:
        return add_frame(pen, kind, build_justified_row(parts, width - 2 * margin), 0.55, width)

    leading = build_row(
        [draw_bar_icon(pen.rng.choice(("menu", "back"))), draw_text(pen, "title", width - 7)], 1
    )
    parts = [draw_bar("toolbar", [leading, draw_bar_icon()], 0.8)]
    if pen.sample_bool(0.4):
        count = pen.rng.randint(2, 4)
        pitch = width / count
        names = [
            draw_text(pen, "link", pitch - 1, 0.9).align_in_box((n * pitch, 0, (n + 1) * pitch, 2))
            for n in range(count)
        ]
        selection_indicator = pen.fill_outline(pen.draw_rectangle((0, 1.75, pitch, 2)))
        parts.append(
            SketchPart(
                "tabs",
                element_variants.draw_grid(pen, (0, 0, width, 2), count, 1) + selection_indicator,
                names,
                "row",
            )
        )
    top = build_column(parts, 0).move_to(0, 0)
    parts = [top, body.move_to((width - body.width) / 2, top.height + 1)]
    bottom = max(parts[-1].box[3] + 1, height - 3)
    if pen.sample_bool(0.6):
        captioned = pen.sample_bool(0.4)
        destinations = [
            build_column([draw_bar_icon(), draw_text(pen, "link", width / 5, 0.7)], 0.25, 0.5)
            if captioned
            else draw_bar_icon()
            for _ in range(pen.rng.randint(3, 4 if captioned else 5))
        ]
        parts.append(draw_bar("bottom_navigation", destinations, 1.2).move_to(0, bottom))
        bottom = parts[-1].box[3]
    left, right = (0, top.height), (width, top.height)
    return SketchPart(
        "", pen.draw_path([left, (0, bottom), (width, bottom), right]), parts, "column"
    )
