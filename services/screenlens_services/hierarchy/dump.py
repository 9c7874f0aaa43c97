"""The format-independent form of a parsed dump, in device coordinates, and its size limits."""

import re
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from screenlens.common.errors import InvalidInput, LimitExceeded
from screenlens.common.limits import MAX_DUMP_BYTES
from screenlens_services.hierarchy.widgets import Box

MAX_BYTES = MAX_DUMP_BYTES
MAX_NODES = 50_000
MAX_DEPTH = 150

_MAX_COORDINATE = 2**32
_BOUNDS_PATTERN = re.compile(r"\s*\[(-?\d{1,10}), ?(-?\d{1,10})\]" * 2 + r"\s*")
_INVALID_CHARACTER_PATTERN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ATTRIBUTE_ALIASES = {
    "class_name": ("class", "cls"),
    "resource_id": ("resource-id", "resource_id", "id"),
    "text": ("text",),
    "description": ("content-desc", "content_description", "desc"),
    "hint": ("hint",),
    "package": ("package",),
}
_SCROLLABLE_CLASSES = ("ScrollView", "ListView", "GridView", "RecyclerView", "ViewPager", "WebView")
_VISIBILITY_KEYS = ("visible", "visible-to-user", "displayed")
# The attribute's name in Appium, Maestro and plain JSON dumps.
_IMPORTANCE_KEYS = ("a11y-important", "important-for-accessibility", "important_for_accessibility")


class InvalidDumpError(InvalidInput):
    """A view hierarchy dump is malformed, or does not match its screenshot.

    Attributes:
        cause: The message, without the line number.
        line: The line of the dump, from 1, or 0 if it is unknown.
    """

    def __init__(self, cause: str, line: int = 0) -> None:
        super().__init__(f"{cause} (line {line})" if line else cause)
        self.cause, self.line = cause, line


class UnknownDumpFormatError(InvalidDumpError):
    """The file is not a dump in any supported format."""


@dataclass
class DumpNode:
    """One view, with its bounds in device coordinates."""

    bounds: Box | None = None
    class_name: str = ""
    resource_id: str = ""
    text: str = ""
    description: str = ""
    hint: str = ""
    package: str = ""
    clickable: bool = False
    focusable: bool = False
    visible: bool = True
    enabled: bool = True
    scrollable: bool = False
    important_for_accessibility: bool = True
    children: list["DumpNode"] = field(default_factory=list)


@dataclass
class Dump:
    """The root view of each window, and what the dump states about the screen."""

    windows: list[DumpNode] = field(default_factory=list)
    screen_size: tuple[float, float] | None = None
    """The stated width and height, which may exclude the system bars."""
    activity: str = ""
    """In Android's notation: `package/class`."""
    _node_count: int = 0

    def add_node(
        self, attributes: Mapping[str, object], siblings: list[DumpNode], depth: int
    ) -> DumpNode:
        """Parse one view's attributes, and append the new node to `siblings`.

        Args:
            attributes: The view's attributes, under the names of any supported format.
            siblings: The parent's `children`, or `windows`.
            depth: The view's depth, which is 1 for a window.

        Raises:
            LimitExceeded: The dump exceeds `MAX_DEPTH` or `MAX_NODES`.
            InvalidDumpError: An attribute is malformed.
        """
        if depth > MAX_DEPTH:
            raise create_depth_error()
        self._node_count += 1
        check_node_count(self._node_count)
        texts: dict[str, Any] = {
            name: get_text(attributes, *keys) for name, keys in _ATTRIBUTE_ALIASES.items()
        }
        node = DumpNode(
            _parse_bounds(attributes.get("bounds")),
            **texts,
            clickable=_parse_flag(attributes, "clickable", False),
            focusable=_parse_flag(attributes, "focusable", False),
            enabled=_parse_flag(attributes, "enabled", True),
            visible=all(_parse_flag(attributes, key, True) for key in _VISIBILITY_KEYS)
            and attributes.get("visibility") not in ("gone", "invisible"),
            important_for_accessibility=get_text(attributes, *_IMPORTANCE_KEYS).lower()
            not in ("false", "0", "no"),
            children=[],
        )
        node.scrollable = _parse_flag(
            attributes, "scrollable", node.class_name.endswith(_SCROLLABLE_CLASSES)
        )
        siblings.append(node)
        return node


def check_node_count(count: int) -> None:
    """Raise `LimitExceeded` if `count` exceeds `MAX_NODES`."""
    if count > MAX_NODES:
        raise LimitExceeded(f"the dump is over the limit of {MAX_NODES:,} views")


def create_depth_error() -> LimitExceeded:
    """Return the error for a dump that is nested deeper than `MAX_DEPTH`."""
    return LimitExceeded(f"the dump is nested over the limit of {MAX_DEPTH} deep")


def sanitize_text(text: str) -> str:
    """Combine the UTF-16 surrogate pairs that Java writes, and drop characters invalid in XML."""
    return _INVALID_CHARACTER_PATTERN.sub(
        "", text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    )


def get_text(attributes: Mapping[str, object], *keys: str) -> str:
    """Return the first non-empty attribute among `keys` as sanitized text, or ""."""
    for key in keys:
        if (value := attributes.get(key)) not in (None, ""):
            # Rico's descriptions are lists.
            parts = value if isinstance(value, list) else [value]
            if any(isinstance(part, list | dict) for part in parts):
                raise InvalidDumpError(f"the dump's {key} is not text")
            return sanitize_text(" ".join(str(part) for part in parts if part is not None))
    return ""


def parse_screen_size(attributes: Mapping[str, object]) -> tuple[float, float] | None:
    """Return the `width` and `height` attributes, or None unless both are positive integers."""
    width, height = (get_text(attributes, side) for side in ("width", "height"))
    is_stated = all(re.fullmatch(r"[1-9]\d{,5}", side) for side in (width, height))
    return (float(width), float(height)) if is_stated else None


def _parse_flag(attributes: Mapping[str, object], key: str, default: bool) -> bool:
    if not (word := get_text(attributes, key).lower()):
        return default
    if word not in ("true", "false", "1", "0"):
        raise InvalidDumpError(f"the dump's {key} is {word!r:.40}, and must be true or false")
    return word in ("true", "1")


def _parse_bounds(value: object) -> Box | None:
    match value:
        case None | "" | []:
            return None
        case str() if corners := _BOUNDS_PATTERN.fullmatch(value):
            left, top, right, bottom = map(float, corners.groups())
            return left, top, right, bottom
        case [[left, top], [right, bottom]] | [left, top, right, bottom] if all(
            type(edge) in (int, float) and abs(edge) <= _MAX_COORDINATE
            for edge in (left, top, right, bottom)
        ):
            return float(left), float(top), float(right), float(bottom)
    raise InvalidDumpError(f"the dump's bounds {reprlib.repr(value)} are not four numbers")
