"""Renders COCO, VOC and YOLO annotations, in the layouts that CVAT and Label Studio import."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any, NamedTuple
from xml.etree import ElementTree

from screenlens.v1.common_pb2 import Element
from screenlens.v1.gateway_pb2 import DetectResponse

# XML cannot hold these, even escaped.
_INVALID_XML_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class ExportedScreen(NamedTuple):
    """An exported image, and its detections in that image's pixels."""

    name: PurePosixPath
    """The image's file name."""
    detections: DetectResponse


ExportFiles = Iterator[tuple[str, str]]
"""Pairs of a path relative to the export directory and the file's text."""


class ExportFormat(NamedTuple):
    """The directory layout and the renderer of one annotation format."""

    image_directory: str
    """Relative to the export directory."""
    render_files: Callable[[Sequence[ExportedScreen], Sequence[str]], ExportFiles]
    """Renders the annotation files from the screens and the ordered element kinds."""
    list_aliases: Callable[[Sequence[ExportedScreen]], ExportFiles] = lambda _: iter(())
    """Yields (alias path, original path) for each file that must exist at two paths."""


def _render_coco(screens: Sequence[ExportedScreen], kinds: Sequence[str]) -> ExportFiles:
    ids = {kind: number for number, kind in enumerate(kinds, 1)}
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for image_id, (name, detections) in enumerate(screens, 1):
        size = {"width": detections.width, "height": detections.height}
        images.append({"id": image_id, "file_name": str(name), **size, "style": detections.style})
        for element in detections.elements:
            left, top, right, bottom = _get_edges(element)
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": image_id,
                    "category_id": ids[element.kind],
                    "bbox": [round(value, 2) for value in (left, top, right - left, bottom - top)],
                    "area": round((right - left) * (bottom - top), 2),
                    "segmentation": [],
                    "iscrowd": 0,
                    "score": round(element.score, 4),
                    "attributes": {"text": element.text} if element.text else {},
                }
            )
    categories = [{"id": ids[kind], "name": kind, "supercategory": ""} for kind in kinds]
    # One entry per line, so that the line number of a validation error identifies the entry.
    arrays = (
        f'"{key}": [\n' + ",\n".join(map(json.dumps, entries)) + "\n]"
        for key, entries in [
            ("images", images),
            ("annotations", annotations),
            ("categories", categories),
        ]
    )
    header = '{"info": {"description": "Detected by Screenlens"},\n"licenses": [],\n'
    yield "annotations/instances_default.json", header + ",\n".join(arrays) + "}\n"


def _render_voc(screens: Sequence[ExportedScreen], kinds: Sequence[str]) -> ExportFiles:
    for name, detections in screens:
        root = _build_xml_element("annotation", folder="JPEGImages", filename=name)
        root.append(
            _build_xml_element("size", width=detections.width, height=detections.height, depth=3)
        )
        for element in detections.elements:
            label = _build_xml_element(
                "object", name=element.kind, pose="Unspecified", truncated=0, difficult=0
            )
            left, top, right, bottom = map(round, _get_edges(element))
            # Many readers accept only integers, and rounding must not give a divider zero size.
            left, top = min(left, detections.width - 1), min(top, detections.height - 1)
            right, bottom = max(right, left + 1), max(bottom, top + 1)
            label.append(_build_xml_element("bndbox", xmin=left, ymin=top, xmax=right, ymax=bottom))
            attributes = ElementTree.SubElement(label, "attributes")
            attributes.append(
                _build_xml_element("attribute", name="score", value=f"{element.score:.4f}")
            )
            if element.text:
                attributes.append(_build_xml_element("attribute", name="text", value=element.text))
            root.append(label)
        ElementTree.indent(root)
        yield f"Annotations/{name.stem}.xml", ElementTree.tostring(root, "unicode") + "\n"
    yield "ImageSets/Main/default.txt", "".join(f"{name.stem}\n" for name, _ in screens)
    yield "labelmap.txt", "".join(f"{kind}:::\n" for kind in ["background", *kinds])


def _render_yolo(screens: Sequence[ExportedScreen], kinds: Sequence[str]) -> ExportFiles:
    class_indices = {kind: index for index, kind in enumerate(kinds)}
    for name, detections in screens:
        lines = []
        for element in detections.elements:
            left, top, right, bottom = _get_edges(element)
            x, y = (left + right) / 2 / detections.width, (top + bottom) / 2 / detections.height
            width, height = (right - left) / detections.width, (bottom - top) / detections.height
            lines.append(
                f"{class_indices[element.kind]} {x:.6f} {y:.6f} {width:.6f} {height:.6f}\n"
            )
        yield f"labels/train/{name.stem}.txt", "".join(lines)
    # labelImg reads the class names from the labels' directory.
    yield "labels/train/classes.txt", "".join(f"{kind}\n" for kind in kinds)
    # A JSON string is also a valid YAML string.
    names = (f"  {class_indices[kind]}: {json.dumps(kind, ensure_ascii=False)}\n" for kind in kinds)
    yield "data.yaml", f"train: images/train\nnames:\n{''.join(names)}"


def _list_label_studio_aliases(screens: Sequence[ExportedScreen]) -> ExportFiles:
    """Label Studio's importer reads no subdirectory, and CVAT's needs one for each split."""
    yield "classes.txt", "labels/train/classes.txt"
    for name, _ in screens:
        yield f"images/{name}", f"images/train/{name}"
        yield f"labels/{name.stem}.txt", f"labels/train/{name.stem}.txt"


def _get_edges(element: Element) -> tuple[float, float, float, float]:
    return element.box.left, element.box.top, element.box.right, element.box.bottom


def _build_xml_element(tag: str, /, **children: object) -> ElementTree.Element:
    parent = ElementTree.Element(tag)
    for name, value in children.items():
        ElementTree.SubElement(parent, name).text = _INVALID_XML_CHARACTER.sub("\ufffd", str(value))
    return parent


FORMATS = {
    "coco": ExportFormat("images/default", _render_coco),
    "voc": ExportFormat("JPEGImages", _render_voc),
    "yolo": ExportFormat("images/train", _render_yolo, _list_label_studio_aliases),
}
