"""Project a drawing into image coordinates and compute the label boxes of its elements."""

from dataclasses import dataclass, replace
from random import Random
from statistics import median

import cv2
import numpy as np

from screenlens_services.core.boxes import Box, compute_union_box
from screenlens_services.core.kinds import CONTROL_KINDS
from screenlens_training.labels.element_trees import ElementNode, TextLine
from screenlens_training.synthetic.sketch.parts import SketchPart
from screenlens_training.synthetic.sketch.strokes import Points, Strokes, compute_bounds

# Offsets of (left, top, right, bottom) in text heights: the medians of Sketch2Code's boxes,
# which are similar for all of its classes.
BOX_PADDING = np.array([-0.28, -0.24, 0.35, 0.29])
_DIVIDER_THICKNESS_RATIO = 0.02


@dataclass(frozen=True)
class ProjectedSketch:
    """A drawing and its labels. All coordinates and lengths are in image pixels."""

    width: int
    height: int
    strokes: Strokes
    text_height: float
    tilt_degrees: float
    root: ElementNode
    lines: tuple[TextLine, ...]


def project_drawing(drawing: SketchPart, rng: Random, padding_scale: float = 1) -> ProjectedSketch:
    """Apply a random rotation, perspective and margin to `drawing`, and build its labels.

    Args:
        drawing: Root part, in sketch units.
        rng: Source of the random camera parameters.
        padding_scale: Multiplier of the padding between strokes and their label boxes.
    """
    tilt = rng.gauss(0, 1) if rng.random() < 0.85 else rng.uniform(-4.5, 4.5)
    width, height, matrix = _sample_homography(drawing, rng, tilt)
    projected = _project_part(drawing, matrix, np.zeros(2))
    parts = _flatten_parts(projected)
    text_lines = [part for part in parts if part.is_text_line]
    text_height = (
        median(part.height for part in text_lines)
        if text_lines
        else projected.width / drawing.width
    )

    def clip_box(box: Box | Points) -> Box:
        left, top, right, bottom = np.clip(box, 0, (width, height) * 2).round(1).tolist()
        return left, top, right, bottom

    def build_node(part: SketchPart, in_control: bool) -> ElementNode | None:
        is_in_control = in_control or part.kind in CONTROL_KINDS
        children = tuple(
            filter(None, (build_node(child, is_in_control) for child in part.children))
        )
        if not part.kind and len(children) < 2 and part is not projected:
            return children[0] if children else None
        boxes = [child.box for child in children]
        if part.kind == "divider":
            boxes.append(
                clip_box(_expand_box(part.box, _DIVIDER_THICKNESS_RATIO * max(width, height)))
            )
        elif part.kind or not children:
            padding_factor = padding_scale * (0.5 if in_control or part.kind == "icon" else 1)
            boxes.append(clip_box(part.box + BOX_PADDING * text_height * padding_factor))
        node_type = part.type if children else "leaf"
        return ElementNode(
            node_type, part.kind, compute_union_box(boxes), part.text, part.icon, children
        )

    root = build_node(projected, in_control=False)
    assert root
    lines = tuple(TextLine(clip_box(np.add(p.box, (-1, -1, 1, 1.0))), p.text) for p in text_lines)
    strokes = [stroke for part in parts for stroke in part.strokes]
    return ProjectedSketch(width, height, strokes, text_height, tilt, root, lines)


def _sample_homography(
    drawing: SketchPart, rng: Random, tilt_degrees: float
) -> tuple[int, int, Points]:
    """Return the image's width and height, and a 3 x 3 homography that fits `drawing` in it."""
    left, top, right, bottom = drawing.box
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)], np.float32)
    keystone = min(drawing.width, drawing.height) * rng.choice((0.003, 0.01, 0.025))
    rotation = cv2.getRotationMatrix2D((0, 0), tilt_degrees, 1)[:, :2]
    projected_corners = corners @ rotation.T + [
        [rng.gauss(0, keystone) for _ in "xy"] for _ in corners
    ]
    projected_corners -= projected_corners.min(axis=0)
    content = np.array(compute_bounds([projected_corners])[2:])
    has_wide_margins = rng.random() < 0.25 and content.max() < 28
    size = content * (rng.uniform(1.15, 1.55) if has_wide_margins else rng.uniform(1, 1.12)) + 0.8
    aspect = size[0] / size[1]
    if 0.55 < aspect < 1.9 and rng.random() < 0.7:
        aspect = 4 / 3 if aspect > 0.85 or (has_wide_margins and size[1] < 30) else 3 / 4
    aspect = np.clip(aspect, 0.5, 4.5)
    size = np.maximum(size, (size[1] * aspect, size[0] / aspect))
    offset = 0.4 + (size - content - 0.8) * (rng.uniform(0.1, 0.8), rng.uniform(0.1, 0.7))
    scale = rng.choice((640, 720, 800, 800)) / size.max()
    matrix = cv2.getPerspectiveTransform(
        corners, ((projected_corners + offset) * scale).astype(np.float32)
    )
    return round(size[0] * scale), round(size[1] * scale), np.asarray(matrix, np.float64)


def _project_part(part: SketchPart, matrix: Points, offset: Points) -> SketchPart:
    offset = offset + part.offset
    strokes = [cv2.perspectiveTransform((s + offset)[None], matrix)[0] for s in part.strokes]
    children = [_project_part(child, matrix, offset) for child in part.children]
    return replace(part, strokes=strokes, children=children, offset=(0, 0))


def _flatten_parts(part: SketchPart) -> list[SketchPart]:
    return [part, *(descendant for child in part.children for descendant in _flatten_parts(child))]


def _expand_box(box: Box, min_size: float) -> Points:
    padding = np.maximum(min_size - np.subtract(box[2:], box[:2]), 2) / 2
    return np.asarray(box + np.concatenate([-padding, padding]))
