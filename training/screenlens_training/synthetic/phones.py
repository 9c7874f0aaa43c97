"""Compose complete phone and tablet screens."""

from screenlens_training.synthetic import (
    blocks,
    control_blocks,
    controls,
    fields,
    forms,
    groups,
    illustrations,
    keyboards,
    maps,
    overlays,
    phone_bars,
    topics,
)
from screenlens_training.synthetic.markup import (
    CENTRED,
    CLIP,
    FILL,
    GROW,
    ROUND,
    SHADOW,
    SURFACE,
    get_size_css,
    render_column,
    render_row,
    render_spacer,
)
from screenlens_training.synthetic.render_context import MUTED, RenderContext

_TOPICS = (
    *topics.BLOCKS_BY_TOPIC,
    *["mixed", "form", "grouped", "grouped"] * 2,
    "settings",
    "shop",
)
_TABLET_SIZES = ((600, 960), (744, 1132), (768, 1024), (820, 1180), (800, 1280), (1024, 1368))


def choose_phone_size(context: RenderContext) -> tuple[int, int]:
    """Return a random (width, height) in CSS pixels.

    Both are multiples of four, so that every device scale factor gives an integer image size.
    """
    width = context.choose_option(360, 360, 376, 384, 392, 412, 428)
    height = 4 * round(width * context.choose_option(16, 16, 18, 19.5, 19.5, 20) / 36)
    tablet = context.choose_option(*_TABLET_SIZES)
    sizes = [
        (width, height),
        (width, height * context.choose_option(2, 2, 3)),
        (height, width),
        tablet,
        (tablet[1], tablet[0]),
    ]
    return context.layout_rng.choices(sizes, (70, 3, 14, 6, 7))[0]


def render_phone_screen(context: RenderContext, width: int, height: int) -> str:
    """Return the HTML of an app, onboarding, map or keypad screen, sometimes with an overlay."""
    is_portrait = height > width
    weights = {
        _render_app_screen: 70,
        _render_onboarding_screen: 11 * (500 < height < 1400),
        _render_map_screen: 9 * (height < 1400),
        _render_keypad_screen: 10 * (is_portrait and height < 1000),
    }
    [render_parts] = context.layout_rng.choices(list(weights), list(weights.values()))
    parts = render_parts(context, width, height)
    if height < 1200 and context.sample_bool(0.18):
        render_overlay = context.choose_option(
            *[overlays.render_dialog] * 3,
            *[overlays.render_drawer] * 2,
            *[overlays.render_bottom_sheet] * 3,
            overlays.render_menu,
        )
        parts.append(render_overlay(context, width, height))
    return context.render_screen(width, height, *parts)


