"""Reads the text of an image whose elements and lines have been detected."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from screenlens.common.limits import DEFAULT_MIN_SCORE, MAX_ELEMENTS
from screenlens_services.core.boxes import (
    Box,
    Boxes,
    compute_areas,
    compute_intersections,
    contains_centres,
)
from screenlens_services.core.kinds import TEXT_KINDS
from screenlens_services.core.layout import ElementRow, Layout
from screenlens_services.detector.ocr.assignment import (
    GRAPHIC_KINDS,
    LineWord,
    assign_words,
    join_words,
    order_words,
)
from screenlens_services.detector.ocr.line_boxes import (
    find_foreground_lines,
    merge_line_boxes,
    recover_lines,
)
from screenlens_services.detector.ocr.recogniser import Recogniser
from screenlens_services.detector.ocr.words import Word
from screenlens_services.imaging.pixels import Pixels

_MAX_CROP_HEIGHT = 160
_MIN_LINE_COVERAGE = 0.15
_MIN_LONE_CHARACTER_SCORE = 0.5
_MIN_UNDETECTED_CONFIDENCE = 0.85
_MIN_KEY_COUNT = 4
_UNSEARCHED_KINDS = (*GRAPHIC_KINDS, "icon_button")
_KEY_KINDS = ("button", "icon_button")


def read_elements(
    recogniser: Recogniser,
    image: Pixels,
    layout: Layout,
    detected_lines: Layout,
    min_score: float,
    check_deadline: Callable[[], object] = lambda: None,
    is_handwritten: bool = False,
) -> tuple[Layout, list[str]]:
    """Read the text of each element.

    Args:
        recogniser: Reads the lines.
        image: RGB pixels.
        layout: The detected elements.
        detected_lines: The detected text lines.
        min_score: An added element must score above this.
        check_deadline: Called before each inference. It may raise to stop the work.
        is_handwritten: Whether `image` is a sketch.

    Returns:
        `layout` with a `text` element added for any words outside its elements, in descending order
        of score, and each element's text.
    """

    def read_lines(boxes: Boxes) -> list[list[Word]]:
        lines = recogniser.read_lines(image, boxes, check_deadline, is_handwritten)
        return [words if _is_text(words) else [] for words in lines]

    boxes, scores, recovered_boxes = _collect_line_boxes(image, layout, detected_lines)
    is_recovered = [False] * len(boxes) + [True] * len(recovered_boxes)
    boxes = np.vstack([boxes, recovered_boxes])
    line_words = [
        [] if recovered and not _is_confident(words, min_length=2) else words
        for words, recovered in zip(read_lines(boxes), is_recovered, strict=True)
    ]

    # The detector is unreliable on a crop of one word or button, and takes some keys for icons.
    is_crop = len(image) <= _MAX_CROP_HEIGHT and len(boxes) <= 3
    regions = _get_image_box(image) if is_crop else _select_unlined_keys(layout, boxes, line_words)
    extra_boxes = find_foreground_lines(image, regions)
    for box, words in zip(extra_boxes, read_lines(extra_boxes), strict=True):
        if _is_confident(words, min_length=1) and (is_crop or _is_lone_character(words)):
            if is_crop:
                layout = _remove_misdetected_graphics(layout, box)
                is_superseded = contains_centres(box[None], boxes)[0]
                line_words = [[] if is_superseded[i] else line for i, line in enumerate(line_words)]
            boxes, line_words = np.vstack([boxes, box]), [*line_words, words]

    ordered_words = order_words(boxes, line_words)
    owners = assign_words(layout, ordered_words)
    texts = [
        join_words([ordered_words[index] for index in np.flatnonzero(is_owned)])
        for is_owned in owners
    ]
    added_rows: list[ElementRow] = []
    unowned: dict[int, list[LineWord]] = defaultdict(list)
    for index in np.flatnonzero(~owners.any(axis=0)):
        unowned[ordered_words[index].line_index].append(ordered_words[index])
    for line_index, unowned_words in unowned.items():
        text = join_words(unowned_words)
        line_score = float(scores[line_index]) if line_index < len(scores) else 0
        # The text was legible, so it scores at least as much as any element shown by default.
        score = max(line_score, DEFAULT_MIN_SCORE + 0.01)
        box = _bound_words(unowned_words, boxes[line_index], line_words[line_index])
        is_reliable = len(text) > 1 or line_score > _MIN_LONE_CHARACTER_SCORE or is_crop
        if is_reliable and score > min_score and box[0] < box[2]:
            added_rows.append(("text", score, *box))
            texts.append(text)
    layout = layout.append_rows(added_rows)
    order = np.argsort(-layout.scores, kind="stable")[:MAX_ELEMENTS]
    return layout.select_indices(order), [texts[index] for index in order]


def _collect_line_boxes(
    image: Pixels, layout: Layout, detected_lines: Layout
) -> tuple[Boxes, NDArray[np.float32], Boxes]:
    """Return the boxes and scores of the lines, and the boxes of what may be undetected lines."""
    boxes, scores = merge_line_boxes(detected_lines.boxes, detected_lines.scores)
    unlined_boxes = find_foreground_lines(image, _select_unlined_texts(layout, boxes))
    boxes, scores = np.vstack([boxes, unlined_boxes]), np.pad(scores, (0, len(unlined_boxes)))
    is_graphic = np.isin(layout.kinds, _UNSEARCHED_KINDS) & (layout.scores > DEFAULT_MIN_SCORE)
    boxes, recovered_boxes = recover_lines(image, boxes, layout.boxes[is_graphic])
    return *merge_line_boxes(boxes, scores), recovered_boxes


def _is_confident(words: Sequence[Word], min_length: int) -> bool:
    """Return whether `words` have high confidence and at least `min_length` letters or digits."""
    lengths = [sum(map(str.isalnum, word.text)) for word in words]
    return sum(lengths) >= min_length and bool(
        np.average([word.confidence for word in words], weights=lengths)
        > _MIN_UNDETECTED_CONFIDENCE
    )


def _is_lone_character(words: Sequence[Word]) -> bool:
    return len(words) == 1 and len(words[0].text) == 1


def _is_text(words: Sequence[Word]) -> bool:
    """Return False for a lone symbol, which is usually an icon."""
    return not _is_lone_character(words) or words[0].text.isalnum()


def _get_image_box(image: Pixels) -> Boxes:
    return np.array([[0, 0, *image.shape[1::-1]]], np.float32)


def _select_unlined_texts(layout: Layout, line_boxes: Boxes) -> Boxes:
    texts = layout.boxes[np.isin(layout.kinds, TEXT_KINDS) & (layout.scores > DEFAULT_MIN_SCORE)]
    covered_areas = compute_intersections(texts, line_boxes).sum(axis=1)
    return np.asarray(texts[covered_areas < _MIN_LINE_COVERAGE * compute_areas(texts)], np.float32)


def _select_unlined_keys(
    layout: Layout, line_boxes: Boxes, line_words: Sequence[Sequence[Word]]
) -> Boxes:
    """Return the buttons without a line that are the size of several with a lone character."""
    buttons = layout.boxes[np.isin(layout.kinds, _KEY_KINDS) & (layout.scores > DEFAULT_MIN_SCORE)]
    is_lone = np.array([*map(_is_lone_character, line_words)], bool)
    has_line = contains_centres(buttons, line_boxes)
    sizes, is_key = buttons[:, 2:] - buttons[:, :2], has_line[:, is_lone].any(axis=1)
    if is_key.sum() < _MIN_KEY_COUNT:
        return buttons[:0]
    has_key_size = (np.abs(sizes / np.median(sizes[is_key], axis=0) - 1) < 0.2).all(axis=1)
    keys: Boxes = buttons[has_key_size & ~has_line.any(axis=1)]
    return keys


def _remove_misdetected_graphics(layout: Layout, line_box: Boxes) -> Layout:
    """Remove the graphics that are only part of a text line."""
    is_on_line = compute_intersections(layout.boxes, line_box[None])[:, 0] > 0.5 * compute_areas(
        layout.boxes
    )
    is_removed = is_on_line & np.isin(layout.kinds, (*GRAPHIC_KINDS, "background_image"))
    return layout.select(~is_removed)


def _bound_words(words: Sequence[LineWord], line_box: Boxes, line_words: Sequence[Word]) -> Box:
    """Return the part of `line_box` that holds `words`, which are some of `line_words`."""
    left, top, right, bottom = line_box.tolist()
    first, last = min(word.left for _, word, _ in words), max(word.right for _, word, _ in words)
    margin = 0.4 * (bottom - top)
    if any(word.left < first for word in line_words):
        left = max(left, first - margin)
    if any(word.right > last for word in line_words):
        right = min(right, last + margin)
    return left, top, right, bottom
