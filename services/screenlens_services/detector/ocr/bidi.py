"""Converts a right-to-left line between logical and visual order.

The Unicode bidirectional algorithm has no exact inverse. This implements the part that is
invertible: one level of left-to-right runs inside a right-to-left line, or the opposite.
"""

import re
import unicodedata

_MIRRORED = dict(zip("()[]{}<>«»‹›", ")(][}{><»«›‹", strict=True))
_CLASS_CODES = {
    "L": "L",
    "R": "R",
    "AL": "R",
    "EN": "9",
    "AN": "9",
    "CS": ".",
    "ES": ".",
    "ET": "$",
    "NSM": "m",
    "BN": "m",
}
# A percent sign to the left of a number follows it in logical order, so it is not in the run.
# The same holds for a number sign to the right of a number, which precedes it.
_NUMBER = r"[$#]?9+(?:\.9+)*[$%]?"
_LEFT_TO_RIGHT_RUN = re.compile(rf"(?:{_NUMBER})?L(?:[^R]*[L9])?[$%]?|{_NUMBER}")
_RIGHT_TO_LEFT_RUN = re.compile(r"m*R(?:[^L]*R)?m*")


def reorder_line(text: str, is_right_to_left: bool) -> list[tuple[int, str]]:
    """Convert `text` from visual to logical order, or from logical to visual order.

    Args:
        text: One line.
        is_right_to_left: The line's base direction.

    Returns:
        For each character in the new order, its index in `text` and its value, which is mirrored
        for a bracket in a right-to-left run.
    """
    codes = "".join(map(_get_class_code, text))
    if is_right_to_left:
        return _reverse_span(text, codes, 0, len(text))
    characters = list(enumerate(text))
    for run in _RIGHT_TO_LEFT_RUN.finditer(codes):
        characters[run.start() : run.end()] = _reverse_span(text, codes, *run.span())
    return characters


def _get_class_code(character: str) -> str:
    if character in "%\u066a":
        return "%"
    if character == "#":
        return "#"
    return _CLASS_CODES.get(unicodedata.bidirectional(character), " ")


def _reverse_span(text: str, codes: str, start: int, end: int) -> list[tuple[int, str]]:
    """Reverse `text[start:end]`, keeping the order inside each left-to-right run."""
    characters = [(index, _MIRRORED.get(value, value)) for index, value in enumerate(text)]
    for run in _LEFT_TO_RIGHT_RUN.finditer(codes, start, end):
        run_start, run_end = run.span()
        if text[max(start, run_start - 2) : run_start] == "*.":  # A file name pattern.
            run_start -= 2
        # A bracket next to the run belongs to it if its partner is inside.
        unclosed_count = text.count("(", run_start, run_end) - text.count(")", run_start, run_end)
        run_end += unclosed_count > 0 and text[run_end : run_end + 1] == ")"
        run_start -= unclosed_count < 0 and text[max(start, run_start - 1) : run_start] == "("
        indices = reversed(range(run_start, run_end))
        characters[run_start:run_end] = [(index, text[index]) for index in indices]
    return characters[start:end][::-1]
