"""Packs rendered and real lines into fixed-width training strips."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from screenlens_services.detector.ocr.line_images import (
    COLUMNS_PER_STEP,
    LINE_HEIGHT,
    PADDING_VALUE,
    SECOND_PASS_STRETCH,
    SEPARATOR_WIDTH,
    GreyImage,
    normalise_line,
)
from screenlens_services.detector.ocr.scripts import needs_second_pass
from screenlens_training.recogniser.alphabet import ALPHABET, encode_text
from screenlens_training.recogniser.corpus import Corpus
from screenlens_training.recogniser.fonts import Font
from screenlens_training.recogniser.line_renderer import LineRenderer

STRIP_WIDTH = 512
MAX_LABEL_LENGTH = 96
REAL_LINE_PADDING = 0.12
"""A real line's image extends this many box heights above and below its box."""

_MAX_REAL_FRACTION = 0.12
_REAL_FRACTION_PER_LINE = 1e-4
_PENDING_LINE_COUNT = 8


@dataclass(frozen=True)
class RealLine:
    """A left-to-right line from a screenshot. `text` is empty for a mark that is not text."""

    image: GreyImage
    text: str


@dataclass(frozen=True)
class TrainingData:
    fonts: Sequence[Font]
    corpora: dict[str, Corpus]
    real_lines: Sequence[RealLine]


class StripGenerator:
    def __init__(self, data: TrainingData) -> None:
        self.renderer = LineRenderer(data.fonts, data.corpora)
        labelled = ((line.image, encode_text(line.text)) for line in data.real_lines)
        self._real_lines = [(image, label) for image, label in labelled if label is not None]
        self._real_fraction = min(
            _MAX_REAL_FRACTION, len(self._real_lines) * _REAL_FRACTION_PER_LINE
        )

    def generate_strips(self, seed: int, count: int) -> tuple[GreyImage, NDArray[np.int16]]:
        """Return strips (count, 32, STRIP_WIDTH) and their zero-padded class indices."""
        rng = random.Random(seed)
        strips = np.full((count, LINE_HEIGHT, STRIP_WIDTH), PADDING_VALUE, np.uint8)
        labels = np.zeros((count, MAX_LABEL_LENGTH), np.int16)
        pending: list[tuple[GreyImage, list[int]]] = []
        for strip, strip_label in zip(strips, labels, strict=True):
            pending += [self._sample_line(rng) for _ in range(_PENDING_LINE_COUNT - len(pending))]
            column, label_length, remaining = rng.choice([0, rng.randrange(8)]), 0, []
            for image, label in pending:
                end, label_end = column + image.shape[1], label_length + len(label)
                if end > STRIP_WIDTH or label_end > MAX_LABEL_LENGTH:
                    remaining.append((image, label))
                    continue
                strip[:, column:end], strip_label[label_length:label_end] = image, label
                column, label_length = end + SEPARATOR_WIDTH + rng.randrange(4), label_end
            pending = remaining
        return strips, labels

    def _sample_line(self, rng: random.Random) -> tuple[GreyImage, list[int]]:
        """Return a line that fits in a strip, and has enough time steps for its label."""
        while True:
            if rng.random() < self._real_fraction:
                image, label = rng.choice(self._real_lines)
                crop = _jitter_crop(rng, image)
            else:
                crop, label = self.renderer.render_line(rng)
            stretch = rng.choice([1, rng.uniform(0.85, 1.2)])
            if rng.random() < 0.6 and needs_second_pass("".join(ALPHABET[i] for i in label)):
                stretch = SECOND_PASS_STRETCH * rng.uniform(0.88, 1.12)
            # A long line is narrowed a little in preference to being discarded.
            max_stretch = (STRIP_WIDTH - 8) * len(crop) / (LINE_HEIGHT * crop.shape[1])
            stretch = min(stretch, max(0.9, max_stretch))
            image = normalise_line(crop, STRIP_WIDTH, stretch)
            if 1.1 * COLUMNS_PER_STEP * len(label) <= image.shape[1] <= STRIP_WIDTH - 8:
                return 255 - image if rng.random() < 0.5 else image, label[:MAX_LABEL_LENGTH]


def _jitter_crop(rng: random.Random, image: GreyImage) -> GreyImage:
    height = len(image) / (1 + 2 * REAL_LINE_PADDING)
    top, bottom = (round(height * rng.triangular(0, 0.17, 0.08)) for _ in range(2))
    crop = image[top : len(image) - bottom]
    if len(crop) > 20 and rng.random() < 0.3:
        scale = rng.uniform(16 / len(crop), 1)
        size = max(2, round(crop.shape[1] * scale)), round(len(crop) * scale)
        return np.asarray(cv2.resize(crop, size, interpolation=cv2.INTER_AREA), np.uint8)
    return crop
