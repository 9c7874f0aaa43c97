"""HTML for overlays: dialogs, menus, bottom sheets and drawers.

The public functions take the screen's `width` and `height` in CSS pixels.
"""

from screenlens_training.synthetic import (
    blocks,
    control_blocks,
    controls,
    fields,
    forms,
    groups,
    illustrations,
)
from screenlens_training.synthetic.markup import (
    CENTRED,
    CLIP,
    FILL,
    GROW,
    ROUND,
    SPACE_BETWEEN,
    SURFACE,
    get_size_css,
    mix_foreground,
    render_column,
    render_row,
    render_shape,
)
from screenlens_training.synthetic.render_context import BOLD, MUTED, RenderContext


def render_dialog(context: RenderContext, width: int, height: int) -> str:
    """Render a centred dialog over a scrim."""
    overlay_width = min(
        width - 32,
        context.sample_int(260, 350) if context.is_phone else context.sample_int(340, 600),
    )
    centred = context.sample_bool(0.35)
    heading = context.render_heading(
        context.words.generate_phrase(2, 4), 1.25, GROW + "text-align:center;" * centred
    )
    names = context.words.sample_terms(2, "action")
    text_buttons = [
        render_row(CENTRED + GROW * centred, controls.render_text_action(context, name, BOLD))
        for name in names
    ]
    if context.sample_bool(0.55 if context.is_phone else 0):
        rule = context.render_divider(vertical=True) * centred
        buttons = context.render_divider() * centred + render_row(
            "justify-content:end;gap:24px;", rule.join(text_buttons)
        )
    else:
        buttons = forms.render_action_buttons(context, overlay_width)
    box = render_column(
        f"{_get_surface_css(context)}width:{overlay_width}px;"
        f"max-height:88%;border-radius:{context.radius + 2}px;padding:20px;",
        context.keep_with_probability(
            0.2,
            illustrations.render_illustration(
                context, context.sample_int(70, 130), "align-self:center;"
            ),
        ),
        render_row(
            "",
            heading,
            context.keep_with_probability(0.35, controls.render_bare_icon_button(context, "close")),
        ),
        _render_overlay_content(context, overlay_width - 40),
        buttons,
        kind="popup",
        covers="opaque",
    )
    return _render_scrim(context) + render_row(FILL + CENTRED, box)


def render_bottom_sheet(context: RenderContext, width: int, height: int) -> str:
    """Render a sheet at the bottom edge, over a scrim."""
    radius = context.choose_option(context.radius + 4, 16, 28)
    corners = f"border-radius:{radius}px {radius}px 0 0;"
    return _render_scrim(context) + render_column(
        f"{_get_surface_css(context)}{corners}position:absolute;inset:auto 0 0;"
        f"max-width:640px;margin:0 auto;max-height:75%;padding:12px 18px 28px;",
        context.keep_with_probability(
            0.6,
            render_shape(
                f"{get_size_css(36, 4)}{ROUND}align-self:center;background:{mix_foreground(30)};"
            ),
        ),
        render_row(
            SPACE_BETWEEN,
            context.render_heading(context.words.sample_term(), 1.25),
            context.keep_with_probability(0.5, controls.render_bare_icon_button(context, "close")),
        ),
        context.choose_option(
            _render_overlay_content,
            _render_overlay_content,
            blocks.render_shortcuts,
            groups.render_grouped_list,
        )(context, min(width, 640) - 36),
        context.keep_with_probability(0.6, forms.render_action_buttons(context, width)),
        kind="popup",
        covers="opaque",
    )


