"""Rasterise strokes on paper, and simulate a photo or scan of the page."""

from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

from screenlens_training.synthetic.sketch.camera import ProjectedSketch

FloatImage = NDArray[np.float32]

PAPER_WEIGHTS = {"dim": 34, "bright": 16, "scan": 16, "threshold": 18, "ruled": 8, "squared": 8}
HELD_OUT_PAPER_WEIGHTS = {"dotted": 1, "kraft": 1}

_TINTS = (
    *((1, 1, 1), (1, 1, 0.96), (0.98, 0.97, 1), (1, 0.85, 0.82), (1, 0.9, 0.9), (1, 0.96, 0.82)),
    (0.92, 0.96, 1),
)
_BLUE, _BLACK = (0.2, 0.18, 0.55), (0.1, 0.1, 0.12)
# Per pen: RGB colours, range of stroke widths in text heights, and pressure variation.
_PENS = {
    "ballpoint": ((_BLUE, _BLUE, _BLACK, (0.3, 0.25, 0.45)), (0.03, 0.06), 0.3),
    "pencil": (((0.35, 0.35, 0.37), (0.48, 0.48, 0.48)), (0.035, 0.07), 0.4),
    "felt": ((_BLACK, _BLACK, _BLUE), (0.05, 0.09), 0.12),
    "marker": (
        (_BLACK, (0.1, 0.25, 0.7), (0.7, 0.12, 0.15), (0.1, 0.45, 0.25)),
        (0.08, 0.13),
        0.25,
    ),
}
_OVERSAMPLING = 2
_FRACTION_BITS = 3


def render_photo(sketch: ProjectedSketch, paper: str, rng: Random) -> NDArray[np.uint8]:
    """Render `sketch` with a random pen, illumination and noise.

    Args:
        sketch: Strokes in image pixels.
        paper: A key of `PAPER_WEIGHTS` or `HELD_OUT_PAPER_WEIGHTS`.
        rng: Source of all random draws.
    Returns:
        RGB array of shape (sketch.height, sketch.width, 3), uint8.
    """
    noise_rng = np.random.default_rng(rng.getrandbits(64))
    colours, widths, pressure_variation = _PENS[rng.choices(list(_PENS), (11, 3, 5, 1.5))[0]]
    ink = _rasterise_ink(sketch, rng.uniform(*widths), pressure_variation, rng, noise_rng)
    if paper == "threshold":
        return _render_thresholded_scan(ink, sketch, rng, noise_rng)
    illumination = _compute_illumination(sketch, paper, rng, noise_rng)
    if paper in ("ruled", "squared", "dotted"):
        illumination *= 1 - _render_paper_ruling(sketch, paper, rng) * rng.uniform(0.08, 0.3)
    if rng.random() < 0.15:
        illumination *= 1 - cv2.blur(cv2.flip(ink, 1), (4, 4)) * rng.uniform(0.04, 0.13)
    if paper != "scan" and rng.random() < 0.35:
        illumination *= 1 - _compute_off_page_mask(sketch, rng) * rng.uniform(0.25, 0.85)
    blur = rng.uniform(0.3, 0.6 + sketch.text_height / 70)
    ink = np.asarray(cv2.GaussianBlur(ink, (5, 5), blur), np.float32)
    ink *= rng.uniform(0.5, 1) if paper == "scan" else rng.uniform(0.8, 1.1)
    tint = {"scan": _TINTS[0], "kraft": (0.85, 0.68, 0.48)}.get(paper) or rng.choice(_TINTS)
    grain = _generate_grain(sketch, noise_rng) * rng.uniform(0, 2 if paper == "scan" else 9)
    channels = [
        illumination * (255 * shade) * (1 - ink * (1 - colour)) + grain
        for shade, colour in zip(tint, rng.choice(colours), strict=True)
    ]
    return np.asarray(np.clip(cv2.merge(channels), 0, 255), np.uint8)


def _rasterise_ink(
    sketch: ProjectedSketch,
    stroke_width: float,
    pressure_variation: float,
    rng: Random,
    noise_rng: np.random.Generator,
) -> FloatImage:
    """Return the ink opacity of each pixel. `stroke_width` is in text heights."""
    canvas = np.zeros((sketch.height * _OVERSAMPLING, sketch.width * _OVERSAMPLING), np.uint8)
    thickness = int(np.clip(round(stroke_width * sketch.text_height * _OVERSAMPLING), 2, 9))
    for stroke in sketch.strokes:
        points = (stroke * (_OVERSAMPLING << _FRACTION_BITS)).astype(np.int32)
        pressure = 255 * (1 - 0.7 * pressure_variation * rng.random())
        cv2.polylines(canvas, [points], False, pressure, thickness, cv2.LINE_8, _FRACTION_BITS)
    coverage = cv2.resize(canvas, (sketch.width, sketch.height), interpolation=cv2.INTER_AREA)
    lightness = 0.6 * _generate_smooth_noise(sketch, 45, noise_rng) + 0.6 * _generate_smooth_noise(
        sketch, 300, noise_rng
    )
    return np.asarray(coverage * (1.12 - pressure_variation * lightness) / 255, np.float32)


