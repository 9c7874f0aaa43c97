"""Detection of lists and grids: rows and columns whose children repeat one item."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median

from screenlens_services.core.boxes import X_AXIS, Y_AXIS, compute_union_box
from screenlens_services.core.kinds import CONTROL_KINDS, TEXT_KINDS
from screenlens_services.generator.view_tree.node import ViewNode

_CATEGORY_BY_KIND = dict.fromkeys((*TEXT_KINDS, "link"), "text") | dict.fromkeys(
    ("icon", "image"), "image"
)
_MAX_EXEMPLARS = 5
_MIN_ITEM_FRACTION = 0.6


@dataclass(frozen=True)
class _ItemSignature:
    """A node's category and the categories of its leaves, for comparing list items."""

    node: ViewNode
    category: str
    leaf_counts: Counter[str]

    @classmethod
    def from_node(cls, node: ViewNode) -> "_ItemSignature":
        """Compute the signature of `node`, ignoring dividers."""
        leaf_counts = Counter(
            _get_category(leaf) for leaf in node.get_leaves() if leaf.kind != "divider"
        )
        return cls(node, _get_category(node), leaf_counts)

    def is_similar_to(self, other: "_ItemSignature") -> bool:
        """Return whether both have the same category, similar leaves and similar heights."""
        common_count = (self.leaf_counts & other.leaf_counts).total()
        heights = sorted(node.box[3] - node.box[1] for node in (self.node, other.node))
        return (
            self.category == other.category
            and 2 * common_count >= 0.75 * (self.leaf_counts.total() + other.leaf_counts.total())
            and heights[0] >= (0.55 if self.node.children else 0.7) * heights[1]
        )


def detect_lists(node: ViewNode) -> ViewNode:
    """Return a copy of the tree in which repetitive rows and columns are lists or grids."""
    node = replace(node, children=tuple(detect_lists(child) for child in node.children))
    if node.type not in ("row", "column") or node.kind in CONTROL_KINDS or len(node.children) < 2:
        return node
    runs = _merge_list_fragments(node.children, X_AXIS if node.type == "row" else Y_AXIS)
    if len(runs) == 1:
        return replace(
            runs[0],
            kind=node.kind,
            box=node.box,
            text=node.text,
            states=node.states,
            has_visible_states=node.has_visible_states,
        )
    node = replace(node, children=tuple(runs))
    return _try_convert_to_grid(node) or _try_convert_to_list(node) or node


def _merge_list_fragments(children: Sequence[ViewNode], axis: int) -> list[ViewNode]:
    """Merge adjacent parts of a list: the network may split one, or take an item for a header."""
    runs: list[ViewNode] = []
    for child in children:
        while runs and (joined := _try_merge_lists(runs[-1], child, axis)):
            child = joined
            runs.pop()
        runs.append(child)
    return runs


def _try_merge_lists(before: ViewNode, after: ViewNode, axis: int) -> ViewNode | None:
    """Merge two nodes if one is a list and the other continues it with the same item and pitch."""
    parts = [node.children if _is_list_group(node, axis) else (node,) for node in (before, after)]
    longer_part, last, first = max(parts, key=len), parts[0][-1], parts[1][0]
    if len(longer_part) < 2 or not _ItemSignature.from_node(last).is_similar_to(
        _ItemSignature.from_node(first)
    ):
        return None
    pitch = longer_part[1].box[axis] - longer_part[0].box[axis]
    if abs(first.box[axis] - last.box[axis] - pitch) > 0.1 * pitch + 1:
        return None
    ends = (replace(node, repeated=True) for node in (last, first))
    items = (*parts[0][:-1], *ends, *parts[1][1:])
    box = compute_union_box((before.box, after.box))
    return ViewNode("list", "", box, children=items, columns=1 if axis else len(items))


def _is_list_group(node: ViewNode, axis: int) -> bool:
    return node.type == "list" and not node.kind and (node.columns == 1) == (axis == Y_AXIS)


def _get_category(node: ViewNode) -> str:
    return _CATEGORY_BY_KIND.get(node.kind, node.kind)


def _find_similar_items(nodes: Sequence[ViewNode]) -> list[ViewNode]:
    """Return the largest subset of `nodes` that is similar to one of a few exemplars."""
    items = [_ItemSignature.from_node(node) for node in nodes]
    exemplars = items[:: -(-len(items) // _MAX_EXEMPLARS)] if items else []
    clusters = (
        [item.node for item in items if item.is_similar_to(exemplar)] for exemplar in exemplars
    )
    return max(clusters, key=len, default=[])


def _try_convert_to_list(node: ViewNode) -> ViewNode | None:
    axis = X_AXIS if node.type == "row" else Y_AXIS
    candidates = [child for child in node.children if child.kind != "divider"]
    items = _find_similar_items(candidates)
    if len(items) < max(2 if node.kind == "list" else 3, _MIN_ITEM_FRACTION * len(candidates)):
        return None
    # Any few texts or icons are similar, so leaves must also be evenly spaced.
    if not any(item.children for item in items) and not _is_evenly_spaced(items, axis):
        return None
    item_ids = {id(item) for item in items}
    children = tuple(replace(child, repeated=id(child) in item_ids) for child in node.children)
    return replace(node, type="list", children=children, columns=1 if axis else len(children))


def _is_evenly_spaced(items: Sequence[ViewNode], axis: int) -> bool:
    pitches = [sum(b.box[axis::2]) / 2 - sum(a.box[axis::2]) / 2 for a, b in pairwise(items)]
    gaps = [b.box[axis] - a.box[axis + 2] for a, b in pairwise(items)]
    return any(
        sum(abs(step - median_step) > 0.15 * abs(median_step) + 2 for step in steps)
        <= len(steps) // 5
        for steps, median_step in ((pitches, median(pitches)), (gaps, median(gaps)))
    )


def _try_convert_to_grid(node: ViewNode) -> ViewNode | None:
    """Convert rows of similar, vertically aligned cells to a grid. The last row may be shorter."""
    rows = node.children
    cells = [row.children if _is_row_group(row) else (row,) for row in rows]
    columns = len(cells[0])
    if node.type != "column" or columns < 2 or sum(map(len, cells)) < 2 * columns:
        return None
    if any(len(row_cells) != columns for row_cells in cells[:-1]) or len(cells[-1]) > columns:
        return None
    pitch = (cells[0][-1].box[0] - cells[0][0].box[0]) / (columns - 1)
    for row_cells in cells[1:]:
        for above, cell in zip(cells[0], row_cells, strict=False):
            left, right = cell.box[0] - above.box[0], cell.box[2] - above.box[2]
            if min(abs(left), abs(left + right) / 2) > 0.1 * pitch:
                return None
    all_cells = [cell for row_cells in cells for cell in row_cells]
    # Two columns of text are labels and values, which form a list.
    if columns == 2 and all(cell.kind in TEXT_KINDS for cell in all_cells):
        return None
    if len(_find_similar_items(all_cells)) < 0.9 * len(all_cells):
        return None
    children = tuple(replace(cell, repeated=True) for cell in all_cells)
    return replace(node, type="grid", children=children, columns=columns)


def _is_row_group(node: ViewNode) -> bool:
    return not node.kind and (node.type == "row" or (node.type == "list" and node.columns > 1))
