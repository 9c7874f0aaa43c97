"""Words and interface strings for each language, from wordfreq and gettext catalogues."""

import gettext
import re
import unicodedata
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from screenlens_training.recogniser.alphabet import encode_text

Split = Literal["train", "dev", "test"]

LANGUAGE_WEIGHTS = {
    "en": 30,
    "vi": 4,
    "ru": 3,
    "uk": 1.2,
    "el": 3.5,
    "ko": 7,
    "he": 6,
    "hi": 13,
    "th": 12,
    "ar": 13,
    "fa": 8,
    "zh": 1.5,
    "ja": 1.5,
    **dict.fromkeys(("de", "fr", "es", "pt", "pl", "cs", "tr"), 1),
    **dict.fromkeys(("it", "ro", "hu", "sv", "da", "fi", "is", "lt", "lv", "sk", "nl", "id"), 0.3),
    **dict.fromkeys(("bg", "mk", "sr"), 0.3),
    # These teach the network to output UNREADABLE_CLASS.
    **dict.fromkeys(("bn", "ta", "te", "kn", "ml", "gu", "pa", "ka", "hy", "am", "km", "my"), 0.15),
}
"""Sampling weights."""
RIGHT_TO_LEFT_LANGUAGES = ("ar", "fa", "he")

_MAX_WORD_COUNT, _MAX_ENGLISH_WORD_COUNT = 25_000, 80_000
_MNEMONIC = re.compile(r"\([_~&].\)|[_~]|&(?=[^\x00-\x7f])")
_MARKUP = re.compile(r"[%{}<>\\\t]")
_SPLITS: dict[int, Split] = {0: "test", 1: "dev"}


@dataclass(frozen=True)
class Corpus:
    """One language's text. `words` are in descending order of frequency."""

    words: Sequence[str]
    strings: Sequence[str]


def load_corpora(directories: Sequence[Path]) -> dict[str, Corpus]:
    """Return the training text of each language that has any.

    Args:
        directories: Searched for gettext catalogues, and for Hunspell dictionaries of the
            languages that wordfreq lacks.
    """
    catalogues = find_catalogues(directories)
    corpora = {}
    for language in LANGUAGE_WEIGHTS:
        strings = load_strings(catalogues, language, "train")
        words = _load_words(directories, language) or sorted(set(" ".join(strings).split()))
        if words := [word for word in words if encode_text(word)]:
            corpora[language] = Corpus(words, strings)
    return corpora


def find_catalogues(directories: Iterable[Path]) -> list[Path]:
    """Return every LANGUAGE/LC_MESSAGES/*.mo file under `directories`."""
    return sorted(path for root in directories for path in root.rglob("LC_MESSAGES/*.mo"))


def load_strings(catalogues: Sequence[Path], language: str, split: Split) -> list[str]:
    """Return a language's distinct interface strings that the alphabet covers.

    A hash of its text puts a tenth of the strings in the "test" split, and a tenth in "dev".
    English strings are the source messages of the German catalogues.
    """
    strings: set[str] = set()
    for path in catalogues:
        if re.split("[_-]", path.parent.parent.name)[0] != {"en": "de"}.get(language, language):
            continue
        with path.open("rb") as file:
            messages = gettext.GNUTranslations(file)._catalog  # type: ignore[attr-defined]
        for source, translation in messages.items():
            if isinstance(source, str) and source and (source := source.rpartition("\x04")[2]):
                text = source if language == "en" else translation.replace(source, "")
                strings.update(unicodedata.normalize("NFC", _MNEMONIC.sub("", text)).splitlines())
    return sorted(
        text
        for text in {" ".join(text.split()) for text in strings}
        if _SPLITS.get(zlib.crc32(text.encode()) % 10, "train") == split
        and not _MARKUP.search(text)
        and encode_text(text)
    )


def _load_words(directories: Sequence[Path], language: str) -> list[str]:
    import wordfreq

    if language not in wordfreq.available_languages("small"):
        paths = sorted(path for root in directories for path in root.rglob(f"{language}_*.dic"))
        entries = paths[0].read_text(encoding="utf-8").split()[1:] if paths else []
        return sorted((entry.partition("/")[0] for entry in entries), key=len)
    if language == "en":
        return list(wordfreq.top_n_list(language, _MAX_ENGLISH_WORD_COUNT))
    words = wordfreq.top_n_list(language, _MAX_WORD_COUNT, "small")
    # wordfreq case-folds its words, which turns a final sigma into a medial one.
    return [re.sub("\u03c3$", "\u03c2", word) for word in words if not word.isascii() or (
        language not in ("ru", "uk", "bg", "mk", "el", "ko", "ar", "fa", "he", "hi", "zh", "ja")
    )]  # fmt: skip
