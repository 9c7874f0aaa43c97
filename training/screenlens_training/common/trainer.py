"""The training loop that every network shares: optimiser, schedule, checkpoints and resuming."""

import logging
import os
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from screenlens.common.atomic_file import write_atomically
from screenlens.common.errors import InvalidInput
from screenlens_training.common.devices import NoBfloat16Emulation

log = logging.getLogger(__name__)

Batch = TypeVar("Batch")

_MAX_WORKER_COUNT = 14
_STEPS_PER_CHECKPOINT = 100
_WARM_UP_FRACTION = 0.03
_MUON_BLOCK_ROWS = 128


@dataclass(frozen=True)
class TrainingSchedule:
    """Length, peak learning rate, checkpoint and random seed of a training run."""

    steps: int
    learning_rate: float
    checkpoint_path: Path
    """Written periodically. If it exists, training resumes from it."""
    run_fingerprint: str = ""
    """Hash of the data and the initial model. A checkpoint with another hash is rejected."""
    seed: int = 0

    @property
    def identity(self) -> list[object]:
        """The values that a checkpoint must match to be resumed."""
        return [self.steps, self.learning_rate, self.run_fingerprint, self.seed]

    def get_learning_rate(self, step: int) -> float:
        """Return the rate at a zero-based step: linear warm-up, a plateau, then linear decay."""
        progress = (step + 1) / self.steps
        return self.learning_rate * min(
            progress / _WARM_UP_FRACTION, 1.0, (1 - step / self.steps) / 0.8
        )


