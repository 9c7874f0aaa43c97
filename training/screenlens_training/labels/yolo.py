"""Reader for YOLO text labels, in the Darknet and Ultralytics directory layouts."""

import filecmp
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from screenlens.common.image_input import format_path
from screenlens_training.labels.annotation import BoxLabel, RawAnnotation
from screenlens_training.labels.directory import DatasetDirectory, has_image_suffix
from screenlens_training.labels.parsing import parse_number, read_lines, read_prefix
from screenlens_training.labels.splits import Split, SplitName, select_split
from screenlens_training.labels.validation_report import (
    BadLabels,
    FileLocation,
    LabelError,
    LabelReport,
)
from screenlens_training.labels.yolo_classes import YoloClassMap, YoloClassResolver
from screenlens_training.labels.yolo_config import YoloConfig, parse_class_index

_SIGNATURE_PATTERN = re.compile(r"\s*\d+(\.0*)?([ \t]+-?[\d.,][\d.,eE+-]*){4}")


class _ImageLabelPair(NamedTuple):
    """An image and its label file. Either may be None; `image_error` explains a missing image."""

    image_path: Path | None
    label_path: Path | None
    image_error: str = ""

    def get_location(self) -> FileLocation:
        return FileLocation(self.label_path or self.image_path or Path())


def find_label_files(directory: DatasetDirectory) -> list[Path]:
    """Return the first YOLO label file, if any. One is enough to identify the format."""
    return next(([file] for file in directory.list_files(".txt") if _has_boxes(file)), [])


def read_annotations(
    directory: DatasetDirectory, files: list[Path], split: Split, report: LabelReport
) -> tuple[SplitName, Iterable[RawAnnotation]]:
    """Return the name of the split selected for `split`, and its annotations."""
    resolver = YoloClassResolver(directory, files[0], report)
    pairs = _find_pairs(directory, {config.file for config in resolver.configs})
    pairs_by_split = _read_split_lists(resolver.configs, pairs, report)
    listed = {pair for split_pairs in pairs_by_split.values() for pair in split_pairs}
    config_directories = {config.file.parent for config in resolver.configs if config.split_entries}
    listed_files = {pair.label_path for pair in listed}
    for pair in pairs:
        if pair in listed or (pair.label_path and _is_alias(pair.label_path, listed_files)):
            continue
        file = pair.get_location().file
        if config_directories.isdisjoint(file.parents) or not listed:
            pairs_by_split[directory.get_split(file)].append(pair)
        elif pair.label_path:
            report.add_warning(
                "Label files of images that are not listed, skipped", FileLocation(file)
            )
    report.raise_errors()
    split_name, selected_pairs = select_split(
        pairs_by_split, split, report, _ImageLabelPair.get_location
    )
    # An image with no label file uses the class list of the split's other images.
    if (
        default_label_path := next(
            (pair.label_path for pair in selected_pairs if pair.label_path), None
        )
    ) is None:
        raise BadLabels(
            f"{format_path(directory.path)}: no image of the split has a YOLO label file"
        )
    return split_name, (
        _read_annotation(
            pair, resolver.get_class_map((pair.label_path or default_label_path).parent)
        )
        for pair in selected_pairs
    )


def _is_alias(file: Path, listed_files: set[Path | None]) -> bool:
    """Detect `labels/a.txt`, the copy of `labels/train/a.txt` that we export for Label Studio."""
    original = file.parent / "train" / file.name
    with suppress(OSError):
        return original in listed_files and filecmp.cmp(file, original, shallow=False)
    return False


def _has_boxes(file: Path) -> bool:
    return bool(_SIGNATURE_PATTERN.match(read_prefix(file, 1024)))


def _find_pairs(directory: DatasetDirectory, excluded_files: set[Path]) -> list[_ImageLabelPair]:
    pairs = []
    for file in directory.list_files(".txt"):
        if file in excluded_files or _is_image_list(file):
            continue
        try:
            pairs.append(
                _ImageLabelPair(
                    directory.find_image(file.parent, directory.get_split(file), file.stem), file
                )
            )
        except LabelError as error:
            if _has_boxes(file):
                pairs.append(_ImageLabelPair(None, file, str(error)))
    unlabelled = directory.find_unlabelled_images(
        pair.image_path for pair in pairs if pair.image_path
    )
    return [*pairs, *(_ImageLabelPair(image_path, None) for image_path in unlabelled)]


