"""Extraction of the parts of controls: labels, check indicators, sliders and text entries."""

import numpy as np

from screenlens_services.core.boxes import X_AXIS, Y_AXIS, PixelBox
from screenlens_services.generator.codegen.ir import Colour, IrView, Role, Surface, Typography
from screenlens_services.generator.codegen.style.canvas import (
    ExtractionCanvas,
    compute_bounding_box,
    compute_distance_map,
    compute_median_colour,
    dilate_mask,
    find_dominant_colour,
    label_components,
    to_slices,
)
from screenlens_services.generator.codegen.style.node_insertion import insert_sibling
from screenlens_services.generator.writing_systems import Direction

INDICATOR_ROLE_BY_KIND: dict[str, Role] = {
    "checkbox": "checkbox",
    "radio_button": "radio",
    "switch": "switch",
}
DEFAULT_ACCENT_COLOUR: Colour = (25, 103, 210)
_FOREGROUND_THRESHOLD = 24


def add_label(view: IrView, box: PixelBox) -> IrView:
    """Move the text of `view` into a new child at `box`, and return that child."""
    label = IrView("text", "", box, text=view.text)
    view.text = ""
    add_child(view, label)
    return label


def add_child(view: IrView, child: IrView) -> None:
    """Insert `child` among the children of `view`, or else stack it on top of them."""
    if view.flow == "grid" or not insert_sibling(view, child):
        content = IrView("box", "", view.box, view.flow, view.children, columns=view.columns)
        view.flow, view.children = "stack", [content, child]


def find_free_span(view: IrView, box: PixelBox) -> PixelBox:
    """Return the widest horizontal span of `box` that no child of `view` occupies.

    If that is at most a quarter of the width, return `box`.
    """
    spans, start = [], box.left
    for child in sorted(view.children, key=lambda child: child.box.left):
        spans.append((start, child.box.left))
        start = max(start, child.box.right)
    left, right = max([*spans, (start, box.right)], key=lambda pair: pair[1] - pair[0])
    return (
        PixelBox.from_edges((left, box.top, right, box.bottom))
        if right - left > box.width / 4
        else box
    )


