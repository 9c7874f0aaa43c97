"""Generation of an icon's candidate labels, and of their feature vectors for the ranker."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from screenlens_services.generator.alt_text.context_features import ContextFeatures, iter_spans
from screenlens_services.generator.alt_text.icon_classes import IconCatalog
from screenlens_services.generator.alt_text.label_priors import LabelPriors
from screenlens_services.generator.alt_text.tokenizer import (
    FUNCTION_WORDS,
    WIDGET_STOP_WORDS,
    Words,
    to_singular,
    tokenize_text,
)
from screenlens_services.generator.alt_text.vocabulary import (
    LAYOUT_WORDS,
    LOCATION_WORDS,
    NOUN_VERBS,
    PREPOSITION_BY_VERB,
    SHAPE_WORDS,
    VERBS,
)

_MAX_PHRASE_WORDS = 4
_LEADING_WORDS = VERBS | {"next", "previous"}
_FEATURE_KEY_PREFIXES = ("id", "drawable", "shows", "in")
_WIDGET_TYPES = ("item", "button", "view", "fab")
_CANDIDATE_SOURCES = (
    "id",
    "rotated",
    "drawable",
    "default",
    "prior",
    "with id",
    "with screen",
    "sibling",
    "raw",
    "with preposition",
    "with verb",
    "phrase table",
)


class LabelCandidates:
    """The candidate labels of one icon.

    Args:
        context: The icon's context features.
        catalog: The icon classes and their default labels.
        priors: Label statistics from the training apps.
        ranks: The frequency rank of each English word.

    Attributes:
        phrases: The distinct candidates, as tuples of lower-case words.
    """

    def __init__(
        self,
        context: ContextFeatures,
        catalog: IconCatalog,
        priors: LabelPriors,
        ranks: Mapping[str, int],
    ) -> None:
        self._context, self._priors, self._ranks = context, priors, ranks
        self._phrase_table = catalog.phrase_table
        self._id_stems, self._drawable_stems, self._screen_stems, self._parent_stems = (
            set(map(to_singular, words))
            for words in (context.id, context.drawable, context.screen, context.parent)
        )
        self._default_phrase_scores = [
            _score_default_phrases(class_weights, catalog)
            for class_weights in (
                context.image_classes,
                context.drawable_classes,
                context.id_classes,
            )
        ]
        self._default_word_scores = [
            _compute_word_scores(phrases) for phrases in self._default_phrase_scores
        ]
        self._prior_phrase_scores: list[dict[Words, float]] = [{} for _ in _FEATURE_KEY_PREFIXES]
        self._prior_word_scores: list[dict[str, float]] = [{} for _ in _FEATURE_KEY_PREFIXES]
        for feature_key, weight in context.build_prior_keys().items():
            prefix_index = _FEATURE_KEY_PREFIXES.index(feature_key.partition(" ")[0])
            phrases, words = (
                self._prior_phrase_scores[prefix_index],
                self._prior_word_scores[prefix_index],
            )
            for label in priors.labels.get(feature_key, ()):
                probability, label_words = (
                    weight * priors.get_label_probability(feature_key, label),
                    tuple(label.split()),
                )
                phrases[label_words] = max(probability, phrases.get(label_words, 0))
            for word, probability in priors.get_word_probabilities(feature_key).items():
                words[word] = max(weight * probability, words.get(word, 0))
        self._sources: dict[Words, set[str]] = {}
        for source, phrase in self._generate_candidates():
            if _is_valid_phrase(phrase) and (
                phrase in self._phrase_table or _has_natural_word_order(phrase)
            ):
                self._sources.setdefault(phrase, set()).add(source)
        self.phrases = list(self._sources)

    def build_features(self) -> NDArray[np.float32]:
        """Return the features, shape (len(phrases), feature count). `phrases` must not be empty."""
        context = self._context
        vocabulary = {word for phrase in self.phrases for word in phrase}.union(context.id)
        word_features = {word: self._compute_word_features(word) for word in vocabulary}
        context_features = [
            *(bool(context.id), len(context.id) / 4, bool(context.drawable), bool(context.screen)),
            *(
                max(class_weights.values(), default=0)
                for class_weights in (
                    context.image_classes,
                    context.drawable_classes,
                    context.id_classes,
                )
            ),
            max(
                (
                    context.image_classes.get(icon_class, 0)
                    for icon_class in context.drawable_classes
                ),
                default=0,
            ),
            max(
                (context.image_classes.get(icon_class, 0) for icon_class in context.id_classes),
                default=0,
            ),
            *(context.widget_type == widget for widget in _WIDGET_TYPES),
        ]
        zeros = [0.0] * len(word_features[self.phrases[0][0]])
        rows = []
        for phrase in self.phrases:
            content = [word for word in phrase if word not in FUNCTION_WORDS] or phrase
            feature_columns = list(zip(*(word_features[word] for word in content), strict=True))
            stems = set(map(to_singular, phrase))
            omitted = [word_features[word] for word in context.id if to_singular(word) not in stems]
            pooled = (
                *map(max, feature_columns),
                *map(min, feature_columns),
                *map(max, zeros, zeros, *omitted),
            )
            rows.append([*context_features, *pooled, *self._compute_phrase_features(phrase)])
        return np.array(rows, np.float32)

    def _generate_candidates(self) -> Iterator[tuple[str, Words]]:
        """Yield (source, phrase) pairs, where source is one of `_CANDIDATE_SOURCES`."""
        context = self._context
        for span in iter_spans(context.id, _MAX_PHRASE_WORDS):
            yield "id", span
            for index in range(1, len(span)) if len(span) < _MAX_PHRASE_WORDS else ():
                if span[index] in _LEADING_WORDS and (
                    span[0] not in VERBS or span[0] in NOUN_VERBS
                ):
                    yield "rotated", (*span[index:], *span[:index])
            if span[0] in PREPOSITION_BY_VERB and len(span) > 1:
                yield "with preposition", (span[0], PREPOSITION_BY_VERB[span[0]], *span[1:])
        yield from (("raw", context.raw_id[-length:]) for length in (2, 3) if context.raw_id)
        if context.id and VERBS.isdisjoint(context.id):
            yield from (("with verb", (verb, *context.id[-2:])) for verb in ("show", "open"))
        yield from (("drawable", span) for span in iter_spans(context.drawable, 3))
        yield from (
            ("default", phrase) for phrases in self._default_phrase_scores for phrase in phrases
        )
        for prior_scores in self._prior_phrase_scores:
            yield from (
                ("prior", phrase)
                for phrase, probability in prior_scores.items()
                if probability > 0.06
            )
        default_words = {word for words in self._default_word_scores for word in words}
        context_words = {
            *self._id_stems,
            *self._drawable_stems,
            *self._screen_stems,
            *map(to_singular, default_words),
        }
        for phrase in self._phrase_table.find_matches(
            (*context.id, *context.drawable), context_words
        ):
            yield "phrase table", phrase
        for text in context.sibling_texts[:2]:
            if not default_words or text[0] in default_words:
                yield "sibling", text
        default_phrases = (
            phrase
            for phrases in self._default_phrase_scores[:2]
            for phrase in phrases
            if phrases[phrase] > 0.4
        )
        verbs = [
            word for word, *_ in (*default_phrases, *iter_spans(context.id, 1)) if word in VERBS
        ]
        for verb in list(dict.fromkeys(verbs))[:3]:
            for source, words in (("with id", context.id), ("with screen", context.screen)):
                nouns = tuple(word for word in words if word not in VERBS)
                yield from ((source, (verb, *span)) for span in iter_spans(nouns[-3:], 2))

    def _compute_word_features(self, word: str) -> list[float]:
        context, stem = self._context, to_singular(word)
        in_id, in_drawable = stem in self._id_stems, stem in self._drawable_stems
        default_score = max(words.get(word, 0) for words in self._default_word_scores[:2])
        return [
            *(in_id, in_drawable, stem in self._screen_stems, stem in self._parent_stems),
            self._priors.get_retention_probability(word) * in_id,
            in_id and in_drawable,
            in_id and (stem in self._screen_stems or stem in self._parent_stems),
            in_id * default_score,
            max(in_id, in_drawable, default_score),
            word in self._phrase_table.words,
            context.sibling_ids.get(word, 0),
            any(word in text for text in context.sibling_texts),
            word in VERBS,
            word in self._ranks,
            word in LAYOUT_WORDS,
            len(word) < 3,
            word.endswith(("ed", "ing")),
            context.id[:1] == (word,),
            context.id[-1:] == (word,),
            *(
                words.get(word, 0)
                for words in (*self._default_word_scores, *self._prior_word_scores)
            ),
        ]

    def _compute_phrase_features(self, phrase: Words) -> list[float]:
        context, length, stems = self._context, len(phrase), set(map(to_singular, phrase))
        return [
            *(length == count for count in range(1, _MAX_PHRASE_WORDS + 1)),
            *(source in self._sources[phrase] for source in _CANDIDATE_SOURCES),
            *(
                phrases.get(phrase, 0)
                for phrases in (*self._default_phrase_scores, *self._prior_phrase_scores)
            ),
            math.log1p(self._priors.phrases.get(" ".join(phrase), 0)) / 2,
            *(phrase == context.id, phrase == context.id[:length], phrase == context.id[-length:]),
            *(phrase == context.raw_id[-length:], phrase == context.drawable),
            *(
                len(stems & words) / max(1, len(words))
                for words in (self._id_stems, self._drawable_stems)
            ),
            phrase in self._phrase_table,
            phrase in self._phrase_table and stems - FUNCTION_WORDS == self._id_stems,
            phrase in self._phrase_table
            and length > 1
            and stems - FUNCTION_WORDS <= self._id_stems | self._drawable_stems,
            *(phrase[0] in VERBS, phrase[-1] in VERBS, not FUNCTION_WORDS.isdisjoint(phrase)),
        ]


def _score_default_phrases(
    class_weights: Mapping[str, float], catalog: IconCatalog
) -> dict[Words, float]:
    """Score each class's default labels by the class's weight, discounted by the label's rank."""
    phrases: dict[Words, float] = {}
    for class_name, weight in class_weights.items():
        icon_class = catalog.classes.get(class_name)
        for rank, phrase in enumerate(icon_class.phrases if icon_class else [class_name]):
            words = tokenize_text(phrase)
            phrases[words] = min(1, phrases.get(words, 0) + weight / (1 + rank))
    return phrases


