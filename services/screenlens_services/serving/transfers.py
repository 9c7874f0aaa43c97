"""Aborts network transfers that stall, or that hold slots or memory which other callers need."""

import math
import threading
import time
from abc import ABC, abstractmethod

from screenlens.common.errors import DeadlineExceeded, Overloaded, ScreenlensError
from screenlens.common.grpc_client import EVICTION_MESSAGE

STALL_TIMEOUT_SECONDS = 20.0
MIN_PROGRESS_BYTES = 256
"""Fewer bytes than this within the timeout is a stall. Keepalive pings stay below it."""
MAX_BUFFERED_BYTES = 256 * 2**20
_POLL_SECONDS = 0.1
_IDLE_SECONDS = 1.0
_SHUTDOWN_STALL_TIMEOUT_SECONDS = 2.0
_RETRY_SECONDS = 1.0


class Transfer(ABC):
    """A wait for a peer to send a request or to read a response."""

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        """Seconds without progress after which it is aborted. May be infinite."""
        self.byte_count: int | None = None
        """A counter that grows as the peer sends or reads. None until it is measured."""
        self.buffered_bytes = 0
        self.is_open_stream = False
        """It waits for a later message of a stream, whose sender may be idle."""
        self.reset_progress()

    def reset_progress(self) -> None:
        """Forget earlier progress, at the start of a new wait."""
        self.has_progressed = False
        self.start_time = self.progress_time = time.monotonic()
        self._progress_byte_count: int | None = None

    @abstractmethod
    def abort(self, error: ScreenlensError) -> None:
        """End the transfer and send `error` if possible. Called on the monitor's thread."""

    def record_progress(self, now: float) -> None:
        """Set `progress_time` to `now` if `byte_count` has grown by `MIN_PROGRESS_BYTES`."""
        # Other threads write both.
        byte_count, previous_count = self.byte_count, self._progress_byte_count
        if byte_count is None or previous_count is None:
            self._progress_byte_count = byte_count
        elif byte_count - previous_count >= MIN_PROGRESS_BYTES:
            self._progress_byte_count, self.progress_time = byte_count, now
            self.has_progressed = True


class TransferMonitor:
    """Polls transfers on its own thread, so a request only pays for `add` and `remove`."""

    def __init__(self, max_transfer_count: int) -> None:
        self._max_transfer_count = max_transfer_count
        self._transfers: set[Transfer] = set()
        self._is_shutting_down = False
        self._closed = threading.Event()
        threading.Thread(target=self._poll_transfers, name="transfers", daemon=True).start()

    def add(self, transfer: Transfer) -> None:
        """Start monitoring `transfer`."""
        self._transfers.add(transfer)

    def remove(self, transfer: Transfer) -> None:
        """Stop monitoring `transfer`, if it is monitored."""
        self._transfers.discard(transfer)

    def start_shutdown(self) -> None:
        """Shorten the stall timeout, so that stalled peers do not use up the grace period."""
        self._is_shutting_down = True

    def close(self) -> None:
        """Stop the polling thread."""
        self._closed.set()

    def _measure_transfers(self, transfers: list[Transfer]) -> None:
        """Update `byte_count` and `buffered_bytes` of transfers that do not count their bytes."""

    def _poll_transfers(self) -> None:
        while not self._closed.wait(_POLL_SECONDS):
            self._measure_transfers(list(self._transfers))
            now = time.monotonic()
            self._abort_stalled(now)
            self._enforce_count_limit(now)
            self._enforce_memory_limit(now)

    def _abort_stalled(self, now: float) -> None:
        for transfer in list(self._transfers):
            transfer.record_progress(now)
            timeout = transfer.timeout
            if (
                self._is_shutting_down
                and math.isfinite(timeout)
                and transfer.byte_count is not None
            ):
                timeout = min(timeout, _SHUTDOWN_STALL_TIMEOUT_SECONDS)
            if now - transfer.progress_time > timeout:
                message = f"the transfer stalled: under {MIN_PROGRESS_BYTES} bytes in {timeout:g} s"
                self._abort(transfer, DeadlineExceeded(message))

    def _enforce_count_limit(self, now: float) -> None:
        """Evict those that never progressed first, and among equals the longest idle."""
        candidates = list(self._transfers)
        if (excess := len(candidates) - self._max_transfer_count) <= 0:
            return
        # A small burst of new requests usually clears by itself.
        min_age = _IDLE_SECONDS if excess < self._max_transfer_count // 2 else -math.inf
        candidates.sort(
            key=lambda item: (item.is_open_stream or item.has_progressed, item.progress_time)
        )
        for transfer in candidates[:excess]:
            if now - transfer.start_time > min_age:
                self._evict(transfer, f"over {self._max_transfer_count:,} are pending")

    def _enforce_memory_limit(self, now: float) -> None:
        """Evict idle transfers first, then the newest, so that the oldest can finish."""
        transfers = list(self._transfers)
        if (excess := sum(item.buffered_bytes for item in transfers) - MAX_BUFFERED_BYTES) <= 0:
            return
        fair_bytes = MAX_BUFFERED_BYTES / len(transfers)
        candidates = [item for item in transfers if item.buffered_bytes > fair_bytes]
        candidates.sort(
            key=lambda item: (
                now - item.progress_time < _IDLE_SECONDS,
                item.is_open_stream,
                -item.start_time,
            )
        )
        for transfer in candidates:
            if excess > 0:
                excess -= transfer.buffered_bytes
                self._evict(transfer, f"pending ones hold over {MAX_BUFFERED_BYTES // 2**20} MiB")

    def _evict(self, transfer: Transfer, reason: str) -> None:
        self._abort(transfer, Overloaded(f"{EVICTION_MESSAGE}: {reason}", _RETRY_SECONDS))

    def _abort(self, transfer: Transfer, error: ScreenlensError) -> None:
        if transfer in self._transfers:
            self.remove(transfer)
            transfer.abort(error)
