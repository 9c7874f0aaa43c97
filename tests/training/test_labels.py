"""Tests of the COCO, Pascal VOC, YOLO and topic CSV readers. None needs torch."""

import json

import numpy as np
import pytest
from PIL import Image

from screenlens import InvalidInput, NotFound
from screenlens_training.embedder.topics_csv import read_topics
from screenlens_training.labels import BadLabels, read_labels, read_set
from tests.support.annotation_datasets import (
    BOXES,
    KINDS,
    NAMES,
    PNG_BYTES,
    SPLIT_DATASETS,
    UNSPLIT_DATASETS,
    YAML_NAMES,
    YOLO,
    build_coco,
    build_voc,
    write_files,
)
from tests.support.images import encode_test_image

MINIMAL_YOLO = {"a.png": None, "a.txt": YOLO, "classes.txt": NAMES}


def assert_default_labels(screen):
    assert (screen.kinds, screen.vocabulary) == (KINDS, set(KINDS))
    assert (screen.width, screen.height) == (200, 100)
    np.testing.assert_allclose(screen.boxes, BOXES, atol=1e-3)


def read_errors(directory, files):
    with pytest.raises(BadLabels) as raised:
        read_labels(write_files(directory, files))
    return str(raised.value).replace(f"{directory}/", "").splitlines()


def build_repeated_coco(file_names):
    """Return COCO JSON with an entry for each name. Only the first two entries have a box."""
    images = [{"id": index, "file_name": name} for index, name in enumerate(file_names)]
    annotations = [
        {"image_id": index, "category_id": 0, "bbox": [10 + index, 10, 20, 20]} for index in (0, 1)
    ]
    categories = [{"id": 0, "name": "button"}]
    return json.dumps({"images": images, "annotations": annotations, "categories": categories})


def test_coco_image_with_several_annotators_is_read_once(tmp_path):
    files = {"images/a.png": None, "result.json": build_repeated_coco(["images/a.png"] * 3)}
    dataset = read_set(write_files(tmp_path, files))
    assert [screen.boxes.tolist() for screen in dataset.screens] == [[[11, 10, 31, 30]]]
    (note,) = dataset.notes
    assert note.startswith(
        "Repeated entries for one image, of which the last with boxes is used: 2"
    )


@pytest.mark.parametrize(("scale", "expected"), [(2, 2), ("2x", 0), (600, 0), ([1, 1], 0)])
def test_coco_scale_is_ignored_unless_it_is_a_number_in_range(tmp_path, scale, expected):
    labels = json.loads(build_coco())
    labels["images"][0]["scale"] = scale
    dataset = read_set(write_files(tmp_path, {"a.png": None, "a.json": json.dumps(labels)}))
    assert [screen.scale for screen in dataset.screens] == [expected]


def test_two_coco_file_names_cannot_resolve_to_one_image(tmp_path):
    labels = build_repeated_coco(["images/0123abcd-a.png", "images/4567abcd-a.png"])
    (error,) = read_errors(tmp_path, {"images/a.png": None, "result.json": labels})
    assert "both resolve to images/a.png" in error


@pytest.mark.parametrize(("suffix", "content"), [("txt", YOLO), ("xml", build_voc())])
def test_label_directory_for_each_annotator_is_refused(tmp_path, suffix, content):
    files = {f"labels/{annotator}/a.{suffix}": content for annotator in (1, 2)}
    (error,) = read_errors(tmp_path, files | {"images/a.png": None, "classes.txt": NAMES})
    assert "is also labelled in" in error


@pytest.mark.parametrize("layout", SPLIT_DATASETS)
def test_split_dataset_yields_the_requested_split(tmp_path, layout):
    write_files(tmp_path, SPLIT_DATASETS[layout])
    for split, name in (("train", "a.png"), ("val", "b.png")):
        result = read_set(tmp_path, split)
        assert (result.part, result.held_out) == (split, split == "val")
        assert [screen.path.name for screen in result.screens] == [name]
        assert_default_labels(result.screens[0])


