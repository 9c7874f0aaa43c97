"""The pool of worker processes that decode PDF, HEIF and SVG, with limits on time and memory.

Each concurrent job has its own worker, so a slow file delays no other. Workers are reused,
since starting one takes as long as rendering dozens of icons.
"""

import atexit
import io
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import psutil

from screenlens.common.errors import InvalidInput, LimitExceeded, Unavailable, Unusable
from screenlens_services.imaging import worker_process
from screenlens_services.imaging.worker_process import Message, read_message, write_message

CheckDeadline = Callable[[], object]
"""Raises if the caller's deadline has passed or its call was cancelled."""

TIMEOUT_SECONDS: dict[str, float] = {"PDF": 30, "HEIF": 30, "SVG": 60}
MAX_MEMORY_BYTES = 1536 * 2**20

_POLL_SECONDS = 0.02
_MAX_IDLE_WORKERS = 4
_MAX_IDLE_SECONDS = 60.0
_MAX_IDLE_MEMORY_BYTES = 256 * 2**20
_DOCUMENT_WAIT_SECONDS = 1.0
_SHUTDOWN_TIMEOUT_SECONDS = 1.0
_STATUS_CONTROL_C_EXIT = 0xC000013A
_INTERRUPTED_EXIT_CODES = (-signal.SIGINT, -signal.SIGTERM, _STATUS_CONTROL_C_EXIT)


class DecoderError(InvalidInput):
    """The library in the worker rejected the file, or crashed on it."""


class _DecoderWorker:
    """One process, and the thread that does its blocking I/O so that callers can poll."""

    def __init__(self, pool: "_WorkerPool") -> None:
        self.document: bytes | None = None
        """The PDF that the process has open, or is about to open."""
        self.is_busy = True
        self.has_pending_request = False
        self.process: subprocess.Popen[bytes] | None = None
        self._pool = pool
        self._requests: SimpleQueue[tuple[Message, Future[Message]] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._run, name="decoder-worker", daemon=True)
        self._thread.start()

    def submit_request(self, request: Message) -> Future[Message]:
        response: Future[Message] = Future()
        self._requests.put((request, response))
        return response

    def get_memory_bytes(self) -> int:
        """Return the process's resident set size, or 0 if it is not running."""
        if self.process is None:
            return 0
        try:
            process = psutil.Process(self.process.pid)
            # On Windows, a virtual environment's python.exe only launches the interpreter.
            children = process.children() if sys.platform == "win32" else []
            return sum(member.memory_info().rss for member in (process, *children))
        except psutil.Error:
            return 0

    def has_exited(self) -> bool:
        return self.process is not None and self.process.poll() is not None

    def kill(self) -> None:
        """Remove the worker from the pool, and kill and reap its process."""
        with self._pool.changed:
            self._pool.workers.pop(self, None)
            self._pool.changed.notify_all()
        self._requests.put(None)
        if self.process:
            self.process.kill()
            self.process.wait()

    def close_pipes(self) -> None:
        if self.process:
            for pipe in filter(None, (self.process.stdin, self.process.stdout)):
                pipe.close()

    def _start_process(self) -> subprocess.Popen[bytes]:
        # Linux sends the parent-death signal when the starting *thread* ends, so `_run` calls
        # this. The lock keeps a concurrent fork from inheriting pipes that it does not know of.
        script = Path(worker_process.__file__)
        max_seconds = max(TIMEOUT_SECONDS.values()) + 5
        with self._pool.changed:
            if self not in self._pool.workers:
                raise EOFError
            self.process = subprocess.Popen(
                [sys.executable, "-P", script, str(os.getpid()), str(max_seconds)],
                bufsize=0,  # A forked child can close an unbuffered pipe without taking a lock.
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                cwd=script.parent,
            )
            return self.process

    def _run(self) -> None:
        try:
            while True:
                try:
                    item = self._requests.get(timeout=_MAX_IDLE_SECONDS)
                except Empty:
                    with self._pool.changed:
                        if not self.is_busy:
                            self.kill()
                    continue
                if item is None:
                    return
                self._exchange_messages(*item)
                del item
        finally:
            self.close_pipes()

    def _exchange_messages(self, request: Message, response: Future[Message]) -> None:
        try:
            if self.process is None:
                process: Any = self._start_process()
                self._stdin = io.BufferedWriter(process.stdin)
                self._stdout = io.BufferedReader(process.stdout)
            write_message(self._stdin, request)
            response.set_result(read_message(self._stdout))
        except Exception as error:
            response.set_exception(error)


class _WorkerPool:
    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.workers: dict[_DecoderWorker, None] = {}
        """An ordered set, from the least to the most recently used."""
        self.is_shutting_down = False

    def acquire_worker(self, document: bytes | None) -> tuple[_DecoderWorker, bool]:
        """Return a worker, now marked busy, and whether it already has `document` open."""

        def find_document_workers() -> list[_DecoderWorker]:
            return [worker for worker in self.workers if document and worker.document == document]

        def can_stop_waiting() -> bool:
            workers = find_document_workers()
            return not workers or any(not worker.is_busy for worker in workers)

        with self.changed:
            # Most pages render in less time than another worker needs to start and open the PDF.
            self.changed.wait_for(can_stop_waiting, _DOCUMENT_WAIT_SECONDS)
            for worker in self._list_idle_workers():
                if worker.has_exited():
                    worker.kill()
            idle_workers = self._list_idle_workers()
            matches = [worker for worker in find_document_workers() if not worker.is_busy]
            without_document = [worker for worker in idle_workers if worker.document is None]
            # A second worker keeps two alternating PDFs from being reopened for every page.
            needs_second_worker = document and len(self.workers) < 2
            candidates = (
                matches or without_document or ([] if needs_second_worker else idle_workers)
            )
            worker = candidates[0] if candidates else _DecoderWorker(self)
            worker.is_busy, worker.document = True, document or worker.document
            self.workers.pop(worker, None)
            self.workers[worker] = None
            return worker, bool(matches)

    def release_worker(self, worker: _DecoderWorker) -> None:
        """Keep `worker` for reuse, unless it has failed, is still working or holds much memory."""
        if worker.has_pending_request or worker.get_memory_bytes() > _MAX_IDLE_MEMORY_BYTES:
            worker.kill()
            return
        with self.changed:
            worker.is_busy = False
            for surplus_worker in self._list_idle_workers()[:-_MAX_IDLE_WORKERS]:
                surplus_worker.kill()
            self.changed.notify_all()

    def _list_idle_workers(self) -> list[_DecoderWorker]:
        return [worker for worker in self.workers if not worker.is_busy]


