"""The stages that all targets share: from a view tree and its pixels to styled, laid-out IR."""

from dataclasses import dataclass

import cv2
import numpy as np

from screenlens_services.core.boxes import Insets, PixelBox, compute_area
from screenlens_services.generator.codegen.image_assets import encode_image_assets, get_alt_text
from screenlens_services.generator.codegen.ir import INDICATOR_ROLES, IrView
from screenlens_services.generator.codegen.layout.mirroring import mirror_views
from screenlens_services.generator.codegen.layout.repeated_items import (
    align_repeated_items,
    assign_prototypes,
    fit_grid_cells,
)
from screenlens_services.generator.codegen.layout.responsive import (
    MIN_WIDTH_FRACTION,
    compute_responsive_layout,
)
from screenlens_services.generator.codegen.layout.spacing import compute_spacing
from screenlens_services.generator.codegen.layout.text_boxes import fit_text_box
from screenlens_services.generator.codegen.roles import build_views
from screenlens_services.generator.codegen.style.controls import make_editable
from screenlens_services.generator.codegen.style.extraction import extract_styles
from screenlens_services.generator.codegen.style.palette import merge_similar_styles
from screenlens_services.generator.codegen.style.sketch import apply_default_styles
from screenlens_services.generator.view_tree.node import ViewNode
from screenlens_services.generator.writing_systems import (
    Direction,
    detect_direction,
    detect_language,
)
from screenlens_services.imaging.pixels import Pixels

PHONE_WIDTH_DP = 360
_MAX_OVERDRAW = 16
"""If the elements' total area exceeds this multiple of the image's, the image is downscaled."""


@dataclass(frozen=True)
class CodegenPlan:
    """The input of a target's writer."""

    root: IrView
    images: dict[str, bytes]
    """The encoded image assets by file name."""
    unit: float
    """The number of IR length units in one dp."""
    direction: Direction
    """If "rtl", `root` is mirrored: each `left` in it is the start side, on the screen's right."""
    language: str
    """The BCP 47 tag of the screen's text, or "" if it is unknown."""


def build_plan(tree: ViewNode, pixels: Pixels, style: str, *, for_app: bool = False) -> CodegenPlan:
    """Convert a view tree to IR, extract its styles, and compute its layout.

    Args:
        tree: The view tree, with boxes in image pixels.
        pixels: The RGB screenshot, shape (height, width, 3), uint8.
        style: "mobile", "web" or "sketch". A sketch gets default styles.
        for_app: If True, lengths are in dp and the status bar is omitted, since the system draws
            it. Otherwise lengths are in image pixels.
    """
    height, width = pixels.shape[:2]
    unit = _estimate_pixels_per_dp(width, height, style)
    scale = 1 / unit if for_app else 1
    element_area = sum(compute_area(node.box) for node in tree.walk() if node.kind)
    downscale = min(1, (_MAX_OVERDRAW * width * height / max(element_area, 1)) ** 0.5)
    canvas = PixelBox.from_edges((0, 0, width, height), downscale)
    root = build_views(tree, downscale, canvas)
    root.box = canvas
    text = "\n".join(view.text for view in root.walk() if view.role != "picture")
    direction = detect_direction(text)
    if style == "sketch":
        apply_default_styles(root, unit * downscale)
    else:
        if downscale < 1:
            resized = cv2.resize(pixels, canvas[2:], interpolation=cv2.INTER_AREA)
            pixels = np.asarray(resized, np.uint8)
        extract_styles(root, pixels, unit * downscale, direction)
    _rescale_tree(root, scale / downscale)
    root.box = PixelBox.from_edges((0, 0, width, height), scale)
    if for_app:
        _drop_status_bar(root)
    if direction == "rtl":
        mirror_views(root)
    _compute_layout(root, unit * scale)
    for view in root.walk():
        if view.role in ("field", "choice") and view.has_state("disabled"):
            _disable_inputs(view)
        if view.role == "picture":
            view.text = get_alt_text(view)
    return CodegenPlan(
        root, encode_image_assets(root), unit * scale, direction, detect_language(text)
    )


def _disable_inputs(control: IrView) -> None:
    for view in control.walk():
        if view.role in ("entry", "select", *INDICATOR_ROLES):
            view.states = control.states


def _estimate_pixels_per_dp(width: int, height: int, style: str) -> float:
    if style == "web":
        return 1
    if style == "sketch" and width > height:
        return max(1, width / 1024)
    return max(1, min(width, height) / PHONE_WIDTH_DP)


def _compute_layout(root: IrView, unit: float) -> None:
    screen = root.box
    assign_prototypes(root)
    merge_similar_styles(root)
    for parent in root.walk():
        for view in parent.children:
            if view.typography:
                fit_text_box(view, parent, screen)
    for view in reversed(list(root.walk())):
        if view.role == "field":
            make_editable(view, unit)
    align_repeated_items(root)
    _expand_to_contain_children(root, screen)
    root.box = screen._replace(bottom=max(screen.bottom, root.box.bottom))
    assign_prototypes(root)
    compute_spacing(root, unit, is_root=True)
    compute_responsive_layout(root, MIN_WIDTH_FRACTION * screen.width)


def _expand_to_contain_children(view: IrView, screen: PixelBox, is_root: bool = True) -> None:
    """Expand each box to contain its children and its border, within the width of `screen`."""
    box, borders = view.box, view.surface.borders
    shift = max(screen.left - box.left, min(0, screen.right - box.right))
    view.box = box.translate(shift, max(0, screen.top - box.top))
    view.box = view.box._replace(right=min(view.box.right, screen.right))
    if not view.children:
        return
    inner = screen.apply_insets(borders)
    for child in view.children:
        _expand_to_contain_children(child, inner if inner.width > 0 else screen, is_root=False)
    if view.flow == "grid":
        fit_grid_cells(view, inner)
    content_box = PixelBox.from_union(child.box for child in view.children)
    content_box = content_box.apply_insets(Insets(*(-side for side in borders)))
    view.box = (
        content_box
        if view.is_group and not is_root
        else PixelBox.from_union((view.box, content_box))
    )


def _rescale_tree(root: IrView, scale: float) -> None:
    def scale_length(length: int) -> int:
        return max(1, round(length * scale)) if length else 0

    for view in root.walk():
        line = view.box.apply_insets(view.spacing.padding)
        view.box = PixelBox.from_edges(view.box, scale)
        if view.role == "divider":
            view.spacing.padding = view.box.compute_insets(
                PixelBox.from_edges(line, scale).clamp_to(view.box)
            )
        view.surface.radius = scale_length(view.surface.radius)
        view.surface.border_width = scale_length(view.surface.border_width)
        if view.typography:
            view.typography.size *= scale
            view.typography.glyph_box = PixelBox.from_edges(view.typography.glyph_box, scale)


def _drop_status_bar(root: IrView) -> None:
    def is_status_bar(view: IrView) -> bool:
        at_top = view.box.bottom < 0.1 * root.box.height
        return at_top and view.kind == "status_bar" and not view.children

    top = max((view.box.bottom for view in root.walk() if is_status_bar(view)), default=0)
    for view in reversed(list(root.walk())):
        view.children = [
            child
            for child in view.children
            if not is_status_bar(child) and (child.children or not child.is_group)
        ]
        if not view.typography and view.box.top < top < view.box.bottom - view.box.height / 2:
            view.box = view.box._replace(top=top)
