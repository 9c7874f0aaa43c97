"""Generates training strips in worker processes. This module does not import torch."""

import multiprocessing
import os
from collections import deque
from concurrent.futures import Future, ProcessPoolExecutor

import cv2
import numpy as np
from numpy.typing import NDArray

from screenlens_services.detector.ocr.line_images import GreyImage
from screenlens_training.recogniser.dataset import StripGenerator, TrainingData

Chunk = tuple[GreyImage, NDArray[np.int16]]
"""Strips and their labels."""

_generator: StripGenerator


class StripWorkers:
    """An endless queue of chunks, from one process for each core but one."""

    def __init__(self, data: TrainingData, seed: int, chunk_size: int) -> None:
        worker_count = max(1, (os.cpu_count() or 1) - 1)
        context = multiprocessing.get_context("spawn")
        self._executor = ProcessPoolExecutor(worker_count, context, _initialise_worker, (data,))
        self._next_seed, self._chunk_size = seed << 32, chunk_size
        self._futures = deque(self._submit_chunk() for _ in range(4 * worker_count))

    def has_chunk(self) -> bool:
        """Return whether `get_chunk` would return without blocking."""
        return self._futures[0].done()

    def get_chunk(self) -> Chunk:
        self._futures.append(self._submit_chunk())
        return self._futures.popleft().result()

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)

    def _submit_chunk(self) -> Future[Chunk]:
        self._next_seed += 1
        return self._executor.submit(_generate_chunk, self._next_seed, self._chunk_size)


def _initialise_worker(data: TrainingData) -> None:
    global _generator
    cv2.setNumThreads(1)
    _generator = StripGenerator(data)


def _generate_chunk(seed: int, size: int) -> Chunk:
    return _generator.generate_strips(seed, size)