@pytest.mark.parametrize("layout", UNSPLIT_DATASETS)
def test_unsplit_dataset_is_read_in_full(tmp_path, layout):
    result = read_set(write_files(tmp_path, UNSPLIT_DATASETS[layout]), "val")
    assert (result.part, result.held_out, result.notes, len(result.screens)) == (
        "all",
        False,
        (),
        1,
    )
    assert_default_labels(result.screens[0])


@pytest.mark.parametrize(
    ("layout", "relative_path"),
    [
        ("COCO itself", "annotations/instances_val2017.json"),
        ("COCO itself", "annotations"),
        ("Roboflow COCO", "valid"),
        ("Roboflow COCO", "valid/_annotations.coco.json"),
        ("Roboflow YOLO", "data.yaml"),
        ("Roboflow YOLO", "valid"),
        ("CVAT VOC", "Annotations"),
        ("CVAT YOLO 1.1", "obj.data"),
        ("CVAT YOLO 1.1", "obj.names"),
        ("CVAT Ultralytics", "labels/Validation"),
    ],
)
def test_path_inside_a_dataset_is_accepted(tmp_path, layout, relative_path):
    result = read_set(write_files(tmp_path, SPLIT_DATASETS[layout]) / relative_path, "val")
    assert (result.part, [screen.path.name for screen in result.screens]) == ("val", ["b.png"])
    assert_default_labels(result.screens[0])


@pytest.mark.parametrize("splits", ["train: .\n", "train: .\nval: .\n", "train: .\nval: gone\n"])
def test_training_images_are_never_reported_as_held_out(tmp_path, splits):
    result = read_set(
        write_files(tmp_path, MINIMAL_YOLO | {"data.yaml": splits + YAML_NAMES}), "val"
    )
    assert (result.part, result.held_out, len(result.screens)) == ("train", False, 1)


def test_each_export_in_a_directory_uses_its_own_classes(tmp_path):
    write_files(tmp_path / "first", MINIMAL_YOLO)
    write_files(tmp_path / "second", MINIMAL_YOLO | {"classes.txt": "地图\nChart Legend\n"})
    kinds = [screen.kinds for screen in read_labels(tmp_path)]
    assert kinds == [KINDS, ("地图", "Chart Legend")]


def test_config_outside_the_dataset_is_resolved(tmp_path):
    yaml = "path: ../ui\ntrain: images\nnames: [no, 007]"
    write_files(tmp_path, {"own/ui.yaml": yaml, "ui/images/a.png": None, "ui/labels/a.txt": YOLO})
    assert read_labels(tmp_path / "own/ui.yaml")[0].kinds == ("no", "007")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("layout", ["Roboflow COCO", "CVAT VOC", "CVAT YOLO 1.1", "Roboflow YOLO"])
def test_windows_encodings_and_line_endings_are_read(tmp_path, layout, encoding):
    files = {
        name: text and text.replace("\n", "\r\n").encode(encoding)
        for name, text in SPLIT_DATASETS[layout].items()
    }
    assert_default_labels(*read_labels(write_files(tmp_path, files)))


@pytest.mark.parametrize(
    "files",
    [
        {"a.json": build_coco("D:\\shots\\A.PNG", {"id": "1", "width": "200", "height": None})},
        {"a.json": build_coco(label={"category_id": 2.0, "bbox": ["100", "50.0", 103.5, 51]})},
        {"a.xml": build_voc().replace(">20<", "> 20.0 <").replace(">60<", ">60,0<")},
        {"a.xml": ('<?xml version="1.0" encoding="GBK"?>' + build_voc("屏.png")).encode("gbk")},
        {"a.xml": build_voc().replace("<bndbox>", "<part><name>x</name><bndbox/></part><bndbox>")},
        {"renamed.xml": build_voc()},
        MINIMAL_YOLO | {"a.txt": "0.0\t0.2\t0.2\t0.2\t0.2 0.93\n\n1 0,75 0,75 5e-1 .5"},
        MINIMAL_YOLO | {"a.txt": "0 .1 .1 .3 .1 .2 .3\n1 .5 .5 1 .5 1.01 1 .5 1 0.8\n"},
        {
            "a.txt": YOLO.replace("\n", " .9 .9 2\n"),
            "data.yaml": f"kpt_shape: [1, 3]\n{YAML_NAMES}",
        },
    ],
)
def test_equivalent_notations_yield_the_same_boxes(tmp_path, files):
    assert_default_labels(*read_labels(write_files(tmp_path, files | {"a.png": None})))


