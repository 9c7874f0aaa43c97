"""Labels the lines that the detector finds on real screens, from the DOM or with PP-OCR."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from screenlens.common.limits import DEFAULT_MIN_SCORE
from screenlens_services.core.boxes import Boxes, compute_intersections, contains_centres
from screenlens_services.core.layout import Layout
from screenlens_services.detector.model import DetectorModel
from screenlens_services.detector.ocr.cropping import crop_line, expand_boxes
from screenlens_services.detector.ocr.line_boxes import merge_line_boxes
from screenlens_services.detector.ocr.line_images import convert_to_grey
from screenlens_services.detector.ocr.ppocr import PpocrRecogniser
from screenlens_services.detector.ocr.scripts import CJK_CHARACTER, CJK_CLASS
from screenlens_services.detector.ocr.strips import StripRecogniser
from screenlens_services.detector.ocr.words import DecodedLine, split_words
from screenlens_services.imaging.pixels import Pixels
from screenlens_services.runtime.model_files import ModelFile, find_model
from screenlens_training.common.image_io import read_image
from screenlens_training.page_rendering.renderer import RenderedPage, open_renderer
from screenlens_training.recogniser.alphabet import fold_text
from screenlens_training.recogniser.dataset import REAL_LINE_PADDING, RealLine

_MAX_ASPECT_RATIO = 12
_MAX_EASY_PROBABILITY = 0.9
_MIN_PPOCR_PROBABILITY = 0.9
_MIN_ICON_SCORE = 0.6
_MAX_ICONS_PER_IMAGE = 3


class _LabelWord(NamedTuple):
    text: str
    """With any space that precedes it."""
    left: float
    right: float


def collect_real_lines(
    pages: Sequence[Path], screenshots: Sequence[Path], recogniser_file: ModelFile
) -> list[RealLine]:
    """Detect and label the lines of HTML files and of screenshots.

    Args:
        pages: HTML files, which are rendered offline.
        screenshots: Image files.
        recogniser_file: The model whose predictions select lines and check their labels.
    """
    detector, recogniser = DetectorModel(find_model("detector")), StripRecogniser(recogniser_file)
    lines: list[RealLine] = []
    if pages:
        with open_renderer() as renderer:
            for page in map(renderer.render, pages):
                result = detector.detect_elements(page.image, DEFAULT_MIN_SCORE)
                lines += label_page_lines(recogniser, page, result.text_lines)
    if screenshots:
        teacher = PpocrRecogniser()
        for image in map(read_image, screenshots):
            result = detector.detect_elements(image, DEFAULT_MIN_SCORE)
            lines += label_screenshot_lines(recogniser, teacher, image, result.text_lines)
            lines += crop_icons(image, result.layout, result.text_lines)
    return lines


def label_page_lines(
    recogniser: StripRecogniser, page: RenderedPage, detected_lines: Layout
) -> Iterator[RealLine]:
    """Label each detected line of a web page with the DOM's words."""
    boxes, _ = merge_line_boxes(detected_lines.boxes, detected_lines.scores)
    word_boxes = np.array([word.box for word in page.words], np.float32).reshape(-1, 4)
    membership = contains_centres(expand_boxes(boxes, page.image).astype(np.float32), word_boxes)
    predictions = recogniser.decode_lines(page.image, boxes)
    for box, is_member, prediction in zip(boxes, membership, predictions, strict=True):
        members = sorted((page.words[i] for i in np.flatnonzero(is_member)), key=lambda w: w.box[0])
        words = [_LabelWord(f" {word.text}", word.box[0], word.box[2]) for word in members]
        yield from _crop_segments(page.image, box, words, prediction)


def label_screenshot_lines(
    recogniser: StripRecogniser, teacher: PpocrRecogniser, image: Pixels, detected_lines: Layout
) -> Iterator[RealLine]:
    """Label the lines that `recogniser` is unsure of and `teacher` reads with confidence."""
    boxes, _ = merge_line_boxes(detected_lines.boxes, detected_lines.scores)
    predictions = recogniser.decode_lines(image, boxes)
    indices = [
        index
        for index, line in enumerate(predictions)
        if line.probabilities.min(initial=1) < _MAX_EASY_PROBABILITY
    ]
    for index, line in zip(indices, teacher.decode_lines(image, boxes[indices]), strict=True):
        # PP-OCR drops the accents of Vietnamese, and reads some icons as Han characters.
        has_accents = not predictions[index].text.replace(CJK_CLASS, "").isascii()
        is_reliable = len(line.text) > 1 and line.probabilities.min() > _MIN_PPOCR_PROBABILITY
        if is_reliable and not (has_accents and predictions[index].confidence > 0.95):
            words = [
                _LabelWord(" " * word.follows_space + word.text, word.left, word.right)
                for word in split_words(line)
            ]
            yield from _crop_segments(image, boxes[index], words, predictions[index])


def crop_icons(image: Pixels, layout: Layout, detected_lines: Layout) -> Iterator[RealLine]:
    """Yield a few icons, with empty labels."""
    boxes = layout.boxes[np.isin(layout.kinds, ["icon"]) & (layout.scores > _MIN_ICON_SCORE)]
    boxes = boxes[~compute_intersections(boxes, detected_lines.boxes).any(axis=1)][
        :_MAX_ICONS_PER_IMAGE
    ]
    for box, (left, _, right, _) in zip(boxes, expand_boxes(boxes, image), strict=True):
        yield RealLine(convert_to_grey(image[_get_padded_rows(box), left:right]), "")


def _get_padded_rows(box: Boxes) -> slice:
    padding = REAL_LINE_PADDING * float(box[3] - box[1])
    return slice(max(0, int(box[1] - padding)), int(np.ceil(box[3] + padding)))


def _crop_segments(
    image: Pixels, box: Boxes, words: Sequence[_LabelWord], prediction: DecodedLine
) -> Iterator[RealLine]:
    """Cut a line between words into segments that fit in a strip.

    A segment whose label is far from `prediction` is dropped: the label is usually incomplete, as
    for an input's value, or belongs to hidden text.
    """
    crop, left = crop_line(image, expand_boxes(box[None], image)[0].tolist())
    line_right, max_width, text = left + crop.shape[1], _MAX_ASPECT_RATIO * len(crop), ""
    for word, following in zip(words, [*words[1:], None], strict=False):
        text += word.text
        if following and following.right - left <= max_width:
            continue
        right = (
            min(line_right, round((word.right + following.left) / 2)) if following else line_right
        )
        is_inside = (left <= prediction.positions) & (prediction.positions < right)
        predicted = fold_text("".join(np.array(list(prediction.text), str)[is_inside]))
        expected = CJK_CHARACTER.sub(CJK_CLASS, fold_text(text))
        is_close = Levenshtein.distance(predicted, expected) <= 1 + 0.25 * len(expected)
        if is_close and abs(len(predicted) - len(expected)) <= 2 and left < right:
            grey = convert_to_grey(image[_get_padded_rows(box), left:right])
            yield RealLine(grey, fold_text(text))
        left, text = right, ""
