"""Merges the icons detected on a screenshot with those of a complete or partial view hierarchy."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from screenlens.common.limits import MAX_ELEMENTS, require_between
from screenlens_services.core.boxes import (
    Box,
    Boxes,
    compute_area,
    compute_areas,
    compute_fractions_covered,
    compute_fractions_inside,
    compute_gaps,
    get_box_size,
    to_box_array,
)
from screenlens_services.generator.alt_text.icon import Icon, Neighbour
from screenlens_services.generator.screen_parsing.accessibility_nodes import (
    VisibleWidget,
    iter_visible_widgets,
)
from screenlens_services.generator.screen_parsing.icons import (
    MAX_NEIGHBOURS,
    DetectedIcon,
    truncate_text,
)
from screenlens_services.generator.screen_parsing.screen import ParsedScreen
from screenlens_services.hierarchy import Hierarchy, Widget

_IMAGE_CLASS_PATTERN = re.compile(
    r"Image(View|Button)?$|ActionButton$|ActionMenuItemView$|IconView$"
)
_INPUT_CLASS_PATTERN = re.compile(r"Check|Radio|Switch|EditText|SeekBar|RatingBar|ProgressBar")
_MAX_ICON_SIZE_DP, _MIN_ICON_SIZE_DP, _MAX_ASPECT_RATIO = 130, 6, 3.5
_SYSTEM_BAR_DP = 56


def merge_hierarchy_icons(
    screen: ParsedScreen,
    hierarchy: Hierarchy,
    detected_icons: Sequence[DetectedIcon],
    check_deadline: Callable[[], object],
) -> list[DetectedIcon]:
    """Return the hierarchy's icons and the detected icons that it lacks, in reading order.

    Args:
        screen: The screenshot.
        hierarchy: Its view hierarchy, scaled to the screenshot.
        detected_icons: The result of `find_icons`.
        check_deadline: Called before each icon; raises to abort.

    Raises:
        InvalidInput: If the hierarchy has more than `MAX_ELEMENTS` icons.
    """
    views = [
        visible_widget
        for visible_widget in iter_visible_widgets(hierarchy.root)
        if not _is_system_ui(visible_widget, screen)
    ]
    icon_sized_views = [
        visible_widget
        for visible_widget in views
        if _is_icon_sized(visible_widget.box, screen.pixels_per_dp)
    ]
    boxes = to_box_array(icon.box for icon in detected_icons)
    activity = hierarchy.activity.rpartition(".")[2]
    title = activity or next((icon.icon.screen for icon in detected_icons), "")
    merged_icons: list[DetectedIcon] = []
    is_unmatched = np.ones(len(detected_icons), np.bool_)
    sibling_indices: dict[int, _SiblingIndex] = {}
    for view in _sort_innermost_first(icon_sized_views):
        check_deadline()
        widget = view.widget
        matched_indices = np.flatnonzero(
            (compute_fractions_covered(boxes, view.box) > 0.6)
            | (compute_fractions_inside(view.box, boxes) > 0.8)
        ).tolist()
        if _INPUT_CLASS_PATTERN.search(widget.class_name):
            is_unmatched[matched_indices] = False
            continue
        unmatched_icons = [
            detected_icons[index] for index in matched_indices if is_unmatched[index]
        ]
        is_image_view = _IMAGE_CLASS_PATTERN.search(widget.class_name) and not widget.children
        has_no_text = not any(descendant.text.strip() for descendant in widget.walk())
        is_textless_control = (widget.clickable or widget.description) and has_no_text
        if not (
            is_image_view
            or (is_textless_control and len(matched_indices) == len(unmatched_icons) == 1)
        ):
            continue
        is_unmatched[matched_indices] = False
        sibling_index = sibling_indices.get(id(view.parent)) or _SiblingIndex(view.parent)
        sibling_indices[id(view.parent)] = sibling_index
        view_icon = _build_detected_icon(
            screen, view, sibling_index, title, [detected_icons[index] for index in matched_indices]
        )
        if view_icon.icon.pixels is not None or widget.clickable:
            merged_icons.append(view_icon)
        require_between("the number of icons", len(merged_icons), 0, MAX_ELEMENTS)

    view_boxes = to_box_array(visible_widget.box for visible_widget in views)
    for index in np.flatnonzero(is_unmatched).tolist():
        check_deadline()
        if not _is_below_window(detected_icons[index].box, hierarchy, screen):
            merged_icons.append(
                _attach_container_context(detected_icons[index], views, view_boxes, title)
            )
    return _sort_in_reading_order(merged_icons)


class _SiblingIndex:
    """The visible children of a widget, for nearest-neighbour queries."""

    def __init__(self, parent: Widget | None) -> None:
        self._siblings = [child for child in parent.children if child.visible] if parent else []
        self._boxes = to_box_array(child.box or (-1e6,) * 4 for child in self._siblings)

    def find_nearest(self, view: VisibleWidget) -> list[Neighbour]:
        """Return the siblings of `view`, nearest first."""
        order = np.argsort(compute_gaps(view.box, self._boxes).sum(axis=1), kind="stable")
        others = (self._siblings[index] for index in order[: MAX_NEIGHBOURS + 1])
        return [_to_neighbour(other) for other in others if other is not view.widget]


def _build_detected_icon(
    screen: ParsedScreen,
    view: VisibleWidget,
    sibling_index: _SiblingIndex,
    title: str,
    detected_icons: Sequence[DetectedIcon],
) -> DetectedIcon:
    """Build the icon of `view`. `detected_icons`, which overlap it, supply missing context."""
    widget, control = view.widget, view.control
    # A view that fills a button falls back on the button's id and label.
    fills_control = (
        control and control.box and compute_area(control.box) < 9 * compute_area(view.box)
    )
    owner = control if control and fills_control else widget
    siblings = sibling_index.find_nearest(view)
    if detected_icons and not any(sibling.text for sibling in siblings):
        siblings += detected_icons[0].icon.siblings
    crop = screen.crop(view.box)
    icon = Icon(
        pixels=crop if np.ptp(crop, axis=(0, 1)).max() > 8 else None,
        class_name=widget.class_name,
        resource_id=widget.resource_id or owner.resource_id,
        text=truncate_text(widget.text) or (detected_icons[0].icon.text if detected_icons else ""),
        screen=title,
        tappable=bool(fills_control) or widget.class_name.endswith("Button"),
        parent=_to_neighbour(view.parent) if view.parent else None,
        siblings=tuple(siblings),
    )
    return DetectedIcon(view.box, icon, widget.description or owner.description)


def _attach_container_context(
    detected_icon: DetectedIcon, views: Sequence[VisibleWidget], boxes: Boxes, title: str
) -> DetectedIcon:
    """Use the smallest view around an icon as its parent: a map or a field may draw the icon."""
    icon = replace(detected_icon.icon, screen=title)
    container_indices = np.flatnonzero(compute_fractions_inside(detected_icon.box, boxes) > 0.8)[
        ::-1
    ]
    if len(container_indices):
        container = views[
            container_indices[compute_areas(boxes[container_indices]).argmin()]
        ].widget
        if container.resource_id or container.text or not (icon.parent or container.children):
            icon = replace(icon, parent=_to_neighbour(container))
    return replace(detected_icon, icon=icon)


def _to_neighbour(widget: Widget) -> Neighbour:
    return Neighbour(
        widget.class_name, widget.resource_id, truncate_text(widget.text or widget.hint)
    )


def _sort_innermost_first(views: Sequence[VisibleWidget]) -> list[VisibleWidget]:
    return sorted(views, key=lambda view: (compute_area(view.box), bool(view.widget.children)))


def _is_icon_sized(box: Box, pixels_per_dp: float) -> bool:
    shorter, longer = sorted(get_box_size(box))
    return shorter >= _MIN_ICON_SIZE_DP * pixels_per_dp and longer <= min(
        _MAX_ICON_SIZE_DP * pixels_per_dp, _MAX_ASPECT_RATIO * shorter
    )


def _is_system_ui(view: VisibleWidget, screen: ParsedScreen) -> bool:
    has_system_id = view.widget.resource_id.startswith("com.android.systemui:")
    return screen.is_in_status_bar(view.box) and (has_system_id or not view.control)


def _is_below_window(box: Box, hierarchy: Hierarchy, screen: ParsedScreen) -> bool:
    """Return whether `box` is in Android's navigation bar (Back, Home and Recents)."""
    window, height = hierarchy.root.box, screen.layout.height
    return bool(window and height - _SYSTEM_BAR_DP * screen.pixels_per_dp < window[3] <= box[1])


def _sort_in_reading_order(icons: Sequence[DetectedIcon]) -> list[DetectedIcon]:
    entries, row_bottom, row = [], -1.0, 0
    for icon in sorted(icons, key=lambda icon: icon.box[1] + icon.box[3]):
        if (icon.box[1] + icon.box[3]) / 2 > row_bottom:
            row, row_bottom = row + 1, icon.box[3]
        entries.append((row, icon.box[0], icon))
    return [icon for *_, icon in sorted(entries, key=lambda entry: entry[:2])]
