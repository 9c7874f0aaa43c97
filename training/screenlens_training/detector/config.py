"""Detector training options. Most follow the winners of DrawnUI (ImageCLEF 2021)."""

from dataclasses import dataclass
from typing import Literal

DetectorArchitecture = Literal["screenlens", "ssd-mobilenet", "faster-rcnn"]
NoiseFilter = Literal["none", "pictures", "boxes"]


@dataclass(frozen=True)
class Recipe:
    """Training configuration.

    Its repr is part of the run fingerprint: renaming the class or a field invalidates existing
    checkpoints.
    """

    architecture: DetectorArchitecture = "screenlens"
    noise_filter: NoiseFilter = "none"
    """Drop images, or also boxes, with almost no edges: they label invisible elements."""
    relative_resize: bool = True
    """Randomly vary each image's scale around its inference scale."""
    cutout: bool = False
    greyscale: bool = False
    """Convert images to greyscale, in training and at inference."""
    box_shapes: bool = True
    """Initialise anchors, or new kinds' box offsets, from the labelled boxes."""
    megapixels: float = 1.4
    """The area of a step's crops at the working size. First looks add about a tenth."""
    learns_geometry: bool = False
    """Whether the network has the `zoom` and `rotations` outputs."""

    @property
    def from_scratch_learning_rate(self) -> float:
        """The learning rate from ImageNet weights. Faster R-CNN's dense layers need a low one."""
        return 2e-4 if self.architecture == "faster-rcnn" else 1e-3
