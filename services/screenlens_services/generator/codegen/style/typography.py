"""Measurement of a text's colour, size and weight, and its erasure from the canvas."""

import math

import cv2
import numpy as np

from screenlens_services.core.boxes import PixelBox
from screenlens_services.generator.codegen import font_metrics
from screenlens_services.generator.codegen.ir import Align, Colour, IrView, Typography
from screenlens_services.generator.codegen.style.canvas import (
    ExtractionCanvas,
    Mask,
    Plane,
    compute_bounding_box,
    compute_distance_map,
    compute_median_colour,
    dilate_mask,
    fill_holes,
    label_components,
    to_colour,
    to_slices,
)
from screenlens_services.imaging.pixels import Pixels

_MIN_CONTRAST = 8
_LUMA_WEIGHTS = (0.299, 0.587, 0.114)
_BOLD_AREA_RATIO = 1.13
"""The glyph area, relative to that of the regular font, from which text counts as bold."""
_ANTIALIASING_CORRECTION = 12
"""Added to the ratio after division by the squared font size: smoothing thickens thin strokes."""


def extract_typography(
    view: IrView, canvas: ExtractionCanvas, bounds: PixelBox | None = None
) -> None:
    """Set `view.typography` from the pixels of its text, and erase the text from `canvas`.

    If OCR missed most of the text, `typography` stays None, so the view is later extracted as an
    image. `bounds`, if set, limits the pixels that are examined around the text.
    """
    if bounds:
        bounds = bounds.expand(-0.15 * bounds.height, -1).clamp_to(bounds)
        view.box = view.box.clamp_to(bounds)
    line_height = view.box.height / (view.text.count("\n") + 1)
    window = canvas.expand_box(
        view.box, min(1.5 * line_height, canvas.to_pixels(32)), 0.3 * line_height + 2
    ).clamp_to(bounds or canvas.box)
    box = view.box.translate(-window.left, -window.top)
    crop = canvas.pixels[to_slices(window)]
    background, is_uniform = _estimate_background(view.box, canvas)
    contrast = (
        compute_distance_map(crop, background)
        if is_uniform
        else _compute_stroke_contrast(crop, box, line_height)
    )
    # The centre of the box is least likely to include parts of other elements.
    peak = _compute_peak_contrast(
        contrast[to_slices(box.expand(-0.1 * box.width, -0.15 * line_height).clamp_to(box))]
    )
    glyph_mask, underline_mask = _split_glyphs_and_underlines(
        contrast > max(0.4 * peak, _MIN_CONTRAST), box, line_height
    )
    if not glyph_mask.any():
        black_or_white = (0, 0, 0) if sum(background) > 384 else (255, 255, 255)
        view.typography = fit_typography(view, view.box, black_or_white)
        return

    if "\n" in view.text and _is_single_line(view.text, glyph_mask):
        view.text = view.text.replace("\n", " ")
    if "\n" not in view.text:
        glyph_mask = _remove_adjacent_symbol(view.text, glyph_mask)
    glyph_box, peak = compute_bounding_box(glyph_mask), _compute_peak_contrast(contrast[glyph_mask])
    covered_area = float(np.minimum(contrast[dilate_mask(glyph_mask, 1, 1)], peak).sum() / peak)
    size_from_width, size_from_height = _estimate_font_sizes(view.text, glyph_box, bold=False)
    if (
        size_from_width > 2.2 * size_from_height
        and covered_area > 2.5 * font_metrics.measure_glyph_area(view.text) * size_from_height**2
    ):
        return
    for link in view.links:
        slices = to_slices(link.box.clamp_to(window).translate(-window.left, -window.top))
        if glyph_mask[slices].any():
            link.colour = _estimate_text_colour(
                crop[slices],
                contrast[slices],
                glyph_mask[slices],
                background if is_uniform else None,
            )
    colour = _estimate_text_colour(crop, contrast, glyph_mask, background if is_uniform else None)
    weight = _estimate_font_weight(view.text, glyph_box, covered_area)
    view.typography = typography = fit_typography(
        view, glyph_box.translate(*window[:2]), colour, weight
    )
    typography.align = _detect_alignment(glyph_mask[to_slices(glyph_box)], typography.line_count)
    underline = compute_bounding_box(underline_mask)
    if underline_mask.any() and abs(underline.width - glyph_box.width) < 0.5 * typography.size:
        typography.underlined, glyph_mask = True, glyph_mask | underline_mask

    canvas.erased_text_mask[to_slices(canvas.expand_box(typography.glyph_box, 1, 1))] = True
    halo = 2 + round(typography.size / 12)
    holes = (
        dilate_mask(glyph_mask, halo, halo)
        & ~dilate_mask((contrast > 0.4 * peak) & ~glyph_mask, 1, 1)
        | glyph_mask
    )
    border_pixels = crop[dilate_mask(holes, 1, 1) & ~holes]
    if (
        np.count_nonzero(compute_distance_map(border_pixels, background) <= 8)
        >= 0.85 * len(border_pixels)
        if len(border_pixels)
        else True
    ):
        crop[holes] = background
    else:
        crop[:] = fill_holes(crop, holes)


