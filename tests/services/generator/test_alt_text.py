"""Alt text and click targets of screenshots, through the SDK and the CLI."""

import asyncio
import json
from random import Random

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from screenlens import AsyncClient, Client, InvalidInput, LanguageModel, LimitExceeded, NotFound
from screenlens.cli.app import app
from screenlens.common.limits import MAX_DUMP_BYTES
from screenlens.common.rpc import CallContext
from screenlens.v1 import common_pb2, generator_pb2
from screenlens.v1.common_pb2 import IconInContext
from tests.support.images import encode_test_image
from tests.support.rendered_screens import (
    build_dump,
    build_view_xml,
    contains_point,
    create_phone_canvas,
    draw_magnifier,
    draw_minus,
    draw_plus,
)

BACK_ARROW_PATH = '<path d="M20 11H7.8l5.6-5.6L12 4l-8 8 8 8 1.4-1.4L7.8 13H20z"/>'
SVG = (
    f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24">{BACK_ARROW_PATH}</svg>'.encode()
)


@pytest.fixture(scope="module")
def local_client():
    return Client()


@pytest.fixture(scope="module")
def inbox():
    canvas = create_phone_canvas("Inbox")
    draw_magnifier(canvas, 296, 52)
    canvas.draw_text(24, 130, "Nothing new today", 18)
    canvas.draw_text_field((24, 180, 336, 232), "Email address")
    canvas.draw_button((24, 270, 336, 318), "Continue")
    return encode_test_image(canvas.image.reduce(2), "PNG")


def get_icon_at(icons, x, y):
    (icon,) = [candidate for candidate in icons if contains_point(candidate.box, x / 2, y / 2)]
    return icon


@pytest.mark.slow
def test_every_deployment_returns_the_same_responses(lens, local_client, inbox):
    views = build_dump(
        build_view_xml("ImageButton", (272, 28, 320, 76), id="org.mail:id/search", clickable=True)
    )
    assert lens.alt_text(inbox, hierarchy=views) == local_client.alt_text(inbox, hierarchy=views)
    assert lens.parse(inbox) == local_client.parse(inbox)
    options = {"hierarchy": views, "density": 480}
    assert lens.audit(inbox, **options) == local_client.audit(inbox, **options)
    valid, corrupt = lens.label_icons(
        [IconInContext(image=SVG), IconInContext(image=b"no", resource_id="delete")]
    )
    assert (valid.name, valid.error) == ("arrow left", "")
    assert corrupt.alt_text == "Delete"
    assert "not an image" in corrupt.error
    with pytest.raises(InvalidInput, match="not a dump"):
        lens.alt_text(inbox, hierarchy=b"hello")


def test_icons_are_labelled_except_in_the_status_bar(local_client, inbox):
    icons = local_client.alt_text(inbox).icons
    assert [get_icon_at(icons, x, 52) for x in (28, 296, 338)] == list(icons)
    assert icons[1].alt_text.startswith("Search")


@pytest.mark.parametrize(
    ("target", "file", "expected"),
    [
        ("html", "index.html", 'alt="Search'),
        ("android", "res/layout/screen.xml", 'contentDescription="@string/text_search'),
        ("compose", "Screen.kt", "R.string.text_search"),
    ],
)
def test_generated_code_contains_the_labels(local_client, inbox, target, file, expected):
    (source,) = [
        candidate
        for candidate in local_client.code(inbox, target).files
        if candidate.path.endswith(file)
    ]
    assert expected in source.content.decode()


def test_a_partial_dump_adds_ids_and_loses_no_icon(local_client, inbox):
    image_view = build_view_xml("ImageView", (284, 40, 308, 64))
    views = build_dump(
        build_view_xml(
            "FrameLayout",
            (272, 28, 320, 76),
            image_view,
            id="org.mail:id/search",
            desc="Find",
            clickable=True,
        ),
        build_view_xml("ImageView", (24, 400, 72, 448), id="org.mail:id/blank"),
        build_view_xml("ImageView", (0, 0, 0, 0), id="org.mail:id/gone", clickable=True),
    )
    icons = local_client.alt_text(inbox, hierarchy=views.decode()).icons
    assert [(icon.id, icon.existing) for icon in icons] == [
        ("", ""),
        ("org.mail:id/search", "Find"),
        ("", ""),
    ]
    assert icons[1].alt_text.startswith("Search")


