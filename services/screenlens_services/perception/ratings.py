"""The ratings model: for each rating scale, a linear model of appearance features and metrics."""

import io
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screenlens.common.errors import Unusable
from screenlens_services.runtime.model_files import ModelFile

Floats = NDArray[np.float32]

FORMAT_VERSION = 1
MIN_RATING, MAX_RATING = 1, 7
PERCENTILE_LEVELS = np.linspace(0, 100, 101)
"""The percentiles at which a distribution is stored."""
_NORMAL_QUANTILES = [
    NormalDist().inv_cdf(level / 100) for level in PERCENTILE_LEVELS.clip(0.25, 99.75)
]
_MAX_Z_SCORE = 4
_DRIVER_COUNT = 5
_STYLE_PLURALS = {"web": "desktop web pages", "mobile": "phone screens", "sketch": "sketches"}
_STYLE_SINGULARS = {"web": "a desktop page", "mobile": "a phone screen", "sketch": "a sketch"}


class Rating(NamedTuple):
    """A predicted mean rating from 1 to 7, with its 90% prediction interval (`low`, `high`).

    `percentile` is its rank among the rated pages. `drivers` are the metrics that contribute most,
    each with its effect in scale points.
    """

    value: float
    low: float
    high: float
    percentile: float
    drivers: list[tuple[str, float]]


@dataclass(frozen=True)
class RatingsModel:
    """The arrays of ratings.npz. The field names are its keys, so they must not change.

    In the shapes below, S is the number of scales, F of features, and L of `PERCENTILE_LEVELS`.
    """

    appearance: NDArray[np.str_]
    """The fingerprint of the appearance encoder that it was trained with."""
    scales: NDArray[np.str_]
    metrics: NDArray[np.str_]
    """The names of the metrics that are features."""
    metric_levels: Floats
    """(len(metrics), L): the quantiles that convert each metric to a normal score."""
    centre: Floats
    spread: Floats
    weights: Floats
    """(S, F), for features standardised by `centre` and `spread`."""
    bias: Floats
    errors: Floats
    """(S, 2): the 5th and 95th percentiles of the true rating minus its validation prediction."""
    blind_errors: Floats
    """As `errors`, for a baseline that predicts the mean rating."""
    effects: Floats
    """(S, len(metrics)): a linear surrogate of the scores that uses only the metrics."""
    page_scores: Floats
    """(S, L): the quantiles of the rated pages' scores."""
    all_metrics: NDArray[np.str_]
    page_metrics: Floats
    """(len(all_metrics), L): the quantiles of the rated pages' metrics."""
    styles: NDArray[np.str_]
    strangest: Floats
    """The outlier score above which an image is out of distribution."""
    seen: NDArray[np.uint64]
    """Digests of the training images."""

    @classmethod
    def from_file(cls, file: ModelFile) -> "RatingsModel":
        """Load ratings.npz. Raises `Unusable` if it is damaged or has a later format."""
        try:
            arrays = np.load(io.BytesIO(file.content))
            if arrays["format"] > FORMAT_VERSION:
                raise Unusable(f"{file.path} is from a later version of Screenlens")
            return cls(**{field.name: arrays[field.name] for field in fields(cls)})
        except (ValueError, LookupError, EOFError, zipfile.BadZipFile):
            raise Unusable(f"{file.path} is damaged, or is not a Screenlens model") from None

    def to_bytes(self) -> bytes:
        """Serialize the model as the contents of ratings.npz."""
        file = io.BytesIO()
        np.savez(file, format=FORMAT_VERSION, **vars(self))
        return file.getvalue()

    def predict_ratings(
        self, appearance: Floats, metrics: Mapping[str, float], style: str
    ) -> tuple[dict[str, Rating], str]:
        """Predict a screen's rating on each scale.

        Args:
            appearance: The output of `AppearanceEncoder.extract_features`.
            metrics: The metrics of the screen's `ViewportCrop`.
            style: "mobile", "web" or "sketch".

        Returns:
            The ratings by scale, and why the screen is out of distribution, or "" if it is not.
        """
        normal_scores = compute_normal_scores(
            [metrics[name] for name in self.metrics], self.metric_levels
        )
        features = compute_z_scores(
            np.concatenate([appearance, normal_scores]), self.centre, self.spread
        )
        outlier_ratio = float(compute_outlier_score(features) / self.strangest)
        reason = self._get_out_of_distribution_reason(style, metrics["elements"], outlier_ratio)
        # Shrink an outlier's prediction, which a linear model would extrapolate off the scale.
        values = self.bias + (self.weights * features).sum(axis=1) / max(outlier_ratio, 1)
        errors = self.blind_errors if reason else self.errors
        ratings = {}
        for row, scale in enumerate(self.scales.tolist()):
            value = np.clip(values[row], MIN_RATING, MAX_RATING)
            low, high = np.clip(value + errors[row], MIN_RATING, MAX_RATING).tolist()
            effects = zip(
                self.metrics.tolist(), (self.effects[row] * normal_scores).tolist(), strict=True
            )
            drivers = sorted(effects, key=lambda driver: -abs(driver[1]))[:_DRIVER_COUNT]
            percentile = _compute_percentile(value, self.page_scores[row])
            ratings[scale] = Rating(float(value), low, high, percentile, drivers)
        return ratings, reason

    def compute_percentiles(self, metrics: Mapping[str, float]) -> dict[str, float]:
        """Return each metric's percentile, from 0 to 100, among the rated pages."""
        quantiles = dict(zip(self.all_metrics.tolist(), self.page_metrics, strict=True))
        return {
            name: _compute_percentile(value, quantiles[name]) for name, value in metrics.items()
        }

    def _get_out_of_distribution_reason(
        self, style: str, element_count: float, outlier_ratio: float
    ) -> str:
        rated_styles = " and ".join(
            _STYLE_PLURALS[rated_style] for rated_style in self.styles.tolist()
        )
        if not element_count:
            reason = "shows no interface"
        elif style not in self.styles:
            reason = f"is {_STYLE_SINGULARS[style]}"
        elif self.compute_percentiles({"elements": element_count + 1})["elements"] == 0:
            reason = "has fewer elements than any of them"
        elif outlier_ratio > 1:
            reason = "looks like hardly any of them"
        else:
            return ""
        return f"the ratings are of {rated_styles}, and this {reason}"


