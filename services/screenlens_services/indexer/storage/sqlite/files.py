"""Queries on the `files` table, which records the screen that each file or PDF page contains.

`current` is 1 until the row's path is indexed with other bytes. It is then NULL until the file's
tags have been transferred to its new screen, and 0 afterwards.
"""

import sqlite3
from collections.abc import Collection, Iterable, Mapping
from contextlib import closing

from screenlens_services.indexer.storage.records import FileRecord, IndexedFile
from screenlens_services.indexer.storage.sqlite.schema import (
    compute_lookup_hash,
    has_optional_schema,
)

_ERASE_SQL = """UPDATE files SET screen = NULL, current = NULL, source_tag = NULL,
    digest_tag = NULL, source = NULL, digest = NULL"""
_PAGE_SQL = "ifnull((SELECT page FROM pages WHERE file = files.number), 0)"
# The last two columns of a query, and its FROM clause.
_PAGE_COLUMNS_SQL = "ifnull(page, 0), ifnull(pages, 0) FROM files LEFT JOIN pages ON file = number"
# The unary plus keeps SQLite off the indexes by screen, where a screen may have thousands of rows.
_SOURCE_CONDITION = "source_tag = ? AND source = ? AND +screen > 0"


def find_pages_by_digest(
    connection: sqlite3.Connection, source: str, digest: bytes
) -> dict[IndexedFile, int]:
    """Look up an already indexed file by the SHA-256 of its bytes.

    Returns:
        The screen key of each page, with the pages' path set to `source`. Empty unless every page
            is recorded and searchable.
    """
    query = (
        f"SELECT screen, {_PAGE_COLUMNS_SQL} WHERE digest_tag = ? AND digest = ? "
        "ORDER BY number DESC"
    )
    page_keys: dict[IndexedFile, int] = {}
    with closing(connection.execute(query, [compute_lookup_hash(digest), digest])) as rows:
        for screen, page, page_count in rows:
            page_keys.setdefault(IndexedFile(source, digest, page, page_count), screen)
            if len(page_keys) == (page_count or 1):
                break
        else:
            return {}
    if not all(is_referenced(connection, screen) for screen in page_keys.values()):
        return {}
    return dict(sorted(page_keys.items()))


def list_at_source(connection: sqlite3.Connection, source: str) -> list[FileRecord]:
    """Return the records of a path, oldest first. An empty `source` has none."""
    if not source:
        return []
    query = (
        "SELECT number, (SELECT id FROM screens WHERE key = screen), current, source, digest, "
        f"{_PAGE_COLUMNS_SQL} WHERE {_SOURCE_CONDITION} ORDER BY number"
    )
    rows = connection.execute(query, [compute_lookup_hash(source), source])
    return [
        FileRecord(
            number, screen_id, IndexedFile(*file), None if current is None else bool(current)
        )
        for number, screen_id, current, *file in rows
    ]


def is_recorded(connection: sqlite3.Connection, pages: Mapping[IndexedFile, int]) -> bool:
    """Return whether each page of one file is already recorded as holding its screen."""
    if not pages:
        return True
    file = next(iter(pages))
    condition, values = (
        (_SOURCE_CONDITION, [compute_lookup_hash(file.source), file.source])
        if file.source
        else ("digest_tag = ? AND source = ''", [compute_lookup_hash(file.digest)])
    )
    query = (
        f"SELECT screen, source, digest, {_PAGE_COLUMNS_SQL} WHERE {condition} AND current "
        f"AND +screen IN ({', '.join('?' * len(pages))})"
    )
    rows = connection.execute(query, [*values, *pages.values()])
    return pages.items() <= {(IndexedFile(*row), key) for key, *row in rows}


def has_pending_tags(connection: sqlite3.Connection, source: str) -> bool:
    """Return whether `source` has a superseded record whose tags have not been transferred."""
    query = f"SELECT 1 FROM files WHERE {_SOURCE_CONDITION} AND current IS NULL"
    return bool(
        source and connection.execute(query, [compute_lookup_hash(source), source]).fetchone()
    )


def list_for_screen(
    connection: sqlite3.Connection, screen_key: int
) -> list[tuple[IndexedFile, bool]]:
    """Return the screen's files, oldest first, each with whether its record is current."""
    query = f"SELECT current, source, digest, {_PAGE_COLUMNS_SQL} WHERE screen = ? ORDER BY number"
    rows = connection.execute(query, [screen_key])
    return [*{IndexedFile(*file): bool(current) for current, *file in rows}.items()]


def record_file(connection: sqlite3.Connection, screen_key: int, file: IndexedFile) -> set[int]:
    """Record that `file` contains the screen, and return the keys of the screens it displaces."""
    if is_recorded(connection, {file: screen_key}):
        return set()
    displaced = _find_displaced(connection, file)
    connection.executemany("UPDATE files SET current = NULL WHERE number = ?", zip(displaced))
    _insert_row(connection, screen_key, file, current=True)
    return set(displaced.values()) - {screen_key}


