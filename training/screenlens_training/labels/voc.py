"""Reader for Pascal VOC XML."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from screenlens.common.xml_parsing import XmlParser, XmlSyntaxError
from screenlens_training.labels.annotation import BoxLabel, RawAnnotation
from screenlens_training.labels.directory import (
    DatasetDirectory,
    has_image_suffix,
    normalise_name,
    split_path,
)
from screenlens_training.labels.parsing import (
    parse_kind,
    parse_number,
    read_lines,
    read_prefix,
    read_text,
)
from screenlens_training.labels.splits import Split, SplitName, parse_split_name, select_split
from screenlens_training.labels.validation_report import FileLocation, LabelError, LabelReport

MAX_DEPTH = 32
_SIGNATURE_PATTERN = re.compile(r"<annotation[\s>/]|<!DOCTYPE\s+annotation")


def find_label_files(directory: DatasetDirectory) -> list[Path]:
    """Return all XML files of directories that have a VOC file, so corrupt ones are reported."""
    files = directory.list_files(".xml")
    label_directories: set[Path] = set()
    for file in files:
        if file.parent not in label_directories and _SIGNATURE_PATTERN.search(
            read_prefix(file, 4096)
        ):
            label_directories.add(file.parent)
    return [file for file in files if file.parent in label_directories]


def read_annotations(
    directory: DatasetDirectory, files: list[Path], split: Split, report: LabelReport
) -> tuple[SplitName, Iterable[RawAnnotation]]:
    """Return the name of the split selected for `split`, and its annotations."""
    annotations = [_read_annotation(file, directory) for file in files]
    unlabelled = directory.find_unlabelled_images(
        annotation.image_path for annotation in annotations if annotation.image_path
    )
    annotations += [
        RawAnnotation(FileLocation(image_path), image_path, has_label_file=False)
        for image_path in unlabelled
    ]
    root_directory = (
        directory if directory.root == directory.path else DatasetDirectory(directory.root)
    )
    used_kinds = {label.kind for annotation in annotations for label in annotation.labels}
    vocabulary = frozenset(used_kinds | _read_declared_kinds(root_directory, report))
    listed_splits = _read_split_lists(root_directory, annotations, report)
    annotations_by_split: dict[SplitName, list[RawAnnotation]] = defaultdict(list)
    for annotation in annotations:
        annotation.vocabulary = vocabulary
        for split_name in listed_splits.get(annotation) or [
            directory.get_split(annotation.location.file)
        ]:
            annotations_by_split[split_name].append(annotation)
    return select_split(annotations_by_split, split, report, lambda annotation: annotation.location)


def _read_annotation(file: Path, directory: DatasetDirectory) -> RawAnnotation:
    annotation = RawAnnotation(FileLocation(file))
    names: list[str] = []
    try:
        if (root := _parse_xml(file)) is not None:
            names += filter(None, (root.findtext(tag) for tag in ("filename", "path")))
            _read_objects(root, annotation)
            _read_size(root, annotation)
    except LabelError as error:
        annotation.errors.append((FileLocation(file), error))
        return annotation
    try:
        # The XML file's stem has priority: <filename> is stale after images are renamed.
        annotation.image_path = directory.find_image(
            file.parent, directory.get_split(file), file.stem, names
        )
    except LabelError as error:
        location = FileLocation(
            file, 0 if root is None else partial(_find_element_line, file, "filename")
        )
        annotation.errors.append((location, error))
    return annotation


def _parse_xml(file: Path) -> ElementTree.Element | None:
    """Return the <annotation> element, or None for an empty file. Entities are rejected."""
    text = read_text(file)
    if not text.strip():
        return None
    if "<!ENTITY" in text:
        line = text.count("\n", 0, text.index("<!ENTITY")) + 1
        raise LabelError("it declares an XML entity, which labels never need", line)

    def reject_entity(_name: str) -> None:
        raise LabelError("it is not well-formed XML: undefined entity", parser.line)

    builder = ElementTree.TreeBuilder()
    parser = XmlParser(
        builder.start,
        builder.end,
        on_text=builder.data,
        on_skipped_entity=reject_entity,
        namespace_separator="}",
    )
    try:
        parser.parse(text)
    except XmlSyntaxError as error:
        raise LabelError(f"it is not well-formed XML: {error.reason}", error.line) from None
    root = builder.close()
    level = [root]
    for _ in range(MAX_DEPTH):
        level = [child for element in level for child in element]
    if level:
        raise LabelError("it is nested too deeply")
    if root.tag != "annotation":
        raise LabelError("it is not Pascal VOC, whose outermost element is <annotation>", 1)
    return root


def _read_size(root: ElementTree.Element, annotation: RawAnnotation) -> None:
    file = annotation.location.file
    annotation.location = FileLocation(file, partial(_find_element_line, file, "size"))
    try:
        width, height = (
            parse_number(root.findtext(f"size/{side}", "").strip() or 0, f"<{side}>")
            for side in ("width", "height")
        )
        annotation.size = (width, height)
    except LabelError as error:
        annotation.errors.append((annotation.location, error))


def _read_objects(root: ElementTree.Element, annotation: RawAnnotation) -> None:
    file = annotation.location.file
    for index, element in enumerate(root.findall("object")):
        location, edges = FileLocation(file, partial(_find_element_line, file, "object", index)), []
        try:
            kind = parse_kind(element.findtext("name", ""))
            if (box := element.find("bndbox")) is None:
                raise LabelError("the object has no <bndbox>")
            for tag in ("xmin", "ymin", "xmax", "ymax"):
                if (text := box.findtext(tag)) is None:
                    raise LabelError(f"the object has no <{tag}>")
                try:
                    edges.append(parse_number(text, f"<{tag}>"))
                except LabelError:
                    location = FileLocation(
                        file, partial(_find_element_line, file, "object", index, tag)
                    )
                    raise
            left, top, right, bottom = edges
            annotation.labels.append(BoxLabel(location, kind, (left, top, right, bottom)))
        except LabelError as error:
            annotation.errors.append((location, error))


def _find_element_line(file: Path, tag: str, index: int = 0, inner_tag: str = "") -> int:
    """Return the line of the root's `index`th `tag` child, or of `inner_tag` in its <bndbox>."""
    open_tags: list[str] = []
    lines: list[int] = []

    def handle_start_tag(name: str, _: object) -> None:
        open_tags.append(name)
        if open_tags[1:] == [tag]:
            lines.append(parser.line)
        elif open_tags[1:] == [tag, "bndbox", inner_tag]:
            lines[-1] = parser.line

    parser = XmlParser(handle_start_tag, lambda _: open_tags.pop())
    parser.parse(read_text(file))
    return lines[index] if index < len(lines) else 0


