"""HTML for controls that take a value: text fields, dropdowns, steppers and date pickers.

A `style` parameter is additional CSS for the outermost element.
"""

from screenlens_training.synthetic.controls import get_button_css, render_bare_icon_button
from screenlens_training.synthetic.markup import (
    ACCENT,
    CENTRED,
    CLIP,
    GROW,
    ROUND,
    SPACE_BETWEEN,
    SURFACE,
    get_size_css,
    mix_foreground,
    render_column,
    render_grid,
    render_row,
    render_shape,
    render_spacer,
    render_symbol,
)
from screenlens_training.synthetic.render_context import BOLD, MUTED, RenderContext


def _get_field_css(context: RenderContext, boxed: bool = False) -> str:
    """Return a field's CSS. `boxed` excludes the underline variant and caps the radius."""
    options = (
        "outline outline outline filled inset shadow material" + " underline" * 2 * context.is_phone
    )
    variant = context.choose_variant("field", options)
    corners = f"border-radius:{min(context.radius, 12) if boxed else context.radius}px;"
    outline = (
        f"{corners}background:{SURFACE};"
        f"border:{context.get_border_css(context.choose_style('edge', 18, 28, 50))};"
    )
    underline = f"border-bottom:1px solid {mix_foreground(50)};"
    return (
        f"{CLIP}gap:8px;padding:0 {context.font_size * 0.75:.0f}px;"
        + {
            "outline": outline,
            "filled": f"{corners}background:{mix_foreground(8)};",
            "inset": f"{outline}box-shadow:inset 0 1px 3px #0003;",
            "shadow": f"{corners}background:{SURFACE};box-shadow:0 1px 4px {mix_foreground(35)};",
            "material": f"border-radius:4px 4px 0 0;background:{mix_foreground(7)};{underline}",
            "underline": outline if boxed else f"{underline}padding:0 2px;max-height:2.3em;",
            "fluent": f"{corners}background:{SURFACE};border:{context.get_border_css(12)};"
            f"border-bottom:2px solid {ACCENT};",
            "brutalist": f"{outline}box-shadow:3px 3px 0 #000;",
            "sepia": f"{corners}background:{mix_foreground(6)};border:1.5px dotted;",
        }[variant]
    )


def _render_field(context: RenderContext, kind: str, style: str, *parts: str) -> str:
    return render_row(
        f"height:{context.control_height}px;{_get_field_css(context)}{style}",
        *parts,
        kind=kind,
        disabled=context.sample_bool(0.05),
    )


def render_input_field(context: RenderContext, style: str = "") -> str:
    """Render a single-line field that is empty or shows a placeholder or value."""
    placeholder = context.render_text(context.words.sample_term("field"), 1, MUTED)
    value = context.render_text(
        context.choose_option(
            context.words.generate_phrase(1, 3), context.words.generate_number(), "name@example.com"
        )
    )
    leading_icon = context.render_icon("", context.font_size * 1.3, MUTED) * context.choose_style(
        "field icons", 0, 0, 0, 1
    )
    trailing_icon = context.keep_with_probability(
        0.12,
        render_bare_icon_button(
            context, context.choose_option("show", "close"), context.font_size * 1.25, MUTED
        ),
    )
    content = context.choose_option(placeholder, placeholder, placeholder, value, value, "")
    return _render_field(
        context, "input_field", style, leading_icon, content, render_spacer(), trailing_icon
    )


def render_search_field(context: RenderContext, style: str = "") -> str:
    """Render an input field with a search icon."""
    parts = [context.render_text(context.words.sample_term("search"), 0.95, MUTED), render_spacer()]
    parts.insert(
        context.choose_option(0, 0, 2),
        context.render_icon("search", context.font_size * 1.3, MUTED),
    )
    frame = (
        f"height:{min(context.control_height, 42)}px;"
        f"{_get_field_css(context, boxed=True)}{context.keep_with_probability(0.4, ROUND)}{style}"
    )
    return render_row(frame, *parts, kind="input_field")


