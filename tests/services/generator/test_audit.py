"""The accessibility audit of screenshots: labels, touch target sizes and contrast."""

import json
import re
from random import Random

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from screenlens import Client
from screenlens.cli.app import app
from screenlens.common.accessibility_rules import check_useless_label, find_duplicate_labels
from screenlens.common.wcag_contrast import check_contrast, compute_contrast_ratio
from screenlens_services.gateway.service import Gateway
from screenlens_services.indexer.service import Indexer
from screenlens_services.perception.service import Perception
from tests.support.images import encode_test_image
from tests.support.rendered_screens import DENSITY, build_dump, build_view_xml, create_phone_canvas

BLANK = Image.new("RGB", (360, 640), "white")
TARGET_BOX = (100, 100, 148, 148)


@pytest.fixture(scope="module")
def local_client():
    return Client()


def build_button_xml(box=TARGET_BOX, *children, kind="ImageButton", **attributes):
    return build_view_xml(kind, box, *children, clickable=True, **attributes)


def get_rules(findings):
    return [finding.rule for finding in findings]


def get_low_contrast_texts(findings):
    return [finding.message.split('"')[1] for finding in findings if finding.rule == "low-contrast"]


@pytest.mark.parametrize(
    ("views", "violations", "inconclusive"),
    [
        (build_button_xml(desc="Search"), [], []),
        (build_button_xml(desc=" \u200b"), ["missing-label"], []),
        (build_button_xml(desc="ic_search_24"), ["useless-label"], []),
        (
            build_button_xml(desc="Share") + build_button_xml((0, 200, 48, 248), desc="share."),
            ["duplicate-label"],
            [],
        ),
        (
            build_button_xml(
                TARGET_BOX,
                build_view_xml(
                    "View", TARGET_BOX, build_view_xml("ImageView", TARGET_BOX, desc="Undo")
                ),
            ),
            [],
            [],
        ),
        (
            build_button_xml(TARGET_BOX, build_view_xml("ImageView", (0, 0, 0, 0), desc="Undo")),
            ["missing-label"],
            [],
        ),
        (build_button_xml(TARGET_BOX, build_button_xml(desc="Undo"), kind="FrameLayout"), [], []),
        (build_button_xml(kind="ListView") + build_view_xml("ImageView", TARGET_BOX), [], []),
        (build_button_xml(kind="EditText", hint="Name"), [], []),
        (
            build_button_xml(kind="EditText") + build_view_xml("TextView", TARGET_BOX, text="Name"),
            [],
            ["missing-label"],
        ),
        (build_button_xml((100, 100, 147, 148), desc="Add"), ["small-target"], []),
        (build_button_xml((0, 0, 40, 40), desc="Back"), ["small-target"], []),
        (build_button_xml((100, 620, 148, 668), desc="Add"), [], ["small-target"]),
        (
            build_button_xml((40, 900, 80, 700)) + build_button_xml((5, 5, 9, 9), visible=False),
            [],
            [],
        ),
        (
            build_view_xml(
                "ScrollView",
                (0, 80, 360, 600),
                build_button_xml((0, 590, 360, 600), kind="LinearLayout"),
            ),
            [],
            ["missing-label", "small-target"],
        ),
    ],
)
def test_controls_are_audited_as_talkback_presents_them(
    local_client, views, violations, inconclusive
):
    # The image is a third of the device's resolution, which must not change sizes in dp.
    response = local_client.audit(BLANK, hierarchy=build_dump(views), density=DENSITY)
    assert (get_rules(response.findings), get_rules(response.cannot_tell)) == (
        violations,
        inconclusive,
    )
    assert all(finding.fix for finding in (*response.findings, *response.cannot_tell))


NOT_IMPORTANT = {"a11y-important": False}


