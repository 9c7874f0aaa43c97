"""Lists the readable and clickable targets of a screenshot."""

from collections.abc import Mapping
from dataclasses import dataclass

from screenlens_services.core.boxes import Box
from screenlens_services.core.coarse_kinds import ITEM_KINDS
from screenlens_services.core.kinds import CONTROL_KINDS, TEXT_KINDS
from screenlens_services.generator.alt_text.icon import Label
from screenlens_services.generator.screen_parsing.augmented_tree import (
    GLYPH_KIND,
    PANEL_KINDS,
    NodeWithAncestors,
    iter_elements,
)
from screenlens_services.generator.screen_parsing.click_points import (
    TOGGLE_KINDS,
    choose_click_point,
)
from screenlens_services.generator.screen_parsing.screen import ParsedScreen
from screenlens_services.generator.view_tree.node import ViewNode

_ICON_KINDS = ("icon", "icon_button", GLYPH_KIND)
_BUTTON_KINDS = ("link", "button", "icon_button", "icon_text_button", "menu_item", "tab", "chip")
_FIELD_KINDS = ("input_field", "text_area", "dropdown")
_CAPTIONED_KINDS = (*_BUTTON_KINDS, *TOGGLE_KINDS, *ITEM_KINDS, GLYPH_KIND)
"""Kinds that form one target with their caption and their icons."""
_SELECTION_KINDS = ("list", "card", "tabs", "bottom_navigation", "drawer", "date_picker", "table")


@dataclass(frozen=True)
class ScreenTarget:
    """An element to read or click. `box` and the click `point` (x, y) are in image pixels."""

    kind: str
    label: str
    states: frozenset[str]
    box: Box
    point: tuple[int, int]


def find_targets(
    screen: ParsedScreen, root: ViewNode, labels: Mapping[Box, Label]
) -> list[ScreenTarget]:
    """Return the targets under `root` in reading order. Each interactive element is one target.

    Args:
        screen: The screenshot.
        root: The result of `build_augmented_tree`.
        labels: The label of each icon, by its box.
    """
    elements = [element for element in iter_elements(root) if _is_target(element)]
    target_ids = {id(element.node) for element in elements}
    targets = []
    for element in elements:
        node = element.node
        inner_boxes = [
            other.box for other in node.walk() if other is not node and id(other) in target_ids
        ]
        point = choose_click_point(screen, node, inner_boxes)
        kind = "icon" if node.kind == GLYPH_KIND else node.kind
        states = _infer_states(element) if node.states is None else node.states
        targets.append(ScreenTarget(kind, _get_label(element, labels), states, node.box, point))
    return targets


def _is_target(element: NodeWithAncestors) -> bool:
    node = element.node
    if node.has_state("interactive"):
        return True
    if node.kind in ("divider", "status_bar", *PANEL_KINDS) or _is_wrapper(node):
        return False
    owner = element.find_ancestor(*_CAPTIONED_KINDS, *_FIELD_KINDS)
    if owner is None or _is_wrapper(owner) or _has_several_parts(owner):
        return True
    if owner.kind in _FIELD_KINDS:
        # Icons inside a field are separate targets: they clear it or reveal its password.
        return node.kind not in TEXT_KINDS or len(_list_texts(owner)) > 1
    # A toggle in a row or a menu item shows a state that its owner does not.
    return node.kind in TOGGLE_KINDS and owner.kind not in TOGGLE_KINDS


def _is_wrapper(node: ViewNode) -> bool:
    """Return whether a non-interactive `node` only surrounds targets, as a cell does a link."""
    if node.kind not in _CAPTIONED_KINDS or node.has_state("interactive"):
        return False
    return _has_several_parts(node) or any(other.has_state("interactive") for other in node.walk())


def _has_several_parts(node: ViewNode) -> bool:
    """Return whether a control or an item has more contents than a caption and its icons."""
    if node.kind not in _CAPTIONED_KINDS:
        return False
    leaves = [leaf for leaf in node.get_leaves() if leaf is not node]
    text_count = sum(leaf.kind in (*TEXT_KINDS, "link") for leaf in leaves)
    return text_count > 2 or len(leaves) - text_count > (2 if text_count else 1)


def _infer_states(element: NodeWithAncestors) -> frozenset[str]:
    """Infer `interactive` from kinds, for a detector that does not predict states."""
    is_interactive = element.node.kind in (*CONTROL_KINDS, *_ICON_KINDS, "rating", "video") or bool(
        element.find_ancestor(*_SELECTION_KINDS, *CONTROL_KINDS)
    )
    return frozenset({"interactive"} if is_interactive else ())


def _list_texts(node: ViewNode) -> list[str]:
    return [other.text for other in node.walk() if other.kind in TEXT_KINDS and other.text]


def _get_label(element: NodeWithAncestors, labels: Mapping[Box, Label]) -> str:
    node = element.node
    if node.kind == "date_picker" and node.children:
        return ""
    captions = _list_texts(node)
    text = node.text or next(iter(captions), "")
    if not text and node.kind in TOGGLE_KINDS and (row := element.find_ancestor("list_item")):
        text = next(iter(_list_texts(row)), "")
    text = " ".join(text.split())
    if node.kind not in (*_ICON_KINDS, *_BUTTON_KINDS, *ITEM_KINDS):
        return text
    icon_labels = [labels[other.box] for other in node.walk() if other.box in labels]
    icon_text = next(filter(None, (label.text or label.name for label in icon_labels)), "")
    # One character is a key or a day if it was detected as text, and else often a misread icon.
    prefers_icon = not captions and (node.kind in _ICON_KINDS or len(text) < 2)
    return (icon_text or text) if prefers_icon else text
