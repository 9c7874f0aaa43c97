"""Copies icon labels into a view tree, so that generated images get alt text."""

from collections.abc import Mapping
from dataclasses import replace

from screenlens_services.core.boxes import Box
from screenlens_services.core.coarse_kinds import to_coarse_kind
from screenlens_services.core.kinds import TEXT_KINDS
from screenlens_services.generator.alt_text.icon import Label
from screenlens_services.generator.codegen.roles import ROLE_BY_KIND
from screenlens_services.generator.view_tree.node import ViewNode

_MIN_CONFIDENCE = 0.3
"""Lower than the threshold for editing a project's files: generated code is meant to be edited."""


def apply_alt_text(
    node: ViewNode, labels: Mapping[Box, Label], is_captioned: bool = False
) -> ViewNode:
    """Return a copy of the tree in which each icon's text is its label.

    Args:
        node: The root of the tree.
        labels: The label of each icon, by its box.
        is_captioned: Whether `node` is in a control with a caption. The caption already states the
            action, so the control's icons get no label.
    """
    if ROLE_BY_KIND.get(to_coarse_kind(node.kind)) in ("button", "choice"):
        is_captioned = any(
            len(descendant.text) > 1
            for descendant in node.walk()
            if to_coarse_kind(descendant.kind) in (*TEXT_KINDS, "button")
        )
    if node.children:
        children = tuple(apply_alt_text(child, labels, is_captioned) for child in node.children)
        return replace(node, children=children)
    if (label := labels.get(node.box)) is None:
        return node
    text = label.text if label.confidence >= _MIN_CONFIDENCE and not is_captioned else ""
    if node.kind == "icon":
        return replace(node, text=text or (node.text if len(node.text) > 1 else ""))
    if text and to_coarse_kind(node.kind) in ("icon_button", "button"):
        return replace(
            node, type="column", text="", children=(ViewNode("leaf", "icon", node.box, text),)
        )
    return node
