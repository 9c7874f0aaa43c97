"""Regularises the similar items of lists and grids, whose boxes differ only by detector noise."""

import statistics
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from screenlens_services.core.boxes import X_AXIS, Y_AXIS, PixelBox
from screenlens_services.generator.codegen.ir import (
    ImageAsset,
    IrView,
    create_group,
    split_into_rows,
)

_EDGE_TOLERANCE_FRACTION = 0.13
"""The maximum distance that an edge is moved, as a fraction of its view's size."""


def assign_prototypes(root: IrView) -> None:
    """Set `prototype` on the views of similar items. Nested lists inherit the outer list's."""
    for _, items in reversed(list(_iter_similar_items(root))):
        for views in zip(*(item.walk() for item in items), strict=True):
            for view in views:
                view.prototype = views[0].prototype or views[0]


def align_repeated_items(root: IrView) -> None:
    """Give the corresponding views of similar items equal sizes and offsets, in place."""
    for parent, items in reversed(list(_iter_similar_items(root))):
        item_views = [[view for view in item.walk() if not view.is_group] for item in items]
        origins = [
            [0 if parent.flow == flow else _compute_origin(item, axis) for item in item_views]
            for axis, flow in ((X_AXIS, "column"), (Y_AXIS, "row"))
        ]
        for views in zip(*item_views, strict=True):
            _pad_icons_to_common_size(views, list(zip(*origins, strict=True)))
            for axis in (X_AXIS, Y_AXIS):
                _snap_edges_to_median(views, origins[axis], axis)


def fit_grid_cells(grid: IrView, screen: PixelBox) -> None:
    """Resize the cells of `grid` to equal columns, or convert it to rows if they do not fit."""
    column_count, cells = grid.columns, grid.children
    if len(cells) <= column_count:
        grid.flow = "row"
        return
    fits = []
    for anchor_fraction in (0, 0.5):
        anchors = [cell.box.left + anchor_fraction * cell.box.width for cell in cells]
        first, last = (
            statistics.median(anchors[column::column_count]) for column in (0, column_count - 1)
        )
        pitch = round((last - first) / (column_count - 1))
        span = PixelBox.from_union(
            cell.box.translate(-pitch * (index % column_count), 0)
            for index, cell in enumerate(cells)
        )
        fits.append((span.width, pitch, span.left))
    width, pitch, left = min(fits)
    if width > pitch or left < 0 or left + pitch * (column_count - 1) + width > screen.right:
        split_into_rows(grid)
        return
    for start in range(0, len(cells), column_count):
        row = PixelBox.from_union(cell.box for cell in cells[start : start + column_count])
        for column, cell in enumerate(cells[start : start + column_count]):
            cell_box = row._replace(left=left + column * pitch, right=left + column * pitch + width)
            fills_cell = (
                cell.role in ("box", "picture", "button") and cell.box.compute_iou(cell_box) > 0.85
            )
            if not cell.is_group and not fills_cell:
                cells[start + column] = wrapper = create_group("column", [cell])
                wrapper.repeated, cell.repeated, cell = cell.repeated, False, wrapper
            cell.box = cell_box
    grid.spacing.gap = pitch - width
    grid.box = PixelBox.from_union((grid.box, *(cell.box for cell in cells)))


def _iter_similar_items(root: IrView) -> Iterator[tuple[IrView, list[IrView]]]:
    """Yield each parent with each set of its repeated children that have the same structure."""
    for parent in root.walk():
        items_by_structure = defaultdict(list)
        for child in parent.children:
            if child.repeated or child.role == "divider":
                structure = tuple(
                    (view.role, view.is_group, len(view.children)) for view in child.walk()
                )
                items_by_structure[structure].append(child)
        yield from ((parent, items) for items in items_by_structure.values() if len(items) > 1)


def _compute_origin(views: list[IrView], axis: int) -> int:
    """Return an item's reference coordinate. Text aligns more reliably than an image's content."""
    box = next((view.box for view in views if view.typography and axis == Y_AXIS), views[0].box)
    return round(box.get_centre(axis)) if axis == Y_AXIS else box.left


def _pad_icons_to_common_size(views: tuple[IrView, ...], origins: list[tuple[int, int]]) -> None:
    """Pad icons of different sizes to a common size, with transparent margins."""
    if len({(view.box.width, view.box.height) for view in views}) == 1:
        return
    boxes = [view.box.translate(-x, -y) for view, (x, y) in zip(views, origins, strict=True)]
    frame = PixelBox.from_union(boxes)
    for view, box, origin in zip(views, boxes, origins, strict=True):
        asset = view.surface.image
        if asset and asset.stem == "icon" and not asset.is_opaque and box.compute_iou(frame) > 0.68:
            scale = len(asset.pixels) / box.height
            left, top, right, bottom = (round(side * scale) for side in frame.compute_insets(box))
            padded = np.pad(asset.pixels, ((top, bottom), (left, right), (0, 0)))
            view.surface.image, view.box = ImageAsset(padded, "icon"), frame.translate(*origin)


def _snap_edges_to_median(views: tuple[IrView, ...], origins: list[int], axis: int) -> None:
    median_edges = [
        statistics.median_low(
            view.box[side] - origin for view, origin in zip(views, origins, strict=True)
        )
        for side in (axis, axis + 2)
    ]
    for view, origin in zip(views, origins, strict=True):
        edges = list(view.box)
        tolerance = max(
            1, _EDGE_TOLERANCE_FRACTION * min(view.box.get_size(axis), 2 * view.box.height)
        )
        start, end = (
            median_edges[edge_index] + origin - edges[axis + 2 * edge_index]
            for edge_index in (0, 1)
        )
        if view.typography or view.role == "divider":
            # Their size is fixed, so both edges move by the same distance.
            start = end = start if abs(start) <= tolerance else end if abs(end) <= tolerance else 0
        elif view.role == "picture" and max(abs(start), abs(end)) > tolerance:
            continue
        edges[axis] += start * (abs(start) <= tolerance)
        edges[axis + 2] += end * (abs(end) <= tolerance)
        view.box = PixelBox.from_edges(edges)
