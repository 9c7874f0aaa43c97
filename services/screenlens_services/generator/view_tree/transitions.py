"""A transition system that builds a tree depth-first, adding one leaf in each transition.

A new leaf attaches to the frontier: the tree's rightmost path, indexed from the last leaf (0) up to
the root. It either pairs with a frontier node under a new group, or joins a frontier node as its
last child. So every sequence of transitions gives a complete tree: there are no brackets to
balance, and no group has a single child. A tree takes one decoder step per leaf, where a bracketed
sequence takes about two.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from screenlens_services.core.boxes import Box

Grouping: TypeAlias = "int | list[Grouping]"
"""A leaf's index, or a list of nested groupings."""

MAX_FRONTIER_LENGTH = 8
TRANSITION_COUNT = 2 * MAX_FRONTIER_LENGTH
"""Transition 2i pairs the new leaf with frontier node i, and 2i + 1 appends it to that node."""


class FrontierNode(NamedTuple):
    """A node on the tree's rightmost path.

    Attributes:
        box: The union of its leaves' boxes.
        first_leaf: The index of its first leaf.
        leaf_count: The number of its leaves.
        closed: Its children except the last, which is the previous node of the frontier.
    """

    box: Box
    first_leaf: int
    leaf_count: int
    closed: tuple[Grouping, ...]


Frontier = tuple[FrontierNode, ...]
"""Ordered from the last leaf to the root. Empty before the first leaf, whose transition is 0."""


def list_allowed_transitions(frontier_length: int) -> list[int]:
    """Return the transitions that are valid on a frontier of `frontier_length` nodes.

    A leaf cannot be joined, and a frontier of `MAX_FRONTIER_LENGTH` cannot grow.
    """
    return [transition for transition in range(2 * frontier_length) if transition != 1][
        frontier_length == MAX_FRONTIER_LENGTH :
    ] or [0]


def apply_transition(frontier: Frontier, transition: int, leaf: int, box: Box) -> Frontier:
    """Return the frontier after `transition` adds the leaf with index `leaf` and bounds `box`."""
    leaf_node = FrontierNode(box, leaf, 1, ())
    if not frontier:
        return (leaf_node,)
    index, joins = divmod(transition, 2)
    target = frontier[index]
    closed = (
        (*target.closed, to_grouping(frontier[:index]))
        if joins
        else (to_grouping(frontier[: index + 1]),)
    )
    left, top, right, bottom = box
    ancestors = [
        FrontierNode(
            (min(a, left), min(b, top), max(c, right), max(d, bottom)),
            first_leaf,
            leaf_count + 1,
            closed_children,
        )
        for (a, b, c, d), first_leaf, leaf_count, closed_children in (
            target._replace(closed=closed),
            *frontier[index + 1 :],
        )
    ]
    return leaf_node, *ancestors


def to_grouping(frontier: Frontier) -> Grouping:
    """Return the tree that a non-empty `frontier` represents."""
    tree: Grouping = frontier[0].first_leaf
    for node in frontier[1:]:
        tree = [*node.closed, tree]
    return tree


def iter_transitions(tree: Grouping) -> Iterator[tuple[int, int]]:
    """Yield each leaf of `tree` in order, with the transition that adds it.

    Groups nested deeper than `MAX_FRONTIER_LENGTH` allows are flattened.
    """

    def walk_subtree(subtree: Grouping, transition: int) -> Iterator[tuple[int, int]]:
        if isinstance(subtree, int):
            yield subtree, transition
            return
        yield from walk_subtree(subtree[0], transition)
        for index, child in enumerate(subtree[1:], 1):
            previous_length = _compute_frontier_length(subtree[index - 1])
            yield from walk_subtree(
                child, 2 * previous_length + 1 if index > 1 else 2 * (previous_length - 1)
            )

    return walk_subtree(_clamp_depth(tree, MAX_FRONTIER_LENGTH), 0)


def list_leaves(grouping: Grouping) -> list[int]:
    """Return the leaf indices of `grouping` from left to right."""
    if isinstance(grouping, int):
        return [grouping]
    return [leaf for part in grouping for leaf in list_leaves(part)]


def map_leaves(grouping: Grouping, index_map: Sequence[int] | Mapping[int, int]) -> Grouping:
    """Return `grouping` with each leaf index i replaced by `index_map[i]`."""
    if isinstance(grouping, int):
        return index_map[grouping]
    return [map_leaves(part, index_map) for part in grouping]


def _compute_frontier_length(tree: Grouping) -> int:
    return 1 if isinstance(tree, int) else 1 + _compute_frontier_length(tree[-1])


def _clamp_depth(tree: Grouping, max_depth: int) -> Grouping:
    if isinstance(tree, int):
        return tree
    return [
        _clamp_depth(part, max_depth - 1) for part in (tree if max_depth > 2 else list_leaves(tree))
    ]
