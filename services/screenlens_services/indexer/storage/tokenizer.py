"""Tokenizes OCR text and queries for text search, and weights the tokens."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from screenlens_services.indexer.storage.records import StoredTextLine

# Stored index entries are hashes of tokens, so a change to the tokens of Latin, Greek, Chinese or
# Japanese text would stop existing libraries from matching.
_CJK_RANGES = "\u3040-\u30ff\u3400-\u9fff"
_HANGUL_RANGE = "\uac00-\ud7a3"
_THAI_RANGES = "\u0e01-\u0e3a\u0e40-\u0e45\u0e47-\u0e4e"
_THAI_MARKS = "\u0e31\u0e34-\u0e3a\u0e47-\u0e4e"
_DEVANAGARI_RANGE = "\u0900-\u0963"
_ARABIC_RANGE = "\u0621-\u06d3"
# Group 1 is a run that is indexed as n-grams: it has no spaces, or its words carry particles.
# `\w` excludes combining marks, so Devanagari's vowel signs are listed.
_TOKEN_PATTERN = re.compile(
    f"([{_CJK_RANGES}]+|[{_HANGUL_RANGE}]+|[{_THAI_RANGES}]+)"
    f"|(?:[^\\W_{_CJK_RANGES}{_HANGUL_RANGE}{_THAI_RANGES}]|[{_DEVANAGARI_RANGE}])+"
)
_GRAPHEME_PATTERN = re.compile(f".[{_THAI_MARKS}]*")
_IGNORED_CHARACTERS = re.compile(
    "[\u0300-\u036f'\u2019`"  # Accents and apostrophes, which OCR and users include inconsistently.
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u05f3\u05f4"  # Hebrew points and geresh.
    "\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06ed"  # Tatweel, harakat and hamza marks.
    "\u093c]"  # Nukta.
    '|(?<=[\u05d0-\u05ea])"(?=[\u05d0-\u05ea])'  # Gershayim, typed as a quotation mark.
    f"|(?<=[{_DEVANAGARI_RANGE}])[\u200c\u200d]"  # Joiners that only select a conjunct's shape.
)
_LETTER_FOLDING = str.maketrans(
    "\u0131\u0142\u00f8\u0111"
    "\u0671\u06cc\u0649\u06a9\u0629\u06d5"  # Alef wasla, two yehs, keheh, teh marbuta and ae.
    "\u0901\u05be",  # Candrabindu and maqaf.
    "ilod\u0627\u064a\u064a\u0643\u0647\u0647\u0902-",
)
_DECOMPOSED_SARA_AM = re.compile("\u0e4d([\u0e48-\u0e4b]?)\u0e32")
_NATIVE_DIGIT = re.compile(r"[^\D0-9]")
# A hyphen, or Persian's zero-width non-joiner.
_COMPOUND_SEPARATOR = re.compile(f"(?<=\\w)-(?=\\w)|(?<=[{_ARABIC_RANGE}])\u200c")
_OPTIONAL_SPACE = re.compile(
    f"(?<=[{_HANGUL_RANGE}{_THAI_RANGES}])\\s+(?=[{_HANGUL_RANGE}{_THAI_RANGES}])"
)
_ARABIC_WORD = re.compile(f"[{_ARABIC_RANGE}]+")
# The article "al-", with an optional conjunction or preposition. Group 1 is the noun.
_ARABIC_DEFINITE_NOUN = re.compile(
    f"\\b(?:[\u0648\u0628\u0643\u0641]?\u0627\u0644|\u0644\u0644)([{_ARABIC_RANGE}]{{3,}})"
)
_MAX_PARTICLE_LENGTH = 3
_SUPPORTED_SCRIPTS = (
    *("LATIN", "GREEK", "CYRILLIC", "ARABIC", "HEBREW", "DEVANAGARI", "THAI"),
    *("HANGUL", "CJK", "HIRAGANA", "KATAKANA", "IDEOGRAPHIC"),
)


class QueryWord(NamedTuple):
    """One word of a query."""

    token: str
    prefix: str
    """The word with any final "s", so "cons" does not match "contact". Empty for an exact match."""

    def is_found_in(self, tokens: set[str]) -> bool:
        """Return whether the word matches one of a document's `tokens`."""
        return self.token in tokens or (
            bool(self.prefix) and any(token.startswith(self.prefix) for token in tokens)
        )


