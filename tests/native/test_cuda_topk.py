"""Compares the CUDA kernel with the CPU kernel, on a GPU or with `make cuda-on-host`."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import screenlens_native as native
from tests.native import cases
from tests.native.gpu_memory import ON_HOST, STREAM, DeviceArray, mark_large, needs_cuda

pytestmark = needs_cuda


def build_indexes(vectors, removed=()):
    """Return a GPU index and a CPU index with the same rows."""
    indexes = [native.VectorIndex(vectors.shape[1], device, 2) for device in ("cuda", "cpu")]
    for index in indexes:
        for batch in np.array_split(vectors, 3):
            index.add(batch)
        for row in removed:
            index.remove(row)
    return indexes


def assert_same_results(indexes, *search_arguments):
    (distances, rows), expected = (index.search(*search_arguments) for index in indexes)
    assert np.array_equal(rows, expected[1])
    assert np.array_equal(distances, expected[0])


@pytest.mark.parametrize(
    ("count", "dimensions", "query_count", "k"),
    [
        (4, 1, 1, 9),
        (259, 5, 2, 1),
        (1500, 128, 1, 10),
        (1700, 37, 1, 1024),
        (40, 1024, 1, 3),
        (333, 37, 3, 4),
        (70, 16, 66, 1),
        mark_large(300_000, 128, 300, 10),
        mark_large(100_000, 1000, 17, 1024),
        mark_large(3_000_001, 20, 2, 100),
    ],
)
def test_results_are_bit_identical_to_cpu(count, dimensions, query_count, k):
    vectors = cases.make_vectors(count, "normal", count + query_count, dimensions)
    vectors[count - 1] = vectors[-1]
    assert_same_results(build_indexes(vectors[:count], removed=[2]), vectors[count:], k)


@pytest.mark.parametrize("distribution", cases.VECTOR_DISTRIBUTIONS)
@pytest.mark.parametrize(
    ("count", "scale"), [(200, 1), mark_large(50_000, 1), mark_large(50_000, 1e-7)]
)
def test_fp16_prefilter_prunes_no_neighbour(distribution, count, scale):
    vectors = cases.make_vectors(7, distribution, count + 3, 24) * np.float32(scale)
    assert_same_results(build_indexes(vectors[:count]), vectors[count:], 5)


@pytest.mark.parametrize("query_count", [1, 4])
@pytest.mark.parametrize(
    ("count", "allowed_fraction"), [(700, 0.6), (8300, 0.01), mark_large(400_000, 0.02)]
)
def test_filtered_and_removed_rows_are_excluded(query_count, count, allowed_fraction):
    vectors = cases.make_vectors(1, "normal", count, 8)
    allowed = np.random.default_rng(1).random(count) < allowed_fraction
    first_allowed = np.flatnonzero(allowed)[:query_count]
    assert_same_results(
        build_indexes(vectors, removed=first_allowed), vectors[first_allowed], 3, allowed
    )


def test_prefilter_keeps_kth_neighbour_of_sample():
    vectors = np.arange(100, dtype=np.float32)[:, None]
    assert_same_results(build_indexes(vectors), vectors[[0, 1, 0]], 4)


def test_every_row_is_scanned_once():
    vectors = cases.make_vectors(2, "normal", 1000, 3)
    assert_same_results(build_indexes(vectors), vectors[:1], 1000)


@pytest.mark.parametrize("query_count", [1, 3])
def test_ties_are_ordered_by_row_id(query_count):
    index, _ = build_indexes(np.ones((1100, 8)), removed=[1])
    assert index.search(np.zeros((query_count, 8)), 4)[1].tolist() == [[0, 2, 3, 4]] * query_count


def test_vectors_round_trip():
    vectors = cases.make_vectors(3, "normal", 50, 37)
    index, _ = build_indexes(vectors, removed=[7])
    assert np.array_equal(index.vectors([49, 0, 8, 8]), vectors[[49, 0, 8, 8]])
    assert index.vectors([]).shape == (0, 37)


@pytest.mark.parametrize(
    ("count", "query_count"), [(0, 1), (3, 2), (200, 3), mark_large(90_000, 600)]
)
def test_gpu_search_writes_device_arrays(count, query_count):
    vectors = cases.make_vectors(4, "normal", count + query_count, 19)
    (index, cpu_index), allowed = build_indexes(vectors[:count]), np.arange(count) != 1
    queries = DeviceArray(vectors[count:])
    distances, rows = (
        DeviceArray.create_poisoned("f4", query_count, 5),
        DeviceArray.create_poisoned("i8", query_count, 5),
    )
    native.gpu_search(index, queries, distances, rows, STREAM, allowed)
    expected = cpu_index.search(vectors[count:], 5, allowed)
    padding = ((0, 0), (0, 5 - expected[1].shape[1]))
    assert np.array_equal(
        distances.to_numpy(), np.pad(expected[0], padding, constant_values=np.inf)
    )
    assert np.array_equal(rows.to_numpy(), np.pad(expected[1], padding, constant_values=-1))
    with pytest.raises(ValueError, match="the index is not on the GPU"):
        native.gpu_search(cpu_index, queries, distances, rows, STREAM)


@pytest.mark.parametrize("step", [100, mark_large(20_000)])
def test_search_is_safe_during_concurrent_add(step):
    vectors = cases.make_vectors(5, "normal", 6 * step, 32)
    index, _ = build_indexes(vectors[:step])
    with ThreadPoolExecutor(4) as threads:
        results = threads.map(lambda row: index.search(vectors[[row]], 1)[1], range(step // 10))
        for batch in np.split(vectors[step:], 5):
            index.add(batch)
    assert [rows.item() for rows in results] == list(range(step // 10))


@pytest.mark.skipif(not ON_HOST, reason="only the fake CUDA runtime can inject this error")
def test_out_of_memory_leaves_index_unchanged(monkeypatch):
    vectors = cases.make_vectors(6, "normal", 900, 16)
    index, _ = build_indexes(vectors[:90])
    with monkeypatch.context() as patch:
        patch.setenv("HOST_GPU_LARGEST_ALLOCATION", "10000")
        with pytest.raises(native.DeviceError, match="out of memory"):
            index.add(vectors[90:])
    index.add(vectors[90:])
    assert index.search(vectors[[5, 899]], 1)[1].tolist() == [[5], [899]]
