"""Runs OCR on stored screens that were indexed without it, or whose text is outdated."""

import logging
import threading
import time

from screenlens.common.errors import DeadlineExceeded, ScreenlensError
from screenlens.common.rpc import CallContext
from screenlens.v1.indexer_pb2 import AdvanceReadingRequest, AdvanceReadingResponse, ScreenLayout
from screenlens_services.gateway.backends import IndexerService
from screenlens_services.gateway.background_worker import BackgroundWorker
from screenlens_services.gateway.stored_image import DetectFunction, detect_stored_screen

log = logging.getLogger(__name__)

STEP_SECONDS = 1.0
IDLE_SECONDS = 3.0


class OcrWorker:
    """Recognises the text of stored screens in short steps.

    All progress is stored in the library, so any thread or process may run the next step.

    Args:
        detect: Detects an image's elements with their text.
        indexer: Lists the unprocessed screens and stores the results.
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
        self._last_request_time = time.monotonic()
        self._worker = BackgroundWorker("text", self._run_when_idle)

    def run_step(
        self,
        context: CallContext,
        max_seconds: float | None = None,
        *,
        include_outdated: bool = False,
    ) -> AdvanceReadingResponse:
        """Run OCR on the next screens, unless another thread is running a step.

        Args:
            context: The call's context. No screen is started after half of its remaining time.
            max_seconds: No screen but the first is started after this long. Defaults to
                `STEP_SECONDS`.
            include_outdated: Whether to repeat an earlier release's OCR once no screen is unread.

        Returns:
            The indexer's last response, which counts the screens that still need OCR.

        Raises:
            DeadlineExceeded: A screen exceeded the timeout. Earlier screens' results are stored.
        """
        request = AdvanceReadingRequest(include_outdated=include_outdated)
        if not self._step_lock.acquire(blocking=False):
            return self._indexer.AdvanceReading(request, context)
        try:
            response = self._indexer.AdvanceReading(request, context)
            max_seconds = min(
                STEP_SECONDS if max_seconds is None else max_seconds, context.check_deadline() / 2
            )
            stop_time = time.monotonic() + max_seconds
            try:
                for screen_id in response.next_ids:
                    if layout := detect_stored_screen(
                        self._indexer, screen_id, self._detect, context, keep_text=True
                    ):
                        request.layouts.append(ScreenLayout(id=screen_id, layout=layout))
                    if time.monotonic() > stop_time:
                        break
            except DeadlineExceeded:
                raise DeadlineExceeded(
                    f"OCR of screen {screen_id} exceeded the call's timeout: increase the timeout"
                ) from None
            finally:
                if request.layouts:
                    response = self._indexer.AdvanceReading(request, context.with_new_deadline())
            return response
        finally:
            self._step_lock.release()

    def start(self) -> None:
        """Start background OCR, which runs whenever no request has arrived for `IDLE_SECONDS`."""
        self.pause_background_ocr()
        self._worker.start()

    def close(self) -> None:
        """Stop the background thread."""
        self._worker.close()

    def pause_background_ocr(self) -> None:
        """Restart the idle timer and schedule a run, since the request may add screens."""
        self._last_request_time = time.monotonic()
        self._worker.request_run()

    def _run_when_idle(self) -> None:
        while (wait_seconds := self._last_request_time + IDLE_SECONDS - time.monotonic()) > 0:
            if self._worker.closed.wait(wait_seconds):
                return
        try:
            # One screen at a time, so that a request never competes for the CPU for long.
            if self._step_lock.locked():
                self.pause_background_ocr()
                return
            context = CallContext(self._background_timeout)
            if self.run_step(context, max_seconds=0, include_outdated=True).next_ids:
                self._worker.request_run()
        except ScreenlensError as error:
            log.warning("Background OCR is paused: %s", error)
