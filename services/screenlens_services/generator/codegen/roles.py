"""Conversion of a view tree to IR: assigns each node a role and a flow."""

import re

from screenlens.common.kinds import KINDS
from screenlens_services.core.boxes import PixelBox
from screenlens_services.core.kinds import TEXT_KINDS
from screenlens_services.generator.codegen.ir import Flow, IrView, Role
from screenlens_services.generator.codegen.text_deduplication import deduplicate_text
from screenlens_services.generator.view_tree.node import ViewNode

IMAGE_KINDS = (
    "icon",
    "image",
    "background_image",
    "video",
    "chart",
    "map",
    "rating",
    "page_indicator",
    "status_bar",
)
ROLE_BY_KIND: dict[str, Role] = {
    **dict.fromkeys(TEXT_KINDS, "text"),
    **dict.fromkeys(IMAGE_KINDS, "picture"),
    **dict.fromkeys(("link", "button", "icon_button", "icon_text_button"), "button"),
    **dict.fromkeys(("menu_item", "tab"), "button"),
    **dict.fromkeys(("input_field", "text_area", "dropdown", "date_picker", "stepper"), "field"),
    **dict.fromkeys(("checkbox", "radio_button", "switch"), "choice"),
    "slider": "slider",
    "divider": "divider",
}
# Characters that are invalid in HTML or XML.
_INVALID_CHARACTER_PATTERN = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def build_views(root: ViewNode, scale: float, screen: PixelBox) -> IrView:
    """Convert `root` to unstyled IR, with boxes multiplied by `scale` and clipped to `screen`."""

    def convert_node(node: ViewNode) -> IrView:
        box = PixelBox.from_edges(node.box, scale).clamp_to(screen)
        view = IrView(
            _get_role(node), node.kind, box, _get_flow(node), text=sanitize_text(node.text)
        )
        view.repeated, view.columns = node.repeated, node.columns
        view.states, view.has_visible_states = node.states, node.has_visible_states
        view.children = [convert_node(child) for child in node.children]
        if view.children:
            _assign_text_owner(view)
        return view

    view = convert_node(root)
    view = view if view.is_group else IrView("box", "", screen, children=[view])
    deduplicate_text(view)
    return view


def sanitize_text(text: str) -> str:
    """Remove invalid characters and empty lines, and collapse the whitespace in each line."""
    lines = (
        " ".join(_INVALID_CHARACTER_PATTERN.sub("", line).split()) for line in text.split("\n")
    )
    return "\n".join(line for line in lines if line)


def _get_role(node: ViewNode) -> Role:
    if node.kind == "link" and not node.children and node.text:
        return "text"
    if node.kind and node.kind not in KINDS and not node.children:
        return "text" if node.text else "picture"
    if node.kind == "chip" and node.has_state("interactive"):  # Otherwise it is a badge.
        return "button"
    return ROLE_BY_KIND.get(node.kind, "box")


def _get_flow(node: ViewNode) -> Flow:
    if node.type == "list":
        return "row" if node.columns > 1 else "column"
    if node.type == "leaf" or (node.type == "grid" and node.columns < 2):
        return "column"
    return node.type


def _assign_text_owner(view: IrView) -> None:
    """Clear or move the text of a view with children, unless that view must render it."""
    if view.role == "text" and view.text:
        return
    if view.role in ("text", "picture", "divider", "slider"):
        view.role = "box"
    first_child = view.children[0]
    if len(view.children) == 1 and first_child.box.compute_iou(view.box) > 0.5:
        # A logo that is also a button is rendered as an image, not as text.
        if (
            view.kind == "image"
            and first_child.role in ("button", "text")
            and first_child.kind not in TEXT_KINDS
        ):
            if not first_child.children:
                first_child.children = [
                    IrView("picture", "", first_child.box, text=first_child.text)
                ]
                first_child.role, first_child.text = "button", ""
        elif first_child.kind == "image" and view.text:
            first_child.text, view.text = view.text, ""
    if any(
        descendant.text and descendant.role != "picture"
        for child in view.children
        for descendant in child.walk()
    ):
        view.text = ""
