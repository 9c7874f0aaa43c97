"""Tokenization of identifiers and text into words, and formatting of words as a label."""

import re
from collections.abc import Mapping, Sequence

Words = tuple[str, ...]

WIDGET_STOP_WORDS = frozenset(
    "button buttons btn but ib iv img imgv image imageview imagebutton icon icons ic".split()  # noqa: SIM905
)
"""A screen reader announces a control's type, so a label must not contain these words."""
FUNCTION_WORDS = frozenset(
    "a an and as at by for from in into is it of on or the this to with your".split()  # noqa: SIM905
)
_ACRONYMS = frozenset(
    "qr pdf usb tv gps url sms gif nfc vpn hd hdr csv faq ok sim sd cc bcc id rss ai html".split()  # noqa: SIM905
)
_WORD_PATTERN = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
# `\w` excludes combining marks, so those of Hebrew, Arabic, Devanagari and Thai are listed.
_TEXT_WORD_PATTERN = re.compile(
    r"(?:[^\W_]|[\u05b0-\u05bd\u05c1\u05c2\u064b-\u065f\u0900-\u0963\u0e31-\u0e3a\u0e47-\u0e4e])+"
)
_MAX_IDENTIFIER_LENGTH = 200
_SUFFIX_RULES = (
    ("", ""),
    ("s", ""),
    ("es", ""),
    ("ness", ""),
    ("ing", ""),
    ("ing", "e"),
    ("ed", ""),
    ("d", ""),
    ("er", ""),
)


def tokenize_text(text: str) -> Words:
    """Split natural-language text into lower-case words."""
    return tuple(_TEXT_WORD_PATTERN.findall(text.lower()))


def tokenize_identifier(identifier: str) -> Words:
    """Split the last component of an identifier into lower-case words.

    `app:id/zoom_in`, `ZoomIn` and `Icons.Filled.ZoomIn` all give ("zoom", "in").
    """
    last = re.split(r"[/.]", identifier[-_MAX_IDENTIFIER_LENGTH:])[-1]
    return tuple(word.lower() for word in _WORD_PATTERN.findall(last))


def to_singular(word: str) -> str:
    """Remove a plural "s". The result is approximate, and is only for comparing words."""
    return word[:-1] if len(word) > 3 and word[-1] == "s" and word[-2] != "s" else word


def extract_content_words(text: str) -> set[str]:
    """Return the words of `text`, except function words and widget names."""
    return set(tokenize_text(text)) - WIDGET_STOP_WORDS - FUNCTION_WORDS


def find_stem_rank(word: str, ranks: Mapping[str, int]) -> int | None:
    """Return the rank of `word`, or else of its stem, or None if neither is in `ranks`."""
    stems = (
        word.removesuffix(suffix) + stem for suffix, stem in _SUFFIX_RULES if word.endswith(suffix)
    )
    return next((ranks[stem] for stem in stems if stem in ranks), None)


def format_label(words: Sequence[str]) -> str:
    """Join `words` in sentence case, with known acronyms in upper case."""
    text = " ".join(word.upper() if word in _ACRONYMS else word for word in words)
    return re.sub(r"\bwi fi\b|\bwifi\b", "Wi-Fi", text[:1].upper() + text[1:], flags=re.IGNORECASE)
