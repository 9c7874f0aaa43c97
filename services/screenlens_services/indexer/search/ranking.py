"""Ranks viewport rows, and groups them into distinct screens with their near-duplicates."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from screenlens_native import MAX_NEIGHBOURS
from screenlens_services.indexer.embedding.query_vectors import Neighbours
from screenlens_services.indexer.search import duplicates
from screenlens_services.indexer.storage.base import Snapshot

RankFunction = Callable[[int, NDArray[np.bool_]], Neighbours]
"""Takes a count and a row mask. Returns that many allowed rows, best first, with distances."""
DistanceFunction = Callable[[NDArray[np.int64]], NDArray[np.float32]]
"""Takes rows, and returns their distances."""

MIN_POOL_SIZE = 100
_EXTRA_ROW_COUNT = 6


@dataclass
class RankedScreen:
    """A screen's best viewport row, and the keys of its near-duplicates."""

    row: int
    key: int
    distance: float
    duplicates: list[int] = field(default_factory=list)


def create_distance_ranker(distances: NDArray[np.float32]) -> RankFunction:
    """Return a `RankFunction` for precomputed per-row `distances`. Ties go to the newest row."""

    def rank_rows(count: int, allowed: NDArray[np.bool_]) -> Neighbours:
        rows = np.flatnonzero(allowed)[::-1]
        row_distances = distances.take(rows)
        if len(rows) > count:
            max_distance = np.partition(row_distances, count - 1)[count - 1]
            nearer = np.flatnonzero(row_distances < max_distance)
            selected = np.append(
                nearer, np.flatnonzero(row_distances == max_distance)[: count - len(nearer)]
            )
            rows, row_distances = rows[selected], row_distances[selected]
        order = np.argsort(row_distances, kind="stable")
        return rows[order], row_distances[order]

    return rank_rows


def create_combined_ranker(
    rank_query: RankFunction,
    measure_query: DistanceFunction,
    description_distances: NDArray[np.float32],
) -> RankFunction:
    """Return a `RankFunction` that re-ranks the best rows for a query and for a description.

    Args:
        rank_query: Orders the rows by their distance to the query.
        measure_query: Returns that distance for any rows.
        description_distances: For each row that has been scored. The distance of a later row is 1.
    """
    rank_description = create_distance_ranker(description_distances)
    scored_count, padded_distances = len(description_distances), np.append(description_distances, 1)

    def rank_rows(count: int, allowed: NDArray[np.bool_]) -> Neighbours:
        pool_size = max(count, MIN_POOL_SIZE)
        rows = np.union1d(
            rank_query(pool_size, allowed)[0],
            rank_description(pool_size, allowed[:scored_count])[0],
        )
        distances = measure_query(rows) / 2 + padded_distances.take(rows, mode="clip")
        order = np.argsort(distances, kind="stable")[:count]
        return rows[order], distances[order].astype(np.float32)

    return rank_rows


def select_top_screens(
    snapshot: Snapshot,
    rank: RankFunction,
    allowed: NDArray[np.bool_],
    k: int,
    group_duplicates: bool,
    check_deadline: Callable[[], object],
) -> list[RankedScreen]:
    """Return the best `k` distinct screens.

    Rows are fetched in growing batches until there are `k` screens and a further distinct screen
    has been reached, so that the last hit's duplicates are included.

    Args:
        snapshot: The library.
        rank: Orders the allowed rows.
        allowed: A mask of the rows to consider. It is modified in place.
        k: The maximum number of screens.
        group_duplicates: Whether to list near-duplicates under the best of them.
        check_deadline: Called before each batch. It raises to abort the search.
    """
    detector, count = duplicates.DuplicateDetector(snapshot), k + _EXTRA_ROW_COUNT
    ranked_screens: list[RankedScreen] = []
    ranked_vectors = np.empty((k, 0), np.float32)
    visited_keys: set[int] = set()
    while True:
        check_deadline()
        count = min(count, MAX_NEIGHBOURS)
        rows, distances = rank(count, allowed)
        if not len(rows):
            return ranked_screens
        vectors, keys = snapshot.index.vectors(rows), snapshot.keys[rows].tolist()
        ranked_vectors = (
            ranked_vectors if ranked_screens else np.empty((k, vectors.shape[1]), np.float32)
        )
        is_complete = False
        for row, key, distance, vector in zip(
            rows.tolist(), keys, distances.tolist(), vectors, strict=True
        ):
            if key in visited_keys:
                continue
            visited_keys.add(key)
            squared_distances = (
                (ranked_vectors[: len(ranked_screens) * group_duplicates] - vector) ** 2
            ).sum(axis=1)
            candidates = (
                ranked_screens[index]
                for index in np.flatnonzero(squared_distances < duplicates.MAX_DISTANCE**2)
            )
            if original := next(
                (ranked for ranked in candidates if detector.is_duplicate(ranked.key, key)), None
            ):
                original.duplicates.append(key)
            elif len(ranked_screens) < k:
                ranked_vectors[len(ranked_screens)] = vector
                ranked_screens.append(RankedScreen(row, key, distance))
            else:
                is_complete = True
        if is_complete or len(rows) < count or (len(ranked_screens) == k and not group_duplicates):
            return ranked_screens
        for key in set(keys):
            allowed[snapshot.get_rows(key)] = False
        count *= 4
