"""Default styles for a paper sketch, whose colours and strokes are not part of the design."""

import statistics
from itertools import pairwise

import cv2
import numpy as np

from screenlens_services.core.boxes import X_AXIS, Y_AXIS, Insets, PixelBox
from screenlens_services.generator.codegen import font_metrics
from screenlens_services.generator.codegen.ir import Colour, ImageAsset, IrView, Surface
from screenlens_services.generator.codegen.roles import IMAGE_KINDS
from screenlens_services.generator.codegen.style.controls import (
    DEFAULT_ACCENT_COLOUR,
    INDICATOR_ROLE_BY_KIND,
    add_child,
    add_label,
    convert_icon_to_indicator,
    estimate_indicator_box,
    find_free_span,
)
from screenlens_services.generator.codegen.style.typography import fit_typography

_WHITE, _TEXT_COLOUR, _HINT_COLOUR = (255, 255, 255), (32, 33, 36), (95, 99, 104)
_LINE_COLOUR, _PANEL_COLOUR, _PLACEHOLDER_COLOUR = (189, 193, 198), (241, 243, 244), (223, 226, 230)
_BAR_KINDS = ("toolbar", "tabs", "bottom_navigation", "status_bar", "drawer")
_BORDERED_KINDS = ("card", "container", "table", "popup", "window", "chip")
_PLACEHOLDER_TEXT = (
    "Lorem ipsum dolor sit amet, consectetur adipiscing elit, sed do eiusmod tempor. "
)


def apply_default_styles(root: IrView, pixels_per_dp: float) -> None:
    """Give the views under `root` default colours, fonts, and placeholder images and text."""
    heights = [
        view.box.height / (view.text.count("\n") + 1)
        for view in root.walk()
        if view.role == "text" and any(map(str.isalnum, view.text))
    ]
    # Variation in handwriting size is unintended, so there is one body size and one heading size.
    size = (
        min(0.65 * statistics.median(heights), 22 * pixels_per_dp)
        if heights
        else 16 * pixels_per_dp
    )
    image, icon = _draw_placeholders()

    def apply_style(view: IrView, text_colour: Colour) -> None:
        line_width, radius = max(1, round(pixels_per_dp)), round(6 * pixels_per_dp)
        if view.role == "choice":
            indicator = convert_icon_to_indicator(view)
            if not indicator:
                indicator = IrView(
                    INDICATOR_ROLE_BY_KIND[view.kind],
                    "",
                    estimate_indicator_box(view, round(1.1 * size)),
                )
                add_child(view, indicator)
            indicator.surface = Surface(DEFAULT_ACCENT_COLOUR)
            indicator.value = view.has_state("checked")
            for caption in view.children:
                if caption.role == "text" and caption.box.right > indicator.box.right:
                    overlap = indicator.box.right + round(0.3 * size) - caption.box.left
                    caption.box = caption.box.translate(max(0, overlap), 0)
        if view.role == "button" and not view.children:
            view.text = view.text or ("Link" if view.kind == "link" else "Button")
        if view.text and view.role in ("button", "field", "choice", "box"):
            free_span = find_free_span(view, view.box)
            add_label(
                view, free_span.expand(-min(0.1 * free_span.width, size), -0.2 * free_span.height)
            )
        if view.kind == "link":
            text_colour = DEFAULT_ACCENT_COLOUR
        if view.role == "text":
            _set_typography(view, text_colour, size * (1.4 if view.kind == "heading" else 1))
        elif view.role == "picture" and view.kind != "status_bar":
            is_icon = view.kind in ("icon", "rating", "page_indicator")
            view.surface = Surface(image=icon) if is_icon else Surface(_PLACEHOLDER_COLOUR, image)
        elif view.role == "divider":
            is_horizontal = view.box.width >= view.box.height
            before, odd = divmod(max(0, min(view.box.width, view.box.height) - line_width), 2)
            after = before + odd
            view.spacing.padding = (
                Insets(0, before, 0, after) if is_horizontal else Insets(before, 0, after)
            )
            view.surface = Surface(_LINE_COLOUR)
        elif view.role == "slider":
            view.surface, view.value = Surface(DEFAULT_ACCENT_COLOUR), 0.5
        elif view.kind in ("button", "icon_text_button"):
            view.surface, text_colour = Surface(DEFAULT_ACCENT_COLOUR, radius=radius), _WHITE
            _align_button_label(view)
        elif view.kind == "table" and not view.children:
            view.role, view.surface = (
                "picture",
                Surface(image=_draw_placeholder_table(view.box, pixels_per_dp)),
            )
        elif view.role == "field" or view.kind in _BORDERED_KINDS:
            view.surface = Surface(_WHITE, None, _LINE_COLOUR, line_width, radius=radius)
            text_colour = _HINT_COLOUR if view.role == "field" else _TEXT_COLOUR
        elif view.role in ("box", "picture") and view.kind in (*_BAR_KINDS, *IMAGE_KINDS):
            view.role, text_colour = "box", _TEXT_COLOUR
            view.surface = Surface(
                _PANEL_COLOUR if view.kind in _BAR_KINDS else _PLACEHOLDER_COLOUR
            )
        for child in view.children:
            apply_style(child, text_colour)

    for view in root.walk():
        _align_siblings(view)
    apply_style(root, _TEXT_COLOUR)
    root.surface = Surface(_WHITE)


