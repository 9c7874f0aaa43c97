"""Small annotation datasets, in the directory layouts that annotation tools export."""

import json

from PIL import Image

from tests.support.images import encode_test_image

PNG_BYTES = encode_test_image(Image.new("RGB", (200, 100)), "PNG")
KINDS, BOXES = ("button", "input_field"), [[20, 10, 60, 30], [100, 50, 200, 100]]
YOLO = "0 0.2 0.2 0.2 0.2\n1 0.75 0.75 0.5 0.5\n"
NAMES = "button\nInput Field\n"
YAML_NAMES = "names:\n  0: button\n  1: Input Field\n"


def write_files(directory, files):
    """Write `files` (content by relative path; None is a blank PNG) and return `directory`."""
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        content = PNG_BYTES if content is None else content
        (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return directory


def build_coco(name="a.png", image=None, label=None, **lists):
    """Return COCO JSON. `label` overrides fields of the second annotation, on line 6."""
    lists = {
        "images": [{"id": 1, "file_name": name, "width": 200, "height": 100} | (image or {})],
        "annotations": [
            {"image_id": 1, "category_id": 1, "bbox": [20, 10, 40, 20]},
            {"image_id": 1, "category_id": 2, "bbox": [100, 50, 100, 50]} | (label or {}),
        ],
        "categories": [{"id": 1, "name": "button"}, {"id": 2, "name": "Input Field"}],
    } | lists
    text = json.dumps(lists, ensure_ascii=False)
    return text.replace(", {", ",\n{").replace("[{", "[\n{").replace("}], ", "}\n],\n")


def build_voc(name="a.png", size=(200, 100)):
    """Return Pascal VOC XML whose second object starts on line 8."""
    objects = "".join(
        f"<object>\n<name>{kind}</name><difficult>1</difficult>\n<bndbox><xmin>{left}</xmin>"
        f"<ymin>{top}</ymin><xmax>{right}</xmax><ymax>{bottom}</ymax></bndbox>\n</object>\n"
        for kind, (left, top, right, bottom) in zip(["button", "input-field"], BOXES, strict=True)
    )
    return (
        f"<annotation>\n<filename>{name}</filename><path>C:\\old\\{name}</path>\n"
        f"<size><width>{size[0]}</width><height>{size[1]}</height></size>\n{objects}</annotation>"
    )


_ROBOFLOW_KINDS = [
    {"id": 0, "name": "widgets", "supercategory": "none"},
    {"id": 1, "name": "button", "supercategory": "widgets"},
    {"id": 2, "name": "input-field", "supercategory": "widgets"},
]
_NOTES = json.dumps({"categories": [{"id": 0, "name": "button"}, {"id": 1, "name": "Input Field"}]})

SPLIT_DATASETS = {
    "COCO itself": {
        "annotations/instances_train2017.json": build_coco("a.png"),
        "annotations/instances_val2017.json": build_coco("b.png"),
        "annotations/captions_train2017.json": '{"images": [], "annotations": []}',
        **dict.fromkeys(["train2017/a.png", "val2017/b.png", "val2017/a.png"]),
    },
    "two files in one directory": {
        "train.json": build_coco("images/a.png"),
        "val.json": build_coco("images/b.png"),
        **dict.fromkeys(["images/a.png", "images/b.png"]),
    },
    "Roboflow COCO": {
        "train/_annotations.coco.json": build_coco("a.png", categories=_ROBOFLOW_KINDS),
        "valid/_annotations.coco.json": build_coco("b.png", categories=_ROBOFLOW_KINDS),
        "test/_annotations.coco.json": build_coco("c.png", categories=_ROBOFLOW_KINDS),
        "README.roboflow.txt": "3 images",
        **dict.fromkeys(["train/a.png", "valid/b.png", "test/c.png"]),
    },
    "Roboflow VOC": {
        "train/a.xml": build_voc(),
        "valid/b.xml": build_voc("b.png"),
        **dict.fromkeys(["train/a.png", "valid/b.png"]),
    },
    "Roboflow YOLO": {
        "data.yaml": "train: ../train/images\nval: ../valid/images\ntest: ../test/images\n\n"
        "nc: 2\nnames: ['button', 'input-field']\n\nroboflow:\n  version: 1\n",
        "README.dataset.txt": "# Widgets",
        **dict.fromkeys(["train/labels/a.txt", "valid/labels/b.txt"], YOLO),
        **dict.fromkeys(["train/images/a.png", "valid/images/b.png"]),
    },
    "Roboflow Darknet": {
        **dict.fromkeys(["train/_darknet.labels", "valid/_darknet.labels"], NAMES),
        **dict.fromkeys(["train/a.txt", "valid/b.txt"], YOLO),
        **dict.fromkeys(["train/a.png", "valid/b.png"]),
    },
    "CVAT COCO": {
        "annotations/instances_Train.json": build_coco("app/a.png"),
        "annotations/instances_Validation.json": build_coco("app/b.png"),
        **dict.fromkeys(["images/Train/app/a.png", "images/Validation/app/b.png"]),
    },
    "CVAT VOC": {
        "labelmap.txt": "# label:color_rgb:parts:actions\nbackground:0,0,0::\nbutton:1,2,3::\n",
        "Annotations/a.xml": build_voc(),
        "Annotations/app/b.xml": build_voc("app/b.png"),
        "ImageSets/Main/train.txt": "a\n",
        "ImageSets/Main/val.txt": "app/b\n",
        "ImageSets/Main/trainval.txt": "a\napp/b\n",
        "ImageSets/Main/button_val.txt": "a -1\n",
        **dict.fromkeys(["JPEGImages/a.png", "JPEGImages/app/b.png", "SegmentationClass/a.png"]),
    },
    "CVAT YOLO 1.1": {
        "obj.data": "classes = 2\ntrain = data/train.txt\nvalid = data/valid.txt\n"
        "names = data/obj.names\nbackup = backup/\n",
        "obj.names": NAMES,
        "train.txt": "data/obj_train_data/a.png\n",
        "valid.txt": "data/obj_valid_data/b.png\n",
        **dict.fromkeys(["obj_train_data/a.txt", "obj_valid_data/b.txt"], YOLO),
        **dict.fromkeys(["obj_train_data/a.png", "obj_valid_data/b.png"]),
    },
    "CVAT Ultralytics": {
        "data.yaml": f"path: .\nTrain: Train.txt\nValidation: Validation.txt\n{YAML_NAMES}",
        "Train.txt": "data/images/Train/a.png\n",
        "Validation.txt": "data/images/Validation/b.png\n",
        **dict.fromkeys(["labels/Train/a.txt", "labels/Validation/b.txt"], YOLO),
        **dict.fromkeys(["images/Train/a.png", "images/Validation/b.png"]),
    },
    "Ultralytics, from another computer": {
        "ui.yml": "path: D:\\sets\\ui\ntrain: [images\\one]\nval: /old/images/two\ntest:\n"
        + YAML_NAMES,
        **dict.fromkeys(["labels/one/a.txt", "labels/two/b.txt"], YOLO),
        **dict.fromkeys(["images/one/a.png", "images/two/b.png"]),
    },
}

UNSPLIT_DATASETS = {
    "CVAT COCO": {"annotations/instances_default.json": build_coco(), "images/default/a.png": None},
    "CVAT VOC": {
        "Annotations/a.xml": build_voc(),
        "ImageSets/Main/default.txt": "a\n",
        "JPEGImages/a.png": None,
    },
    "Label Studio COCO": {
        "result.json": build_coco("../../label-studio/media/upload/3/0a1b2c3d-a.png"),
        "images/0a1b2c3d-a.png": None,
    },
    "Label Studio COCO, images added": {
        "result.json": build_coco("/data/upload/3/0a1b2c3d-a.png"),
        "images/a.png": None,
    },
    "Label Studio COCO, local files": {
        "result.json": build_coco("/data/local-files/?d=shots%2Fmy%20a.png"),
        "images/my a.png": None,
    },
    "Label Studio YOLO": {
        "classes.txt": NAMES,
        "notes.json": _NOTES,
        "labels/a.txt": YOLO,
        "images/a.png": None,
    },
    "Label Studio YOLO, custom indices": {
        "classes.txt": NAMES,
        "notes.json": _NOTES.replace('"id": 1', '"id": 7'),
        "labels/a.txt": YOLO.replace("\n1", "\n7"),
        "images/a.png": None,
    },
    "labelImg VOC": {"a.xml": build_voc("renamed since.jpg", (0, 0)), "a.PNG": None},
    "labelImg YOLO": {"a.txt": YOLO, "a.png": None, "classes.txt": NAMES},
    "makesense COCO": {"labels_my-project_2025-01-02.json": build_coco(), "shots/a.png": None},
    "makesense VOC": {"labels_my-project/a.xml": build_voc(), "shots/a.png": None},
    "makesense YOLO": {"labels_my-project/a.txt": YOLO, "shots/a.png": None, "labels.txt": NAMES},
    "from a Mac": {
        "é.xml": build_voc("é.png"),
        "e\u0301.png": None,
        **dict.fromkeys([".DS_Store", "._é.xml", "._é.png", "__MACOSX/é.xml"], b"\0\5\x16\7"),
    },
}
