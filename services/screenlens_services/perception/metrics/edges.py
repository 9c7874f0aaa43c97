"""The edge metrics. A single Canny pass finds the edges at all eight thresholds."""

import cv2
import numpy as np
from PIL import Image

import screenlens_native as native
from screenlens_services.imaging.pixels import Pixels

# (low, high): Canny's high threshold at each tenth of 255, and its low one at 0.4 times that.
_THRESHOLD_STEPS = [(102 * tenth // 10, 255 * tenth // 10) for tenth in range(1, 8)]
_DEFAULT_THRESHOLDS = (28, 68)
_THRESHOLDS = sorted([*_THRESHOLD_STEPS, _DEFAULT_THRESHOLDS])


def compute_edge_metrics(pixels: Pixels) -> dict[str, float]:
    """Return edge density, figure-ground contrast, pixel symmetry and edge congestion."""
    # Pillow's greyscale: OpenCV's rounds a few pixels differently, changing symmetry by up to 1%.
    blurred = cv2.GaussianBlur(np.asarray(Image.fromarray(pixels).convert("L")), (0, 0), 2)
    grades, counts = native.grade_edges(np.asarray(blurred, np.uint8), _THRESHOLDS)
    default_index = _THRESHOLDS.index(_DEFAULT_THRESHOLDS)
    density = counts.pop(default_index) / grades.size
    lost_counts = -np.diff(counts)
    weights = 1 - np.arange(len(lost_counts)) / len(lost_counts)
    mirrored_count, keypoint_count = native.count_mirrored(grades, default_index + 1)
    congested_count, contour_count = native.count_crowded(pixels)
    return {
        "edge_density": density,
        "figure_ground_contrast": float(np.sum(lost_counts * weights) / max(lost_counts.sum(), 1)),
        "pixel_symmetry": mirrored_count / keypoint_count * grades.size / (4 * (keypoint_count - 1))
        if keypoint_count > 1
        else 0,
        "edge_congestion": congested_count / max(contour_count, 1),
    }
