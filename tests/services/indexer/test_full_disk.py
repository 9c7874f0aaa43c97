"""A library on a full tmpfs, and under a file size limit, which needs no privileges."""

import os
import shutil
import sqlite3
import subprocess
import zipfile
from contextlib import closing, contextmanager, suppress
from itertools import count

import pytest

from screenlens import Client, Unusable
from screenlens.demo.templates import draw_screen
from screenlens_services.indexer.storage.sqlite.database import FILE_NAME, Database
from screenlens_services.indexer.storage.sqlite.store import SqliteStore
from tests.support.numbered_screens import MODELS, SPAWN_CONTEXT, build_numbered_screen, search_near

resource = pytest.importorskip("resource")

# Less than the 32 KiB of SQLite's -shm file.
FILE_SIZE_LIMIT = 30_000


@contextmanager
def mount_tmpfs(directory):
    directory.mkdir()
    command = ["mount", "-t", "tmpfs", "-o", "size=3m,nr_inodes=32", "tmpfs", directory]
    if os.geteuid() or subprocess.run(command, capture_output=True).returncode:
        pytest.skip("a tmpfs cannot be mounted")
    try:
        yield directory
    finally:
        subprocess.run(["umount", "--lazy", directory], check=True)


@contextmanager
def exhaust_blocks(directory):
    with pytest.raises(OSError, match="No space"):
        (directory / "filler").write_bytes(bytes(3 << 20))
    yield
    (directory / "filler").unlink()


@contextmanager
def exhaust_inodes(directory):
    (directory / "filler").mkdir()
    with suppress(OSError):
        for index in count():
            (directory / "filler" / str(index)).touch()
    yield
    shutil.rmtree(directory / "filler")


@contextmanager
def limit_file_size(_directory=None):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (FILE_SIZE_LIMIT, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.fixture(params=[exhaust_blocks, exhaust_inodes, limit_file_size])
def disk(request, tmp_path):
    """A directory for a library, and a function whose context leaves it no free space."""
    if request.param is limit_file_size:
        yield tmp_path / "library", limit_file_size
        return
    with mount_tmpfs(tmp_path / "disk") as mount_point:
        yield mount_point / "library", lambda: request.param(mount_point)


def search_ids(library):
    return [int(screen.id) for screen, _ in search_near(library, 0, 999, MODELS)]


@pytest.mark.slow
def test_open_library_reports_a_full_disk_and_loses_nothing(tmp_path, gallery):
    first, second = gallery / "menu-0.png", gallery / "photos-0.png"
    with mount_tmpfs(tmp_path / "disk") as mount_point:
        with Client(library=mount_point / "library") as client:
            (stored,) = client.index(first)
            with exhaust_blocks(mount_point):
                for change in (lambda: client.index(second), lambda: client.delete(stored.id)):
                    with pytest.raises(Unusable, match="disk is full"):
                        change()
                with pytest.raises(Unusable, match="No space"):
                    client.export_library(mount_point / "out.zip")
                assert [hit.id for hit in client.search(first)] == [stored.id]
            assert client.index(second)[0].outcome == "added"
        with Client(library=mount_point / "library") as client:
            assert len(client.search(first)) == 2


@pytest.mark.slow
def test_closed_library_is_searched_listed_and_exported(disk, tmp_path):
    directory, fill_disk = disk
    first, second = (draw_screen(design, 0).reduce(5) for design in ("sign-in", "settings"))
    with Client(library=directory) as client:
        (stored,) = client.index(first, tags="entry")
    with Client(library=directory) as client:
        with fill_disk():
            assert [hit.id for hit in client.search(first, tags="entry")] == [stored.id]
            assert [screen.id for screen in client.screens()] == [stored.id]
            assert client.export_library(tmp_path / "export.zip") == 1
            with pytest.raises(Unusable, match="disk is full"):
                client.index(second)
        assert client.index(second)[0].outcome == "added"
        assert len(client.search(first)) == 2
    with zipfile.ZipFile(tmp_path / "export.zip") as archive:
        assert archive.testzip() is None


def test_server_start_up_needs_no_space(disk):
    directory, fill_disk = disk
    with closing(SqliteStore(directory)) as library:
        library.add_screens([build_numbered_screen(1)], MODELS)
    with fill_disk(), closing(SqliteStore(directory)) as library:
        library.create()
        library.load_index()
        assert search_ids(library) == [1]


def test_transactions_that_a_crash_left_in_the_log_are_read(disk, tmp_path):
    directory, fill_disk = disk
    directory.mkdir()
    with closing(SqliteStore(tmp_path / "original")) as library:
        library.add_screens(map(build_numbered_screen, [1, 2]), MODELS)
        for name in (FILE_NAME, f"{FILE_NAME}-wal"):
            shutil.copy(tmp_path / "original" / name, directory)
    with closing(SqliteStore(directory)) as library:
        with fill_disk():
            assert search_ids(library) == search_ids(library) == [1, 2]
        library.add_screens([build_numbered_screen(3)], MODELS)
        assert search_ids(library) == [1, 2, 3]


def test_read_transaction_excludes_a_writer_that_finds_space(disk):
    directory, fill_disk = disk
    with closing(SqliteStore(directory)) as library:
        library.add_screens([build_numbered_screen(1)], MODELS)
    with closing(Database(directory)) as database:
        transaction = database.begin_read()
        with fill_disk():
            transaction.__enter__()
        with closing(sqlite3.connect(directory / FILE_NAME, timeout=0)) as writer:
            with pytest.raises(sqlite3.OperationalError, match="locked"):
                writer.execute("BEGIN IMMEDIATE")
            transaction.__exit__(None, None, None)
            writer.execute("BEGIN IMMEDIATE")


def add_and_close(directory, numbers, connection):
    for number in numbers:
        connection.recv()
        with closing(SqliteStore(directory)) as library:
            library.add_screens([build_numbered_screen(number)], MODELS)
        connection.send(number)


@pytest.mark.slow
def test_search_sees_each_write_of_another_process(tmp_path):
    with closing(SqliteStore(tmp_path)) as library:
        library.add_screens([build_numbered_screen(0)], MODELS)
    connection, child_connection = SPAWN_CONTEXT.Pipe()
    arguments = (tmp_path, range(1, 9), child_connection)
    writer = SPAWN_CONTEXT.Process(target=add_and_close, args=arguments, daemon=True)
    writer.start()
    child_connection.close()
    with limit_file_size(), closing(SqliteStore(tmp_path)) as library:
        assert search_ids(library) == [0]
        for number in range(1, 9):
            connection.send(None)
            # From the fifth write on, searches run during the write too.
            while not connection.poll(0.005):
                if number > 4:
                    assert search_ids(library) in ([*range(number)], [*range(number + 1)])
            assert connection.recv() == number
            assert search_ids(library) == [*range(number + 1)]
    writer.join()
