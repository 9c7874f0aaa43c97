"""Keeps `os.fork` from copying a native library while another thread is inside it."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class _ForkBarrier:
    """Delays a fork, since a child inherits locks but not their threads, and would deadlock."""

    def __init__(self) -> None:
        self._reset_state()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(
                before=self._wait_until_idle,
                after_in_parent=self._resume_threads,
                after_in_child=self._reset_state,
            )

    @contextmanager
    def defer_fork(self) -> Iterator[None]:
        """Make a fork in another thread wait for this block. Blocks may overlap, but not nest."""
        thread_id = threading.get_ident()
        try:
            with self._condition:
                self._condition.wait_for(lambda: not self._forking_threads)
                self._active_threads.add(thread_id)
            yield
        finally:
            with self._condition:
                self._active_threads.discard(thread_id)
                if self._forking_threads:
                    self._condition.notify_all()

    def _reset_state(self) -> None:
        self._condition = threading.Condition()
        self._active_threads: set[int] = set()
        self._forking_threads: set[int] = set()

    def _wait_until_idle(self) -> None:
        thread_id = threading.get_ident()
        with self._condition:
            self._forking_threads.add(thread_id)
            # A signal handler may fork from inside this thread's own block.
            self._condition.wait_for(lambda: self._active_threads <= {thread_id})

    def _resume_threads(self) -> None:
        with self._condition:
            self._forking_threads.discard(threading.get_ident())
            self._condition.notify_all()


defer_fork = _ForkBarrier().defer_fork
