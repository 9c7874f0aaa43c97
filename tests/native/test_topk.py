from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import screenlens_native as native
from tests.native import cases, references


def assert_nearest(index, rows, queries, k):
    """Compare with the reference. Row order may differ only where distances tie in float32."""
    distances, results = index.search(queries, k)
    for query, query_distances, query_rows in zip(
        queries.tolist(), distances, results, strict=True
    ):
        expected = [distance for distance, _ in references.find_nearest(rows, query, k)]
        actual = references.find_nearest({row: rows[row] for row in query_rows}, query, k)
        np.testing.assert_allclose([distance for distance, _ in actual], expected, rtol=1e-6)
        np.testing.assert_allclose(query_distances, expected, rtol=1e-6)


@pytest.mark.parametrize("distribution", cases.VECTOR_DISTRIBUTIONS)
@pytest.mark.parametrize("dimensions", [1, 3, 16, 100])
def test_neighbours_match_the_reference(instruction_set, distribution, dimensions):
    vectors = cases.make_vectors(dimensions, distribution, 909, dimensions)
    index = native.VectorIndex(dimensions)
    index.add(vectors[:900])
    # Eleven queries cover both the batched and the single-query loop. Two are rows of the index.
    assert_nearest(index, dict(enumerate(vectors[:900].tolist())), vectors[898:], 7)


@pytest.mark.slow
@pytest.mark.parametrize("distribution", ["normal", "near duplicates"])
def test_results_are_exact_across_threads_and_chunks(distribution):
    vectors = cases.make_vectors(0, distribution, 50_070, 32)
    index = native.VectorIndex(32, threads=3)
    index.add(vectors[70:])
    distances, rows = index.search(vectors[:70], 20)
    assert_nearest(index, dict(enumerate(vectors[70:].tolist())), vectors[:2], 20)
    for query, query_distances, query_rows in zip(vectors[:70], distances, rows, strict=True):
        all_distances = np.linalg.norm(vectors[70:] - query, axis=1)
        np.testing.assert_allclose(query_distances, np.sort(all_distances)[:20], rtol=1e-5)
        np.testing.assert_allclose(query_distances, all_distances[query_rows], rtol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_interleaved_add_and_remove(seed):
    rng = np.random.default_rng(seed)
    index, rows, added_count = native.VectorIndex(24), {}, 0
    for step in range(30):
        # The data drifts away from the quantizer's mean.
        batch = (rng.normal(size=(rng.integers(40), 24)) + step).astype(np.float32)
        index.add(batch)
        rows |= dict(enumerate(batch.tolist(), added_count))
        added_count += len(batch)
        for row in rng.permutation(list(rows))[: rng.integers(15)]:
            index.remove(row)
            del rows[row]
        assert len(index) == len(rows)
        assert_nearest(index, rows, rng.normal(step / 2, 1, (2, 24)).astype(np.float32), 25)


def test_ties_are_ordered_by_row_id(instruction_set):
    index = native.VectorIndex(8, threads=2)
    index.add(np.ones((30_000, 8)))
    index.remove(1)
    assert index.search(np.ones((64, 8)), 4)[1].tolist() == [[0, 2, 3, 4]] * 64


def test_instruction_sets_are_bit_identical():
    vectors, results = cases.make_vectors(0, "normal", 2000, 77), set()
    for name in reversed(native.instruction_sets()):
        native.use_instruction_set(name)
        index = native.VectorIndex(77)
        index.add(vectors)
        searches = [
            index.search(vectors[:9] + 0.5, 10, allowed) for allowed in (None, vectors[:, 0] > 1)
        ]
        results.add(np.array(searches).tobytes())
    assert len(results) == 1


def test_search_is_safe_during_concurrent_add():
    vectors = cases.make_vectors(0, "normal", 20_000, 16)
    index = native.VectorIndex(16)
    index.add(vectors[:1])
    with ThreadPoolExecutor(2) as pool:
        add_future = pool.submit(
            lambda: [index.add(batch) for batch in np.array_split(vectors[1:], 99)]
        )
        nearest_rows = {index.search(vectors[:1], 1)[1].item() for _ in range(300)}
        add_future.result()
    assert nearest_rows == {0}


def test_empty_index_returns_no_rows():
    assert native.VectorIndex(4).search(np.zeros((2, 4)), 5)[1].shape == (2, 0)


@pytest.mark.parametrize(
    ("invalid_call", "message"),
    [
        (lambda index: index.add([[0, 0], [np.nan, 0]]), "finite"),
        (lambda index: index.add([[0, 0, 0]]), "shape"),
        (lambda index: index.search([[np.inf, 0]], 1), "finite"),
        (lambda index: index.search([[0, 0]], 0), "k must"),
        (lambda index: index.remove(1), "no such row"),
    ],
)
def test_invalid_call_is_rejected_and_leaves_index_unchanged(invalid_call, message):
    index = native.VectorIndex(2)
    index.add([[3, 4]])
    with pytest.raises(ValueError, match=message):
        invalid_call(index)
    assert index.search([[0, 0]], 5)[0].tolist() == [[5]]
