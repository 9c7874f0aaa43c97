"""Runs the line recogniser's network on lines that are packed side by side into strips."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from screenlens_services.core.boxes import Boxes
from screenlens_services.detector.ocr.cropping import crop_line, expand_boxes
from screenlens_services.detector.ocr.language_model import NgramModel, search_beams
from screenlens_services.detector.ocr.line_images import (
    COLUMNS_PER_STEP,
    LINE_HEIGHT,
    PADDING_VALUE,
    SEPARATOR_WIDTH,
    GreyImage,
    normalise_line,
)
from screenlens_services.detector.ocr.scripts import HOMOGLYPH_GROUPS
from screenlens_services.detector.ocr.words import DecodedLine, find_emitting_steps
from screenlens_services.imaging.pixels import Pixels
from screenlens_services.runtime.device import CPU, Device
from screenlens_services.runtime.model_files import ModelFile
from screenlens_services.runtime.network import Network
from screenlens_services.runtime.spec import ModelSpec

# Few distinct widths keep the CPU backend's kernel cache small.
_WIDTH_MULTIPLE = 128
_STRIP_WIDTH = 2048
_MAX_STRIP_WIDTH = 8192
_MIN_SINGLE_STEP_PROBABILITY = 0.8
_SPEC = ModelSpec(
    "recogniser",
    profiles=[{"batch": (1, 1, 4), "4*steps": (_WIDTH_MULTIPLE, _STRIP_WIDTH, _MAX_STRIP_WIDTH)}],
    batched=True,
    cpu_kernel_cache_size=1000,
)


@dataclass(frozen=True)
class RawLine(DecodedLine):
    """A line in visual order, with every class's logit (characters, classes)."""

    logits: NDArray[np.float32]


class StripRecogniser:
    """Runs the network in `file` and decodes its output. Thread-safe."""

    def __init__(self, file: ModelFile, device: Device = CPU) -> None:
        self._network = Network(file, _SPEC, device)
        self.compile_all = self._network.compile_all
        self.fingerprint = self._network.fingerprint
        self.alphabet: list[str] = self._network.settings["alphabet"]
        groups = {character: group for group in HOMOGLYPH_GROUPS for character in group}
        group_names = [groups.get(character, character) for character in self.alphabet]
        self._group_ids = np.unique(group_names, return_inverse=True)[1].astype(np.int16)

    def decode_lines(
        self,
        image: Pixels,
        boxes: Boxes,
        check_deadline: Callable[[], object] = lambda: None,
        stretch: float = 1,
        language_model: NgramModel | None = None,
    ) -> list[RawLine]:
        """Decode the line in each of `boxes`.

        Args:
            image: RGB pixels.
            boxes: Line boxes.
            check_deadline: Called before each strip.
            stretch: The factor by which lines are widened.
            language_model: Guides a beam search. If None, decoding is greedy.
        """
        line_images, origins, scales = [], [], []
        for box in expand_boxes(boxes, image).tolist():
            crop, left = crop_line(image, box)
            line_images.append(normalise_line(crop, _MAX_STRIP_WIDTH - SEPARATOR_WIDTH, stretch))
            origins.append(left)
            scales.append(crop.shape[1] / line_images[-1].shape[1])
        lines: dict[int, RawLine] = {}
        for strip, spans in _pack_strips(line_images):
            check_deadline()
            strip_logits = self._network.run(strip[None])[0][0]
            for index, (start, end) in spans.items():
                # A line owns the separator's first and last time steps.
                first_step = max(0, start // COLUMNS_PER_STEP - 1)
                logits = strip_logits[first_step : end // COLUMNS_PER_STEP - 1]
                steps, classes = (
                    search_beams(logits, language_model)
                    if language_model
                    else _decode_greedily(logits)
                )
                columns = (first_step + steps + 0.5) * COLUMNS_PER_STEP - start
                lines[index] = RawLine(
                    "".join([self.alphabet[class_index] for class_index in classes.tolist()]),
                    origins[index] + columns * scales[index],
                    self._compute_confidences(logits, steps, classes),
                    logits[steps],
                )
        return [lines[index] for index in range(len(boxes))]

    def _compute_confidences(
        self, logits: NDArray[np.float32], steps: NDArray[np.intp], classes: NDArray[np.intp]
    ) -> NDArray[np.float32]:
        """Return the probability that each character is at its time step or an adjacent one.

        CTC divides the probability of a character that lies between two steps.
        """
        confidences = self._compute_probabilities(logits[steps], classes)
        if len(uncertain := np.flatnonzero(confidences < _MIN_SINGLE_STEP_PROBABILITY)):
            for adjacent_steps in steps[uncertain] - 1, steps[uncertain] + 1:
                is_inside = (adjacent_steps >= 0) & (adjacent_steps < len(logits))
                indices = uncertain[is_inside]
                confidences[indices] += (1 - confidences[indices]) * self._compute_probabilities(
                    logits[adjacent_steps[is_inside]], classes[indices]
                )
        return confidences

    def _compute_probabilities(
        self, logits: NDArray[np.float32], classes: NDArray[np.intp]
    ) -> NDArray[np.float32]:
        """Return the probability of each row's class, together with that of its homoglyphs."""
        # Clipping avoids denormal results, which are slow.
        weights = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -30))
        is_in_group = self._group_ids == self._group_ids[classes, None]
        return np.asarray(weights.sum(axis=1, where=is_in_group) / weights.sum(axis=1), np.float32)


def _decode_greedily(logits: NDArray[np.float32]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    classes = logits.argmax(axis=1)
    steps = find_emitting_steps(classes)
    return steps, classes[steps]


def _round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


def _pack_strips(
    line_images: Sequence[GreyImage],
) -> Iterator[tuple[GreyImage, dict[int, tuple[int, int]]]]:
    """Pack lines first-fit, widest first. A line that is wider than _STRIP_WIDTH is alone.

    Yields:
        A strip, and for each line index in it the columns of the line and its separator.
    """
    widths = [_round_up(line.shape[1], COLUMNS_PER_STEP) + SEPARATOR_WIDTH for line in line_images]
    pending = sorted(range(len(widths)), key=lambda index: -widths[index])
    while pending:
        spans: dict[int, tuple[int, int]] = {}
        column = 0
        for index in pending:
            if not spans or column + widths[index] <= _STRIP_WIDTH:
                spans[index] = column, column + widths[index]
                column += widths[index]
        pending = [index for index in pending if index not in spans]
        strip = np.full((LINE_HEIGHT, _round_up(column, _WIDTH_MULTIPLE)), PADDING_VALUE, np.uint8)
        for index, (start, _) in spans.items():
            strip[:, start : start + line_images[index].shape[1]] = line_images[index]
        yield strip, spans
