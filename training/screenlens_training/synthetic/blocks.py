"""Content blocks that fill a column of any width, on any device.

Every function is a `topics.BlockRenderer`: it takes the render context and the column's width in
CSS pixels, and returns HTML.
"""

from screenlens_training.synthetic import (
    charts,
    controls,
    fields,
    forms,
    groups,
    illustrations,
    maps,
)
from screenlens_training.synthetic.markup import (
    CENTRED,
    CLIP,
    FULL_BLEED,
    GROW,
    SPACE_BETWEEN,
    get_size_css,
    mix_foreground,
    render_column,
    render_grid,
    render_row,
    render_stack,
)
from screenlens_training.synthetic.render_context import BOLD, MUTED, RenderContext


def render_title(context: RenderContext, width: float) -> str:
    """Render a section heading, optionally followed by a link or an arrow icon."""
    heading = context.render_heading(
        context.words.generate_phrase(1, 4), context.choose_option(1.2, 1.35, 1.5, 1.8)
    )
    trailing_action = context.choose_option(
        "",
        "",
        context.render_link(context.words.sample_term("action"), 0.9),
        controls.render_bare_icon_button(context, "next"),
    )
    return render_row(f"{SPACE_BETWEEN}gap:12px;", heading, trailing_action)


def render_article(context: RenderContext, width: float) -> str:
    """Render up to three paragraphs with an optional heading and date."""
    heading = context.keep_with_probability(
        0.7,
        context.render_heading(
            context.words.generate_phrase(3, 8), context.choose_option(1.3, 1.6, 2), max_lines=3
        ),
    )
    byline = context.keep_with_probability(
        0.3, context.render_text(context.words.generate_date(), 0.85, MUTED)
    )
    length = 1 + round(width / 350)
    text = (
        context.render_paragraph(context.sample_int(length - 1, length + 1) or 1)
        for _ in range(context.choose_option(1, 1, 2, 3))
    )
    return render_column(f"gap:{context.gap}px;", heading, byline, *text)


def render_image(context: RenderContext, width: float) -> str:
    """Render a banner image with an optional overlaid heading and page indicator."""
    frame = f"height:{min(320, width * context.sample_int(30, 62) / 100):.0f}px;"
    image = illustrations.render_image(
        context,
        frame + context.choose_option(FULL_BLEED, f"border-radius:{min(context.radius, 16)}px;"),
    )
    if context.sample_bool(0.3):
        shadow = "" if context.is_wireframe else "text-shadow:0 1px 4px #000;"
        position_css = (
            f"position:absolute;inset:auto 14px 12px;{context.get_tone_css('picture')}{shadow}"
        )
        image = render_stack(
            "",
            image,
            render_column(
                position_css, context.render_heading(context.words.generate_phrase(2, 4), 1.4)
            ),
        )
    return render_column(
        "gap:8px;",
        image,
        context.keep_with_probability(0.55, controls.render_page_indicator(context)),
    )


def render_gallery(context: RenderContext, width: float) -> str:
    """Render a grid of images with equal aspect ratios."""
    column_count = context.sample_int(2, 4) + (width > 600) * 2
    style = (
        f"aspect-ratio:{context.choose_option('1', '4/3', '3/4')};"
        f"border-radius:{min(context.radius, 12)}px;"
    )
    images = (
        illustrations.render_image(context, style)
        for _ in range(column_count * context.choose_option(1, 1, 2))
    )
    return render_grid(column_count, f"gap:{context.choose_option(2, 6, 12)}px;", *images)


def render_video(context: RenderContext, width: float) -> str:
    """Render a video player with an optional caption."""
    width = min(width, context.sample_int(320, 640))
    player = illustrations.render_video(
        context, width, f"max-width:{width:.0f}px;border-radius:{min(context.radius, 12)}px;"
    )
    return render_column(
        "gap:6px;",
        player,
        context.keep_with_probability(
            0.5, context.render_text(context.words.generate_phrase(3, 7), 1, BOLD)
        ),
    )


def render_shortcuts(context: RenderContext, width: float) -> str:
    """Render a grid of captioned icons."""
    column_count = max(2, min(8, round(width / context.choose_option(68, 85))))
    size, badges = context.sample_int(34, 50), context.sample_bool(0.65)
    tiles = (
        controls.render_tile(
            context,
            context.render_badge_icon(size) if badges else context.render_icon("", size * 0.66),
        )
        for _ in range(
            column_count * context.choose_option(1, 2, 2, 3 if context.is_chinese else 1)
        )
    )
    return render_grid(column_count, f"gap:{context.gap}px 2px;", *tiles)


