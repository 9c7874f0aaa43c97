"""Training of both VINS autoencoders to reconstruct layouts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from screenlens_services.core.layout import Layout
from screenlens_services.indexer.embedding.layout_rasteriser import LayoutRasteriser
from screenlens_training.common.devices import use_mixed_precision
from screenlens_training.common.trainer import TrainingSchedule, fit_network
from screenlens_training.embedder.vins.network import (
    PALETTE,
    VinsDecoder,
    VinsEncoder,
    to_float_nchw,
)

BATCH_SIZE = 16
_RASTERISER = LayoutRasteriser(PALETTE)


def rasterise_batch(layouts: Sequence[Layout]) -> tuple[Tensor, Tensor]:
    """Return the layouts' uint8 rasters (batch, side, side, 4) and kind presence vectors."""
    rasters, kind_presence = zip(*map(_RASTERISER.build_inputs, layouts), strict=True)
    return torch.from_numpy(np.stack(rasters)), torch.from_numpy(np.stack(kind_presence))


def train_encoder(
    encoder: VinsEncoder, layouts: Sequence[Layout], schedule: TrainingSchedule
) -> None:
    """Train `encoder` in place on the CPU, with a decoder that is then discarded."""
    decoder = VinsDecoder(len(PALETTE))

    def compute_batch_loss(rng: Generator) -> Tensor:
        indices = rng.integers(len(layouts), size=BATCH_SIZE)
        rasters, kind_presence = rasterise_batch(
            [apply_layout_jitter(layouts[index], rng) for index in indices]
        )
        with use_mixed_precision(rasters.device):
            decoded_rasters, decoded_presence = decoder(*encoder(rasters, kind_presence))
        return _compute_reconstruction_loss(
            decoded_rasters, to_float_nchw(rasters[..., :3])
        ) + functional.mse_loss(decoded_presence, kind_presence)

    fit_network(nn.ModuleList([encoder, decoder]), compute_batch_loss, schedule)


def apply_layout_jitter(layout: Layout, rng: Generator) -> Layout:
    """Randomly scale and translate all boxes, to simulate a slightly different device."""
    size = np.array([layout.width, layout.height])
    scale, shift = rng.normal(1, 0.02, 2), rng.normal(0, [0.01, 0.02]) * size
    boxes = (layout.boxes - np.tile(size / 2, 2)) * np.tile(scale, 2) + np.tile(size / 2 + shift, 2)
    return replace(layout, boxes=boxes.astype(np.float32))


def _compute_reconstruction_loss(reconstruction: Tensor, target: Tensor) -> Tensor:
    """Return MSE + (1 - Dice), both computed from the same three means."""
    cross_term = 2 * (reconstruction * target).mean(dim=(1, 2, 3))
    square_terms = reconstruction.square().mean(dim=(1, 2, 3)) + target.square().mean(dim=(1, 2, 3))
    return (square_terms - cross_term + 1 - (cross_term + 1e-3) / (square_terms + 1e-3)).mean()
