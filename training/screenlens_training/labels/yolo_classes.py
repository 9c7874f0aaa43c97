"""Mapping of YOLO class indices to kinds."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from screenlens.common.image_input import format_path
from screenlens_training.labels.directory import DatasetDirectory
from screenlens_training.labels.validation_report import BadLabels, FileLocation, LabelReport
from screenlens_training.labels.yolo_config import YoloConfig, is_config_file, read_config

CONFIG_SUFFIXES = (".yaml", ".yml", ".data", ".names", ".labels", ".json", ".txt")
_MAX_PARENT_LEVELS = 2


class YoloClassMap(NamedTuple):
    """The kind of each class index, and the file that declares them."""

    file: Path
    names: dict[int, str]
    kinds: frozenset[str]
    has_key_points: bool


class YoloClassResolver:
    """Finds the class list of each label directory. Each export or tool may add its own list."""

    def __init__(
        self, directory: DatasetDirectory, requested_file: Path, report: LabelReport
    ) -> None:
        self._directory, self._report = directory, report
        self._class_maps: dict[Path, YoloClassMap] = {}
        self.configs = (
            self._read_configs([requested_file]) if self._is_class_list(requested_file) else []
        )
        self._requested_configs = [config for config in self.configs if config.names]
        if not self._requested_configs or not self._requested_configs[0].split_entries:
            self.configs = self._read_configs(
                list(filter(self._is_class_list, directory.list_files(*CONFIG_SUFFIXES)))
            )
        report.raise_errors()
        self._configs_by_directory = defaultdict(list)
        for config in self.configs:
            self._configs_by_directory[config.file.parent].append(config)
        for configs in self._configs_by_directory.values():
            if (
                len(
                    dataset_configs := [
                        config for config in configs if _is_yaml(config) and config.split_entries
                    ]
                )
                > 1
            ):
                first, second = (format_path(config.file) for config in dataset_configs[:2])
                raise BadLabels(
                    f"{first} and {second} both describe the dataset: give one as the data"
                )

    def get_class_map(self, label_directory: Path) -> YoloClassMap:
        """Return the class map for the label files in `label_directory`.

        Raises:
            BadLabels: If no class list applies, or two conflict.
        """
        if label_directory not in self._class_maps:
            configs = (
                self._requested_configs
                or self._find_ancestor_configs(label_directory)
                or self._find_fallback_configs()
            )
            if not configs:
                self._report.raise_errors()
            self._class_maps[label_directory] = _merge_class_lists(configs, label_directory)
        return self._class_maps[label_directory]

    def _find_ancestor_configs(self, label_directory: Path) -> list[YoloConfig]:
        configs = (
            config
            for directory in (label_directory, *label_directory.parents)
            for config in self._configs_by_directory.get(directory, [])
        )
        return [config for config in configs if config.names]

    def _find_fallback_configs(self) -> list[YoloConfig]:
        """Find class lists anywhere in the dataset, or above it if it is a single split."""
        configs = [config for config in self.configs if config.names]
        for directory in self._directory.path.parents[:_MAX_PARENT_LEVELS]:
            if not configs:
                files = [file for file in sorted(directory.glob("[!.]*")) if file.is_file()]
                configs = [
                    config
                    for config in self._read_configs(list(filter(is_config_file, files)))
                    if config.names
                ]
        return configs

    def _is_class_list(self, file: Path) -> bool:
        return is_config_file(file) and not (
            file.name == "labels.txt" and self._directory.has_image(file.stem)
        )

    def _read_configs(self, files: list[Path]) -> list[YoloConfig]:
        configs = []
        for file in files:
            with self._report.capture_errors(FileLocation(file)):
                configs.append(read_config(file))
        return configs


def _is_yaml(config: YoloConfig) -> bool:
    return config.file.suffix.lower() != ".data"


def _merge_class_lists(configs: list[YoloConfig], label_directory: Path) -> YoloClassMap:
    """Return the longest class list, after checking that the others agree with it."""
    if not configs:
        raise BadLabels(
            f"{format_path(label_directory)}: nothing names the classes of these YOLO labels: "
            "add a classes.txt with one name on each line, class 0 first"
        )
    # Label Studio's classes.txt repeats the names in notes.json without their indices.
    indexed_names = [
        sorted(config.names.values()) for config in configs if config.file.suffix == ".json"
    ]
    configs = [
        config
        for config in configs
        if config.file.suffix != ".txt" or sorted(config.names.values()) not in indexed_names
    ]
    longest = max(configs, key=lambda config: len(config.names))
    for other in configs:
        for index, name in other.names.items():
            if longest.names.get(index) != name:
                raise BadLabels(
                    f"{format_path(other.file)} and {format_path(longest.file)} differ on class "
                    f"{index} ({name!r}): give the right one as the data, or delete the other"
                )
    has_key_points = any(config.has_key_points for config in configs)
    return YoloClassMap(
        longest.file, longest.names, frozenset(longest.names.values()), has_key_points
    )