def test_minus_is_labelled_by_its_context(local_client):
    sound, basket, route = (
        create_phone_canvas("Settings"),
        create_phone_canvas("Basket"),
        create_phone_canvas("Nearby streets"),
    )
    sound.draw_text(24, 260, "Speaker loudness")
    sound.draw_box((70, 298, 290, 302), "#b4b7c0", 2)
    sound.draw_circle(170, 300, 10, sound.accent)
    draw_plus(sound, 320, 300)
    basket.draw_text(24, 260, "Green tea, $4.50")
    basket.draw_text(84, 300, "2", 18, anchor="mm")
    draw_plus(basket, 128, 300)
    route.draw_photo((0, 80, 360, 640))
    route.draw_box((18, 232, 62, 322), "white", 6)
    draw_plus(route, 40, 254)
    labels = []
    for canvas in (sound, basket, route):
        draw_minus(canvas, 40, 300)
        labels.append(
            get_icon_at(
                local_client.alt_text(canvas.image.reduce(2)).icons, 40, 300
            ).alt_text.lower()
        )
    assert "volume" in labels[0]
    assert "quantity" in labels[1]
    assert labels[2] == "zoom out"


def test_icon_file_name_is_used_as_context(local_client, tmp_path):
    (tmp_path / "ic_previous_track.svg").write_bytes(SVG)
    (named,), (unnamed,) = (
        local_client.alt_text(source).icons for source in (tmp_path / "ic_previous_track.svg", SVG)
    )
    assert "previous" in named.alt_text.lower()
    assert named.alt_text != unnamed.alt_text


def test_white_icon_on_a_transparent_background_is_recognised(local_client, shared):
    (icon,) = local_client.alt_text(shared / "inputs/white-search-icon.png").icons
    assert icon.alt_text == "Search"


@pytest.mark.parametrize("size", [(1, 1), (96, 96), (3, 900), (540, 960)])
def test_blank_image_has_no_icons_targets_or_findings(local_client, size):
    blank = Image.new("RGB", size)
    assert not local_client.alt_text(blank).icons
    assert not local_client.parse(blank).targets
    assert not local_client.audit(blank).findings


def test_targets_are_in_reading_order_and_have_click_points(local_client, inbox):
    targets = local_client.parse(inbox).targets
    assert [target.id for target in targets] == list(range(1, 8))
    targets_by_label = {
        target.label: target for target in targets if target.kind not in ("icon", "icon_button")
    }
    assert [(label, target.interactive) for label, target in targets_by_label.items()] == [
        *[("Inbox", False), ("Nothing new today", False)],
        *[("Email address", True), ("Continue", True)],
    ]
    assert targets[2].label.startswith("Search")
    point = targets_by_label["Continue"].point
    assert np.allclose((point.x, point.y), (270, 441), atol=8)


def test_coloured_words_in_a_sentence_are_a_link(local_client):
    canvas = create_phone_canvas("Welcome")
    canvas.draw_text(40, 300, "Do you have no account?", 16)
    canvas.draw_text(226, 300, "Sign up", 16, canvas.accent)
    (link,) = [
        target for target in local_client.parse(canvas.image).targets if target.kind == "link"
    ]
    assert (link.label, link.interactive) == ("Sign up", True)
    assert 226 < link.point.x / 3 < 285


