"""Splits a description into phrases, and finds the index terms that are evidence for each."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from typing import NamedTuple

from screenlens.common import limits
from screenlens.common.errors import InvalidInput
from screenlens_services.indexer.embedding.word_vectors import WordVectors
from screenlens_services.indexer.storage.base import Term
from screenlens_services.indexer.storage.tokenizer import split_words, strip_plural

_NEIGHBOUR_COUNT = 24
_MIN_SIMILARITY = 0.4
_MIN_GLOSSARY_SIMILARITY = 0.65
_SYNONYM_STRENGTH = 0.6
# For each section of the glossary, the strength of a phrase's own words in a screen's text.
_TEXT_STRENGTHS = {"appearance": 0.0, "elements": 0.5, "purposes": 1.0}
_NEGATIONS = ("no", "not", "without")


class Phrase(NamedTuple):
    """A word of a description, or several that the glossary lists together."""

    text: str
    strengths: Mapping[Term, float]
    """How strongly each index term suggests that a screen matches the phrase, from 0 to 1."""
    is_negated: bool = False


class _GlossaryEntry(NamedTuple):
    strengths: Mapping[Term, float]
    text_strength: float


class DescriptionParser:
    """Interprets descriptions with glossary.toml and the word embedding `vectors`."""

    def __init__(self, vectors: WordVectors) -> None:
        self._vectors = vectors
        glossary = tomllib.loads((files(__package__) / "glossary.toml").read_text("utf-8"))
        self._stop_words = frozenset(glossary["stop_words"].split())
        self._entries = {
            _build_key(name.split()): entry
            for section, text_strength in _TEXT_STRENGTHS.items()
            for names, entry in _parse_section(glossary[section], text_strength)
            for name in names
        }
        self._max_phrase_length = max(map(len, self._entries))

    def parse(self, description: str) -> list[Phrase]:
        """Return the distinct phrases of `description`, in order.

        Raises:
            InvalidInput: It has no phrase, or more than `limits.MAX_TERMS`.
        """
        negations: dict[tuple[str, ...], bool] = {}
        is_negated = was_negated = False
        for words in self._split_phrases(split_words(description)):
            text = " ".join(words)
            if text in _NEGATIONS or (text in ("or", "nor") and was_negated):
                is_negated = True
            elif text not in self._stop_words:
                negations.setdefault(words, is_negated)
                is_negated, was_negated = False, is_negated
        if not negations:
            raise InvalidInput(f"the description {description!r:.40} has no word to search for")
        limits.require_between(
            "the number of keywords in the description", len(negations), 1, limits.MAX_TERMS
        )
        return [
            Phrase(" ".join(words), self._compute_strengths(words), is_negated)
            for words, is_negated in negations.items()
        ]

    def _split_phrases(self, words: Sequence[str]) -> Iterator[tuple[str, ...]]:
        """Yield the longest glossary phrase at each position, or else a single word."""
        start = 0
        while start < len(words):
            phrase = tuple(words[start : start + self._max_phrase_length])
            while len(phrase) > 1 and _build_key(phrase) not in self._entries:
                phrase = phrase[:-1]
            yield phrase
            start += len(phrase)

    def _compute_strengths(self, words: Sequence[str]) -> dict[Term, float]:
        entry = self._entries.get(_build_key(words))
        text_strength = entry.text_strength if entry else 1.0
        candidates = [*entry.strengths.items()] if entry else []
        # The index joins short words to their neighbours, so "sign in" is found as "signin".
        candidates.append((_build_word_term("".join(words)), text_strength))
        candidates += [
            (_build_word_term(word), text_strength / len(words))
            for word in words
            if word not in self._stop_words
        ]
        if len(words) == 1 and text_strength == 1:
            candidates += self._expand_word(words[0], use_glossary=not entry)
        strengths: dict[Term, float] = {}
        for term, strength in candidates:
            if strength > strengths.get(term, 0):
                strengths[term] = strength
        return strengths

    def _expand_word(self, word: str, use_glossary: bool) -> Iterator[tuple[Term, float]]:
        """Yield the words of similar meaning, and the evidence for the nearest glossary entry."""
        neighbours = self._vectors.find_neighbours(word, _NEIGHBOUR_COUNT, _MIN_SIMILARITY)
        for neighbour, similarity in neighbours.items():
            # The index drops a final "s", which would turn "news" into "new".
            token = strip_plural(neighbour)
            if token in self._stop_words or (token != word and token not in neighbours):
                continue
            yield ("words", token), similarity**2
            entry = self._entries.get(_build_key([neighbour]))
            # Opposites, such as two colours, have similar vectors, so appearance is excluded.
            is_synonym = similarity >= _MIN_GLOSSARY_SIMILARITY
            if use_glossary and is_synonym and entry and entry.text_strength:
                use_glossary = False
                for term, strength in entry.strengths.items():
                    yield term, strength * similarity**2


def _parse_section(
    section: Mapping[str, str], text_strength: float
) -> Iterator[tuple[list[str], _GlossaryEntry]]:
    for key, evidence in section.items():
        names = key.split(", ")
        strengths = {
            _build_word_term(name): _SYNONYM_STRENGTH * text_strength
            for name in names
            if " " not in name
        }
        for group in evidence.split(", "):
            strength, *values = group.split()
            for value in values:
                term: Term = ("traits", value) if ":" in value else _build_word_term(value)
                strengths[term] = float(strength)
        yield names, _GlossaryEntry(strengths, text_strength)


def _build_key(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(map(strip_plural, words))


def _build_word_term(word: str) -> Term:
    return "words", strip_plural(word)
