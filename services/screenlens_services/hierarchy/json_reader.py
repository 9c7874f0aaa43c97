"""Reads JSON dumps: DroidBot, Rico, Appium responses and plain nested views."""

import json
import reprlib
from collections.abc import Callable
from typing import Any

from screenlens_services.hierarchy.dump import (
    Dump,
    DumpNode,
    InvalidDumpError,
    UnknownDumpFormatError,
    check_node_count,
    create_depth_error,
    get_text,
    parse_screen_size,
)
from screenlens_services.hierarchy.xml_reader import read_xml

_RICO_SCREEN_SIZE = (1440.0, 2560.0)


def parse_json(text: str) -> object:
    """Parse `text` as JSON. Raises `InvalidDumpError`, or `LimitExceeded` for deep nesting."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        cause = f"the JSON is damaged or truncated: {error.msg}, at column {error.colno}"
        raise InvalidDumpError(cause, error.lineno) from None
    except RecursionError:
        raise create_depth_error() from None
    except ValueError:
        raise InvalidDumpError("the JSON holds a number with thousands of digits") from None


def read_json(value: Any) -> Dump:
    """Convert parsed JSON to a `Dump`, detecting its format from its keys.

    Raises:
        InvalidDumpError: The format is unknown, or a view is malformed.
        LimitExceeded: The dump has too many views, or is nested too deeply.
    """
    match value:
        case {"views": list(views)}:
            activity = get_text(value, "foreground_activity")
            return _read_droidbot_views(
                Dump(screen_size=parse_screen_size(value), activity=activity), views
            )
        case {"activity": {"root": root}}:
            dump = Dump(screen_size=_RICO_SCREEN_SIZE, activity=get_text(value, "activity_name"))
            return _populate_dump(dump, [root])
        case {"cls": _}:
            return _populate_dump(Dump(), [value])
        case {"value": str(source)}:
            # Appium's response to GET /source.
            return read_xml(source)
    raise UnknownDumpFormatError(
        "the JSON is not a dump: it has no views (DroidBot), activity (Rico) or cls"
    )


def _populate_dump(
    dump: Dump, roots: list[Any], resolve_view: Callable[[Any], Any] = lambda view: view
) -> Dump:
    def add_nodes(entries: object, siblings: list[DumpNode], depth: int) -> None:
        if not isinstance(entries, list):
            raise InvalidDumpError(f"the dump's children {reprlib.repr(entries)} are not a list")
        for view in (resolve_view(entry) for entry in entries if entry is not None):
            if not isinstance(view, dict):
                raise InvalidDumpError(f"the dump has {reprlib.repr(view)} where a view should be")
            add_nodes(
                view.get("children") or [], dump.add_node(view, siblings, depth).children, depth + 1
            )

    add_nodes(roots, dump.windows, 1)
    return dump


def _read_droidbot_views(dump: Dump, views: list[Any]) -> Dump:
    """Build the tree from DroidBot's flat list, in which views refer to children by index."""
    check_node_count(len(views))
    unused = dict(enumerate(views))

    def pop_view(index: object) -> Any:
        if type(index) is not int or not 0 <= index < len(views):
            raise InvalidDumpError(
                f"the dump has no view {reprlib.repr(index)}, which is given as a child"
            )
        if index not in unused:
            raise InvalidDumpError(f"the dump's view {index} is inside itself, or has two parents")
        return unused.pop(index)

    child_indices = {
        child
        for view in views
        if isinstance(view, dict) and isinstance(view.get("children"), list)
        for child in view["children"]
        if isinstance(child, int)
    }
    _populate_dump(dump, [index for index in unused if index not in child_indices], pop_view)
    if unused:
        raise InvalidDumpError(
            f"the dump's view {min(unused)} is in no window: its parents form a cycle"
        )
    return dump
