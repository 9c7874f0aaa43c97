"""Feature congestion (Rosenholtz, Li and Nakano 2007).

It measures the local variability of colour, contrast and orientation around each pixel.
"""

import math
from collections.abc import Iterator
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

import screenlens_native as native
from screenlens_services.perception.metrics.clutter_lab import Plane

_Taps = NDArray[np.float64]

_SCALE_COUNT = 3
_COLOUR_NOISE = (0.0007**2, 0.1**2, 0.05**2)
_ORIENTATION_NOISE = (0.001, 0.001)
_WEIGHTS = (1 / 0.2088, 1 / 0.0660, 1 / 0.0269)
_UPSAMPLING_TAPS = np.array([0.05, 0.25, 0.4, 0.25, 0.05])
# Processing in strips bounds the memory. The overlap exceeds the filters' combined radius.
_STRIP_ROWS, _STRIP_OVERLAP_ROWS = 2048, 192


def _build_gaussian_taps(radius: int, sigma: float, centre: float = 0) -> _Taps:
    taps = np.exp(-((np.arange(-radius, radius + 1) - centre) ** 2) / (2 * sigma**2))
    return cast(_Taps, taps / taps.sum())


def _build_oriented_filter(angle_degrees: float) -> list[tuple[_Taps, _Taps]]:
    """Return a difference of three offset Gaussians, as a sum of separable (x, y) filters."""
    if angle_degrees % 90 == 0:
        smoothing = _build_gaussian_taps(6, 2)
        second_derivative = (
            2 * smoothing - _build_gaussian_taps(6, 2, 2) - _build_gaussian_taps(6, 2, -2)
        )
        return [(second_derivative, smoothing) if angle_degrees else (smoothing, second_derivative)]
    x, y = 2 * math.sin(math.radians(angle_degrees)), 2 * math.cos(math.radians(angle_degrees))
    return [
        (weight * _build_gaussian_taps(6, 2, side * x), _build_gaussian_taps(6, 2, side * y))
        for side, weight in ((-1, -1), (0, 2), (1, -1))
    ]


_ORIENTED_FILTERS = [_build_oriented_filter(angle) for angle in (0, 90, 45, -45)]
# Upsampling by 2, smoothing twice and downsampling by 2 combine into this single filter.
_POOLING_TAPS = 2 * np.convolve(_build_gaussian_taps(4, 1.75), _build_gaussian_taps(4, 1.75))[::2]
_NARROW_WINDOW_TAPS, _WIDE_WINDOW_TAPS = (
    _build_gaussian_taps(6, 3).tolist(),
    _build_gaussian_taps(28, 14).tolist(),
)


def compute_congestion_map(lab: Plane) -> Plane:
    """Return the (height, width) congestion map of `convert_to_clutter_lab`'s output."""
    height = lab.shape[1]
    congestion = np.empty(lab.shape[1:], np.float32)
    for top in range(0, height, _STRIP_ROWS):
        overlap = min(top, _STRIP_OVERLAP_ROWS)
        strip = _compute_strip_congestion(
            lab[:, top - overlap : top + _STRIP_ROWS + _STRIP_OVERLAP_ROWS]
        )
        congestion[top : top + _STRIP_ROWS] = strip[overlap : overlap + _STRIP_ROWS]
    return congestion


def _compute_strip_congestion(lab: Plane) -> Plane:
    height, width = lab.shape[1:]
    planes = list(lab)
    maxima = list(_iter_feature_variability(planes))
    for scale in range(1, _SCALE_COUNT):
        planes = [cast(Plane, 2 * cv2.pyrDown(plane)) for plane in planes]
        for maximum, variability in zip(maxima, _iter_feature_variability(planes), strict=True):
            for _ in range(scale):
                variability = _resize_double(variability)
            np.maximum(maximum, variability[:height, :width], out=maximum)
    return cast(
        Plane, sum(weight * maximum for weight, maximum in zip(_WEIGHTS, maxima, strict=True))
    )


def _iter_feature_variability(lab: list[Plane]) -> Iterator[Plane]:
    """Yield the local variability of colour, contrast and orientation.

    Each is the side of a cube with the volume of that feature's covariance ellipsoid.
    """
    lightness = lab[0]
    yield np.sqrt(np.cbrt(native.local_covariance(lab, _COLOUR_NOISE, _NARROW_WINDOW_TAPS)))
    inner, outer = (
        _blur_plane(lightness, _build_gaussian_taps(3, sigma)) for sigma in (0.71, 1.14)
    )
    yield np.sqrt(native.local_covariance([np.abs(inner - outer)], [0], _NARROW_WINDOW_TAPS))
    horizontal, vertical, rising, falling = (
        _compute_oriented_energy(lightness, oriented_filter)
        for oriented_filter in _ORIENTED_FILTERS
    )
    total = horizontal + vertical + rising + falling + 1
    angles = [(horizontal - vertical) / total, (rising - falling) / total]
    yield np.sqrt(np.sqrt(native.local_covariance(angles, _ORIENTATION_NOISE, _WIDE_WINDOW_TAPS)))


def _compute_oriented_energy(lightness: Plane, oriented_filter: list[tuple[_Taps, _Taps]]) -> Plane:
    response, *other_responses = (
        _apply_separable_filter(lightness, taps_x, taps_y) for taps_x, taps_y in oriented_filter
    )
    for part in other_responses:
        response += part
    return _blur_plane(np.square(response, out=response), _POOLING_TAPS)


def _blur_plane(plane: Plane, taps: _Taps) -> Plane:
    return _apply_separable_filter(plane, taps, taps)


def _apply_separable_filter(plane: Plane, taps_x: _Taps, taps_y: _Taps) -> Plane:
    return cast(Plane, cv2.sepFilter2D(plane, -1, taps_x, taps_y))


def _resize_double(plane: Plane) -> Plane:
    """Upsample by 2 with no gain correction, so each coarser scale has a quarter of the weight."""
    zero_stuffed = np.zeros((2 * len(plane), 2 * plane.shape[1]), np.float32)
    zero_stuffed[::2, ::2] = plane
    return _blur_plane(zero_stuffed, _UPSAMPLING_TAPS)
