"""Rotates images, boxes and layouts anticlockwise, by multiples of 90 degrees.

An image whose `rotation` is R becomes upright at -R degrees. Results map back at R degrees.
"""

from dataclasses import replace

import numpy as np

from screenlens_services.core.boxes import Boxes
from screenlens_services.core.layout import Layout
from screenlens_services.imaging.pixels import Pixels


def rotate_size(width: int, height: int, degrees: int) -> tuple[int, int]:
    """Return the width and height of an image after rotating it by `degrees`."""
    return (height, width) if degrees % 180 else (width, height)


def rotate_image(pixels: Pixels, degrees: int) -> Pixels:
    """Return `pixels` rotated by `degrees`. The array itself is returned for 0."""
    return np.ascontiguousarray(np.rot90(pixels, degrees // 90)) if degrees else pixels


def rotate_boxes(boxes: Boxes, width: int, height: int, degrees: int) -> Boxes:
    """Map boxes from an image of `width` x `height` to that image rotated by `degrees`."""
    for _ in range(degrees // 90 % 4):
        left, top, right, bottom = boxes.T.astype(np.float64)
        # Rounding removes the float32 error that the subtraction exposes.
        boxes = np.stack([top, width - right, bottom, width - left], 1).round(2).astype(np.float32)
        width, height = height, width
    return boxes


def rotate_layout(layout: Layout, degrees: int) -> Layout:
    """Return the layout of the image rotated by `degrees`."""
    if not degrees:
        return layout
    width, height = rotate_size(layout.width, layout.height, degrees)
    boxes = rotate_boxes(layout.boxes, layout.width, layout.height, degrees)
    return replace(layout, width=width, height=height, boxes=boxes)
