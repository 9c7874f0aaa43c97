"""HTML for images within screens: photos, drawings, logos, videos and placeholders.

A `style` parameter is CSS for the outermost element. Sizes are in CSS pixels.
"""

from random import Random

from screenlens_training.synthetic.markup import (
    ACCENT,
    CENTRED,
    CLIP,
    FILL,
    GROW,
    ROUND,
    get_size_css,
    mix_foreground,
    render_row,
    render_shape,
    render_stack,
    render_symbol,
)
from screenlens_training.synthetic.render_context import BOLD, RenderContext
from screenlens_training.synthetic.themes import CHINESE_FONT, LOGO_FONTS


def render_image(context: RenderContext, style: str, kind: str = "image") -> str:
    """Render a photo or generated drawing, or a placeholder in wireframes."""
    return render_stack(CLIP + style, _render_image_content(context), kind=kind)


def render_background_image(context: RenderContext) -> str:
    """Render an image that fills its parent, darkened so that white content is legible."""
    shade = f"background:rgb(0 0 0/{context.sample_int(20, 55) * (not context.is_wireframe)}%);"
    opacity_css = "opacity:.35;" if context.is_wireframe else ""
    return render_stack(
        FILL + CLIP + opacity_css,
        _render_image_content(context),
        render_shape(FILL + shade),
        kind="background_image",
    )


def render_avatar(context: RenderContext, size: float) -> str:
    """Render a circular or rounded square image with side `size`."""
    return render_image(
        context,
        f"{get_size_css(size)}border-radius:{context.choose_style('avatar', 50, 50, 50, 16)}%;",
    )


def render_logo(context: RenderContext, scale: float = 1.5, style: str = "") -> str:
    """Render an icon and a brand name, labelled as one image. `scale` multiplies the font size."""
    name = context.words.generate_phrase(1, 1) + context.choose_option(
        "ly", "io", "Hub", "", " Co", "ify"
    )
    font = (
        context.font
        if context.theme.held_out or context.writing_system
        else context.theme_rng.choice((*LOGO_FONTS, context.font))
    )
    font_css = f"{BOLD}font-family:'{font}','{CHINESE_FONT}';overflow:visible;flex:none;"
    emblem = context.render_icon("", context.font_size * scale * 1.5, f"color:{ACCENT};", kind="")
    return render_row(
        f"gap:5px;{style}",
        emblem,
        context.render_text(name, scale, font_css, kind=""),
        kind="image",
    )


def render_illustration(context: RenderContext, size: float, style: str = "") -> str:
    """Render a large icon on an irregular coloured shape, labelled as an image."""
    if context.is_wireframe:
        return render_image(context, get_size_css(size) + style)
    hue = context.theme_rng.randrange(360)
    corners = " ".join(f"{context.theme_rng.randint(30, 70)}%" for _ in range(4))
    blob = f"background:hsl({hue} 70% 86%);color:hsl({hue + 30} 60% 42%);border-radius:{corners};"
    glyph = context.render_icon("", size * 0.66, kind="")
    return render_row(get_size_css(size) + CENTRED + blob + style, glyph, kind="image")


def render_video(context: RenderContext, width: float, style: str = "") -> str:
    """Render a video frame with a play button, a control bar or both."""
    size = min(72, max(28, width * context.sample_int(12, 20) / 100))
    white = "" if context.is_wireframe else "color:#fff;"
    disc = get_size_css(size) + CENTRED + ROUND
    badge = {
        "dark": f"{disc}background:#000a;color:#fff;",
        "light": f"{disc}background:#fffe;color:#222;",
        "ring": f"{disc}border:2px solid;{white}background:#0003;",
        "accent": disc + context.get_accent_fill_css(),
        "tube": f"{get_size_css(size * 1.3, size * 0.9)}{CENTRED}border-radius:24%;color:#fff;"
        f"background:{'#555' if context.is_wireframe else '#e11'};",
        "bare": f"{white}scale:1.7;",
        "fluent": f"{get_size_css(size)}{CENTRED}border-radius:6px;background:#333c;color:#fff;",
        "brutalist": f"{get_size_css(size)}{CENTRED}"
        f"{context.get_accent_fill_css()}border:3px solid;",
        "sepia": f"{disc}border:2px dashed;background:var(--surface);",
    }[context.choose_variant("video", "dark dark light ring accent tube bare")]
    play = render_row(
        FILL + CENTRED,
        render_row(badge, render_symbol("play", size * 0.6, stroke_width=1, filled=True)),
    )
    played_percent = context.sample_int(5, 90)
    progress = (
        f"background:linear-gradient(90deg,{ACCENT} {played_percent}%,{mix_foreground(45)} 0);"
    )
    bar_colour = (
        mix_foreground(12)
        if context.is_wireframe
        else context.choose_style("reel", "#000b", "#0006", "#222")
    )
    controls = render_row(
        f"position:absolute;inset:auto 0 0;padding:7px 10px;gap:10px;{white}"
        f"background:{bar_colour};",
        render_symbol(context.choose_option("play", "pause"), 18, stroke_width=1, filled=True),
        context.render_text(context.words.generate_time(), 0.75, "flex:none;", kind=""),
        render_shape(f"{GROW}height:4px;{progress}"),
        context.render_icon("volume", 18, kind=""),
        context.render_icon("fullscreen", 18, kind=""),
    )
    parts = (
        context.choose_option([play], [play], [play, controls], [controls])
        if width > 230
        else [play]
    )
    frame = f"{CLIP}aspect-ratio:{context.choose_option('16/9', '16/9', '3/2')};{style}"
    return render_stack(frame, _render_image_content(context), *parts, kind="video")


