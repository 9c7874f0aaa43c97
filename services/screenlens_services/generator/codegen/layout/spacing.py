"""Converts absolute boxes to the padding, gaps, margins and alignment that reproduce them."""

import statistics
from collections import Counter
from itertools import pairwise

from screenlens_services.core.boxes import X_AXIS, Y_AXIS, Insets, PixelBox
from screenlens_services.generator.codegen.ir import INDICATOR_ROLES, IrView


def compute_spacing(view: IrView, unit: float, is_root: bool = False) -> None:
    """Fill in the `spacing` of `view` and its descendants.

    Args:
        view: A view whose box contains those of its children.
        unit: The number of length units in one dp.
        is_root: Whether `view` is the whole screen.
    """
    spacing, box = view.spacing, view.box
    if not view.children:
        is_small = box.width <= 64 * unit and view.role in ("picture", "box", "button", "divider")
        spacing.rigid |= is_small or view.role in INDICATOR_ROLES
        if not view.typography or view.typography.line_count > 1 or not view.text:
            spacing.min_height = box.height
        return
    for child in view.children:
        compute_spacing(child, unit)
    inner = box.apply_insets(view.surface.borders)
    insets = inner.compute_insets(PixelBox.from_union(child.box for child in view.children))
    max_padding = max(24 * unit, min(0.2 * box.width, 64 * unit))
    left, right = (side if side <= max_padding else 0 for side in (insets.left, insets.right))
    wraps_content = (
        not is_root
        and (left, right) == (insets.left, insets.right)
        and _can_wrap_content(view, unit)
    )
    if view.flow != "grid" and not wraps_content:
        if _is_balanced(insets.left, insets.right, box.width) and _is_button_with_label(view):
            left = right = 0
        elif insets.right > max_padding:
            right = left
    spacing.padding = Insets(left, insets.top, right, insets.bottom)
    content = inner.apply_insets(spacing.padding)
    if wraps_content:
        spacing.width = "hug"
        spacing.rigid = (
            all(child.spacing.rigid for child in view.children) and box.width < 160 * unit
        )
    if view.flow == "grid":
        _set_grid_spacing(view, inner)
        return
    if view.flow == "row":
        _set_row_spacing(view, content, unit)
    else:
        _align_horizontally(view, content, unit)
        if view.flow == "column":
            _set_column_spacing(view, unit, is_root)
        else:
            for child in view.children:
                _set_margin(child, top=child.box.top - content.top)
    for child in view.children:
        if not wraps_content and max(child.spacing.margin[::2]) > max_padding / 2:
            child.spacing.percent_base_width = content.width


def _set_margin(view: IrView, **sides: int) -> None:
    view.spacing.margin = view.spacing.margin._replace(**sides)


def _is_button_with_label(view: IrView) -> bool:
    return view.role == "button" and view.flow != "stack"


def _is_balanced(before: int, after: int, size: int) -> bool:
    """Return whether the spaces `before` and `after` some content are about equal."""
    return abs(before - after) <= max(1, 0.1 * min(size - before - after, 60))


def _can_wrap_content(view: IrView, unit: float) -> bool:
    """Return whether the width of `view` follows from the sizes of its children."""
    if view.surface.image or view.flow == "grid" or view.role in ("field", "entry"):
        return False
    if (
        view.role == "box"
        and (view.kind or view.surface.is_painted)
        and view.box.width > 160 * unit
    ):
        return False
    if view.role == "button" and view.box.width > 200 * unit and view.surface.is_painted:
        return False
    if not all(child.spacing.width == "hug" or child.spacing.rigid for child in view.children):
        return False
    boxes = [child.box for child in view.children]
    if view.flow == "row":
        return all(b.left - a.right <= 48 * unit for a, b in pairwise(boxes))
    return PixelBox.from_union(boxes).width - max(box.width for box in boxes) <= 24 * unit


