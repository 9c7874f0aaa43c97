"""The `Snapshot` of an SQLite library."""

import sqlite3
from collections.abc import Sequence
from functools import cached_property, reduce

import numpy as np
from numpy.typing import NDArray

from screenlens_services.indexer.storage.base import Term, TermField
from screenlens_services.indexer.storage.inverted_index import Postings
from screenlens_services.indexer.storage.records import ScreenRecord, StoredTextLine, ViewportRecord
from screenlens_services.indexer.storage.sqlite import screens, tags_and_text, viewports
from screenlens_services.indexer.storage.sqlite.memory_index import MemoryIndex
from screenlens_services.indexer.storage.terms import hash_term


class SqliteSnapshot:
    """Implements `Snapshot` with one read transaction and the in-memory index synced to it."""

    def __init__(self, connection: sqlite3.Connection, memory_index: MemoryIndex) -> None:
        self._connection, self._memory_index = connection, memory_index
        self.index, self.is_live = memory_index.index, memory_index.is_live
        self.slots, self.keys = memory_index.slots, memory_index.screen_keys

    def build_row_mask(
        self, required: Sequence[Sequence[Term]], forbidden: Sequence[Term], by_vector: bool
    ) -> NDArray[np.bool_]:
        allowed = self.is_live.copy()
        for group in required:
            allowed &= reduce(np.maximum, (self.get_term_weights(*term) for term in group)) > 0
        for term in forbidden:
            allowed &= self.get_term_weights(*term) == 0
        return allowed

    def count_screens(self, allowed: NDArray[np.bool_]) -> int:
        # A screen's live rows are adjacent.
        return int(np.count_nonzero(np.diff(self.keys[allowed], prepend=0)))

    def list_top_rows(self, after: int, count: int) -> tuple[NDArray[np.intp], int]:
        is_top_row = self.is_live & (np.diff(self.keys, prepend=0) != 0)
        rows = np.flatnonzero(is_top_row & (self.slots > np.int64(after)))
        return rows[:count], int(self.slots[rows[count - 1]]) if len(rows) > count else 0

    def has_attribute(self, attribute: str) -> bool:
        return bool(self.get_term_weights("traits", attribute).any())

    def get_term_weights(self, field: TermField, term: str) -> NDArray[np.uint8]:
        return self._memory_index.get_term_weights(self._connection, field, term)

    def load_terms(
        self, groups: Sequence[Sequence[Term]], limit: int, rows: Sequence[int]
    ) -> NDArray[np.bool_]:
        return self.is_live

    def require_any_term(self, terms: Sequence[Term]) -> None:
        pass

    def count_rows(self) -> int:
        return int(np.count_nonzero(self.is_live))

    def get_word_postings(self, token: str) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
        keys, weights = self._word_postings.get_entries(hash_term(token))
        return keys, weights.astype(np.uint8, copy=False)

    def find_attribute_rows(self, attribute: str) -> NDArray[np.intp]:
        return np.flatnonzero(self.get_term_weights("traits", attribute) > 0)

    @cached_property
    def _word_postings(self) -> Postings:
        return self._memory_index.get_postings(self._connection, "words")

    def get_spatial_index(self) -> Postings:
        return self._memory_index.get_postings(self._connection, "places")

    def get_key(self, screen_id: str) -> int:
        return screens.require_key(self._connection, screen_id)

    def get_screen(self, key: int) -> ScreenRecord:
        return screens.read_screen(self._connection, key)

    def get_rows(self, key: int) -> NDArray[np.intp]:
        return self._memory_index.find_rows(viewports.list_slots(self._connection, key))

    def get_viewport(self, row: int) -> ViewportRecord:
        return viewports.read_viewport(self._connection, int(self.slots[row]))

    def get_thumbnails(self, key: int) -> list[bytes]:
        return viewports.list_thumbnails(self._connection, key)

    def get_lines(self, key: int) -> list[StoredTextLine]:
        return tags_and_text.get_lines(self._connection, key)

    def count_pending_ocr(self) -> int:
        return tags_and_text.count_pending_ocr(self._connection)
