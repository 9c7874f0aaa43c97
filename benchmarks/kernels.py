"""Time the CPU kernels against baseline libraries, after checking that their results agree.

python -m benchmarks.kernels [SCREENSHOT_FOLDER]
"""

import sys
from pathlib import Path

import faiss
import numpy as np
import torch
from torchvision.ops import batched_nms

import screenlens_native as native
from benchmarks.baselines import kernels as baselines
from benchmarks.libraries import generate_perturbed_vectors
from benchmarks.samples import load_sample_viewports
from benchmarks.timing import Workload, compare_latencies, cycle_inputs
from screenlens_services.core.layout import Layout
from screenlens_services.indexer.embedding.embedder import Embedder
from screenlens_services.indexer.embedding.layout_rasteriser import RASTER_SIDE
from screenlens_services.runtime.cpu_quota import count_usable_cores
from screenlens_services.runtime.model_files import find_model
from tests.native.cases import make_clustered_boxes


def benchmark_nms(count: int, kind_count: int) -> None:
    inputs = []
    for seed in range(16):
        boxes, scores, kinds = make_clustered_boxes(seed, count, kind_count, ties=False)
        inputs.append((boxes, np.exp(scores), kinds, 0.5))
    tensors = [(*map(torch.from_numpy, arrays), max_iou) for *arrays, max_iou in inputs]
    indices = sorted(native.nms(*inputs[0]))
    assert (
        indices
        == sorted(baselines.opencv_nms(*inputs[0]))
        == sorted(batched_nms(*tensors[0]).tolist())
    )
    compare_latencies(
        f"NMS, {count:,} boxes of {kind_count} kinds, {len(indices):,} kept",
        {
            "screenlens": cycle_inputs(native.nms, inputs),
            "torchvision": cycle_inputs(batched_nms, tensors),
            "OpenCV": cycle_inputs(baselines.opencv_nms, inputs),
        },
    )


def benchmark_rasterising(embedder: Embedder, layouts: list[Layout]) -> None:
    as_served = [(*embedder.rasteriser.build_patches(layout), RASTER_SIDE) for layout in layouts]
    opaque = [
        (boxes, colours | np.uint8([0, 0, 0, 255]), RASTER_SIDE) for boxes, colours, _ in as_served
    ]
    mean_box_count = np.mean([len(boxes) for boxes, _, _ in opaque])
    for title, inputs, baseline, tolerance in [
        ("as served", as_served, baselines.opencv_rasterise, 4),
        ("all opaque", opaque, baselines.numpy_rasterise, 0),
    ]:
        for arguments in inputs:
            assert (
                np.abs(native.rasterise(*arguments).astype(int) - baseline(*arguments)).max()
                <= tolerance
            )
        compare_latencies(
            f"Rasterising, {mean_box_count:.0f} boxes a screen, {title}",
            {
                "screenlens": cycle_inputs(native.rasterise, inputs),
                baseline.__name__: cycle_inputs(baseline, inputs),
            },
        )


def build_filtered_search(
    index: native.VectorIndex, vectors: baselines.Floats, queries: baselines.Floats, fraction: float
) -> Workload:
    """Check a search that allows a random `fraction` of the rows, and return it as a workload."""
    allowed = np.random.default_rng(0).random(len(vectors)) < fraction
    expected = np.flatnonzero(allowed)[faiss.knn(queries[:1], vectors[allowed], 10)[1]]
    assert np.array_equal(np.sort(index.search(queries[:1], 10, allowed)[1]), np.sort(expected))
    return cycle_inputs(index.search, [(query[None], 10, allowed) for query in queries])


def benchmark_top_k(title: str, vectors: baselines.Floats, queries: baselines.Floats) -> None:
    native_index = native.VectorIndex(vectors.shape[1], threads=count_usable_cores())
    flat = faiss.IndexFlatL2(vectors.shape[1])
    native_index.add(vectors)
    flat.add(vectors)
    half_norms = np.einsum("ij,ij->i", vectors, vectors) / 2

    def search_numpy(query: baselines.Floats, k: int) -> object:
        ranks = half_norms - vectors @ query[0]
        best = np.argpartition(ranks, k)[:k]
        return best[np.argsort(ranks[best])]

    singles = [(query[None], 10) for query in queries]
    # One query at a time, because Faiss's batched arithmetic rounds more and swaps near ties.
    expected = np.vstack([flat.search(*single)[1] for single in singles])
    assert np.array_equal(np.sort(native_index.search(queries, 10)[1]), np.sort(expected))
    quantized_index = faiss.IndexScalarQuantizer(vectors.shape[1], faiss.ScalarQuantizer.QT_8bit)
    quantized_index.train(vectors)
    quantized_index.add(vectors)
    recall = (
        (quantized_index.search(queries, 10)[1][:, :, None] == expected[:, None]).any(axis=2).mean()
    )
    title = f"Top-10 of {len(vectors):,} x {vectors.shape[1]}, {title}"
    compare_latencies(
        f"{title}, one query",
        {
            "screenlens": cycle_inputs(native_index.search, singles),
            "Faiss IndexFlatL2": cycle_inputs(flat.search, singles),
            f"Faiss 8-bit, {recall:.1%} recall": cycle_inputs(quantized_index.search, singles),
            "NumPy": cycle_inputs(search_numpy, singles),
            **{
                f"screenlens, {fraction * 100:g}% allowed": build_filtered_search(
                    native_index, vectors, queries, fraction
                )
                for fraction in (0.5, 0.01, 0.0001)
            },
        },
    )
    compare_latencies(
        f"{title}, {len(queries)} queries",
        {
            "screenlens": lambda: native_index.search(queries, 10),
            "Faiss IndexFlatL2": lambda: flat.search(queries, 10),
        },
    )


def main(directory: Path | None) -> None:
    print(f"{native.instruction_set()}, {count_usable_cores()} cores")
    for count in (1_000, 10_000):
        for kind_count in (1, 19):
            benchmark_nms(count, kind_count)

    views = load_sample_viewports(directory)
    benchmark_rasterising(
        Embedder(find_model("embedder", Path("vins"))), [view.layout for view in views]
    )

    rng = np.random.default_rng(0)
    normal = rng.standard_normal((1_000_064, 128), np.float32)
    benchmark_top_k("normal", normal[64:], normal[:64])
    perturbed = generate_perturbed_vectors(views, len(normal))
    benchmark_top_k("perturbed embeddings", perturbed[64:], perturbed[:64])


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
