"""The SQLite schema of library format 3.

Table and column names are part of the stored format. These differ from the code's terms:

- `tag`, `source_tag`, `digest_tag`: lookup hashes of the screen id, path and file digest.
- `vectors`, `marks`, `views`: one row per viewport in each, joined by `slot`.
- `traits`, `places`: packed index entries of the filter attributes and of the element boxes.
- `finished`, `glance`: a viewport's high-fidelity probability and compressed thumbnail.
- `removals`: the log of removed slots, from which processes update their in-memory indexes.
- `readings`, `staged_views`: the elements and viewports that a reindex computed.
- `unread`: the queue of screens that await OCR.
"""

import sqlite3
import zlib

LOOKUP_HASH_RANGE = 2**23
APPLICATION_ID = int.from_bytes(b"SLNS")

# When SQLite rebalances a B-tree it can leave stale copies of rows, which `secure_delete` never
# clears. So users' data is never moved: rows are appended and later set to NULL, never deleted or
# grown, and indexes hold short lookup hashes instead of ids, paths and digests.
_SCREEN_SCHEMA = (
    "CREATE TABLE models (detector TEXT NOT NULL, embedder TEXT NOT NULL)",
    """CREATE TABLE screens (
        key INTEGER PRIMARY KEY, tag INTEGER, id TEXT, width INTEGER, height INTEGER,
        added REAL, elements TEXT, thumbnail BLOB, image BLOB)""",
    """CREATE TABLE files (
        number INTEGER PRIMARY KEY, screen INTEGER, current INTEGER,
        source_tag INTEGER, digest_tag INTEGER, source TEXT, digest BLOB)""",
    "CREATE TABLE vectors (slot INTEGER PRIMARY KEY, screen INTEGER, vector BLOB)",
    "CREATE TABLE removals (number INTEGER PRIMARY KEY, slot INTEGER NOT NULL)",
    "CREATE INDEX screens_by_tag ON screens (tag)",
    "CREATE INDEX files_by_screen ON files (screen)",
    "CREATE INDEX files_by_source ON files (source_tag)",
    "CREATE INDEX files_by_digest ON files (digest_tag)",
    "CREATE INDEX vectors_by_screen ON vectors (screen)",
    f"PRAGMA application_id = {APPLICATION_ID}",
)
ERASE_READINGS_SQL = """UPDATE readings
    SET screen = NULL, detector = NULL, embedder = NULL, elements = NULL, vector = NULL"""
_REINDEX_SCHEMA = (
    """CREATE TABLE readings (
        number INTEGER PRIMARY KEY, screen INTEGER, detector TEXT, embedder TEXT,
        elements TEXT, vector BLOB)""",
    "CREATE INDEX readings_by_screen ON readings (screen, detector, embedder)",
    # A trigger, so that these rows are erased whichever process or version deletes the screen.
    f"""CREATE TRIGGER erase_readings AFTER UPDATE OF id ON screens
        BEGIN {ERASE_READINGS_SQL} WHERE screen = old.key; END""",
)
ERASE_STAGED_VIEWS_SQL = """UPDATE staged_views SET screen = NULL, detector = NULL, embedder = NULL,
    vector = NULL, traits = NULL, places = NULL, style = NULL, finished = NULL, region = NULL,
    elements = NULL, glance = NULL"""
