"""HTML for groups of repeated items: lists, cards, tables and menus.

`width` is the available width in CSS pixels. A `count` or `row_count` that defaults to 0 is chosen
randomly when it is 0.
"""

from collections.abc import Callable

from screenlens_training.synthetic import controls, fields, illustrations
from screenlens_training.synthetic.markup import (
    ACCENT,
    CLIP,
    FULL_BLEED,
    GROW,
    SPACE_BETWEEN,
    SURFACE,
    get_size_css,
    mix_accent,
    mix_foreground,
    render_column,
    render_grid,
    render_row,
)
from screenlens_training.synthetic.render_context import BOLD, MUTED, RenderContext

_GROUP_TRAILING = (("next", "next", "value", "switch"), ("none", "none", "switch"), ("none",))


def render_item_list(
    context: RenderContext, width: float, count: int = 0, category: str = ""
) -> str:
    """Render a list whose rows have a leading element, text and a trailing element.

    Args:
        category: `menu`, `drawer`, `settings`, `people`, `media`, `choices` or `cart`. Empty
            selects any but `drawer`.
    """
    category = category or context.choose_option(
        "menu", "settings", "settings", "people", "media", "choices", "cart"
    )
    leading_renderers: dict[str, Callable[[], str]] = {
        "none": lambda: "",
        "icon": lambda: context.render_icon(
            "", 0, context.choose_style("list icon", "", MUTED, f"color:{ACCENT};")
        ),
        "badge": lambda: context.render_badge_icon(context.font_size * 2.1),
        "avatar": lambda: illustrations.render_avatar(
            context, context.font_size * context.choose_style("avatar size", 2.4, 3, 3.5)
        ),
        "thumb": lambda: illustrations.render_image(
            context,
            get_size_css(
                context.font_size * context.choose_style("thumb width", 4, 6), context.font_size * 4
            ),
        ),
        "video": lambda: illustrations.render_video(context, 110, "width:110px;"),
        "check": lambda: controls.render_checkbox(context, context.sample_bool(0.4)),
        "radio": lambda: controls.render_radio_button(context, context.sample_bool(0.3)),
    }
    trailing_renderers: dict[str, Callable[[], str]] = {
        **leading_renderers,
        "next": lambda: context.render_icon("next", context.font_size * 1.3, MUTED),
        "value": lambda: context.render_text(
            context.words.generate_number(), 0.87, f"flex:none;{MUTED}"
        ),
        "switch": lambda: controls.render_switch(context),
        "stepper": lambda: fields.render_stepper(context),
        "button": lambda: controls.render_button(context, primary=False, small=True),
        "rating": lambda: controls.render_rating(context, 0.9),
        "more": lambda: controls.render_bare_icon_button(context, "more", 0, MUTED),
        "tag": lambda: controls.render_tag(context),
    }
    lead_names, trail_names = {
        "menu": ("icon icon badge none", "next next none value"),
        "drawer": ("icon icon icon none", "none"),
        "settings": ("none none icon badge", "switch switch switch check next value"),
        "people": ("avatar", "value button more none rating tag"),
        "media": ("thumb thumb video", "none more value"),
        "choices": context.choose_option(
            ("check radio radio", "none"), ("none icon", "check radio")
        ),
        "cart": ("thumb none", "stepper"),
    }[category]
    lead, trail = (context.choose_option(*names.split()) for names in (lead_names, trail_names))
    detailed = category in ("people", "media", "cart") or (
        category != "drawer" and context.sample_bool(0.3)
    )
    if width < 280:
        lead = "none" if lead in ("thumb", "video") else lead
    padding = (
        f"{FULL_BLEED}padding:{context.sample_int(0.35 * context.font_size, context.font_size)}px "
        "var(--margin,0px);"
        f"gap:{context.sample_int(10, 22)}px;"
    )
    weight = context.keep_with_probability(0.5 * detailed, BOLD)
    rows = []
    for _ in range(count or context.sample_int(2, 5)):
        title = (
            context.words.generate_phrase(2, 5)
            if category in ("media", "cart")
            else context.words.sample_term()
        )
        detail = context.render_text(context.words.generate_phrase(2, 7), 0.85, MUTED) * detailed
        row_trail = (
            context.choose_option(*trail_names.split())
            if category == "settings" and context.sample_bool(0.3)
            else trail
        )
        words = render_column(f"{GROW}gap:2px;", context.render_text(title, 1, weight), detail)
        has_value_control = bool({lead, row_trail} & {"switch", "check", "radio", "stepper"})
        rows.append(
            render_row(
                padding,
                leading_renderers[lead](),
                words,
                trailing_renderers[row_trail](),
                kind="menu_item" if category == "drawer" else "list_item",
                interactive=not has_value_control,
            )
        )
    frame = context.keep_with_probability(
        0.3 * (category != "drawer"),
        f"{context.get_panel_css(context.sample_bool(0.5))}padding:2px 14px;--margin:14px;",
    )
    rule = context.keep_with_probability(
        0.55,
        context.render_divider(
            context.choose_option("", "margin-inline-start:44px;", FULL_BLEED * (not frame))
        ),
    )
    frame = frame or f"{FULL_BLEED}padding-inline:var(--margin,0px);"
    return render_column(frame, rule.join(rows), kind="list")


