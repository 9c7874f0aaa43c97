"""The `Snapshot` of a library in Milvus."""

import base64
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from screenlens.common.errors import LimitExceeded
from screenlens_services.indexer.storage import terms
from screenlens_services.indexer.storage.base import (
    StaleSnapshot,
    Term,
    build_screen_not_found_error,
)
from screenlens_services.indexer.storage.inverted_index import (
    SPATIAL_ENTRY_FORMAT,
    EntryFormat,
    Postings,
)
from screenlens_services.indexer.storage.milvus import metadata, viewports
from screenlens_services.indexer.storage.milvus.candidates import plan_candidate_queries
from screenlens_services.indexer.storage.milvus.collections import (
    MilvusCollections,
    MilvusRow,
    build_in_filter,
)
from screenlens_services.indexer.storage.milvus.metadata import (
    METADATA_COLLECTION,
    ScreenMetadata,
    get_viewports_name,
)
from screenlens_services.indexer.storage.records import (
    STORED_FLOAT,
    ModelFingerprints,
    ScreenRecord,
    StoredTextLine,
    StoredViewport,
    ViewportRecord,
    deserialize_lines,
)

MAX_ROWS = 1 << 20
_COUNT_BATCH_SIZE = 4096
_IDENTITY_COLUMNS = ["screen", "number", "stamp"]


