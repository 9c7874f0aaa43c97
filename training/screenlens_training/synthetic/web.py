"""Compose complete web pages."""

from screenlens_training.synthetic import (
    controls,
    fields,
    forms,
    groups,
    illustrations,
    overlays,
    topics,
)
from screenlens_training.synthetic.markup import (
    CENTRED,
    CLIP,
    GROW,
    render_column,
    render_grid,
    render_row,
    render_spacer,
    render_stack,
    render_symbol,
)
from screenlens_training.synthetic.render_context import BOLD, MUTED, RenderContext

_TOPICS = (
    "mixed",
    "mixed",
    "form",
    "feed",
    "article",
    "news",
    "news",
    "shop",
    "dashboard",
    "settings",
)


def choose_web_size(context: RenderContext) -> tuple[int, int]:
    """Return a random (width, height) in CSS pixels for a web page or desktop window."""
    width, height = context.choose_option(
        (1024, 768), (1024, 768), (1200, 800), (1280, 720), (1280, 800), (1366, 768), (1440, 900)
    )
    is_long_page = context.device == "web" and context.sample_bool(0.1)
    return width, height * (context.choose_option(2, 2, 3) if is_long_page else 1)


def render_web_page(context: RenderContext, width: int, height: int) -> str:
    """Return the HTML of a page with a header, optional hero, content sections and footer."""
    margin = context.choose_option(
        20, 32, 48, max(24, (width - context.sample_int(900, 1140)) // 2)
    )
    parts = [
        context.keep_with_probability(0.2, _render_announcement_bar(context, margin)),
        _render_header(context, width, margin),
    ]
    remaining_height = height - 70
    if context.sample_bool(0.33):
        parts.append(_render_hero(context, width, margin))
        remaining_height -= 330
    while remaining_height > 0:
        section_height = min(remaining_height, context.choose_option(450, 750, 750))
        parts.append(_render_section(context, width, margin, section_height))
        remaining_height -= section_height + 120
    parts.append(_render_footer(context, margin))
    if height < 1000 and context.sample_bool(0.14):
        render_overlay = context.choose_option(
            overlays.render_dialog,
            overlays.render_dialog,
            overlays.render_menu,
            overlays.render_menu,
            overlays.render_drawer,
        )
        parts.append(render_overlay(context, width, height))
    return context.render_screen(width, height, *parts)


def render_menu_items(context: RenderContext, labels: list[str], padding: str) -> str:
    """Render `labels` with the CSS `padding`, as menu bar items or a web page's links."""
    font_css = context.choose_style("menu", "", "", BOLD, "text-transform:uppercase;")
    arrow_probability = 0 if context.device == "desktop" else context.choose_option(0, 0, 0.5)
    items = (
        render_row(
            f"gap:4px;padding:{padding};",
            context.render_text(label, 0.95, font_css),
            context.keep_with_probability(arrow_probability, render_symbol("down", 12)),
            kind="menu_item" if context.device == "desktop" else "link",
        )
        for label in labels
    )
    return render_row(f"{CLIP}flex:0 1 auto;", *items)


def _render_announcement_bar(context: RenderContext, margin: int) -> str:
    style = (
        f"{context.get_tone_css(context.choose_option('dark', 'accent', 'tint'))}"
        f"padding:6px {margin}px;gap:14px;"
    )
    icons = (
        controls.render_bare_icon_button(context, "", 16) for _ in range(context.sample_int(0, 4))
    )
    words = (
        context.render_text(context.words.generate_phrase(4, 9), 0.85),
        context.render_link(context.words.sample_term("action"), 0.85),
    )
    return render_row(style, *words, render_spacer(), *icons, kind="container")


def _render_header(context: RenderContext, width: int, margin: int) -> str:
    padding = f"{context.sample_int(6, 14)}px {context.sample_int(8, 16)}px"
    two_rows = context.sample_bool(0.25)
    menu = render_menu_items(
        context,
        context.words.sample_terms(
            context.sample_int(6, 9) if two_rows else context.sample_int(3, 5)
        ),
        padding,
    )
    extras = (
        context.keep_with_probability(
            0.8 if two_rows else 0.3,
            fields.render_search_field(context, f"width:{context.sample_int(160, 240)}px;"),
        ),
        *(
            controls.render_bare_icon_button(context)
            for _ in range(context.choose_option(0, 0, 1, 2, 3))
        ),
        context.keep_with_probability(
            0.6, controls.render_button(context, small=context.sample_bool(0.5))
        ),
        context.keep_with_probability(0.2, illustrations.render_avatar(context, 34)),
    )
    middle = (
        (render_spacer(),)
        if two_rows
        else context.choose_option(
            (menu, render_spacer()),
            (render_spacer(), menu),
            (render_spacer(), menu, render_spacer()),
        )
    )
    tone = context.get_tone_css(
        context.choose_option("surface", "surface", "surface", "dark", "accent", "tint")
    )
    frame = f"padding:0 {margin}px;gap:16px;"
    bar = render_row(
        f"{frame}{tone}height:{context.sample_int(54, 88)}px;",
        illustrations.render_logo(context),
        *middle,
        *extras,
        kind="toolbar",
    )
    menu_bar = render_row(
        frame + context.get_tone_css(context.choose_option("dark", "accent", "tint")),
        menu,
        kind="toolbar",
    )
    return bar + menu_bar * two_rows


def _render_hero(context: RenderContext, width: int, margin: int) -> str:
    tone, split = (
        context.choose_option("picture", "picture", "accent", "dark", "tint", ""),
        context.sample_bool(0.55),
    )
    align = "" if split else "align-items:center;text-align:center;"
    secondary_action = context.choose_option(
        controls.render_button(context, primary=False),
        fields.render_input_field(context, "width:230px;"),
        "",
    )
    text_column = render_column(
        f"{GROW}max-width:680px;gap:{context.gap + 6}px;{align}",
        context.render_heading(
            context.words.generate_phrase(3, 7),
            context.choose_option(2.2, 2.6, 3, 3.6),
            max_lines=3,
        ),
        context.render_paragraph(context.sample_int(1, 2), "font-size:1.12em;"),
        render_row("gap:12px;", secondary_action, controls.render_button(context)),
    )
    side = context.choose_option(
        illustrations.render_image(context, f"{GROW}height:280px;"),
        illustrations.render_video(context, 450, GROW),
        illustrations.render_illustration(context, 260),
    )
    columns = (
        context.choose_option((text_column, side), (side, text_column)) if split else (text_column,)
    )
    content = render_column(
        f"position:relative;gap:24px;padding:{context.sample_int(30, 80)}px {margin}px;"
        f"{context.get_tone_css(tone) if tone else ''}",
        render_row(f"{CENTRED}gap:48px;", *columns),
        context.keep_with_probability(0.35, controls.render_page_indicator(context)),
        kind="container" * (tone not in ("", "picture")),
    )
    return render_stack(
        "", illustrations.render_background_image(context) * (tone == "picture"), content
    )


def _render_section(context: RenderContext, width: int, margin: int, height: int) -> str:
    column_weights = context.choose_option(
        (1,), (1, 1), (2, 1), (2, 1), (1, 3), (1, 3), (1, 2, 1), (1, 1, 1), (3, 2)
    )
    gap, topic = context.sample_int(18, 44), context.choose_option(*_TOPICS)
    available_width = width - 2 * margin - gap * (len(column_weights) - 1)
    columns = []
    for column_index, weight in enumerate(column_weights):
        column_width = available_width * weight / sum(column_weights)
        style = f"width:{column_width:.0f}px;gap:{context.gap + 8}px;"
        if column_index == 0 and column_width < 330 and context.sample_bool(0.6):
            content = (
                groups.render_side_menu(context, context.sample_int(4, 9)),
                context.render_divider(),
                forms.render_form(context, column_width - 30),
            )
            boxed = context.sample_bool(0.5)
            panel_css = f"{context.get_panel_css()}{CLIP}padding:12px;" * boxed
            columns.append(render_column(style + panel_css, *content, kind="container" * boxed))
        else:
            columns.append(
                render_column(
                    style, *topics.render_blocks(context, topic, column_width, height * 0.7)
                )
            )
    rule = context.keep_with_probability(
        0.15, context.render_divider(f"margin:0 -{gap / 2}px;", vertical=True)
    )
    banded = context.sample_bool(0.15)
    frame = (
        f"{CLIP}align-items:start;gap:{gap}px;padding:{context.sample_int(16, 36)}px {margin}px;"
    )
    band = context.get_tone_css(context.choose_option("tint", "tint", "dark")) * banded
    return render_row(frame + band, rule.join(columns), kind="container" * banded)


def _render_footer(context: RenderContext, margin: int) -> str:
    column_count = context.sample_int(3, 5)
    lists = (
        render_column(
            "gap:8px;",
            context.render_heading(context.words.sample_term(), 1.1),
            *(context.render_link(words, 0.9) for words in context.words.sample_terms(4)),
        )
        for _ in range(column_count)
    )
    return render_column(
        f"flex:1 0 auto;gap:20px;padding:32px {margin}px;"
        f"{context.get_tone_css(context.choose_option('dark', 'tint'))}",
        render_grid(column_count, "gap:20px;", *lists),
        context.render_divider(),
        context.render_text(
            f"© {context.sample_int(2015, 2030)} {context.words.generate_phrase(3, 6)}", 0.85, MUTED
        ),
        kind="container",
    )
