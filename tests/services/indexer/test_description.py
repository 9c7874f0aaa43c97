"""The parsing and ranking of descriptions, and the attributes that they match."""

import tomllib
from contextlib import closing
from dataclasses import replace
from importlib.resources import files

import numpy as np
import pytest

from screenlens import InvalidInput, Unusable
from screenlens.common.colours import SEARCHABLE_COLOURS
from screenlens_services.core.kinds import KINDS, STATES, STYLES
from screenlens_services.core.layout import Layout
from screenlens_services.core.viewports import Viewport, ViewportFeatures
from screenlens_services.indexer.embedding.embedder import Embedder, Embedding
from screenlens_services.indexer.embedding.word_vectors import WordVectors
from screenlens_services.indexer.search import description
from screenlens_services.indexer.search.description.attributes import list_descriptive_attributes
from screenlens_services.indexer.storage.sqlite.store import SqliteStore
from screenlens_services.runtime.model_files import ModelFile, find_model
from screenlens_services.runtime.openvino_backend import read_initializer
from tests.support.listing_contract import add_texts
from tests.support.synthetic_library import load_description_parser, run_query, search_numbers


def build_rows(kind, left, top, width, height, columns=1, rows=1, gap=20):
    """Return a grid of equal elements."""
    return [
        (kind, 1, x, y, x + width, y + height)
        for x in range(left, left + columns * (width + gap), width + gap)
        for y in range(top, top + rows * (height + gap), height + gap)
    ]


def list_attributes(rows, thumbnail=None):
    layout = Layout.from_rows(1000, 700, rows)
    return list_descriptive_attributes(
        Viewport(layout, "web", ViewportFeatures(thumbnail=thumbnail))
    )


PATTERNS = {
    "sidebar": build_rows("menu_item", 10, 50, 120, 20, rows=6),
    "table": build_rows("text", 200, 50, 150, 20, 4, 6),
    "article": build_rows("paragraph", 50, 50, 500, 150, rows=2),
    "grid": build_rows("image", 200, 50, 200, 150, 2, 2),
    "columns": build_rows("card", 50, 50, 280, 400, 3),
    "avatars": build_rows("image", 20, 50, 40, 40, rows=3),
    "centred": build_rows("text", 400, 200, 200, 20, rows=3),
    "dialog": [("window", 1, 300, 200, 700, 500), ("button", 1, 600, 450, 680, 480)],
    "menu": [("popup", 1, 700, 40, 900, 200), *build_rows("menu_item", 710, 50, 150, 20, rows=3)],
    "hero": [
        *(("heading", 1, 50, 100, 450, 200), ("text", 1, 50, 220, 300, 240)),
        ("image", 1, 500, 80, 950, 400),
    ],
    "chat": [("input_field", 1, 20, 640, 900, 680), *build_rows("text", 700, 90, 250, 30, rows=2)],
}


@pytest.mark.parametrize("name", PATTERNS)
def test_layout_has_only_its_own_pattern(name):
    patterns = {f"layout:{pattern}" for pattern in PATTERNS}
    assert patterns.intersection(list_attributes(PATTERNS[name])) == {f"layout:{name}"}


def test_attributes_name_counts_sizes_accents_and_states():
    assert list_attributes([]) == ["layout:landscape", "layout:sparse"]
    thumbnail = np.full((64, 64, 3), 255, np.uint8)
    thumbnail[:, :10], thumbnail[30:32, 30:35] = 20, (0, 160, 0)
    rows = [*PATTERNS["sidebar"], ("map", 1, 200, 0, 1000, 700), ("chart", 0.2, 0, 0, 900, 700)]
    assert list_attributes(rows, thumbnail) == [
        *("accent:green", "large:map", "layout:dark_sidebar", "layout:landscape"),
        *("layout:sidebar", "layout:sparse", "many:menu_item"),
    ]
    layout = Layout.from_rows(100, 100, [("switch", 1, 0, 0, 9, 9)])
    checked = replace(layout, states=np.array([[state == "checked" for state in STATES]]))
    assert "state:checked" in list_descriptive_attributes(Viewport(checked, "web"))


