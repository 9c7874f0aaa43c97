"""Converts X windows and accessibility trees to an element tree of what is visible."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from screenlens_services.core.boxes import PixelBox, compute_area, compute_intersection
from screenlens_training.harvest.desktop.layers import iter_popovers
from screenlens_training.harvest.desktop.pixels import (
    find_content_box,
    find_grid_lines,
    measure_text_width,
)
from screenlens_training.harvest.desktop.snapshot import Accessible, Tree, Window
from screenlens_training.harvest.desktop.themes import Theme
from screenlens_training.labels.element_trees import ElementNode

VOCABULARY = (
    *("button", "icon_button", "icon_text_button", "input_field", "text_area", "dropdown"),
    *("stepper", "checkbox", "radio_button", "switch", "slider", "link", "menu_item", "tab"),
    *("list_item", "table_cell", "table", "tabs", "toolbar", "popup", "window"),
    *("is_interactive", "is_checked", "is_selected", "is_disabled"),
    # Desktop applications show none of these.
    *("rating", "page_indicator", "bottom_navigation", "status_bar", "drawer", "device_screen"),
)
"""The classes of which every visible instance is labelled."""

_MIN_VISIBLE_FRACTION = 0.4
_RECOGNISABLE_SIZE_PX = 48
_FIELD_KINDS = {
    "combo box": "dropdown",
    "spin button": "stepper",
    "slider": "slider",
    "password text": "input_field",
}
_BUTTON_ROLES = ("push button", "push button menu", "toggle button", "check box", "radio button")
_MENU_ITEM_ROLES = ("menu", "menu item", "check menu item", "radio menu item")
_CELL_ROLES = ("table cell", "tree item", "list item")
_HEADER_ROLES = ("column header", "table column header", "row header", "table row header")


class IncompleteTreeError(Exception):
    """A visible window has no usable accessibility tree."""


@dataclass(frozen=True)
class _Context:
    """The ancestors' effect on a node: its clip box, the boxes above it, and their roles."""

    clip: PixelBox
    covers: tuple[PixelBox, ...]
    is_qt: bool
    roles: frozenset[str] = frozenset()


def label_windows(
    grey: NDArray[np.uint8], windows: Sequence[Window], trees: Mapping[int, Tree], theme: Theme
) -> dict[int, list[ElementNode]]:
    """Return the visible elements of each window, by window ID.

    Args:
        grey: The screen, in greyscale.
        windows: The X windows, from the bottom of the stack to the top.
        trees: The result of `assign_trees`.
        theme: The session's theme, which gives the scale and the font.

    Raises:
        IncompleteTreeError: A visible window has no tree.
    """
    labeller = _Labeller(grey, theme)
    screen_box = PixelBox(0, 0, grey.shape[1], grey.shape[0])
    painted_boxes = [_get_painted_box(window, trees.get(window.id)) for window in windows]
    elements = {}
    for index, (window, box) in enumerate(zip(windows, painted_boxes, strict=True)):
        tree = trees.get(window.id)
        context = _Context(
            clip=_intersect(box, screen_box),
            covers=tuple(painted_boxes[index + 1 :]),
            is_qt=tree is not None and tree.toolkit == "qt",
            roles=frozenset(["popup menu"] if window.is_menu else []),
        )
        if tree is None and window.type != "TOOLTIP" and _get_visible_part(box, context):
            raise IncompleteTreeError(f"the {window.type} window at {tuple(box)} has no tree")
        children = labeller.label_title_buttons(window, context)
        if tree:
            children += labeller.label_root(tree.root, context)
        kind = "popup" if window.is_popup else "window"
        if window.is_shell:
            kind = "toolbar" if window.type == "DOCK" and box.top == 0 else ""
        elements[window.id] = _create_group(kind, box, context, children)
    return elements


def _intersect(box: PixelBox, other: PixelBox) -> PixelBox:
    return PixelBox(*map(int, compute_intersection(box, other)))