@pytest.mark.parametrize(
    "files", [MINIMAL_YOLO | {"b.txt": "\n"}, {"a.png": None, "a.xml": build_voc(), "b.xml": ""}]
)
def test_images_with_empty_or_no_label_files_have_no_elements(tmp_path, files):
    result = read_set(
        write_files(tmp_path, files | dict.fromkeys(["b.png", "c.png", "logos/d.png"]))
    )
    assert [screen.boxes.shape for screen in result.screens] == [(2, 4), (0, 4), (0, 4)]
    assert {screen.vocabulary for screen in result.screens} == {frozenset(KINDS)}
    assert result.notes == (
        f"Images with no label file, read as empty: 1, such as {tmp_path}/c.png",
    )


@pytest.mark.parametrize(
    ("label", "note"), [({"iscrowd": 1}, "Crowd boxes"), ({"bbox": [5, 5, 0, 9]}, "no area")]
)
def test_skipped_boxes_are_counted(tmp_path, label, note):
    image = {"style": "web", "source": "wireframe"}
    result = read_set(
        write_files(tmp_path, {"a.png": None, "a.json": build_coco("a.png", image, label)})
    )
    (screen,) = result.screens
    assert (screen.kinds, screen.vocabulary) == (("button",), set(KINDS))
    assert (screen.style, screen.source) == ("web", "wireframe")
    assert f"{note}, skipped: 1, such as {tmp_path}/a.json:6" in result.notes[0]


def encode_rotated_image(orientation, file_format="JPEG", size=(200, 100)):
    """Encode an image with an EXIF orientation, white at `BOXES[0]` of its stored pixels."""
    image, exif = Image.new("RGB", size), Image.Exif()
    image.paste("white", BOXES[0])
    exif[0x0112] = orientation
    return encode_test_image(image, file_format, exif=exif)


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_boxes_in_stored_orientation_are_rotated(tmp_path, orientation):
    (screen,) = read_labels(
        write_files(tmp_path, {"a.jpg": encode_rotated_image(orientation), "a.xml": build_voc()})
    )
    left, top, right, bottom = screen.boxes[0].astype(int)
    assert (right - left, bottom - top) == (20, 40)
    assert screen.read_image()[top:bottom, left:right].min() > 200


