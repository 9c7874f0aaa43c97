"""Finds the text or the element behind each term by which a hit matched a description."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from screenlens_services.core.boxes import compute_areas
from screenlens_services.core.coarse_kinds import FINE_PARENT_KINDS
from screenlens_services.core.layout import Layout
from screenlens_services.indexer.storage.base import Term
from screenlens_services.indexer.storage.records import ScreenRecord, StoredTextLine
from screenlens_services.indexer.storage.tokenizer import tokenize_document

_ELEMENT_ATTRIBUTES = ("kind", "many", "large")


class PhraseMatch(NamedTuple):
    """The strongest evidence for one phrase of a description."""

    phrase: str
    attribute: str
    """Such as "tone:dark". Empty if the evidence is text."""
    element: StoredTextLine | None
    """The line, or an element with no text. None for an attribute of the whole viewport."""


class Evidence(NamedTuple):
    """The strongest term of each phrase that a hit matches, and the line of each that is a word."""

    terms: Mapping[str, Term] = {}
    lines: Mapping[str, StoredTextLine] = {}


def locate_terms(terms: Mapping[str, Term], lines: Sequence[StoredTextLine]) -> Evidence:
    """Find the shortest of a screen's `lines` that contains each word in `terms`."""
    ordered_lines = sorted(lines, key=lambda line: len(line.text))
    phrase_lines = {}
    for phrase, (field, token) in terms.items():
        # Tokenizing is slow, so the lines that contain the token's letters are tried first.
        candidates = sorted(
            ordered_lines if field == "words" else (),
            key=lambda line: token not in line.text.casefold().replace(" ", ""),
        )
        for line in candidates:
            if token in tokenize_document(line.text):
                phrase_lines[phrase] = line
                break
    return Evidence(terms, phrase_lines)


def build_phrase_matches(
    evidence: Evidence, screen: ScreenRecord, layout: Layout
) -> list[PhraseMatch]:
    """Explain a hit. `layout` is its viewport's elements, in the pixels of `screen`."""
    lines = {phrase: line.scale_to_screen(screen) for phrase, line in evidence.lines.items()}
    return [
        PhraseMatch(phrase, name, _find_largest_element(name, layout))
        if field == "traits"
        else PhraseMatch(phrase, "", lines.get(phrase))
        for phrase, (field, name) in evidence.terms.items()
    ]


def _find_largest_element(attribute: str, layout: Layout) -> StoredTextLine | None:
    name, _, value = attribute.partition(":")
    has_kind = [value in (kind, FINE_PARENT_KINDS.get(kind)) for kind in layout.kinds]
    if name not in _ELEMENT_ATTRIBUTES or not any(has_kind):
        return None
    elements = layout.select(np.array(has_kind))
    return StoredTextLine("", elements.to_rows()[compute_areas(elements.boxes).argmax()])
