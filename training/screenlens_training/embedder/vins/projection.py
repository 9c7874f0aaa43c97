"""Fitting of the projection from the concatenated VINS code to 128 dimensions."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from screenlens.common.errors import InvalidInput
from screenlens_services.core.layout import Layout
from screenlens_training.embedder.vins.network import (
    DIMENSIONS,
    STRUCTURE_SIZE,
    VinsEmbedderNetwork,
)
from screenlens_training.embedder.vins.train import apply_layout_jitter, rasterise_batch

_MAX_COMPONENTS = 512
_CONTENT_VARIANCE_RATIO = 0.2
_JITTER_VARIANCE_FLOOR = 0.3


@torch.no_grad()
def fit_projection(network: VinsEmbedderNetwork, layouts: Sequence[Layout], seed: int = 0) -> None:
    """Fit `network`'s projection by PCA, after attenuating directions sensitive to box jitter.

    Raises:
        InvalidInput: If there are fewer than `DIMENSIONS / 2` layouts.
    """
    if 2 * len(layouts) < DIMENSIONS:
        raise InvalidInput(f"the projection needs at least {DIMENSIONS // 2} screens")
    rng = np.random.default_rng(seed)
    codes = _encode_layouts(network, layouts)
    jittered_codes = _encode_layouts(
        network, [apply_layout_jitter(layout, rng) for layout in layouts]
    )
    all_codes = torch.cat([codes, jittered_codes])
    mean = all_codes.mean(dim=0)

    # Without reweighting, the content code would have a thousandth of the variance.
    variance, weights = all_codes.var(dim=0), torch.ones(len(mean))
    ratio = variance[:STRUCTURE_SIZE].sum() / variance[STRUCTURE_SIZE:].sum()
    weights[STRUCTURE_SIZE:] = (_CONTENT_VARIANCE_RATIO * ratio).sqrt()
    components = torch.svd_lowrank(
        (all_codes - mean) * weights, min(_MAX_COMPONENTS, len(all_codes)), niter=3
    )[2]
    basis = weights[:, None] * components

    jitter_variances, directions = _compute_principal_components((codes - jittered_codes) @ basis)
    basis = basis @ (
        directions / (jitter_variances + _JITTER_VARIANCE_FLOOR * jitter_variances.mean()).sqrt()
    )
    variances, directions = (
        part[..., -DIMENSIONS:]
        for part in _compute_principal_components((all_codes - mean) @ basis)
    )
    # Partial whitening, so that a few large boxes do not outweigh all the small ones.
    matrix = basis @ directions / variances.clamp(min=1e-6 * variances[-1].item()) ** 0.25
    network.set_projection(matrix.flip(1).T, mean)


def _compute_principal_components(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Return the eigenvalues, ascending, and eigenvectors of the second moment of `rows`."""
    squares, directions = torch.linalg.eigh(rows.T @ rows / len(rows))
    return squares, directions


def _encode_layouts(network: VinsEmbedderNetwork, layouts: Sequence[Layout]) -> Tensor:
    batches = (layouts[first : first + 32] for first in range(0, len(layouts), 32))
    return torch.cat(
        [network.encoder.encode_concatenated(*rasterise_batch(batch)) for batch in batches]
    )
