"""Weighted nearest-neighbour search. A row's distance is its minimum over the query vectors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screenlens_services.indexer.storage.base import SearchableVectors

Neighbours = tuple[NDArray[np.int64], NDArray[np.float32]]
"""Rows, nearest first, and their distances."""


class QueryVector(NamedTuple):
    """A point to search near, with a weighted Euclidean metric."""

    point: NDArray[np.float32]
    weights: NDArray[np.float32]
    """The weight of each dimension's squared difference. Weights may differ only between parts
    whose norm is the same in every row: scaling the point then applies them, and an unweighted
    index still gives the exact order."""
    distance_offset: float = 0
    """Added to the squared distance."""

    @classmethod
    def from_vector(cls, vector: NDArray[np.float32]) -> "QueryVector":
        """Return `vector` with the unweighted Euclidean metric."""
        return cls(vector, np.ones_like(vector))


def find_nearest(
    index: SearchableVectors,
    query_vectors: Sequence[QueryVector],
    count: int,
    allowed: NDArray[np.bool_] | None = None,
) -> Neighbours:
    """Return the `count` nearest rows of `index`, which must hold unit vectors.

    Args:
        index: The vectors to search.
        query_vectors: The points to search near.
        count: The maximum number of rows.
        allowed: A mask of the rows that may be returned, or None for all.
    """
    scaled = np.array([query.point * query.weights for query in query_vectors])
    # Any norm gives the same order. At the rows' norm of 1, the scan prunes the most rows.
    scaled /= np.linalg.norm(scaled, axis=1, keepdims=True).clip(1e-20)
    rows = np.unique(index.search(scaled, count, allowed)[1])
    distances = compute_distances(index, query_vectors, rows)
    order = np.argsort(distances, kind="stable")[:count]
    return rows[order], distances[order]


def compute_distances(
    index: SearchableVectors, query_vectors: Sequence[QueryVector], rows: NDArray[np.int64]
) -> NDArray[np.float32]:
    """Return the distance from each of `rows` to the nearest of `query_vectors`."""
    vectors = index.vectors(rows).reshape(len(rows), len(query_vectors[0].point))
    # Not a matrix product, whose rounding would depend on a row's position in the matrix.
    squared_distances = np.min(
        [
            ((vectors - point) ** 2 * weights).sum(axis=1) + offset
            for point, weights, offset in query_vectors
        ],
        0,
    )
    return np.asarray(np.sqrt(squared_distances), np.float32)
