"""Time the CUDA kernels against torch's, on arrays in GPU memory. Needs torchvision.

make gpu-check
"""

import statistics
import sys
import time
from collections.abc import Callable, Mapping
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np

import screenlens_native as native
from tests.native import cases

if not find_spec("torchvision"):
    print("Benchmarks skipped: torchvision is not installed")
    sys.exit()

import torch
from torchvision import ops

Workload = Callable[[], object]
_ROUNDS, _RUNS_PER_TURN, _CALLS_QUEUED = 5, 20, 20
_ROWS, _DIMENSIONS, _K = 1_000_000, 128, 10
STREAM = torch.cuda.current_stream().cuda_stream


def compare_latencies(title: str, workloads: Mapping[str, Workload]) -> float:
    """Print each workload's median latency to GPU completion. Return the first, in seconds."""
    times: dict[str, list[float]] = {name: [] for name in workloads}
    for _ in range(_ROUNDS):
        for name, workload in workloads.items():
            for run in range(-2, _RUNS_PER_TURN):
                started = time.perf_counter()
                workload()
                torch.cuda.synchronize()
                times[name] += [time.perf_counter() - started] * (run >= 0)
    medians = {name: statistics.median(samples) for name, samples in times.items()}
    first = next(iter(medians.values()))
    print(title)
    for name, median in medians.items():
        print(f"  {name:<28}{median * 1e3:>10.3f} ms{median / first:>8.1f}x", flush=True)
    return first


def measure_gpu_seconds(workload: Workload) -> float:
    """Time `workload` with CUDA events, queueing calls so the GPU never waits for the host."""
    times = []
    for _ in range(_ROUNDS):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        workload()
        start.record()
        for _ in range(_CALLS_QUEUED):
            workload()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) / 1e3 / _CALLS_QUEUED)
    return statistics.median(times)


def copy_to_gpu(*arrays: Any) -> list[torch.Tensor]:
    return [torch.tensor(np.asarray(array), device="cuda") for array in arrays]


def allocate_on_gpu(dtype: torch.dtype, *shape: int) -> torch.Tensor:
    return torch.empty(shape, dtype=dtype, device="cuda")


def run_native_nms(boxes: torch.Tensor, scores: torch.Tensor, kinds: torch.Tensor) -> torch.Tensor:
    """Run NMS as torchvision does: allocate the result, and synchronise to get its length."""
    indices, count = allocate_on_gpu(torch.int32, len(boxes)), allocate_on_gpu(torch.int32, 1)
    native.gpu_nms(boxes, scores, kinds, 0.5, indices, count, STREAM)
    return indices[: count.item()]


def benchmark_nms(count: int, kind_count: int) -> None:
    inputs = cases.make_clustered_boxes(count, count, kind_count, ties=False)
    boxes, scores, kinds = copy_to_gpu(*inputs)
    run_native = partial(run_native_nms, boxes, scores, kinds)
    if kind_count == 1:
        run_torchvision = partial(ops.nms, boxes, scores, 0.5)
    else:
        run_torchvision = partial(ops.batched_nms, boxes, scores, kinds, 0.5)
    assert run_native().tolist() == native.nms(*inputs, 0.5).tolist()
    name = f"torchvision {run_torchvision.func.__name__}"
    compare_latencies(
        f"NMS, {count:,} boxes, {kind_count} kinds",
        {"screenlens": run_native, name: run_torchvision},
    )


