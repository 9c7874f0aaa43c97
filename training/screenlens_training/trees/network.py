"""A Transformer with prior memory, whose decoder is a pointer network over the encoder's rows.

Module attribute names are ONNX initializer names, so renaming one breaks existing models.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from screenlens_services.generator.view_tree.beam_search import MASKED_SCORE
from screenlens_services.generator.view_tree.transitions import (
    MAX_FRONTIER_LENGTH,
    TRANSITION_COUNT,
)
from screenlens_training.trees.geometry import RELATION_FEATURE_COUNT, compute_box_relations

_HEAD_COUNT = 4
_PAIR_DIMENSIONS = 32
_SCORER_DIMENSIONS = 128


@dataclass(frozen=True)
class TransformerConfig:
    """Hyperparameters. The field names are stored in the ONNX metadata."""

    width: int = 128
    layers: int = 3
    slots: int = 20
    """Number of prior memory slots in each encoder layer except the last."""
    dropout: float = 0.1


def _build_feed_forward(config: TransformerConfig) -> nn.Sequential:
    width = config.width
    return nn.Sequential(
        *(nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU()),
        *(nn.Linear(2 * width, width), nn.Dropout(config.dropout)),
    )


def _split_heads(rows: Tensor) -> Tensor:
    return torch.unflatten(rows, -1, (_HEAD_COUNT, -1)).transpose(-3, -2)


def _compute_attention_weights(queries: Tensor, keys: Tensor, bias: Tensor) -> Tensor:
    """Return scaled dot-product attention weights. `keys` are already split into heads."""
    return torch.softmax(_split_heads(queries) @ keys.mT * keys.shape[-1] ** -0.5 + bias, -1)


def _merge_heads(heads: Tensor) -> Tensor:
    return heads.transpose(-3, -2).flatten(-2)


def _to_additive_mask(allowed: Tensor) -> Tensor:
    return (1 - allowed) * MASKED_SCORE


class _PriorMemory(nn.Module):
    """Learned slots that attend to a layer's input."""

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.slots = nn.Parameter(torch.randn(1, config.slots, config.width))
        self.read = nn.Linear(config.width, 2 * config.width)
        self.norm = nn.LayerNorm(config.width)

    def forward(self, rows: Tensor, padding_bias: Tensor) -> Tensor:
        keys, values = map(_split_heads, self.read(rows).chunk(2, -1))
        memory: Tensor = self.norm(
            self.slots
            + _merge_heads(_compute_attention_weights(self.slots, keys, padding_bias) @ values)
        )
        return memory


class _EncoderLayer(nn.Module):
    def __init__(self, config: TransformerConfig, has_memory: bool) -> None:
        super().__init__()
        width = config.width
        self.norm = nn.LayerNorm(width)
        self.queries, self.keys = nn.Linear(width, width), nn.Linear(width, 2 * width)
        self.bias = nn.Linear(_PAIR_DIMENSIONS, _HEAD_COUNT)
        self.out = nn.Sequential(
            nn.Linear(width + _HEAD_COUNT * _PAIR_DIMENSIONS, width), nn.Dropout(config.dropout)
        )
        self.feed_forward = _build_feed_forward(config)
        self.memory = _PriorMemory(config) if has_memory and config.slots else None

    def forward(
        self,
        rows: Tensor,
        position_embeddings: Tensor,
        pairs: Tensor,
        padding_bias: Tensor,
        memory: list[Tensor],
    ) -> tuple[Tensor, list[Tensor]]:
        inputs = self.norm(rows) + position_embeddings
        keys, values = map(_split_heads, self.keys(torch.cat([inputs, *memory], 1)).chunk(2, -1))
        bias = self.bias(pairs).permute(0, 3, 1, 2) + padding_bias
        slot_count = sum(slots.shape[1] for slots in memory)
        weights = _compute_attention_weights(
            self.queries(inputs), keys, functional.pad(bias, (0, slot_count))
        )
        # Also aggregate the attended rows' positions relative to each query row.
        pair_context = (weights[..., : rows.shape[1]].transpose(1, 2) @ pairs).flatten(2)
        rows = rows + self.out(torch.cat([_merge_heads(weights @ values), pair_context], -1))
        new_memory = [self.memory(inputs, padding_bias)] if self.memory else []
        return rows + self.feed_forward(rows), [*memory, *new_memory]


