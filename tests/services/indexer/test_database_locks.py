"""Locking between the threads and processes that share a library's SQLite file."""

import multiprocessing
import os
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest

from screenlens import Unavailable
from screenlens_services.indexer.storage.sqlite import database as database_module
from screenlens_services.indexer.storage.sqlite.database import Database
from screenlens_services.indexer.storage.sqlite.store import SqliteStore
from tests.support.numbered_screens import MODELS, SPAWN_CONTEXT, build_numbered_screen, search_near

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="requires fork")


def commit(database):
    with database.begin_write() as connection:
        connection.execute("INSERT INTO removals VALUES (NULL, 0)")


def is_blocked(operation, directory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(database_module, "_BUSY_TIMEOUT_SECONDS", 0.1, raising=False)
        try:
            with closing(Database(directory)) as database:
                operation(database)
        except Unavailable:
            return True
    return False


@pytest.mark.parametrize(
    "create_executor",
    [ThreadPoolExecutor, partial(ProcessPoolExecutor, mp_context=SPAWN_CONTEXT)],
    ids=["thread", "process"],
)
def test_checkpoint_never_overlaps_a_commit_or_another_checkpoint(tmp_path, create_executor):
    with closing(Database(tmp_path)) as database, create_executor(1) as executor:

        def find_blocked():
            return [
                executor.submit(is_blocked, operation, tmp_path).result()
                for operation in (commit, Database.purge_log)
            ]

        with database.begin_write(create=True) as connection:
            # An automatic checkpoint starts in this state: SQLite has released its write lock.
            connection.commit()
            assert find_blocked() == [True, True]
        assert find_blocked() == [False, False]


def test_purge_holds_the_write_lock_when_its_checkpoint_starts(tmp_path):
    blocked = []
    with closing(Database(tmp_path)) as database:
        with database.begin_write(create=True) as connection:
            pass
        connection.set_trace_callback(lambda _: blocked.append(is_blocked(commit, tmp_path)))
        database.purge_log()
    assert blocked == [True]


def test_search_after_close_sees_new_screens(tmp_path):
    with closing(SqliteStore(tmp_path)) as library:
        for number in (1, 2, 3):
            library.add_screens([build_numbered_screen(number)], MODELS)
            assert len(search_near(library, 0, 9, MODELS)) == number
            library.close()


@needs_fork
@pytest.mark.parametrize("reuse_library", [True, False])
def test_forked_child_keeps_its_writes_after_the_parent_closes(tmp_path, reuse_library):
    context = multiprocessing.get_context("fork")
    barrier = context.Barrier(2, timeout=30)
    library = SqliteStore(tmp_path)
    library.add_screens([build_numbered_screen(1)], MODELS)
    library.load_index()

    def write_in_child():
        child_library = library if reuse_library else SqliteStore(tmp_path)
        child_library.add_screens([build_numbered_screen(2)], MODELS)
        barrier.wait()
        barrier.wait()
        child_library.add_screens([build_numbered_screen(3)], MODELS)

    child = context.Process(target=write_in_child)
    child.start()
    barrier.wait()
    assert len(search_near(library, 0, 9, MODELS)) == 2
    library.close()
    barrier.wait()
    child.join()
    with closing(SqliteStore(tmp_path)) as reopened:
        assert [screen.id for screen in reopened.list_screens(0, 9)] == ["1", "2", "3"]


@needs_fork
def test_fork_during_another_threads_transaction_leaves_no_lock_held(tmp_path):
    in_transaction, finish = threading.Event(), threading.Event()

    def generate_screens():
        yield build_numbered_screen(1)
        in_transaction.set()
        finish.wait(0.3)

    with closing(SqliteStore(tmp_path)) as library:
        threading.Thread(target=library.add_screens, args=(generate_screens(), MODELS)).start()
        in_transaction.wait()
        arguments = ([build_numbered_screen(2)], MODELS)
        child = multiprocessing.get_context("fork").Process(
            target=library.add_screens, args=arguments
        )
        child.start()
        finish.set()
        child.join(20)
        child.kill()
        assert [screen.id for screen in library.list_screens(0, 9)] == ["1", "2"]