ERASE_TEXTS_SQL = "UPDATE texts SET screen = NULL, entries = NULL, lines = NULL"
ERASE_TAGS_SQL = "UPDATE tags SET screen = NULL, entries = NULL, name = NULL"
_SEARCH_SCHEMA = (
    "CREATE TABLE pages (file INTEGER PRIMARY KEY, page INTEGER, pages INTEGER)",
    # Separate from `views`, so that loading the inverted indexes reads no other column.
    "CREATE TABLE marks (slot INTEGER PRIMARY KEY, traits BLOB, places BLOB)",
    """CREATE TABLE views (
        slot INTEGER PRIMARY KEY, style TEXT, finished REAL, region TEXT, elements TEXT,
        glance BLOB)""",
    """CREATE TABLE staged_views (
        number INTEGER PRIMARY KEY, screen INTEGER, detector TEXT, embedder TEXT, vector BLOB,
        traits BLOB, places BLOB, style TEXT, finished REAL, region TEXT, elements TEXT,
        glance BLOB)""",
    "CREATE TABLE texts (number INTEGER PRIMARY KEY, screen INTEGER, entries BLOB, lines TEXT)",
    "CREATE TABLE tags (number INTEGER PRIMARY KEY, screen INTEGER, entries BLOB, name TEXT)",
    "CREATE TABLE unread (screen INTEGER PRIMARY KEY)",
    "CREATE INDEX staged_views_by_screen ON staged_views (screen, detector, embedder)",
    "CREATE INDEX texts_by_screen ON texts (screen)",
    "CREATE INDEX tags_by_screen ON tags (screen)",
    """CREATE TRIGGER queue_text AFTER INSERT ON screens
        BEGIN INSERT INTO unread VALUES (new.key); END""",
    """CREATE TRIGGER erase_view AFTER UPDATE OF vector ON vectors BEGIN
        UPDATE marks SET traits = NULL, places = NULL WHERE slot = old.slot;
        UPDATE views SET style = NULL, finished = NULL, region = NULL, elements = NULL,
            glance = NULL WHERE slot = old.slot; END""",
    f"""CREATE TRIGGER erase_notes AFTER UPDATE OF id ON screens BEGIN
        {ERASE_STAGED_VIEWS_SQL} WHERE screen = old.key;
        {ERASE_TAGS_SQL} WHERE screen = old.key;
        {ERASE_TEXTS_SQL} WHERE screen = old.key;
        DELETE FROM unread WHERE screen = old.key; END""",
)
FORMAT_VERSION = 3
UNVERSIONED_TEXTS_SQL = "SELECT screen, 0 AS version FROM texts WHERE screen > 0"
# Not part of the format: a library is complete without these, and Screenlens 0.6.0 ignores them.
_OPTIONAL_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS volumes (file INTEGER PRIMARY KEY, volume TEXT)",
    "CREATE INDEX IF NOT EXISTS files_by_state ON files (screen, current)",
    """CREATE TRIGGER IF NOT EXISTS erase_volume AFTER UPDATE OF source ON files
        BEGIN DELETE FROM volumes WHERE file = old.number; END""",
    "CREATE TABLE text_versions (screen INTEGER PRIMARY KEY, version INTEGER NOT NULL)",
    "CREATE INDEX screens_by_text_version ON text_versions (version)",
    f"INSERT INTO text_versions {UNVERSIONED_TEXTS_SQL}",
    # Triggers, so that the table stays complete when Screenlens 0.6.0 writes to the library.
    """CREATE TRIGGER add_text_version AFTER INSERT ON texts
        BEGIN INSERT INTO text_versions VALUES (new.screen, 0); END""",
    """CREATE TRIGGER erase_text_version AFTER UPDATE OF screen ON texts
        BEGIN DELETE FROM text_versions WHERE screen = old.screen; END""",
)
# Optional too. `texts.entries` has only hashes, from which no prefix can be matched.
_VOCABULARY_SCHEMA = (
    "CREATE TABLE text_words (number INTEGER PRIMARY KEY, words TEXT)",
    """CREATE TRIGGER erase_text_words AFTER UPDATE OF screen ON texts
        BEGIN UPDATE text_words SET words = NULL WHERE number = old.number; END""",
)


def compute_lookup_hash(value: str | bytes) -> int:
    """Return a 23-bit hash that finds a row among millions but does not reveal `value`."""
    return zlib.crc32(value.encode() if isinstance(value, str) else value) % LOOKUP_HASH_RANGE


def get_format_version(connection: sqlite3.Connection) -> int:
    """Return the library's format version, which is stored as SQLite's `user_version`."""
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def has_table(connection: sqlite3.Connection, name: str) -> bool:
    """Return whether the library has the table `name`."""
    query = "SELECT 1 FROM sqlite_master WHERE name = ?"
    return connection.execute(query, [name]).fetchone() is not None


def has_optional_schema(connection: sqlite3.Connection) -> bool:
    """Return whether the library has the tables `volumes` and `text_versions`."""
    return has_table(connection, "text_versions")


def create_tables(connection: sqlite3.Connection) -> None:
    """Create the schema of a new library. `connection` must be in a write transaction."""
    for statement in (*_SCREEN_SCHEMA, *_REINDEX_SCHEMA, *_SEARCH_SCHEMA):
        connection.execute(statement)
    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    create_optional_tables(connection)


def create_optional_tables(connection: sqlite3.Connection) -> None:
    """Add the optional schema if it is missing. `connection` must be in a write transaction."""
    if not has_optional_schema(connection):
        for statement in _OPTIONAL_SCHEMA:
            connection.execute(statement)
    if not has_table(connection, "text_words"):
        for statement in _VOCABULARY_SCHEMA:
            connection.execute(statement)
