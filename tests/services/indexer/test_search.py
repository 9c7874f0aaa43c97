"""Queries, constraints, duplicate grouping and match explanations, with the bundled models."""

import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

from screenlens import Boxes, Client, InvalidInput, NotFound
from screenlens.demo.templates import TEMPLATES, draw_screen
from screenlens_services.core.layout import Layout
from screenlens_services.serving.messages import parse_layout
from screenlens_training.synthetic.from_boxes.drawing import draw_by_hand
from screenlens_training.synthetic.from_boxes.wireframe import draw_wireframe


@pytest.fixture(scope="module")
def gallery_client(gallery, tmp_path_factory):
    """A client of a library of the whole gallery. Tests must not modify it."""
    with Client(library=tmp_path_factory.mktemp("gallery_client")) as lens:
        for result in lens.index(gallery):
            lens.tag(result.id, "Été" if result.file.endswith("-0.png") else ())
        yield lens


def get_template_names(hits):
    return [Path(hit.source).stem.rpartition("-")[0] for hit in hits]


def get_edges(box):
    return box.left, box.top, box.right, box.bottom


def encode_jpeg(image, quality=60):
    image.save(file := io.BytesIO(), "JPEG", quality=quality)
    return file.getvalue()


@pytest.mark.slow
@pytest.mark.parametrize("design", ["sign-in", "photos", "settings", "welcome"])
def test_screenshot_boxes_wireframe_and_sketch_find_their_design(gallery_client, design):
    detections = gallery_client.detect(draw_screen(design, 5))
    layout, rng = parse_layout(detections), np.random.default_rng(0)
    boxes = Boxes(
        1080, 1920, [(element.kind, get_edges(element.box)) for element in detections.elements]
    )
    drawings = [draw(layout, rng, held_out=True) for draw in (draw_wireframe, draw_by_hand)]
    for query in (draw_screen(design, 5), detections, boxes, *drawings):
        assert design in get_template_names(gallery_client.search(query, 2))


def test_query_by_id_equals_query_by_image(gallery_client, gallery):
    self_hit, *others = gallery_client.search(gallery / "places-0.png", 6)
    assert self_hit.distance == 0
    similar_hits = gallery_client.search(like=self_hit.id, k=5)
    assert [(hit.id, hit.distance) for hit in similar_hits] == [
        (hit.id, hit.distance) for hit in others
    ]


def test_constraints_preserve_order_and_return_k_hits(gallery_client, gallery):
    query = gallery / "settings-0.png"
    all_hits = gallery_client.search(query, 99)

    def has_kind(hit, *kinds):
        return any(e.kind in kinds and e.score > 0.35 for e in gallery_client.get(hit.id).elements)

    def is_dark(hit):
        return np.median(Image.open(hit.source).convert("L")) < 110

    for filters, predicate in [
        ({"without_kinds": "switch"}, lambda hit: not has_kind(hit, "switch")),
        (
            {"kinds": ["button", "image"]},
            lambda hit: (
                has_kind(hit, "button", "menu_item", "tab", "chip")
                and has_kind(hit, "image", "chart", "map")
            ),
        ),
        ({"tone": "dark"}, is_dark),
        ({"tone": "light", "style": "mobile"}, lambda hit: not is_dark(hit)),
        ({"tags": "e\u0301te\u0301 "}, lambda hit: hit.source.endswith("-0.png")),
    ]:
        expected = [hit.id for hit in all_hits if predicate(hit)]
        assert 0 < len(expected) < len(all_hits)
        assert [hit.id for hit in gallery_client.search(query, 3, **filters)] == expected[:3]
        assert {hit.id for hit in gallery_client.search(k=99, **filters)} == set(expected)
    assert (
        gallery_client.search(query, style="web")
        == gallery_client.search(query, tags="unheard of")
        == []
    )


@pytest.mark.slow
def test_appearance_weight_can_outweigh_layout(tmp_path):
    def draw_tinted(design, seed, colour):
        image = draw_screen(design, seed).reduce(3)
        return Image.blend(image, Image.new("RGB", image.size, colour), 0.5)

    with Client(library=tmp_path) as lens:
        same_layout, same_colour = lens.index(
            [draw_tinted("settings", 0, "red"), draw_tinted("sign-in", 0, "green")]
        )
        query = draw_tinted("settings", 0, "green")
        top_ids = [lens.search(query, looks=weight)[0].id for weight in (0, None, 1)]
        assert top_ids == [same_layout.id, same_layout.id, same_colour.id]
        assert [hit.id for hit in lens.search(colours="#2e7d32")] == [same_colour.id]