def render_menu(context: RenderContext, width: int, height: int) -> str:
    """Render a popup menu near the top of the screen, without a scrim."""
    overlay_width = context.sample_int(160, 230)
    left = (
        width - overlay_width - 8
        if context.is_phone
        else context.sample_int(10, width - overlay_width - 10)
    )
    position_css = (
        f"position:absolute;left:{left}px;"
        f"top:{context.sample_int(34, 90 if context.is_phone else 300)}px;"
    )
    style = (
        f"{_get_surface_css(context)}{position_css}width:{overlay_width}px;"
        f"border-radius:{min(context.radius, 12)}px;padding:6px;"
    )
    has_icons = context.sample_bool(0.5)
    has_shortcuts = not context.is_phone and context.sample_bool(0.6)
    row_css = (
        f"gap:10px;padding:{context.sample_int(*(9, 14) if context.is_phone else (3, 7))}px 10px;"
    )
    rows = []
    for index in range(context.sample_int(3, 6 if context.is_phone else 12)):
        is_checked = not has_icons and context.sample_bool(0.12)
        icon = context.render_icon("check" * is_checked, context.font_size * 1.25)
        shortcut = (
            f"{context.choose_style('modifier', 'Ctrl+', 'Alt+')}{chr(context.sample_int(65, 90))}"
        )
        trailing = context.choose_option(
            "",
            context.render_text(shortcut, 0.95, MUTED) * has_shortcuts,
            context.render_text(shortcut, 0.95, MUTED) * has_shortcuts,
            context.keep_with_probability(0.5, context.render_icon("next", context.font_size)),
        )
        rows += [
            context.keep_with_probability(0.2, context.render_divider("margin:4px 0;"))
            * (index > 0),
            render_row(
                row_css,
                render_row(
                    f"width:{context.font_size * 1.25:.0f}px;", icon * (has_icons or is_checked)
                ),
                render_column(
                    GROW,
                    context.render_text(
                        context.words.sample_term(context.choose_option("action", "label"))
                    ),
                ),
                trailing,
                kind="menu_item",
                checked=is_checked,
                disabled=context.sample_bool(0.12),
            ),
        ]
    return render_column(f"{style}gap:0;", *rows, kind="popup", covers="opaque")


def render_drawer(context: RenderContext, width: int, height: int) -> str:
    """Render a navigation drawer at the left or right edge, over a scrim."""
    overlay_width = min(context.sample_int(270, 330), width - 56)
    tone_css = context.get_tone_css(context.choose_option("accent", "dark", "tint"))
    header = render_column(
        f"{context.keep_with_probability(0.7, tone_css)}padding:40px 18px 16px;gap:6px;",
        illustrations.render_avatar(context, context.sample_int(48, 72)),
        context.render_text(context.words.generate_phrase(2, 2), 1.05, BOLD),
        context.render_text("name@example.com", 0.9, MUTED),
    )
    top = context.choose_option(
        header,
        header,
        illustrations.render_image(context, "height:160px;"),
        render_row("padding:40px 18px 8px;", illustrations.render_logo(context)),
    )
    lists = (
        groups.render_item_list(context, overlay_width, context.sample_int(3, 6), "drawer")
        for _ in range(context.choose_option(1, 2, 2))
    )
    side = context.choose_option("start", "start", "start", "end")
    position_css = (
        f"position:absolute;top:{context.choose_option(0, 24) * context.is_phone}px;"
        f"bottom:0;inset-inline-{side}:0;width:{overlay_width}px;"
    )
    return _render_scrim(context) + render_column(
        f"{_get_surface_css(context)}{position_css}"
        f"{context.keep_with_probability(0.2, context.get_tone_css('dark'))}",
        top,
        render_column(
            "padding:0 18px;--margin:18px;gap:8px;", context.render_divider().join(lists)
        ),
        kind="drawer",
        covers="opaque",
    )


def _render_overlay_content(context: RenderContext, width: float) -> str:
    return context.call_random_builder(
        lambda: context.render_paragraph(context.sample_int(1, 2)),
        lambda: context.render_paragraph(1),
        lambda: forms.render_form(context, width, context.sample_int(1, 4)),
        lambda: groups.render_item_list(context, width, category="choices"),
        lambda: control_blocks.render_date_picker(context, width),
        lambda: (
            render_row(CENTRED, controls.render_rating(context, 2))
            + fields.render_text_area(context)
        ),
    )


def _get_surface_css(context: RenderContext) -> str:
    border_css = f"border:{context.get_border_css()};" * (
        context.is_wireframe or context.theme.stroke_width > 1
    )
    shadow = f"box-shadow:0 4px 14px #0005,0 0 1px {mix_foreground(50)};"
    return f"{CLIP}background:{SURFACE};gap:{context.gap + 2}px;{shadow}{border_css}"


def _render_scrim(context: RenderContext) -> str:
    return render_row(f"{FILL}background:rgb(0 0 0/{context.sample_int(30, 70)}%);", covers="scrim")