def compute_normal_scores(metrics: Iterable[float], quantiles: Floats) -> Floats:
    """Map each metric to a standard normal score by its rank, since some have long tails.

    Args:
        metrics: One value per metric.
        quantiles: Each metric's values at `PERCENTILE_LEVELS`.
    """
    percentiles = [
        _compute_percentile(value, metric_quantiles)
        for value, metric_quantiles in zip(metrics, quantiles, strict=True)
    ]
    return np.interp(percentiles, PERCENTILE_LEVELS, _NORMAL_QUANTILES).astype(np.float32)


def compute_z_scores(features: Floats, mean: Floats, std: Floats) -> Floats:
    """Standardise `features`, and clip them to 4 standard deviations."""
    return ((features - mean) / std).clip(-_MAX_Z_SCORE, _MAX_Z_SCORE)


def compute_outlier_score(z_scores: Floats) -> Floats:
    """Return the root mean square of `z_scores` along the last axis."""
    distance: Floats = np.sqrt(np.square(z_scores).mean(axis=-1))
    return distance


def _compute_percentile(value: float, quantiles: Floats) -> float:
    """Interpolate the percentile of `value`. Tied quantiles give their midpoint."""
    value = float(np.float32(value))
    upper, lower = (
        np.interp(value, quantiles, PERCENTILE_LEVELS),
        np.interp(-value, -quantiles[::-1], PERCENTILE_LEVELS[::-1]),
    )
    return float(upper + lower) / 2
