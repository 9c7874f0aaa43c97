"""A wrapper of the Milvus client for one library's collections, with error translation."""

import json
import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

import grpc
from pymilvus import DataType, MilvusClient, MilvusException

from screenlens.common.errors import InvalidInput, Unavailable
from screenlens_services.core.lazy import Lazy
from screenlens_services.indexer.storage.milvus.connection import connect_to_milvus

MilvusRow = dict[str, Any]
ColumnSpec = tuple[DataType, Mapping[str, Any]]

MAX_TEXT_LENGTH = 65_535
PRIMARY_KEY = "pk"
VECTOR_COLUMN = "vector"
_ADDRESS_PATTERN = re.compile(
    r"milvus(\+tls)?://([^/\s@]+:\d+)(?:/([A-Za-z]\w{0,99}))?/?", re.ASCII
)
_TIMEOUT_SECONDS = 30
_NOT_LOADED_CODE = 101  # Returned after a Milvus restart, or after the collection is released.
_REQUEST_OPTIONS = {"consistency_level": "Strong", "timeout": _TIMEOUT_SECONDS}
_MAX_UPSERT_BYTES = 2 << 20
_QUERY_BATCH_SIZE = 1024

# pymilvus logs a traceback for each exception that it also raises.
logging.getLogger("pymilvus").setLevel(logging.CRITICAL)


def build_varchar_column(max_length: int) -> ColumnSpec:
    """Return the specification of a VARCHAR column."""
    return DataType.VARCHAR, {"max_length": max_length}


def build_in_filter(column: str, values: Iterable[str]) -> str:
    """Return the filter expression `column in values`.

    Pass only ids, digests and constants. Hash users' text first, so it never enters an expression.
    """
    return f"{column} in {json.dumps(sorted(set(values)))}"