def _render_app_screen(context: RenderContext, width: int, height: int) -> list[str]:
    topic = (
        "services"
        if context.is_chinese and context.sample_bool(0.35)
        else context.choose_option(*_TOPICS)
    )
    tone = context.choose_option("accent", "accent", "surface", "surface", "dark", "tint", "")
    has_large_title = height > 500 and context.sample_bool(0.45 if topic == "grouped" else 0.12)
    tone *= not has_large_title
    bars = (
        context.keep_with_probability(
            0.9 if height > 500 else 0.5, phone_bars.render_status_bar(context)
        ),
        context.keep_with_probability(
            0.88, phone_bars.render_toolbar(context, not has_large_title)
        ),
        phone_bars.render_large_title(context) * has_large_title,
    )
    tabs = context.keep_with_probability(0.2, controls.render_tabs(context, width, "margin:0;"))
    top = render_column(
        (context.get_tone_css(tone) if tone else "")
        + context.keep_with_probability(0.3 * bool(tone), SHADOW),
        *bars,
        tabs,
    )
    margin = context.choose_option(10, 12, 16, 16, 20, 24)
    sidebar, sidebar_width = _render_sidebar(context, width)
    content_width = width - sidebar_width - margin * (1 + bool(sidebar))
    column_count = context.choose_option(1, 2) if content_width > 620 else 1
    column_width = content_width / column_count - margin
    content_height = height * (0.5 if context.sample_bool(0.12) else 1)
    column_css = (
        f"{GROW}gap:{context.gap + 6}px;"
        f"margin-top:{-context.choose_option(0, 0, 0, 0, context.sample_int(20, 90))}px;"
    )
    columns = (
        render_column(
            column_css + (CLIP if column_count > 1 or sidebar else f"--margin:{margin}px;"),
            *topics.render_blocks(context, topic, column_width, content_height),
        )
        for _ in range(column_count)
    )
    body = render_row(
        f"{GROW}{CLIP}align-items:start;gap:{margin}px;padding:{context.gap}px {margin}px;",
        sidebar,
        *columns,
    )
    parts = [top, body]
    if topic == "chat":
        parts.append(phone_bars.render_message_composer(context))
    if height < 1400 and context.sample_bool(0.6 if topic == "chat" else 0.11):
        key_height = context.sample_int(36, 48) if height > 500 else context.sample_int(26, 32)
        parts.append(keyboards.render_keyboard(context, key_height))
    elif topic != "chat" and not sidebar:
        action = render_column(f"padding:10px {margin}px;", controls.render_button(context))
        parts.append(
            context.choose_option(
                *[phone_bars.render_bottom_navigation(context)] * 4, action, "", "", ""
            )
        )
        if context.sample_bool(0.15):
            floating = controls.render_icon_button(
                context, context.choose_option("add", "edit", ""), 56, primary=True
            )
            position_css = (
                "position:absolute;inset-inline-end:18px;bottom:130px;border-radius:28px;"
            )
            position_css += f"background:{context.palette.surface};"
            parts.append(render_row(position_css, floating, covers="opaque"))
    return [*parts, context.keep_with_probability(0.65, phone_bars.render_system_bar(context))]


def _render_sidebar(context: RenderContext, width: int) -> tuple[str, int]:
    """Return the HTML and width of a wide screen's side navigation, which may be absent."""
    if width < 700 or context.sample_bool(0.55):
        return "", 0
    if context.sample_bool(0.4):
        return phone_bars.render_navigation_rail(context), 80
    sidebar_width = context.sample_int(220, 320)
    menu = groups.render_side_menu(context, context.sample_int(5, 12))
    style = f"flex:none;align-self:stretch;width:{sidebar_width}px;padding:10px;"
    return render_column(style + context.get_panel_css(), menu, kind="container"), sidebar_width


def _render_keypad_screen(context: RenderContext, width: int, height: int) -> list[str]:
    """Return the top-level elements of a dialler, PIN pad, amount pad or calculator."""
    tone = context.choose_option("", "", "", "dark", "accent", "tint")
    page = render_column(
        f"{GROW}{CLIP}{context.get_tone_css(tone) if tone else ''}",
        context.keep_with_probability(0.8, phone_bars.render_status_bar(context)),
        context.keep_with_probability(0.5, phone_bars.render_toolbar(context)),
        keyboards.render_keypad(context, width, height - 80),
        context.keep_with_probability(0.6, phone_bars.render_system_bar(context)),
    )
    return [page]


