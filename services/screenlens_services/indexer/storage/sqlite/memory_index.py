"""In-memory vector index and inverted indexes, synced with writes from any process."""

import sqlite3
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from screenlens_native import VectorIndex
from screenlens_services.indexer.storage import terms
from screenlens_services.indexer.storage.base import TermField
from screenlens_services.indexer.storage.inverted_index import (
    SPATIAL_ENTRY_FORMAT,
    Postings,
    TablePostings,
)
from screenlens_services.indexer.storage.records import STORED_FLOAT
from screenlens_services.indexer.storage.sqlite.vocabulary import Vocabulary
from screenlens_services.runtime.cpu_quota import count_usable_cores

_FETCH_BATCH_SIZE = 4096
_MAX_CACHED_TERMS = 32


class MemoryIndex:
    """The searchable contents of a library, in memory. A row is one viewport of a screen.

    Use it from one thread at a time, inside a read transaction.

    Attributes:
        index: The vector of each row.
        slots: The `vectors.slot` of each row, ascending.
        screen_keys: The screen key of each row.
        is_live: False for each row that has been removed since it was loaded.
    """

    def __init__(self, dimensions: int, on_gpu: bool = False) -> None:
        self.on_gpu = on_gpu
        self.index = VectorIndex(dimensions, "cuda" if on_gpu else "cpu", count_usable_cores())
        self.slots = np.empty(0, np.int32)
        self.screen_keys = np.empty(0, np.int32)
        self.is_live = np.empty(0, np.bool_)
        self._last_removal = 0
        self._version: tuple[sqlite3.Connection, int] | None = None
        self._weights: dict[tuple[TermField, str], NDArray[np.uint8]] = {}
        self._vocabulary = Vocabulary()
        # Each inverted index is loaded when a search first needs it.
        self._postings = {
            "places": TablePostings("marks", "slot", "slot", "places", SPATIAL_ENTRY_FORMAT),
            "traits": TablePostings("marks", "slot", "slot", "traits", terms.TERM_ENTRY_FORMAT),
            "words": TablePostings("texts", "number", "screen", "entries", terms.TERM_ENTRY_FORMAT),
            "tags": TablePostings("tags", "number", "screen", "entries", terms.TERM_ENTRY_FORMAT),
        }

    def sync(self, connection: sqlite3.Connection) -> None:
        """Apply the changes since the last call. Tables are append-only, so only those are read."""
        # Values of data_version are comparable only within one connection.
        version = connection, connection.execute("PRAGMA data_version").fetchone()[0]
        if version != self._version:
            self._weights.clear()
            self._remove_rows(connection)
            self._add_rows(connection)
            self._version = version

    def get_postings(self, connection: sqlite3.Connection, name: str) -> Postings:
        """Return the up-to-date inverted index `name`: "places", "traits", "words" or "tags"."""
        self._postings[name].sync(connection)
        return self._postings[name]

    def get_term_weights(
        self, connection: sqlite3.Connection, field: TermField, term: str
    ) -> NDArray[np.uint8]:
        """Return the weight of `term` for each row, or 0 where the row lacks the term."""
        if (weights := self._weights.pop((field, term), None)) is None:
            owners = self.slots if field == "traits" else self.screen_keys
            owner_count = int(owners.max(initial=0)) + 1
            weights = self._compute_owner_weights(connection, field, term, owner_count).take(owners)
        self._weights[field, term] = weights
        if len(self._weights) > _MAX_CACHED_TERMS:
            del self._weights[next(iter(self._weights))]
        return weights

    def find_rows(self, slots: Iterable[int]) -> NDArray[np.intp]:
        """Return the row index of each of `slots`, or its insertion point if it is not loaded."""
        return self.slots.searchsorted(np.fromiter(slots, np.int32))

    def _compute_owner_weights(
        self, connection: sqlite3.Connection, field: TermField, term: str, owner_count: int
    ) -> NDArray[np.uint8]:
        if field == "prefixes":
            self._vocabulary.sync(connection)
            keys, postings = (
                self._vocabulary.find_keys(term),
                self.get_postings(connection, "words"),
            )
            return postings.compute_max_payloads(keys, owner_count).astype(np.uint8, copy=False)
        # The extra last element absorbs owners that are no longer searchable.
        weights, key = np.zeros(owner_count + 1, np.uint8), terms.hash_term(term)
        for owners, matched_weights in self.get_postings(connection, field).find(key, key):
            weights.put(owners, matched_weights, mode="clip")
        return weights

    def _remove_rows(self, connection: sqlite3.Connection) -> None:
        if not len(self.slots):
            (last_number,) = connection.execute("SELECT max(number) FROM removals").fetchone()
            self._last_removal = last_number or 0
        query = "SELECT number, slot FROM removals WHERE number > ? ORDER BY number"
        for number, slot in connection.execute(query, [self._last_removal]).fetchall():
            (row,) = self.find_rows([slot]).tolist()
            if row < len(self.slots) and self.slots[row] == slot:
                self.index.remove(row)
                self.is_live[row] = False
            self._last_removal = number

    def _add_rows(self, connection: sqlite3.Connection) -> None:
        cursor = connection.execute(
            "SELECT slot << 32 | screen, vector FROM vectors "
            "WHERE slot > ? AND vector IS NOT NULL ORDER BY slot",
            [int(self.slots[-1]) if len(self.slots) else 0],
        )
        owners: list[NDArray[np.int64]] = []

        def add_batch(batch_ids: tuple[int, ...], vectors: bytes) -> None:
            self.index.add(np.frombuffer(vectors, STORED_FLOAT).reshape(len(batch_ids), -1))
            owners.append(np.array(batch_ids, np.int64))

        # A worker thread quantises each batch while the next is read.
        pending_batch: Future[None] | None = None
        try:
            with ThreadPoolExecutor(1) as executor:
                while rows := cursor.fetchmany(_FETCH_BATCH_SIZE):
                    batch_ids, vectors = zip(*rows, strict=True)
                    if pending_batch:
                        pending_batch.result()
                    pending_batch = executor.submit(add_batch, batch_ids, b"".join(vectors))
                if pending_batch:
                    pending_batch.result()
        finally:
            if owners:
                packed_ids = np.concatenate(owners)
                self.slots = np.append(self.slots, (packed_ids >> 32).astype(np.int32))
                self.screen_keys = np.append(self.screen_keys, packed_ids.astype(np.int32))
                self.is_live = np.append(self.is_live, np.ones(len(packed_ids), np.bool_))
