"""The built-in element kinds (classes). Exports number them in order, so append new ones."""

COARSE_KINDS = (
    *("text", "heading", "paragraph", "link", "button", "icon_button", "icon_text_button", "icon"),
    *("image", "background_image", "video", "input_field", "text_area", "dropdown", "date_picker"),
    *("stepper", "checkbox", "radio_button", "switch", "slider", "rating", "page_indicator"),
    *("divider", "container", "card", "list", "table", "toolbar", "tabs", "bottom_navigation"),
    *("status_bar", "drawer", "popup"),
)
"""The 33 kinds of release 0.6.0. Libraries, exports and model files store them by index."""
FINE_KINDS = ("menu_item", "tab", "chip", "list_item", "table_cell", "chart", "map", "window")
KINDS = (*COARSE_KINDS, *FINE_KINDS)

VISIBLE_STATES = ("checked", "selected", "disabled")
STATES = ("interactive", *VISIBLE_STATES)
"""The boolean fields of a detected element."""
