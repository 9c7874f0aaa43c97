"""Chooses the point at which to click a target."""

from collections.abc import Sequence

import numpy as np

from screenlens_services.core.boxes import (
    Box,
    compute_area,
    compute_gaps,
    compute_union_box,
    get_box_size,
    to_box_array,
)
from screenlens_services.core.kinds import TEXT_KINDS
from screenlens_services.generator.screen_parsing.screen import ParsedScreen
from screenlens_services.generator.view_tree.node import ViewNode
from screenlens_services.generator.writing_systems import detect_direction

TOGGLE_KINDS = ("checkbox", "radio_button", "switch")

# The centre of these controls may be in the gap between their icon and their caption, or in
# padding that does not respond. They are clicked on their first descendant of these kinds.
_ANCHOR_KINDS = {
    "icon_text_button": ("icon", "image"),
    **dict.fromkeys(("menu_item", "tab", "list_item"), TEXT_KINDS),
}
_MIN_GLYPH_CONTRAST = 24
"""In 8-bit intensity levels."""
_GRID = np.stack(np.meshgrid(np.linspace(0.1, 0.9, 9), (0.5, 0.25, 0.75)), -1).reshape(-1, 2)
_GRID = _GRID[np.argsort(np.abs(_GRID - 0.5) @ (1, 3), kind="stable")]


def choose_click_point(
    screen: ParsedScreen, node: ViewNode, inner_boxes: Sequence[Box]
) -> tuple[int, int]:
    """Return the point (x, y), in image pixels, at which to click `node`.

    Args:
        screen: The screenshot.
        node: The target's element.
        inner_boxes: The boxes of the targets inside it, which the point avoids if it can.
    """
    if node.kind in TOGGLE_KINDS:
        return _locate_toggle_glyph(screen, node)
    excluded_boxes = to_box_array(
        box for box in inner_boxes if compute_area(box) < 0.6 * compute_area(node.box)
    )
    anchor_kinds = _ANCHOR_KINDS.get(node.kind, ())
    anchors = [descendant.box for descendant in node.walk() if descendant.kind in anchor_kinds]
    points = [
        *map(_get_centre_point, anchors[:1]),
        *map(tuple, (_GRID * get_box_size(node.box) + node.box[:2]).astype(int).tolist()),
    ]
    free_points = (
        point for point in points if compute_gaps(point * 2, excluded_boxes).any(axis=1).all()
    )
    return next(free_points, points[0])


def _get_centre_point(box: Box) -> tuple[int, int]:
    return int((box[0] + box[2]) / 2), int((box[1] + box[3]) / 2)


def _locate_toggle_glyph(screen: ParsedScreen, node: ViewNode) -> tuple[int, int]:
    """Return a point on the glyph. The box may include a caption that is not clickable."""
    left, top, right, bottom = node.box
    width, height = get_box_size(node.box)
    captions = [other.box for other in node.walk() if other.kind in (*TEXT_KINDS, "link")]
    if captions:
        caption_left, _, caption_right, _ = compute_union_box(captions)
        is_on_right = caption_left - left < right - caption_right
        span = right - caption_right if is_on_right else caption_left - left
    elif width > (2.5 if node.kind == "switch" else 1.5) * height:
        is_on_right, span = detect_direction(node.text) == "rtl", 1.25 * height
    else:
        return _get_centre_point(node.box)
    if span < 2:
        return _get_centre_point(node.box)
    offset = min(0.4 * span, height / 2)  # The span includes the gap before the caption.
    if is_on_right:
        x, strip = right - offset, screen.crop((right - span + 1, top, right, bottom), 1)
    else:
        x, strip = left + offset, screen.crop((left, top, left + span - 1, bottom), 1)
    # Beside a caption of several lines, the glyph may be at the top or at the centre.
    has_glyph = np.ptp(strip, axis=1).max(axis=1) > _MIN_GLYPH_CONTRAST if strip.size else []
    rows = np.flatnonzero(has_glyph)
    return int(x), int(max(0, top - 1) + np.median(rows) if len(rows) else top + height / 2)
