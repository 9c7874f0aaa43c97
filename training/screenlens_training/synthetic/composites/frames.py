"""Draw a phone, tablet or laptop around a screenshot."""

import math
from dataclasses import dataclass
from random import Random

from PIL import Image, ImageDraw

from screenlens_services.core.boxes import Box, compute_area, compute_intersection
from screenlens_training.labels.element_trees import AnnotatedScreen

_BODY_COLOURS = ("#000", "#000", "#111", "#1d1d1f", "#2b2f36", "#f4f4f4", "#fff", "#d9dbe0")
_RIM_COLOURS = ("#3a3a3c", "#8e8e93", "#c9ccd1", "#d8c3a5", "#44506b", "#111")
_MIN_TABLET_SIDE_DP = 600
_SUPERSAMPLING_FACTOR = 2
_SIDE_BUTTON_DEPTH_DP = 3


@dataclass(frozen=True)
class FrameStyle:
    """The appearance of a device. Lengths are in dp or CSS pixels.

    Attributes:
        bezel: Width of the border around the display. 0 draws no device, as on a design board.
        chin: Additional border at both short sides, which holds a home button. 0 for none.
        corner_radius: Maximum radius of the display's corners.
        cutout_size: (width, height) of a notch, island or camera hole. (0, 0) for none.
        cutout_top: Distance from the top of the display to the cutout. Negative for a notch.
        has_base: Whether a laptop's base is drawn below the display.
    """

    bezel: float = 0
    chin: float = 0
    corner_radius: float = 0
    cutout_size: tuple[float, float] = (0, 0)
    cutout_top: float = 0
    has_base: bool = False
    body_colour: str = "#000"
    rim_colour: str = "#000"


@dataclass(frozen=True)
class FramedScreen:
    """An RGBA image of a device, and the display's box in that image's pixels."""

    image: Image.Image
    display_box: Box
    screen: AnnotatedScreen


def sample_frame_style(screen: AnnotatedScreen, rng: Random) -> FrameStyle:
    """Return a random laptop, tablet or phone that suits the style and size of `screen`."""
    body, rim = rng.choice(_BODY_COLOURS), rng.choice(_RIM_COLOURS)
    if screen.style == "web":
        bezel, has_base = rng.uniform(14, 40), rng.random() < 0.75
        return FrameStyle(bezel, 0, rng.choice((0, 10)), (0, 0), 0, has_base, body, rim)
    is_tablet = min(screen.width, screen.height) >= _MIN_TABLET_SIDE_DP * screen.scale
    bezel = rng.uniform(22, 48) if is_tablet else rng.uniform(7, 22)
    if rng.random() < 0.25:
        return FrameStyle(bezel, rng.uniform(40, 85), body_colour=body, rim_colour=rim)
    size, top = rng.choice((((110, 30), 9), ((160, 44), -18), ((16, 16), 8), ((0, 0), 0)))
    if is_tablet or screen.width > screen.height:
        size = (0, 0)
    radius = rng.uniform(10, 24 if is_tablet else 50)
    return FrameStyle(bezel, 0, radius, size, top, False, body, rim)


def draw_frame(
    screenshot: Image.Image, screen: AnnotatedScreen, style: FrameStyle, scale: float
) -> FramedScreen:
    """Resize `screenshot` to `scale` image pixels per dp and draw a device around it."""
    width, height = screen.width / screen.scale, screen.height / screen.scale
    is_portrait = height > width
    x_border = style.bezel + style.chin * (not is_portrait)
    y_border = style.bezel + style.chin * is_portrait
    overhang = 0.08 * width if style.has_base else _SIDE_BUTTON_DEPTH_DP * bool(style.bezel)
    body_box = (overhang, 0, overhang + width + 2 * x_border, height + 2 * y_border)
    radius = min(style.corner_radius, _compute_max_corner_radius(screen))
    device = _draw_body(style, body_box, radius, scale)
    display = screenshot.convert("RGB").resize(
        (round(width * scale), round(height * scale)), Image.Resampling.LANCZOS
    )
    _draw_cutout(display, screen, style, scale)
    mask = Image.new("L", [side * _SUPERSAMPLING_FACTOR for side in display.size])
    ImageDraw.Draw(mask).rounded_rectangle(
        (0, 0, mask.width - 1, mask.height - 1), radius * scale * _SUPERSAMPLING_FACTOR, 255
    )
    display.putalpha(mask.reduce(_SUPERSAMPLING_FACTOR))
    left, top = round((overhang + x_border) * scale), round(y_border * scale)
    device.alpha_composite(display, (left, top))
    return FramedScreen(device, (left, top, left + display.width, top + display.height), screen)


