"""Metrics that compare generated icon labels with developers' captions."""

import contextlib
import io
from collections.abc import Sequence

from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge

from screenlens.common.limits import HIGH_CONFIDENCE
from screenlens_services.generator.alt_text.icon import Label
from screenlens_services.generator.alt_text.tokenizer import (
    extract_content_words,
    tokenize_identifier,
    tokenize_text,
)

_BASELINE_STOP_WORDS = "button btn ib iv image img imgv icon ic view but".split()  # noqa: SIM905


def compute_caption_scores(labels: Sequence[str], captions: Sequence[str]) -> dict[str, float]:
    """Return BLEU-1, BLEU-2, ROUGE-L and CIDEr on lower-cased words, each multiplied by 100."""
    hypotheses, references = (
        {index: [" ".join(tokenize_text(text))] for index, text in enumerate(texts)}
        for texts in (labels, captions)
    )
    with contextlib.redirect_stdout(io.StringIO()):
        bleu, _ = Bleu(2).compute_score(references, hypotheses)
    scores = {
        "BLEU-1": bleu[0],
        "BLEU-2": bleu[1],
        "ROUGE-L": Rouge().compute_score(references, hypotheses)[0],
        "CIDEr": Cider().compute_score(references, hypotheses)[0],
    }
    return {name: 100 * float(score) for name, score in scores.items()}


def has_common_word(label: str, caption: str) -> bool:
    """Return whether `label` and `caption` share a content word."""
    return not extract_content_words(label).isdisjoint(extract_content_words(caption))


def compute_confidence_metrics(
    labels: Sequence[Label], captions: Sequence[str]
) -> dict[str, float | None]:
    """Return the coverage and precision of high-confidence labels, as percentages.

    Returns:
        `confident`: labels at or above `HIGH_CONFIDENCE`. `agreeing`: those of them that share a
            content word with their caption, or None if there are none.
    """
    agreeing = [
        has_common_word(label.text, caption)
        for label, caption in zip(labels, captions, strict=True)
        if label.confidence >= HIGH_CONFIDENCE
    ]
    return {
        "confident": 100 * len(agreeing) / len(labels),
        "agreeing": 100 * sum(agreeing) / len(agreeing) if agreeing else None,
    }


def build_baseline_label(resource_id: str) -> str:
    """Return the words of `resource_id`, without widget words such as "btn"."""
    return " ".join(
        word for word in tokenize_identifier(resource_id) if word not in _BASELINE_STOP_WORDS
    )
