"""A server's Prometheus metrics."""

import math
from collections.abc import Callable
from functools import partial

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from screenlens.common.errors import ScreenlensError
from screenlens_services.serving.admission import AdmissionController

_LATENCY_BUCKETS_SECONDS = (
    0.001,
    0.0025,
    0.005,
    0.01,
    0.02,
    0.04,
    0.08,
    0.16,
    0.32,
    0.64,
    1.25,
    2.5,
    5,
    10,
)
_BATCH_SIZE_BUCKETS = (1, 2, 4, 8, 16, 32, 64, 128)


class ServerMetrics:
    """A registry of one server's metrics. It implements `instrumentation.Observer`.

    Args:
        admission: The source of the queue depth and the admitted pixel count.
        count_screens: Returns the library's size. None for a service that has no library.
    """

    def __init__(
        self, admission: AdmissionController, count_screens: Callable[[], int] | None
    ) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        gauge = partial(Gauge, namespace="screenlens", registry=self.registry)
        counter = partial(Counter, namespace="screenlens", registry=self.registry)
        histogram = partial(Histogram, namespace="screenlens", registry=self.registry)
        self.ready = gauge("ready", "1 while the server takes requests")
        self.in_progress = gauge("requests_in_progress", "Requests being worked on, or waiting")
        gauge("queue_depth", "Requests waiting for their turn").set_function(
            lambda: admission.waiting_count
        )
        gauge("pixels_admitted", "What those in progress count for").set_function(
            lambda: admission.admitted_pixels
        )
        if count_screens:
            library_size = gauge("library_screens", "Screens that a search can find")
            library_size.set_function(partial(_count_or_nan, count_screens))
        method_labels = ["service", "method"]
        self.requests = counter(
            "requests", "Finished requests, by gRPC status", [*method_labels, "code"]
        )
        self.request_seconds = histogram(
            "request_seconds",
            "Time on an admitted request",
            method_labels,
            buckets=_LATENCY_BUCKETS_SECONDS,
        )
        self._stages = histogram(
            "stage_seconds", "Time in a stage", ["stage"], buckets=_LATENCY_BUCKETS_SECONDS
        )
        self._batches = histogram(
            "batch_rows", "Rows in a network's run", ["network"], buckets=_BATCH_SIZE_BUCKETS
        )

    def record_stage(self, name: str, seconds: float) -> None:
        """Record the duration of one processing stage."""
        self._stages.labels(name).observe(seconds)

    def record_batch(self, network: str, batch_size: int) -> None:
        """Record the row count of one inference batch."""
        self._batches.labels(network).observe(batch_size)


def _count_or_nan(count: Callable[[], int]) -> float:
    try:
        return count()
    except ScreenlensError:
        return math.nan
