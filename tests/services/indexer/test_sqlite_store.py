"""SQLite-specific guarantees: secure deletion, crash safety and concurrent processes."""

import re
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from screenlens import Unusable
from screenlens_services.core.layout import Layout
from screenlens_services.indexer.storage.records import (
    IndexedFile,
    ModelFingerprints,
    NewScreen,
    ReindexedScreen,
    StoredTextLine,
    compute_screen_id,
)
from screenlens_services.indexer.storage.sqlite.database import FILE_NAME
from screenlens_services.indexer.storage.sqlite.store import SqliteStore
from tests.support.numbered_screens import (
    MODELS,
    SPAWN_CONTEXT,
    build_marked_viewports,
    build_numbered_screen,
    search_near,
)

LATER_MODELS = ModelFingerprints("later", "embedder")


def build_marked_screen(number):
    """Return a screen with a unique marker in every field, and realistically varied field sizes."""
    rng, marker = np.random.default_rng(number), f"mark{number:08}"
    vector = np.frombuffer(marker.encode(), np.float32) if number % 2 else rng.random(3, "f")
    return NewScreen(
        id=marker,
        file=IndexedFile(f"/{marker}/" + "x" * rng.integers(80), marker.encode()),
        image=marker.encode() * rng.integers(1, 900),
        thumbnail=marker.encode() * rng.integers(1, 90),
        layout=Layout.from_rows(9, 9, [(marker, 0.5, 0, 0, 1, 1)] * rng.integers(1, 9)),
        viewports=build_marked_viewports(vector, marker) * rng.integers(1, 3),
    )


def add_screens(directory, numbers, sender):
    library = SqliteStore(directory)
    for number in numbers:
        library.add_screens([build_numbered_screen(number)], MODELS)
        sender.send(number)


def build_negated_screens(ids):
    """Return reindexed screens whose vectors are the negatives of their numbers."""
    return [
        ReindexedScreen(
            screen_id,
            Layout.from_rows(9, 9, []),
            build_marked_viewports(np.float32([-int(screen_id)])),
        )
        for screen_id in ids
    ]


def run_reindex(library, models, reindex_screens, steps=9999):
    status = library.advance_reindex(models, [])
    while status.next_ids and (steps := steps - 1) >= 0:
        status = library.advance_reindex(models, reindex_screens(status.next_ids))
    return status


def reindex_one_screen_per_step(directory, sender):
    def reindex_first_screen(ids):
        sender.send(ids[0])
        return build_negated_screens(ids[:1])

    run_reindex(SqliteStore(directory), LATER_MODELS, reindex_first_screen)


@pytest.fixture
def library(tmp_path):
    with closing(SqliteStore(tmp_path)) as opened:
        yield opened


@pytest.mark.slow
def test_deleting_leaves_no_byte_of_a_screen(library, tmp_path):
    rng, live_ids = np.random.default_rng(0), set()
    for first in range(0, 6000, 500):
        screens = [build_marked_screen(number) for number in range(first, first + 500)]
        library.add_screens(screens, MODELS)
        library.add_screens(
            [
                replace(screen, file=IndexedFile(screen.file.source + "moved", b""))
                for screen in screens[::7]
            ],
            MODELS,
        )
        library.record_texts(
            [
                (screen.id, [StoredTextLine(screen.id, screen.layout.to_rows()[0])], {screen.id: 1})
                for screen in screens
            ]
        )
        for screen in screens[::25]:
            library.change_tags([screen.id], [screen.id, f"{screen.id}s"], [])
            library.change_tags([screen.id], [], [screen.id])
        live_ids |= {screen.id for screen in screens}
        deleted_ids = rng.choice(sorted(live_ids), 300, replace=False).tolist()
        library.delete_screens(deleted_ids)
        live_ids -= set(deleted_ids)
    on_disk = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert {marker.decode() for marker in re.findall(rb"mark\d{8}", on_disk)} == live_ids
    assert {screen.id for screen in library.list_screens(0, 9999)} == live_ids


@pytest.mark.slow
def test_deleting_leaves_no_byte_of_reindexed_data(library, tmp_path):
    def reindex_screens(ids):
        screens = (build_marked_screen(int(screen_id.removeprefix("mark"))) for screen_id in ids)
        return [ReindexedScreen(screen.id, screen.layout, screen.viewports) for screen in screens]

    library.add_screens(map(build_marked_screen, range(2000)), MODELS)
    rng, live_ids = np.random.default_rng(0), {f"mark{number:08}" for number in range(2000)}
    for models, steps in [(LATER_MODELS, 9), (LATER_MODELS, 99), (MODELS, 99), (LATER_MODELS, 9)]:
        run_reindex(library, models, reindex_screens, steps)
        deleted_ids = rng.choice(sorted(live_ids), 300, replace=False).tolist()
        library.delete_screens(deleted_ids)
        live_ids -= set(deleted_ids)
    on_disk = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert {marker.decode() for marker in re.findall(rb"mark\d{8}", on_disk)} == live_ids


