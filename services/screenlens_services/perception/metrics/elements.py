"""Metrics computed from a screen's detected elements."""

import numpy as np
from numpy.typing import NDArray

from screenlens_services.core.coarse_kinds import to_coarse_layout
from screenlens_services.core.layout import Layout

_BACKGROUND_KINDS = {
    *("container", "card", "list", "table", "toolbar", "tabs"),
    *("bottom_navigation", "status_bar", "drawer", "popup"),
}
"""Kinds that only contain other elements. Their uncovered area counts as white space."""
# Edges within 2 pixels are aligned. The tolerance scales with a short side above 800 pixels.
_TOLERANCE_PIXELS, _REFERENCE_SIDE = 2, 800


def compute_element_metrics(layout: Layout) -> dict[str, float]:
    """Return the element and kind counts, visual complexity, white space and grid quality.

    They count coarse kinds, so they are comparable between detectors with and without fine kinds.
    """
    layout = to_coarse_layout(layout)
    tolerance = _TOLERANCE_PIXELS * max(1, min(layout.width, layout.height) / _REFERENCE_SIDE)
    columns, rows = (
        _assign_alignment_lines(layout.boxes[:, axis::2], tolerance) for axis in (0, 1)
    )
    kinds = np.unique(np.array(layout.kinds, str), return_inverse=True)[1]
    return {
        "elements": len(kinds),
        "element_kinds": len(set(layout.kinds)),
        "visual_complexity": sum(
            _compute_information_bits(labels) for labels in (kinds, columns[:, 0], rows[:, 0])
        ),
        "white_space": _compute_white_space(layout),
        "grid_quality": len(np.unique(columns)) + len(np.unique(rows)),
    }


def _assign_alignment_lines(edges: NDArray[np.float32], tolerance: float) -> NDArray[np.intp]:
    """Cluster the edge coordinates into alignment lines, and return each edge's line number."""
    starts: list[float] = []
    for edge in np.sort(edges, axis=None).tolist():
        if not starts or edge > starts[-1] + tolerance:
            starts.append(edge)
    return np.searchsorted(starts, edges, side="right")


def _compute_information_bits(labels: NDArray[np.intp]) -> float:
    """Return the Shannon entropy of `labels` times their count, in bits."""
    counts = np.unique(labels, return_counts=True)[1]
    return float(np.sum(counts * np.log2(len(labels) / counts)))


def _compute_white_space(layout: Layout) -> float:
    covered = np.zeros((layout.height, layout.width), bool)
    for kind, box in zip(layout.kinds, layout.boxes.round().clip(0).astype(int), strict=True):
        if kind not in _BACKGROUND_KINDS:
            covered[box[1] : box[3], box[0] : box[2]] = True
    return 1 - np.count_nonzero(covered) / covered.size
