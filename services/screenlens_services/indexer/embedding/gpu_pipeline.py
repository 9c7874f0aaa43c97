"""Rasterises layouts and runs VINS's embedder on the GPU, with no host copy between them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from screenlens_native import gpu_rasterise
from screenlens_services.indexer.embedding.layout_rasteriser import RASTER_SIDE

if TYPE_CHECKING:
    from screenlens_services.runtime.gpu.worker import GpuWorker


class RasterJob(NamedTuple):
    """One layout: the outputs of `LayoutRasteriser.build_patches` and `compute_kind_presence`."""

    boxes: NDArray[np.float32]
    colours: NDArray[np.uint8]
    kind_presence: NDArray[np.float32]


def rasterise_and_embed(
    worker: "GpuWorker", jobs: Sequence[RasterJob]
) -> list[NDArray[np.float32]]:
    """Process `jobs` as one batch on `worker`'s stream, and return the embedding of each."""
    counts = np.array([len(job.boxes) for job in jobs], np.int32)
    boxes = np.zeros((len(jobs), max(1, counts.max()), 4), np.float32)
    colours = np.zeros(boxes.shape, np.uint8)
    for row, job in enumerate(jobs):
        boxes[row, : counts[row]], colours[row, : counts[row]] = job.boxes, job.colours
    images = worker.device_arena.allocate_array((len(jobs), RASTER_SIDE, RASTER_SIDE, 4), np.uint8)
    upload = worker.upload
    gpu_rasterise(upload(boxes), upload(colours), upload(counts), images, worker.stream)
    (vectors,) = worker.infer(images, upload(np.stack([job.kind_presence for job in jobs])))
    host_vectors = worker.download(vectors)
    worker.wait()
    return list(host_vectors.copy())
