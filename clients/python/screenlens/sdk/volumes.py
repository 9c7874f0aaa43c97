"""Distinguishes a deleted file from one that is on another machine or an unmounted drive.

A volume is `HOST/MOUNT`: digests of this machine's name and of a file system's mount point.
"""

import hashlib
import os
import re
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Literal

from screenlens.common.image_discovery import INDEXED_SUFFIXES
from screenlens.common.image_input import format_path
from screenlens.common.limits import MAX_IMAGE_BYTES

FileStatus = Literal["present", "changed", "gone", "unknown"]
_ESCAPED_BYTE = re.compile(rb"\\x([89a-f][0-9a-f])")


class Volumes:
    """The volumes of this machine, for the duration of one indexing run or search.

    Args:
        indexed_sources: The paths that the user has just passed to `index`.
        is_shared: Whether other machines may write to the library. If not, another host name is
            probably this machine's earlier name, as in a container.
        allowed_directories: If not empty, paths outside these directories are never accessed, and
            paths inside them belong to this machine whatever host name recorded them.
    """

    def __init__(
        self,
        indexed_sources: Collection[str] = (),
        *,
        is_shared: bool,
        allowed_directories: Collection[str] = (),
    ) -> None:
        import socket  # Deferred, to keep it out of the start-up of the CLI.

        self._host = _compute_digest(socket.gethostname().partition(".")[0].lower())
        self._is_shared = is_shared
        self._allowed_directories = allowed_directories
        self._indexed_drives = {os.path.splitdrive(source)[0] for source in indexed_sources}
        self._checked_suffixes = INDEXED_SUFFIXES.union(map(_get_suffix, indexed_sources))
        self._find_mount_point = cache(_find_mount_point)

    def get_volume(self, source: str) -> str:
        """Return the volume of the file at the absolute path `source`."""
        return self._get_directory_volume(_parse_source(source).parent)

    def get_status(
        self, source: str, volume: str, digest: bytes | None, other_sources: Collection[str]
    ) -> FileStatus:
        """Check whether the file at a recorded path still exists.

        Args:
            source: The path.
            volume: Its recorded volume, or "" if it has none.
            digest: If given, a file with another SHA-256 is "changed".
            other_sources: The other paths of the same screen, used where `volume` is unknown.

        Returns:
            "present", "changed", "gone", or "unknown" if this machine cannot reach the file's
            volume, or if the library is shared and `source` has no image suffix.
        """
        if self._allowed_directories and not self._is_allowed_path(source):
            return "unknown"
        if volume and not volume.startswith(f"{self._host}/"):
            if self._is_shared and not self._allowed_directories:
                return "unknown"
            volume = ""
        drive = os.path.splitdrive(source)[0]
        # Opening a UNC path sends the user's credentials to its host, which another client chose.
        is_foreign_share = len(drive) > len("C:") and drive not in self._indexed_drives
        if is_foreign_share or not Path(source).is_absolute():
            return "unknown"
        # A shared library's other writers choose the paths, and see which records are erased.
        if self._is_shared and _get_suffix(source) not in self._checked_suffixes:
            return "unknown"
        try:
            path = _parse_source(source)
            if _is_existing_path(path):
                return _compare_content(path, digest)
            directory = next(filter(Path.is_dir, path.parents), None)
            if directory is None:
                return "unknown"
            if volume:
                is_reachable = self._get_directory_volume(directory) == volume
            else:
                is_reachable = self._is_probably_reachable(path, directory, other_sources)
        except (OSError, ValueError):
            return "unknown"
        return "gone" if is_reachable else "unknown"

    def _is_allowed_path(self, source: str) -> bool:
        path = Path(source)
        return ".." not in path.parts and any(
            path.is_relative_to(format_path(directory)) for directory in self._allowed_directories
        )

    def _get_directory_volume(self, directory: Path) -> str:
        return f"{self._host}/{_compute_digest(self._find_mount_point(directory))}"

    def _is_probably_reachable(
        self, path: Path, directory: Path, other_sources: Collection[str]
    ) -> bool:
        """Infer whether a missing `path` was on a mounted volume, from its existing `directory`."""
        if any(directory.iterdir()):
            if directory == path.parent:
                return True
        else:
            # Either an unused mount point, or a directory whose files have all been moved.
            directory = directory.parent
        # The root and its children, such as /home and /mnt, hold other users' and drives' files.
        return len(directory.parents) > 1 and any(
            Path(source).is_relative_to(directory)
            and (not self._allowed_directories or self._is_allowed_path(source))
            and _is_existing_path(_parse_source(source))
            and self.get_volume(source) == self._get_directory_volume(directory)
            for source in other_sources
        )


def _get_suffix(source: str) -> str:
    return Path(source).suffix.lower()


def _parse_source(source: str) -> Path:
    """Undo `format_path`, which escapes the bytes of a POSIX name that are not UTF-8."""
    if os.name == "nt" or os.path.lexists(source):
        return Path(source)
    name = _ESCAPED_BYTE.sub(lambda match: bytes.fromhex(match[1].decode()), source.encode())
    return Path(os.fsdecode(name))


def _is_existing_path(path: Path) -> bool:
    """Unlike `os.path.lexists`, raise OSError if a permission or I/O error hides the answer."""
    try:
        path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def _compare_content(path: Path, digest: bytes | None) -> FileStatus:
    if not path.is_file():
        return "unknown"  # Such as a link to an unmounted drive.
    if digest is None:
        return "present"
    if not 0 < path.stat().st_size <= MAX_IMAGE_BYTES:
        return "changed"  # No indexed file has this size. Files in /proc report 0, and may block.
    with path.open("rb") as file:
        return "present" if hashlib.file_digest(file, "sha256").digest() == digest else "changed"


def _find_mount_point(directory: Path) -> str:
    resolved = Path(os.path.realpath(directory))
    return str(next(filter(os.path.ismount, (resolved, *resolved.parents)), resolved.anchor))


def _compute_digest(name: str) -> str:
    return hashlib.sha256(os.fsencode(name)).hexdigest()[:16]
