"""Decides which views shrink or wrap when the screen is narrower than the screenshot."""

from screenlens_services.generator.codegen.ir import IrView

MIN_WIDTH_FRACTION = 0.72
"""The narrowest screen that is planned for, as a fraction of the screenshot's width."""


def compute_responsive_layout(view: IrView, available_width: float) -> None:
    """Update the `spacing` of `view` and its descendants to fit in `available_width`."""
    spacing, children = view.spacing, view.children
    spacing.is_shrunk = available_width < view.box.width
    if spacing.is_shrunk and (children or view.role == "text"):
        spacing.rigid = False
    if not spacing.is_shrunk or not children:
        return
    available_width -= spacing.padding.left + spacing.padding.right
    if view.flow == "grid":
        cell_width = (available_width - spacing.gap * (view.columns - 1)) / view.columns
        for child in children:
            compute_responsive_layout(child, cell_width)
        return
    if view.flow == "row" and _has_overlapping_children(view):
        # Flexbox shrinks a row only until its last child fits, so percentages are used.
        content_width = (
            view.box.apply_insets(view.surface.borders).apply_insets(spacing.padding).width
        )
        for child in children:
            child.spacing.percent_base_width, child.spacing.max_width_fraction = (
                content_width,
                child.box.width / max(1, content_width),
            )
            compute_responsive_layout(child, available_width * child.spacing.max_width_fraction)
        return
    if view.flow == "row":
        free_width = (
            available_width
            - spacing.gap * (len(children) - 1)
            - sum(_sum_horizontal_margins(child, available_width) for child in children)
        )
        flexible_children = [child for child in children if not child.spacing.rigid]
        free_width -= sum(child.box.width for child in children if child.spacing.rigid)
        required_width = sum(child.box.width for child in flexible_children)
        if free_width >= required_width:
            return
        if flexible_children and all(
            free_width / required_width >= _compute_min_width_fraction(child)
            for child in flexible_children
        ):
            for child in flexible_children:
                compute_responsive_layout(child, child.box.width * free_width / required_width)
            return
        spacing.wraps = True
    for child in children:
        compute_responsive_layout(
            child, available_width - _sum_horizontal_margins(child, available_width)
        )


def _has_overlapping_children(row: IrView) -> bool:
    return any(
        child.box.right > row.children[-1].box.right
        or child.spacing.margin.left < -0.1 * row.box.width
        for child in row.children
    )


def _sum_horizontal_margins(view: IrView, available_width: float) -> float:
    spacing = view.spacing
    total = spacing.margin.left + spacing.margin.right
    return (
        total * available_width / spacing.percent_base_width
        if spacing.percent_base_width
        else total
    )


def _compute_min_width_fraction(view: IrView) -> float:
    """Return the smallest fraction of its width at which `view` still renders correctly."""
    rigid_width = max(
        (descendant.box.width for descendant in view.walk() if descendant.spacing.rigid), default=0
    )
    padding_width = view.spacing.padding.left + view.spacing.padding.right
    return max(0.55, (rigid_width + padding_width) / view.box.width)
