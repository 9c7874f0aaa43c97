"""A lock across threads and processes that excludes SQLite's WAL-reset bug.

Up to SQLite 3.51.2, a checkpoint that starts while another connection's commit resets the
write-ahead log can mark frames as copied that were not, which loses committed transactions
(sqlite.org/wal.html). SQLite's own write lock does not cover a checkpoint: an automatic one starts
after the commit has released it, and a TRUNCATE one continues without it when it is busy. So this
lock is held around both. The checkpoint at close needs none: it runs only under an exclusive lock
on the database, which no connection gets while another is open.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from screenlens_services.core.private_files import prepare_private_database


class WriteLock:
    """The write lock of one database. Each instance is for one thread at a time.

    The lock is a transaction on an empty SQLite file beside the database, so it works wherever
    SQLite does, and the operating system releases it if the process dies.
    """

    def __init__(self, database_path: Path, timeout: float) -> None:
        self._database_path, self._timeout = database_path, timeout
        self._connection: sqlite3.Connection | None = None

    @contextmanager
    def acquire_lock(self) -> Iterator[None]:
        """Hold the lock for the duration of the block.

        Raises:
            sqlite3.OperationalError: SQLITE_BUSY, if the lock is not free within the timeout.
            OSError: The lock file cannot be created.
        """
        connection = self._connection = self._connection or self._connect()
        try:
            connection.execute("BEGIN IMMEDIATE")
            yield
        finally:
            connection.rollback()

    def close(self) -> None:
        """Close the lock file. The next `acquire_lock` reopens it."""
        if self._connection:
            self._connection.close()
            self._connection = None

    def _connect(self) -> sqlite3.Connection:
        lock_path = self._database_path.with_suffix(".lock")
        prepare_private_database(lock_path, create=True)
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            # As SQLite does for its side files, so that root's write does not lock the owner out.
            status = self._database_path.stat()
            with suppress(OSError):
                os.chown(lock_path, status.st_uid, status.st_gid, follow_symlinks=False)
        connection = sqlite3.connect(
            lock_path, self._timeout, isolation_level=None, check_same_thread=False
        )
        connection.execute("PRAGMA journal_mode = MEMORY")
        return connection
