"""A background thread that runs a job on request."""

import threading
from collections.abc import Callable

_CLOSE_TIMEOUT_SECONDS = 10


class BackgroundWorker:
    """Runs `job` in a daemon thread named `name`. Pending requests are coalesced into one run.

    Attributes:
        closed: Set by `close`. The job can wait on it for an interruptible sleep.
    """

    def __init__(self, name: str, job: Callable[[], None]) -> None:
        self._job = job
        self._run_requested, self.closed = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run_loop, name=name, daemon=True)

    def start(self) -> None:
        """Start the thread if it has not been started, and request a run."""
        if self._thread.ident is None:
            self._thread.start()
        self.request_run()

    def request_run(self) -> None:
        """Schedule a run without blocking. A request made during a run causes another run."""
        self._run_requested.set()

    def close(self) -> None:
        """Stop the thread, waiting up to 10 s for a running job."""
        self.closed.set()
        self.request_run()
        if self._thread.is_alive():
            self._thread.join(_CLOSE_TIMEOUT_SECONDS)

    def _run_loop(self) -> None:
        while self._run_requested.wait():
            self._run_requested.clear()
            if self.closed.is_set():
                return
            self._job()
