"""Tests of dynamic batching."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from screenlens.common.errors import LimitExceeded
from screenlens_services.generator.alt_text.icon_classifier import IconClassifier
from screenlens_services.indexer.embedding.embedder import Embedder
from screenlens_services.runtime import batching
from screenlens_services.runtime.batching import Batcher
from screenlens_services.runtime.model_files import find_model


class BlockedBatcher:
    """A batcher whose one worker is busy until `release`."""

    def __init__(self, executor, batcher=None):
        self.batcher, self.batches, self._executor = batcher or Batcher(1), [], executor
        self._started, self._released = threading.Event(), threading.Event()
        executor.submit(self.batcher.run, self._block_worker, None, "blocker", 1, 1)
        self._started.wait()

    def _block_worker(self, jobs):
        self._started.set()
        self._released.wait(30)
        return jobs

    def run_batch(self, jobs):
        self.batches.append(list(jobs))
        return [12 // job for job in jobs]

    def enqueue_call(self, call, *arguments):
        queue_length = len(self.batcher._queue)
        future = self._executor.submit(call, *arguments)
        while len(self.batcher._queue) == queue_length and not future.done():
            time.sleep(0.001)
        return future

    def add(self, job, batch_key="", row_count=1, max_batch_size=3, run_batch=None):
        return self.enqueue_call(
            self.batcher.run, run_batch or self.run_batch, job, batch_key, row_count, max_batch_size
        )

    def release(self):
        self._released.set()


@pytest.fixture
def executor():
    with ThreadPoolExecutor(16) as executor:
        yield executor


def test_single_job_runs_immediately_in_the_calling_thread():
    batcher, run_batch = Batcher(1), lambda jobs: [(jobs, threading.current_thread())]
    for job in range(3):
        assert batcher.run(run_batch, job, "", 1, 8) == ([job], threading.current_thread())


def test_queued_jobs_are_batched_by_key_in_order_up_to_the_size_limit(executor):
    blocked = BlockedBatcher(executor)
    futures = [
        blocked.add(1),
        blocked.add(2, "other"),
        blocked.add(3, row_count=3),
        blocked.add(4, row_count=2),
    ]
    futures += [blocked.add(6, "other"), blocked.add(12, row_count=9)]
    blocked.release()
    assert [future.result() for future in futures] == [12, 6, 4, 3, 2, 1]
    assert blocked.batches == [[1, 4], [2, 6], [3], [12]]


def test_only_the_job_that_raises_fails(executor):
    blocked = BlockedBatcher(executor)
    first, bad, last = blocked.add(1), blocked.add(0), blocked.add(2)
    blocked.release()
    assert (first.result(), type(bad.exception()), last.result()) == (12, ZeroDivisionError, 6)


def test_interrupted_leader_requeues_its_followers(executor):
    def raise_interrupt(_):
        raise KeyboardInterrupt

    blocked = BlockedBatcher(executor)
    leader, others = blocked.add(1, run_batch=raise_interrupt), [blocked.add(2), blocked.add(3)]
    blocked.release()
    assert isinstance(leader.exception(), KeyboardInterrupt)
    assert [future.result() for future in others] == [6, 4]
    assert blocked.batcher.run(blocked.run_batch, 4, "", 1, 1) == 3


def test_full_queue_rejects_new_jobs_and_completes_queued_ones(executor, monkeypatch):
    monkeypatch.setattr(batching, "MAX_QUEUED_JOBS", 2)
    blocked = BlockedBatcher(executor)
    futures = [blocked.add(1), blocked.add(2)]
    with pytest.raises(LimitExceeded, match="2 requests are already waiting"):
        blocked.batcher.run(blocked.run_batch, 3, "", 1, 3)
    blocked.release()
    assert [future.result() for future in futures] == [12, 6]


@pytest.mark.parametrize("worker_count", [1, 3])
def test_concurrent_jobs_run_once_within_the_limits(executor, worker_count):
    batcher, worker_slots, executed = (
        Batcher(worker_count),
        threading.BoundedSemaphore(worker_count),
        [],
    )
    rng = random.Random(worker_count)
    jobs = [(number, rng.randrange(3), rng.randint(1, 4)) for number in range(1500)]

    def run_batch(batch):
        had_slot = worker_slots.acquire(blocking=False)
        executed.append((had_slot, batch))
        time.sleep(0.0001)
        worker_slots.release()
        return [job[0] for job in batch]

    assert list(executor.map(lambda job: batcher.run(run_batch, job, *job[1:], 6), jobs)) == [
        *range(1500)
    ]
    assert sorted(job for _, batch in executed for job in batch) == jobs
    assert len(executed) < len(jobs)
    for had_slot, batch in executed:
        assert had_slot
        assert len({job[1] for job in batch}) == 1
        assert sum(job[2] for job in batch) <= 6


@pytest.mark.parametrize("name", ["icon_classifier", "vins"])
def test_cpu_batching_does_not_change_outputs(executor, name, monkeypatch):
    rng = np.random.default_rng(0)
    if name == "icon_classifier":
        network = IconClassifier(find_model("icon-namer"))._network
        jobs = [[rng.integers(256, size=(4, 32, 32), dtype="B")] for _ in range(3)]
    else:
        network = Embedder(find_model("embedder", Path("vins")))._network
        images = rng.integers(256, size=(3, 1, 256, 256, 4), dtype="B")
        jobs = [[image, rng.random((1, 18), "f")] for image in images]
    expected, runs, run = [network.run(*job)[0] for job in jobs], [], network._cpu._run_batch
    monkeypatch.setattr(network._cpu, "_run_batch", lambda inputs: runs.append(1) or run(inputs))
    blocked = BlockedBatcher(executor, network._cpu._batcher)
    futures = [blocked.enqueue_call(network.run, *job) for job in jobs]
    blocked.release()
    np.testing.assert_allclose([future.result()[0] for future in futures], expected, atol=1e-5)
    assert len(runs) == 1
