"""Tests of the synthetic screen generator, using a real Chromium."""

import io
import json
import re
from collections import Counter
from itertools import islice, pairwise

import numpy as np
import pytest
import typer
from PIL import Image
from typer.testing import CliRunner

from screenlens.common.errors import InvalidInput, Unusable
from screenlens_services.core.kinds import KINDS, STATE_CLASSES, TEXT_LINE
from screenlens_training.labels.element_trees import read_screens
from screenlens_training.synthetic import (
    assets,
    controls,
    crops,
    fields,
    keyboards,
    phone_bars,
    themes,
)
from screenlens_training.synthetic.browser import render_pages
from screenlens_training.synthetic.command import generate_screens
from screenlens_training.synthetic.icons import COMMON_ICONS, ICON_SETS
from screenlens_training.synthetic.markup import (
    CLIP,
    FILL,
    get_size_css,
    render_column,
    render_row,
    render_shape,
)
from screenlens_training.synthetic.pages import PageSpec, iter_pages
from screenlens_training.synthetic.photos import extract_photos
from screenlens_training.synthetic.render_context import RenderContext
from screenlens_training.synthetic.writing_systems import WRITING_SYSTEMS

THEME = themes.SyntheticTheme("test", ("Roboto",), ("material",), (0,))


def find_context(predicate):
    contexts = (RenderContext(str(index), "phone", THEME, ()) for index in range(1000))
    return next(filter(predicate, contexts))


CONTEXT = find_context(lambda context: not context.writing_system and not context.is_chinese)
SENTENCE = "The quick brown fox jumps over the lazy dog and runs <b>far</b> & wide"
SCALE = 1.5


def get_position_css(left, top, width, height):
    return f"position:absolute;left:{left}px;top:{top}px;{get_size_css(width, height)}"


CASES = {
    "text": render_column(
        "padding:30px;width:220px;",
        CONTEXT.render_text(SENTENCE, 1.2, max_lines=9, kind="paragraph"),
    ),
    "short": render_column(
        "padding:30px;", CONTEXT.render_text("Hello", max_lines=9, kind="paragraph")
    ),
    "cut text": render_column("padding:30px;width:220px;", CONTEXT.render_text(SENTENCE, 1.2)),
    "icon": render_row("padding:50px;", CONTEXT.render_icon("menu", 48)),
    "divider": render_column(
        "padding:50px 20px;", render_shape("height:2px;background:#000;", "divider")
    ),
    "clipped": render_column(
        get_position_css(0, 0, 200, 100) + CLIP,
        render_shape(get_position_css(10, 80, 40, 40), "checkbox"),
        render_shape(get_position_css(60, 90, 40, 40), "switch"),
        render_shape(get_position_css(110, 20, 80, 900), "image"),
    ),
    "covered": render_shape(get_position_css(10, 10, 30, 30), "checkbox")
    + render_shape(get_position_css(10, 80, 30, 30), "switch")
    + render_shape(get_position_css(10, 200, 30, 30), "slider")
    + render_row(
        get_position_css(0, 0, 100, 90),
        render_shape(get_position_css(5, 5, 20, 20), "image"),
        kind="popup",
        covers="opaque",
    ),
    "dimmed": render_row(
        get_position_css(0, 0, 300, 50), CONTEXT.render_text("Title"), kind="toolbar"
    )
    + render_row(get_position_css(0, 60, 300, 50), CONTEXT.render_text("Behind"), kind="button")
    + render_row(FILL, covers="scrim")
    + render_row(
        get_position_css(50, 150, 200, 100),
        CONTEXT.render_text("Front"),
        kind="popup",
        covers="opaque",
    ),
    "rating": render_row("padding:40px;", controls.render_rating(CONTEXT)),
    "caption": render_row(
        "padding:40px;gap:8px;", controls.render_checkbox(CONTEXT, True), CONTEXT.render_text("Yes")
    ),
    "calendar": fields.render_calendar(CONTEXT),
    "keyboard": keyboards.render_keyboard(CONTEXT, 36),
    "tabs": controls.render_tabs(CONTEXT, 300),
    "bars": phone_bars.render_status_bar(CONTEXT) + phone_bars.render_toolbar(CONTEXT),
    "mirrored": render_row(
        "direction:rtl;padding:20px;",
        controls.render_bare_icon_button(find_context(lambda c: c.is_right_to_left), "back"),
    ),
}


