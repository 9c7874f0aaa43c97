"""HTML for buttons and other controls that take no text input.

A `style` parameter is additional CSS for the outermost element. Sizes are in CSS pixels.
"""

from screenlens_training.synthetic.markup import (
    ACCENT,
    CENTRED,
    CLIP,
    GROW,
    ON_ACCENT,
    ROUND,
    SHADOW,
    SURFACE,
    get_size_css,
    mix_accent,
    mix_foreground,
    render_column,
    render_row,
    render_shape,
    render_stack,
    render_symbol,
)
from screenlens_training.synthetic.render_context import BOLD, MUTED, RenderContext


def get_button_css(context: RenderContext, primary: bool = True) -> str:
    """Return the fill, border and text colour of a primary or secondary button."""
    if primary:
        variant = context.choose_variant("button", "flat flat flat raised gradient outline tonal")
    else:
        variant = context.choose_variant("button", "outline ghost tonal grey bevel")
    outline_width = max(context.theme.stroke_width, context.choose_style("ring", 1, 2))
    return {
        "flat": context.get_accent_fill_css(),
        "raised": context.get_accent_fill_css() + SHADOW,
        "gradient": f"{context.get_accent_fill_css()}"
        f"background:linear-gradient(100deg,#fff4,#0003),{ACCENT};",
        "outline": f"border:{outline_width}px solid;color:{ACCENT};",
        "ghost": f"border:{context.get_border_css()};",
        "tonal": f"background:{mix_accent(18)};color:{ACCENT};",
        "grey": f"background:{mix_foreground(11)};",
        "bevel": f"background:linear-gradient({mix_foreground(2)},{mix_foreground(15)});"
        f"border:{context.get_border_css(35)};",
        "fluent": (context.get_accent_fill_css() if primary else f"background:{SURFACE};")
        + f"border:{context.get_border_css(12)};box-shadow:inset 0 -1px 0 #0005;",
        "brutalist": f"{context.get_accent_fill_css() * primary}"
        f"border:{context.get_border_css()};box-shadow:3px 3px 0 #000;",
        "sepia": f"background:{mix_foreground(18 * primary)};border:3px double;",
    }[variant]


def render_button(
    context: RenderContext,
    label: str = "",
    primary: bool = True,
    style: str = "",
    small: bool = False,
) -> str:
    """Render a text button, sometimes with an icon. An empty `label` is sampled randomly."""
    height = round(context.control_height * (0.72 if small and context.device != "desktop" else 1))
    font_css = context.choose_style(
        "lettering", "", BOLD, "font-weight:500;", "text-transform:uppercase;"
    )
    parts = [
        context.render_text(
            label or context.words.sample_term("action"), 0.85 if small else 1, font_css
        )
    ]
    if with_icon := context.sample_bool(0.22):
        parts.insert(
            context.choose_option(0, 0, 0, 1), context.render_icon("", context.font_size * 1.25)
        )
    radius = context.choose_style("pill", context.radius, context.radius, context.radius, 99)
    frame = (
        f"{CENTRED}height:{height}px;max-width:100%;gap:7px;border-radius:{radius}px;"
        f"padding:0 {height * context.choose_style('button width', 0.35, 0.5, 0.7):.0f}px;"
    )
    kind = "icon_text_button" if with_icon else "button"
    style = frame + get_button_css(context, primary) + style
    return render_row(style, *parts, kind=kind, disabled=context.sample_bool(0.07))


def render_text_action(context: RenderContext, label: str, style: str = "") -> str:
    """Render clickable text in the accent colour, labelled as a link."""
    text = context.render_text(label, 1, f"color:{ACCENT};{style}")
    return render_row("", text, kind="link")