class MilvusCollections:
    """The collections of one library, named `NAME__<collection>`. Reads are strongly consistent.

    Every method raises `Unavailable` if Milvus fails. A `where` argument is a Milvus filter
    expression.

    Args:
        address: `milvus://HOST:PORT/NAME` or `milvus+tls://HOST:PORT/NAME`.
    """

    def __init__(self, address: str) -> None:
        if not (parts := _ADDRESS_PATTERN.fullmatch(address)):
            raise InvalidInput(
                "a library in Milvus is milvus://HOST:PORT/NAME or milvus+tls://HOST:PORT/NAME, "
                "with a name of letters, digits and underscores"
            )
        self.address, self._name = address, parts[3] or "screenlens"
        self._connect = partial(connect_to_milvus, parts[2], use_tls=bool(parts[1]))
        self._client = Lazy(self._connect)

    def close(self) -> None:
        """Close the connection. A later call reopens it."""
        client, self._client = self._client, Lazy(self._connect)
        if client.is_initialized():
            client.get().close()

    def has_collection(self, collection: str) -> bool:
        """Return whether `collection` exists."""
        with self._use_collection(collection) as (client, name):
            return bool(client.has_collection(name, timeout=_TIMEOUT_SECONDS))

    def create(self, collection: str, columns: Mapping[str, ColumnSpec], dimensions: int) -> None:
        """Create, index and load `collection`. It is idempotent, and safe to run concurrently.

        Args:
            collection: The name, without the library's prefix.
            columns: The scalar columns, besides the primary key.
            dimensions: The length of the vector column, which gets an exact L2 index.
        """
        schema = MilvusClient.create_schema()
        schema.add_field(PRIMARY_KEY, DataType.VARCHAR, is_primary=True, max_length=200)
        schema.add_field(VECTOR_COLUMN, DataType.FLOAT_VECTOR, dim=dimensions)
        for column, (data_type, options) in columns.items():
            schema.add_field(column, data_type, **options)
        index_params = MilvusClient.prepare_index_params()
        index_params.add_index(VECTOR_COLUMN, index_type="FLAT", metric_type="L2")
        with self._use_collection(collection) as (client, name):
            try:
                if not client.has_collection(name, timeout=_TIMEOUT_SECONDS):
                    client.create_collection(name, schema=schema, **_REQUEST_OPTIONS)
                if not client.list_indexes(name, timeout=_TIMEOUT_SECONDS):
                    client.create_index(name, index_params, timeout=_TIMEOUT_SECONDS)
            except MilvusException as error:
                if "exist" not in error.message:
                    raise
            client.load_collection(name, timeout=_TIMEOUT_SECONDS)

    def drop(self, collection: str) -> None:
        """Delete `collection` and its rows."""
        with self._use_collection(collection) as (client, name):
            client.drop_collection(name, timeout=_TIMEOUT_SECONDS)

    def upsert_rows(self, collection: str, rows: Sequence[MilvusRow]) -> None:
        """Insert or replace `rows` in order, in requests of up to about 2 MiB."""
        batches: list[list[MilvusRow]] = []
        remaining_bytes = 0
        for row in rows:
            size = 1024 + sum(len(value) for value in row.values() if isinstance(value, str))
            if size > remaining_bytes:
                batches.append([])
                remaining_bytes = _MAX_UPSERT_BYTES
            batches[-1].append(row)
            remaining_bytes -= size
        for batch in batches:
            self._call_client("upsert", collection, data=batch)

    def delete_rows(self, collection: str, where: str) -> None:
        """Delete the rows that match `where`."""
        self._call_client("delete", collection, filter=where)

    def count_rows(self, collection: str, where: str) -> int:
        """Return the number of rows that match `where`."""
        (row,) = self._call_client("query", collection, filter=where, output_fields=["count(*)"])
        return int(row["count(*)"])

    def query_rows(
        self, collection: str, where: str, columns: Sequence[str], limit: int
    ) -> list[MilvusRow]:
        """Return `columns` of up to `limit` matching rows, in no defined order."""
        return list(
            self._call_client(
                "query", collection, filter=where, output_fields=[*columns], limit=limit
            )
        )

    def iter_rows(self, collection: str, where: str, columns: Sequence[str]) -> Iterator[MilvusRow]:
        """Yield `columns` of every matching row, in no defined order."""
        # A query iterator takes several requests to start, and most results fit in one batch.
        rows = self.query_rows(collection, where, columns, _QUERY_BATCH_SIZE)
        if len(rows) < _QUERY_BATCH_SIZE:
            yield from rows
            return
        arguments = {"filter": where, "output_fields": [*columns], "batch_size": _QUERY_BATCH_SIZE}
        with (
            self._use_collection(collection),
            closing(self._call_client("query_iterator", collection, **arguments)) as pages,
        ):
            while rows := pages.next():
                yield from rows

    def query_by_stamp(
        self,
        collection: str,
        where: str,
        columns: Sequence[str],
        count: int,
        newest_first: bool = False,
    ) -> list[MilvusRow]:
        """Return the first `count` matching rows in order of their `stamp` column.

        Milvus does not sort, so each sample tightens a bound on `stamp` until all the rows within
        the bound fit in one response.
        """
        limit, bounded_where = max(8 * count, 2048), where
        while True:
            rows = self.query_rows(collection, bounded_where, [*columns, "stamp"], limit)
            rows.sort(key=lambda row: row["stamp"], reverse=newest_first)
            if len(rows) < limit:
                return rows[:count]
            bounded_where = (
                f"{where} and stamp {'>=' if newest_first else '<='} {rows[count - 1]['stamp']}"
            )

    def search_nearest(
        self,
        collection: str,
        where: str,
        columns: Sequence[str],
        points: list[list[float]],
        count: int,
    ) -> list[list[tuple[float, MilvusRow]]]:
        """Return the `count` nearest matching rows to each point, with their squared distances."""
        results = self._call_client(
            "search", collection, data=points, filter=where, limit=count, output_fields=[*columns]
        )
        return [[(hit["distance"], hit["entity"]) for hit in hits] for hits in results]

    def _call_client(self, method: str, collection: str, **arguments: object) -> Any:
        """Call a client method. If the collection is not loaded, load it and retry once."""
        with self._use_collection(collection) as (client, name):
            call = partial(getattr(client, method), name, **arguments, **_REQUEST_OPTIONS)
            try:
                return call()
            except MilvusException as error:
                if error.code != _NOT_LOADED_CODE:
                    raise
            client.load_collection(name, timeout=_TIMEOUT_SECONDS)
            return call()

    @contextmanager
    def _use_collection(self, collection: str) -> Iterator[tuple[MilvusClient, str]]:
        """Yield the client and the collection's full name, and translate Milvus's errors."""
        try:
            yield self._client.get(), f"{self._name}__{collection}"
        except (MilvusException, grpc.RpcError) as error:
            reason = error.message if isinstance(error, MilvusException) else error.details()
            raise Unavailable(f"Milvus at {self.address} failed: {reason}") from error