@pytest.fixture(scope="module")
def rendered_cases(tmp_path_factory):
    page_css = (
        f"{get_size_css(300)}position:relative;background:#fff;color:#000;font-family:Roboto;"
    )
    cases = [
        PageSpec(
            name, "test", "mobile", "wireframe", 300, 300, SCALE, render_column(page_css, markup)
        )
        for name, markup in CASES.items()
    ]
    crop_markup = crops.render_crop(CONTEXT, *crops.VIEWPORT_SIZE)
    cases.append(PageSpec("crop", "test", "web", "wireframe", *crops.VIEWPORT_SIZE, 2, crop_markup))
    return {
        screen.layout: (screen, np.asarray(Image.open(io.BytesIO(image_bytes)).convert("L")))
        for screen, image_bytes in render_pages(cases, tmp_path_factory.mktemp("stage"))
    }


def get_boxes_by_kind(screen):
    return {n.kind: tuple(v / SCALE for v in n.box) for n in screen.root.walk() if n.kind}


def compute_foreground_box(grey):
    rows, columns = np.nonzero(grey < 200)
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]) / SCALE


def run_command(*arguments):
    app = typer.Typer()
    app.command()(generate_screens)
    return CliRunner().invoke(app, [str(argument) for argument in arguments])


@pytest.mark.parametrize(
    ("case", "kind"),
    [("text", "paragraph"), ("short", "text"), ("cut text", "text"), ("icon", "icon")],
)
def test_box_fits_foreground_pixels(rendered_cases, case, kind):
    screen, grey = rendered_cases[case]
    assert list(get_boxes_by_kind(screen)) == [kind]
    padding = (compute_foreground_box(grey) - get_boxes_by_kind(screen)[kind]) * [1, 1, -1, -1]
    assert padding.min() >= -1
    assert padding.max() <= 5


def test_lines_contain_only_visible_text(rendered_cases):
    full_lines, clipped_lines = rendered_cases["text"][0].lines, rendered_cases["cut text"][0].lines
    assert len(full_lines) > 2
    assert " ".join(line.text for line in full_lines) == SENTENCE
    assert [line.text for line in clipped_lines] == [full_lines[0].text]


def test_divider_box_is_expanded_around_its_line(rendered_cases):
    assert get_boxes_by_kind(rendered_cases["divider"][0]) == {"divider": (20, 47, 280, 55)}


def test_clipped_elements_are_cropped_or_dropped(rendered_cases):
    expected = {"checkbox": (10, 80, 50, 100), "image": (110, 20, 190, 100)}
    assert get_boxes_by_kind(rendered_cases["clipped"][0]) == expected


def test_occluded_elements_are_cropped_or_dropped(rendered_cases):
    assert get_boxes_by_kind(rendered_cases["covered"][0]) == {
        "switch": (10, 90, 40, 110),
        "slider": (10, 200, 40, 230),
        "popup": (0, 0, 100, 90),
        "image": (5, 5, 25, 25),
    }


def test_scrim_removes_labels_except_toolbar_and_text_lines(rendered_cases):
    screen = rendered_cases["dimmed"][0]
    actual = [(node.kind, node.text) for node in screen.root.walk() if node.kind]
    assert actual == [("toolbar", ""), ("text", "Title"), ("popup", ""), ("text", "Front")]
    assert [line.text for line in screen.lines] == ["Title", "Behind", "Front"]


