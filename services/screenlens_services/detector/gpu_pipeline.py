"""Tile inference on the GPU: upload, resize, inference and NMS, with one wait for each batch."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from screenlens_native import MAX_NMS_BOXES, gpu_decode_and_nms, gpu_resize
from screenlens_services.detector import grid
from screenlens_services.detector.detections import MAX_IOU
from screenlens_services.imaging.pixels import Pixels
from screenlens_services.imaging.resize import compute_resize_steps, resize_image

if TYPE_CHECKING:
    from screenlens_services.runtime.gpu.backend import GpuBackend
    from screenlens_services.runtime.gpu.worker import GpuWorker

# Bounds a worker's buffers. A larger image is resized on the host.
_MAX_UPLOAD_BYTES = 16 << 20

NmsOutput = tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.int32]]
"""The boxes (N, 4), logits (N,) and kind indices (N,) that survive NMS."""


class GpuTileOutput(NamedTuple):
    """The results for one tile, copied to host memory."""

    resized_image: Pixels
    nms_output: NmsOutput
    extra_outputs: Sequence[NDArray[Any]]
    """The network's outputs after its logits and offsets, such as the style logits."""


class _TileJob(NamedTuple):
    pixels: Pixels
    size: tuple[int, int]
    min_logit: float


def infer_tile_on_gpu(
    gpu: "GpuBackend", pixels: Pixels, size: tuple[int, int], min_logit: float
) -> GpuTileOutput:
    """Resize a tile and run the detector on it, batched with concurrent tiles of the same size.

    Args:
        gpu: The detector network's GPU backend.
        pixels: The RGB tile, at any size.
        size: The network input's (width, height).
        min_logit: The score threshold, as a logit.
    """
    if pixels.nbytes > _MAX_UPLOAD_BYTES:
        pixels = resize_image(pixels, *size)
    return gpu.submit(
        _infer_batch, _TileJob(pixels, size, min_logit), [(1, *size[::-1], 3)], min_logit
    )


def _infer_batch(worker: "GpuWorker", jobs: Sequence[_TileJob]) -> list[GpuTileOutput]:
    """Run jobs that share a size and a threshold as one batch."""
    count, (_, size, min_logit) = len(jobs), jobs[0]
    batch = worker.device_arena.allocate_array((count, *size[::-1], 3), np.uint8)
    for row, job in enumerate(jobs):
        steps = compute_resize_steps(job.pixels.shape[1], job.pixels.shape[0], *size)
        image = worker.upload(job.pixels, destination=None if steps else batch[row])
        for step in steps:
            is_last_step = step == size
            resized = (
                batch[row]
                if is_last_step
                else worker.device_arena.allocate_array((*step[::-1], 3), np.uint8)
            )
            gpu_resize(image, resized, worker.stream)
            image = resized
    logits, offsets, *extra_outputs = worker.infer(batch)

    # Only the kernel knows how many boxes survive NMS, so it writes to pinned host memory itself.
    boxes = worker.pinned_arena.allocate_array((count, MAX_NMS_BOXES, 4), np.float32)
    box_logits = worker.pinned_arena.allocate_array((count, MAX_NMS_BOXES), np.float32)
    kinds = worker.pinned_arena.allocate_array((count, MAX_NMS_BOXES), np.int32)
    counts, cells = (
        worker.pinned_arena.allocate_array((count,), np.int32),
        worker.upload(grid.build_cells(*size)),
    )
    gpu_decode_and_nms(
        cells, logits, offsets, min_logit, MAX_IOU, boxes, box_logits, kinds, counts, worker.stream
    )
    resized_images, *host_outputs = map(worker.download, (batch, *extra_outputs))
    worker.wait()
    return [
        GpuTileOutput(
            resized_images[row].copy(),
            (
                boxes.host[row, :box_count].copy(),
                box_logits.host[row, :box_count].copy(),
                kinds.host[row, :box_count].copy(),
            ),
            [output[row].copy() for output in host_outputs],
        )
        for row, box_count in enumerate(counts.host.tolist())
    ]
