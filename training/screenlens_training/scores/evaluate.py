"""Comparison of predicted ratings with human ratings."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from screenlens.common.metric_names import METRIC_DESCRIPTIONS, SCALES
from screenlens_services.perception.ratings import RatingsModel
from screenlens_training.scores.dataset import RatingsDataset
from screenlens_training.scores.features import RatingFeatures

Predictions = NDArray[np.float64]
"""Shape (images, len(SCALES), 3): value, interval low and high. NaN where not predicted."""
Mask = NDArray[np.bool_]


def predict_ratings(model: RatingsModel, features: RatingFeatures) -> Predictions:
    """Predict every image's ratings with the inference code."""
    predictions = np.full((len(features.styles), len(SCALES), 3), np.nan)
    for row, style in enumerate(features.styles.tolist()):
        metrics = dict(zip(METRIC_DESCRIPTIONS, features.metrics[row].tolist(), strict=True))
        for scale, rating in model.predict_ratings(features.appearance[row], metrics, style)[
            0
        ].items():
            predictions[row, SCALES.index(scale)] = rating[:3]
    return predictions


def run_cross_validation(
    dataset: RatingsDataset,
    fold_count: int,
    seed: int,
    learner: Callable[[RatingsDataset, Mask], Predictions],
) -> tuple[Predictions, Predictions]:
    """Run k-fold cross-validation. Images with only appeal ratings are always in the training set.

    Args:
        dataset: The ratings.
        fold_count: Number of folds.
        seed: Random seed for the assignment to folds.
        learner: Takes a training set and the validation mask, and predicts the masked images.

    Returns:
        The out-of-fold predictions, and those of a baseline that predicts the training mean.
    """
    scale_ratings = dataset.ratings[:, [column in SCALES for column in dataset.columns]]
    is_rated = np.asarray(~np.isnan(scale_ratings).all(axis=1))
    fold_indices = np.full(len(is_rated), -1)
    fold_indices[is_rated] = np.random.default_rng(seed).permutation(is_rated.sum()) % fold_count
    predictions = np.full((len(is_rated), len(SCALES), 3), np.nan)
    means = predictions.copy()
    for fold in np.unique(fold_indices[is_rated]):
        validation_mask = fold_indices == fold
        training_set = dataset[~validation_mask]
        predictions[validation_mask], means[validation_mask] = (
            learner(training_set, validation_mask),
            compute_mean_ratings(training_set),
        )
    return predictions, means


def compute_mean_ratings(dataset: RatingsDataset) -> Predictions:
    """Return each scale's mean rating, as `Predictions` for a single image."""
    means = dict(zip(dataset.columns, np.nanmean(dataset.ratings, axis=0), strict=True))
    return np.array([[[means.get(scale, np.nan), np.nan, np.nan] for scale in SCALES]])


def compute_agreement_metrics(
    dataset: RatingsDataset, predictions: Predictions, mean_predictions: Predictions
) -> dict[str, dict[str, float]]:
    """Return Pearson's r, MSE, baseline MSE and interval coverage for each rating column.

    Appeal columns are correlated with the aesthetics prediction. Columns with fewer than three
    comparable images are omitted.
    """
    metrics_by_column = {}
    for column, ratings in zip(dataset.columns, dataset.ratings.T, strict=True):
        scale = SCALES.index(column if column in SCALES else "aesthetics")
        is_comparable = ~np.isnan(ratings + predictions[:, scale, 0])
        if is_comparable.sum() < 3:
            continue
        truth, (value, low, high) = ratings[is_comparable], predictions[is_comparable, scale].T
        metrics: dict[str, float] = {"pictures": int(is_comparable.sum())}
        if np.ptp(truth) and np.ptp(value):
            metrics["r"] = np.corrcoef(truth, value)[0, 1]
        if column in SCALES:
            mean = np.broadcast_to(mean_predictions, predictions.shape)[is_comparable, scale, 0]
            metrics |= {
                "mse": np.mean((truth - value) ** 2),
                "mse_of_mean": np.mean((truth - mean) ** 2),
            }
            if not np.isnan(low).any():
                metrics["in_interval"] = np.mean((low <= truth) & (truth <= high))
        metrics_by_column[column] = metrics
    return metrics_by_column
