"""Readers for the YOLO configuration files that name the classes and list each split's images."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from screenlens_training.labels.directory import split_path
from screenlens_training.labels.parsing import (
    format_value,
    parse_kind,
    parse_number,
    read_json,
    read_lines,
    read_prefix,
    read_text,
)
from screenlens_training.labels.splits import SplitName, parse_split_name
from screenlens_training.labels.validation_report import FileLocation, LabelError

MAX_YAML_BYTES = 2**20
_YAML_SUFFIXES = (".yaml", ".yml")
_CLASS_LIST_FILE_NAMES = ("classes.txt", "labels.txt", "notes.json")


@dataclass
class YoloConfig:
    """The class names and split entries of one configuration file."""

    file: Path
    names: dict[int, str] = field(default_factory=dict)
    split_entries: list[tuple[SplitName, FileLocation, str]] = field(default_factory=list)
    """(split, location, path). The path is a directory of images or a file that lists images."""
    base_path: str = ""
    has_key_points: bool = False

    def resolve_path(self, entry: str, extra_directory: Path | None = None) -> Path | None:
        """Return the longest suffix of the path `entry` that exists, because datasets get moved.

        Suffixes are resolved against this file's directory and `extra_directory`. Returns None if
        none exists.
        """
        config_directory, components = self.file.parent, split_path(entry)
        base, entry = self.base_path.replace("\\", "/"), entry.replace("\\", "/")
        literal_path = config_directory / base / entry
        is_relative = not (entry.startswith(("/", "..")) or base.startswith("/"))
        suffixes = [
            components[start:] for start in range(len(components)) if ".." not in components[start:]
        ]
        candidates = [
            *([literal_path] if is_relative else []),
            *(
                directory.joinpath(*suffix)
                for suffix in suffixes
                for directory in (config_directory, extra_directory)
                if directory
            ),
            literal_path,
        ]
        existing = (path for path in candidates if os.path.exists(path))  # noqa: PTH110
        return next((Path(os.path.normpath(path)) for path in existing), None)


def is_config_file(file: Path) -> bool:
    """Return whether `file` is a YOLO dataset configuration or class list."""
    suffix = file.suffix.lower()
    if suffix in _YAML_SUFFIXES:
        return bool(
            re.search(r"""(^|[\r{,])\s*["']?names["']? *:""", read_prefix(file, 2**16), re.M)
        )
    return file.name.lower() in (*_CLASS_LIST_FILE_NAMES, "obj.data") or suffix in (
        ".names",
        ".labels",
    )


def read_config(file: Path) -> YoloConfig:
    """Parse an Ultralytics YAML, Darknet .data, Label Studio notes.json or class list file."""
    suffix = file.suffix.lower()
    if suffix in _YAML_SUFFIXES:
        return _read_yaml_config(file)
    if suffix == ".data":
        return _read_darknet_config(file)
    return YoloConfig(
        file, _read_label_studio_notes(file) if suffix == ".json" else _read_class_list(file)
    )


def parse_class_index(value: object) -> int:
    """Convert `value` to a non-negative integer, or raise `LabelError`."""
    if (result := parse_number(value, "the class")) < 0 or not result.is_integer():
        raise LabelError(
            f"the class is {format_value(value)}, and must be a whole number from 0 up"
        )
    return int(result)


def _read_class_list(file: Path) -> dict[int, str]:
    names = {}
    for index, (line, name) in enumerate(read_lines(file)):
        if line != index + 1:
            raise LabelError("a blank line makes the class indices ambiguous: remove it", index + 1)
        names[index] = _parse_kind_at_line(name, line)
    return names


def _read_label_studio_notes(file: Path) -> dict[int, str]:
    """Read Label Studio's notes.json, in which classes may have arbitrary indices."""
    try:
        categories = read_json(file)["categories"]
        return {
            parse_class_index(category["id"]): parse_kind(category["name"])
            for category in categories
        }
    except (KeyError, TypeError):
        return {}  # An unrelated file with the same name.


def _read_darknet_config(file: Path) -> YoloConfig:
    config = YoloConfig(file)
    for line, text in read_lines(file):
        key, _, value = map(str.strip, text.partition("="))
        if value and key.isalpha() and (split_name := parse_split_name(key)) != "all":
            config.split_entries.append((split_name, FileLocation(file, line), value))
    return config


def _read_yaml_config(file: Path) -> YoloConfig:
    try:
        # Nodes have line numbers, and keep a kind named `no` or `on` as a string.
        root = yaml.compose(read_text(file, MAX_YAML_BYTES), yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 0
        raise LabelError(f"it is not YAML: {error.problem}", line) from None
    except yaml.YAMLError:
        raise LabelError("it is not YAML: it contains a control character") from None
    except RecursionError:
        raise LabelError("it is nested too deeply") from None
    if not isinstance(root, yaml.MappingNode):
        raise LabelError("it has no `names` of classes", 1)
    config = YoloConfig(file)
    for key, value in ((_get_scalar(key), value) for key, value in root.value):
        if value.tag.endswith(":null"):
            continue
        if key == "names":
            config.names = dict(_iter_class_names(value))
        elif key == "path":
            config.base_path = _get_scalar(value)
        elif key == "kpt_shape":
            config.has_key_points = True
        elif (split_name := parse_split_name(key)) != "all":
            for node in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                config.split_entries.append(
                    (split_name, FileLocation(file, _get_line_number(node)), _get_scalar(node))
                )
    return config


def _iter_class_names(node: yaml.Node) -> Iterator[tuple[int, str]]:
    if isinstance(node, yaml.ScalarNode):
        raise LabelError(
            "`names` must be a list, or a map from class numbers", _get_line_number(node)
        )
    for index, item in enumerate(node.value):
        key, name = item if isinstance(node, yaml.MappingNode) else (None, item)
        if key and not re.fullmatch(r"[0-9]{1,9}", _get_scalar(key)):
            raise LabelError(
                f"{format_value(key.value)} is not a class number", _get_line_number(key)
            )
        yield (
            int(key.value) if key else index,
            _parse_kind_at_line(_get_scalar(name), _get_line_number(name)),
        )


def _parse_kind_at_line(name: str, line: int) -> str:
    try:
        return parse_kind(name)
    except LabelError as error:
        raise LabelError(str(error), line) from None


def _get_scalar(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise LabelError("expected a single value, got a list or a map", _get_line_number(node))
    return str(node.value)


def _get_line_number(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1