def _is_image_list(file: Path) -> bool:
    """Distinguish an image list `train.txt` from the labels of an image named `train`."""
    return file.stem.isalpha() and has_image_suffix(
        read_prefix(file, 1024).partition("\n")[0].strip()
    )


def _read_split_lists(
    configs: list[YoloConfig], pairs: list[_ImageLabelPair], report: LabelReport
) -> dict[SplitName, list[_ImageLabelPair]]:
    """Return the pairs that `configs` list for each split, and adjacent labels with no image."""
    pairs_by_image, orphans = defaultdict(list), defaultdict(list)
    for pair in pairs:
        if pair.image_path:
            pairs_by_image[pair.image_path].append(pair)
        elif pair.label_path:
            orphans[pair.label_path.parent].append(pair)
    pairs_by_split: dict[SplitName, list[_ImageLabelPair]] = defaultdict(list)
    for config in configs:
        for split_name, location, entry in config.split_entries:
            if path := config.resolve_path(entry):
                for image_path in _iter_listed_images(path, config, split_name, report):
                    pairs_by_split[split_name] += pairs_by_image.get(image_path) or [
                        _ImageLabelPair(image_path, _find_label_file(image_path))
                    ]
            elif split_name == "train":
                report.add_error(location, LabelError(f"there is no directory or list {entry!r}"))
            else:
                # Roboflow declares all three splits, even if the dataset has fewer.
                report.add_warning("Splits that are declared but missing", location)
    for split_pairs in pairs_by_split.values():
        for directory in dict.fromkeys(
            [pair.label_path.parent for pair in split_pairs if pair.label_path]
        ):
            split_pairs += orphans.get(directory, [])
    return pairs_by_split


def _iter_listed_images(
    path: Path, config: YoloConfig, split_name: SplitName, report: LabelReport
) -> Iterator[Path]:
    if path.is_dir():
        yield from DatasetDirectory(path).image_paths
        return
    with report.capture_errors(FileLocation(path)):
        for line, text in read_lines(path):
            if image_path := config.resolve_path(text, path.parent):
                yield image_path
            elif split_name != "test":
                report.add_error(
                    FileLocation(path, line), LabelError(f"there is no image {text!r}")
                )


def _find_label_file(image_path: Path) -> Path | None:
    """Find the labels of an image outside the config's directory, by Ultralytics' rule."""
    sibling_path = image_path.with_suffix(".txt")
    labels_path = Path("/labels/".join(sibling_path.as_posix().rsplit("/images/", 1)))
    return next((file for file in (labels_path, sibling_path) if file.is_file()), None)


def _read_annotation(pair: _ImageLabelPair, classes: YoloClassMap) -> RawAnnotation:
    annotation = RawAnnotation(
        pair.get_location(), pair.image_path, vocabulary=classes.kinds, is_normalised=True
    )
    if pair.image_error:
        annotation.errors.append((annotation.location, LabelError(pair.image_error)))
    if pair.label_path is None:
        annotation.has_label_file = False
        return annotation
    try:
        lines = read_lines(pair.label_path)
    except LabelError as error:
        annotation.errors.append((annotation.location, error))
        return annotation
    for line, text in lines:
        location = FileLocation(pair.label_path, line)
        try:
            if fields := text.partition("#")[0].split():
                annotation.labels.append(_parse_label(location, fields, classes))
        except LabelError as error:
            annotation.errors.append((location, error))
    return annotation


def _parse_label(location: FileLocation, fields: list[str], classes: YoloClassMap) -> BoxLabel:
    """Parse a box line, or a polygon line into its bounding box, in normalised coordinates."""
    if len(fields) < 5:
        raise LabelError(f"it has {len(fields)} of the 5 values: class, x, y, width and height")
    if (index := parse_class_index(fields[0])) not in classes.names:
        class_range = f"{min(classes.names)} to {max(classes.names)}"
        raise LabelError(
            f"class {index} is not in {format_path(classes.file)}, which has {class_range}"
        )
    # An unpaired last value is a confidence or a track id.
    count = 4 if classes.has_key_points else (len(fields) - 1) // 2 * 2
    values = [parse_number(field, "a value") for field in fields[1 : count + 1]]
    if max(values) > 2:
        raise LabelError(f"{max(values):g} is not a fraction of the image's size, from 0 to 1")
    if count == 4:
        x, y, width, height = values
        box = (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    else:
        box = (min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2]))
    return BoxLabel(location, classes.names[index], box)
