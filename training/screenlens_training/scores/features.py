"""Extraction of the ratings model's input features from images."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import simplejpeg
from numpy.typing import NDArray

from screenlens.common.limits import DEFAULT_MIN_SCORE
from screenlens.common.metric_names import METRIC_DESCRIPTIONS
from screenlens_services.detector.model import DetectorModel
from screenlens_services.perception.appearance import AppearanceEncoder
from screenlens_services.perception.compute_metrics import compute_metrics
from screenlens_services.perception.ratings import Floats
from screenlens_services.perception.viewport_crop import ViewportCrop
from screenlens_services.runtime.cpu_quota import count_usable_cores
from screenlens_training.common.image_io import read_image

log = logging.getLogger(__name__)

_JPEG_QUALITY = 60
_IMAGES_PER_LOG_MESSAGE = 50


@dataclass(frozen=True)
class RatingFeatures:
    """The features of a list of images. Each array has one row per image."""

    styles: NDArray[np.str_]
    metrics: Floats
    """A column per METRIC_DESCRIPTIONS entry. Slow metrics are NaN unless requested."""
    appearance: Floats
    jpeg_appearance: Floats
    """The appearance features of a JPEG-compressed copy."""

    def __getitem__(self, rows: NDArray[np.bool_]) -> "RatingFeatures":
        return RatingFeatures(**{name: array[rows] for name, array in vars(self).items()})

    def select_metrics(self, names: Sequence[str]) -> Floats:
        """Return the columns of `metrics` for `names`, in that order."""
        return self.metrics[:, [list(METRIC_DESCRIPTIONS).index(name) for name in names]]


def extract_features(
    image_paths: Sequence[Path],
    detector: DetectorModel,
    appearance: AppearanceEncoder,
    include_slow_metrics: bool,
) -> RatingFeatures:
    """Compute the style, metrics and appearance features of each image's first viewport."""
    rows = []
    with ThreadPoolExecutor(count_usable_cores()) as threads:
        for count, path in enumerate(image_paths, 1):
            pixels = read_image(path)
            detection = detector.detect_elements(pixels, DEFAULT_MIN_SCORE)
            crop = ViewportCrop.from_image(pixels, detection.layout, detection.style)
            metrics = compute_metrics(
                crop.resize_for_metrics(), crop.layout, threads, include_slow_metrics
            ).metrics
            jpeg = simplejpeg.encode_jpeg(crop.pixels, _JPEG_QUALITY, colorsubsampling="420")
            appearances = map(
                appearance.extract_features, (crop.pixels, simplejpeg.decode_jpeg(jpeg))
            )
            metric_row = np.array(
                [metrics.get(name, np.nan) for name in METRIC_DESCRIPTIONS], np.float32
            )
            rows.append((detection.style, metric_row, *appearances))
            if count % _IMAGES_PER_LOG_MESSAGE == 0:
                log.info("measured %d of %d images", count, len(image_paths))
    return RatingFeatures(*map(np.array, zip(*rows, strict=True)))
