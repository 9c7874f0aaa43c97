"""Conversion of view hierarchies and element trees to ground-truth `ViewNode` trees."""

from collections.abc import Sequence

from screenlens_services.core.boxes import X_AXIS, Y_AXIS, compute_union_box
from screenlens_services.core.kinds import CONTROL_KINDS, TEXT_KINDS
from screenlens_services.generator.view_tree.node import ViewNode
from screenlens_services.generator.view_tree.xy_cut import split_into_bands
from screenlens_services.hierarchy import Widget
from screenlens_training.labels import element_trees

# The first substring found in a widget's class name determines its kind.
_KIND_BY_CLASS_SUBSTRING = {
    "EditText": "input_field",
    "AutoComplete": "input_field",
    "Spinner": "dropdown",
    "Check": "checkbox",
    "Radio": "radio_button",
    "Switch": "switch",
    "Toggle": "switch",
    "SeekBar": "slider",
    "Image": "image",
    "Button": "button",
    "Text": "text",
}
_VIEW_CLASS_BY_KIND = {
    **dict.fromkeys((*TEXT_KINDS, "link"), "TextView"),
    **dict.fromkeys(("icon", "icon_button", "image", "background_image", "video"), "ImageView"),
    **dict.fromkeys(("chart", "map"), "ImageView"),
    **dict.fromkeys(("button", "icon_text_button", "menu_item", "tab", "chip"), "Button"),
    **dict.fromkeys(("input_field", "text_area"), "EditText"),
    "dropdown": "Spinner",
    "checkbox": "CheckBox",
    "radio_button": "RadioButton",
    "switch": "Switch",
    "slider": "SeekBar",
}


def build_reference_tree(widget: Widget) -> ViewNode | None:
    """Convert the visible widgets, collapsing single-child wrappers. None if none is visible."""
    children = [tree for child in widget.children if (tree := build_reference_tree(child))]
    if len(children) == 1:
        return children[0]
    box = widget.box if widget.visible else None
    if children:
        return ViewNode(
            "stack",
            "",
            box or compute_union_box(child.box for child in children),
            "",
            tuple(children),
        )
    if box is None:
        return None
    name = widget.class_name.rpartition(".")[2]
    default_kind = "text" if widget.text else "container"
    kind = next(
        (kind for substring, kind in _KIND_BY_CLASS_SUBSTRING.items() if substring in name),
        default_kind,
    )
    return ViewNode("leaf", kind, box, widget.text)


def convert_element_tree(node: element_trees.ElementNode) -> ViewNode:
    """Convert a synthetic or harvested screen's tree to a `ViewNode` tree."""
    children = tuple(convert_element_tree(child) for child in node.children)
    return ViewNode("stack" if children else "leaf", node.kind, node.box, node.text, children)


def classify_node(node: ViewNode) -> tuple[str, Sequence[ViewNode]]:
    """Return a node's class name and children, in a vocabulary shared by both compared trees.

    A control is a leaf. A group is a Column, Row or Frame according to its children's positions.
    """
    if not node.children or node.kind in CONTROL_KINDS:
        return _VIEW_CLASS_BY_KIND.get(node.kind, "View"), ()
    for name, axis in (("Column", Y_AXIS), ("Row", X_AXIS)):
        if len(split_into_bands(node.children, axis, float("inf"))) == len(node.children):
            return name, node.children
    return "Frame", node.children
