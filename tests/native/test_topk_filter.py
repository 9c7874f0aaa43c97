"""Filtered search and vector retrieval, on the CPU and, if available, on a GPU."""

import numpy as np
import pytest

import screenlens_native as native
from tests.native import cases

FILTERS = {
    "all": lambda rng, distances: np.ones(len(distances), bool),
    "none": lambda rng, distances: np.zeros(len(distances), bool),
    "99%": lambda rng, distances: rng.random(len(distances)) < 0.99,
    "half": lambda rng, distances: rng.random(len(distances)) < 0.5,
    "1%": lambda rng, distances: rng.random(len(distances)) < 0.01,
    "the last three": lambda rng, distances: np.arange(len(distances))[::-1] < 3,
    "runs": lambda rng, distances: np.arange(len(distances)) // 300 % 3 == 1,
    "the farthest": lambda rng, distances: distances >= np.quantile(distances, 0.7),
}


@pytest.fixture(params=["cpu", "cuda"] if native.gpu_names() else ["cpu"])
def device(request):
    return request.param


def assert_filters_match_brute_force(index, vectors, queries, k):
    rng = np.random.default_rng(len(vectors))
    all_distances = np.array([np.linalg.norm(vectors - q, axis=1) for q in queries.astype(float)])
    live = np.ones(len(vectors), bool)
    live[[all_distances[0].argmin(), *rng.integers(len(vectors), size=len(vectors) // 20)]] = False
    for row in np.flatnonzero(~live):
        index.remove(row)
    for name, make_filter in FILTERS.items():
        allowed = make_filter(rng, all_distances[0])
        distances, rows = index.search(queries, k, allowed)
        expected = np.sort(all_distances[:, allowed & live])[:, :k]
        assert rows.shape == distances.shape == expected.shape, name
        assert (allowed & live)[rows].all(), name
        assert np.diff(np.sort(rows)).all(), name
        for actual in (distances, np.take_along_axis(all_distances, rows, 1)):
            np.testing.assert_allclose(actual, expected, rtol=1e-5, err_msg=name)


@pytest.mark.parametrize("distribution", cases.VECTOR_DISTRIBUTIONS)
@pytest.mark.parametrize(("count", "dimensions"), [(7, 3), (16, 1), (1205, 100)])
def test_filters_match_brute_force(instruction_set, distribution, count, dimensions):
    vectors = cases.make_vectors(count, distribution, count + 9, dimensions)
    index = native.VectorIndex(dimensions)
    index.add(vectors[:count])
    assert_filters_match_brute_force(index, vectors[:count], vectors[-11:], 7)


@pytest.mark.parametrize(("distribution", "k"), [("normal", 1024), ("near duplicates", 10)])
def test_filters_across_threads_and_chunks(distribution, k):
    vectors = cases.make_vectors(0, distribution, 70_001, 16)
    index = native.VectorIndex(16, threads=3)
    for batch in np.array_split(vectors, 7):
        index.add(batch)
    assert_filters_match_brute_force(index, vectors, vectors[:17], k)
    assert np.array_equal(index.vectors(rows := index.search(vectors[:1], k)[1][0]), vectors[rows])


def test_filters_on_each_device(device):
    vectors = cases.make_vectors(0, "normal", 1102, 5)
    index = native.VectorIndex(5, device)
    index.add(vectors[2:])
    assert_filters_match_brute_force(index, vectors[2:], vectors[:2], 20)


def test_mask_accepts_any_nonzero_byte_and_any_strides():
    index = native.VectorIndex(1)
    index.add(np.zeros((515, 1)))
    every_byte = np.arange(515).astype(np.uint8).view(bool)
    for allowed in (every_byte, every_byte[::-1]):
        assert index.search([[0]], 600, allowed)[1].tolist() == [np.flatnonzero(allowed).tolist()]


def test_no_rows_or_no_queries():
    index = native.VectorIndex(2)
    assert index.search([[0, 0]], 5, np.ones(0, bool))[1].shape == (1, 0)
    index.add(np.eye(2))
    assert index.search(np.zeros((0, 2)), 5, np.array([True, False]))[1].shape == (0, 1)


@pytest.mark.parametrize("shape", [0, 2, 4, (3, 1)])
def test_mask_length_must_include_removed_rows(shape):
    index = native.VectorIndex(3)
    index.add(np.eye(3))
    index.remove(0)
    with pytest.raises(ValueError, match="allowed must"):
        index.search(np.eye(3), 1, np.ones(shape, bool))


def test_integer_array_is_rejected_as_mask():
    index = native.VectorIndex(3)
    index.add(np.eye(3))
    with pytest.raises(TypeError):
        index.search(np.eye(3), 1, np.arange(3))


def test_vectors_round_trip(device):
    vectors = cases.make_vectors(0, "uneven rows", 40, 7)
    index = native.VectorIndex(7, device)
    index.add(vectors)
    index.remove(5)
    rows = np.array([39, 0, 6, 0])
    index.vectors(rows).fill(0)
    assert np.array_equal(index.vectors(rows), vectors[rows])
    assert index.vectors(rows[:0]).shape == (0, 7)
    for invalid_row in (5, 40, -1, 2**32):
        with pytest.raises(ValueError, match="no such row"):
            index.vectors(np.array([0, invalid_row]))


def test_exported_limits_are_enforced():
    index = native.VectorIndex(1)
    index.add(np.zeros((native.MAX_NEIGHBOURS + 1, 1)))
    assert index.search([[0]], native.MAX_NEIGHBOURS)[1].size == native.MAX_NEIGHBOURS
    with pytest.raises(ValueError, match="k must"):
        index.search([[0]], native.MAX_NEIGHBOURS + 1)

    count = native.MAX_NMS_BOXES + 1
    boxes, scores, kinds = np.tile([0, 0, 1, 1], (count, 1)), np.ones(count), np.zeros(count)
    assert native.nms(boxes[1:], scores[1:], kinds[1:], 0.5).tolist() == [0]
    with pytest.raises(ValueError, match="number of boxes"):
        native.nms(boxes, scores, kinds, 0.5)
