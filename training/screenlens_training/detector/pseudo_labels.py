"""Pseudo-labels for text, derived from the text lines that a model detected on a real screen."""

import numpy as np
from numpy.typing import NDArray

from screenlens.common.limits import DEFAULT_MIN_SCORE
from screenlens_services.core.boxes import Boxes, compute_areas, compute_intersections
from screenlens_services.core.kinds import CONTROL_KINDS, TEXT_KINDS, TEXT_LINE
from screenlens_services.detector.model import DetectorModel
from screenlens_training.detector.dataset import DetectorExample

# High enough to pass the default score threshold, while ground-truth text still ranks higher.
_PSEUDO_TEXT_CONFIDENCE = 0.5
_SINGLE_GLYPH_CONFIDENCE = 0.4


def detect_text_lines(example: DetectorExample, teacher: DetectorModel) -> Boxes:
    """Return the text lines that `teacher` finds with confidence, in image pixels."""
    screen = example.screen
    result = teacher.detect_elements(
        screen.read_image(), DEFAULT_MIN_SCORE, screen.style, scale=screen.scale or None
    )
    return result.text_lines.select_confident().boxes


def with_text_lines(example: DetectorExample, lines: Boxes) -> DetectorExample:
    """Return `example` with `lines` added as text line boxes. Square ones get less confidence."""
    extended = example.with_vocabulary(example.screen.vocabulary | {TEXT_LINE})
    return extended.with_added_boxes(
        [TEXT_LINE] * len(lines),
        lines,
        np.where(_is_word_shaped(lines), 1, _SINGLE_GLYPH_CONFIDENCE),
    )


def with_control_text(example: DetectorExample, lines: Boxes) -> DetectorExample:
    """Return `example` with `text` boxes for the lines in controls that no text label covers.

    Args:
        example: The example to extend.
        lines: Detected text lines, shape (n, 4), in image pixels.
    """
    kinds, boxes = np.array(example.screen.kinds, str), example.screen.boxes
    lines = lines[_is_word_shaped(lines)]
    labelled_area = compute_intersections(lines, boxes[np.isin(kinds, [*TEXT_KINDS, "image"])]).sum(
        axis=1
    )
    lines = lines[labelled_area < 0.3 * compute_areas(lines)]
    texts = []
    controls = boxes[np.isin(kinds, CONTROL_KINDS)]
    for control in np.unique(controls, axis=0):
        clipped_lines = lines.clip(np.tile(control[:2], 2), np.tile(control[2:], 2))
        is_contained = _is_word_shaped(clipped_lines) & (
            _compute_heights(clipped_lines) > 0.5 * _compute_heights(lines)
        )
        texts += _merge_lines_into_blocks(clipped_lines[is_contained])
    return example.with_added_boxes(["text"] * len(texts), texts, _PSEUDO_TEXT_CONFIDENCE)


def _merge_lines_into_blocks(lines: Boxes) -> list[Boxes]:
    """Merge vertically adjacent lines of similar height into their bounding boxes."""
    blocks: list[list[Boxes]] = []
    for line in lines[lines[:, 1].argsort()]:
        for block in blocks:
            last = block[-1]
            min_height, max_height = sorted((last[3] - last[1], line[3] - line[1]))
            is_next_line = (
                line[0] < last[2] and last[0] < line[2] and line[1] - last[3] < 0.15 * min_height
            )
            if is_next_line and max_height < 1.3 * min_height:
                block.append(line)
                break
        else:
            blocks.append([line])
    return [np.hstack([np.min(block, axis=0)[:2], np.max(block, axis=0)[2:]]) for block in blocks]


def _compute_heights(boxes: Boxes) -> NDArray[np.float32]:
    return boxes[:, 3] - boxes[:, 1]


def _is_word_shaped(lines: Boxes) -> NDArray[np.bool_]:
    """Return a mask of the wide boxes. A square box is more often an icon than a letter."""
    return lines[:, 2] - lines[:, 0] > 1.3 * _compute_heights(lines)
