"""Search inputs: `Boxes`, a layout given as a list of elements, and `Filters`."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias, TypedDict

from screenlens.common.errors import InvalidInput
from screenlens.common.image_input import ImageLike, prefix_errors_with_path, to_image_bytes
from screenlens.common.kinds import KINDS, STATES
from screenlens.common.limits import MAX_ELEMENTS, require_between, require_rotation, require_scale
from screenlens.v1 import common_pb2, gateway_pb2

_EDGES = ("left", "top", "right", "bottom")
_MAX_SIDE = 1_000_000

SearchQuery: TypeAlias = "ImageLike | Boxes | gateway_pb2.DetectResponse"
"""An image, or a list of elements: `Boxes`, or the result of `Client.detect`."""


class Filters(TypedDict, total=False):
    """The constraints that every hit must meet.

    Attributes:
        words: Text that the screen must contain.
        colours: Colours that it must contain.
        tone: Whether it is light or dark.
        kinds: Element kinds that it must contain.
        without_kinds: Element kinds that it must not contain.
        style: Its style.
        tags: Tags that it must have.
        match_prefixes: Whether each of `words` also matches longer words that start with it.
        any_colours: Colours of which it must contain at least one.
        any_kinds: Element kinds of which it must contain at least one.
        any_styles: Styles of which it must have one.
        any_tags: Tags of which it must have at least one.
    """

    words: str
    colours: str | Iterable[str]
    tone: Literal["light", "dark", ""]
    kinds: str | Iterable[str]
    without_kinds: str | Iterable[str]
    style: Literal["mobile", "web", "sketch", ""]
    tags: str | Iterable[str]
    match_prefixes: bool
    any_colours: str | Iterable[str]
    any_kinds: str | Iterable[str]
    any_styles: str | Iterable[str]
    any_tags: str | Iterable[str]


def build_constraints(filters: Filters) -> common_pb2.Constraints:
    """Convert `filters` to their protobuf message. An unknown key raises `TypeError`."""
    if unknown := set(filters) - Filters.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    return common_pb2.Constraints(
        words=filters.get("words"),
        colours=to_list(filters.get("colours")),
        tone=filters.get("tone"),
        kinds=to_list(filters.get("kinds")),
        without_kinds=to_list(filters.get("without_kinds")),
        style=filters.get("style"),
        tags=to_list(filters.get("tags")),
        match_prefixes=filters.get("match_prefixes"),
        any_colours=to_list(filters.get("any_colours")),
        any_kinds=to_list(filters.get("any_kinds")),
        any_styles=to_list(filters.get("any_styles")),
        any_tags=to_list(filters.get("any_tags")),
    )


def to_list(names: str | Iterable[str] | None) -> list[str]:
    """Return `names` as a list. A string is a single name, and None is no names."""
    return [names] if isinstance(names, str) else list(names or ())


@dataclass(frozen=True)
class Boxes:
    """A layout: the elements of a screen of `width` x `height` pixels.

    An element is a pair of a kind and (left, top, right, bottom) in pixels, an element that
    `detect` returned, or a mapping as `detect --json` prints it.

    Example:
        ```python
        client.search(Boxes(360, 640, [("button", (24, 560, 336, 608))]))
        ```
    """

    width: float
    height: float
    elements: Iterable[tuple[str, Iterable[float]] | Mapping[str, Any] | common_pb2.Element]
    style: str = ""
    """Pass "web" for a web page, whose viewports are shorter than a phone screen's."""
    scale: float = 0
    """Pixels per CSS pixel or dp. 0 if unknown."""
    rotation: int = 0
    """The clockwise degrees that make the screen upright, as `detect` reports them."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "elements", tuple(self.elements))

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        """Read a JSON file: an object with `width`, `height` and `elements`.

        It may also have `style`, `scale` and `rotation`.

        Raises:
            InvalidInput: The file is not such an object, or the layout is invalid.
            NotFound: The file does not exist.
        """
        with prefix_errors_with_path(path):
            try:
                record = json.loads(to_image_bytes(path, compress=False))
            except (ValueError, RecursionError) as error:
                raise InvalidInput(f"it is not valid JSON: {error}") from None
            if not isinstance(record, dict) or not isinstance(record.get("elements"), list):
                raise InvalidInput('it must be an object with "width", "height" and "elements"')
            boxes = cls(
                record.get("width", 0),
                record.get("height", 0),
                record["elements"],
                str(record.get("style", "")),
                record.get("scale", 0),
                record.get("rotation", 0),
            )
            boxes.layout()
        return boxes

    def layout(self) -> common_pb2.Layout:
        """Validate the layout, and return it as a protobuf message.

        Raises:
            InvalidInput: The size or the element count is out of range, an element is malformed, or
                less than half of an element is on the screen.
        """
        try:
            width, height, scale = float(self.width), float(self.height), float(self.scale)
        except (TypeError, ValueError, OverflowError):
            raise InvalidInput("the scale, the width and the height must be numbers") from None
        require_between("the width", width, 1, _MAX_SIDE)
        require_between("the height", height, 1, _MAX_SIDE)
        require_scale(scale or None)
        require_rotation(self.rotation)
        values = list(self.elements)
        require_between("the number of elements", len(values), 1, MAX_ELEMENTS)
        layout = common_pb2.Layout(
            width=round(width),
            height=round(height),
            style=self.style,
            scale=scale,
            rotation=int(self.rotation),
        )
        for number, value in enumerate(values, 1):
            try:
                element = _parse_element(value)
            except (TypeError, ValueError, KeyError, OverflowError):
                raise InvalidInput(
                    f"element {number} needs a kind, and a box of left, top, right and bottom"
                ) from None
            box = element.box
            visible_width = min(box.right, width) - max(box.left, 0)
            visible_height = min(box.bottom, height) - max(box.top, 0)
            area = (box.right - box.left) * (box.bottom - box.top)
            if not (
                min(visible_width, visible_height) > 0
                and visible_width * visible_height >= max(1, area / 2)
            ):
                raise InvalidInput(
                    f"element {number} is not on a screen of size {width:g} x {height:g}: "
                    "a box is its left, top, right and bottom, in the screen's pixels"
                )
            layout.elements.append(element)
        return layout


def _parse_element(value: Any) -> common_pb2.Element:
    if isinstance(value, common_pb2.Element):
        return value
    kind, box = (value["kind"], value["box"]) if isinstance(value, Mapping) else value
    edges = [box[edge] for edge in _EDGES] if isinstance(box, Mapping) else box
    if isinstance(edges, str) or not isinstance(kind, str):
        raise TypeError
    normalised_kind = "_".join(kind.lower().replace("-", " ").split())
    return common_pb2.Element(
        kind=normalised_kind if normalised_kind in KINDS else kind.strip(),
        score=float(value.get("score", 1)) if isinstance(value, Mapping) else 1,
        box=dict(zip(_EDGES, map(float, edges), strict=True)),
        text=str(value.get("text") or "") if isinstance(value, Mapping) else "",
        **{
            state: value[state] for state in STATES if isinstance(value, Mapping) and state in value
        },
    )
