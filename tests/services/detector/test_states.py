"""Tests of the post-processing that assigns state boxes to elements."""

import numpy as np
import pytest

from screenlens_services.core.kinds import AUXILIARY_CLASSES, EXCLUSIVE_KIND_GROUPS, KINDS, STATES
from screenlens_services.detector.detections import Detections
from screenlens_services.detector.postprocess import PostProcessor

CLASSES = [*KINDS, *AUXILIARY_CLASSES]
BOX, INNER_BOX, OTHER_BOX = (10, 10, 110, 50), (15, 14, 105, 46), (120, 10, 190, 50)


def build_detections(rows, classes=CLASSES):
    names, scores, boxes = zip(*rows, strict=True)
    return Detections(np.float32(boxes), np.float32(scores), np.int32([*map(classes.index, names)]))


def postprocess_rows(rows, min_score=0.35, style="web", classes=CLASSES):
    """Return the score and the states of each reported element, by kind."""
    layout = PostProcessor({"kinds": classes, "rivals": EXCLUSIVE_KIND_GROUPS}).build_layout(
        build_detections(rows, classes), np.zeros((200, 200, 3), np.uint8), 1, style, min_score
    )
    return {
        kind: (round(score, 2), *(state for state in STATES if layout.get_state_mask(state)[index]))
        for index, (kind, score, *_) in enumerate(layout.to_rows())
    }


@pytest.mark.parametrize("kind", ["button", "card", "list_item"])
def test_control_or_container_is_preferred_to_its_text(kind):
    rows = [("text", 0.9, INNER_BOX), (kind, 0.4, BOX), ("is_interactive", 0.8, INNER_BOX)]
    assert postprocess_rows(rows) == {"text": (0.9,), kind: (0.4, "interactive")}


def test_text_is_interactive_if_no_confident_control_matches():
    rows = [("text", 0.6, INNER_BOX), ("link", 0.2, BOX), ("is_interactive", 0.8, BOX)]
    assert postprocess_rows(rows) == {"text": (0.6, "interactive")}


def test_best_low_scoring_detection_is_reported_with_the_interactive_score():
    rows = [("tab", 0.2, BOX), ("card", 0.1, BOX), ("chip", 0.3, OTHER_BOX)]
    rows += [("is_interactive", 0.8, BOX), ("is_selected", 0.7, BOX)]
    expected = {"tab": (0.8, "interactive", "selected")}
    assert postprocess_rows(rows) == postprocess_rows(rows, min_score=0.7) == expected
    assert postprocess_rows(rows, min_score=0) == {**expected, "chip": (0.3,), "card": (0.1,)}


def test_low_scoring_interactive_box_only_confirms_a_control():
    rows = [("button", 0.9, BOX), ("card", 0.9, OTHER_BOX), ("link", 0.9, (10, 60, 110, 90))]
    rows += [("is_interactive", 0.2, BOX), ("is_interactive", 0.2, OTHER_BOX)]
    assert postprocess_rows(rows) == {
        "button": (0.9, "interactive"),
        "card": (0.9,),
        "link": (0.9,),
    }


def test_states_go_to_the_interactive_element():
    rows = [("checkbox", 0.5, BOX), ("container", 0.45, BOX), ("text", 0.9, INNER_BOX)]
    rows += [(f"is_{state}", 0.8, BOX) for state in ("interactive", "checked", "disabled")]
    rows += [("is_selected", 0.1, BOX), ("is_selected", 0.9, OTHER_BOX)]
    assert postprocess_rows(rows) == {
        "checkbox": (0.5, "interactive", "checked", "disabled"),
        "container": (0.45,),
        "text": (0.9,),
    }


@pytest.mark.parametrize("options", [{"style": "sketch"}, {"classes": ["text", "button"]}])
def test_interactive_follows_from_the_kind_without_state_classes(options):
    rows = [("text", 0.9, INNER_BOX), ("button", 0.8, BOX)]
    assert postprocess_rows(rows, **options) == {"text": (0.9,), "button": (0.8, "interactive")}


def test_auxiliary_classes_are_not_elements():
    assert not postprocess_rows([(name, 0.9, BOX) for name in AUXILIARY_CLASSES])


def test_screen_boxes_are_confident_and_smaller_than_the_image():
    boxes = {0.6: BOX, 0.8: OTHER_BOX, 0.3: INNER_BOX, 0.9: (0, 1, 200, 200)}
    detections = build_detections([("device_screen", *row) for row in boxes.items()])
    screen_boxes = PostProcessor({"kinds": CLASSES}).select_screen_boxes(detections, 200, 200)
    assert np.array_equal(screen_boxes, [OTHER_BOX, BOX])
