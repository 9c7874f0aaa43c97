"""Prior covariances of the ratings, in units of each scale's standard deviation.

The values were chosen with knowledge of the published pages' ratings. Estimating them within each
fold gave worse results.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from screenlens.common.metric_names import SCALES

# Each row and column is complexity, aesthetics, orderliness, appeal.
_SIGNAL_STD = {
    "interface": (0.45, 0.4, 0.65, 0.55),
    "photographic": (0.15, 0.4, 0.05, 0.7),
    "metrics": (0.3, 0.15, 0.05, 0.25),
}
_SIGNAL_CORRELATION = np.array(
    [[1, -0.5, -0.75, -0.45], [-0.5, 1, 0.8, 0.9], [-0.75, 0.8, 1, 0.7], [-0.45, 0.9, 0.7, 0.95]]
)
_NOISE_STD = np.array([0.65, 0.7, 0.75, 0.3])
# The same people rate all three scales, so the noise is correlated.
_NOISE_CORRELATION = np.array(
    [[1, -0.15, -0.25, -0.1], [-0.15, 1, 0.6, 0.35], [-0.25, 0.6, 1, 0.2], [-0.1, 0.35, 0.2, 0.4]]
)


@dataclass(frozen=True)
class RatingPriors:
    """Covariances between the columns of ratings."""

    signal: dict[str, NDArray[np.float64]]
    """The covariance explained by each feature group."""
    noise: NDArray[np.float64]

    @classmethod
    def from_columns(cls, columns: Sequence[str]) -> "RatingPriors":
        """Build the priors for `columns`. Any column that is not in SCALES is an appeal column."""
        rows = [SCALES.index(column) if column in SCALES else -1 for column in columns]

        def build_covariance(
            correlation: NDArray[np.float64], deviations: ArrayLike
        ) -> NDArray[np.float64]:
            submatrix, selected = correlation[np.ix_(rows, rows)], np.asarray(deviations)[rows]
            np.fill_diagonal(submatrix, 1)
            return np.asarray(submatrix * np.outer(selected, selected))

        signal = {
            name: build_covariance(_SIGNAL_CORRELATION, deviations)
            for name, deviations in _SIGNAL_STD.items()
        }
        return cls(signal, build_covariance(_NOISE_CORRELATION, _NOISE_STD))
