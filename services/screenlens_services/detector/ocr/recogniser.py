"""Reads text lines with the bundled network, and passes to PP-OCR those that it reads better."""

from collections.abc import Callable, Sequence

import numpy as np

from screenlens_services.core.boxes import Boxes
from screenlens_services.core.lazy import Lazy
from screenlens_services.core.text_direction import has_right_to_left_base
from screenlens_services.detector.ocr.bidi import reorder_line
from screenlens_services.detector.ocr.cropping import fit_boxes_to_glyphs
from screenlens_services.detector.ocr.homoglyphs import (
    ScriptResolver,
    resolve_arabic_variants,
    resolve_lone_characters,
)
from screenlens_services.detector.ocr.language_model import NgramModel
from screenlens_services.detector.ocr.line_images import SECOND_PASS_STRETCH
from screenlens_services.detector.ocr.ppocr import PpocrRecogniser
from screenlens_services.detector.ocr.scripts import (
    CJK_CHARACTER,
    CJK_CLASS,
    RIGHT_TO_LEFT_SCRIPTS,
    UNREADABLE_CLASS,
    get_script,
    needs_second_pass,
)
from screenlens_services.detector.ocr.strips import RawLine, StripRecogniser
from screenlens_services.detector.ocr.words import DecodedLine, Word, split_words
from screenlens_services.imaging.pixels import Pixels
from screenlens_services.runtime.device import CPU, Device
from screenlens_services.runtime.model_files import ModelFile, find_model

_MIN_CONFIDENCE = 0.65
_MIN_PPOCR_CONFIDENCE = 0.5
_HIGH_CONFIDENCE = 0.9
_PPOCR_SCRIPTS = ("", "LATIN", "CJK")
_ARABIC_PUNCTUATION = frozenset("\u060c\u061b\u061f")


class Recogniser:
    """Safe to share between threads. PP-OCR is loaded when a line first needs it."""

    def __init__(self, file: ModelFile, device: Device = CPU) -> None:
        self._strip_recogniser = StripRecogniser(file, device)
        self._script_resolver = ScriptResolver(self._strip_recogniser.alphabet)
        self._language_model = Lazy(
            lambda: NgramModel(_find_ngram_file(file), self._strip_recogniser.alphabet)
        )
        self.ppocr = Lazy(lambda: PpocrRecogniser(device))
        self.compile_all = self._strip_recogniser.compile_all
        self.fingerprint = self._strip_recogniser.fingerprint

    def read_lines(
        self,
        image: Pixels,
        boxes: Boxes,
        check_deadline: Callable[[], object] = lambda: None,
        is_handwritten: bool = False,
    ) -> list[list[Word]]:
        """Read the text line in each of `boxes`.

        Args:
            image: RGB pixels.
            boxes: Line boxes as the detector gives them. Each must overlap `image`.
            check_deadline: Called before each inference. It may raise to stop the work.
            is_handwritten: Whether `image` is a sketch.

        Returns:
            Each line's words in logical order. A line has none if it is not text or its confidence
            is low. A word in an unsupported script has empty text.
        """
        raw_lines = resolve_arabic_variants(self._decode_lines(image, boxes, check_deadline))
        raw_lines = resolve_lone_characters(raw_lines, boxes)
        is_right_to_left = has_right_to_left_base("".join(line.text for line in raw_lines))
        unify_scripts = self._script_resolver.unify_exclusive_scripts
        words = [
            split_words(_finalise_line(unify_scripts(line), is_right_to_left))
            if _is_legible(line)
            else []
            for line in raw_lines
        ]
        has_cjk = _has_cjk_text(raw_lines)
        indices = [
            index
            for index, line in enumerate(raw_lines)
            if (has_cjk or is_handwritten) and _needs_ppocr(line, is_handwritten)
        ]
        if indices:
            ppocr_lines = self.ppocr.get().decode_lines(image, boxes[indices], check_deadline)
            for index, line in zip(indices, ppocr_lines, strict=True):
                has_stray_cjk = not has_cjk and CJK_CHARACTER.search(line.text)
                if line.confidence >= _MIN_PPOCR_CONFIDENCE and not has_stray_cjk:
                    words[index] = split_words(line)
        return words

    def _decode_lines(
        self, image: Pixels, boxes: Boxes, check_deadline: Callable[[], object]
    ) -> list[RawLine]:
        """Decode all lines greedily, then those of the harder scripts again by beam search."""
        decode_lines = self._strip_recogniser.decode_lines
        lines = self._script_resolver.resolve_scripts(decode_lines(image, boxes, check_deadline))
        indices = [index for index, line in enumerate(lines) if needs_second_pass(line.text)]
        if not indices:
            return lines
        fitted_boxes = fit_boxes_to_glyphs(boxes[indices], image)
        second_lines = decode_lines(
            image, fitted_boxes, check_deadline, SECOND_PASS_STRETCH, self._language_model.get()
        )
        for index, line in zip(indices, second_lines, strict=True):
            lines[index] = line
        return self._script_resolver.resolve_scripts(lines)


