"""Insertion of views that the detector missed into the IR tree."""

from screenlens_services.core.boxes import X_AXIS, Y_AXIS, PixelBox
from screenlens_services.generator.codegen.ir import Flow, IrView, create_group, split_into_rows
from screenlens_services.generator.codegen.style.shapes import MIN_DETECTION_IOU


def insert_view(parent: IrView, new_view: IrView) -> IrView | None:
    """Insert `new_view` under `parent`, as a sibling or as a wrapper of the children it contains.

    Returns:
        The view that now has its box: `new_view`, or an existing view that was resized. None if
            there is no consistent position.
    """
    overlapping = [
        child
        for child in parent.children
        if max(
            child.box.compute_fraction_inside(new_view.box),
            new_view.box.compute_fraction_inside(child.box),
        )
        > 0.25
    ]
    contained = [
        child for child in overlapping if child.box.compute_fraction_inside(new_view.box) > 0.7
    ]
    if len(overlapping) == 1 and _is_transparent(only_child := overlapping[0]):
        if (
            only_child.box.compute_iou(new_view.box) >= MIN_DETECTION_IOU
            if only_child.kind
            else contained
        ):
            only_child.box = new_view.box
            return only_child
        if not contained:
            inserted_view = insert_view(only_child, new_view)
            if inserted_view and only_child.is_group:
                only_child.box = PixelBox.from_union((only_child.box, new_view.box))
            return inserted_view
    if len(contained) < len(overlapping):
        return (
            insert_view(parent, new_view)
            if _flatten_groups(parent, set(overlapping) - set(contained))
            else None
        )
    if parent.flow == "grid":
        split_into_rows(parent)
        return insert_view(parent, new_view)
    if contained:
        return _wrap_children(parent, contained, new_view)
    return new_view if insert_sibling(parent, new_view) else None


def insert_sibling(parent: IrView, new_view: IrView) -> bool:
    """Insert `new_view`, which overlaps no child of `parent`, and return whether that succeeded."""
    children = parent.children
    if len(children) == 1 and parent.flow != "stack":
        parent.flow = (
            "row" if _has_axis_overlap(children[0].box, new_view.box, Y_AXIS) else "column"
        )
    if parent.flow in ("stack", "grid"):
        children.insert(0, new_view)
        return True
    axis = X_AXIS if parent.flow == "row" else Y_AXIS
    aligned_children = [
        child for child in children if _has_axis_overlap(child.box, new_view.box, axis)
    ]
    if not aligned_children:
        children.insert(
            sum(child.box.get_centre(axis) < new_view.box.get_centre(axis) for child in children),
            new_view,
        )
        return True
    cross_flow: Flow = "column" if axis == X_AXIS else "row"
    if (
        len(aligned_children) == 1
        and aligned_children[0].is_group
        and aligned_children[0].flow == cross_flow
    ):
        if added := insert_sibling(aligned_children[0], new_view):
            aligned_children[0].box = PixelBox.from_union((aligned_children[0].box, new_view.box))
        return added
    neighbour = (
        aligned_children[0]
        if len(aligned_children) == 1
        else create_group(parent.flow, aligned_children)
    )
    if _has_axis_overlap(neighbour.box, new_view.box, 1 - axis):
        return False
    pair = create_group(
        cross_flow, sorted((neighbour, new_view), key=lambda view: view.box.get_centre(1 - axis))
    )
    if not _replace_children(parent, aligned_children, pair):
        return False
    pair.repeated, neighbour.repeated = neighbour.repeated, False
    return True


def _is_transparent(view: IrView) -> bool:
    return view.role in ("box", "button", "field", "choice") and not view.surface.is_painted


def _has_axis_overlap(first: PixelBox, second: PixelBox, axis: int) -> bool:
    return first.compute_overlap(second, axis) > 0.35 * min(
        first.get_size(axis), second.get_size(axis)
    )


def _flatten_groups(parent: IrView, crossed_groups: set[IrView]) -> bool:
    """Replace groups that the new view's edge crosses with their children, if the flows match."""
    if not all(view.is_group and view.flow == parent.flow != "grid" for view in crossed_groups):
        return False
    parent.children = [
        view
        for child in parent.children
        for view in (child.children if child in crossed_groups else [child])
    ]
    return True


def _wrap_children(parent: IrView, contained: list[IrView], wrapper: IrView) -> IrView | None:
    if not _replace_children(parent, contained, wrapper):
        return None
    wrapper.flow, wrapper.children = parent.flow, contained
    if len(contained) == 1:
        wrapper.flow, wrapper.repeated, contained[0].repeated = (
            "column",
            contained[0].repeated,
            False,
        )
    return wrapper


def _replace_children(parent: IrView, old_children: list[IrView], replacement: IrView) -> bool:
    start = parent.children.index(old_children[0])
    if parent.children[start : start + len(old_children)] != old_children:
        return False
    parent.children[start : start + len(old_children)] = [replacement]
    return True
