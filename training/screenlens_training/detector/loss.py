"""The detector's losses, computed for a whole batch at once.

`cells` has shape (cell_count, 3): centre x, centre y and stride, in network input pixels. Boxes are
(left, top, right, bottom) in the same pixels.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from screenlens_services.core.kinds import (
    EXCLUSIVE_KIND_GROUPS,
    PARENT_KINDS,
    STATE_CLASSES,
    SUBSUMED_KINDS,
    TEXT_LINE,
)
from screenlens_training.detector.collate import BatchTensors

_CLASS_LOSS_WEIGHT, _BOX_LOSS_WEIGHT = 4, 2.5
_ZOOM_LOSS_WEIGHT, _ROTATION_LOSS_WEIGHT = 0.6, 0.15
_EXCLUSIVE_KIND_WEIGHT = 0.3
# Text, icons and cells are most of the boxes, and the easiest. A divider is a low-contrast line.
_CLASS_WEIGHTS = {
    TEXT_LINE: 0.5,
    "text": 0.6,
    "icon": 0.7,
    "table_cell": 0.5,
    "divider": 2,
    **dict.fromkeys(STATE_CLASSES.values(), 1.5),
}
# Limits the influence of an image that has only one or two boxes.
_NORMALISER_OFFSET = 40


def decode_boxes(cells: Tensor, offsets: Tensor) -> Tensor:
    """Decode one row of offsets per cell to boxes. A differentiable copy of the native decoder."""
    distances = cells[:, 2:] * offsets * (1 + offsets.abs())
    return torch.cat([cells[:, :2] - distances[:, :2], cells[:, :2] + distances[:, 2:]], dim=1)


class DetectionLoss:
    """Quality focal loss plus GIoU loss, for images that each label only some classes.

    Quality focal loss trains each score to also estimate its box's IoU.

    Args:
        classes: The name of each class output.
        device: The device of the network's outputs.
    """

    def __init__(self, classes: Sequence[str], device: torch.device) -> None:
        self._weights = torch.tensor([_CLASS_WEIGHTS.get(name, 1.0) for name in classes]).to(device)
        parents = [PARENT_KINDS[name] if name in SUBSUMED_KINDS else "" for name in classes]
        # Both matrices have shape (classes, classes).
        subsumes = torch.tensor([[name == parent for parent in parents] for name in classes])
        groups = {name: group for group in EXCLUSIVE_KIND_GROUPS for name in group}
        excludes = [
            [other in groups.get(name, ()) and other not in SUBSUMED_KINDS for other in classes]
            for name in classes
        ]
        self._excludes = torch.tensor(excludes, dtype=torch.float32, device=device)
        self._subsumes = subsumes.to(device)
        self._identity = torch.eye(len(classes), dtype=torch.bool, device=device)
        self._parent_groups = {
            parent: torch.tensor([parent, *row.nonzero().ravel().tolist()], device=device)
            for parent, row in enumerate(subsumes)
            if row.any()
        }

    def __call__(
        self, logits: Tensor, offsets: Tensor, cells: Tensor, batch: BatchTensors
    ) -> Tensor:
        """Return each image's loss, normalised so that dense images do not dominate.

        Args:
            logits: Shape (batch, cell_count, classes).
            offsets: Shape (batch, cell_count, 4 * classes).
            cells: The grid cells of the batch's images.
            batch: The labels.
        """
        image_indices, cell_indices = batch.image_indices, batch.cell_indices

        def sum_per_image(row_values: Tensor) -> Tensor:
            return logits.new_zeros(len(logits)).index_add(0, image_indices, row_values)

        # A label may be predicted by its own class, or by a subsumed class that the image lacks.
        is_labelled = batch.is_labelled
        may_predict = self._identity | (
            self._subsumes & is_labelled[:, :, None] & ~is_labelled[:, None]
        )
        predicting_classes = (
            logits.detach()[image_indices, cell_indices]
            .masked_fill(~may_predict[image_indices, batch.class_indices], -torch.inf)
            .argmax(dim=1)
        )
        row_offsets = offsets.view(*logits.shape, 4)[
            image_indices, cell_indices, predicting_classes
        ]
        iou, generalised_iou = _compute_iou_and_giou(
            decode_boxes(cells[cell_indices], row_offsets), batch.boxes
        )

        target_scores = torch.zeros_like(logits)
        quality = batch.confidence * iou.detach().clamp(min=0.1).sqrt()
        target_scores[image_indices, cell_indices, batch.class_indices] = batch.centrality * quality
        merged_logits = self._merge_subsumed_logits(logits, may_predict)
        entropy = functional.binary_cross_entropy_with_logits(
            merged_logits, target_scores, reduction="none"
        )
        focal = entropy * (merged_logits.sigmoid() - target_scores).square()
        focal = focal * self._compute_mask(target_scores, is_labelled) * self._weights
        row_weights = self._weights[batch.class_indices]
        class_loss = focal.sum(dim=(1, 2)) / (
            sum_per_image(batch.centrality * row_weights) + _NORMALISER_OFFSET
        )

        # Geometric mean of per-box and per-cell weighting: large boxes are rare and need more.
        weights = (batch.box_fractions * batch.centrality).sqrt() * batch.confidence * row_weights
        box_loss = sum_per_image((1 - generalised_iou) * weights) / (
            sum_per_image(weights) + _NORMALISER_OFFSET / 2
        )
        return _CLASS_LOSS_WEIGHT * class_loss + _BOX_LOSS_WEIGHT * box_loss

    def _merge_subsumed_logits(self, logits: Tensor, may_predict: Tensor) -> Tensor:
        """Replace each parent class's logit with the log-sum-exp of those that may predict it."""
        merged = logits.clone()
        for parent, members in self._parent_groups.items():
            is_excluded = ~may_predict[:, parent].index_select(1, members)[:, None]
            member_logits = logits.index_select(2, members).masked_fill(is_excluded, -torch.inf)
            merged[..., parent] = member_logits.logsumexp(dim=2)
        return merged

    def _compute_mask(self, target_scores: Tensor, is_labelled: Tensor) -> Tensor:
        """Return the weight of each score in the loss.

        A class that is not exhaustively labelled counts at its own boxes, and as a negative at
        those of a mutually exclusive kind.
        """
        is_positive = target_scores > 0
        is_excluded = is_positive.float() @ self._excludes > 0
        is_counted = is_positive | is_labelled[:, None]
        return torch.where(is_counted, 1.0, _EXCLUSIVE_KIND_WEIGHT * is_excluded)