class _MuonAdamWOptimiser:
    """Muon for the hidden convolutions and AdamW for the rest."""

    def __init__(self, network: nn.Module) -> None:
        trainable = [weight for weight in network.parameters() if weight.requires_grad]
        self._filters = [weight for weight in trainable if weight.dim() == 4]
        # Muon accepts only matrices. A channels-last filter can be viewed as one without a copy.
        self._matrices = [_as_matrices(weight.detach()) for weight in self._filters]
        matrices = [matrix for blocks in self._matrices for matrix in blocks]
        self.optimisers: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(
                [weight for weight in trainable if weight.dim() != 4], weight_decay=0, fused=True
            )
        ]
        if matrices:
            muon = torch.optim.Muon(matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw")
            self.optimisers.insert(0, muon)

    def step(self, learning_rate: float) -> None:
        for blocks, weight in zip(self._matrices, self._filters, strict=True):
            gradients = [None] * len(blocks) if weight.grad is None else _as_matrices(weight.grad)
            for matrix, gradient in zip(blocks, gradients, strict=True):
                matrix.grad = gradient
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = learning_rate
            with NoBfloat16Emulation():
                optimiser.step()


def _as_matrices(filters: Tensor) -> tuple[Tensor, ...]:
    """View `filters` as blocks of rows, because Muon's cost is quadratic in the row count."""
    return (
        filters.permute(0, 2, 3, 1)
        .view(len(filters), -1)
        .chunk(-(-len(filters) // _MUON_BLOCK_ROWS))
    )


def fit_network(
    network: nn.Module,
    compute_batch_loss: Callable[[np.random.Generator], Tensor],
    schedule: TrainingSchedule,
) -> None:
    """Train `network` in place, saving checkpoints, and leave it in evaluation mode.

    Each step's random generator depends only on the seed and the step index, so a resumed run sees
    the same batches as an uninterrupted one.

    Args:
        network: The module to train, already on the training device.
        compute_batch_loss: Samples a batch with the given generator and returns its scalar loss.
        schedule: The run's settings.

    Raises:
        InvalidInput: If the gradient is not finite, or the checkpoint is from another run.
    """
    generators = _StepBatches(lambda rng: rng, schedule.seed)
    _run_steps(
        network, lambda steps: (generators[step] for step in steps), compute_batch_loss, schedule
    )


def fit_network_on_batches(
    network: nn.Module,
    sample_batch: Callable[[np.random.Generator], Batch],
    compute_loss: Callable[[Batch], Tensor],
    schedule: TrainingSchedule,
) -> None:
    """Train like `fit_network`. For a network on a GPU, worker processes sample the batches ahead.

    Args:
        network: The module to train, already on the training device.
        sample_batch: Returns a step's CPU tensors. It must be picklable.
        compute_loss: Returns the scalar loss of such a batch.
        schedule: The run's settings.
    """
    is_on_gpu = next(network.parameters()).is_cuda

    def load_batches(steps: range) -> Iterable[Batch]:
        return DataLoader(
            _StepBatches(sample_batch, schedule.seed),
            batch_size=None,
            sampler=steps,
            num_workers=min((os.cpu_count() or 1) - 1, _MAX_WORKER_COUNT) if is_on_gpu else 0,
            pin_memory=is_on_gpu,
            worker_init_fn=_disable_opencv_threads,
        )

    _run_steps(network, load_batches, compute_loss, schedule)


@dataclass(frozen=True)
class _StepBatches(Dataset[Any], Generic[Batch]):
    """The batch of each step index, which depends only on that index and the seed."""

    sample_batch: Callable[[np.random.Generator], Batch]
    seed: int

    def __getitem__(self, index: int) -> Batch:
        return self.sample_batch(np.random.default_rng([self.seed, index]))


def _disable_opencv_threads(_worker_id: int) -> None:
    cv2.setNumThreads(0)


def _run_steps(
    network: nn.Module,
    load_batches: Callable[[range], Iterable[Batch]],
    compute_loss: Callable[[Batch], Tensor],
    schedule: TrainingSchedule,
) -> None:
    network.train().to(memory_format=torch.channels_last)
    optimiser = _MuonAdamWOptimiser(network)
    first_step = _restore_checkpoint(network, optimiser, schedule)
    losses, start_time = [], time.monotonic()
    for step, batch in enumerate(load_batches(range(first_step, schedule.steps)), first_step):
        network.zero_grad()
        loss = compute_loss(batch)
        torch.autograd.backward(loss)
        if not nn.utils.clip_grad_norm_(network.parameters(), 10.0).isfinite():
            raise InvalidInput(f"training diverged at step {step + 1}: lower the learning rate")
        optimiser.step(schedule.get_learning_rate(step))
        losses.append(loss.item())
        completed_steps = step + 1
        if completed_steps % _STEPS_PER_CHECKPOINT == 0 or completed_steps == schedule.steps:
            _save_checkpoint(network, optimiser, completed_steps, schedule)
            seconds_per_step = (time.monotonic() - start_time) / (completed_steps - first_step)
            log.info(
                "step %d of %d, loss %.4f, %.2f s per step",
                *(completed_steps, schedule.steps, np.mean(losses), seconds_per_step),
            )
            losses.clear()
    network.eval()


def _save_checkpoint(
    network: nn.Module, optimiser: _MuonAdamWOptimiser, step: int, schedule: TrainingSchedule
) -> None:
    schedule.checkpoint_path.parent.mkdir(parents=True, exist_ok=True)
    state = {
        "identity": schedule.identity,
        "step": step,
        "network": network.state_dict(),
        "optimiser": [component.state_dict() for component in optimiser.optimisers],
    }
    with write_atomically(schedule.checkpoint_path) as file:
        torch.save(state, file)


def _restore_checkpoint(
    network: nn.Module, optimiser: _MuonAdamWOptimiser, schedule: TrainingSchedule
) -> int:
    """Load the checkpoint, if it exists, and return the number of completed steps."""
    path = schedule.checkpoint_path
    if not path.exists():
        return 0
    checkpoint = torch.load(path, map_location="cpu")
    if checkpoint["identity"] != schedule.identity:
        raise InvalidInput(
            f"{path} is from a run with other data or settings: use another --output directory"
        )
    network.load_state_dict(checkpoint["network"])
    for component, state in zip(optimiser.optimisers, checkpoint["optimiser"], strict=True):
        component.load_state_dict(state)
    log.info("resuming from step %d of %s", checkpoint["step"], path)
    return int(checkpoint["step"])
