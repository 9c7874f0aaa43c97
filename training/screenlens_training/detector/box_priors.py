"""Box priors computed from the labels. Most UI boxes are wider than generic priors assume."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from screenlens_services.detector import grid
from screenlens_training.detector.dataset import DetectorExample


def compute_input_box_sizes(examples: Sequence[DetectorExample]) -> NDArray[np.float64]:
    """Return every box's width and height in network input pixels, with shape (n, 2)."""
    sizes = [
        (example.screen.boxes[:, 2:] - example.screen.boxes[:, :2]) * example.input_scale
        for example in examples
    ]
    return np.vstack(sizes, dtype=np.float64).clip(1)


def compute_median_offsets(
    examples: Sequence[DetectorExample], kinds: Sequence[str]
) -> NDArray[np.float32]:
    """Return the offsets, of shape (len(kinds), 4), that decode to each kind's median box."""
    sizes = compute_input_box_sizes(examples)
    box_kinds = np.array([kind for example in examples for kind in example.screen.kinds])
    strides = np.array(grid.STRIDES)[np.digitize(sizes.min(axis=1), [64, 192])]
    half_sizes = sizes / 2 / strides[:, None]
    medians = [
        np.median(half_sizes[box_kinds == kind] if kind in box_kinds else half_sizes, axis=0)
        for kind in kinds
    ]
    return np.tile(np.sqrt(np.array(medians, np.float32) + 0.25) - 0.5, 2)


def compute_anchor_shapes(
    examples: Sequence[DetectorExample],
) -> tuple[tuple[tuple[int, ...], ...], tuple[float, ...]]:
    """Return two anchor sizes for each of three levels, and four height/width ratios.

    Both are quantiles of the labelled boxes.
    """
    sizes = compute_input_box_sizes(examples)
    sides = np.quantile(np.sqrt(sizes.prod(axis=1)), [0.1, 0.35, 0.6, 0.8, 0.92, 0.98])
    ratios = np.quantile(sizes[:, 1] / sizes[:, 0], [0.1, 0.35, 0.6, 0.9])
    return tuple(map(tuple, sides.reshape(3, 2).astype(int).tolist())), tuple(ratios.tolist())
