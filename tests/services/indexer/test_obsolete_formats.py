"""A library of format 1 or 2 is refused with its upgrade step, and its files are not modified."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from screenlens import Unusable
from screenlens_services.indexer.storage.sqlite.database import FILE_NAME
from screenlens_services.indexer.storage.sqlite.store import SqliteStore
from tests.support.numbered_screens import MODELS, build_numbered_screen, search_near
from tests.support.paths import DATA_DIRECTORY

OPERATIONS = [
    SqliteStore.create,
    SqliteStore.load_index,
    SqliteStore.describe,
    lambda store: store.list_screens(0, 9),
    lambda store: store.add_screens([build_numbered_screen(1)], MODELS),
    lambda store: store.recognise_file(bytes(32), "/a.png"),
    lambda store: store.change_tags([], ["new"], []),
    lambda store: store.delete_screens([]),
    lambda store: store.advance_reindex(MODELS, []),
    lambda store: search_near(store, 0, 1, MODELS),
]


def write_library(directory, version, version_in_log=None):
    """Write a library whose header has `version`, and optionally the log that a crash leaves."""
    source_path = shutil.copy(
        DATA_DIRECTORY / "migrated-by-0.6.0/tagged.sqlite3", directory.with_name("source.sqlite3")
    )
    directory.mkdir()
    with closing(sqlite3.connect(source_path)) as connection:
        connection.execute(f"PRAGMA user_version = {version}")
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        if version_in_log:
            connection.execute(f"PRAGMA user_version = {version_in_log}")
        for suffix in ("", "-wal", "-shm") if version_in_log else ("",):
            path = directory / f"{FILE_NAME}{suffix}"
            shutil.copy(f"{source_path}{suffix}", path)
            path.chmod(0o644)


def read_files(directory):
    """Return each file's mode and bytes. The -shm file is a cache, which any reader rebuilds."""
    return {
        path.name: (path.stat().st_mode, b"" if path.name.endswith("-shm") else path.read_bytes())
        for path in directory.iterdir()
    }


@pytest.mark.parametrize("has_log", [False, True])
@pytest.mark.parametrize("version", [1, 2])
def test_obsolete_library_is_refused_and_not_modified(tmp_path, version, has_log):
    directory = tmp_path / "library #1 100%"
    write_library(directory, version, version if has_log else None)
    expected_files, expected_mtime = read_files(directory), directory.stat().st_mtime_ns
    expected_message = rf"has format {version}.*`screenlens reindex`.*Screenlens 0\.6\.0"
    for operation in OPERATIONS:
        with (
            closing(SqliteStore(directory)) as store,
            pytest.raises(Unusable, match=expected_message),
        ):
            operation(store)
    assert read_files(directory) == expected_files
    assert directory.stat().st_mtime_ns == expected_mtime


def test_upgrade_that_is_only_in_the_log_is_accepted(tmp_path):
    write_library(tmp_path / "library", 1, version_in_log=3)
    with closing(SqliteStore(tmp_path / "library")) as store:
        assert (store.describe().format_version, len(store.list_screens(0, 9))) == (3, 5)