def render_post(context: RenderContext, width: float) -> str:
    """Render a social post: author, text, optional media and reaction counts."""
    author_markup = render_column(
        GROW,
        context.render_text(context.words.generate_phrase(2, 2), 1, BOLD),
        context.render_text(context.words.generate_date(), 0.8, MUTED),
    )
    reactions = (
        render_row(
            "gap:5px;",
            context.render_icon(semantic_name),
            context.render_text(str(context.sample_int(1, 900)), 0.85),
            kind="icon_text_button",
        )
        for semantic_name in ("like", "comment", "share")
    )
    framed = context.sample_bool(0.5)
    return render_column(
        "gap:10px;" + f"{context.get_panel_css(raised=True)}padding:12px;" * framed,
        render_row(
            "gap:10px;",
            illustrations.render_avatar(context, 40),
            author_markup,
            controls.render_bare_icon_button(context, "more"),
        ),
        context.keep_with_probability(0.3, controls.render_rating(context)),
        context.render_paragraph(context.sample_int(1, 2)),
        context.call_random_builder(
            lambda: render_image(context, width), lambda: render_video(context, width), str
        ),
        context.keep_with_probability(0.4, context.render_divider()),
        render_row(f"gap:24px;{MUTED}", *reactions),
        kind="card" * framed,
    )


def render_chat(context: RenderContext, width: float) -> str:
    """Render three to six incoming and outgoing message bubbles."""
    messages, has_avatars = [], context.sample_bool(0.5)
    for _ in range(context.sample_int(3, 6)):
        is_outgoing = context.sample_bool(0.45)
        fill_css = (
            context.get_accent_fill_css() if is_outgoing else f"background:{mix_foreground(10)};"
        )
        text = context.choose_option(
            context.render_text(context.words.generate_phrase(1, 5)),
            context.render_paragraph(1, "color:inherit;--link:currentColor;"),
        )
        bubble = render_column(
            f"{fill_css}max-width:72%;padding:8px 12px;border-radius:{context.radius + 4}px;",
            text,
            kind="container",
        )
        side = "flex-direction:row-reverse;" * is_outgoing
        messages.append(
            render_row(
                f"gap:8px;align-items:end;{side}",
                illustrations.render_avatar(context, 32) * (has_avatars and not is_outgoing),
                bubble,
            )
        )
    return render_column("gap:10px;", *messages)


def render_media_player(context: RenderContext, width: float) -> str:
    """Render a track title, seek slider and playback controls."""
    times = (context.render_text(context.words.generate_time(), 0.8, MUTED) for _ in range(2))
    play = controls.render_icon_button(context, "play", context.sample_int(44, 64), primary=True)
    buttons = (
        controls.render_bare_icon_button(context),
        controls.render_bare_icon_button(context, "rewind", 32),
        play,
        controls.render_bare_icon_button(context, "skip", 32),
        controls.render_bare_icon_button(context),
    )
    return render_column(
        "gap:8px;max-width:480px;",
        context.render_heading(context.words.generate_phrase(2, 3), 1.3),
        controls.render_slider(context, ""),
        render_row(SPACE_BETWEEN, *times),
        render_row("justify-content:space-around;", *buttons),
    )


def render_product_details(context: RenderContext, width: float) -> str:
    """Render a product's name, rating, price and purchase controls."""
    reviews = context.choose_option(context.render_link, context.render_text)(
        f"({context.sample_int(2, 900)})", 0.9
    )
    purchase_controls = (
        fields.render_stepper(context),
        context.keep_with_probability(0.4, fields.render_dropdown(context)),
        controls.render_button(context),
    )
    return render_column(
        f"gap:{context.gap}px;",
        context.render_heading(context.words.generate_phrase(2, 5), 1.5),
        render_row("gap:8px;", controls.render_rating(context, 1.1), reviews),
        context.render_text(context.words.generate_price(), 1.15, BOLD),
        render_row("gap:12px;flex-wrap:wrap;", *purchase_controls),
    )


