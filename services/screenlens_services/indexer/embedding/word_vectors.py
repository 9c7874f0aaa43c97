"""A static embedding of English words, which finds the words of similar meaning."""

import io
import zlib
from collections.abc import Sequence
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from screenlens.common.errors import Unusable
from screenlens_services.runtime.model_files import ModelFile

_MAX_CODE = 63  # Seven bits compress well, and change a cosine similarity by under 0.01.


class WordVectors:
    """The contents of word-vectors.npz: a unit vector for each of some lower-case words.

    Raises:
        Unusable: `file` is damaged.
    """

    def __init__(self, file: ModelFile) -> None:
        try:
            with np.load(io.BytesIO(file.content)) as arrays:
                self._words: list[str] = arrays["words"].tobytes().decode().split()
                self._vectors = arrays["codes"].astype(np.float32).reshape(len(self._words), -1)
        except (BadZipFile, EOFError, KeyError, ValueError, zlib.error):
            raise Unusable(f"{file.path} is damaged, or is not a word embedding") from None
        self._vectors /= np.linalg.norm(self._vectors, axis=1, keepdims=True).clip(1e-9)
        self._indices = {word: index for index, word in enumerate(self._words)}

    def __len__(self) -> int:
        return len(self._words)

    def find_neighbours(self, word: str, count: int, min_similarity: float) -> dict[str, float]:
        """Return up to `count` other words with their cosine similarity to `word`, nearest first.

        The result is empty if the embedding lacks `word`.
        """
        if (index := self._indices.get(word)) is None:
            return {}
        similarities = self._vectors @ self._vectors[index]
        similarities[index] = -1
        indices = np.flatnonzero(similarities >= min_similarity)
        nearest = indices[np.argsort(-similarities[indices], kind="stable")[:count]]
        return {self._words[row]: float(similarities[row]) for row in nearest}


def serialize_word_vectors(words: Sequence[str], vectors: NDArray[np.float32]) -> bytes:
    """Return the contents of word-vectors.npz for `vectors`, of shape (len(words), dimensions)."""
    codes = np.rint(vectors / np.abs(vectors).max(axis=1, keepdims=True) * _MAX_CODE)
    file = io.BytesIO()
    np.savez_compressed(
        file, words=np.frombuffer(" ".join(words).encode(), np.uint8), codes=codes.astype(np.int8)
    )
    return file.getvalue()
