"""Synthetic handwriting from the centre lines of font glyphs or from recorded words."""

import math
from functools import cache
from random import Random
from typing import cast

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from screenlens_training.synthetic.assets import get_font_path
from screenlens_training.synthetic.sketch.parts import SketchPart
from screenlens_training.synthetic.sketch.strokes import (
    Strokes,
    compute_extent,
    stretch_to_box,
    trace_centre_lines,
)

FONTS = (
    *("annie-use-your-telescope", "architects-daughter", "bad-script", "caveat"),
    *("cedarville-cursive", "chilanka", "covered-by-your-grace", "delicious-handrawn"),
    *("gloria-hallelujah", "handlee", "homemade-apple", "indie-flower"),
    *("kalam", "mansalva", "marck-script", "nanum-pen-script"),
    *("neucha", "nothing-you-could-do", "oooh-baby", "patrick-hand"),
    *("reenie-beanie", "rock-salt", "schoolbell", "shadows-into-light"),
    *("short-stack", "sue-ellen-francisco", "swanky-and-moo-moo", "the-girl-next-door"),
)
HELD_OUT_FONTS = ("coming-soon", "gochi-hand", "just-me-again-down-here")
BUILT_IN_FONT = "built-in"
"""Pillow's default font, which needs no download."""

_FONT_SIZE_PX = 64
_CAPITAL_HEIGHT = 0.8


class HandwritingGenerator:
    """One simulated writer, with a random slant, spacing and jitter.

    Args:
        rng: Source of all random draws.
        fonts: At least two font names, of which two are sampled.
        recorded_words: Real handwritten words that may replace the requested text.
    """

    def __init__(self, rng: Random, fonts: tuple[str, ...], recorded_words: list[Strokes]) -> None:
        self.rng = rng
        self._fonts = rng.sample(fonts, 2)
        self._recorded_words = recorded_words
        self._recorded_probability = rng.choice((0, 0.1, 0.85)) if recorded_words else 0
        self._uppercase_probability = rng.choice((0, 0, 0.1, 0.4, 0.9))
        self._second_font_probability = rng.choice((0, 0.15, 0.4))
        self._width_scale = rng.uniform(0.85, 1.45)
        self._slant = rng.gauss(0.05, 0.13)
        self._letter_gap = rng.uniform(-0.03, 0.12)
        self._word_gap = rng.uniform(0.35, 1.0)
        self._jitter = rng.uniform(0.03, 0.1)

    def write_text(self, text: str, size: float = 1, max_width: float = math.inf) -> SketchPart:
        """Draw one line of text, truncated to `max_width`.

        Args:
            text: Text to write.
            size: Approximate text height in sketch units.
            max_width: Maximum width in sketch units.
        Returns:
            A part whose `text` is the text drawn, or empty if recorded words, whose transcription
                is unknown, were substituted.
        """
        size *= self.rng.uniform(0.9, 1.1)
        if self.rng.random() < self._uppercase_probability:
            text, size = text.upper(), size * 0.88
        strokes, text = self._draw_glyphs(text.strip(), 1.2 * max_width / size)
        width, height = compute_extent(strokes)
        if len(text) > 2 and self.rng.random() < self._recorded_probability:
            recorded = find_closest_aspect(
                self.rng.choices(self._recorded_words, k=5), width / height
            )
            recorded_width, recorded_height = compute_extent(recorded)
            if recorded_width / recorded_height < 1.2 * max_width / size:
                strokes, text, height = recorded, "", self.rng.uniform(0.9, 1.15)
                width = height * recorded_width / recorded_height * self.rng.uniform(0.85, 1.15)
        strokes = stretch_to_box(strokes, (0, 0, min(width * size, max_width), height * size))
        return SketchPart("text", self._warp_strokes(strokes, size), text=text, is_text_line=True)

    def _draw_glyphs(self, text: str, max_width: float) -> tuple[Strokes, str]:
        """Return the strokes and the prefix of `text` that fit in `max_width`."""
        gauss, jitter = self.rng.gauss, self._jitter
        strokes: Strokes = []
        x = 0.0
        for index, letter in enumerate(text):
            if letter == " ":
                x += self._word_gap
                continue
            font = self._fonts[self.rng.random() < self._second_font_probability]
            glyph, advance = _trace_glyph(font, letter)
            width_scale = self._width_scale * gauss(1, jitter)
            if strokes and x + advance * width_scale > max_width:
                return strokes, text[:index].rstrip()
            shear = -self._slant + gauss(0, jitter)
            transform = np.array([[width_scale, gauss(0, jitter)], [shear, gauss(1, jitter)]])
            offset = np.array([x, gauss(0, jitter / 2.5)])
            strokes += [stroke @ transform + offset for stroke in glyph]
            x += advance * width_scale + self._letter_gap
        return strokes, text

    def _warp_strokes(self, strokes: Strokes, size: float) -> Strokes:
        points = np.concatenate(strokes)
        phases = np.array([self.rng.uniform(0, math.tau) for _ in range(2)])
        points += 0.4 * self._jitter * size * np.sin(points[:, ::-1] * (6, 1.1) / size + phases)
        points[:, 1] += points[:, 0] * self.rng.gauss(0, 0.013)
        return np.split(points, np.cumsum([len(stroke) for stroke in strokes[:-1]], dtype=int))


def find_closest_aspect(drawings: list[Strokes], aspect: float) -> Strokes:
    """Return the drawing whose width / height is closest to `aspect`."""
    return min(drawings, key=lambda drawing: compute_aspect_error(drawing, aspect))


def compute_aspect_error(drawing: Strokes, aspect: float) -> float:
    """Return the absolute log ratio of the drawing's width / height to `aspect`."""
    width, height = compute_extent(drawing)
    return abs(math.log(width / height / aspect))


@cache
def _load_font(name: str) -> ImageFont.FreeTypeFont:
    if name == BUILT_IN_FONT:
        return cast(ImageFont.FreeTypeFont, ImageFont.load_default(_FONT_SIZE_PX))
    return ImageFont.truetype(get_font_path(name), _FONT_SIZE_PX)


@cache
def _trace_glyph(font_name: str, letter: str) -> tuple[Strokes, float]:
    """Return a glyph's strokes, relative to its origin on the baseline, and its advance."""
    font = _load_font(font_name)
    scale = _CAPITAL_HEIGHT / -font.getbbox("HE", anchor="ls")[1]
    left, top, right, bottom = font.getbbox(letter, anchor="ls")
    image = Image.new("L", (int(right - left) + 4, int(bottom - top) + 4))
    ImageDraw.Draw(image).text((2 - left, 2 - top), letter, 255, font, anchor="ls")
    strokes = trace_centre_lines(np.asarray(image) > 80) or [np.zeros((2, 2))]
    origin = np.array([left - 2, top - 2])
    return [(stroke + origin) * scale for stroke in strokes], font.getlength(letter) * scale
