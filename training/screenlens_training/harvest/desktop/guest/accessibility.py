"""Reads the showing part of the AT-SPI tree. Each attribute costs one D-Bus round trip."""

import contextlib
from typing import Any

from gi.repository import Atspi, GLib

Node = dict[str, Any]

MAX_CHILD_COUNT = 400
MAX_VISIBLE_ROWS, MAX_VISIBLE_COLUMNS = 80, 40
SCREEN = Atspi.CoordType.SCREEN
STATES = {
    name: int(getattr(Atspi.StateType, name.upper()))
    for name in (
        *("showing", "sensitive", "checked", "pressed", "selected", "focused", "editable"),
        *("multi_line", "modal", "expandable"),
    )
}
TABLE_ROLES = {"table", "tree table", "tree"}
LEAF_ROLES = {"label", "scroll bar", "separator", "slider", "spin button", "icon", "image"}
UNNAMED_ROLES = {"filler", "panel", "scroll pane", "viewport", "scroll bar", "separator"}

_roles: dict[Atspi.Accessible, str] = {}
_trees: dict[str, tuple[Node | None, list[tuple[Atspi.Accessible, Node]]]] = {}
"""The last tree of each top-level accessible, with its (accessible, node) menu owners."""
_menu_owners: list[tuple[Atspi.Accessible, Node]] = []


def read_windows(excluded_pids: list[int], unchanged_ids: list[str]) -> list[Node]:
    """Return the showing top-level trees of the processes that are not in `excluded_pids`.

    Only the menus are read again in a tree whose ID is in `unchanged_ids`.
    """
    Atspi.set_timeout(8000, 8000)
    while GLib.MainContext.default().iteration(False):
        pass
    trees = []
    for application in _list_children(Atspi.get_desktop(0)):
        with contextlib.suppress(GLib.Error):
            pid = application.get_process_id()
            if pid not in excluded_pids:
                toolkit = (application.get_toolkit_name() or "").lower()
                for window in _list_children(application):
                    tree_id = f"{pid}{window.path}"
                    if root := _read_window(window, tree_id, tree_id in unchanged_ids):
                        trees.append({"id": tree_id, "pid": pid, "toolkit": toolkit, "root": root})
    return trees


def _read_window(window: Atspi.Accessible, tree_id: str, is_unchanged: bool) -> Node | None:
    _menu_owners.clear()
    if not is_unchanged:
        root = _read_node(window)
        _trees[tree_id] = root, list(_menu_owners)
        return root
    root, menu_owners = _trees[tree_id]
    for accessible, node in menu_owners:
        node.update(_read_node(accessible) or {})
    return root


def _list_children(accessible: Atspi.Accessible) -> list[Atspi.Accessible]:
    count = min(accessible.get_child_count(), MAX_CHILD_COUNT)
    return [child for index in range(count) if (child := accessible.get_child_at_index(index))]


def _get_box(accessible: Atspi.Accessible) -> list[int]:
    extents = Atspi.Component.get_extents(accessible, SCREEN)
    return [extents.x, extents.y, extents.x + extents.width, extents.y + extents.height]


def _get_states(accessible: Atspi.Accessible) -> list[str]:
    bits = accessible.get_state_set().states
    return [name for name, state in STATES.items() if bits >> state & 1]


def _read_node(accessible: Atspi.Accessible, parent_role: str = "") -> Node | None:
    if _roles.get(accessible) == "scroll bar":
        return None
    states = _get_states(accessible)
    # A GTK notebook with hidden tabs has a page tab that is not showing, around a page that is.
    if "showing" not in states and parent_role != "page tab list":
        return None
    if accessible not in _roles:
        _roles[accessible] = Atspi.role_get_name(accessible.get_role())
    role = _roles[accessible]
    if role == "scroll bar":
        return None
    try:
        box = _get_box(accessible)
    except GLib.Error:
        return None
    node: Node = {"role": role, "box": box, "states": states}
    if role in ("menu bar", "combo box"):
        _menu_owners.append((accessible, node))
    if role not in UNNAMED_ROLES:
        node["name"] = (accessible.get_name() or "")[:200]
    if role == "toggle button" and not node["name"].replace("Switch", ""):
        with contextlib.suppress(GLib.Error):
            if Atspi.Action.get_action_name(accessible, 0) == "toggle":
                node["role"] = "switch"
    if role.endswith("button") and not node["name"]:
        node["description"] = accessible.get_description() or ""
    is_closed_menu = role == "menu" and parent_role in ("menu", "menu bar")
    is_closed_menu &= "selected" not in states
    if role in TABLE_ROLES and accessible.get_table_iface():
        node["children"] = _read_table(accessible, box)
    elif role not in LEAF_ROLES and not is_closed_menu:
        children = (_read_node(child, role) for child in _list_children(accessible))
        node["children"] = [child for child in children if child]
    return node


def _read_table(table: Atspi.Accessible, box: list[int]) -> list[Node]:
    """Return the headers and the cells inside `box`, without visiting every row."""
    row_count, column_count = Atspi.Table.get_n_rows(table), Atspi.Table.get_n_columns(table)
    column_count = min(column_count, MAX_VISIBLE_COLUMNS)
    headers = [Atspi.Table.get_column_header(table, column) for column in range(column_count)]
    if not row_count and not any(headers):
        headers = _list_children(table)
    nodes = [node for header in headers if header and (node := _read_header(header))]
    first_row = 0
    if row_count > MAX_VISIBLE_ROWS // 2:
        top = max([box[1], *(node["box"][3] for node in nodes)])
        cell = Atspi.Component.get_accessible_at_point(table, box[0] + 60, top + 6, SCREEN)
        if cell:
            first_row = max(0, Atspi.Table.get_row_at_index(table, cell.get_index_in_parent()) - 2)
    columns = range(column_count)
    for row in range(first_row, min(row_count, first_row + MAX_VISIBLE_ROWS)):
        cells = {}
        for column in columns:
            cell = Atspi.Table.get_accessible_at(table, row, column)
            if cell and (node := _read_cell(cell)) and node["box"][0] < box[2]:
                cells[column] = node
        nodes += cells.values()
        if cells and max(node["box"][3] for node in cells.values()) >= box[3]:
            break
        if cells and row > first_row + 2:
            columns = range(min(cells), max(cells) + 1)
    return nodes


def _read_header(header: Atspi.Accessible) -> Node | None:
    # Qt never marks a header as showing.
    if header.get_role() == Atspi.Role.TABLE_COLUMN_HEADER and header.get_toolkit_name() != "Qt":
        return _read_node(header)
    return {"role": "column header", "box": _get_box(header), "states": ["sensitive"]}


def _read_cell(cell: Atspi.Accessible) -> Node | None:
    box = _get_box(cell)
    if box[2] <= box[0] or box[3] <= box[1] or box[1] < -10_000:
        return None
    is_selected = "selected" in _get_states(cell)
    states = ["showing", "sensitive", *(["selected"] if is_selected else [])]
    return {"role": "table cell", "box": box, "states": states}
