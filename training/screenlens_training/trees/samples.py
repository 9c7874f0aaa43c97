"""Teacher-forced decoder inputs and targets, and the decoder's loss."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from screenlens_services.core.boxes import Box
from screenlens_services.generator.view_tree import transitions
from screenlens_services.generator.view_tree.beam_search import DecoderInput
from screenlens_services.generator.view_tree.transitions import Frontier, Grouping
from screenlens_training.trees.network import TreeDecoder

_LABEL_SMOOTHING = 0.03


@dataclass(frozen=True)
class DecoderSample:
    """The decoder's inputs and targets for every step of one sequence."""

    inputs: DecoderInput
    targets: NDArray[np.int64]
    """Shape (steps, 2): the transition and the next leaf."""

    @classmethod
    def from_trees(
        cls, trees: Sequence[Grouping], boxes: Sequence[Box], allow_early_stop: bool = False
    ) -> "DecoderSample":
        """Build the steps that beam search would take to produce `trees`.

        Args:
            trees: One grouping per sibling group. Leaves are indices into `boxes`.
            boxes: The encoder's rows. Choosing row 0 ends the sequence.
            allow_early_stop: Let any row be chosen, and the sequence end after any leaf.
        """
        sequences = [list(transitions.iter_transitions(tree)) for tree in trees]
        inputs = DecoderInput.create_zeros(1 + sum(map(len, sequences)), len(boxes))
        targets = np.zeros((len(inputs.leaf), 2), np.int64)
        inputs.set_row(0, 0, 0, ())
        step = 0
        for sequence in sequences:
            frontier: Frontier = ()
            remaining = (
                {*range(1, len(boxes))} if allow_early_stop else {leaf for leaf, _ in sequence}
            )
            for leaf, transition in sequence:
                inputs.choices[step, list(remaining)] = 1
                targets[step, 1] = leaf
                step += 1
                inputs.set_row(step, leaf, targets[step - 1, 0], frontier)
                targets[step, 0] = transition
                frontier = transitions.apply_transition(frontier, transition, leaf, boxes[leaf])
                remaining.remove(leaf)
            inputs.choices[step, list(remaining)] = 1
        inputs.choices[1 if allow_early_stop else step :, 0] = 1
        return cls(inputs, targets)


def pad_and_stack(arrays: Sequence[NDArray[np.generic]], device: torch.device) -> Tensor:
    """Zero-pad `arrays` to a common shape and stack them into a tensor on `device`."""
    batch = np.zeros(
        (len(arrays), *np.max([item.shape for item in arrays], axis=0)), arrays[0].dtype
    )
    for row, array in zip(batch, arrays, strict=True):
        row[tuple(map(slice, array.shape))] = array
    return torch.from_numpy(batch).to(device)


def compute_decoder_loss(
    decoder: TreeDecoder,
    samples: Sequence[DecoderSample],
    encoded: tuple[Tensor, ...],
    weights: Tensor,
) -> Tensor:
    """Return the label-smoothed cross-entropy, summed over steps and weighted per sample."""
    device = weights.device
    fields = zip(*(vars(sample.inputs).values() for sample in samples), strict=True)
    inputs = tuple(pad_and_stack(arrays, device) for arrays in fields)
    targets = pad_and_stack([sample.targets for sample in samples], device)
    causal_mask = torch.ones(targets.shape[1], targets.shape[1], device=device).tril()
    transition_scores, leaf_scores, _ = decoder(inputs, None, causal_mask, encoded)
    loss = 0.0 * weights
    for log_probabilities, allowed, target in zip(
        (transition_scores, leaf_scores), inputs[3:], targets.unbind(-1), strict=True
    ):
        target_score = log_probabilities.gather(2, target[..., None])[..., 0] * allowed.amax(-1)
        mean_score = (log_probabilities * allowed).sum(-1) / allowed.sum(-1).clamp(min=1)
        loss = loss - torch.lerp(target_score, mean_score, _LABEL_SMOOTHING).sum(1)
    return (loss * weights).sum()
