"""Render a layout as a wireframe in a random style."""

import colorsys
from random import Random

import numpy as np

from screenlens_services.core.boxes import Box
from screenlens_services.core.kinds import TEXT_KINDS
from screenlens_services.core.layout import Layout
from screenlens_services.imaging.pixels import Pixels
from screenlens_training.synthetic.from_boxes import placeholders
from screenlens_training.synthetic.from_boxes.canvas import (
    WireframeCanvas,
    build_polygon,
    map_to_box,
)
from screenlens_training.synthetic.from_boxes.plan import (
    FIELD_KINDS,
    OVERLAY_KINDS,
    DrawableElement,
    DrawableLayout,
    build_drawable_layout,
)
from screenlens_training.synthetic.from_boxes.styles import Colour, choose_style
from screenlens_training.synthetic.sketch.element_variants import fit_square, split_into_squares
from screenlens_training.synthetic.sketch.strokes import inset_box

_FIELD_GLYPHS = {"dropdown": "expand", "date_picker": "calendar", "stepper": "add"}


def draw_wireframe(layout: Layout, random: np.random.Generator, held_out: bool = False) -> Pixels:
    """Render `layout` as a wireframe.

    Args:
        layout: Element classes and boxes.
        random: Generator from which one seed is drawn.
        held_out: Whether to use the styles that are excluded from training.
    Returns:
        RGB array of shape (height, width, 3), uint8.
    """
    rng = Random(int(random.integers(1 << 63)))
    drawable, style = build_drawable_layout(layout), choose_style(rng, held_out)
    canvas = WireframeCanvas(drawable.width, drawable.height, style, rng)
    elements = [element for element in drawable.elements if element.kind not in style.omitted_kinds]
    if style.rectangle_mode:
        _draw_rectangles(canvas, elements)
    else:
        overlays = [element for element in elements if element.kind in OVERLAY_KINDS]
        overlay_elements = [
            element
            for element in elements
            if any(element.compute_fraction_inside(overlay) > 0.5 for overlay in overlays)
        ]
        for element in elements:
            if element not in overlay_elements:
                _draw_element(canvas, element, drawable)
        if overlay_elements and style.scrim:
            canvas.apply_scrim()
        for element in overlay_elements:
            _draw_element(canvas, element, drawable)
    return _add_device_frame(canvas, drawable) if style.device_frame else canvas.pixels


def _draw_element(
    canvas: WireframeCanvas, element: DrawableElement, drawable: DrawableLayout
) -> None:
    style, palette, box = canvas.style, canvas.palette, element.box
    match element.kind:
        case kind if kind in (*TEXT_KINDS, "link"):
            for line in drawable.split_text_lines(element):
                placeholders.draw_text_line(canvas, line, is_link=kind == "link")
        case "image" | "background_image":
            placeholders.draw_image(canvas, box)
        case "video":
            canvas.draw_box(box, palette.fill, palette.foreground)
            placeholders.draw_glyph(canvas, "play", fit_square(box, scale=0.3))
        case "icon":
            placeholders.draw_icon(canvas, box)
        case "button" | "icon_button" | "icon_text_button":
            placeholders.draw_button(canvas, box)
        case kind if kind in FIELD_KINDS:
            _draw_field(canvas, element)
        case "checkbox":
            canvas.draw_box(box, palette.background, palette.foreground, style.corner_radius / 3)
            if canvas.rng.random() < 0.4:
                placeholders.draw_glyph(canvas, "check", inset_box(box, 0.2, 0.2))
        case "radio_button":
            canvas.draw_polygon(build_polygon(box), palette.background, palette.foreground)
        case "switch":
            canvas.draw_box(box, palette.fill, palette.foreground, element.height)
            canvas.draw_polygon(
                build_polygon(fit_square(box, canvas.rng.randrange(2), 0.85)), palette.accent
            )
        case "slider":
            canvas.draw_lines([map_to_box([(0, 0.5), (1, 0.5)], box)], palette.foreground)
            canvas.draw_polygon(build_polygon(fit_square(box, canvas.rng.random())), palette.accent)
        case "rating":
            for cell in split_into_squares(box, 5, 0.9):
                placeholders.draw_glyph(canvas, "star", cell)
        case "page_indicator":
            for index, cell in enumerate(split_into_squares(box, canvas.rng.randint(3, 5), 0.9)):
                canvas.draw_polygon(
                    build_polygon(cell),
                    palette.background if index else palette.foreground,
                    palette.foreground,
                )
        case "divider":
            ends = [(0, 0.5), (1, 0.5)] if element.width > element.height else [(0.5, 0), (0.5, 1)]
            canvas.draw_lines([map_to_box(ends, box)], palette.midtone)
        case kind if kind in OVERLAY_KINDS:
            canvas.draw_box(
                box, palette.background, palette.foreground, style.corner_radius * (kind == "popup")
            )
        case kind:
            fill = (
                None
                if style.panel == "outlined"
                else _blend_colours(palette.background, palette.fill)
            )
            outline = None if style.panel == "soft" else palette.foreground
            canvas.draw_box(box, fill, outline, style.corner_radius * (kind == "card"))


