"""Recognised lines, and their division into positioned words."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from screenlens_services.detector.ocr.scripts import CJK_RANGES, UNREADABLE_CLASS

_WORD = re.compile(f"( *)([{CJK_RANGES}]|[^ {CJK_RANGES}]+)")


@dataclass(frozen=True)
class DecodedLine:
    """A line's characters, each with its x coordinate in the image and its probability."""

    text: str
    positions: NDArray[np.float64]
    probabilities: NDArray[np.float32]

    @property
    def confidence(self) -> float:
        """The mean probability of the characters, or 0 if there are none."""
        return float(self.probabilities.sum()) / max(1, len(self.text))


@dataclass(frozen=True)
class Word:
    """A run of characters between spaces, or one Chinese or Japanese character."""

    text: str
    """In NFC and logical order. It is empty if the word is unreadable."""
    left: float
    """The x coordinate of the centre of the leftmost character."""
    right: float
    """The x coordinate of the centre of the rightmost character."""
    confidence: float
    follows_space: bool


def find_emitting_steps(classes: NDArray[np.integer]) -> NDArray[np.intp]:
    """Return the time steps that greedy CTC decoding keeps: those neither blank nor repeated."""
    is_emitting = classes != 0
    is_emitting[1:] &= classes[1:] != classes[:-1]
    return np.flatnonzero(is_emitting)


def split_words(line: DecodedLine) -> list[Word]:
    """Split a line that is in logical order."""
    positions, probabilities = line.positions.tolist(), line.probabilities.tolist()
    return [
        Word(
            "" if UNREADABLE_CLASS in match[2] else unicodedata.normalize("NFC", match[2]),
            min(positions[span]),
            max(positions[span]),
            sum(probabilities[span]) / len(match[2]),
            bool(match[1]),
        )
        for match in _WORD.finditer(line.text)
        for span in [slice(*match.span(2))]
    ]
