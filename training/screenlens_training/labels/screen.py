"""An image file and its labelled elements."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from screenlens.common.errors import InvalidInput
from screenlens_services.imaging.pixels import Pixels
from screenlens_training.common.image_io import read_image


@dataclass(frozen=True)
class LabelledScreen:
    """An image's path, its size after EXIF rotation, and the kind and box of each element."""

    path: Path
    width: int
    height: int
    kinds: tuple[str, ...]
    boxes: NDArray[np.float32]
    """Shape (n, 4): left, top, right, bottom in pixels."""
    vocabulary: frozenset[str] = frozenset()
    """Every kind that the dataset declares, whether or not it has a box."""
    style: str = ""
    source: str = ""
    scale: float = 0
    """Image pixels per CSS pixel or dp. 0 if unknown."""

    def read_image(self) -> Pixels:
        """Decode the image, raising `InvalidInput` if its size differs from the labels'."""
        pixels = read_image(self.path)
        if pixels.shape[:2] != (self.height, self.width):
            raise InvalidInput(
                f"{self.path} is {pixels.shape[1]} x {pixels.shape[0]} when upright, "
                f"and its labels are for {self.width} x {self.height}"
            )
        return pixels
