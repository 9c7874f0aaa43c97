"""Changes a file's content, and keeps its hard links, owner, mode and access control list."""

import errno
import os
import secrets
import stat
import sys
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from screenlens.common.atomic_file import sync_directory
from screenlens.common.errors import InvalidInput
from screenlens.common.image_input import format_path


class FileUpdate:
    """An update in two phases, so that a caller can prepare every file before it changes any.

    The new content is renamed over the file if a new inode can be given all of its metadata.
    Otherwise the file is overwritten in place, with a backup beside it until that has succeeded.

    Args:
        path: The file, with no symbolic link in its path.
        old_content: Its current content, or None if it does not exist.
        new_content: The content to write.
    """

    def __init__(self, path: Path, old_content: bytes | None, new_content: bytes) -> None:
        self._path, self._old_content, self._new_content = path, old_content, new_content
        # Android's build tools ignore hidden files, in case a killed process leaves one. It is
        # not in a temporary directory, whose private ACL a new file would keep on Windows.
        self._temporary_path = path.with_name(f".screenlens-{secrets.token_hex(8)}.tmp")
        self._is_in_place = False
        self._may_be_damaged = False

    def prepare(self) -> None:
        """Write the replacement or the backup to disk, or raise `OSError`."""
        mode = 0o666 if self._old_content is None else 0o600
        with open(
            self._temporary_path, "xb", 0, opener=lambda path, flags: os.open(path, flags, mode)
        ) as file:
            if self._old_content is None:
                _overwrite(file, self._new_content)
            elif _try_copy_metadata(self._path, file.fileno()):
                _overwrite(file, self._new_content)
                # Last, since writing clears the set-user-ID and set-group-ID bits.
                os.fchmod(file.fileno(), stat.S_IMODE(self._path.stat().st_mode))
            else:
                self._is_in_place = True
                _overwrite(file, self._old_content)
                sync_directory(self._path.parent)

    def commit(self) -> None:
        """Give the file its new content. After an error or an interrupt it has its old content.

        Raises:
            OSError: The file cannot be written.
            InvalidInput: The old content cannot be restored either. The message names the backup.
        """
        if self._old_content is None or not self._is_in_place:
            self._temporary_path.replace(self._path)
            return
        with self._path.open("r+b", buffering=0) as file:
            try:
                self._may_be_damaged = True
                _overwrite(file, self._new_content)
            except BaseException:
                self._restore(file, self._old_content)
                raise
            self._may_be_damaged = False

    def close(self) -> None:
        """Remove the temporary file, unless it is the only intact copy of the old content."""
        if not self._may_be_damaged:
            with suppress(OSError):
                self._temporary_path.unlink()

    def _restore(self, file: BinaryIO, old_content: bytes) -> None:
        try:
            _overwrite(file, old_content)
        except OSError as error:
            raise InvalidInput(
                f"{format_path(self._path)} cannot be written or restored ({error.strerror}): "
                f"its original content is in {format_path(self._temporary_path)}"
            ) from None
        self._may_be_damaged = False


def _overwrite(file: BinaryIO, content: bytes) -> None:
    """Write before truncating, so that the file is never empty and keeps its disk blocks."""
    file.seek(0)
    written = 0
    while written < len(content):
        written += file.write(content[written:])
    file.truncate()
    os.fsync(file.fileno())


def _try_copy_metadata(path: Path, descriptor: int) -> bool:
    """Copy the owner and ACL of `path` to `descriptor`. Return whether it can replace `path`."""
    # Python can read an ACL only on Linux, where it is an extended attribute.
    if sys.platform != "linux" or (status := path.stat()).st_nlink > 1:
        return False
    try:
        os.chown(descriptor, status.st_uid, status.st_gid)
        attributes, inherited = (
            _read_extended_attributes(path),
            _read_extended_attributes(descriptor),
        )
        for name in inherited.keys() - attributes.keys():
            os.removexattr(descriptor, name)
        for name, value in attributes.items() - inherited.items():
            os.setxattr(descriptor, name, value)
    except OSError:
        return False
    return True


def _read_extended_attributes(file: Path | int) -> dict[str, bytes]:
    assert sys.platform == "linux"
    try:
        return {name: os.getxattr(file, name) for name in os.listxattr(file)}
    except OSError as error:
        if error.errno == errno.ENOTSUP:
            return {}
        raise
