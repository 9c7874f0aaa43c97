"""Estimates the scale from a dump's coordinates to a screenshot's pixels.

Both have their origin at the screen's top left corner, so one factor applies to x and y. Few dumps
state the screen's size, and their windows may exclude the system bars or be only a dialog.
"""

from collections.abc import Iterator

from screenlens_services.hierarchy.dump import Dump, DumpNode, InvalidDumpError
from screenlens_services.hierarchy.widgets import Box

Size = tuple[float, float]

_MAX_SYSTEM_BAR_FRACTION = 0.15
"""The largest fraction of a side that the system bars and a display cutout occupy."""
_TOLERANCE_PIXELS = 2
"""In image pixels."""
_COMMON_SHORT_SIDES = (
    *(240, 320, 480, 540, 600, 720, 768, 800, 1008, 1080, 1200),
    *(1220, 1224, 1240, 1260, 1264, 1280, 1344, 1440, 1536, 1600, 1800),
)
"""Short sides of common Android screens, used only where aspect ratios are ambiguous."""


def estimate_scale(dump: Dump, image_size: Size) -> float:
    """Return the number of image pixels per dump unit.

    Raises:
        InvalidDumpError: No scale fits the dump to an image of `image_size` (width, height).
    """
    if not (windows := list(_iter_outermost_boxes(dump.windows))):
        return 1
    lefts, tops, rights, bottoms = zip(*windows, strict=True)
    extent = max(min(lefts), 0), max(min(tops), 0), max(rights), max(bottoms)
    if dump.screen_size:
        return _estimate_from_screen_size(dump.screen_size, extent, image_size)
    if scale := _estimate_full_screen_scale(extent, image_size) or _estimate_partial_window_scale(
        extent, image_size
    ):
        return scale
    if _is_at_origin(extent):
        raise _create_mismatch_error(extent[2:], image_size)
    raise InvalidDumpError(
        f"the dump's window reaches {_format_size(extent[2:])}, outside the "
        f"{_format_size(image_size)} image, and the dump does not state the screen's size: "
        "use the screenshot at its original size"
    )


def _iter_outermost_boxes(nodes: list[DumpNode]) -> Iterator[Box]:
    for node in nodes:
        box = node.bounds
        if box and box[2] >= max(box[0], 0) + 1 and box[3] >= max(box[1], 0) + 1:
            yield box
        else:
            yield from _iter_outermost_boxes(node.children)


def _estimate_from_screen_size(screen_size: Size, extent: Box, image_size: Size) -> float:
    right, bottom = window_end = extent[2:]
    fits, fits_rotated = (
        min(width / right, height / bottom) >= 1 - _MAX_SYSTEM_BAR_FRACTION
        for width, height in (screen_size, screen_size[::-1])
    )
    # DroidBot and Rico state the portrait size even when the device is in landscape.
    if fits_rotated and (not fits or _is_landscape(screen_size) != _is_landscape(image_size)):
        screen_size = screen_size[1], screen_size[0]
    # Appium's size excludes system bars that its windows may cover.
    width, height = (
        end if (1 - _MAX_SYSTEM_BAR_FRACTION) * end <= side < end else side
        for side, end in zip(screen_size, window_end, strict=True)
    )
    if not (
        scale := _compute_fill_scale((width, height), image_size)
        or _compute_fill_scale(screen_size, image_size)
    ):
        raise _create_mismatch_error(screen_size, image_size)
    # A phone set below its native resolution may state the native one.
    if right < width and right in _COMMON_SHORT_SIDES and not _is_landscape(image_size):
        return _estimate_full_screen_scale(extent, image_size) or scale
    return scale


def _estimate_full_screen_scale(extent: Box, image_size: Size) -> float | None:
    if not _is_at_origin(extent) or (extent[0] and not _is_landscape(image_size)):
        return None
    scale = _compute_fill_scale(extent[2:], image_size)
    # A small window in the corner may happen to have the screen's shape.
    return None if scale and scale > 1 and min(extent[2:]) not in _COMMON_SHORT_SIDES else scale


