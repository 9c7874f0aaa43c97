"""Inverted indexes, built in memory from rows that are only ever appended or set to NULL.

SQLite's full-text index is not used: it would keep copies of a deleted screen's words in its pages.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike, NDArray

_ENTRY_DTYPE = np.dtype("<u8")
_ROW_BITS = 16
_MAX_PARTIAL_CHUNKS = 8


@dataclass(frozen=True)
class EntryFormat:
    """The bit layout of a 64-bit index entry: key, 16-bit row number, payload.

    The key is in the high bits, so sorting the entries builds the index.
    """

    payload_dtype: np.dtype[np.unsignedinteger]

    @property
    def row_shift(self) -> int:
        return 8 * self.payload_dtype.itemsize

    @property
    def key_shift(self) -> int:
        return self.row_shift + _ROW_BITS

    def pack(self, keys: ArrayLike, payloads: ArrayLike) -> bytes:
        """Serialize one entry per key and payload, with the row number left as 0."""
        entries = np.asarray(keys, _ENTRY_DTYPE) << self.key_shift | np.asarray(
            payloads, _ENTRY_DTYPE
        )
        return np.asarray(entries, _ENTRY_DTYPE).tobytes()


SPATIAL_ENTRY_FORMAT = EntryFormat(np.dtype("<u4"))


class _PostingsChunk:
    """An immutable inverted index of up to 65,536 rows."""

    def __init__(self, rows: list[tuple[int, int, bytes]], entry_format: EntryFormat) -> None:
        numbers, owners, blobs = zip(*rows, strict=True)
        self.last_number, self.owners = numbers[-1], np.array(owners, np.int32)
        counts = np.fromiter(map(len, blobs), np.intp) // _ENTRY_DTYPE.itemsize
        entries = np.repeat(np.arange(len(rows), dtype=np.uint64) << entry_format.row_shift, counts)
        entries |= np.frombuffer(b"".join(blobs), _ENTRY_DTYPE)
        entries.sort()
        keys = entries >> entry_format.key_shift
        starts = np.flatnonzero(np.append(len(keys) > 0, keys[1:] != keys[:-1]))
        self.keys, self.starts = keys[starts], np.append(starts, len(keys)).astype(np.int32)
        self.rows = (entries >> entry_format.row_shift).astype(np.uint16)
        self.payloads = entries.astype(entry_format.payload_dtype)


class Postings:
    """An append-only inverted index from integer keys to owners (slots or screens) and payloads."""

    def __init__(self, entry_format: EntryFormat) -> None:
        self._entry_format = entry_format
        self._full_chunks: list[_PostingsChunk] = []
        self._partial_chunks: list[_PostingsChunk] = []

    def extend(self, rows: Iterable[tuple[int, int, bytes]]) -> None:
        """Append rows of (ascending sequence number, owner, output of `EntryFormat.pack`)."""
        remaining = iter(rows)
        while batch := list(islice(remaining, 2**_ROW_BITS)):
            is_full = len(batch) == 2**_ROW_BITS and not self._partial_chunks
            (self._full_chunks if is_full else self._partial_chunks).append(
                _PostingsChunk(batch, self._entry_format)
            )

    def find(
        self, first_key: int, last_key: int
    ) -> Iterator[tuple[NDArray[np.int32], NDArray[np.unsignedinteger]]]:
        """Look up the keys from `first_key` to `last_key`, inclusive.

        Yields:
            Parallel arrays of owners and payloads, one pair per chunk. The entries of each key come
                oldest first.
        """
        key_bounds = np.array([first_key, last_key + 1], np.uint64)
        for chunk in self._full_chunks + self._partial_chunks:
            span = slice(*chunk.starts[chunk.keys.searchsorted(key_bounds)])
            yield chunk.owners.take(chunk.rows[span]), chunk.payloads[span]

    def get_entries(self, key: int) -> tuple[NDArray[np.int32], NDArray[np.unsignedinteger]]:
        """Return parallel arrays of the owners and payloads of `key`, oldest first."""
        empty = np.empty(0, np.int32), np.empty(0, self._entry_format.payload_dtype)
        owners, payloads = zip(empty, *self.find(key, key), strict=True)
        return np.concatenate(owners), np.concatenate(payloads)

    def compute_max_payloads(
        self, keys: NDArray[np.uint64], owner_count: int
    ) -> NDArray[np.unsignedinteger]:
        """Return each owner's greatest payload for any of `keys`, or 0 if it has none.

        Only an owner's latest row counts. Owners from `owner_count` up are ignored.
        """
        payloads = np.zeros(owner_count + 1, self._entry_format.payload_dtype)
        keys = np.sort(keys)
        for chunk in self._full_chunks + self._partial_chunks:
            first_indices, end_indices = (
                chunk.starts[chunk.keys.searchsorted(keys, side)] for side in ("left", "right")
            )
            counts = end_indices - first_indices
            # The concatenation of every range(first_index, end_index).
            indices = np.repeat(end_indices - counts.cumsum(), counts) + np.arange(counts.sum())
            row_payloads = np.zeros(len(chunk.owners), payloads.dtype)
            np.maximum.at(row_payloads, chunk.rows[indices], chunk.payloads[indices])
            payloads.put(chunk.owners, row_payloads, mode="clip")
        return payloads[:owner_count]


class TablePostings(Postings):
    """An inverted index of one SQLite column. Entries of erased rows may remain in it.

    Use it from one thread at a time, inside a read transaction.
    """

    def __init__(
        self,
        table: str,
        sequence_column: str,
        owner_column: str,
        entries_column: str,
        entry_format: EntryFormat,
    ) -> None:
        super().__init__(entry_format)
        self._query = (
            f"SELECT {sequence_column}, {owner_column}, {entries_column} FROM {table} "
            f"WHERE {sequence_column} > ? AND {entries_column} IS NOT NULL "
            f"ORDER BY {sequence_column}"
        )

    def sync(self, connection: sqlite3.Connection) -> None:
        """Load the rows that were appended to the table since the last call."""
        if len(self._partial_chunks) > _MAX_PARTIAL_CHUNKS:
            self._partial_chunks.clear()  # Their rows are reloaded below, merged.
        chunks = self._full_chunks + self._partial_chunks
        self.extend(connection.execute(self._query, [chunks[-1].last_number if chunks else 0]))
