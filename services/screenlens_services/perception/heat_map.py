"""Renders a feature congestion map as a PNG."""

import io

import cv2
import numpy as np
from PIL import Image

from screenlens.common.limits import MAX_PREVIEW_SIDE
from screenlens_services.imaging.resize import resize_to_fit
from screenlens_services.perception.metrics.clutter_lab import Plane

_LEVELS_PER_UNIT = 16
_MAX_WIDTH = 2048


def render_heat_map_png(congestion: Plane) -> bytes:
    """Return a palette PNG in which a pixel's index is 16 times its congestion, for any image."""
    levels = np.asarray(cv2.convertScaleAbs(congestion, alpha=_LEVELS_PER_UNIT), np.uint8)
    image = Image.fromarray(resize_to_fit(levels, _MAX_WIDTH, MAX_PREVIEW_SIDE))
    colours = cv2.applyColorMap(np.arange(256, dtype=np.uint8), cv2.COLORMAP_INFERNO)
    image.putpalette(colours.reshape(256, 3)[:, ::-1].tobytes())
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=1)
    return file.getvalue()