def fit_typography(
    view: IrView, glyph_box: PixelBox, colour: Colour, weight: float = 0
) -> Typography:
    """Return a typography whose font size makes `view.text` fill `glyph_box` and be no wider."""
    size_from_width, size_from_height = _estimate_font_sizes(view.text, glyph_box, weight >= 1)
    size = max(1, min(size_from_width, 1.1 * size_from_height))
    return Typography(colour, size, glyph_box, weight, line_count=view.text.count("\n") + 1)


def _estimate_font_sizes(text: str, glyph_box: PixelBox, bold: bool) -> tuple[float, float]:
    """Return the font sizes implied by the width and by the height of `glyph_box`."""
    lines = text.split("\n")
    width_em = max(font_metrics.measure_width(line, bold) for line in lines)
    height_em = (
        font_metrics.measure_ascent(lines[0])
        + font_metrics.measure_descent(lines[-1])
        + 1.1 * (len(lines) - 1)
    )
    return glyph_box.width / max(width_em - 0.08, 0.1), glyph_box.height / height_em


def _estimate_font_weight(text: str, glyph_box: PixelBox, covered_area: float) -> float:
    size_from_width, size_from_height = _estimate_font_sizes(text, glyph_box, bold=False)
    if "\n" in text:
        size_from_height = size_from_width
    regular_area = max(
        1, font_metrics.measure_glyph_area(text) * size_from_width * size_from_height
    )
    return (
        covered_area
        / regular_area
        / (_BOLD_AREA_RATIO + _ANTIALIASING_CORRECTION / size_from_height**2)
    )


def _estimate_background(box: PixelBox, canvas: ExtractionCanvas) -> tuple[Colour, bool]:
    """Return the colour behind the text in `box`, and whether the background is uniform."""
    outer_box = canvas.expand_box(box, 2, 2)
    for sample, min_fraction in (
        (canvas.get_border_pixels(outer_box), 0.75),
        (canvas.sample_visible_pixels(outer_box), 0.4),
    ):
        background = compute_median_colour(sample) if len(sample) else (255, 255, 255)
        fraction = (
            np.count_nonzero(compute_distance_map(sample, background) <= 10) / len(sample)
            if len(sample)
            else 0
        )
        # If the box is as large as its button, its border has the page's colour, so check inside.
        if (
            fraction > min_fraction
            and (canvas.compute_distances(box, background, 2) <= 24).mean() > 0.2
        ):
            return background, True
    return background, False


def _compute_stroke_contrast(crop: Pixels, box: PixelBox, line_height: float) -> Plane:
    """Return each pixel's contrast with a non-uniform background, by a top-hat filter."""
    grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)
    dark, middle, light = np.percentile(grey[to_slices(box)], (3, 50, 97))
    operation = cv2.MORPH_TOPHAT if light - middle > middle - dark else cv2.MORPH_BLACKHAT
    kernel = np.ones((min(int(line_height / 5), 20) * 2 + 3,) * 2, np.uint8)
    return np.asarray(cv2.morphologyEx(grey, operation, kernel), np.uint8)


def _compute_peak_contrast(contrasts: Plane) -> int:
    ordered = np.sort(contrasts, axis=None, kind="stable")
    return max(1, int(ordered[int(0.99 * (len(ordered) - 1))]))


def _estimate_text_colour(
    crop: Pixels, contrast: Plane, foreground_mask: Mask, background: Colour | None
) -> Colour:
    core_colour = compute_median_colour(
        crop[
            foreground_mask & (contrast >= 0.85 * _compute_peak_contrast(contrast[foreground_mask]))
        ]
    )
    if background is None:
        return core_colour
    # Compression spreads the hue of a thin stroke to nearby pixels, but preserves its luma.
    tint = np.subtract(
        cv2.mean(crop, dilate_mask(foreground_mask, 2, 2).view(np.uint8))[:3], background
    )
    tint_luma, core_luma = (
        tint @ _LUMA_WEIGHTS,
        np.subtract(core_colour, background) @ _LUMA_WEIGHTS,
    )
    if abs(core_luma) < 30 or not 0.08 < tint_luma / core_luma < 0.6:
        return core_colour
    return to_colour((background + tint * core_luma / tint_luma).clip(0, 255))


