"""Tests of the assignment of recognised words to elements."""

from types import SimpleNamespace

from screenlens_services.core.layout import Layout
from screenlens_services.detector.ocr.assignment import assign_words


def test_caption_belongs_to_one_control_whose_box_cuts_it():
    rows = [
        ("text", 0.8, 24, 268, 84, 284),
        ("icon_text_button", 0.8, 28, 211, 82, 278),
        ("icon_text_button", 0.8, 45, 211, 120, 277),
    ]
    word = SimpleNamespace(box=(24, 268, 84, 284))
    owners = assign_words(Layout.from_rows(540, 960, rows), [word])
    assert owners[:, 0].tolist() == [True, True, False]
