"""Indexes the font files that training lines are rendered in."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from fontTools.ttLib import TTFont, TTLibError

from screenlens.common.errors import InvalidInput

HELD_OUT_FAMILIES = {
    "en": "Be Vietnam Pro",
    "vi": "Be Vietnam Pro",
    "el": "Commissioner",
    "ru": "Commissioner",
    "ko": "Gothic A1",
    "ar": "IBM Plex Sans Arabic",
    "fa": "Vazirmatn",
    "he": "Assistant",
    "hi": "Hind",
    "th": "IBM Plex Sans Thai",
}
"""For each evaluated language, a font family that training never uses."""

# These patterns match file names.
_HELD_OUT = re.compile(
    "|".join(name.replace(" ", "[-_ ]?") for name in HELD_OUT_FAMILIES.values()), re.I
)
_EXCLUDED = re.compile(
    "Thin|Hair|Extra|Black|Heavy|Semi.old|Smallcaps|(Bold|Demi|Light|Medium).*(Italic|Oblique)"
    "|Display|Emoji|Math|Symbol|Rashi|D050000L|dings?\\.|marlett|\\[|-[1289]00-|-italic\\.woff",
    re.I,
)
_ICON_FONT = re.compile("awesome|material.*icons", re.I)
_LETTER_ICON = re.compile("alpha|numeric|format|roman|looks|filter|exposure|bold|italic|font|^.$")
_SAMPLING_FACTORS = {
    r"^(Roboto[-_]|Inter-|Liberation(Sans|Serif)-|NimbusSans-|OpenSans-|tahoma|DejaVuSans[.-])": 8,
    r"^(NotoSans|NotoNaskh|Carlito|Lato|Ubuntu|GoogleSans|Montserrat|SourceSans|Pretendard)": 3,
    r"^(noto-sans|firago|mukta|Arimo)": 3,
    r"Regular|400": 1.5,
    r"Italic|Oblique|Condensed|Narrow|Mono|Light": 0.4,
}
_PRIVATE_USE = re.compile("[\ue000-\uf8ff\U000f0000-\U000ffffd]")


@dataclass(frozen=True)
class Font:
    path: Path
    characters: frozenset[str]
    sampling_weight: float
    is_icon_font: bool


def index_fonts(directories: Iterable[Path]) -> list[Font]:
    """Index the TrueType, OpenType and WOFF files under `directories`.

    Held-out families, extreme weights and symbol fonts are skipped.

    Raises:
        InvalidInput: If a font file is damaged.
    """
    paths = {
        path.name: path
        for directory in directories
        for path in sorted(directory.rglob("*"))
        if path.suffix.lower() in (".ttf", ".otf", ".ttc", ".woff") and path.is_file()
    }
    return [
        _index_font(path)
        for name, path in sorted(paths.items())
        if not _EXCLUDED.search(name) and not _HELD_OUT.match(name)
    ]


def _index_font(path: Path) -> Font:
    try:
        with TTFont(path, fontNumber=0, lazy=True) as font:
            glyph_names = {chr(code): name for code, name in (font.getBestCmap() or {}).items()}
    except TTLibError as error:
        raise InvalidInput(f"the font {path} cannot be read: {error}") from None
    is_icon_font = bool(_ICON_FONT.search(path.name))
    if is_icon_font:
        glyph_names = {
            character: name
            for character, name in glyph_names.items()
            if _PRIVATE_USE.match(character) and not _LETTER_ICON.search(name)
        }
    weight = 1.0
    for pattern, factor in _SAMPLING_FACTORS.items():
        weight *= factor if re.search(pattern, path.name) else 1
    return Font(path, frozenset(glyph_names), weight, is_icon_font)