def test_purpose_is_decoded_from_the_embedding():
    embedder = Embedder(file := find_model("embedder"))
    settings, codes = embedder._settings, read_initializer(file, "topic_codes")
    vector, start = np.zeros(sum(settings["parts"]), np.float32), settings["parts"][0]
    assert embedder.predict_purpose(Embedding(vector, 1), "mobile") == ""
    code = codes[settings["topics"].index("login")]
    vector[start : start + len(code)] = 0.5 * settings["shares"][1] ** 0.5 * code
    assert embedder.predict_purpose(Embedding(vector, 1), "mobile") == "login"
    assert embedder.predict_purpose(Embedding(vector, 1), "sketch") == ""


def test_glossary_names_only_attributes_that_exist():
    glossary = tomllib.loads((files(description) / "glossary.toml").read_text("utf-8"))
    values = {
        **dict.fromkeys(("kind", "many", "large"), KINDS),
        **dict.fromkeys(("colour", "accent"), (*SEARCHABLE_COLOURS, "many")),
        "layout": (*PATTERNS, "portrait", "landscape", "sparse", "dense", "dark_sidebar"),
        "purpose": Embedder(find_model("embedder"))._settings["topics"],
        "state": STATES,
        "style": STYLES,
        "tone": ("light", "dark"),
    }
    del glossary["stop_words"]
    evidence = " ".join(text for section in glossary.values() for text in section.values())
    attributes = [word.split(":") for word in evidence.replace(",", "").split() if ":" in word]
    assert [(name, value) for name, value in attributes if value not in values[name]] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A Sign-In page with radio buttons", ["sign in", "radio buttons"]),
        ("table, no sidebar or tabs and a map", ["table", "-sidebar", "-tabs", "map"]),
        ("page not found, no results", ["not found", "no results"]),
        ("photo photo", ["photo"]),
    ],
)
def test_description_is_split_into_phrases(text, expected):
    phrases = load_description_parser().parse(text)
    assert ["-" * phrase.is_negated + phrase.text for phrase in phrases] == expected


def test_expansion_avoids_opposites_and_false_plurals():
    red, article, chatting = load_description_parser().parse("red article chatting")
    assert {field for field, _ in red.strengths} == {"traits"}
    assert ("traits", "colour:blue") not in red.strengths
    assert ("words", "new") not in article.strengths
    assert ("traits", "layout:chat") in chatting.strengths


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("?!", "no word to search for"),
        ("a screen without", "no word to search for"),
        (" ".join(map(str, range(65))), "keywords in the description must be from 1 to 64"),
    ],
)
def test_invalid_description_is_rejected(text, message):
    with pytest.raises(InvalidInput, match=message):
        load_description_parser().parse(text)


@pytest.fixture
def library(tmp_path):
    with closing(SqliteStore(tmp_path)) as store:
        yield store


def test_description_ranks_by_phrases_and_explains_them(library):
    add_texts(library, "Flights", "Tickets|Airline", "Gardening")
    hits = run_query(library, describe="dark flight tickets with a slider").hits
    assert [hit.screen.id for hit in hits] == ["2", "1", "3"]
    assert 0 < hits[0].distance < hits[1].distance < hits[2].distance < 1
    dark, flight, _ = hits[0].matched_phrases
    assert dark == ("dark", "tone:dark", None)
    assert (flight.phrase, flight.attribute, flight.element.text) == ("flight", "", "Airline")
    assert flight.element.row[2:] == pytest.approx((0, 0, 127.5, 25.5))
    (slider,) = hits[2].matched_phrases
    assert (slider.attribute, slider.element.row[0]) == ("kind:slider", "slider")


def test_description_can_be_negated(library):
    add_texts(library, "Flights", "Flights|Hotels", "Flights", "Other")
    assert search_numbers(library, describe="flights without sliders or hotels")[0] == 1
    assert sorted(search_numbers(library, describe="flights, no hotels")) == [1, 2, 3]
    assert search_numbers(library, describe="no slider")[-1] == 3


def test_damaged_word_vectors_are_rejected(tmp_path):
    (path := tmp_path / "word-vectors.npz").write_bytes(find_model("word-vectors").content[:999])
    with pytest.raises(Unusable, match="damaged"):
        WordVectors(ModelFile(path))
