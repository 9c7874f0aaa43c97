"""Detector output as arrays, with non-maximum suppression (NMS) and other array operations."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from screenlens_native import MAX_NMS_BOXES, nms
from screenlens_services.core.boxes import Boxes

MAX_IOU = 0.4
"""NMS threshold: the largest IoU that two retained boxes of one kind may have."""


@dataclass(frozen=True)
class Detections:
    """A set of N detected boxes, before kind indices are converted to names.

    Attributes:
        boxes: Shape (N, 4): left, top, right, bottom. In network input pixels until rescaled.
        scores: Shape (N,), from 0 to 1.
        kinds: Shape (N,): indices into the model's list of kinds.
    """

    boxes: Boxes
    scores: NDArray[np.float32]
    kinds: NDArray[np.int32]

    @classmethod
    def create_empty(cls) -> "Detections":
        """Return a set with no detections."""
        return cls(np.empty((0, 4), np.float32), np.empty(0, np.float32), np.empty(0, np.int32))

    @classmethod
    def concatenate(cls, parts: Sequence["Detections"]) -> "Detections":
        """Join a non-empty sequence of sets, in order."""
        columns = zip(*((part.boxes, part.scores, part.kinds) for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    def __getitem__(self, rows: NDArray[np.bool_ | np.integer]) -> "Detections":
        return Detections(self.boxes[rows], self.scores[rows], self.kinds[rows])

    def select_top(self, count: int) -> "Detections":
        """Return the `count` highest-scoring detections, best first. Ties keep their order."""
        return self[np.argsort(-self.scores, kind="stable")[:count]]

    def rescale_boxes(self, size: tuple[int, int], new_size: tuple[int, int]) -> "Detections":
        """Map boxes from an image of `size` to one of `new_size`, both (width, height).

        Coordinates are rounded to 0.1 pixel and clipped. Boxes left with no area are dropped.
        """
        boxes = (self.boxes * np.tile(np.divide(new_size, size), 2)).round(1).clip(0, new_size * 2)
        rescaled = Detections(boxes.astype(np.float32), self.scores, self.kinds)
        return rescaled[(boxes[:, 2:] > boxes[:, :2]).all(axis=1)]

    def apply_nms(self, max_iou: float) -> "Detections":
        """Apply per-kind NMS to the `MAX_NMS_BOXES` highest-scoring detections."""
        candidates = self.select_top(MAX_NMS_BOXES)
        return candidates[nms(candidates.boxes, candidates.scores, candidates.kinds, max_iou)]

    def cap_exclusive_class_scores(
        self, groups: NDArray[np.int32], max_iou: float, max_score: float
    ) -> "Detections":
        """Lower the score of each box that overlaps a better box of a mutually exclusive kind.

        Args:
            groups: The group index of each kind. Kinds in one group are mutually exclusive.
            max_iou: The IoU above which two boxes are considered the same element.
            max_score: The bound that lowered scores stay under. Their order is preserved.
        """
        scores = (max_score * np.tanh(self.scores / max_score)).astype(np.float32)
        survivors = nms(self.boxes, self.scores, groups[self.kinds], max_iou)
        scores[survivors] = self.scores[survivors]
        return Detections(self.boxes, scores, self.kinds)
