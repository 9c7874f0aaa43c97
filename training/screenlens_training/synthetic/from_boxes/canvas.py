"""Raster drawing of shapes and text for wireframes. Coordinates are in points."""

from collections.abc import Sequence
from functools import cache, lru_cache
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from screenlens_services.core.boxes import Box
from screenlens_services.imaging.pixels import Pixels
from screenlens_training.synthetic.from_boxes.styles import Colour, WireframeStyle
from screenlens_training.synthetic.sketch.strokes import Points

_FRACTION_BITS = 4
_MAX_FONT_SIZE_PX = 48
_WOBBLE_PITCH_POINTS = 40


class WireframeCanvas:
    """An RGB image with `style.scale` pixels per point. A colour of None is not drawn."""

    def __init__(self, width: float, height: float, style: WireframeStyle, rng: Random) -> None:
        self.style, self.palette, self.rng = style, style.palette, rng
        self.pixels = np.empty(
            (round(height * style.scale), round(width * style.scale), 3), np.uint8
        )
        self.pixels[0] = style.palette.background
        self.pixels[1:] = self.pixels[0]
        self._line_type = cv2.LINE_AA if style.antialias else cv2.LINE_8

    def draw_lines(self, paths: Sequence[Points], colour: Colour, closed: bool = False) -> None:
        """Draw each path as a polyline with the style's stroke width and wobble."""
        if self.style.wobble:
            paths = [self._add_wobble(path, closed) for path in paths]
        fixed_point_paths = [self._to_fixed_point(path) for path in paths]
        width = self.style.stroke_width
        cv2.polylines(
            self.pixels, fixed_point_paths, closed, colour, width, self._line_type, _FRACTION_BITS
        )

    def draw_polygon(
        self, points: Points, fill: Colour | None, outline: Colour | None = None
    ) -> None:
        """Fill and outline the convex polygon whose vertices, in order, are `points`."""
        if fill:
            cv2.fillConvexPoly(
                self.pixels, self._to_fixed_point(points), fill, self._line_type, _FRACTION_BITS
            )
        if outline:
            self.draw_lines([points], outline, closed=True)

    def draw_box(
        self, box: Box, fill: Colour | None, outline: Colour | None = None, corner_radius: float = 0
    ) -> None:
        """Fill and outline `box`, snapped to the pixel grid."""
        left, top, right, bottom = (
            round(side * self.style.scale) / self.style.scale for side in box
        )
        self.draw_polygon(
            build_rounded_rectangle((left, top, right, bottom), corner_radius), fill, outline
        )

    def draw_text(self, text: str, box: Box, colour: Colour, centred: bool = False) -> None:
        """Draw as many words of `text` as fit on one line in `box`."""
        left, top, right, bottom = (round(side * self.style.scale) for side in box)
        size = min(max(bottom - top, 6), _MAX_FONT_SIZE_PX)
        masks, remaining_width = list[Pixels](), right - left
        for word in text.split():
            if masks and remaining_width < size:
                break
            masks.append(_rasterise_word(word, size))
            remaining_width -= masks[-1].shape[1]
        left += max(remaining_width, 0) // 2 * centred
        top = max(0, (top + bottom - len(masks[0])) // 2)
        region = self.pixels[top : top + len(masks[0]), left:right]
        alpha = np.hstack(masks)[: region.shape[0], : region.shape[1], None] / np.float32(255)
        region = region[:, : alpha.shape[1]]
        region[:] = region + alpha * (np.array(colour, np.float32) - region)

    def ensure_contrast(self, colour: Colour, box: Box, min_contrast: int = 140) -> Colour:
        """Return `colour` if it contrasts with the pixel at the centre of `box`.

        Otherwise return the palette's background or foreground, whichever contrasts more. Contrast
        is the absolute difference of the RGB sums, and must exceed `min_contrast`.
        """
        height, width, _ = self.pixels.shape
        x = min(int((box[0] + box[2]) / 2 * self.style.scale), width - 1)
        y = min(int((box[1] + box[3]) / 2 * self.style.scale), height - 1)
        background_sum = sum(self.pixels[y, x].tolist())
        if abs(sum(colour) - background_sum) > min_contrast:
            return colour
        return max(
            self.palette.background,
            self.palette.foreground,
            key=lambda candidate: abs(sum(candidate) - background_sum),
        )

    def apply_scrim(self) -> None:
        """Dim everything drawn so far."""
        cv2.convertScaleAbs(self.pixels, self.pixels, 0.6, 20)

    def _to_fixed_point(self, points: Points) -> NDArray[np.int32]:
        return np.asarray(np.rint(points * (self.style.scale * (1 << _FRACTION_BITS))), np.int32)

    def _add_wobble(self, path: Points, closed: bool) -> Points:
        path = np.concatenate([path, path[:1]]) if closed else path
        steps = np.hypot(*np.diff(path, axis=0).T)
        stops = [
            n + part / count
            for n, count in enumerate((steps // _WOBBLE_PITCH_POINTS + 1).astype(int).tolist())
            for part in range(count)
        ] + [len(steps)]
        points = np.stack([np.interp(stops, range(len(path)), axis) for axis in path.T], 1)
        phase = self.rng.uniform(0, 6)
        return np.asarray(points + self.style.wobble * np.sin(points[:, ::-1] / 17 + phase))


def map_to_box(points: Sequence[tuple[float, float]] | Points, box: Box) -> Points:
    """Map `points` from the unit square to `box`."""
    return np.asarray(np.multiply(points, (box[2] - box[0], box[3] - box[1])) + box[:2])


def build_polygon(box: Box, vertex_count: int = 24) -> Points:
    """Return the vertices of a regular polygon in the unit square, mapped to `box`."""
    return map_to_box(_build_unit_polygon(vertex_count), box)


def build_rounded_rectangle(box: Box, radius: float, steps: int = 6) -> Points:
    """Return an outline with `steps` vertices per rounded corner. Two give a chamfer."""
    left, top, right, bottom = box
    radius = min(radius, (right - left) / 2, (bottom - top) / 2)
    left, top, right, bottom = left + radius, top + radius, right - radius, bottom - radius
    centres = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
    return (
        (centres[:, None] + radius * _build_corner_arcs(steps)).reshape(-1, 2)
        if radius
        else centres
    )


@cache
def _build_unit_polygon(vertex_count: int) -> Points:
    angle = np.linspace(0, 2 * np.pi, vertex_count, endpoint=False)
    return np.asarray(0.5 + 0.5 * np.stack([np.sin(angle), -np.cos(angle)], 1))


@cache
def _build_corner_arcs(steps: int) -> Points:
    angle = (np.linspace(2, 3, steps) + np.arange(4)[:, None]) * np.pi / 2
    return np.stack([np.cos(angle), np.sin(angle)], -1)


@lru_cache(4096)
def _rasterise_word(word: str, size: int) -> Pixels:
    font = _load_font(size)
    mask = Image.new("L", (round(font.getlength(word + " ")) + 1, round(1.25 * size)))
    ImageDraw.Draw(mask).text((0, 0), word, 255, font)
    return np.asarray(mask)


_load_font = cache(ImageFont.load_default)