def test_rating_stars_are_not_labelled_as_icons(rendered_cases):
    assert list(get_boxes_by_kind(rendered_cases["rating"][0])) == ["rating"]


def find_nodes(rendered_cases, case, kind):
    return [node for node in rendered_cases[case][0].root.walk() if node.kind == kind]


def test_checkbox_contains_its_caption(rendered_cases):
    [checkbox] = find_nodes(rendered_cases, "caption", "checkbox")
    [caption] = checkbox.children
    assert (caption.text, set(checkbox.states)) == ("Yes", {"interactive", "checked"})
    assert checkbox.box[0] == 40 * SCALE
    assert checkbox.box[2] == caption.box[2]


def test_calendar_days_are_interactive_buttons(rendered_cases):
    days = find_nodes(rendered_cases, "calendar", "button")
    assert [day.children[0].text for day in days[:28]] == [str(day) for day in range(1, 29)]
    assert all("interactive" in day.states for day in days)
    assert sum("selected" in day.states for day in days) == 1
    assert find_nodes(rendered_cases, "calendar", "date_picker")[0].states == ()


def test_keys_contain_text_with_a_text_line(rendered_cases):
    keys = find_nodes(rendered_cases, "keyboard", "button")
    line_boxes = {line.box for line in rendered_cases["keyboard"][0].lines}
    assert len(keys) >= 11
    for key in keys:
        [legend] = key.children
        assert (key.states, legend.kind, legend.states) == (("interactive",), "text", ())
        assert legend.box in line_boxes


def test_exactly_one_tab_is_selected(rendered_cases):
    tabs = find_nodes(rendered_cases, "tabs", "tab")
    assert len(tabs) > 1
    assert sum("selected" in tab.states for tab in tabs) == 1


def test_phone_bars_contain_no_heading_or_clock_element(rendered_cases):
    assert find_nodes(rendered_cases, "bars", "status_bar")[0].children == ()
    assert any(":" in line.text for line in rendered_cases["bars"][0].lines)
    context = find_context(lambda context: not context.is_chinese)
    assert not any('"heading"' in phone_bars.render_toolbar(context) for _ in range(20))


def test_right_to_left_back_button_is_mirrored(rendered_cases):
    [button] = find_nodes(rendered_cases, "mirrored", "icon_button")
    assert button.box[0] > 200 * SCALE
    assert [child.icon for child in button.children] == ["arrow_forward"]


def test_crop_image_has_the_size_of_its_root_element(rendered_cases):
    screen, grey = rendered_cases["crop"]
    assert grey.shape == (screen.height, screen.width)
    assert screen.root.box == (0, 0, screen.width, screen.height)
    assert screen.height < crops.VIEWPORT_SIZE[1] * screen.scale


@pytest.mark.parametrize("script", WRITING_SYSTEMS)
def test_writing_system_has_font_files_and_three_keyboard_rows(script):
    system = WRITING_SYSTEMS[script]
    assert len(system.keyboard_rows.split()) == 3
    for font in filter(str.islower, system.fonts):
        assert assets.get_font_path(font, 400, script).is_file()


def find_kinds(page):
    return re.findall(r'data-kind="(\w+)"', page.markup)


@pytest.mark.parametrize("held_out", [False, True])
def test_pages_cover_all_kinds_and_layout_is_independent_of_theme(held_out):
    pages = list(islice(iter_pages(0, held_out), 200))
    assert {kind for page in pages for kind in find_kinds(page)} == set(KINDS)
    pairs = [(a, b) for a, b in pairwise(pages) if a.layout == b.layout]
    assert len(pairs) > 15
    for screenshot, wireframe in pairs:
        assert (screenshot.finish, wireframe.finish) == ("screenshot", "wireframe")
        assert find_kinds(screenshot) == find_kinds(wireframe)


