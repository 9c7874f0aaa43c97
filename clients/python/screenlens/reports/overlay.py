"""Draws labelled boxes on an image, and saves generated images."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from screenlens.common.colours import choose_text_colour, get_kind_colour
from screenlens.common.errors import InvalidInput
from screenlens.common.image_input import ImageLike, format_path
from screenlens.common.kinds import KINDS, VISIBLE_STATES
from screenlens.common.limits import MAX_PREVIEW_SIDE
from screenlens.sdk.client import Client
from screenlens.v1.common_pb2 import Box, Element, Point
from screenlens.v1.gateway_pb2 import DetectResponse

OVERLAY_SUFFIXES = (".png", ".jpg", ".jpeg")
_METADATA_MARKER = "Drawn by Screenlens"


class Callout(NamedTuple):
    """A labelled box, and optionally a point, in the original image's pixels."""

    box: Box
    label: str
    colour: tuple[int, ...]
    is_thick: bool = False
    point: Point | None = None


def draw_overlay(client: Client, image: ImageLike, detections: DetectResponse) -> Image.Image:
    """Return a preview of `image` with each element's box, kind, score and states."""
    # A custom kind's colour may resemble a built-in kind's, so its outline is thicker.
    callouts = [
        Callout(
            element.box,
            _format_label(element),
            get_kind_colour(element.kind),
            element.kind not in KINDS,
        )
        for element in reversed(detections.elements)
    ]
    return draw_callouts(client, image, detections.width, callouts)


def _format_label(element: Element) -> str:
    states = [state for state in VISIBLE_STATES if getattr(element, state)]
    return " ".join([element.kind, f"{element.score:.2f}", *states])


def draw_callouts(
    client: Client, image: ImageLike, width: int, callouts: Sequence[Callout]
) -> Image.Image:
    """Return a preview of `image` with `callouts`.

    Each label is above its box. Labels are drawn last, so that no box covers one.

    Args:
        client: Decodes and resizes the image.
        image: The original image.
        width: Width of the original image, in pixels.
        callouts: The callouts, in drawing order.
    """
    preview = Image.open(io.BytesIO(client.preview(image, 2048, MAX_PREVIEW_SIDE)))
    scale = preview.width / width
    text_size = max(10, min(preview.size) // 48)
    font, draw = ImageFont.load_default(text_size), ImageDraw.Draw(preview)
    for box, _, colour, is_thick, point in callouts:
        edges = [scale * edge for edge in (box.left, box.top, box.right, box.bottom)]
        draw.rectangle(edges, outline=colour, width=max(1, text_size // 7) * (1 + is_thick))
        if point:
            draw.circle(
                (scale * point.x, scale * point.y),
                text_size / 4,
                colour,
                choose_text_colour(colour),
            )
    for box, label, colour, *_ in callouts:
        length = draw.textlength(f" {label} ", font)
        x = max(0, min(scale * box.left, preview.width - length))
        y = max(0, scale * box.top - text_size - 2)
        draw.rectangle((x, y, x + length, y + text_size + 2), colour)
        draw.text((x, y), f" {label} ", choose_text_colour(colour), font)
    return preview


def save_overlay(image: Image.Image, path: Path) -> None:
    """Save `image` with a metadata marker, replacing only a file that has that marker.

    `--sheet *.png` expands to the path of a screenshot, which must not be overwritten.

    Raises:
        InvalidInput: `path` is not a .png or .jpg name, is another file, or cannot be written.
    """
    if path.suffix.lower() not in OVERLAY_SUFFIXES:
        raise InvalidInput(f"{format_path(path)}: the name must end in .png or .jpg")
    metadata = PngImagePlugin.PngInfo()
    metadata.add_text("comment", _METADATA_MARKER)
    try:
        if path.exists() and not is_generated_image(path):
            raise InvalidInput(f"{format_path(path)} exists and Screenlens did not draw it")
        path.parent.mkdir(parents=True, exist_ok=True)
        image.save(path, pnginfo=metadata, comment=_METADATA_MARKER, quality=90, compress_level=3)
    except OSError as error:
        reason = error.strerror or error
        raise InvalidInput(f"{format_path(path)} cannot be written: {reason}") from None


def is_generated_image(path: Path) -> bool:
    """Return whether `path` is an image that `save_overlay` wrote, or an empty file."""
    try:
        with Image.open(path, formats=["PNG", "JPEG"]) as image:
            return image.info.get("comment") in (_METADATA_MARKER, _METADATA_MARKER.encode())
    except OSError:
        return path.stat().st_size == 0
