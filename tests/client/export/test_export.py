"""Tests `detect`'s options, and reads exports back with the training package's readers."""

import itertools
import json
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from screenlens import Client, InvalidInput
from screenlens.cli.app import app
from screenlens.cli.detect import _print_elements
from screenlens.common.colours import get_kind_colour
from screenlens.export import Export
from screenlens.reports.overlay import draw_overlay
from screenlens.v1.gateway_pb2 import DetectResponse
from screenlens_services.core.kinds import KINDS
from screenlens_services.gateway.service import Gateway
from screenlens_services.generator.service import Generator
from screenlens_services.indexer.service import Indexer
from screenlens_services.perception.service import Perception
from screenlens_training.labels import read_labels, read_set
from tests.support.images import encode_test_image
from tests.support.platforms import skip_unless_linux

TOLERANCES = {"coco": 0.01, "voc": 0.5, "yolo": 0.05}
TEXT = '<b>"确定" & [red]\x1b[2J'


def build_response(*elements, size=(200, 100)):
    """Build a `DetectResponse` from (kind, left, top, right, bottom) tuples."""
    response = DetectResponse(width=size[0], height=size[1], style="web")
    for kind, *edges in elements:
        box = dict(zip(("left", "top", "right", "bottom"), edges, strict=True))
        response.elements.add(kind=kind, score=0.75, text=TEXT, box=box)
    return response


@pytest.fixture
def client():
    with Client() as client:
        yield client


@pytest.fixture
def image_path(tmp_path):
    Image.new("RGB", (200, 100), "white").save(tmp_path / "a.png")
    return tmp_path / "a.png"


def run_detect(*arguments):
    return CliRunner().invoke(app, ["detect", *map(str, arguments)])


@pytest.mark.parametrize("export_format", TOLERANCES)
def test_export_round_trips_boxes(client, image_path, tmp_path, export_format):
    elements = [("button", 0, 0, 200, 100), ("地图: 'x' #1", 10.3, 20.7, 55.2, 61.1)]
    with Export(client, tmp_path / "out", export_format) as export:
        export.add(image_path, build_response(*elements))
        export.add(image_path.read_bytes(), build_response())
    dataset = read_set((tmp_path / "out").rename(tmp_path / "moved"))
    full, empty = dataset.screens
    assert (full.kinds, empty.kinds, dataset.notes) == (("button", elements[1][0]), (), ())
    np.testing.assert_allclose(
        full.boxes, [element[1:] for element in elements], atol=TOLERANCES[export_format]
    )
    assert full.vocabulary == {*KINDS, elements[1][0]}
    assert full.path.read_bytes() == image_path.read_bytes()
    assert not dataset.held_out


@skip_unless_linux("other systems refuse such file names")
@pytest.mark.parametrize("export_format", TOLERANCES)
def test_exported_images_get_unique_names(client, image_path, tmp_path, export_format):
    names = ["x/a.png", "A.jpg", "a-2.png", "classes.png", "train.png", "labels.png", ".hidden.png"]
    names += ["x/<&>\n\\%41?.png", "a.png.png", "屏 幕.png", "\udcff.png", "l" * 251 + ".png"]
    (tmp_path / "x").mkdir()
    with Export(client, tmp_path / "out", export_format) as export:
        copies = [
            export.add(
                shutil.copy(image_path, tmp_path / name), build_response(("icon", left, 5, 50, 50))
            )
            for left, name in enumerate(names)
        ]
    assert [copy.name for copy in copies[:4]] == ["a.png", "A-2.png", "a-2-2.png", "classes-2.png"]
    lefts = {screen.path: round(screen.boxes[0, 0]) for screen in read_labels(tmp_path / "out")}
    assert lefts == {copy: left for left, copy in enumerate(copies)}


@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "TIFF", "AVIF"])
def test_exif_rotated_image_is_exported_upright(client, tmp_path, file_format):
    stored, exif = Image.new("RGB", (100, 200)), Image.Exif()
    stored.paste("white", (0, 150, 30, 200))
    exif[0x0112] = 6
    with Export(client, tmp_path / "out", "coco") as export:
        copy = export.add(
            encode_test_image(stored, file_format, exif=exif),
            build_response(("icon", 0, 0, 50, 30)),
        )
    with Image.open(copy) as exported:
        assert (exported.format, exported.size, dict(exported.getexif())) == (
            "JPEG",
            (200, 100),
            {},
        )
        assert np.asarray(exported)[:28, :48].min() > 200
    assert read_labels(tmp_path / "out")[0].boxes.tolist() == [[0, 0, 50, 30]]


def test_boxes_are_scaled_with_downscaled_image(client, tmp_path):
    tall_image = encode_test_image(Image.new("L", (8, 32_768)), "BMP")
    with Export(client, tmp_path / "out", "coco") as export:
        export.add(tall_image, build_response(("icon", 2, 100, 8, 32_768), size=(8, 32_768)))
    assert read_labels(tmp_path / "out")[0].boxes.tolist() == [[1, 50, 4, 16_384]]