class DecoderJob:
    """The exclusive use of one worker. All of a job's requests share one timeout."""

    def __init__(
        self, worker: _DecoderWorker, file_format: str, check_deadline: CheckDeadline | None
    ):
        self._worker, self._file_format, self._check_deadline = worker, file_format, check_deadline
        self._start_time = time.monotonic()

    def send_request(self, operation: str, payload: bytes = b"", **arguments: object) -> Message:
        """Run one operation of `worker_process`, and return its response.

        Raises:
            DecoderError: The library rejected the file, or crashed.
            LimitExceeded: The job exceeded its timeout or the memory limit.
            Unavailable: The worker could not start, or was stopped by a signal or a shutdown.
            Unusable: The library is not installed.
        """
        self._worker.has_pending_request = True
        response = self._worker.submit_request(({"operation": operation, **arguments}, payload))
        while not wait([response], _POLL_SECONDS).done:
            self._check_limits()
        if error := response.exception():
            raise self._diagnose_failure(error)
        self._worker.has_pending_request = False
        fields, _ = response.result()
        match fields.get("error_type"):
            case None:
                return response.result()
            case "ImportError":
                raise Unusable(f"the {self._file_format} decoder failed to load: {fields['error']}")
            case "MemoryError":
                raise LimitExceeded(f"too little memory to decode the {self._file_format} file")
            case _:
                raise DecoderError(fields["error"])

    def _check_limits(self) -> None:
        if self._check_deadline:
            self._check_deadline()
        elapsed_seconds = time.monotonic() - self._start_time
        timeout = TIMEOUT_SECONDS[self._file_format]
        action = f"decoding the {self._file_format} file"
        if elapsed_seconds > timeout:
            raise LimitExceeded(f"{action} exceeded the time limit of {timeout:g} s")
        if _pool.is_shutting_down and elapsed_seconds > _SHUTDOWN_TIMEOUT_SECONDS:
            raise Unavailable(f"{action} was aborted: the server is shutting down")
        if self._worker.get_memory_bytes() > MAX_MEMORY_BYTES:
            limit = f"{MAX_MEMORY_BYTES // 2**20:,} MiB"
            raise LimitExceeded(f"{action} exceeded the memory limit of {limit}")

    def _diagnose_failure(self, error: BaseException) -> BaseException:
        """Return the error to raise for a request that got no response."""
        if (process := self._worker.process) is None:
            return Unavailable(f"the {self._file_format} decoder process cannot start: {error}")
        if isinstance(error, MemoryError):
            return error
        with suppress(subprocess.TimeoutExpired):
            process.wait(1)
        if process.returncode in _INTERRUPTED_EXIT_CODES:
            return Unavailable(f"decoding the {self._file_format} file was interrupted by a signal")
        return DecoderError(
            f"the {self._file_format} decoder crashed with exit code {process.returncode}:"
            " the file is damaged or too complex"
        )


_pool = _WorkerPool()


@contextmanager
def start_job(
    file_format: str, check_deadline: CheckDeadline | None, pdf_data: bytes | None = None
) -> Iterator[DecoderJob]:
    """Reserve a worker. Any exception during a request, KeyboardInterrupt too, kills it.

    Args:
        file_format: A key of `TIMEOUT_SECONDS`.
        check_deadline: Polled during each request.
        pdf_data: A PDF that the worker must have open. It is sent only if it is not open yet.
    """
    pool = _pool
    worker, is_open = pool.acquire_worker(pdf_data)
    try:
        job = DecoderJob(worker, file_format, check_deadline)
        if pdf_data and not is_open:
            try:
                job.send_request("open_pdf", pdf_data)
            except BaseException:
                worker.document = None
                raise
        yield job
    finally:
        pool.release_worker(worker)


@contextmanager
def abort_slow_jobs() -> Iterator[None]:
    """While a server shuts down, abort every job that has run for over a second."""
    _pool.is_shutting_down = True
    try:
        yield
    finally:
        _pool.is_shutting_down = False


@atexit.register
def _kill_workers() -> None:
    for worker in list(_pool.workers):
        worker.kill()


def _reset_pool_in_child() -> None:
    """Close the inherited pipes, which belong to the parent, and start with no workers."""
    global _pool
    inherited_pool, _pool = _pool, _WorkerPool()
    for worker in inherited_pool.workers:
        worker.close_pipes()
        if worker.process:
            worker.process.poll()  # Not our child: this marks it as reaped, and sends no signal.


if sys.platform != "win32":
    os.register_at_fork(
        before=lambda: _pool.changed.acquire(),
        after_in_parent=lambda: _pool.changed.release(),
        after_in_child=_reset_pool_in_child,
    )
