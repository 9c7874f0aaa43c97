"""Windows 11 and macOS-like desktops: wallpaper, windows, title bars, taskbar and dock."""

from screenlens_training.synthetic import controls, fields, illustrations
from screenlens_training.synthetic.markup import (
    ACCENT,
    CENTRED,
    CLIP,
    GROW,
    ROUND,
    SURFACE,
    get_position_css,
    get_size_css,
    mix_foreground,
    render_column,
    render_row,
    render_shape,
    render_spacer,
    render_symbol_icon,
)
from screenlens_training.synthetic.render_context import RenderContext
from screenlens_training.synthetic.web import render_menu_items

_TRAFFIC_LIGHT_COLOURS = ("#ff5f57", "#febc2e", "#28c840")


def is_macos(context: RenderContext) -> bool:
    """Return whether the desktop resembles macOS rather than Windows. The layout decides it."""
    return context.choose_fixed_style("desktop", True, False)


def render_window(context: RenderContext, style: str, *children: str) -> str:
    """Render a window with a title bar above `children`. `style` gives its size and position."""
    frame = f"{CLIP}background:{context.palette.background};{style}"
    return render_column(
        frame, _render_title_bar(context), *children, kind="window", covers="opaque"
    )


def render_floating_window(
    context: RenderContext, screen_size: tuple[int, int], size: tuple[int, int], *children: str
) -> str:
    """Render a window at a random position. Both sizes are (width, height) in CSS pixels."""
    left = context.sample_int(0, screen_size[0] - size[0])
    top = context.sample_int(28, max(28, screen_size[1] - size[1] - 60))
    style = (
        f"{get_position_css(left, top)}{get_size_css(*size)}"
        f"border-radius:{context.choose_option(0, 8, 10, 14)}px;"
        f"box-shadow:0 0 0 1px {mix_foreground(30)},0 8px 20px #0005;"
    )
    return render_window(context, style, *children)


def render_wallpaper(context: RenderContext) -> str:
    """Render a background image and a column of desktop shortcuts."""
    shortcuts = (
        render_row("", controls.render_tile(context, context.render_badge_icon(40), scale=1))
        for _ in range(context.choose_option(0, 0, 2, 4, 7))
    )
    side = "right" if is_macos(context) else "left"
    style = f"position:absolute;top:40px;{side}:6px;width:84px;gap:18px;"
    return illustrations.render_background_image(context) + render_column(
        style + context.get_tone_css("picture"), *shortcuts
    )


def render_system_bars(context: RenderContext) -> str:
    """Render a menu bar and dock, or a taskbar, above the rest of the screen."""
    background_css = f"background:color-mix(in srgb,{ACCENT} 12%,{SURFACE});"
    tray = [
        controls.render_bare_icon_button(context, "", 16) for _ in range(context.sample_int(2, 6))
    ]
    time = context.render_text(context.words.generate_time())
    date = context.render_text(context.words.generate_date())
    icon_size = context.sample_int(36, 54) if is_macos(context) else context.sample_int(24, 28)
    launchers = [
        render_row(
            f"padding:{3 if is_macos(context) else 8}px;",
            context.render_badge_icon(icon_size)
            if is_macos(context) or context.sample_bool(0.5)
            else context.render_icon("", icon_size, f"color:{ACCENT};"),
            kind="icon_button",
        )
        for _ in range(context.sample_int(5, 14))
    ]
    if is_macos(context):
        menus = render_menu_items(context, context.words.lists["menu"][:7], "4px 10px")
        menu_bar = render_row(
            "position:absolute;inset:0 0 auto;height:26px;padding:0 16px;gap:14px;"
            + background_css,
            controls.render_bare_icon_button(context, "", 16),
            *(menus, render_spacer(), *tray, date, time),
            kind="toolbar",
            covers="opaque",
        )
        dock_css = "position:absolute;inset:auto 0 6px;width:fit-content;margin:0 auto;padding:5px;"
        return menu_bar + render_row(
            f"{dock_css}border-radius:18px;{background_css}",
            *launchers,
            kind="toolbar",
            covers="opaque",
        )
    search = context.keep_with_probability(0.6, fields.render_search_field(context, "width:180px;"))
    return render_row(
        f"position:absolute;inset:auto 0 0;height:48px;padding:0 12px;gap:2px;{background_css}",
        context.keep_with_probability(0.7, render_spacer()),
        *(launchers[0], search, *launchers[1:], render_spacer()),
        render_row("gap:12px;", *tray, render_column("align-items:end;", time, date)),
        kind="toolbar",
        covers="opaque",
    )


def _render_title_bar(context: RenderContext) -> str:
    title = context.render_text(context.words.generate_phrase(2, 4))
    if is_macos(context):
        is_grey = context.sample_bool(0.2) or context.is_wireframe
        colours = [mix_foreground(30)] * 3 if is_grey else _TRAFFIC_LIGHT_COLOURS
        buttons = [
            render_shape(f"{get_size_css(12)}{ROUND}background:{colour};", "icon_button")
            for colour in colours
        ]
        parts = (*buttons, render_row(f"{GROW}{CENTRED}padding-inline-end:60px;", title))
        padding_css = "padding:0 12px;"
    else:
        names = ("minus", context.choose_option("square", "restore"), "cross")
        buttons = [
            render_row(
                f"{CENTRED}width:46px;align-self:stretch;",
                render_symbol_icon(name, 16, stroke_width=1.5),
                kind="icon_button",
            )
            for name in names[context.choose_option(0, 0, 0, 0, 2) :]
        ]
        controls_row = render_row("align-self:stretch;", *buttons)
        parts = (context.render_icon("", 16), title, render_spacer(), controls_row)
        padding_css = "padding-inline-start:10px;"
    tone = context.get_tone_css(
        context.choose_option("surface", "surface", "dark", "accent", "tint")
    )
    style = f"{tone}height:{context.sample_int(28, 36)}px;{padding_css}gap:8px;"
    return render_row(style, *parts, kind="toolbar")
