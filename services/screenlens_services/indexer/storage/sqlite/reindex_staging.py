"""Staging tables for a reindex with other models.

New viewports accumulate beside those in use and replace them in one transaction, so a reindex can
stop at any point and leave the library as it was.
"""

import random
import sqlite3

from screenlens_services.indexer.storage.records import (
    ModelFingerprints,
    ReindexedScreen,
    ReindexStatus,
    StoredViewport,
    serialize_elements,
)
from screenlens_services.indexer.storage.sqlite import viewports
from screenlens_services.indexer.storage.sqlite.schema import (
    ERASE_READINGS_SQL,
    ERASE_STAGED_VIEWS_SQL,
    LOOKUP_HASH_RANGE,
)

_MODELS_CONDITION = "detector = ? AND embedder = ?"


def get_elements_json(
    connection: sqlite3.Connection, screen_key: int, models: ModelFingerprints | None
) -> str | None:
    """Return the elements that a reindex with `models` detected, as JSON, or None if none has."""
    if models is None:
        return None
    query = f"SELECT elements FROM readings WHERE screen = ? AND {_MODELS_CONDITION}"
    row = connection.execute(query, [screen_key, *models]).fetchone()
    return row[0] if row else None


def stage_screen(
    connection: sqlite3.Connection,
    screen_key: int,
    models: ModelFingerprints,
    reindexed: ReindexedScreen,
) -> None:
    """Store a screen's new viewports and elements, unless they are staged for `models` already."""
    if _get_staged_viewports(connection, screen_key, models):
        return
    connection.executemany(
        "INSERT INTO staged_views VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [(screen_key, *models, *viewport) for viewport in reindexed.viewports],
    )
    if get_elements_json(connection, screen_key, models) is None:
        size = connection.execute("SELECT width, height FROM screens WHERE key = ?", [screen_key])
        connection.execute(
            "INSERT INTO readings VALUES (NULL, ?, ?, ?, ?, NULL)",
            [screen_key, *models, serialize_elements(reindexed.layout, *size.fetchone())],
        )


def get_status(
    connection: sqlite3.Connection, models: ModelFingerprints, limit: int
) -> ReindexStatus:
    """Return the progress of the reindex to `models`, with up to `limit` pending screen ids.

    The ids start at a random lookup hash, so that concurrent processes rarely repeat work.
    """
    pending_query = f"""SELECT id FROM screens WHERE tag BETWEEN ? AND ? AND NOT EXISTS
        (SELECT 1 FROM staged_views WHERE screen = screens.key AND {_MODELS_CONDITION})
        ORDER BY tag LIMIT ?"""
    start = random.randrange(LOOKUP_HASH_RANGE)
    ids: list[str] = []
    for hash_range in [(start, LOOKUP_HASH_RANGE), (0, start - 1)]:
        rows = connection.execute(pending_query, [*hash_range, *models, limit - len(ids)])
        ids += [screen_id for (screen_id,) in rows]
    staged_query = (
        f"SELECT count(DISTINCT screen) FROM staged_views WHERE screen > 0 AND {_MODELS_CONDITION}"
    )
    (done,) = connection.execute(staged_query, models).fetchone()
    (total,) = connection.execute("SELECT count(*) FROM screens WHERE tag >= 0").fetchone()
    return ReindexStatus(done, total, ids)


def commit_staged(
    connection: sqlite3.Connection, models: ModelFingerprints, previous: ModelFingerprints
) -> None:
    """Replace each searchable screen's viewports with its staged ones, and switch to `models`.

    Every screen must have been staged. Elements stored for the `previous` models are erased.
    """
    (last_slot,) = connection.execute("SELECT max(slot) FROM vectors").fetchone()
    # Preserve the order of the slots, which breaks ties in searches.
    query = "SELECT screen FROM vectors WHERE screen > 0 GROUP BY screen ORDER BY min(slot)"
    for (screen,) in connection.execute(query).fetchall():
        viewports.insert_viewports(
            connection, screen, _get_staged_viewports(connection, screen, models)
        )
    viewports.remove_viewports(connection, "slot <= ?", last_slot or 0)
    connection.execute(f"{ERASE_STAGED_VIEWS_SQL} WHERE screen > 0 AND {_MODELS_CONDITION}", models)
    if previous != models:
        connection.execute(f"{ERASE_READINGS_SQL} WHERE {_MODELS_CONDITION}", previous)
    connection.execute("UPDATE models SET detector = ?, embedder = ?", models)


def _get_staged_viewports(
    connection: sqlite3.Connection, screen_key: int, models: ModelFingerprints
) -> list[StoredViewport]:
    columns = ", ".join(StoredViewport._fields)
    query = f"""SELECT {columns} FROM staged_views
        WHERE screen = ? AND {_MODELS_CONDITION} ORDER BY number"""
    return [StoredViewport(*row) for row in connection.execute(query, [screen_key, *models])]