def _render_thresholded_scan(
    ink: FloatImage, sketch: ProjectedSketch, rng: Random, noise_rng: np.random.Generator
) -> NDArray[np.uint8]:
    level = cv2.GaussianBlur(ink, (3, 3), 0.7) + _generate_grain(sketch, noise_rng) * rng.uniform(
        0.05, 0.3
    )
    dark = level > rng.uniform(0.2, 0.4)
    if rng.random() < 0.5:
        dark |= (_generate_smooth_noise(sketch, 4, noise_rng) > 0.8) & (
            _generate_smooth_noise(sketch, 300, noise_rng) > 0.97
        )
    if rng.random() < 0.3:
        dark |= _compute_off_page_mask(sketch, rng) * _generate_smooth_noise(
            sketch, 20, noise_rng
        ) > rng.uniform(0, 0.6)
    grey = cv2.GaussianBlur(np.where(dark, 0, 255).astype(np.uint8), (3, 3), 0.55)
    return np.asarray(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), np.uint8)


def _compute_illumination(
    sketch: ProjectedSketch, paper: str, rng: Random, noise_rng: np.random.Generator
) -> FloatImage:
    if paper == "scan":
        return np.full((sketch.height, sketch.width), rng.uniform(0.97, 1.03), np.float32)
    level = rng.uniform(0.55, 0.8) if paper == "dim" else rng.uniform(0.78, 1.02)
    illumination = level * (
        1 - rng.uniform(0.05, 0.3) * _generate_smooth_noise(sketch, 3, noise_rng)
    )
    if rng.random() < 0.55:
        # Simulate the shadow of a hand or phone at an edge of the image.
        shadow = np.zeros((96, 96), np.float32)
        edge_offset, edge = rng.randint(0, 96), rng.choice((0, 96, 96))
        centre = (edge_offset, edge) if rng.random() < 0.6 else (edge, edge_offset)
        axes = (rng.randint(15, 55), rng.randint(12, 40))
        cv2.ellipse(shadow, centre, axes, rng.uniform(0, 180), 0, 360, 1, -1)
        blurred_shadow = cv2.GaussianBlur(shadow, (0, 0), rng.uniform(0.8, 8))
        illumination *= 1 - cv2.resize(blurred_shadow, (sketch.width, sketch.height)) * rng.uniform(
            0.15, 0.5
        )
    return np.asarray(illumination, np.float32)


def _render_paper_ruling(sketch: ProjectedSketch, paper: str, rng: Random) -> FloatImage:
    pitch = max(10, round(sketch.text_height * rng.uniform(0.7, 1.2) * (1 + (paper == "ruled"))))
    side = int(1.2 * max(sketch.width, sketch.height))
    sheet = np.zeros((side, side), np.float32)
    if paper == "dotted":
        sheet[::pitch, ::pitch] = sheet[1::pitch, ::pitch] = sheet[::pitch, 1::pitch] = 2
    else:
        sheet[rng.randrange(pitch) :: pitch] = 1
        if paper == "squared":
            sheet[:, ::pitch] = 1
    rotation = cv2.getRotationMatrix2D((side / 2, side / 2), sketch.tilt_degrees, 1)
    rotation[:, 2] -= side // 12
    return np.asarray(cv2.warpAffine(sheet, rotation, (sketch.width, sketch.height)), np.float32)


def _compute_off_page_mask(sketch: ProjectedSketch, rng: Random) -> FloatImage:
    """Return a mask that is 1 outside a random sheet that contains all strokes."""
    points = np.concatenate(sketch.strokes).astype(np.float32)
    rotation = cv2.getRotationMatrix2D((0, 0), sketch.tilt_degrees + rng.gauss(0, 1.5), 1)[:, :2]
    unrotated_points = points @ rotation
    left, top = unrotated_points.min(axis=0) - [rng.uniform(8, 110) for _ in "xy"]
    right, bottom = unrotated_points.max(axis=0) + np.array([rng.uniform(8, 110) for _ in "xy"])
    sheet = np.array([(left, top), (right, top), (right, bottom), (left, bottom)]) @ rotation.T
    off_page_mask = np.ones((sketch.height, sketch.width), np.float32)
    cv2.fillConvexPoly(off_page_mask, sheet.astype(np.int32), 0)
    return np.asarray(cv2.blur(off_page_mask, (3, 3)), np.float32)


def _generate_smooth_noise(
    sketch: ProjectedSketch, cell_count: int, noise_rng: np.random.Generator
) -> FloatImage:
    """Return noise in [0, 1], interpolated from a grid that is `cell_count` cells wide."""
    coarse = noise_rng.random(
        (max(2, cell_count * sketch.height // sketch.width), cell_count), np.float32
    )
    return np.asarray(cv2.resize(coarse, (sketch.width, sketch.height)), np.float32)


def _generate_grain(sketch: ProjectedSketch, noise_rng: np.random.Generator) -> FloatImage:
    return noise_rng.random((sketch.height, sketch.width), np.float32) - np.float32(0.5)
