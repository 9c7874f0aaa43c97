"""Styles, and the relations between the bundled detector's kinds (element classes)."""

from screenlens.common.errors import InvalidInput
from screenlens.common.kinds import KINDS as KINDS
from screenlens.common.kinds import STATES as STATES

STYLES = ("mobile", "web", "sketch")

TEXT_LINE = "text_line"
"""One line of text in any element. The detector outputs these for OCR, not as elements."""
DEVICE_SCREEN = "device_screen"
"""The display of a device that is drawn with its frame, or one screen of a design board."""
STATE_CLASSES = {state: f"is_{state}" for state in STATES}
"""The detector class of each state. Its boxes repeat those of the elements that have the state."""
AUXILIARY_CLASSES = (TEXT_LINE, DEVICE_SCREEN, *STATE_CLASSES.values())
"""The classes that the detector predicts like kinds, and that are not elements."""

TEXT_KINDS = ("text", "heading", "paragraph")
CONTROL_KINDS = (
    *("link", "button", "icon_button", "icon_text_button", "input_field", "text_area", "dropdown"),
    *("date_picker", "stepper", "checkbox", "radio_button", "switch", "slider"),
    *("menu_item", "tab", "chip"),
)
PARENT_KINDS = {
    "heading": "text",
    "paragraph": "text",
    "radio_button": "checkbox",
    "text_area": "input_field",
    "dropdown": "input_field",
    "date_picker": "input_field",
    "video": "image",
    "chart": "image",
    "map": "image",
    "menu_item": "button",
    "tab": "button",
    "chip": "button",
}
"""The broader kind that a coarser label set uses for each kind."""
SUBSUMED_KINDS = ("heading", "paragraph", "radio_button", "chart", "map")
"""A label set that lacks one of these reliably uses its parent kind instead."""
EXCLUSIVE_KIND_GROUPS = (
    TEXT_KINDS,
    (*CONTROL_KINDS, "rating", "page_indicator"),
    ("image", "video", "chart", "map"),
    ("container", "card"),
    ("list", "table"),
)
"""Groups of mutually exclusive kinds: an element is at most one kind of each group."""


def parse_style(style: str) -> str | None:
    """Validate a request's `style`, and return it, or None if it is empty or "auto".

    Raises:
        InvalidInput: `style` is not a known style.
    """
    if style not in ("", "auto", *STYLES):
        raise InvalidInput(f"style must be auto, mobile, web or sketch, not {style!r:.40}")
    return style if style in STYLES else None