def _find_ngram_file(network_file: ModelFile) -> ModelFile:
    """Return the n-gram model beside `network_file`, or else the bundled one."""
    path = network_file.path.with_name("recogniser-ngrams.npz")
    return ModelFile(path) if path.exists() else find_model("recogniser-ngrams")


def _is_legible(line: DecodedLine) -> bool:
    """A mixture of scripts needs high confidence: it is typical of a script that has no classes."""
    scripts = set() if line.text.isascii() else set(map(get_script, line.text)) - {*_PPOCR_SCRIPTS}
    return line.confidence >= (_HIGH_CONFIDENCE if len(scripts) > 1 else _MIN_CONFIDENCE)


def _finalise_line(line: DecodedLine, is_image_right_to_left: bool) -> DecodedLine:
    """Put a line in logical order, and blank out what the network could not identify."""
    if line.text.isascii():
        return line
    text = line.text.replace(CJK_CLASS, " ")
    if 2 * text.count(UNREADABLE_CLASS) >= len(text.split()):
        text = "".join(c if c == " " else UNREADABLE_CLASS for c in text)
    has_right_to_left_letter = any(get_script(c) in RIGHT_TO_LEFT_SCRIPTS for c in text)
    if not has_right_to_left_letter and not _ARABIC_PUNCTUATION.intersection(text):
        return DecodedLine(text, line.positions, line.probabilities)
    reordered = reorder_line(
        text,
        is_image_right_to_left or has_right_to_left_base(text) or not any(map(str.isalpha, text)),
    )
    indices = [index for index, _ in reordered]
    text = "".join(character for _, character in reordered)
    return DecodedLine(text, line.positions[indices], line.probabilities[indices])


def _has_cjk_text(lines: Sequence[DecodedLine]) -> bool:
    """Return whether there is more evidence of Chinese or Japanese than an icon could give."""
    counts = [
        np.count_nonzero((np.array(list(line.text)) == CJK_CLASS) & (line.probabilities > 0.8))
        for line in lines
        if CJK_CLASS in line.text
    ]
    return bool(counts) and bool(max(counts) >= min(2, len(lines)) or sum(counts) >= 4)


def _needs_ppocr(line: DecodedLine, is_handwritten: bool) -> bool:
    """Return whether PP-OCR should read a line of a sketch, or of an image with CJK text."""
    unsupported_count = sum(get_script(c) not in _PPOCR_SCRIPTS for c in line.text)
    if line.confidence >= _HIGH_CONFIDENCE and unsupported_count > 2 * line.text.count(CJK_CLASS):
        return False
    return is_handwritten or CJK_CLASS in line.text or 0 < line.confidence < _HIGH_CONFIDENCE
