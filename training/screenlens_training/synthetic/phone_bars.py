"""HTML for a phone's system bars and app bars."""

from screenlens_training.synthetic import controls, fields, illustrations
from screenlens_training.synthetic.markup import (
    ACCENT,
    CENTRED,
    GROW,
    ROUND,
    get_size_css,
    mix_accent,
    mix_foreground,
    render_column,
    render_row,
    render_shape,
    render_spacer,
    render_symbol,
)
from screenlens_training.synthetic.render_context import MUTED, RenderContext


def is_ios(context: RenderContext) -> bool:
    """Return whether the screen uses iOS rather than Android system bars."""
    return (
        context.theme.variants.get("os", context.choose_fixed_style("os", "ios", "android"))
        == "ios"
    )


def render_status_bar(context: RenderContext) -> str:
    """Render an iOS or Android status bar, whose contents have no element labels."""
    clock = context.render_text(
        context.words.generate_time(), 13.5 / context.font_size, "font-weight:600;", kind=""
    )
    battery_text = context.keep_with_probability(
        0.4, context.render_text(f"{context.sample_int(5, 100)}%", 12 / context.font_size, kind="")
    )
    alerts = "".join(context.render_icon("", 15, kind="") for _ in range(context.sample_int(0, 5)))
    names = ("signal", "wifi", "battery") if is_ios(context) else ("wifi", "wedge", "battery")
    signal, wifi, battery = (render_symbol(name, 15, stroke_width=0, filled=True) for name in names)
    modern, black = context.sample_bool(0.65), context.sample_bool(0.25)
    notch = context.choose_option(
        render_shape(f"{get_size_css(116, 32)}{ROUND}background:#000;"),
        render_shape(
            f"{get_size_css(160, 30)}align-self:start;border-radius:0 0 18px 18px;background:#000;"
        ),
        "",
    )
    system = render_row("gap:5px;", signal, wifi, battery_text, battery)
    if is_ios(context) and modern:
        style = f"height:{context.choose_style('notch', 44, 48, 54)}px;padding:0 18px;"
        parts = [
            render_row(GROW + CENTRED, clock),
            notch or render_shape("width:130px;"),
            render_row(GROW + CENTRED, system),
        ]
    elif is_ios(context):
        style = "height:20px;padding:0 6px;"
        parts = [
            render_row(f"{GROW}gap:4px;", signal, wifi),
            clock,
            render_row(f"{GROW}justify-content:end;gap:4px;", battery_text, battery),
        ]
    elif modern:
        style = f"height:{context.choose_style('notch', 24, 28, 36)}px;padding:0 16px;gap:6px;"
        parts = [clock, alerts, render_spacer(), system]
    else:
        background_css = "background:#000;color:#fff;" if black else "background:#0003;"
        style = f"height:24px;padding:0 8px;gap:6px;{background_css * (not context.is_wireframe)}"
        parts = [alerts, render_spacer(), system, clock]
    return render_row(style, *parts, kind="status_bar")


def render_toolbar(context: RenderContext, has_title: bool = True) -> str:
    """Render a top app bar with optional actions, and a title or search field if `has_title`."""
    leading_icon = context.keep_with_probability(
        0.85,
        controls.render_bare_icon_button(
            context, context.choose_option("back", "previous", "menu", "menu", "close"), 24
        ),
    )
    trailing_actions = [
        controls.render_bare_icon_button(
            context, context.choose_option("", "", "search", "more"), 24
        )
        for _ in range(context.choose_option(0, 1, 1, 2, 3))
    ]
    if context.sample_bool(0.15):
        trailing_actions = [
            context.choose_option(
                controls.render_text_action(context, context.words.sample_term("action")),
                controls.render_button(context, small=True),
                illustrations.render_avatar(context, 32),
            )
        ]
    name = context.words.sample_term()
    title = context.choose_option(
        context.render_heading(name, 1.3, max_lines=1, kind="text"),
        context.render_heading(name, 1.2, max_lines=1, kind="text"),
        context.render_heading(name, 1.45, "font-weight:400;", max_lines=1, kind="text"),
        illustrations.render_logo(context, 1.2),
    )
    parts = context.choose_option(
        (leading_icon, title, render_spacer(), *trailing_actions),
        (leading_icon, title, render_spacer(), *trailing_actions),
        (
            render_row(GROW, leading_icon),
            title,
            render_row(f"{GROW}justify-content:end;gap:16px;", *trailing_actions[:2]),
        ),
        (
            render_row(GROW, leading_icon),
            title,
            render_row(f"{GROW}justify-content:end;gap:16px;", *trailing_actions[:2]),
        ),
        (leading_icon, fields.render_search_field(context, GROW), *trailing_actions[:2]),
    )
    if not has_title:
        parts = (leading_icon, render_spacer(), *trailing_actions)
    style = (
        f"height:{context.choose_option(44, 48, 56, 56, 64)}px;"
        f"padding:0 14px;gap:{context.sample_int(14, 24)}px;"
    )
    return render_row(style, *parts, kind="toolbar")


