"""The bundled icon classifier and label ranker, on icons with a specified context."""

import math
import string
from random import Random

import numpy as np
import pytest
from PIL import Image, ImageDraw

from screenlens import Unusable
from screenlens.common.limits import HIGH_CONFIDENCE
from screenlens_services.generator.alt_text.icon import Icon, Neighbour
from screenlens_services.generator.alt_text.offline import OfflineLabeller
from screenlens_services.generator.alt_text.tokenizer import WIDGET_STOP_WORDS, tokenize_text

MINUS = [(5, 12, 19, 12)]
STROKES = {
    "minus": MINUS,
    "plus": [*MINUS, (12, 5, 12, 19)],
    "close": [(6, 6, 18, 18), (18, 6, 6, 18)],
    "check": [(4, 13, 9, 18), (9, 18, 20, 6)],
    "menu": [(4, y, 20, y) for y in (6, 12, 18)],
}


def draw_icon(name, side=48, foreground="black", background="white", disc_colour=None):
    image = Image.new("RGB", (288, 288), background)
    pen, scale = ImageDraw.Draw(image), 5 if disc_colour else 12
    if disc_colour:
        pen.ellipse((8, 8, 280, 280), disc_colour)
    for line in STROKES[name]:
        pen.line([144 + scale * (coordinate - 12) for coordinate in line], foreground, 2 * scale)
    return np.asarray(image.resize((side, side)))


@pytest.fixture(scope="module")
def label_icon():
    labeller = OfflineLabeller()
    return lambda *pixels, **fields: labeller.label_icons(
        [Icon(*pixels, **fields)], lambda: math.inf
    )[0]


@pytest.mark.parametrize("name", STROKES)
def test_icon_class_is_invariant_to_colour_size_and_background(label_icon, name):
    variants = [(20,), (400,), (48, "#ffd54f", "#102040"), (112, "white", "#fafafa", "#d81b60")]
    assert [label_icon(draw_icon(name, *variant)).name for variant in variants] == [name] * len(
        variants
    )


def test_photo_and_blank_image_have_no_class(label_icon):
    noise = np.random.default_rng(0).integers(0, 256, (6, 6, 3), np.uint8)
    photo = np.asarray(Image.fromarray(noise).resize((96, 96)))
    for pixels in (photo, np.zeros((24, 24, 3), np.uint8)):
        assert label_icon(pixels).name == ""
        assert label_icon(pixels).confidence < HIGH_CONFIDENCE


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("btn_search", "Search"),
        ("menu_movetotop", "Move to top"),
        ("equalizer_import", "Import equalizer"),
        ("search_clear_button", "Clear search"),
        ("ibFingerprint", "Fingerprint"),
        ("bottom_share", "Share"),
    ],
)
def test_resource_id_becomes_a_natural_phrase(label_icon, name, expected):
    assert label_icon(resource_id=name, class_name="ImageButton").text == expected


# No topic of senses.txt has these words.
@pytest.mark.parametrize(
    ("text", "sibling_class", "expected"),
    [
        ("Kingsway, Holborn district", "MapView", "Zoom out"),
        ("Topographic boulevard", "ImageView", "Zoom out"),
        ("Loudness", "SeekBar", "Decrease volume"),
        ("Earphones", "SeekBar", "Decrease volume"),
        ("Portions", "NumberPicker", "Decrease quantity"),
        ("Quantities to purchase", "NumberPicker", "Decrease quantity"),
    ],
)
def test_minus_is_disambiguated_by_unseen_words(label_icon, text, sibling_class, expected):
    siblings = Neighbour("TextView", text=text), Neighbour(sibling_class)
    assert (
        label_icon(draw_icon("minus"), class_name="ImageButton", siblings=siblings).text == expected
    )


def test_minus_with_an_unrelated_id_is_not_a_stepper(label_icon):
    siblings = (Neighbour("TextView", "font", "Typeface"),)
    assert (
        "Decrease"
        not in label_icon(draw_icon("minus"), resource_id="horizontal_rule", siblings=siblings).text
    )


def test_drawable_named_as_its_default_label_has_high_confidence(label_icon):
    named = label_icon(draw_icon("close"), "ImageButton", "button1", "ic_close_24")
    composed = label_icon(class_name="IconButton", drawable="Icons.Filled.Delete")
    assert (named.text, composed.text) == ("Close", "Delete")
    assert min(named.confidence, composed.confidence) >= HIGH_CONFIDENCE
    assert (
        label_icon(draw_icon("close"), "ImageButton", "button1", "ic_delete").confidence
        < HIGH_CONFIDENCE
    )


def test_only_non_tappable_icons_are_decorative(label_icon):
    labels = [
        label_icon(resource_id="card_shadow", tappable=tappable) for tappable in (False, True, None)
    ]
    assert [result.decorative for result in labels] == [True, False, False]


@pytest.mark.slow
def test_random_context_gives_a_short_label_without_stop_words(label_icon):
    rng = Random(0)
    words = [
        "btn",
        "icon",
        "to",
        "add",
        "play",
        "X",
        "9",
        "é",
        "设置",
        "",
        string.ascii_lowercase * 9,
    ]

    def generate_name():
        return rng.choice("_ ./").join(rng.choices(words, k=rng.randrange(6)))

    for _ in range(200):
        result = label_icon(
            rng.choice([None, draw_icon(rng.choice(list(STROKES)), 24)]),
            **{field: generate_name() for field in ("resource_id", "drawable", "screen", "text")},
            siblings=tuple(
                Neighbour(generate_name(), generate_name(), generate_name())
                for _ in range(rng.randrange(3))
            ),
        )
        assert 0 <= result.confidence <= 1
        assert len(result.text.split()) <= 7
        assert WIDGET_STOP_WORDS.isdisjoint(tokenize_text(result.text))


def test_corrupt_ranker_file_is_named_in_the_error(tmp_path):
    (tmp_path / "icon-writer.npz").write_bytes(b"PK\x03\x04")
    with pytest.raises(Unusable, match=r"icon-writer\.npz is damaged"):
        OfflineLabeller(tmp_path).warm_up()
