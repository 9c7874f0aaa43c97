"""Initialisation and training of `DetectorNetwork`."""

from functools import cache, partial
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional
from torch.nn.utils import parametrize

from screenlens_services.core.kinds import STYLES
from screenlens_services.detector import grid
from screenlens_training.common import onnx_io
from screenlens_training.common.devices import get_training_device, use_mixed_precision
from screenlens_training.common.layers import (
    apply_learning_rate_scales,
    compute_learning_rate_scales,
)
from screenlens_training.common.trainer import TrainingSchedule, fit_network_on_batches
from screenlens_training.detector.backbones import load_imagenet_backbone
from screenlens_training.detector.box_priors import compute_median_offsets
from screenlens_training.detector.collate import BatchTensors, collate_batch
from screenlens_training.detector.dataloader import DetectorDataLoader
from screenlens_training.detector.loss import DetectionLoss, compute_geometry_loss
from screenlens_training.detector.network import DetectorNetwork

_STYLE_LOSS_WEIGHT = 0.1
# A new kind's outputs are untrained, so a short run needs a higher learning rate for them.
_MAX_NEW_KIND_RATE_SCALE, _NEW_KIND_STEPS = 16, 10_000


def initialize_network(
    loader: DetectorDataLoader, initial_model_path: Path | None
) -> DetectorNetwork:
    """Create a network from an exported detector, whose kinds may differ, or from ImageNet."""
    config = loader.config
    network = DetectorNetwork(len(loader.kinds), config.greyscale, config.learns_geometry)
    if config.box_shapes:
        offsets = compute_median_offsets(loader.examples, loader.kinds)
        network.offsets.bias.data = torch.from_numpy(offsets).flatten()
    if initial_model_path is None:
        load_imagenet_backbone(network)
    else:
        settings, weights = onnx_io.read_model(initial_model_path, "detector")
        required = (name for name in network.state_dict() if not name.startswith("geometry."))
        onnx_io.require_weights(initial_model_path, weights, required)
        network.load_pretrained_weights(loader.kinds, weights, settings["kinds"])
        network.greyscale |= settings["greyscale"]
        # Trained on a subset of the styles, the style head would stop predicting the others.
        if {example.screen.style for example in loader.examples} != set(STYLES):
            network.styles.requires_grad_(False)
        # This stage costs a quarter of each step on a CPU, and its filters already suit any UI.
        network.stages[0].requires_grad_(get_training_device().type == "cuda")
    return network


def train_detector(
    network: DetectorNetwork, loader: DetectorDataLoader, schedule: TrainingSchedule
) -> None:
    """Train `network` in place, then move it to the CPU."""
    device = get_training_device()
    style_weight = _STYLE_LOSS_WEIGHT if network.styles.bias.requires_grad else 0
    compute_detection_loss = DetectionLoss(loader.kinds, device)

    @cache
    def get_cells(height: int, width: int) -> Tensor:
        return torch.tensor(grid.build_cells(width, height), device=device)

    def compute_image_losses(batch: BatchTensors) -> Tensor:
        with use_mixed_precision(device):
            logits, offsets, styles, _, *geometry = network(batch.images)
        losses = compute_detection_loss(logits, offsets, get_cells(*batch.images.shape[1:3]), batch)
        if geometry:
            losses = losses + compute_geometry_loss(geometry[0], geometry[1], batch)
        style_losses = functional.cross_entropy(styles, batch.style_indices, reduction="none")
        return losses + style_weight * style_losses

    def compute_step_loss(batches: list[BatchTensors]) -> Tensor:
        # An image's weight is the square root of its area.
        weights = [np.sqrt(batch.images[0].numel()) for batch in batches]
        total_weight = np.dot(weights, [len(batch.images) for batch in batches])
        with parametrize.cached():
            losses = [
                compute_image_losses(batch.move_to(device)).sum() * float(weight / total_weight)
                for batch, weight in zip(batches, weights, strict=True)
            ]
        return torch.stack(losses).sum()

    scales = compute_learning_rate_scales(network.to(device))
    if network.new_kinds:
        new_scale = float(np.clip(_NEW_KIND_STEPS / schedule.steps, 1, _MAX_NEW_KIND_RATE_SCALE))
        kind_scales = [[new_scale if kind in network.new_kinds else 1] for kind in loader.kinds]
        scales[network.logits] = torch.tensor(kind_scales, device=device)
        scales[network.offsets] = scales[network.logits].repeat_interleave(4, dim=0).sqrt()
    with apply_learning_rate_scales(scales):
        sample_step = partial(_sample_step_tensors, loader)
        fit_network_on_batches(network, sample_step, compute_step_loss, schedule)
    network.cpu()


def _sample_step_tensors(loader: DetectorDataLoader, rng: Generator) -> list[BatchTensors]:
    return [collate_batch(batch, loader.kinds) for batch in loader.sample_batches(rng)]
