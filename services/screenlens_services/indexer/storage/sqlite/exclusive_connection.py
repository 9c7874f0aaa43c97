"""Reads a database in WAL mode when the disk has no space for its side files."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

# The -shm file cannot be allocated, or there is no inode for it or for the -wal file.
SIDE_FILE_ERRORS = frozenset(
    {sqlite3.SQLITE_IOERR_SHMOPEN, sqlite3.SQLITE_IOERR_SHMSIZE, sqlite3.SQLITE_CANTOPEN}
)


@contextmanager
def connect_exclusively(path: Path) -> Iterator[sqlite3.Connection]:
    """Yield a read-only connection that needs no disk space, and sees every committed transaction.

    It holds SQLite's exclusive lock on `path`, so other connections wait until the block ends.
    In that locking mode SQLite keeps the log's index in memory, not in the -shm file.

    Raises:
        sqlite3.OperationalError: SQLITE_BUSY at once, if another connection has `path` open.
    """
    with ExitStack() as connections:
        connection = connections.enter_context(closing(sqlite3.connect(path, timeout=0)))
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        try:
            connection.execute("PRAGMA user_version").fetchone()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_CANTOPEN or Path(f"{path}-wal").exists():
                raise
            # Not even an empty log can be created, so the database file has every transaction.
            # The first connection has the exclusive lock by now, which keeps the file immutable.
            immutable_connection = sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)
            connection = connections.enter_context(closing(immutable_connection))
        connection.execute("PRAGMA query_only = ON")
        connection.execute("PRAGMA temp_store = MEMORY")
        yield connection
