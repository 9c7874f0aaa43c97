"""Reports stage timings and batch sizes to observers, so services need not import metrics code."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol


class Observer(Protocol):
    """A receiver of measurements, registered by appending it to `observers`."""

    def record_stage(self, name: str, seconds: float) -> None:
        """Record the duration of one processing stage."""

    def record_batch(self, network: str, batch_size: int) -> None:
        """Record the row count of one inference batch."""


observers: list[Observer] = []


@contextmanager
def time_stage(name: str) -> Iterator[None]:
    """Report the block's wall-clock duration as stage `name`, unless the block raises."""
    start_time = time.perf_counter()
    yield
    for observer in observers:
        observer.record_stage(name, time.perf_counter() - start_time)


def report_batch(network: str, batch_size: int) -> None:
    """Report that the network named `network` is running a batch of `batch_size` rows."""
    for observer in observers:
        observer.record_batch(network, batch_size)
