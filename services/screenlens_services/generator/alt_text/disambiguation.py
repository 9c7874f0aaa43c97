"""Labelling of ambiguous icons by the surrounding words: a minus next to a map zooms out."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from screenlens_services.generator.alt_text.icon import Icon
from screenlens_services.generator.alt_text.tokenizer import (
    FUNCTION_WORDS,
    WIDGET_STOP_WORDS,
    find_stem_rank,
    tokenize_identifier,
    tokenize_text,
)

_WIDGET_WORDS = {
    *("view", "text", "layout", "linear", "relative", "frame", "constraint", "compat", "app"),
    *("item", "items", "menu", "group", "bar", "seek", "slider", "container", "card", "list"),
    *("minus", "plus", "action", "floating", "material", "fragment", "activity", "screen"),
    *("toolbar", "main", "field", "input", "edit", "label", "title", "heading", "paragraph"),
}
STEPPER_LABELS = {"minus": "Decrease", "plus": "Increase"}
_SLIDER_PATTERN = re.compile("slider|seekbar|stepper|numberpicker", re.IGNORECASE)
_QUANTITY_PATTERN = re.compile(r"[x\u00d7]? ?\d{1,3}( ?[x\u00d7])?")
_PRICE_PATTERN = re.compile(r"[$\u20ac\u00a3\u00a5\u20b9] ?\d|\d ?[$\u20ac]")
_MAX_SIBLINGS, _MAX_WORDS = 10, 12
_MIN_EVIDENCE, _MIN_STEPPER_EVIDENCE, _MIN_CONFIDENT_MARGIN = 0.55, 0.15, 0.6


class Disambiguator:
    """Selects an icon's label by the topic, such as volume or zoom, that its context suggests.

    Args:
        words: The English vocabulary, most frequent first.
        evidence: Shape (words, topics), uint8: how strongly each word indicates each topic.
        labels: For each topic, the label of each icon class.
    """

    def __init__(
        self, words: Sequence[str], evidence: NDArray[np.uint8], labels: Sequence[Mapping[str, str]]
    ) -> None:
        self.words, self.evidence, self.labels = words, evidence, labels
        self.ranks = {word: rank for rank, word in enumerate(words)}
        self._is_adjustable_topic = np.array(["minus" in topic_labels for topic_labels in labels])

    def choose_label(
        self, icon_class: str, icon: Icon, required_words: Sequence[str]
    ) -> tuple[str, bool] | None:
        """Choose the label of `icon_class` for the topic with the most evidence around `icon`.

        Args:
            icon_class: The icon's class, such as "minus".
            icon: The icon with its context.
            required_words: Words that must each be evidence for the chosen topic.

        Returns:
            The label and whether its evidence is decisive, or None if no topic has enough.
        """
        is_stepper = icon_class in STEPPER_LABELS and _is_stepper(icon)
        is_eligible = np.array([icon_class in labels for labels in self.labels])
        if is_stepper:
            is_eligible &= self._is_adjustable_topic
        for word in required_words:
            is_eligible &= self._get_evidence(word) > _MIN_STEPPER_EVIDENCE
        if not is_eligible.any():
            return None
        weights: dict[str, float] = {}
        for word, weight in _iter_context_words(icon):
            weights[word] = max(weight, weights.get(word, 0))
        # A sum of squares, so that many weak indications do not outweigh a strong one.
        squares = np.zeros(len(is_eligible))
        for word in sorted(weights.keys() - WIDGET_STOP_WORDS - FUNCTION_WORDS - _WIDGET_WORDS):
            squares += (weights[word] * self._get_evidence(word) * is_eligible) ** 2
        totals = np.sqrt(squares)
        second, best = np.argsort(totals)[-2:]
        # A minus is nearly always half of a stepper. A plus more often adds an item.
        min_evidence = (
            _MIN_STEPPER_EVIDENCE
            if is_stepper
            else _MIN_EVIDENCE / 2
            if icon_class == "minus"
            else _MIN_EVIDENCE
        )
        if totals[best] >= min_evidence:
            is_step = icon_class in STEPPER_LABELS and self._is_adjustable_topic[best]
            is_confident = is_step and totals[best] - totals[second] >= _MIN_CONFIDENT_MARGIN
            return self.labels[best][icon_class], bool(is_confident)
        return (STEPPER_LABELS[icon_class], False) if is_stepper and not required_words else None

    def _get_evidence(self, word: str) -> NDArray[np.float64]:
        rank = find_stem_rank(word, self.ranks)
        return np.zeros(len(self.labels)) if rank is None else self.evidence[rank] / 255


def _iter_context_words(icon: Icon) -> Iterator[tuple[str, float]]:
    """Yield (word, weight) pairs. Earlier siblings are assumed to be nearer, and weigh more."""
    yield from ((word, 1.5) for word in tokenize_identifier(icon.resource_id))
    yield from ((word, 0.6) for word in tokenize_identifier(icon.screen))
    siblings = [
        (sibling, 0.9**index) for index, sibling in enumerate(icon.siblings[:_MAX_SIBLINGS])
    ]
    for neighbour, weight in [*siblings, *([(icon.parent, 1.0)] if icon.parent else [])]:
        for word in (
            *tokenize_identifier(neighbour.resource_id),
            *tokenize_identifier(neighbour.class_name),
        ):
            yield word, weight
        text = neighbour.text[:200].strip()
        words = tokenize_text(text)[:_MAX_WORDS]
        yield from ((word, weight * min(1, 4 / len(words))) for word in words)
        if _QUANTITY_PATTERN.fullmatch(text):
            yield "quantity", 0.25 * weight
        if _PRICE_PATTERN.search(text):
            yield "price", 0.25 * weight
        if "\u00b0" in text:
            yield "degrees", weight


def _is_stepper(icon: Icon) -> bool:
    """Return whether `icon` is next to a slider, a stepper or a quantity."""
    neighbours = (*icon.siblings[:_MAX_SIBLINGS], *([icon.parent] if icon.parent else []))
    return any(_SLIDER_PATTERN.search(neighbour.class_name) for neighbour in neighbours) or any(
        _QUANTITY_PATTERN.fullmatch(neighbour.text.strip()) for neighbour in icon.siblings[:3]
    )