def compute_geometry_loss(log_zooms: Tensor, rotations: Tensor, batch: BatchTensors) -> Tensor:
    """Return each image's loss for the `zoom` and `rotations` outputs."""
    zoom_loss = functional.smooth_l1_loss(
        log_zooms[:, 0], batch.log_zooms.nan_to_num(), reduction="none", beta=0.05
    )
    rotation_loss = functional.cross_entropy(rotations, batch.quarter_turns, reduction="none")
    return (
        _ZOOM_LOSS_WEIGHT * zoom_loss * batch.log_zooms.isfinite()
        + _ROTATION_LOSS_WEIGHT * rotation_loss
    )


def _compute_iou_and_giou(boxes: Tensor, target_boxes: Tensor) -> tuple[Tensor, Tensor]:
    def compute_area(top_left: Tensor, bottom_right: Tensor) -> Tensor:
        return (bottom_right - top_left).clamp(min=0).prod(dim=1)

    intersection = compute_area(
        boxes[:, :2].maximum(target_boxes[:, :2]), boxes[:, 2:].minimum(target_boxes[:, 2:])
    )
    hull = compute_area(
        boxes[:, :2].minimum(target_boxes[:, :2]), boxes[:, 2:].maximum(target_boxes[:, 2:])
    )
    union = (
        compute_area(boxes[:, :2], boxes[:, 2:])
        + compute_area(target_boxes[:, :2], target_boxes[:, 2:])
        - intersection
    )
    return intersection / union, intersection / union - (hull - union) / hull
