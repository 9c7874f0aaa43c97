"""Estimates the colours, stroke width and font size of text from its pixels."""

import re
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from screenlens_services.generator.codegen import font_metrics
from screenlens_services.imaging.pixels import Pixels

Colour = tuple[float, float, float]
_Plane = NDArray[np.float32]

_LUMA_WEIGHTS = np.array([0.299, 0.587, 0.114], np.float32)
_MIN_CONTRAST = 5
"""In 8-bit intensity levels."""
_MAX_PIXELS = 250_000
_ASCENDER_PATTERN, _DESCENDER_PATTERN = re.compile(r"[A-Z0-9bdfhkli]"), re.compile(r"[gjpqy]")
_TABULATED_SCRIPT_PATTERN = re.compile(r"[\u0386-\u06ff\u0900-\u097f\u0e01-\u0e4e\u1ea0-\u1ef9]")
"""Greek, Cyrillic, Hebrew, Arabic, Devanagari, Thai and Vietnamese."""


@dataclass(frozen=True)
class TextStyle:
    """The measured appearance of text. Colours are RGB from 0 to 255, and sizes are in pixels."""

    background: Colour
    foreground: Colour
    max_contrast_foreground: Colour
    """Upper bound of `foreground`: strokes about one pixel wide never reach their full colour."""
    stroke_width: float
    font_size: float


class NonUniformBackground:
    """The result of `measure_text_style` when the background is not a single colour."""


