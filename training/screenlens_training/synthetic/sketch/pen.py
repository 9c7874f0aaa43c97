"""Simulation of one person's hand-drawn lines, rectangles and ellipses."""

import math
from collections.abc import Sequence
from itertools import pairwise
from random import Random

import numpy as np

from screenlens_services.core.boxes import Box
from screenlens_training.synthetic.sketch.handwriting import (
    HandwritingGenerator,
    compute_aspect_error,
    find_closest_aspect,
)
from screenlens_training.synthetic.sketch.recorded_strokes import RecordedStrokes
from screenlens_training.synthetic.sketch.strokes import (
    Points,
    Strokes,
    compute_extent,
    stretch_to_box,
)

Point = tuple[float, float]

_MAX_LOG_ASPECT_ERROR = math.log(1.7)
_MIN_PIXELS_PER_UNIT = 14
"""Minimum source pixels per sketch unit. Traced strokes that are enlarged more look pixelated."""


class SketchPen:
    """A random drawing style that is constant within a page. Coordinates are in sketch units.

    Args:
        rng: Source of all random draws.
        fonts: At least two handwriting font names.
        recorded_strokes: Real drawings that may replace generated ones. May be empty.
    """

    def __init__(
        self, rng: Random, fonts: tuple[str, ...], recorded_strokes: RecordedStrokes
    ) -> None:
        self.rng = rng
        self.recorded_strokes = recorded_strokes
        self.write_text = HandwritingGenerator(
            rng, fonts, recorded_strokes.get("words", [])
        ).write_text
        self._wobble = rng.uniform(0.008, 0.035)
        self._jitter = rng.uniform(0.03, 0.12)
        self._overshoot = rng.uniform(-0.04, 0.12)
        self._retrace_probability = rng.choice((0, 0, 0.06, 0.3))
        self._shear = rng.gauss(0, 0.04)
        self._style_parameters: dict[str, float] = {}

    def sample_bool(self, probability: float) -> bool:
        """Return True with the given probability."""
        return self.rng.random() < probability

    def get_style_parameter(self, name: str) -> float:
        """Return a number in [0, 1), sampled on first use of `name` and then constant."""
        if name not in self._style_parameters:
            self._style_parameters[name] = self.rng.random()
        return self._style_parameters[name]

    def sample_recorded_strokes(self, name: str, box: Box, probability: float) -> Strokes:
        """Return a recorded drawing stretched to `box`, or an empty list if none is suitable.

        Args:
            name: Key in the recorded strokes.
            box: Target box. The drawing must have a similar aspect ratio.
            probability: Fraction of pages that use recorded drawings for `name`.
        """
        if (
            name not in self.recorded_strokes
            or self.get_style_parameter(f"borrows {name}") >= probability
        ):
            return []
        aspect = (box[2] - box[0]) / (box[3] - box[1])
        drawing = find_closest_aspect(self.rng.choices(self.recorded_strokes[name], k=5), aspect)
        has_enough_resolution = compute_extent(drawing)[0] > _MIN_PIXELS_PER_UNIT * (
            box[2] - box[0]
        )
        fits = (
            has_enough_resolution and compute_aspect_error(drawing, aspect) < _MAX_LOG_ASPECT_ERROR
        )
        return stretch_to_box(drawing, box) if fits else []

    def draw_line(self, start: Point, end: Point) -> Strokes:
        """Draw a line with jitter and overshoot, sometimes twice."""
        length = max(math.dist(start, end), 1e-3)
        strokes = []
        for _ in range(1 + self.sample_bool(self._retrace_probability)):
            a, b = (self._add_jitter(point, length / 2) for point in (start, end))
            overshoots = [self.rng.gauss(self._overshoot, 0.05) * min(1, length / 3) for _ in "ab"]
            step = (b - a) / length
            strokes.append(
                self._draw_noisy_segment(a - step * overshoots[0], b + step * overshoots[1])
            )
        return strokes

    def draw_path(self, points: Sequence[Point], size: float = 1) -> Strokes:
        """Draw a single stroke through `points`. A smaller shape `size` gives less jitter."""
        jittered_points = [self._add_jitter(point, size) for point in points]
        return [
            np.concatenate([self._draw_noisy_segment(a, b) for a, b in pairwise(jittered_points)])
        ]

    def draw_rectangle(self, box: Box, corner_radius: float = 0) -> Strokes:
        """Draw the outline of `box`."""
        left, top, right, bottom = box
        size = min(right - left, bottom - top)
        if corner_radius:
            return self._draw_rounded_rectangle(box, min(corner_radius, size / 2))
        if size > 1.2 and (recorded := self.sample_recorded_strokes("frame", box, 0.2)):
            return recorded
        lean = self._shear * min(bottom - top, 3)
        corners = [(left + lean, top), (left, bottom), (right - lean, bottom), (right, top)]
        variant_selector = self.get_style_parameter("frame")
        if variant_selector < 0.35:
            return self.draw_path([*corners, corners[0]], size)
        if variant_selector < 0.65:
            return self.draw_path(corners[:3], size) + self.draw_path(
                [corners[0], *corners[:1:-1]], size
            )
        return [s for a, b in pairwise([*corners, corners[0]]) for s in self.draw_line(a, b)]

    def draw_ellipse(self, box: Box) -> Strokes:
        """Draw an irregular ellipse that fills `box`."""
        uniform = self.rng.uniform
        phase = np.linspace(0, math.tau * uniform(0.97, 1.15), 28)
        angle = phase + uniform(0, math.tau)
        radius = (
            1 + uniform(0, 0.07) * np.sin(2 * phase + uniform(0, 6)) + phase * uniform(0, 0.015)
        )
        return stretch_to_box([np.stack([np.cos(angle), np.sin(angle)], 1) * radius[:, None]], box)

    def fill_outline(self, outline: Strokes) -> Strokes:
        """Return `outline` and concentric smaller copies, which look like a scribbled fill."""
        points = np.concatenate(outline)
        middle = (points.min(axis=0) + points.max(axis=0)) / 2
        return [middle + (points - middle) * scale for scale in (1, 0.8, 0.6, 0.4, 0.2)]

    def draw_squiggle(self, box: Box) -> Strokes:
        """Draw a wavy line that represents a line of text."""
        if recorded := self.sample_recorded_strokes("doodle:squiggle", box, 0.3):
            return recorded
        waves = max(2.0, (box[2] - box[0]) * (0.6 + 1.6 * self.get_style_parameter("waves")))
        phase = np.linspace(0, math.tau * waves, int(waves * 9))
        phase += np.sin(phase / 3.3 + self.rng.uniform(0, 6))
        loops = 2.2 * np.cos(phase) * (self.get_style_parameter("loops") < 0.3)
        heights = np.sin(phase) * (1 + 0.4 * np.sin(phase / 2.7 + self.rng.uniform(0, 6)))
        return stretch_to_box([np.stack([phase + loops, heights], 1)], box)

    def _add_jitter(self, point: Point, size: float) -> Points:
        sigma = self._jitter * min(size / 2, 1)
        return np.array([self.rng.gauss(value, sigma) for value in point])

    def _draw_noisy_segment(self, start: Points, end: Points) -> Points:
        length = max(math.dist(start, end), 1e-3)
        fractions = np.linspace(0, 1, 3 + min(int(length * 2), 30))
        curvature = self.rng.gauss(0, self._wobble) * min(length, 2 * math.sqrt(length))
        tremor = np.sin(fractions * length * self.rng.uniform(1, 3) + self.rng.uniform(0, 6))
        deviation = np.sin(fractions * math.pi) * (
            0.7 * curvature + tremor * self._wobble * min(length, 1)
        )
        step = end - start
        normal_offsets = np.outer(deviation / length, (-step[1], step[0]))
        return np.asarray(start + np.outer(fractions, step) + normal_offsets)

    def _draw_rounded_rectangle(self, box: Box, radius: float) -> Strokes:
        left, top, right, bottom = np.add(box, (radius, radius, -radius, -radius))
        arcs = []
        for quarter, centre in enumerate(
            ((left, top), (right, top), (right, bottom), (left, bottom))
        ):
            angle = (np.linspace(2, 3, 6) + quarter) * math.pi / 2
            arc = radius * np.stack([np.cos(angle), np.sin(angle)], 1)
            arcs.append(self._add_jitter(centre, radius * 2) + arc)
        sides = [self._draw_noisy_segment(a[-1], b[0]) for a, b in pairwise([*arcs, arcs[0]])]
        return [np.concatenate([piece for pair in zip(arcs, sides, strict=True) for piece in pair])]