def _remove_adjacent_symbol(text: str, foreground_mask: Mask) -> Mask:
    """Remove from the mask an icon or arrow that precedes or follows the words of `text`."""
    words = _find_row_runs(
        dilate_mask(foreground_mask, int(0.12 * compute_bounding_box(foreground_mask).height), 0).T
    )
    if len(words) != len(text.split()) + 1 or any(map(font_metrics.is_wide, text)):
        return foreground_mask
    columns = np.arange(foreground_mask.shape[1])
    choices = (
        foreground_mask,
        foreground_mask & (columns >= words[1][0]),
        foreground_mask & (columns < words[-2][1]),
    )

    def compute_fit_error(candidate: Mask) -> float:
        size_from_width, size_from_height = _estimate_font_sizes(
            text, compute_bounding_box(candidate), bold=False
        )
        return abs(math.log(size_from_width / size_from_height)) + 0.08 * (
            candidate is not foreground_mask
        )

    return min(choices, key=compute_fit_error)


def _split_glyphs_and_underlines(
    foreground_mask: Mask, box: PixelBox, line_height: float
) -> tuple[Mask, Mask]:
    """Return the masks of the glyphs of the text in `box`, and of its underlines."""
    labels, edges = label_components(foreground_mask)
    left, top, right, bottom = edges.T
    width, height = right - left, bottom - top
    is_candidate = (top + bottom > 2 * box.top - 2) & (top + bottom < 2 * box.bottom + 4)
    is_candidate &= (height < len(foreground_mask)) & (width < foreground_mask.shape[1])
    is_candidate &= (height < 1.5 * line_height + 2) | (
        (width < 2 * line_height) & (height < box.height + 2)
    )
    is_candidate &= (top > 0) | (bottom > box.top + 0.3 * line_height)
    is_candidate[0] = False
    is_underline = (width > 2 * line_height) & (height < 0.2 * line_height + 1)
    inside = is_candidate & (right > box.left) & (left < box.right)
    # The detected box may clip a word, so add the components that adjoin its glyphs.
    start, end, max_gap = box.left, box.right, max(1.5, 0.16 * line_height)
    for _ in range(4):
        if (is_glyph := inside & ~is_underline).any():
            start, end = left[is_glyph].min(), right[is_glyph].max()
        inside |= (
            is_candidate
            & (right >= start - max_gap)
            & (left <= end + max_gap)
            & (height <= line_height + 1)
        )
    is_candidate = inside
    return (is_candidate & ~is_underline)[labels], (is_candidate & is_underline)[labels]


def _find_row_runs(foreground_mask: Mask) -> list[list[int]]:
    steps = np.diff(foreground_mask.any(axis=1).astype(np.int8), prepend=0, append=0)
    bands: list[list[int]] = np.flatnonzero(steps).reshape(-1, 2).tolist()
    return bands


def _is_single_line(text: str, foreground_mask: Mask) -> bool:
    """Return whether the glyphs are one line: OCR also puts newlines between side-by-side texts."""
    glyph_box = compute_bounding_box(foreground_mask)
    size = glyph_box.width / max(font_metrics.measure_width(text.replace("\n", " "), False), 0.1)
    return len(_find_row_runs(foreground_mask)) == 1 and glyph_box.height < 1.4 * size


def _detect_alignment(foreground_mask: Mask, line_count: int) -> Align:
    if line_count == 1:
        return "start"
    # Descenders may touch the next line, so use only the middle rows of each line.
    pitch = len(foreground_mask) / line_count
    rows = (
        foreground_mask[int((line_index + 0.3) * pitch) : int((line_index + 0.7) * pitch) + 1]
        for line_index in range(line_count)
    )
    lines = [compute_bounding_box(row) for row in rows if row.any()] or [
        compute_bounding_box(foreground_mask)
    ]
    raggedness: dict[Align, float] = {
        "start": np.ptp([line.left for line in lines]) - 2,
        "center": np.ptp([line.get_centre(0) for line in lines]),
        "end": np.ptp([line.right for line in lines]) + 2,
    }
    return min(raggedness, key=raggedness.__getitem__)
