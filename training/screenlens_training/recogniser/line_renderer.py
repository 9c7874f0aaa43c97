"""Renders labelled text lines as the detector's boxes crop them from screenshots."""

import random
from collections import deque
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from screenlens.common.errors import InvalidInput
from screenlens_services.detector.ocr.line_images import GreyImage
from screenlens_training.recogniser.alphabet import encode_text
from screenlens_training.recogniser.corpus import LANGUAGE_WEIGHTS, RIGHT_TO_LEFT_LANGUAGES, Corpus
from screenlens_training.recogniser.fonts import Font
from screenlens_training.recogniser.text_sampler import sample_text

_FONT_SIZES = (10, 11, 12, 12, 13, 13, 14, 14, 15, 16, 16, 18, 20, 24, 24, 28, 28, 32, 32)
_DENSE_SCRIPT_LANGUAGES = ("ar", "fa", "hi", "th", "ko", "zh", "ja", "vi")
# The vertical layout of a mask, in font sizes.
_MASK_HEIGHT, _BASELINE = 3, 1.9
_MARKS = "★☆★☆●○■□▪▲▼▶◀◆✓✔✕☰♥⋮☐"
_MARK_PROBABILITY = 0.04
# Many fonts of other scripts have no Latin letters, digits or punctuation.
_FONT_CANDIDATE_COUNT = 8


