"""DrawnUI's noise filter. Labels extracted from a page's DOM include invisible elements."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from screenlens_training.detector.config import NoiseFilter
from screenlens_training.detector.dataset import DetectorExample

# Mean absolute Laplacian of the greyscale image, whose values are 0 to 255.
_MIN_IMAGE_EDGE_STRENGTH = 0.5
_MIN_BOX_EDGE_STRENGTH = 0.5
# An empty field's only edge is its border, which may lie just outside its box.
_BOX_MARGIN_PIXELS = 2


def filter_noisy_labels(
    examples: Iterable[DetectorExample], noise_filter: NoiseFilter
) -> Iterator[DetectorExample]:
    """Yield the examples whose images have visible edges.

    Args:
        examples: The examples to filter.
        noise_filter: "none" keeps everything, "pictures" drops blank images, and "boxes" also drops
            blank boxes and any example that loses all its boxes.
    """
    if noise_filter == "none":
        yield from examples
        return
    for example in examples:
        grey = cv2.cvtColor(example.screen.read_image(), cv2.COLOR_RGB2GRAY)
        edges = np.abs(cv2.Laplacian(grey, cv2.CV_16S))
        if edges.mean() < _MIN_IMAGE_EDGE_STRENGTH:
            continue
        if noise_filter == "boxes" and example.screen.kinds:
            boxes = (
                (example.screen.boxes + _BOX_MARGIN_PIXELS * np.array([-1, -1, 1, 1]))
                .clip(0)
                .astype(int)
            )
            crops = (edges[top:bottom, left:right] for left, top, right, bottom in boxes)
            example = example.filter_boxes(
                [crop.sum() > _MIN_BOX_EDGE_STRENGTH * crop.size for crop in crops]
            )
            if not example.screen.kinds:
                continue
        yield example
