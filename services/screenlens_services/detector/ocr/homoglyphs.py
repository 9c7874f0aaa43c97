"""Chooses among characters that look the same, from the other text in the image."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from screenlens_services.core.boxes import Boxes
from screenlens_services.detector.ocr.scripts import HOMOGLYPH_SCRIPTS, UNREADABLE_CLASS, get_script
from screenlens_services.detector.ocr.strips import RawLine

# In logits. A word is evidence of its script if every other script scores this much lower.
_EVIDENCE_MARGIN = 10.0
_ABSENT_SCRIPT_PENALTY = 6.0
_LINE_SCRIPT_BONUS = 2.0
_MAX_SUBSTITUTION_COST = 6.0
# Latin and Greek are absent because names and symbols take affixes, as in Korean's "Google에서".
_EXCLUSIVE_SCRIPTS = ("CYRILLIC", "HEBREW", "ARABIC", "DEVANAGARI", "THAI", "HANGUL")

_PERSIAN_ONLY, _ARABIC_ONLY = "پچژگ۴۶", "ةإ٤٦"
_ARABIC_FORMS, _PERSIAN_FORMS = "كي٠١٢٣٤٥٦٧٨٩", "کی۰۱۲۳۴۵۶۷۸۹"
_TO_PERSIAN = str.maketrans(_ARABIC_FORMS + "ى", _PERSIAN_FORMS + "ی")
_TO_ARABIC = str.maketrans(_PERSIAN_FORMS, _ARABIC_FORMS)
# In visual order, a word's last letter comes first.
_FINAL_PERSIAN_YEH = re.compile("(?<![\u0621-\u0654\u067e-\u06cc])\u06cc")

# For each character class: its unambiguous members, and the replacements for its homoglyphs.
_CHARACTER_CLASSES = {
    "abdefghnrty": str.maketrans("CJKMOPSUVWXZ0I1|", "cjkmopsuvwxzolll"),
    "ABDEFGHLNQRT": str.maketrans("cjkmopsuvwxz0l1|", "CJKMOPSUVWXZOIII"),
    "23456789": str.maketrans("OoIl|", "00111"),
}


class ScriptResolver:
    """Gives the letters of each word one script."""

    def __init__(self, alphabet: Sequence[str]) -> None:
        self._alphabet = alphabet
        scripts = np.array([character and get_script(character) for character in alphabet])
        self._classes = [np.flatnonzero(scripts == script) for script in HOMOGLYPH_SCRIPTS]
        letters = ["".join(np.array(alphabet)[indices]) for indices in self._classes]
        self._letter_run = re.compile(f"[{''.join(letters)}]+")
        self._non_latin_letter = re.compile(f"[{''.join(letters[1:])}]")
        self._exclusive_scripts = {
            character: script
            for character in filter(None, alphabet)
            if unicodedata.category(character)[0] in "LM"
            and (script := unicodedata.name(character).partition(" ")[0]) in _EXCLUSIVE_SCRIPTS
        }
        self._exclusive_run = re.compile(f"[{''.join(self._exclusive_scripts)}]+")

    def unify_exclusive_scripts(self, line: RawLine) -> RawLine:
        """Give one script to each word that mixes scripts without shared letter shapes.

        A character outside the word's majority script becomes the best class in that script, or
        UNREADABLE_CLASS if the network finds no such class plausible.
        """
        if line.text.isascii():
            return line
        characters = list(line.text)
        for run in self._exclusive_run.finditer(line.text):
            scripts = [self._exclusive_scripts[character] for character in run[0]]
            majority_script = Counter(scripts).most_common(1)[0][0]
            for index, script in enumerate(scripts, run.start()):
                if script != majority_script:
                    characters[index] = self._find_substitute(line.logits[index], majority_script)
        return replace(line, text="".join(characters))

    def _find_substitute(self, logits: NDArray[np.float32], script: str) -> str:
        plausible = np.flatnonzero(logits > logits.max() - _MAX_SUBSTITUTION_COST)
        ranked = (self._alphabet[index] for index in plausible[np.argsort(-logits[plausible])])
        substitutes = (c for c in ranked if self._exclusive_scripts.get(c) == script)
        return next(substitutes, UNREADABLE_CLASS)

    def resolve_scripts(self, lines: list[RawLine]) -> list[RawLine]:
        """Decode each run of Latin, Cyrillic and Greek letters in its most probable script.

        Scripts with no unambiguous word in `lines` are penalised, other than Latin.
        """
        if not any(self._non_latin_letter.search(line.text) for line in lines):
            return lines
        scored_runs = [self._score_runs(line) for line in lines]
        evidence = np.zeros((len(lines), len(HOMOGLYPH_SCRIPTS)))
        for line_evidence, runs in zip(evidence, scored_runs, strict=True):
            for span, scores in runs:
                second, best = np.sort(scores)[-2:]
                if best - second > _EVIDENCE_MARGIN and span.stop - span.start > 1:
                    line_evidence[scores.argmax()] += span.stop - span.start
        priors = np.where(evidence.any(axis=0), 0, -_ABSENT_SCRIPT_PENALTY)
        priors[0] = 0
        resolved = []
        for line, line_evidence, runs in zip(lines, evidence, scored_runs, strict=True):
            line_priors = priors + _LINE_SCRIPT_BONUS * line_evidence / max(1, line_evidence.sum())
            characters = list(line.text)
            for span, scores in runs:
                script = HOMOGLYPH_SCRIPTS[(scores + line_priors).argmax()]
                for index in range(span.start, span.stop):
                    if get_script(characters[index]) != script:
                        characters[index] = self._decode_character(line.logits[index], script)
            resolved.append(replace(line, text="".join(characters)))
        return resolved

    def _decode_character(self, logits: NDArray[np.float32], script: str) -> str:
        classes = self._classes[HOMOGLYPH_SCRIPTS.index(script)]
        return self._alphabet[int(classes[logits[classes].argmax()])]

    def _score_runs(self, line: RawLine) -> list[tuple[slice, NDArray[np.float32]]]:
        """Return each run of letters, with the sum of its best logits in each script."""
        best_logits = np.stack([line.logits[:, classes].max(axis=1) for classes in self._classes])
        spans = [slice(*match.span()) for match in self._letter_run.finditer(line.text)]
        return [(span, best_logits[:, span].sum(axis=1)) for span in spans]


def resolve_arabic_variants(lines: list[RawLine]) -> list[RawLine]:
    """Give each line either Arabic's or Persian's code points for kaf, yeh and the digits."""
    counts = Counter("".join(line.text for line in lines if not line.text.isascii()))
    persian_count = sum(counts[character] for character in _PERSIAN_ONLY + _PERSIAN_FORMS)
    arabic_count = sum(counts[character] for character in _ARABIC_ONLY + _ARABIC_FORMS)
    if not persian_count or not arabic_count:
        return lines
    resolved = []
    for line in lines:
        line_votes = sum((c in _PERSIAN_ONLY) - (c in _ARABIC_ONLY) for c in line.text)
        if (line_votes or persian_count - arabic_count) > 0:
            text = line.text.translate(_TO_PERSIAN)
        else:
            text = _FINAL_PERSIAN_YEH.sub("ى", line.text).translate(_TO_ARABIC)
        resolved.append(replace(line, text=text))
    return resolved


def resolve_lone_characters(lines: list[RawLine], boxes: Boxes) -> list[RawLine]:
    """Choose among o, O and 0, and the like, for the keys of a keyboard or keypad.

    A line of one character takes the class (lower case, upper case or digit) of the unambiguous
    lone characters in its row, or else of those in the image.
    """
    lone = np.array([i for i, line in enumerate(lines) if len(line.text.strip()) == 1], int)
    texts = [lines[index].text.strip() for index in lone]
    votes = np.array([[text in members for members in _CHARACTER_CLASSES] for text in texts])
    middles = (boxes[lone, 1] + boxes[lone, 3]) / 2
    resolved = list(lines)
    for index in lone:
        in_row = (boxes[index, 1] < middles) & (middles < boxes[index, 3])
        for counts, min_count in (votes[in_row].sum(axis=0), 2), (votes.sum(axis=0), 5):
            if counts.max() >= max(min_count, 0.6 * counts.sum()):
                table = list(_CHARACTER_CLASSES.values())[counts.argmax()]
                resolved[index] = replace(lines[index], text=lines[index].text.translate(table))
                break
    return resolved