@pytest.mark.slow
def test_index_stores_the_text_that_detect_returns(lens, gallery):
    (result,) = lens.index(image := gallery / "sign-in-0.png")
    assert lens.describe().unread == 0
    elements = lens.detect(image, text=True).elements
    expected = [item.text for item in elements if item.text and item.kind != "status_bar"]
    assert [line.text for line in lens.get(result.id).texts] == expected


@pytest.mark.slow
def test_word_search_runs_pending_ocr(lens, gallery):
    sign_in, _, welcome = lens.index(
        [gallery / f"{n}-0.png" for n in ("sign-in", "photos", "welcome")], text=False
    )
    (hit,) = lens.search(words="Passwords, forgot")
    assert (hit.id, hit.matches[0].hit.text) == (sign_in.id, "Forgot your password?")
    assert lens.describe().unread == 0
    assert hit.matches[0].hit in lens.get(hit.id).texts
    assert [hit.id for hit in lens.search(gallery / "sign-in-0.png", words="started")] == [
        welcome.id
    ]
    assert lens.search(words="forgot started") == []
    lens.delete(sign_in.id)
    assert lens.search(words="forgot") == []


def test_matches_use_each_images_pixel_coordinates(gallery_client):
    hit = gallery_client.search(draw_screen("sign-in", 0))[0]
    kinds = [match.query.kind for match in hit.matches]
    assert (kinds.count("input_field"), kinds.count("button")) == (2, 1)
    assert get_edges(hit.region) == (0, 0, 540, 960)
    for match in hit.matches:
        assert np.divide(get_edges(match.query.box), 2) == pytest.approx(
            get_edges(match.hit.box), abs=25
        )


def test_completion_returns_matching_screens_and_suggestions(gallery_client, gallery):
    elements = gallery_client.detect(gallery / "sign-in-1.png").elements
    fields = [element for element in elements if element.kind == "input_field"]
    response = gallery_client.complete(Boxes(540, 960, fields), 5)
    assert Path(response.hits[0].source).name == "sign-in-1.png"
    assert [match.hit.kind for match in response.hits[0].matches] == ["input_field"] * 2
    (button,) = (element for element in response.suggestions if element.kind == "button")
    (expected_button,) = (element for element in elements if element.kind == "button")
    assert get_edges(button.box) == pytest.approx(get_edges(expected_button.box), abs=30)
    assert "input_field" not in [element.kind for element in response.suggestions]
    assert not gallery_client.complete(Boxes(540, 960, [("slider", (0, 0, 99, 20))])).hits


@pytest.mark.slow
def test_near_duplicates_are_grouped_and_similar_screens_are_not(lens):
    image, edited = draw_screen("places", 0).reduce(2), draw_screen("places", 0).reduce(2)
    ImageDraw.Draw(edited).rectangle((24, 10, 60, 26), "grey")  # The status bar's clock.
    copies = [image, encode_jpeg(image), encode_jpeg(image.resize((360, 640))), edited]
    others = [draw_screen("places", seed).reduce(2) for seed in (1, 2)]
    ids = [result.id for result in lens.index(copies + others)]
    first, *rest = lens.search(image, 3)
    assert (first.id, {duplicate.id for duplicate in first.duplicates}) == (ids[0], set(ids[1:4]))
    assert {hit.id for hit in rest} == set(ids[4:])
    assert {hit.id for hit in lens.search(image, 4, keep_duplicates=True)} == set(ids[:4])
    assert [{screen.id for screen in group} for group in lens.duplicates()] == [set(ids[:4])]


@pytest.mark.slow
def test_sparse_wireframes_are_not_grouped(tmp_path):
    def draw_form(*labels):
        canvas = ImageDraw.Draw(image := Image.new("RGB", (1080, 1920), "white"))
        for row, label in enumerate(labels):
            canvas.rectangle((90, 500 + 200 * row, 990, 640 + 200 * row), outline="#999", width=2)
            canvas.text((120, 550 + 200 * row), label, "#666", font_size=36)
        return image

    login = "Email", "Password", "Log in"
    forms = [
        draw_form(*login),
        draw_form("New password", "Repeat it", "Reset"),
        draw_form(*login, "Sign up"),
    ]
    with Client(library=tmp_path) as lens:
        ids = [result.id for result in lens.index([*forms, encode_jpeg(forms[0], 85)])]
        assert [{screen.id for screen in group} for group in lens.duplicates()] == [
            {ids[0], ids[3]}
        ]