@pytest.mark.slow
def test_reindex_survives_kills_and_concurrent_changes(library, tmp_path):
    def search_all(models):
        hits = search_near(library, 1, 999, models)
        return [(int(screen.id), distance) for screen, distance in hits]

    live_numbers = list(range(1, 901))
    library.add_screens(map(build_numbered_screen, live_numbers), MODELS)
    for attempt in range(2):
        receiver, sender = SPAWN_CONTEXT.Pipe(duplex=False)
        workers = [
            SPAWN_CONTEXT.Process(target=reindex_one_screen_per_step, args=(tmp_path, sender))
            for _ in range(2)
        ]
        for worker in workers:
            worker.start()
        sender.close()
        in_progress_id = [receiver.recv() for _ in range(20)][-1]
        for worker in workers:
            worker.kill()
            worker.join()
        library.delete_screens([in_progress_id])
        library.advance_reindex(LATER_MODELS, build_negated_screens([in_progress_id]))
        library.add_screens([build_numbered_screen(901 + attempt)], MODELS)
        live_numbers = [
            number for number in [*live_numbers, 901 + attempt] if number != int(in_progress_id)
        ]
        assert search_all(MODELS) == [(number, number - 1) for number in live_numbers]
    assert library.advance_reindex(LATER_MODELS, []).done > 20
    assert run_reindex(library, LATER_MODELS, build_negated_screens) == (900, 900, [])
    assert search_all(LATER_MODELS) == [(number, number + 1) for number in live_numbers]
    with pytest.raises(Unusable, match="other models"):
        search_all(MODELS)


def test_search_sees_a_reindex_back_to_the_same_models(library, tmp_path):
    library.add_screens(map(build_numbered_screen, [1, 2]), MODELS)
    library.load_index()
    with closing(SqliteStore(tmp_path)) as other:
        run_reindex(other, LATER_MODELS, build_negated_screens)
        run_reindex(other, MODELS, build_negated_screens)
    hits = search_near(library, 1, 9, MODELS)
    assert [(screen.id, distance) for screen, distance in hits] == [("1", 2), ("2", 3)]


@pytest.mark.slow
def test_acknowledged_screen_survives_a_kill(library, tmp_path):
    reported = set()
    for attempt in range(3):
        receiver, sender = SPAWN_CONTEXT.Pipe(duplex=False)
        numbers = range(attempt * 10_000, (attempt + 1) * 10_000)
        writer = SPAWN_CONTEXT.Process(target=add_screens, args=(tmp_path, numbers, sender))
        writer.start()
        sender.close()
        reported |= {receiver.recv() for _ in range(5 + 7 * attempt)}
        writer.kill()
        writer.join()
    for number in reported:
        assert search_near(library, number, 1, MODELS)[0][0].id == str(number)


@pytest.mark.slow
def test_concurrent_processes_create_and_populate_one_library(library, tmp_path):
    _receiver, sender = SPAWN_CONTEXT.Pipe(duplex=False)
    writers = [
        SPAWN_CONTEXT.Process(target=add_screens, args=(tmp_path, range(first, first + 40), sender))
        for first in (0, 20, 40)
    ]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert [writer.exitcode for writer in writers] == [0, 0, 0]
    assert sorted(int(screen.id) for screen in library.list_screens(0, 999)) == list(range(80))


def test_search_sees_changes_of_another_writer(library, tmp_path):
    def search_ids():
        return [screen.id for screen, _ in search_near(library, 0, 9, MODELS)]

    with closing(SqliteStore(tmp_path)) as other:
        other.add_screens(map(build_numbered_screen, [3, 1]), MODELS)
        assert search_ids() == ["1", "3"]
        other.add_screens(map(build_numbered_screen, [2, 0]), MODELS)
        other.delete_screens(["1", "0"])
        assert search_ids() == ["2", "3"]
        other.delete_screens(["2", "3"])
        assert search_ids() == []
        other.add_screens([build_numbered_screen(1)], MODELS)
        assert search_ids() == ["1"]


def test_failed_batch_adds_nothing(library):
    def generate_screens():
        yield build_numbered_screen(1)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        library.add_screens(generate_screens(), MODELS)
    assert library.describe() == (3, 0, None, 0)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("CREATE TABLE recipes (name)", "not a Screenlens library"),
        (
            f"CREATE TABLE t (c); PRAGMA application_id = {0x534C4E53}; PRAGMA user_version = 99",
            "upgrade",
        ),
        (None, "not a database"),
    ],
)
def test_foreign_file_is_refused_and_not_modified(library, tmp_path, script, message):
    path = tmp_path / FILE_NAME
    if script:
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(script)
    else:
        path.write_text("a shopping list " * 99)
    before = path.read_bytes()
    with pytest.raises(Unusable, match=message):
        library.add_screens([build_numbered_screen(1)], MODELS)
    assert path.read_bytes() == before


def test_screen_id_is_stable_across_versions():
    assert (
        compute_screen_id(np.arange(18, dtype=np.uint8).reshape(2, 3, 3))
        == "470bda28830c46fda097ad394d189661"
    )
