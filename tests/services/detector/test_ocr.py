"""`detect(text=True)`, on screens whose words are known."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from screenlens import Client
from screenlens.demo.templates import draw_screen
from screenlens_services.core.layout import Layout
from screenlens_services.detector.ocr.pipeline import read_elements
from screenlens_services.detector.ocr.recogniser import Recogniser
from screenlens_services.runtime.model_files import find_model

FONT = ImageFont.load_default(32)


@pytest.fixture(scope="module")
def lens():
    with Client() as client:
        yield client


@pytest.fixture(scope="module")
def read():
    """With the boxes given, so that only reading is tested."""
    recogniser = Recogniser(find_model("recogniser"))

    def read(written, elements, lined=True):
        picture = Image.new("RGB", (900, 400), "white")
        pen = ImageDraw.Draw(picture)
        for place, text in written:
            pen.text(place, text, "black", FONT)
        boxes = [np.add(pen.textbbox(*line, FONT), [-5, -8, 5, 8]) for line in written if lined]
        lines = Layout.from_rows(900, 400, [("text_line", 0.7, *box) for box in boxes])
        layout = Layout.from_rows(900, 400, [(kind, 0.8, *box) for kind, box in elements])
        layout, texts = read_elements(recogniser, np.asarray(picture), layout, lines, 0.35)
        return list(zip(layout.kinds, texts, strict=True))

    return read


def test_a_button_and_the_text_in_it_both_have_its_words(lens):
    screen = draw_screen("sign-in", 0)
    texts = {(e.kind, e.text) for e in lens.detect(screen, text=True).elements}
    assert {("button", "Continue"), ("text", "Continue"), ("input_field", "Password")} <= texts
    assert not any(element.text for element in lens.detect(screen).elements)


@pytest.mark.parametrize("lined", [True, False])
def test_a_paragraph_keeps_its_lines_in_order(read, lined):
    lines = [((20, 70), "and the second follows"), ((20, 20), "The first line, 12.50")]
    assert read(lines, [("paragraph", (15, 15, 420, 115)), ("card", (0, 0, 900, 400))], lined) == [
        ("paragraph", "The first line, 12.50\nand the second follows"),
        ("card", ""),
    ]


def test_a_link_gets_only_its_part_of_a_line(read):
    left, right = (20 + FONT.getlength(text) for text in ("Read the ", "Read the privacy notice"))
    elements = [("text", (15, 15, 600, 65)), ("link", (left, 15, right, 65))]
    assert read([((20, 20), "Read the privacy notice first")], elements) == [
        ("text", "Read the privacy notice first"),
        ("link", "privacy notice"),
    ]


def test_no_writing_is_lost(read):
    written = [((20, 20), "In a logo"), ((20, 100), "Caption"), ((500, 300), "Astray")]
    assert read(written, [("image", (0, 0, 400, 200)), ("text", (15, 95, 200, 145))]) == [
        ("image", "In a logo"),
        ("text", "Caption"),
        ("text", "Astray"),
    ]


def test_nothing_is_invented(read, lens):
    assert read([], [("text", (15, 15, 420, 60)), ("text", (899, 399, 900, 400))]) == [
        ("text", ""),
        ("text", ""),
    ]
    for size in [(1, 1), (540, 960)]:
        assert not lens.detect(Image.new("RGB", size), text=True).elements


@pytest.mark.slow
def test_chinese_is_read(lens, shared):
    reply = lens.detect(shared / "data/trees/raw/droidbotexp-00003.jpg", text=True)
    assert {"立即登录", "会员中心", "最近播放"} <= {element.text for element in reply.elements}


def test_a_word_outside_all_elements_gets_only_its_own_part_of_the_line():
    image = Image.new("RGB", (900, 100), "white")
    ImageDraw.Draw(image).text((20, 20), "12. Share your documents", "black", FONT)
    start = 20 + FONT.getlength("12. ")
    lines = Layout.from_rows(900, 100, [("text_line", 0.7, 15, 18, 400, 62)])
    layout = Layout.from_rows(900, 100, [("text", 0.8, start, 18, 400, 62)])
    recogniser = Recogniser(find_model("recogniser"))
    layout, texts = read_elements(recogniser, np.asarray(image), layout, lines, 0.35)
    assert texts == ["Share your documents", "12."]
    assert layout.boxes[1, 2] < start + 20
