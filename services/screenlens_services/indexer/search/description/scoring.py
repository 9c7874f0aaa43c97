"""Scores viewports against a description's phrases, from the indexes of words and attributes."""

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screenlens_services.indexer.search.description.parser import Phrase
from screenlens_services.indexer.storage.base import Snapshot, Term

_MIN_SELECTIVE_STRENGTH = 0.5
# The factor of each stored word weight: small print counts about half as much as a title.
_PROMINENCE = np.append(0, 0.3 + 0.7 * np.minimum(np.arange(1, 256) / 60, 1)).astype(np.float32)


class _Postings(NamedTuple):
    """The evidence from one term. Owners are screen keys for a word, and otherwise rows."""

    term: Term
    owners: NDArray[np.integer]
    evidence: NDArray[np.float32]


class DescriptionScores:
    """How well each row matches a description.

    A row's evidence for a phrase is the Euclidean norm of its terms' evidence, up to 1. Its
    distance is 1 minus the mean over the phrases, weighted by the square root of their inverse
    document frequency.

    Args:
        snapshot: The library, whose `build_row_mask` has been called.
        phrases: The parsed description.
        allowed: A mask of the rows that meet the constraints. Others get a distance of 1.
        row_limit: The number of rows that a remote library should score.
        query_rows: The best rows for another query, which are scored too. None if the description
            is the only query.

    Attributes:
        distances: For each row, from 0 to 1.
        is_match: Whether each row is allowed, and has evidence for a phrase that is not negated, if
            there is one.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        phrases: Sequence[Phrase],
        allowed: NDArray[np.bool_],
        row_limit: int,
        query_rows: NDArray[np.int64] | None,
    ) -> None:
        positive_phrases = [phrase for phrase in phrases if not phrase.is_negated]
        requires_match = query_rows is None and bool(positive_phrases)
        if requires_match:
            snapshot.require_any_term(
                [term for phrase in positive_phrases for term in phrase.strengths]
            )
        is_scored = snapshot.load_terms(
            [*map(_list_selective_terms, positive_phrases)],
            row_limit,
            [] if query_rows is None else query_rows.tolist(),
        )
        self._keys = snapshot.keys
        is_scored = is_scored & allowed[: len(is_scored)]
        self._key_count = int(self._keys.max(initial=0)) + 1
        self._postings: dict[str, list[_Postings]] = {}
        self.is_match = np.full(len(self._keys), not positive_phrases)
        scores, total_weight = np.zeros(len(self._keys), np.float32), 0.0
        row_count = snapshot.count_rows()
        # Negated phrases come last, and count only the rows that a remote library loads as well.
        for phrase in sorted(phrases, key=attrgetter("is_negated")):
            if phrase.is_negated and requires_match:
                is_scored &= self.is_match
            postings = [self._read_postings(snapshot, *item) for item in phrase.strengths.items()]
            evidence = self._combine_postings(postings) * is_scored
            weight = float(np.log1p(row_count / (1 + evidence.sum()))) ** 0.5
            if not phrase.is_negated:
                self._postings[phrase.text] = postings
                self.is_match |= evidence > 0
            scores += weight * (1 - evidence if phrase.is_negated else evidence)
            total_weight += weight
        self.is_match &= is_scored
        self.distances = (1 - scores * is_scored / max(total_weight, 1e-9)).clip(0)

    def find_best_terms(self, rows: Sequence[int]) -> list[dict[str, Term]]:
        """Return, for each of `rows`, the strongest term of each phrase that it matches."""
        scored_rows = [row for row in rows if row < len(self._keys)]
        masks = {
            "traits": np.zeros(len(self._keys), bool),
            "words": np.zeros(self._key_count + 1, bool),
        }
        masks["traits"][scored_rows] = masks["words"][self._keys[scored_rows]] = True
        best_terms: dict[int, dict[str, Term]] = {row: {} for row in rows}
        for text, postings in self._postings.items():
            best_evidence = dict.fromkeys(scored_rows, 0.0)
            for term, owners, evidence in postings:
                indices = np.flatnonzero(masks[term[0]].take(owners))
                found = dict(zip(owners[indices].tolist(), evidence[indices].tolist(), strict=True))
                for row in scored_rows if found else ():
                    value = found.get(int(self._keys[row]) if term[0] == "words" else row, 0)
                    if value > best_evidence[row]:
                        best_evidence[row], best_terms[row][text] = value, term
        return [best_terms[row] for row in rows]

    def _read_postings(self, snapshot: Snapshot, term: Term, strength: float) -> _Postings:
        field, name = term
        if field == "traits":
            rows = snapshot.find_attribute_rows(name)
            return _Postings(term, rows, np.full(len(rows), strength, np.float32))
        keys, weights = snapshot.get_word_postings(name)
        # The extra last key absorbs screens that are no longer searchable.
        owners = np.minimum(keys, self._key_count, dtype=np.intp)
        return _Postings(term, owners, (strength * _PROMINENCE).take(weights))

    def _combine_postings(self, postings: Sequence[_Postings]) -> NDArray[np.float32]:
        squares = {
            "traits": np.zeros(len(self._keys), np.float32),
            "words": np.zeros(self._key_count + 1, np.float32),
        }
        for (field, _), owners, evidence in postings:
            # Only the last entry of a repeated owner takes effect, and it is the current one.
            squares[field][owners] += evidence**2
        total = squares["traits"] + squares["words"].take(self._keys)
        return np.asarray(np.sqrt(np.minimum(total, 1)), np.float32)


def _list_selective_terms(phrase: Phrase) -> list[Term]:
    min_strength = min(_MIN_SELECTIVE_STRENGTH, max(phrase.strengths.values()))
    return [term for term, strength in phrase.strengths.items() if strength >= min_strength]