def render_text_area(context: RenderContext, style: str = "") -> str:
    """Render a multiline field with an optional resize grip or character counter."""
    placeholder = context.render_text(context.words.sample_term("prompt"), 1, MUTED)
    content = context.choose_option(placeholder, placeholder, context.render_paragraph(1), "")
    corner = "position:absolute;right:1px;bottom:1px;"
    grip = context.keep_with_probability(
        0.25 if context.is_phone else 0.7, render_symbol("grip", 12, corner + MUTED)
    )
    count = context.render_text(
        f"0/{context.choose_option(140, 200, 500)}", 0.75, f"{corner}margin:6px;{MUTED}"
    )
    counter = context.keep_with_probability(0.3, count) * (
        not grip and content in (placeholder, "")
    )
    frame = (
        f"height:{context.sample_int(5, 9) * context.font_size}px;"
        f"position:relative;{_get_field_css(context, boxed=True)}"
    )
    return render_column(
        f"{frame}padding-top:9px;{style}", content, grip, counter, kind="text_area"
    )


def render_dropdown(context: RenderContext, style: str = "") -> str:
    """Render a closed dropdown with a value and an arrow."""
    name = context.choose_style(
        "arrow", "down", "down", "down", "caret-down", "caret-down", "up-down"
    )
    arrow = render_symbol(
        name, context.font_size * 1.15, stroke_width=1 if name == "caret-down" else 2.4
    )
    if not context.is_phone or context.is_wireframe:
        side = (
            f"align-self:stretch;padding:0 5px;margin-inline-end:-{context.font_size * 0.75:.0f}px;"
        )
        boxed = render_row(
            f"{side}border-inline-start:{context.get_border_css()};background:{mix_foreground(8)};",
            arrow,
        )
        arrow = context.choose_style("arrow box", arrow, arrow, boxed)
    value = context.render_text(
        context.words.sample_term(context.choose_option("choice", "choice", "label")),
        1,
        context.keep_with_probability(0.3, MUTED),
    )
    return _render_field(context, "dropdown", SPACE_BETWEEN + style, value, arrow)


def render_date_field(context: RenderContext, style: str = "") -> str:
    """Render a date picker as a field with a calendar icon."""
    placeholder = context.render_text(
        context.choose_option("dd/mm/yyyy", "MM/DD/YYYY", "Select date", "YYYY-MM-DD"), 1, MUTED
    )
    value = context.render_text(context.words.generate_date())
    semantic_name = context.choose_style("date icon", "calendar", "month", "event")
    colour = context.choose_style("date colour", "", MUTED, f"color:{ACCENT};")
    parts = [context.choose_option(value, value, placeholder), render_spacer()]
    parts.insert(
        context.choose_style("date side", 2, 2, 0),
        context.render_icon(semantic_name, context.font_size * 1.35, colour, ""),
    )
    return _render_field(context, "date_picker", style, *parts)


def render_calendar(context: RenderContext) -> str:
    """Render a date picker as a month grid whose days are buttons."""
    first_weekday, day_count, selected_day = (
        context.sample_int(0, 6),
        context.sample_int(28, 31),
        context.sample_int(1, 28),
    )
    size = context.sample_int(1.8 * context.font_size, 2.7 * context.font_size)
    variant = context.choose_variant("calendar", "round round square ruled")
    highlight = context.get_accent_fill_css() + ROUND * (variant in ("round", "fluent"))
    rule = f"outline:{context.get_border_css(12)};outline-offset:-.5px;" * (
        variant in ("ruled", "brutalist")
    )

    def render_cell(text: str, style: str, kind: str = "", **states: bool) -> str:
        number = render_row(
            get_size_css(size) + CENTRED + style,
            context.render_text(text, 0.9, "flex:none;"),
            kind=kind,
            covers="",
            **states,
        )
        return render_row(CENTRED + rule, number)

    first_enabled_day = context.choose_option(1, 1, 1, context.sample_int(1, selected_day))
    letter_count = context.choose_option(1, 2, 3)
    cells = [render_cell(day[:letter_count], MUTED) for day in context.words.lists["weekday"]]
    cells += [render_row(rule)] * first_weekday
    cells += [
        render_cell(
            str(day),
            highlight * (day == selected_day),
            "button",
            selected=day == selected_day,
            disabled=day < first_enabled_day,
        )
        for day in range(1, day_count + 1)
    ]
    title = context.render_text(
        f"{context.words.sample_term('month')} {context.sample_int(2018, 2032)}",
        1.05,
        BOLD,
    )
    left, right = (render_bare_icon_button(context, name, 20) for name in ("previous", "next"))
    header = context.choose_option((left, title, right), (title, render_spacer(), left, right))
    frame = context.choose_option(context.get_panel_css(raised=True), context.get_panel_css(), "")
    return render_column(
        f"{frame}padding:8px;max-width:400px;",
        render_row(f"{SPACE_BETWEEN}gap:14px;padding:6px 8px;", *header),
        render_grid(7, "", *cells),
        kind="date_picker",
        interactive=False,
    )