def test_held_out_screens_share_no_theme_font_or_icon_set_with_training():
    def collect_names(held_out):
        names = set()
        for page in islice(iter_pages(0, held_out), 200):
            names |= {page.theme, page.layout}
            names |= set(re.findall(r"font(?:-family:|:\d+px )'?([\w -]+)", page.markup))
        return names

    training, held_out = collect_names(False), collect_names(True)
    assert {"ios", "Roboto", "lucide"} <= training
    assert {"fluent", "work-sans", "remix"} <= held_out
    assert not training & held_out


@pytest.mark.parametrize("icons", ICON_SETS.values(), ids=ICON_SETS)
def test_icon_set_has_distinct_glyphs_for_common_icons(icons):
    glyphs = {icons.get_glyph(icons.get_icon_name(name)) for name in COMMON_ICONS}
    assert len(glyphs) == len(COMMON_ICONS)


@pytest.fixture
def photo_labels(tmp_path):
    """A COCO file with three image boxes: noise (as a photo), flat colour, noise with text."""
    pixels = np.random.default_rng(0).integers(0, 256, (200, 600, 3), np.uint8)
    pixels[:, 200:400] = 200
    Image.fromarray(pixels).save(tmp_path / "screen.png")
    boxes = [(1, [0, 0, 150, 200]), (1, [200, 0, 200, 200]), (1, [400, 0, 200, 200])]
    boxes.append((2, [450, 50, 80, 20]))
    coco = {
        "images": [{"id": 1, "file_name": "screen.png", "width": 600, "height": 200}],
        "categories": [{"id": 1, "name": "image"}, {"id": 2, "name": "text"}],
        "annotations": [
            {"id": annotation_id, "image_id": 1, "category_id": kind, "bbox": box}
            for annotation_id, (kind, box) in enumerate(boxes)
        ],
    }
    (tmp_path / "labels.json").write_text(json.dumps(coco))
    return tmp_path / "labels.json"


def test_extract_photos_skips_flat_images_and_images_with_text(photo_labels, tmp_path):
    names = extract_photos([photo_labels], tmp_path, 10, 0)
    assert [Image.open(tmp_path / name).size for name in names] == [(132, 176)]


def test_command_output_is_deterministic_and_consistent(photo_labels, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    for directory in (first, second):
        result = run_command("-o", directory, "--count", 6, "--seed", 3, "--photos", photo_labels)
        assert result.exit_code == 0, result.exception
    screens = read_screens(first)
    assert len(screens) == 6
    assert screens == read_screens(second)
    for screen in screens:
        assert Image.open(first / screen.file).size == (screen.width, screen.height)
        for left, top, right, bottom in (node.box for node in screen.root.walk()):
            assert 0 <= left < right <= screen.width
            assert 0 <= top < bottom <= screen.height

    coco = json.loads((first / "labels.json").read_text())
    names = {category["id"]: category["name"] for category in coco["categories"]}
    expected = Counter(node.kind for screen in screens for node in screen.root.walk() if node.kind)
    nodes = (node for screen in screens for node in screen.root.walk())
    expected.update(STATE_CLASSES[state] for node in nodes for state in node.states)
    assert all(image["scale"] >= 1 for image in coco["images"])
    expected[TEXT_LINE] = sum(len(screen.lines) for screen in screens)
    assert Counter(names[label["category_id"]] for label in coco["annotations"]) == expected


def test_non_empty_output_directory_is_rejected(tmp_path):
    (tmp_path / "labels.json").write_text("mine")
    assert isinstance(run_command("-o", tmp_path, "--count", 1).exception, InvalidInput)
    assert (tmp_path / "labels.json").read_text() == "mine"


def test_error_names_missing_font_or_executable(tmp_path, monkeypatch):
    with pytest.raises(Unusable, match=r"fonts No Such Sans\. "):
        assets.require_fonts(["Roboto", "No Such Sans"])
    monkeypatch.setenv("PATH", str(tmp_path))
    error = run_command("-o", tmp_path / "screens", "--count", 1).exception
    assert isinstance(error, Unusable)
    assert "`chromium`" in str(error)
