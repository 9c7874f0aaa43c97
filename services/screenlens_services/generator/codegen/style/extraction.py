"""Extraction of every view's style from a screenshot."""

import numpy as np

from screenlens_services.generator.codegen.ir import IrView
from screenlens_services.generator.codegen.roles import IMAGE_KINDS
from screenlens_services.generator.codegen.style.backgrounds import (
    extract_background_image,
    extract_divider,
    extract_image,
    extract_surface,
)
from screenlens_services.generator.codegen.style.canvas import (
    COLOUR_TOLERANCE,
    ExtractionCanvas,
    find_dominant_colour,
)
from screenlens_services.generator.codegen.style.controls import (
    add_label,
    extract_indicator,
    extract_slider,
    find_label_box,
)
from screenlens_services.generator.codegen.style.shapes import (
    expand_to_image_edges,
    fit_shape,
    fit_underline,
)
from screenlens_services.generator.codegen.style.typography import extract_typography
from screenlens_services.generator.writing_systems import Direction
from screenlens_services.imaging.pixels import Pixels


def extract_styles(
    root: IrView, pixels: Pixels, pixels_per_dp: float, direction: Direction
) -> None:
    """Set the surface and typography of each view under `root`, from the top layer down.

    Boxes are adjusted to the edges found in `pixels`, and views are added for undetected shapes.
    """
    canvas = ExtractionCanvas(pixels, pixels_per_dp)
    views = list(root.walk())[1:]
    # Text and the status bar are the top layers, regardless of the tree's order.
    texts = [view for view in views if view.role == "text" and view.text]
    canvas.text_centres = np.reshape(
        [(view.box.get_centre(0), view.box.get_centre(1)) for view in texts], (-1, 2)
    )
    # A chip has so little padding that the page around it would be taken for glyphs.
    chip_boxes = {text: view.box for view in views if view.kind == "chip" for text in view.children}
    for view in sorted(texts, key=lambda view: view.box.area):
        extract_typography(view, canvas, chip_boxes.get(view))
    for view in views:
        if view.role == "choice":
            extract_indicator(view, canvas, direction)
    for view in sorted(views, key=lambda view: view.kind == "status_bar")[::-1]:
        _extract_view_style(view, canvas)
    extract_surface(root, canvas)


def _extract_view_style(view: IrView, canvas: ExtractionCanvas) -> None:
    if view.role == "picture" or (view.role == "text" and not view.typography):
        extract_image(view, canvas)
        if view.kind == "status_bar" and view.box.top < view.box.height:
            canvas.status_bar_bottom = view.box.bottom
    elif view.role == "divider":
        extract_divider(view, canvas)
    elif view.role == "slider":
        extract_slider(view, canvas)
    elif view.kind in IMAGE_KINDS and view.role == "box":
        _extract_backdrop(view, canvas)
    elif view.kind and view.role in ("box", "button", "field", "choice"):
        if view.text:
            extract_typography(label := add_label(view, find_label_box(view, canvas)), canvas)
            _extract_view_style(label, canvas)
        detected_box = view.box
        # A view without a shape stays on the canvas, and becomes part of its parent's background.
        if view.role != "choice" and fit_shape(view, canvas):
            extract_surface(view, canvas)
            if view.kind == "table_cell":  # Adjacent cells share a rule, so fitted boxes overlap.
                view.box = detected_box
        elif view.role == "field":
            fit_underline(view, canvas)


def _extract_backdrop(view: IrView, canvas: ExtractionCanvas) -> None:
    """Extract the background of an image that has other views on top of it."""
    if fit_shape(view, canvas):
        extract_surface(view, canvas)
        return
    colour, colour_fraction = find_dominant_colour(canvas.sample_visible_pixels(view.box))
    if (
        not colour_fraction
        or canvas.compute_distances(view.box, colour, canvas.to_pixels(1)).max()
        <= 4 * COLOUR_TOLERANCE
    ):
        return
    box, has_all_edges = expand_to_image_edges(view.box, canvas)
    if has_all_edges or view.kind != "background_image":
        view.box = box
        extract_background_image(view, canvas)
