"""Keeps a library up to date with directories, by indexing the files that change between scans.

Every write is an ordinary indexing run, so no screen or tag is ever deleted.
"""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial

from screenlens.common import limits
from screenlens.common.errors import (
    Forbidden,
    InvalidInput,
    NotFound,
    Overloaded,
    ScreenlensError,
    Unauthenticated,
    Unavailable,
    Unusable,
)
from screenlens.common.image_input import format_path
from screenlens.common.paths import require_nonempty_paths
from screenlens.sdk.bulk_index import IndexResult
from screenlens.sdk.change_notifier import ChangeNotifier
from screenlens.sdk.connection import Connection
from screenlens.sdk.library_operations import describe_library, index_inputs, upgrade_library
from screenlens.sdk.queries import to_list
from screenlens.sdk.watched_files import DirectoryScan, WatchedFile, WatchedFiles, scan_directories

# The documented name of the SDK's logger.
log = logging.getLogger("screenlens.client")

_ACCESS_ERRORS = (Unauthenticated, Forbidden)
_LIBRARY_ERRORS = (Unavailable, Unusable, Overloaded)
_STOP_POLL_SECONDS = 0.1
_MAX_BACKOFF_SECONDS = 30
_MIN_INTERVAL_SECONDS, _MAX_INTERVAL_SECONDS = 0.01, 86_400
# The pause after a scan, in multiples of its duration, which bounds the load of a large tree.
_ACTIVE_PAUSE_FACTOR, _IDLE_PAUSE_FACTOR = 3, 20


def resolve_directories(
    directories: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
) -> list[str]:
    """Return the absolute paths of the directories to watch, with links unresolved.

    Raises:
        InvalidInput: There is no directory, or a path is empty or is a file.
        NotFound: A directory does not exist.
    """
    paths = [directories] if isinstance(directories, str | os.PathLike) else [*directories]
    if not paths:
        raise InvalidInput("directories must contain at least one directory")
    for path in paths:
        require_nonempty_paths(directory=path)
        if not os.path.exists(path):  # noqa: PTH110
            raise NotFound(f"{format_path(path)}: no such directory")
        if not os.path.isdir(path):  # noqa: PTH112
            raise InvalidInput(f"{format_path(path)}: only a directory can be watched")
    return [os.path.abspath(path) for path in paths]  # noqa: PTH100


async def watch_directories(
    connection: Connection,
    directories: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    *,
    tags: str | Iterable[str] = (),
    text: bool = True,
    on_result: Callable[[IndexResult], object] | None = None,
    on_idle: Callable[[], object] | None = None,
    stop_event: threading.Event | None = None,
    debounce_seconds: float = limits.DEFAULT_DEBOUNCE_SECONDS,
    poll_seconds: float = limits.DEFAULT_POLL_SECONDS,
) -> None:
    """Index `directories` and their changes until stopped. `Client.watch` documents it."""
    limits.require_tags(tag_list := to_list(tags))
    for name, value in ("debounce_seconds", debounce_seconds), ("poll_seconds", poll_seconds):
        limits.require_between(name, value, _MIN_INTERVAL_SECONDS, _MAX_INTERVAL_SECONDS)
    paths = await connection.run_blocking(partial(resolve_directories, directories))
    stop_event = stop_event or threading.Event()
    report_result = on_result or (lambda _: None)
    indexer = _BatchIndexer(connection, tag_list, text, report_result, stop_event)
    files = WatchedFiles(debounce_seconds)
    scan: DirectoryScan | None = None
    is_idle = False
    notifier = ChangeNotifier(paths)
    try:
        while not stop_event.is_set():
            notifier.has_changes.clear()
            known_missing = scan.missing_directories if scan else set()
            scan = await connection.run_blocking(
                partial(scan_directories, paths, log_skipped=scan is None)
            )
            for directory in scan.missing_directories - known_missing:
                log.warning("%r is missing: its screens are kept, and it is awaited", directory)
            for failure in await connection.run_blocking(partial(files.apply_scan, scan)):
                is_idle = False
                report_result(failure)
            if batch := files.select_batch(scan):
                is_idle = False
                await indexer.index_batch(batch)
                continue
            was_idle, is_idle = is_idle, not files.has_pending_files()
            if is_idle and not was_idle and on_idle:
                on_idle()
            scan_seconds = scan.end_time - scan.start_time
            min_pause = max(debounce_seconds / 2, _ACTIVE_PAUSE_FACTOR * scan_seconds)
            await _sleep_until_set(connection, min_pause, stop_event)
            if is_idle:
                pause = max(poll_seconds, _IDLE_PAUSE_FACTOR * scan_seconds) - min_pause
                await _sleep_until_set(connection, pause, stop_event, notifier.has_changes)
    finally:
        await connection.run_blocking(notifier.close)


