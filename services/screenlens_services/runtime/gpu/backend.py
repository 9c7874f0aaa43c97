"""Batches one network's requests and dispatches them to its GPU workers."""

import traceback
import weakref
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import partial

from pycuda import driver

from screenlens_services.runtime.batching import Arrays, Batcher, Job, Result, run_concatenated
from screenlens_services.runtime.gpu.cuda_device import CudaDevice
from screenlens_services.runtime.gpu.engines import SerializedEngine
from screenlens_services.runtime.gpu.worker import GpuWorker
from screenlens_services.runtime.spec import Shape

WORKER_COUNT = 2
"""With two, one worker fills its buffers while the GPU runs the other's batch."""

BatchPipeline = Callable[[GpuWorker, Sequence[Job]], Sequence[Result]]
"""Runs a batch and waits for it. The results must not reference the worker's memory."""


class GpuBackend:
    """Runs one engine on up to `WORKER_COUNT` workers. Thread-safe.

    Args:
        cuda_device: The GPU.
        serialized_engine: An engine that has been loaded or built.
        batched: Whether concurrent requests may be concatenated along axis 0.
    """

    def __init__(
        self, cuda_device: CudaDevice, serialized_engine: SerializedEngine, batched: bool
    ) -> None:
        self._cuda_device, self._serialized_engine, self._batched = (
            cuda_device,
            serialized_engine,
            batched,
        )
        self._batcher = Batcher(WORKER_COUNT)
        with cuda_device.use_context():
            self._idle_workers = [GpuWorker(serialized_engine)]
        weakref.finalize(self, _close_workers, cuda_device, self._idle_workers)

    def get_max_batch_size(self, *shapes: Shape) -> int:
        """Return the maximum rows of a batch containing such inputs, or 0 if no profile fits."""
        if self._serialized_engine.find_profile(shapes) is None:
            return 0
        return self._serialized_engine.get_max_batch_size(shapes) if self._batched else shapes[0][0]

    def run(self, inputs: Arrays) -> Arrays:
        """Run inference on host arrays and return host arrays."""
        return self.submit(_run_batch, inputs, [array.shape for array in inputs])

    def submit(
        self,
        pipeline: BatchPipeline[Job, Result],
        job: Job,
        shapes: Sequence[Shape],
        batch_key: Hashable = None,
    ) -> Result:
        """Run `job` through `pipeline`, batched with compatible concurrent jobs.

        Args:
            pipeline: Runs a batch of jobs on a worker.
            job: This caller's input to `pipeline`.
            shapes: The network input shapes of this job alone.
            batch_key: Jobs share a batch only if their keys, pipelines and row shapes are equal.

        Raises:
            Unavailable: The GPU failed.
            LimitExceeded: The queue is full.
        """
        full_batch_key = pipeline, batch_key, tuple(shape[1:] for shape in shapes)
        run_batch = partial(self._run_on_worker, pipeline)
        return self._batcher.run(
            run_batch, job, full_batch_key, shapes[0][0], self.get_max_batch_size(*shapes)
        )

    def _run_on_worker(
        self, pipeline: BatchPipeline[Job, Result], jobs: Sequence[Job]
    ) -> Sequence[Result]:
        with self._cuda_device.use_context():
            try:
                worker = self._idle_workers.pop()
            except IndexError:
                worker = GpuWorker(self._serialized_engine)
            try:
                worker.reset_arenas()
                results = pipeline(worker, jobs)
            except BaseException as error:
                # The traceback holds pinned memory, which can be freed only in this context.
                traceback.clear_frames(error.__traceback__)
                _close_workers(self._cuda_device, [worker])
                raise
        self._idle_workers.append(worker)
        return results


def _run_batch(worker: GpuWorker, jobs: Sequence[Arrays]) -> list[Arrays]:
    return run_concatenated(worker.run, jobs)


def _close_workers(cuda_device: CudaDevice, workers: Sequence[GpuWorker]) -> None:
    with suppress(driver.Error), cuda_device.push_context():
        for worker in workers:
            with suppress(driver.Error):
                worker.wait()
            worker.close()
