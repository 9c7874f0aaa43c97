"""The tables `files` and `tags` as the logs that a `Catalog` is synced from."""

import sqlite3
from collections.abc import Iterator

from screenlens_services.indexer.storage.catalog_log import CatalogRow

_RANGE_CONDITION = "number > ? AND number <= ?"


class FileLog:
    """Implements `CatalogLog` on the table `files`, inside a read transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def get_settled_position(self) -> int:
        return _get_last_number(self._connection, "files")

    def compute_checksum(self, after: int, last: int) -> int:
        query = f"SELECT count(screen) + total(current = 1) FROM files WHERE {_RANGE_CONDITION}"
        return int(self._connection.execute(query, [after, last]).fetchone()[0])

    def iter_rows(self, after: int, last: int) -> Iterator[CatalogRow]:
        # Every screen has a file record, so the large rows of `screens` need not be read.
        query = (
            "SELECT number, screen, source, ifnull(page, 0), current FROM files "
            f"LEFT JOIN pages ON file = number WHERE {_RANGE_CONDITION} AND +screen > 0"
        )
        for number, key, source, page, current in self._connection.execute(query, [after, last]):
            yield CatalogRow(number, key, key, source=source, page=page, current=bool(current))


class TagLog:
    """Implements `CatalogLog` on the table `tags`, inside a read transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def get_settled_position(self) -> int:
        return _get_last_number(self._connection, "tags")

    def compute_checksum(self, after: int, last: int) -> int:
        query = f"SELECT count(name) FROM tags WHERE {_RANGE_CONDITION}"
        return int(self._connection.execute(query, [after, last]).fetchone()[0])

    def iter_rows(self, after: int, last: int) -> Iterator[CatalogRow]:
        query = f"SELECT number, screen, name FROM tags WHERE {_RANGE_CONDITION} AND name NOT NULL"
        for number, key, name in self._connection.execute(query, [after, last]):
            yield CatalogRow(number, key, tag=name)


def _get_last_number(connection: sqlite3.Connection, table: str) -> int:
    return int(connection.execute(f"SELECT max(number) FROM {table}").fetchone()[0] or 0)
