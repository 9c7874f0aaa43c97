"""Reindexes the library with the current models.

The indexer lists the outdated screens, and the detector processes their stored images. An upgrade
is the reindex that follows a change of the bundled models, and runs without being requested.
"""

import logging
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from screenlens.common.errors import (
    DeadlineExceeded,
    LimitExceeded,
    NotFound,
    ScreenlensError,
    Unavailable,
    Unusable,
)
from screenlens.common.rpc import CallContext
from screenlens.v1.common_pb2 import ReindexProgress
from screenlens.v1.indexer_pb2 import AdvanceReindexRequest, DescribeLibraryRequest, ScreenLayout
from screenlens_services.gateway.backends import IndexerService
from screenlens_services.gateway.background_worker import BackgroundWorker
from screenlens_services.gateway.stored_image import DetectFunction, detect_stored_screen

log = logging.getLogger(__name__)

STEP_SECONDS = 1.0
_WAIT_SECONDS = 10
_LOG_INTERVAL_SECONDS = 30
# A 1 x 1 GIF. Detecting it returns the fingerprint of the detector in use.
_PROBE_IMAGE = b"GIF89a\1\0\1\0\x80\0\0\0\0\0\0\0\0,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"

_Response = TypeVar("_Response")


class Reindexer:
    """Reindexes stored screens in short steps.

    All progress is stored in the library, so any thread or process may run the next step.

    Args:
        detect: Detects an image's elements and search features.
        indexer: Lists the outdated screens and stores the results.
        background_timeout: The timeout of each background step in seconds, or None for no timeout.
    """

    def __init__(
        self,
        detect: DetectFunction,
        indexer: IndexerService,
        background_timeout: float | None = None,
    ) -> None:
        self._background_timeout = background_timeout
        self._detect = detect
        self._indexer = indexer
        self._step_lock = threading.Lock()
        self._upgrade_attempted = threading.Event()
        self._worker = BackgroundWorker("upgrade", self._try_upgrade)

    def run_step(self, context: CallContext, *, only_upgrade: bool) -> ReindexProgress:
        """Reindex screens for about `STEP_SECONDS`, unless another thread is running a step.

        Args:
            context: The call's context.
            only_upgrade: Whether to reindex only if the library needs an upgrade.

        Returns:
            The progress of the whole reindex.
        """
        detector_fingerprint = self._detect(_PROBE_IMAGE, context).model
        request = AdvanceReindexRequest(detector=detector_fingerprint, only_upgrade=only_upgrade)
        response = self._indexer.AdvanceReindex(request, context)
        if response.progress.finished or not self._step_lock.acquire(blocking=False):
            return response.progress
        try:
            # Reserve half of the call's remaining time for storing the results.
            stop_time = time.monotonic() + min(STEP_SECONDS, context.check_deadline() / 2)
            for screen_id in response.next_ids:
                if layout := detect_stored_screen(self._indexer, screen_id, self._detect, context):
                    layout.model = layout.model or detector_fingerprint
                    request.layouts.append(ScreenLayout(id=screen_id, layout=layout))
                if time.monotonic() > stop_time:
                    break
            return self._indexer.AdvanceReindex(request, context).progress
        finally:
            self._step_lock.release()

    def call_after_upgrade(
        self, operation: Callable[[], _Response], context: CallContext
    ) -> _Response:
        """Return `operation()`. If it raises `Unusable`, run one upgrade step and retry it.

        It never waits for more than one step, because waiting calls would occupy every worker.

        Raises:
            Unavailable: The upgrade needs more steps. A server continues it in the background.
        """
        try:
            return operation()
        except Unusable as error:
            try:
                progress = self.run_step(context, only_upgrade=True)
            except NotFound:
                # There is nothing to upgrade, and `error` says why no library could be created.
                raise error from None
        if progress.finished:
            return operation()
        self._worker.request_run()
        raise Unavailable(
            f"the library is being upgraded ({progress.done:,} of {progress.total:,} screens): "
            "try again later, or wait for it with `screenlens reindex`"
        )

    def start(self) -> None:
        """Start upgrading the library in the background, and wait up to 10 s for it to finish."""
        self._worker.start()
        # A small library is thus upgraded before the first request.
        self._upgrade_attempted.wait(_WAIT_SECONDS)

    def close(self) -> None:
        """Stop the background thread."""
        self._worker.close()

    def _try_upgrade(self) -> None:
        try:
            self._upgrade_library()
        except (Unavailable, DeadlineExceeded, LimitExceeded) as error:
            log.warning("The library upgrade will be retried: %s", error)
            self._worker.closed.wait(_WAIT_SECONDS)
            self._worker.request_run()
        except ScreenlensError as error:
            log.error("the library cannot be upgraded: %s", error)
        self._upgrade_attempted.set()

    def _upgrade_library(self) -> None:
        context = CallContext(self._background_timeout)
        if not self._indexer.DescribeLibrary(DescribeLibraryRequest(), context).outdated:
            return
        next_log_time, previous_done_count = 0.0, -1
        while not self._worker.closed.is_set():
            progress = self.run_step(CallContext(self._background_timeout), only_upgrade=True)
            if progress.total and (progress.finished or time.monotonic() > next_log_time):
                log.info("upgrading the library: %d of %d screens", progress.done, progress.total)
                next_log_time = time.monotonic() + _LOG_INTERVAL_SECONDS
            if progress.finished:
                return
            if progress.done == previous_done_count:
                self._worker.closed.wait(STEP_SECONDS)
            previous_done_count = progress.done
