"""Training of the label ranker, which scores candidate labels and estimates their confidence."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from screenlens.common.errors import InvalidInput
from screenlens_services.generator.alt_text.candidates import LabelCandidates
from screenlens_services.generator.alt_text.context_features import extract_context_features
from screenlens_services.generator.alt_text.disambiguation import Disambiguator
from screenlens_services.generator.alt_text.icon import Icon, Label
from screenlens_services.generator.alt_text.icon_classes import IconCatalog
from screenlens_services.generator.alt_text.icon_classifier import IconPrediction
from screenlens_services.generator.alt_text.ranker import LabelRanker
from screenlens_services.generator.alt_text.tokenizer import (
    FUNCTION_WORDS,
    WIDGET_STOP_WORDS,
    Words,
    find_stem_rank,
    tokenize_text,
)
from screenlens_training.icons.dataset import CaptionedIcon
from screenlens_training.icons.label_priors import aggregate_label_priors, compute_app_frequencies

ClassifiedIcon = tuple[CaptionedIcon, IconPrediction]

_ENSEMBLE_SIZE, _HIDDEN_SIZE, _STEPS, _BATCH_SIZE = 4, 32, 700, 64
_LEARNING_RATE, _WEIGHT_DECAY, _DROPOUT = 0.01, 0.5, 0.05
_MAX_NGRAM_LENGTH = 4
_APP_BALANCE_EXPONENT = 0.4
"""An icon's weight is divided by its app's icon count to this power."""
_CONFIDENCE_LOGIT_OFFSET = 0.4
"""Subtracted from the confidence logit. Calibrated by cross-validation grouped by app."""
_IMITATION_LOSS_WEIGHT, _EXPECTED_REWARD_WEIGHT = 0.25, 3
"""Loss weights of imitating the best candidates, and of the selected one's expected reward."""
_IMAGE_ONLY_WEIGHT, _NO_IMAGE_WEIGHT = 0.25, 0.15
"""Weights of samples with ablated inputs. A sample with all inputs has weight 1."""
_ANDROID_LABEL_REPLACEMENTS = {
    ("navigate", "up"): ("back",),
    ("open", "navigation", "drawer"): ("menu",),
}
"""Android toolbar labels, and context-independent replacements for image-only samples."""


@dataclass(frozen=True)
class _RankingSample:
    """One icon's candidates, with a row per candidate in each tensor, and its sampling weight."""

    features: Tensor
    rewards: Tensor
    has_common_word: Tensor
    weight: float


def train_ranker(
    classified_icons: Sequence[ClassifiedIcon],
    glossary: IconCatalog,
    disambiguation_rules: Disambiguator,
    seed: int = 0,
) -> LabelRanker:
    """Train a ranker on developers' captions. Captions with no English word are skipped.

    Args:
        classified_icons: Captioned icons with the icon classifier's predictions.
        glossary: The icon classes and their phrases.
        disambiguation_rules: The topic rules and the English vocabulary.
        seed: Random seed.

    Raises:
        InvalidInput: If no icon yields a candidate label.
    """
    apps: dict[str, list[ClassifiedIcon]] = {}
    for row, prediction in classified_icons:
        # The ranker supports only English.
        if any(
            find_stem_rank(word, disambiguation_rules.ranks) is not None
            for word in _get_target_words(row)
        ):
            apps.setdefault(row.app, []).append((row, prediction))
    frequencies_by_app = {
        app: compute_app_frequencies(
            (
                extract_context_features(
                    row.icon, prediction, glossary, disambiguation_rules.ranks
                ),
                _get_target_words(row),
            )
            for row, prediction in app_icons
        )
        for app, app_icons in apps.items()
    }
    samples = []
    for app, app_icons in apps.items():
        # Leave this app out of its priors, as a user's app is: they would leak its labels.
        priors = aggregate_label_priors(
            frequencies for other_app, frequencies in frequencies_by_app.items() if other_app != app
        )
        for icon, prediction, target_words, weight in _iter_ablation_variants(app_icons):
            features = extract_context_features(
                icon, prediction, glossary, disambiguation_rules.ranks
            )
            if (
                candidates := LabelCandidates(
                    features, glossary, priors, disambiguation_rules.ranks
                )
            ).phrases:
                samples.append(
                    _build_sample(
                        candidates, target_words, weight / len(app_icons) ** _APP_BALANCE_EXPONENT
                    )
                )
    if not samples:
        raise InvalidInput("no icon has an id, a drawable name or a recognised image")
    return LabelRanker(
        glossary,
        disambiguation_rules,
        aggregate_label_priors(frequencies_by_app.values()),
        _fit_ensemble(samples, seed),
    )


def run_cross_validation(
    classified_icons: Sequence[ClassifiedIcon],
    glossary: IconCatalog,
    disambiguation_rules: Disambiguator,
    fold_count: int,
) -> list[Label]:
    """Label each icon with a ranker trained on the other folds. Folds are grouped by app."""
    sizes, fold_by_app = [0] * fold_count, {}
    for app, count in Counter(row.app for row, _ in classified_icons).most_common():
        fold_by_app[app] = sizes.index(min(sizes))
        sizes[fold_by_app[app]] += count
    rankers = {
        fold: train_ranker(
            [item for item in classified_icons if fold_by_app[item[0].app] != fold],
            glossary,
            disambiguation_rules,
        )
        for fold in set(fold_by_app.values())
    }
    return [
        rankers[fold_by_app[row.app]].generate_label(row.icon, prediction)
        for row, prediction in classified_icons
    ]


def _get_target_words(row: CaptionedIcon) -> Words:
    return tuple(word for word in tokenize_text(row.caption) if word not in WIDGET_STOP_WORDS)


