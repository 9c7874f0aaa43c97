"""Extraction of backgrounds, images and dividers, and of shapes that the detector missed."""

import numpy as np

from screenlens_services.core.boxes import Insets, PixelBox
from screenlens_services.generator.codegen.ir import Colour, ImageAsset, IrView, Surface
from screenlens_services.generator.codegen.roles import IMAGE_KINDS
from screenlens_services.generator.codegen.style.canvas import (
    COLOUR_TOLERANCE,
    ExtractionCanvas,
    Mask,
    compute_colour_distance,
    compute_distance_map,
    compute_median_colour,
    dilate_mask,
    find_dominant_colour,
    label_components,
    to_slices,
)
from screenlens_services.generator.codegen.style.node_insertion import insert_view
from screenlens_services.generator.codegen.style.shapes import (
    MIN_DETECTION_IOU,
    expand_to_image_edges,
    fit_shape,
)

_MAX_DEPTH = 3
_MAX_RESIDUAL_REGIONS = 60
_HIGH_CONTRAST_THRESHOLD = 40


def extract_surface(view: IrView, canvas: ExtractionCanvas, depth: int = 0) -> None:
    """Set the background of `view` to a solid fill, or else to an image.

    Its box must be final, and its children must already be extracted. Undetected shapes on a solid
    fill become new children.

    Args:
        view: The view to update.
        canvas: The screenshot. The view's box is marked as occluded.
        depth: The nesting depth of undetected shapes, which limits the recursion.
    """
    sample = canvas.sample_visible_pixels(view.box, 6000)
    if len(sample):
        fill, fill_fraction = find_dominant_colour(sample)
        view.surface.fill = fill = view.surface.fill or fill
        # In a gradient, as many pixels are near the dominant colour as exactly at it.
        distances = compute_distance_map(sample, fill)
        is_flat = fill_fraction > 0.15 and np.count_nonzero(
            distances <= 2
        ) > 0.6 * np.count_nonzero(distances <= 8)
        if not (is_flat or fill_fraction > 0.9) or not _extract_residual_regions(
            view, fill, canvas, depth
        ):
            extract_background_image(view, canvas)
    canvas.mark_occluded(view.box)


def extract_background_image(view: IrView, canvas: ExtractionCanvas) -> None:
    """Use the pixels of `view`, with occluded areas inpainted, as its background image."""
    asset = ImageAsset(canvas.crop_inpainted(view.box), "background")
    view.surface = Surface(view.surface.fill, asset, radius=view.surface.radius)
    canvas.mark_occluded(view.box)


def extract_image(view: IrView, canvas: ExtractionCanvas) -> None:
    """Make `view` an image cropped from `canvas`. A small one gets a transparent background."""
    view.role = "picture"
    if view.kind != "status_bar":
        view.box, _ = expand_to_image_edges(view.box, canvas)
    elif (full_width_box := PixelBox(0, 0, canvas.box.right, view.box.bottom)).compute_iou(
        view.box
    ) > MIN_DETECTION_IOU:
        view.box = full_width_box
    pixels = canvas.crop_inpainted(view.box)
    outer_box = canvas.expand_box(view.box, 1, 1)
    border_pixels = canvas.get_border_pixels(outer_box)
    background = compute_median_colour(border_pixels)
    is_small = max(view.box.width, view.box.height) <= canvas.to_pixels(64)
    if is_small and np.count_nonzero(
        compute_distance_map(border_pixels, background) <= 2 * COLOUR_TOLERANCE
    ) > 0.9 * len(border_pixels):
        # With a transparent background, the icon can be drawn on any colour.
        opacity = (
            (compute_distance_map(pixels, background).astype(np.int16) - COLOUR_TOLERANCE).clip(
                0, 16
            )
            * 255
            // 16
        )
        pixels = np.dstack([pixels, opacity.astype(np.uint8)]) * (opacity > 0)[..., None]
        canvas.pixels[to_slices(outer_box)] = background
    else:
        canvas.mark_occluded(view.box)
    stem = view.kind if view.kind in IMAGE_KINDS else "icon" if is_small else "image"
    view.surface = Surface(image=ImageAsset(pixels, stem))


