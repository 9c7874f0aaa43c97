"""Similarity of English words to the topics of senses.txt, by a sentence embedding model."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from screenlens_services.generator.alt_text.disambiguation import Disambiguator

_EMBEDDING_MODEL = "Xenova/all-MiniLM-L6-v2"
_BATCH_SIZE = 512
_MIN_SIMILARITY, _MAX_SIMILARITY = 0.36, 0.66
"""Similarities that map to zero evidence and to full evidence of a topic."""


def read_topics() -> list[tuple[list[str], dict[str, str]]]:
    """Return each topic's typical words, and its label for each icon class."""
    lines = Path(__file__).with_name("senses.txt").read_text("utf-8").splitlines()
    rows = (line.split(" | ") for line in lines if not line.startswith("#"))
    return [
        (words.split(), dict(rule.split(": ") for rule in rules.split("; ")))
        for _, words, rules in rows
    ]


def compute_word_vectors(extra_words: Iterable[str]) -> tuple[list[str], NDArray[np.float32]]:
    """Embed the model's whole-word vocabulary, most frequent first, followed by `extra_words`.

    Returns:
        The words, and their mean-centred unit vectors with shape (len(words), 384).
    """
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(_EMBEDDING_MODEL, "tokenizer.json"))
    tokenizer.no_padding()
    vocabulary = sorted(token_ids := tokenizer.get_vocab(), key=token_ids.__getitem__)
    candidates = dict.fromkeys([*vocabulary, *sorted(extra_words)])
    words = [word for word in candidates if re.fullmatch("[a-z]{2,}", word)]
    encodings = [encoding.ids for encoding in tokenizer.encode_batch(words)]
    lengths = np.array(list(map(len, encodings)))
    session = onnxruntime.InferenceSession(hf_hub_download(_EMBEDDING_MODEL, "onnx/model.onnx"))
    vectors = np.zeros((len(words), 384), np.float32)
    for length in np.unique(lengths):
        same_length_rows = np.flatnonzero(lengths == length)
        for rows in np.array_split(same_length_rows, -(-len(same_length_rows) // _BATCH_SIZE)):
            ids = np.array([encodings[row] for row in rows])
            feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
            vectors[rows] = _normalise_vectors(session.run(None, feed)[0].mean(axis=1))
    return words, _normalise_vectors(vectors - vectors.mean(axis=0))


def distil_disambiguation_rules(
    words: Sequence[str], vectors: NDArray[np.float32]
) -> Disambiguator:
    """Build a `Disambiguator` that stores each word's evidence for each topic as a uint8."""
    rows = {word: row for row, word in enumerate(words)}
    topics = read_topics()
    evidence = np.zeros((len(words), len(topics)), np.uint8)
    for column, (topic_words, _) in enumerate(topics):
        topic_rows = [rows[word] for word in topic_words]
        max_similarity, centroid = (
            (vectors @ vectors[topic_rows].T).max(axis=1),
            _normalise_vectors(vectors[topic_rows].mean(axis=0)),
        )
        similarity = 0.7 * max_similarity + 0.3 * vectors @ centroid
        evidence[:, column] = 255 * (
            (similarity - _MIN_SIMILARITY) / (_MAX_SIMILARITY - _MIN_SIMILARITY)
        ).clip(0, 1)
    return Disambiguator(words, evidence, [labels for _, labels in topics])


def _normalise_vectors(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32)
