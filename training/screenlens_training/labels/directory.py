"""Listing of a dataset's files, and matching of label files to images."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from screenlens.common.errors import InvalidInput, LimitExceeded
from screenlens.common.image_discovery import IMAGE_SUFFIXES, is_ignored_name
from screenlens.common.image_input import format_path
from screenlens_training.labels.splits import SplitName, find_first_split
from screenlens_training.labels.validation_report import LabelError

MAX_FILES = 1_000_000
_LABEL_DIRECTORY_NAMES = {"annotations", "labels"}
_GENERIC_DIRECTORY_NAMES = {*_LABEL_DIRECTORY_NAMES, "images", "jpegimages"}
# Label Studio adds this prefix to the names of uploaded files.
_UPLOAD_PREFIX_PATTERN = re.compile(r"^[0-9a-f]{8}(-|__)")


class DatasetDirectory:
    """Index of a dataset's files, built lazily because a COCO file's paths often need no search."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def list_files(self, *suffixes: str) -> list[Path]:
        """Return the files, at any depth, that have one of the lower-case `suffixes`."""
        return [file for suffix in suffixes for file in self._files_by_suffix.get(suffix, [])]

    @cached_property
    def root(self) -> Path:
        """The directory with the images: `path`, or the parent of an image-free `labels`."""
        if not self.list_files(*IMAGE_SUFFIXES):
            for directory in (self.path, self.path.parent):
                if directory.name.casefold() in _LABEL_DIRECTORY_NAMES:
                    return directory.parent
        return self.path

    @cached_property
    def image_paths(self) -> list[Path]:
        """All images under `root`, sorted."""
        directory = self if self.root == self.path else DatasetDirectory(self.root)
        return sorted(directory.list_files(*IMAGE_SUFFIXES), key=str)

    def get_split(self, file: Path) -> SplitName:
        """Return the split named by a directory between `root` and `file`, or "all"."""
        return find_first_split(file.parts[len(self.root.parts) : -1])

    def has_image(self, stem: str) -> bool:
        """Return whether any image has this file name stem."""
        return ("", normalise_name(stem)) in self._image_index

    def find_image(
        self,
        label_directory: Path,
        split_name: SplitName,
        stem: str = "",
        names: Sequence[str] = (),
    ) -> Path:
        """Find the image that a label file refers to.

        Paths in labels usually come from another machine, so only their last components are used.

        Args:
            label_directory: The label file's directory. Images with similar paths are preferred.
            split_name: The label file's split. Images of other splits are excluded.
            stem: The label file's stem, which is tried first.
            names: Image paths or URLs recorded in the labels.

        Raises:
            LabelError: If no image matches, or two match equally well.
        """
        file_names = [normalise_name(path[-1]) for path in map(split_path, names) if path]
        for directory_names, candidate_stem in _iter_path_candidates(stem, names):
            hint = [
                normalise_name(component)
                for component in (*label_directory.parts, *directory_names)
            ]
            for directory_key in (_find_distinctive_directory(hint), ""):
                matches = self._image_index.get((directory_key, normalise_name(candidate_stem)), [])
                if matches := [
                    image_path
                    for image_path in matches
                    if self._is_split_compatible(image_path, split_name)
                ]:
                    return _select_best_match(matches, set(hint), file_names)
        raise LabelError(f"there is no image {stem or names[0]!r} in {format_path(self.root)}")

    def find_unlabelled_images(self, labelled_paths: Iterable[Path]) -> list[Path]:
        """Return the other images in the directories of `labelled_paths`."""
        labelled = set(labelled_paths)
        directories = {path.parent for path in labelled}
        return [
            path for path in self.image_paths if path not in labelled and path.parent in directories
        ]

    def _is_split_compatible(self, image_path: Path, split_name: SplitName) -> bool:
        """Reject images of another split: `train/1.png` must not replace a missing `val/1.png`."""
        return (
            split_name == "all"
            or split_name not in self._split_names
            or self.get_split(image_path) == split_name
        )

    @cached_property
    def _split_names(self) -> set[SplitName]:
        return set(map(self.get_split, self.image_paths))

    @cached_property
    def _image_index(self) -> dict[tuple[str, str], list[Path]]:
        """Images by (distinctive directory name or "", normalised stem)."""
        index = defaultdict(list)
        for image_path in self.image_paths:
            for directory_key in {_find_distinctive_directory(image_path.parts[:-1]), ""}:
                index[directory_key, normalise_name(image_path.stem)].append(image_path)
        return dict(index)

    @cached_property
    def _files_by_suffix(self) -> dict[str, list[Path]]:
        files = defaultdict(list)
        for count, file in enumerate(_walk_files(self.path)):
            if count == MAX_FILES:
                name = format_path(self.path)
                raise LimitExceeded(f"{name} is over the limit of {MAX_FILES:,} files")
            files[file.suffix.lower()].append(file)
        return files