def _align_horizontally(view: IrView, content: PixelBox, unit: float) -> None:
    """Set the width, alignment and side margins of the children of a column or a stack."""
    step = max(1, round(4 * unit))
    left_counts = Counter(child.box.left // step for child in view.children)
    centre_counts = Counter(child.box.get_centre(X_AXIS) // step for child in view.children)
    wraps_content = view.spacing.width == "hug"
    can_align_end = not wraps_content and view.flow != "stack"
    for child in view.children:
        spacing, box = child.spacing, child.box
        left, _, right, _ = content.compute_insets(box)
        is_flexible = spacing.width != "hug" and not spacing.rigid
        # The layers of a stack stay aligned only if they all shrink with it.
        min_fill_fraction = 0 if view.flow == "stack" and child.surface.is_painted else 0.8
        if is_flexible and box.width > min_fill_fraction * content.width and not wraps_content:
            spacing.width = "fill"
            _set_margin(child, left=left, right=right)
        elif (
            left + right > 2
            and _is_balanced(left, right, content.width)
            and centre_counts[box.get_centre(X_AXIS) // step] >= left_counts[box.left // step]
        ):
            spacing.align = "center"
        elif (
            left > 3 * right
            and left > 24 * unit
            and left_counts[box.left // step] < 3
            and can_align_end
        ):
            spacing.align = "end"
            _set_margin(child, right=right)
        else:
            _set_margin(child, left=left)
    if wraps_content and not any(child.box.width == content.width for child in view.children):
        # No child spans the full width, so the rightmost child's margin must determine it.
        last = max(view.children, key=lambda child: child.box.right)
        last.spacing.align = "start"
        _set_margin(last, left=last.box.left - content.left)


def _set_column_spacing(view: IrView, unit: float, is_root: bool) -> None:
    children, spacing = view.children, view.spacing
    for child, margin in zip(children, _distribute_gaps(view, Y_AXIS, set()), strict=True):
        _set_margin(child, top=margin)
    padding, last = spacing.padding, children[-1]
    _set_margin(children[0], top=children[0].box.top - min(child.box.top for child in children))
    _set_margin(last, bottom=max(child.box.bottom for child in children) - last.box.bottom)
    if is_root:
        spacing.min_height = view.box.height
        if padding.bottom > 32 * unit:
            spacing.padding = padding._replace(bottom=0)
        elif last.spacing.margin.top > 48 * unit:
            last.spacing.has_auto_margin = True
            _set_margin(last, top=0)
    elif _is_button_with_label(view) and _is_balanced(padding.top, padding.bottom, view.box.height):
        spacing.min_height, spacing.centred = view.box.height, True
        spacing.padding = padding._replace(top=0, bottom=0)
    elif padding.bottom > 32 * unit:
        spacing.min_height = view.box.height
        spacing.padding = padding._replace(bottom=0)


def _set_row_spacing(view: IrView, content: PixelBox, unit: float) -> None:
    children, spacing = view.children, view.spacing
    gaps = [after.box.left - before.box.right for before, after in pairwise(children)]
    left, right = children[0].box.left - content.left, content.right - children[-1].box.right
    auto_margin_indices: set[int] = set()
    entry = next((child for child in children if child.role == "entry"), None)
    if spacing.width == "hug":
        pass
    elif entry:
        entry.spacing.width = "fill"
    elif gaps and max(gaps) > max(24 * unit, right):
        min_child_width = min(child.box.width for child in children)
        is_even = (max(gaps) - min(gaps)) * len(gaps) <= 0.4 * min_child_width
        auto_margin_indices = {*range(1, len(children))} if is_even else {1 + gaps.index(max(gaps))}
    elif left > 0 and _is_balanced(left, right, content.width):
        spacing.centred, left = True, 0
    for index, margin in enumerate(_distribute_gaps(view, X_AXIS, auto_margin_indices)):
        children[index].spacing.has_auto_margin = index in auto_margin_indices
        _set_margin(children[index], left=margin if index else left)
    if auto_margin_indices or entry or spacing.width == "hug":
        _set_margin(children[-1], right=right)
    for child, after in pairwise(children):
        # Positions after a long text, or after many short texts, must not depend on the font.
        is_long = child.spacing.width == "hug" and not child.spacing.rigid
        if is_long and child.role == "text" and not after.spacing.has_auto_margin:
            child.spacing.width = "fixed"
        elif child.spacing.width == "hug" and child.spacing.rigid and len(children) > 3:
            child.spacing.min_width = child.box.width

    if _is_balanced(*spacing.padding[1::2], view.box.height) and spacing.padding.top:
        content = content._replace(
            top=content.top - spacing.padding.top, bottom=content.bottom + spacing.padding.bottom
        )
        spacing.padding = spacing.padding._replace(top=0, bottom=0)
    for child in children:
        _, top, _, bottom = content.compute_insets(child.box)
        if abs(top - bottom) <= max(1, 0.2 * min(child.box.height, 20 * unit)):
            child.spacing.align = "center"
        else:
            _set_margin(child, top=top)
    max_bottom = max(child.spacing.margin.top + child.box.height for child in children)
    spacing.min_height = view.box.height if max_bottom < content.height else 0


def _distribute_gaps(view: IrView, axis: int, auto_margin_indices: set[int]) -> list[int]:
    """Set the common gap of the children, and return the extra margin needed before each."""
    children = view.children
    gaps = {
        index: after.box[axis] - before.box[axis + 2]
        for index, (before, after) in enumerate(pairwise(children), 1)
        if index not in auto_margin_indices
    }
    margins = [0] * len(children)
    if not gaps:
        return margins
    mean_gap = round(statistics.mean(gaps.values()))
    min_gap = min(gaps.values())
    tolerance = min(_compute_position_tolerance(child, axis) for child in children)
    gap = mean_gap if mean_gap - min_gap <= 2 * tolerance + 1 else min_gap if len(gaps) > 2 else 0
    view.spacing.gap = gap = max(0, gap)
    if auto_margin_indices and axis == X_AXIS and view.spacing.gap > 0.1 * view.box.width:
        view.spacing.gap = gap = 0
    accumulated_error = 0
    for index, measured_gap in gaps.items():
        accumulated_error += measured_gap - gap
        # Imperceptible errors accumulate, and the last child's margin corrects them.
        if (
            abs(accumulated_error) > tolerance
            or index == len(children) - 1
            or index + 1 in auto_margin_indices
        ):
            margins[index], accumulated_error = accumulated_error, 0
    return margins


def _compute_position_tolerance(view: IrView, axis: int) -> int:
    """Return the position error along `axis` that is acceptable for `view`."""
    return min(
        3,
        round(
            0.1
            * min(
                descendant.box.get_size(axis)
                for descendant in view.walk()
                if not descendant.children
            )
        ),
    )


def _set_grid_spacing(view: IrView, inner: PixelBox) -> None:
    cells, spacing = view.children, view.spacing
    spacing.padding = inner.compute_insets(PixelBox.from_union(cell.box for cell in cells))
    first_column = cells[:: view.columns]
    gaps = [after.box.top - before.box.bottom for before, after in pairwise(first_column)]
    spacing.row_gap = max(0, min(gaps))
    for index, cell in enumerate(cells):
        cell.spacing.width, cell.spacing.rigid = "fill", False
        if row := index // view.columns:
            _set_margin(cell, top=gaps[row - 1] - spacing.row_gap)
