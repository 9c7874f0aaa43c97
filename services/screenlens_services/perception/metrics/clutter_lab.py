"""The CIELAB variant that Rosenholtz's feature congestion and subband entropy use."""

import cv2
import numpy as np
from numpy.typing import NDArray

from screenlens_services.imaging.pixels import Pixels

Plane = NDArray[np.float32]

_SRGB_LEVELS = np.arange(256) / 255
_LINEAR_LEVELS = np.where(
    _SRGB_LEVELS > 0.04045, ((_SRGB_LEVELS + 0.055) / 1.055) ** 2.4, _SRGB_LEVELS / 12.92
)
# Rosenholtz's code has a white point of 100 but pixel values up to 1, so L reaches only 9. The
# published weights were fitted to that scale.
_TO_XYZ = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
) / [[95.047], [100], [108.833]]
_TO_LAB = np.array([[0, 116, 0], [500, -500, 0], [0, 200, -200]], np.float32)
_KNEE, _SLOPE = 0.008856, 7.787
_CHUNK_PIXELS = 2**15


def convert_to_clutter_lab(pixels: Pixels) -> Plane:
    """Convert an sRGB uint8 image to float32 L, a and b planes, of shape (3, height, width)."""
    lab = np.empty((3, *pixels.shape[:2]), np.float32)
    rows, linear = max(1, _CHUNK_PIXELS // pixels.shape[1]), _LINEAR_LEVELS.astype(np.float32)
    for top in range(0, len(pixels), rows):
        xyz = cv2.transform(cv2.LUT(pixels[top : top + rows], linear), _TO_XYZ)
        # Subtract the offset 16/116 from all three channels: it would cost a and b their precision.
        response = np.where(xyz >= _KNEE, np.cbrt(xyz) - 16 / 116, _SLOPE * xyz)
        lab[:, top : top + rows] = cv2.transform(response, _TO_LAB).transpose(2, 0, 1)
    return lab
