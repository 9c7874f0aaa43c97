"""HTML for forms: labelled controls, choice groups and action buttons.

`width` is the available width in CSS pixels.
"""

from screenlens_training.synthetic import controls, fields
from screenlens_training.synthetic.markup import (
    GROW,
    SPACE_BETWEEN,
    render_column,
    render_grid,
    render_row,
    render_spacer,
)
from screenlens_training.synthetic.render_context import BOLD, MUTED, RenderContext


def render_choice_group(context: RenderContext, width: float) -> str:
    """Render two to four captioned radio buttons or checkboxes."""
    render_item = context.choose_option(
        controls.render_radio_button, controls.render_radio_button, controls.render_checkbox
    )
    count = context.sample_int(2, 4)
    selected_index = context.sample_int(0, count)
    options = (
        render_row(
            "gap:8px;", render_item(context, i == selected_index), context.render_text(words)
        )
        for i, words in enumerate(context.words.sample_terms(count))
    )
    if width > 250 and context.sample_bool(0.55):
        return render_row("gap:8px 20px;flex-wrap:wrap;", *options)
    return render_column(f"gap:{context.gap * 0.8:.0f}px;", *options)


def render_form_row(context: RenderContext, width: float, inline: bool = False) -> str:
    """Render a random control and its label, which is on the left if `inline` is set."""
    category = context.choose_option(
        *("input", "input", "input", "dropdown", "dropdown", "date", "date", "area", "area"),
        *("stepper", "stepper", "slider", "slider", "choices", "choices", "switch", "rating"),
    )
    label = context.render_text(
        context.words.sample_term("field"), 0.9, context.choose_style("label", "", MUTED, BOLD)
    )
    if category in ("stepper", "switch", "rating"):
        control = {"stepper": fields.render_stepper, "switch": controls.render_switch}.get(category)
        markup = (
            control(context)
            if control
            else controls.render_rating(context, context.choose_option(1, 1.4, 1.8))
        )
        if not inline and context.sample_bool(0.7):
            return render_row(f"{SPACE_BETWEEN}gap:8px;", label, markup)
    elif category == "slider":
        value = context.keep_with_probability(
            0.5, context.render_text(str(context.sample_int(0, 100)), 0.9, "flex:none;")
        )
        markup = render_row(
            "gap:14px;",
            context.keep_with_probability(0.25, context.render_icon()),
            controls.render_slider(context),
            value,
        )
    elif category == "choices":
        markup = render_choice_group(context, width)
    else:
        renderers = {
            "dropdown": fields.render_dropdown,
            "date": fields.render_date_field,
            "area": fields.render_text_area,
        }
        markup = renderers.get(category, fields.render_input_field)(context)
        label *= inline or context.choose_style("labelled", True, True, False)
    if inline:
        return render_row("gap:10px;", render_row("width:30%;", label), render_column(GROW, markup))
    return render_column("gap:5px;", label, markup)


def render_form(context: RenderContext, width: float, count: int = 0) -> str:
    """Render `count` labelled controls in one to three columns. 0 selects a random count."""
    column_count = (
        context.choose_option(1, 2, 2, 3)
        if width > 640
        else context.choose_option(1, 1, 1, 2)
        if width > 350
        else 1
    )
    inline = width / column_count > 260 and context.sample_bool(0.15 if context.is_phone else 0.4)
    count = count or column_count * context.sample_int(2, 4)
    rows = (render_form_row(context, width / column_count, inline) for _ in range(count))
    return render_grid(
        column_count, f"gap:{context.gap}px {context.gap * 1.5}px;align-items:start;", *rows
    )


def render_action_buttons(context: RenderContext, width: float) -> str:
    """Render a primary button and an optional secondary button."""
    if width < 500 and context.sample_bool(0.5):
        second = context.keep_with_probability(
            0.4, controls.render_button(context, primary=False, style=GROW)
        )
        return render_row("gap:10px;", second, controls.render_button(context, style=GROW))
    buttons = [
        controls.render_button(context),
        context.keep_with_probability(0.6, controls.render_button(context, primary=False)),
    ]
    return render_row(
        "gap:10px;flex-wrap:wrap;", context.keep_with_probability(0.4, render_spacer()), *buttons
    )
