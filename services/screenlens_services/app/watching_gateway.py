"""`serve --watch`: the SDK's directory watch, run against the server's own gateway."""

import logging
import threading
from collections.abc import Sequence
from typing import Any

from screenlens.sdk.bulk_index import IndexResult
from screenlens.sdk.connection import Connection, run_blocking_coroutine
from screenlens.sdk.directory_watch import resolve_directories, watch_directories

log = logging.getLogger(__name__)

_CALL_TIMEOUT_SECONDS = 300
_RESTART_SECONDS = 60


class WatchingGateway:
    """Wraps a gateway, and indexes `directories` in a thread from `load` until `close`.

    The thread calls the gateway directly, so it needs no API key or certificate.

    Args:
        gateway: The gateway, which receives every RPC.
        directories: The directories to watch.
        stop_event: Ends the watch when set, so that it does not compete with draining requests.

    Raises:
        InvalidInput: A path is not a directory.
        NotFound: A directory does not exist.
    """

    def __init__(
        self, gateway: Any, directories: Sequence[str], stop_event: threading.Event
    ) -> None:
        self._gateway, self._stop_event = gateway, stop_event
        self._directories = resolve_directories(directories)
        self._thread = threading.Thread(target=self._watch_until_stopped, name="watch", daemon=True)
        self._result_count = 0
        # It logs each batch of events, including those of a log file in a watched directory.
        logging.getLogger("watchfiles").setLevel(logging.WARNING)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._gateway, name)

    def load(self) -> None:
        """Load the gateway, and start the watch."""
        self._gateway.load()
        self._thread.start()

    def close(self) -> None:
        """Stop the watch after its current file, and close the gateway."""
        self._stop_event.set()
        if self._thread.is_alive():
            self._thread.join()
        self._gateway.close()

    def _watch_until_stopped(self) -> None:
        connection = Connection.from_gateway(
            self._gateway, _CALL_TIMEOUT_SECONDS, self._directories
        )
        while not self._stop_event.is_set():
            try:
                run_blocking_coroutine(
                    watch_directories(
                        connection,
                        self._directories,
                        on_result=self._record_result,
                        on_idle=self._log_idle,
                        stop_event=self._stop_event,
                    )
                )
            except Exception:
                log.exception("--watch failed, and restarts in %d s", _RESTART_SECONDS)
                self._stop_event.wait(_RESTART_SECONDS)

    def _record_result(self, result: IndexResult) -> None:
        if result.error:
            # repr escapes the control characters of a file name.
            log.warning("a watched file is not indexed: %r", str(result.error))
        else:
            self._result_count += 1

    def _log_idle(self) -> None:
        log.info("the watched directories are up to date: %d indexed", self._result_count)
        self._result_count = 0