@pytest.mark.parametrize(
    ("files", "file_format"),
    [
        *(({"a.xml": build_voc()}, name) for name in ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"]),
        ({"a.txt": YOLO, "classes.txt": NAMES}, "JPEG"),
        (
            {
                "a.json": build_coco(
                    image={"width": 100, "height": 200}, info={"contributor": "Label Studio"}
                )
            },
            "JPEG",
        ),
    ],
)
def test_boxes_in_upright_orientation_are_unchanged(tmp_path, files, file_format):
    (screen,) = read_labels(
        write_files(tmp_path, files | {"a.png": encode_rotated_image(6, file_format, (100, 200))})
    )
    assert_default_labels(screen)
    assert screen.read_image().shape == (100, 200, 3)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (build_coco(label={"image_id": 2}), ":6: annotations[1]: its image_id '2' is not among"),
        (
            build_coco(label={"category_id": 8}),
            ":6: annotations[1]: its category_id '8' is not among",
        ),
        (
            build_coco(label={"bbox": [9, 2, -3, 4]}),
            ":6: annotations[1]: the box from (9, 2) to (6, 6) h",
        ),
        (build_coco(label={"bbox": [1, 2, 3]}), ":6: annotations[1]: its bbox [1, 2, 3] is not"),
        (
            build_coco(label={"bbox": [1, 2, 3, float("nan")]}),
            ":6: annotations[1]: a value of its bbox",
        ),
        (
            build_coco(label={"bbox": [100, 50, 200, 100]}),
            ":6: annotations[1]: the box from (100, 50)",
        ),
        (
            json.dumps(json.loads(build_coco(label={"bbox": 1}))),
            ":1: annotations[1]: its bbox 1 is",
        ),
        (build_coco("b.png"), ":2: images[0]: there is no image 'b.png'"),
        (
            build_coco(image={"width": 100}),
            ":2: images[0]: a.png is 200 x 100, and its labels are for 1",
        ),
        (
            build_coco().replace('"button"', '"\\u001b"'),
            ":9: categories[0]: the kind '\\x1b' contains a",
        ),
        (build_coco().replace("100, 50, 100", "100, 50 100"), ":6: it is not JSON: Expecting ','"),
        (build_coco(categories=None), ':1: it is not COCO JSON: it has no list of "categories"'),
        ('{"images": ' + "[" * 100_000, ": it is nested too deeply"),
    ],
    ids=lambda value: value[-40:],
)
def test_invalid_coco_is_reported_by_line(tmp_path, text, expected):
    (error,) = read_errors(tmp_path, {"a.png": None, "a.json": text})
    assert error.startswith(f"a.json{expected}")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (build_voc().replace(">50<", ">top<"), ":10: <ymin> is 'top', which is not a number"),
        (build_voc().replace(">50<", ">1,050<"), ":10: <ymin> is '1,050', which is not a number"),
        (build_voc().replace("<ymin>50</ymin>", ""), ":8: the object has no <ymin>"),
        (build_voc().replace("input-field", " "), ":8: a kind has no name"),
        (
            build_voc().replace("<xmin>100", "<xmin>201"),
            ":8: the box from (201, 50) to (200, 100) has a",
        ),
        (build_voc().replace("input-field", "R&D"), ":9: it is not well-formed XML"),
        (build_voc(size=(400, 200)), ":3: a.png is 200 x 100, and its labels are for 400 x 200"),
        (
            f'<!DOCTYPE annotation [\n<!ENTITY a "aa">]>{build_voc()}',
            ":2: it declares an XML entity",
        ),
        (
            f"<annotation>{'<a>' * 50_000}{'</a>' * 50_000}</annotation>",
            ": it is nested too deeply",
        ),
        (
            '<!DOCTYPE annotation SYSTEM "a.dtd">' + build_voc("&x;"),
            ":2: it is not well-formed XML: undefined",
        ),
        (build_voc("é").encode("cp1252"), ":2: it is not UTF-8 or UTF-16 text"),
    ],
    ids=lambda value: value[-40:],
)
def test_invalid_voc_is_reported_by_line(tmp_path, text, expected):
    (error,) = read_errors(tmp_path, {"a.png": None, "a.xml": text})
    assert error.startswith(f"a.xml{expected}")


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {"a.txt": YOLO + "\n2 .5 .5 .1 .1"},
            "a.txt:4: class 2 is not in classes.txt, which has 0",
        ),
        ({"a.txt": "-1 .5 .5 .1 .1"}, "a.txt:1: the class is '-1'"),
        ({"a.txt": "0 .5 .5 .1"}, "a.txt:1: it has 4 of the 5 values"),
        ({"a.txt": "0 40 20 40 20"}, "a.txt:1: 40 is not a fraction"),
        ({"a.txt": "0 1.2 .5 .1 .1"}, "a.txt:1: the box from (230, 45) to (250, 55) lies outside"),
        ({"b.txt": YOLO}, "b.txt: there is no image 'b'"),
        ({"a.jpg": PNG_BYTES}, "a.txt: its image may be a.jpg or a.png"),
        ({"a.png": b"<html>"}, "a.txt: a.png: it is a web page"),
        ({"a.png": PNG_BYTES[:-30]}, "a.txt: a.png: the image is damaged or truncated"),
        ({"classes.txt": "button\n\nicon"}, "classes.txt:2: a blank line"),
        ({"data.yaml": "names: [icon, button]"}, "classes.txt and data.yaml differ on class 0"),
        ({"data.yaml": f"{YAML_NAMES}train: gone"}, "data.yaml:4: there is no directory or list"),
        ({"data.yaml": f"{YAML_NAMES}  x: icon"}, "data.yaml:4: 'x' is not a class number"),
        ({"data.yaml": f"{YAML_NAMES}\ttrain: ."}, "data.yaml:4: it is not YAML"),
        ({"data.yaml": "names: &a [*a, *a]"}, "data.yaml:1: expected a single value"),
        ({"data.yaml": "names: " + "[" * 600}, "data.yaml: it is nested too deeply"),
        ({"obj.data": "train = t.txt", "t.txt": "a.png\nb.png"}, "t.txt:2: there is no image"),
    ],
)
def test_invalid_yolo_is_reported_by_line(tmp_path, files, expected):
    (error,) = read_errors(tmp_path, MINIMAL_YOLO | files)
    assert error.startswith(expected)


