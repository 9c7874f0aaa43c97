"""The `tree` and `code` calls, with the bundled tree model."""

import json

import numpy as np
import pytest

from screenlens import Boxes, Client, InvalidInput, ScreenlensError
from screenlens.sdk.source_files import save_sources
from screenlens.v1.common_pb2 import SourceFile
from screenlens_services.generator.view_tree.node import ViewNode
from screenlens_training.trees.evaluate import compute_grouping_metrics, tokenize_tree
from tests.support.cli import run_cli, run_cli_json


@pytest.fixture(scope="module")
def local_client():
    with Client() as client:
        yield client


def walk(node):
    return [node, *(descendant for child in node.children for descendant in walk(child))]


def get_leaf_texts(node):
    return [descendant.text for descendant in walk(node) if not descendant.children]


def generate_contact_elements(count):
    for index in range(count):
        top = 100 + 80 * index
        yield {"kind": "image", "box": (16, top, 64, top + 48), "text": f"face {index}"}
        yield {"kind": "text", "box": (80, top + 4, 240, top + 22), "text": f"name {index}"}
        yield {"kind": "text", "box": (80, top + 28, 300, top + 44), "text": f"note {index}"}


@pytest.mark.slow
def test_image_and_its_elements_give_the_same_tree(lens, gallery, local_client):
    image = gallery / "menu-0.png"
    response, detections = lens.tree(image), lens.detect(image, text=True)
    assert response == lens.tree(detections) == local_client.tree(image)
    assert (response.root.box.right, response.root.box.bottom) == (
        detections.width,
        detections.height,
    )
    words = {word for element in detections.elements for word in element.text.split()}
    assert words == {word for node in walk(response.root) for word in node.text.split()} != set()
    assert lens.code(image, "android") == local_client.code(image, "android", elements=detections)


@pytest.mark.parametrize("beams", [1, 4])
def test_an_icon_is_grouped_with_its_label(local_client, beams):
    """XY-cut alone would produce a row of icons above a row of labels."""
    names = "Home", "Search", "Saved", "Profile"
    elements = [("heading", (16, 50, 200, 76)), ("button", (16, 300, 344, 348))]
    for name, left in zip(names, range(0, 360, 90), strict=True):
        elements.append({"kind": "icon", "box": (left + 33, 588, left + 57, 612)})
        elements.append({"kind": "text", "box": (left + 22, 616, left + 68, 630), "text": name})
    *_, bar = local_client.tree(Boxes(360, 640, elements), beams=beams).root.children
    assert (bar.type, bar.columns) == ("list", 4)
    assert [(get_leaf_texts(tab), tab.is_item) for tab in bar.children] == [
        (["", name], True) for name in names
    ]


@pytest.mark.parametrize("count", [6, 10, 40, 170])
def test_a_list_of_any_length_has_its_items_in_order(local_client, count):
    elements = np.random.default_rng(0).permutation(list(generate_contact_elements(count)))
    root = local_client.tree(Boxes(360, 160 + 80 * count, elements)).root
    assert root.type == "list"
    assert [get_leaf_texts(item) for item in root.children if item.is_item] == [
        [f"{part} {index}" for part in ("face", "name", "note")] for index in range(count)
    ]


def test_blank_image_gives_an_empty_tree_and_valid_code(local_client):
    blank = np.zeros((1, 1, 3), np.uint8)
    assert not local_client.tree(blank).root.children
    assert not local_client.tree(local_client.detect(blank)).root.children
    assert all(local_client.code(blank, target).files for target in ("html", "android", "compose"))


def test_invalid_requests_raise_specific_errors(lens, gallery):
    image = gallery / "menu-0.png"
    with pytest.raises(InvalidInput, match="one of android, compose, html, not 'swift'"):
        lens.code(image, "swift")
    with pytest.raises(InvalidInput, match="the layout is 360 x 640 pixels, but the image is"):
        lens.code(image, elements=Boxes(360, 640, generate_contact_elements(1)))
    with pytest.raises(InvalidInput, match="beams must be from 1 to 16"):
        lens.tree(image, beams=17)
    with pytest.raises(InvalidInput, match="style must be"):
        lens.tree(Boxes(360, 640, generate_contact_elements(1)), style="watch")


@pytest.mark.slow
def test_edited_output_is_not_overwritten_by_default(local_client, gallery, tmp_path):
    image = gallery / "menu-0.png"
    main, *others = local_client.code(image, output=tmp_path).files
    local_client.code(image, output=tmp_path)
    (tmp_path / main.path).write_text("mine")
    (tmp_path / others[0].path).unlink()
    with pytest.raises(InvalidInput, match="exists and differs"):
        local_client.code(image, output=tmp_path)
    assert (tmp_path / main.path).read_text() == "mine"
    assert not (tmp_path / others[0].path).exists()
    local_client.code(image, output=tmp_path, overwrite=True)
    assert (tmp_path / main.path).read_bytes() == main.content


@pytest.mark.parametrize("path", ["../up", "/root", "a/../../up", "C:up", "..\\up", ""])
def test_server_cannot_write_outside_the_output_directory(tmp_path, path):
    with pytest.raises(ScreenlensError, match="outside the output directory"):
        save_sources([SourceFile(path="fine"), SourceFile(path=path)], tmp_path / "out", True)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_tree_and_code_commands_print_their_results(gallery, tmp_path):
    boxes, image = tmp_path / "boxes.JSON", gallery / "menu-0.png"
    boxes.write_text(
        json.dumps({"width": 360, "height": 640, "elements": list(generate_contact_elements(4))})
    )
    printed = run_cli("tree", boxes, tmp_path / "missing.png", status=1).stdout
    assert '  * row [16, 100, 300, 148]\n    image [16, 100, 64, 148] "face 0"' in printed
    (line,) = run_cli_json("code", image, "--to", "compose", "-o", tmp_path / "out")
    output_paths = [str(path) for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert sorted(line["files"]) == sorted(output_paths)
    assert line["files"][0].endswith(".kt")


def make_leaf(left, kind="text"):
    return ViewNode("leaf", kind, (left, 0, left + 10, 10))


def make_row(*children):
    return ViewNode("row", "", (children[0].box[0], 0, children[-1].box[2], 10), children=children)


def test_grouping_metrics_match_a_worked_example():
    reference = make_row(
        make_row(make_leaf(0), make_leaf(20)),
        make_row(make_leaf(40), make_leaf(60), make_leaf(80)),
        make_leaf(100),
    )
    # The first leaf is detected twice, the fifth is missed, and the last is a false positive.
    predicted = make_row(
        make_row(make_leaf(-2), make_leaf(2), make_leaf(20)),
        make_row(make_leaf(40), make_leaf(60), make_leaf(100)),
        make_leaf(200),
    )
    assert compute_grouping_metrics(reference, predicted) == pytest.approx(
        {"grouping F1": 0.5, "leaves found": 5 / 6, "leaf precision": 5 / 7}
    )
    assert (
        " ".join(tokenize_tree(make_row(make_leaf(0, "icon"), make_leaf(20))))
        == "Row { ImageView TextView }"
    )
