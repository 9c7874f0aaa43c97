"""Extraction of words and icon classes from an icon's identifiers, image and neighbours."""

from collections import Counter
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass

from screenlens_services.generator.alt_text.icon import Icon, Neighbour
from screenlens_services.generator.alt_text.icon_classes import IconCatalog
from screenlens_services.generator.alt_text.icon_classifier import IconPrediction
from screenlens_services.generator.alt_text.tokenizer import (
    WIDGET_STOP_WORDS,
    Words,
    find_stem_rank,
    to_singular,
    tokenize_identifier,
    tokenize_text,
)
from screenlens_services.generator.alt_text.vocabulary import (
    ABBREVIATIONS,
    STRUCTURAL_WORDS,
    STYLE_WORDS,
    VERBS,
)

_MAX_WORDS, _MAX_SIBLINGS, _COMMON_WORD_RANK_LIMIT = 7, 10, 9000
_MAX_COMPOUND_LENGTH, _RARE_WORD_PENALTY = 30, 0.25
_DRAWABLE_NAME_PROBABILITY = 0.9
"""The class probability for a drawable name, such as `Icons.Filled.Search`, without an image."""
_WIDGET_TYPE_BY_SUFFIX = {
    "item": "item",
    "imagebutton": "button",
    "iconbutton": "button",
    "imageview": "view",
    "actionbutton": "fab",
}
_IDENTIFIER_STOP_WORDS = WIDGET_STOP_WORDS | STYLE_WORDS | STRUCTURAL_WORDS
_SCREEN_STOP_WORDS = {"list", "row", "content", "bottom", "sheet", "screen", "header", "home"}


@dataclass(frozen=True)
class ContextFeatures:
    """The evidence for an icon's label.

    Attributes:
        id: The words of the resource id, without structural words such as "toolbar".
        raw_id: The words of the resource id, with structural words.
        drawable: The words of the drawable's name.
        screen: The words of the screen's name.
        parent: The words of the parent's resource id.
        sibling_ids: For each word, the fraction of the siblings' ids that contain it.
        sibling_texts: The words of each sibling that has text.
        widget_type: "item", "button", "view", "fab" or "other".
        image_classes: The probability of each icon class, from the image.
        drawable_classes: The classes in `drawable`, each with the fraction of words it covers.
        id_classes: The same for `id`.
    """

    id: Words
    raw_id: Words
    drawable: Words
    screen: Words
    parent: Words
    sibling_ids: Mapping[str, float]
    sibling_texts: tuple[Words, ...]
    widget_type: str
    image_classes: Mapping[str, float]
    drawable_classes: Mapping[str, float]
    id_classes: Mapping[str, float]

    def build_prior_keys(self) -> dict[str, float]:
        """Return the keys under which `LabelPriors` counts this icon, each with its weight."""
        keys = {f"id {word}": 1.0 for word in self.id}
        keys |= {f"drawable {word}": 1.0 for word in self.drawable}
        for icon_class in sorted({*self.image_classes, *self.drawable_classes}):
            weight = self.image_classes.get(icon_class, self.drawable_classes.get(icon_class, 0))
            keys[f"shows {icon_class}"] = weight
            keys[f"in {self.widget_type} {bool(self.id)} {icon_class}"] = weight
        return keys


