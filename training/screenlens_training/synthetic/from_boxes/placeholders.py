"""Wireframe placeholders for text, images, icons and buttons. Boxes are in points."""

import numpy as np

from screenlens_services.core.boxes import Box
from screenlens_training.synthetic.from_boxes.canvas import (
    WireframeCanvas,
    build_polygon,
    build_rounded_rectangle,
    map_to_box,
)
from screenlens_training.synthetic.sketch.element_variants import fit_square
from screenlens_training.synthetic.sketch.icons import ICON_PATHS
from screenlens_training.synthetic.sketch.strokes import Points, inset_box

_LOREM = "lorem ipsum dolor sit amet consectetur adipiscing elit sed do eiusmod tempor ut labore"
_LOREM_WORDS = _LOREM.split()


def draw_text_line(canvas: WireframeCanvas, box: Box, is_link: bool) -> None:
    """Draw a line of text in the variant `canvas.style.text`."""
    style, palette, rng = canvas.style, canvas.palette, canvas.rng
    left, top, right, bottom = box
    middle, height = (top + bottom) / 2, bottom - top
    colour = canvas.ensure_contrast(palette.accent if is_link else palette.midtone, box)
    foreground = canvas.ensure_contrast(palette.foreground, box, min_contrast=330)
    bar = inset_box(box, 0, (1 - style.text_bar_ratio) / 2)
    match style.text:
        case "bar" | "pill":
            canvas.draw_box(bar, colour, corner_radius=height * (style.text == "pill"))
        case "box":
            canvas.draw_box(box, None, foreground)
        case "line":
            canvas.draw_lines([np.array([(left, middle), (right, middle)])], foreground)
        case "lorem":
            start = rng.choice((0, rng.randrange(len(_LOREM_WORDS))))
            canvas.draw_text(
                " ".join(_LOREM_WORDS[start:] + _LOREM_WORDS * 2).capitalize(), box, foreground
            )
        case "words":
            while left < right - 2:
                end = min(right, left + max(height, 6) * rng.uniform(1.2, 4))
                canvas.draw_box(
                    (left, bar[1], end, bar[3]), colour, corner_radius=style.corner_radius / 2
                )
                left = end + max(0.45 * height, 3)
        case "wave":
            x = np.arange(left, right, 1.5)
            canvas.draw_lines(
                [np.stack([x, middle + 0.25 * height * np.sin(x / 1.9)], 1)], foreground
            )
        case "ticks":
            x = np.arange(left, right, 3 + style.stroke_width)
            canvas.draw_lines(
                [np.array([(offset, bar[1]), (offset, bar[3])]) for offset in x], colour
            )
        case "dots":
            side = min(max(0.6 * height, 3), 12)
            for offset in np.arange(left, max(right - side, left + 1), 1.35 * side).tolist():
                dot = (offset, middle - side / 2, offset + side, middle + side / 2)
                canvas.draw_polygon(build_polygon(dot, 10), colour)
        case "crosses":
            canvas.draw_text("xxxx xxx xxxxxx xx " * 12, box, foreground)


def draw_image(canvas: WireframeCanvas, box: Box) -> None:
    """Draw an image in the variant `canvas.style.image`."""
    style, palette = canvas.style, canvas.palette
    left, top, right, bottom = box
    outline = palette.foreground if style.outlined_images else None
    match style.image:
        case "crossed" | "filled_crossed":
            canvas.draw_box(box, palette.background if style.image == "crossed" else palette.fill)
            draw_crossed_box(canvas, box)
        case "block":
            canvas.draw_box(box, palette.fill, outline, style.corner_radius)
        case "mountain":
            canvas.draw_box(box, palette.fill, outline, style.corner_radius)
            glyph = fit_square(box, scale=0.3 + 0.5 * style.text_bar_ratio)
            colour = canvas.ensure_contrast(palette.midtone, box)
            canvas.draw_polygon(map_to_box([(0, 0.85), (0.35, 0.3), (0.7, 0.85)], glyph), colour)
            canvas.draw_polygon(map_to_box([(0.45, 0.85), (0.72, 0.5), (1, 0.85)], glyph), colour)
            canvas.draw_polygon(map_to_box(build_polygon((0.65, 0.12, 0.87, 0.34)), glyph), colour)
        case "named":
            canvas.draw_box(box, palette.fill, outline)
            middle = (top + bottom) / 2
            canvas.draw_text(
                "Image", (left, middle - 6, right, middle + 6), palette.foreground, centred=True
            )
        case "hatched":
            canvas.draw_box(box, palette.background, palette.foreground)
            canvas.draw_lines(build_hatch_lines(box, 9), palette.midtone)
        case "chequered":
            canvas.draw_box(box, palette.fill)
            xs = np.linspace(left, right, max(3, round((right - left) / 18) + 1)).tolist()
            ys = np.linspace(top, bottom, max(3, round((bottom - top) / 18) + 1)).tolist()
            for row in range(len(ys) - 1):
                for n in range(row % 2, len(xs) - 1, 2):
                    canvas.draw_box((xs[n], ys[row], xs[n + 1], ys[row + 1]), (196, 168, 222))
        case "lozenge":
            canvas.draw_box(box, palette.fill, palette.foreground)
            canvas.draw_polygon(build_polygon(box, 4), None, palette.midtone)


