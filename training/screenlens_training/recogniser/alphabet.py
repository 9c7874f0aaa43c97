"""The recogniser's classes, and the encoding of text as CTC targets."""

import re
import unicodedata

from screenlens_services.detector.ocr.bidi import reorder_line
from screenlens_services.detector.ocr.scripts import CJK_CHARACTER, CJK_CLASS, UNREADABLE_CLASS

SYMBOLS = "€£¥¢₹₽₩฿₪₫₴₺°±×÷≤≥©®™§№•·…–—«»‹›¿¡←→²³¼½¾µªº"
_CODE_POINT_RANGES = {
    "Latin": "20-7e c0-17e 1a0-1a1 1af-1b0 218-21b 1ea0-1ef9",
    "Greek": "386 388-3ce",
    "Cyrillic": "400-45f 490-491",
    "Hebrew": "5d0-5ea",
    # With the short vowels, both sets of digits, and the zero-width non-joiner.
    "Arabic, Persian": "60c 61b 61f 621-63a 641-652 654 660-66a 67e 686 698 6a9 6af 6cc 6f0-6f9"
    " 200c",
    "Devanagari": "901-94d 964 966-96f",
    "Thai": "e01-e3a e40-e4d e50-e59",
    "Hangul jamo": "1100-1112 1161-1175 11a8-11c2",
}
# Characters that are invisible, or that look like another at screen sizes.
_FOLDED_CHARACTERS = str.maketrans(
    "\u2018\u2019\u201c\u201d\u201e\u2212\u2010\u2011\u05be\u05f3\u05f4\u00a0\u202f",
    '\'\'"""----\'"  ',
    "\u00ad\u0640\u200b\u200d\u200e\u200f\u202a\u202b\u202c\ufeff",
)
_HANGUL_SYLLABLES = re.compile("[\uac00-\ud7a3]+")
# Armenian, Bengali to Sinhala, Lao to Georgian, Ethiopic, Khmer.
_UNSUPPORTED_WORD = re.compile(
    "[\u0531-\u058f\u0980-\u0dff\u0e80-\u10ff\u1200-\u137f\u1780-\u17ff]+"
)


def _build_alphabet() -> tuple[str, ...]:
    characters = set(SYMBOLS)
    for span in " ".join(_CODE_POINT_RANGES.values()).split():
        bounds = [int(bound, 16) for bound in span.split("-")]
        characters.update(map(chr, range(bounds[0], bounds[-1] + 1)))
    assigned = sorted(character for character in characters if unicodedata.name(character, ""))
    return ("", CJK_CLASS, UNREADABLE_CLASS, *assigned)


ALPHABET = _build_alphabet()
"""Class 0 is the CTC blank."""
_CLASS_INDICES = {character: index for index, character in enumerate(ALPHABET)}


def fold_text(text: str) -> str:
    """Return `text` as the recogniser outputs it: NFC, ASCII quotes and dots, single spaces."""
    text = unicodedata.normalize("NFC", text).translate(_FOLDED_CHARACTERS).replace("\u2026", "...")
    return " ".join(text.split())


def encode_text(text: str, is_right_to_left: bool = False) -> list[int] | None:
    """Return the class indices of `text` in visual order, or None if a character has no class."""
    text = _UNSUPPORTED_WORD.sub(UNREADABLE_CLASS, CJK_CHARACTER.sub(CJK_CLASS, fold_text(text)))
    text = _HANGUL_SYLLABLES.sub(lambda match: unicodedata.normalize("NFD", match[0]), text)
    if is_right_to_left:
        text = "".join(character for _, character in reorder_line(text, is_right_to_left))
    try:
        return [_CLASS_INDICES[character] for character in text]
    except KeyError:
        return None
