"""The detector network's geometry: its input size and the cells that predict boxes."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

STRIDES = (8, 16, 32)
PHONE_WIDTH = 384
_PAGE_WIDTH, _PAGE_HEIGHT = 960, 704
_SKETCH_AREA = 250_000
# These bound the inference cost for an image of any aspect ratio.
_MAX_AREA = 32_000_000
_MAX_SIDE = 65_536

MIN_ZOOM, MAX_ZOOM = 0.7, 1.35
"""The range of input pixels per CSS pixel or dp at which the network is trained to detect."""
MIN_INPUT_SIDE = 128
# Rounding a shorter side to the largest stride would stretch it by over 6%.
_MIN_STRETCHED_SIDE = 256
_MAX_FIRST_LOOK_SIDE, _CROPPED_FIRST_LOOK_SIDE = 1024, 832
# Enlarging adds no detail, so it only brings an image's zoom into the trained range.
_ENLARGED_ZOOM, _MAX_ENLARGEMENT, _MAX_ENLARGED_AREA = 0.85, 2, 2_400_000

Size = tuple[int, int]
"""Width and height in pixels."""


class InputGeometry(NamedTuple):
    """How an image becomes a network input: it is cropped, resized and padded, in that order.

    The top left corner is fixed throughout.
    """

    source_size: Size
    """The part of the image that is used, in image pixels."""
    content_size: Size
    """The size to which that part is resized."""
    input_size: Size
    """The size after `pad_image`. Both sides are multiples of the largest stride."""

    @property
    def resize_factor(self) -> float:
        """Network input pixels per image pixel: the geometric mean over both axes."""
        return math.sqrt(math.prod(self.content_size) / math.prod(self.source_size))


def infer_style_from_aspect_ratio(width: int, height: int) -> str:
    """Return the style whose scale is used for the first inference pass."""
    return "web" if width > height else "mobile"


def compute_default_scale(width: int, height: int, style: str) -> float:
    """Return network input pixels per image pixel for an image whose scale is unknown."""
    if style == "mobile":
        return PHONE_WIDTH / min(width, height)
    if style == "sketch":
        return math.sqrt(_SKETCH_AREA / (width * height))
    return max(_PAGE_WIDTH / width, min(_PAGE_HEIGHT / height, 1.0))


def compute_working_scale(width: int, height: int, style: str, scale: float) -> float:
    """Return the network input pixels per image pixel at which an image's elements are detected.

    Args:
        width: The image's width in pixels.
        height: The image's height in pixels.
        style: The image's style. A sketch is resized to a fixed area, and a full phone screen to a
            short side of `PHONE_WIDTH`. Any other image gets one input pixel per CSS pixel or dp.
        scale: Image pixels per CSS pixel or dp, or 0 if unknown.
    """
    default_scale = compute_default_scale(width, height, style)
    if style == "sketch" or not scale:
        return default_scale
    if style == "mobile" and MIN_ZOOM <= default_scale * scale <= MAX_ZOOM:
        return min(default_scale, _MAX_ENLARGEMENT)
    if scale >= 1:
        return 1 / scale
    area_limit = math.sqrt(_MAX_ENLARGED_AREA / (width * height))
    return max(1, min(_ENLARGED_ZOOM / scale, _MAX_ENLARGEMENT, area_limit))


def compute_first_look(width: int, height: int) -> InputGeometry:
    """Return the geometry of the pass that predicts an image's style, zoom and rotation.

    The short side is resized to `PHONE_WIDTH`, enlarging by `MAX_ZOOM` at most. Of a long image,
    only the start is used.
    """
    factor = min(PHONE_WIDTH / min(width, height), MAX_ZOOM)
    if max(width, height) * factor > _MAX_FIRST_LOOK_SIDE:
        length = round(_CROPPED_FIRST_LOOK_SIDE / factor)
        width, height = min(width, length), min(height, length)
    return compute_geometry(width, height, factor)


def compute_geometry(width: int, height: int, factor: float) -> InputGeometry:
    """Return the geometry that resizes a full image by `factor`, within the area and side limits.

    A long side is rounded to the largest stride. A short side is padded instead.
    """
    factor, step = _limit_factor(width, height, factor), STRIDES[-1]
    content_width, content_height = (
        max(1, round(length)) if length < _MIN_STRETCHED_SIDE else round(length / step) * step
        for length in (width * factor, height * factor)
    )
    input_width, input_height = (
        max(MIN_INPUT_SIDE, math.ceil(length / step) * step)
        for length in (content_width, content_height)
    )
    return InputGeometry(
        (width, height), (content_width, content_height), (input_width, input_height)
    )


def pad_image(pixels: NDArray[np.uint8], width: int, height: int) -> NDArray[np.uint8]:
    """Extend an RGB image right and down to `width` x `height`, in its border's median colour."""
    if pixels.shape[:2] == (height, width):
        return pixels
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    padded = np.full((height, width, 3), np.median(border, axis=0), np.uint8)
    padded[: pixels.shape[0], : pixels.shape[1]] = pixels
    return padded


def _limit_factor(width: int, height: int, factor: float) -> float:
    return min(factor, math.sqrt(_MAX_AREA / (width * height)), _MAX_SIDE / max(width, height))


def compute_input_size(width: int, height: int, scale: float) -> tuple[int, int]:
    """Return the valid network input (width, height) nearest to the image's size times `scale`.

    Both sides are multiples of the largest stride. `scale` is first reduced to fit the maximum area
    and side.
    """
    step = STRIDES[-1]
    scale = _limit_factor(width, height, scale)
    return (
        max(1, round(width * scale / step)) * step,
        max(1, round(height * scale / step)) * step,
    )


def compute_default_size(width: int, height: int, style: str) -> tuple[int, int]:
    """Return the network input (width, height) for an image at the default scale of `style`."""
    return compute_input_size(width, height, compute_default_scale(width, height, style))


def compute_initial_size(width: int, height: int) -> tuple[int, int]:
    """Return the network input (width, height) of the first pass when the style is unknown."""
    return compute_default_size(width, height, infer_style_from_aspect_ratio(width, height))


@lru_cache(maxsize=32)
def build_cells(width: int, height: int) -> NDArray[np.float32]:
    """Build the prediction cells of a network input of this size.

    Returns:
        A read-only array of shape (N, 3): each cell's centre x, centre y and stride, in the order
            of the network's outputs.
    """
    levels = []
    for stride in STRIDES:
        y, x = np.mgrid[stride / 2 : height : stride, stride / 2 : width : stride]
        levels.append(np.stack([x.ravel(), y.ravel(), np.full(x.size, stride)], axis=1))
    grid = np.concatenate(levels).astype(np.float32)
    grid.flags.writeable = False
    return grid
