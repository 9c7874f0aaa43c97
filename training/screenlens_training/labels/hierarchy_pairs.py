"""Loading of screenshots with their view hierarchies, and their validation split."""

import gzip
import hashlib
import io
import json
import logging
import os
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from screenlens.common.errors import InvalidInput, LimitExceeded, NotFound
from screenlens.common.image_discovery import IMAGE_SUFFIXES
from screenlens.common.image_input import format_path
from screenlens_services.hierarchy import (
    MAX_BYTES,
    Hierarchy,
    InvalidDumpError,
    UnknownDumpFormatError,
    hierarchy_from_json,
    read_hierarchy,
)
from screenlens_services.hierarchy.json_reader import parse_json
from screenlens_training.labels.directory import DatasetDirectory, normalise_name
from screenlens_training.labels.image_header import read_header
from screenlens_training.labels.splits import find_first_split, parse_split_name
from screenlens_training.labels.validation_report import FileLocation, LabelError, LabelReport

log = logging.getLogger(__name__)

_DUMP_SUFFIXES = (".xml", ".uix", ".json")
_MANIFEST_NAMES = ("train.jsonl", "train.jsonl.gz", "val.jsonl", "val.jsonl.gz")
_FILE_NAME_PATTERN = re.compile("[^\0\ud800-\udc7f\udd00-\udfff]+")
_VALIDATION_SPLITS = ("val", "test")
_VALIDATION_HASH_MODULUS = 5


@dataclass(frozen=True)
class ScreenshotHierarchyPair:
    """A screenshot, its size after EXIF rotation, its view hierarchy and its split."""

    image_path: Path
    hierarchy: Hierarchy
    width: int
    height: int
    is_validation: bool


def read_pairs(path: Path) -> list[ScreenshotHierarchyPair]:
    """Read screenshots and hierarchies. If none is marked for validation, a fifth are selected.

    Args:
        path: A directory of screenshots and dumps with matching names; or a JSON Lines manifest of
            `{file, tree}` rows, or the directory of train.jsonl and val.jsonl.

    Raises:
        NotFound: If `path` does not exist.
        InvalidInput: If a file is invalid, or there are no pairs.
    """
    if not os.path.exists(path):  # noqa: PTH110
        raise NotFound(f"{format_path(path)}: no such file or directory")
    report = LabelReport()
    if manifests := _find_manifests(path):
        pairs = [pair for file in manifests for pair in _iter_manifest_pairs(file, report)]
    else:
        pairs = list(_iter_directory_pairs(DatasetDirectory(path), report))
    report.raise_errors()
    for note in report.format_warnings():
        log.warning("%s", note)
    if not pairs:
        raise InvalidInput(
            f"{format_path(path)} has no screenshot with a dump: put login.xml or login.json "
            "beside login.png, or list them in train.jsonl"
        )
    return pairs if any(pair.is_validation for pair in pairs) else _assign_validation_split(pairs)


def _find_manifests(path: Path) -> list[Path]:
    if not path.is_dir():
        if not normalise_name(path.name).endswith((".jsonl", ".jsonl.gz")):
            raise InvalidInput(
                f"{format_path(path)} is not a directory, a .jsonl or a .jsonl.gz file"
            )
        return [path]
    # In this order, an uncompressed manifest takes precedence over its .gz original.
    files = sorted(
        (file for file in path.glob("*") if normalise_name(file.name) in _MANIFEST_NAMES),
        reverse=True,
    )
    return sorted({normalise_name(file.name).partition(".")[0]: file for file in files}.values())


def _iter_manifest_pairs(file: Path, report: LabelReport) -> Iterator[ScreenshotHierarchyPair]:
    is_validation = parse_split_name(file.name.partition(".")[0]) in _VALIDATION_SPLITS
    with report.capture_errors(FileLocation(file)):
        for line, text in _iter_lines(file):
            with (
                report.capture_errors(FileLocation(file, line)),
                _convert_to_label_error(include_line_number=False),
            ):
                match parse_json(text):
                    case {"file": str(name), "tree": tree, **rest} if _FILE_NAME_PATTERN.fullmatch(
                        name
                    ):
                        image_path = file.parent / name.replace("\\", "/")
                        width, height, _ = read_header(image_path)
                        hierarchy = hierarchy_from_json(tree, width, height)
                        if isinstance(package := rest.get("package"), str) and package:
                            hierarchy = replace(hierarchy, package=package)
                        yield ScreenshotHierarchyPair(
                            image_path, hierarchy, width, height, is_validation
                        )
                    case _:
                        raise LabelError(
                            'the row needs a "file", which is an image path, and a "tree"'
                        )


