"""Scores text recognition against known text."""

import html
import random
import re
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path

import numpy as np

from screenlens.common.errors import InvalidInput
from screenlens.common.limits import DEFAULT_MIN_SCORE
from screenlens_services.core.boxes import (
    Boxes,
    compute_areas,
    compute_intersections,
    contains_centres,
)
from screenlens_services.detector.model import DetectorModel
from screenlens_services.detector.ocr.pipeline import read_elements
from screenlens_services.detector.ocr.recogniser import Recogniser
from screenlens_services.detector.ocr.scripts import get_script
from screenlens_services.imaging.pixels import Pixels
from screenlens_services.runtime.model_files import find_model
from screenlens_training.page_rendering.renderer import PageRenderer, RenderedPage
from screenlens_training.recogniser.alphabet import fold_text
from screenlens_training.recogniser.corpus import (
    RIGHT_TO_LEFT_LANGUAGES,
    find_catalogues,
    load_strings,
)
from screenlens_training.recogniser.fonts import HELD_OUT_FAMILIES

TextBox = tuple[str, Sequence[float]]
"""Text, and its left, top, right and bottom."""

STRINGS_PER_SCREEN = 16
_TOKEN = re.compile(r"[^\W_]+")
_MAX_STRING_LENGTH = 36
_MIN_NESTED_FRACTION = 0.6
# Text and background.
_COLOUR_SCHEMES = (("#202124", "#fff"), ("#e8eaed", "#202124"), ("#5f6368", "#f1f3f4"))


@dataclass
class WordScore:
    """Counts of Latin words: runs of letters and digits, compared without case."""

    word_count: int = 0
    doubled_words: list[str] = field(default_factory=list)
    missed_words: list[str] = field(default_factory=list)

    @property
    def recall(self) -> float:
        return 1 - len(self.missed_words) / max(1, self.word_count)

    @property
    def doubled_fraction(self) -> float:
        return len(self.doubled_words) / max(1, self.word_count)

    def add_image(self, expected: Sequence[TextBox], actual: Sequence[TextBox]) -> None:
        """Match each expected word with one occurrence in an actual box that overlaps it.

        The boxes around that box may repeat the word. It is doubled if any other occurrence of it,
        or of its start or end, remains at its position.
        """
        boxes = _stack_boxes(actual)
        unmatched = [Counter(_tokenise_text(text)) for text, _ in actual]
        contains = compute_intersections(boxes, boxes) >= _MIN_NESTED_FRACTION * compute_areas(
            boxes
        )
        overlaps = compute_intersections(_stack_boxes(expected), boxes) > 0
        centred = contains_centres(boxes, _stack_boxes(expected)).T
        matches = []
        for (text, _), is_overlapping, is_centred in zip(expected, overlaps, centred, strict=True):
            candidates = [
                i for i in np.lexsort((compute_areas(boxes), ~is_centred)) if is_overlapping[i]
            ]
            for token in _tokenise_text(text):
                self.word_count += 1
                holders = [index for index in candidates if unmatched[index][token] > 0]
                if not holders:
                    self.missed_words.append(token)
                    continue
                for index in holders:
                    unmatched[index][token] -= int(contains[index, holders[0]])
                matches.append((token, np.flatnonzero(is_centred)))
        for token, indices in matches:
            for index in indices:
                copies = [c for c in +unmatched[index] if token.startswith(c) or token.endswith(c)]
                if copies:
                    unmatched[index][copies[0]] -= 1
                    self.doubled_words.append(f"{token} {copies[0]}")
                    break


def load_reader(models: Path | None = None) -> Callable[[Pixels], list[TextBox]]:
    """Return a function that gives the elements with text, as `detect --text` does."""
    detector = DetectorModel(find_model("detector", models))
    recogniser = Recogniser(find_model("recogniser", models))

    def read_image(image: Pixels) -> list[TextBox]:
        result = detector.detect_elements(image, DEFAULT_MIN_SCORE)
        layout, texts = read_elements(
            recogniser, image, result.layout, result.text_lines, DEFAULT_MIN_SCORE
        )
        return [row for row in zip(texts, layout.boxes.tolist(), strict=True) if row[0]]

    return read_image


