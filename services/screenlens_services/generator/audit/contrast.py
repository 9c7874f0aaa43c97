"""The WCAG text contrast check."""

from screenlens.common import wcag_contrast
from screenlens.common.accessibility_rules import LOW_CONTRAST
from screenlens_services.generator.audit.report import AuditReport
from screenlens_services.generator.audit.text_regions import TextRegion
from screenlens_services.generator.audit.text_style import (
    NonUniformBackground,
    TextStyle,
    measure_text_style,
)
from screenlens_services.generator.screen_parsing.screen import ParsedScreen

_CSS_PIXELS_PER_POINT = 4 / 3
_SIZE_ERROR, _BOLD_SIZE_ERROR = 0.1, 0.15
"""Relative error of the estimated font size, for regular and for possibly bold text."""
_MIN_FONT_SIZE_SP = 7
_MIN_BOLD_STROKE_RATIO, _MAX_REGULAR_STROKE_RATIO = 0.11, 0.095
"""Stroke width divided by font size. Between the two values the weight is unknown."""
_GREY_CHROMA_THRESHOLD = 16
_MANUAL_CHECK_HINT = "Check its colours in the source"


def check_contrast(
    screen: ParsedScreen, region: TextRegion, pixels_per_dp: float | None, report: AuditReport
) -> None:
    """Measure the contrast of `region`, and add at most one finding to `report`.

    The finding is inconclusive if the result depends on something that the inputs do not determine,
    such as the font size or whether the control is disabled.

    Args:
        screen: The screenshot that contains `region`.
        region: The text to check.
        pixels_per_dp: Image pixels per dp, or None if the density is unknown.
        report: The report to add to.
    """
    if region.enabled is False:
        return  # WCAG exempts disabled controls.
    text, location = region.text, (region.box, region.resource_id)
    text_style = measure_text_style(screen.crop(region.box, 1), text)
    if text_style is None:
        return
    if isinstance(text_style, NonUniformBackground):
        message = f"{wcag_contrast.describe_text(text)} is not on a plain background"
        report.add_inconclusive(
            LOW_CONTRAST, message, "Check it by eye, or put a plain panel behind it", *location
        )
        return
    # The height of a single letter does not determine the font size: OCR confuses `w` and `W`.
    is_large = (
        _is_large_text(text_style, pixels_per_dp, screen.style) if len(text.strip()) > 1 else None
    )
    if not wcag_contrast.check_contrast(
        text, text_style.foreground, text_style.background, bool(is_large)
    ):
        return
    description = wcag_contrast.describe_contrast(
        text, text_style.foreground, text_style.background
    )
    max_ratio = wcag_contrast.compute_contrast_ratio(
        text_style.max_contrast_foreground, text_style.background
    )
    finding = wcag_contrast.check_contrast(
        text, text_style.foreground, text_style.background, is_large is not False
    )
    if region.dimmed:
        message = f"{description}, but it seems to be behind a dialog or a drawer"
        report.add_inconclusive(
            LOW_CONTRAST, message, "Audit the screen with that closed", *location
        )
    elif not finding:
        fix = (
            _MANUAL_CHECK_HINT
            if pixels_per_dp
            else "Give the device's density, as with --density 420"
        )
        report.add_inconclusive(
            LOW_CONTRAST, f"{description}, which passes only if it is large", fix, *location
        )
    elif max_ratio >= (
        wcag_contrast.MIN_NORMAL_TEXT_RATIO
        if is_large is False
        else wcag_contrast.MIN_LARGE_TEXT_RATIO
    ):
        message = f"{description}, but its thin strokes may hide up to {max_ratio:.1f}:1"
        report.add_inconclusive(
            LOW_CONTRAST, message, f"{_MANUAL_CHECK_HINT}, or use a sharper screenshot", *location
        )
    elif region.enabled is None and region.in_control and _is_greyed_out(text_style):
        message = f"{description}, which passes only if its control is disabled"
        report.add_inconclusive(LOW_CONTRAST, message, "Give the screen's hierarchy", *location)
    else:
        if is_large is None:
            finding.message = f"{description}, too little at any size"
        report.add_violation(finding, *location)


def _is_large_text(text_style: TextStyle, pixels_per_dp: float | None, style: str) -> bool | None:
    """Return whether the text is large by WCAG, or None if the estimate allows either.

    A WCAG point is 1 sp on Android and 4/3 CSS pixels on the web.
    """
    if not pixels_per_dp:
        return None
    size = text_style.font_size / pixels_per_dp / (_CSS_PIXELS_PER_POINT if style == "web" else 1)
    stroke_ratio = text_style.stroke_width / max(text_style.font_size, 1)
    if size < _MIN_FONT_SIZE_SP:
        return None  # The line is partly scrolled out of view.
    error = _SIZE_ERROR if stroke_ratio < _MAX_REGULAR_STROKE_RATIO else _BOLD_SIZE_ERROR
    min_size, max_size = size * (1 - _SIZE_ERROR), size * (1 + error)
    if min_size >= (
        wcag_contrast.LARGE_BOLD_TEXT_SP
        if stroke_ratio > _MIN_BOLD_STROKE_RATIO
        else wcag_contrast.LARGE_TEXT_SP
    ):
        return True
    if max_size < (
        wcag_contrast.LARGE_TEXT_SP
        if stroke_ratio < _MAX_REGULAR_STROKE_RATIO
        else wcag_contrast.LARGE_BOLD_TEXT_SP
    ):
        return False
    return None


def _is_greyed_out(text_style: TextStyle) -> bool:
    return all(
        max(colour) - min(colour) < _GREY_CHROMA_THRESHOLD
        for colour in (text_style.foreground, text_style.background)
    )
