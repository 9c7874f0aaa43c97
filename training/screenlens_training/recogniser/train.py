"""Fine-tunes the recogniser with CTC loss on strips that worker processes generate."""

from contextlib import closing

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from screenlens_services.detector.ocr.line_images import LINE_HEIGHT, PADDING_VALUE, GreyImage
from screenlens_training.common.devices import get_training_device, use_mixed_precision
from screenlens_training.common.trainer import TrainingSchedule, fit_network
from screenlens_training.recogniser.dataset import MAX_LABEL_LENGTH, STRIP_WIDTH, TrainingData
from screenlens_training.recogniser.network import RecogniserNetwork, insert_batch_norms
from screenlens_training.recogniser.strip_workers import StripWorkers

_CHUNKS_PER_BATCH = 4
_MAX_BUFFER_BATCHES = 4096


class _ReplayBuffer:
    """Recent strips, on the training device. A GPU consumes them faster than they render."""

    def __init__(self, capacity: int, device: torch.device) -> None:
        shape = capacity, LINE_HEIGHT, STRIP_WIDTH
        self._strips = torch.empty(shape, dtype=torch.uint8, device=device)
        self._labels = np.zeros((capacity, MAX_LABEL_LENGTH), np.int16)
        self.added_count = 0

    def add_chunk(self, strips: GreyImage, labels: NDArray[np.int16]) -> None:
        """The capacity must be a multiple of the chunk's length."""
        start = self.added_count % len(self._labels)
        self._strips[start : start + len(strips)] = torch.from_numpy(strips)
        self._labels[start : start + len(strips)] = labels
        self.added_count += len(strips)

    def sample_batch(self, rng: np.random.Generator, size: int) -> tuple[Tensor, Tensor]:
        indices = rng.integers(min(self.added_count, len(self._labels)), size=size)
        labels = torch.from_numpy(self._labels[indices]).long()
        return self._strips[torch.from_numpy(indices)], labels


def fit_recogniser(
    network: RecogniserNetwork, data: TrainingData, schedule: TrainingSchedule, batch_size: int
) -> None:
    """Train `network` in place, and leave it on the CPU.

    Batches depend on how fast the workers render, so two runs with one seed differ slightly.
    """
    device = get_training_device()
    chunk_size = -(-batch_size // _CHUNKS_PER_BATCH)
    chunk_count = _CHUNKS_PER_BATCH * min(schedule.steps, _MAX_BUFFER_BATCHES)
    buffer = _ReplayBuffer(chunk_count * chunk_size, device)
    with closing(StripWorkers(data, schedule.seed, chunk_size)) as workers:

        def sample_batch(rng: np.random.Generator) -> tuple[Tensor, Tensor]:
            # At most one batch is added for each step, so that idle workers free their cores.
            for _ in range(_CHUNKS_PER_BATCH):
                if workers.has_chunk() or buffer.added_count < batch_size:
                    buffer.add_chunk(*workers.get_chunk())
            return buffer.sample_batch(rng, batch_size)

        def compute_loss(rng: np.random.Generator) -> Tensor:
            strips, labels = sample_batch(rng)
            augmented = _augment_strips(strips)
            with use_mixed_precision(device):
                logits = network(augmented)
            return _compute_ctc_loss(logits, labels)

        first_strips, _ = sample_batch(np.random.default_rng(schedule.seed))
        with insert_batch_norms(network.to(device), first_strips):
            fit_network(network, compute_loss, schedule)
    network.to("cpu", memory_format=torch.contiguous_format)  # type: ignore[call-overload]


def _compute_ctc_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Return the mean loss for each character."""
    label_lengths = (labels > 0).sum(1)
    loss = functional.ctc_loss(
        logits.log_softmax(2, dtype=torch.float32).transpose(0, 1),
        labels.to(logits.device),
        torch.full_like(label_lengths, logits.shape[1]),
        label_lengths,
        reduction="sum",
        zero_infinity=True,
    )
    return loss / max(1, int(label_lengths.sum()))


def _augment_strips(strips: Tensor) -> Tensor:
    """Vary the polarity and noise of replayed strips, and warp some, which imitates other fonts."""
    count, height, width = strips.shape
    device = strips.device
    centred = strips[:, None].float() - PADDING_VALUE
    polarity, noise, warp = torch.rand(3, count, 1, 1, 1, device=device)
    # In pixels, on a coarse grid.
    offsets = torch.randn(count, 2, 4, width // 10, device=device) * 0.6 * warp
    offsets = functional.interpolate(offsets, (height, width), mode="bilinear")
    x, y = (torch.arange(size, device=device) + 0.5 for size in (width, height))
    grid = torch.stack([(x + offsets[:, 0]) / width, (y[:, None] + offsets[:, 1]) / height], 3)
    warped = functional.grid_sample(centred, 2 * grid - 1, "bilinear", "border", False)
    centred = torch.where(warp > 0.55, warped, centred) * (polarity - 0.5).sign()
    noisy: Tensor = centred + torch.randn_like(centred) * 5 * noise**4
    return (noisy[:, 0] + PADDING_VALUE).clamp(0, 255)