def draw_icon(canvas: WireframeCanvas, box: Box) -> None:
    """Draw an icon in the variant `canvas.style.icon`."""
    style = canvas.style
    foreground, fill = (
        canvas.ensure_contrast(colour, box)
        for colour in (canvas.palette.foreground, canvas.palette.midtone)
    )
    cell = fit_square(box)
    match style.icon:
        case "ring":
            canvas.draw_polygon(build_polygon(box), None, foreground)
        case "disc":
            canvas.draw_polygon(build_polygon(cell), fill)
        case "square":
            canvas.draw_box(box, None, foreground, style.corner_radius / 2)
        case "block":
            canvas.draw_box(box, fill, None, style.corner_radius / 2)
        case "glyph":
            draw_glyph(canvas, canvas.rng.choice(list(ICON_PATHS)), cell)
        case "crossed":
            draw_crossed_box(canvas, box)
        case "diamond":
            canvas.draw_polygon(build_polygon(box, 4), None, foreground)
        case "hexagon":
            canvas.draw_polygon(build_polygon(box, 6), fill)
        case "asterisk":
            tips = build_polygon(box, 6)
            canvas.draw_lines([tips[n::3] for n in range(3)], foreground)


def draw_button(canvas: WireframeCanvas, box: Box) -> None:
    """Draw a button without its caption in the variant `canvas.style.button`."""
    style, palette = canvas.style, canvas.palette
    left, top, right, bottom = box
    match style.button:
        case "outlined":
            canvas.draw_box(box, palette.background, palette.foreground, style.corner_radius)
        case "soft":
            canvas.draw_box(box, palette.fill, palette.foreground, style.corner_radius)
        case "filled":
            canvas.draw_box(box, palette.accent, None, style.corner_radius)
        case "pill":
            fill = palette.background if style.outlined_images else palette.accent
            canvas.draw_box(box, fill, palette.accent, bottom - top)
        case "shadowed":
            canvas.draw_box((left + 3, top + 3, right + 3, bottom + 3), palette.foreground)
            canvas.draw_box(box, palette.background, palette.foreground)
        case "double":
            canvas.draw_box(box, palette.fill, palette.foreground)
            gap = min(4, (right - left) / 4, (bottom - top) / 4)
            canvas.draw_box(
                (left + gap, top + gap, right - gap, bottom - gap), None, palette.foreground
            )
        case "chamfered":
            canvas.draw_polygon(
                build_rounded_rectangle(box, min(10, (bottom - top) / 3), steps=2), palette.accent
            )
        case "dashed":
            canvas.draw_box(box, palette.fill)
            corners = build_rounded_rectangle(box, 0)
            for start, end in zip(corners, np.roll(corners, 1, axis=0), strict=True):
                stops = np.linspace(start, end, 2 * int(np.abs(end - start).max() / 12) + 2)
                canvas.draw_lines(list(stops.reshape(-1, 2, 2)), palette.accent)


def draw_glyph(canvas: WireframeCanvas, name: str, box: Box) -> None:
    """Draw the icon `ICON_PATHS[name]`, stretched to `box`."""
    foreground = canvas.ensure_contrast(canvas.palette.foreground, box)
    canvas.draw_lines([map_to_box(points, box) for points in ICON_PATHS[name]], foreground)


def draw_crossed_box(canvas: WireframeCanvas, box: Box) -> None:
    """Draw the outline and both diagonals of `box`."""
    corners, foreground = (
        build_rounded_rectangle(box, 0),
        canvas.ensure_contrast(canvas.palette.foreground, box),
    )
    canvas.draw_box(box, None, foreground)
    canvas.draw_lines([corners[::2], corners[1::2]], foreground)


def build_hatch_lines(box: Box, pitch: float) -> list[Points]:
    """Return diagonal segments that fill `box`, `pitch` apart along its edges."""
    left, top, right, bottom = box
    width, height = right - left, bottom - top
    return [
        np.array(
            [
                (max(offset - height, 0), min(offset, height)),
                (min(offset, width), max(offset - width, 0)),
            ]
        )
        + np.array([left, top])
        for offset in np.arange(pitch, width + height, pitch).tolist()
    ]
