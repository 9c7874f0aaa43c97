"""Windows of dense desktop applications: editors, mail, spreadsheets, file managers, settings."""

from screenlens_training.synthetic import (
    blocks,
    control_blocks,
    controls,
    desktop_shell,
    fields,
    forms,
    groups,
    illustrations,
    overlays,
    topics,
)
from screenlens_training.synthetic.markup import (
    CLIP,
    GROW,
    SURFACE,
    mix_foreground,
    render_column,
    render_grid,
    render_row,
    render_spacer,
)
from screenlens_training.synthetic.render_context import BOLD, MUTED, RenderContext
from screenlens_training.synthetic.spreadsheets import render_spreadsheet
from screenlens_training.synthetic.themes import CODE_FONTS
from screenlens_training.synthetic.web import render_menu_items


def render_desktop_screen(context: RenderContext, width: int, height: int) -> str:
    """Return the HTML of a maximised application, or of a desktop with one or two windows."""
    arrangement = context.choose_option("frameless", "maximised", "maximised", *["floating"] * 3)
    if arrangement == "floating":
        size = (context.sample_int(800, width - 60), context.sample_int(480, height - 100))
        application = _render_application(context, *size)
        parts = [
            desktop_shell.render_wallpaper(context),
            desktop_shell.render_floating_window(context, (width, height), size, *application),
        ]
    else:
        parts = _render_application(context, width, height)
        if arrangement == "maximised":
            parts = [desktop_shell.render_window(context, GROW, *parts)]
    if context.sample_bool(0.35 * (arrangement != "frameless")):
        size = (context.sample_int(340, 560), context.sample_int(260, 460))
        form = forms.render_form(context, size[0] - 32, round(size[1] / 55))
        content = render_column(
            f"{GROW}{CLIP}padding:14px 16px;gap:10px;",
            context.keep_with_probability(0.4, controls.render_tabs(context, size[0] - 32)),
            render_column(GROW + CLIP, form),
            forms.render_action_buttons(context, width),
        )
        parts.append(desktop_shell.render_floating_window(context, (width, height), size, content))
    if arrangement == "floating" or context.sample_bool(0.4 * (arrangement == "maximised")):
        parts.append(desktop_shell.render_system_bars(context))
    if context.sample_bool(0.3):
        render_overlay = context.choose_option(overlays.render_dialog, *[overlays.render_menu] * 3)
        parts.append(render_overlay(context, width, height))
    return context.render_screen(width, height, *parts)


def _render_application(context: RenderContext, width: int, height: int) -> list[str]:
    """Return the bars and panes of a window, from top to bottom."""
    render_content = context.choose_option(
        *[_render_code_editor] * 2,
        *[render_spreadsheet] * 2,
        _render_record_table,
        _render_mail_client,
        _render_file_manager,
        _render_settings,
        _render_media_editor,
    )
    has_side_panes = render_content is not render_spreadsheet or context.sample_bool(0.2)
    background_css = (
        f"background:{mix_foreground(context.choose_option(5, 7, 11))};"
        + f"outline:{context.get_border_css(16)};"
    )
    sidebar_width = context.sample_int(170, 270) * has_side_panes
    has_properties = has_side_panes and width > 1000 and context.sample_bool(0.6)
    properties_width = context.sample_int(230, 330) * has_properties
    rail = context.keep_with_probability(
        0.35,
        render_column(
            f"{background_css}width:46px;padding:12px 0;gap:18px;align-items:center;",
            *(
                controls.render_bare_icon_button(context, "", 22, MUTED)
                for _ in range(context.sample_int(4, 9))
            ),
            kind="toolbar",
        ),
    )
    sidebar = render_column(
        f"{background_css}{CLIP}flex:none;width:{sidebar_width}px;padding:8px;gap:8px;",
        context.choose_option(
            fields.render_search_field(context),
            context.render_text(context.words.sample_term(), 1, BOLD),
            controls.render_button(context),
        ),
        groups.render_side_menu(
            context, context.sample_int(7, 24), is_tree=context.sample_bool(0.6)
        ),
        kind="container",
    )
    content_width = width - sidebar_width - properties_width - 46 * bool(rail) - 20
    centre = render_column(
        f"{GROW}{CLIP}background:{SURFACE};padding:6px 10px;gap:8px;",
        context.keep_with_probability(0.65, controls.render_tabs(context, content_width)),
        render_content(context, content_width, height - 150),
    )
    body = render_row(
        f"{GROW}{CLIP}align-items:stretch;",
        rail,
        sidebar * has_side_panes,
        centre,
        _render_properties_panel(context, properties_width, background_css)
        if properties_width
        else "",
    )
    status_texts = [
        context.render_text(
            context.choose_option(context.words.sample_term(), context.words.generate_number()), 0.9
        )
        for _ in range(4)
    ]
    zoom_slider = context.keep_with_probability(
        0.4, controls.render_slider(context, "width:110px;")
    )
    footer = render_row(
        f"{background_css}height:26px;padding:0 12px;gap:16px;",
        *status_texts[:2],
        render_spacer(),
        *status_texts[2:],
        zoom_slider,
        kind="container",
    )
    menus = render_menu_items(
        context, context.words.lists["menu"][: context.sample_int(5, 9)], "4px 8px"
    )
    if context.sample_bool(0.6 if render_content is render_spreadsheet else 0.2):
        bars = [_render_ribbon(context, width, background_css)]
    else:
        bars = [
            context.keep_with_probability(0.75, render_row(background_css, menus, kind="toolbar")),
            *(
                _render_toolbar(context, background_css)
                for _ in range(context.choose_option(1, 1, 2))
            ),
        ]
    return [*bars, body, context.keep_with_probability(0.7, footer)]


