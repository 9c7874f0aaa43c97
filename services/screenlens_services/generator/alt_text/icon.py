"""The input and output types of icon labelling, and the labeller interface."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from screenlens_services.imaging.pixels import Pixels


@dataclass(frozen=True)
class Neighbour:
    """The parent or a sibling of an icon."""

    class_name: str = ""
    """A widget's class, or an element's kind."""
    resource_id: str = ""
    text: str = ""


@dataclass(frozen=True)
class Icon:
    """An icon with its context. Unknown fields are empty or None."""

    pixels: Pixels | None = None
    class_name: str = ""
    resource_id: str = ""
    drawable: str = ""
    """The name of its image resource, such as `ic_search` or `Icons.Filled.Search`."""
    text: str = ""
    """The text displayed inside it."""
    screen: str = ""
    """The name of its activity, layout or composable, or the screen's title."""
    tappable: bool | None = None
    parent: Neighbour | None = None
    siblings: tuple[Neighbour, ...] = ()


@dataclass(frozen=True)
class Label:
    """The alt text generated for an icon, with a confidence from 0 to 1."""

    text: str = ""
    """Empty if the icon is decorative, or if there is no evidence for a label."""
    confidence: float = 0
    name: str = ""
    """The icon's class, recognised from its image alone. Empty if it is unknown."""
    decorative: bool = False
    error: str = ""
    """Why the LLM request failed, if it did."""


class IconLabeller(Protocol):
    """A generator of alt text for icons."""

    def label_icons(
        self, icons: Sequence[Icon], check_deadline: Callable[[], float]
    ) -> list[Label]:
        """Return one label for each icon, in order.

        Args:
            icons: The icons with their context.
            check_deadline: Returns the remaining time in seconds, and raises when none is left.
        """
