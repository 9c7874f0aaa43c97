"""Queries on the `screens` table."""

import sqlite3

from screenlens_services.indexer.storage.base import build_screen_not_found_error
from screenlens_services.indexer.storage.records import ScreenRecord
from screenlens_services.indexer.storage.sqlite import files, tags_and_text
from screenlens_services.indexer.storage.sqlite.schema import compute_lookup_hash


def read_screen(connection: sqlite3.Connection, key: int) -> ScreenRecord:
    """Return the record of the screen with row key `key`, with its tags and files."""
    query = "SELECT id, width, height, added FROM screens WHERE key = ?"
    screen_id, width, height, added = connection.execute(query, [key]).fetchone()
    tags, file_states = (
        tags_and_text.get_tags(connection, key),
        files.list_for_screen(connection, key),
    )
    return ScreenRecord.from_files(key, screen_id, (width, height), added, tags, file_states)


def find_key(connection: sqlite3.Connection, screen_id: str) -> int | None:
    """Return the row key of `screen_id`, or None if the library has no such screen."""
    query = "SELECT key FROM screens WHERE tag = ? AND id = ?"
    row = connection.execute(query, [compute_lookup_hash(screen_id), screen_id]).fetchone()
    return row[0] if row else None


def require_key(connection: sqlite3.Connection, screen_id: str) -> int:
    """Return the row key of `screen_id`, or raise `NotFound`."""
    key = find_key(connection, screen_id)
    if key is None:
        raise build_screen_not_found_error(screen_id)
    return key
