"""Search filters: words, colours, tone, element kinds, style and tags."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from screenlens.common import limits
from screenlens.common.errors import InvalidInput
from screenlens.common.kinds import COARSE_KINDS
from screenlens_services.core.coarse_kinds import FINE_PARENT_KINDS
from screenlens_services.core.kinds import KINDS, STYLES
from screenlens_services.core.viewports import Viewport
from screenlens_services.indexer.embedding import colour_histogram
from screenlens_services.indexer.storage.base import Snapshot, Term
from screenlens_services.indexer.storage.terms import normalise_tag
from screenlens_services.indexer.storage.tokenizer import (
    QueryWord,
    find_unsupported_letters,
    parse_query_words,
)


def list_filter_attributes(viewport: Viewport) -> list[str]:
    """Return the viewport's sorted attributes, such as "colour:blue" and "kind:button"."""
    attributes = [
        f"style:{viewport.style}",
        *(f"kind:{kind}" for kind in _add_parent_kinds(viewport.layout.select_confident().kinds)),
    ]
    if (thumbnail := viewport.appearance.thumbnail) is not None:
        attributes += [f"tone:{colour_histogram.classify_tone(thumbnail)}"]
        attributes += [f"colour:{name}" for name in colour_histogram.list_colour_names(thumbnail)]
    return sorted(attributes)


def _add_parent_kinds(kinds: Iterable[str]) -> set[str]:
    """Return `kinds` and the parent of each fine kind, since a chip also counts as a button."""
    return {name for kind in kinds for name in (kind, FINE_PARENT_KINDS.get(kind, kind))}


@dataclass(frozen=True)
class SearchConstraints:
    """The conditions that every hit must satisfy. An empty field is no condition.

    Raises:
        InvalidInput: A field is invalid, over its limit, or contradicts another.
    """

    words: str = ""
    colours: tuple[str, ...] = ()
    tone: str = ""
    kinds: tuple[str, ...] = ()
    without_kinds: tuple[str, ...] = ()
    style: str = ""
    tags: tuple[str, ...] = ()
    match_prefixes: bool = False
    any_colours: tuple[str, ...] = ()
    any_kinds: tuple[str, ...] = ()
    any_styles: tuple[str, ...] = ()
    any_tags: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        limits.require_between("the words' length", len(self.words), 0, limits.MAX_WORDS_LENGTH)
        term_lists = (
            self.list_query_words(),
            self.colours,
            self.kinds,
            self.without_kinds,
            self.tags,
            self.any_colours,
            self.any_kinds,
            self.any_styles,
            self.any_tags,
        )
        count = sum(map(len, term_lists))
        limits.require_between("the number of words and constraints", count, 0, limits.MAX_TERMS)
        if self.words.strip() and not self.list_query_words():
            raise InvalidInput(f"{self.words!r:.40} has no letter or digit to search for")
        if letters := find_unsupported_letters(self.words):
            raise InvalidInput(
                f"{letters!r:.40} is in a script that OCR does not support: "
                "words can be in Latin, Greek, Cyrillic, Arabic, Hebrew, Devanagari, Thai, Korean, "
                "Chinese or Japanese script"
            )
        if self.tone not in ("", "light", "dark"):
            raise InvalidInput(f"tone must be light or dark, not {self.tone!r:.40}")
        for style in (*filter(None, [self.style]), *self.any_styles):
            if style not in STYLES:
                raise InvalidInput(f"style must be mobile, web or sketch, not {style!r:.40}")
        if conflicting_kinds := _add_parent_kinds(self.kinds) & set(self.without_kinds):
            raise InvalidInput(f"no screen is both with and without {min(conflicting_kinds)!r:.40}")
        for colour in (*self.colours, *self.any_colours):
            colour_histogram.resolve_colour_name(colour)

    def is_empty(self) -> bool:
        """Return whether there is no condition."""
        return self == SearchConstraints(match_prefixes=self.match_prefixes)

    def list_query_words(self) -> list[QueryWord]:
        """Return the distinct words that a hit must all match."""
        return parse_query_words(self.words, self.match_prefixes)

    def build_row_mask(self, snapshot: Snapshot, by_vector: bool = True) -> NDArray[np.bool_]:
        """Return a mask of the rows that satisfy the constraints. See `Snapshot.build_row_mask`."""
        # Not every detector predicts the fine kinds, so a filter needs the library to have them.
        require_kinds(snapshot, (*self.kinds, *self.without_kinds), COARSE_KINDS)
        require_kinds(snapshot, self.any_kinds)
        resolve_colour = colour_histogram.resolve_colour_name
        required_terms = [
            *_build_attribute_terms("kind", self.kinds),
            *_build_attribute_terms("colour", map(resolve_colour, self.colours)),
            *_build_attribute_terms("tone", filter(None, [self.tone])),
            *_build_attribute_terms("style", filter(None, [self.style])),
            *_build_tag_terms(self.tags),
        ]
        groups = [
            *([term] for term in required_terms),
            *map(_build_word_terms, self.list_query_words()),
            _build_attribute_terms("kind", self.any_kinds),
            _build_attribute_terms("colour", map(resolve_colour, self.any_colours)),
            _build_attribute_terms("style", self.any_styles),
            _build_tag_terms(self.any_tags),
        ]
        forbidden = _build_attribute_terms("kind", self.without_kinds)
        return snapshot.build_row_mask([*filter(None, groups)], forbidden, by_vector)


def _build_attribute_terms(name: str, values: Iterable[str]) -> list[Term]:
    return [("traits", f"{name}:{value}") for value in values]


def _build_tag_terms(names: Iterable[str]) -> list[Term]:
    return [("tags", normalise_tag(name)) for name in names]


def _build_word_terms(word: QueryWord) -> list[Term]:
    exact_term: Term = ("words", word.token)
    return [exact_term, ("prefixes", word.prefix)] if word.prefix else [exact_term]


def require_kinds(
    snapshot: Snapshot, kinds: tuple[str, ...], known_kinds: tuple[str, ...] = KINDS
) -> None:
    """Raise `InvalidInput` for a kind that is neither in `known_kinds` nor present in the library.

    A misspelt kind would otherwise be treated as a kind that no screen has.
    """
    for kind in sorted(set(kinds) - set(known_kinds)):
        if not snapshot.has_attribute(f"kind:{kind}"):
            raise InvalidInput(
                f"{kind!r:.40} is not a kind that the library has, "
                f"nor one of {', '.join(known_kinds)}"
            )