def render_bare_icon_button(
    context: RenderContext,
    semantic_name: str = "",
    size: float = 0,
    style: str = "",
    disabled: bool = False,
) -> str:
    """Render a clickable icon with no fill or border. Its padding takes no space in the layout.

    The other parameters are those of `RenderContext.render_icon`.
    """
    padding = 7 if context.is_phone else 4
    return render_row(
        f"{CENTRED}padding:{padding}px;margin:-{padding}px;",
        context.render_icon(semantic_name, size, style),
        kind="icon_button",
        disabled=disabled,
    )


def render_chip(context: RenderContext, label: str, selected: bool = False, style: str = "") -> str:
    """Render a clickable filter chip with an optional leading or trailing icon."""
    height = round(context.font_size * context.choose_style("chip height", 1.8, 2, 2.2))
    corners = context.choose_style("chip corners", ROUND, ROUND, "border-radius:8px;")
    idle_css = context.choose_style(
        "chip", f"border:{context.get_border_css()};", f"background:{mix_foreground(9)};"
    )
    selected_css = context.choose_style(
        "selected chip", context.get_accent_fill_css(), f"background:{mix_accent(28)};"
    )
    parts = [context.render_text(label, 0.88)]
    icon_name = context.choose_style("chip icon", None, None, None, "", "check", "close", "expand")
    if icon_name is not None and (selected or icon_name != "check"):
        icon = context.render_icon(icon_name, context.font_size * 1.1)
        parts.insert(icon_name in ("close", "expand"), icon)
    frame = f"height:{height}px;padding:0 {height * 0.4:.0f}px;gap:6px;{corners}"
    fill_css = selected_css if selected else idle_css
    return render_row(frame + fill_css + style, *parts, kind="chip", selected=selected)


def render_tag(context: RenderContext) -> str:
    """Render a small coloured status label, which is a chip that cannot be clicked."""
    hue = context.theme_rng.choice((0, 35, 140, 210, 270))
    colours = context.choose_style(
        "tag",
        f"background:hsl({hue} 80% 90%);color:hsl({hue} 70% 28%);",
        f"background:hsl({hue} 65% 42%);color:#fff;",
    )
    if context.is_wireframe:
        colours = f"background:{mix_foreground(16)};"
    corners = context.choose_style("tag corners", ROUND, "border-radius:4px;")
    text = context.render_text(context.words.sample_term(), 0.78)
    style = f"width:fit-content;max-width:100%;padding:2px 8px;{corners}{colours}"
    return render_row(style, text, kind="chip", interactive=False)


def render_icon_button(
    context: RenderContext, semantic_name: str = "", size: float = 0, primary: bool = False
) -> str:
    """Render an icon on a round or square button.

    Args:
        semantic_name: Meaning of the icon, such as `send`. Empty selects a random icon.
        size: Side of the button. 0 selects the context's control height.
    """
    size = size or context.control_height
    corners = (
        f"border-radius:{context.choose_style('icon corners', 99, 99, min(context.radius, 14))}px;"
    )
    surface_css = get_size_css(size) + CENTRED + corners + get_button_css(context, primary)
    return render_row(
        surface_css, context.render_icon(semantic_name, size * 0.54), kind="icon_button"
    )


def render_tile(
    context: RenderContext, icon_markup: str, style: str = "", scale: float = 0.8
) -> str:
    """Render an icon above its caption, as a button with a tight box.

    Args:
        scale: Font size of the caption relative to the base font size.
    """
    parts = (
        icon_markup,
        context.render_text(
            context.words.sample_term(), scale, "text-align:center;max-width:100%;"
        ),
    )
    tile = render_column(f"align-items:center;gap:3px;{style}", *parts, kind="icon_text_button")
    return render_row(GROW + CENTRED, tile)


