"""Fitting of the ratings model: joint Bayesian linear regression of all scales.

There are far more features than images, so it is solved in the dual form, as a Gaussian process.
The scales share information through their prior correlations.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from screenlens.common.errors import InvalidInput
from screenlens.common.metric_names import DEFAULT_METRICS, METRIC_DESCRIPTIONS, SCALES
from screenlens_services.perception.appearance import AppearanceEncoder
from screenlens_services.perception.ratings import (
    PERCENTILE_LEVELS,
    Floats,
    RatingsModel,
    compute_normal_scores,
    compute_outlier_score,
    compute_z_scores,
)
from screenlens_training.scores.dataset import RatingsDataset
from screenlens_training.scores.features import RatingFeatures
from screenlens_training.scores.priors import RatingPriors

_Float64Array = NDArray[np.float64]

MIN_RATED_IMAGES = 20
_INTERVAL_COVERAGE = 0.9
_JPEG_WEIGHT = 4
_NOISE_FACTORS = (0.5, 1, 2, 4, 16)
_OUTLIER_SCORE_MARGIN = 1.1
# JPEG compression changes these metrics by a large fraction of their between-page variation.
_JPEG_SENSITIVE_SUBSTRINGS = (
    "distinct_",
    "cluster",
    "quadtree_",
    "png_",
    "hue_",
    "symmetry",
    "_kinds",
)
_JPEG_STABLE_METRICS = [
    name for name in DEFAULT_METRICS if not any(part in name for part in _JPEG_SENSITIVE_SUBSTRINGS)
]


def fit_ratings(
    dataset: RatingsDataset,
    image_features: RatingFeatures,
    appearance: AppearanceEncoder,
    initial_model: RatingsModel | None = None,
) -> RatingsModel:
    """Fit the ratings model, with prediction intervals from leave-one-out errors.

    Args:
        dataset: The ratings.
        image_features: The features of `dataset`'s images.
        appearance: The encoder that produced the appearance features.
        initial_model: If set, only the residuals from this model's predictions are fitted.
    """
    names = initial_model.metrics.tolist() if initial_model else _JPEG_STABLE_METRICS
    metrics = image_features.select_metrics(names)
    levels = initial_model.metric_levels if initial_model else _compute_percentiles(metrics)
    normal_scores = np.array(
        [compute_normal_scores(image_metrics, levels) for image_metrics in metrics]
    )
    features = np.hstack([image_features.appearance, normal_scores])
    centre, spread = (
        (initial_model.centre, initial_model.spread)
        if initial_model
        else _compute_feature_scaling(features, image_features)
    )
    features = compute_z_scores(features, centre, spread)

    ratings, columns = dataset.ratings, dataset.columns
    deviation = np.nanstd(ratings, axis=0).clip(1e-6)
    weights = np.zeros((len(columns), len(centre)))
    if initial_model:
        weights += [
            _get_initial_weights(initial_model, *column_and_deviation)
            for column_and_deviation in zip(columns, deviation, strict=True)
        ]
    initial_predictions = features @ weights.T.astype(np.float32)
    bias = np.nanmean(ratings - initial_predictions, axis=0)
    groups = _compute_group_weights({**appearance.blocks, "metrics": [len(names)]})
    weight_update, offset, leave_one_out = _fit_gaussian_process(
        features,
        (ratings - initial_predictions - bias) / deviation,
        groups,
        RatingPriors.from_columns(columns),
    )
    leave_one_out = leave_one_out * deviation + bias + initial_predictions
    weights, bias = weights + weight_update * deviation[:, None], bias + offset * deviation

    scale_count = sum(column in SCALES for column in columns)
    if (appeal_mapping := _fit_appeal_to_aesthetics(dataset, leave_one_out)) is not None:
        row, slope, shift = appeal_mapping
        for array, added in ((weights, 0), (bias, shift), (leave_one_out.T, shift)):
            array[row] = slope * array[scale_count] + added
    ratings, leave_one_out = ratings[:, :scale_count], leave_one_out[:, :scale_count]
    return RatingsModel(
        appearance=np.array(appearance.fingerprint),
        scales=np.array(columns[:scale_count]),
        metrics=np.array(names),
        metric_levels=levels,
        centre=centre,
        spread=spread,
        weights=weights[:scale_count].astype(np.float32),
        bias=bias[:scale_count].astype(np.float32),
        errors=_compute_error_interval(ratings - leave_one_out),
        blind_errors=_compute_error_interval(ratings - np.nanmean(ratings, axis=0)),
        effects=_fit_surrogate_model(normal_scores, leave_one_out),
        page_scores=_compute_percentiles(leave_one_out),
        all_metrics=np.array(list(METRIC_DESCRIPTIONS)),
        page_metrics=_compute_percentiles(image_features.metrics),
        styles=_find_common_styles(image_features.styles),
        strangest=np.array(
            np.percentile(compute_outlier_score(features), 99) * _OUTLIER_SCORE_MARGIN, np.float32
        ),
        seen=np.union1d(dataset.digests, initial_model.seen) if initial_model else dataset.digests,
    )


def require_sufficient_ratings(dataset: RatingsDataset) -> None:
    """Raise `InvalidInput` if a column has fewer than `MIN_RATED_IMAGES` ratings or is constant."""
    for column, ratings in zip(dataset.columns, dataset.ratings.T, strict=True):
        values = ratings[~np.isnan(ratings)]
        if len(values) < MIN_RATED_IMAGES:
            raise InvalidInput(
                f"{column} needs {MIN_RATED_IMAGES} rated images, and has {len(values)}"
            )
        if np.ptp(values) < 1e-6:
            raise InvalidInput(f"every image has the same {column}, so it cannot be fitted")


def _get_initial_weights(initial_model: RatingsModel, column: str, deviation: float) -> Floats:
    """Return a column's initial weights. Appeal uses aesthetics', rescaled to `deviation`."""
    scale = column if column in SCALES else "aesthetics"
    if scale not in initial_model.scales:
        return np.zeros_like(initial_model.centre)
    row = initial_model.scales.tolist().index(scale)
    factor = 1 if scale == column else deviation / initial_model.page_scores[row].std().clip(1e-6)
    return np.asarray(initial_model.weights[row] * factor)


def _compute_feature_scaling(
    features: Floats, image_features: RatingFeatures
) -> tuple[Floats, Floats]:
    """Return each feature's mean and scale. JPEG noise inflates the scale, downweighting it."""
    jpeg_noise = np.square(image_features.jpeg_appearance - image_features.appearance).mean(axis=0)
    variance = features.var(axis=0)
    variance[: len(jpeg_noise)] += _JPEG_WEIGHT * jpeg_noise
    return features.mean(axis=0), np.sqrt(variance + 1e-10)


