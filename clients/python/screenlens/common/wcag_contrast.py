"""The WCAG contrast ratio of two sRGB colours, and the audit's low-contrast finding."""

from collections.abc import Sequence

from screenlens.common.accessibility_rules import LOW_CONTRAST, quote_label
from screenlens.v1.common_pb2 import Finding

RgbColour = Sequence[float]
"""Red, green and blue, from 0 to 255."""

MIN_NORMAL_TEXT_RATIO, MIN_LARGE_TEXT_RATIO = 4.5, 3.0
LARGE_TEXT_SP, LARGE_BOLD_TEXT_SP = 18, 14


def compute_contrast_ratio(foreground: RgbColour, background: RgbColour) -> float:
    """Return the WCAG contrast ratio, from 1 to 21."""
    darker, lighter = sorted((_compute_luminance(foreground), _compute_luminance(background)))
    return (lighter + 0.05) / (darker + 0.05)


def check_contrast(
    text: str, foreground: RgbColour, background: RgbColour, is_large: bool
) -> Finding | None:
    """Return a finding if the contrast is below the WCAG AA minimum, and otherwise None.

    The caller sets the finding's location.

    Args:
        text: The text, which the message quotes.
        foreground: The text's colour.
        background: The colour behind it.
        is_large: Whether it is large text, whose minimum is 3:1 instead of 4.5:1.
    """
    min_ratio = MIN_LARGE_TEXT_RATIO if is_large else MIN_NORMAL_TEXT_RATIO
    if compute_contrast_ratio(foreground, background) >= min_ratio:
        return None
    passing_colour = _format_hex_colour(_find_passing_colour(foreground, background))
    return Finding(
        rule=LOW_CONTRAST,
        message=f"{describe_contrast(text, foreground, background)}, and needs {min_ratio:g}:1",
        fix=f"Use {passing_colour} for the text, which gives {MIN_NORMAL_TEXT_RATIO:g}:1",
    )


def describe_contrast(text: str, foreground: RgbColour, background: RgbColour) -> str:
    """Return a sentence that quotes `text` and gives its colours and their contrast ratio."""
    # WCAG does not round up: 4.499 fails.
    ratio = int(100 * compute_contrast_ratio(foreground, background)) / 100
    colours = f"{_format_hex_colour(foreground)} on {_format_hex_colour(background)}"
    return f"{describe_text(text)} is {colours}, a contrast of {ratio:.2f}:1"


def describe_text(text: str) -> str:
    """Return the subject of a sentence about `text`, which is empty if OCR could not read it."""
    return quote_label(text) if text else "This text"


def _find_passing_colour(foreground: RgbColour, background: RgbColour) -> RgbColour:
    """Return the nearest shade of `foreground` that reaches 4.5:1. Black or white always does."""
    ends = (
        (0, 255) if _compute_luminance(foreground) <= _compute_luminance(background) else (255, 0)
    )
    shades = (
        [round(channel + (end - channel) * step / 255) for channel in foreground]
        for end in ends
        for step in range(256)
    )
    return next(
        shade
        for shade in shades
        if compute_contrast_ratio(shade, background) >= MIN_NORMAL_TEXT_RATIO
    )


def _format_hex_colour(colour: RgbColour) -> str:
    return "#" + "".join(f"{round(channel):02X}" for channel in colour)


def _compute_luminance(colour: RgbColour) -> float:
    red, green, blue = (
        channel / 12.92 if channel <= 0.04045 else ((channel + 0.055) / 1.055) ** 2.4
        for channel in (value / 255 for value in colour)
    )
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)
