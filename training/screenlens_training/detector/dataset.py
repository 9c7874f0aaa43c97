"""Detector training examples and weighted datasets."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from screenlens_services.detector import grid
from screenlens_services.imaging.pixels import Pixels
from screenlens_services.imaging.resize import resize_image
from screenlens_training.labels import LabelledScreen


@dataclass(frozen=True)
class DetectorExample:
    """A labelled screen with its style, scale and per-box label confidence."""

    screen: LabelledScreen
    """A missing box is a negative only for the kinds in `screen.vocabulary`."""
    confidence: NDArray[np.float32]
    """Per box: 1 for ground truth, and at most 1 for a pseudo-label."""
    ground_truth_count: int
    """Number of leading boxes that are ground truth. The rest are pseudo-labels."""
    input_scale: float
    """Network input pixels per image pixel, at inference."""

    @classmethod
    def from_screen(cls, screen: LabelledScreen, style: str = "") -> "DetectorExample":
        """Create an example with only ground truth. A non-empty `style` overrides the screen's."""
        styled = replace(screen, style=style or screen.style)
        input_scale = grid.compute_working_scale(
            screen.width, screen.height, styled.style, screen.scale
        )
        return cls(styled, np.ones(len(screen.kinds), np.float32), len(screen.kinds), input_scale)

    def read_resized_image(self) -> Pixels:
        """Read the image and resize it to its inference size."""
        size = grid.compute_input_size(self.screen.width, self.screen.height, self.input_scale)
        return resize_image(self.screen.read_image(), *size)

    def with_vocabulary(self, vocabulary: frozenset[str]) -> "DetectorExample":
        """Return a copy in which `vocabulary` is the set of exhaustively labelled kinds."""
        return replace(self, screen=replace(self.screen, vocabulary=vocabulary))

    def filter_boxes(self, mask: ArrayLike) -> "DetectorExample":
        """Return a copy with only the boxes for which `mask` is true."""
        rows = np.flatnonzero(mask)
        kinds = tuple(self.screen.kinds[row] for row in rows)
        screen = replace(self.screen, kinds=kinds, boxes=self.screen.boxes[rows])
        ground_truth_count = int((rows < self.ground_truth_count).sum())
        return replace(
            self,
            screen=screen,
            confidence=self.confidence[rows],
            ground_truth_count=ground_truth_count,
        )

    def with_added_boxes(
        self, kinds: Sequence[str], boxes: ArrayLike, confidence: ArrayLike
    ) -> "DetectorExample":
        """Return a copy with pseudo-labels appended, and their kinds added to the vocabulary."""
        screen = replace(
            self.screen,
            kinds=(*self.screen.kinds, *kinds),
            boxes=np.vstack([self.screen.boxes, np.reshape(boxes, (-1, 4))], dtype=np.float32),
            vocabulary=self.screen.vocabulary | set(kinds),
        )
        added = np.broadcast_to(confidence, len(kinds))
        confidence = np.concatenate([self.confidence, added], dtype=np.float32)
        return replace(self, screen=screen, confidence=confidence)


@dataclass(frozen=True)
class WeightedDataset:
    """A dataset and its weight in a mixture of datasets."""

    examples: Sequence[DetectorExample]
    weight: float = 1.0
    """Sampling frequency relative to the other datasets."""

    def compute_sampling_weights(self) -> NDArray[np.float64]:
        """Return a weight per example, summing to `weight`, that favours screens with rare kinds.

        This is repeat-factor sampling (Gupta et al., LVIS, 2019).
        """
        kind_sets = [set(example.screen.kinds) for example in self.examples]
        screen_counts = Counter(kind for kinds in kind_sets for kind in kinds)
        rarest_counts = np.array(
            [
                min(map(screen_counts.__getitem__, kinds), default=len(kind_sets))
                for kinds in kind_sets
            ]
        )
        repeats = np.sqrt(0.15 * len(kind_sets) / rarest_counts).clip(1, 4)
        weights: NDArray[np.float64] = self.weight * repeats / repeats.sum()
        return weights
