"""Expands input directories into the image files that they contain."""

import errno
import logging
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from screenlens.common.errors import InvalidInput, NotFound, ScreenlensError
from screenlens.common.image_input import ImageLike, format_path

# The documented name of the SDK's logger.
log = logging.getLogger("screenlens.client")

IMAGE_SUFFIXES = frozenset(
    ".png .apng .jpg .jpeg .jpe .jfif .webp .gif .bmp .tif .tiff .heic .heif .hif .avif".split()  # noqa: SIM905
)
INDEXED_SUFFIXES = IMAGE_SUFFIXES | {".pdf", ".svg", ".svgz"}
_UNSUPPORTED_SUFFIXES = frozenset(
    """
    .psd .psb .ai .eps .indd .xd .fig .sketch .xcf .kra .ora .cdr .afdesign .afphoto .pxd .pxm
    .procreate .penpot .bmpr .rp .graffle .drawio .excalidraw .vsdx .emf .wmf
    .jxl .jp2 .j2k .jxr .wdp .ico .icns .tga .exr .hdr .dds .qoi .pcx .pbm .pgm .ppm .pnm .xwd
    .dng .cr2 .cr3 .nef .arw .raf .orf .rw2
    """.split()  # noqa: SIM905
)
_SYSTEM_DIRECTORY_NAME = re.compile(
    r"""
    @eaDir | \#recycle | \#snapshot | @sharesnap | @sharebin          # Synology
    | @Recycle | @Recently-Snapshot | @__thumb | @Transcode           # QNAP
    | ~snapshot | ~snapsht                                            # NetApp
    | \$RECYCLE\.BIN | System\ Volume\ Information                    # Windows
    | (?-i:RECYCLER | RECYCLED)  # In lower case, these are common names in Android projects.
    | __MACOSX | Network\ Trash\ Folder                               # macOS
    | lost\+found                                                     # Linux
    """,
    re.IGNORECASE | re.VERBOSE,
)
_PLACEHOLDER_SUFFIX = ".icloud"
_MAX_LOGGED_PATHS = 3


class UnreadablePath(NamedTuple):
    """A directory or directory entry that could not be read."""

    path: str
    error: ScreenlensError


def is_ignored_name(name: str) -> bool:
    """Return whether `name` is hidden, or is a recycle bin, snapshot or thumbnail directory."""
    return name.startswith(".") or bool(_SYSTEM_DIRECTORY_NAME.fullmatch(name))


def find_images(
    inputs: Iterable[ImageLike], *, log_skipped: bool = True
) -> "list[ImageLike | UnreadablePath]":
    """Replace each directory in `inputs` with its image files, at any depth, sorted by name.

    If `log_skipped` is true, logs a warning with the count of skipped iCloud placeholders, and
    another with the count of skipped images and design files in unsupported formats.

    Returns:
        The inputs, with an `UnreadablePath` for each unreadable entry and imageless directory.
    """
    results: list[ImageLike | UnreadablePath] = []
    placeholders: list[Path] = []
    unsupported_files: list[Path] = []
    for source in inputs:
        if not (isinstance(source, str | os.PathLike) and os.path.isdir(source)):  # noqa: PTH112
            results.append(source)
            continue
        previous_count = len(results)
        for path in _walk_directory(Path(source)):
            if isinstance(path, UnreadablePath):
                results.append(path)
            elif _is_placeholder(path.name):
                placeholders.append(path.with_name(path.stem[1:]))
            elif path.suffix.lower() in INDEXED_SUFFIXES:
                results.append(path)
            elif path.suffix.lower() in _UNSUPPORTED_SUFFIXES:
                unsupported_files.append(path)
        if len(results) == previous_count:
            name = format_path(source)
            results.append(
                UnreadablePath(name, NotFound(f"{name}: the directory contains no images"))
            )
    if log_skipped:
        _log_skipped_files(placeholders, "not downloaded from iCloud")
        _log_skipped_files(unsupported_files, "unsupported format")
    return results


def _walk_directory(root: Path) -> Iterator[Path | UnreadablePath]:
    """Yield files depth first, following links. An error affects only its own entry."""
    visited_directories: set[str] = set()
    stack: list[Path | os.DirEntry[str]] = [root]
    while stack:
        entry = stack.pop()
        path = Path(entry)
        try:
            if entry.is_dir():
                if (real_path := os.path.realpath(path)) not in visited_directories:
                    visited_directories.add(real_path)
                    stack += reversed(_list_directory(path))
            elif entry.is_file() or not path.exists():  # Reading a dangling link reports it.
                yield path
        except OSError as error:
            if error.errno in (errno.ELOOP, errno.ENOTDIR) and entry.is_symlink():
                yield path  # Also dangling.
            else:
                name = format_path(path)
                yield UnreadablePath(
                    name, InvalidInput(f"{name}: it cannot be read: {error.strerror}")
                )


def _list_directory(directory: Path) -> list[os.DirEntry[str]]:
    with os.scandir(directory) as entries:
        return sorted(
            (
                entry
                for entry in entries
                if not is_ignored_name(entry.name) or _is_placeholder(entry.name)
            ),
            key=lambda entry: os.path.normcase(entry.name),
        )


def _is_placeholder(name: str) -> bool:
    """iCloud Drive replaces an evicted `a.png` with `.a.png.icloud`. `._*` is AppleDouble."""
    if not name.endswith(_PLACEHOLDER_SUFFIX) or not name.startswith(".") or name.startswith("._"):
        return False
    suffix = Path(name[1:].removesuffix(_PLACEHOLDER_SUFFIX)).suffix.lower()
    return suffix in INDEXED_SUFFIXES or suffix in _UNSUPPORTED_SUFFIXES


def _log_skipped_files(paths: list[Path], reason: str) -> None:
    if not paths:
        return
    # repr escapes control characters, which a terminal would interpret.
    examples = ", ".join(repr(path.as_posix()) for path in paths[:_MAX_LOGGED_PATHS])
    if len(paths) > _MAX_LOGGED_PATHS:
        examples += f" and {len(paths) - _MAX_LOGGED_PATHS:,} more"
    noun = "file" if len(paths) == 1 else "files"
    log.warning("%s %s skipped (%s): %s", f"{len(paths):,}", noun, reason, examples)