def _draw_field(canvas: WireframeCanvas, field: DrawableElement) -> None:
    style, palette = canvas.style, canvas.palette
    if style.field == "underlined":
        canvas.draw_lines([map_to_box([(0, 1), (1, 1)], field.box)], palette.foreground)
    elif style.field == "soft":
        canvas.draw_box(field.box, palette.fill, None, style.corner_radius)
    else:
        canvas.draw_box(field.box, palette.background, palette.foreground, style.corner_radius / 2)
    if field.kind in _FIELD_GLYPHS:
        placeholders.draw_glyph(canvas, _FIELD_GLYPHS[field.kind], fit_square(field.box, 1, 0.45))


def _draw_rectangles(canvas: WireframeCanvas, elements: list[DrawableElement]) -> None:
    """Draw each element as a rectangle, as a simple label visualisation script would."""
    mode, colours = canvas.style.rectangle_mode, dict[str, Colour]()
    for element in elements:
        red, green, blue = colorsys.hsv_to_rgb(canvas.rng.random(), 0.7, 220)
        colour = colours.setdefault(element.kind, (int(red), int(green), int(blue)))
        outline = colour if mode == "coloured" else canvas.palette.foreground
        canvas.draw_box(element.box, colour if mode == "filled" else None, outline)
        if mode == "named":
            left, top, right, _ = element.box
            label: Box = (left + 2, top + 1, right, top + 11)
            canvas.draw_text(element.kind, label, outline)


def _add_device_frame(screen_canvas: WireframeCanvas, drawable: DrawableLayout) -> Pixels:
    """Return the image inside a phone or browser frame, like those of design tools' templates."""
    x_margin, y_margin = screen_canvas.rng.uniform(8, 26), screen_canvas.rng.uniform(16, 60)
    width, height = drawable.width + 2 * x_margin, drawable.height + 2 * y_margin
    canvas = WireframeCanvas(width, height, screen_canvas.style, screen_canvas.rng)
    palette = canvas.palette
    body = screen_canvas.rng.choice((palette.background, palette.fill, palette.foreground))
    canvas.draw_box(
        (3, 3, width - 3, height - 3), body, palette.foreground, 30 if height > width else 6
    )
    left, top = int(x_margin * screen_canvas.style.scale), int(y_margin * screen_canvas.style.scale)
    row_count, column_count, _ = screen_canvas.pixels.shape
    canvas.pixels[top : top + row_count, left : left + column_count] = screen_canvas.pixels
    canvas.draw_box(
        (x_margin, y_margin, width - x_margin, height - y_margin), None, palette.foreground
    )
    return canvas.pixels


def _blend_colours(first: Colour, second: Colour) -> Colour:
    red, green, blue = ((a + b) // 2 for a, b in zip(first, second, strict=True))
    return red, green, blue
