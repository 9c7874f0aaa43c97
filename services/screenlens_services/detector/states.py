"""Assigns the boxes of the state classes, such as `is_checked`, to elements."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from screenlens.common.limits import DEFAULT_MIN_SCORE
from screenlens_services.core.boxes import Boxes, compute_areas
from screenlens_services.core.kinds import CONTROL_KINDS, STATES, TEXT_KINDS
from screenlens_services.detector.detections import Detections

MIN_CANDIDATE_SCORE = 0.05
"""The minimum score of a detection that a confident interactive box can raise to an element."""
_MIN_INTERACTIVE_SCORE = DEFAULT_MIN_SCORE
_MIN_CONTROL_INTERACTIVE_SCORE = 0.15
"""The minimum score of an interactive box that a confident control confirms."""
_MIN_STATE_SCORES = {"checked": 0.35, "selected": 0.35, "disabled": 0.35}
_MIN_IOU = 0.5
"""At least 0.5, which `_find_overlaps` relies on."""
_CONTENT_KINDS = (*TEXT_KINDS, "icon", "image", "background_image")


def assign_states(
    elements: Detections, kinds: list[str], state_boxes: Mapping[str, Detections]
) -> tuple[Detections, NDArray[np.bool_]]:
    """Give the state of each confident state box to one element that it overlaps.

    An interactive box prefers a confident control or container, then confident content such as its
    text. Otherwise it takes the best other detection, and raises that score to its own.

    Args:
        elements: N detections of element kinds, down to `MIN_CANDIDATE_SCORE`.
        kinds: The name of each class index.
        state_boxes: The detections of each of `STATES`.

    Returns:
        `elements` with those raised scores, and their states, of shape (N, 4).
    """
    states = np.zeros((len(elements.scores), len(STATES)), bool)
    is_confident = elements.scores > DEFAULT_MIN_SCORE
    is_candidate = (elements.scores > MIN_CANDIDATE_SCORE) & ~np.isin(kinds, "divider")[
        elements.kinds
    ]
    is_control = np.isin(kinds, CONTROL_KINDS)[elements.kinds]
    is_content = np.isin(kinds, _CONTENT_KINDS)[elements.kinds]

    boxes = state_boxes["interactive"]
    boxes = boxes[boxes.scores > _MIN_CONTROL_INTERACTIVE_SCORE]
    box_indices, element_indices = _find_overlaps(boxes.boxes, elements.boxes)
    is_eligible = np.where(
        (boxes.scores > _MIN_INTERACTIVE_SCORE)[box_indices],
        is_candidate[element_indices],
        (is_confident & is_control)[element_indices],
    )
    box_indices, element_indices = _select_pairs(
        box_indices[is_eligible],
        element_indices[is_eligible],
        boxes.scores,
        elements.scores + (is_confident & ~is_content),
    )
    is_interactive = states[:, STATES.index("interactive")]
    is_interactive[element_indices] = True
    scores, is_raised = elements.scores.copy(), ~is_confident[element_indices]
    scores[element_indices[is_raised]] = boxes.scores[box_indices[is_raised]]

    reported = np.flatnonzero(scores > DEFAULT_MIN_SCORE)
    priorities = (scores + ~is_content + 2 * is_interactive)[reported]
    for state, min_score in _MIN_STATE_SCORES.items():
        boxes = state_boxes[state][state_boxes[state].scores > min_score]
        overlaps = _find_overlaps(boxes.boxes, elements.boxes[reported])
        _, matches = _select_pairs(*overlaps, boxes.scores, priorities)
        states[reported[matches], STATES.index(state)] = True
    return Detections(elements.boxes, scores, elements.kinds), states


def _find_overlaps(boxes: Boxes, others: Boxes) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the indices into `boxes` and `others` of the pairs whose IoU is over `_MIN_IOU`."""
    # At such an IoU, a box contains the other's centre. So only a band of `others` is compared.
    centres = (others[:, 1] + others[:, 3]) / 2
    order = centres.argsort(kind="stable")
    starts, ends = np.searchsorted(centres[order], boxes[:, 1::2].T)
    counts = ends - starts
    indices = np.repeat(np.arange(len(boxes)), counts)
    other_indices = order[np.arange(len(indices)) + (ends - counts.cumsum())[indices]]
    first, second = boxes[indices], others[other_indices]
    sides = np.minimum(first[:, 2:], second[:, 2:]) - np.maximum(first[:, :2], second[:, :2])
    intersections = sides[:, 0].clip(0) * sides[:, 1].clip(0)
    unions = compute_areas(first) + compute_areas(second) - intersections
    is_overlap = intersections > _MIN_IOU * unions
    return indices[is_overlap], other_indices[is_overlap]


def _select_pairs(
    box_indices: NDArray[np.intp],
    element_indices: NDArray[np.intp],
    box_scores: NDArray[np.float32],
    element_priorities: NDArray[np.floating],
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Give each box its highest-priority element. Of the boxes that share one, the best stays."""
    order = np.argsort(-element_priorities[element_indices], kind="stable")
    pairs = order[np.unique(box_indices[order], return_index=True)[1]]
    pairs = pairs[np.argsort(-box_scores[box_indices[pairs]], kind="stable")]
    pairs = pairs[np.unique(element_indices[pairs], return_index=True)[1]]
    return box_indices[pairs], element_indices[pairs]
