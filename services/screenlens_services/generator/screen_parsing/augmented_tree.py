"""A view tree that also contains glyphs that the detector missed."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np

from screenlens.common.limits import DEFAULT_MIN_SCORE
from screenlens_services.core.boxes import (
    Box,
    compute_area,
    compute_areas,
    to_box_array,
)
from screenlens_services.core.coarse_kinds import ITEM_KINDS
from screenlens_services.core.layout import ElementRow
from screenlens_services.generator.screen_parsing.glyph_detection import detect_glyphs
from screenlens_services.generator.screen_parsing.screen import ParsedScreen
from screenlens_services.generator.view_tree.build import build_tree
from screenlens_services.generator.view_tree.node import ViewNode

PANEL_KINDS = (
    *("container", "card", "list", "table", "toolbar", "tabs", "bottom_navigation"),
    *("drawer", "popup", "window", "background_image"),
)
GLYPH_KIND = "mark"
"""The kind given to a small shape from `detect_glyphs`."""

_COMPOSITE_KINDS = ("date_picker", "stepper", "slider", "input_field", "text_area")
_IMAGE_KINDS = ("image", "video", "chart", "map")
_LARGE_SIDE_DP = 96


@dataclass(frozen=True)
class NodeWithAncestors:
    """A node of a view tree with its path to the root."""

    node: ViewNode
    ancestors: tuple[ViewNode, ...]
    """Ordered from the parent to the root."""

    def find_ancestor(self, *kinds: str) -> ViewNode | None:
        """Return the nearest ancestor whose kind is in `kinds`, or None."""
        return next((node for node in self.ancestors if node.kind in kinds), None)


def build_augmented_tree(screen: ParsedScreen) -> ViewNode:
    """Build the view tree of `screen` by XY-cut, which needs no network.

    Glyphs are added where they overlap no element. Elements in the status bar are excluded, unless
    the detector reports them as interactive.
    """
    layout = screen.layout.select_confident()
    texts = list(compress(screen.texts, screen.layout.scores > DEFAULT_MIN_SCORE))
    occupied_boxes = to_box_array(
        row[2:] for row in layout.to_rows() if _is_atomic_element(row, screen)
    )
    if screen.style != "sketch":
        glyph_boxes = detect_glyphs(screen, occupied_boxes[compute_areas(occupied_boxes) > 0])
        layout = layout.append_rows([(GLYPH_KIND, 0, *box) for box in glyph_boxes])
        texts += [""] * len(glyph_boxes)
    # A web page in a phone's viewport has controls where an app has its status bar.
    is_control = layout.get_state_mask("interactive") & (layout.states is not None)
    is_retained = is_control | ~np.array(
        [screen.is_in_status_bar(row[2:]) for row in layout.to_rows()], bool
    )
    return build_tree(layout.select(is_retained), list(compress(texts, is_retained)))


def iter_elements(
    node: ViewNode, ancestors: tuple[ViewNode, ...] = ()
) -> Iterator[NodeWithAncestors]:
    """Yield the nodes that have a kind, in reading order. Layout-only groups are skipped."""
    if node.kind:
        yield NodeWithAncestors(node, ancestors)
    children = list(node.children)
    if node.type == "stack":  # Its children are in painting order.
        children.sort(key=lambda child: (child.kind in ("drawer", "popup"), child.box[1]))
    for child in children:
        yield from iter_elements(child, (node, *ancestors))


def _is_large(box: Box, screen: ParsedScreen) -> bool:
    """Return whether the area of `box` exceeds that of a square of 96 dp on `screen`."""
    return compute_area(box) > (_LARGE_SIDE_DP * screen.pixels_per_dp) ** 2


def _is_atomic_element(row: ElementRow, screen: ParsedScreen) -> bool:
    """Return whether shapes inside the element are parts of it, rather than separate elements."""
    if row[0] in _IMAGE_KINDS:
        return not _is_large(row[2:], screen)
    return row[0] not in (*PANEL_KINDS, *_COMPOSITE_KINDS, *ITEM_KINDS, "divider")
