"""Runs a stream of jobs concurrently and yields their results in order."""

import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future, wait
from queue import SimpleQueue
from typing import TypeVar

_Result = TypeVar("_Result")


def run_in_order(
    jobs: Iterable[tuple[Executor, Callable[[], _Result]]],
    max_pending: int,
    cancel_jobs: Callable[[], None],
) -> Generator[_Result, None, None]:
    """Submit `jobs` and yield their results in submission order.

    A separate thread reads `jobs`, so a result is never delayed by waiting for the next job, whose
    sender may be waiting for that result.

    Args:
        jobs: Each function to run, with its executor. An exception from iterating or from a job
            is raised in order.
        max_pending: The maximum number of jobs submitted but not yet consumed.
        cancel_jobs: Called if the stream ends early, as on Ctrl-C, before running jobs are awaited.
    """
    futures: SimpleQueue[Future[_Result] | None] = SimpleQueue()
    capacity, submit_lock, stopped = (
        threading.Semaphore(max_pending),
        threading.Lock(),
        threading.Event(),
    )

    def submit_jobs() -> None:
        try:
            for executor, job in jobs:
                capacity.acquire()
                with submit_lock:
                    if stopped.is_set():
                        return
                    futures.put(executor.submit(job))
                del job  # Release its input, since the next read may block for a long time.
        except BaseException as error:
            failure: Future[_Result] = Future()
            failure.set_exception(error)
            futures.put(failure)
        finally:
            futures.put(None)

    threading.Thread(target=submit_jobs, name="stream", daemon=True).start()
    try:
        while future := futures.get():
            yield future.result()
            capacity.release()
    except BaseException:
        cancel_jobs()
        raise
    finally:
        with submit_lock:
            stopped.set()
        capacity.release()
        remaining = [futures.get() for _ in range(futures.qsize())]
        wait([future for future in remaining if future and not future.cancel()])