@pytest.mark.parametrize(
    ("views", "expected_rules"),
    [
        (build_button_xml(**NOT_IMPORTANT), []),
        (build_button_xml(**{"important-for-accessibility": False}), []),
        (build_button_xml(desc="ic_search_24", **NOT_IMPORTANT), []),
        (build_button_xml(desc="Share", **NOT_IMPORTANT) + build_button_xml(desc="Share"), []),
        (build_button_xml(**{"a11y-important": True}), ["missing-label"]),
        (build_button_xml((0, 0, 40, 40), **NOT_IMPORTANT), ["small-target"]),
        (
            build_view_xml("FrameLayout", TARGET_BOX, build_button_xml(), **NOT_IMPORTANT),
            ["missing-label"],
        ),
        (
            build_button_xml(
                TARGET_BOX, build_view_xml("ImageView", TARGET_BOX, desc="Undo", **NOT_IMPORTANT)
            ),
            ["missing-label"],
        ),
        (
            build_button_xml(TARGET_BOX, build_button_xml(**NOT_IMPORTANT), kind="FrameLayout"),
            ["missing-label"],
        ),
        (
            build_button_xml(
                TARGET_BOX,
                build_button_xml(
                    TARGET_BOX,
                    build_view_xml("ImageView", TARGET_BOX, desc="Undo"),
                    **NOT_IMPORTANT,
                ),
            ),
            [],
        ),
        (
            build_view_xml("WebView", TARGET_BOX, build_button_xml(**NOT_IMPORTANT)),
            ["missing-label"],
        ),
    ],
)
def test_label_rules_skip_views_not_important_for_accessibility(
    local_client, views, expected_rules
):
    response = local_client.audit(BLANK, hierarchy=build_dump(views), density=DENSITY)
    assert (get_rules(response.findings), get_rules(response.cannot_tell)) == (expected_rules, [])


def test_json_dump_can_mark_a_view_not_important_for_accessibility(local_client):
    child = {"cls": "ImageButton", "bounds": TARGET_BOX, "clickable": True}
    for is_important in (True, False):
        children = [child | {"important_for_accessibility": is_important}]
        root = {"cls": "FrameLayout", "bounds": [0, 0, 360, 640], "children": children}
        response = local_client.audit(BLANK, hierarchy=json.dumps(root).encode())
        assert get_rules(response.findings) == ["missing-label"] * is_important


def test_checks_without_their_inputs_are_inconclusive(local_client):
    response = local_client.audit(
        BLANK, hierarchy=build_dump(build_button_xml((0, 0, 9, 9), desc="Back"))
    )
    assert (get_rules(response.findings), get_rules(response.cannot_tell)) == ([], ["small-target"])
    response = local_client.audit(BLANK, density=DENSITY)
    assert get_rules(response.cannot_tell) == [
        "missing-label",
        "duplicate-label",
        "useless-label",
        "small-target",
    ]


def test_unusual_dump_has_no_false_positives(local_client, shared):
    inputs = shared / "inputs"
    response = local_client.audit(
        inputs / "clean.png", hierarchy=inputs / "odd-dump.xml", density=160
    )
    assert [(finding.rule, finding.id) for finding in response.findings] == [
        ("missing-label", "org.example:id/drawer")
    ]


@pytest.fixture(scope="module")
def contrast_screen():
    canvas = create_phone_canvas("Account")
    canvas.draw_text(24, 120, "Only just enough", 14, "#767676")
    canvas.draw_text(24, 170, "Much too pale", 14, "#aaaaaa")
    canvas.draw_text(24, 220, "Big headline", 26, "#8c8c8c")
    canvas.draw_text(24, 270, "Small grey words", 13, "#8c8c8c")
    canvas.draw_box((24, 310, 336, 358), "#e0e0e0", 6)
    canvas.draw_text(180, 334, "Submit", 16, "#a0a0a0", "mm")
    noise = np.random.default_rng(0).integers(0, 150, (30, 90, 3), np.uint8)
    canvas.image.paste(Image.fromarray(noise).resize((1080, 360)), (0, 1200))
    canvas.draw_text(24, 460, "Summer holiday", 22, "white")
    return canvas.image.reduce(2)


