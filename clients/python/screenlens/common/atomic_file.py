"""Atomic file replacement: write a temporary file, fsync it, and rename it."""

import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO


@contextmanager
def write_atomically(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """Yield a binary file that replaces `path` when the block ends without an exception.

    After an exception or a crash, `path` has either its previous content or the new content.

    Args:
        path: The destination, in an existing directory. A symbolic link is replaced, not followed.
        private: If true, only the owner can read the file, from its creation on. If false, it has
            the mode of the file that it replaces, or the default permissions of a new file.

    Raises:
        OSError: The file cannot be written or renamed.
    """
    with ExitStack() as cleanup:
        directory = path.parent
        if private:
            # Windows ignores a file's mode, but the file inherits this directory's owner-only ACL.
            private_directory = tempfile.TemporaryDirectory(prefix=".screenlens-", dir=directory)
            directory = Path(cleanup.enter_context(private_directory))
        temporary_path = directory / f".screenlens-{uuid.uuid4().hex}.partial"
        opener = partial(os.open, mode=0o600 if private else 0o666)
        with open(temporary_path, "xb", opener=opener) as file:
            cleanup.callback(temporary_path.unlink, missing_ok=True)
            if not private:
                # There may be no previous file, and FAT has no modes.
                with suppress(OSError):
                    shutil.copymode(path, temporary_path)
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)
    sync_directory(path.parent)


def sync_directory(directory: Path) -> None:
    """Flush the entries of `directory` to disk, where the platform allows it."""
    # Windows cannot open a directory, and some file systems cannot fsync one.
    with suppress(OSError):
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
