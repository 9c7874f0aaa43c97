"""Reduces a Model2Vec subword embedding to the word embedding that search by description uses."""

from pathlib import Path

import numpy as np
from huggingface_hub import snapshot_download
from safetensors.numpy import load_file
from tokenizers import Tokenizer
from wordfreq import top_n_list

from screenlens.common.errors import Unusable
from screenlens_services.indexer.embedding.word_vectors import serialize_word_vectors

_MODEL_NAME, _MODEL_REVISION = (
    "minishlab/potion-base-8M",
    "bf8b056651a2c21b8d2565580b8569da283cab23",
)
_FILE_NAMES = ("tokenizer.json", "model.safetensors")
_CANDIDATE_COUNT = 40_000
_DIMENSIONS = 128  # The source's dimensions are principal components, so the first ones suffice.
# A sum of other subwords reflects spelling and not meaning: "checkout" would be near "buyout".
_INFLECTIONS: tuple[list[str], ...] = ([], ["##s"], ["##ed"], ["##ing"], ["##ly"])


def download_source_model() -> Path:
    """Download potion-base-8M, or find it in the cache, and return its directory.

    Raises:
        Unusable: The Hugging Face hub cannot provide it.
    """
    try:
        return Path(
            snapshot_download(_MODEL_NAME, revision=_MODEL_REVISION, allow_patterns=[*_FILE_NAMES])
        )
    except OSError as error:
        raise Unusable(
            f"{_MODEL_NAME} cannot be downloaded from the Hugging Face hub: {error}"
        ) from None


def build_word_vectors(source_directory: Path) -> bytes:
    """Return word-vectors.npz for the most frequent English words that the source model covers.

    Raises:
        Unusable: `source_directory` does not hold a Model2Vec model.
    """
    tokenizer_path, weights_path = (source_directory / name for name in _FILE_NAMES)
    try:
        tokenizer = Tokenizer.from_file(str(tokenizer_path))
        embeddings = load_file(weights_path)["embeddings"][:, :_DIMENSIONS]
    except Exception as error:  # Both libraries raise direct subclasses of Exception, or itself.
        raise Unusable(f"{source_directory} does not hold a Model2Vec model: {error}") from None
    vectors = {}
    for word in top_n_list("en", _CANDIDATE_COUNT):
        if len(word) > 1 and word.isascii() and word.isalpha():
            encoding = tokenizer.encode(word, add_special_tokens=False)
            stem, *suffixes = encoding.tokens
            if stem != "[UNK]" and suffixes in _INFLECTIONS:
                vectors[word] = embeddings[encoding.ids].sum(axis=0)
    return serialize_word_vectors([*vectors], np.stack([*vectors.values()]))
