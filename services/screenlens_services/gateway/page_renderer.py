"""Renders a PDF for indexing so that a slow one holds one thread, for one timeout."""

import threading

from screenlens.common.errors import LimitExceeded
from screenlens.common.rpc import CallContext
from screenlens_services.imaging.decode import decode_image
from screenlens_services.imaging.pixels import Pixels

_POLL_SECONDS = 0.1


class PageRenderer:
    """Renders a PDF's pages in order. Once a page exceeds a limit, the rest fail likewise."""

    def __init__(self, pdf_data: bytes) -> None:
        self._pdf_data = pdf_data
        self._changed = threading.Condition()
        self._finished_page_number = 0
        self._limit_error: LimitExceeded | None = None

    def render_page(self, page_number: int, context: CallContext) -> Pixels:
        """Return the pixels of `page_number`, counted from 1."""
        try:
            context.check_deadline()
            if self._limit_error:
                raise LimitExceeded(str(self._limit_error))
            return decode_image(self._pdf_data, page_number, check_deadline=context.check_deadline)
        except LimitExceeded as error:
            self._limit_error = error
            raise
        finally:
            with self._changed:
                self._finished_page_number = page_number
                self._changed.notify_all()

    def wait_for_page(self, page_number: int, context: CallContext) -> None:
        """Block until `page_number` has been rendered or has failed, or `context` is cancelled."""
        with self._changed:
            while self._finished_page_number < page_number:
                context.with_new_deadline().check_deadline()
                self._changed.wait(_POLL_SECONDS)
