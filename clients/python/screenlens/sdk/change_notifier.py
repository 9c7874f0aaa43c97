"""Receives file system events, which tell a directory watch when to scan."""

import logging
import os
import threading
from collections.abc import Sequence
from pathlib import Path

from screenlens.common.image_discovery import INDEXED_SUFFIXES, is_ignored_name

# The documented name of the SDK's logger.
log = logging.getLogger("screenlens.client")

_ROOT_CHECK_MILLISECONDS = 500
_RESUBSCRIBE_SECONDS = 60
_JOIN_TIMEOUT_SECONDS = 5


class ChangeNotifier:
    """Sets `has_changes` from a background thread when images under `directories` may have changed.

    Events are only a hint: network shares send none, and the kernel drops them in a burst.
    """

    def __init__(self, directories: Sequence[str]) -> None:
        self.has_changes = threading.Event()
        self._directories = directories
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._receive_events, name="events", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Stop the thread. It is abandoned if an unresponsive mount blocks it."""
        self._closed.set()
        self._thread.join(_JOIN_TIMEOUT_SECONDS)

    def _receive_events(self) -> None:
        has_warned = False
        while not self._closed.is_set():
            roots = self._identify_roots()
            try:
                if roots:
                    self._subscribe(roots)
                else:
                    self._closed.wait(_ROOT_CHECK_MILLISECONDS / 1000)
            except (OSError, RuntimeError, ValueError) as error:
                # Such as inotify's watch limit, or a file name that is not UTF-8.
                self.has_changes.set()
                if roots == self._identify_roots():
                    if not has_warned:
                        log.warning("file system events failed, so changes are polled: %r", error)
                    has_warned = True
                    self._closed.wait(_RESUBSCRIBE_SECONDS)

    def _subscribe(self, roots: dict[Path, tuple[int, int]]) -> None:
        """Receive events until the notifier is closed, or a root is moved, replaced or mounted."""
        import watchfiles

        batches = watchfiles.watch(
            *roots,
            watch_filter=None,
            debounce=_ROOT_CHECK_MILLISECONDS,
            stop_event=self._closed,
            rust_timeout=_ROOT_CHECK_MILLISECONDS,
            yield_on_timeout=True,
            force_polling=False,
            ignore_permission_denied=True,
        )
        for batch_index, changes in enumerate(batches):
            is_outdated = roots != self._identify_roots()
            # The first batch stands for the changes that preceded the subscription.
            if (
                batch_index == 0
                or is_outdated
                or any(_can_affect_images(Path(path), [*roots]) for _, path in changes)
            ):
                self.has_changes.set()
            if is_outdated:
                return

    def _identify_roots(self) -> dict[Path, tuple[int, int]]:
        """Return each existing directory's device and inode by real path, which events use."""
        roots = {}
        for directory in self._directories:
            try:
                path = Path(directory).resolve()
                status = path.stat()
            except (OSError, RuntimeError):  # A link loop is a RuntimeError before Python 3.13.
                continue
            roots[path] = status.st_dev, status.st_ino
        return roots


def _can_affect_images(path: Path, roots: Sequence[Path]) -> bool:
    """Return False for ignored paths, and for other files, such as a library's database."""
    if all(
        any(map(is_ignored_name, path.relative_to(root).parts))
        for root in roots
        if path.is_relative_to(root)
    ):
        return False
    return path.suffix.lower() in INDEXED_SUFFIXES or not os.path.isfile(path)  # noqa: PTH113
