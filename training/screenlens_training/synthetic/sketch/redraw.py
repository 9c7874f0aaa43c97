"""Redraw a generated screen as a sketch, omitting the details that a person would omit."""

import math
from dataclasses import replace
from statistics import median

from screenlens_services.core.boxes import (
    Box,
    compute_area,
    compute_intersection,
    compute_union_box,
)
from screenlens_services.core.kinds import DEVICE_SCREEN, TEXT_KINDS
from screenlens_training.labels.element_trees import AnnotatedScreen, ElementNode
from screenlens_training.synthetic.sketch import element_variants, elements
from screenlens_training.synthetic.sketch.icons import draw_icon
from screenlens_training.synthetic.sketch.parts import SketchPart
from screenlens_training.synthetic.sketch.pen import SketchPen
from screenlens_training.synthetic.sketch.strokes import inset_box
from screenlens_training.synthetic.sketch.words import sample_phrase

_OUTLINED_KINDS = ("container", "card", "toolbar", "tabs", "bottom_navigation", "drawer", "popup")
_GROUP_KINDS = ("", "list", "table", "image", "background_image", "divider", *_OUTLINED_KINDS)
_CHOICE_KINDS = ("checkbox", "radio_button")
_SKETCH_KINDS = {
    **dict.fromkeys(("menu_item", "tab", "list_item", "table_cell", "window", DEVICE_SCREEN), ""),
    **dict.fromkeys(("chart", "map"), "image"),
    "chip": "button",
}
"""Replacements for the kinds that sketches do not label. An empty kind only groups its children."""
_MIN_ELEMENTS, _MAX_ELEMENTS = 7, 60


def draw_screen(pen: SketchPen, screen: AnnotatedScreen) -> SketchPart | None:
    """Return a sketch of `screen`, or None if it has no text or too few or too many elements."""
    if not screen.lines:
        return None
    sketcher = _ScreenSketcher(pen, screen)
    overlays = [node for node in screen.root.walk() if node.kind in ("popup", "drawer")]
    # Strokes cannot occlude anything, so omit the content behind a dialog or drawer.
    drawing = sketcher.draw_node(overlays[-1] if overlays else screen.root)
    if not drawing or not _MIN_ELEMENTS <= sketcher.element_count <= _MAX_ELEMENTS:
        return None
    if pen.sample_bool(0.3):
        return drawing
    left, top, right, bottom = box = compute_union_box([sketcher.window, drawing.box])
    strokes = pen.draw_rectangle(box)
    if screen.style == "mobile" and pen.sample_bool(0.4):
        middle = (left + right) / 2
        strokes += pen.draw_rectangle(
            (left - 1, top - 3, right + 1, bottom + 3.4), corner_radius=2.5
        )
        strokes += pen.draw_line((middle - 2, top - 1.5), (middle + 2, top - 1.5))
        strokes += pen.draw_ellipse((middle - 1, bottom + 0.7, middle + 1, bottom + 2.7))
    elif screen.style == "web" and pen.sample_bool(0.6):
        strokes += pen.draw_path([(left, top), (left, top - 2), (right, top - 2), (right, top)])
        for x in (left + 1, left + 2.3, left + 3.6):
            strokes += pen.draw_ellipse((x, top - 1.4, x + 0.8, top - 0.6))
    return SketchPart("", strokes, [drawing])