class TreeEncoder(nn.Module):
    """Encodes rows with self-attention that is biased by pairwise box relations."""

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.config, width = config, config.width
        self.places = nn.Sequential(
            nn.Linear(RELATION_FEATURE_COUNT, width), nn.ReLU(), nn.Linear(width, width)
        )
        self.pairs = nn.Sequential(
            nn.Linear(RELATION_FEATURE_COUNT + 2, 64),
            nn.ReLU(),
            nn.Linear(64, _PAIR_DIMENSIONS),
            nn.ReLU(),
        )
        self.layers = nn.ModuleList(
            _EncoderLayer(config, index < config.layers - 1) for index in range(config.layers)
        )
        self.norm = nn.LayerNorm(width)
        self.for_layers = nn.Linear(width, 2 * width * config.layers)
        self.for_heads = nn.Linear(width, width + 2 * _SCORER_DIMENSIONS)

    def forward(
        self, rows: Tensor, boxes: Tensor, pair_flags: Tensor, valid_mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the encoded rows and the embedding of each pair of rows.

        Args:
            rows: Input embeddings, shape (batch, n, width).
            boxes: Shape (batch, n, 4). Row 0 is the entire screen.
            pair_flags: Shape (batch, n, n, 2): whether two rows share a kind, and a parent.
            valid_mask: Shape (batch, n), 0 for padding.
        """
        position_embeddings = self.places(compute_box_relations(boxes, boxes[:, :1]))
        pairs = self.pairs(
            torch.cat([compute_box_relations(boxes[:, None], boxes[:, :, None]), pair_flags], -1)
        )
        rows, padding_bias = (
            rows + position_embeddings,
            _to_additive_mask(valid_mask)[:, None, None],
        )
        memory: list[Tensor] = []
        for layer in self.layers:
            rows, memory = layer(rows, position_embeddings, pairs, padding_bias, memory)
        return self.norm(rows), pairs

    def project_for_decoder(self, rows: Tensor) -> tuple[Tensor, ...]:
        """Precompute the decoder's projections of `rows`, so that no step repeats them."""
        keys_and_values = map(_split_heads, self.for_layers(rows).split(rows.shape[-1], -1))
        return *self.for_heads(rows).split(
            [rows.shape[-1], _SCORER_DIMENSIONS, _SCORER_DIMENSIONS], -1
        ), *keys_and_values


class _DecoderLayer(nn.Module):
    """Weights of a decoder layer. `own` and `own_out` are its self-attention projections."""

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        width = config.width
        self.own = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.queries = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width))
        self.own_out = nn.Sequential(nn.Linear(width, width), nn.Dropout(config.dropout))
        self.out = nn.Sequential(nn.Linear(width, width), nn.Dropout(config.dropout))
        self.feed_forward = _build_feed_forward(config)


