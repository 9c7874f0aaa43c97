"""Font metrics of Arial and Helvetica, in ems. Those of Roboto are within a few per cent."""

import re
import unicodedata
from itertools import pairwise

from screenlens_services.generator.codegen.glyph_table import GLYPHS, JOINED_GLYPHS, GlyphMetrics

MIN_LINE_HEIGHT_EM = 1.17
BASELINE_TO_CENTRE_EM = 0.347
"""The distance from the baseline up to the vertical centre of a line."""

# Advance widths in thousandths of an em, for the ASCII characters from space to tilde.
_REGULAR_ADVANCES = (
    278, 278, 355, 556, 556, 889, 667, 191, 333, 333, 389, 584, 278, 333, 278, 278, 556, 556, 556,
    556, 556, 556, 556, 556, 556, 556, 278, 278, 584, 584, 584, 556, 1015, 667, 667, 722, 722, 667,
    611, 778, 722, 278, 500, 667, 556, 833, 722, 778, 667, 778, 722, 667, 611, 722, 667, 944, 667,
    667, 611, 278, 278, 278, 469, 556, 333, 556, 556, 500, 556, 556, 278, 556, 556, 222, 222, 500,
    222, 833, 556, 556, 556, 556, 333, 500, 278, 556, 500, 722, 500, 500, 500, 334, 260, 334, 584,
)  # fmt: skip
_BOLD_ADVANCES = (
    278, 333, 474, 556, 556, 889, 722, 238, 333, 333, 389, 584, 278, 333, 278, 278, 556, 556, 556,
    556, 556, 556, 556, 556, 556, 556, 333, 333, 584, 584, 584, 611, 975, 722, 722, 722, 722, 667,
    611, 778, 722, 278, 556, 722, 611, 833, 722, 778, 667, 778, 722, 667, 611, 722, 667, 944, 667,
    667, 611, 333, 278, 333, 584, 556, 333, 556, 611, 556, 611, 556, 333, 611, 611, 278, 278, 556,
    278, 889, 611, 611, 611, 611, 389, 556, 333, 611, 556, 778, 556, 556, 500, 389, 280, 389, 584,
)  # fmt: skip
_GLYPH_AREAS = (
    0, 51, 35, 118, 169, 185, 166, 17, 82, 82, 48, 65, 17, 19, 10, 57, 139, 99, 121, 129, 121, 136,
    144, 87, 153, 147, 19, 26, 73, 70, 73, 89, 266, 142, 186, 138, 171, 160, 124, 168, 157, 64, 98,
    145, 90, 214, 172, 169, 143, 195, 176, 152, 99, 144, 123, 226, 131, 102, 132, 93, 57, 93, 54,
    36, 13, 128, 141, 91, 141, 121, 80, 162, 125, 54, 76, 121, 64, 164, 107, 114, 142, 143, 59,
    104, 71, 107, 89, 152, 92, 109, 95, 92, 76, 91, 35,
)  # fmt: skip
"""The area of each regular glyph, in thousandths of a square em."""
_PERSIAN_TO_ARABIC = str.maketrans("پچژکگی", "بجزككي")
"""Letters of nearly the same size."""
_BOLD_ADVANCE_FACTOR = 1.07
_AREA_PER_ADVANCE = 0.2
"""The area of a glyph of `glyph_table` divided by its advance, in ems."""
_STACKED_THAI_MARKS = re.compile("[\u0e31\u0e34-\u0e37][\u0e48-\u0e4c]|[\u0e48-\u0e4b]\u0e33")
_VIRAMA = "\u094d"
_HALF_FORM_ADVANCE = -25
"""What a virama adds to the preceding consonant's advance, in hundredths of an em."""


def measure_glyph_area(text: str) -> float:
    """Return the total area of the glyphs of `text` at regular weight, in square ems."""
    glyphs, text = _split_table_glyphs(text)
    areas = (
        _GLYPH_AREAS[ord(character) - 32]
        if " " <= character <= "~"
        else 300
        if is_wide(character)
        else 130
        for character in text.replace("\n", "")
    )
    return sum(areas) / 1000 + _AREA_PER_ADVANCE * sum(glyph[0] for glyph in glyphs) / 100


def measure_width(line: str, bold: bool) -> float:
    """Return the advance width of `line`, in ems."""
    advances = _BOLD_ADVANCES if bold else _REGULAR_ADVANCES
    glyphs, characters = _split_table_glyphs(line)
    table_width = sum(glyph[0] for glyph in glyphs) / 100 * (_BOLD_ADVANCE_FACTOR if bold else 1)
    return table_width + sum(_get_advance(character, advances) for character in characters) / 1000


def measure_ascent(line: str) -> float:
    """Return the height of the glyphs of `line` above the baseline, in ems."""
    if _STACKED_THAI_MARKS.search(line):
        return 1.02
    glyphs, line = _split_table_glyphs(line)
    if any(map(is_wide, line)):
        return 0.83
    ascent = 0.53 if set(line) <= set("acegmnopqrsuvwxyz .,:;-_") else 0.73
    return max([ascent, *(glyph[1] / 100 for glyph in glyphs)])


def measure_descent(line: str) -> float:
    """Return the depth of the glyphs of `line` below the baseline, in ems."""
    glyphs, line = _split_table_glyphs(line)
    descent = 0.1 if any(character in ",;" or is_wide(character) for character in line) else 0
    # U+0323 is Vietnamese's dot below.
    if not set(unicodedata.normalize("NFD", line)).isdisjoint("gjpqy()[]@|_\u0323"):
        descent = 0.21
    return max([descent, *(glyph[2] / 100 for glyph in glyphs)])


def is_wide(character: str) -> bool:
    """Return whether `character` is full-width, as CJK characters and emoji are."""
    return unicodedata.east_asian_width(character) in "WF"


def _split_table_glyphs(text: str) -> tuple[list[GlyphMetrics], str]:
    """Return the metrics of the characters that `glyph_table` has, and the other characters."""
    if text.isascii():
        return [], text
    glyphs, others = [], []
    characters = unicodedata.normalize("NFC", text).translate(_PERSIAN_TO_ARABIC)
    for character, following in pairwise(f"{characters} "):
        base = character if character in GLYPHS else unicodedata.normalize("NFD", character)[0]
        if character == _VIRAMA:
            glyphs.append((_HALF_FORM_ADVANCE, 0, 0))
        elif base in JOINED_GLYPHS and following in JOINED_GLYPHS:
            glyphs.append(JOINED_GLYPHS[base])
        elif base in GLYPHS:
            advance, ascent, descent = GLYPHS[base]
            glyphs.append((advance, ascent if base == character else max(ascent, 73), descent))
        else:
            others.append(character)
    return glyphs, "".join(others)


def _get_advance(character: str, advances: tuple[int, ...]) -> int:
    if " " <= character <= "~":
        return advances[ord(character) - 32]
    if is_wide(character):
        return 1250 if unicodedata.category(character) == "So" else 1000
    if unicodedata.category(character) in ("Mn", "Cf"):
        return 0
    base = unicodedata.normalize("NFD", character)[0]
    if " " <= base <= "~":
        return advances[ord(base) - 32]
    return (
        300
        if unicodedata.category(character) in ("Pi", "Pf")
        else 720
        if character.isupper()
        else 600
    )