def render_checkbox(context: RenderContext, checked: bool) -> str:
    """Render a checkbox without a caption."""
    size = round(context.font_size * context.choose_style("check size", 1.05, 1.2, 1.4))
    variant = context.choose_variant("check", "solid solid outline grey")
    radius = {"brutalist": 0, "fluent": 4}.get(
        variant, context.choose_style("check corners", 0, 2, 3, 5)
    )
    surface_css = _get_indicator_border_css(context, variant)
    if checked and variant not in ("outline", "grey", "sepia"):
        surface_css = context.get_accent_fill_css() + (
            surface_css if variant == "brutalist" else ""
        )
    check_mark = (
        render_symbol("cross" if variant == "sepia" else "check", size * 0.8, stroke_width=3.2)
        * checked
    )
    return render_row(
        f"{get_size_css(size)}{CENTRED}border-radius:{radius}px;{surface_css}",
        check_mark,
        kind="checkbox",
        checked=checked,
    )


def render_radio_button(context: RenderContext, checked: bool) -> str:
    """Render a radio button without a caption."""
    size = 2 * round(context.font_size * context.choose_style("check size", 1.05, 1.2, 1.4) / 2)
    variant = context.choose_variant("check", "solid solid outline grey")
    surface_css, dot = _get_indicator_border_css(context, variant), ACCENT
    if checked and variant in ("solid", "fluent"):
        ringed = variant == "solid" and context.choose_style("radio", True, True, False)
        surface_css, dot = (
            (f"border:2px solid {ACCENT};", ACCENT)
            if ringed
            else (context.get_accent_fill_css(), ON_ACCENT)
        )
    centre = (
        render_shape(f"{get_size_css(2 * round(size / 4.2))}{ROUND}background:{dot};") * checked
    )
    return render_row(
        get_size_css(size) + CENTRED + ROUND + surface_css,
        centre,
        kind="radio_button",
        checked=checked,
    )


def _get_indicator_border_css(context: RenderContext, variant: str) -> str:
    if variant == "grey":
        return f"border:{context.get_border_css(40)};background:{mix_foreground(7)};"
    if variant == "solid":
        return f"border:{context.choose_style('ring', 1, 2)}px solid {mix_foreground(55)};"
    return f"border:{context.get_border_css(70)};"


def render_switch(context: RenderContext) -> str:
    """Render a switch in a random state."""
    is_on = context.sample_bool(0.55)
    variant = context.choose_variant("switch", "ios ios m3 m2 m2 outline square")
    height = round(context.font_size * context.choose_style("switch size", 1.4, 1.6, 1.9))
    width = height * context.choose_style("switch width", 1.65, 1.8, 2)
    active_colour = (
        "#34c759"
        if variant == "ios" and not context.is_wireframe and context.choose_style("green", 0, 1)
        else ACCENT
    )
    track, knob, inset = (
        f"background:{active_colour if is_on else mix_foreground(20)};",
        "background:#fff;" + SHADOW,
        2,
    )
    if variant in ("m3", "fluent"):
        track = (
            context.get_accent_fill_css()
            if is_on
            else f"border:{1 + (variant == 'm3')}px solid {mix_foreground(55)};"
        )
        knob = f"background:{ON_ACCENT if is_on else mix_foreground(55)};"
        inset = 3 if is_on and variant == "m3" else round(height / 4.5)
    elif variant == "m2":
        track = (
            f"background:{mix_accent(50) if is_on else mix_foreground(30)};"
            f"margin:{height * 0.16:.0f}px 2px;"
        )
        knob, inset = f"background:{ACCENT if is_on else '#f1f1f1'};{SHADOW}", 0
    elif variant in ("outline", "brutalist", "sepia"):
        track = (
            f"border:{context.get_border_css(70)};"
            f"background:{mix_accent(70 * (is_on and variant != 'outline'))};"
        )
        knob, inset = (
            f"border:{context.get_border_css(70)};background:{ACCENT if is_on else SURFACE};",
            3,
        )
    corners = "border-radius:3px;" if variant in ("square", "brutalist") else ROUND
    position_css = (
        f"position:absolute;top:{inset}px;inset-inline-{'end' if is_on else 'start'}:{inset}px;"
    )
    parts = (
        render_shape(GROW + corners + track),
        render_shape(position_css + get_size_css(height - 2 * inset) + corners + knob),
    )
    return render_stack(
        get_size_css(width, height),
        *parts,
        kind="switch",
        checked=is_on,
        disabled=context.sample_bool(0.06),
    )


