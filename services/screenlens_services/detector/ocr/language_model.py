"""A character n-gram model, and the CTC beam search that uses it."""

import io
import math
import unicodedata
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from screenlens.common.errors import Unusable
from screenlens_services.runtime.model_files import ModelFile

NGRAM_ORDER = 5
SYMBOL_BITS = 10
"""An n-gram's key packs its symbols, the last one in the lowest bits. No symbol is 0."""

_CONTEXT_MASK = (1 << SYMBOL_BITS * (NGRAM_ORDER - 1)) - 1
_UNKNOWN_SYMBOL = (1 << SYMBOL_BITS) - 1
_LANGUAGE_MODEL_WEIGHT = 0.5
# Offsets the language model's mean cost for a character, which would favour deletions.
_CHARACTER_BONUS = 1.5
# Limits the penalty of a rare character, so that a symbol or a vowel mark is not deleted.
_MIN_NGRAM_PROBABILITY = 1e-3
_MIN_CLASS_PROBABILITY = 1e-3
_MIN_RELATIVE_SCORE = 1e-4
_BEAM_WIDTH = 8


def fold_character(character: str) -> str:
    """Return the n-gram model's symbol for `character`, so that it prefers no case and no digit."""
    if character.isdecimal():
        return chr(ord(character) - unicodedata.decimal(character))
    return character.lower()[:1]


class NgramModel:
    """Interpolated character probabilities for lines in visual order. Thread-safe."""

    def __init__(self, file: ModelFile, alphabet: Sequence[str]) -> None:
        """Load `file` for a network whose classes are `alphabet`.

        Raises:
            Unusable: If `file` is damaged.
        """
        try:
            with np.load(io.BytesIO(file.content)) as arrays:
                self._keys = arrays["key_deltas"].cumsum()
                self._probabilities, self._backoffs = arrays["probabilities"], arrays["backoffs"]
                symbols = {value: index for index, value in enumerate(arrays["characters"], 1)}
        except (BadZipFile, EOFError, KeyError, ValueError, zlib.error):
            raise Unusable(f"{file.path} is damaged, or is not a Screenlens n-gram model") from None
        self.space_symbol = symbols[" "]
        self.class_symbols = [symbols.get(fold_character(c), _UNKNOWN_SYMBOL) for c in alphabet]
        self.get_weight = lru_cache(1 << 15)(self._compute_weight)

    def _compute_weight(self, key: int) -> float:
        """Return the factor by which the n-gram `key` multiplies the score of a hypothesis."""
        ngrams = key & (1 << SYMBOL_BITS * np.arange(1, NGRAM_ORDER + 1)) - 1
        keys = np.concatenate([ngrams, ngrams >> SYMBOL_BITS])
        indices = self._keys.searchsorted(keys).clip(max=len(self._keys) - 1)
        is_known = self._keys[indices] == keys
        terms = np.where(is_known, self._probabilities[indices], 0)[:NGRAM_ORDER].tolist()
        backoffs = np.where(is_known, self._backoffs[indices], 1)[NGRAM_ORDER:].tolist()
        probability = 1 / _UNKNOWN_SYMBOL
        for order in range(-(-key.bit_length() // SYMBOL_BITS)):
            probability = terms[order] + backoffs[order] * probability
        weight = (probability + _MIN_NGRAM_PROBABILITY) ** _LANGUAGE_MODEL_WEIGHT
        return float(weight * math.exp(_CHARACTER_BONUS))


@dataclass(slots=True)
class _Hypothesis:
    """The score of a prefix is divided between the paths that end in a blank and the others."""

    context: int
    steps: tuple[int, ...]
    blank_score: float = 0
    character_score: float = 0

    @property
    def score(self) -> float:
        return self.blank_score + self.character_score


_Beam = dict[tuple[int, ...], _Hypothesis]
"""Hypotheses by their prefix of class indices."""


def search_beams(
    logits: NDArray[np.float32], model: NgramModel
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Decode one line's `logits` (steps, classes) by CTC prefix beam search.

    Only classes that the network finds plausible compete, so `model` cannot change clear text.

    Returns:
        The time step and the class of each character.
    """
    relative_logits = logits - logits.max(axis=1, keepdims=True)
    candidates: list[list[tuple[int, float]]] = [[] for _ in logits]
    for index in np.flatnonzero(relative_logits > math.log(_MIN_CLASS_PROBABILITY)).tolist():
        step, class_index = divmod(index, logits.shape[1])
        candidates[step].append((class_index, math.exp(relative_logits[step, class_index])))
    beam: _Beam = {(): _Hypothesis(model.space_symbol, (), 1)}
    for step, step_candidates in enumerate(candidates):
        if step and step_candidates == candidates[step - 1] == [(0, 1)]:
            continue  # Another certain blank changes no score.
        top_candidates = sorted(step_candidates, key=lambda pair: -pair[1])[:_BEAM_WIDTH]
        beam = _prune_beam(_extend_beam(beam, step, top_candidates, model))
    classes, best = max(
        beam.items(),
        key=lambda item: (
            item[1].score * model.get_weight(item[1].context << SYMBOL_BITS | model.space_symbol)
        ),
    )
    return np.array(best.steps, np.intp), np.array(classes, np.intp)


def _extend_beam(
    beam: _Beam, step: int, candidates: Sequence[tuple[int, float]], model: NgramModel
) -> _Beam:
    extended = {prefix: _Hypothesis(old.context, old.steps) for prefix, old in beam.items()}
    for prefix, old in beam.items():
        for class_index, weight in candidates:
            if class_index == 0:
                extended[prefix].blank_score += old.score * weight
                continue
            is_repeat = prefix[-1:] == (class_index,)
            if is_repeat:
                extended[prefix].character_score += old.character_score * weight
            key = old.context << SYMBOL_BITS | model.class_symbols[class_index]
            score = (old.blank_score if is_repeat else old.score) * weight
            if is_repeat or len(beam) * len(candidates) > 1:  # Otherwise nothing competes.
                score *= model.get_weight(key)
            new_prefix = (*prefix, class_index)
            new = extended.setdefault(new_prefix, _Hypothesis(key & _CONTEXT_MASK, ()))
            # A prefix keeps the time steps of its most probable alignment.
            if new_prefix not in beam or score > beam[new_prefix].score:
                new.steps = (*old.steps, step)
            new.character_score += score
    return extended


def _prune_beam(beam: _Beam) -> _Beam:
    """Keep the best hypotheses, with scores relative to the highest so that none underflows."""
    ranked = sorted(beam.items(), key=lambda item: -item[1].score)[:_BEAM_WIDTH]
    best_score = ranked[0][1].score
    for _, hypothesis in ranked:
        hypothesis.blank_score /= best_score
        hypothesis.character_score /= best_score
    return {prefix: item for prefix, item in ranked if item.score > _MIN_RELATIVE_SCORE}
