"""The in-memory representation of an image."""

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
"""An upright, opaque sRGB image of shape (height, width, 3)."""
