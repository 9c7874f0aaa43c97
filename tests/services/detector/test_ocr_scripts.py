"""The line recogniser and the assignment of its words, on images that the tests draw."""

import shutil
import subprocess
import unicodedata
from functools import cache

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, features

from screenlens import Client
from screenlens.common.errors import Unusable
from screenlens_services.core.layout import Layout
from screenlens_services.detector.ocr.bidi import reorder_line
from screenlens_services.detector.ocr.cropping import fit_boxes_to_glyphs
from screenlens_services.detector.ocr.homoglyphs import ScriptResolver, resolve_arabic_variants
from screenlens_services.detector.ocr.language_model import NgramModel, search_beams
from screenlens_services.detector.ocr.pipeline import read_elements
from screenlens_services.detector.ocr.recogniser import Recogniser
from screenlens_services.detector.ocr.scripts import get_script
from screenlens_services.detector.ocr.strips import RawLine, StripRecogniser
from screenlens_services.runtime.model_files import ModelFile, find_model

DEFAULT_FONT = ImageFont.load_default(28)
WIDTH, HEIGHT = 900, 500


@cache
def load_system_font(family):
    if not shutil.which("fc-list") or not features.check("raqm"):
        pytest.skip("requires fontconfig and Pillow's Raqm layout engine")
    command = ["fc-list", "--format", "%{file}\n", f"{family}:weight=80:slant=0:width=100"]
    paths = subprocess.check_output(command, text=True).splitlines()
    if not paths:
        pytest.skip(f"requires the font {family}")
    return ImageFont.truetype(paths[0], 28)


@pytest.fixture(scope="module")
def recogniser():
    return Recogniser(find_model("recogniser"))


def draw_lines(texts, font=DEFAULT_FONT, positions=None, colour="black", background="white"):
    """Return an image, and each line's box with a margin like the detector's."""
    image = Image.new("RGB", (WIDTH, HEIGHT), background)
    draw = ImageDraw.Draw(image)
    positions = positions or [(40, 20 + 56 * row) for row in range(len(texts))]
    boxes = []
    for position, text in zip(positions, texts, strict=True):
        draw.text(position, text, colour, font)
        boxes.append(np.add(draw.textbbox(position, text, font), [-4, -7, 4, 7]))
    return np.asarray(image), np.array(boxes, np.float32)


def read_texts(recogniser, image, line_boxes, elements=()):
    lines = Layout.from_rows(WIDTH, HEIGHT, [("text_line", 0.7, *box) for box in line_boxes])
    layout = Layout.from_rows(WIDTH, HEIGHT, [(kind, 0.8, *box) for kind, box in elements])
    return read_elements(recogniser, image, layout, lines, 0.35)[1]


@pytest.mark.parametrize(
    ("family", "texts"),
    [
        ("DejaVu Sans", ["Đổi mật khẩu", "Lịch sử đơn hàng", "Zażółć gęślą"]),
        ("DejaVu Sans", ["Αλλαγή κωδικού", "Βοήθεια"]),
        ("DejaVu Sans", ["Сменить пароль", "Версия 4.2", "Войти через Google"]),
        ("DejaVu Sans", ["تغيير كلمة المرور", "الإصدار 4.2", "حساب Google الخاص"]),
        ("DejaVu Sans", ["تغییر گذرواژه", "پیام های جدید"]),
        ("DejaVu Sans", ["שינוי סיסמה", "הודעות (12)"]),
        ("Noto Sans CJK KR", ["비밀번호 변경", "버전 4.2"]),
        ("Noto Sans Devanagari UI", ["पासवर्ड बदलें", "सूचनाएं दिखाएं"]),
        ("Noto Sans Thai UI", ["เปลี่ยนรหัสผ่าน", "การตั้งค่า"]),
    ],
)
def test_scripts_are_read_in_logical_order_without_ppocr(recogniser, family, texts):
    actual = read_texts(recogniser, *draw_lines(texts, load_system_font(family)))
    assert actual == [unicodedata.normalize("NFC", text) for text in texts]
    assert not recogniser.ppocr.is_initialized()


@pytest.mark.parametrize(
    ("logical", "visual", "is_right_to_left"),
    [
        ("אב גד", "דג בא", True),
        ("אב 12.5 (גד)", "(דג) 12.5 בא", True),
        ("אב Google Play 15 גד", "דג Google Play 15 בא", True),
        ("אב 50%", "50% בא", True),
        ("אב (*.pac)", "(*.pac) בא", True),
        ("אב (GB) Pro", "(GB) Pro בא", True),
        ("Open אב גד now", "Open דג בא now", False),
    ],
)
def test_reordering_is_its_own_inverse(logical, visual, is_right_to_left):
    for source, expected in (logical, visual), (visual, logical):
        assert "".join(value for _, value in reorder_line(source, is_right_to_left)) == expected


