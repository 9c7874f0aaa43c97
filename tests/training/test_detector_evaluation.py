"""Average precision on datasets with states and fine kinds, and metrics of whole screens."""

from pathlib import Path

import numpy as np
import pytest

from screenlens import InvalidInput
from screenlens.v1.common_pb2 import Element, Target
from screenlens.v1.gateway_pb2 import ParseResponse
from screenlens_services.core.kinds import STATES
from screenlens_services.core.layout import Layout
from screenlens_training.detector.evaluate import score_coarse_kinds, score_layouts
from screenlens_training.detector.screen_metrics import ControlScore, PropertyScore, StateScore
from screenlens_training.labels import LabelledScreen
from screenlens_training.labels.element_trees import ElementNode

TOP, MIDDLE, BOTTOM = ((0, top, 100, top + 20) for top in (0, 40, 80))


def build_screen(labels, vocabulary=()):
    kinds, boxes = zip(*labels, strict=True)
    return LabelledScreen(Path(), 100, 100, kinds, np.float32(boxes), frozenset(vocabulary))


def build_layout(*detections):
    return Layout.from_rows(100, 100, [(kind, score, *box) for kind, score, box in detections])


def build_element(kind, box, **states):
    edges = dict(zip(("left", "top", "right", "bottom"), box, strict=True))
    return Element(kind=kind, box=edges, **states)


def test_auxiliary_classes_are_not_scored():
    auxiliary_labels = [("is_interactive", TOP), ("text_line", TOP), ("device_screen", TOP)]
    layouts = [build_layout(("button", 0.9, TOP))]
    screens = [build_screen([("button", TOP), *auxiliary_labels])]
    assert score_layouts(layouts, screens) == {"button": 1}
    with pytest.raises(InvalidInput, match="no element boxes"):
        score_layouts(layouts, [build_screen(auxiliary_labels)])


def test_fine_kinds_count_as_their_parent_and_unlabelled_kinds_are_ignored():
    screens = [
        build_screen([("tab", TOP), ("heading", MIDDLE)], ["tab", "chip", "heading", "text"]),
        build_screen([("button", TOP)], ["button"]),
    ]
    layouts = [
        build_layout(("chip", 0.8, TOP), ("text", 0.8, MIDDLE)),
        build_layout(("menu_item", 0.9, BOTTOM), ("button", 0.7, TOP)),
    ]
    actual = score_coarse_kinds(layouts, screens, ["button", "heading", "link"])
    assert actual == {"button": 1, "heading": 0}


def test_second_target_on_a_control_is_false_and_a_label_counts_as_its_control():
    targets = [
        Target(interactive=is_interactive, point={"x": 50, "y": y})
        for y, is_interactive in [(45, True), (50, True), (70, True), (90, False)]
    ]
    score = ControlScore()
    score.add_screen([[TOP, MIDDLE], [BOTTOM]], targets)
    assert score == ControlScore(recalls=[1 / 2], precisions=[1 / 3])


def test_scale_tolerance_is_relative_to_the_true_scale():
    score = PropertyScore()
    for scale in (0, 1.69, 1.71, 2.29, 2.31):
        score.add_screen(ParseResponse(scale=scale), "phone", 2)
    assert score.results["scale"] == [False, False, True, True, False]


def test_states_are_scored_on_matched_controls_that_can_have_them():
    nodes = [
        ElementNode("leaf", "checkbox", TOP, states=("interactive", "checked")),
        ElementNode("leaf", "tab", MIDDLE, states=("interactive",)),
        ElementNode("leaf", "text", MIDDLE),
        ElementNode("leaf", "switch", BOTTOM, states=("interactive", "checked")),
    ]
    elements = [
        build_element("checkbox", TOP, interactive=True),
        build_element("text", MIDDLE),
        build_element("button", (0, 40, 90, 60), interactive=True, selected=True),
    ]
    score = StateScore()
    score.add_screen(nodes, elements, STATES)
    assert score.matrices == {
        "interactive": {(True, True): 1, (False, False): 1},
        "checked": {(True, False): 1},
        "selected": {(False, True): 1},
        "disabled": {(False, False): 2},
    }
