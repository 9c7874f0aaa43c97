"""Connections to the library's SQLite file: transactions, format checks and error translation."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from weakref import WeakSet

from screenlens.common.errors import ScreenlensError, Unavailable, Unusable
from screenlens_services.core.private_files import prepare_private_database
from screenlens_services.indexer.storage.base import build_library_not_found_error
from screenlens_services.indexer.storage.sqlite.exclusive_connection import (
    SIDE_FILE_ERRORS,
    connect_exclusively,
)
from screenlens_services.indexer.storage.sqlite.schema import (
    APPLICATION_ID,
    FORMAT_VERSION,
    create_tables,
    get_format_version,
)
from screenlens_services.indexer.storage.sqlite.write_lock import WriteLock

FILE_NAME = "library.sqlite3"
_BUSY_TIMEOUT_SECONDS = 30
_RETRY_INTERVAL_SECONDS = 0.01

_databases: WeakSet["Database"] = WeakSet()
_databases_lock = threading.Lock()
_fork_state = threading.local()


class Database:
    """The SQLite file of one library, opened on first use.

    Threads and processes may share a library, and reads never wait for writes. Successive
    transactions may use different connections: after `close`, after a fork, and on a full disk.
    """

    def __init__(self, directory: Path) -> None:
        self.directory = directory.expanduser().absolute()
        self._path = Path(os.path.realpath(self.directory / FILE_NAME))
        self._read_mutex, self._write_mutex = threading.Lock(), threading.Lock()
        self._read_connection: sqlite3.Connection | None = None
        self._write_connection: sqlite3.Connection | None = None
        self._write_lock = WriteLock(self._path, _BUSY_TIMEOUT_SECONDS)
        with _databases_lock:
            _databases.add(self)

    def create(self) -> None:
        """Create the library if there is none. An existing one is not written to."""
        with self._read_mutex, self._translate_errors():
            self._prepare_files(create=True)
        with self.begin_read():
            pass

    @contextmanager
    def begin_read(self) -> Iterator[sqlite3.Connection]:
        """Yield a connection in a read transaction, to one thread at a time."""
        with self._read_mutex, self._translate_errors(), ExitStack() as cleanup:
            connection = self._read_connection or self._connect_reader(cleanup)
            with connection:
                connection.execute("BEGIN")
                yield connection

    @contextmanager
    def begin_write(self, *, create: bool = False) -> Iterator[sqlite3.Connection]:
        """Yield a connection in a write transaction, which is on disk when the block ends.

        Args:
            create: Whether to create the library if there is none.
        """
        with self._lock_writer(create) as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def purge_log(self) -> None:
        """Checkpoint and truncate the write-ahead log, which holds old pages after a deletion."""
        with self._lock_writer(create=False) as connection:
            # SQLite does not wait for another connection's checkpoint.
            for _ in _retry_until_timeout():
                if not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    return
        raise Unavailable(
            "the screens are deleted, but their data stays in the library's log "
            "(the -wal file) until the other process that is reading it closes"
        )

    def close(self) -> None:
        """Wait for running transactions, and close the connections. Later use reopens them."""
        with self._keep_closed():
            pass

    @contextmanager
    def _keep_closed(self) -> Iterator[None]:
        with self._write_mutex, self._read_mutex:
            for connection in (self._read_connection, self._write_connection):
                if connection:
                    connection.close()
            self._read_connection = self._write_connection = None
            self._write_lock.close()
            yield

    @contextmanager
    def _lock_writer(self, create: bool) -> Iterator[sqlite3.Connection]:
        with self._write_mutex, self._translate_errors():
            connection = self._write_connection = self._write_connection or self._connect(create)
            with self._write_lock.acquire_lock():
                yield connection

    def _connect_reader(self, cleanup: ExitStack) -> sqlite3.Connection:
        """Open the read connection or, on a full disk, a temporary one that `cleanup` closes."""
        for _ in _retry_until_timeout():
            try:
                self._read_connection = self._connect(create=False)
                self._read_connection.execute("PRAGMA query_only = ON")
                return self._read_connection
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode not in SIDE_FILE_ERRORS or not self._is_writable():
                    raise
            try:
                connection = cleanup.enter_context(connect_exclusively(self._path))
                self._check_format(connection)
                return connection
            except sqlite3.OperationalError as error:
                # Another connection has the file open. If it has found space for the side files,
                # the next attempt shares them.
                if _get_primary_code(error) != sqlite3.SQLITE_BUSY:
                    raise
        raise self._build_busy_error()

    def _connect(self, create: bool) -> sqlite3.Connection:
        self._prepare_files(create)
        connection = sqlite3.connect(
            self._path, _BUSY_TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            for setting in ("synchronous = FULL", "fullfsync = ON", "secure_delete = ON"):
                connection.execute(f"PRAGMA {setting}")
            if _is_empty(connection):
                with (
                    closing(WriteLock(self._path, _BUSY_TIMEOUT_SECONDS)) as lock,
                    lock.acquire_lock(),
                ):
                    _create_schema(connection)
            self._check_format(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _prepare_files(self, create: bool) -> None:
        self._reject_obsolete_format()
        if create:
            self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            prepare_private_database(self._path, create=create)
        except FileNotFoundError:
            if create:
                raise
            raise build_library_not_found_error(self.directory) from None

    def _check_format(self, connection: sqlite3.Connection) -> None:
        if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise Unusable(f"{self.directory / FILE_NAME} is not a Screenlens library")
        self._check_format_version(get_format_version(connection))

    def _check_format_version(self, version: int) -> None:
        if version > FORMAT_VERSION:
            raise Unusable(
                f"the library at {self.directory} has format {version}, and this version reads "
                f"up to {FORMAT_VERSION}: upgrade Screenlens"
            )
        if version < FORMAT_VERSION:
            raise Unusable(
                f"the library at {self.directory} has format {version}, which this version no "
                f"longer reads: upgrade it to format {FORMAT_VERSION} by running "
                "`screenlens reindex` on it with Screenlens 0.6.0 (or `screenlens index` with "
                "any image, if it has no searchable screen)"
            )

    def _reject_obsolete_format(self) -> None:
        """Raise `Unusable` for a library of format 1 or 2, before anything modifies its files.

        An ordinary connection would create side files, and checkpoint the log when it closes.
        """
        has_log = Path(f"{self._path}-wal").exists()
        version = _peek_format_version(self._path, "mode=ro&immutable=1")
        if has_log and version and version < FORMAT_VERSION:
            # An immutable connection ignores the log, which may hold a committed upgrade.
            version = _peek_format_version(self._path, "mode=ro")
        if version and version < FORMAT_VERSION:
            self._check_format_version(version)

    def _is_writable(self) -> bool:
        return os.access(self._path, os.W_OK) and os.access(self._path.parent, os.W_OK)

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise self._build_sqlite_error(error) from error
        except (FileExistsError, NotADirectoryError) as error:
            raise self._build_unusable_error("it is not a directory") from error
        except OSError as error:
            raise self._build_unusable_error(error.strerror) from error

    def _build_sqlite_error(self, error: sqlite3.DatabaseError) -> ScreenlensError:
        code = _get_primary_code(error)
        if code == sqlite3.SQLITE_BUSY:
            return self._build_busy_error()
        cannot_open = code == sqlite3.SQLITE_CANTOPEN
        if cannot_open and not os.access(self._path, os.R_OK):
            return self._build_unusable_error(f"this user has no permission to read {FILE_NAME}")
        if code == sqlite3.SQLITE_READONLY or (cannot_open and not self._is_writable()):
            return Unusable(
                f"the library at {self.directory} is read-only, and this operation needs write "
                "access: grant it, or copy the library to a writable directory"
            )
        if code and error.sqlite_errorcode in SIDE_FILE_ERRORS:
            return self._build_unusable_error(f"{error} (the disk is full, or a limit is reached)")
        return self._build_unusable_error(error)

    def _build_busy_error(self) -> Unavailable:
        return Unavailable(
            f"another program is holding {self.directory}: "
            f"its lock was not released within {_BUSY_TIMEOUT_SECONDS} s"
        )

    def _build_unusable_error(self, reason: object) -> Unusable:
        return Unusable(f"the library at {self.directory} cannot be used: {reason}")


def _peek_format_version(path: Path, uri_parameters: str) -> int | None:
    """Return a library's format version without writing, or None if `path` is not a library.

    The header is read through SQLite, because closing any other descriptor of the file would
    release this process's POSIX locks on it.
    """
    uri = f"{path.as_uri()}?{uri_parameters}"
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(uri, uri=True)) as connection:
        if connection.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID:
            return get_format_version(connection)
    return None


def _is_empty(connection: sqlite3.Connection) -> bool:
    return connection.execute("SELECT 1 FROM sqlite_master").fetchone() is None


def _create_schema(connection: sqlite3.Connection) -> None:
    # SQLite does not wait here if another process is opening the same library.
    for _ in _retry_until_timeout():
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            if _get_primary_code(error) != sqlite3.SQLITE_BUSY:
                raise
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        if _is_empty(connection):
            create_tables(connection)


def _get_primary_code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 255


def _retry_until_timeout() -> Iterator[None]:
    deadline = time.monotonic() + _BUSY_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        yield
        time.sleep(_RETRY_INTERVAL_SECONDS)


def _close_before_fork() -> None:
    """Close every connection, and keep it closed until the fork has returned.

    A child inherits SQLite's record of the parent's file locks, but not the locks. Even a new
    connection in the child would then take none, and the parent could delete the log under it.
    """
    _fork_state.locks = locks = ExitStack()
    locks.enter_context(_databases_lock)
    for database in list(_databases):
        locks.enter_context(database._keep_closed())


def _release_after_fork() -> None:
    _fork_state.locks.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_close_before_fork,
        after_in_parent=_release_after_fork,
        after_in_child=_release_after_fork,
    )