def extract_context_features(
    icon: Icon, prediction: IconPrediction, catalog: IconCatalog, ranks: Mapping[str, int]
) -> ContextFeatures:
    """Tokenize the names of `icon` and of its neighbours, and look up their icon classes.

    Args:
        icon: The icon with its context.
        prediction: The classifier's result for its image.
        catalog: The icon classes.
        ranks: The frequency rank of each English word; 0 is the most frequent.
    """

    def tokenize_name(name: str, stop_words: frozenset[str]) -> Words:
        ui_words = catalog.phrase_table.words
        # Without the replacement, `QRcode` would be split into Q and Rcode.
        tokens = tokenize_identifier(name.replace("QR", "Qr_"))
        words = (part for word in tokens for part in _split_compound(word, ranks, ui_words))
        content_words = (
            word for word in words if word not in WIDGET_STOP_WORDS and word not in stop_words
        )
        return tuple(dict.fromkeys(word for word in content_words if _is_word(word)))[-_MAX_WORDS:]

    id_words, drawable = (
        tokenize_name(icon.resource_id, STRUCTURAL_WORDS),
        tokenize_name(icon.drawable, STYLE_WORDS),
    )
    # "menu" in a drawable's name usually states its location, but alone it states the icon's class.
    if "menu" in tokenize_identifier(icon.drawable):
        drawable = drawable or ("menu",)
    image_classes, drawable_classes = (
        dict(prediction.top_classes),
        _find_icon_classes(drawable, catalog, "ic"),
    )
    if icon.pixels is None and not image_classes:
        image_classes = {
            icon_class: _DRAWABLE_NAME_PROBABILITY
            for icon_class, fraction in drawable_classes.items()
            if fraction == 1
        }
    siblings = icon.siblings[:_MAX_SIBLINGS]
    ids = [tokenize_identifier(sibling.resource_id) for sibling in siblings if sibling.resource_id]
    word_counts = Counter(word for sibling_id in ids for word in set(sibling_id))
    widget = icon.class_name.lower()
    return ContextFeatures(
        id=id_words,
        raw_id=tokenize_name(icon.resource_id, frozenset()),
        drawable=drawable,
        screen=tokenize_name(icon.screen, STRUCTURAL_WORDS | _SCREEN_STOP_WORDS),
        parent=tokenize_name((icon.parent or Neighbour()).resource_id, STRUCTURAL_WORDS),
        sibling_ids={word: count / len(ids) for word, count in word_counts.items()},
        sibling_texts=tuple(
            words for sibling in siblings if (words := tokenize_text(sibling.text[:200]))
        ),
        widget_type=next(
            (kind for suffix, kind in _WIDGET_TYPE_BY_SUFFIX.items() if widget.endswith(suffix)),
            "other",
        ),
        image_classes=image_classes,
        drawable_classes=drawable_classes,
        id_classes=_find_icon_classes(id_words, catalog, ""),
    )


def iter_spans(words: Words, max_length: int) -> Iterator[Words]:
    """Yield every run of at most `max_length` consecutive words, longest first."""
    for length in range(min(max_length, len(words)), 0, -1):
        yield from (words[start : start + length] for start in range(len(words) - length + 1))


def _is_word(word: str) -> bool:
    return not word.isdigit() and (len(word) > 1 or word == "x")


def _split_compound(word: str, ranks: Mapping[str, int], ui_words: Set[str]) -> Words:
    """Expand an abbreviation (`prev`), or split a compound (`movetotop`) into the fewest words.

    Words in `ui_words` are preferred to other English words.
    """
    if word in ABBREVIATIONS:
        return ABBREVIATIONS[word]
    if (
        find_stem_rank(word, ranks) is not None
        or word in _IDENTIFIER_STOP_WORDS
        or to_singular(word) in ui_words
    ):
        return (word,)
    best: dict[int, tuple[float, Words]] = {0: (0, ())}
    for end in range(2, min(len(word), _MAX_COMPOUND_LENGTH) + 1):
        for start in [start for start in best if start < end]:
            if cost := _compute_segment_cost(part := word[start:end], ranks, ui_words):
                segmentation = (
                    best[start][0] + cost,
                    (*best[start][1], *ABBREVIATIONS.get(part, (part,))),
                )
                best[end] = min(segmentation, best.get(end, segmentation))
    cost, parts = best.get(len(word), (0, (word,)))
    # A compound of two words that are rare in interfaces is probably a name, such as `sparkpost`.
    return parts if cost < len(parts) + 2 * _RARE_WORD_PENALTY else (word,)


def _compute_segment_cost(
    segment: str, ranks: Mapping[str, int], ui_words: Set[str]
) -> float | None:
    """Return the cost of `segment` as one word of a compound, or None if it is not a word."""
    if len(segment) <= 2:
        return 1 if segment in ("by", "up", "in", "on", "to", "as") else None
    if (
        segment in WIDGET_STOP_WORDS
        or segment in VERBS
        or segment in ABBREVIATIONS
        or segment in ui_words
    ):
        return 1
    return (
        1 + _RARE_WORD_PENALTY
        if len(segment) > 3
        and ranks.get(segment, _COMMON_WORD_RANK_LIMIT) < _COMMON_WORD_RANK_LIMIT
        else None
    )


def _find_icon_classes(words: Words, catalog: IconCatalog, icon_set: str) -> dict[str, float]:
    """Return the classes named in `words`, each with the fraction of the words that it covers."""
    classes: dict[str, float] = {}
    used: set[str] = set()
    for span in iter_spans(words, 4):
        if used.isdisjoint(span) and (icon_class := catalog.find_class(span, icon_set)):
            classes.setdefault(icon_class, len(span) / len(words))
            used.update(span)
    return classes
