"""Queries on a screen's tags and OCR text, which do not depend on the library's models."""

import sqlite3
from collections.abc import Iterable

from screenlens_services.indexer.storage import terms
from screenlens_services.indexer.storage.records import (
    TEXT_VERSION,
    ScreenText,
    StoredTextLine,
    deserialize_lines,
    serialize_lines,
)
from screenlens_services.indexer.storage.sqlite.schema import (
    ERASE_TAGS_SQL,
    ERASE_TEXTS_SQL,
    UNVERSIONED_TEXTS_SQL,
    create_optional_tables,
    has_optional_schema,
)


def get_tags(connection: sqlite3.Connection, screen_key: int) -> list[str]:
    """Return the screen's tags, in the order in which they were added."""
    query = "SELECT name FROM tags WHERE screen = ? AND name IS NOT NULL ORDER BY number"
    return [name for (name,) in connection.execute(query, [screen_key])]


def change_tags(
    connection: sqlite3.Connection, screen_key: int, add: Iterable[str], remove: Iterable[str] = ()
) -> None:
    """Remove the tags `remove`, then add the tags `add`. Tags are compared in normalised form."""
    names_by_term = {terms.normalise_tag(name): name for name in get_tags(connection, screen_key)}
    insert = "INSERT INTO tags VALUES (NULL, ?, ?, ?)"
    for term in map(terms.normalise_tag, remove):
        if term in names_by_term:
            connection.execute(
                f"{ERASE_TAGS_SQL} WHERE screen = ? AND name = ?",
                [screen_key, names_by_term.pop(term)],
            )
            # A weight of 0 cancels the entry in processes that have already loaded the erased row.
            connection.execute(insert, [screen_key, terms.pack_entries({term: 0}), None])
    for name in add:
        if (term := terms.normalise_tag(name)) not in names_by_term:
            names_by_term[term] = name.strip()
            connection.execute(
                insert, [screen_key, terms.pack_entries({term: 1}), names_by_term[term]]
            )


def get_lines(connection: sqlite3.Connection, screen_key: int) -> list[StoredTextLine]:
    """Return the screen's OCR text, which is empty until OCR has run."""
    row = connection.execute("SELECT lines FROM texts WHERE screen = ?", [screen_key]).fetchone()
    return deserialize_lines(row[0]) if row else []


def record_text(connection: sqlite3.Connection, screen_key: int, text: ScreenText) -> None:
    """Store a screen's text, unless it has text of the same or a later version."""
    stored_version = get_text_version(connection, screen_key)
    if stored_version is not None and stored_version >= text.version:
        return
    create_optional_tables(connection)
    query = "SELECT entries FROM texts WHERE screen = ?"
    row = connection.execute(query, [screen_key]).fetchone()
    # Processes that have already loaded the erased row need entries that cancel its words.
    entries = terms.pack_replacement_entries(text.words, row[0] if row else b"")
    connection.execute(f"{ERASE_TEXTS_SQL} WHERE screen = ?", [screen_key])
    cursor = connection.execute(
        "INSERT INTO texts VALUES (NULL, ?, ?, ?)",
        [screen_key, entries, serialize_lines(text.lines)],
    )
    connection.execute(
        "INSERT INTO text_words VALUES (?, ?)", [cursor.lastrowid, " ".join(text.words)]
    )
    connection.execute(
        "UPDATE text_versions SET version = ? WHERE screen = ?", [text.version, screen_key]
    )
    connection.execute("DELETE FROM unread WHERE screen = ?", [screen_key])


def get_text_version(connection: sqlite3.Connection, screen_key: int) -> int | None:
    """Return the version of the screen's text, or None if OCR has not run on it."""
    query = f"SELECT version FROM {_get_versions_table(connection)} WHERE screen = ?"
    row = connection.execute(query, [screen_key]).fetchone()
    return row[0] if row else None


def list_outdated_texts(connection: sqlite3.Connection, limit: int) -> tuple[int, list[str]]:
    """Return how many screens have text older than `TEXT_VERSION`, and up to `limit` ids."""
    table, condition = _get_versions_table(connection), f"version < {TEXT_VERSION}"
    (count,) = connection.execute(f"SELECT count(*) FROM {table} WHERE {condition}").fetchone()
    query = f"SELECT id FROM {table} CROSS JOIN screens ON key = screen WHERE {condition} LIMIT ?"
    return count, [screen_id for (screen_id,) in connection.execute(query, [limit])]


def count_pending_ocr(connection: sqlite3.Connection) -> int:
    """Return the number of screens in the OCR queue."""
    return int(connection.execute("SELECT count(*) FROM unread").fetchone()[0])


def list_pending_ocr_ids(connection: sqlite3.Connection, limit: int) -> list[str]:
    """Return the ids of the oldest `limit` screens in the OCR queue."""
    query = "SELECT id FROM unread CROSS JOIN screens ON key = screen ORDER BY screen LIMIT ?"
    return [screen_id for (screen_id,) in connection.execute(query, [limit])]


def _get_versions_table(connection: sqlite3.Connection) -> str:
    """Return a table expression of screen and version that also works in an unmodified library."""
    return "text_versions" if has_optional_schema(connection) else f"({UNVERSIONED_TEXTS_SQL})"
