"""A composite image and its labels, built from a background, captions and framed screens."""

import colorsys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps, ImageStat

from screenlens_services.core.boxes import (
    Box,
    compute_area,
    compute_intersection,
    compute_union_box,
    get_box_size,
)
from screenlens_services.core.kinds import DEVICE_SCREEN
from screenlens_training.labels.element_trees import ElementNode, TextLine
from screenlens_training.synthetic.assets import get_font_path
from screenlens_training.synthetic.composites.frames import FramedScreen

_FONTS = ("montserrat", "poppins", "nunito", "raleway", "oswald", "playfair-display")
_SHADOW_REDUCTION_FACTOR = 4
# These four match measure.js.
_ASCENT_EM, _DESCENT_EM = 0.92, 0.24
_MIN_VISIBLE_FRACTION, _RECOGNISABLE_SIZE_DP = 0.4, 48
LINE_HEIGHT_EM = 1.25


class CompositeCanvas:
    """An RGB image with the element nodes and text lines of everything drawn on it.

    Args:
        size: (width, height) in pixels.
        rng: Source of the background, font and shadow.
        photo_paths: Photographs, of which one may become the background.
    """

    def __init__(self, size: tuple[int, int], rng: Random, photo_paths: Sequence[Path]) -> None:
        self.box: Box = (0, 0, *size)
        self.nodes: list[ElementNode] = []
        self.lines: list[TextLine] = []
        self._font_family = rng.choice(_FONTS)
        self._shadow_opacity = rng.choice((0, 0.2, 0.35, 0.55))
        if photo_paths and rng.random() < 0.2:
            with Image.open(rng.choice(photo_paths)) as photo:
                blurred = photo.convert("RGB").filter(ImageFilter.GaussianBlur(rng.uniform(0, 3)))
            self.image = ImageOps.fit(blurred, size)
            self.nodes.append(ElementNode("leaf", "background_image", self.box))
        else:
            self.image = _draw_background(size, rng)

    def draw_text(self, rows: Sequence[str], box: Box, font_size: float, kind: str) -> None:
        """Draw `rows` centred in `box` from its top, at `font_size` pixels or less to fit."""
        weight = 700 if kind == "heading" else 400
        font = ImageFont.truetype(get_font_path(self._font_family, weight), font_size)
        font_size *= min(1, get_box_size(box)[0] / max(map(font.getlength, rows)))
        font = font.font_variant(size=font_size)
        [brightness] = ImageStat.Stat(self.image.crop(box).convert("L")).mean
        draw, lines = ImageDraw.Draw(self.image), []
        for index, row in enumerate(rows):
            width = font.getlength(row)
            left = (box[0] + box[2] - width) / 2
            top = box[1] + index * LINE_HEIGHT_EM * font_size
            baseline = top + _ASCENT_EM * font_size
            draw.text((left, baseline), row, "#111" if brightness > 140 else "#fff", font, "ls")
            bottom = baseline + _DESCENT_EM * font_size
            lines.append(TextLine(_round_box((left, top, left + width, bottom)), row))
        self.lines += lines
        text_box = compute_union_box(line.box for line in lines)
        self.nodes.append(ElementNode("leaf", kind, text_box, " ".join(rows)))

    def draw_device(self, device: FramedScreen, left: int, top: int) -> None:
        """Draw `device` at an offset in pixels. Its labels are clipped to the canvas."""
        self._draw_shadow(device.image, left, top)
        self.image.paste(device.image, (left, top), device.image)
        screen, (display_width, display_height) = device.screen, get_box_size(device.display_box)
        x_zoom, y_zoom = display_width / screen.width, display_height / screen.height
        x, y = left + device.display_box[0], top + device.display_box[1]

        def map_box(box: Box) -> Box | None:
            mapped = (
                x + box[0] * x_zoom,
                y + box[1] * y_zoom,
                x + box[2] * x_zoom,
                y + box[3] * y_zoom,
            )
            visible = compute_intersection(mapped, self.box)
            is_recognisable = (
                min(get_box_size(visible)) >= _RECOGNISABLE_SIZE_DP * screen.scale * x_zoom
            )
            is_visible = compute_area(visible) > _MIN_VISIBLE_FRACTION * compute_area(mapped)
            return _round_box(visible) if is_recognisable or is_visible else None

        def map_node(node: ElementNode) -> tuple[ElementNode, ...]:
            children = tuple(mapped for child in node.children for mapped in map_node(child))
            box = map_box(node.box)
            return (replace(node, box=box, children=children),) if box else children

        display_box = (0, 0, screen.width, screen.height)
        self.nodes += map_node(
            ElementNode("stack", DEVICE_SCREEN, display_box, children=(screen.root,))
        )
        self.lines += [
            replace(line, box=box) for line in screen.lines if (box := map_box(line.box))
        ]

    def _draw_shadow(self, image: Image.Image, left: int, top: int) -> None:
        blur_radius = max(1, min(image.size) // (30 * _SHADOW_REDUCTION_FACTOR))
        mask = ImageOps.expand(
            image.getchannel("A").reduce(_SHADOW_REDUCTION_FACTOR), 3 * blur_radius
        )
        mask = mask.filter(ImageFilter.GaussianBlur(blur_radius))
        mask = mask.point([round(value * self._shadow_opacity) for value in range(256)])
        mask = ImageOps.scale(mask, _SHADOW_REDUCTION_FACTOR, Image.Resampling.BILINEAR)
        offset = blur_radius * _SHADOW_REDUCTION_FACTOR
        self.image.paste("#000", (left - 3 * offset, top - 2 * offset), mask)


def _round_box(box: Box) -> Box:
    return round(box[0], 1), round(box[1], 1), round(box[2], 1), round(box[3], 1)


def _draw_background(size: tuple[int, int], rng: Random) -> Image.Image:
    """Return a plain or gradient image, sometimes with decorative discs."""
    hue, saturation = rng.random(), rng.choice((0, 0, 0.3, 0.6, 0.85))
    lightness = rng.choice((0.1, 0.25, 0.45, 0.6, 0.8, 0.9, 0.95, 1))

    def sample_colour() -> tuple[int, ...]:
        shade = min(1, max(0, lightness + rng.uniform(-0.12, 0.12)))
        channels = colorsys.hls_to_rgb((hue + rng.uniform(0, 0.2)) % 1, shade, saturation)
        return tuple(round(255 * channel) for channel in channels)

    corners = Image.new("RGB", rng.choice(((1, 1), (1, 1), (1, 2), (2, 1), (2, 2))))
    corners.putdata([sample_colour() for _ in range(corners.width * corners.height)])
    image = corners.resize(size, Image.Resampling.BILINEAR)
    for _ in range(rng.choice((0, 0, 0, 2, 4))):
        x, y = rng.randrange(size[0]), rng.randrange(size[1])
        radius = rng.uniform(0.1, 0.5) * min(size)
        ImageDraw.Draw(image).ellipse(
            (x - radius, y - radius, x + radius, y + radius), sample_colour()
        )
    return image
