"""Beam search over the transitions of `transitions.py`. A beam width of 1 is greedy decoding."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from screenlens_services.core.boxes import Box
from screenlens_services.generator.view_tree import transitions
from screenlens_services.generator.view_tree.transitions import (
    MAX_FRONTIER_LENGTH,
    TRANSITION_COUNT,
    Frontier,
    Grouping,
)

StepFunction = Callable[..., Sequence[NDArray[Any]]]
"""Runs a graph of the tree model. The decoder takes the arrays of `DecoderInput`, its cached
states, their mask and the encoder's outputs. It returns the log-probabilities of the current leaf's
transitions, those of the next leaf, and this step's state for the cache."""


@dataclass
class DecoderInput:
    """The decoder's input at one step, with one row for each of B hypotheses.

    The field names are the input names of the ONNX graph.

    Attributes:
        leaf: Shape (B, 2): the current leaf, and the previous transition.
        firsts: Shape (B, MAX_FRONTIER_LENGTH): the first leaf of each frontier node.
        edge: Shape (B, MAX_FRONTIER_LENGTH, 6): each frontier node's box, leaf count and number of
            closed children.
        moves: Shape (B, TRANSITION_COUNT): 1 for each allowed transition.
        choices: Shape (B, row count): 1 for each encoder row that may be the next leaf.
    """

    leaf: NDArray[np.int64]
    firsts: NDArray[np.int64]
    edge: NDArray[np.float32]
    moves: NDArray[np.float32]
    choices: NDArray[np.float32]

    @classmethod
    def create_zeros(cls, batch_size: int, row_count: int) -> "DecoderInput":
        """Create a zero-filled input for `batch_size` hypotheses and `row_count` encoder rows."""
        return cls(
            np.zeros((batch_size, 2), np.int64),
            np.zeros((batch_size, MAX_FRONTIER_LENGTH), np.int64),
            np.zeros((batch_size, MAX_FRONTIER_LENGTH, 6), np.float32),
            np.zeros((batch_size, TRANSITION_COUNT), np.float32),
            np.zeros((batch_size, row_count), np.float32),
        )

    def set_row(self, row: int, leaf: int, transition: int, frontier: Frontier) -> None:
        """Write one hypothesis's state into `row`. `choices` is left unchanged."""
        self.leaf[row] = leaf, transition
        self.moves[row] = _TRANSITION_MASKS[len(frontier)]
        self.firsts[row] = [node.first_leaf for node in frontier] + [0] * (
            MAX_FRONTIER_LENGTH - len(frontier)
        )
        self.edge[row, len(frontier) :] = 0
        if frontier:
            self.edge[row, : len(frontier)] = [
                (*node.box, node.leaf_count, len(node.closed)) for node in frontier
            ]


_TRANSITION_MASKS = [
    np.isin(np.arange(TRANSITION_COUNT), transitions.list_allowed_transitions(length))
    for length in range(MAX_FRONTIER_LENGTH + 1)
]


class _Hypothesis(NamedTuple):
    leaf: int = 0
    transition: int = 0
    frontier: Frontier = ()
    finished: tuple[Grouping, ...] = ()


@dataclass
class BeamSearch:
    """Decodes one grouping for each group of siblings in a chunk.

    Encoder row 0 is not a leaf: it is both the start token and the end token.

    Attributes:
        step: The decoder.
        encoded: The encoder's outputs for the chunk.
        boxes: The box of each encoder row.
        past_shape: The shape of the state that the decoder caches for one step.
        beam_width: The number of hypotheses retained at each step.
    """

    step: StepFunction
    encoded: Sequence[NDArray[Any]]
    boxes: Sequence[Box]
    past_shape: Sequence[int]
    beam_width: int

    def decode_groupings(
        self, group_sizes: Sequence[int], allow_early_stop: bool = False
    ) -> tuple[Grouping, ...]:
        """Return the groupings of the hypothesis with the best length-normalised score.

        Args:
            group_sizes: The number of consecutive encoder rows in each sibling group, starting at
                row 1. Every row becomes a leaf.
            allow_early_stop: If True, there is one group that may choose from all rows, and its
                size is the maximum number of leaves.

        Returns:
            One grouping of encoder row indices for each group.
        """
        width, row_count, step_count = self.beam_width, len(self.boxes), sum(group_sizes) + 1
        group_size_by_start = dict(
            zip(np.cumsum([0, *group_sizes]).tolist(), [*group_sizes, 0], strict=True)
        )
        decoder_input = DecoderInput.create_zeros(width, row_count)
        past = np.zeros((width, step_count, *self.past_shape), np.float32)
        past_mask = np.zeros(step_count, np.float32)
        results: list[tuple[float, tuple[Grouping, ...]]] = []
        hypotheses, scores = [_Hypothesis()], np.zeros(1, np.float32)
        for step_index in range(step_count):
            if step_index in group_size_by_start:
                end = (
                    row_count
                    if allow_early_stop and not step_index
                    else 1 + step_index + group_size_by_start[step_index]
                )
                decoder_input.choices[:] = 0
                decoder_input.choices[:, 1 + step_index : end] = 1
            decoder_input.choices[:, 0] = step_index == step_count - 1 or (
                allow_early_stop and step_index > 0
            )
            for row, hypothesis in enumerate(hypotheses):
                decoder_input.set_row(
                    row, hypothesis.leaf, hypothesis.transition, hypothesis.frontier
                )
            transition_scores, leaf_scores, step_state = self.step(
                *vars(decoder_input).values(), past, past_mask, *self.encoded
            )
            past[:, step_index], past_mask[step_index] = step_state, 1

            count = len(hypotheses)
            totals = (scores[:, None] + transition_scores[:count])[:, :, None] + leaf_scores[
                :count, None
            ]
            best = _select_top_k(totals.ravel(), width)
            extended, parents, extended_scores = [], [], []
            for choice, score in zip(best.tolist(), totals.ravel()[best].tolist(), strict=True):
                parent, (transition, next_leaf) = (
                    choice // (TRANSITION_COUNT * row_count),
                    divmod(choice % (TRANSITION_COUNT * row_count), row_count),
                )
                leaf, _, frontier, finished = hypotheses[parent]
                if leaf:
                    frontier = transitions.apply_transition(
                        frontier, transition, leaf, self.boxes[leaf]
                    )
                    if not next_leaf or step_index in group_size_by_start:
                        frontier, finished = (), (*finished, transitions.to_grouping(frontier))
                if not next_leaf:
                    results.append((score / (step_index + 1), finished))
                    continue
                extended.append(_Hypothesis(next_leaf, transition, frontier, finished))
                parents.append(parent)
                extended_scores.append(score)
            if not extended:
                break
            hypotheses, scores, count = (
                extended,
                np.array(extended_scores, np.float32),
                len(extended),
            )
            if parents != list(range(count)):
                past[:count, : step_index + 1] = past[parents, : step_index + 1]
                decoder_input.choices[:count] = decoder_input.choices[parents]
            decoder_input.choices[range(count), [hypothesis.leaf for hypothesis in hypotheses]] = 0
        return max(results, key=lambda result: result[0])[1]


MASKED_SCORE = -1e4
"""The offset that the decoder adds to the score of a disallowed transition or leaf."""


def _select_top_k(scores: NDArray[np.float32], k: int) -> NDArray[np.intp]:
    """Return the indices of at most `k` highest scores, excluding masked ones."""
    if k == 1:
        return np.array([scores.argmax()])
    allowed = np.flatnonzero(scores > scores.max() + MASKED_SCORE / 2)
    return allowed[np.argsort(-scores[allowed], kind="stable")[:k]]