def render_bottom_navigation(context: RenderContext) -> str:
    """Render a bottom bar with three to five destinations."""
    count = context.sample_int(3, 5)
    current_index, has_captions, has_pill = (
        context.sample_int(0, count - 1),
        context.sample_bool(0.78),
        context.sample_bool(0.35),
    )
    is_floating = context.sample_bool(0.3)
    items = []
    for i in range(count):
        colour = f"color:{ACCENT};" if i == current_index else MUTED
        icon = context.render_icon("home" if i == 0 else "", 25)
        if has_pill and i == current_index:
            icon = render_row(
                f"{ROUND}margin:-3px -16px;padding:3px 16px;background:{mix_accent(20)};", icon
            )
        caption = context.render_text(context.words.sample_term(), 0.75, "max-width:100%;")
        highlight_css = f"{ROUND}background:{mix_foreground(12)};" * (is_floating and not has_pill)
        style = f"{GROW}{CENTRED}gap:4px;{colour}{highlight_css * (i == current_index)}"
        items.append(
            render_column(
                style, icon, caption * has_captions, kind="tab", selected=i == current_index
            )
        )
    tone = context.get_tone_css(
        context.choose_option("surface", "surface", "surface", "tint", "dark", "accent")
    )
    floating_css = (
        f"position:absolute;inset:auto {context.sample_int(12, 36)}px 26px;padding:4px;{ROUND}"
        f"max-width:460px;margin:0 auto;box-shadow:0 2px 10px {mix_foreground(35)};"
    )
    height = context.sample_int(56, 66) if is_floating else context.sample_int(50, 80)
    style = f"align-items:stretch;height:{height}px;{tone}{floating_css * is_floating}"
    return render_row(style, *items, kind="bottom_navigation", covers="opaque")


def render_large_title(context: RenderContext) -> str:
    """Render the large heading, and sometimes the search field, that follows a top app bar."""
    return render_column(
        "padding:6px 16px 8px;gap:8px;",
        context.render_heading(
            context.words.sample_term(), context.sample_int(27, 35) / context.font_size, max_lines=1
        ),
        context.keep_with_probability(0.4, fields.render_search_field(context)),
    )


def render_navigation_rail(context: RenderContext) -> str:
    """Render a tablet's vertical bar of destinations."""
    count = context.sample_int(3, 6)
    current_index = context.sample_int(0, count - 1)
    items = (
        render_column(
            f"{CENTRED}gap:4px;height:58px;",
            render_row(
                f"{ROUND}padding:4px 16px;background:{mix_accent(24 * (i == current_index))};",
                context.render_icon("", 24),
            ),
            context.render_text(label, 0.78, "max-width:100%;"),
            kind="menu_item",
            selected=i == current_index,
        )
        for i, label in enumerate(context.words.sample_terms(count))
    )
    return render_column("flex:none;width:80px;gap:8px;", *items)


def render_message_composer(context: RenderContext) -> str:
    """Render a chat input field with add and send actions."""
    send = context.choose_option(
        controls.render_bare_icon_button(context, "send"),
        controls.render_icon_button(context, "send", primary=True),
    )
    parts = (
        controls.render_bare_icon_button(context, "add"),
        fields.render_input_field(context, GROW),
        send,
    )
    return render_row("gap:10px;padding:8px 12px;", *parts)


def render_system_bar(context: RenderContext) -> str:
    """Render a gesture handle or Android's buttons: unlabelled, unlike the similar bottom bar."""
    buttons, dark = context.sample_bool(0.5), context.sample_bool(0.6)
    if buttons and not is_ios(context):
        colours = "background:#000;color:#eee;" if dark and not context.is_wireframe else MUTED
        symbols = (render_symbol(name, 18) for name in ("back", "circle", "square"))
        return render_row(f"height:46px;justify-content:space-evenly;gap:20px;{colours}", *symbols)
    return render_row(
        f"height:22px;{CENTRED}",
        render_shape(f"{get_size_css(124, 4)}{ROUND}background:{mix_foreground(85)};"),
    )