def find_label_box(view: IrView, canvas: ExtractionCanvas) -> PixelBox:
    """Return the bounding box of a control's glyphs, or its free span if none is found."""
    box = find_free_span(view, view.box).clamp_to(canvas.box)
    distances = canvas.compute_distances(
        box, find_dominant_colour(canvas.sample_visible_pixels(box))[0]
    )
    labels, edges = label_components(distances > max(_FOREGROUND_THRESHOLD, distances.max() // 3))
    width, height = (edges[:, 2:] - edges[:, :2]).T
    is_glyph = (
        (height < box.height) & (width < 6 * height) & (width < 0.8 * box.width) & (height > 2)
    )
    is_glyph[0] = False
    return (
        compute_bounding_box(is_glyph[labels]).translate(box.left, box.top)
        if is_glyph.any()
        else box
    )


def convert_icon_to_indicator(view: IrView) -> IrView | None:
    """Make a choice's only icon its indicator, and return it. None if it has no such icon."""
    icons = [child for child in view.children if child.role == "picture"]
    if len(icons) != 1 or icons[0].kind != "icon":
        return None
    icons[0].role = INDICATOR_ROLE_BY_KIND[view.kind]
    return icons[0]


def extract_indicator(view: IrView, canvas: ExtractionCanvas, direction: Direction) -> None:
    """Locate the checkbox, radio button or switch of a choice, and set its state and colour."""
    window = canvas.expand_box(view.box, canvas.to_pixels(14), canvas.to_pixels(6))
    background, _ = find_dominant_colour(canvas.sample_visible_pixels(window))
    role = INDICATOR_ROLE_BY_KIND[view.kind]
    indicator = convert_icon_to_indicator(view)
    if not indicator:
        distances = canvas.compute_distances(window, background)
        _, edges = label_components(
            dilate_mask(distances > max(_FOREGROUND_THRESHOLD // 2, distances.max() // 5), 1, 1)
        )
        component_boxes = [
            PixelBox(*component).expand(-1, -1).translate(*window[:2])
            for component in edges[1:200].tolist()
        ]
        min_aspect_ratio, max_aspect_ratio = (1.2, 3) if role == "switch" else (0.7, 1.4)
        candidates = [
            candidate
            for candidate in component_boxes
            if min_aspect_ratio <= candidate.width / candidate.height <= max_aspect_ratio
        ]
        box = max(
            candidates,
            key=lambda candidate: candidate.area * candidate.compute_fraction_inside(view.box),
            default=None,
        )
        if not box or box.height < canvas.to_pixels(7):
            box = estimate_indicator_box(view, canvas.to_pixels(20))
        add_child(view, indicator := IrView(role, "", box.clamp_to(canvas.box)))
    box = indicator.box
    accent_colour = _estimate_accent_colour(canvas, box, background)
    if view.has_visible_states:
        indicator.value = view.has_state("checked")
    elif role == "switch":
        column_energies = (canvas.compute_distances(box, background).astype(int) ** 2).sum(axis=0)
        left, right = (half.sum() for half in np.array_split(column_energies, 2))
        start, end = (right, left) if direction == "rtl" else (left, right)
        indicator.value = _is_saturated(accent_colour) or bool(end > 1.5 * start)
    else:
        centre = box.expand(-0.3 * box.width, -0.3 * box.height).clamp_to(box)
        indicator.value = bool(
            (canvas.compute_distances(centre, background) > 2 * _FOREGROUND_THRESHOLD).mean() > 0.2
        )
    indicator.surface = Surface(accent_colour if indicator.value else DEFAULT_ACCENT_COLOUR)
    canvas.mark_occluded(canvas.expand_box(box, 2, 2))


def estimate_indicator_box(view: IrView, max_height: int) -> PixelBox:
    """Return a default indicator box: at the left of the choice, unless its caption is there."""
    box = view.box
    height = min(box.height, max_height)
    width = min(box.width, round(height * (1.8 if view.kind == "switch" else 1)))
    free_span = find_free_span(view, box)
    left = box.right - width if free_span.left > box.left else box.left
    top = round(box.get_centre(Y_AXIS) - height / 2)
    return PixelBox.from_edges((left, top, left + width, top + height))


def extract_slider(view: IrView, canvas: ExtractionCanvas) -> None:
    """Set a slider's value from the position of its thumb, and set its accent colour."""
    box = view.box
    background, _ = find_dominant_colour(
        canvas.sample_visible_pixels(canvas.expand_box(box, 0, box.height / 2))
    )
    thickness = (canvas.compute_distances(box, background) > _FOREGROUND_THRESHOLD).sum(axis=0)
    view.value = float(np.flatnonzero(thickness == thickness.max()).mean()) / box.width
    view.surface = Surface(_estimate_accent_colour(canvas, box, background))
    canvas.mark_occluded(canvas.expand_box(box, 2, 2))


def make_editable(field: IrView, unit: float) -> None:
    """Convert the last text of `field` to a dropdown's selection or to the hint of a text entry.

    A field without text gets an empty one. `unit` is the number of length units in one dp.
    """
    texts = [
        (view, child) for view in field.walk() for child in view.children if child.role == "text"
    ]
    if any(view.role in ("field", "entry") for view in field.walk() if view is not field):
        return
    inset = min(round(8 * unit), field.box.width // 8)
    if not texts:
        box = find_free_span(field, field.box).expand(-inset, -field.box.height / 5)
        size = min(box.height / 1.2, 16 * unit)
        is_dark = sum(field.surface.fill or (255, 255, 255)) < 384
        input_view = IrView("select" if field.kind == "dropdown" else "entry", "", box)
        input_view.typography = Typography((255, 255, 255) if is_dark else (32, 33, 36), size, box)
        add_child(field, input_view)
        return
    parent, text = max(texts, key=lambda pair: (pair[1].box.top // (8 * unit), pair[1].box.width))
    if field.kind == "dropdown":
        text.role = "select"
        return
    right_neighbour_edges = [
        view.box.left
        for view in field.walk()
        if not view.children
        and view.box.get_centre(X_AXIS) > text.box.right
        and view.box.compute_overlap(text.box, Y_AXIS)
    ]
    right = max(text.box.right, min([field.box.right, *right_neighbour_edges]) - inset)
    entry = IrView("entry", "", text.box._replace(right=right), "stack", [text])
    if field.kind == "text_area" and text is parent.children[-1] and parent is field:
        entry.box = entry.box._replace(bottom=max(text.box.bottom, field.box.bottom - inset))
    parent.children[parent.children.index(text)] = entry


def _is_saturated(colour: Colour) -> bool:
    return max(colour) - min(colour) > 48


def _estimate_accent_colour(canvas: ExtractionCanvas, box: PixelBox, background: Colour) -> Colour:
    rows = canvas.pixels[to_slices(box)].reshape(-1, 3)
    strength = compute_distance_map(rows, background) + 2 * np.ptp(rows, axis=1).astype(int)
    return compute_median_colour(rows[strength >= 0.8 * strength.max()])
