"""Selects the `Store` for a library location: a directory (SQLite) or a Milvus address."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import TypeGuard

from screenlens.common.errors import Unusable
from screenlens_services.indexer.storage.base import Store
from screenlens_services.indexer.storage.sqlite.database import FILE_NAME
from screenlens_services.indexer.storage.sqlite.store import SqliteStore
from screenlens_services.runtime.device import Device

LibraryLocation = str | os.PathLike[str]


def resolve_location(location: LibraryLocation) -> LibraryLocation:
    """Return a directory as an absolute path, and a Milvus address unchanged."""
    return location if _is_milvus_address(location) else Path(location).expanduser().absolute()


def is_library_directory(directory: Path) -> bool:
    """Return whether `directory` contains a SQLite library."""
    return (directory / FILE_NAME).exists()


def open_library(location: LibraryLocation, device: Device) -> Store:
    """Return the store for `location`, without connecting to it or creating it.

    Args:
        location: A directory, or a `milvus://` or `milvus+tls://` address.
        device: Where an SQLite library's vectors are searched.

    Raises:
        Unusable: `location` is a Milvus address, and pymilvus is not installed.
        InvalidInput: The Milvus address is malformed.
    """
    if not _is_milvus_address(location):
        return SqliteStore(Path(location), device)
    if not find_spec("pymilvus"):
        raise Unusable("a library in Milvus needs Screenlens's `milvus` extra")
    from screenlens_services.indexer.storage.milvus.store import MilvusStore

    return MilvusStore(location)


def _is_milvus_address(location: LibraryLocation) -> TypeGuard[str]:
    return isinstance(location, str) and location.startswith(("milvus:", "milvus+"))
