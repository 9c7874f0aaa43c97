"""The tree network whose input is detected elements."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from screenlens_services.generator.view_tree.build import find_groupable_parents
from screenlens_services.generator.view_tree.model_inputs import (
    KIND_IDS,
    SCALAR_FEATURE_COUNT,
    EncoderInput,
    build_encoder_input,
    pack_chunks,
)
from screenlens_services.generator.view_tree.nesting import build_containment_tree
from screenlens_services.generator.view_tree.transitions import Grouping, map_leaves
from screenlens_services.generator.view_tree.xy_cut import compute_overlap_tolerance
from screenlens_training.trees.dataset import TreeExample, augment_example
from screenlens_training.trees.geometry import compute_sibling_gaps
from screenlens_training.trees.network import TransformerConfig, TreeDecoder, TreeEncoder
from screenlens_training.trees.samples import DecoderSample, compute_decoder_loss, pad_and_stack
from screenlens_training.trees.targets import TargetBuilder

_MICRO_BATCH_SIZE = 8


class ElementsNetwork(nn.Module):
    """Embeds each element's kind, parent kind and scalar features for the tree Transformer."""

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.kinds = nn.Embedding(len(KIND_IDS) + 1, config.width)
        self.parents = nn.Embedding(len(KIND_IDS) + 1, config.width)
        for table in (self.kinds, self.parents):
            nn.init.normal_(table.weight, std=0.3)
        self.traits = nn.Linear(SCALAR_FEATURE_COUNT + 4, config.width)
        self.encoder, self.decoder = TreeEncoder(config), TreeDecoder(config)

    def forward(self, boxes: Tensor, labels: Tensor, attributes: Tensor) -> tuple[Tensor, ...]:
        """Encode batched `EncoderInput`s, padded with empty boxes, into the decoder's `encoded`."""
        valid_mask = (boxes[..., 2] > boxes[..., 0]).float()
        pair_flags = (labels[:, :, None, ::2] == labels[:, None, :, ::2]).float()
        sibling_gaps = compute_sibling_gaps(boxes, pair_flags[..., 1] * valid_mask[:, None])
        rows = self.kinds(labels[..., 0]) + self.parents(labels[..., 1])
        rows = rows + self.traits(torch.cat([attributes / 2, sibling_gaps], -1))
        rows, pairs = self.encoder(rows, boxes, pair_flags, valid_mask)
        return boxes, pairs, *self.encoder.project_for_decoder(rows)

    def compute_loss(self, examples: Sequence[TreeExample], rng: np.random.Generator) -> Tensor:
        """Return the mean decoder loss on one random chunk of each augmented example."""
        samples = [
            sample
            for example in examples
            if (sample := _build_training_sample(augment_example(example, rng), rng))
        ]
        # Batch similar lengths together, because the cost is quadratic in the longest.
        samples.sort(key=lambda sample: len(sample[0].boxes))
        device, total = self.traits.weight.device, 0 * self.traits.bias.sum()
        for start in range(0, len(samples), _MICRO_BATCH_SIZE):
            inputs, decoder_samples = zip(*samples[start : start + _MICRO_BATCH_SIZE], strict=True)
            fields = zip(*(vars(encoder_input).values() for encoder_input in inputs), strict=True)
            encoded = self(*(pad_and_stack(arrays, device) for arrays in fields))
            # The metric weights screens equally, so large ones are downweighted.
            weights = torch.tensor(
                [len(encoder_input.boxes) ** -0.5 for encoder_input in inputs], device=device
            )
            total = total + compute_decoder_loss(self.decoder, decoder_samples, encoded, weights)
        return total / len(examples)


def _build_training_sample(
    example: TreeExample, rng: np.random.Generator
) -> tuple[EncoderInput, DecoderSample] | None:
    """Return the inputs and targets of a random chunk, or None if nothing needs grouping."""
    root = build_containment_tree(example.layout, example.texts)
    if not (chunks := pack_chunks(find_groupable_parents(root), root)):
        return None
    chunk = chunks[rng.integers(len(chunks))]
    target_builder = TargetBuilder(
        example.reference_tree, root, compute_overlap_tolerance(*root.box[2:])
    )
    trees: list[Grouping] = []
    first = 1
    for sibling_group in chunk:
        row_indices = range(first, first + len(sibling_group.members))
        trees.append(map_leaves(target_builder.build_grouping(sibling_group.members), row_indices))
        first = row_indices.stop
    rows = build_encoder_input(chunk, root)
    return rows, DecoderSample.from_trees(trees, rows.boxes.tolist())