def test_errors_are_reported_together_up_to_a_limit(tmp_path):
    result = read_errors(tmp_path, MINIMAL_YOLO | {"a.txt": "9 .5 .5 .1 .1\n" * 1000})
    assert [error.split(":")[1] for error in result[:-1]] == [str(n) for n in range(1, 21)]
    assert result[-1] == "There are more problems after these 20."


def test_missing_image_is_not_taken_from_another_split(tmp_path):
    files = {
        "train/a.xml": build_voc(),
        "train/c.png": None,
        "val/a.xml": build_voc(),
        "val/a.png": None,
    }
    assert read_errors(tmp_path, files) == [f"train/a.xml:2: there is no image 'a' in {tmp_path}"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "contains no COCO, Pascal VOC or YOLO labels"),
        ({"a.txt": YOLO}, "add a classes.txt"),
        ({"data.yaml": f"train: .\n{YAML_NAMES}"}, "no image of the split has a YOLO label file"),
        ({"a.json": build_coco(), "b.json": build_coco()}, "a.png is also labelled in"),
        ({"a.json": build_coco(images=[], annotations=[])}, "lists no images"),
        (
            {
                "a.json": build_coco()
                .replace("20, 10, 40, 20", "0.1, 0.1, 0.2, 0.2")
                .replace("100, 50, 100, 50", "0, 0, 1, 1")
            },
            "in fractions",
        ),
    ],
)
def test_invalid_datasets_are_rejected(tmp_path, files, message):
    with pytest.raises(InvalidInput, match=message):
        read_labels(write_files(tmp_path, files | {"a.png": None}))


def test_directory_with_two_formats_requires_a_file(tmp_path):
    write_files(tmp_path, MINIMAL_YOLO | {"a.xml": build_voc()})
    with pytest.raises(InvalidInput, match=r"Pascal VOC .* and YOLO .*give one of these"):
        read_set(tmp_path)
    assert [read_set(tmp_path / name).format for name in ("a.xml", "a.txt")] == [
        "Pascal VOC",
        "YOLO",
    ]
    with pytest.raises(NotFound):
        read_set(tmp_path / "gone")


def test_real_dataset_is_read(shared):
    result = read_set(shared / "data/sketch", "val")
    boxes = sum(len(screen.kinds) for screen in result.screens)
    assert (result.part, len(result.screens), boxes) == ("val", 33, 369)


@pytest.mark.parametrize(
    "text",
    [
        "file,topic,split\na.png,login,val\n",
        "file;topic;split\na.png;login;val",
        "\ufeff\r\nSplit, Topic ,File,note\r\n,,,\r\nVAL,Login , a.png\r\n\r\n",
    ],
)
def test_topics_csv_accepts_spreadsheet_dialects(tmp_path, text):
    (tmp_path / "topics.csv").write_bytes(text.encode())
    assert read_topics(tmp_path / "topics.csv") == [(tmp_path / "a.png", "login", "val")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "needs a header"),
        (b"file,topic,split\na.png,,val", "line 2 lacks a topic or a split"),
        (b"file,topic,split\n,login,val", "line 2 has no image path"),
        (b"PK\x03\x04\x00\x00\x81", "not a CSV file"),
    ],
)
def test_invalid_topics_csv_is_rejected(tmp_path, content, message):
    (tmp_path / "topics.csv").write_bytes(content)
    with pytest.raises(InvalidInput, match=message):
        read_topics(tmp_path / "topics.csv")
