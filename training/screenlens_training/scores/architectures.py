"""A cross-validation learner for each ratings architecture."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from screenlens.common.metric_names import SCALES
from screenlens_services.imaging.resize import resize_image
from screenlens_services.perception.appearance import AppearanceEncoder
from screenlens_services.perception.ratings import RatingsModel
from screenlens_training.common.image_io import read_image
from screenlens_training.scores.dataset import RatingsDataset
from screenlens_training.scores.evaluate import Mask, Predictions, predict_ratings
from screenlens_training.scores.features import RatingFeatures
from screenlens_training.scores.fitting import fit_ratings

RatingsArchitecture = Literal["joined", "dense-32", "dense-42", "googlenet"]
Learner = Callable[[RatingsDataset, Mask], Predictions]
"""Fits a training set and predicts the images of a validation mask over the full dataset."""


def create_joined_learner(
    features: RatingFeatures, appearance: AppearanceEncoder, initial_model: RatingsModel | None
) -> Learner:
    """Return a learner that fits the Screenlens ratings model, optionally from `initial_model`."""
    return lambda training_set, mask: predict_ratings(
        fit_ratings(training_set, features[~mask], appearance, initial_model), features[mask]
    )


def create_baseline_learner(
    architecture: RatingsArchitecture, dataset: RatingsDataset, features: RatingFeatures, seed: int
) -> Learner:
    """Return a learner for a published baseline.

    Baselines predict no interval, and learn aesthetics from its own ratings rather than from
    appeal.
    """
    from screenlens_training.scores import baselines

    inputs: Any
    run_baseline: Callable[..., NDArray[np.floating]]
    if architecture == "googlenet":
        inputs = np.array(
            [
                resize_image(read_image(path), *baselines.GOOGLENET_INPUT_SIZE)
                for path in dataset.image_paths
            ]
        )
        run_baseline = baselines.fit_and_predict_googlenet
    else:
        inputs = features.select_metrics(
            baselines.BASELINE_METRICS[32 if architecture == "dense-32" else 42]
        )
        run_baseline = baselines.fit_and_predict_dense
    scales = [SCALES.index(column) for column in dataset.columns if column in SCALES]

    def fit_and_predict(training_set: RatingsDataset, validation_mask: Mask) -> Predictions:
        ratings = training_set.ratings[:, : len(scales)]
        is_rated = ~np.isnan(ratings).all(axis=1)
        predictions = np.full((validation_mask.sum(), len(SCALES), 3), np.nan)
        predictions[:, scales, 0] = run_baseline(
            inputs[~validation_mask][is_rated], ratings[is_rated], inputs[validation_mask], seed
        )
        return predictions

    return fit_and_predict
