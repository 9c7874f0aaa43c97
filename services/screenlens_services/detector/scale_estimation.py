"""Turns the network's zoom predictions into an image's scale and device class."""

import math
from collections.abc import Sequence

from screenlens.common.limits import MAX_SCALE, MIN_SCALE

_DENSITY_PRIORS = {
    "mobile": {1: 1, 1.5: 0.4, 2: 1, 2.625: 0.8, 2.75: 0.4, 3: 1, 3.5: 0.4, 4: 0.3},
    "web": {1: 1, 1.25: 0.5, 1.5: 0.6, 2: 1, 3: 0.3},
}
"""The relative frequency of the common scales, by style."""
_UNCOMMON_SCALE_PRIOR = 0.2
"""The posterior below which a common scale is rejected. Its maximum is the scale's prior."""
_LOG_ERROR_STD = 0.12
_UNCOMMON_STEPS_PER_OCTAVE = 12
_LAST_ESTIMATE_WEIGHT = 0.7
_MIN_TABLET_SIDE_DP = 600


def combine_estimates(estimates: Sequence[float], style: str) -> float:
    """Return an image's scale, given the estimate of each pass in order.

    The last pass has most weight, since it is nearest to the zoom that the network knows best. The
    result is the most probable common density or, if none is near, a value on a logarithmic grid.
    So small changes to an image rarely change it.

    Args:
        estimates: Image pixels per CSS pixel or dp. At least one.
        style: "mobile" or "web", which selects the common densities.
    """
    log_scale = math.log(estimates[-1])
    if len(estimates) > 1:
        log_scale += (1 - _LAST_ESTIMATE_WEIGHT) * (math.log(estimates[-2]) - log_scale)
    posterior, density = max(
        (prior * math.exp(-(((log_scale - math.log(density)) / _LOG_ERROR_STD) ** 2) / 2), density)
        for density, prior in _DENSITY_PRIORS[style].items()
    )
    if posterior > _UNCOMMON_SCALE_PRIOR:
        return density
    step = math.log(2) / _UNCOMMON_STEPS_PER_OCTAVE
    return min(max(round(math.exp(round(log_scale / step) * step), 2), MIN_SCALE), MAX_SCALE)


def classify_device(style: str, short_side: float, scale: float) -> str:
    """Return "phone", "tablet" or "desktop", or "" for a sketch.

    Args:
        style: The image's style.
        short_side: The screen's shorter side, in image pixels.
        scale: Image pixels per CSS pixel or dp, or 0 if unknown.
    """
    if style == "mobile":
        return "tablet" if scale and short_side / scale >= _MIN_TABLET_SIDE_DP else "phone"
    return "desktop" if style == "web" else ""