def _compute_group_weights(blocks: Mapping[str, Sequence[int]]) -> dict[str, tuple[slice, Floats]]:
    """Return each group's feature slice, and weights that give its blocks equal total weight."""
    groups, first = {}, 0
    for name, lengths in blocks.items():
        weights = np.repeat(1 / len(lengths) / np.array(lengths), lengths).astype(np.float32)
        groups[name] = slice(first, first := first + len(weights)), weights
    return groups


def _fit_gaussian_process(
    features: Floats,
    targets: _Float64Array,
    groups: Mapping[str, tuple[slice, Floats]],
    priors: RatingPriors,
) -> tuple[_Float64Array, _Float64Array, _Float64Array]:
    """Return the weights, the offsets, and each page's leave-one-out predictions."""
    pages, columns = np.nonzero(~np.isnan(targets))
    observations, pairs = targets[pages, columns], np.ix_(columns, columns)
    signal = (columns[:, None] == columns).astype(float)  # Models an offset per column.
    kernels, feature_variances = {}, {}
    for name, (feature_slice, feature_weights) in groups.items():
        group_features = features[:, feature_slice]
        feature_variances[name] = feature_weights / (
            feature_weights * np.square(group_features).mean(axis=0)
        ).sum().clip(1e-6)
        kernels[name] = ((group_features * feature_variances[name]) @ group_features.T)[:, pages]
        signal += kernels[name][pages] * priors.signal[name][pairs]
    noise = (pages[:, None] == pages) * priors.noise[pairs]

    def compute_negative_log_likelihood(noise_factor: float) -> float:
        covariance = signal + noise_factor * noise
        misfit = observations @ np.linalg.solve(covariance, observations)
        return float(len(observations) * np.log(misfit) + np.linalg.slogdet(covariance)[1])

    inverse = np.linalg.inv(
        signal + min(_NOISE_FACTORS, key=compute_negative_log_likelihood) * noise
    )
    dual_weights = inverse @ observations
    leave_one_out_weights = np.empty((len(targets), len(observations)))
    for page in range(len(targets)):
        rows = np.flatnonzero(pages == page)
        leave_one_out_weights[page] = dual_weights - inverse[:, rows] @ np.linalg.solve(
            inverse[np.ix_(rows, rows)], dual_weights[rows]
        )

    by_column = np.eye(targets.shape[1])[columns]
    weights, leave_one_out = (
        np.empty((targets.shape[1], features.shape[1])),
        leave_one_out_weights @ by_column,
    )
    for name, (feature_slice, _) in groups.items():
        column_covariance = priors.signal[name][columns]
        leave_one_out += (kernels[name] * leave_one_out_weights) @ column_covariance
        by_page = np.zeros(targets.shape, np.float32)
        np.add.at(by_page, pages, dual_weights[:, None] * column_covariance)
        weights[:, feature_slice] = by_page.T @ features[:, feature_slice] * feature_variances[name]
    return weights, dual_weights @ by_column, leave_one_out


