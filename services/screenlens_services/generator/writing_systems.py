"""The direction and the language of a text, as far as its letters determine them."""

# ruff: noqa: RUF001

import re
import unicodedata
from collections import Counter
from typing import Literal

from screenlens_services.core.text_direction import (
    compute_right_to_left_fraction,
    has_right_to_left_base,
)

Direction = Literal["ltr", "rtl"]

HANGUL_PATTERN = re.compile("[\uac00-\ud7a3]")

_MIN_LETTER_COUNT = 3
_MIN_MARKER_FRACTION = 0.05
"""Fewer markers may come from a name or from one row of a language picker."""
_LANGUAGE_RULES = (
    # (language, script, its letters or "" for any, patterns that must all occur).
    ("th", "THAI", "", ()),
    ("ko", "HANGUL", "", ()),
    ("el", "GREEK", "", ()),
    # Plural endings, and none of the endings and pointed alefs of Yiddish.
    ("he", "HEBREW", "א-ת", ("ים\\b|ות\\b", "\\A(?!(?s:.*)(?:ער\\b|ען\\b|א[\u05b7\u05b8]))")),
    ("ar", "ARABIC", "ء-ي", ("ة",)),
    ("fa", "ARABIC", "ء-غفقل-وپچژکگی", ("[پچژگ]", "ه", "ی")),
    ("uk", "CYRILLIC", "а-щьюяєіїґ", ("[їє]",)),
    ("ru", "CYRILLIC", "а-яё", ("[ыэё]", "и", "(?:ые|ых|[аеи]ть|ться|ние)\\b")),
    ("sr", "CYRILLIC", "а-ик-шђјљњћџ", ("[ђћ]",)),
)
_MARKER_RULES = (
    # (language, majority scripts, letters that no other language uses).
    ("vi", ("LATIN",), "[ơưảấ-ặẻế-ệỉỏố-ợủ-ựỷ]"),
    ("ja", ("CJK", "HIRAGANA", "KATAKANA"), "[ぁ-ゖァ-ヺ]"),
)


def detect_direction(text: str) -> Direction:
    """Return the direction of most letters of `text`, or "ltr" if neither has more."""
    return "rtl" if compute_right_to_left_fraction(text) > 1 / 2 else "ltr"


def detect_line_direction(text: str, screen_direction: Direction) -> Direction:
    """Return the base direction of one text of a screen.

    A text without a right-to-left letter, such as a phone number, is left-to-right.
    """
    follows_screen = screen_direction == "rtl" and compute_right_to_left_fraction(text) > 0
    return "rtl" if follows_screen or has_right_to_left_base(text) else "ltr"


def detect_language(text: str) -> str:
    """Return the BCP 47 tag of the language of most of `text`, or "" if its letters allow several.

    Latin text other than Vietnamese, Devanagari, and Han without kana always give "".
    """
    text = unicodedata.normalize("NFC", text).lower()
    letters = "".join(filter(str.isalpha, text))
    if len(letters) < _MIN_LETTER_COUNT:
        return ""
    scripts = [unicodedata.name(letter, "").partition(" ")[0] for letter in letters]
    majority_script, count = Counter(scripts).most_common(1)[0]
    for language, marker_scripts, markers in _MARKER_RULES:
        marker_fraction = len(re.findall(markers, letters)) / len(letters)
        if majority_script in marker_scripts and marker_fraction >= _MIN_MARKER_FRACTION:
            return language
    if 2 * count <= len(letters):
        return ""
    majority_letters = "".join(
        letter for letter, script in zip(letters, scripts, strict=True) if script == majority_script
    )
    for language, script, alphabet, patterns in _LANGUAGE_RULES:
        if script != majority_script or (
            alphabet and re.search(f"[^{alphabet}]", majority_letters)
        ):
            continue
        if all(re.search(pattern, text) for pattern in patterns):
            return language
    return ""
