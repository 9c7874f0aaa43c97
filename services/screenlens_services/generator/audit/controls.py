"""Checks of the labels and touch target sizes of a view hierarchy's controls."""

from collections.abc import Sequence

from screenlens.common import accessibility_rules as rules
from screenlens_services.core.boxes import Box, get_box_size
from screenlens_services.generator.audit.report import AuditReport
from screenlens_services.generator.screen_parsing.accessibility_nodes import (
    VisibleWidget,
    get_spoken_text,
    is_exposed,
)
from screenlens_services.hierarchy import Widget

_TEXT_FIELD_CLASSES = ("EditText", "AutoCompleteTextView")
_SCROLL_HINT = "Scroll it fully into view, and audit again"


def check_labels(views: Sequence[VisibleWidget], report: AuditReport) -> None:
    """Add the missing, useless and duplicate labels among `views` to `report`."""
    labelled_views: list[tuple[VisibleWidget, str]] = []
    captioned_parent_ids = {
        id(view.parent) for view in views if view.widget.text and not view.control
    }
    for view in views:
        if not is_exposed(view.widget):
            continue
        widget, location = view.widget, (view.box, view.widget.resource_id)
        if useless_label := rules.check_useless_label(widget.description):
            report.add_violation(useless_label, *location)
        if view.control is not widget:
            continue
        is_field = widget.class_name.endswith(_TEXT_FIELD_CLASSES)
        if spoken_text := get_spoken_text(widget):
            # Two text fields may contain the same input, which is not a duplicate label.
            if not useless_label and not (is_field and widget.text):
                labelled_views.append((view, spoken_text))
        elif _contains_controls(widget):
            continue  # TalkBack skips this view and focuses its children.
        elif is_field and id(view.parent) in captioned_parent_ids:
            message = "This field has no hint, and a dump does not show a labelFor"
            report.add_inconclusive(
                rules.MISSING_LABEL, message, "Give it a hint, or a labelFor", *location
            )
        elif _can_have_offscreen_children(view):
            class_name = _get_short_class_name(widget)
            message = f"This {class_name} has no label, but a part of it may be out of view"
            report.add_inconclusive(rules.MISSING_LABEL, message, _SCROLL_HINT, *location)
        else:
            report.add_violation(
                rules.build_missing_label_finding(_get_short_class_name(widget)), *location
            )
    for index, finding in rules.find_duplicate_labels(
        [spoken_text for _, spoken_text in labelled_views]
    ):
        view = labelled_views[index][0]
        report.add_violation(finding, view.box, view.widget.resource_id)


def check_target_sizes(
    views: Sequence[VisibleWidget], pixels_per_dp: float, report: AuditReport
) -> None:
    """Add the controls among `views` that are narrower or lower than 48 dp to `report`.

    Args:
        views: The visible views, with boxes in image pixels.
        pixels_per_dp: Image pixels per dp, from the device's density.
        report: The report to add to.
    """
    for view in views:
        widget, location = view.widget, (view.box, view.widget.resource_id)
        width, height = (side / pixels_per_dp for side in get_box_size(view.box))
        # The tolerance is for Android's rounding of sizes to integer pixels.
        short_axes = [axis for axis in (0, 1) if (width, height)[axis] < rules.MIN_TARGET_DP - 0.7]
        if view.control is not widget or not short_axes:
            continue
        spoken_text = (
            "" if widget.class_name.endswith(_TEXT_FIELD_CLASSES) else get_spoken_text(widget)
        )
        name = (
            rules.quote_label(spoken_text)
            if spoken_text
            else f"This {_get_short_class_name(widget)}"
        )
        finding = rules.build_small_target_finding(name, width, height)
        if all(_is_possibly_clipped(view, axis) for axis in short_axes):
            message = f"{finding.message}, but a part of it may be out of view"
            report.add_inconclusive(rules.SMALL_TARGET, message, _SCROLL_HINT, *location)
        elif view.in_web_view and not widget.class_name.endswith(("Button", *_TEXT_FIELD_CLASSES)):
            message = f"{finding.message}, but a link within a sentence may be small"
            report.add_inconclusive(
                rules.SMALL_TARGET, message, "If it stands alone, give it padding", *location
            )
        else:
            report.add_violation(finding, *location)


def _get_short_class_name(widget: Widget) -> str:
    return widget.class_name.rpartition(".")[2][:60] or "view"


def _contains_controls(widget: Widget) -> bool:
    descendants = (descendant for child in widget.children for descendant in child.walk())
    return any(is_exposed(child) and (child.clickable or child.focusable) for child in descendants)


def _can_have_offscreen_children(view: VisibleWidget) -> bool:
    """Return whether children may be missing: uiautomator omits those scrolled out of view."""
    is_leaf_class = view.widget.class_name.endswith(
        ("ImageView", "ImageButton", "CheckBox", "Switch")
    )
    return not is_leaf_class and (_is_possibly_clipped(view, 0) or _is_possibly_clipped(view, 1))


def _is_possibly_clipped(view: VisibleWidget, axis: int) -> bool:
    return view.widget.clipped or bool(
        view.scroll_box and _is_at_single_scroll_edge(view.box, view.scroll_box, axis)
    )


def _is_at_single_scroll_edge(box: Box, scroll_box: Box, axis: int) -> bool:
    """Return whether `box` touches exactly one end of `scroll_box` along `axis`.

    A view that touches both ends fills the list, as a row does horizontally, and is not clipped.
    """
    return (box[axis] <= scroll_box[axis] + 0.5) != (box[axis + 2] >= scroll_box[axis + 2] - 0.5)