def normalise_name(name: str) -> str:
    """Case-fold and compose `name`: Windows and macOS ignore case, and macOS stores NFD."""
    return unicodedata.normalize("NFC", name).casefold()


def split_path(path: str) -> list[str]:
    """Split a Windows or POSIX path into its components."""
    return [
        component for component in re.split(r"[\\/]", path.strip()) if component not in ("", ".")
    ]


def has_image_suffix(name: str) -> bool:
    """Return whether `name` ends with an image file extension."""
    return name[name.rfind(".") :].lower() in IMAGE_SUFFIXES


def _walk_files(root_directory: Path) -> Iterator[Path]:
    """Yield the non-hidden files in sorted order, following each symbolic link once."""

    def raise_read_error(error: OSError) -> None:
        raise InvalidInput(f"{format_path(error.filename)} cannot be read: {error.strerror}")

    visited = set()
    for directory_name, subdirectories, names in os.walk(
        root_directory, onerror=raise_read_error, followlinks=True
    ):
        directory = Path(directory_name)
        if (real_path := directory.resolve()) in visited:
            subdirectories.clear()
            continue
        visited.add(real_path)
        subdirectories[:] = sorted(name for name in subdirectories if not is_ignored_name(name))
        files = (directory / name for name in sorted(names) if name[0] != ".")
        yield from filter(os.path.isfile, files)


def _iter_path_candidates(stem: str, names: Sequence[str]) -> Iterator[tuple[list[str], str]]:
    """Yield the image's possible (directory names, stem), most likely first."""
    yield [], stem
    for name in (stem, *names):
        address = unquote(name.rpartition("?d=")[2].partition("?")[0])
        for spelling in (name, address, _UPLOAD_PREFIX_PATTERN.sub("", address.rpartition("/")[2])):
            *directory_names, file_name = split_path(spelling) or [""]
            yield (
                directory_names,
                file_name.rpartition(".")[0] if has_image_suffix(file_name) else file_name,
            )


def _find_distinctive_directory(directory_names: Sequence[str]) -> str:
    """Return the innermost non-generic directory name, which labels and their images share."""
    return next(
        (
            name
            for name in map(normalise_name, directory_names[::-1])
            if name not in _GENERIC_DIRECTORY_NAMES
        ),
        "",
    )


def _select_best_match(
    image_paths: list[Path], directory_hints: set[str], names: list[str]
) -> Path:
    """Return the image whose path best matches the hints and names, or raise on a tie."""
    if len(image_paths) == 1:
        return image_paths[0]

    def get_sort_key(image_path: Path) -> tuple[int, bool, bool]:
        directory_names = set(map(normalise_name, image_path.parts[:-1]))
        # Masks and previews have the same file names, in other directories.
        is_standard_location = directory_names <= directory_hints or bool(
            directory_names & _GENERIC_DIRECTORY_NAMES
        )
        return (
            -len(directory_hints & directory_names),
            not is_standard_location,
            normalise_name(image_path.name) not in names,
        )

    best, second, *_ = sorted(image_paths, key=get_sort_key)
    if get_sort_key(best) == get_sort_key(second):
        raise LabelError(
            f"its image may be {format_path(best)} or {format_path(second)}: rename one"
        )
    return best