def restore_files(
    connection: sqlite3.Connection,
    screen_key: int,
    files: Iterable[tuple[IndexedFile, bool]],
    volumes: Mapping[str, str],
) -> None:
    """Insert the imported file records that the screen lacks.

    A record is inserted as not current if its path and page already have a current record.

    Args:
        connection: A connection in a write transaction.
        screen_key: The screen's row key.
        files: Each file, with whether it was current in the exported library.
        volumes: The volume of each source path, where it is known.
    """
    recorded_files = dict(list_for_screen(connection, screen_key))
    for file, current in files:
        if file not in recorded_files:
            number = _insert_row(
                connection, screen_key, file, current and not _find_displaced(connection, file)
            )
            if volume := volumes.get(file.source):
                connection.execute("INSERT INTO volumes VALUES (?, ?)", [number, volume])


def is_referenced(connection: sqlite3.Connection, screen_key: int) -> bool:
    """Return whether the screen has a current file record, which makes it searchable."""
    query = "SELECT 1 FROM files WHERE screen = ? AND current = 1"
    return connection.execute(query, [screen_key]).fetchone() is not None


def get_volumes(connection: sqlite3.Connection, screen_key: int) -> dict[str, str]:
    """Return the volume of each of the screen's sources that has one."""
    if not has_optional_schema(connection):
        return {}
    query = (
        "SELECT source, volume FROM files CROSS JOIN volumes ON file = number WHERE screen = ? "
        "ORDER BY number"
    )
    return dict(connection.execute(query, [screen_key]))


def set_volume(connection: sqlite3.Connection, source: str, volume: str) -> None:
    """Store `volume` for every current record of the path `source`."""
    connection.execute(
        f"REPLACE INTO volumes SELECT number, ? FROM files WHERE {_SOURCE_CONDITION} AND current",
        [volume, compute_lookup_hash(source), source],
    )


def is_finished(connection: sqlite3.Connection, source: str, volume: str) -> bool:
    """Return whether the current records of `source` have this volume, and no tags are pending."""
    if not has_optional_schema(connection):
        return False
    query = (
        f"SELECT 1 FROM files LEFT JOIN volumes ON file = number WHERE {_SOURCE_CONDITION} "
        "AND (current IS NULL OR current AND volume IS NOT ?)"
    )
    return (
        connection.execute(query, [compute_lookup_hash(source), source, volume]).fetchone() is None
    )


def find_shared_screens(connection: sqlite3.Connection, sources: Iterable[str]) -> list[str]:
    """Return the ids of the screens recorded under one of `sources` and under another path."""
    query = (
        "SELECT (SELECT id FROM screens WHERE key = screen) FROM files AS indexed "
        f"WHERE {_SOURCE_CONDITION} AND EXISTS (SELECT 1 FROM files WHERE screen = indexed.screen "
        "AND source NOT IN ('', indexed.source))"
    )
    rows = (
        row
        for source in sources
        for row in connection.execute(query, [compute_lookup_hash(source), source])
    )
    return sorted({screen_id for (screen_id,) in rows})


def retire_rows(connection: sqlite3.Connection, numbers: Iterable[int]) -> None:
    """Mark the rows `numbers` as superseded, with their tags transferred."""
    connection.executemany("UPDATE files SET current = 0 WHERE number = ?", zip(numbers))


def erase_rows(connection: sqlite3.Connection, numbers: Iterable[int]) -> None:
    """Set the contents of the rows `numbers` to NULL."""
    connection.executemany(f"{_ERASE_SQL} WHERE number = ?", zip(numbers))


def erase_matching(
    connection: sqlite3.Connection,
    screen_key: int,
    files_to_erase: Collection[tuple[IndexedFile, bool]],
) -> None:
    """Erase the screen's rows that are in `files_to_erase`, unless that is all of them."""
    query = f"SELECT number, current, source, digest, {_PAGE_COLUMNS_SQL} WHERE screen = ?"
    rows = connection.execute(query, [screen_key]).fetchall()
    numbers = [
        number for number, current, *file in rows if (IndexedFile(*file), current) in files_to_erase
    ]
    if len(numbers) < len(rows):
        erase_rows(connection, numbers)


def erase_for_screen(connection: sqlite3.Connection, screen_key: int) -> None:
    """Set the contents of all the screen's file rows to NULL."""
    connection.execute(f"{_ERASE_SQL} WHERE screen = ?", [screen_key])


def _find_displaced(connection: sqlite3.Connection, file: IndexedFile) -> dict[int, int]:
    """Return the screen key of each current row that `file` supersedes, by row number."""
    if not file.source:
        return {}
    query = f"SELECT number, screen, {_PAGE_SQL} FROM files WHERE {_SOURCE_CONDITION} AND current"
    rows = connection.execute(query, [compute_lookup_hash(file.source), file.source])
    return {
        number: screen
        for number, screen, page in rows
        if file.should_replace(file._replace(page=page))
    }


def _insert_row(
    connection: sqlite3.Connection, screen_key: int, file: IndexedFile, current: bool
) -> int | None:
    cursor = connection.execute(
        "INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?)",
        [
            screen_key,
            current,
            compute_lookup_hash(file.source),
            compute_lookup_hash(file.digest),
            file.source,
            file.digest,
        ],
    )
    if file.pages:
        connection.execute(
            "INSERT INTO pages VALUES (?, ?, ?)", [cursor.lastrowid, file.page, file.pages]
        )
    return cursor.lastrowid
