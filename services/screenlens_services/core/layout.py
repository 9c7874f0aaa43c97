"""A screen's elements as arrays: the services' internal form of the Layout message."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from screenlens.common.limits import DEFAULT_MIN_SCORE
from screenlens_services.core.boxes import compute_areas
from screenlens_services.core.kinds import CONTROL_KINDS, STATES

MIN_SEARCH_SCORE = 0.1
"""The minimum score of the elements that search uses. Low scores get low weights."""


@dataclass(frozen=True)
class Layout:
    """The N elements of an image of `width` x `height` pixels. N may be 0.

    Attributes:
        kinds: Each element's kind.
        scores: Shape (N,), from 0 to 1.
        boxes: Shape (N, 4): left, top, right, bottom in pixels.
        states: Shape (N, 4), in the order of `STATES`. None if unknown, as in a library. Read it
            with `get_state_mask`.
        scale: Image pixels per CSS pixel or dp. 0 if unknown.
        has_visible_states: Whether `states` gives `checked`, `selected` and `disabled` too. If not,
            those columns are false.

    Raises:
        ValueError: The shapes disagree, or a size, coordinate or score is out of range.
    """

    width: int
    height: int
    kinds: tuple[str, ...]
    scores: NDArray[np.float32]
    boxes: NDArray[np.float32]
    states: NDArray[np.bool_] | None = None
    scale: float = 0
    has_visible_states: bool = True

    def __post_init__(self) -> None:
        count = len(self.kinds)
        if self.scores.shape != (count,) or self.boxes.shape != (count, 4):
            raise ValueError("each element needs a kind, a score and a box")
        if self.states is not None and self.states.shape != (count, len(STATES)):
            raise ValueError(f"states must have shape ({count}, {len(STATES)})")
        if not 0 <= self.scale < 1e9:
            raise ValueError(f"scale must be finite and not negative, got {self.scale:g}")
        if self.width < 1 or self.height < 1:
            raise ValueError(f"width and height must be positive, got {self.width} x {self.height}")
        if not (np.abs(self.boxes) < 1e9).all() or not (abs(self.scores - 0.5) <= 0.5).all():
            raise ValueError("boxes must be finite, and scores from 0 to 1")

    @classmethod
    def from_rows(cls, width: int, height: int, rows: "list[ElementRow]") -> "Layout":
        """Build a layout from one `ElementRow` for each element."""
        values = np.array([row[1:] for row in rows], np.float32).reshape(-1, 5)
        return cls(width, height, tuple(row[0] for row in rows), values[:, 0], values[:, 1:])

    def get_state_mask(self, state: str) -> NDArray[np.bool_]:
        """Return which elements have `state`, one of `STATES`, as an array of shape (N,).

        If `states` is None, controls are interactive and no element has another state.
        """
        states = build_default_states(self.kinds) if self.states is None else self.states
        return states[:, STATES.index(state)]

    def select_indices(self, indices: NDArray[np.intp]) -> "Layout":
        """Return the elements at `indices`, in that order."""
        return replace(
            self,
            kinds=tuple(self.kinds[index] for index in indices.tolist()),
            scores=self.scores[indices],
            boxes=self.boxes[indices],
            states=None if self.states is None else self.states[indices],
        )

    def append_rows(self, rows: "list[ElementRow]") -> "Layout":
        """Return the layout with `rows` added at the end. Their states follow from their kinds."""
        added = Layout.from_rows(self.width, self.height, rows)
        return replace(
            self,
            kinds=self.kinds + added.kinds,
            scores=np.concatenate([self.scores, added.scores]),
            boxes=np.concatenate([self.boxes, added.boxes]),
            states=None
            if self.states is None
            else np.concatenate([self.states, build_default_states(added.kinds)]),
        )

    def select(self, mask: NDArray[np.bool_]) -> "Layout":
        """Return the elements where `mask`, of shape (N,), is true."""
        return self.select_indices(np.flatnonzero(mask))

    def select_confident(self) -> "Layout":
        """Return the elements that score above `DEFAULT_MIN_SCORE`, as `detect` does by default."""
        return self.select(self.scores > DEFAULT_MIN_SCORE)

    def select_top(self, count: int) -> "Layout":
        """Return the `count` highest-scoring elements, best first. Ties keep their order."""
        return self.select_indices(np.argsort(-self.scores, kind="stable")[:count])

    def crop(self, left: float, top: float, right: float, bottom: float) -> "Layout":
        """Return the layout of a pixel region, with boxes clipped to it and relative to its corner.

        An element is retained if over half of it is inside, or if it covers over 10% of the region.
        """
        width, height = max(1, round(right - left)), max(1, round(bottom - top))
        boxes = (self.boxes - (left, top) * 2).clip(0, (width, height) * 2).astype(np.float32)
        is_retained = compute_areas(boxes) > np.minimum(
            0.5 * compute_areas(self.boxes), 0.1 * width * height
        )
        return replace(self, width=width, height=height, boxes=boxes).select(is_retained)

    def normalise_boxes(self) -> NDArray[np.float32]:
        """Return the boxes as fractions of the image's size, clipped to [0, 1]."""
        return (self.boxes / np.array((self.width, self.height) * 2, np.float32)).clip(0, 1)

    def to_rows(self) -> "list[ElementRow]":
        """Return one `ElementRow` for each element."""
        columns = zip(self.kinds, self.scores.tolist(), self.boxes.tolist(), strict=True)
        return [(kind, score, box[0], box[1], box[2], box[3]) for kind, score, box in columns]


def build_default_states(kinds: tuple[str, ...]) -> NDArray[np.bool_]:
    """Return the states, of shape (N, 4), that follow from `kinds`: controls are interactive."""
    states = np.zeros((len(kinds), len(STATES)), bool)
    states[:, STATES.index("interactive")] = [kind in CONTROL_KINDS for kind in kinds]
    return states


ElementRow = tuple[str, float, float, float, float, float]
"""Kind, score, left, top, right, bottom."""
