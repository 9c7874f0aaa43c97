"""Assigns accessibility trees to the X windows in which they are painted."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from screenlens_services.core.boxes import PixelBox, compute_area
from screenlens_training.harvest.desktop.snapshot import Accessible, Tree, Window

_MIN_IOU = 0.6


def assign_trees(windows: Sequence[Window], trees: Sequence[Tree], scale: int) -> dict[int, Tree]:
    """Return the tree of each window, by window ID, with its boxes in image pixels.

    The items of an open menu are descendants of the widget that opened it, but are painted in a
    window of their own, so they become that window's tree.
    """
    candidates = []
    for tree in trees:
        # Toolkits differ in whether they report logical or physical pixels.
        for factor in {1, scale}:
            menus: list[Accessible] = []
            root = _detach_menus(tree.root, factor, menus)
            candidates.append((replace(tree, root=root), False))
            candidates += [(replace(tree, root=menu), True) for menu in menus]
    assigned = {}
    for window in windows:
        matches = (
            (_compute_match(window, tree.root.box, is_menu), tree)
            for tree, is_menu in candidates
            if window.pid in (0, tree.pid) and (window.is_popup or not is_menu)
        )
        score, best = max(matches, key=lambda match: match[0], default=(0, None))
        if best and score >= _MIN_IOU:
            assigned[window.id] = best
    return assigned


def _compute_match(window: Window, box: PixelBox, is_menu: bool) -> float:
    if is_menu:
        # A long menu scrolls, so its items may extend past its window.
        box = box._replace(top=max(box.top, window.box.top), bottom=min(box[3], window.box[3]))
    if not compute_area(box):
        return 0
    iou = max(box.compute_iou(window.box), box.compute_iou(window.client_box))
    return iou + 0.3 if is_menu and box.compute_fraction_inside(window.client_box) > 0.95 else iou


def _detach_menus(node: Accessible, factor: int, menus: list[Accessible]) -> Accessible:
    """Multiply the boxes under `node` by `factor`, and move its open menus to `menus`."""
    children = [_detach_menus(child, factor, menus) for child in node.children]
    if node.role == "combo box":
        lists = [child for child in children if child.role in ("list", "tree", "table")]
        menus += [replace(child, role="popup menu") for child in lists]
        children = []
    elif node.role in ("menu", "popup menu"):
        if items := [child for child in children if compute_area(child.box)]:
            box = PixelBox.from_union(item.box for item in items)
            menus.append(Accessible("popup menu", box, children=tuple(items)))
        children = []
    box = PixelBox(*(edge * factor for edge in node.box))
    return replace(node, box=box, children=tuple(children))


def iter_popovers(node: Accessible) -> Iterator[Accessible]:
    """Yield GTK's popovers, which cover their siblings without being X windows."""
    for child in node.children:
        if child.role in ("panel", "filler") and "modal" in child.states:
            yield child
        else:
            yield from iter_popovers(child)
