"""Estimation of label priors from several apps.

Words and phrases used by only one app are dropped, so no single app's wording is distributed.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from screenlens_services.generator.alt_text.context_features import ContextFeatures
from screenlens_services.generator.alt_text.label_priors import LabelPriors
from screenlens_services.generator.alt_text.tokenizer import Words

_MIN_APPS, _MAX_PHRASE_WORDS = 2, 3
_MIN_FEATURE_WEIGHT = 0.5

AppFrequencies = dict[tuple[str, str, str], float]
"""One app's frequencies, from 0 to 1, by (`LabelPriors` table, context key, entry)."""


def compute_app_frequencies(
    features_and_captions: Iterable[tuple[ContextFeatures, Words]],
) -> AppFrequencies:
    """Compute the frequencies of one app's captions and words, given each context key."""
    counts: Counter[tuple[str, str, str]] = Counter()
    for features, caption in features_and_captions:
        phrases = [" ".join(caption)] if 0 < len(caption) <= _MAX_PHRASE_WORDS else []
        counts.update(("phrases", "", phrase) for phrase in phrases)
        for context_key in (
            key
            for key, weight in features.build_prior_keys().items()
            if weight >= _MIN_FEATURE_WEIGHT
        ):
            counts["clues", "", context_key] += 1
            counts.update(("labels", context_key, phrase) for phrase in phrases)
            counts.update(("words", context_key, word) for word in sorted(set(caption)))
    return {
        (table, context_key, entry): count / counts["clues", "", context_key] if context_key else 1
        for (table, context_key, entry), count in counts.items()
    }


def aggregate_label_priors(app_frequencies: Iterable[AppFrequencies]) -> LabelPriors:
    """Sum the apps' frequencies, keeping the entries that at least `_MIN_APPS` apps use."""
    tables: Mapping[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    app_counts: Counter[str] = Counter()
    for frequencies in app_frequencies:
        app_counts.update({entry for table, _, entry in frequencies if table == "words"})
        for (table, context_key, entry), frequency in frequencies.items():
            tables[table][context_key][entry] += frequency  # type: ignore[assignment]
    phrases, context_keys = (
        {
            entry: app_count
            for entry, app_count in tables[name][""].items()
            if app_count >= _MIN_APPS
        }
        for name in ("phrases", "clues")
    )
    words = {word for word, app_count in app_counts.items() if app_count >= _MIN_APPS}
    labels, word_priors = (
        {
            context_key: {
                entry: round(frequency, 3)
                for entry, frequency in tables[name][context_key].items()
                if entry in allowed_entries
            }
            for context_key in context_keys
        }
        for name, allowed_entries in (("labels", set(phrases)), ("words", words))
    )
    return LabelPriors(phrases, context_keys, labels, word_priors)
