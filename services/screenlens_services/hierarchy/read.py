"""Entry points that parse a dump and scale its views to a screenshot."""

import json
from collections.abc import Iterator

from screenlens.common.errors import InvalidInput
from screenlens.common.limits import require_dump_bytes
from screenlens_services.hierarchy.dump import Dump, DumpNode, InvalidDumpError
from screenlens_services.hierarchy.json_reader import parse_json, read_json
from screenlens_services.hierarchy.scale import Size, estimate_scale
from screenlens_services.hierarchy.widgets import Hierarchy, Widget
from screenlens_services.hierarchy.xml_reader import read_xml

_SYSTEM_UI_PACKAGE = "com.android.systemui"


def read_hierarchy(content: bytes, width: int, height: int) -> Hierarchy:
    """Parse a view hierarchy dump, and scale it to a screenshot's pixels.

    Args:
        content: A uiautomator, Appium, DroidBot, Rico or plain JSON dump, in UTF-8 or UTF-16. The
            format is detected from the content.
        width: The width of the upright screenshot, in pixels.
        height: Its height.

    Raises:
        InvalidDumpError: The dump is malformed, or does not match the screenshot's shape.
        LimitExceeded: The dump exceeds `MAX_BYTES`, `MAX_NODES` or `MAX_DEPTH`.
    """
    require_dump_bytes(len(content))
    try:
        text = content.decode(json.detect_encoding(content), "surrogatepass")
    except UnicodeDecodeError:
        raise InvalidDumpError("the dump is not UTF-8 or UTF-16 text") from None
    if not text.strip():
        raise InvalidDumpError("the dump is empty")
    is_json = text.lstrip().startswith("{")
    return _build_hierarchy(
        read_json(parse_json(text)) if is_json else read_xml(text), width, height
    )


def hierarchy_from_json(value: object, width: int, height: int) -> Hierarchy:
    """Do as `read_hierarchy` does, for a JSON dump that has already been parsed into `value`."""
    return _build_hierarchy(read_json(value), width, height)


def _build_hierarchy(dump: Dump, width: int, height: int) -> Hierarchy:
    if width < 1 or height < 1:
        raise InvalidInput(f"the image size must be at least 1 x 1, got {width} x {height}")
    if not dump.windows:
        raise InvalidDumpError("the dump holds no views")
    image_size = float(width), float(height)
    scale = estimate_scale(dump, image_size)
    root = dump.windows[0] if len(dump.windows) == 1 else DumpNode(children=dump.windows)
    package, slash, activity = dump.activity.rpartition("/")
    if slash and activity.startswith("."):
        activity = package + activity
    package = package or next(
        (name for name in _iter_packages(root) if name != _SYSTEM_UI_PACKAGE), ""
    )
    return Hierarchy(_build_widget(root, scale, image_size), activity, package, scale)


def _iter_packages(node: DumpNode) -> Iterator[str]:
    if node.package:
        yield node.package
    else:
        for child in node.children:
            yield from _iter_packages(child)


def _build_widget(
    node: DumpNode, scale: float, image_size: Size, in_web_view: bool = False
) -> Widget:
    box, visible, clipped = None, node.visible, False
    if node.bounds:
        left, top, right, bottom = (
            min(max(0.0, edge * scale), side)
            for edge, side in zip(node.bounds, image_size * 2, strict=True)
        )
        box = left, top, max(left, right), max(top, bottom)
        visible = visible and right > left and bottom > top
        clipped = any(abs(a * scale - b) > 1 for a, b in zip(node.bounds, box, strict=True))
    children_in_web_view = in_web_view or node.class_name.endswith("WebView")
    return Widget(
        class_name=node.class_name,
        resource_id=node.resource_id,
        text=node.text,
        description=node.description,
        clickable=node.clickable,
        visible=visible,
        box=box,
        children=tuple(
            [
                _build_widget(child, scale, image_size, children_in_web_view)
                for child in node.children
            ]
        ),
        focusable=node.focusable,
        hint=node.hint,
        enabled=node.enabled,
        scrollable=node.scrollable,
        clipped=clipped,
        # A web page's virtual nodes can leave the flag unset, and screen readers still read them.
        important_for_accessibility=node.important_for_accessibility or in_web_view,
    )
