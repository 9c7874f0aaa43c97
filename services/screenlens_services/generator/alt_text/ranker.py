"""The label ranker: chooses an icon's label from its class and its context, offline."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from screenlens.common.errors import Unusable
from screenlens_services.generator.alt_text.candidates import LabelCandidates
from screenlens_services.generator.alt_text.context_features import (
    ContextFeatures,
    extract_context_features,
)
from screenlens_services.generator.alt_text.disambiguation import STEPPER_LABELS, Disambiguator
from screenlens_services.generator.alt_text.icon import Icon, Label
from screenlens_services.generator.alt_text.icon_classes import IconCatalog, IconClass
from screenlens_services.generator.alt_text.icon_classifier import IconPrediction
from screenlens_services.generator.alt_text.label_priors import LabelPriors
from screenlens_services.generator.alt_text.tokenizer import (
    WIDGET_STOP_WORDS,
    Words,
    extract_content_words,
    format_label,
    tokenize_text,
)
from screenlens_services.generator.alt_text.vocabulary import DECORATION_WORDS, LAYOUT_WORDS, VERBS
from screenlens_services.runtime.model_files import ModelFile

_WEIGHT_NAMES = ("hidden", "hidden_bias", "output", "output_bias")
_MAX_VISIBLE_TEXT_WORDS = 7
_RULE_CONFIDENCE, _NAME_MATCH_CONFIDENCE, _STRONG_RULE_CONFIDENCE = 0.6, 0.85, 0.9
"""Confidences of the labels that rules produce. They are constants, and are not learned."""
_STEPPER_WORDS = {
    *("increase", "decrease", "up", "down", "in", "out", "less", "more", "left", "right"),
    *("sub", "subtract", "reduce", "lower", "raise"),
}


@dataclass(frozen=True)
class LabelRanker:
    """Ranks candidate labels with a learned model, then applies rules for special cases."""

    catalog: IconCatalog
    disambiguator: Disambiguator
    priors: LabelPriors
    weights: Mapping[str, NDArray[np.float32]]
    """The stacked weights of an ensemble of small MLPs. Each outputs a candidate's score, and the
    logit of the candidate having a word in common with the developers' label."""

    def generate_label(self, icon: Icon, prediction: IconPrediction) -> Label:
        """Generate the label of `icon`, given the classifier's `prediction` for its image.

        The best candidate is overridden by text inside the icon, by the decision that a
        non-tappable icon is decorative, or by the disambiguator.
        """
        context = extract_context_features(icon, prediction, self.catalog, self.disambiguator.ranks)
        phrase, confidence = self._select_best_phrase(context)
        text = format_label(phrase)
        if icon.tappable is not False and self._is_unambiguous(context, phrase):
            confidence = max(confidence, _NAME_MATCH_CONFIDENCE)
        if visible_words := self._extract_visible_words(icon):
            agrees = not extract_content_words(text).isdisjoint(visible_words)
            text, confidence = (
                format_label(visible_words),
                max(_RULE_CONFIDENCE, confidence * agrees),
            )
        elif icon.tappable is False:
            if decorative_confidence := _compute_decorative_confidence(context, text):
                return Label("", decorative_confidence, prediction.name, decorative=True)
        elif resolved_label := self._resolve_ambiguity(icon, context, phrase):
            text, confidence = resolved_label
        return Label(text, confidence, prediction.name)

    def _select_best_phrase(self, context: ContextFeatures) -> tuple[Words, float]:
        """Return the highest-scoring candidate and its confidence, or ((), 0) if there is none."""
        candidates = LabelCandidates(context, self.catalog, self.priors, self.disambiguator.ranks)
        if not candidates.phrases:
            return (), 0
        hidden, hidden_bias, output, output_bias = (self.weights[name] for name in _WEIGHT_NAMES)
        activations = np.maximum(candidates.build_features() @ hidden + hidden_bias, 0)
        scores, logits = (activations @ output + output_bias).mean(axis=0).T
        best = scores.argmax()
        return candidates.phrases[best], float(1 / (1 + np.exp(-logits[best])))

    def _is_unambiguous(self, context: ContextFeatures, phrase: Words) -> bool:
        """Return whether the image, the drawable and the default label agree, and the id adds
        nothing.
        """
        icon_classes = [
            self.catalog.classes[name]
            for name, fraction in context.drawable_classes.items()
            if fraction == 1
        ]
        return set(context.id) <= set(phrase) and any(
            tokenize_text(icon_class.phrases[0]) == phrase
            and phrase[0] in context.drawable
            and context.image_classes.get(icon_class.name, 0) > 0.5
            for icon_class in icon_classes
        )

    def _extract_visible_words(self, icon: Icon) -> Words:
        """Return the words inside the icon, unless OCR misread a shape (a magnifier as Q)."""
        words = tuple(
            word for word in tokenize_text(icon.text[:200]) if word not in WIDGET_STOP_WORDS
        )
        has_real_word = any(
            word == "ok" or (len(word) > 2 and word in self.disambiguator.ranks)
            if word.isascii()
            else len(word) > 1
            for word in words
        )
        return words[:_MAX_VISIBLE_TEXT_WORDS] if has_real_word else ()

    def _resolve_ambiguity(
        self, icon: Icon, context: ContextFeatures, phrase: Words
    ) -> tuple[str, float] | None:
        """Return the disambiguator's label and confidence, or None if `phrase` should be used."""
        class_weights = context.image_classes or context.drawable_classes or context.id_classes
        name = max(class_weights, key=class_weights.__getitem__, default="")
        if (icon_class := self.catalog.classes.get(name)) is None or class_weights[name] <= 0.5:
            return None
        default_words = {
            *tokenize_text(" ".join((name, *icon_class.phrases))),
            *_STEPPER_WORDS,
            *LAYOUT_WORDS,
        }
        generic_words = default_words.union(*map(tokenize_text, icon_class.aliases))
        # An id that names another action or object takes precedence over the surrounding words.
        required_words = [
            word for word in phrase if word in context.id and word not in generic_words
        ]
        if name in STEPPER_LABELS and default_words.isdisjoint(
            context.id
        ):  # Such as a horizontal rule.
            required_words = required_words or list(context.id)
        if not (choice := self.disambiguator.choose_label(name, icon, required_words)):
            return None
        text, is_confident = choice
        id_words = set(phrase) & set(context.id)
        is_complete_label = (
            len(id_words) == len(phrase) > 1 and phrase[0] in VERBS and bool(required_words)
        )
        if is_complete_label or (
            name not in STEPPER_LABELS and not id_words <= set(tokenize_text(text))
        ):
            return None
        return text, (_STRONG_RULE_CONFIDENCE if is_confident else _RULE_CONFIDENCE) * min(
            1, class_weights[name] / 0.8
        )

    def to_bytes(self) -> bytes:
        """Serialize the ranker as the contents of `icon-writer.npz`."""
        settings = {
            "meanings": [asdict(icon_class) for icon_class in self.catalog.classes.values()],
            "phrases": self.catalog.phrase_table.phrases,
            "words": " ".join(self.disambiguator.words),
            "senses": self.disambiguator.labels,
            "habits": asdict(self.priors),
        }
        text = np.frombuffer(json.dumps(settings, sort_keys=True).encode(), np.uint8)
        arrays: dict[str, Any] = {
            "settings": text,
            "evidence": self.disambiguator.evidence,
            **self.weights,
        }
        np.savez_compressed(file := io.BytesIO(), **arrays)
        return file.getvalue()

    @classmethod
    def from_file(cls, file: ModelFile) -> "LabelRanker":
        """Load a ranker that `to_bytes` serialized.

        Raises:
            Unusable: If `file` is corrupt or is another kind of file.
        """
        try:
            with np.load(io.BytesIO(file.content)) as arrays:
                settings = json.loads(arrays["settings"].tobytes())
                return cls(
                    IconCatalog(
                        [IconClass(**fields) for fields in settings["meanings"]],
                        settings["phrases"],
                    ),
                    Disambiguator(
                        settings["words"].split(), arrays["evidence"], settings["senses"]
                    ),
                    LabelPriors(**settings["habits"]),
                    {name: arrays[name] for name in _WEIGHT_NAMES},
                )
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
            raise Unusable(
                f"{file.path} is damaged, or is not a Screenlens label ranker (icon-writer)"
            ) from None


def _compute_decorative_confidence(context: ContextFeatures, label: str) -> float:
    """Return the confidence that a non-tappable image is decorative; 0 if there is no evidence."""
    if any(words and words[-1] in DECORATION_WORDS for words in (context.id, context.drawable)):
        return _STRONG_RULE_CONFIDENCE
    label_words = extract_content_words(label)
    return _RULE_CONFIDENCE * any(
        label_words and label_words <= set(text) for text in context.sibling_texts[:2]
    )
