"""Metrics of `parse` and `detect` responses against exact labels."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from screenlens.v1.common_pb2 import Element, Target
from screenlens.v1.gateway_pb2 import ParseResponse
from screenlens_services.core.boxes import Box, compute_area, compute_iou
from screenlens_training.labels.element_trees import ElementNode

Point = tuple[int, int]

_MIN_MATCH_IOU = 0.5
_SCALE_TOLERANCE = 0.15
_KINDS_BY_STATE = {
    "checked": ("checkbox", "radio_button", "switch"),
    "selected": ("tab", "menu_item", "list_item", "chip"),
}


def get_points(targets: Iterable[Target], interactive_only: bool = True) -> list[Point]:
    """Return the click points of `targets`."""
    return [
        (target.point.x, target.point.y)
        for target in targets
        if target.interactive or not interactive_only
    ]


def contains_any_point(box: Box, points: Iterable[Point]) -> bool:
    """Return whether `box` contains one of `points`. Its right and bottom edges are excluded."""
    return any(box[0] <= x < box[2] and box[1] <= y < box[3] for x, y in points)


def format_fraction(count: int, total: int) -> str:
    """Format `count` of `total`, which may be 0."""
    return f"{count / total:.3f} ({count:,}/{total:,})" if total else "undefined"


@dataclass
class ControlScore:
    """Recall and precision of interactive targets, as means over screens.

    Recall is the fraction of controls that contain an interactive target's point. Precision is the
    number of those controls over the number of interactive targets, so a second target on a control
    is false. It is capped at 1, since nested controls can share a point. A mean omits the screens
    for which its denominator is 0.
    """

    recalls: list[float] = field(default_factory=list)
    precisions: list[float] = field(default_factory=list)

    def add_screen(self, controls: Sequence[Sequence[Box]], targets: Iterable[Target]) -> None:
        """Score one screen. Each control is given as its own box and those of its labels."""
        points = get_points(targets)
        hit_count = sum(any(contains_any_point(box, points) for box in boxes) for boxes in controls)
        if controls:
            self.recalls.append(hit_count / len(controls))
        if points:
            self.precisions.append(min(1, hit_count / len(points)))

    def __str__(self) -> str:
        recall, precision = (fmean(values or [0]) for values in (self.recalls, self.precisions))
        return f"recall {recall:.3f}, precision {precision:.3f} ({len(self.recalls)} screens)"


@dataclass
class PropertyScore:
    """Accuracy of the scale (within 15%), the device and the rotation of upright screens."""

    results: dict[str, list[bool]] = field(default_factory=dict)

    def add_screen(self, response: ParseResponse, device: str, scale: float = 0) -> None:
        """Score one screen. `scale` is 0 if the true value is unknown."""
        results = {"device": response.device == device, "upright": response.rotation == 0}
        if scale:
            results["scale"] = abs(response.scale / scale - 1) <= _SCALE_TOLERANCE
        for name, is_correct in results.items():
            self.results.setdefault(name, []).append(is_correct)

    def __str__(self) -> str:
        return ", ".join(
            f"{name} {format_fraction(sum(values), len(values))}"
            for name, values in self.results.items()
        )


class ConfusionMatrix(Counter[tuple[bool, bool]]):
    """Counts by (expected, actual) value of a binary state."""

    def __str__(self) -> str:
        true_positives, true_negatives = self[True, True], self[False, False]
        positives = true_positives + self[True, False]
        negatives = true_negatives + self[False, True]
        class_recalls = [
            correct / total
            for correct, total in [(true_positives, positives), (true_negatives, negatives)]
            if total
        ]
        return (
            f"accuracy {format_fraction(true_positives + true_negatives, self.total())}, "
            f"balanced {fmean(class_recalls or [0]):.3f}, "
            f"precision {format_fraction(true_positives, true_positives + self[False, True])}, "
            f"recall {format_fraction(true_positives, positives)}"
        )


@dataclass
class StateScore:
    """A confusion matrix for each state, over the labelled elements that a detection matches.

    `interactive` is scored on every element that has a detection of its kind. The other states are
    scored on controls whose kind can have them, whatever the kind of their detection.
    """

    matrices: dict[str, ConfusionMatrix] = field(default_factory=dict)

    def add_screen(
        self, nodes: Iterable[ElementNode], elements: Sequence[Element], states: Collection[str]
    ) -> None:
        """Score one screen, for the `states` that its dataset labels."""
        for node in nodes:
            if not node.kind or not compute_area(node.box):
                continue
            overlaps = _find_overlapping(node.box, elements)
            same_kind = next((item for item in overlaps if item.kind == node.kind), None)
            # A control's caption can have almost the same box as the control.
            control = next((item for item in overlaps if item.interactive), None)
            for state in states:
                if state == "interactive":
                    match = same_kind
                elif _can_have_state(node, state):
                    match = control or same_kind or next(iter(overlaps), None)
                else:
                    continue
                if match is not None:
                    matrix = self.matrices.setdefault(state, ConfusionMatrix())
                    matrix[state in node.states, getattr(match, state)] += 1


def _can_have_state(node: ElementNode, state: str) -> bool:
    return "interactive" in node.states and node.kind in _KINDS_BY_STATE.get(state, [node.kind])


def _find_overlapping(box: Box, elements: Iterable[Element]) -> list[Element]:
    """Return the elements whose IoU with `box` is at least 0.5, highest first."""
    scored = [
        (compute_iou(box, (edges.left, edges.top, edges.right, edges.bottom)), element)
        for element in elements
        for edges in [element.box]
    ]
    scored.sort(key=lambda pair: -pair[0])
    return [element for iou, element in scored if iou >= _MIN_MATCH_IOU]