def _read_declared_kinds(directory: DatasetDirectory, report: LabelReport) -> set[str]:
    """Read the kinds in CVAT's `labelmap.txt`, whose lines are `name:colour:parts:actions`."""
    kinds = set()
    for file in (file for file in directory.list_files(".txt") if file.name == "labelmap.txt"):
        with report.capture_errors(FileLocation(file)):
            for line, text in read_lines(file):
                if not text.startswith("#"):
                    with report.capture_errors(FileLocation(file, line)):
                        kinds.add(parse_kind(text.rsplit(":", 3)[0]))
    return kinds - {"background"}


def _read_split_lists(
    directory: DatasetDirectory, annotations: list[RawAnnotation], report: LabelReport
) -> dict[RawAnnotation, set[SplitName]]:
    """Return each annotation's splits according to lists such as `ImageSets/Main/train.txt`."""
    by_name = defaultdict(list)
    for annotation in annotations:
        by_name[normalise_name(annotation.location.file.stem)].append(annotation)
    listed_splits: dict[RawAnnotation, set[SplitName]] = defaultdict(set)
    for file in directory.list_files(".txt"):
        if (
            file.parts[-3:-1] != ("ImageSets", "Main")
            or (split_name := parse_split_name(file.stem)) == "all"
        ):
            continue
        if file.stem == "trainval" and file.with_stem("train").exists():
            continue
        with report.capture_errors(FileLocation(file)):
            for line, text in read_lines(file):
                name = normalise_name("/".join(split_path(text)))
                if has_image_suffix(name) and name.rpartition("/")[2] not in by_name:
                    name = name.rpartition(".")[0]
                matches = [
                    annotation
                    for annotation in by_name.get(name.rpartition("/")[2], [])
                    if annotation.location.file.is_relative_to(file.parents[2])
                    and normalise_name(
                        annotation.location.file.with_suffix("").as_posix()
                    ).endswith(name)
                ]
                if not matches and split_name != "test":
                    report.add_error(
                        FileLocation(file, line), LabelError(f"there is no image {text!r}")
                    )
                # A shorter path is the closer match: `a` means `a.xml`, not `more/a.xml`.
                for annotation in sorted(
                    matches, key=lambda annotation: len(annotation.location.file.parts)
                )[:1]:
                    listed_splits[annotation].add(split_name)
    return listed_splits