def render_cards(context: RenderContext, width: float) -> str:
    """Render cards of one random category as a grid or, on phones, sometimes a carousel."""
    column_count = max(1, min(5, round(width / context.choose_option(170, 240, 330))))
    card_width = width / column_count
    category = context.choose_option(
        "product", "product", "story", "story", "video", "figure", "feature", "review"
    )
    framed = category in ("figure", "review") or context.sample_bool(0.75)
    ratio = (
        context.choose_option("16/9", "4/3", "1")
        if card_width < 260
        else context.choose_option("16/9", "2", "5/2")
    )
    has_rating, has_action, has_description = (
        context.sample_bool(0.6),
        context.sample_bool(0.4),
        context.sample_bool(0.6),
    )
    # A story's or video's link would repeat the card's action.
    is_clickable = category == "product" or (category in ("story", "video") and not has_action)
    words = context.words

    def render_card(style: str) -> str:
        top, parts = illustrations.render_image(context, f"aspect-ratio:{ratio};"), []
        if category == "product":
            parts = [
                context.render_text(words.generate_phrase(2, 5), 0.95, max_lines=2),
                controls.render_rating(context, 0.9) * has_rating,
            ]
            parts.append(
                context.render_text(
                    words.generate_price(),
                    1.05,
                    BOLD + context.choose_style("price", "", f"color:{ACCENT};"),
                )
            )
        elif category == "figure":
            top = ""
            parts = [
                render_row(
                    SPACE_BETWEEN,
                    context.render_text(words.sample_term(), 0.9, MUTED),
                    context.render_icon() * has_description,
                )
            ]
            parts += [
                context.render_heading(words.generate_number(), 1.8),
                render_row("", fields.render_progress_bar(context)) * has_rating,
            ]
        elif category == "review":
            top = ""
            parts = [
                render_row(
                    "gap:8px;",
                    illustrations.render_avatar(context, 32),
                    context.render_text(words.sample_term(), 1, BOLD),
                )
            ]
            parts += [
                controls.render_rating(context),
                context.render_paragraph(1, "font-size:.9em;"),
            ]
        else:
            if category == "video":
                top = illustrations.render_video(context, card_width)
            elif category == "feature":
                top, parts = "", [context.render_badge_icon(44)]
            parts.append(context.render_heading(words.generate_phrase(2, 5), 1.15))
            detail = context.render_paragraph(1, "font-size:.9em;") if has_description else ""
            parts.append(detail or context.render_text(words.generate_date(), 0.85, MUTED))
        if has_action and category not in ("figure", "review"):
            action = controls.render_button(context, small=True, style="align-self:start;")
            parts.append(
                action
                if category == "product"
                else context.render_link(words.sample_term("action"), 0.9)
            )
        body = render_column(
            f"gap:6px;padding:{context.gap if framed else 6}px {context.gap * framed}px;", *parts
        )
        panel_css = context.get_panel_css(raised=True) * framed
        return render_column(
            CLIP + panel_css + style, top, body, kind="card" * framed, interactive=is_clickable
        )

    if context.is_phone and column_count > 1 and context.sample_bool(0.35):
        strip = (render_card(f"width:{card_width * 0.8:.0f}px;") for _ in range(column_count + 1))
        return render_row(f"align-items:stretch;gap:{context.gap}px;", *strip)
    count = column_count * context.choose_option(1, 1, 2)
    return render_grid(
        column_count,
        f"gap:{context.gap * (1 if context.is_phone else 1.5)}px;",
        *(render_card("") for _ in range(count)),
    )


