"""The `FileHistory` of an SQLite library, inside one write transaction."""

import sqlite3
from collections.abc import Sequence

from screenlens_services.indexer.storage.records import FileRecord
from screenlens_services.indexer.storage.sqlite import files, screens, tags_and_text


class SqliteFileHistory:
    """Implements `tag_transfer.FileHistory` on a connection that is in a write transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def list_at_source(self, source: str) -> list[FileRecord]:
        return files.list_at_source(self._connection, source)

    def list_other_sources(self, screen_id: str, source: str) -> list[str]:
        records = files.list_for_screen(self._connection, self._get_key(screen_id))
        return sorted({file.source for file, _ in records} - {source})

    def is_referenced(self, screen_id: str, except_source: str | None = None) -> bool:
        query = "SELECT 1 FROM files WHERE screen = ? AND current = 1 AND source IS NOT ?"
        row = self._connection.execute(query, [self._get_key(screen_id), except_source]).fetchone()
        return row is not None

    def get_tags(self, screen_id: str) -> list[str]:
        return tags_and_text.get_tags(self._connection, self._get_key(screen_id))

    def get_thumbnail(self, screen_id: str) -> bytes:
        query = "SELECT thumbnail FROM screens WHERE key = ?"
        return bytes(self._connection.execute(query, [self._get_key(screen_id)]).fetchone()[0])

    def change_tags(self, screen_id: str, add: Sequence[str], remove: Sequence[str]) -> None:
        tags_and_text.change_tags(self._connection, self._get_key(screen_id), add, remove)

    def close_records(self, retired: Sequence[FileRecord], erased: Sequence[FileRecord]) -> None:
        files.retire_rows(self._connection, (record.stamp for record in retired))
        files.erase_rows(self._connection, (record.stamp for record in erased))

    def _get_key(self, screen_id: str) -> int:
        return screens.require_key(self._connection, screen_id)