class _ScreenSketcher:
    """Converter of the nodes within a random crop (`window`) of a screen to sketch parts."""

    def __init__(self, pen: SketchPen, screen: AnnotatedScreen) -> None:
        self.pen = pen
        self.element_count = 0
        self._y_unit = median(line.box[3] - line.box[1] for line in screen.lines)
        # Handwriting is wider than printed text.
        self._x_unit = self._y_unit / pen.rng.uniform(1.05, 1.3)
        self._lines = [(self._to_sketch_units(line.box), line.text) for line in screen.lines]
        # Wireframes replace some text with bars, which have no text lines. Generate text for them.
        for node in screen.root.walk():
            box = self._to_sketch_units(node.box)
            if node.kind in TEXT_KINDS and compute_area(box) and not self._find_lines_in_box(box):
                self._lines.append((box, sample_phrase(pen.rng, "prose")))
        _, _, width, height = self._to_sketch_units((0, 0, screen.width, screen.height))
        max_width = pen.rng.uniform(38, 56)
        max_height = max_width if screen.style == "mobile" else 0.7 * max_width
        left = max(0, width - max_width) * pen.rng.choice((0, 0.5, 0.5, 1))
        top = max(0, height - max_height) * pen.rng.choice((0, 0, 0, 1))
        self.window = (left, top, min(width, left + max_width), min(height, top + max_height))

    def draw_node(self, node: ElementNode) -> SketchPart | None:
        """Return the sketch of `node` and its descendants, or None if it is omitted."""
        node = replace(node, kind=_SKETCH_KINDS.get(node.kind, node.kind))
        full_box = self._to_sketch_units(node.box)
        box = compute_intersection(full_box, self.window)
        cropped = compute_area(box) < 0.9 * compute_area(full_box)
        if node.kind == "status_bar" or not compute_area(box):
            return None
        if cropped and node.kind not in (*_GROUP_KINDS, *TEXT_KINDS):
            return None
        part = (
            self._draw_group(node, box)
            if node.kind in _GROUP_KINDS
            else self._draw_element(node, box)
        )
        self.element_count += bool(part and node.kind)
        return part

    def _draw_group(self, node: ElementNode, box: Box) -> SketchPart | None:
        pen, width, height = self.pen, box[2] - box[0], box[3] - box[1]
        if node.kind == "divider":
            return (
                SketchPart("divider", element_variants.draw_divider(pen, box))
                if max(width, height) > 6
                else None
            )
        if node.kind == "table":
            return (
                elements.draw_table(pen, width, height).align_in_box(box)
                if min(width, height) > 4
                else None
            )
        members = node.children
        if node.kind == "bottom_navigation":
            # Real sketches have no outline around each destination.
            members = tuple(
                descendant for descendant in node.walk() if descendant.kind in ("icon", "text")
            )
        children = _attach_captions(
            [part for member in members if (part := self.draw_node(member))]
        )
        if node.kind == "image" and min(width, height) > 1.3:
            return SketchPart("image", element_variants.draw_image(pen, box), children)
        if all(child.kind == "divider" for child in children):
            return None
        if node.kind in _OUTLINED_KINDS:
            corner_radius = 0.7 * (
                node.kind in ("card", "popup") and pen.get_style_parameter("cards") < 0.5
            )
            strokes = pen.draw_rectangle(_expand_to_enclose(box, children), corner_radius)
            return SketchPart(node.kind, strokes, children, node.type)
        kind = "list" if node.kind == "list" and len(children) > 1 else ""
        return SketchPart(kind, [], children, node.type)

    def _draw_element(self, node: ElementNode, box: Box) -> SketchPart | None:
        pen, kind = self.pen, node.kind
        width, height = box[2] - box[0], box[3] - box[1]
        if kind in TEXT_KINDS:
            return self._draw_text(kind, box)
        if kind == "icon":
            return (
                draw_icon(pen, element_variants.fit_square(box), node.icon)
                if min(width, height) > 0.7
                else None
            )
        if kind == "icon_button":
            button_box = _expand_to_enclose(
                element_variants.fit_square(box, scale=0.9), [], min_size=2
            )
            name = next((child.icon for child in node.walk() if child.icon), "")
            return SketchPart(
                kind,
                pen.draw_ellipse(button_box),
                [draw_icon(pen, inset_box(button_box, 0.24, 0.24), name)],
            )
        if kind == "date_picker" and height > 7:
            return elements.draw_calendar(pen, width, height).align_in_box(box)
        if kind in ("link", *_CHOICE_KINDS):
            text_part = self._draw_text("text", box)
            if kind == "link":
                return text_part and elements.add_underline(pen, text_part)
            x_align = 1 if text_part and text_part.box[0] - box[0] < 0.8 else 0
            indicator = elements.DRAW_FUNCTIONS[kind](
                pen, element_variants.fit_square(box, x_align, min(1, 1.3 / height))
            )
            return SketchPart(
                kind,
                indicator,
                [text_part] if text_part else [],
                "row",
                text_part.text if text_part else "",
            )
        if kind in ("switch", "slider", "rating", "page_indicator", "video"):
            drawn_height = height if kind == "video" else min(max(height, 0.6), 1.6)
            return elements.draw_element(pen, kind, width, drawn_height).align_in_box(box)
        return self._draw_framed_control(node, box)

    def _draw_framed_control(self, node: ElementNode, box: Box) -> SketchPart | None:
        pen, kind = self.pen, node.kind
        # The arrow or calendar icon occupies a square on the right.
        has_indicator = kind in ("dropdown", "date_picker", "stepper")
        text_box = (box[0], box[1], box[2] - has_indicator * (box[3] - box[1]), box[3])
        blank = (
            kind in ("input_field", "text_area") and pen.get_style_parameter("blank fields") < 0.6
        )
        text_part = None if blank else self._draw_text("text", box, text_box[2] - 0.2)
        if not text_part and kind in ("button", "icon_text_button"):
            return None
        children = [text_part] if text_part else []
        if kind in ("icon_text_button", "input_field"):
            icons = [self.draw_node(child) for child in node.walk() if child.kind == "icon"]
            children = [*filter(None, icons), *children]
        strokes = elements.DRAW_FUNCTIONS[kind](pen, _expand_to_enclose(box, children))
        return SketchPart(kind, strokes, children, "row", text_part.text if text_part else "")

    def _draw_text(self, kind: str, box: Box, right: float = math.inf) -> SketchPart | None:
        pen, right = self.pen, min(right, self.window[2])
        lines = [
            (visible_box, text)
            for line_box, text in self._find_lines_in_box(box)
            if compute_area(
                visible_box := compute_intersection(
                    line_box, (*self.window[:2], right, self.window[3])
                )
            )
            > 0.2
        ]
        if not lines:
            return None
        is_tall = box[3] - box[1] > 1.8
        if (
            kind == "paragraph"
            and is_tall
            and (len(lines) == 1 or pen.get_style_parameter("prose") > 0.3)
        ):
            return SketchPart(
                kind,
                element_variants.draw_paragraph_lines(
                    pen, inset_box(compute_union_box([line_box for line_box, _ in lines]), 0, 0.08)
                ),
            )
        line_parts = [self._draw_text_line(kind, *line) for line in lines]
        if len(line_parts) == 1:
            return line_parts[0].with_kind("text" if kind == "paragraph" else kind)
        text = " ".join(line.text for line in line_parts).strip()
        return SketchPart(kind, [], [line.with_kind("") for line in line_parts], "column", text)

    def _draw_text_line(self, kind: str, box: Box, text: str) -> SketchPart:
        pen, width = self.pen, box[2] - box[0]
        if (
            kind != "heading"
            and width > 4
            and pen.get_style_parameter("squiggles") < 0.25
            and pen.sample_bool(0.7)
        ):
            return SketchPart("text", pen.draw_squiggle(inset_box(box, 0, 0.22)))
        text = "".join(letter for letter in text if " " <= letter <= "~").strip()
        if not any(letter.isalnum() for letter in text):
            text = sample_phrase(pen.rng, "label")
        size = min(max(box[3] - box[1], 1.25 if kind == "heading" else 0.95), 2.2)
        return pen.write_text(text, size, max(width, 0.8)).align_in_box(box, 0)

    def _find_lines_in_box(self, box: Box) -> list[tuple[Box, str]]:
        return [
            (line_box, text)
            for line_box, text in self._lines
            if compute_area(compute_intersection(line_box, box)) > compute_area(line_box) / 2
        ]

    def _to_sketch_units(self, box: Box) -> Box:
        x_unit, y_unit = self._x_unit, self._y_unit
        return box[0] / x_unit, box[1] / y_unit, box[2] / x_unit, box[3] / y_unit


