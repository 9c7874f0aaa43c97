"""Viewports, the units that search compares: a full screen, or one part of a long capture."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from screenlens.common.limits import MAX_VIEWPORTS
from screenlens_services.core.layout import Layout
from screenlens_services.imaging.pixels import Pixels
from screenlens_services.imaging.resize import resize_image

THUMBNAIL_SIDE = 64
# Height / width of a viewport, and of the tallest image that is still treated as one screen.
_VIEWPORT_ASPECT_RATIOS = {"web": (0.7, 1.15), "mobile": (2.0, 2.7), "sketch": (2.0, 2.7)}
_STEPS_PER_VIEWPORT = 3

Region = tuple[float, float, float, float]
"""Left, top, right, bottom as fractions of the image's size."""
FULL_REGION: Region = (0, 0, 1, 1)


@dataclass(frozen=True)
class ViewportFeatures:
    """The visual features of one region of an image."""

    region: Region = FULL_REGION
    thumbnail: Pixels | None = None
    """The region resized to a `THUMBNAIL_SIDE` square. None for a query that has only boxes."""
    detector_features: NDArray[np.float32] | None = None
    """The detector's feature vector. Only an image that is one viewport and one tile has it."""


@dataclass(frozen=True)
class Viewport:
    """The elements and visual features of one region of an image."""

    layout: Layout
    """In pixels relative to the viewport's top left corner."""
    style: str
    appearance: ViewportFeatures = ViewportFeatures()


def compute_regions(aspect_ratio: float, style: str) -> list[Region]:
    """Return the regions of an image's viewports, top first, at most `MAX_VIEWPORTS` of them.

    Args:
        aspect_ratio: The image's height divided by its width.
        style: Selects the viewport's aspect ratio. An unknown style is treated as "mobile".
    """
    viewport_ratio, max_screen_ratio = _VIEWPORT_ASPECT_RATIOS.get(
        style, _VIEWPORT_ASPECT_RATIOS["mobile"]
    )
    if aspect_ratio <= max_screen_ratio:
        return [FULL_REGION]
    count = min(
        math.ceil((aspect_ratio / viewport_ratio - 1) * _STEPS_PER_VIEWPORT) + 1, MAX_VIEWPORTS
    )
    height_fraction = max(viewport_ratio / aspect_ratio, 1 / count)
    return [
        (0, top, 1, min(top + height_fraction, 1))
        for top in np.linspace(0, 1 - height_fraction, count).tolist()
    ]


def extract_viewport_features(
    pixels: Pixels,
    aspect_ratio: float,
    style: str,
    detector_features: NDArray[np.float32] | None = None,
) -> list[ViewportFeatures]:
    """Return the features of each viewport of an image, top first.

    Args:
        pixels: The RGB image, which may have been resized to another aspect ratio.
        aspect_ratio: The original image's height divided by its width.
        style: The image's style.
        detector_features: The detector's feature vector, used if the image is one viewport.
    """
    features = []
    for region in compute_regions(aspect_ratio, style):
        rows = pixels[math.floor(region[1] * len(pixels)) : math.ceil(region[3] * len(pixels))]
        thumbnail = resize_image(rows, THUMBNAIL_SIDE, THUMBNAIL_SIDE)
        features.append(
            ViewportFeatures(
                region, thumbnail, detector_features if region == FULL_REGION else None
            )
        )
    return features


def build_viewport(layout: Layout, style: str, appearance: ViewportFeatures) -> Viewport:
    """Build a viewport by cropping the full image's `layout` to `appearance.region`."""
    if appearance.region != FULL_REGION:
        layout = layout.crop(*np.multiply(appearance.region, (layout.width, layout.height) * 2))
    return Viewport(layout, style, appearance)
