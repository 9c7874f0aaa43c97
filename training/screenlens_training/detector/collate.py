"""Conversion of a batch of augmented images to the tensors that the loss reads."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from screenlens_services.core.kinds import STYLES
from screenlens_training.detector.dataloader import DetectorBatch
from screenlens_training.detector.targets import assign_cells


class BatchTensors(NamedTuple):
    """The images and labels of a batch. From `image_indices` on, a row is one assigned cell."""

    images: Tensor
    is_labelled: Tensor
    """Shape (batch, classes): whether every instance of the class is labelled in the image."""
    style_indices: Tensor
    log_zooms: Tensor
    """NaN where the zoom is unknown."""
    quarter_turns: Tensor
    image_indices: Tensor
    cell_indices: Tensor
    class_indices: Tensor
    boxes: Tensor
    confidence: Tensor
    centrality: Tensor
    box_fractions: Tensor
    """Sums to 1 over the rows of one box."""

    def move_to(self, device: torch.device) -> "BatchTensors":
        """Return the tensors on `device`."""
        return BatchTensors(*(tensor.to(device, non_blocking=True) for tensor in self))


def collate_batch(batch: DetectorBatch, classes: Sequence[str]) -> BatchTensors:
    """Assign the batch's boxes to cells, and return all labels as CPU tensors."""
    height, width = batch.images.shape[1:3]
    image_rows = []
    for image_index, labels in enumerate(batch.labels):
        box_indices, cell_indices, centrality = assign_cells(
            labels.boxes, labels.kinds, width, height
        )
        totals = np.bincount(box_indices, centrality).astype(np.float32)
        image_rows.append(
            (
                np.full(len(box_indices), image_index),
                cell_indices,
                labels.kinds[box_indices],
                labels.boxes[box_indices],
                labels.confidence[box_indices],
                centrality,
                centrality / totals[box_indices],
            )
        )
    return BatchTensors(
        torch.from_numpy(batch.images),
        torch.tensor([[name in labels.vocabulary for name in classes] for labels in batch.labels]),
        torch.tensor([STYLES.index(labels.style) for labels in batch.labels]),
        torch.tensor([labels.zoom or np.nan for labels in batch.labels], dtype=torch.float32).log(),
        torch.tensor([labels.quarter_turns for labels in batch.labels]),
        *(torch.from_numpy(np.concatenate(column)) for column in zip(*image_rows, strict=True)),
    )
