"""Estimates the character n-gram model that the recogniser's beam search uses."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from screenlens.common.atomic_file import write_atomically
from screenlens_services.detector.ocr.language_model import NGRAM_ORDER, SYMBOL_BITS, fold_character
from screenlens_training.recogniser.alphabet import ALPHABET, encode_text
from screenlens_training.recogniser.corpus import RIGHT_TO_LEFT_LANGUAGES, Corpus

# The languages whose lines get a second pass, and English for the Latin words in those lines.
_LANGUAGES = ("ar", "fa", "he", "hi", "th", "ko", "el", "ru", "uk", "bg", "vi", "en")
_MAX_WORD_COUNT = 25_000


def write_ngram_model(corpora: dict[str, Corpus], path: Path) -> None:
    """Count the n-grams of `corpora`, and write the file that `NgramModel` reads.

    The estimate is interpolated absolute discounting with a discount of 1, under which an n-gram
    that occurs once has no effect and need not be stored.
    """
    characters = sorted({fold_character(character) for character in ALPHABET[1:]})
    class_symbols = np.array([0, *(characters.index(fold_character(c)) + 1 for c in ALPHABET[1:])])
    symbols = class_symbols[np.fromiter(_encode_corpora(corpora), np.int16)].astype(np.int64)
    # The empty n-gram, whose key is 0, is the context of the unigrams.
    keys, probabilities, backoffs = [np.zeros(1, np.int64)], [np.zeros(1)], []
    occurrences = np.zeros_like(symbols)
    for order in range(NGRAM_ORDER):
        occurrences = occurrences[1 if order else 0 :]
        occurrences = occurrences | symbols[: len(occurrences)] << SYMBOL_BITS * order
        ngrams, counts = np.unique(occurrences, return_counts=True)
        contexts, context_indices = np.unique(ngrams >> SYMBOL_BITS, return_inverse=True)
        context_counts = np.bincount(context_indices, counts)
        context_backoffs = np.bincount(context_indices) / context_counts
        backoffs.append(context_backoffs[contexts.searchsorted(keys[-1])])
        keys.append(ngrams[counts > 1])
        probabilities.append(((counts - 1) / context_counts[context_indices])[counts > 1])
    backoffs.append(np.ones(len(keys[-1])))
    with write_atomically(path) as file:
        np.savez_compressed(
            file,
            characters=np.array(characters),
            key_deltas=np.diff(np.concatenate(keys), prepend=0),
            probabilities=_quantise_values(np.concatenate(probabilities)),
            backoffs=_quantise_values(np.concatenate(backoffs)),
        )


def _quantise_values(values: NDArray[np.floating]) -> NDArray[np.float16]:
    """Round to three significant bits, so that the values compress well."""
    mantissas, exponents = np.frexp(values)
    return np.asarray(np.ldexp(np.round(mantissas * 8) / 8, exponents), np.float16)


def _encode_corpora(corpora: dict[str, Corpus]) -> Iterator[int]:
    """Yield the class indices of all strings and words in visual order, with spaces between."""
    space = ALPHABET.index(" ")
    for language in filter(corpora.__contains__, _LANGUAGES):
        corpus = corpora[language]
        for text in sorted({*corpus.strings, *corpus.words[:_MAX_WORD_COUNT]}):
            yield from encode_text(text, language in RIGHT_TO_LEFT_LANGUAGES) or []
            yield space
