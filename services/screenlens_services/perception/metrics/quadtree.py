"""Ngo's balance, symmetry and equilibrium, computed on the leaves of a quadtree.

The formulas are AIM's, so that the values match the published ones. Comments note where they differ
from Ngo's.
"""

import numpy as np
from numpy.typing import NDArray

import screenlens_native as native
from screenlens_services.imaging.pixels import Pixels

_FloatArray = NDArray[np.float64]


def compute_quadtree_metrics(pixels: Pixels) -> dict[str, float]:
    """Return the balance, symmetry, equilibrium and leaf count of an RGB image's quadtree."""
    leaves = native.quadtree_leaves(pixels).astype(np.float64)
    corners, sizes, image_size = (
        leaves[:, :2].T,
        leaves[:, 2:].T,
        np.array(pixels.shape[1::-1], float),
    )
    return {
        "quadtree_balance": _compute_balance(corners, sizes, image_size[:, None] // 2),
        "quadtree_symmetry": _compute_symmetry(corners, sizes, image_size[:, None] // 2),
        "quadtree_equilibrium": _compute_equilibrium(corners, sizes, image_size),
        "quadtree_leaves": len(leaves),
    }


def _compute_balance(corners: _FloatArray, sizes: _FloatArray, centre: _FloatArray) -> float:
    # A leaf that starts at the centre counts as before it, and its moment arm uses the other axis.
    moments = np.abs((corners + sizes // 2)[::-1] - centre) * sizes.prod(axis=0)
    beyond = corners > centre
    before, after = (moments * ~beyond).sum(axis=1), (moments * beyond).sum(axis=1)
    return float(1 - np.mean(np.abs(before - after) / np.maximum(before, after).clip(1)))


def _compute_symmetry(corners: _FloatArray, sizes: _FloatArray, centre: _FloatArray) -> float:
    quadrants = (corners[0] > centre[0]) + 2 * (corners[1] >= centre[1])
    offsets_x, offsets_y = np.abs(corners + sizes // 2 - centre)
    features = (
        offsets_x,
        offsets_y,
        *sizes,
        offsets_y // offsets_x.clip(1),
        np.hypot(offsets_x, offsets_y),
    )
    totals = np.array([np.bincount(quadrants, feature, 4) for feature in features], float)
    totals /= totals.max(axis=1, keepdims=True).clip(1)
    # Except for the distance, only the quadrant with the maximum total is non-zero.
    totals[:-1] //= 1
    # The six pairs of quadrants cover the two reflections and the 180-degree rotation.
    first, second = np.triu_indices(4, 1)
    return float(1 - np.abs(totals[:, first] - totals[:, second]).mean())


def _compute_equilibrium(
    corners: _FloatArray, sizes: _FloatArray, image_size: _FloatArray
) -> float:
    # The horizontal moment arm is used for both axes.
    arm = np.average(
        np.abs(corners[0] + sizes[0] / 2 - image_size[0] / 2), weights=sizes.prod(axis=0)
    )
    return float(1 - np.mean(2 * arm / image_size) / len(corners[0]))