def render_slider(context: RenderContext, style: str = GROW) -> str:
    """Render a slider with one thumb, or two for a range."""
    thumb_percents = (
        [context.sample_int(8, 92)]
        if context.sample_bool(0.82)
        else [context.sample_int(5, 40), context.sample_int(55, 95)]
    )
    variant = context.choose_variant("slider", "solid solid white white ring handle block")
    size = round(context.font_size * context.choose_style("thumb", 0.9, 1.1, 1.3, 1.6))
    thickness = context.choose_style("track", 2, 3, 4, 4, 6, 8)
    disc = get_size_css(size) + ROUND
    thumb = {
        "solid": f"{disc}background:{ACCENT};",
        "white": f"{disc}background:#fff;box-shadow:0 1px 4px #0007;",
        "ring": f"{disc}background:{SURFACE};border:2px solid {ACCENT};",
        "handle": f"{get_size_css(4, size + 8)}{ROUND}background:{ACCENT};"
        f"outline:4px solid {SURFACE};",
        "block": f"{get_size_css(size * 0.6, size)}border-radius:2px;"
        f"background:#ddd;border:1px solid #777;",
        "fluent": f"{disc}background:{ACCENT};border:4px solid {SURFACE};"
        f"outline:{context.get_border_css(20)};",
        "brutalist": f"{get_size_css(size)}background:#fff;"
        f"border:{context.get_border_css()};box-shadow:2px 2px 0;",
        "sepia": f"{get_size_css(size * 0.75)}rotate:45deg;"
        f"background:{SURFACE};border:{context.get_border_css()};",
    }[variant]
    start = thumb_percents[0] if len(thumb_percents) == 2 else 0
    stops = f"{mix_foreground(20)} {start}%,{ACCENT} 0 {thumb_percents[-1]}%,{mix_foreground(20)} 0"
    track = f"height:{thickness + 8 * (variant == 'handle')}px;{ROUND}"
    track += f"background:linear-gradient(90deg,{stops});"
    track += "outline:2px solid;" * (variant == "brutalist")
    thumbs = (
        render_shape(f"position:absolute;left:{thumb_percent}%;translate:-50%;{thumb}")
        for thumb_percent in thumb_percents
    )
    frame = f"height:{size + 8 * (variant == 'handle')}px;justify-content:center;{style}"
    return render_stack(frame, render_shape(track), *thumbs, kind="slider")


def render_rating(context: RenderContext, scale: float = 1) -> str:
    """Render five stars or hearts, sized `scale` times the default."""
    score = context.choose_option(0, 1, 2, 3, 3, 4, 4, 4, 5, 5)
    variant = context.choose_variant("rating", "grey grey grey hollow hollow plump plump heart")
    gold = context.choose_style(
        "gold", "#ffb400", "#f5a623", "#fc0", "#ff7a00", ACCENT, "currentColor"
    )
    active_colour = f"color:{ACCENT if context.is_wireframe or variant == 'fluent' else gold};"
    hollow = variant in ("hollow", "brutalist", "sepia")
    inactive_colour = active_colour if hollow else "color:#bbb;"
    stroke = {"plump": 3, "brutalist": 3, "hollow": 1.6, "sepia": 1}.get(variant, 0)
    size = context.font_size * scale * context.choose_style("star size", 0.95, 1.1, 1.3)
    name = "heart" if variant == "heart" else "star"
    stars = (
        render_symbol(
            name,
            size,
            active_colour if i < score else inactive_colour,
            stroke,
            i < score or not hollow,
        )
        for i in range(5)
    )
    gap = size * context.choose_style("star gap", 0, 0.1, 0.25)
    return render_row(f"width:fit-content;gap:{gap:.0f}px;", *stars, kind="rating")