def _draw_body(
    style: FrameStyle, body_box: Box, display_radius: float, scale: float
) -> Image.Image:
    """Return the device without its display. `body_box` and `display_radius` are in dp."""
    left, _, right, bottom = body_box
    size = (right + left, bottom + 26 * style.has_base)
    pixels_per_dp = scale * _SUPERSAMPLING_FACTOR
    image = Image.new("RGBA", [math.ceil(side * scale) * _SUPERSAMPLING_FACTOR for side in size])
    draw = ImageDraw.Draw(image)

    def draw_box(box: Box, radius: float, fill: str) -> None:
        draw.rounded_rectangle(
            [round(edge * pixels_per_dp) for edge in box],
            round(radius * pixels_per_dp),
            fill,
            style.rim_colour,
            math.ceil(2.5 * pixels_per_dp),
        )

    if style.bezel:
        if style.has_base:
            draw_box((0, bottom - 2, size[0], size[1] - 1), 11, style.rim_colour)
        elif bottom > right:
            for start, end in ((0.17, 0.24), (0.26, 0.33)):
                draw_box((0, start * bottom, 10, end * bottom), 2, style.rim_colour)
            draw_box((right - 7, 0.24 * bottom, size[0], 0.35 * bottom), 2, style.rim_colour)
        draw_box(body_box, display_radius + style.bezel + 0.4 * style.chin, style.body_colour)
    if style.chin:
        inset, radius = (style.bezel + style.chin) / 2, 0.3 * style.chin
        x, y = (size[0] / 2, bottom - inset) if bottom > right else (right - inset, bottom / 2)
        draw_box((x - radius, y - radius, x + radius, y + radius), radius, style.body_colour)
        if bottom > right:
            draw_box((x - 30, inset - 4, x + 30, inset + 4), 3, style.rim_colour)
    return image.reduce(_SUPERSAMPLING_FACTOR)


def _draw_cutout(
    display: Image.Image, screen: AnnotatedScreen, style: FrameStyle, scale: float
) -> None:
    """Draw the style's cutout on `display`, unless it would hide labelled content."""
    width, height = style.cutout_size
    left = (screen.width / screen.scale - width) / 2
    box = (left, style.cutout_top, left + width, style.cutout_top + height)
    content_boxes = [line.box for line in screen.lines]
    content_boxes += [node.box for node in screen.root.walk() if node.kind == "icon"]
    unit = screen.scale
    source_box = (box[0] * unit, box[1] * unit, box[2] * unit, box[3] * unit)
    if width and not any(compute_area(compute_intersection(source_box, b)) for b in content_boxes):
        radius = min(height / 2, 16) * scale
        ImageDraw.Draw(display).rounded_rectangle([edge * scale for edge in box], radius, "#000")


def _compute_max_corner_radius(screen: AnnotatedScreen) -> float:
    """Return the largest corner radius in dp that clips no text line."""
    offsets = (
        (max(0, min(left, screen.width - right)), max(0, min(top, screen.height - bottom)))
        for left, top, right, bottom in (line.box for line in screen.lines)
    )
    radii = (x + y + math.sqrt(2 * x * y) for x, y in offsets)
    return min(radii, default=math.inf) / screen.scale