def measure_text_style(crop: Pixels, text: str) -> TextStyle | NonUniformBackground | None:
    """Measure the text in `crop`.

    Args:
        crop: RGB image of the text, shape (height, width, 3), uint8. A large crop is truncated to
            its top rows.
        text: The recognised text, whose line count and letters determine the font size.

    Returns:
        The style, `NonUniformBackground`, or None if `crop` is too small or contains no text.
    """
    crop = crop[: max(40, _MAX_PIXELS // max(1, crop.shape[1]))]
    if min(crop.shape[:2]) < 4:
        return None
    background = _estimate_background(crop)
    difference = crop - background
    # JPEG and subpixel anti-aliasing blur a stroke's hue, but preserve its sum and its luma.
    hue = difference.mean(axis=(0, 1))
    weights = (
        _LUMA_WEIGHTS
        if abs(hue @ _LUMA_WEIGHTS) > 0.3 * np.abs(hue).max()
        else hue / (np.abs(hue).sum() + 1e-6)
    )
    contrast: _Plane = difference @ weights * np.sign(hue @ weights)
    peak = float(np.quantile(contrast, 0.995))
    if peak < _MIN_CONTRAST:
        return NonUniformBackground() if np.abs(difference).max() > 8 * _MIN_CONTRAST else None
    foreground_mask = contrast > peak / 2
    dilated_mask = cv2.dilate(foreground_mask.view(np.uint8), np.ones((5, 5), np.uint8)) > 0
    if _is_background_non_uniform(
        np.abs(difference @ _LUMA_WEIGHTS), contrast, foreground_mask, dilated_mask, peak
    ):
        return NonUniformBackground()

    stroke_contrast = _estimate_stroke_contrast(contrast, foreground_mask)
    coverage = (contrast / stroke_contrast).clip(0, 1) * dilated_mask
    perimeter = np.hypot(np.diff(coverage, axis=0)[:, :-1], np.diff(coverage, axis=1)[:-1]).sum()
    stroke_width = 2 * float(coverage.sum()) / max(float(perimeter), 1e-6)
    hue = difference[dilated_mask].mean(axis=0)
    direction = hue / max(abs(float(hue @ weights)), 1e-6)
    max_gain = _estimate_max_contrast_gain(
        stroke_width * float(np.mean(contrast[foreground_mask] > 0.96 * stroke_contrast))
    )
    foreground, max_contrast_foreground = (
        _clip_to_gamut(background + direction * stroke_contrast * gain) for gain in (1, max_gain)
    )
    return TextStyle(
        _clip_to_gamut(background),
        foreground,
        max_contrast_foreground,
        stroke_width,
        _estimate_font_size(coverage, text),
    )


def _estimate_background(crop: Pixels) -> _Plane:
    """Return the most frequent colour. The blurred edges of the text would bias a median."""
    colours = crop.reshape(-1, 3)
    bins = (colours >> 3).astype(np.int32) @ (1024, 32, 1)
    mode = np.median(colours[bins == np.bincount(bins).argmax()], axis=0)
    border_median = np.median(np.concatenate([crop[0], crop[-1], crop[:, 0], crop[:, -1]]), axis=0)
    # Bold text can cover more pixels than any single colour of a gradient background.
    return np.asarray(
        mode if np.abs(mode - border_median).max() < 24 else border_median, np.float32
    )


def _is_background_non_uniform(
    luma_difference: _Plane,
    contrast: _Plane,
    foreground_mask: NDArray[np.bool_],
    dilated_mask: NDArray[np.bool_],
    peak_contrast: float,
) -> bool:
    border = np.concatenate([foreground_mask[0], foreground_mask[-1]])
    if dilated_mask.mean() > 0.97 or foreground_mask.mean() > 0.55 or border.mean() > 0.35:
        return True
    # JPEG ringing around strokes reaches about a tenth of their contrast.
    tolerance = 3 + 0.07 * peak_contrast
    return bool(
        np.quantile(luma_difference[~dilated_mask], 0.8) > tolerance
        or np.quantile(contrast, 0.03) < -3 * tolerance
    )


def _estimate_stroke_contrast(contrast: _Plane, foreground_mask: NDArray[np.bool_]) -> float:
    """Return the contrast at the stroke centres, ignoring compression overshoot."""
    core = cv2.erode(foreground_mask.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    if core.sum() > 0.12 * foreground_mask.sum():
        return float(np.quantile(contrast[core], 0.6))
    return float(np.quantile(contrast[foreground_mask], 0.93))


def _estimate_max_contrast_gain(plateau_width: float) -> float:
    """Return the factor by which the true contrast may exceed the measured one.

    `plateau_width` is the stroke's width in pixels at full contrast. A stroke without a plateau may
    not have reached its colour.
    """
    return float(np.interp(plateau_width, (0.24, 0.33), (1.35, 1.025)))


def _estimate_font_size(coverage: _Plane, text: str) -> float:
    """Estimate the font size from the tallest line, allowing for ascenders and descenders."""
    rows = np.diff((coverage.max(axis=1) > 0.5).astype(np.int8), prepend=0, append=0)
    bands = np.flatnonzero(rows).reshape(-1, 2)
    height = float((bands[:, 1] - bands[:, 0]).max(initial=0))
    line_count = text.count("\n") + 1
    if len(bands) < line_count:
        height = float(np.ptp(bands)) / line_count / 1.1 if len(bands) else 0
    if _TABULATED_SCRIPT_PATTERN.search(text):
        return height / max(
            font_metrics.measure_ascent(line) + font_metrics.measure_descent(line)
            for line in text.split("\n")
        )
    if re.search(r"[\u0900-\U0010ffff]", text) and not _DESCENDER_PATTERN.search(text):
        return height / 0.92
    ascent = 0.74 if _ASCENDER_PATTERN.search(text) or not text.isascii() else 0.56
    return height / (ascent + 0.21 * bool(_DESCENDER_PATTERN.search(text)))


def _clip_to_gamut(channels: _Plane) -> Colour:
    """Clip a colour to sRGB by reducing its chroma. The more reliable luma is preserved."""
    lightness = float(np.clip(channels @ _LUMA_WEIGHTS, 0, 255))
    hue = channels - channels @ _LUMA_WEIGHTS
    max_scales = np.where(hue > 0, 255 - lightness, lightness) / np.abs(hue).clip(1e-6)
    red, green, blue = (lightness + hue * min(1, max_scales.min())).round().tolist()
    return red, green, blue
