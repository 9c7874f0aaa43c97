"""The colour metrics, all computed from one histogram of an image's distinct colours."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import screenlens_native as native
from screenlens_services.imaging.pixels import Pixels

_NOISE_COUNT_THRESHOLD = 5
"""A colour with at most this many pixels, or a cluster with this many colours, is ignored."""
_LEVELS = np.arange(256) / 255
_HUES = np.radians(359 * _LEVELS)
# Palmer and Schloss's 32 colours, each with its weighted affective valence estimate times 922.
_WAVE_SCORES = {
    "189b9a": 588, "259872": 657, "3b7db5": 682, "56c5d0": 765, "60a3d7": 922, "65be83": 598,
    "733891": 745, "7c9fc9": 767, "7e9844": 330, "81c790": 528, "85ccd0": 547, "9c4e9b": 631,
    "9f5a30": 169, "a22042": 782, "a273a7": 687, "a2953b": 0, "a4dbe4": 648, "aac2e4": 695,
    "b1c865": 311, "b3d044": 429, "b89ec7": 589, "c1e0c4": 425, "cc778d": 448, "d09a77": 361,
    "dac676": 453, "e0e799": 270, "eb2d5c": 506, "f295b9": 422, "f39133": 656, "fbc8a6": 345,
    "fce89e": 474, "fde433": 664,
}  # fmt: skip
_WAVE_COLOURS = np.frombuffer(bytes.fromhex("".join(_WAVE_SCORES)), np.uint8).reshape(-1, 3)


class ColourHistogram(NamedTuple):
    """An image's distinct colours, of shape (N, 3), and the pixel count of each."""

    colours: NDArray[np.uint8]
    counts: NDArray[np.uint32]

    @classmethod
    def from_image(cls, pixels: Pixels) -> "ColourHistogram":
        """Count the colours of an RGB image."""
        return cls(*native.count_colours(pixels.reshape(-1, 3)))


def compute_colour_metrics(histogram: ColourHistogram) -> dict[str, float]:
    """Return the colour diversity, Lab, opponent, luminance and HSV metrics, by name."""
    return (
        _compute_diversity_metrics(histogram)
        | _compute_channel_statistics(histogram)
        | _compute_hsv_metrics(histogram)
    )


def compute_wave_score(histogram: ColourHistogram) -> float:
    """Return the mean valence, from 0 to 1, of each pixel's nearest Palmer and Schloss colour."""
    nearest = native.count_nearest(*histogram, _WAVE_COLOURS)
    return float(np.average(list(_WAVE_SCORES.values()), weights=nearest)) / 922


def _compute_diversity_metrics(histogram: ColourHistogram) -> dict[str, float]:
    colours, counts = histogram
    is_frequent = counts > _NOISE_COUNT_THRESHOLD
    _, cube_counts = native.count_colours(colours // np.uint8(8), counts)
    clusters = native.cluster_colours(colours[is_frequent], counts[is_frequent])
    clusters = clusters[clusters > _NOISE_COUNT_THRESHOLD]
    return {
        "distinct_rgb": int(is_frequent.sum()),
        "static_clusters": int((cube_counts > _NOISE_COUNT_THRESHOLD).sum()),
        "dynamic_clusters": len(clusters),
        "colors_per_cluster": float(clusters.sum() / max(len(clusters), 1)),
    }


def _compute_channel_statistics(histogram: ColourHistogram) -> dict[str, float]:
    names = ("lab_l", "lab_a", "lab_b", "red_green", "yellow_blue", "luminance")
    metrics: dict[str, float] = {}
    for name, (mean, deviation) in zip(names, native.spread_of_colours(*histogram), strict=True):
        metrics |= {f"{name}_mean": mean, f"{name}_std": deviation}
    del metrics["luminance_mean"]
    for statistic in ("mean", "std"):
        components = metrics[f"red_green_{statistic}"], metrics[f"yellow_blue_{statistic}"]
        metrics[f"opponent_{statistic}"] = math.hypot(*components)
    return metrics | {"colorfulness": metrics["opponent_std"] + 0.3 * metrics["opponent_mean"]}


def _compute_hsv_metrics(rgb_histogram: ColourHistogram) -> dict[str, float]:
    hsv = np.asarray(Image.fromarray(rgb_histogram.colours[None]).convert("HSV"))[0]
    colours, counts = native.count_colours(hsv, rgb_histogram.counts)
    pixel_count = int(counts.sum())
    hue, saturation, value = (np.bincount(levels, counts, 256) for levels in colours.T)
    mean_angle = math.atan2(np.sum(hue * np.sin(_HUES)), np.sum(hue * np.cos(_HUES)))
    metrics = {
        "hue_mean": math.degrees(mean_angle) % 360,
        "distinct_hsv": int((counts > _NOISE_COUNT_THRESHOLD).sum()),
    }
    for name, histogram in (("saturation", saturation), ("value", value)):
        fractions = histogram / pixel_count
        metrics[f"{name}_mean"] = mean = float(np.sum(fractions * _LEVELS))
        metrics[f"{name}_std"] = math.sqrt(np.sum(fractions * (_LEVELS - mean) ** 2))
    for name, histogram in (("hues", hue), ("saturations", saturation), ("values", value)):
        metrics[f"distinct_{name}"] = int((histogram > pixel_count // 1000).sum())
    return metrics