def render_links(context: RenderContext, width: float) -> str:
    """Render two to five links as a column or a wrapping row."""
    items = [
        context.render_link(context.words.generate_phrase(1, 3))
        for _ in range(context.sample_int(2, 5))
    ]
    if width < 300 or context.sample_bool(0.4):
        return render_column("gap:6px;", *items)
    rule = context.keep_with_probability(0.4, context.render_divider(vertical=True))
    return render_row("gap:6px 14px;flex-wrap:wrap;", rule.join(items))


def render_headlines(context: RenderContext, width: float) -> str:
    """Render a list of headlines with optional thumbnails and dates."""
    has_links, has_images, has_dates = (
        context.sample_bool(0.5),
        context.sample_bool(0.4) and width > 260,
        context.sample_bool(0.5),
    )
    items = []
    for _ in range(context.sample_int(3, 7)):
        text = context.words.generate_phrase(3, 4 if has_links and width < 400 else 9)
        name = (
            context.render_link(text, 0.92)
            if has_links
            else context.render_text(text, 0.95, BOLD, max_lines=2)
        )
        story = render_column(
            f"{GROW}gap:2px;",
            name,
            context.render_text(context.words.generate_date(), 0.78, MUTED) * has_dates,
        )
        items.append(
            render_row(
                "gap:10px;",
                illustrations.render_image(context, get_size_css(76, 52)) * has_images,
                story,
                kind="list_item",
                interactive=not has_links,
            )
        )
    return render_column(
        "gap:7px;",
        context.keep_with_probability(0.6, context.render_divider()).join(items),
        kind="list",
    )


def render_divider(context: RenderContext, width: float) -> str:
    """Render a horizontal divider, sometimes with a word in the middle."""
    if context.sample_bool(0.8):
        return context.render_divider()
    line = context.render_divider(f"{GROW}align-self:center;")
    return render_row(
        "gap:12px;",
        line,
        context.render_text(
            context.choose_option("or", "OR", context.words.sample_term()), 0.9, MUTED
        ),
        line,
    )


def render_notice(context: RenderContext, width: float) -> str:
    """Render an information banner with an optional close icon."""
    text = render_column(GROW, context.render_paragraph(1, "font-size:.92em;"))
    parts = (
        context.render_icon("info"),
        text,
        context.keep_with_probability(0.4, controls.render_bare_icon_button(context, "close")),
    )
    return render_row(f"{context.get_panel_css()}gap:10px;padding:12px;", *parts, kind="container")


def render_profile(context: RenderContext, width: float) -> str:
    """Render an avatar, a name and three statistics."""
    statistics = (
        render_column(
            CENTRED,
            context.render_text(context.words.generate_number(), 1.1, BOLD),
            context.render_text(context.words.sample_term(), 0.8, MUTED),
        )
        for _ in range(3)
    )
    return render_column(
        "gap:10px;",
        render_row(CENTRED, illustrations.render_avatar(context, context.sample_int(64, 110))),
        render_row(CENTRED, context.render_heading(context.words.generate_phrase(2, 2), 1.4)),
        render_row(
            "justify-content:space-evenly;",
            context.keep_with_probability(0.5, context.render_divider(vertical=True)).join(
                statistics
            ),
        ),
    )


def render_panel(context: RenderContext, width: float) -> str:
    """Render another random block inside a container or card."""
    inner_width = width - 2 * context.gap
    content = context.choose_option(
        forms.render_form,
        forms.render_form,
        forms.render_form,
        render_article,
        render_shortcuts,
        render_chart,
        groups.render_table,
        render_product_details,
    )
    parts = (
        context.keep_with_probability(0.6, render_title(context, inner_width)),
        context.keep_with_probability(0.3, context.render_divider()),
        content(context, inner_width),
    )
    # The real phone data sets label a raised panel as a card, regardless of its content.
    raised = context.is_phone and context.sample_bool(0.25)
    style = (
        f"{context.get_panel_css(raised)}{CLIP}padding:{context.gap + 2}px;"
        f"gap:{context.gap}px;--margin:0px;"
    )
    return render_column(style, *parts, kind="card" if raised else "container")


def render_chart(context: RenderContext, width: float) -> str:
    """Render a chart of random type and height."""
    return charts.render_chart(context, context.sample_int(110, 220))


def render_map(context: RenderContext, width: float) -> str:
    """Render a street map of random height."""
    return maps.render_map(context, width, context.sample_int(140, 280))