def render_table(context: RenderContext, width: float, row_count: int = 0) -> str:
    """Render a table with a header row."""
    column_count = max(2, min(7, round(width / context.sample_int(95, 170))))
    variant = context.choose_variant("table", "ruled grid grid striped banded")
    words = context.words
    text_cell_renderers: list[Callable[[], str]] = [
        lambda: context.render_text(words.generate_number(), 0.92),
        lambda: context.render_text(words.generate_number(), 0.92),
        lambda: context.render_text(words.sample_term(), 0.92),
        lambda: context.render_text(words.generate_phrase(1, 2), 0.92),
    ]
    rich_cell_renderers: list[Callable[[], str]] = [
        lambda: context.render_text(words.generate_date(), 0.92),
        lambda: context.render_link(words.sample_term(), 0.92),
        lambda: (
            controls.render_bare_icon_button(context, "edit", context.font_size * 1.2)
            + controls.render_bare_icon_button(context, "delete", context.font_size * 1.2)
        ),
        lambda: controls.render_tag(context),
        lambda: (
            controls.render_checkbox(context, context.sample_bool(0.3))
            + context.render_text(words.sample_term(), 0.92)
        ),
    ]
    renderers = [
        context.choose_option(
            *text_cell_renderers,
            *text_cell_renderers,
            *([] if width < 450 else rich_cell_renderers),
        )
        for _ in range(column_count)
    ]
    boxed = variant in ("grid", "brutalist")
    cell = f"{CLIP}gap:8px;padding:{context.sample_int(4, context.font_size * 0.8)}px 8px;"
    cell += f"box-shadow:1px 0 0 {mix_foreground(80 if context.is_wireframe else 20)};" * boxed
    rule = (
        "" if variant in ("striped", "fluent") else f"border-bottom:{context.get_border_css(18)};"
    )
    header_css_by_variant = {
        "banded": context.get_accent_fill_css(),
        "ruled": "",
        "fluent": MUTED,
        "brutalist": context.get_accent_fill_css(),
    }
    header = (
        render_row(cell, context.render_text(title, 0.92, BOLD), kind="table_cell")
        for title in words.sample_terms(column_count, "field")
    )
    lines = [
        render_grid(
            column_count,
            rule + header_css_by_variant.get(variant, f"background:{mix_foreground(9)};"),
            *header,
        )
    ]
    for row_index in range(row_count or context.sample_int(3, 6)):
        stripe = f"background:{mix_foreground(6)};" * (
            variant in ("striped", "banded", "fluent") and row_index % 2
        )
        cells = (render_row(cell, render_item(), kind="table_cell") for render_item in renderers)
        lines.append(render_grid(column_count, f"min-height:1.6em;{rule}{stripe}", *cells))
    frame = f"border:{context.get_border_css(20)};" * (
        boxed or context.choose_style("table frame", False, True)
    )
    return render_column(CLIP + frame, *lines, kind="table")


