"""Render a layout as a scan or photo of a hand-drawn sketch."""

from dataclasses import replace
from random import Random

import cv2
import numpy as np

from screenlens_services.core.layout import Layout
from screenlens_services.imaging.pixels import Pixels
from screenlens_training.labels.element_trees import ElementNode
from screenlens_training.synthetic.from_boxes.plan import (
    DrawableElement,
    DrawableLayout,
    build_drawable_layout,
)
from screenlens_training.synthetic.from_boxes.stroke_variants import POINTS_PER_UNIT, draw_element
from screenlens_training.synthetic.sketch.camera import ProjectedSketch
from screenlens_training.synthetic.sketch.handwriting import BUILT_IN_FONT
from screenlens_training.synthetic.sketch.pen import SketchPen
from screenlens_training.synthetic.sketch.photo import (
    HELD_OUT_PAPER_WEIGHTS,
    PAPER_WEIGHTS,
    render_photo,
)
from screenlens_training.synthetic.sketch.strokes import Points, Strokes

_EDGE_TO_EDGE_PROBABILITY = 0.4
_FLAT_PAPER_WEIGHTS = {"scan": 10, "threshold": 3, "bright": 3, "ruled": 1, "squared": 1}
_SMALL_AREA_SQUARE_POINTS = 30 * 30
"""Elements up to this area are sometimes omitted, as they are in real sketches."""


def draw_by_hand(layout: Layout, random: np.random.Generator, held_out: bool = False) -> Pixels:
    """Render `layout` as a sketch on paper.

    Args:
        layout: Element classes and boxes.
        random: Generator from which one seed is drawn.
        held_out: Whether to use the paper types and variants that are excluded from training.
    Returns:
        RGB array of shape (height, width, 3), uint8.
    """
    rng = Random(int(random.integers(1 << 63)))
    drawable, pen = build_drawable_layout(layout), SketchPen(rng, (BUILT_IN_FONT,) * 2, {})
    edge_to_edge = pen.sample_bool(_EDGE_TO_EDGE_PROBABILITY)
    omit_probability, jitter_ratio = rng.uniform(0, 0.2), rng.uniform(0.004, 0.012)
    strokes: Strokes = []
    for element in drawable.elements:
        if element.width * element.height > _SMALL_AREA_SQUARE_POINTS or not pen.sample_bool(
            omit_probability
        ):
            jittered_element = _add_box_jitter(
                element, jitter_ratio * min(drawable.width, drawable.height), rng
            )
            strokes += draw_element(pen, jittered_element, drawable, held_out)
    if pen.sample_bool(0.55 if edge_to_edge else 0.92) or not strokes:
        strokes += _draw_screen_outline(
            pen, drawable, with_device_frame=not edge_to_edge and pen.sample_bool(0.3)
        )
    paper_weights = (
        HELD_OUT_PAPER_WEIGHTS
        if held_out
        else _FLAT_PAPER_WEIGHTS
        if edge_to_edge
        else PAPER_WEIGHTS
    )
    paper = rng.choices(list(paper_weights), list(paper_weights.values()))[0]
    return render_photo(_project_strokes(strokes, drawable, edge_to_edge, rng), paper, rng)


def _add_box_jitter(element: DrawableElement, sigma: float, rng: Random) -> DrawableElement:
    x, y = rng.gauss(0, sigma), rng.gauss(0, sigma * min(1, 0.3 + element.height / 80))
    x_growth, y_growth = (
        float(np.clip(rng.gauss(0, sigma / 2), -side / 8, side / 6))
        for side in (element.width, element.height)
    )
    left, top, right, bottom = element.box
    box = (left + x - x_growth, top + y - y_growth, right + x + x_growth, bottom + y + y_growth)
    return replace(element, box=box)


def _draw_screen_outline(
    pen: SketchPen, drawable: DrawableLayout, with_device_frame: bool
) -> Strokes:
    width, height = drawable.width / POINTS_PER_UNIT, drawable.height / POINTS_PER_UNIT
    corner_radius = pen.rng.uniform(0.8, 2.2)
    if not with_device_frame:
        return pen.draw_rectangle((0, 0, width, height), corner_radius * pen.sample_bool(0.4))
    strokes = pen.draw_rectangle((0, 0, width, height))
    if width > height:
        return (
            strokes
            + pen.draw_rectangle((0, -2, width, 0))
            + pen.draw_rectangle((5, -1.5, width - 3, -0.5))
        )
    middle = width / 2
    strokes += pen.draw_rectangle((-1, -3, width + 1, height + 3.6), corner_radius)
    strokes += pen.draw_line((middle - 2.5, -1.5), (middle + 2.5, -1.5))
    return strokes + pen.draw_ellipse((middle - 1.1, height + 0.7, middle + 1.1, height + 2.9))


def _project_strokes(
    strokes: Strokes, drawable: DrawableLayout, edge_to_edge: bool, rng: Random
) -> ProjectedSketch:
    """Warp `strokes` and project them into image pixels, without labels."""
    page = np.array([drawable.width, drawable.height]) / POINTS_PER_UNIT
    points = _warp_points(np.concatenate(strokes), page, rng)
    low, high = np.minimum(points.min(axis=0), 0), np.maximum(points.max(axis=0), page)
    corners = np.array([low, (high[0], low[1]), high, (low[0], high[1])])
    tilt = 0 if edge_to_edge else rng.gauss(0, 1.2 if rng.random() < 0.7 else 3)
    keystone = 0 if edge_to_edge else page.min() * rng.choice((0.004, 0.012, 0.025))
    projected_corners = corners @ cv2.getRotationMatrix2D((0, 0), tilt, 1)[:, :2].T
    projected_corners += [[rng.gauss(0, keystone) for _ in "xy"] for _ in corners]
    projected_corners -= projected_corners.min(axis=0)
    max_margin_ratio = 0.01 if edge_to_edge else rng.uniform(0.05, 0.2)
    margin_ratios = [[rng.uniform(0.2, 1) * max_margin_ratio for _ in "xy"] for _ in range(2)]
    leading_margin, trailing_margin = projected_corners.max(axis=0) * np.array(margin_ratios)
    size = leading_margin + projected_corners.max(axis=0) + trailing_margin
    scale = max(drawable.width, drawable.height) * rng.uniform(1, 1.15) / size.max()
    matrix = cv2.getPerspectiveTransform(
        corners.astype(np.float32),
        ((projected_corners + leading_margin) * scale).astype(np.float32),
    )
    points = np.asarray(cv2.perspectiveTransform(points[None], matrix)[0], float)
    strokes = np.split(points, np.cumsum([len(stroke) for stroke in strokes[:-1]], dtype=int))
    width, height = round(size[0] * scale), round(size[1] * scale)
    # A screen is sketched smaller than a form, so the same pen is wider relative to its text.
    text_height = scale * rng.uniform(1.3, 2.2)
    root = ElementNode("leaf", "", (0, 0, width, height))
    return ProjectedSketch(width, height, strokes, text_height, tilt, root, ())


def _warp_points(points: Points, page_size: Points, rng: Random) -> Points:
    """Add low-frequency distortion: people's errors in proportion vary slowly across a page."""
    shift = np.zeros_like(points)
    for axis in (0, 1):
        for source_axis, amplitude in (
            (axis, 0.018 * page_size[axis]),
            (1 - axis, 0.007 * page_size.min()),
        ):
            phase = points[:, source_axis] / page_size[source_axis] * rng.uniform(
                2, 7
            ) + rng.uniform(0, 6.3)
            shift[:, axis] += rng.uniform(0.2, 1) * amplitude * np.sin(phase)
    return points + shift
