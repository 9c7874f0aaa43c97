"""Contrastive training of the structure encoder on different renderings of each layout."""

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from screenlens_services.indexer.embedding.preprocess import OTHER_KIND
from screenlens_training.common.devices import get_training_device, use_mixed_precision
from screenlens_training.common.trainer import TrainingSchedule, fit_network
from screenlens_training.embedder.network import (
    SUMMARY_GROUP_SIZES,
    EmbedderNetwork,
    summarise_layout,
)
from screenlens_training.embedder.renderings import BOXES, MIRRORED, SCREENSHOT, SKETCH, Renderings

_BATCH_SIZE = 192
_TEMPERATURE = 0.055
_SIMILARITY_LOSS_WEIGHT = 17.0


def train_structure_encoder(
    network: EmbedderNetwork, renderings: Renderings, schedule: TrainingSchedule
) -> None:
    """Train `network.structure` in place with InfoNCE (van den Oord et al., 2018).

    A positive pair is a sample and one of its renderings. InfoNCE alone spreads different samples
    uniformly, so a second term regresses their cosine similarity to the similarity of their coarse
    layouts and predicted topics.
    """
    device = get_training_device()
    rows = np.flatnonzero(renderings.variant != MIRRORED)
    _, first_rows, counts = np.unique(
        renderings.sample_index[rows], return_index=True, return_counts=True
    )

    def compute_batch_loss(rng: Generator) -> Tensor:
        sample_indices = rng.permutation(len(first_rows))[:_BATCH_SIZE]
        positive_rows = first_rows[sample_indices] + rng.integers(counts[sample_indices])
        flips = rng.random((len(sample_indices), 2)) < (0.35, 0.2)
        pair_rows = rows[np.append(first_rows[sample_indices], positive_rows)]
        inputs = _augment_inputs(renderings, pair_rows, np.tile(flips, (2, 1)), rng)
        tensors = [torch.from_numpy(array).to(device) for array in inputs]
        with use_mixed_precision(device):
            vectors = network.structure(*tensors)
        cosines, diagonal = vectors @ vectors.T, torch.eye(len(pair_rows), device=device)
        positive_indices = torch.arange(len(pair_rows), device=device).roll(len(sample_indices))
        contrastive_loss = functional.cross_entropy(
            cosines / _TEMPERATURE - 1e4 * diagonal, positive_indices
        )
        target_similarity = _compute_target_similarity(
            network, *(array[: len(sample_indices)] for array in tensors[:3])
        ).repeat(2, 2)
        return contrastive_loss + _SIMILARITY_LOSS_WEIGHT * functional.mse_loss(
            cosines, target_similarity
        )

    network.to(device)
    fit_network(network.structure, compute_batch_loss, schedule)
    network.cpu()


@torch.no_grad()
def _compute_target_similarity(
    network: EmbedderNetwork, boxes: Tensor, kinds: Tensor, confidence: Tensor
) -> Tensor:
    """Return the pairwise cosine similarity of coverage, size and topic summaries."""
    summary = summarise_layout(boxes, kinds, confidence, boxes.new_empty(len(boxes), 0))
    coverage, sizes, _ = torch.split(summary, list(SUMMARY_GROUP_SIZES[:-1]), dim=1)
    topics = network.topics.blind(summary).softmax(dim=1).sqrt()
    parts = [functional.normalize(part - part.mean(dim=0)) for part in (coverage, sizes, topics)]
    joined = functional.normalize(torch.cat(parts, dim=1))
    return joined @ joined.T


def _augment_inputs(
    renderings: Renderings, row_indices: NDArray[np.intp], flips: NDArray[np.bool_], rng: Generator
) -> tuple[NDArray[np.generic], ...]:
    """Augment rows to simulate other drawing styles and devices.

    Both rows of a pair have the same `flips`, so a flipped pair acts as a new sample.
    """
    boxes, kinds, confidence, context = (part[row_indices] for part in renderings.inputs[:4])
    count, variant = len(row_indices), renderings.variant[row_indices]
    boxes = boxes.reshape(count, -1, 2, 2)
    boxes = np.where(flips[:, None, None], 1 - boxes[:, :, ::-1], boxes)

    jitter_strength = (
        rng.random((count, 1, 1, 1)) * np.where(variant == SKETCH, 1.6, 1)[:, None, None, None]
    )
    scale = 1 + jitter_strength * rng.normal(0, (0.03, 0.06), (count, 1, 1, 2))
    shift = jitter_strength * rng.normal(0, (0.015, 0.035), (count, 1, 1, 2))
    sizes = boxes[:, :, 1:] - boxes[:, :, :1]
    edge_noise = rng.standard_normal(boxes.shape, np.float32) * (0.003 + 0.04 * sizes.clip(max=0.3))
    boxes = ((boxes - 0.5) * scale + 0.5 + shift + jitter_strength * edge_noise).clip(0, 1)
    boxes[:, :, 1] = np.maximum(boxes[:, :, 1], boxes[:, :, 0])

    random_values = rng.random(kinds.shape, np.float32)
    confidence = confidence * (random_values > 0.25 * rng.random((count, 1)) ** 2)
    # With an unfamiliar drawing style, the detector misclassifies or misses an entire kind.
    corrupted_kind = kinds[np.arange(count), rng.integers(8, size=count)][:, None]
    is_corrupted = (variant != SCREENSHOT)[:, None] & (
        rng.random((count, 1)) < np.where(variant == BOXES, 0.5, 0.25)[:, None]
    )
    is_misclassified = is_corrupted & (kinds == corrupted_kind) & (random_values < 0.9)
    kinds = np.where(is_misclassified, rng.integers(OTHER_KIND + 1, size=(count, 1)), kinds)
    confidence = confidence * np.where(
        is_misclassified, rng.uniform(-0.3, 1.3, (count, 1)).clip(0, 1), 1
    )
    context[:, 0] += rng.normal(0, 0.1, count).astype(context.dtype)
    floats = (
        part.astype(np.float32) for part in (boxes.reshape(count, -1, 4), confidence, context)
    )
    return next(floats), kinds, *floats