def _attach_captions(parts: list[SketchPart]) -> list[SketchPart]:
    """Merge each checkbox or radio button with the adjacent text, as sketch labels do."""
    merged_parts: list[SketchPart] = []
    for part in parts:
        pair = sorted([*merged_parts[-1:], part], key=lambda candidate: candidate.kind == "text")
        indicator, text_part = pair[0], pair[-1]
        if indicator.kind in _CHOICE_KINDS and not indicator.children and text_part.kind == "text":
            left, top, right, bottom = compute_union_box([indicator.box, text_part.box])
            is_same_line = bottom - top < 0.85 * (indicator.height + text_part.height)
            if is_same_line and right - left < indicator.width + text_part.width + 2.5:
                merged_parts[-1] = replace(indicator, children=[text_part], text=text_part.text)
                continue
        merged_parts.append(part)
    return merged_parts


def _expand_to_enclose(box: Box, parts: list[SketchPart], min_size: float = 0) -> Box:
    """Return `box` expanded to enclose `parts` with a margin, with sides of at least `min_size`."""
    x, y, half = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2, min_size / 2
    inner = [part.box for part in parts]
    margins = [(b[0] - 0.3, b[1] - 0.25, b[2] + 0.3, b[3] + 0.25) for b in inner]
    return compute_union_box([box, (x - half, y - half, x + half, y + half), *margins])
