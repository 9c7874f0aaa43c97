"""The visible views of a view hierarchy, as a screen reader presents them."""

from collections.abc import Iterator
from dataclasses import dataclass

from screenlens.common.accessibility_rules import normalise_label
from screenlens_services.core.boxes import Box
from screenlens_services.hierarchy import Widget


@dataclass(frozen=True)
class VisibleWidget:
    """A visible widget with its box in image pixels and the state it inherits from ancestors."""

    widget: Widget
    box: Box
    parent: Widget | None
    control: Widget | None
    """The widget that receives a tap on this one: itself or its nearest tappable ancestor."""
    scroll_box: Box | None
    """The box of the nearest scrollable ancestor, which may clip this widget."""
    enabled: bool
    in_web_view: bool


def iter_visible_widgets(root: Widget) -> Iterator[VisibleWidget]:
    """Yield the visible widgets that have a box, in pre-order from `root`."""
    stack = [VisibleWidget(root, (0, 0, 0, 0), None, None, None, True, False)]
    while stack:
        entry = stack.pop()
        widget = entry.widget
        control = widget if is_tappable(widget) else entry.control
        if widget.visible and widget.box:
            enabled = widget.enabled and (control is None or control.enabled)
            yield VisibleWidget(
                widget,
                widget.box,
                entry.parent,
                control,
                entry.scroll_box,
                enabled,
                entry.in_web_view,
            )
        scroll_box = widget.box if widget.scrollable and widget.box else entry.scroll_box
        in_web_view = entry.in_web_view or widget.class_name.endswith("WebView")
        stack += [
            VisibleWidget(child, entry.box, widget, control, scroll_box, True, in_web_view)
            for child in reversed(widget.children)
        ]


def is_tappable(widget: Widget) -> bool:
    """Return whether `widget` is clickable and not a list or web view.

    Android marks a whole list as clickable when its rows are.
    """
    is_list = widget.class_name.endswith(("ListView", "GridView", "RecyclerView", "WebView"))
    return widget.clickable and not is_list


def is_exposed(widget: Widget) -> bool:
    """Return whether `widget` is exposed to screen readers."""
    return widget.visible and widget.important_for_accessibility


def get_spoken_text(widget: Widget) -> str:
    """Return the text that TalkBack speaks for `widget`.

    This is its description or, if it has none, its text or hint followed by the spoken text of its
    children that are not focusable.
    """
    if is_exposed(widget) and normalise_label(widget.description):
        return widget.description
    widget_text = (
        (widget.text if normalise_label(widget.text) else widget.hint) if is_exposed(widget) else ""
    )
    unfocusable_children = (
        child for child in widget.children if not _is_accessibility_focusable(child)
    )
    return ", ".join(
        part for part in (widget_text, *map(get_spoken_text, unfocusable_children)) if part.strip()
    )


def _is_accessibility_focusable(widget: Widget) -> bool:
    return widget.important_for_accessibility and (widget.clickable or widget.focusable)
