"""Synthetic screenshot crops of icons, photographs and words, for the icon classifier."""

import string
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from screenlens_services.imaging.pixels import Pixels
from screenlens_training.icons.icon_sets import GLYPH_SIDE_PIXELS, IconGlyph

AlphaMask = NDArray[Any]

_DIRECTIONAL_WORDS = (
    *("left", "right", "undo", "redo", "reply", "forward", "return", "refresh", "reset", "page"),
    *("history", "log ", "trending", "play", "track", "rewind", "jump", "dent", "check", "call"),
    *("backspace", "send", "help", "list", "italic", "bold", "sort", "open ext", "shuffle"),
)
"""Mirroring changes the meaning of a class whose name contains one of these."""
_WARP_KNOTS = np.linspace(0, GLYPH_SIDE_PIXELS, 5)
_STROKE_KERNEL = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_OUTLINE_KERNEL = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))


def render_icon_crop(glyph: IconGlyph, rng: np.random.Generator) -> Pixels:
    """Render a glyph with random colours, size, padding, background shape, noise and JPEG loss."""
    alpha: AlphaMask = glyph.alpha
    draws = rng.random(6)
    if draws[0] < 0.14:
        alpha = _add_background_shape(alpha, rng)
    margin = int(rng.integers(2, 8) if draws[1] < 0.7 else rng.integers(0, 40))
    alpha = cv2.copyMakeBorder(alpha, margin, margin, margin, margin, cv2.BORDER_CONSTANT)
    side = max(12, round(len(alpha) * 2 ** rng.uniform(-1.7, 0.1)))
    alpha = cv2.resize(alpha, (side, side), interpolation=cv2.INTER_AREA)
    if draws[2] < 0.2:  # Give part of the glyph a different shade.
        alpha = alpha.copy()
        region = alpha[rng.integers(side) :] if draws[3] < 0.5 else alpha[:, : rng.integers(side)]
        region[:] = region * rng.uniform(0.5, 1)
    pixels = _apply_random_colours(alpha, rng)
    if draws[4] < 0.12:
        pixels = cv2.add(pixels, rng.integers(0, 12, pixels.shape, np.uint8))  # type: ignore[assignment]
    if draws[5] < 0.15:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(40, 90))]
        pixels = np.asarray(cv2.imdecode(cv2.imencode(".jpg", pixels, quality)[1], 1), np.uint8)
    return pixels


def augment_glyph(glyph: IconGlyph, rng: np.random.Generator) -> IconGlyph:
    """Simulate another icon set: randomly mirror, warp, and change stroke width and corners."""
    alpha: AlphaMask = glyph.alpha
    draws = rng.random(4)
    if draws[0] < 0.25 and not any(word in glyph.class_name for word in _DIRECTIONAL_WORDS):
        alpha = cv2.flip(alpha, 1)
    positions = np.arange(-4, GLYPH_SIDE_PIXELS + 4, dtype=np.float32)
    stretch = rng.uniform(0.92, 1.2, 2)
    x_map, y_map = (
        (positions + np.interp(positions, _WARP_KNOTS, rng.normal(0, 1.7, 5)) - 32) * factor + 32
        for factor in stretch
    )
    rotation = rng.normal(0, 0.05) * (draws[1] < 0.3)
    columns = (x_map[None] + rotation * (y_map[:, None] - 32)).astype(np.float32)
    rows = (y_map[:, None] - rotation * (x_map[None] - 32)).astype(np.float32)
    alpha = cv2.remap(alpha, columns, rows, cv2.INTER_LINEAR)
    if draws[2] < 0.15:
        alpha = cv2.dilate(alpha, _STROKE_KERNEL)
    elif draws[2] < 0.4:
        thinner = cv2.erode(alpha, _STROKE_KERNEL)
        alpha = thinner if thinner.sum() > 0.42 * alpha.sum() else alpha
    elif draws[2] < 0.5:  # Solid parts become outlines.
        alpha = cv2.subtract(alpha, cv2.erode(alpha, _OUTLINE_KERNEL))
    if draws[3] < 0.2:  # Rounder corners.
        blurred = cv2.GaussianBlur(alpha, (0, 0), 1.4)
        alpha = cv2.addWeighted(blurred, 2.2, blurred, 0, -130)
    return IconGlyph(glyph.name, glyph.class_name, np.asarray(alpha, np.uint8))


def render_photo_crop(photo: Pixels, rng: np.random.Generator) -> Pixels:
    """Render a random square of `photo` as a thumbnail or a round avatar."""
    side = int(min(photo.shape[:2]) * rng.uniform(0.4, 1))
    top, left = (rng.integers(length - side + 1) for length in photo.shape[:2])
    thumbnail = cv2.resize(photo[top : top + side, left : left + side], (56, 56))
    if rng.random() < 0.35:
        return np.asarray(thumbnail, np.uint8)
    mask = np.full((56, 56), rng.random() < 0.4, np.uint8)
    cv2.circle(mask, (28, 28), 27, 1, -1)
    pixels = np.full((64, 64, 3), rng.choice([255, 240, 20]), np.uint8)
    np.copyto(pixels[4:-4, 4:-4], thumbnail, where=mask[..., None] > 0)
    return pixels


def render_word_crop(rng: np.random.Generator) -> Pixels:
    """Render a random string of letters or digits."""
    letters = string.digits if rng.random() < 0.25 else string.ascii_letters
    word = "".join(rng.choice(list(letters), rng.integers(2, 8)))
    font, weight = int(rng.integers(5)), int(rng.integers(1, 4))
    (width, height), baseline = cv2.getTextSize(word, font, 1, weight)
    alpha = np.zeros((height + baseline + 12, width + 12), np.uint8)
    cv2.putText(alpha, word, (6, height + 6), font, 1, 255, weight, cv2.LINE_AA)
    return _apply_random_colours(alpha, rng)


def _add_background_shape(alpha: AlphaMask, rng: np.random.Generator) -> AlphaMask:
    """Put the glyph inside a ring, a disc or a rounded square."""
    side = round(len(alpha) * rng.uniform(1.25, 2.2))
    margin, centre = (side - len(alpha)) // 2, (side // 2, side // 2)
    glyph, background = np.zeros((2, side, side), np.uint8)
    glyph[margin : margin + len(alpha), margin : margin + len(alpha)] = alpha
    shape_choice = rng.random()
    if shape_choice < 0.25:
        cv2.circle(glyph, centre, side // 2 - 4, 255, int(rng.integers(2, 7)), cv2.LINE_AA)
        return glyph
    radius = side // 2 - 1 if shape_choice < 0.8 else int(rng.integers(2, side // 4))
    near, far = radius + 1, max(radius + 1, side - radius - 2)
    corners = np.array([[near, near], [far, near], [far, far], [near, far]])
    cv2.fillConvexPoly(background, corners, 255)
    cv2.polylines(background, [corners], True, 255, 2 * radius, cv2.LINE_AA)
    if rng.random() < 0.25:  # A low-contrast background with the glyph's hue.
        return np.maximum(glyph, (background * rng.uniform(0.08, 0.45)).astype(np.uint8))
    return cv2.subtract(background, glyph)


def _apply_random_colours(alpha: AlphaMask, rng: np.random.Generator) -> Pixels:
    background, foreground = rng.integers(0, 256, (2, 3))
    while np.abs(background - foreground).mean() < 45:
        background, foreground = rng.integers(0, 256, (2, 3))
    matrix = np.stack([(foreground - background) / 255, background], axis=1)
    return np.asarray(cv2.transform(alpha, matrix), np.uint8)
