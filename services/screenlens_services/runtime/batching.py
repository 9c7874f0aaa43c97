"""Dynamic batching of the jobs that queue up while every worker is busy.

There is no batching delay: a job runs as soon as a worker is free.
"""

import threading
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from screenlens.common.errors import LimitExceeded

MAX_QUEUED_JOBS = 256

Job = TypeVar("Job")
Result = TypeVar("Result")
Arrays = tuple[NDArray[Any], ...]


@dataclass(eq=False)
class _QueueEntry:
    job: Any
    batch_key: Hashable
    row_count: int
    max_batch_size: int
    wakeup: threading.Event = field(default_factory=threading.Event)
    """Set when the entry has an outcome or becomes a batch's leader."""
    is_leader: bool = False
    outcome: tuple[Any, Exception | None] | None = None


class Batcher:
    """Runs at most `worker_count` batches at once.

    It starts no threads: the caller at the head of the queue (the leader) runs a batch for itself
    and for the compatible jobs behind it.
    """

    def __init__(self, worker_count: int) -> None:
        self._idle_worker_count = worker_count
        self._lock = threading.Lock()
        self._queue: list[_QueueEntry] = []

    def run(
        self,
        run_batch: Callable[[Sequence[Job]], Sequence[Result]],
        job: Job,
        batch_key: Hashable,
        row_count: int,
        max_batch_size: int,
    ) -> Result:
        """Run `job`, possibly in a batch with other callers' jobs, and return its result.

        Args:
            run_batch: Maps jobs to their results. Any caller's `run_batch` may run the whole batch.
            job: This caller's input.
            batch_key: Only jobs with equal keys share a batch.
            row_count: The number of rows that `job` adds to a batch.
            max_batch_size: The maximum total row count of a batch that this job leads.

        Raises:
            LimitExceeded: `MAX_QUEUED_JOBS` jobs are already queued.
        """
        entry, batch = _QueueEntry(job, batch_key, row_count, max_batch_size), []
        try:
            if not self._enqueue(entry):
                entry.wakeup.wait()
            if entry.is_leader:
                batch = self._collect_batch(entry)
                _execute_batch(run_batch, batch)
        finally:
            self._release_entry(entry, batch[1:])
        assert entry.outcome
        result: Result = entry.outcome[0]
        if error := entry.outcome[1]:
            raise error
        return result

    def _enqueue(self, entry: _QueueEntry) -> bool:
        """Claim an idle worker and return True, or queue `entry` and return False."""
        with self._lock:
            if self._idle_worker_count:
                self._idle_worker_count, entry.is_leader = self._idle_worker_count - 1, True
            elif len(self._queue) < MAX_QUEUED_JOBS:
                self._queue.append(entry)
            else:
                raise LimitExceeded(f"{MAX_QUEUED_JOBS} requests are already waiting for a network")
            return entry.is_leader

    def _collect_batch(self, leader: _QueueEntry) -> list[_QueueEntry]:
        """Remove the queued entries that fit in `leader`'s batch, oldest first, and return the
        batch.
        """
        batch, free_rows = [leader], leader.max_batch_size - leader.row_count
        with self._lock:
            for entry in self._queue.copy():
                if entry.batch_key == leader.batch_key and entry.row_count <= free_rows:
                    self._queue.remove(entry)
                    batch.append(entry)
                    free_rows -= entry.row_count
        return batch

    def _release_entry(self, entry: _QueueEntry, followers: Sequence[_QueueEntry]) -> None:
        """Pass on `entry`'s worker. If its caller was interrupted, requeue its unfinished
        followers.
        """
        with self._lock:
            if entry in self._queue:
                self._queue.remove(entry)
            self._queue[:0] = [follower for follower in followers if not follower.outcome]
            if entry.is_leader and self._queue:
                next_leader = self._queue.pop(0)
                next_leader.is_leader = True
                next_leader.wakeup.set()
            elif entry.is_leader:
                self._idle_worker_count += 1


def _execute_batch(
    run_batch: Callable[[Sequence[Any]], Sequence[Any]], batch: Sequence[_QueueEntry]
) -> None:
    """Run `batch`, store each entry's outcome and wake its caller."""
    try:
        results = run_batch([entry.job for entry in batch])
    except Exception as error:
        if len(batch) > 1:
            # Retry singly: only the job with the error should fail, and one job needs less memory.
            for entry in batch:
                _execute_batch(run_batch, [entry])
            return
        batch[0].outcome = None, error
    else:
        for entry, result in zip(batch, results, strict=True):
            entry.outcome = result, None
    for entry in batch:
        entry.wakeup.set()


def run_concatenated(run: Callable[[Arrays], Arrays], jobs: Sequence[Arrays]) -> list[Arrays]:
    """Concatenate the jobs' inputs along axis 0, call `run` once and split its outputs by job."""
    if len(jobs) == 1:
        return [run(jobs[0])]
    outputs = run(tuple(map(np.concatenate, zip(*jobs, strict=True))))
    starts = np.cumsum([len(inputs[0]) for inputs in jobs[:-1]])
    return list(zip(*(np.split(output, starts) for output in outputs), strict=True))


def get_row_shapes(inputs: Arrays) -> Hashable:
    """Return the inputs' shapes without the batch axis, for use as a batch key."""
    return tuple(array.shape[1:] for array in inputs)
