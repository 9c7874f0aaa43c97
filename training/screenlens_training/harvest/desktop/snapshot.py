"""What a session reports of its screen: X windows and accessibility trees."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from screenlens_services.core.boxes import PixelBox


@dataclass(frozen=True)
class Window:
    """A mapped top-level X window. Boxes are in image pixels.

    Attributes:
        id: The client window's ID.
        pid: The process that owns it, or 0.
        type: The suffix of its `_NET_WM_WINDOW_TYPE`, such as `NORMAL` or `DOCK`.
        is_popup: Whether it bypasses the window manager, as menus and tooltips do.
        box: Its painted area, with the title bar and without a shadow.
        client_box: The area that the application owns.
        decoration_boxes: The window manager's borders, title and buttons.
    """

    id: int
    pid: int
    type: str
    is_popup: bool
    box: PixelBox
    client_box: PixelBox
    decoration_boxes: tuple[PixelBox, ...] = ()

    @property
    def is_shell(self) -> bool:
        return self.type in ("DESKTOP", "DOCK")

    @property
    def is_menu(self) -> bool:
        return self.is_popup and self.type != "TOOLTIP"


@dataclass(frozen=True)
class Accessible:
    """An AT-SPI object. `role` and `states` have AT-SPI's names."""

    role: str
    box: PixelBox
    states: frozenset[str] = frozenset()
    name: str = ""
    description: str = ""
    children: tuple["Accessible", ...] = ()

    def walk(self) -> Iterator["Accessible"]:
        """Yield this object and its descendants in pre-order."""
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass(frozen=True)
class Tree:
    """A top-level accessible, in its toolkit's coordinates."""

    id: str
    pid: int
    toolkit: str
    root: Accessible


def parse_window(record: dict[str, Any]) -> Window:
    """Convert an item of the agent's `list_windows` response."""
    boxes = {key: PixelBox(*record[key]) for key in ("box", "client_box")}
    decoration_boxes = tuple(PixelBox(*box) for box in record["decoration_boxes"])
    return Window(**{**record, **boxes, "decoration_boxes": decoration_boxes})


def parse_tree(record: dict[str, Any]) -> Tree:
    """Convert an item of the agent's `read_accessibles` response."""
    return Tree(record["id"], record["pid"], record["toolkit"], _parse_accessible(record["root"]))


def _parse_accessible(record: dict[str, Any]) -> Accessible:
    return Accessible(
        role=record["role"],
        box=PixelBox(*record["box"]),
        states=frozenset(record["states"]),
        name=record.get("name", "").strip(),
        description=record.get("description", ""),
        children=tuple(_parse_accessible(child) for child in record.get("children", ())),
    )
