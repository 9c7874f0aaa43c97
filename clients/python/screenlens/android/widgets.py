"""Classifies views by the suffix of their class name, which also covers most subclasses."""

from typing import NamedTuple

from screenlens.android import code_references

IMAGE_BUTTON, IMAGE, BUTTON, TEXT, FIELD, TOGGLE = (
    "image button", "image", "button", "text", "field", "toggle",
)  # fmt: skip
TOOLBAR, MENU_ITEM, TEXTLESS, OTHER = "toolbar", "menu item", "textless", "other"

_ROLE_BY_SUFFIX = {
    "ExtendedFloatingActionButton": BUTTON,
    **dict.fromkeys(("ImageButton", "FloatingActionButton", "ImageFilterButton"), IMAGE_BUTTON),
    **dict.fromkeys(("ImageView", "ImageFilterView", "DraweeView"), IMAGE),
    **dict.fromkeys(
        ("CheckBox", "RadioButton", "ToggleButton", "Switch", "SwitchCompat", "SwitchMaterial"),
        TOGGLE,
    ),
    **dict.fromkeys(("Button", "Chip"), BUTTON),
    **dict.fromkeys(("EditText", "AutoCompleteTextView"), FIELD),
    "TextView": TEXT,
    **dict.fromkeys(("Toolbar", "BottomAppBar"), TOOLBAR),
    **dict.fromkeys(
        ("Space", "Guideline", "Barrier", "Divider", "Flow", "ProgressBar", "ProgressIndicator"),
        TEXTLESS,
    ),
}
_TEXTLESS_TAGS = ("View", "Group", "group", "requestFocus", "tag")

TAPPABLE_ROLES = (IMAGE_BUTTON, BUTTON, TOGGLE, MENU_ITEM)
TEXT_ROLES = (BUTTON, TEXT, FIELD, TOGGLE)
_SOURCE_ATTRIBUTES = ("app:srcCompat", "android:src")
_COMPOUND_DRAWABLES = [
    f"drawable{side}" for side in ("Start", "Left", "Top", "End", "Right", "Bottom")
]
_TEXT_ICON_ATTRIBUTES = (
    "app:icon",
    "app:chipIcon",
    *(f"android:{name}" for name in _COMPOUND_DRAWABLES),
    *(f"app:{name}Compat" for name in _COMPOUND_DRAWABLES),
)
IMAGE_ATTRIBUTES = {
    IMAGE_BUTTON: (*_SOURCE_ATTRIBUTES, "app:icon"),
    IMAGE: _SOURCE_ATTRIBUTES,
    BUTTON: (*_TEXT_ICON_ATTRIBUTES, *_SOURCE_ATTRIBUTES),
    MENU_ITEM: ("android:icon",),
}
DEFAULT_STYLES = {
    TOOLBAR: ("?attr/toolbarStyle", "?android:attr/toolbarStyle"),
    IMAGE_BUTTON: ("?attr/imageButtonStyle", "?android:attr/imageButtonStyle"),
}


class BuiltinButton(NamedTuple):
    """A button that a widget creates internally, such as a toolbar's navigation button."""

    image_attribute: str
    label_attribute: str
    view_property: str


BUILTIN_BUTTONS = (
    BuiltinButton(
        "app:navigationIcon", "app:navigationContentDescription", code_references.NAVIGATION
    ),
    BuiltinButton(
        "android:navigationIcon", "android:navigationContentDescription", code_references.NAVIGATION
    ),
    BuiltinButton("app:endIconDrawable", "app:endIconContentDescription", code_references.END),
)


def get_role(class_name: str) -> str:
    """Return the role constant, such as `IMAGE_BUTTON`, of a view class or XML tag."""
    name = class_name.rpartition(".")[2]
    if name in _TEXTLESS_TAGS:
        return TEXTLESS
    if name == "item":
        return MENU_ITEM
    return next((role for suffix, role in _ROLE_BY_SUFFIX.items() if name.endswith(suffix)), OTHER)
