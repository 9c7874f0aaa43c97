"""Fitting of the embedder's linear heads: topic, fidelity and appearance."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from screenlens_services.indexer.embedding.colour_histogram import PALETTE_SIZE
from screenlens_services.indexer.embedding.preprocess import FEATURE_COUNT
from screenlens_training.embedder.network import (
    APPEARANCE_DIMENSIONS,
    SUMMARY_GROUP_SIZES,
    ClassifierHeads,
    EmbedderNetwork,
    summarise_layout,
)
from screenlens_training.embedder.renderings import BOXES, MIRRORED, Renderings

_TOPIC_WEIGHT_DECAY, _FIDELITY_WEIGHT_DECAY = 0.15, 0.05
# Weight decay makes the classifiers underconfident.
_LOGIT_SCALE = 1.4
_MAX_ROWS = 8000


def fit_topic_head(network: EmbedderNetwork, renderings: Renderings) -> dict[str, list[str]]:
    """Replace the topic head with one fitted to the screenshots that have a topic.

    Returns:
        Model metadata: the `topics`, and the `topic_styles` that exceed 10% of those screenshots.
    """
    rows = np.flatnonzero((renderings.topic != "") & (renderings.variant <= MIRRORED))
    names, labels = np.unique(renderings.topic[rows], return_inverse=True)
    network.reset_topic_head(len(names))
    if len(names) > 1:
        summary = _compute_summaries(renderings, rows)
        _fit_heads(
            network.topics,
            summary,
            SUMMARY_GROUP_SIZES,
            torch.from_numpy(labels),
            _TOPIC_WEIGHT_DECAY,
        )
    styles, counts = np.unique(renderings.style[rows], return_counts=True)
    return {"topics": names.tolist(), "topic_styles": styles[counts > 0.1 * len(rows)].tolist()}


def fit_fidelity_head(network: EmbedderNetwork, renderings: Renderings) -> None:
    """Fit the classifier that distinguishes screenshots from wireframes and sketches."""
    image_rows = np.flatnonzero(renderings.variant != BOXES)
    rows = np.random.default_rng(0).permutation(image_rows)[:_MAX_ROWS]
    palettes = torch.from_numpy(renderings.inputs.palette[rows])
    inputs = torch.cat([palettes, _compute_summaries(renderings, rows)], dim=1)
    is_screenshot = torch.from_numpy(renderings.variant[rows] <= MIRRORED).long()
    _fit_heads(
        network.finish,
        inputs,
        (PALETTE_SIZE, *SUMMARY_GROUP_SIZES),
        is_screenshot,
        _FIDELITY_WEIGHT_DECAY,
    )


@torch.no_grad()
def fit_appearance_projection(network: EmbedderNetwork, renderings: Renderings) -> None:
    """Set the appearance projection to the principal components of screenshots' palettes."""
    palettes = torch.from_numpy(renderings.inputs.palette[renderings.variant <= MIRRORED])
    if len(palettes) > APPEARANCE_DIMENSIONS:
        mean = palettes.mean(dim=0)
        directions = torch.linalg.eigh(torch.cov(palettes.T))[1][:, -APPEARANCE_DIMENSIONS:].T
        network.looks.weight.copy_(directions)
        network.looks.bias.copy_(-directions @ mean)


def _compute_summaries(renderings: Renderings, row_indices: np.ndarray) -> Tensor:
    inputs = renderings.inputs
    arrays = inputs.boxes, inputs.kinds, inputs.sureness, inputs.features
    batches = np.array_split(row_indices, len(row_indices) // 512 + 1)
    return torch.cat(
        [
            summarise_layout(*(torch.from_numpy(array[batch]) for array in arrays))
            for batch in batches
        ]
    )


def _fit_heads(
    heads: ClassifierHeads,
    inputs: Tensor,
    group_sizes: Sequence[int],
    labels: Tensor,
    weight_decay: float,
) -> None:
    """Fit both heads. If most rows lack detector features, the second head copies the first."""
    _fit_logistic_regression(
        heads.blind, inputs[:, :-FEATURE_COUNT], group_sizes[:-1], labels, weight_decay
    )
    has_features = inputs[:, -FEATURE_COUNT:].amax(dim=1) > 0
    if has_features.float().mean() > 0.5:
        _fit_logistic_regression(
            heads.seeing, inputs[has_features], group_sizes, labels[has_features], weight_decay
        )
    else:
        heads.reset_detector_feature_weights()


def _fit_logistic_regression(
    layer: nn.Linear,
    inputs: Tensor,
    group_sizes: Sequence[int],
    labels: Tensor,
    weight_decay: float,
) -> None:
    """Fit `layer` with L-BFGS, scaling each input group to about the same total variance."""
    mean, scales = inputs.mean(dim=0), []
    for deviations in torch.split(inputs.std(dim=0), list(group_sizes)):
        is_features = len(deviations) == FEATURE_COUNT
        scale = (
            1 / (deviations + 0.2 * deviations.mean() + 1e-6)
            if is_features
            else torch.ones_like(deviations)
        )
        scales.append(
            scale * (1 + is_features) ** 0.5 / (scale * deviations).norm().clamp(min=1e-3)
        )
    scale = torch.cat(scales) / (len(group_sizes) + 1) ** 0.5
    standardised = (inputs - mean) * scale
    weight = torch.zeros_like(layer.weight, requires_grad=True)
    bias = torch.zeros_like(layer.bias, requires_grad=True)
    solver = torch.optim.LBFGS([weight, bias], max_iter=60, line_search_fn="strong_wolfe")

    def compute_loss() -> Tensor:
        solver.zero_grad()
        loss = functional.cross_entropy(functional.linear(standardised, weight, bias), labels)
        loss = loss + weight_decay * weight.square().sum() / len(labels)
        torch.autograd.backward(loss)
        return loss

    solver.step(compute_loss)  # type: ignore[no-untyped-call]
    layer.weight.data = _LOGIT_SCALE * weight.detach() * scale
    layer.bias.data = _LOGIT_SCALE * bias.detach() - layer.weight.data @ mean
