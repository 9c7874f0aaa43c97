"""Searchable colour names, and the deterministic overlay colour of each element kind."""

import colorsys
import hashlib

from PIL import ImageColor

SEARCHABLE_COLOURS = (
    *("red", "orange", "yellow", "green", "teal", "blue", "purple", "pink"),
    *("brown", "black", "grey", "white"),
)
"""The values of the `colours` filter: the hues in order, then brown and the neutrals."""

# Evenly spaced in CIELAB. The kinds that most often occur together are furthest apart.
_BUILTIN_KIND_COLOURS = {
    "text": "#092", "heading": "#0cc", "paragraph": "#b9f", "link": "#fac", "button": "#d11",
    "icon_button": "#055", "icon_text_button": "#149", "icon": "#d80", "image": "#a1c",
    "background_image": "#882", "video": "#eb9", "input_field": "#08c", "text_area": "#4d9",
    "dropdown": "#8cf", "date_picker": "#979", "stepper": "#cb0", "checkbox": "#251",
    "radio_button": "#289", "switch": "#6d0", "slider": "#46f", "rating": "#097",
    "page_indicator": "#f6d", "divider": "#f77", "container": "#745", "card": "#640",
    "list": "#f08", "table": "#257", "toolbar": "#bc9", "tabs": "#a76", "drawer": "#10e",
    "bottom_navigation": "#822", "status_bar": "#a07", "popup": "#a50",
    "menu_item": "#84a", "tab": "#9c4", "chip": "#f05", "list_item": "#08f",
    "table_cell": "#f0f", "chart": "#e69", "map": "#f60", "window": "#42c",
}  # fmt: skip


def get_kind_colour(kind: str) -> tuple[int, ...]:
    """Return the RGB colour (0 to 255) of `kind`. A custom kind's is a hash of its name."""
    if kind in _BUILTIN_KIND_COLOURS:
        return ImageColor.getrgb(_BUILTIN_KIND_COLOURS[kind])
    hue, lightness = (byte / 256 for byte in hashlib.sha256(kind.encode()).digest()[:2])
    return tuple(round(255 * part) for part in colorsys.hls_to_rgb(hue, 0.25 + 0.45 * lightness, 1))


def choose_text_colour(background: tuple[int, ...]) -> str:
    """Return "black" or "white", whichever is more legible on the RGB `background`."""
    red, green, blue = background
    return "black" if 0.299 * red + 0.587 * green + 0.114 * blue > 135 else "white"
