"""Converts the network's detections into the elements that the API returns."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from screenlens.common.kinds import VISIBLE_STATES
from screenlens.common.limits import DEFAULT_MIN_SCORE, MAX_ELEMENTS
from screenlens_native import MAX_NMS_BOXES
from screenlens_services.core.boxes import Boxes, compute_areas
from screenlens_services.core.kinds import (
    AUXILIARY_CLASSES,
    DEVICE_SCREEN,
    STATE_CLASSES,
    TEXT_LINE,
)
from screenlens_services.core.layout import Layout
from screenlens_services.detector import divider_refinement
from screenlens_services.detector.detections import MAX_IOU, Detections
from screenlens_services.detector.states import MIN_CANDIDATE_SCORE, assign_states
from screenlens_services.imaging.pixels import Pixels

MIN_LINE_SCORE = 0.2
_MIN_SCREEN_SCORE = 0.5
_MAX_SCREEN_AREA_FRACTION = 0.95
_EXCLUSIVE_CLASS_IOU = 0.5
_MAX_SECONDARY_SCORE = DEFAULT_MIN_SCORE - 0.01


class PostProcessor:
    """Applies the rules that depend on a model's kinds.

    Args:
        settings: The model's embedded settings. Baseline architectures store `kinds` but not
            `rivals` (groups of mutually exclusive kinds).
    """

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._kinds: list[str] = settings["kinds"]
        self._line, self._divider, self._screen = map(
            self._get_class_index, (TEXT_LINE, "divider", DEVICE_SCREEN)
        )
        self._is_element = ~np.isin(self._kinds, AUXILIARY_CLASSES)
        self._predicts_states = STATE_CLASSES["interactive"] in self._kinds
        self._predicts_visible_states = any(
            STATE_CLASSES[state] in self._kinds for state in VISIBLE_STATES
        )
        self.min_input_score = MIN_CANDIDATE_SCORE if self._predicts_states else MIN_LINE_SCORE
        """Detections down to this score are needed, whatever the requested `min_score`."""
        groups = {kind: group[0] for group in settings.get("rivals", []) for kind in group}
        group_names = [groups.get(name, name) for name in self._kinds]
        self._exclusive_groups = np.array(
            [group_names.index(group_name) for group_name in group_names], np.int32
        )

    def select_text_lines(self, detections: Detections) -> Detections:
        """Return the `TEXT_LINE` detections that score above `MIN_LINE_SCORE`."""
        return detections[(detections.kinds == self._line) & (detections.scores > MIN_LINE_SCORE)]

    def select_screen_boxes(self, detections: Detections, width: int, height: int) -> Boxes:
        """Return the confident `DEVICE_SCREEN` boxes that do not fill the image, best first."""
        screens = detections[
            (detections.kinds == self._screen) & (detections.scores > _MIN_SCREEN_SCORE)
        ]
        is_framed = compute_areas(screens.boxes) < _MAX_SCREEN_AREA_FRACTION * width * height
        return screens[is_framed].select_top(MAX_ELEMENTS).boxes

    def build_layout(
        self, detections: Detections, pixels: Pixels, scale: float, style: str, min_score: float
    ) -> Layout:
        """Snap dividers, cap mutually exclusive kinds, assign states and filter by score.

        Args:
            detections: The detections in image pixels, including the auxiliary classes.
            pixels: The RGB image at its original size.
            scale: Network input pixels per image pixel.
            style: The image's style.
            min_score: Elements must score above this.

        Returns:
            At most `MAX_ELEMENTS` elements, best score first.
        """
        is_divider = detections.kinds == self._divider
        dividers = detections[is_divider & (detections.scores > min(min_score, DEFAULT_MIN_SCORE))]
        if style != "sketch" and len(dividers.scores):
            dividers = divider_refinement.snap_dividers(dividers, pixels, scale).apply_nms(MAX_IOU)
        elements = Detections.concatenate(
            [detections[self._is_element[detections.kinds] & ~is_divider], dividers]
        ).select_top(MAX_NMS_BOXES)
        elements = elements.cap_exclusive_class_scores(
            self._exclusive_groups, _EXCLUSIVE_CLASS_IOU, _MAX_SECONDARY_SCORE
        )
        names = np.array(self._kinds, object)[elements.kinds]
        # A sketch shows no states, and draws each control as its kind's symbol.
        if self._predicts_states and style != "sketch":
            state_boxes = {
                state: detections[detections.kinds == self._get_class_index(name)]
                for state, name in STATE_CLASSES.items()
            }
            elements, states = assign_states(elements, self._kinds, state_boxes)
        else:
            states = None
        height, width = pixels.shape[:2]
        layout = Layout(
            width,
            height,
            tuple(names),
            elements.scores,
            elements.boxes,
            states,
            has_visible_states=self._predicts_visible_states,
        )
        return layout.select(layout.scores > min_score).select_top(MAX_ELEMENTS)

    def _get_class_index(self, name: str) -> int:
        return self._kinds.index(name) if name in self._kinds else -1
