"""Reader for COCO JSON."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any

from screenlens.common.image_input import format_path
from screenlens.common.limits import MAX_SCALE, MIN_SCALE
from screenlens_training.labels.annotation import BoxLabel, RawAnnotation
from screenlens_training.labels.directory import DatasetDirectory
from screenlens_training.labels.parsing import (
    MAX_JSON_BYTES,
    format_value,
    parse_kind,
    parse_number,
    read_json,
    read_prefix,
    read_text,
)
from screenlens_training.labels.splits import (
    Split,
    SplitName,
    find_first_split,
    parse_split_name,
    select_split,
)
from screenlens_training.labels.validation_report import FileLocation, LabelError, LabelReport

_REQUIRED_LIST_KEYS = ("images", "annotations", "categories")
_SIGNATURE_PATTERN = re.compile(r'\s*\{.*?"(images|annotations)"\s*:\s*\[', re.DOTALL)
_SEPARATOR_PATTERN = re.compile(r"[\s,:]*")


def find_label_files(directory: DatasetDirectory) -> list[Path]:
    """Return the JSON files that are named for a split or start like COCO."""
    files = [
        file
        for file in directory.list_files(".json")
        if parse_split_name(file.stem) != "all"
        or _SIGNATURE_PATTERN.match(read_prefix(file, 2**18))
    ]
    # COCO's caption and keypoint files describe the same images as the instances file.
    instance_directories = {file.parent for file in files if file.name.startswith("instances")}
    return [
        file
        for file in files
        if file.name.startswith("instances") or file.parent not in instance_directories
    ]


def read_annotations(
    directory: DatasetDirectory, files: list[Path], split: Split, report: LabelReport
) -> tuple[SplitName, Iterator[RawAnnotation]]:
    """Return the name of the split selected for `split`, and its annotations."""
    files_by_split: dict[SplitName, list[Path]] = defaultdict(list)
    for file in files:
        directory_names = file.relative_to(directory.path).parts[:-1]
        files_by_split[
            find_first_split([*directory_names, *re.split(r"[\W_]+", file.stem)])
        ].append(file)
    split_name, selected_files = select_split(files_by_split, split, report, FileLocation)
    return split_name, chain.from_iterable(
        _CocoFileReader(file, directory, split_name, report).read_annotations()
        for file in selected_files
    )


class _CocoFileReader:
    """Parses one COCO file, recording its errors in a report."""

    def __init__(
        self, file: Path, directory: DatasetDirectory, split_name: SplitName, report: LabelReport
    ) -> None:
        self._file, self._directory, self._split_name, self._report = (
            file,
            directory,
            split_name,
            report,
        )
        self._lists: dict[str, list[Any]] = {}

    def read_annotations(self) -> list[RawAnnotation]:
        with self._report.capture_errors(FileLocation(self._file)):
            coco = read_json(self._file)
            for key in _REQUIRED_LIST_KEYS:
                if not isinstance(coco, dict) or not isinstance(coco.get(key), list):
                    raise LabelError(f'it is not COCO JSON: it has no list of "{key}"', 1)
                self._lists[key] = coco[key]
            kinds, annotations = self._parse_categories(), self._parse_images()
            used_ids = self._attach_labels(kinds, annotations)
            vocabulary = frozenset(
                map(kinds.__getitem__, kinds.keys() - (self._find_supercategory_ids() - used_ids))
            )
            # Label Studio writes the stored size, but boxes drawn on the EXIF-rotated image.
            info = coco.get("info")
            is_upright = isinstance(info, dict) and info.get("contributor") == "Label Studio"
            for annotation in annotations.values():
                annotation.vocabulary, annotation.is_upright = vocabulary, is_upright
            return list(annotations.values())
        return []

    def _parse_categories(self) -> dict[str, str]:
        """Return the kind of each category id."""
        kinds: dict[str, str] = {}
        for location, category in self._iter_entries("categories"):
            with self._report.capture_errors(location):
                key = _parse_id(category, "id")
                previous_kind = kinds.get(key)
                kinds[key] = ""  # An invalid name is reported once, not again for each box.
                kinds[key] = parse_kind(_parse_id(category, "name"))
                if previous_kind not in (None, kinds[key]):
                    raise LabelError(f"an earlier category also has the id {format_value(key)}")
        return kinds

    def _find_supercategory_ids(self) -> set[str]:
        """Return ids of parent categories. Roboflow lists the project as the others' parent."""
        categories = [category for _, category in self._iter_entries("categories")]
        parents = {
            format_value(category.get("supercategory"))
            for category in categories
            if category.get("supercategory") != "none"
        }
        return {
            str(category.get("id"))
            for category in categories
            if category.get("supercategory") == "none"
            and format_value(category.get("name")) in parents
        }

    def _parse_images(self) -> dict[str, RawAnnotation]:
        """Return an annotation without boxes for each image id."""
        annotations: dict[str, RawAnnotation] = {}
        file_names: dict[Path, str] = {}
        for location, image in self._iter_entries("images"):
            with self._report.capture_errors(location):
                if (key := _parse_id(image, "id")) in annotations:
                    raise LabelError(f"an earlier image also has the id {format_value(key)}")
                annotation = annotations[key] = RawAnnotation(location)
                width, height = (
                    parse_number(image.get(side) or 0, side) for side in ("width", "height")
                )
                annotation.size = (width, height)
                annotation.style, annotation.source = (
                    _get_string(image, name) for name in ("style", "source")
                )
                annotation.scale = _get_scale(image)
                file_name = _parse_id(image, "file_name")
                annotation.image_path = self._resolve_image_path(file_name)
                if (
                    first_name := file_names.setdefault(annotation.image_path, file_name)
                ) != file_name:
                    raise LabelError(
                        f"its file_name {file_name!r} and the earlier {first_name!r} "
                        f"both resolve to {format_path(annotation.image_path)}"
                    )
        return annotations

    def _resolve_image_path(self, file_name: str) -> Path:
        literal_path = Path(os.path.normpath(self._file.parent / file_name.replace("\\", "/")))
        # Unlike Path.is_file, os.path.isfile does not raise for a name that is too long.
        exists = os.path.isfile(literal_path)  # noqa: PTH113
        if exists and literal_path.is_relative_to(self._directory.path):
            return literal_path
        try:
            # Prefer a copied dataset's images to the originals, which may still exist.
            return self._directory.find_image(
                self._file.parent, self._split_name, names=[file_name]
            )
        except LabelError:
            if exists:
                return literal_path
            raise

    def _attach_labels(
        self, kinds: dict[str, str], annotations: dict[str, RawAnnotation]
    ) -> set[str]:
        """Add each box to its image's annotation, and return the category ids in use."""
        used_ids = set()
        for location, label in self._iter_entries("annotations"):
            try:
                image_id, category_id = (
                    _parse_id(label, "image_id"),
                    _parse_id(label, "category_id"),
                )
                if image_id not in annotations:
                    raise LabelError(
                        f"its image_id {format_value(image_id)} is not among the images"
                    )
                if category_id not in kinds:
                    raise LabelError(
                        f"its category_id {format_value(category_id)} is not among the categories"
                    )
                used_ids.add(category_id)
                if label.get("iscrowd") in (1, "1"):
                    self._report.add_warning("Crowd boxes, skipped", location)
                else:
                    annotations[image_id].labels.append(
                        BoxLabel(location, kinds[category_id], _parse_bbox(label))
                    )
            except LabelError as error:
                self._report.add_error(location, error)
        return used_ids

    def _iter_entries(self, key: str) -> Iterator[tuple[FileLocation, dict[str, Any]]]:
        for index, entry in enumerate(self._lists[key]):
            location = FileLocation(
                self._file, partial(self._get_entry_line, key, index), f"{key}[{index}]"
            )
            if isinstance(entry, dict):
                yield location, entry
            else:
                self._report.add_error(
                    location, LabelError(f"{format_value(entry)} is not an object")
                )

    def _get_entry_line(self, key: str, index: int) -> int:
        return self._entry_lines[key][index]

    @cached_property
    def _entry_lines(self) -> dict[str, list[int]]:
        """The line on which each entry of each top-level list starts."""
        text, decode_value = read_text(self._file, MAX_JSON_BYTES), json.JSONDecoder().raw_decode

        def skip_separators(offset: int) -> int:
            return gap.end() if (gap := _SEPARATOR_PATTERN.match(text, offset)) else offset

        lines: dict[str, list[int]] = {}
        line, counted_offset, position = 1, 0, text.index("{") + 1
        while text[position := skip_separators(position)] != "}":
            key, position = decode_value(text, position)
            if text[position := skip_separators(position)] != "[":
                position = decode_value(text, position)[1]
                continue
            lines[key], position = [], position + 1
            while text[position := skip_separators(position)] != "]":
                line, counted_offset = line + text.count("\n", counted_offset, position), position
                lines[key].append(line)
                position = decode_value(text, position)[1]
            position += 1
        return lines


def _parse_id(entry: dict[str, Any], key: str) -> str:
    """Return an id as a string. Annotation tools mix 1, "1" and 1.0 for the same id."""
    value = entry.get(key)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not isinstance(value, str | int):
        raise LabelError(
            f"its {key} is {format_value(value)}" if key in entry else f"it has no {key}"
        )
    return str(value)


def _get_string(entry: dict[str, Any], key: str) -> str:
    return value if isinstance(value := entry.get(key), str) else ""


def _get_scale(image: dict[str, Any]) -> float:
    """Return the image's `scale`, or 0. COCO has no such field, so other values are ignored."""
    scale = image.get("scale")
    return float(scale) if isinstance(scale, int | float) and MIN_SCALE <= scale <= MAX_SCALE else 0


def _parse_bbox(annotation: dict[str, Any]) -> tuple[float, float, float, float]:
    bbox = annotation.get("bbox")
    if not isinstance(bbox, list) or len(bbox) != 4:
        cause = f"its bbox {format_value(bbox)} is not x, y, width and height"
        raise LabelError(cause if "bbox" in annotation else "it has no bbox")
    x, y, width, height = [parse_number(value, "a value of its bbox") for value in bbox]
    return x, y, x + width, y + height
