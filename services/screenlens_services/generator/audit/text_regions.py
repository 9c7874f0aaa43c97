"""Locates the text regions of a screen whose contrast must be checked."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from screenlens.common.limits import DEFAULT_MIN_SCORE, MAX_ELEMENTS
from screenlens_services.core.boxes import (
    Box,
    Boxes,
    compute_areas,
    compute_fractions_covered,
    compute_fractions_inside,
    to_box_array,
)
from screenlens_services.core.kinds import CONTROL_KINDS, TEXT_KINDS
from screenlens_services.generator.screen_parsing.accessibility_nodes import VisibleWidget
from screenlens_services.generator.screen_parsing.screen import ParsedScreen
from screenlens_services.imaging.pixels import Pixels

_MIN_EDGE_GRADIENT, _MAX_DIMMED_BRIGHTNESS = 5, 215
"""In 8-bit intensity levels."""
_MAX_GLYPH_GAP_DP = 8
_GRAPHIC_KINDS = ("icon", "icon_button", "rating", "page_indicator", "slider")
_CAPTIONED_KINDS = ("link", "button", "menu_item", "tab", "chip")
_MIN_UNREAD_ASPECT_RATIO = 1.5


@dataclass(frozen=True)
class TextRegion:
    """A piece of text on a screenshot, with the state of the view that shows it."""

    box: Box
    text: str
    """Empty if OCR could not read it."""
    resource_id: str = ""
    enabled: bool | None = None
    """None if no view of the hierarchy corresponds to the text."""
    in_control: bool = False
    dimmed: bool = False
    """Whether it appears to be behind a dialog or drawer, where it is not meant to be read."""


def iter_text_regions(
    screen: ParsedScreen, views: Sequence[VisibleWidget], check_deadline: Callable[[], object]
) -> Iterator[TextRegion]:
    """Yield the regions that OCR recognised, those it could not, then the hierarchy's other texts.

    OCR misses text of very low contrast. Text in the status bar is skipped, as is a region that
    overlaps an earlier one.

    Args:
        screen: The screenshot with its elements and text.
        views: The hierarchy's visible views; empty if there is no hierarchy.
        check_deadline: Called before each region; raises to abort.
    """
    text_elements = [
        (row[0], row[2:], text)
        for row, text in zip(screen.layout.to_rows(), screen.texts, strict=True)
        if any(letter.isalnum() for letter in text) and row[0] in (*TEXT_KINDS, *CONTROL_KINDS)
    ]
    text_elements.sort(key=lambda element: element[0] not in TEXT_KINDS)
    text_elements += _list_unread_elements(screen, check_deadline)
    controls, overlays = (
        screen.get_confident_boxes(*CONTROL_KINDS),
        screen.get_confident_boxes("popup", "drawer"),
    )
    text_views = [view for view in views if view.widget.text or not view.enabled]
    text_view_boxes, view_boxes = (
        to_box_array(view.box for view in text_views),
        to_box_array(view.box for view in views),
    )
    visited_boxes = to_box_array([])
    for kind, element_box, text in text_elements:
        check_deadline()
        box = element_box if kind in TEXT_KINDS else _find_text_box(screen, element_box)
        if not box or screen.is_in_status_bar(box):
            continue
        if (compute_fractions_inside(box, visited_boxes) > 0.7).any() or (
            compute_fractions_covered(visited_boxes, element_box) > 0.5
        ).any():
            continue
        visited_boxes = np.vstack([visited_boxes, to_box_array([box])])
        is_outside = len(view_boxes) and not (compute_fractions_inside(box, view_boxes) > 0.5).any()
        if is_outside and _is_outside_overlays(box, overlays):
            continue
        dimmed = bool(is_outside or _is_outside_overlays(box, overlays)) and _is_dark(screen, box)
        in_control = bool((compute_fractions_inside(box, controls) > 0.7).any())
        container_indices = np.flatnonzero(compute_fractions_inside(box, text_view_boxes) > 0.6)
        if not len(container_indices):
            yield TextRegion(box, text, in_control=in_control, dimmed=dimmed)
            continue
        text_view = text_views[
            container_indices[compute_areas(text_view_boxes[container_indices]).argmin()]
        ]
        text = text or text_view.widget.text
        yield TextRegion(box, text, text_view.widget.resource_id, text_view.enabled, dimmed=dimmed)

    unrecognised_views = [
        view for view in text_views if any(letter.isalnum() for letter in view.widget.text)
    ]
    for view in unrecognised_views[:MAX_ELEMENTS]:
        check_deadline()
        if (compute_fractions_covered(visited_boxes, view.box) > 0.2).any() or (
            compute_fractions_inside(view.box, visited_boxes) > 0.5
        ).any():
            continue
        box = None if _is_outside_overlays(view.box, overlays) else _find_text_box(screen, view.box)
        if box and _can_contain_text(box, view.widget.text):
            visited_boxes = np.vstack([visited_boxes, to_box_array([box])])
            yield TextRegion(box, view.widget.text, view.widget.resource_id, view.enabled)


def _list_unread_elements(
    screen: ParsedScreen, check_deadline: Callable[[], object]
) -> list[tuple[str, Box, str]]:
    """Return (kind, box, "") for each line that was detected and looks like text, but has none."""
    graphics = screen.get_confident_boxes(*_GRAPHIC_KINDS)
    elements = []
    for row, text in zip(screen.layout.to_rows(), screen.texts, strict=True):
        kind, score, box = row[0], row[1], row[2:]
        if text or score <= DEFAULT_MIN_SCORE or kind not in (*TEXT_KINDS, *_CAPTIONED_KINDS):
            continue
        check_deadline()
        text_box = box if kind in TEXT_KINDS else _find_text_box(screen, box)
        if (
            text_box
            and not (compute_fractions_inside(text_box, graphics) > 0.5).any()
            and _resembles_text(screen.crop(text_box, 1))
        ):
            elements.append((kind, box, ""))
    return sorted(elements, key=lambda element: element[0] not in TEXT_KINDS)


def _resembles_text(crop: Pixels) -> bool:
    """Return whether `crop` has a wide run of strokes, unlike an icon, a bar or a row of stars."""
    if min(crop.shape[:2]) < 6:
        return False
    grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)
    difference = np.abs(grey - np.median(np.concatenate([grey[0], grey[-1]])))
    mask = (difference > max(_MIN_EDGE_GRADIENT, difference.max() / 2)).view(np.uint8)
    _, _, width, height = cv2.boundingRect(mask)
    if not height or width < _MIN_UNREAD_ASPECT_RATIO * height:
        return False
    sizes = np.asarray(cv2.connectedComponentsWithStats(mask)[2])[1:, 2:5]
    if len(sizes) == 1:
        # A word of Arabic or Devanagari can be one component, but is not solid as a bar is.
        return bool(sizes[0, 2] < 0.6 * width * height)
    return bool((np.ptp(sizes[:, :2], axis=0) > max(1, 0.1 * height)).any())


def _is_outside_overlays(box: Box, overlays: Boxes) -> bool:
    """Return whether the screen has overlays and `box` is mostly outside each of them."""
    return bool(len(overlays) and not (compute_fractions_inside(box, overlays) > 0.5).any())


def _is_dark(screen: ParsedScreen, box: Box) -> bool:
    """Return whether `box` has no bright pixels: a scrim darkens both text and background."""
    crop = screen.crop(box)
    return bool(crop.size and np.quantile(crop.max(axis=2), 0.99) < _MAX_DIMMED_BRIGHTNESS)


def _find_text_box(screen: ParsedScreen, box: Box) -> Box | None:
    """Return the largest run of small components in `box`, which excludes its outline and icon."""
    crop = screen.crop(box)
    if min(crop.shape[:2]) < 6:
        return None
    grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)
    gradient = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    edges = gradient > max(_MIN_EDGE_GRADIENT, 0.2 * float(np.quantile(gradient, 0.99)))
    _, component_labels, stats, _ = cv2.connectedComponentsWithStats(edges.view(np.uint8))
    width, height = np.asarray(stats)[:, 2:4].T
    is_outline = (width > 0.8 * grey.shape[1]) & (
        (height < 6) | (np.asarray(stats)[:, 4] < 0.3 * width * height)
    )
    letters = (~is_outline[np.asarray(component_labels)] & edges).view(np.uint8)
    closing_kernel = np.ones((3, int(_MAX_GLYPH_GAP_DP * screen.pixels_per_dp) | 1), np.uint8)
    runs = np.asarray(
        cv2.connectedComponentsWithStats(
            cv2.morphologyEx(letters, cv2.MORPH_CLOSE, closing_kernel, borderValue=0)
        )[2]
    )[1:]
    runs = runs[runs[:, 3] >= 6]
    if not len(runs):
        return None
    x, y, run_width, run_height, _ = runs[runs[:, 4].argmax()].tolist()
    left, top = int(box[0]) + x, int(box[1]) + y
    return left, top, left + run_width, top + run_height


def _can_contain_text(box: Box, text: str) -> bool:
    """Return whether the aspect ratio of `box` is plausible for the length of `text`.

    A view may not display its text: a switch reports "ON", and an occluded view shows another
    view's pixels.
    """
    aspect_ratio = (box[2] - box[0]) / (box[3] - box[1])
    return 0.2 * min(len(text), 12) < aspect_ratio < 1.2 * len(text)