def render_page_indicator(context: RenderContext) -> str:
    """Render three to six dots or dashes, of which one is highlighted."""
    count = context.sample_int(3, 6)
    current_index, size = context.sample_int(0, count - 1), context.choose_style("dot", 6, 7, 8, 10)
    variant = context.choose_style("dots", "dots", "dots", "dots", "rings", "long", "dashes")
    inactive_css = get_size_css(size * 2.4, 3) if variant == "dashes" else get_size_css(size)
    active_css = (
        get_size_css(size * 2.6, size) if variant == "long" else inactive_css
    ) + f"background:{ACCENT};"
    inactive_css += (
        "border:1px solid;" if variant == "rings" else f"background:{mix_foreground(30)};"
    )
    dots = (
        render_shape(ROUND + (active_css if i == current_index else inactive_css))
        for i in range(count)
    )
    return render_row(f"align-self:center;gap:{size}px;padding:2px;", *dots, kind="page_indicator")


def render_tabs(context: RenderContext, width: float, style: str = "") -> str:
    """Render a tab bar with a tab count that suits `width`."""
    variant = context.choose_variant(
        "tabs", "underline underline underline segments pills folder joined"
    )
    count = context.sample_int(2, max(3, min(6, width / 105)))
    current_index, fills_width = (
        context.sample_int(0, count - 1),
        context.sample_bool(0.75 if width < 500 else 0.15),
    )
    corners = f"border-radius:{context.radius}px;"
    rule = f"box-shadow:inset 0 -1px 0 {mix_foreground(20)};"
    bar, active_css, inactive_css = {
        "underline": (rule, f"box-shadow:inset 0 -3px 0 {ACCENT};color:{ACCENT};", MUTED),
        "segments": (
            f"{corners}background:{mix_foreground(10)};padding:3px;",
            f"{corners}{SHADOW}background:{SURFACE};",
            "",
        ),
        "pills": ("padding:4px;", ROUND + context.get_accent_fill_css(), MUTED),
        "folder": (
            rule,
            f"border:{context.get_border_css()};border-bottom:0;"
            f"background:{SURFACE};border-radius:5px 5px 0 0;",
            MUTED,
        ),
        "joined": (
            f"{corners}border:1px solid {ACCENT};",
            context.get_accent_fill_css(),
            f"box-shadow:1px 0 0 {ACCENT};",
        ),
        "fluent": (
            "",
            f"{BOLD}background:linear-gradient({ACCENT} 0 0) bottom/20px 3px no-repeat;",
            "",
        ),
        "brutalist": (
            f"border:{context.get_border_css()};",
            "background:#000;color:#fff;",
            "box-shadow:2px 0 0;",
        ),
        "sepia": (
            "border-bottom:3px double;",
            f"background:{mix_foreground(18)};border-radius:9px 9px 0 0;",
            "",
        ),
    }[variant]
    content = context.choose_option(
        "text", "text", "text", "text", "both", "icon" if context.is_phone else "text"
    )
    cell = (
        f"{CENTRED}gap:6px;padding:0 {8 if fills_width else context.font_size}px;"
        f"{GROW * fills_width}"
    )
    cells = (
        render_row(
            cell + (active_css if i == current_index else inactive_css),
            context.render_icon("", context.font_size * 1.35) * (content != "text"),
            context.render_text(label, 0.95, context.choose_style("tab", "", BOLD))
            * (content != "icon"),
            kind="tab",
            selected=i == current_index,
        )
        for i, label in enumerate(context.words.sample_terms(count))
    )
    width_css = (
        "" if fills_width or (style and context.is_phone) else "width:fit-content;max-width:100%;"
    )
    frame = f"{CLIP}align-items:stretch;height:{context.control_height}px;{width_css}{bar}{style}"
    return render_row(frame, *cells, kind="tabs")
