"""Builds a view tree: nests elements by containment, then groups and arranges siblings."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from screenlens_services.core.layout import Layout
from screenlens_services.generator.view_tree.list_detection import detect_lists
from screenlens_services.generator.view_tree.nesting import build_containment_tree
from screenlens_services.generator.view_tree.node import ViewNode
from screenlens_services.generator.view_tree.transitions import Grouping, list_leaves
from screenlens_services.generator.view_tree.xy_cut import (
    attach_content,
    compute_overlap_tolerance,
    group_nodes,
)

Grouper = Callable[[Sequence[ViewNode], ViewNode], Sequence[Grouping]]
"""Takes some nodes of a tree and its root, and returns a grouping of each node's children."""

MAX_DEPTH = 40
_MAX_CUT_LEVELS = 12


def build_tree(layout: Layout, texts: Sequence[str], grouper: Grouper | None = None) -> ViewNode:
    """Build the view tree of a screen.

    Args:
        layout: The detected elements.
        texts: The text of each element.
        grouper: Predicts how siblings are grouped. If None, XY-cut alone groups them.

    Returns:
        The root, whose box is the whole image. The tree is at most `MAX_DEPTH` levels deep.
    """
    root = build_containment_tree(layout, texts)
    parents = find_groupable_parents(root) if grouper else []
    return apply_groupings(root, parents, grouper(parents, root) if grouper else [])


def find_groupable_parents(root: ViewNode) -> list[ViewNode]:
    """Return the nodes with more than two children, which can be grouped in several ways."""
    return [node for node in root.walk() if len(node.children) > 2]


def apply_groupings(
    root: ViewNode, parents: Sequence[ViewNode], groupings: Sequence[Grouping]
) -> ViewNode:
    """Convert a containment tree to rows, columns, stacks, lists and grids.

    A group whose members do not form a single row or column is split further by XY-cut.

    Args:
        root: The containment tree.
        parents: The nodes of `root` that have a grouping.
        groupings: For each of `parents`, a grouping of its children's indices.
    """
    tolerance = compute_overlap_tolerance(*root.box[2:])
    grouping_by_parent_id = {
        id(parent): grouping for parent, grouping in zip(parents, groupings, strict=True)
    }

    def build_subtree(node: ViewNode, max_depth: int) -> ViewNode:
        if not node.children:
            return replace(node, type="leaf" if node.kind else "column")
        # Reserve at least two thirds of the remaining depth for the descendants.
        level_count = min(_MAX_CUT_LEVELS, max(1, max_depth // 3))
        children = [build_subtree(child, max_depth - level_count) for child in node.children]
        return attach_content(
            node,
            build_group(
                grouping_by_parent_id.get(id(node), [*range(len(children))]), children, level_count
            ),
        )

    def build_group(grouping: Grouping, children: Sequence[ViewNode], max_depth: int) -> ViewNode:
        if isinstance(grouping, int):
            return children[grouping]
        if max_depth <= 2:
            return group_nodes(
                [children[index] for index in list_leaves(grouping)], tolerance, max_depth
            )
        parts = [build_group(part, children, max_depth - 1) for part in grouping]
        return group_nodes(
            parts, tolerance, max_depth - max(_compute_group_height(part) for part in parts)
        )

    return detect_lists(build_subtree(root, MAX_DEPTH))


def _compute_group_height(node: ViewNode) -> int:
    """Return the depth of the layout-only groups from `node` down to the first elements."""
    return 0 if node.kind else 1 + max(_compute_group_height(child) for child in node.children)
