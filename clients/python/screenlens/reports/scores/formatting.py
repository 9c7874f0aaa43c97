"""Extracts named values from a `ScoreResponse`, and formats them as text."""

from typing import NamedTuple

from screenlens.common.metric_names import METRIC_DESCRIPTIONS, SCALES
from screenlens.v1.common_pb2 import Score
from screenlens.v1.gateway_pb2 import ScoreResponse

SCORE_NAMES = {
    f"{scale}_{field}".removesuffix("_value"): (scale, field)
    for scale in SCALES
    for field in ("value", "low", "high", "percentile")
}
"""Maps a column name, such as "complexity_low", to its scale and its `Score` field."""


class ScoreResult(NamedTuple):
    """The response or the error message for one input."""

    file: str
    response: ScoreResponse | None = None
    error: str = ""


def extract_values(response: ScoreResponse) -> dict[str, float]:
    """Return the scores, rounded to four decimals, and the metrics, keyed by column name."""
    scores = {
        name: round(getattr(response.scores[scale], field), 4)
        for name, (scale, field) in SCORE_NAMES.items()
        if scale in response.scores
    }
    return scores | {
        name: response.metrics[name] for name in METRIC_DESCRIPTIONS if name in response.metrics
    }


def format_number(value: float, sign: str = "") -> str:
    """Format an integer in full, and any other number with two decimals, or four below 1.

    `sign` is a format specification's sign option, such as "+".
    """
    decimals = 0 if value == round(value) else 4 if abs(value) < 1 else 2
    return f"{value:{sign}z,.{decimals}f}"


def format_interval(score: Score) -> str:
    """Format the 90% prediction interval of `score`."""
    return f"{score.low:.1f} to {score.high:.1f}"


def format_drivers(score: Score, count: int = 3) -> str:
    """Format the `count` metrics that affect `score` most, with their signed effects."""
    return ", ".join(f"{driver.metric} {driver.effect:+.2f}" for driver in score.drivers[:count])


def list_warnings(response: ScoreResponse) -> list[str]:
    """Return warnings if the image is out of distribution or only its top was rated."""
    warnings = [f"The scores are only a guess: {response.outside}."] if response.outside else []
    if response.scores and response.rated_region.bottom < response.height:
        warnings.append(f"The scores are of the top {response.rated_region.bottom:,.0f} pixels.")
    return warnings


def compute_probability_higher(first: Score, second: Score) -> float:
    """Return the probability that people rate `second` above `first`.

    It assumes that the two prediction errors are normal and independent.
    """
    from statistics import NormalDist

    # The end of the scale may clip one side of an interval, so use the wider side.
    half_widths = [
        max(score.high - score.value, score.value - score.low) for score in (first, second)
    ]
    deviation = (half_widths[0] ** 2 + half_widths[1] ** 2) ** 0.5 / NormalDist().inv_cdf(0.95)
    return NormalDist(0, max(deviation, 1e-6)).cdf(second.value - first.value)
