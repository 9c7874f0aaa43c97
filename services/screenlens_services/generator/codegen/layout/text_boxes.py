"""Computes the box that a text occupies when it is rendered."""

import math
import re
from itertools import pairwise

from screenlens_services.core.boxes import X_AXIS, Insets, PixelBox
from screenlens_services.generator.codegen import font_metrics
from screenlens_services.generator.codegen.ir import IrView
from screenlens_services.generator.writing_systems import HANGUL_PATTERN

_WIDTH_TOLERANCE_FACTOR = 1.04
"""Extra width for fonts that are wider than Arial."""
_MIN_IOU = 0.6
_THAI_PAIR = re.compile("[\u0e01-\u0e4e]{2}")
_THAI_WORD_LENGTH = 6


def fit_text_box(view: IrView, parent: IrView, screen: PixelBox) -> None:
    """Set the box, line height and width mode of a text so that it renders at the original glyphs.

    `view` must have a typography. Its font size is reduced if it would be wider than `screen`.
    """
    typography = view.typography
    assert typography
    if not view.text:
        typography.line_height = view.box.height
        return
    lines, glyph_box, box = view.text.split("\n"), typography.glyph_box, view.box
    box = box.clamp_to(parent.box) if parent.surface.is_painted else box
    width_em = max(max(font_metrics.measure_width(line, typography.bold) for line in lines), 0.1)
    size = typography.size = min(
        typography.size, math.floor(20 * screen.width / _WIDTH_TOLERANCE_FACTOR / width_em) / 20
    )
    first_baseline = glyph_box.top + font_metrics.measure_ascent(lines[0]) * size
    last_baseline = glyph_box.bottom - font_metrics.measure_descent(lines[-1]) * size
    if len(lines) > 1:
        pitch = min(max((last_baseline - first_baseline) / (len(lines) - 1), size), 2.5 * size)
        typography.line_height = max(1, round(pitch))
    else:
        typography.line_height = math.ceil(font_metrics.MIN_LINE_HEIGHT_EM * size)
        if box.height > 1.15 * typography.line_height:
            typography.line_height = round(1.4 * size) or 1
    height = typography.line_height * len(lines)
    top = round(
        (first_baseline + last_baseline - height) / 2 - font_metrics.BASELINE_TO_CENTRE_EM * size
    )

    wraps_content = len(lines) == 1
    is_short = width_em * size < (0.25 if " " in view.text else 0.5) * screen.width
    width = (
        round(width_em * size)
        if wraps_content and is_short
        else math.ceil(width_em * size * _WIDTH_TOLERANCE_FACTOR)
    )
    left = {
        "start": glyph_box.left - round(0.05 * size),
        "center": round(glyph_box.get_centre(X_AXIS) - width / 2),
        "end": glyph_box.right - width,
    }[typography.align]
    if wraps_content and abs(glyph_box.get_centre(X_AXIS) - screen.get_centre(X_AXIS)) < 0.3 * size:
        left = round(screen.get_centre(X_AXIS) - width / 2)
    left, top = max(0, min(left, screen.right - width)), max(screen.top, top)
    view.box = rendered_box = PixelBox.from_edges((left, top, left + width, top + height))
    if rendered_box.compute_iou(box) < _MIN_IOU and box.area > rendered_box.area:
        # The detected box is a block that is much larger than its text.
        view.box, wraps_content = PixelBox.from_union((box, rendered_box)), False
        insets = view.box.compute_insets(rendered_box)
        view.spacing.padding = Insets(0, insets.top, 0, insets.bottom)
        if abs(insets.left - insets.right) < 0.25 * (insets.left + insets.right):
            typography.align = "center"
        elif insets.left < 0.3 * view.box.width:
            view.box = view.box._replace(left=rendered_box.left)
        else:
            typography.align = "end"
            view.box = view.box._replace(right=rendered_box.right)
    view.spacing.width = "hug" if wraps_content else "fixed"
    view.spacing.rigid = wraps_content and is_short
    view.text = _remove_soft_breaks(lines, width_em, typography.bold)
    typography.line_count = len(lines)


def _remove_soft_breaks(lines: list[str], width_em: float, bold: bool) -> str:
    """Join `lines`, keeping only the hard breaks: those where the next word would have fitted."""
    parts = [lines[0]]
    for previous_line, line in pairwise(lines):
        boundary = previous_line[-1] + line[0]
        # Korean is full-width, but has spaces between its words.
        is_cjk_break = all(map(font_metrics.is_wide, boundary)) and not HANGUL_PATTERN.search(
            boundary
        )
        is_unspaced = is_cjk_break or bool(_THAI_PAIR.match(boundary))
        word = (
            line[: 2 if is_cjk_break else _THAI_WORD_LENGTH] if is_unspaced else line.split(" ")[0]
        )
        if (
            font_metrics.measure_width(f"{previous_line} {word}", bold)
            < _WIDTH_TOLERANCE_FACTOR * width_em
        ):
            parts.append("\n")
        elif not is_unspaced and not (previous_line[-1] == "-" and previous_line[-2:-1].isalpha()):
            parts.append(" ")
        parts.append(line)
    return "".join(parts)