def _get_painted_box(window: Window, tree: Tree | None) -> PixelBox:
    """Return the window's box. A GTK menu's X window includes a shadow of unreported width."""
    if window.is_popup and tree and tree.toolkit != "qt" and tree.root.children:
        content = PixelBox.from_union(child.box for child in tree.root.children)
        if tree.root.role == "popup menu":
            return content.expand(1, 4).clamp_to(window.box)
    return window.box


def _get_visible_part(box: PixelBox, context: _Context) -> PixelBox | None:
    """Return the part of `box` that is neither clipped nor covered, or None if it is too small."""
    part, hidden_area = list(compute_intersection(box, context.clip)), 0.0
    for cover in context.covers:
        overlap = compute_intersection((part[0], part[1], part[2], part[3]), cover)
        if not compute_area(overlap):
            continue
        open_edges = [edge for edge in range(4) if overlap[edge] != part[edge]]
        if len(open_edges) == 1:
            part[(open_edges[0] + 2) % 4] = overlap[open_edges[0]]
        else:
            hidden_area += compute_area(overlap)
    result = PixelBox(*map(int, part))
    is_recognisable = min(result.width, result.height) >= _RECOGNISABLE_SIZE_PX
    min_area = _MIN_VISIBLE_FRACTION * compute_area(result if is_recognisable else box)
    is_visible = compute_area(result) - hidden_area >= min_area
    return result if is_visible and min(result.width, result.height) >= 4 else None


def _create_element(
    kind: str,
    box: PixelBox,
    context: _Context,
    states: Iterable[str] = (),
    name: str = "",
    children: Sequence[ElementNode] = (),
) -> list[ElementNode]:
    """Return an interactive element, or only its children if too little of it is visible."""
    part = _get_visible_part(box, context)
    if part is None:
        return list(children)
    node_type = "row" if children else "leaf"
    all_states = ("interactive", *states)
    return [ElementNode(node_type, kind, part, "", "", tuple(children), all_states, name)]


def _create_group(
    kind: str, box: PixelBox, context: _Context, children: Sequence[ElementNode]
) -> list[ElementNode]:
    part = _get_visible_part(box, context)
    if part is None or not kind:
        return list(children)
    node_type = "row" if kind in ("toolbar", "tabs") else "column"
    return [ElementNode(node_type if children else "leaf", kind, part, children=tuple(children))]


def _get_states(node: Accessible, on_state: str = "", *on_flags: str) -> list[str]:
    """Return `on_state` if the node has one of `on_flags`, and `disabled` if it is insensitive."""
    states = [on_state] if node.states.intersection(on_flags) else []
    return states if "sensitive" in node.states else [*states, "disabled"]