def extract_divider(view: IrView, canvas: ExtractionCanvas) -> None:
    """Set the fill of a divider to its line's colour, and its padding to the rest of its box."""
    box = view.box
    is_horizontal = box.width >= box.height
    crop = canvas.pixels[to_slices(box)]
    lines = crop if is_horizontal else crop.swapaxes(0, 1)
    lines = np.sort(lines[:, :: 1 + lines.shape[1] // 32], axis=1)
    profile = lines[:, lines.shape[1] // 2]
    distances = np.minimum(
        *(compute_distance_map(profile, compute_median_colour(profile[[end]])) for end in (0, -1))
    )
    offset = int(distances.argmax()) if distances.max() > 2 else len(distances) // 2
    thickness = int(np.argmin([*(distances[offset:] > distances[offset] / 2), False])) or 1
    remainder = len(distances) - offset - thickness
    view.surface = Surface(compute_median_colour(profile[[offset]]))
    view.spacing.padding = (
        Insets(0, offset, 0, remainder) if is_horizontal else Insets(offset, 0, remainder, 0)
    )
    margin = canvas.to_pixels(12)
    line = box.apply_insets(view.spacing.padding)
    canvas.mark_occluded(
        canvas.expand_box(line, margin if is_horizontal else 1, 1 if is_horizontal else margin)
    )


def _extract_residual_regions(
    view: IrView, fill: Colour, canvas: ExtractionCanvas, depth: int
) -> bool:
    """Add views for the regions that differ from `fill`. Return False if one image suits better."""
    boxes = _find_residual_regions(view, fill, canvas)
    if boxes and (depth == _MAX_DEPTH or len(boxes) > _MAX_RESIDUAL_REGIONS):
        return False
    for box in boxes:
        if box.area > 0.9 * view.box.area:
            return False
        if canvas.occluded_mask[to_slices(box)].all():
            continue
        is_thin = min(box.width, box.height) <= canvas.to_pixels(3)
        new_view = IrView("box", "", box)
        inserted_view = insert_view(view, new_view)
        if inserted_view is None:
            if not is_thin and box.area > canvas.to_pixels(32) ** 2:
                return False
        elif inserted_view is new_view and not new_view.children:
            _extract_residual_leaf(new_view, fill, canvas)
        else:
            initial_box = inserted_view.box
            fit_shape(inserted_view, canvas)
            extract_surface(inserted_view, canvas, depth + 1)
            canvas.mark_occluded(initial_box)
    return True


def _extract_residual_leaf(view: IrView, background: Colour, canvas: ExtractionCanvas) -> None:
    box = view.box
    colour, colour_fraction = find_dominant_colour(canvas.sample_visible_pixels(box))
    if min(box.width, box.height) <= canvas.to_pixels(3) and max(
        box.width, box.height
    ) > canvas.to_pixels(40):
        view.role, view.surface = "divider", Surface(colour)
    elif colour_fraction > 0.97 and compute_colour_distance(colour, background) > COLOUR_TOLERANCE:
        view.surface = Surface(colour)
    else:
        extract_image(view, canvas)
    canvas.mark_occluded(box)


def _find_residual_regions(view: IrView, fill: Colour, canvas: ExtractionCanvas) -> list[PixelBox]:
    """Return the boxes of the regions of `view` that differ from `fill`, largest first."""
    box, step = view.box, max(1, int(canvas.pixels_per_dp))
    distances = canvas.compute_distances(box, fill, step)
    if view.surface.radius or view.surface.border:
        distances[_build_border_mask(distances.shape, view.surface, step)] = 0
    differs = distances > COLOUR_TOLERANCE
    if np.count_nonzero(differs) < 8:
        return []
    thick_mask = dilate_mask(~dilate_mask(~differs, 2, 2), 2, 2)
    line_mask = dilate_mask(~dilate_mask(~differs, 20, 0), 20, 0)
    foreground_mask = thick_mask | line_mask | (distances > _HIGH_CONTRAST_THRESHOLD)
    # Ignore anti-aliasing and shadows, which border extracted views and the view's own edges.
    occluded_mask = canvas.occluded_mask[to_slices(box, step)].copy()
    occluded_mask[[0, -1]] = occluded_mask[:, [0, -1]] = True
    evidence_mask = (
        foreground_mask
        & ~dilate_mask(occluded_mask, 2, 2)
        & ((distances > _HIGH_CONTRAST_THRESHOLD) | ~dilate_mask(occluded_mask, 6, 6))
    )
    evidence_mask &= ~dilate_mask(
        canvas.erased_text_mask[to_slices(box, step)], 2, 2
    ) | dilate_mask(~dilate_mask(~differs, 4, 4), 4, 4)
    if not evidence_mask.any():
        return []
    labels, edges = label_components(~dilate_mask(~dilate_mask(foreground_mask, 3, 1), 3, 1))
    counts = np.bincount(labels[evidence_mask], minlength=len(edges))
    local_boxes = [
        PixelBox.from_edges(edges[label].tolist(), step) for label in np.flatnonzero(counts >= 10)
    ]
    boxes = [region.translate(box.left, box.top).clamp_to(box) for region in local_boxes]
    return sorted(boxes, key=lambda region: -region.area)


def _build_border_mask(shape: tuple[int, ...], surface: Surface, step: int) -> Mask:
    """Return the mask of the border and of the area outside the rounded corners."""
    height, width = shape
    radius, inset = surface.radius / step, surface.border_width / step + 2
    radius = max(radius, inset)
    y_distances = np.abs(np.arange(height, dtype=np.float32) - (height - 1) / 2) - (
        height / 2 - radius
    )
    x_distances = np.abs(np.arange(width, dtype=np.float32) - (width - 1) / 2) - (
        width / 2 - radius
    )
    outside: Mask = (
        np.add.outer(y_distances.clip(0) ** 2, x_distances.clip(0) ** 2) > (radius - inset) ** 2
    )
    return outside
