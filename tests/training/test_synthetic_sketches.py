"""Tests of the synthetic sketch generator. The handwriting fonts require npm."""

import gzip
import json
from collections import Counter
from dataclasses import replace
from random import Random

import cv2
import numpy as np
import pytest
from PIL import Image

from screenlens.common.errors import InvalidInput
from screenlens_services.core.kinds import KINDS, TEXT_LINE
from screenlens_training.labels.element_trees import (
    AnnotatedScreen,
    ElementNode,
    TextLine,
    read_screens,
    read_vocabulary,
    write_screens,
)
from screenlens_training.synthetic.sketch.camera import project_drawing
from screenlens_training.synthetic.sketch.command import SKETCH_VOCABULARY, generate_sketches
from screenlens_training.synthetic.sketch.handwriting import FONTS, HELD_OUT_FONTS
from screenlens_training.synthetic.sketch.pages import draw_page
from screenlens_training.synthetic.sketch.pen import SketchPen
from screenlens_training.synthetic.sketch.photo import PAPER_WEIGHTS
from screenlens_training.synthetic.sketch.recorded_strokes import (
    compute_darkness,
    extract_components,
    read_recorded_strokes,
)
from screenlens_training.synthetic.sketch.redraw import draw_screen
from screenlens_training.synthetic.sketch.strokes import compute_bounds, trace_centre_lines


def generate_projected_sketch(seed):
    rng = Random(seed)
    return project_drawing(draw_page(SketchPen(rng, FONTS, {})), rng)


def contains_box(outer, inner):
    return (np.subtract(inner, outer) * (1, 1, -1, -1) >= 0).all()


@pytest.fixture(scope="module")
def sketches():
    return [generate_projected_sketch(seed) for seed in range(150)]


@pytest.fixture
def login_screen():
    def create_text_node(text, left, top, kind="text"):
        return ElementNode("leaf", kind, (left, top, left + 10 * len(text), top + 18), text)

    checkbox = ElementNode("leaf", "checkbox", (20, 250, 38, 268))
    children = (
        ElementNode("leaf", "status_bar", (0, 0, 360, 24)),
        create_text_node("Welcome", 20, 40, "heading"),
        ElementNode("leaf", "image", (20, 80, 120, 160)),
        ElementNode("leaf", "input_field", (20, 190, 340, 230)),
        ElementNode(
            "row",
            "",
            (20, 250, 340, 268),
            children=(checkbox, create_text_node("Remember me", 50, 250)),
        ),
        ElementNode(
            "row", "button", (20, 300, 200, 340), children=(create_text_node("Log in", 80, 311),)
        ),
        ElementNode(
            "row", "link", (20, 380, 60, 398), children=(create_text_node("Help", 20, 380),)
        ),
    )
    root = ElementNode("column", "", (0, 0, 360, 640), children=children)
    lines = tuple(TextLine(node.box, node.text) for node in root.walk() if node.text)
    return AnnotatedScreen(
        "images/a.png", 360, 640, "mobile", "screenshot", "plain", "login", root, lines
    )


def test_pages_cover_all_sketchable_kinds(sketches):
    drawn_kinds = {node.kind for sketch in sketches for node in sketch.root.walk()}
    assert set(SKETCH_VOCABULARY) - drawn_kinds == {
        "background_image",
        "status_bar",
        "drawer",
        TEXT_LINE,
    }


def test_boxes_are_nested_and_inside_image(sketches):
    for sketch in sketches:
        assert contains_box((0, 0, sketch.width, sketch.height), sketch.root.box)
        for node in sketch.root.walk():
            assert min(np.subtract(node.box[2:], node.box[:2])) > 2
            assert all(contains_box(node.box, child.box) for child in node.children)


def test_captions_and_button_text_are_inside_their_controls(sketches):
    for node in (node for sketch in sketches for node in sketch.root.walk()):
        if node.kind in ("checkbox", "radio_button", "button", "link") and node.text:
            assert [n.text for n in node.walk() if n.kind == "text"] == [node.text]


def test_boxes_cover_ink_in_saved_image(tmp_path):
    generate_sketches(tmp_path, count=30)
    coverages = []
    for screen in read_screens(tmp_path):
        pixels = np.asarray(Image.open(tmp_path / screen.file))
        assert pixels.shape == (screen.height, screen.width, 3)
        darkness_map = compute_darkness(pixels)
        ink_mask = darkness_map > 0.5 * np.quantile(darkness_map, 0.998)
        box_mask = np.zeros_like(ink_mask)
        for node in screen.root.walk():
            if node.kind:
                left, top, right, bottom = map(round, node.box)
                box_mask[top:bottom, left:right] = True
                assert darkness_map[top:bottom, left:right].max() > 0.1
        if screen.look not in ("ruled", "squared"):  # Their printed lines are dark too.
            coverages.append(box_mask[ink_mask].mean())
    assert np.median(coverages) > 0.97