def render_date_wheel(context: RenderContext) -> str:
    """Render a date picker as day, month and year wheels."""
    day, month, year = (
        context.sample_int(3, 26),
        context.sample_int(2, 9),
        context.sample_int(1985, 2030),
    )
    max_offset, order = (
        context.choose_option(1, 2, 2),
        context.choose_option((0, 1, 2), (1, 0, 2), (2, 1, 0)),
    )
    band = context.choose_option(
        f"background:{mix_foreground(9)};border-radius:8px;",
        f"border-block:{context.get_border_css(35)};",
    )
    rows = []
    for step in range(-max_offset, max_offset + 1):
        values = (str(day + step), context.words.lists["month"][month + step], str(year + step))
        fade = (
            f"color:{mix_foreground(100 if step == 0 else 60 - 15 * abs(step))};text-align:center;"
        )
        cells = (context.render_text(values[i], 1.25 - 0.12 * abs(step), fade) for i in order)
        rows.append(render_grid(3, f"padding:6px 12px;{band * (step == 0)}", *cells))
    return render_column("max-width:400px;", *rows, kind="date_picker")


def render_stepper(context: RenderContext) -> str:
    """Render a number with plus and minus buttons or spin arrows."""
    height = max(
        22, round(context.control_height * context.choose_style("stepper size", 0.7, 0.8, 0.95))
    )
    value = context.render_text(
        str(context.choose_option(1, 1, 2, 0, context.sample_int(3, 120))), 1, "flex:none;"
    )
    variant = context.choose_variant(
        "stepper", "joined joined discs discs squares pill spin spin spin"
    )
    if variant in ("spin", "fluent"):
        names = context.choose_style("spin", ("up", "down"), ("caret-up", "caret-down"))
        arrows = [
            render_symbol(name, height * (0.5 if variant == "fluent" else 0.44)) for name in names
        ]
        side = context.choose_style(
            "spin box",
            "",
            f"border-inline-start:{context.get_border_css()};background:{mix_foreground(7)};",
        )
        render_container = render_row if variant == "fluent" else render_column
        spin = render_container(f"{CENTRED}align-self:stretch;padding:0 4px;{side}", *arrows)
        width = context.font_size * context.choose_style("spin width", 5, 6, 8) + 14 * (
            variant == "fluent"
        )
        frame = (
            f"{get_size_css(width, height)}{_get_field_css(context, boxed=True)}"
            f"{SPACE_BETWEEN}padding-inline-end:0;"
        )
        return render_row(frame, value, spin, kind="stepper")
    corners = f"border-radius:{min(context.radius, 10)}px;"
    button_css = get_button_css(context, context.choose_style("stepper face", True, False, False))
    frame, end_css, middle_css = {
        "joined": (
            f"{corners}{CLIP}border:{context.get_border_css()};",
            f"background:{mix_foreground(context.choose_style('ends', 0, 7))};",
            f"border-inline:{context.get_border_css()};",
        ),
        "discs": ("", ROUND + button_css, ""),
        "squares": ("", corners + button_css, ""),
        "pill": (context.choose_style("stepper pill", ROUND, corners) + button_css, "", ""),
        "brutalist": (
            f"border:{context.get_border_css()};box-shadow:3px 3px 0;",
            context.get_accent_fill_css(),
            "",
        ),
        "sepia": (f"{ROUND}{CLIP}border:1.5px dotted;", f"background:{mix_foreground(18)};", ""),
    }[variant]
    minus, plus = (
        render_row(
            get_size_css(height) + CENTRED + end_css,
            render_symbol(name, height * 0.55, stroke_width=2.4),
        )
        for name in ("minus", "plus")
    )
    value_width = height * context.choose_style("stepper width", 1.1, 1.3, 1.8)
    centre = render_row(get_size_css(value_width, height) + CENTRED + middle_css, value)
    return render_row(f"width:fit-content;{frame}", minus, centre, plus, kind="stepper")


def render_progress_bar(context: RenderContext) -> str:
    """Render an unlabelled progress bar, as a negative example for the slider class."""
    filled_track = render_shape(
        f"width:{context.sample_int(10, 90)}%;height:100%;background:{ACCENT};"
    )
    return render_row(
        f"{GROW}{CLIP}{ROUND}height:{context.choose_option(4, 6, 10)}px;"
        f"background:{mix_foreground(14)};",
        filled_track,
    )