def _iter_lines(file: Path) -> Iterator[tuple[int, str]]:
    """Stream the non-blank lines with their numbers. A manifest may not fit in memory."""
    try:
        with gzip.open(file) if normalise_name(file.suffix) == ".gz" else file.open("rb") as data:
            encoding = json.detect_encoding(data.read(4))
            data.seek(0)
            lines = iter(partial(io.TextIOWrapper(data, encoding).readline, MAX_BYTES + 1), "")
            for line, text in enumerate(lines, 1):
                if len(text) > MAX_BYTES:
                    raise LabelError(f"the row is over the limit of {MAX_BYTES // 2**20} MiB", line)
                if text.strip():
                    yield line, text.rstrip()
    except UnicodeError:
        raise LabelError("it is not UTF-8 or UTF-16 text: save it as UTF-8") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise LabelError("the compressed file is damaged or truncated") from None
    except OSError as error:
        raise LabelError(f"it cannot be read: {error.strerror}") from None


def _iter_directory_pairs(
    directory: DatasetDirectory, report: LabelReport
) -> Iterator[ScreenshotHierarchyPair]:
    dumps = defaultdict(list)
    for file in directory.list_files(*_DUMP_SUFFIXES):
        dumps[file.parent, normalise_name(file.stem)].append(file)
    for image_path in sorted(directory.list_files(*IMAGE_SUFFIXES)):
        stem = normalise_name(image_path.stem)
        droidbot_stem = re.sub("^screen_", "state_", stem)
        files = dumps.get((image_path.parent, stem)) or dumps.get(
            (image_path.parent, droidbot_stem)
        )
        if not files:
            report.add_warning("Images with no dump, skipped", FileLocation(image_path))
            continue
        with report.capture_errors(FileLocation(image_path)):
            width, height, _ = read_header(image_path)
            # On a case-sensitive file system, Home.png and home.png each have their own dump.
            files = [file for file in files if file.stem == image_path.stem] or files
            if hierarchy := _read_first_dump(files, width, height, report):
                split_name = find_first_split(
                    [directory.get_split(image_path), directory.path.absolute().name]
                )
                yield ScreenshotHierarchyPair(
                    image_path, hierarchy, width, height, split_name in _VALIDATION_SPLITS
                )


def _read_first_dump(
    files: list[Path], width: int, height: int, report: LabelReport
) -> Hierarchy | None:
    """Read the first of `files` that is a dump. Others may be labels or notes of the same name."""
    for file in files:
        with (
            report.capture_errors(FileLocation(file)),
            _convert_to_label_error(include_line_number=True),
        ):
            try:
                with file.open("rb") as stream:
                    return read_hierarchy(stream.read(MAX_BYTES + 1), width, height)
            except UnknownDumpFormatError:
                if file == files[-1]:
                    raise
    return None


@contextmanager
def _convert_to_label_error(*, include_line_number: bool) -> Iterator[None]:
    try:
        yield
    except InvalidDumpError as error:
        raise LabelError(error.cause, error.line if include_line_number else 0) from None
    except LimitExceeded as error:
        raise LabelError(str(error)) from None
    except OSError as error:
        raise LabelError(f"it cannot be read: {error.strerror}") from None


def _assign_validation_split(pairs: list[ScreenshotHierarchyPair]) -> list[ScreenshotHierarchyPair]:
    """Split by app, as its screens are similar, or by file name if that leaves a split empty."""
    names = [normalise_name(pair.image_path.stem) for pair in pairs]
    apps = [pair.hierarchy.package or name for pair, name in zip(pairs, names, strict=True)]
    flags = list(map(_is_validation_name, apps))
    if len(set(flags)) == 1 and apps != names:
        log.warning("Too few apps to split by app, so screens are split by file name")
        flags = list(map(_is_validation_name, names))
    return [
        replace(pair, is_validation=is_validation)
        for pair, is_validation in zip(pairs, flags, strict=True)
    ]


def _is_validation_name(name: str) -> bool:
    digest = hashlib.sha256(name.encode(errors="backslashreplace")).digest()
    return int.from_bytes(digest) % _VALIDATION_HASH_MODULUS == 0
