"""`ViewNode`, the node type of a view tree."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from screenlens_services.core.boxes import Box

NodeType = Literal["leaf", "row", "column", "stack", "list", "grid"]


@dataclass(frozen=True)
class ViewNode:
    """A detected element, or a layout-only group of elements.

    Attributes:
        type: How the children are arranged.
        kind: The element's kind, or "" for a layout-only group.
        box: The bounds in image pixels.
        text: The element's recognised text.
        children: In reading order; for a stack, from the bottom layer to the top.
        repeated: Whether this is an instance of the item that its parent list or grid repeats.
        columns: The number of children in each row of a list or a grid.
        states: Those of `STATES` that the element has. None if they are unknown.
        has_visible_states: Whether `states` is known beyond `interactive`.
    """

    type: NodeType
    kind: str
    box: Box
    text: str = ""
    children: tuple["ViewNode", ...] = ()
    repeated: bool = False
    columns: int = 0
    states: frozenset[str] | None = None
    has_visible_states: bool = False

    def has_state(self, state: str) -> bool:
        """Return whether the element is known to have `state`."""
        return state in (self.states or ())

    def walk(self) -> Iterator["ViewNode"]:
        """Yield this node and its descendants in pre-order."""
        yield self
        for child in self.children:
            yield from child.walk()

    def get_leaves(self) -> list["ViewNode"]:
        """Return the nodes of this subtree that have no children, in pre-order."""
        return [node for node in self.walk() if not node.children]