def _render_map_screen(context: RenderContext, width: int, height: int) -> list[str]:
    """Return the top-level elements of a full-screen map with floating controls."""
    surface_css = f"background:{SURFACE};{SHADOW}"

    def render_floating(markup: str, style: str = "") -> str:
        return render_column(surface_css + ROUND + style, markup, covers="opaque")

    search = fields.render_search_field(context, f"height:48px;border:0;padding:0 16px;{ROUND}")
    chips = (
        render_floating(controls.render_chip(context, label, style=ROUND), "flex:none;")
        for label in context.words.sample_terms(context.choose_option(0, 0, 4, 5))
    )
    header = render_column(
        "padding:8px 12px;gap:10px;max-width:480px;",
        context.keep_with_probability(0.8, render_floating(search)),
        render_row("gap:8px;", *chips),
    )
    toolbar = render_column(surface_css, phone_bars.render_toolbar(context), covers="opaque")
    buttons = (
        render_floating(
            render_row(
                get_size_css(46) + CENTRED, context.render_icon(name, 24), kind="icon_button"
            )
        )
        for name in ("locate", "layers", "add")[: context.sample_int(0, 3 if height > 500 else 1)]
    )
    sheet = render_column(
        f"{surface_css}{CLIP}max-width:480px;max-height:42%;padding:18px 16px;--margin:16px;"
        "gap:10px;border-radius:20px 20px 0 0;",
        context.render_heading(context.words.generate_phrase(2, 3), 1.35),
        context.choose_option(
            groups.render_grouped_list, control_blocks.render_chips, forms.render_action_buttons
        )(context, min(width, 480) - 32),
        kind="container",
        covers="opaque",
    )
    foreground = render_column(
        FILL,
        context.keep_with_probability(
            0.85, render_column("", phone_bars.render_status_bar(context))
        ),
        context.choose_option(header, header, header, toolbar),
        render_spacer(),
        render_column("align-self:end;gap:12px;padding:14px 14px 100px;", *buttons),
        context.choose_option(sheet, sheet, phone_bars.render_bottom_navigation(context), ""),
    )
    return [maps.render_map(context, width, height), foreground]


def _render_onboarding_screen(context: RenderContext, width: int, height: int) -> list[str]:
    """Return the top-level elements of a sparse sign-in or first-run screen."""
    tone = context.choose_option("picture", "picture", "accent", "", "")
    centred_css = "text-align:center;"
    artwork = context.choose_option(
        illustrations.render_logo(context, 2.3),
        illustrations.render_illustration(context, context.sample_int(100, min(230, height / 3))),
    )
    content = [
        render_spacer(),
        render_row(CENTRED, artwork),
        context.render_heading(
            context.words.generate_phrase(2, 4), context.choose_option(1.5, 1.8, 2.2), centred_css
        ),
    ]
    if context.sample_bool(0.5):
        content += [
            context.render_paragraph(1, centred_css),
            render_spacer(),
            controls.render_page_indicator(context),
            controls.render_button(context),
        ]
    else:
        content += [fields.render_input_field(context) for _ in range(context.sample_int(2, 3))]
        consent_row = render_row(
            "gap:8px;",
            controls.render_checkbox(context, context.sample_bool(0.5)),
            context.render_text(context.words.generate_phrase(2, 3), 0.9),
        )
        content += [
            context.keep_with_probability(0.4, forms.render_form_row(context, width - 60)),
            context.keep_with_probability(0.5, consent_row),
            controls.render_button(context),
        ]
        content += [
            context.keep_with_probability(0.5, blocks.render_divider(context, width)),
            render_spacer(),
        ]
    footer = render_row(
        f"{CENTRED}gap:6px;",
        context.render_text(context.words.generate_phrase(2, 4), 0.9, MUTED),
        context.render_link(context.words.sample_term("action"), 0.9),
    )
    content += [
        context.keep_with_probability(0.5, controls.render_button(context, primary=False)),
        context.keep_with_probability(0.7, footer),
    ]
    padding = f"padding:20px {max(context.sample_int(20, 44), (width - 380) // 2)}px;"
    page = render_column(
        f"{GROW}min-height:0;position:relative;{context.get_tone_css(tone) if tone else ''}",
        phone_bars.render_status_bar(context),
        render_column(f"{GROW}{CLIP}{padding}gap:{context.gap + 4}px;", *content),
        context.keep_with_probability(0.5, phone_bars.render_system_bar(context)),
    )
    return [illustrations.render_background_image(context) * (tone == "picture"), page]