@pytest.mark.parametrize(
    "options", [{"file_format": "PNG"}, {"file_format": "JPEG", "quality": 70}]
)
def test_contrast_allows_for_size_state_and_compression(local_client, contrast_screen, options):
    views = build_dump(
        build_view_xml(
            "FrameLayout",
            (0, 0, 360, 640),
            build_view_xml("TextView", (20, 258, 200, 284), text="Small grey words"),
            build_button_xml((24, 310, 336, 358), kind="Button", text="Submit", enabled=False),
        )
    )
    response = local_client.audit(
        encode_test_image(contrast_screen, **options), hierarchy=views, density=DENSITY
    )
    # Compression removes the plateau of thin strokes, so they may be darker than measured.
    violation_count = 1 if "quality" in options else 2
    reported_texts = ["Much too pale", "Small grey words", "Summer holiday"]
    assert (
        get_low_contrast_texts(response.findings),
        get_low_contrast_texts(response.cannot_tell),
    ) == (reported_texts[:violation_count], reported_texts[violation_count:])
    ratio = float(re.search(r"of ([\d.]+):1", response.findings[0].message)[1])
    assert ratio == pytest.approx(2.32, abs=0.25 if "quality" in options else 0.15)


def test_without_density_only_contrast_too_low_at_any_size_is_a_violation(
    local_client, contrast_screen
):
    response = local_client.audit(contrast_screen)
    assert get_low_contrast_texts(response.findings) == ["Much too pale"]
    assert get_low_contrast_texts(response.cannot_tell) == [
        "Big headline",
        "Small grey words",
        "Submit",
        "Summer holiday",
    ]


def test_text_that_ocr_misses_is_found_through_the_dump(local_client):
    canvas = create_phone_canvas()
    canvas.draw_text(24, 120, "Hardly there", 14, "#f3f3f3")
    views = build_dump(
        build_view_xml("TextView", (16, 100, 344, 140), text="Hardly there", id="note")
    )
    response = local_client.audit(canvas.image.reduce(2), hierarchy=views)
    assert [(finding.rule, finding.id) for finding in response.findings] == [
        ("low-contrast", "note")
    ]


def test_contrast_ratio_follows_wcag_and_the_suggested_colour_passes():
    assert compute_contrast_ratio((0, 0, 0), (255, 255, 255)) == pytest.approx(21)
    assert "4.47:1" in check_contrast("a", (0x77,) * 3, (255,) * 3, is_large=False).message
    assert not check_contrast("a", (0x76,) * 3, (255,) * 3, is_large=False)
    rng = Random(0)
    for _ in range(100):
        foreground, background = rng.randbytes(3), rng.randbytes(3)
        if finding := check_contrast("a", foreground, background, is_large=False):
            assert (
                compute_contrast_ratio(
                    bytes.fromhex(re.search(r"#(\w+)", finding.fix)[1]), background
                )
                >= 4.5
            )


def test_label_rules_accept_meaningful_labels():
    useless = ["Button", "image 2", "an icon", "btnSend", "@string/go", "IMG_1.PNG", "TODO", "..."]
    meaningful = [
        "Add image",
        "Back button",
        "iPhone",
        "example.com",
        "X",
        "+",
        "搜索",
        "View",
        "?",
        "",
    ]
    assert [label for label in useless + meaningful if check_useless_label(label)] == useless
    assert [index for index, _ in find_duplicate_labels(["", "Play", " ", "ＰＬＡＹ "])] == [3]  # noqa: RUF001


def test_audit_command_sets_the_exit_status_and_writes_reports(
    tmp_path, monkeypatch, serve, detector, generator
):
    address = serve(
        Gateway(detector, Indexer(tmp_path / "library"), Perception(), generator)
    ).address
    monkeypatch.chdir(tmp_path)
    BLANK.save("home.png")
    (tmp_path / "home.xml").write_bytes(build_dump(build_button_xml(id="org.shop:id/basket")))

    def run_audit(*arguments):
        return CliRunner().invoke(app, ["audit", "home.png", "--server", address, *arguments])

    assert [run_audit().exit_code, run_audit("--strict").exit_code] == [0, 1]
    assert run_audit("--sarif", "home.xml").exit_code == 2
    run = run_audit("--hierarchy", "home.xml", "--sarif", "out.sarif", "--overlay", "out.png")
    assert run.exit_code == 1
    assert re.search(r"1 +fault +missing-label +100,100,148,148 +basket", run.stdout)
    assert Image.open("out.png").getpixel((124, 147)) == (211, 47, 47)
    result = json.loads((tmp_path / "out.sarif").read_text())["runs"][0]["results"][0]
    assert result["attachments"][0]["rectangles"] == [
        {"left": 100, "top": 100, "right": 148, "bottom": 148}
    ]
