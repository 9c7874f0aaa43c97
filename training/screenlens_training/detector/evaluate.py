"""COCO average precision at IoU 0.5, measured with the inference code."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from faster_coco_eval import COCO, COCOeval_faster

from screenlens.common.errors import InvalidInput
from screenlens.common.limits import MAX_ELEMENTS
from screenlens_services.core.boxes import contains_centres
from screenlens_services.core.kinds import (
    AUXILIARY_CLASSES,
    CONTROL_KINDS,
    PARENT_KINDS,
    SUBSUMED_KINDS,
)
from screenlens_services.core.layout import Layout
from screenlens_services.detector.model import DetectorModel
from screenlens_training.labels import LabelledScreen

BENCHMARK_KINDS = {
    "VINS 12": (
        *("background_image", "button", "checkbox", "drawer", "icon", "image"),
        *("input_field", "page_indicator", "popup", "status_bar", "switch", "text"),
    ),
    "DrawnUI 6": ("link", "text", "image", "heading", "input_field", "button"),
}
MIN_SCORE = 0.01
_MIN_CONTROL_SCORE = 0.3


def compute_average_precisions(
    model: DetectorModel, screens: Sequence[LabelledScreen], skip_control_text: bool = False
) -> dict[str, float]:
    """Run `model` on `screens` and return the result of `score_layouts`."""
    layouts = [model.detect_layout(screen.read_image(), MIN_SCORE) for screen in screens]
    return score_layouts(layouts, screens, skip_control_text)


def score_layouts(
    layouts: Sequence[Layout], screens: Sequence[LabelledScreen], skip_control_text: bool = False
) -> dict[str, float]:
    """Return the average precision of each kind that has a labelled box.

    Auxiliary classes, such as text lines and states, are not kinds and are omitted.

    Args:
        layouts: The detections for each screen.
        screens: The ground truth.
        skip_control_text: Ignore text detections whose centre is inside a detected control.

    Raises:
        InvalidInput: If `screens` have no boxes other than those of auxiliary classes.
    """
    kinds = sorted({kind for screen in screens for kind in screen.kinds} - {*AUXILIARY_CLASSES})
    if not kinds:
        raise InvalidInput("the labels contain no element boxes")

    def build_coco_annotation(
        image_id: int, kind: str, box: Sequence[float], **extra_fields: float
    ) -> dict[str, Any]:
        width, height = box[2] - box[0], box[3] - box[1]
        geometry = {"bbox": [box[0], box[1], width, height], "area": width * height}
        return {
            "image_id": image_id,
            "category_id": kinds.index(kind),
            "iscrowd": 0,
            **geometry,
            **extra_fields,
        }

    labels: list[dict[str, Any]] = []
    detections = []
    for image_id, (screen, layout) in enumerate(zip(screens, layouts, strict=True)):
        for kind, box in zip(screen.kinds, screen.boxes.tolist(), strict=True):
            if kind in kinds:
                labels.append(build_coco_annotation(image_id, kind, box, id=len(labels) + 1))
        controls = layout.boxes[
            np.isin(layout.kinds, CONTROL_KINDS) & (layout.scores >= _MIN_CONTROL_SCORE)
        ]
        in_control = contains_centres(controls, layout.boxes).sum(axis=0) > 0
        for (kind, score, *box), is_in_control in zip(layout.to_rows(), in_control, strict=True):
            if kind in SUBSUMED_KINDS and kind not in kinds:
                kind = PARENT_KINDS[kind]
            if kind in kinds and not (skip_control_text and is_in_control and kind == "text"):
                detections.append(build_coco_annotation(image_id, kind, box, score=score))
    if not detections:
        return dict.fromkeys(kinds, 0.0)

    ground_truth = COCO(
        {
            "images": [{"id": image_id} for image_id in range(len(screens))],
            "categories": [{"id": index, "name": kind} for index, kind in enumerate(kinds)],
            "annotations": labels,
        }
    )
    evaluator = COCOeval_faster(
        ground_truth, ground_truth.loadRes(detections), "bbox", print_function=lambda *_: None
    )
    # COCO's default limit is 100 detections per kind and image; a long page can have more.
    if max(Counter((label["image_id"], label["category_id"]) for label in labels).values()) > 100:
        evaluator.params.maxDets = [MAX_ELEMENTS]
    evaluator.evaluate()
    evaluator.accumulate()
    # The axes are IoU threshold, recall, kind, box area and detections allowed.
    precision = np.asarray(evaluator.eval["precision"])[0, :, :, 0, -1]
    return dict(zip(kinds, precision.mean(axis=0).tolist(), strict=True))


def score_coarse_kinds(
    layouts: Sequence[Layout], screens: Sequence[LabelledScreen], kinds: Sequence[str]
) -> dict[str, float]:
    """Return the average precision of each of `kinds` that has a labelled box.

    In labels and detections, any other kind counts as its parent kind. A screen's detections of a
    kind that is not in its vocabulary are ignored, so `screens` may come from several datasets.
    """
    fine_kinds, coarse_layouts = PARENT_KINDS.keys() - set(kinds), []
    for layout, screen in zip(layouts, screens, strict=True):
        detected_kinds = _merge_kinds(layout.kinds, set(SUBSUMED_KINDS) - screen.vocabulary)
        coarse = replace(layout, kinds=_merge_kinds(detected_kinds, fine_kinds))
        coarse_layouts.append(coarse.select(np.isin(detected_kinds, list(screen.vocabulary))))
    coarse_screens = [
        replace(screen, kinds=_merge_kinds(screen.kinds, fine_kinds)) for screen in screens
    ]
    ap_by_kind = score_layouts(coarse_layouts, coarse_screens)
    return {kind: ap_by_kind[kind] for kind in kinds if kind in ap_by_kind}


def _merge_kinds(kinds: Sequence[str], fine_kinds: set[str]) -> tuple[str, ...]:
    return tuple(PARENT_KINDS[kind] if kind in fine_kinds else kind for kind in kinds)


def compute_mean_average_precisions(ap_by_kind: dict[str, float]) -> dict[str, float]:
    """Return the mean AP over all kinds, and over the first fully covered `BENCHMARK_KINDS`."""
    kind_groups = {"mean": tuple(ap_by_kind)}
    kind_groups.update(
        [
            (name, kinds)
            for name, kinds in BENCHMARK_KINDS.items()
            if ap_by_kind.keys() >= set(kinds)
        ][:1]
    )
    return {
        name: float(np.mean([ap_by_kind[kind] for kind in kinds]))
        for name, kinds in kind_groups.items()
    }