def _render_ribbon(context: RenderContext, width: int, background_css: str) -> str:
    """Render tabs above captioned groups of large and small commands."""

    def render_command(icon_size: int, is_vertical: bool) -> str:
        render_container = render_column if is_vertical else render_row
        return render_container(
            "align-items:center;gap:4px;padding:2px 5px;",
            context.render_icon("", icon_size, _sample_tool_colour_css(context)),
            context.render_text(context.words.sample_term("action")),
            kind="icon_text_button",
            disabled=context.sample_bool(0.1),
        )

    def render_icon_row() -> str:
        buttons = (_render_bare_tool(context, 16) for _ in range(context.sample_int(4, 6)))
        return render_row("gap:10px;padding:6px 4px;", *buttons)

    def render_group() -> str:
        commands = context.call_random_builder(
            lambda: "".join(render_command(32, True) for _ in range(context.sample_int(1, 3))),
            lambda: (
                render_command(32, True)
                + render_column("", *(render_command(16, False) for _ in range(3)))
            ),
            lambda: render_column("gap:4px;", fields.render_dropdown(context), render_icon_row()),
            lambda: render_column("", render_icon_row(), render_icon_row()),
        )
        return render_column(
            "flex:none;align-items:center;gap:3px;",
            render_row(f"{GROW}align-items:start;min-height:64px;", commands),
            context.render_text(context.words.sample_term(), 0.9, MUTED),
        )

    divider = context.render_divider(vertical=True)
    return render_column(
        background_css,
        controls.render_tabs(context, width, "margin:0 8px;"),
        render_row(
            f"{CLIP}align-items:stretch;gap:8px;padding:6px 8px 3px;",
            divider.join(render_group() for _ in range(width // 170)),
            kind="toolbar",
        ),
    )


def _sample_tool_colour_css(context: RenderContext) -> str:
    is_coloured = context.choose_style("tools", False, False, True) and not context.is_wireframe
    return f"color:hsl({context.theme_rng.randrange(360)} 60% 48%);" * is_coloured


def _render_bare_tool(context: RenderContext, size: int) -> str:
    colour_css = _sample_tool_colour_css(context)
    return controls.render_bare_icon_button(context, "", size, colour_css, context.sample_bool(0.1))


def _render_toolbar(context: RenderContext, background_css: str) -> str:
    size, variant = (
        context.sample_int(16, 22),
        context.choose_option("bare", "bare", "boxed", "captions"),
    )

    def render_tool_button() -> str:
        if variant == "captions":
            icon = context.render_icon("", size, _sample_tool_colour_css(context))
            return render_row("width:58px;", controls.render_tile(context, icon, scale=0.85))
        if variant == "boxed":
            return controls.render_icon_button(context, size=size + 9)
        return _render_bare_tool(context, size)

    clusters = [
        context.call_random_builder(
            *[lambda: "".join(render_tool_button() for _ in range(context.sample_int(2, 5)))] * 4,
            lambda: fields.render_dropdown(context, f"width:{context.sample_int(90, 160)}px;"),
            lambda: fields.render_stepper(context),
            lambda: controls.render_button(context, primary=False),
        )
        for _ in range(context.sample_int(4, 8))
    ]
    style = (
        f"{background_css}{CLIP}padding:6px 10px;"
        f"gap:{context.sample_int(8, 14) if variant == 'bare' else 5}px;"
    )
    rule = context.keep_with_probability(
        0.75, context.render_divider("margin:0 3px;", vertical=True)
    )
    return render_row(style, rule.join(clusters), kind="toolbar")


def _render_properties_panel(context: RenderContext, width: int, background_css: str) -> str:
    sections = (
        context.render_text(context.words.sample_term(), 1, BOLD)
        + "".join(
            forms.render_form_row(context, width * 0.6, inline=True)
            for _ in range(context.sample_int(2, 5))
        )
        for _ in range(context.sample_int(2, 4))
    )
    style = f"{background_css}{CLIP}flex:none;width:{width}px;padding:10px;gap:8px;"
    return render_column(
        style,
        context.keep_with_probability(0.4, controls.render_tabs(context, width)),
        context.render_divider().join(sections),
        kind="container",
    )


def _render_code_editor(context: RenderContext, width: float, height: float) -> str:
    lines, depth = [], 0
    for line_number in range(1, context.sample_int(14, height / 14)):
        depth = context.sample_int(0, min(3, depth + 1))
        first, second, third = (context.words.sample_term("word") for _ in range(3))
        code = context.choose_option(
            f"{first} = {second}({third})",
            f"if ({first} > {line_number}) {{",
            f"return {first}.{third};",
            f"// {context.words.generate_phrase(3, 7)}",
        )
        colour = f"color:hsl({context.choose_option(210, 290, 20, 130)} 55% 52%);" * (
            context.sample_bool(0.5) and not context.is_wireframe
        )
        gutter = context.render_text(str(line_number), 1, f"{MUTED}width:24px;text-align:right;")
        lines.append(
            render_row(f"gap:{22 + depth * 24}px;", gutter, context.render_text(code, 1, colour))
        )
    font = (
        ""
        if context.theme.held_out
        else f"font-family:'{context.choose_style('code', *CODE_FONTS)}','{context.font}';"
    )
    return render_column(f"direction:ltr;gap:{context.sample_int(0, 4)}px;{font}", *lines)


def _render_record_table(context: RenderContext, width: float, height: float) -> str:
    return (
        control_blocks.render_filters(context, width)
        + groups.render_table(context, width, context.sample_int(7, 16))
        + forms.render_action_buttons(context, width)
    )


def _render_mail_client(context: RenderContext, width: float, height: float) -> str:
    inbox = render_column(
        "flex:none;width:42%;",
        groups.render_item_list(context, width * 0.42, context.sample_int(6, 11), "people"),
    )
    message = render_column(
        f"{GROW}gap:12px;",
        blocks.render_article(context, width / 2),
        fields.render_text_area(context),
        forms.render_action_buttons(context, width),
    )
    return render_row(
        "align-items:start;gap:12px;", inbox, context.render_divider(vertical=True), message
    )


def _render_file_manager(context: RenderContext, width: float, height: float) -> str:
    size = context.sample_int(36, 60)
    colour = f"color:{context.choose_option('#f4b942', '#58a6f0', 'inherit')};" * (
        not context.is_wireframe
    )
    files = (
        controls.render_tile(
            context,
            context.render_icon(context.choose_option("folder", "file"), size, colour),
            scale=1,
        )
        for _ in range(context.sample_int(8, 30))
    )
    return render_grid(round(width / 105), "gap:18px 6px;", *files)


def _render_settings(context: RenderContext, width: float, height: float) -> str:
    return render_column(
        "gap:14px;padding:8px;",
        *topics.render_blocks(
            context, context.choose_option("form", "dashboard"), width - 16, height
        ),
    )


def _render_media_editor(context: RenderContext, width: float, height: float) -> str:
    preview = context.choose_option(
        illustrations.render_video(context, width, "max-height:400px;"),
        illustrations.render_image(context, f"height:{height * 0.6:.0f}px;"),
    )
    return (
        preview
        + render_row(
            "gap:14px;",
            controls.render_bare_icon_button(context, "play"),
            controls.render_slider(context),
            context.render_text(context.words.generate_time()),
        )
        + groups.render_table(context, width)
    )
