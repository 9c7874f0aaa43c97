"""Nests a screen's elements by containment."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from screenlens_services.core.boxes import Boxes, compute_areas, compute_intersections
from screenlens_services.core.kinds import CONTROL_KINDS, STATES, TEXT_KINDS
from screenlens_services.core.layout import Layout
from screenlens_services.generator.view_tree.node import ViewNode

_MIN_CONTAINED_FRACTION = 0.7
_MAX_DEPTH = 8
_LEAF_KINDS = (*TEXT_KINDS, "icon", "divider", "rating", "page_indicator")
_CHUNK_SIZE = 256


def build_containment_tree(layout: Layout, texts: Sequence[str]) -> ViewNode:
    """Build a tree in which each element is a child of the smallest element that contains it.

    Empty boxes and non-interactive duplicates are dropped. Children are not yet ordered or grouped:
    every parent has type "stack".
    """
    kinds = np.array(layout.kinds, object)
    boxes = layout.boxes.clip(0, (layout.width, layout.height) * 2).astype(np.float32)
    is_leaf_kind, is_control = np.isin(kinds, _LEAF_KINDS), np.isin(kinds, CONTROL_KINDS)
    # For nearly equal boxes, the weights make a panel contain a control, and a control its text.
    order = np.argsort(
        -compute_areas(boxes) * np.select([is_leaf_kind, is_control], [1, 1.5], 1.7), kind="stable"
    )
    order = order[(boxes[order, 2:] > boxes[order, :2]).all(axis=1)]
    words = [set(texts[index].split()) for index in order]
    is_duplicate = _find_duplicates(kinds[order], boxes[order], layout.scores[order], words)
    order = order[~is_duplicate | layout.get_state_mask("interactive")[order]]
    kinds, boxes, is_leaf_kind = kinds[order], boxes[order], is_leaf_kind[order]
    is_text, is_link = np.isin(kinds, TEXT_KINDS), kinds == "link"

    parents, depths = [], {-1: 0}
    for start in range(0, len(order), _CHUNK_SIZE):
        chunk = slice(start, start + _CHUNK_SIZE)
        is_contained = (
            compute_intersections(boxes[chunk], boxes[: chunk.stop])
            >= _MIN_CONTAINED_FRACTION * compute_areas(boxes[chunk])[:, None]
        )
        is_contained &= ~is_leaf_kind[: chunk.stop] | np.outer(
            is_link[chunk], is_text[: chunk.stop]
        )
        for index, row in enumerate(np.tril(is_contained, start - 1), start):
            containers = reversed(row.nonzero()[0].tolist())
            parents.append(
                next((container for container in containers if depths[container] < _MAX_DEPTH), -1)
            )
            depths[index] = depths[parents[-1]] + 1

    children: dict[int, list[ViewNode]] = {index: [] for index in depths}
    for index, box in reversed(list(enumerate(boxes.tolist()))):
        node_children = tuple(children[index])
        node = ViewNode(
            "stack" if node_children else "leaf",
            kinds[index],
            tuple(box),
            texts[order[index]],
            node_children,
            states=None
            if layout.states is None
            else frozenset(compress(STATES, layout.states[order[index]])),
            has_visible_states=layout.states is not None and layout.has_visible_states,
        )
        children[parents[index]].append(node)
    return ViewNode("stack", "", (0, 0, layout.width, layout.height), children=tuple(children[-1]))


def _find_duplicates(
    kinds: NDArray[np.object_], boxes: Boxes, scores: NDArray[np.float32], words: Sequence[set[str]]
) -> NDArray[np.bool_]:
    """Return a mask of the duplicates among elements that are sorted by decreasing area.

    A duplicate is a text inside a text that has all its words, an icon inside an icon, or the
    lower-scoring of a text and an icon with nearly the same box.
    """
    is_text, areas = np.isin(kinds, TEXT_KINDS), compute_areas(boxes)
    candidates = np.flatnonzero(is_text | (kinds == "icon"))
    is_duplicate = np.zeros(len(kinds), bool)
    for start in range(0, len(candidates), _CHUNK_SIZE):
        chunk, earlier = candidates[start : start + _CHUNK_SIZE], candidates[: start + _CHUNK_SIZE]
        inside = (
            compute_intersections(boxes[chunk], boxes[earlier])
            >= _MIN_CONTAINED_FRACTION * areas[chunk, None]
        )
        for row, column in np.argwhere(np.tril(inside, start - 1)):
            small, large = chunk[row], earlier[column]
            if is_duplicate[small] or is_duplicate[large]:
                continue
            if is_text[small] == is_text[large]:
                is_duplicate[small] = words[small] <= words[large] or not is_text[small]
            elif areas[small] > 0.6 * areas[large]:
                is_duplicate[small if scores[small] <= scores[large] else large] = True
    return is_duplicate
