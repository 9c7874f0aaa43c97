"""Assigns each recognised word to one innermost element, and to the elements that contain it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screenlens.common.limits import DEFAULT_MIN_SCORE
from screenlens_services.core.boxes import (
    Box,
    Boxes,
    compute_areas,
    compute_intersections,
    contains_centres,
)
from screenlens_services.core.coarse_kinds import ITEM_KINDS
from screenlens_services.core.kinds import CONTROL_KINDS, KINDS, TEXT_KINDS
from screenlens_services.core.layout import Layout
from screenlens_services.core.text_direction import has_right_to_left_base
from screenlens_services.detector.ocr.words import Word

GRAPHIC_KINDS = ("image", "video", "chart", "map", "icon", "status_bar", "rating", "page_indicator")
"""These own the words on them that no text or control covers."""

_HALF_CHARACTER_WIDTH = 0.15  # In line heights.
_MIN_NESTED_FRACTION = 0.6
_MIN_CAPTION_FRACTION = 0.35
"""The least part of a caption that its control's box covers. The box often cuts the caption."""
_MAX_WORD_OVERLAP = 0.5


class LineWord(NamedTuple):
    """A word, the index of its line, and its box in image pixels."""

    line_index: int
    word: Word
    box: Box


def order_words(line_boxes: Boxes, line_words: Sequence[Sequence[Word]]) -> list[LineWord]:
    """Return all words in reading order. Where two lines read the same pixels, one word is kept."""
    row_numbers, row_number, row_bottom = np.zeros(len(line_boxes)), 0, -np.inf
    middles = (line_boxes[:, 1] + line_boxes[:, 3]) / 2
    for index in middles.argsort():
        if middles[index] > row_bottom:
            row_number, row_bottom = row_number + 1, (middles[index] + 2 * line_boxes[index, 3]) / 3
        row_numbers[index] = row_number
    text = "".join(word.text for words in line_words for word in words)
    starts = -line_boxes[:, 2] if has_right_to_left_base(text) else line_boxes[:, 0]
    ordered = []
    for index in np.lexsort((starts, row_numbers)).tolist():
        _, top, _, bottom = line_boxes[index].tolist()
        margin = _HALF_CHARACTER_WIDTH * (bottom - top)
        ordered += [
            LineWord(index, word, (word.left - margin, top, word.right + margin, bottom))
            for word in line_words[index]
        ]
    return _remove_duplicates(ordered)


def assign_words(layout: Layout, words: Sequence[LineWord]) -> NDArray[np.bool_]:
    """Return a matrix (elements, words) that says which words each element's text includes."""
    boxes = _stack_boxes(words)
    covers = contains_centres(layout.boxes, boxes)
    is_textual = np.isin(layout.kinds, (*TEXT_KINDS, *CONTROL_KINDS)) | ~np.isin(
        layout.kinds, KINDS
    )
    is_graphic = np.isin(layout.kinds, GRAPHIC_KINDS)
    covers[~is_textual & ~is_graphic & ~np.isin(layout.kinds, ITEM_KINDS)] = False
    covers[is_graphic] &= ~covers[is_textual].any(axis=0)
    # Elements under the default score do not compete, so `min_score` changes no other's text.
    competes = covers & (layout.scores > DEFAULT_MIN_SCORE)[:, None]
    is_control, is_text = np.isin(layout.kinds, CONTROL_KINDS), np.isin(layout.kinds, TEXT_KINDS)
    for word_index in np.flatnonzero(competes.sum(axis=0) > 1):
        candidates = np.flatnonzero(competes[:, word_index])
        covers[candidates, word_index] = _select_owners(
            layout.boxes[candidates], is_control[candidates], is_text[candidates], boxes[word_index]
        )
    return covers


def join_words(words: Sequence[LineWord]) -> str:
    """Return the text of `words`, with a line break between lines."""
    lines: dict[int, str] = {}
    for line_index, word, _ in words:
        if word.text:
            lines[line_index] = lines.get(line_index, "") + " " * word.follows_space + word.text
    return "\n".join(line.lstrip(" ") for line in lines.values())


def _stack_boxes(words: Sequence[LineWord]) -> Boxes:
    return np.array([word.box for word in words], np.float32).reshape(-1, 4)


def _select_owners(
    candidates: Boxes, is_control: NDArray[np.bool_], is_text: NDArray[np.bool_], word_box: Boxes
) -> NDArray[np.bool_]:
    """Select the innermost candidate that covers most of the word, and the candidates around it."""
    candidate_areas = compute_areas(candidates)
    ranks = candidate_areas.argsort(kind="stable").argsort()
    # contains[i, j] says that candidate j is nested in candidate i.
    intersections = compute_intersections(candidates, candidates)
    contains = intersections >= _MIN_NESTED_FRACTION * candidate_areas
    # A text that no control contains is the caption of the control that covers most of it.
    control_overlaps = intersections * np.outer(is_control, is_text)
    is_caption = control_overlaps >= _MIN_CAPTION_FRACTION * candidate_areas
    contains |= is_caption & (control_overlaps == control_overlaps.max(axis=0))
    contains &= ranks[:, None] > ranks
    coverage = compute_intersections(candidates, word_box[None])[:, 0]
    innermost = np.where(contains.any(axis=1), -1, coverage).argmax()
    is_owner: NDArray[np.bool_] = contains[:, innermost]
    is_owner[innermost] = True
    return is_owner


def _remove_duplicates(words: list[LineWord]) -> list[LineWord]:
    """Of two overlapping words from different lines, keep the longer and more confident."""
    boxes = _stack_boxes(words)
    line_indices = np.array([word.line_index for word in words])
    qualities = np.array([len(word.text) * word.confidence**4 for _, word, _ in words])
    by_middle = np.argsort(boxes[:, 1] + boxes[:, 3], kind="stable")
    middles = (boxes[by_middle, 1] + boxes[by_middle, 3]) / 2
    is_retained = np.ones(len(words), bool)
    for line_index in np.unique(line_indices):
        members = np.flatnonzero(line_indices == line_index)
        first, last = middles.searchsorted(boxes[members[0], [1, 3]])
        others = by_middle[first:last][line_indices[by_middle[first:last]] != line_index]
        if not len(others):
            continue
        smaller_areas = np.minimum.outer(
            compute_areas(boxes[members]), compute_areas(boxes[others])
        )
        overlaps = (
            compute_intersections(boxes[members], boxes[others]) > _MAX_WORD_OVERLAP * smaller_areas
        )
        for member, other in np.argwhere(overlaps):
            pair = members[member], others[other]
            if is_retained[list(pair)].all():
                is_retained[min(pair, key=qualities.__getitem__)] = False
    return [word for word, retained in zip(words, is_retained, strict=True) if retained]
