"""Finds the icons in a screenshot's view tree, with the context needed to label them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from screenlens_services.core.boxes import (
    Box,
    compute_fractions_inside,
    compute_gaps,
    get_box_size,
    to_box_array,
)
from screenlens_services.core.coarse_kinds import ITEM_KINDS, to_coarse_kind
from screenlens_services.core.kinds import CONTROL_KINDS, TEXT_KINDS
from screenlens_services.generator.alt_text.icon import Icon, Neighbour
from screenlens_services.generator.screen_parsing.augmented_tree import (
    GLYPH_KIND,
    PANEL_KINDS,
    NodeWithAncestors,
    iter_elements,
)
from screenlens_services.generator.screen_parsing.screen import ParsedScreen
from screenlens_services.generator.view_tree.node import ViewNode

MAX_NEIGHBOURS = 8

_CROP_MARGIN_FRACTION = 0.1
_MAX_NEIGHBOUR_DISTANCE_DP = 120
_BAR_KINDS = ("toolbar", "tabs", "bottom_navigation")
_CHOICE_KINDS = ("checkbox", "radio_button", "switch", "rating", "page_indicator", "date_picker")
_IMAGE_KINDS = ("image", "video", "background_image", "chart", "map")
_MAX_TEXT_LENGTH = 100
_MAX_TITLE_TOP_DP, _MAX_TITLE_WORDS = 130, 3


@dataclass(frozen=True)
class DetectedIcon:
    """An icon with its box on the screenshot."""

    box: Box
    icon: Icon
    existing_label: str = ""
    """The content description that the app already has for it."""
    is_confident: bool = True
    """If False, it counts as an icon only if the classifier recognises it."""


def find_icons(screen: ParsedScreen, root: ViewNode) -> list[DetectedIcon]:
    """Return the icons under `root` in reading order, except those in the status bar."""
    elements = list(iter_elements(root))
    context_builder = _IconContextBuilder(screen, elements)
    return [
        DetectedIcon(
            element.node.box,
            context_builder.build_icon(element),
            is_confident=element.node.kind != GLYPH_KIND,
        )
        for element in elements
        if _is_icon(element) and not screen.is_in_status_bar(element.node.box)
    ]


def truncate_text(text: str) -> str:
    """Truncate `text` to 100 characters and collapse its whitespace."""
    return " ".join(text[:_MAX_TEXT_LENGTH].split())


def _is_icon(element: NodeWithAncestors) -> bool:
    node = element.node
    if to_coarse_kind(node.kind) in ("icon_button", "button"):
        is_near_square = max(get_box_size(node.box)) < 1.5 * min(get_box_size(node.box))
        has_no_text = node.kind == "icon_button" or (is_near_square and not node.text)
        return has_no_text and not node.children
    return node.kind in ("icon", GLYPH_KIND) and not element.find_ancestor(
        GLYPH_KIND, *_CHOICE_KINDS
    )


class _IconContextBuilder:
    """Builds each `Icon` of one screen, with its parent, its neighbours and the screen's title."""

    def __init__(self, screen: ParsedScreen, elements: Sequence[NodeWithAncestors]) -> None:
        self._screen = screen
        self._candidates = [
            element.node
            for element in elements
            if element.node.kind not in (*PANEL_KINDS, *ITEM_KINDS, "divider", "status_bar")
        ]
        self._boxes = to_box_array(node.box for node in self._candidates)
        self._index_by_id = {id(node): index for index, node in enumerate(self._candidates)}
        self._title = _find_title(screen, elements)

    def build_icon(self, element: NodeWithAncestors) -> Icon:
        """Crop `element` from the screenshot and attach its context."""
        node = element.node
        parent = next(
            (other for other in element.ancestors if other.kind not in ("", *ITEM_KINDS)), None
        )
        # The text of an image, such as a map, is more informative than a panel drawn over it.
        if not (parent and parent.kind in CONTROL_KINDS):
            parent = element.find_ancestor(*_IMAGE_KINDS) or parent
        is_control = node.kind in CONTROL_KINDS or element.find_ancestor(
            *CONTROL_KINDS, *_BAR_KINDS
        )
        return Icon(
            pixels=self._screen.crop(node.box, _CROP_MARGIN_FRACTION * max(get_box_size(node.box))),
            class_name="icon" if node.kind == GLYPH_KIND else to_coarse_kind(node.kind),
            text=truncate_text(node.text) if len(node.text.strip()) > 1 else "",
            screen=self._title,
            tappable=True if is_control or node.has_state("interactive") else None,
            parent=Neighbour(to_coarse_kind(parent.kind), text=truncate_text(parent.text))
            if parent
            else None,
            siblings=tuple(
                Neighbour(
                    "icon" if other.kind == GLYPH_KIND else to_coarse_kind(other.kind),
                    text=truncate_text(other.text),
                )
                for other in self._find_neighbours(element)
            ),
        )

    def _find_neighbours(self, element: NodeWithAncestors) -> list[ViewNode]:
        """Return the nearest elements first. Those in the same row or group count as nearer."""
        x_gaps, y_gaps = compute_gaps(element.node.box, self._boxes).T / self._screen.pixels_per_dp
        distances = np.where(y_gaps > 0, np.hypot(x_gaps, 2 * y_gaps) + 8, x_gaps / 2)
        for sibling in element.ancestors[0].children[: 8 * MAX_NEIGHBOURS]:
            if (index := self._index_by_id.get(id(sibling))) is not None:
                distances[index] /= 2
        distances[compute_fractions_inside(element.node.box, self._boxes) > 0.7] = np.inf
        nearest = np.argsort(distances, kind="stable")[:MAX_NEIGHBOURS].tolist()
        return [
            self._candidates[index]
            for index in nearest
            if distances[index] < _MAX_NEIGHBOUR_DISTANCE_DP
        ]


def _find_title(screen: ParsedScreen, elements: Sequence[NodeWithAncestors]) -> str:
    """Return the toolbar's text, or else the first heading or text near the top, if it is short."""
    candidates = [
        element
        for element in elements
        if element.node.kind in TEXT_KINDS
        and len(element.node.text) > 1
        and element.node.box[1] < _MAX_TITLE_TOP_DP * screen.pixels_per_dp
        and not screen.is_in_status_bar(element.node.box)
    ]
    candidates.sort(
        key=lambda element: (not element.find_ancestor("toolbar"), element.node.kind != "heading")
    )
    title = truncate_text(candidates[0].node.text) if candidates else ""
    return title if len(title.split()) <= _MAX_TITLE_WORDS else ""