def _align_button_label(button: IrView) -> None:
    if len(button.children) == 1 and (label := button.children[0]).role == "text":
        shift = (
            round(button.box.get_centre(axis) - label.box.get_centre(axis))
            for axis in (X_AXIS, Y_AXIS)
        )
        label.box = label.box.translate(*shift)


def _set_typography(view: IrView, text_colour: Colour, font_size: float) -> None:
    box = view.box
    if not any(map(str.isalnum, view.text)):
        line_count = max(1, int(box.height / (1.5 * font_size))) if view.kind == "paragraph" else 1
        view.text = _generate_placeholder_text(box.width / font_size, line_count)
    typography = view.typography = fit_typography(view, box, text_colour, view.kind == "heading")
    typography.size = min(typography.size, font_size)
    typography.underlined = view.kind == "link"
    lines = view.text.split("\n")
    height = min(box.height, typography.size * (1.4 * (len(lines) - 1) + 0.9))
    top = box.top if len(lines) > 1 else box.get_centre(Y_AXIS) - height / 2
    width = typography.size * max(
        font_metrics.measure_width(line, typography.bold) for line in lines
    )
    left = box.get_centre(X_AXIS) - width / 2 if text_colour == _WHITE else box.left
    typography.glyph_box = PixelBox.from_edges((left, top, left + width, top + height))


def _generate_placeholder_text(width_em: float, line_count: int) -> str:
    """Generate lorem ipsum that fills `line_count` lines of `width_em`, to replace a scribble."""
    words, lines, word_count = _PLACEHOLDER_TEXT.split(), [], 0
    for _ in range(min(line_count, 40)):
        line: list[str] = []
        while (
            not line
            or font_metrics.measure_width(" ".join([*line, words[word_count % len(words)]]), False)
            < width_em
        ):
            line.append(words[word_count % len(words)])
            word_count += 1
            if len(line) == 40:
                break
        lines.append(" ".join(line))
    return "\n".join(lines)


def _draw_placeholder_table(box: PixelBox, unit: float) -> ImageAsset:
    pixels = np.full((box.height, box.width, 3), _WHITE, np.uint8)
    rows = np.linspace(0, box.height - 1, 2 + int(box.height / (32 * unit))).astype(int)
    columns = np.linspace(0, box.width - 1, 3 + int(box.width / (120 * unit))).astype(int)
    pixels[: rows[1]] = _PANEL_COLOUR
    pixels[rows] = pixels[:, columns] = _LINE_COLOUR
    return ImageAsset(pixels, "table")


def _align_siblings(parent: IrView) -> None:
    """Align consecutive children that were drawn almost in line."""
    for before, view in pairwise(parent.children if parent.flow in ("row", "column") else []):
        x_offset, y_offset = (
            before.box.left - view.box.left,
            before.box.get_centre(Y_AXIS) - view.box.get_centre(Y_AXIS),
        )
        parts = list(view.walk())
        if parent.flow == "column" and abs(x_offset) < 0.15 * min(part.box.width for part in parts):
            shift = x_offset, 0
        elif parent.flow == "row" and abs(y_offset) < 0.15 * min(part.box.height for part in parts):
            shift = 0, round(y_offset)
        else:
            continue
        for part in parts:
            part.box = part.box.translate(*shift)


def _draw_placeholders() -> tuple[ImageAsset, ImageAsset]:
    image, icon = np.zeros((2, 192, 192), np.uint8)
    hills = np.array([(56, 124), (84, 88), (102, 110), (114, 98), (136, 124)])
    cv2.fillPoly(image, [hills], (255,), cv2.LINE_AA)
    cv2.circle(image, (118, 74), 9, (255,), -1, cv2.LINE_AA)
    cv2.circle(icon, (96, 96), 64, (255,), 16, cv2.LINE_AA)
    grey = np.full((192, 192, 3), 154, np.uint8)
    return ImageAsset(np.dstack([grey, image]), "placeholder"), ImageAsset(
        np.dstack([grey, icon]), "icon"
    )