class TreeDecoder(nn.Module):
    """Predicts, at each step, how to attach the current leaf and which leaf comes next."""

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        width = config.width
        self.moves = nn.Embedding(TRANSITION_COUNT, width)
        self.layers = nn.ModuleList(_DecoderLayer(config) for _ in range(config.layers))
        self.biases = nn.Linear(_PAIR_DIMENSIONS + 1, _HEAD_COUNT * config.layers)
        self.states = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * _SCORER_DIMENSIONS))
        self.next_pair, self.next_score = (
            nn.Linear(_PAIR_DIMENSIONS, _SCORER_DIMENSIONS),
            nn.Linear(_SCORER_DIMENSIONS, 1),
        )
        self.place = nn.Parameter(torch.zeros(MAX_FRONTIER_LENGTH, _SCORER_DIMENSIONS))
        self.branch = nn.Linear(RELATION_FEATURE_COUNT + 3 + _PAIR_DIMENSIONS, _SCORER_DIMENSIONS)
        # Scores a frontier node together with its last child and its parent.
        self.judge = nn.Sequential(
            *(
                nn.Linear(3 * _SCORER_DIMENSIONS, _SCORER_DIMENSIONS),
                nn.ReLU(),
                nn.Dropout(config.dropout),
            ),
            nn.Linear(_SCORER_DIMENSIONS, 2),
        )

    def forward(
        self,
        inputs: tuple[Tensor, ...],
        past_key_values: Tensor | None,
        attention_mask: Tensor,
        encoded: tuple[Tensor, ...],
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Run the decoder on one or more steps.

        Args:
            inputs: The fields of `DecoderInput`, each with shape (batch, steps, ...).
            past_key_values: Earlier steps' keys and values, or None.
            attention_mask: 1 for the past and present steps that each step may attend to.
            encoded: The encoder's outputs.

        Returns:
            Log-probabilities of the transitions and of the next leaf, and these steps' keys and
                values.
        """
        leaf, firsts, frontier, transition_mask, leaf_mask = inputs
        boxes, pairs, tokens, as_next, as_first, *encoder_keys_and_values = encoded
        current_leaf = leaf[..., 0]
        leaf_pairs = _gather_rows(pairs, current_leaf)
        states = _gather_rows(tokens, current_leaf) + self.moves(leaf[..., 1])
        biases = self.biases(torch.cat([leaf_pairs, leaf_mask[..., None]], -1)).permute(0, 3, 1, 2)
        biases = biases + _to_additive_mask((boxes[..., 2] > boxes[..., 0]).float())[:, None, None]
        attention_bias, new_key_values, width = (
            _to_additive_mask(attention_mask),
            [],
            states.shape[-1],
        )
        for index, (layer, bias) in enumerate(
            zip(self.layers, biases.split(_HEAD_COUNT, 1), strict=True)
        ):
            assert isinstance(layer, _DecoderLayer)
            queries, key_values = layer.own(states).split([width, 2 * width], -1)
            new_key_values.append(key_values)
            key_values = (
                key_values
                if past_key_values is None
                else torch.cat([past_key_values[:, :, index], key_values], 1)
            )
            keys, values = map(_split_heads, key_values.chunk(2, -1))
            states = states + layer.own_out(
                _merge_heads(_compute_attention_weights(queries, keys, attention_bias) @ values)
            )
            keys, values = encoder_keys_and_values[2 * index : 2 * index + 2]
            states = states + layer.out(
                _merge_heads(_compute_attention_weights(layer.queries(states), keys, bias) @ values)
            )
            states = states + layer.feed_forward(states)
        pointer_query, transition_query = self.states(states)[:, :, None].chunk(2, -1)

        leaf_scores = self.next_score(
            (pointer_query + as_next[:, None] + self.next_pair(leaf_pairs)).relu()
        )
        frontier_features = [
            compute_box_relations(_gather_rows(boxes, current_leaf)[:, :, None], frontier[..., :4]),
            frontier[..., 4:].log1p(),
            frontier[..., 4:5].clamp(max=1),
            leaf_pairs.gather(2, firsts[..., None].expand(-1, -1, -1, _PAIR_DIMENSIONS)),
        ]
        frontier_states = (
            self.branch(torch.cat(frontier_features, -1))
            + _gather_rows(as_first, firsts)
            + self.place
        )
        frontier_states = functional.pad(
            (frontier_states + transition_query).relu() * frontier_features[2], (0, 0, 1, 1)
        )
        transition_scores = self.judge(
            torch.cat(
                [
                    frontier_states[:, :, :-2],
                    frontier_states[:, :, 1:-1],
                    frontier_states[:, :, 2:],
                ],
                -1,
            )
        )
        return (
            (transition_scores.flatten(2).float() + _to_additive_mask(transition_mask)).log_softmax(
                -1
            ),
            (leaf_scores[..., 0].float() + _to_additive_mask(leaf_mask)).log_softmax(-1),
            torch.stack(new_key_values, 2),
        )


def _gather_rows(table: Tensor, indices: Tensor) -> Tensor:
    """Index each batch item's rows. A table with batch size 1 is shared by all hypotheses."""
    if table.shape[0] == 1:
        return table[0][indices]
    batch = torch.arange(len(table), device=table.device)
    return table[batch.view(-1, *[1] * (indices.dim() - 1)), indices]
