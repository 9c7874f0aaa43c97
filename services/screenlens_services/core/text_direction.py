"""The base direction of a line of text.

OCR derives a line's logical order from its base direction, and generated code must declare the
same one, or mixed text would be displayed in another order than in the screenshot.
"""

import unicodedata
from collections import Counter


def compute_right_to_left_fraction(text: str) -> float:
    """Return the fraction of the letters of `text` that are written from right to left."""
    if text.isascii():
        return 0
    classes = Counter(map(unicodedata.bidirectional, filter(str.isalpha, text)))
    return (classes["R"] + classes["AL"]) / max(1, classes.total())


def has_right_to_left_base(text: str) -> bool:
    """Return whether at least a third of the letters of `text` are written from right to left."""
    return compute_right_to_left_fraction(text) >= 1 / 3