def read_interface_strings(
    renderer: PageRenderer,
    read_image: Callable[[Pixels], list[TextBox]],
    translation_directories: Sequence[Path],
    font_directory: Path,
    screen_count: int,
) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Render each language's test strings in its held-out font, and read them.

    Yields:
        A language that has strings, and the expected and actual text of each line.
    """
    catalogues = find_catalogues(translation_directories)
    for language, family in HELD_OUT_FAMILIES.items():
        stylesheet = find_font_stylesheet(font_directory, family)
        strings = load_strings(catalogues, language, "test")
        pairs = []
        for page, expected in render_string_screens(
            renderer, strings, language, family, stylesheet, screen_count
        ):
            pairs += pair_lines(expected, read_image(page.image))
        if pairs:
            yield language, pairs


def find_font_stylesheet(directory: Path, family: str) -> Path:
    """Return the regular weight's stylesheet of a Fontsource package that npm put in `directory`.

    Raises:
        InvalidInput: If the package is not there.
    """
    package = f"@fontsource/{family.lower().replace(' ', '-')}"
    path = directory / "node_modules" / package / "400.css"
    if not path.is_file():
        raise InvalidInput(
            f"{path} does not exist: run `npm install --prefix {directory} {package}`"
        )
    return path


def render_string_screens(
    renderer: PageRenderer,
    strings: Sequence[str],
    language: str,
    family: str,
    stylesheet: Path,
    screen_count: int,
) -> Iterator[tuple[RenderedPage, list[TextBox]]]:
    """Render phone screens that list random `strings` at 14 to 17 CSS pixels, at scales 1 and 2.

    Yields:
        A screen, and each string with the box of its row.
    """
    rng, width, row_height = random.Random(0), 412, 48
    short_strings = [text for text in strings if len(text) <= _MAX_STRING_LENGTH]
    sample = rng.sample(short_strings, min(len(short_strings), screen_count * STRINGS_PER_SCREEN))
    direction = "rtl" if language in RIGHT_TO_LEFT_LANGUAGES else "ltr"
    with tempfile.TemporaryDirectory() as directory:
        for index, start in enumerate(range(0, len(sample), STRINGS_PER_SCREEN)):
            texts, scale = sample[start : start + STRINGS_PER_SCREEN], 1 + index % 2
            colour, background = _COLOUR_SCHEMES[index % len(_COLOUR_SCHEMES)]
            rows = "".join(
                f'<div style="font-size:{rng.randint(14, 17)}px">{html.escape(text)}</div>'
                for text in texts
            )
            path = Path(directory, f"{index}.html")
            path.write_text(
                f'<!doctype html><html lang="{language}" dir="{direction}"><meta charset="utf-8">'
                f'<link rel="stylesheet" href="{stylesheet.resolve().as_uri()}"><style>'
                f'body{{margin:{row_height}px 16px;font-family:"{family}";color:{colour};'
                f"background:{background};overflow:hidden}}"
                f"div{{height:{row_height}px;line-height:{row_height}px;white-space:nowrap}}"
                f"</style>{rows}",
                encoding="utf-8",
            )
            step = row_height * scale
            expected: list[TextBox] = [
                (text, (0, row * step, width * scale, (row + 1) * step))
                for row, text in enumerate(texts, 1)
            ]
            yield (
                renderer.render(path, width, row_height * (STRINGS_PER_SCREEN + 2), scale),
                expected,
            )


def pair_lines(expected: Sequence[TextBox], actual: Sequence[TextBox]) -> list[tuple[str, str]]:
    """Pair each row's text with the longest actual text in the row, both normalised.

    Normalising folds curly quotes and the ellipsis. Case, accents and spaces count.
    """
    is_in_row = contains_centres(_stack_boxes(expected), _stack_boxes(actual))
    longest_texts = [
        max((text for text, _ in compress(actual, row)), key=len, default="") for row in is_in_row
    ]
    return [
        (_normalise_line(expected_text), _normalise_line(actual_text))
        for (expected_text, _), actual_text in zip(expected, longest_texts, strict=True)
    ]


def _normalise_line(text: str) -> str:
    return fold_text(unicodedata.normalize("NFKC", text))


def _stack_boxes(text_boxes: Sequence[TextBox]) -> Boxes:
    return np.array([box for _, box in text_boxes], np.float32).reshape(-1, 4)


def _tokenise_text(text: str) -> list[str]:
    tokens = _TOKEN.findall(_normalise_line(text).lower())
    return [token for token in tokens if {*map(get_script, token)} <= {"", "LATIN"}]