def _render_image_content(context: RenderContext) -> str:
    rng = context.theme_rng
    if context.is_wireframe:
        return _render_placeholder(context)
    if context.photo_names and rng.random() < 0.8:
        flip = rng.choice(["", "scale:-1 1;"])
        return f'<img decoding="sync" src="{rng.choice(context.photo_names)}" style="{FILL}{flip}">'
    return render_svg(
        rng.choice(
            [_render_landscape, _render_random_shapes, _render_random_shapes, _render_portrait]
        )(rng),
        "xMidYMid slice",
    )


def _render_placeholder(context: RenderContext) -> str:
    variant = context.theme.variants.get("placeholder", "crossed")
    frame = f"{FILL}border-radius:inherit;"
    if variant == "glyph":
        landscape_svg = '<path d="M34 62l11-16 8 10 5-6 9 12zM58 41a4 4 0 1 0 0-.1z" opacity=".4"/>'
        return render_stack(
            f"{frame}background:{mix_foreground(19)};",
            render_svg(context.choose_style("hills", landscape_svg, landscape_svg, ""), "xMidYMid"),
        )
    if variant == "hatched":
        hatch = f"repeating-linear-gradient(45deg,{mix_foreground(30)} 0 1px,transparent 1px 9px)"
        return render_shape(f"{frame}border:{context.get_border_css()};background:{hatch};")
    cross = render_svg(
        render_stroked_path(
            "M0 0L100 100M100 0L0 100", mix_foreground(60), context.theme.stroke_width
        ),
        "none",
    )
    shade = f"background:{mix_foreground(13)};" if variant == "shaded" else ""
    return render_stack(f"{frame}border:{context.get_border_css(45)};{shade}", cross)


def render_svg(content: str, preserve_aspect_ratio: str) -> str:
    """Render SVG `content` with a 100 x 100 view box that fills its parent."""
    return (
        f'<svg viewBox="0 0 100 100" preserveAspectRatio="{preserve_aspect_ratio}" '
        f'fill="currentColor" style="{FILL}width:100%;height:100%">{content}</svg>'
    )


def render_stroked_path(path: str, colour: str, width: float) -> str:
    """Render an unfilled SVG path with a stroke of `width` CSS pixels."""
    style = f"fill:none;stroke:{colour};stroke-width:{width};vector-effect:non-scaling-stroke"
    return f'<path d="{path}" style="{style}"/>'


def _render_filled_path(path: str, hue: float, lightness: float) -> str:
    return f'<path d="{path}" fill="hsl({hue:.0f} 55% {lightness:.0f}%)"/>'


def _build_circle_path(x: float, y: float, radius: float) -> str:
    return f"M{x} {y - radius}a{radius} {radius} 0 1 0 .01 0z"


def _render_landscape(rng: Random) -> str:
    hue = rng.randrange(360)
    drawing = _render_filled_path("M0 0H100V100H0z", hue, 78) + _render_filled_path(
        _build_circle_path(rng.randint(15, 85), 36, 7), 45, 85
    )
    for layer in range(4):
        ridge = "".join(f"L{x} {42 + layer * 10 + rng.randint(-7, 7)}" for x in range(0, 101, 10))
        drawing += _render_filled_path(f"M0 100{ridge}V100z", hue + layer * 15, 60 - layer * 12)
    return drawing


def _render_random_shapes(rng: Random) -> str:
    hue = rng.randrange(360)
    drawing = _render_filled_path("M0 0H100V100H0z", hue, rng.randint(15, 80))
    for _ in range(rng.randint(4, 18)):
        x, y, *rest = (rng.randrange(100) for _ in range(6))
        curve = "M{} {}Q{} {} {} {}z".format(x, y, *rest)
        path = rng.choice(
            [_build_circle_path(x, y, rng.randint(3, 26)), curve, curve.replace("Q", "L")]
        )
        drawing += _render_filled_path(path, hue + rng.randint(-70, 70), rng.randint(25, 85))
    return drawing


def _render_portrait(rng: Random) -> str:
    background = _render_filled_path("M0 0H100V100H0z", rng.randrange(360), rng.randint(55, 85))
    body = _render_filled_path(_build_circle_path(50, 98, 36), rng.randrange(360), 38)
    hair = _render_filled_path(_build_circle_path(50, 38, 20), 25, rng.randint(8, 40))
    return (
        background
        + body
        + hair
        + _render_filled_path(_build_circle_path(50, 44, 17), 25, rng.randint(35, 80))
    )
