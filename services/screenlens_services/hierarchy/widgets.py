"""A screen's view hierarchy in screenshot pixels, independent of the dump's format."""

from collections.abc import Iterator
from dataclasses import dataclass

Box = tuple[float, float, float, float]
"""Left, top, right, bottom."""


@dataclass(frozen=True)
class Widget:
    """One Android view. `description` is its content description."""

    class_name: str
    resource_id: str
    text: str
    description: str
    clickable: bool
    visible: bool
    """Applies to this view only: a view with no area may have visible children."""
    box: Box | None
    """In image pixels and clipped to the image, or None if the dump gives no bounds."""
    children: tuple["Widget", ...] = ()
    focusable: bool = False
    hint: str = ""
    enabled: bool = True
    scrollable: bool = False
    """Inferred from the class name if the dump does not state it."""
    clipped: bool = False
    """Whether the view's bounds extend outside the image."""
    important_for_accessibility: bool = True
    """False if the dump states that screen readers skip this view. Children do not inherit it."""

    def walk(self) -> Iterator["Widget"]:
        """Yield this view and its descendants, in pre-order."""
        stack = [self]
        while stack:
            widget = stack.pop()
            yield widget
            stack += reversed(widget.children)


@dataclass(frozen=True)
class Hierarchy:
    """The views of one screen, scaled to its screenshot."""

    root: Widget
    """The window or, if there are several, a widget with no class or box that holds them."""
    activity: str = ""
    """The activity's full class name, if the dump has it."""
    package: str = ""
    scale: float = 1
    """Image pixels per dump unit."""
