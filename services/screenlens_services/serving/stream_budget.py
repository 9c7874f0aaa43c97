"""Bounds the memory of streamed requests that have arrived and have no response yet."""

import threading
from collections import deque
from collections.abc import Iterator

from screenlens.common.errors import Overloaded

PAUSE_BYTES = 128 * 2**20
MAX_BYTES = 384 * 2**20
"""Reads that started before a pause still complete, so the total can exceed `PAUSE_BYTES`."""
_RETRY_SECONDS = 1.0


class StreamBudget:
    """The count of queued bytes that all the request streams of a server share."""

    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.queued_bytes = 0


class StreamAccount:
    """One stream's part of a `StreamBudget`."""

    def __init__(self, budget: StreamBudget) -> None:
        self._budget = budget
        self._request_sizes: deque[int] = deque()
        self._is_closed = False

    def read_bodies(self, bodies: Iterator[bytes]) -> Iterator[bytes]:
        """Yield `bodies`, and read none while the server's streams hold `PAUSE_BYTES`.

        Raises:
            Overloaded: A body would take the total over `MAX_BYTES`.
        """
        budget = self._budget
        while True:
            with budget.changed:
                budget.changed.wait_for(
                    lambda: self._is_closed or budget.queued_bytes < PAUSE_BYTES
                )
            if self._is_closed or (body := next(bodies, None)) is None:
                return
            with budget.changed:
                if self._is_closed:
                    return
                if budget.queued_bytes + len(body) > MAX_BYTES:
                    message = f"streamed requests hold over {MAX_BYTES // 2**20} MiB"
                    raise Overloaded(message, _RETRY_SECONDS)
                budget.queued_bytes += len(body)
                self._request_sizes.append(len(body))
            yield body
            del body  # The next read may block for as long as the client is idle.

    def release_request(self) -> None:
        """Release the oldest request, whose last response is ready."""
        with self._budget.changed:
            self._budget.queued_bytes -= self._request_sizes.popleft()
            self._budget.changed.notify_all()

    def close(self) -> None:
        """Release the stream's queued bytes, and end `read_bodies`."""
        with self._budget.changed:
            self._is_closed = True
            self._budget.queued_bytes -= sum(self._request_sizes)
            self._budget.changed.notify_all()