@pytest.mark.slow
def test_ppocr_is_loaded_for_chinese_and_japanese():
    recogniser, texts = (
        Recogniser(find_model("recogniser")),
        ["修改密码", "設定を保存する", "Sign out"],
    )
    assert read_texts(recogniser, *draw_lines(texts, load_system_font("Noto Sans CJK SC"))) == texts
    assert recogniser.ppocr.is_initialized()


def test_marks_are_not_read_as_text(recogniser):
    texts = ["Rate this app", "★★★★☆", "☰", "●○○○"]
    assert read_texts(recogniser, *draw_lines(texts, load_system_font("DejaVu Sans"))) == texts[:1]
    assert not recogniser.ppocr.is_initialized()


def test_an_unsupported_script_gives_elements_with_empty_text(recogniser):
    image, boxes = draw_lines(["პაროლის შეცვლა", "Կարգավորումներ"], load_system_font("DejaVu Sans"))
    assert read_texts(recogniser, image, boxes, [("text", box) for box in boxes]) == ["", ""]


def test_homoglyphs_are_latin_on_an_english_screen(recogniser):
    texts = ["Save", "TAX", "A", "CO", "POP", "BETA", "pace"]
    assert read_texts(recogniser, *draw_lines(texts, load_system_font("DejaVu Sans"))) == texts


def test_a_word_has_one_script(recogniser):
    texts = [
        "Корзина",
        "СОРТА",
        "Paзмep",
        "Bepcия",
    ]  # The last two are drawn with Latin homoglyphs.
    actual = read_texts(recogniser, *draw_lines(texts, load_system_font("DejaVu Sans")))
    assert [len({*map(get_script, text)}) for text in actual] == [1] * 4


def test_overlapping_line_boxes_give_each_word_once(recogniser):
    image, (box,) = draw_lines(["Home Sign up"])
    line_boxes = np.add(box, [[0, 0, -60, 0], [22, 1, 0, 1], [75, -1, -45, 0]])
    assert read_texts(recogniser, image, line_boxes, [("text", box)]) == ["Home Sign up"]


def test_a_word_belongs_to_one_of_two_overlapping_elements(recogniser):
    image, (box,) = draw_lines(["Products FAQ Contact us"])
    start, end = (40 + DEFAULT_FONT.getlength(text) for text in ("Products ", "Products FAQ"))
    _, top, right, bottom = box
    elements = [("link", (36, top, end - 15, bottom)), ("link", (start, top, right, bottom))]
    assert read_texts(recogniser, image, [box], elements) == ["Products", "FAQ Contact us"]


def test_a_box_that_cuts_the_first_and_last_word_loses_no_letter(recogniser):
    image, boxes = draw_lines(["Welcome to notifications"])
    assert read_texts(recogniser, image, np.add(boxes, [45, 0, -60, 0])) == [
        "Welcome to notifications"
    ]


def test_a_line_that_the_detector_missed_is_recovered(recogniser):
    texts = ["The first line is detected", "and the second is not"]
    image, boxes = draw_lines(texts)
    assert read_texts(recogniser, image, boxes[:1]) == texts


def test_text_with_the_luma_of_its_background_is_read(recogniser):
    image, boxes = draw_lines(["Sold out"], colour=(255, 0, 0), background=(0, 130, 0))
    assert read_texts(recogniser, image, boxes) == ["Sold out"]


@pytest.mark.parametrize("keys", ["asdoclxbn", "ASDOCIXBN", "123456780"])
def test_lone_characters_follow_their_row(recogniser, keys):
    positions = [(40 + 90 * index, 60) for index in range(len(keys))]
    image, boxes = draw_lines(keys, positions=positions)
    buttons = [("button", (x - 25, y - 15, x + 45, y + 50)) for x, y in positions]
    # The last key has no detected line.
    assert read_texts(recogniser, image, boxes[:-1], buttons) == list(keys)


def test_lines_read_the_same_in_several_strips(recogniser):
    texts = [f"Line {number}: a long list of settings and options" for number in range(2, 10)]
    assert read_texts(recogniser, *draw_lines(texts)) == texts