def render_side_menu(context: RenderContext, count: int, is_tree: bool = False) -> str:
    """Render `count` menu rows, indented as a file tree if `is_tree` is set."""
    current_index, with_icons = context.sample_int(0, count), is_tree or context.sample_bool(0.7)
    padding = context.sample_int(2, 4) if is_tree else context.sample_int(5, 12)
    rows, depth = [], 0
    for i in range(count):
        depth = context.sample_int(0, min(3, depth + 1)) * is_tree
        is_directory = is_tree and context.sample_bool(0.4)
        expander_icon = (
            context.render_icon(context.choose_option("next", "expand"), context.font_size * 1.1)
            * is_directory
        )
        semantic_name = ("folder" if is_directory else "file") if is_tree else ""
        style = f"gap:{5 if is_tree else 12}px;padding:{padding}px 8px;"
        style += f"padding-inline-start:{8 + depth * 14}px;"
        style += f"background:{mix_accent(18)};border-radius:{context.radius}px;" * (
            i == current_index
        )
        icon = context.render_icon(semantic_name, context.font_size * 1.3, MUTED) * with_icons
        rows.append(
            render_row(
                style,
                expander_icon,
                icon,
                context.render_text(context.words.sample_term()),
                kind="list_item" if is_tree else "menu_item",
                interactive=True,
                selected=i == current_index,
            )
        )
    return render_column("", *rows, kind="list")


def render_grouped_list(context: RenderContext, width: float) -> str:
    """Render a captioned group of settings rows in the style of iOS or Material 3."""
    variant = context.choose_style("group", "inset", "inset", "segmented", "flat", "flat")
    leading = context.choose_style("group leading", "badge", "icon", "icon", "", "")
    row_css = f"min-height:{context.choose_style('group row', 44, 44, 52, 56, 64)}px;gap:14px;"
    row_css += "padding:6px var(--margin,0px);" if variant == "flat" else "padding:6px 16px;"
    surface_css = f"background:color-mix(in srgb,currentColor 6%,{SURFACE});"
    row_css += f"{surface_css}border-radius:4px;" * (variant == "segmented")
    has_details = context.sample_bool(0.35)
    rows = []
    for _ in range(context.sample_int(1, 6)):
        trailing = context.choose_option(*context.choose_style("group trailing", *_GROUP_TRAILING))
        value = context.render_text(context.words.sample_term("choice"), 0.95, MUTED)
        detail = context.render_text(context.words.generate_phrase(2, 6), 0.85, MUTED)
        title = context.render_text(context.words.sample_term(), 1.05)
        parts = (
            context.render_badge_icon(30) if leading == "badge" else "",
            context.render_icon("", 24) if leading == "icon" else "",
            render_column(f"{GROW}gap:2px;", title, detail * has_details),
            value * (trailing == "value"),
            context.render_icon("next", 18, MUTED) if trailing in ("value", "next") else "",
            controls.render_switch(context) if trailing == "switch" else "",
        )
        rows.append(render_row(row_css, *parts, kind="list_item", interactive=trailing != "switch"))
    has_dividers = variant == "inset" or (variant == "flat" and context.sample_bool(0.5))
    divider = context.render_divider(f"margin-inline-start:{56 if leading else 16}px;")
    corners = f"{CLIP}border-radius:{context.choose_style('group corners', 10, 12, 20, 26)}px;"
    frame = {"inset": corners + surface_css, "segmented": f"{corners}gap:2px;", "flat": FULL_BLEED}
    caption_css = context.choose_style(
        "group caption", f"{MUTED}text-transform:uppercase;", f"color:{ACCENT};", MUTED
    )
    caption = context.render_text(context.words.sample_term(), 0.85, caption_css)
    return render_column(
        "gap:6px;",
        context.keep_with_probability(0.6, caption),
        render_column(frame[variant], (divider * has_dividers).join(rows), kind="list"),
    )
