"""Statistics of how the training apps label their icons."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class LabelPriors:
    """Label counts by the feature keys of `ContextFeatures.build_prior_keys`.

    Counts are of apps rather than icons, so that a large app has no more weight than a small one.
    The field names are keys in the ranker's model file.
    """

    phrases: Mapping[str, float]
    """The number of apps that use each label."""
    clues: Mapping[str, float]
    """The number of apps that have each feature key."""
    labels: Mapping[str, Mapping[str, float]]
    """For each feature key, the number of apps that give it each label."""
    words: Mapping[str, Mapping[str, float]]
    """For each feature key, the number of apps whose label for it contains each word."""

    def get_label_probability(self, feature_key: str, phrase: str) -> float:
        """Return the smoothed probability of the label `phrase`, given `feature_key`."""
        return self.labels.get(feature_key, {}).get(phrase, 0) / (
            self.clues.get(feature_key, 0) + 1
        )

    def get_word_probabilities(self, feature_key: str) -> dict[str, float]:
        """Return the smoothed probability that each word is in the label, given `feature_key`."""
        app_count = self.clues.get(feature_key, 0) + 1
        return {word: count / app_count for word, count in self.words.get(feature_key, {}).items()}

    def get_retention_probability(self, word: str) -> float:
        """Return the probability that `word` of an id is also in the label; 0.5 for a new word."""
        feature_key = f"id {word}"
        return (self.words.get(feature_key, {}).get(word, 0) + 0.5) / (
            self.clues.get(feature_key, 0) + 1
        )