async def _sleep_until_set(
    connection: Connection, timeout_seconds: float, *events: threading.Event
) -> None:
    deadline = time.monotonic() + timeout_seconds
    while not any(event.is_set() for event in events) and (left := deadline - time.monotonic()) > 0:
        await connection.sleep(min(left, _STOP_POLL_SECONDS))


class _RunAborted(Exception):
    """Ends an indexing run from its callback. A `__cause__` is the exception of `on_result`."""


class _BatchIndexer:
    """Indexes batches of files, and tells a file's failure from the library's."""

    def __init__(
        self,
        connection: Connection,
        tags: Sequence[str],
        text: bool,
        on_result: Callable[[IndexResult], object],
        stop_event: threading.Event,
    ) -> None:
        self._connection, self._tags, self._text = connection, tags, text
        self._on_result, self._stop_event = on_result, stop_event
        self._backoff_seconds = 0.0
        self._last_error_message = ""

    async def index_batch(self, batch: Sequence[WatchedFile]) -> None:
        """Index `batch` in one run, and back off if the library fails.

        An interrupted run leaves its files pending, because only the end of a run reconciles
        their paths and tags.

        Raises:
            Forbidden: The API key cannot write.
            Unauthenticated: The API key is missing or unknown.
        """
        try:
            await upgrade_library(self._connection, lambda *_: self._abort_if_stopped())
            await self._index_files(batch)
        except _RunAborted as abort:
            if abort.__cause__:
                raise abort.__cause__ from None
        except _ACCESS_ERRORS:
            raise
        except ScreenlensError as error:
            if str(error) != self._last_error_message:
                log.warning("indexing is paused, and will be retried: %s", error)
            self._last_error_message = str(error)
            self._backoff_seconds = min(2 * self._backoff_seconds or 0.5, _MAX_BACKOFF_SECONDS)
            await _sleep_until_set(self._connection, self._backoff_seconds, self._stop_event)
        else:
            self._backoff_seconds, self._last_error_message = 0, ""

    async def _index_files(self, batch: Sequence[WatchedFile]) -> None:
        remaining_files = iter(batch)

        def record_next_result(result: IndexResult, _total: int) -> None:
            self._record_result(next(remaining_files), result)
            self._abort_if_stopped()

        paths = [file.path for file in batch]
        try:
            await index_inputs(self._connection, paths, self._tags, self._text, record_next_result)
        except (_RunAborted, *_ACCESS_ERRORS, *_LIBRARY_ERRORS):
            raise
        except Exception as error:
            # A timeout or an internal error. Results are ordered, so the next file caused it,
            # provided that the library still responds. That file must not block the others.
            if (file := next(remaining_files, None)) is None:
                raise
            with suppress(NotFound):
                await describe_library(self._connection)
            name = format_path(file.path)
            error_class = type(error) if isinstance(error, ScreenlensError) else ScreenlensError
            file.record_failure(IndexResult(name, "failed", error=error_class(f"{name}: {error}")))
        else:
            for file in batch:
                file.pending_since = None

    def _record_result(self, file: WatchedFile, result: IndexResult) -> None:
        if isinstance(result.error, _LIBRARY_ERRORS):
            raise result.error
        if result.error:
            file.record_failure(result)
            return
        file.screen_ids, file.failure_count = result.page_ids or (result.id,), 0
        if not file.is_reported or result.outcome != "known":
            file.is_reported = True
            try:
                self._on_result(result)
            except Exception as error:
                raise _RunAborted from error

    def _abort_if_stopped(self) -> None:
        if self._stop_event.is_set():
            raise _RunAborted
