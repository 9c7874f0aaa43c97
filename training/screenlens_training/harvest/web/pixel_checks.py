"""Converts labels from the DOM to image pixels, and corrects them against the screenshot."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from screenlens_services.core.boxes import Box, compute_union_box
from screenlens_services.core.kinds import TEXT_KINDS
from screenlens_training.labels.element_trees import ElementNode, TextLine
from screenlens_training.page_rendering.chromium import has_contrast

_MIN_GLYPH_DISTANCE = 24
_MIN_UNIFORM_BORDER_FRACTION = 0.7
_ICON_PADDING_PX = 1
# The other kinds can be a uniform fill, or have an edge that lies just outside their box.
_KINDS_WITH_CONTRAST = (*TEXT_KINDS, "link", "icon", "chart", "background_image")


def convert_labels(
    labels: dict[str, Any], image: NDArray[np.uint8], scale: float
) -> tuple[ElementNode, tuple[TextLine, ...]]:
    """Return the element tree and the text lines, without what left no trace in `image`.

    Args:
        labels: The result of `labelViewport`, in CSS pixels.
        image: The RGB screenshot.
        scale: Image pixels per CSS pixel.
    """
    lines = [TextLine(_scale_box(line["box"], scale), line["text"]) for line in labels["lines"]]
    children = _convert_nodes(labels["root"]["children"], image, scale)
    box = (0, 0, image.shape[1], image.shape[0])
    root = ElementNode(labels["root"]["type"], "", box, children=children)
    return root, tuple(line for line in lines if has_contrast(image, line.box))


def _scale_box(box: list[float], scale: float) -> Box:
    left, top, right, bottom = (round(edge * scale, 1) for edge in box)
    return left, top, right, bottom


def _convert_nodes(
    records: list[dict[str, Any]], image: NDArray[np.uint8], scale: float
) -> tuple[ElementNode, ...]:
    nodes: list[ElementNode] = []
    for record in records:
        children = _convert_nodes(record["children"], image, scale)
        box, states = _scale_box(record["box"], scale), tuple(record["states"])
        node = ElementNode(**{**record, "box": box, "states": states, "children": children})
        if not children:
            node = replace(node, type="leaf")
        if not node.kind and not states:
            if len(children) > 1:
                children = (replace(node, box=compute_union_box([c.box for c in children])),)
            nodes += children
        elif _is_visible(node, image, scale):
            nodes.append(_fit_icon(node, image, scale) if node.kind == "icon" else node)
        else:
            nodes += children
    return tuple(nodes)


def _pad_box(box: Box, padding: float) -> Box:
    return box[0] - padding, box[1] - padding, box[2] + padding, box[3] + padding


def _is_visible(node: ElementNode, image: NDArray[np.uint8], scale: float) -> bool:
    if min(node.box[2] - node.box[0], node.box[3] - node.box[1]) < 2 * scale:
        return False
    if node.kind in _KINDS_WITH_CONTRAST:
        return has_contrast(image, node.box)
    return (
        bool(node.children)
        or node.kind == "table_cell"
        or has_contrast(
            image, _pad_box(node.box, 2 * scale), 20 if node.kind == "icon_button" else 5
        )
    )


def _fit_icon(node: ElementNode, image: NDArray[np.uint8], scale: float) -> ElementNode:
    """Shrink an icon's box to its glyph, if the background is uniform."""
    left, top = (max(0, math.floor(edge) - 1) for edge in node.box[:2])
    right, bottom = (math.ceil(edge) + 1 for edge in node.box[2:])
    region = image[top:bottom, left:right].astype(np.int16)
    border = np.concatenate([region[0], region[-1], region[:, 0], region[:, -1]])
    background = np.sort(border, axis=0)[len(border) // 2]
    is_background = np.abs(border - background).max(axis=1) < _MIN_GLYPH_DISTANCE
    rows, columns = np.nonzero(np.abs(region - background).max(axis=2) >= _MIN_GLYPH_DISTANCE)
    if not rows.size or is_background.mean() < _MIN_UNIFORM_BORDER_FRACTION:
        return node
    glyph = (left + columns.min(), top + rows.min(), left + columns.max() + 1, top + rows.max() + 1)
    padded = np.clip(_pad_box(glyph, _ICON_PADDING_PX * scale), 0, image.shape[1::-1] * 2)
    return replace(node, box=_scale_box(padded.tolist(), 1))
