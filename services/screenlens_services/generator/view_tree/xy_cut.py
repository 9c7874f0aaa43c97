"""Recursive XY-cut: arranges nodes into rows, columns and stacks by the gaps between boxes."""

from collections.abc import Sequence
from dataclasses import replace

from screenlens_services.core.boxes import X_AXIS, Y_AXIS, compute_area, compute_union_box
from screenlens_services.generator.view_tree.node import NodeType, ViewNode

_MAX_OVERLAP_FRACTION = 0.3
_BLOCKER_CANDIDATE_COUNT = 4


def compute_overlap_tolerance(width: float, height: float) -> float:
    """Return the overlap in pixels that adjacent boxes may have on an image of this size."""
    return 0.02 * min(width, height)


def split_into_bands(
    nodes: Sequence[ViewNode], axis: int, tolerance: float
) -> list[list[ViewNode]]:
    """Sort `nodes` along `axis`, and split them wherever a straight cut passes between them.

    A cut may cross an overlap of up to `tolerance` pixels.
    """
    bands: list[list[ViewNode]] = []
    max_end, max_end_size = -1e30, 0.0
    for node in sorted(
        nodes,
        key=lambda candidate: (candidate.box[axis], candidate.box[1 - axis], candidate.box[2:]),
    ):
        start, end = node.box[axis], node.box[axis + 2]
        if max_end - start <= min(
            tolerance, _MAX_OVERLAP_FRACTION * min(max_end_size, end - start)
        ):
            bands.append([])
        bands[-1].append(node)
        if end > max_end:
            max_end, max_end_size = end, end - start
    return bands


def group_nodes(nodes: Sequence[ViewNode], tolerance: float, max_depth: int) -> ViewNode:
    """Return one node that arranges `nodes` with as few nested groups as possible.

    Args:
        nodes: At least one node. A single node is returned unchanged.
        tolerance: The overlap in pixels that still counts as a gap.
        max_depth: The maximum number of group levels to create.
    """
    if len(nodes) == 1:
        return nodes[0]
    type_, children = _split_recursively(nodes, tolerance, max_depth)
    return ViewNode(
        type_, "", compute_union_box(node.box for node in nodes), children=tuple(children)
    )


def attach_content(parent: ViewNode, content: ViewNode) -> ViewNode:
    """Return `parent` with `content` as its child, or with its children if it is layout-only."""
    if content.kind:
        return replace(parent, type="column", children=(content,))
    return replace(parent, type=content.type, children=content.children, columns=content.columns)


def _split_recursively(
    nodes: Sequence[ViewNode], tolerance: float, max_depth: int
) -> tuple[NodeType, list[ViewNode]]:
    rows, columns = (
        split_into_bands(nodes, Y_AXIS, tolerance),
        split_into_bands(nodes, X_AXIS, tolerance),
    )
    if len(rows) == len(nodes) or (len(rows) > 1 and len(columns) < len(nodes) and max_depth > 1):
        return "column", [group_nodes(row, tolerance, max_depth - 1) for row in rows]
    if len(columns) == len(nodes) or (len(columns) > 1 and max_depth > 1):
        return "row", [group_nodes(column, tolerance, max_depth - 1) for column in columns]
    blocker = _find_blocking_node(nodes, tolerance)
    # Dissolve groups whose boxes only interlock, so that a stack has elements that truly overlap.
    if interlocked_groups := [
        node for node in (blocker, *nodes) if not node.kind and _has_intersection(node, blocker)
    ]:
        others = [node for node in nodes if node is not interlocked_groups[0]]
        return _split_recursively([*others, *interlocked_groups[0].children], tolerance, max_depth)
    layers = list(nodes)
    if len(nodes) > 2 and max_depth > 1:
        rest = group_nodes(
            [node for node in nodes if node is not blocker], tolerance, max_depth - 1
        )
        layers = [blocker, *(rest.children if rest.type == "stack" and not rest.kind else [rest])]
    return "stack", sorted(layers, key=_get_z_order)


def _find_blocking_node(nodes: Sequence[ViewNode], tolerance: float) -> ViewNode:
    """Return the node whose removal lets the others split into the most bands."""

    def score_removal(candidate: ViewNode) -> tuple[int, float]:
        rest = [node for node in nodes if node is not candidate]
        return max(
            len(split_into_bands(rest, axis, tolerance)) for axis in (X_AXIS, Y_AXIS)
        ), compute_area(candidate.box)

    longest = (
        sorted(nodes, key=lambda node: node.box[axis] - node.box[axis + 2])[
            :_BLOCKER_CANDIDATE_COUNT
        ]
        for axis in (X_AXIS, Y_AXIS)
    )
    return max((node for candidates in longest for node in candidates), key=score_removal)


def _has_intersection(first: ViewNode, second: ViewNode) -> bool:
    return all(
        first.box[axis] < second.box[axis + 2] and second.box[axis] < first.box[axis + 2]
        for axis in (X_AXIS, Y_AXIS)
    )


def _get_z_order(node: ViewNode) -> tuple[int, float]:
    level = {
        "background_image": -2,
        "image": -1,
        "map": -1,
        "chart": -1,
        "drawer": 1,
        "popup": 2,
    }.get(node.kind, 0)
    return level, -compute_area(node.box)
