"""Format detection, and reading and validation of one split of a dataset."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from screenlens.common.errors import InvalidInput, LimitExceeded, NotFound
from screenlens.common.image_input import format_path
from screenlens_training.labels import coco, voc, yolo, yolo_classes
from screenlens_training.labels.annotation import RawAnnotation, validate_annotation
from screenlens_training.labels.directory import DatasetDirectory
from screenlens_training.labels.screen import LabelledScreen
from screenlens_training.labels.splits import Split, SplitName, parse_split_name
from screenlens_training.labels.validation_report import LabelError, LabelReport
from screenlens_training.labels.yolo_config import is_config_file

MAX_KINDS = 1_000
_FINDERS = {
    "COCO": coco.find_label_files,
    "Pascal VOC": voc.find_label_files,
    "YOLO": yolo.find_label_files,
}
_READERS = {
    "COCO": coco.read_annotations,
    "Pascal VOC": voc.read_annotations,
    "YOLO": yolo.read_annotations,
}


@dataclass(frozen=True)
class LabelledSet:
    """One validated split of a dataset."""

    screens: list[LabelledScreen]
    format: str
    """COCO, Pascal VOC or YOLO."""
    part: SplitName
    """The split that was read. It differs from the requested one if the dataset lacks that."""
    notes: tuple[str, ...]
    """Warnings for the user about skipped entries and assumptions."""

    @property
    def held_out(self) -> bool:
        """Whether these images are disjoint from the dataset's training split."""
        return self.part in ("val", "test")


def read_labels(path: Path, split: Split = "train") -> list[LabelledScreen]:
    """Return the screens of `read_set`, without its warnings."""
    return read_set(path, split).screens


def read_set(path: Path, split: Split = "train") -> LabelledSet:
    """Read one split of a COCO, Pascal VOC or YOLO dataset, and check every image's header.

    Args:
        path: The dataset's directory, or one of its label or configuration files. If it is
            relative, so are the screens' paths.
        split: The split to read. If the dataset has no such split, the nearest one is read.

    Raises:
        NotFound: If `path` does not exist.
        BadLabels: If labels are invalid. The message lists up to 20 errors.
        InvalidInput: If the format is unknown or ambiguous, or there are no images.
        LimitExceeded: If there are too many files or kinds.
    """
    requested_path, path, report = Path(path), Path(os.path.abspath(path)), LabelReport()  # noqa: PTH100
    if not path.exists():
        raise NotFound(f"{format_path(path)}: no such file or directory")
    directory = DatasetDirectory(path if path.is_dir() else path.parent)
    label_format, files = (
        _detect_directory_format(directory)
        if path.is_dir()
        else _detect_file_format(path, directory)
    )
    split_name, annotations = _READERS[label_format](directory, files, split, report)
    screens = _build_screens(annotations, report)
    report.raise_errors()
    if not screens:
        raise InvalidInput(f"{format_path(path)} lists no images")
    if len(frozenset().union(*{screen.vocabulary for screen in screens})) > MAX_KINDS:
        raise LimitExceeded(f"{format_path(path)} is over the limit of {MAX_KINDS:,} kinds")
    if split_name == "all":  # The directory may itself be one split of a dataset.
        split_name = parse_split_name(directory.path.name)
    if not requested_path.is_absolute():
        screens = [replace(screen, path=Path(os.path.relpath(screen.path))) for screen in screens]
    return LabelledSet(screens, label_format, split_name, report.format_warnings())


def _detect_directory_format(directory: DatasetDirectory) -> tuple[str, list[Path]]:
    """Return the name of the directory's label format, and its label files."""
    matches = [
        (label_format, files)
        for label_format, find in _FINDERS.items()
        if (files := find(directory))
    ]
    if len(matches) > 1:
        examples = " and ".join(
            f"{label_format} ({format_path(files[0])})" for label_format, files in matches
        )
        raise InvalidInput(
            f"{format_path(directory.path)} contains labels in {examples}: "
            "give one of these as the data"
        )
    if matches:
        return matches[0]
    # No file has a valid signature. Select the likeliest format, whose reader reports why.
    text_files = [file for file in directory.list_files(".txt") if directory.has_image(file.stem)]
    if text_files or any(map(is_config_file, directory.list_files(".yaml", ".yml"))):
        return "YOLO", text_files or directory.list_files(".yaml", ".yml")
    for label_format, suffix in (("Pascal VOC", ".xml"), ("COCO", ".json")):
        if files := directory.list_files(suffix):
            return label_format, files
    raise InvalidInput(f"{format_path(directory.path)} contains no COCO, Pascal VOC or YOLO labels")


def _detect_file_format(file: Path, directory: DatasetDirectory) -> tuple[str, list[Path]]:
    """Return the name of the file's label format, and the label files to read."""
    suffix = file.suffix.lower()
    if suffix == ".json" and not is_config_file(file):
        return "COCO", [file]
    if suffix == ".xml":
        return "Pascal VOC", voc.find_label_files(directory) or [file]
    if suffix in yolo_classes.CONFIG_SUFFIXES:
        return "YOLO", [file]
    advice = "unpack it first" if suffix == ".zip" else "give the directory of the labels"
    raise InvalidInput(f"{format_path(file)} is not a COCO, Pascal VOC or YOLO file: {advice}")


def _build_screens(
    annotations: Iterable[RawAnnotation], report: LabelReport
) -> list[LabelledScreen]:
    """Return one screen for each image.

    Label Studio's COCO export repeats an image for each annotator. The last annotation with boxes
    is used, as in its VOC and YOLO exports.
    """
    screens: dict[Path, LabelledScreen] = {}
    label_files: dict[Path, Path] = {}
    for annotation in annotations:
        if not (screen := validate_annotation(annotation, report)):
            continue
        if (
            first_file := label_files.setdefault(screen.path, annotation.location.file)
        ) != annotation.location.file:
            cause = f"{format_path(screen.path)} is also labelled in {format_path(first_file)}"
            report.add_error(annotation.location, LabelError(cause))
        elif screen.path in screens:
            report.add_warning(
                "Repeated entries for one image, of which the last with boxes is used",
                annotation.location,
            )
        if screen.kinds or screen.path not in screens:
            screens[screen.path] = screen
    return list(screens.values())
