"""Queries on searchable viewports. Each has one row in `vectors`, `marks` and `views`."""

import json
import sqlite3
from collections.abc import Iterable

from screenlens_services.core.viewports import FULL_REGION
from screenlens_services.indexer.storage.records import (
    IndexState,
    ModelFingerprints,
    StoredViewport,
    ViewportRecord,
)


def insert_viewports(
    connection: sqlite3.Connection, screen_key: int, viewports: Iterable[StoredViewport]
) -> None:
    """Append the screen's viewports, which makes it searchable."""
    for vector, attribute_entries, spatial_entries, *details in viewports:
        cursor = connection.execute("INSERT INTO vectors VALUES (NULL, ?, ?)", [screen_key, vector])
        slot = cursor.lastrowid
        connection.execute(
            "INSERT INTO marks VALUES (?, ?, ?)", [slot, attribute_entries, spatial_entries]
        )
        connection.execute("INSERT INTO views VALUES (?, ?, ?, ?, ?, ?)", [slot, *details])


def remove_viewports(connection: sqlite3.Connection, condition: str, value: int) -> None:
    """Erase viewports, and log their slots in `removals`.

    Args:
        connection: A connection in a write transaction.
        condition: An SQL condition on `vectors`, whose trigger erases the other tables' rows.
        value: The value of the condition's single parameter.
    """
    where_clause = f"WHERE {condition} AND vector IS NOT NULL"
    connection.execute(
        f"INSERT INTO removals SELECT NULL, slot FROM vectors {where_clause}", [value]
    )
    connection.execute(f"UPDATE vectors SET screen = NULL, vector = NULL {where_clause}", [value])


def list_slots(connection: sqlite3.Connection, screen_key: int) -> list[int]:
    """Return the slots of the screen's viewports, from top to bottom."""
    query = "SELECT slot FROM vectors WHERE screen = ? ORDER BY slot"
    return [slot for (slot,) in connection.execute(query, [screen_key])]


def read_viewport(connection: sqlite3.Connection, slot: int) -> ViewportRecord:
    """Return the viewport stored in `slot`."""
    query = "SELECT style, finished, region, elements FROM views WHERE slot = ?"
    # A format 3 library can hold a vector with no `views` row: one that an earlier version added
    # while it still had the file open during the migration.
    defaults = "", 1.0, json.dumps(FULL_REGION), "[]"
    return ViewportRecord.from_columns(*(connection.execute(query, [slot]).fetchone() or defaults))


def list_thumbnails(connection: sqlite3.Connection, screen_key: int) -> list[bytes]:
    """Return the compressed thumbnail of each of the screen's viewports, from top to bottom."""
    query = (
        "SELECT glance FROM vectors CROSS JOIN views USING (slot) WHERE screen = ? ORDER BY slot"
    )
    return [thumbnail for (thumbnail,) in connection.execute(query, [screen_key])]


def get_models(connection: sqlite3.Connection) -> ModelFingerprints | None:
    """Return the fingerprints of the library's models, or None if nothing was ever indexed."""
    row = connection.execute("SELECT detector, embedder FROM models").fetchone()
    return ModelFingerprints(*row) if row else None


def get_index_state(connection: sqlite3.Connection) -> IndexState | None:
    """Return how the vectors were computed, or None if there are none (any models then fit)."""
    first_slot = connection.execute("SELECT slot FROM vectors WHERE screen > 0 LIMIT 1").fetchone()
    if not first_slot or not (models := get_models(connection)):
        return None
    query = "SELECT 1 FROM marks WHERE slot = ?"
    return IndexState(models, any(connection.execute(query, first_slot)))
