"""Encoding of a screen's elements for the tree model, in chunks of bounded size."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from screenlens.common.kinds import COARSE_KINDS
from screenlens_services.core.boxes import X_AXIS, Y_AXIS, compute_union_box
from screenlens_services.core.coarse_kinds import ITEM_KINDS, to_coarse_kind
from screenlens_services.generator.view_tree.node import ViewNode
from screenlens_services.generator.view_tree.xy_cut import (
    compute_overlap_tolerance,
    split_into_bands,
)

MAX_CHUNK_ELEMENTS = 64
"""Bounding the chunk size keeps the running time linear in the number of elements."""
KIND_IDS = {kind: kind_id for kind_id, kind in enumerate(("", *COARSE_KINDS), 1)}
"""0 is reserved for user-defined kinds."""
SCALAR_FEATURE_COUNT = 5


def get_kind_id(kind: str) -> int:
    """Return the index of `kind`, or of its coarse kind, in the network's embedding table."""
    return KIND_IDS.get(to_coarse_kind(kind), 0)


@dataclass(frozen=True)
class SiblingGroup:
    """Siblings that are grouped together: all children of `parent`, or a chunk-sized subset."""

    parent: ViewNode
    members: Sequence[ViewNode]


def split_children(parent: ViewNode, tolerance: float) -> list[SiblingGroup]:
    """Bisect the children of `parent` at their widest gaps until each group fits in a chunk.

    `tolerance` is the overlap in pixels that still counts as a gap.
    """

    def split_recursively(nodes: Sequence[ViewNode]) -> list[SiblingGroup]:
        if len(nodes) <= MAX_CHUNK_ELEMENTS:
            return [SiblingGroup(parent, nodes)]
        best_score, ordered, split_index = -1e30, list(nodes), len(nodes) // 2
        for axis in (Y_AXIS, X_AXIS):
            bands, preceding_count = split_into_bands(nodes, axis, tolerance), 0
            in_order = [node for band in bands for node in band]
            if best_score == -1e30 and axis == Y_AXIS:
                ordered = in_order
            for band, next_band in pairwise(bands):
                preceding_count += len(band)
                gap = next_band[0].box[axis] - max(node.box[axis + 2] for node in band)
                # Reward balanced splits, or a long list would be split one item at a time.
                score = (gap + 2 * tolerance) * min(
                    preceding_count, len(nodes) - preceding_count, len(nodes) / 4
                )
                if score > best_score:
                    best_score, ordered, split_index = score, in_order, preceding_count
        return split_recursively(ordered[:split_index]) + split_recursively(ordered[split_index:])

    return split_recursively(parent.children)


def pack_chunks(parents: Sequence[ViewNode], root: ViewNode) -> list[list[SiblingGroup]]:
    """Pack the sibling groups of `parents`, in order, into chunks of bounded size."""
    chunks: list[list[SiblingGroup]] = []
    capacity = 0
    for parent in parents:
        for group in split_children(parent, compute_overlap_tolerance(*root.box[2:])):
            if len(group.members) > capacity:
                chunks.append([])
                capacity = MAX_CHUNK_ELEMENTS
            chunks[-1].append(group)
            capacity -= len(group.members)
    return chunks


@dataclass(frozen=True)
class EncoderInput:
    """The encoder's input for one chunk. Row 0 represents the chunk, and the members follow.

    Attributes:
        boxes: Shape (rows, 4), in units of the image's shorter side, relative to row 0's top.
        labels: Shape (rows, 3): the kind's id, the parent's kind's id and the group's index.
        traits: Shape (rows, SCALAR_FEATURE_COUNT): log1p of the text length, the newline count, the
            child count, the group's size and the image's width in shorter sides.
    """

    boxes: NDArray[np.float32]
    labels: NDArray[np.int64]
    traits: NDArray[np.float32]


def build_encoder_input(chunk: Sequence[SiblingGroup], root: ViewNode) -> EncoderInput:
    """Encode `chunk`. The box of `root` gives the image's size."""
    _, _, width, height = root.box
    shorter_side = min(width, height)
    _, top, _, bottom = compute_union_box(node.box for group in chunk for node in group.members)
    top, bottom = (top, bottom) if height > 2.5 * width else (0, height)
    rows = [(0, top, width, bottom, 1, 1, -1, *[0.0] * SCALAR_FEATURE_COUNT)] + [
        (
            *node.box,
            *(get_kind_id(element.kind) for element in (node, group.parent)),
            group_index,
            *_measure_text(node),
            *(len(node.children), len(group.members)),
            width / shorter_side,
        )
        for group_index, group in enumerate(chunk)
        for node in group.members
    ]
    table = np.array(rows, np.float32)
    boxes = ((table[:, :4] - (0, top) * 2) / shorter_side).astype(np.float32)
    return EncoderInput(boxes, table[:, 4:7].astype(np.int64), np.log1p(table[:, 7:]))


def _measure_text(node: ViewNode) -> tuple[int, int]:
    """Return the length and the newline count. An item is encoded as a container, without text."""
    return (0, 0) if node.kind in ITEM_KINDS else (len(node.text), node.text.count("\n"))