def _compute_word_scores(phrase_scores: Mapping[Words, float]) -> dict[str, float]:
    """Give each word the highest score of the phrases that contain it."""
    ascending_phrases = sorted(phrase_scores, key=phrase_scores.__getitem__)
    return {word: phrase_scores[phrase] for phrase in ascending_phrases for word in phrase}


def _is_valid_phrase(phrase: Sequence[str]) -> bool:
    has_dangling_word = phrase[0] in FUNCTION_WORDS or phrase[-1] in FUNCTION_WORDS - {"in", "on"}
    is_well_formed = (
        len(set(phrase)) == len(phrase) <= _MAX_PHRASE_WORDS and max(map(len, phrase)) > 1
    )
    return (
        is_well_formed
        and not has_dangling_word
        and WIDGET_STOP_WORDS.isdisjoint(phrase)
        and SHAPE_WORDS.isdisjoint(phrase)
    )


def _has_natural_word_order(phrase: Sequence[str]) -> bool:
    """Return False for the word order of identifiers, such as `video delete` or `bottom share`."""
    has_non_leading_verb = any(
        word in _LEADING_WORDS and word not in NOUN_VERBS for word in phrase[1:]
    )
    return len(phrase) == 1 or (
        LOCATION_WORDS.isdisjoint(phrase) and not (has_non_leading_verb and "or" not in phrase)
    )
