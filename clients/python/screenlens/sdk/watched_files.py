"""Compares successive scans of watched directories, and selects the files to index."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from screenlens.common.errors import NotFound
from screenlens.common.image_discovery import UnreadablePath, find_images
from screenlens.sdk.bulk_index import IndexResult

RETRY_DELAYS_SECONDS = (10, 60, 600)
"""The retries of an unchanged file that failed, since a lock or an I/O error may be temporary."""
_MAX_DEBOUNCE_PERIODS = 5

Signature = tuple[int, ...]
"""A file's size, modification time and change time. Empty if `stat` failed."""


@dataclass(slots=True)
class DirectoryScan:
    """The contents of the watched directories, read between two values of `time.monotonic`."""

    start_time: float
    end_time: float = 0
    signatures: dict[Path, Signature] = field(default_factory=dict)
    unreadable_paths: list[UnreadablePath] = field(default_factory=list)
    missing_directories: set[str] = field(default_factory=set)


def scan_directories(directories: Sequence[str], *, log_skipped: bool) -> DirectoryScan:
    """List the files that `index` would read in `directories`, with their signatures."""
    scan = DirectoryScan(time.monotonic())
    for entry in find_images(directories, log_skipped=log_skipped):
        if isinstance(entry, Path):
            scan.signatures[entry] = _read_signature(entry)
        elif isinstance(entry, str):  # An input that is not a directory is returned unchanged.
            scan.missing_directories.add(entry)
        elif isinstance(entry, UnreadablePath) and not isinstance(entry.error, NotFound):
            scan.unreadable_paths.append(entry)  # NotFound is a directory with no images.
    scan.end_time = time.monotonic()
    return scan


def _read_signature(path: Path) -> Signature:
    try:
        status = path.stat()
    except OSError:
        return ()
    # A rename, or a write that preserves the modification time, alters only the change time.
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


@dataclass(slots=True)
class WatchedFile:
    """The indexing state of one version of a file."""

    path: Path
    signature: Signature
    pending_since: float | None
    """When the file began to need indexing. None if it does not."""
    screen_ids: tuple[str, ...] = ()
    """The screens that the path was last indexed with."""
    is_reported: bool = False
    unreported_failure: IndexResult | None = None
    failure_count: int = 0
    retry_time: float = math.inf

    def record_failure(self, result: IndexResult) -> None:
        """Schedule a retry if any is left. Only the first failure is reported."""
        if not self.failure_count:
            self.unreported_failure = result
        if self.failure_count < len(RETRY_DELAYS_SECONDS):
            self.retry_time = time.monotonic() + RETRY_DELAYS_SECONDS[self.failure_count]
        self.failure_count += 1
        self.pending_since, self.is_reported = None, False


class WatchedFiles:
    """The files of the latest scan, in the order in which `index` reads them.

    Args:
        debounce_seconds: How long a file must be unchanged before it is indexed.
    """

    def __init__(self, debounce_seconds: float) -> None:
        self._debounce_seconds = debounce_seconds
        self._files: dict[Path, WatchedFile] = {}
        self._unreadable_paths: set[str] = set()

    def apply_scan(self, scan: DirectoryScan) -> list[IndexResult]:
        """Mark new and changed files as pending, and forget missing ones.

        Returns:
            The failures to report. That of a file which has since changed or disappeared is
            omitted, because it was read during a write or a rename.
        """
        failures = [
            IndexResult(path, "failed", error=error)
            for path, error in scan.unreadable_paths
            if path not in self._unreadable_paths
        ]
        self._unreadable_paths = {entry.path for entry in scan.unreadable_paths}
        ids_of_missing_files = {
            screen_id
            for path, file in self._files.items()
            if path not in scan.signatures
            for screen_id in file.screen_ids
        }
        files = {}
        for path, signature in scan.signatures.items():
            file = self._files.get(path)
            if file is None or file.signature != signature:
                file = WatchedFile(path, signature, scan.end_time, file.screen_ids if file else ())
            elif file.retry_time <= scan.start_time:
                file.pending_since, file.retry_time = scan.end_time, math.inf
            elif not (file.failure_count or ids_of_missing_files.isdisjoint(file.screen_ids)):
                # Indexing a remaining copy erases the missing path from the screen's locations.
                file.pending_since = scan.end_time
            if file.unreported_failure:
                failures.append(file.unreported_failure)
                file.unreported_failure = None
            files[path] = file
        self._files = files
        return failures

    def has_pending_files(self) -> bool:
        """Return whether any file waits to be indexed."""
        return any(file.pending_since is not None for file in self._files.values())

    def select_batch(self, scan: DirectoryScan) -> list[WatchedFile]:
        """Return the pending files that `scan` shows to be stable, or none during a burst.

        Renames that depend on each other, such as a swap, keep their tags apart only within one
        indexing run. A burst is therefore awaited, for up to `_MAX_DEBOUNCE_PERIODS`.
        """
        ages = [
            (file, scan.start_time - file.pending_since)
            for file in self._files.values()
            if file.pending_since is not None
        ]
        batch = [file for file, age in ages if age >= self._debounce_seconds]
        max_age = _MAX_DEBOUNCE_PERIODS * self._debounce_seconds
        is_due = len(batch) == len(ages) or any(age >= max_age for _, age in ages)
        return batch if is_due else []