@pytest.mark.parametrize(
    ("text", "size", "background"),
    [
        ("Checkout", (76, 22), "white"),
        ("472", (40, 22), "white"),
        ("Save draft", (120, 40), "#9cf"),
    ],
)
def test_a_crop_is_read_with_a_model_directory_that_has_no_recogniser(
    tmp_path, text, size, background
):
    shutil.copy(find_model("icon-namer").path, tmp_path)
    image = Image.new("RGB", size, background)
    centre = size[0] / 2, size[1] / 2
    ImageDraw.Draw(image).text(centre, text, "black", ImageFont.load_default(15), "mm")
    with Client(models=tmp_path) as client:
        elements = client.detect(image, text=True).elements
    assert {element.text for element in elements if element.text} == {text}


def test_a_box_is_fitted_to_detached_marks_but_not_to_adjacent_lines():
    image = np.full((200, 100, 3), 255, np.uint8)
    # The previous line, a mark, the letters, a mark and the next line.
    for top, bottom in (30, 52), (72, 77), (81, 108), (114, 118), (135, 160):
        image[top:bottom, 20:80:4] = 0
    ((_, top, _, bottom),) = fit_boxes_to_glyphs(np.array([[15, 78, 85, 116]], np.float32), image)
    assert 60 < top < 72
    assert 118 < bottom < 130


@pytest.fixture(scope="module")
def alphabet():
    return StripRecogniser(find_model("recogniser")).alphabet


def build_logits(alphabet, step_probabilities):
    """Return logits from one {character: probability} mapping for each time step."""
    logits = np.full((len(step_probabilities), len(alphabet)), -20, np.float32)
    for row, probabilities in zip(logits, step_probabilities, strict=True):
        row[[*map(alphabet.index, probabilities)]] = np.log([*probabilities.values()])
    return logits


@pytest.mark.parametrize(
    ("prefix", "middle_steps", "suffix", "expected"),
    [
        ("паро", [{"п": 0.6, "л": 0.4}], "ь", "пароль"),
        ("паро", [{"п": 1}], "ь", "паропь"),  # Clear text stays, however improbable it is.
        ("паро", [{"": 0.55, "л": 0.45}] * 2, "ь", "пароль"),
        ("год 20", [{"7": 0.55, "1": 0.45}], "0", "год 2070"),
    ],
)
def test_the_beam_search_resolves_only_ambiguous_letters(
    alphabet, prefix, middle_steps, suffix, expected
):
    steps = [*({c: 1} for c in prefix), *middle_steps, *({c: 1} for c in suffix)]
    model = NgramModel(find_model("recogniser-ngrams"), alphabet)
    character_steps, classes = search_beams(build_logits(alphabet, steps), model)
    assert "".join(alphabet[index] for index in classes) == expected
    assert (np.diff(character_steps) > 0).all()


def test_a_damaged_ngram_model_is_rejected(alphabet, tmp_path):
    (path := tmp_path / "recogniser-ngrams.npz").write_bytes(b"PK\x03\x04")
    with pytest.raises(Unusable, match="is damaged"):
        NgramModel(ModelFile(path), alphabet)


@pytest.mark.parametrize(
    ("text", "alternative", "expected"),
    [
        ("שלاם", "\u05d5", "שלום"),
        ("שלاם", "x", "של\ufffdם"),
        ("Go에", "x", "Go에"),
    ],
)
def test_a_word_has_one_exclusive_script(alphabet, text, alternative, expected):
    text, expected = (unicodedata.normalize("NFD", value) for value in (text, expected))
    logits = build_logits(alphabet, [{character: 0.7, alternative: 0.3} for character in text])
    line = RawLine(text, np.zeros(len(text)), np.ones(len(text)), logits)
    assert ScriptResolver(alphabet).unify_exclusive_scripts(line).text == expected


def test_arabic_variants_follow_the_language_of_the_image():
    texts = ["تعییر", "ج\u200cك", "اللغة الإنجليزية"]
    lines = [RawLine(text[::-1], None, None, None) for text in texts]
    actual = [line.text[::-1] for line in resolve_arabic_variants(lines)]
    assert actual == ["تعيير", *texts[1:]]


def test_a_character_between_two_time_steps_keeps_its_confidence(alphabet):
    logits = build_logits(alphabet, [{"": 1}, {"4": 0.6, "": 0.4}, {"4": 0.9, "": 0.1}])
    confidences = StripRecogniser(find_model("recogniser"))._compute_confidences(
        logits, np.array([1]), np.array([alphabet.index("4")])
    )
    assert confidences == pytest.approx([0.96])