class MilvusSnapshot:
    """Implements `Snapshot` and `SearchableVectors` by caching what one search fetches.

    Rows and keys are numbered in the order in which they are first fetched.

    Args:
        collections: The library.
        models: The library's models. If None, no screen is searchable.
    """

    def __init__(self, collections: MilvusCollections, models: ModelFingerprints | None) -> None:
        self._collections, self._models = collections, models
        self._collection_name = get_viewports_name(models) if models else ""
        self._where = viewports.build_term_filter([], [])
        self._is_filtered_remotely = False
        self._postings: dict[str, Postings] = {}
        self._word_postings = Postings(terms.TERM_ENTRY_FORMAT)
        self._row_terms: dict[int, set[int]] = {}
        self._ids: list[str] = []
        self._keys: dict[str, int] = {}
        self._rows: dict[int, dict[int, int]] = {}
        """For each screen key, the row of each fetched viewport, by viewport number."""
        self._owners: list[tuple[int, int]] = []
        self._matching_rows: dict[int, MilvusRow] = {}
        self._loaded_screens: dict[int, tuple[ScreenMetadata, list[StoredViewport]]] = {}
        self._key_array = np.empty(0, np.int32)
        self.index = self

    @property
    def keys(self) -> NDArray[np.int32]:
        if new := self._owners[len(self._key_array) :]:
            self._key_array = np.append(self._key_array, np.array(new, np.int32)[:, 0])
        return self._key_array

    @property
    def slots(self) -> NDArray[np.int32]:
        return np.arange(len(self._owners), dtype=np.int32)

    def build_row_mask(
        self, required: Sequence[Sequence[Term]], forbidden: Sequence[Term], by_vector: bool
    ) -> NDArray[np.bool_]:
        self._where = viewports.build_term_filter(required, forbidden)
        self._is_filtered_remotely = by_vector
        if (
            self._collection_name
            and any(field == "prefixes" for group in required for field, _ in group)
            and viewports.add_missing_prefixes(self._collections, self._collection_name)
        ):
            raise StaleSnapshot("prefixes of words were added to the library: try again")
        if not self._collection_name or by_vector:
            # Milvus applies the constraints, so every row that it returns is allowed.
            return np.full(MAX_ROWS, bool(self._collection_name))
        matches = self._collections.iter_rows(
            self._collection_name, self._where, [*_IDENTITY_COLUMNS, "words", "places"]
        )
        self._matching_rows = {self._assign_row(match): match for match in _sort_by_stamp(matches)}
        return np.isin(self.slots, list(self._matching_rows))

    def count_screens(self, allowed: NDArray[np.bool_]) -> int:
        if not self._collection_name:
            return 0
        if not self._is_filtered_remotely:
            return len(np.unique(self.keys[allowed]))
        where, name = self._build_filter(allowed), self._collection_name
        # Milvus cannot count distinct values. Long captures are listed, and the rest are counted.
        rows = self._collections.iter_rows(name, f"{where} and number > 0", ["screen"])
        long_ids, top_where = sorted({row["screen"] for row in rows}), f"{where} and number == 0"
        overlap_count = sum(
            self._collections.count_rows(name, f"{top_where} and {build_in_filter('screen', ids)}")
            for ids in metadata.iter_batches(long_ids, _COUNT_BATCH_SIZE)
        )
        return self._collections.count_rows(name, top_where) + len(long_ids) - overlap_count

    def search(
        self, queries: NDArray[np.float32], k: int, allowed: NDArray[np.bool_] | None = None
    ) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
        where = self._where if allowed is None else self._build_filter(allowed)
        results = self._collections.search_nearest(
            self._collection_name, where, _IDENTITY_COLUMNS, queries.tolist(), k
        )
        for match in _sort_by_stamp(match for hits in results for _, match in hits):
            self._assign_row(match)
        count = min(map(len, results))
        squared_distances = np.array(
            [[distance for distance, _ in hits[:count]] for hits in results], np.float32
        )
        rows = np.array(
            [[self._assign_row(hit) for _, hit in hits[:count]] for hits in results], np.int64
        )
        return np.sqrt(squared_distances.clip(0)), rows

    def vectors(self, rows: NDArray[np.int64]) -> NDArray[np.float32]:
        self._load_screens(self._owners[row][0] for row in rows.tolist())
        return np.array(
            [
                np.frombuffer(self._get_stored_viewport(row).vector, STORED_FLOAT)
                for row in rows.tolist()
            ]
        )

    def list_top_rows(self, after: int, count: int) -> tuple[NDArray[np.intp], int]:
        where = f"number == 0 and stamp > {after}"
        top_rows = (
            self._collections.query_by_stamp(
                self._collection_name, where, _IDENTITY_COLUMNS, count + 1
            )
            if self._collection_name
            else []
        )
        rows = np.array([*map(self._assign_row, top_rows[:count])], np.intp)
        return rows, top_rows[count - 1]["stamp"] if len(top_rows) > count else 0

    def has_attribute(self, attribute: str) -> bool:
        where = viewports.build_term_filter([[("traits", attribute)]], [])
        return bool(
            self._collection_name
            and self._collections.query_rows(self._collection_name, where, ["number"], 1)
        )

    def get_term_weights(self, field: Literal["words", "prefixes"], term: str) -> NDArray[np.uint8]:
        keys = [terms.hash_term(name) for _, name in viewports.list_stored_terms((field, term))]
        weights = self._get_postings("words", terms.TERM_ENTRY_FORMAT).compute_max_payloads(
            np.array(keys, np.uint64), len(self._owners)
        )
        return weights.astype(np.uint8, copy=False)

    def load_terms(
        self, groups: Sequence[Sequence[Term]], limit: int, rows: Sequence[int]
    ) -> NDArray[np.bool_]:
        columns = [*_IDENTITY_COLUMNS, "words", "terms"]
        requests = [*plan_candidate_queries(self._count_matching, self._where, groups, limit)]
        if ids := {self._ids[self._owners[row][0]] for row in rows}:
            requests.append((f"{self._where} and {build_in_filter('screen', ids)}", MAX_ROWS))
        matches = (
            match
            for where, count in requests
            for match in islice(
                self._collections.iter_rows(self._collection_name, where, columns), count
            )
        )
        loaded = {self._assign_row(match): match for match in _sort_by_stamp(matches)}
        if not self._is_filtered_remotely and not loaded.keys() <= self._matching_rows.keys():
            raise StaleSnapshot("a screen was added during the search: try again")
        self._word_postings.extend(
            (row, self._owners[row][0], base64.b64decode(match["words"]))
            for row, match in loaded.items()
        )
        self._row_terms = {row: set(match["terms"]) for row, match in loaded.items()}
        return np.isin(self.slots, [*loaded])

    def require_any_term(self, terms: Sequence[Term]) -> None:
        self._where += f" and {viewports.build_any_term_filter(terms)}"

    def count_rows(self) -> int:
        return self._count_matching(viewports.build_term_filter([], []))

    def get_word_postings(self, token: str) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
        keys, weights = self._word_postings.get_entries(terms.hash_term(token))
        return keys, weights.astype(np.uint8, copy=False)

    def find_attribute_rows(self, attribute: str) -> NDArray[np.intp]:
        value = viewports.encode_term(("traits", attribute))
        return np.array(
            [row for row, values in self._row_terms.items() if value in values], np.intp
        )

    def get_spatial_index(self) -> Postings:
        return self._get_postings("places", SPATIAL_ENTRY_FORMAT)

    def get_key(self, screen_id: str) -> int:
        if not screen_id or not (
            screen := metadata.fetch_metadata(self._collections, [screen_id])[screen_id]
        ):
            raise build_screen_not_found_error(screen_id)
        key = self._assign_key(screen_id)
        self._loaded_screens[key] = screen, self._read_viewports(screen)
        for number in range(len(self._loaded_screens[key][1])):
            self._assign_row({"screen": screen_id, "number": number})
        return key

    def get_screen(self, key: int) -> ScreenRecord:
        return self._load_screens([key])[key][0].to_screen_record()

    def get_rows(self, key: int) -> NDArray[np.intp]:
        return np.array([row for _, row in sorted(self._rows[key].items())], np.intp)

    def get_viewport(self, row: int) -> ViewportRecord:
        stored = self._get_stored_viewport(row)
        return ViewportRecord.from_columns(
            stored.style, stored.finished, stored.region, stored.elements
        )

    def get_thumbnails(self, key: int) -> list[bytes]:
        return [viewport.glance for viewport in self._load_screens([key])[key][1]]

    def get_lines(self, key: int) -> list[StoredTextLine]:
        return deserialize_lines(self._load_screens([key])[key][0].read_text()[0])

    def count_pending_ocr(self) -> int:
        return self._collections.count_rows(METADATA_COLLECTION, 'kind == "unread"')

    def _count_matching(self, where: str) -> int:
        return self._collections.count_rows(self._collection_name, where)

    def _build_filter(self, allowed: NDArray[np.bool_]) -> str:
        """Return the constraints' filter, without the fetched screens that `allowed` excludes."""
        excluded_ids = [self._ids[key] for key in self.keys[~allowed[: len(self.keys)]].tolist()]
        exclusion = f" and not ({build_in_filter('screen', excluded_ids)})" if excluded_ids else ""
        return self._where + exclusion

    def _assign_key(self, screen_id: str) -> int:
        if screen_id not in self._keys:
            self._keys[screen_id], self._rows[len(self._ids)] = len(self._ids), {}
            self._ids.append(screen_id)
        return self._keys[screen_id]

    def _assign_row(self, match: MilvusRow) -> int:
        key, number = self._assign_key(match["screen"]), match["number"]
        if number not in self._rows[key]:
            self._rows[key][number] = len(self._owners)
            self._owners.append((key, number))
        return self._rows[key][number]

    def _get_stored_viewport(self, row: int) -> StoredViewport:
        key, number = self._owners[row]
        return self._load_screens([key])[key][1][number]

    def _read_viewports(self, screen_metadata: ScreenMetadata) -> list[StoredViewport]:
        return (
            screen_metadata.read_viewports(self._models)[1]
            if self._models and screen_metadata.is_referenced()
            else []
        )

    def _load_screens(
        self, keys: Iterable[int]
    ) -> dict[int, tuple[ScreenMetadata, list[StoredViewport]]]:
        """Fetch the screens that are not cached yet, and return the cache."""
        missing_ids = [self._ids[key] for key in set(keys) if key not in self._loaded_screens]
        stale_ids = []
        for screen_id, screen in metadata.fetch_metadata(self._collections, missing_ids).items():
            key = self._keys[screen_id]
            self._loaded_screens[key] = screen, self._read_viewports(screen)
            stale_ids += [screen_id] * (len(self._loaded_screens[key][1]) <= max(self._rows[key]))
        if stale_ids:
            # The writer of these screens is between two steps, or crashed there: complete its work.
            viewports.sync_viewports(self._collections, stale_ids)
            raise StaleSnapshot("the library changed during the search: try again")
        return self._loaded_screens

    def _get_postings(self, column: str, entry_format: EntryFormat) -> Postings:
        if column not in self._postings:
            self._postings[column] = Postings(entry_format)
            self._postings[column].extend(
                (row, row, base64.b64decode(match[column]))
                for row, match in self._matching_rows.items()
            )
        return self._postings[column]


def _sort_by_stamp(matches: Iterable[MilvusRow]) -> list[MilvusRow]:
    rows = list(islice(matches, MAX_ROWS))
    if len(rows) == MAX_ROWS:
        raise LimitExceeded(
            f"at least {MAX_ROWS} viewports match, which is the limit: "
            "add a constraint or a query image"
        )
    return sorted(rows, key=lambda match: (match["stamp"], match["number"]))
