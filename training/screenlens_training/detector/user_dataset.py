"""Conversion of a user's labels to fine-tuning examples that preserve the detector's kinds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from screenlens.common.errors import InvalidInput
from screenlens_services.core.boxes import compute_areas, compute_intersections
from screenlens_services.core.kinds import (
    AUXILIARY_CLASSES,
    DEVICE_SCREEN,
    PARENT_KINDS,
    STATE_CLASSES,
    STYLES,
    SUBSUMED_KINDS,
    TEXT_LINE,
)
from screenlens_services.core.layout import Layout
from screenlens_services.detector.model import DetectorModel
from screenlens_training.detector.dataset import DetectorExample
from screenlens_training.labels import LabelledScreen

_MIN_PSEUDO_LABEL_SCORE = 0.25
_FULL_CONFIDENCE_SCORE = 0.8
_MATCH_IOU_THRESHOLD = 0.7


def get_labelled_kinds(screens: Sequence[LabelledScreen]) -> frozenset[str]:
    """Return the kinds that have at least one box. Annotation tools also list unused classes.

    Raises:
        InvalidInput: If there are no boxes other than those of auxiliary classes.
    """
    kinds = frozenset(kind for screen in screens for kind in screen.kinds)
    if not kinds - set(AUXILIARY_CLASSES):
        raise InvalidInput("the labels contain no element boxes")
    return kinds


def iter_user_examples(
    screens: Sequence[LabelledScreen],
    teacher: DetectorModel,
    style: str | None,
    keep_teacher_kinds: bool,
    uses_scale: bool,
) -> Iterator[DetectorExample]:
    """Yield an example per screen, with the style and scale that `teacher` uses for it.

    Args:
        screens: The user's labelled screens.
        teacher: The pretrained detector.
        style: The style of all screens. If None, each screen's own or the predicted one is used.
        keep_teacher_kinds: Add `teacher`'s detections of unlabelled kinds as pseudo-labels, so that
            fine-tuning does not forget those kinds.
        uses_scale: Whether the trained model will choose its input size from the scale. If not, the
            examples get their style's default size.
    """
    labelled_kinds = get_labelled_kinds(screens)
    subsumed = {kind for kind in SUBSUMED_KINDS if PARENT_KINDS[kind] in labelled_kinds}
    teacher_kinds = (
        (frozenset(teacher.all_kinds) - labelled_kinds - subsumed - {DEVICE_SCREEN})
        if keep_teacher_kinds
        else frozenset()
    )
    for screen in screens:
        requested_style = style or (screen.style if screen.style in STYLES else None)
        result = teacher.detect_elements(
            screen.read_image(), _MIN_PSEUDO_LABEL_SCORE, requested_style
        )
        layout = result.layout
        scale = (screen.scale or layout.scale) if uses_scale else 0
        example = DetectorExample.from_screen(
            replace(screen, scale=scale, vocabulary=labelled_kinds | teacher_kinds), result.style
        )
        if not teacher.predicts_scale:
            example = replace(example, input_scale=example.input_scale * result.zoom_factor)
        rows = np.flatnonzero(
            np.isin(layout.kinds, list(teacher_kinds)) & ~_compute_relabelled_mask(layout, screen)
        )
        kinds = [layout.kinds[row] for row in rows]
        example = example.with_added_boxes(
            kinds, layout.boxes[rows], _compute_confidence(layout.scores[rows])
        )
        for state, name in STATE_CLASSES.items():
            if name in teacher_kinds:
                matches = layout.select(layout.get_state_mask(state))
                example = example.with_added_boxes(
                    [name] * len(matches.kinds), matches.boxes, _compute_confidence(matches.scores)
                )
        if TEXT_LINE in teacher_kinds:
            lines = [TEXT_LINE] * len(result.text_lines.kinds)
            example = example.with_added_boxes(
                lines, result.text_lines.boxes, _compute_confidence(result.text_lines.scores)
            )
        yield example


def _compute_relabelled_mask(layout: Layout, screen: LabelledScreen) -> np.ndarray:
    """Mask detections that match a labelled box, such as an `image` that is labelled `chart`."""
    intersections = compute_intersections(layout.boxes, screen.boxes)
    unions = compute_areas(layout.boxes)[:, None] + compute_areas(screen.boxes) - intersections
    return np.asarray((intersections > _MATCH_IOU_THRESHOLD * unions).any(axis=1))


def _compute_confidence(scores: np.ndarray) -> np.ndarray:
    """Map teacher scores linearly to pseudo-label confidences, 1 from `_FULL_CONFIDENCE_SCORE`."""
    return np.asarray(np.minimum(scores / _FULL_CONFIDENCE_SCORE, 1))