def test_random_dumps_give_icons_and_findings_inside_the_image(generator, inbox, local_client):
    rng, elements = Random(0), local_client.detect(inbox, text=True).elements
    layout = common_pb2.Layout(width=540, height=960, style="mobile", elements=elements)

    def build_random_view(depth):
        left, top = rng.uniform(-20, 370), rng.uniform(-20, 650)
        box = (
            left,
            top,
            left + rng.choice([-5, 0, 0.4, 3, 40, 400]),
            top + rng.choice([0, 0.4, 40]),
        )
        return build_view_xml(
            rng.choice(["ImageView", "TextView", "EditText", "ScrollView", "WebView"]),
            box,
            *(build_random_view(depth - 1) for _ in range(rng.randrange(depth + 1))),
            text=rng.choice(["", " ", "Hello"]),
            desc=rng.choice(["", "\u200b", "icon"]),
            clickable=rng.random() < 0.5,
        )

    context = CallContext(60)
    for _ in range(8):
        fields = {
            "image": inbox,
            "layout": layout,
            "hierarchy": build_dump(*map(build_random_view, [3] * 9)),
        }
        icons = generator.DescribePicture(
            generator_pb2.DescribePictureRequest(**fields), context
        ).icons
        report = generator.CheckScreen(
            generator_pb2.CheckScreenRequest(**fields, density=480), context
        )
        for box in (result.box for result in (*icons, *report.findings)):
            assert 0 <= box.left < box.right <= 540
            assert 0 <= box.top < box.bottom <= 960


def test_invalid_arguments_raise_specific_errors(local_client, inbox, tmp_path):
    with pytest.raises(NotFound, match=r"lost\.xml"):
        local_client.alt_text(inbox, hierarchy=tmp_path / "lost.xml")
    with pytest.raises(InvalidInput, match="dump is empty"):
        local_client.audit(inbox, hierarchy=b"")
    with pytest.raises(LimitExceeded, match="16 MiB"):
        local_client.audit(inbox, hierarchy=bytes(MAX_DUMP_BYTES + 1))
    with pytest.raises(InvalidInput, match="dots per inch"):
        local_client.audit(inbox, density=2.625)
    with pytest.raises(InvalidInput, match="not a directory"):
        local_client.audit(tmp_path, density=420)
    with pytest.raises(InvalidInput, match="only to an Android project"):
        local_client.alt_text(inbox, write=True)
    with pytest.raises(InvalidInput, match="its own language model"):
        Client("127.0.0.1:1", language_model=LanguageModel("http://127.0.0.1:1/v1", "any"))


def test_async_client_treats_a_directory_as_a_project(tmp_path):
    (tmp_path / "res/layout").mkdir(parents=True)
    (tmp_path / "res/layout/main.xml").write_text(
        '<FrameLayout xmlns:android="http://schemas.android.com/apk/res/android">\n'
        '<ImageButton android:id="@+id/delete"/></FrameLayout>'
    )

    async def run_alt_text_and_audit():
        async with AsyncClient() as lens:
            return await lens.alt_text(tmp_path), await lens.audit(tmp_path)

    labels, audit = asyncio.run(run_alt_text_and_audit())
    assert [(result.alt_text, result.line) for result in labels.icons] == [("Delete", 2)]
    assert [(result.rule, result.line) for result in audit.findings] == [("missing-label", 2)]


@pytest.mark.slow
def test_commands_print_json_and_continue_after_an_error(inbox, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "inbox.png").write_bytes(inbox)
    result = CliRunner().invoke(app, ["alt-text", "lost.png", "inbox.png", "--json"])
    missing, labelled = map(json.loads, result.stdout.splitlines())
    assert (result.exit_code, missing["error"]) == (1, "lost.png: no such file")
    assert {"id", "box", "alt_text", "confidence"} <= set(labelled["icons"][0])

    result = CliRunner().invoke(app, ["parse", "inbox.png", "--json", "--overlay", "numbers.png"])
    last = json.loads(result.stdout)["targets"][-1]
    assert list(last) == [
        *("id", "kind", "label", "interactive", "box", "point"),
        *("checked", "selected", "disabled"),
    ]
    dot = Image.open("numbers.png").getpixel((last["point"]["x"], last["point"]["y"]))
    assert dot == (214, 40, 110)
