"""Owner-only modes for the SQLite files that hold users' screens and text."""

import os
import stat
import threading
from contextlib import suppress
from pathlib import Path

_SQLITE_SUFFIXES = ("", "-wal", "-shm", "-journal")

# Closing any descriptor of a file releases all of the process's POSIX locks on it. This keeps
# other threads from opening a new file in SQLite until the descriptor that created it is closed.
_creation_lock = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_creation_lock.acquire,
        after_in_parent=_creation_lock.release,
        after_in_child=_creation_lock.release,
    )


def prepare_private_database(path: Path, *, create: bool) -> None:
    """Remove group and other permissions from a database and its side files, before opening it.

    SQLite gives each side file that it creates the database's mode. A file keeps its mode if
    another user owns it, or if its file system is read-only or has no modes.

    Args:
        path: The database file, with symbolic links resolved.
        create: Whether to create an empty file with mode 0600 if there is none.

    Raises:
        OSError: The file cannot be created, or `create` is false and it cannot be found.
    """
    with _creation_lock:
        if create:
            with suppress(FileExistsError):
                path.touch(0o600, exist_ok=False)
        path.stat()
    for suffix in _SQLITE_SUFFIXES:
        file = path.with_name(path.name + suffix)
        with suppress(OSError):
            status = file.lstat()
            if stat.S_ISREG(status.st_mode) and status.st_mode & 0o077:
                file.chmod(status.st_mode & stat.S_IRWXU)
