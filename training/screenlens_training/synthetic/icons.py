"""Icon fonts, and the mapping from semantic icon names to each font's names and glyphs."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from screenlens_training.synthetic.assets import get_package_directory

# The name of each semantic icon in Material, Bootstrap, Lucide and Remix, in that order.
_ICON_NAMES = {
    "back": "arrow_back arrow-left arrow-left arrow-left-line",
    "forward": "arrow_forward arrow-right arrow-right arrow-right-line",
    "call": "call telephone-fill phone phone-fill",
    "microphone": "mic mic mic mic-line",
    "locate": "my_location crosshair locate-fixed focus-3-line",
    "layers": "layers layers layers stack-line",
    "check": "check check-lg check check-line",
    "previous": "chevron_left chevron-left chevron-left arrow-left-s-line",
    "next": "chevron_right chevron-right chevron-right arrow-right-s-line",
    "expand": "expand_more chevron-down chevron-down arrow-down-s-line",
    "menu": "menu list menu menu-line",
    "more": "more_vert three-dots-vertical ellipsis-vertical more-2-fill",
    "close": "close x-lg x close-line",
    "search": "search search search search-line",
    "calendar": "calendar_today calendar calendar calendar-line",
    "month": "calendar_month calendar3 calendar-days calendar-2-line",
    "event": "date_range calendar-event calendar-range calendar-event-fill",
    "play": "play_arrow play-fill play play-fill",
    "rewind": "skip_previous skip-start-fill skip-back skip-back-fill",
    "skip": "skip_next skip-end-fill skip-forward skip-forward-fill",
    "volume": "volume_up volume-up-fill volume-2 volume-up-line",
    "fullscreen": "fullscreen fullscreen maximize fullscreen-line",
    "backspace": "backspace backspace delete delete-back-2-line",
    "shift": "arrow_upward shift arrow-big-up arrow-up-line",
    "folder": "folder folder-fill folder folder-fill",
    "file": "description file-earmark-text file-text file-text-line",
    "add": "add plus-lg plus add-line",
    "send": "send send send send-plane-fill",
    "show": "visibility eye eye eye-line",
    "home": "home house-door house home-line",
    "person": "person person user user-line",
    "like": "favorite_border heart heart heart-line",
    "share": "share share share-2 share-line",
    "comment": "chat_bubble_outline chat message-circle chat-1-line",
    "settings": "settings gear settings settings-3-line",
    "alerts": "notifications bell bell notification-line",
    "cart": "shopping_cart cart shopping-cart shopping-cart-line",
    "mail": "mail envelope mail mail-line",
    "lock": "lock lock lock lock-line",
    "edit": "edit pencil pencil pencil-line",
    "delete": "delete trash trash-2 delete-bin-line",
    "place": "place geo-alt map-pin map-pin-line",
    "camera": "photo_camera camera camera camera-line",
    "info": "info info-circle info information-line",
}
COMMON_ICONS = ("search", *list(_ICON_NAMES)[list(_ICON_NAMES).index("add") :])
# Icons with these names are indistinguishable from text or from a control of another kind.
_AMBIGUOUS_NAME_PATTERN = re.compile(
    r"toggle|check_?-?box|radio|square|^circle|^crop|rule|^minus|dash|^\d|abc"
)


@dataclass(frozen=True)
class IconSet:
    """An icon font in an npm package. File names are relative to the package directory."""

    package: str
    font_file_name: str
    codepoint_file_name: str
    """The stylesheet that maps icon names to code points."""
    name_column: int
    """Index of this set's name in each value of `_ICON_NAMES`."""
    scale: float = 1
    """Font size multiplier that compensates for the set's padding around its glyphs."""

    def get_font_path(self) -> Path:
        """Return the path of the WOFF2 file."""
        return get_package_directory(self.package) / self.font_file_name

    def get_icon_name(self, semantic_name: str) -> str:
        """Return this set's name for `semantic_name`, such as `x-lg` for `close`."""
        return _ICON_NAMES[semantic_name].split()[self.name_column]

    def get_glyph(self, name: str) -> str:
        """Return the character that draws the icon called `name` in this set."""
        return _load_glyphs(self)[name]

    def select_icon_name(self, fraction: float) -> str:
        """Return the name at relative index `fraction`, in [0, 1), of the unambiguous icons."""
        names = _list_unambiguous_names(self)
        return names[int(fraction * len(names))]


def _create_material_set(suffix: str) -> IconSet:
    font = f"iconfont/material-icons{suffix}.woff2"
    return IconSet("material-icons", font, "css/_codepoints.scss", 0)


ICON_SETS = {
    "material": _create_material_set(""),
    "material-outlined": _create_material_set("-outlined"),
    "material-round": _create_material_set("-round"),
    "bootstrap": IconSet(
        "bootstrap-icons", "font/fonts/bootstrap-icons.woff2", "font/bootstrap-icons.css", 1, 0.85
    ),
    "lucide": IconSet("lucide-static", "font/lucide.woff2", "font/lucide.css", 2, 0.92),
    "remix": IconSet("remixicon", "fonts/remixicon.woff2", "fonts/remixicon.css", 3),
}


@cache
def _load_glyphs(icon_set: IconSet) -> dict[str, str]:
    index = (get_package_directory(icon_set.package) / icon_set.codepoint_file_name).read_text()
    pairs = re.findall(r'"(\w+)": ([0-9a-f]{4,})', index)
    pairs += re.findall(r'\.\w+-([\w-]+)::?before \{\s*content: "\\([0-9a-f]+)"', index)
    return {name: chr(int(code, 16)) for name, code in pairs}


@cache
def _list_unambiguous_names(icon_set: IconSet) -> list[str]:
    return [name for name in _load_glyphs(icon_set) if not _AMBIGUOUS_NAME_PATTERN.search(name)]
