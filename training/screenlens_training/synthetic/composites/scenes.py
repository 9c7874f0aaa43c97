"""Arrange screens as a device mock-up, a store banner or a design board."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from PIL import Image

from screenlens_training.labels.element_trees import AnnotatedScreen, ElementNode
from screenlens_training.synthetic.composites.canvas import LINE_HEIGHT_EM, CompositeCanvas
from screenlens_training.synthetic.composites.frames import (
    FramedScreen,
    FrameStyle,
    draw_frame,
    sample_frame_style,
)
from screenlens_training.synthetic.filler_text import FillerText

_MIN_SIDE_DP, _MAX_ASPECT_RATIO = 320, 2.4
_SCREEN_AREA_RANGE_PX = (1_000_000, 2_200_000)
"""The range of the limit on the total area of a composite's displays."""


@dataclass(frozen=True)
class SourceScreen:
    """A labelled screen and the path of its image."""

    screen: AnnotatedScreen
    image_path: Path


def fits_display(screen: AnnotatedScreen) -> bool:
    """Return whether `screen` has a known scale and the size and shape of a whole display."""
    short_side, long_side = sorted((screen.width, screen.height))
    return (
        0 < _MIN_SIDE_DP * screen.scale <= short_side
        and long_side <= _MAX_ASPECT_RATIO * short_side
    )


def draw_composite(
    name: str, sources: Sequence[SourceScreen], photo_paths: Sequence[Path]
) -> tuple[AnnotatedScreen, Image.Image]:
    """Return the labels and image of a random composite.

    Args:
        name: Seed and layout ID. The labels name the file `images/NAME.jpg`.
        sources: Screens that satisfy `fits_display`.
        photo_paths: Photographs for backgrounds.
    """
    rng = Random(name)
    scene = rng.choices(("mock-up", "banner", "board"), (45, 27, 28))[0]
    first = rng.choice(sources).screen
    similar = [source for source in sources if _have_similar_displays(source.screen, first)]
    max_count = 12 if first.height > first.width else 6
    count = {
        "mock-up": 1,
        "banner": rng.choice((1, 2, 3, 4, 5)[: max_count // 2]),
        "board": rng.randint(2, max_count),
    }[scene]
    area_dp = count * first.width * first.height / first.scale**2
    max_scale = math.sqrt(rng.uniform(*_SCREEN_AREA_RANGE_PX) / area_dp)
    scale = round(min(max_scale, first.scale * rng.uniform(0.6, 1.1)), 3)
    is_frameless = scene != "mock-up" and rng.random() < (0.7 if scene == "board" else 0.2)
    style = (
        FrameStyle(corner_radius=rng.choice((0, 0, 12, 30)))
        if is_frameless
        else sample_frame_style(first, rng)
    )
    devices = []
    for source in rng.sample(similar, min(count, len(similar))):
        with Image.open(source.image_path) as screenshot:
            devices.append(draw_frame(screenshot, source.screen, style, scale))
    canvas = _arrange_devices(scene, devices, scale, rng, photo_paths)
    root = ElementNode("stack", "", canvas.box, children=tuple(canvas.nodes))
    labels = AnnotatedScreen(
        f"images/{name}.jpg",
        *canvas.image.size,
        style=first.style,
        finish=first.finish,
        look=scene,
        layout=name,
        root=root,
        lines=tuple(canvas.lines),
        scale=scale,
    )
    return labels, canvas.image


def _have_similar_displays(screen: AnnotatedScreen, other: AnnotatedScreen) -> bool:
    ratios = (screen.width / other.width, screen.height / other.height)
    return (screen.style, screen.finish) == (other.style, other.finish) and all(
        0.9 < ratio * other.scale / screen.scale < 1.1 for ratio in ratios
    )


def _arrange_devices(
    scene: str,
    devices: Sequence[FramedScreen],
    scale: float,
    rng: Random,
    photo_paths: Sequence[Path],
) -> CompositeCanvas:
    """Draw `devices` in a grid, each below an optional caption. Lengths are in pixels."""
    width = max(device.image.width for device in devices)
    height = max(device.image.height for device in devices)
    unit = min(width, height)
    is_board, is_single_row = scene == "board", scene == "banner" or len(devices) < 4
    row_count = 1 if is_single_row else rng.choice((2, 2, 1 if height > width else 2))
    column_count = math.ceil(len(devices) / row_count)
    gap = round(unit * rng.uniform(0.06, 0.3))
    x_margin, y_margin = (round(unit * rng.uniform(0.02, 0.25)) for _ in "xy")
    has_side_space = scene == "mock-up" and rng.random() < 0.4
    side_space = round(max(0.3 * width, rng.uniform(1, 1.6) * height - width)) * has_side_space
    caption_row_count = rng.choice(
        {"mock-up": (0, 0, 0, 1), "banner": (1, 2), "board": (0, 1)}[scene]
    )
    font_size = max(9, rng.uniform(13, 20) * scale if is_board else unit * rng.uniform(0.06, 0.1))
    caption_height = round((caption_row_count + 0.6) * LINE_HEIGHT_EM * font_size) * bool(
        caption_row_count
    )
    x_step, y_step = width + gap, height + caption_height + gap
    # A banner's devices often extend past its bottom edge.
    is_cropped = scene == "banner" and rng.random() < 0.5
    bottom_margin = -round(height * rng.uniform(0.05, 0.3)) if is_cropped else y_margin
    size = (
        2 * x_margin + column_count * x_step - gap + side_space,
        y_margin + row_count * y_step - gap + bottom_margin,
    )
    canvas, words = CompositeCanvas(size, rng, photo_paths), FillerText(rng, "latin")
    alignment = rng.choice((0, 0.5, 0.5, 1))
    if side_space > unit / 2 and alignment != 0.5:
        left = x_margin + width * (alignment == 0)
        box = (left + 0.1 * side_space, 0.35 * size[1], left + 0.9 * side_space, 0.65 * size[1])
        rows = [words.generate_phrase(2, 3) for _ in range(rng.randint(1, 3))]
        canvas.draw_text(rows, box, 0.07 * size[1], "heading")
    for index, device in enumerate(devices):
        row, column = divmod(index, column_count)
        left = x_margin + round(alignment * side_space) + column * x_step
        top = y_margin + row * y_step
        canvas.draw_device(device, left, top + caption_height)
        if caption_row_count:
            rows = [words.generate_phrase(2, 3) for _ in range(caption_row_count)]
            box = (left, top, left + width, top + caption_height)
            canvas.draw_text(rows, box, font_size, "text" if is_board else "heading")
    return canvas