class LineRenderer:
    """Draws random lines. A mask is a greyscale image of glyph coverage."""

    def __init__(self, fonts: Sequence[Font], corpora: dict[str, Corpus]) -> None:
        """Match each language with the fonts that cover it.

        Raises:
            InvalidInput: If no font covers English.
        """
        self._corpora = corpora
        self._fonts: dict[str, tuple[list[Font], list[float]]] = {}
        for language, corpus in corpora.items():
            letters = set(filter(str.isalpha, "".join(corpus.words[:40])))
            required = {letter for letter in letters if not letter.isascii()} or letters
            if covering := [font for font in fonts if required <= font.characters]:
                # English favours the common interface fonts. Other scripts need variety more.
                exponent = 1 if language == "en" else 0.5
                weights = accumulate(font.sampling_weight**exponent for font in covering)
                self._fonts[language] = covering, list(weights)
        if "en" not in self._fonts:
            raise InvalidInput("none of the fonts has Latin letters")
        self.languages = list(self._fonts)
        self._language_weights = list(accumulate(map(LANGUAGE_WEIGHTS.__getitem__, self._fonts)))
        self._icons = [(f, sorted(f.characters)) for f in fonts if f.is_icon_font and f.characters]
        self._mark_fonts = [font for font in fonts if font.characters.issuperset(_MARKS)]
        self._recent_masks: deque[GreyImage] = deque(maxlen=32)
        self._load_font = lru_cache(2000)(ImageFont.truetype)

    def render_line(self, rng: random.Random) -> tuple[GreyImage, list[int]]:
        """Return a line's crop and its class indices, which are empty for a non-text mark."""
        size = rng.choice(_FONT_SIZES)
        label: list[int] = []
        if rng.random() < _MARK_PROBABILITY:
            mask, min_size = self._draw_marks(rng, size), 7
        else:
            language = rng.choices(self.languages, cum_weights=self._language_weights)[0]
            min_size = 11 if language in _DENSE_SCRIPT_LANGUAGES else 7
            size = max(size, min_size + 2)
            mask, label = self._draw_text(rng, language, size)
        self._recent_masks.append(mask)
        if rng.random() < 0.06:
            mask = _fade_words(rng, mask)
        return _degrade_mask(rng, self._crop_mask(rng, mask, size), size, min_size), label

    def _draw_text(
        self, rng: random.Random, language: str, size: int
    ) -> tuple[GreyImage, list[int]]:
        fonts, weights = self._fonts[language]
        is_right_to_left = language in RIGHT_TO_LEFT_LANGUAGES
        while True:
            text = sample_text(rng, self._corpora, language)
            label, required = encode_text(text, is_right_to_left), set(text) - {" ", "\u200c"}
            candidates = rng.choices(fonts, cum_weights=weights, k=_FONT_CANDIDATE_COUNT)
            font = next((font for font in candidates if required <= font.characters), None)
            if label and font:
                break
        tracking = 0.0
        if text.isascii() and rng.random() < (0.3 if text.isupper() else 0.03):
            tracking = size * rng.uniform(-0.03, 0.2)
        if tracking > 0.08 * size or rng.random() < 0.08:
            text = text.replace(" ", " " * rng.randint(2, 7 if len(text) < 24 else 3))
        return self._draw_mask(rng, text, font, size, tracking, is_right_to_left), label

    def _draw_marks(self, rng: random.Random, size: int) -> GreyImage:
        """Draw icons, a row of stars or dots, or a texture."""
        draw = rng.random()
        if draw < 0.08:  # A list item's bullet.
            bullet = np.zeros((_MASK_HEIGHT * size, size // 2), np.uint8)
            centre = size // 4, round((_BASELINE - 0.3) * size)
            cv2.circle(bullet, centre, max(1, size // 6), (255,), 1, cv2.LINE_AA)
            return bullet
        if draw < 0.25 and self._mark_fonts:
            marks = rng.choice(_MARKS) * rng.choice([1, 3, 4, 5]) + rng.choice(["", "", "☆"])
            return self._draw_mask(rng, marks, rng.choice(self._mark_fonts), size)
        if draw < 0.93 and self._icons:
            font, icons = rng.choice(self._icons)
            glyphs = rng.choice([[rng.choice(icons)] * 5, *[rng.choices(icons, k=3)] * 5])
            count = rng.choice([1, 1, 1, 5])
            return self._draw_mask(
                rng, "".join(glyphs[:count]), font, size, rng.random() * size / 2
            )
        noise = np.frombuffer(rng.randbytes(8 * 24), np.uint8).reshape(8, 24)
        shape = size * rng.randint(1, 6), _MASK_HEIGHT * size
        return np.asarray(cv2.resize(noise[:, : rng.randint(2, 24)], shape), np.uint8)

    def _draw_mask(
        self,
        rng: random.Random,
        text: str,
        font: Font,
        size: int,
        tracking: float = 0,
        is_right_to_left: bool = False,
    ) -> GreyImage:
        """Return a mask that is _MASK_HEIGHT sizes high, without blank columns at its ends."""
        face = self._load_font(font.path, size)
        width = int((1.3 * size + tracking) * len(text)) + 2 * size
        canvas = Image.new("L", (width, _MASK_HEIGHT * size))
        draw, x = ImageDraw.Draw(canvas), size / 2 + rng.random()
        direction = "rtl" if is_right_to_left else None
        for run in text if tracking else [text]:
            draw.text((x, round(_BASELINE * size)), run, 255, face, "ls", direction=direction)
            x += face.getlength(run) + tracking if tracking else 0
        left, _, right, _ = canvas.getbbox() or (0, 0, 1, 1)
        return np.asarray(canvas)[:, left:right]

    def _crop_mask(self, rng: random.Random, mask: GreyImage, size: int) -> GreyImage:
        """Surround `mask` with what lies near a line, and crop it with a detector's errors."""
        start, end = 3 * size, 3 * size + mask.shape[1]
        canvas = np.zeros((len(mask), end + start), np.uint8)
        canvas[:, start:end] = mask
        top, bottom = _sample_vertical_extent(rng, mask, size)
        left, right = (
            # A negative margin cuts into the first or last letter.
            edge + sign * size * rng.triangular(-0.2 if end - start > size else 0, 1.3, 0.65)
            for edge, sign in ((start, -1), (end, 1))
        )
        for sign in -1, 1:
            if rng.random() < 0.25:
                neighbour = rng.choice(self._recent_masks)
                scale = len(mask) / len(neighbour)
                shape = max(1, round(neighbour.shape[1] * scale)), len(mask)
                x = start + rng.choice([0, rng.uniform(-3, 3) * size])
                y = sign * size * rng.uniform(1.1, 1.6)
                _paste_mask(canvas, np.asarray(cv2.resize(neighbour, shape), np.uint8), x, y)
            if rng.random() < 0.1:
                mark, gap = (
                    self._draw_marks(rng, size)[:, : 2 * size],
                    size * rng.uniform(0.25, 0.9),
                )
                x = start - gap - mark.shape[1] if sign < 0 else end + gap
                _paste_mask(canvas, mark, x, size * rng.uniform(0, 0.15))
                if rng.random() < 0.4:
                    left, right = min(left, x - 2), max(right, x + mark.shape[1] + 2)
        _draw_decorations(rng, canvas, start, end, size)
        return canvas[max(0, round(top)) : round(bottom), max(0, round(left)) : round(right)]


def _fade_words(rng: random.Random, mask: GreyImage) -> GreyImage:
    """Lower the contrast on one side of a blank column, as for a link in another colour."""
    blank_columns = np.flatnonzero(~mask.any(axis=0)).tolist()
    if not blank_columns:
        return mask
    column, faded = rng.choice(blank_columns), mask.copy()
    side = faded[:, :column] if rng.random() < 0.5 else faded[:, column:]
    side[:] = side * rng.uniform(0.25, 0.8)
    return faded


def _sample_vertical_extent(rng: random.Random, mask: GreyImage, size: int) -> tuple[float, float]:
    baseline, rows = _BASELINE * size, np.flatnonzero(mask.any(axis=1))
    draw = rng.random()
    top, bottom = baseline - 0.6 * size, baseline
    if draw < 0.55:  # The box follows the font's metrics, and not only the glyphs.
        top, bottom = baseline - 0.75 * size, baseline + 0.15 * size
    if len(rows):
        top, bottom = min(top, rows[0] + 0.05 * size), max(bottom, rows[-1] + 1 - 0.05 * size)
    top -= size * rng.triangular(-0.05, 0.6, 0.22)
    bottom += size * rng.triangular(-0.02, 0.55, 0.18)
    if draw < 0.03:  # The box cuts off the descenders.
        bottom = baseline + size * rng.uniform(0.04, 0.18)
    elif draw < 0.2:  # The box is set by the baseline, as on web pages, and may cut tall marks.
        top, bottom = (baseline + size * rng.gauss(offset, 0.05) for offset in (-1, 0.31))
    return top, bottom


def _paste_mask(canvas: GreyImage, mask: GreyImage, x: float, y: float) -> None:
    column, row = round(x), round(y)
    source = mask[max(-row, 0) :, max(-column, 0) :]
    target = canvas[max(row, 0) :, max(column, 0) :][: source.shape[0], : source.shape[1]]
    np.maximum(target, source[: target.shape[0], : target.shape[1]], out=target)


def _draw_decorations(
    rng: random.Random, canvas: GreyImage, start: int, end: int, size: int
) -> None:
    """Randomly underline, strike through or frame the text from column `start` to `end`."""
    thickness, draw = max(1, size // 14), rng.random()
    if draw < 0.09:
        row = round(size * (_BASELINE + (rng.uniform(0.05, 0.22) if draw < 0.08 else -0.3)))
        canvas[row : row + thickness, start:end] = 255
    if rng.random() < 0.2:
        middle, shade = size * (_BASELINE - 0.33), rng.randint(60, 255)
        x_padding, y_padding = size * rng.uniform(0.3, 1.5), size * rng.uniform(0.68, 1.1)
        top_left = round(start - x_padding), round(middle - y_padding)
        bottom_right = round(end + x_padding), round(middle + y_padding)
        if rng.random() < 0.5:
            cv2.rectangle(canvas, top_left, bottom_right, (shade,), thickness)
        else:
            outside = cv2.rectangle(np.full_like(canvas, shade), top_left, bottom_right, (0,), -1)
            np.maximum(canvas, outside, out=canvas)


def _degrade_mask(rng: random.Random, mask: GreyImage, size: int, min_size: int) -> GreyImage:
    """Shade `mask`, then blur, downscale and compress it, down to a font size of `min_size`."""
    height, width = mask.shape
    gamma_table = np.linspace(0, 1, 256, dtype=np.float32) ** rng.uniform(0.6, 1.5)
    alpha = cv2.LUT(mask, gamma_table)
    if rng.random() < 0.2 and size > min_size + 3:
        alpha = cv2.GaussianBlur(alpha, (0, 0), size * rng.uniform(0.015, 0.04))
    contrast = rng.uniform(rng.choice([30, 130]), 255)
    level = rng.uniform(0, 255 - contrast)
    shaded = level + contrast * alpha
    if rng.random() < 0.12:
        shape = rng.randint(1, 6), rng.randint(2, 30)
        noise = np.random.default_rng(rng.getrandbits(32)).standard_normal(shape, np.float32)
        texture = cv2.resize(noise, (width, height), interpolation=cv2.INTER_CUBIC)
        shaded += texture * (1 - alpha) * contrast * rng.uniform(0.03, 0.22)
    image = np.asarray(shaded.clip(0, 255), np.uint8)
    if size > 16 and rng.random() < 0.5:
        scale = rng.uniform(min_size, size) / size
        shape = max(2, round(width * scale)), max(4, round(height * scale))
        image = np.asarray(cv2.resize(image, shape, interpolation=cv2.INTER_AREA), np.uint8)
    if contrast > 70 and rng.random() < 0.25:
        _, encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, rng.randint(40, 92)])
        image = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE), np.uint8)
    return image