@pytest.mark.slow
def test_long_capture_is_one_hit_at_its_matching_viewport(tmp_path):
    def draw_long_capture(names):
        return np.vstack([draw_screen(name, 0).reduce(3) for name in names])

    names = [name for name in TEMPLATES if name not in ("dialog", "menu")]
    with Client(library=tmp_path) as lens:
        page, sibling = lens.index(
            [draw_long_capture(names), draw_long_capture([*names[:2], *["article"] * 4])]
        )
        for name in ("photos", "settings"):
            hits, top = lens.search(draw_screen(name, 0)), 640 * names.index(name)
            assert [(hit.id, len(hit.duplicates)) for hit in hits] == [
                (page.id, 0),
                (sibling.id, 0),
            ]
            assert hits[0].region.top < top + 320 < hits[0].region.bottom < hits[0].region.top + 800
        (hit,) = lens.search(words="get started")
        assert hit.region.top < 640 * names.index("welcome") + 580 < hit.region.bottom
        assert lens.search(draw_long_capture(names))[0].distance == 0
        assert lens.search(lens.detect(draw_long_capture(names)))[0].distance < 0.5


@pytest.mark.slow
def test_tags_change_atomically_and_follow_an_edited_file(tmp_path):
    with (
        Client(library=tmp_path / "library") as lens,
        Client(library=tmp_path / "library") as other,
    ):
        draw_screen("photos", 0).reduce(3).save(path := tmp_path / "home.png")
        (first,) = lens.index(path, tags=["Draft", "v1"])
        with pytest.raises(NotFound):
            lens.tag([first.id, "unknown"], "lost")
        assert [hit.id for hit in other.search(tags="draft")] == [first.id]
        lens.tag(first.id, "V1", remove="DRAFT")
        assert other.search(tags="draft") == []
        edited = draw_screen("photos", 0).reduce(3)
        ImageDraw.Draw(edited).rectangle((200, 40, 260, 60), "white")
        edited.save(path)
        (second,) = lens.index(path)
        assert [screen.tags for screen in lens.screens()] == [["v1"], ["v1"]]
        assert [hit.id for hit in other.search(tags="v1")] == [second.id]
        with pytest.raises(InvalidInput, match="replaced"):
            lens.search(like=first.id)
        draw_screen("sign-in", 0).reduce(3).save(path)
        assert lens.get(lens.index(path)[0].id).screen.tags == ["v1"]


BUTTON = Boxes(360, 640, [("button", (9, 9, 99, 44))])


@pytest.mark.parametrize(
    ("query", "options", "message"),
    [
        (None, {}, "needs an image"),
        (None, {"words": "?!"}, "no letter"),
        (None, {"words": " ".join(f"w{n}" for n in range(65))}, "0 to 64"),
        (None, {"words": "\u10e8\u10d4\u10e1\u10d5\u10da\u10d0"}, "script"),
        (None, {"colours": "#FF1A73E8"}, "not a colour"),
        (Boxes(360, 640, [("button", (90, 600, 990, 720))]), {}, "size 360 x 640"),
        (Boxes(360, 640, [("button", (0.1, 0.5, 0.9, 0.6))]), {}, "pixels"),
        (None, {"colours": "bleu"}, "not a colour"),
        (None, {"tone": "dim"}, "light or dark"),
        (None, {"style": "tablet"}, "mobile, web or sketch"),
        (None, {"without_kinds": "buton"}, "not a kind"),
        (None, {"kinds": "text", "without_kinds": "text"}, "both"),
        (None, {"tone": "dark", "partial": True}, "needs its elements"),
        (b"", {"tone": "dark"}, "empty"),
        (BUTTON, {"like": "some id"}, "one query"),
        (BUTTON, {"looks": 0.5}, "whole image"),
        (BUTTON, {"looks": float("nan")}, "looks must be"),
        (Boxes(360, 640, []), {}, "number of elements"),
        (Boxes(360, 640, BUTTON.elements * 33), {"partial": True}, "1 to 32"),
        (Boxes(360, 640, [("Buton", (9, 9, 99, 44))]), {}, "not a kind"),
        (Boxes(360, 640, [("button", (30, 380, 300, 44))]), {}, "left, top, right and bottom"),
        (Boxes(360, 640, [("button", "1234")]), {}, "element 1 needs"),
        (Boxes(360, None, BUTTON.elements), {}, "must be numbers"),
    ],
)
def test_invalid_query_is_refused_with_its_cause(gallery_client, query, options, message):
    with pytest.raises(InvalidInput, match=message):
        gallery_client.ask(query, **options)


def test_crop_keeps_elements_that_are_mostly_inside_or_fill_the_region():
    rows = [("text", 1, 0, 90, 9, 104), ("icon", 1, 0, 96, 9, 110), ("list", 1, 0, 0, 100, 900)]
    cropped = Layout.from_rows(100, 900, rows).crop(0, 100, 100, 300)
    assert cropped.to_rows() == [("icon", 1, 0, 0, 9, 10), ("list", 1, 0, 0, 100, 200)]
