"""Training targets: the grouping that a ground-truth tree implies for detected elements."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from screenlens_services.core.boxes import compute_area, compute_union_box
from screenlens_services.generator.view_tree.node import ViewNode
from screenlens_services.generator.view_tree.transitions import Grouping
from screenlens_services.generator.view_tree.xy_cut import group_nodes
from screenlens_training.trees.evaluate import find_containing_leaves

_NodePath = tuple[int, ...]
"""The child indices that lead from the root to a node."""
_MAJORITY_FRACTION = 0.6
_MAX_ORDERING_DEPTH = 6


class TargetBuilder:
    """Matches detected elements to a reference tree, and groups them as it does.

    Args:
        reference_tree: The ground truth.
        nested_tree: The detected elements, nested by containment.
        tolerance: Overlap in pixels that XY-cut ignores when it orders siblings.
    """

    def __init__(self, reference_tree: ViewNode, nested_tree: ViewNode, tolerance: float) -> None:
        self._reference_tree, self._tolerance = reference_tree, tolerance
        paths = _list_leaf_paths(reference_tree, ())
        leaves = nested_tree.get_leaves()
        self._reference_paths = {
            id(leaf): paths[index]
            for leaf, index in zip(
                leaves, find_containing_leaves(reference_tree.get_leaves(), leaves), strict=True
            )
            if index >= 0
            and compute_area(_get_node_at(reference_tree, paths[index]).box)
            < 0.5 * compute_area(nested_tree.box)
        }

    def build_grouping(self, members: Sequence[ViewNode]) -> Grouping:
        """Return nested lists of indices into `members`, with siblings in XY-cut order."""
        paths = [self._find_reference_path(member) for member in members]

        def group_members(member_indices: list[int], depth: int) -> Grouping:
            if len(member_indices) == 1:
                return member_indices[0]
            branches: dict[object, list[int]] = defaultdict(list)
            for index in member_indices:
                branches[paths[index][depth : depth + 1] or index].append(index)
            subgroups = [
                (group_members(indices, depth + 1), indices) for indices in branches.values()
            ]
            if len(subgroups) == 1:
                return subgroups[0][0]
            placeholders = [
                ViewNode(
                    "leaf",
                    "part",
                    compute_union_box(members[index].box for index in indices),
                    str(position),
                )
                for position, (_, indices) in enumerate(subgroups)
            ]
            in_order = group_nodes(placeholders, self._tolerance, _MAX_ORDERING_DEPTH).get_leaves()
            return [subgroups[int(placeholder.text)][0] for placeholder in in_order]

        return group_members(list(range(len(members))), 0)

    def _find_reference_path(self, member: ViewNode) -> _NodePath:
        """Find the deepest reference node with most of `member`'s leaves, or else its centre."""
        leaf_paths = [
            self._reference_paths[id(leaf)]
            for leaf in member.get_leaves()
            if id(leaf) in self._reference_paths
        ]
        if leaf_paths:
            prefix_counts = Counter(
                path[:end] for path in leaf_paths for end in range(len(path) + 1)
            )
            return max(
                (
                    prefix
                    for prefix, count in prefix_counts.items()
                    if count > _MAJORITY_FRACTION * len(leaf_paths)
                ),
                key=len,
            )
        path: _NodePath = ()
        node = self._reference_tree
        while containers := [
            (compute_area(child.box), index)
            for index, child in enumerate(node.children)
            if child.children and find_containing_leaves([child], [member]) == [0]
        ]:
            path += (min(containers)[1],)
            node = node.children[path[-1]]
        return path


def _list_leaf_paths(node: ViewNode, path: _NodePath) -> list[_NodePath]:
    paths_by_child = [
        _list_leaf_paths(child, (*path, index)) for index, child in enumerate(node.children)
    ]
    return [leaf_path for paths in paths_by_child for leaf_path in paths] or [path]


def _get_node_at(node: ViewNode, path: _NodePath) -> ViewNode:
    return _get_node_at(node.children[path[0]], path[1:]) if path else node
