"""Runs a server in the foreground: start-up, signal handling and shutdown."""

import logging
import os
import signal
import sys
import threading

from screenlens.common.errors import Unavailable
from screenlens_services.imaging.worker_pool import abort_slow_jobs
from screenlens_services.serving.server import GRACE_SECONDS, Server

log = logging.getLogger(__name__)

_OPEN_FILE_LIMIT = 10_240  # macOS's OPEN_MAX.
_FORCED_EXIT_SECONDS = GRACE_SECONDS - 0.5


def run_until_stopped(server: Server, stop_event: threading.Event) -> None:
    """Load `server` and serve until SIGINT or SIGTERM, then stop it within `GRACE_SECONDS`.

    The signals set `stop_event`, which background work may share.
    """
    _raise_open_file_limit()
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda *_: stop_event.set())
    try:
        if _load_with_retry(server, stop_event):
            log.info("ready on %s", server.address)
            if server.url:
                log.info("the page is at %s", server.url)
        # On Windows a wait with no timeout cannot be interrupted.
        while not stop_event.wait(0.2):
            pass
        log.info("stopping")
    finally:
        timer = threading.Timer(_FORCED_EXIT_SECONDS, _kill_process)
        timer.daemon = True
        timer.start()
        with abort_slow_jobs():
            server.stop()


def _kill_process() -> None:
    """End work that ignores cancellation. An acknowledged write is already on disk."""
    log.warning("exiting with calls still running after %g s", _FORCED_EXIT_SECONDS)
    os._exit(0)


def _raise_open_file_limit() -> None:
    """Raise the soft limit. Idle connections would exhaust 256 or 1,024 before any is evicted."""
    if sys.platform != "win32":
        import resource

        soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft_limit < _OPEN_FILE_LIMIT:
            limit = min(hard_limit, _OPEN_FILE_LIMIT) if hard_limit >= 0 else _OPEN_FILE_LIMIT
            resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard_limit))


def _load_with_retry(server: Server, stop_event: threading.Event) -> bool:
    """Retry loading while a backend is unavailable. Return False if stopped first.

    Services may start in any order.
    """
    last_error_message = ""
    while not stop_event.is_set():
        try:
            server.load()
        except Unavailable as error:
            if str(error) != last_error_message:
                log.info("waiting: %s", last_error_message := str(error))
            stop_event.wait(0.2)
        else:
            return True
    return False