class _Labeller:
    def __init__(self, grey: NDArray[np.uint8], theme: Theme) -> None:
        self._grey = grey
        self._font = theme.font
        self._scale = theme.scale
        self._em = theme.font_size * theme.scale * 96 / 72

    def label_title_buttons(self, window: Window, context: _Context) -> list[ElementNode]:
        """Label the window manager's buttons: its small subwindows that are not corners."""
        elements = []
        for box in window.decoration_boxes:
            is_corner = box.left <= window.box.left or box.right >= window.box.right
            is_square = 10 <= box.width <= 1.8 * box.height and box.height <= 50 * self._scale
            if is_square and not is_corner and box.bottom <= window.client_box.top:
                elements += _create_element("icon_button", box, context)
        return elements

    def label_root(self, root: Accessible, context: _Context) -> list[ElementNode]:
        popovers = list(iter_popovers(root))
        boxes = [
            PixelBox.from_union(child.box for child in popover.children or [popover])
            .expand(6 * self._scale, 6 * self._scale)
            .clamp_to(popover.box)
            for popover in popovers
        ]
        elements = self._label_children(root, replace(context, covers=(*context.covers, *boxes)))
        for popover, box in zip(popovers, boxes, strict=True):
            children = self._label_children(popover, replace(context, roles=frozenset(["popover"])))
            elements += _create_group("popup", box, context, children)
        return elements

    def _label_children(self, node: Accessible, context: _Context) -> list[ElementNode]:
        context = replace(context, roles=context.roles | {node.role})
        # Qt clips every widget to its parent. A GTK page tab's box is only its label.
        if node.role in ("scroll pane", "viewport") or (context.is_qt and compute_area(node.box)):
            context = replace(context, clip=_intersect(context.clip, node.box))
        return [element for child in node.children for element in self._label(child, context)]

    def _label(self, node: Accessible, context: _Context) -> list[ElementNode]:
        role, states = node.role, node.states
        if role in ("panel", "filler") and "modal" in states:
            return []
        if role == "page tab list":
            return self._label_tabs(node, context)
        if role in _FIELD_KINDS:
            return _create_element(_FIELD_KINDS[role], node.box, context, _get_states(node))
        if role in ("text", "entry") and ("editable" in states or "multi_line" not in states):
            is_multiline = node.box.height > 3.4 * self._em
            kind = "text_area" if is_multiline else "input_field"
            return _create_element(kind, node.box, context, _get_states(node))
        if role == "switch":
            return _create_element(role, node.box, context, _get_states(node, "checked", "checked"))
        if role in _BUTTON_ROLES:
            return self._label_button(node, context)
        if role in _MENU_ITEM_ROLES:
            return self._label_menu_item(node, context)
        if role in ("table", "tree table", "tree") and not _is_layout_table(node):
            return self._label_table(node, context)
        if role == "link":
            return _create_element("link", node.box, context, name=node.name)
        is_icon_view_item = role in ("icon", "canvas") and "layered pane" in context.roles
        if role in _CELL_ROLES or (is_icon_view_item and node.name):
            return self._label_item(node, context)
        if role == "directory pane" and not any(n.role in _CELL_ROLES for n in node.walk()):
            raise IncompleteTreeError(f"the file view at {tuple(node.box)} has no items")
        if role == "panel" and not node.children and not context.is_qt:
            return self._label_grid(node, context)
        children = self._label_children(node, context)
        if role == "tool bar" and children and "tool bar" not in context.roles:
            return _create_group("toolbar", node.box, context, children)
        return children

    def _find_content(self, box: PixelBox, context: _Context, inset: int) -> PixelBox | None:
        part = _get_visible_part(box, context)
        return part and find_content_box(self._grey, part, inset * self._scale)

    def _label_menu_item(self, node: Accessible, context: _Context) -> list[ElementNode]:
        if node.box.height < self._em or not self._find_content(node.box, context, 1):
            return []
        states = _get_states(node, "checked", "checked")
        if "selected" in node.states or (context.is_qt and "focused" in node.states):
            states.append("selected")
        return _create_element("menu_item", node.box, context, states, node.name)

    def _label_item(self, node: Accessible, context: _Context) -> list[ElementNode]:
        if not self._find_content(node.box, context, 1):
            return []
        kind = "menu_item" if "popup menu" in context.roles else "list_item"
        states = ["selected"] if "selected" in node.states else []
        children = self._label_children(node, context)
        # A GTK flow box wraps each of its widgets in a list item.
        if any(node.box.compute_iou(child.box) > 0.5 for child in children):
            return children
        return _create_element(kind, node.box, context, states, node.name, children)

    def _label_button(self, node: Accessible, context: _Context) -> list[ElementNode]:
        box, contents = node.box, []
        is_expander = "expandable" in node.states and not context.is_qt
        if is_expander or (node.role == "check box" and node.children and context.is_qt):
            # An expander or a checkable group box contains the widgets under its caption.
            contents = self._label_children(node, context)
            box = box._replace(bottom=min(box.bottom, box.top + round(1.7 * self._em)))
        has_indicator = self._has_indicator(node, box, context)
        content = self._find_content(box, context, 0 if has_indicator else 3)
        if content is None:
            # A colour swatch has no content, and a disabled icon may have too little contrast.
            is_unpainted = not self._find_content(box.expand(3, 3), context, 0)
            if is_unpainted and "sensitive" in node.states and node.role != "radio button":
                return contents
        if "popover" in context.roles and box.width > 8 * self._em > 3 * box.height:
            kind = "menu_item"
        elif has_indicator:
            kind = "checkbox" if node.role == "check box" else "radio_button"
        elif content is None:
            kind = "button" if box.width > 1.3 * box.height else "icon_button"
        else:
            kind = self._classify_button(node, box, content)
        if content and (kind in ("checkbox", "radio_button") or is_expander):
            caption_width = measure_text_width(node.name, self._font, self._em)
            # An indicator with too little contrast is missing from the content.
            if box == node.box and content.width < caption_width + 0.7 * self._em:
                left = max(box.left + self._scale, content.left - 22 * self._scale)
                content = content._replace(left=min(left, content.left))
            box = content.expand(self._scale, 2 * self._scale)
        on_state = "checked" if kind in ("checkbox", "radio_button", "menu_item") else "selected"
        states = _get_states(node, on_state, "checked", "pressed")
        name = node.name or node.description
        icons = []
        if kind == "icon_button" and content and content.width < box.width - 6 * self._scale:
            icons = [ElementNode("leaf", "icon", content.expand(1, 1), name=name)]
        return [*_create_element(kind, box, context, states, name, icons), *contents]

    def _has_indicator(self, node: Accessible, box: PixelBox, context: _Context) -> bool:
        """Return whether a check mark or dot is painted. Tool buttons have the same roles."""
        if node.role not in ("check box", "radio button") or "tool bar" in context.roles:
            return False
        if node.role == "check box" and (not context.is_qt or box != node.box):
            return True
        if not node.name:
            return min(box.width, box.height) < 23.5 * self._scale
        min_width = measure_text_width(node.name, self._font, self._em) + 0.7 * self._em
        if box.width < min_width:
            return False
        # A button is taller than an indicator with its caption, and centres its content.
        if (
            box.height < max(1.2 * self._em + 7 * self._scale, 23.5 * self._scale)
            or _get_visible_part(box, context) != box
        ):
            return True
        if not context.is_qt:
            content = self._find_content(box, context, 3)
            return content is not None and content.width >= min_width
        content = self._find_content(box.expand(0, -3 * self._scale), context, 1)
        has_frame = content is not None and content.height >= box.height - 8 * self._scale
        return content is not None and content.left - box.left < 8 * self._scale and not has_frame

    def _classify_button(self, node: Accessible, box: PixelBox, content: PixelBox) -> str:
        """Return the kind that the pixels show, by comparing the content with the name's width."""
        em = self._em
        if 0 < len(node.name) <= 3 and not (node.name.istitle() and node.name[1:].isalpha()):
            return "button"  # A key, whose caption is too short to measure.
        text_width = measure_text_width(node.name, self._font, em)
        is_text_hidden = content.width < 0.7 * text_width or not node.name
        if is_text_hidden:
            is_wide = content.width > 2.2 * max(content.height, em)
            return "button" if is_wide else "icon_button"
        if 1.2 * em < content.height < 2.6 * em and content.width < 1.25 * content.height:
            return "icon_button"
        if box.width < 1.5 * box.height and box.height < 3.2 * em and len(node.name) > 2:
            return "button" if content.height < 0.95 * em else "icon_button"
        has_icon = content.width > 1.04 * text_width + 0.65 * em or content.height > 2.4 * em
        return "icon_text_button" if has_icon and "\n" not in node.name else "button"

    def _label_tabs(self, node: Accessible, context: _Context) -> list[ElementNode]:
        tabs = [
            tab
            for tab in node.children
            if tab.role == "page tab" and "showing" in tab.states and compute_area(tab.box)
        ]
        boxes = [tab.box for tab in tabs]
        if not context.is_qt:
            boxes = [self._expand_tab_label(box, boxes) for box in boxes]
        tab_context = replace(context, clip=_intersect(context.clip, node.box))
        elements = []
        for tab, box in zip(tabs, boxes, strict=True):
            if any(self._find_content(tab.box, tab_context, inset) for inset in (0, 4)):
                states = ["selected"] if tab.states & {"selected", "focused"} else []
                elements += _create_element("tab", box, tab_context, states, tab.name)
        if elements:
            elements = _create_group("tabs", PixelBox.from_union(boxes), tab_context, elements)
        for child in node.children:
            label = self._label_children if child.role == "page tab" else self._label
            elements += label(child, context)
        return elements

    def _expand_tab_label(self, box: PixelBox, boxes: Sequence[PixelBox]) -> PixelBox:
        """Estimate a GTK tab's box from its label's, which is all that GTK reports."""
        gaps = [
            max(other.left - box.right, box.left - other.right)
            for other in boxes
            if other != box and other.compute_overlap(box, 1)
        ]
        dx = max(0, min(gaps, default=24 * self._scale)) / 2
        return box.expand(dx, max(0, (2.1 * self._em - box.height) / 2))

    def _label_table(self, node: Accessible, context: _Context) -> list[ElementNode]:
        clip = _intersect(context.clip, node.box)
        header_context = replace(context, clip=clip)
        headers = [
            element
            for child in node.children
            if child.role in _HEADER_ROLES and self._is_header_painted(child, node)
            for element in _create_element("table_cell", child.box, header_context)
        ]
        body_top = max((int(header.box[3]) for header in headers), default=clip.top)
        body_context = replace(context, clip=clip._replace(top=max(clip.top, body_top)))
        cells = [child for child in node.children if child.role in _CELL_ROLES]
        has_columns = len({cell.box.left for cell in cells}) > 1
        is_grid = context.is_qt and node.role == "table" and has_columns
        elements = []
        for _, group in itertools.groupby(cells, lambda cell: cell.box.top):
            row = list(group)
            if is_grid:
                for cell in row:
                    states = ["selected"] if "selected" in cell.states else []
                    elements += _create_element("table_cell", cell.box, body_context, states)
                continue
            box = PixelBox.from_union(cell.box for cell in row)
            box = box._replace(left=node.box.left, right=min(box.right, node.box.right))
            if box.height >= 0.8 * self._em and self._find_content(box, body_context, 1):
                columns = [
                    element
                    for cell in row
                    if len(headers) > 1
                    for element in _create_group("table_cell", cell.box, body_context, ())
                ]
                kind = "menu_item" if "popup menu" in context.roles else "list_item"
                states = ["selected"] if "selected" in row[0].states else []
                elements += _create_element(kind, box, body_context, states, children=columns)
        kind = "table" if len(headers) > 1 else ""
        return _create_group(kind, node.box, context, [*headers, *elements])

    def _is_header_painted(self, header: Accessible, table: Accessible) -> bool:
        """Return False for a hidden header, which Qt reports at the position of the first row."""
        cell_boxes = [child.box for child in table.children if child.role in _CELL_ROLES]
        return header.box.height >= self._em and not any(
            abs(box.top - header.box.top) <= 3 * self._scale for box in cell_boxes[:1]
        )

    def _label_grid(self, node: Accessible, context: _Context) -> list[ElementNode]:
        """Label a spreadsheet canvas, which has no accessible cells, from its grid lines."""
        box = _get_visible_part(node.box, context)
        if box is None or min(box.width, box.height) < 200:
            return []
        xs, ys = find_grid_lines(self._grey, box, context.covers)
        if len(xs) < 4 or len(ys) < 8:
            return []
        # The headers are separate widgets, left of and above the canvas.
        header_width, header_height = round(0.7 * (xs[2] - xs[1])), ys[2] - ys[1]
        xs = [node.box.left - header_width, *xs] if box.left == node.box.left else xs
        ys = [node.box.top - header_height, *ys] if box.top == node.box.top else ys
        cells = [
            element
            for top, bottom in itertools.pairwise(ys)
            for left, right in itertools.pairwise(xs)
            for element in _create_element(
                "table_cell", PixelBox(left, top, right, bottom), context
            )
        ]
        return _create_group("table", PixelBox(xs[0], ys[0], *box[2:]), context, cells)


def _is_layout_table(node: Accessible) -> bool:
    """Return whether a table holds widgets rather than cells, as a GTK flow box does."""
    return any(
        child.role not in (*_CELL_ROLES, *_HEADER_ROLES) or child.role == "list item"
        for child in node.children
    )