def test_seed_determines_image_files(tmp_path):
    def generate_images(name, seed):
        generate_sketches(tmp_path / name, count=2, seed=seed)
        return [path.read_bytes() for path in sorted((tmp_path / name).glob("images/*"))]

    assert generate_images("a", 5) == generate_images("b", 5) != generate_images("c", 6)


def test_held_out_sketches_share_no_font_or_paper_with_training(tmp_path):
    generate_sketches(tmp_path, count=4, held_out=True)
    assert not {screen.look for screen in read_screens(tmp_path)} & set(PAPER_WEIGHTS)
    assert not set(FONTS) & set(HELD_OUT_FONTS)


def test_sketch_labels_omit_classes_that_are_not_annotated(tmp_path):
    generate_sketches(tmp_path, count=1)
    vocabulary = set(read_vocabulary(tmp_path))
    assert {"button", "popup", TEXT_LINE} <= vocabulary
    assert not vocabulary & {"tab", "table_cell", "is_interactive", "device_screen"}


@pytest.mark.parametrize("kind", [*KINDS[KINDS.index("menu_item") :], "device_screen"])
def test_redrawn_screen_has_only_sketch_kinds(login_screen, kind):
    root = login_screen.root
    screen = replace(
        login_screen, root=replace(root, children=(*root.children, replace(root, kind=kind)))
    )
    rng = Random(1)
    sketch = project_drawing(draw_screen(SketchPen(rng, FONTS, {}), screen), rng)
    assert {node.kind for node in sketch.root.walk()} <= {"", *SKETCH_VOCABULARY}


def test_redrawn_screen_keeps_elements_and_merges_checkbox_caption(login_screen):
    rng = Random(1)
    root = project_drawing(draw_screen(SketchPen(rng, FONTS, {}), login_screen), rng).root
    kinds = [node.kind for node in root.walk() if node.kind]
    assert kinds == [
        *("heading", "image", "input_field", "checkbox", "text", "button", "text", "link", "text")
    ]


def test_redrawn_screens_keep_their_layout_id(tmp_path, login_screen):
    write_screens(tmp_path / "layouts", [login_screen])
    generate_sketches(tmp_path / "out", count=15, layouts=tmp_path / "layouts")
    layouts = Counter(screen.layout for screen in read_screens(tmp_path / "out"))
    assert 2 <= layouts.pop("login") <= 11
    assert set(layouts.values()) == {1}


def test_non_empty_output_directory_is_rejected(tmp_path):
    (tmp_path / "labels.json").write_text("mine")
    with pytest.raises(InvalidInput, match="not empty"):
        generate_sketches(tmp_path, count=1)
    assert (tmp_path / "labels.json").read_text() == "mine"


def test_tracing_finds_centre_of_thick_line():
    ink_mask = np.zeros((30, 100), bool)
    ink_mask[10:19, 10:90] = True
    assert compute_bounds(trace_centre_lines(ink_mask)) == pytest.approx((14, 14, 85, 14), abs=1)


def test_component_extraction_ignores_shadow_and_neighbour():
    page = np.full((120, 240, 3), 230, np.uint8)
    cv2.rectangle(page, (40, 40), (180, 80), (40, 40, 40), 2)
    cv2.line(page, (0, 31), (60, 31), (40, 40, 40), 2)
    shaded = (page * np.linspace(0.4, 1, 240)[:, None]).astype(np.uint8)
    [component] = extract_components(
        compute_darkness(shaded), np.array([30, 28, 190, 90], np.float32)
    )
    assert compute_bounds(component) == pytest.approx((40, 40, 180, 80), abs=1.5)


def test_error_names_malformed_doodle_file(tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "a.png")
    image = {"id": 1, "file_name": "a.png", "width": 8, "height": 8}
    coco = {"images": [image], "annotations": [], "categories": []}
    (tmp_path / "train.json").write_text(json.dumps(coco))
    (tmp_path / "doodles.jsonl.gz").write_bytes(gzip.compress(b"not JSON"))
    with pytest.raises(InvalidInput, match=r"doodles\.jsonl\.gz"):
        read_recorded_strokes(tmp_path, held_out=False)


def test_recorded_words_replace_some_generated_text(shared, tmp_path):
    generate_sketches(tmp_path, count=10, real=shared / "data/sketch", held_out=True)
    texts = [line.text for screen in read_screens(tmp_path) for line in screen.lines]
    assert 0 < texts.count("") < len(texts)
