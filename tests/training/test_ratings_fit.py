"""Tests of fitting the ratings model on synthetic features with a known ground truth."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from screenlens import InvalidInput
from screenlens.common.metric_names import METRIC_DESCRIPTIONS
from screenlens_training.scores import evaluate
from screenlens_training.scores.architectures import create_joined_learner
from screenlens_training.scores.dataset import RatingsDataset
from screenlens_training.scores.features import RatingFeatures
from screenlens_training.scores.fitting import fit_ratings, require_sufficient_ratings

APPEARANCE = SimpleNamespace(fingerprint="x", blocks={"interface": [30, 300], "photographic": [70]})
EDGE_DENSITY_INDEX = list(METRIC_DESCRIPTIONS).index("edge_density")


def generate_study(page_count, seed, signal=1.0):
    """Generate ratings with noise 0.5: complexity from one latent factor, the rest from another."""
    rng = np.random.default_rng(seed)
    latent_factors = rng.normal(size=(page_count, 2))
    features = latent_factors @ np.random.default_rng(0).normal(size=(2, 400))
    features = (features + rng.normal(size=features.shape)).astype(np.float32)
    metrics = rng.uniform(1, 2, (page_count, len(METRIC_DESCRIPTIONS))).astype(np.float32)
    metrics[:, EDGE_DENSITY_INDEX] = np.exp(latent_factors[:, 0])
    image_features = RatingFeatures(np.full(page_count, "web"), metrics, features, features)
    ratings = 4 + signal * latent_factors[:, [0, 1, 1]] * [0.8, 0.8, 20]
    ratings += rng.normal(0, [0.5, 0.5, 1], ratings.shape)
    ratings[rng.random(ratings.shape) < 0.1] = np.nan
    columns, digests = (
        ["complexity", "aesthetics", "appeal"],
        np.arange(page_count, dtype=np.uint64),
    )
    return RatingsDataset([Path()] * page_count, digests, columns, ratings), image_features


def evaluate_model(model, dataset, image_features):
    return evaluate.compute_agreement_metrics(
        dataset,
        evaluate.predict_ratings(model, image_features),
        evaluate.compute_mean_ratings(dataset),
    )


@pytest.mark.slow
def test_fit_approaches_the_noise_floor_with_calibrated_intervals():
    model = fit_ratings(*generate_study(200, 1), APPEARANCE)
    agreement = evaluate_model(model, *generate_study(600, 2))
    for scale in ("complexity", "aesthetics"):
        assert agreement[scale]["mse"] < 0.32
        assert 0.85 < agreement[scale]["in_interval"] < 0.95
    assert agreement["appeal"]["r"] > 0.97
    assert model.scales.tolist() == ["complexity", "aesthetics"]
    assert model.metrics[model.effects[0].argmax()] == "edge_density"


@pytest.mark.slow
def test_cross_validation_finds_no_correlation_in_noise():
    correlations = []
    for seed in range(3, 7):  # One study's r has a standard error of 0.09.
        dataset, image_features = generate_study(150, seed, signal=0)
        learner = create_joined_learner(image_features, APPEARANCE, None)
        agreement = evaluate.compute_agreement_metrics(
            dataset, *evaluate.run_cross_validation(dataset, 5, 0, learner)
        )
        correlations.append(agreement["complexity"]["r"])
        assert agreement["complexity"]["in_interval"] > 0.8
    assert np.mean(correlations) < 0.1


def test_fine_tuning_preserves_weights_and_learns_an_offset():
    initial_model = fit_ratings(*generate_study(200, 1), APPEARANCE)
    small_study, test_study = generate_study(26, 4), generate_study(400, 5)
    for dataset, _ in (small_study, test_study):
        dataset.ratings[:, 0] -= 0.7
    before, from_scratch, tuned = (
        evaluate_model(model, *test_study)["complexity"]["mse"]
        for model in (
            initial_model,
            fit_ratings(*small_study, APPEARANCE),
            fit_ratings(*small_study, APPEARANCE, initial_model),
        )
    )
    assert tuned < min(from_scratch, before - 0.3)
    aesthetics_weights = (
        fit_ratings(*small_study, APPEARANCE, initial_model).weights[1],
        initial_model.weights[1],
    )
    assert np.corrcoef(*aesthetics_weights)[0, 1] > 0.95


def test_too_few_ratings_are_rejected():
    with pytest.raises(InvalidInput, match="needs 20 rated images"):
        require_sufficient_ratings(generate_study(15, 1)[0])
