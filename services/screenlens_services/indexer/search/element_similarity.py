"""Similarity of two elements, by kind and by box. Boxes are in fractions of the viewport."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from screenlens_services.core.boxes import Boxes, compute_areas, compute_intersections
from screenlens_services.core.coarse_kinds import FINE_PARENT_KINDS
from screenlens_services.core.kinds import PARENT_KINDS, SUBSUMED_KINDS

_KIND_GROUPS = (
    ("text", "heading", "paragraph", "link"),
    ("button", "icon_text_button"),
    ("icon", "icon_button"),
    ("image", "video", "background_image"),
    ("input_field", "text_area", "dropdown", "date_picker"),
    ("checkbox", "radio_button"),
    ("container", "card"),
    ("list", "table"),
)
_RELATED_KINDS = {
    kind: (
        *group,
        *(fine_kind for fine_kind, parent in FINE_PARENT_KINDS.items() if parent in group),
    )
    for group in _KIND_GROUPS
    for kind in group
}
BOX_MARGIN = 0.02
"""Padding around every box, so that thin elements need not align exactly."""
MIN_SIMILARITY = 0.25
"""The minimum similarity at which two elements match."""
_SHIFT_SCALE, _LOG_SIZE_SCALE, _OVERLAP_POWER = 0.075, 1.5, 0.35
MAX_CENTRE_DISTANCE = _SHIFT_SCALE * math.sqrt(-math.log(MIN_SIMILARITY))
"""Boxes whose centres are further apart on either axis are below `MIN_SIMILARITY`."""


def get_related_kinds(kind: str) -> tuple[str, ...]:
    """Return the kinds that can match `kind`, including itself. A fine kind has no other."""
    return _RELATED_KINDS.get(kind, (kind,))


def get_kind_weight(kind: str, related_kind: str) -> float:
    """Return the similarity of `related_kind` to the query's `kind`, from 0 to 1.

    A subtype scores high, because a query for `text` often means a heading too.
    """
    if kind in (related_kind, FINE_PARENT_KINDS.get(related_kind)):
        return 1
    return 0.85 if related_kind in SUBSUMED_KINDS and PARENT_KINDS[related_kind] == kind else 0.4


def compute_padded_iou(
    boxes: Boxes, others: Boxes, margin: float = BOX_MARGIN
) -> NDArray[np.float32]:
    """Return the IoU matrix (len(boxes), len(others)) after padding every box by `margin`."""
    padding = np.array([-margin, -margin, margin, margin], np.float32)
    padded_boxes, padded_others = (
        np.asarray(group + padding, np.float32) for group in (boxes, others)
    )
    intersections = compute_intersections(padded_boxes, padded_others)
    return np.asarray(
        intersections
        / (compute_areas(padded_boxes)[:, None] + compute_areas(padded_others) - intersections),
        np.float32,
    )


def compute_box_similarity(boxes: Boxes, others: Boxes) -> NDArray[np.float32]:
    """Return a similarity matrix of shape (len(boxes), len(others)), from 0 to 1.

    It combines centre distance, size ratio and IoU. IoU alone is too strict for small elements and
    too lenient for large ones.
    """
    shift, log_size_ratio = np.zeros((2, len(boxes), len(others)), np.float32)
    for axis in (0, 1):
        ends = [(group[:, axis], group[:, axis + 2]) for group in (boxes, others)]
        centres = [(start + end) / 2 for start, end in ends]
        sizes = [np.log2((end - start).clip(0) + 0.005) for start, end in ends]
        np.maximum(shift, np.abs(np.subtract.outer(*centres)), out=shift)
        np.maximum(log_size_ratio, np.abs(np.subtract.outer(*sizes)), out=log_size_ratio)
    penalty = (shift / _SHIFT_SCALE) ** 2 + (log_size_ratio / _LOG_SIZE_SCALE) ** 2
    return np.asarray(
        np.exp(-penalty) * compute_padded_iou(boxes, others) ** _OVERLAP_POWER, np.float32
    )


def compute_kind_similarity(kinds: Sequence[str], others: Sequence[str]) -> NDArray[np.float32]:
    """Return the matrix of `get_kind_weight`, (len(kinds), len(others)). Unrelated kinds get 0."""
    columns = {kind: column for column, kind in enumerate(dict.fromkeys(others))}
    table = np.zeros((len(kinds), len(columns)), np.float32)
    for row, kind in zip(table, kinds, strict=True):
        for related_kind in get_related_kinds(kind):
            if related_kind in columns:
                row[columns[related_kind]] = get_kind_weight(kind, related_kind)
    return table[:, [columns[kind] for kind in others]]
