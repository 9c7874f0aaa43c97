"""Image resizing, shared by training and serving."""

from typing import cast

import cv2

from screenlens_services.imaging.pixels import Pixels


def resize_image(pixels: Pixels, width: int, height: int) -> Pixels:
    """Resample to exactly `width` x `height` without losing thin lines."""
    for size in compute_resize_steps(pixels.shape[1], pixels.shape[0], width, height):
        pixels = cast(Pixels, cv2.resize(pixels, size))
    return pixels


def compute_resize_steps(
    width: int, height: int, new_width: int, new_height: int
) -> list[tuple[int, int]]:
    """Return the (width, height) after each bilinear step of a resize, ending at the new size.

    The list is empty if the size does not change.
    """
    # Bilinear sampling is several times quicker than an area filter, and as good both for exact
    # halving and for shrinking by under a third. Every reduction is made of such steps.
    steps = []
    while (width, height) != (new_width, new_height):
        width, height = (
            _compute_next_length(width, new_width),
            _compute_next_length(height, new_height),
        )
        steps.append((width, height))
    return steps


def resize_to_fit(pixels: Pixels, width: int, height: int) -> Pixels:
    """Downscale to fit in `width` x `height`, preserving the aspect ratio. Never upscale."""
    rows, columns = pixels.shape[:2]
    scale = min(width / columns, height / rows, 1.0)
    return resize_image(pixels, max(1, round(columns * scale)), max(1, round(rows * scale)))


def _compute_next_length(length: int, target_length: int) -> int:
    if length >= 2 * target_length:
        return (length + 1) // 2
    return 2 * target_length if length > 1.5 * target_length else target_length
