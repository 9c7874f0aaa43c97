"""Texture features of a screen: statistics of two networks' layers, not trained on ratings."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from screenlens_services.core.instrumentation import time_stage
from screenlens_services.imaging.pixels import Pixels
from screenlens_services.imaging.resize import resize_image
from screenlens_services.perception.viewport_crop import LANDSCAPE_SIZE, PORTRAIT_SIZE
from screenlens_services.runtime.device import CPU, Device
from screenlens_services.runtime.model_files import ModelFile
from screenlens_services.runtime.network import Network
from screenlens_services.runtime.spec import ModelSpec

_CROP_FRACTION = 0.06
_SPEC = ModelSpec(
    "appearance",
    profiles=[
        {
            "96*rows": (LANDSCAPE_SIZE[1], LANDSCAPE_SIZE[1], PORTRAIT_SIZE[1]),
            "96*columns": (PORTRAIT_SIZE[0], LANDSCAPE_SIZE[0], LANDSCAPE_SIZE[0]),
        },
    ],
)


class AppearanceEncoder:
    """Runs appearance.onnx, whose output is an input of `RatingsModel`."""

    def __init__(self, file: ModelFile, device: Device = CPU) -> None:
        self._network = Network(file, _SPEC, device)
        self.fingerprint = file.fingerprint
        self.blocks: dict[str, list[int]] = self._network.settings["blocks"]
        """For each network in turn, the length of each of its statistics."""

    @time_stage("rate")
    def extract_features(self, pixels: Pixels) -> NDArray[np.float32]:
        """Return the mean features of an RGB image and of a cropped, mirrored copy.

        This test-time augmentation makes the features more stable than a single pass.
        """
        height, width = pixels.shape[:2]
        margin = round(width * _CROP_FRACTION / 2)
        cropped = resize_image(
            pixels[: round(height * (1 - _CROP_FRACTION)), margin:-margin], width, height
        )
        return (self.run_network(pixels) + self.run_network(cast(Pixels, cv2.flip(cropped, 1)))) / 2

    def run_network(self, pixels: Pixels) -> NDArray[np.float32]:
        """Return the feature vector of an RGB image of `LANDSCAPE_SIZE` or `PORTRAIT_SIZE`."""
        features: NDArray[np.float32] = self._network.run(pixels[None])[0][0]
        return features