def _compute_fill_scale(size: Size, image_size: Size) -> float | None:
    """Return the scale at which `size` covers the image except for the system bars, or None."""
    scale_x, scale_y = image_size[0] / size[0], image_size[1] / size[1]
    # In landscape, a screen may have a bar at the bottom, at the side, or both.
    if (
        _is_landscape(image_size)
        and _is_within_image(size, 1, image_size)
        and max(scale_x, scale_y) * (1 - _MAX_SYSTEM_BAR_FRACTION) <= 1
    ):
        return 1
    if abs(size[1] * scale_x - image_size[1]) <= _TOLERANCE_PIXELS:
        return scale_x
    scale = min(scale_x, scale_y)
    if scale < (1 - _MAX_SYSTEM_BAR_FRACTION) * max(scale_x, scale_y):
        return None
    if not _is_landscape(image_size):
        return scale_x if scale_x <= scale_y else None
    is_common = any(
        abs(side * scale - image_size[1]) <= _TOLERANCE_PIXELS for side in _COMMON_SHORT_SIDES
    )
    return scale if is_common else None


def _estimate_partial_window_scale(extent: Box, image_size: Size) -> float | None:
    """Return the scale of a dialog, menu, sheet or app above the keyboard, never stretched."""
    left, top, right, bottom = extent
    fits = _is_within_image((right, bottom), 1, image_size)
    if fits and abs(left + right - image_size[0]) <= _TOLERANCE_PIXELS:
        return 1
    # A centred window's margins are equal, which gives the screen's width.
    side = next((side for side in _COMMON_SHORT_SIDES if abs(left + right - side) <= 1), None)
    if (
        side
        and not _is_landscape(image_size)
        and _is_within_image((right, bottom), image_size[0] / side, image_size)
    ):
        height = image_size[1] * side / image_size[0]
        is_dialog = abs((top + bottom) / height - 1) <= _MAX_SYSTEM_BAR_FRACTION
        is_sheet = left == 0 and bottom >= (1 - _MAX_SYSTEM_BAR_FRACTION) * height
        # A wider window may be a full screen in landscape.
        is_above_keyboard = left == 0 and _is_at_origin(extent) and right <= 1.2 * bottom
        if (is_dialog and left > 0) if fits else (is_dialog or is_sheet or is_above_keyboard):
            return image_size[0] / side
    is_smaller_screen = (
        left == top == 0
        and min(right, bottom) in _COMMON_SHORT_SIDES
        and bottom < (1 - _MAX_SYSTEM_BAR_FRACTION) * image_size[1]
    )
    return 1 if fits and not is_smaller_screen else None


def _is_at_origin(extent: Box) -> bool:
    left, top, right, bottom = extent
    return left <= _MAX_SYSTEM_BAR_FRACTION * right and top <= _MAX_SYSTEM_BAR_FRACTION * bottom


def _is_within_image(size: Size, scale: float, image_size: Size) -> bool:
    return (
        size[0] * scale <= image_size[0] + _TOLERANCE_PIXELS
        and size[1] * scale <= image_size[1] + _TOLERANCE_PIXELS
    )


def _is_landscape(size: Size) -> bool:
    return size[0] > size[1]


def _format_size(size: Size) -> str:
    return f"{size[0]:g} x {size[1]:g}"


def _create_mismatch_error(size: Size, image_size: Size) -> InvalidDumpError:
    is_rotated = _is_landscape(size) != _is_landscape(image_size)
    cause = "their orientations differ" if is_rotated else "their aspect ratios differ"
    return InvalidDumpError(
        f"the dump covers {_format_size(size)} and the image is {_format_size(image_size)}, "
        f"so {cause}: use that screen's full screenshot, at its original size"
    )