def benchmark_search() -> None:
    vectors = cases.make_vectors(0, "normal", _ROWS + 256, _DIMENSIONS)
    index, on_cpu = (native.VectorIndex(_DIMENSIONS, device, 8) for device in ("cuda", "cpu"))
    index.add(vectors[256:])
    on_cpu.add(vectors[256:])
    (library,) = copy_to_gpu(vectors[256:])

    def search_native(queries: torch.Tensor, allowed: Any = None) -> torch.Tensor:
        rows = allocate_on_gpu(torch.int64, len(queries), _K)
        native.gpu_search(
            index, queries, allocate_on_gpu(torch.float32, *rows.shape), rows, STREAM, allowed
        )
        return rows

    def search_torch(queries: torch.Tensor) -> object:
        return torch.cdist(queries, library).topk(_K, largest=False)

    for count in (1, 2, 16, 256):
        (queries,) = copy_to_gpu(vectors[:count])
        assert search_native(queries).tolist() == on_cpu.search(vectors[:count], _K)[1].tolist()
        workloads = {
            "screenlens": partial(search_native, queries),
            "screenlens, from NumPy": partial(index.search, vectors[:count], _K),
            "torch cdist and topk": partial(search_torch, queries),
        }
        wall_seconds = compare_latencies(
            f"Top-{_K} of {_ROWS:,} x {_DIMENSIONS}, {count} at once", workloads
        )
        if count == 1:
            print_bandwidth(library, measure_gpu_seconds(workloads["screenlens"]), wall_seconds)
    allowed = np.random.default_rng(0).random(_ROWS) < 0.01
    compare_latencies(
        "The same, 1 query, 1% allowed",
        {"screenlens": partial(search_native, queries[:1], allowed)},
    )


def print_bandwidth(library: torch.Tensor, gpu_seconds: float, wall_seconds: float) -> None:
    device = torch.cuda.get_device_properties()
    peak = 2 * device.memory_clock_rate * 1e3 * device.memory_bus_width / 8
    copy_seconds = measure_gpu_seconds(partial(torch.empty_like(library).copy_, library)) / 2
    times = {
        "a plain copy": copy_seconds,
        "on the GPU's clock": gpu_seconds,
        "call to result": wall_seconds,
    }
    for name, seconds in times.items():
        rate = library.nbytes / seconds
        print(f"  {name:<28}{rate / 1e9:>10.0f} GB/s, {rate / peak:.0%} of {peak / 1e9:.0f}")


def benchmark_image_kernels(batch_size: int) -> None:
    """Time the kernels other than inference, for a batch of 1080 x 1920 screens."""
    predictions = [cases.make_predictions(seed, 5292, 34) for seed in range(batch_size)]
    inputs = copy_to_gpu(
        predictions[0][0],
        [prediction[1] for prediction in predictions],
        [prediction[2] for prediction in predictions],
    )
    boxes, best = (
        allocate_on_gpu(torch.float32, batch_size, 4096, 4),
        allocate_on_gpu(torch.float32, batch_size, 4096),
    )
    kinds, counts = (
        allocate_on_gpu(torch.int32, batch_size, 4096),
        allocate_on_gpu(torch.int32, batch_size),
    )
    layouts = copy_to_gpu(
        *zip(*(cases.make_coloured_boxes(seed, 60) for seed in range(batch_size)), strict=True)
    )
    layouts += [
        *copy_to_gpu(np.full(batch_size, 60, np.int32)),
        allocate_on_gpu(torch.uint8, batch_size, 256, 256, 4),
    ]
    sizes = (1920, 1080), (960, 540), (672, 384)
    steps = [torch.randint(256, (*size, 3), dtype=torch.uint8, device="cuda") for size in sizes]

    def resize() -> None:
        for step in (0, 1) * batch_size:
            native.gpu_resize(steps[step], steps[step + 1], STREAM)

    for title, workload in {
        "Resizing": resize,
        "Decoding and NMS, 2,200 candidates each": partial(
            native.gpu_decode_and_nms, *inputs, 2.25, 0.4, boxes, best, kinds, counts, STREAM
        ),
        "Rasterising, 60 boxes each": partial(native.gpu_rasterise, *layouts, STREAM),
    }.items():
        compare_latencies(f"{title}, {batch_size} at once", {"screenlens": workload})


def main() -> None:
    print(f"{native.gpu_names()[0]}, torch {torch.__version__}")
    for count in (100, 1_000, 10_000, 32_768):
        for kind_count in (1, 20):
            benchmark_nms(count, kind_count)
    benchmark_search()
    for batch_size in (1, 16):
        benchmark_image_kernels(batch_size)


if __name__ == "__main__":
    main()
