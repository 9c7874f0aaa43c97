"""An SQLite cache of LLM responses, keyed by a hash of the request."""

import hashlib
import json
import logging
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from screenlens_services.core.private_files import prepare_private_database

log = logging.getLogger(__name__)

# The name contains the format version, so releases with different formats use different files.
FILE_NAME = "answers-1.sqlite"
MAX_ENTRIES = 50_000
# Entries expire because a provider can change a model without changing its name.
MAX_AGE_SECONDS = 30 * 86_400

_CREATE_TABLE_SQL = """
CREATE TABLE IF NOT EXISTS answers (
    number INTEGER PRIMARY KEY,
    question BLOB NOT NULL UNIQUE,
    answer TEXT NOT NULL,
    at REAL NOT NULL
)
"""


def hash_request(*parts: object) -> bytes:
    """Return the SHA-256 digest of `parts`, which must be JSON-serializable."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).digest()


class ResponseCache:
    """Stores the latest `MAX_ENTRIES` responses in `directory`.

    A storage error is logged once and treated as a miss, so it never fails a label.
    """

    def __init__(self, directory: Path) -> None:
        self._path = directory / FILE_NAME
        self._warned = False

    def get(self, request_hash: bytes) -> str | None:
        """Return the cached response, or None if there is none or it has expired."""
        with self._suppress_errors(), self._open_database() as database:
            for (response,) in database.execute(
                "SELECT answer FROM answers WHERE question = ? AND at > ?",
                (request_hash, time.time() - MAX_AGE_SECONDS),
            ):
                return str(response)
        return None

    def put(self, request_hash: bytes, response: str) -> None:
        """Store `response`, and evict the oldest entries beyond `MAX_ENTRIES`."""
        with self._suppress_errors(), self._open_database() as database:
            row_id = database.execute(
                "REPLACE INTO answers VALUES (NULL, ?, ?, ?)", (request_hash, response, time.time())
            ).lastrowid
            database.execute("DELETE FROM answers WHERE number <= ? - ?", (row_id, MAX_ENTRIES))

    @contextmanager
    def _open_database(self) -> Iterator[sqlite3.Connection]:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        prepare_private_database(Path(os.path.realpath(self._path)), create=True)
        with closing(sqlite3.connect(self._path, timeout=1)) as database, database:
            database.execute(_CREATE_TABLE_SQL)
            yield database

    @contextmanager
    def _suppress_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            if not self._warned:
                log.warning("The cache %s cannot be used: %s", self._path, error)
            self._warned = True
