"""Blocks of controls that fill a column of any width, on any device.

Every function is a `topics.BlockRenderer`: it takes the render context and the column's width in
CSS pixels, and returns HTML.
"""

from screenlens_training.synthetic import controls, fields, forms
from screenlens_training.synthetic.markup import (
    GROW,
    SPACE_BETWEEN,
    render_column,
    render_row,
    render_spacer,
)
from screenlens_training.synthetic.render_context import RenderContext


def render_chips(context: RenderContext, width: float) -> str:
    """Render a wrapping row of filter chips."""
    labels = context.words.sample_terms(context.sample_int(3, 6))
    chips = (controls.render_chip(context, label, context.sample_bool(0.25)) for label in labels)
    return render_row("gap:8px;flex-wrap:wrap;", *chips)


def render_preferences(context: RenderContext, width: float) -> str:
    """Render two to four rows of switches, sliders and choice groups."""
    rows = [
        render_row(
            SPACE_BETWEEN,
            context.render_text(context.words.sample_term()),
            controls.render_switch(context),
        ),
        render_row(
            "gap:10px;",
            controls.render_switch(context),
            context.render_text(context.words.generate_phrase(1, 3)),
        ),
        render_row(
            "gap:14px;",
            context.render_icon(),
            controls.render_slider(context),
            context.keep_with_probability(0.5, context.render_icon()),
        ),
        render_column(
            "gap:6px;",
            context.render_text(context.words.sample_term("field"), 0.9),
            controls.render_slider(context, ""),
        ),
        forms.render_choice_group(context, width),
        forms.render_choice_group(context, width),
    ]
    selected_rows = context.layout_rng.sample(rows, context.sample_int(2, 4))
    return render_column(
        f"gap:{context.gap + 2}px;max-width:520px;",
        context.keep_with_probability(0.3, context.render_divider()).join(selected_rows),
    )


def render_filters(context: RenderContext, width: float) -> str:
    """Render a row of dropdowns, date fields and search fields."""
    field_renderers = (
        fields.render_dropdown,
        fields.render_dropdown,
        fields.render_date_field,
        fields.render_search_field,
    )
    count = max(1, min(4, int(width // 165)))
    extra = context.keep_with_probability(0.4, controls.render_icon_button(context))
    return render_row(
        "gap:10px;",
        *(context.choose_option(*field_renderers)(context, GROW) for _ in range(count)),
        extra,
    )


def render_date_picker(context: RenderContext, width: float) -> str:
    """Render a calendar or date wheel, or a date field if `width` is below 260."""
    if width < 260:
        return fields.render_date_field(context)
    return (
        fields.render_date_wheel(context)
        if context.sample_bool(0.35 if context.is_phone else 0.05)
        else fields.render_calendar(context)
    )


def render_icon_buttons(context: RenderContext, width: float) -> str:
    """Render a row of two to four icon buttons."""
    buttons = (controls.render_icon_button(context) for _ in range(context.sample_int(2, 4)))
    return render_row("gap:10px;", *buttons, context.keep_with_probability(0.5, render_spacer()))