def _iter_ablation_variants(
    classified_icons: Sequence[ClassifiedIcon],
) -> Iterator[tuple[Icon, IconPrediction, Words, float]]:
    """Yield (icon, prediction, target words, weight) with all inputs and with subsets of them."""
    for row, prediction in classified_icons:
        target_words = _get_target_words(row)
        yield row.icon, prediction, target_words, 1
        if prediction.top_classes:
            yield (
                Icon(),
                prediction,
                _ANDROID_LABEL_REPLACEMENTS.get(target_words, target_words),
                _IMAGE_ONLY_WEIGHT,
            )
            yield replace(row.icon, pixels=None), IconPrediction(), target_words, _NO_IMAGE_WEIGHT
        if row.icon.drawable:  # Compose icons have a drawable name but no id or context.
            yield (
                Icon(None, row.icon.class_name, drawable=row.icon.drawable),
                IconPrediction(),
                target_words,
                _NO_IMAGE_WEIGHT,
            )


def _build_sample(
    candidates: LabelCandidates, target_words: Words, weight: float
) -> _RankingSample:
    content_words = set(target_words) - FUNCTION_WORDS
    rewards = [_compute_ngram_overlap(phrase, target_words) for phrase in candidates.phrases]
    agreeing = [float(not content_words.isdisjoint(phrase)) for phrase in candidates.phrases]
    features = torch.from_numpy(candidates.build_features())
    return _RankingSample(features, torch.tensor(rewards), torch.tensor(agreeing), weight)


def _compute_ngram_overlap(phrase: Words, target_words: Words) -> float:
    """Return half the sum, over n-gram lengths, of the cosine similarity of the n-gram sets."""
    overlap = 0.0
    for length in range(1, _MAX_NGRAM_LENGTH + 1):
        phrase_ngrams, target_ngrams = (
            {words[start : start + length] for start in range(len(words) - length + 1)}
            for words in (phrase, target_words)
        )
        overlap += (
            len(phrase_ngrams & target_ngrams)
            / max(1, len(phrase_ngrams) * len(target_ngrams)) ** 0.5
        )
    return overlap / 2


def _fit_ensemble(samples: Sequence[_RankingSample], seed: int) -> dict[str, NDArray[np.float32]]:
    """Train an ensemble of MLPs that output a score and a confidence logit; return its weights."""
    torch.manual_seed(seed)
    feature_count = samples[0].features.shape[1]
    weights = {
        "hidden": torch.randn(_ENSEMBLE_SIZE, feature_count, _HIDDEN_SIZE) / feature_count**0.5,
        "hidden_bias": torch.zeros(_ENSEMBLE_SIZE, 1, _HIDDEN_SIZE),
        "output": torch.randn(_ENSEMBLE_SIZE, _HIDDEN_SIZE, 2) * 0.1,
        "output_bias": torch.zeros(_ENSEMBLE_SIZE, 1, 2),
    }
    parameters = [weight.requires_grad_() for weight in weights.values()]
    optimiser = torch.optim.AdamW(parameters, weight_decay=_WEIGHT_DECAY)
    sample_weights = torch.tensor([sample.weight for sample in samples])
    for step in range(_STEPS):
        optimiser.param_groups[0]["lr"] = _LEARNING_RATE * (1 - step / _STEPS)
        batch = [
            samples[index]
            for index in torch.multinomial(sample_weights, _BATCH_SIZE, True).tolist()
        ]
        optimiser.zero_grad()
        torch.autograd.backward(_compute_loss(batch, *parameters))
        optimiser.step()
    fitted = {name: weight.detach().numpy() for name, weight in weights.items()}
    fitted["output_bias"][..., 1] -= _CONFIDENCE_LOGIT_OFFSET
    return fitted


def _compute_loss(batch: Sequence[_RankingSample], *weights: Tensor) -> Tensor:
    """Return the confidence loss, minus the weighted imitation term and expected reward.

    The imitation term is the log-likelihood of a target distribution proportional to reward cubed.
    """
    hidden, hidden_bias, output, output_bias = weights
    features = functional.dropout(torch.cat([sample.features for sample in batch]), _DROPOUT)
    outputs = torch.relu(features @ hidden + hidden_bias) @ output + output_bias
    lengths = torch.tensor([len(sample.rewards) for sample in batch])
    is_candidate = torch.arange(int(lengths.max())) < lengths[:, None]

    def pad_candidates(values: Tensor, fill_value: float = 0) -> Tensor:
        table = torch.full((*values.shape[:-1], *is_candidate.shape), float(fill_value))
        return table.masked_scatter(is_candidate, values)

    rewards = pad_candidates(torch.cat([sample.rewards for sample in batch]))
    agreeing = pad_candidates(torch.cat([sample.has_common_word for sample in batch]))
    log_probabilities = pad_candidates(outputs[..., 0], -1e4).log_softmax(-1)
    target_distribution = rewards**3 / (rewards**3).sum(-1, keepdim=True).clamp(min=1e-6)
    imitation = (target_distribution * log_probabilities).sum(-1) * rewards.amax(-1)
    expected = (log_probabilities.exp() * rewards).sum(-1)
    # Confidence matters only for the candidates that are likely to be selected.
    errors = functional.binary_cross_entropy_with_logits(
        pad_candidates(outputs[..., 1]), agreeing.expand_as(log_probabilities), reduction="none"
    )
    confidence_loss = (errors * (2 * log_probabilities.detach()).softmax(-1)).sum(-1)
    return (
        confidence_loss - _IMITATION_LOSS_WEIGHT * imitation - _EXPECTED_REWARD_WEIGHT * expected
    ).mean()
