"""Handling of an image that is a single icon rather than a screenshot."""

import re

import numpy as np

from screenlens.common.errors import InvalidInput
from screenlens_services.core.kinds import TEXT_KINDS
from screenlens_services.generator.alt_text.icon import Icon
from screenlens_services.generator.screen_parsing.icons import truncate_text
from screenlens_services.generator.screen_parsing.screen import ParsedScreen
from screenlens_services.imaging.pixels import Pixels

_MAX_UNCONDITIONAL_ICON_SIDE, _MAX_ICON_SIDE = 200, 4_096
"""Limits of the image's longer side, in pixels."""
_MAX_ASPECT_RATIO = 1.45
_ELEMENT_COUNT_LIMIT = 5
_FILE_SUFFIX_PATTERN = re.compile(r"(@\dx)?(\.9)?\.\w{1,5}$")


def is_icon_file(screen: ParsedScreen, read_as: str, has_dump: bool) -> bool:
    """Return whether the image is a single icon.

    Args:
        screen: The image with the elements detected on it.
        read_as: "icon", "screen", or "auto" or "" to decide from the size and the elements.
        has_dump: Whether a view hierarchy was supplied, which implies a screenshot.

    Raises:
        InvalidInput: If `read_as` is unknown, or is "icon" although `has_dump` is true.
    """
    if read_as not in ("", "auto", "screen", "icon"):
        raise InvalidInput(f"read_as must be auto, screen or icon, not {read_as!r:.40}")
    if has_dump and read_as == "icon":
        raise InvalidInput("a hierarchy requires a screenshot, but read_as is 'icon'")
    if has_dump or read_as in ("screen", "icon"):
        return read_as == "icon"
    shorter, longer = sorted(screen.pixels.shape[:2])
    if longer <= _MAX_UNCONDITIONAL_ICON_SIDE:
        return True
    if longer > min(_MAX_ICON_SIDE, _MAX_ASPECT_RATIO * shorter):
        return False
    # The detector reports the strokes of a large icon as elements, but OCR finds few words in them.
    words = {text for text in screen.texts if len(text) > 2}
    is_small_icon = (
        np.ptp(screen.get_confident_boxes("icon").reshape(-1, 2, 2), axis=1).max(axis=1)
        < 0.15 * longer
    )
    return len(words) <= 2 and is_small_icon.sum() + len(words) < _ELEMENT_COUNT_LIMIT


def build_file_icon(screen: ParsedScreen, pixels: Pixels, file_name: str) -> Icon | None:
    """Build the `Icon` of an icon file, or return None if the image is a single colour.

    Args:
        screen: The image with its recognised text.
        pixels: The image as `decode_icon` returns it.
        file_name: Its file name, whose stem becomes the drawable name.
    """
    if not np.ptp(pixels, axis=(0, 1)).any():
        return None
    texts = [
        text
        for kind, text in zip(screen.layout.kinds, screen.texts, strict=True)
        # A single letter is usually a stroke of the icon that OCR misread.
        if kind in (*TEXT_KINDS, "icon", "button") and sum(map(str.isalnum, text)) > 1
    ]
    return Icon(
        pixels,
        drawable=_FILE_SUFFIX_PATTERN.sub("", file_name),
        text=truncate_text(texts[0]) if texts else "",
    )
