"""The recogniser's input format, which serving and training share."""

import cv2
import numpy as np
from numpy.typing import NDArray

GreyImage = NDArray[np.uint8]

LINE_HEIGHT = 32
COLUMNS_PER_STEP = 4
"""The network predicts one CTC time step for this many columns."""
SEPARATOR_WIDTH = 8
"""The minimum number of padding columns between two lines of a strip."""
PADDING_VALUE = 128
SECOND_PASS_STRETCH = 1.25
"""Widens a line that is read again, because stacked marks each need a time step."""

_MIN_LUMA_RANGE = 48


def convert_to_grey(image: NDArray[np.uint8]) -> GreyImage:
    """Return an RGB crop's luma, or its highest-contrast channel if the luma is nearly uniform."""
    luma = np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8)
    luma_range = int(np.ptp(luma))
    if luma_range >= _MIN_LUMA_RANGE:
        return luma
    channel = max(cv2.split(image), key=np.ptp)
    return np.asarray(channel, np.uint8) if np.ptp(channel) > 2 * luma_range else luma


def normalise_line(crop: GreyImage, max_width: int, stretch: float = 1) -> GreyImage:
    """Resize `crop` to LINE_HEIGHT rows and stretch its values to 0-255.

    The width keeps the aspect ratio, multiplied by `stretch`, up to `max_width`.
    """
    height, width = crop.shape
    new_width = min(max(round(width * stretch * LINE_HEIGHT / height), COLUMNS_PER_STEP), max_width)
    interpolation = cv2.INTER_AREA if height > LINE_HEIGHT else cv2.INTER_LINEAR
    resized = cv2.resize(crop, (new_width, LINE_HEIGHT), interpolation=interpolation)
    return np.asarray(cv2.normalize(resized, resized, 0, 255, cv2.NORM_MINMAX), np.uint8)
