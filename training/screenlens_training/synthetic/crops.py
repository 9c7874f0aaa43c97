"""Tight crops of a single word, number, control or plain shape."""

from screenlens_training.synthetic import controls, fields
from screenlens_training.synthetic.markup import (
    ACCENT,
    ROUND,
    get_position_css,
    get_size_css,
    render_shape,
)
from screenlens_training.synthetic.render_context import BOLD, RenderContext

VIEWPORT_SIZE = (720, 360)
"""(width, height) in CSS pixels. The captured area is that of the root element."""


def render_crop(context: RenderContext, width: int, height: int) -> str:
    """Return the HTML of a root element that shrinks to fit one random item and a margin."""
    words = context.words
    scale = context.choose_option(1, 1, 1, 1.15, 1.3)
    font_css = context.choose_option("", "", BOLD)
    # A plain shape is a negative example: it has no label.
    shape_css = get_size_css(context.sample_int(20, 160), context.sample_int(20, 120))
    shape_css += context.choose_option("", ROUND) + f"background:{ACCENT};"
    item = context.call_random_builder(
        *[lambda: context.render_text(words.sample_term(), scale, font_css)] * 3,
        *[lambda: context.render_text(words.generate_number(), scale, font_css)] * 2,
        lambda: context.render_text(str(context.sample_int(0, 9999)), scale, font_css),
        lambda: context.render_text(words.generate_phrase(2, 5), scale, font_css),
        *[lambda: controls.render_button(context, primary=context.sample_bool(0.7))] * 4,
        lambda: controls.render_icon_button(context),
        lambda: controls.render_switch(context),
        lambda: fields.render_input_field(context, "width:220px;"),
        lambda: context.render_icon("", context.sample_int(20, 40)),
        lambda: render_shape(shape_css),
    )
    margin = context.choose_option(1, 2, 2, 4, 6, 10, 20, 50)
    style = (
        f"{get_position_css(0, 0)}width:fit-content;height:auto;"
        f"padding:{margin}px {margin + context.sample_int(1, 6)}px;"
    )
    return context.render_screen(width, height, item, style=style)