def _fit_appeal_to_aesthetics(
    dataset: RatingsDataset, leave_one_out_predictions: _Float64Array
) -> tuple[int, float, float] | None:
    """Regress aesthetics on the first appeal column's predictions, because appeal has more raters.

    Returns:
        The aesthetics column's index, the slope and the intercept; or None if either column is
            missing or the slope is not positive.
    """
    appeal_index = sum(column in SCALES for column in dataset.columns)
    if "aesthetics" not in dataset.columns or appeal_index == len(dataset.columns):
        return None
    row = dataset.columns.index("aesthetics")
    is_rated = ~np.isnan(dataset.ratings[:, row])
    slope, shift = np.polyfit(
        leave_one_out_predictions[is_rated, appeal_index], dataset.ratings[is_rated, row], 1
    )
    return (row, slope, shift) if slope > 0 else None


def _compute_error_interval(errors: _Float64Array) -> Floats:
    """Return each column's 90% error interval. Weibull percentiles keep coverage on few samples."""
    tails = [50 - 50 * _INTERVAL_COVERAGE, 50 + 50 * _INTERVAL_COVERAGE]
    return np.nanpercentile(errors, tails, axis=0, method="weibull").T.astype(np.float32)


def _fit_surrogate_model(normalised_metrics: Floats, scores: _Float64Array) -> Floats:
    """Fit a strongly regularised ridge, so that correlated metrics share an effect, not cancel."""
    centred = normalised_metrics - normalised_metrics.mean(axis=0)
    ridge = centred.T @ centred + 0.3 * len(normalised_metrics) * np.eye(
        normalised_metrics.shape[1]
    )
    return np.linalg.solve(ridge, centred.T @ scores).T.astype(np.float32)


def _find_common_styles(styles: NDArray[np.str_]) -> NDArray[np.str_]:
    """Return the styles of at least a tenth of the images."""
    names, counts = np.unique(styles, return_counts=True)
    return names[counts >= len(styles) / 10]


def _compute_percentiles(columns: NDArray[np.floating]) -> Floats:
    return np.percentile(columns, PERCENTILE_LEVELS, axis=0).T.astype(np.float32)
