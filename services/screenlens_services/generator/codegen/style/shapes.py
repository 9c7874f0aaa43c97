"""Refinement of a detected box to the exact edges of a button, a panel or an image."""

import numpy as np

from screenlens_services.core.boxes import PixelBox
from screenlens_services.generator.codegen.ir import IrView, Surface
from screenlens_services.generator.codegen.style.canvas import (
    COLOUR_TOLERANCE,
    ExtractionCanvas,
    Mask,
    Plane,
    compute_colour_distance,
    compute_distance_map,
    compute_median_colour,
    find_dominant_colour,
    label_components,
    to_colour,
    to_slices,
)

MIN_DETECTION_IOU = 0.62
"""The minimum IoU of a refined box with its detected box."""
_OVERLAY_KINDS = ("drawer", "popup")


def fit_shape(view: IrView, canvas: ExtractionCanvas) -> bool:
    """Fit a rounded rectangle of one colour to `view`.

    Returns:
        True if it fits, in which case the view's box, fill, border and radius are set. Otherwise
            False, and the view is unchanged.
    """
    box = view.box
    fill, fill_fraction = find_dominant_colour(canvas.sample_visible_pixels(box))
    if fill_fraction < 0.5:
        return False
    window = canvas.expand_box(box, 0.3 * box.width + 4, 0.4 * box.height + 4)
    step = max(1, min(int((window.area / 60_000) ** 0.5), int(canvas.pixels_per_dp)))
    local_box = PixelBox.from_edges(box.translate(-window.left, -window.top), 1 / step)
    distances = canvas.compute_distances(window, fill, step)
    occluded_outside = canvas.occluded_mask[to_slices(window, step)].copy()
    occluded_outside[to_slices(local_box)] = False
    distances[occluded_outside] = 255
    region = _find_fill_region(distances <= COLOUR_TOLERANCE, local_box)
    if not region:
        return False
    # Compression artefacts at an edge are proportional to its contrast.
    if (contrast := _measure_min_edge_contrast(distances, region[0])) > 3 * COLOUR_TOLERANCE:
        expanded_region = _find_fill_region(distances <= min(contrast // 3, 64), local_box)
        region = (
            expanded_region
            if expanded_region
            and expanded_region[0].compute_fraction_inside(region[0].expand(4, 4)) == 1
            else region
        )
    region_box, patch = region
    shape = (
        PixelBox.from_edges(region_box, step).translate(window.left, window.top).clamp_to(window)
    )
    reaches_window_edge = any(shape[side] == window[side] != canvas.box[side] for side in range(4))
    if reaches_window_edge or min(shape.width, shape.height) < 6:
        return False
    radius = _estimate_corner_radius(patch)
    if view.kind in _OVERLAY_KINDS:
        # The header and footer of an overlay often have other colours than its body.
        shape, radius = _expand_overlay_box(view, shape, canvas), radius or 0
    if _is_covering_other_text(shape, box, canvas):
        return False
    if radius is None:
        return False
    surface = Surface(fill, radius=radius * step)
    shape = shape.expand(
        border_extent := _find_border(surface, shape, canvas), border_extent
    ).clamp_to(canvas.box)
    if shape.compute_iou(box) < MIN_DETECTION_IOU or any(
        child.box.compute_fraction_inside(shape) < 0.6 for child in view.children
    ):
        return False
    if surface.radius:
        surface.radius = min(
            surface.radius + border_extent, (min(shape.width, shape.height) + 1) // 2
        )
    view.box, view.surface = shape, surface
    return True


def fit_underline(view: IrView, canvas: ExtractionCanvas) -> None:
    """Give a field a bottom border if it is drawn as an underline."""
    box = view.box
    strip_top = max([box.top + box.height // 2, *(child.box.bottom - 2 for child in view.children)])
    strip = PixelBox.from_edges(
        (box.left, strip_top, box.right, box.bottom + 0.3 * box.height)
    ).clamp_to(canvas.box)
    background, _ = find_dominant_colour(canvas.sample_visible_pixels(box))
    foreground_mask = canvas.compute_distances(strip, background) > 2 * COLOUR_TOLERANCE
    rows = np.flatnonzero(foreground_mask.mean(axis=1) > 0.7)
    if not len(rows) or rows[-1] - rows[0] >= canvas.to_pixels(3):
        return
    top, bottom = strip.top + int(rows[0]), strip.top + int(rows[-1]) + 1
    line = PixelBox(box.left, top, box.right, bottom)
    view.box = box._replace(bottom=max(bottom, box.top + 1))
    colour = compute_median_colour(canvas.pixels[to_slices(line)].reshape(-1, 3))
    view.surface = Surface(border=colour, border_width=line.height, bottom_border_only=True)
    canvas.mark_occluded(canvas.expand_box(line, canvas.to_pixels(8), 1))


def expand_to_image_edges(box: PixelBox, canvas: ExtractionCanvas) -> tuple[PixelBox, bool]:
    """Move each side of `box` outwards to the edge of the image that it contains.

    Returns:
        The expanded box, and whether all four edges were found. (`box`, False) if the expansion is
            too large or would cover other text.
    """
    edges, found_edge_count = list(box), 0
    for side in range(4):
        axis, outward = side % 2, 1 if side > 1 else -1
        search_distance = round(0.2 * box.get_size(axis)) + canvas.to_pixels(2)
        strip = list(box)
        strip[side], strip[side ^ 2] = box[side] + outward * search_distance, box[side]
        strip[side] = min(max(strip[side], 0), canvas.box[axis + 2])
        slices = list(to_slices(PixelBox(*strip)))
        slices[axis] = slice(
            slices[axis].start, slices[axis].stop, 1 + box.get_size(1 - axis) // 64
        )
        lines, occluded_mask = canvas.pixels[tuple(slices)], canvas.occluded_mask[tuple(slices)]
        if not axis:
            lines, occluded_mask = lines.swapaxes(0, 1), occluded_mask.T
        is_blank = (np.ptp(lines, axis=1).max(axis=1) <= 3 * COLOUR_TOLERANCE) | (
            occluded_mask.mean(axis=1) > 0.5
        )
        ends = np.flatnonzero(is_blank[::outward])
        if len(ends) or len(is_blank) < search_distance:
            edges[side] += outward * int(ends[0] if len(ends) else len(is_blank))
            found_edge_count += 1
    expanded_box = PixelBox(*edges)
    if expanded_box.compute_iou(box) < MIN_DETECTION_IOU or _is_covering_other_text(
        expanded_box, box, canvas
    ):
        return box, False
    return expanded_box, found_edge_count == 4


def _find_fill_region(fill_mask: Mask, box: PixelBox) -> tuple[PixelBox, Mask] | None:
    """Return the box and mask of the largest component in `box`, and parts beyond dividers."""
    labels, edges = label_components(fill_mask)
    counts = np.bincount(labels[to_slices(box)].ravel(), minlength=len(edges))
    counts[0] = 0
    if not counts.any():
        return None
    main_box = PixelBox(*edges[counts.argmax()].tolist())
    is_selected = (counts > 0.04 * box.area) & (
        np.abs(edges[:, ::2] - main_box[::2]).max(axis=1) <= 3
    )
    is_selected &= edges[:, 3] - edges[:, 1] > 24
    is_selected[counts.argmax()] = True
    region_box = PixelBox.from_union(
        PixelBox(*component) for component in edges[is_selected].tolist()
    )
    return region_box, is_selected[labels[to_slices(region_box)]]


def _measure_min_edge_contrast(distances: Plane, patch: PixelBox) -> int:
    """Return the lowest contrast between any side of `patch` and the pixels just outside it."""
    left, top, right, bottom = patch
    strips = (
        distances[max(top - 4, 0) : top, left:right],
        distances[bottom : bottom + 4, left:right],
        distances[top:bottom, max(left - 4, 0) : left].T,
        distances[top:bottom, right : right + 4].T,
    )
    sides = (np.sort(strip.max(axis=0)) for strip in strips if strip.size)
    return min((int(side[len(side) // 4]) for side in sides), default=0)


def _expand_overlay_box(view: IrView, shape: PixelBox, canvas: ExtractionCanvas) -> PixelBox:
    if view.kind == "drawer":
        return shape._replace(
            top=min(canvas.status_bar_bottom, shape.top), bottom=canvas.box.bottom
        )
    content_box = PixelBox.from_union([shape, *(child.box for child in view.children)])
    top = view.box.top if content_box.top < shape.top - canvas.to_pixels(8) else shape.top
    bottom = (
        view.box.bottom if content_box.bottom > shape.bottom + canvas.to_pixels(8) else shape.bottom
    )
    return shape._replace(top=min(top, shape.top), bottom=max(bottom, shape.bottom))


def _is_covering_other_text(
    expanded_box: PixelBox, box: PixelBox, canvas: ExtractionCanvas
) -> bool:
    """Return whether `expanded_box` contains the centre of a text that `box` does not."""
    return canvas.count_texts_in(PixelBox.from_union((expanded_box, box))) > canvas.count_texts_in(
        box
    )


def _estimate_corner_radius(patch: Mask) -> int | None:
    """Return the corner radius of the mask `patch`, or None if it is not a rounded rectangle."""
    half = (min(patch.shape) + 1) // 2
    corners = [patch[::y_step, ::x_step][:half, :half] for y_step in (1, -1) for x_step in (1, -1)]
    missing_counts = sorted(_count_missing_corner_pixels(corner) for corner in corners)
    height, width = patch.shape
    outline = (
        np.maximum.accumulate(patch, axis=1) & np.maximum.accumulate(patch[:, ::-1], 1)[:, ::-1]
    )
    if np.count_nonzero(outline) < 0.9 * (
        height * width - 4 * min(missing_counts[2], 0.25 * half**2)
    ):
        return None
    # A noisy edge removes pixels along a whole side, but only rounding removes the diagonal's.
    depths = sorted(int(corner.diagonal().argmax()) for corner in corners)
    radius = min((missing_counts[1] / (1 - np.pi / 4)) ** 0.5, depths[1] * 3.5 + bool(depths[1]))
    return half if radius > 0.75 * half else round(radius)


def _count_missing_corner_pixels(corner: Mask) -> int:
    """Count the pixels missing from a top left corner, except along whole sides."""
    missing = np.count_nonzero(~np.maximum.accumulate(corner, axis=1), axis=1)
    return int((missing[missing < len(corner)] - missing.min()).sum())


def _find_border(surface: Surface, shape: PixelBox, canvas: ExtractionCanvas) -> int:
    """Set the border of `surface`, if any, and return its extent beyond `shape` in pixels."""
    assert surface.fill
    ray_length = canvas.to_pixels(4) + 1
    outer = canvas.expand_box(shape, ray_length, ray_length)
    x, y = int(shape.get_centre(0)), int(shape.get_centre(1))
    rays = [
        canvas.pixels[outer.top : shape.top, x][::-1],
        canvas.pixels[shape.bottom : outer.bottom, x],
        canvas.pixels[y, outer.left : shape.left][::-1],
        canvas.pixels[y, shape.right : outer.right],
    ]
    full_rays = [ray for ray in rays if len(ray) == ray_length]
    if len(full_rays) < 3:
        return 0
    ray = np.sort(full_rays, axis=0)[len(full_rays) // 2]
    outside = to_colour(ray[-1])
    low, high = np.minimum(surface.fill, outside), np.maximum(surface.fill, outside)
    # A blend of the fill and the outside colour is anti-aliasing, not a border.
    deviations = np.maximum(low - ray, ray - high).max(axis=1)
    if deviations.max() <= COLOUR_TOLERANCE:
        return int(
            compute_colour_distance(to_colour(ray[0]), surface.fill)
            < compute_colour_distance(to_colour(ray[0]), outside)
        )
    surface.border = to_colour(ray[deviations.argmax()])
    border_offsets = np.flatnonzero(
        compute_distance_map(ray, surface.border) <= deviations.max() / 2
    )
    surface.border_width = min(len(border_offsets), canvas.to_pixels(3))
    return int(border_offsets[0]) + surface.border_width