def parse_query_words(text: str, match_prefixes: bool) -> list[QueryWord]:
    """Return the distinct normalised words of a query, in order."""
    joined = _COMPOUND_SEPARATOR.sub("", _normalise_text(text))
    words = (
        QueryWord(strip_plural(word), word if match_prefixes else "")
        for word in _iter_words(joined, include_unigrams=False)
    )
    return list(dict.fromkeys(words))


def tokenize_query(text: str) -> list[str]:
    """Return the distinct normalised tokens of a query, in order."""
    return [word.token for word in parse_query_words(text, match_prefixes=False)]


def split_words(text: str) -> list[str]:
    """Return the normalised words of `text` in order, with plurals, repeats and split compounds."""
    return [*_iter_words(_normalise_text(text), include_unigrams=False)]


def find_unsupported_letters(text: str) -> str:
    """Return the letters of `text` that are in a script that OCR does not support."""
    letters = filter(str.isalpha, _normalise_text(text))
    return "".join(
        letter
        for letter in letters
        if not unicodedata.name(letter, "").startswith(_SUPPORTED_SCRIPTS)
    )


def tokenize_document(text: str) -> set[str]:
    """Return the tokens under which `text` is indexed.

    They include joined forms, so that "email" matches "E-mail" and "login" matches "Log in", and
    Arabic nouns without their article.
    """
    normalised = _normalise_text(text)
    variants = [normalised, _OPTIONAL_SPACE.sub("", _COMPOUND_SEPARATOR.sub("", normalised))]
    variants += [
        first + second
        for first, second in pairwise(re.findall("[a-z]+", normalised))
        if min(len(first), len(second)) <= _MAX_PARTICLE_LENGTH
    ]
    # OCR may return a zero-width non-joiner as a space.
    variants += map("".join, pairwise(_ARABIC_WORD.findall(normalised)))
    variants += _ARABIC_DEFINITE_NOUN.findall(normalised)
    return set(map(strip_plural, _iter_words(" ".join(variants), include_unigrams=True)))


def compute_word_weights(lines: Sequence[StoredTextLine]) -> dict[str, int]:
    """Return each token's weight, from 1 to 255.

    It is higher for large text, for a short line, and on a screen with few words.
    """
    tokenized_lines = [
        (tokenize_document(line.text), _estimate_text_height(line)) for line in lines
    ]
    median_height = median(height for _, height in tokenized_lines) if tokenized_lines else 1
    density_penalty = math.log2(8 + sum(len(words) for words, _ in tokenized_lines))
    weights: dict[str, int] = {}
    for words, height in tokenized_lines:
        relative_height = min(height / median_height, 2)
        weight = max(
            1, round(255 * relative_height / 2 * 3 / density_penalty / max(len(words), 1) ** 0.25)
        )
        for word in words:
            weights[word] = max(weight, weights.get(word, 0))
    return weights


def _estimate_text_height(line: StoredTextLine) -> float:
    """Return the height of one text line. A control's box is about twice as tall as its text."""
    kind, _, _, top, _, bottom = line.row
    padding = 1 if kind in ("text", "heading", "paragraph", "link") else 2
    return max(bottom - top, 1e-6) / (line.text.count("\n") + 1) / padding


def _normalise_text(text: str) -> str:
    # Cyrillic short i is a letter of its own, so its breve is not dropped as an accent.
    decomposed = unicodedata.normalize("NFKD", text).casefold().replace("\u0438\u0306", "\u0439")
    unaccented = _IGNORED_CHARACTERS.sub("", _DECOMPOSED_SARA_AM.sub("\\1\u0e33", decomposed))
    folded = unicodedata.normalize("NFC", unaccented).translate(_LETTER_FOLDING)
    return _NATIVE_DIGIT.sub(lambda digit: str(int(digit[0])), folded)


def strip_plural(word: str) -> str:
    """Return the token of a normalised word."""
    return word[:-1] if len(word) > 3 and word[-1] == "s" and word[-2] != "s" else word


def _iter_words(normalised_text: str, include_unigrams: bool) -> Iterator[str]:
    """Yield the words of `normalised_text`.

    Chinese, Japanese, Korean and Thai runs yield grapheme bigrams and, optionally, unigrams.
    """
    for run in _TOKEN_PATTERN.finditer(normalised_text):
        word = run[0]
        if not run[1]:
            yield word
            continue
        graphemes = _GRAPHEME_PATTERN.findall(word)
        yield from map("".join, pairwise(graphemes))
        if include_unigrams or len(graphemes) == 1:
            yield from graphemes