def test_export_includes_scores_text_and_class_indices(client, image_path, tmp_path):
    for export_format in TOLERANCES:
        with Export(
            client, tmp_path / export_format, export_format, kinds=["gauge", "legend"]
        ) as export:
            export.add(
                image_path, build_response(("button", 20, 10, 60, 30), ("legend", 5, 99.6, 9, 100))
            )
    coco = json.loads((tmp_path / "coco/annotations/instances_default.json").read_text())
    first = coco["annotations"][0]
    assert (first["category_id"], first["score"], first["attributes"]) == (5, 0.75, {"text": TEXT})
    voc = ElementTree.parse(tmp_path / "voc/Annotations/a.xml")
    values = [value.text for value in voc.iterfind("object[1]/attributes/attribute/value")]
    assert values == ["0.7500", TEXT.replace("\x1b", "\ufffd")]
    assert [edge.text for edge in voc.find("object[2]/bndbox")] == ["5", "99", "9", "100"]
    lines = (tmp_path / "yolo/labels/train/a.txt").read_text().splitlines()
    assert (lines[0], lines[1][:3]) == (
        "4 0.200000 0.200000 0.200000 0.200000",
        "34 ",
    )
    classes = (tmp_path / "yolo/labels/train/classes.txt").read_text().split()
    assert classes == [*KINDS[:33], "gauge", "legend", *KINDS[33:]]


@pytest.mark.parametrize("has_hard_links", [True, False])
def test_yolo_export_has_the_layout_that_label_studio_imports(
    client, image_path, tmp_path, monkeypatch, has_hard_links
):
    def deny_link(*_):
        raise PermissionError

    if not has_hard_links:
        monkeypatch.setattr(type(tmp_path), "hardlink_to", deny_link)
    output_directory = tmp_path / "out"
    with Export(client, output_directory, "yolo") as export:
        export.add(image_path, build_response(("button", 20, 10, 60, 30)))
    assert (output_directory / "classes.txt").read_text().splitlines() == list(KINDS)
    assert (output_directory / "images/a.png").read_bytes() == image_path.read_bytes()
    assert (output_directory / "labels/a.txt").read_text().split() == ["4", *["0.200000"] * 4]
    for name in ("", "data.yaml", "classes.txt"):
        dataset = read_set(output_directory / name)
        assert [screen.path for screen in dataset.screens] == [
            output_directory / "images/train/a.png"
        ]
        assert dataset.notes == ()


def test_interrupted_export_is_complete_and_not_overwritten(client, image_path, tmp_path):
    def run_interrupted_export():
        with Export(client, tmp_path / "out", "voc") as export:
            export.add(image_path, build_response(("icon", 1, 2, 30, 40)))
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_interrupted_export()
    with pytest.raises(InvalidInput, match="not empty"):
        run_interrupted_export()
    with pytest.raises(InvalidInput, match="cannot be written"):
        Export(client, image_path, "voc")
    assert read_labels(tmp_path / "out")[0].boxes.tolist() == [[1, 2, 30, 40]]


@pytest.mark.slow
def test_client_only_install_exports_through_server(gallery, tmp_path, serve, detector):
    script = (
        "import sys; sys.modules.update(screenlens_services=None, numpy=None, yaml=None);"
        "from screenlens.cli.app import main; main()"
    )
    server = serve(
        Gateway(detector, Indexer(tmp_path / "library"), Perception(), Generator())
    ).address
    Image.open(gallery / "menu-0.png").save(tmp_path / "menu.tiff")
    arguments = ["gone.png", "menu.tiff", "--export", "yolo", "--json", "--server", server]
    process = subprocess.run(
        [sys.executable, "-c", script, "detect", *arguments, "--style", "web"],
        capture_output=True,
        text=True,
        cwd=tmp_path,
    )
    assert (process.returncode, process.stderr) == (
        1,
        "Exported 1 of 2 images to screenlens-labels\n",
    )
    result = json.loads(process.stdout.splitlines()[1])
    (screen,) = read_labels(tmp_path / "screenlens-labels")
    sides = ("left", "top", "right", "bottom")
    boxes = [[element["box"][side] for side in sides] for element in result["elements"]]
    assert (result["style"], len(boxes) > 3) == ("web", True)
    np.testing.assert_allclose(screen.boxes, boxes, atol=0.01)


def test_invalid_detect_options_are_rejected(image_path, tmp_path):
    assert "requires --export" in run_detect(image_path, "-o", tmp_path / "out").output
    assert "'auto', 'mobile', 'web', 'sketch'" in run_detect(image_path, "--style", "tv").output


def test_control_characters_in_screen_text_are_escaped(capsys):
    _print_elements("a.png", build_response(("button", 1, 2, 3, 4)), with_text=True)
    _, header, row = capsys.readouterr().out.splitlines()
    assert row[header.index("text") :] == '<b>"确定" & [red]\\x1b[2J'


def test_kind_colours_are_distinct_and_stable(client, image_path):
    colours = np.float32([[get_kind_colour(kind) for kind in KINDS]]) / 255
    pairs = itertools.combinations(cv2.cvtColor(colours, cv2.COLOR_RGB2Lab)[0], 2)
    assert min(np.linalg.norm(first - second) for first, second in pairs) > 15
    overlay = draw_overlay(
        client, image_path, build_response(("gauge", 20, 30, 60, 90), ("icon", 120, 30, 160, 90))
    )
    assert overlay.getpixel((21, 60)) == get_kind_colour("gauge") != get_kind_colour("legend")
    assert overlay.getpixel((120, 60)) == (221, 136, 0)
