"""Directory watches, through real directories, libraries and servers."""

import asyncio
import hashlib
import io
import json
import os
import shutil
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest
from PIL import Image

from screenlens import AsyncClient, Client, DeadlineExceeded, Forbidden, InvalidInput, NotFound
from screenlens.common.rpc import CallContext
from screenlens.sdk import watched_files
from screenlens.sdk.change_notifier import ChangeNotifier
from screenlens.sdk.volumes import Volumes
from screenlens.sdk.watched_files import DirectoryScan, WatchedFiles
from screenlens.v1.gateway_pb2 import IndexRequest
from screenlens_services.app.factory import GATEWAY_DESCRIPTORS
from screenlens_services.gateway.service import Gateway
from screenlens_services.generator.service import Generator
from screenlens_services.indexer.service import Indexer
from screenlens_services.perception.service import Perception
from screenlens_services.serving.server import Server
from tests.support.cli import COMMAND
from tests.support.processes import run_process, run_server, wait_until

requires_posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and links")
# Longer than `wait_until`'s timeout, so that only an event can start a scan.
EVENTS_ONLY = {"poll_seconds": 3600}


def create_png(grey_level):
    Image.new("L", (9, 9), grey_level).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def list_searchable(client, directory):
    """Return the tags of each searchable screen, keyed by its paths relative to `directory`."""
    return {
        " ".join(
            Path(location.source).relative_to(directory).as_posix() for location in screen.locations
        ): list(screen.tags)
        for screen in client.screens()
        if not screen.replaced
    }


class RunningWatch:
    """Runs `Client.watch` in a thread, and records its callbacks."""

    def __init__(self, client, directory, **options):
        self.results, self.idle_count, self._stop_event = [], 0, threading.Event()
        self._executor = ThreadPoolExecutor(1)
        defaults = {"debounce_seconds": 0.05, "poll_seconds": 0.05, "text": False}
        self._future = self._executor.submit(
            client.watch,
            directory,
            on_result=self.results.append,
            on_idle=self._count_idle,
            stop_event=self._stop_event,
            **defaults | options,
        )

    def _count_idle(self):
        self.idle_count += 1

    def wait_for(self, condition):
        wait_until(lambda: (self._future.done() and self._future.result()) or condition(), 60)

    def list_outcomes(self):
        return [(Path(result.file).name, result.outcome) for result in self.results]

    def stop(self):
        self._stop_event.set()
        self._future.result(60)
        self._executor.shutdown()


@pytest.fixture
def start_watch():
    with ExitStack() as stack:

        def start(*arguments, **options):
            watch = RunningWatch(*arguments, **options)
            stack.callback(watch.stop)
            return watch

        yield start


@pytest.fixture
def directory(tmp_path):
    (path := tmp_path / "designs").mkdir()
    (path / "a.png").write_bytes(create_png(0))
    return path


@pytest.fixture
def create_gateway(detector, directory):
    """Creates gateways whose library is inside the watched directory."""
    return lambda: Gateway(detector, Indexer(directory / "library"), Perception(), Generator())


@pytest.fixture
def gateway(create_gateway):
    return create_gateway()


@pytest.fixture
def client(serve, gateway):
    with Client(serve(gateway).address) as client:
        yield client


@pytest.mark.slow
def test_edits_and_moves_keep_tags_and_match_a_fresh_index(client, directory, start_watch):
    def wait_for_screens(expected):
        watch.wait_for(lambda: list_searchable(client, directory) == expected)

    (first,) = client.index(directory, tags="menu", text=False)
    (directory / "a.png").rename(directory / "b.png")
    watch = start_watch(client, directory, **EVENTS_ONLY)
    wait_for_screens({"b.png": ["menu"]})

    (directory / ".b.png").write_bytes(create_png(90))
    (directory / ".b.png").replace(directory / "b.png")
    watch.wait_for(lambda: ("b.png", "replaced") in watch.list_outcomes())
    for name in "flow", "@eaDir", ".cache":
        (directory / name).mkdir()
        (directory / name / "c.png").write_bytes(create_png(200))
    wait_for_screens({"b.png": ["menu"], "flow/c.png": []})

    (directory / "flow").rename(directory / "final")
    shutil.copy(directory / "b.png", directory / "final/b.png")
    wait_for_screens({"b.png final/b.png": ["menu"], "final/c.png": []})
    # The end of a move between file systems.
    (directory / "b.png").unlink()
    wait_for_screens({"final/b.png": ["menu"], "final/c.png": []})

    watch.stop()
    screens = client.screens()
    assert {result.outcome for result in client.index(directory)} == {"known"}
    assert [(screen.id, screen.locations) for screen in client.screens()] == [
        (screen.id, screen.locations) for screen in screens
    ]
    assert [screen.id for screen in screens if screen.replaced] == [first.id]


@pytest.mark.slow
def test_files_that_swap_names_keep_their_own_tags(client, directory):
    def swap_then_stop():
        if swaps:
            stop_event.set()
            return
        for old_name, new_name in ("a", "swap"), ("b", "a"), ("swap", "b"):
            swaps.append((directory / f"{old_name}.png").rename(directory / f"{new_name}.png"))

    (directory / "b.png").write_bytes(create_png(90))
    client.index(directory / "a.png", tags="first", text=False)
    client.index(directory / "b.png", tags="second", text=False)
    stop_event, swaps = threading.Event(), []
    client.watch(directory, on_idle=swap_then_stop, stop_event=stop_event, debounce_seconds=0.05)
    assert list_searchable(client, directory) == {"a.png": ["second"], "b.png": ["first"]}


@pytest.mark.slow
def test_missing_files_and_directory_erase_nothing(client, directory, start_watch, caplog):
    (root := directory / "share").mkdir()
    (directory / "a.png").rename(root / "a.png")
    (root / "b.png").write_bytes(create_png(90))
    watch = start_watch(client, root, tags="keep", **EVENTS_ONLY)
    watch.wait_for(lambda: watch.idle_count)
    expected = {"a.png": ["keep"], "b.png": ["keep"]}

    (root / "b.png").unlink()
    root.rename(directory / "unmounted")
    watch.wait_for(lambda: "is missing" in caplog.text)
    assert list_searchable(client, root) == expected
    root.mkdir()
    (root / "c.png").write_bytes(create_png(200))
    watch.wait_for(lambda: ("c.png", "added") in watch.list_outcomes() and watch.idle_count > 1)
    assert list_searchable(client, root) == expected | {"c.png": ["keep"]}


@pytest.mark.slow
def test_polls_when_events_fail(client, directory, start_watch, monkeypatch, caplog):
    def fail_to_subscribe(*_, **__):
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr("watchfiles.watch", fail_to_subscribe)
    watch = start_watch(client, directory)
    watch.wait_for(lambda: watch.idle_count)
    # The same size and modification time, as after `cp -p`.
    status = (directory / "a.png").stat()
    for name in "a.png", "b.png":
        (directory / name).write_bytes(create_png(0))
        os.utime(directory / name, ns=(status.st_atime_ns, status.st_mtime_ns))
    watch.wait_for(lambda: ("b.png", "known") in watch.list_outcomes())
    assert caplog.text.count("watch limit") == 1
    if os.name == "posix":
        assert watch.list_outcomes().count(("a.png", "known")) >= 1


@pytest.mark.slow
def test_bad_files_are_reported_once_and_retried_finitely(
    client, gateway, directory, start_watch, monkeypatch
):
    attempts, index_page = [], gateway._index_page

    def index_or_fail(image, source, *arguments):
        attempts.append(Path(source).name)
        if source.endswith("0-timeout.png"):
            raise DeadlineExceeded("the call exceeded its timeout")
        return index_page(image, source, *arguments)

    monkeypatch.setattr(gateway, "_index_page", index_or_fail)
    monkeypatch.setattr(watched_files, "RETRY_DELAYS_SECONDS", ())
    (directory / "0-timeout.png").write_bytes(create_png(200))
    (directory / "partial.png").write_bytes(create_png(90)[:45])
    watch = start_watch(client, directory)
    watch.wait_for(lambda: watch.idle_count)
    assert [name for name, _ in watch.list_outcomes()] == ["0-timeout.png", "a.png", "partial.png"]
    assert [bool(result.error) for result in watch.results] == [True, False, True]

    (directory / "partial.png").write_bytes(create_png(90))
    watch.wait_for(lambda: ("partial.png", "added") in watch.list_outcomes())
    assert {name for name, _ in watch.list_outcomes()[3:]} == {"partial.png"}
    assert attempts.count("0-timeout.png") == 1


@pytest.mark.slow
def test_resumes_after_a_server_restart(create_gateway, serve, directory, start_watch, caplog):
    server = Server(create_gateway(), GATEWAY_DESCRIPTORS)
    with Client(server.address) as client:
        try:
            server.load()
            watch = start_watch(client, directory, tags="menu")
            watch.wait_for(lambda: watch.idle_count)
        finally:
            server.stop(0)
        (directory / "a.png").rename(directory / "b.png")
        watch.wait_for(lambda: "indexing is paused" in caplog.text)
        serve(create_gateway(), port=int(server.address.rpartition(":")[2]))
        watch.wait_for(lambda: watch.idle_count > 1)
        watch.stop()
        assert list_searchable(client, directory) == {"b.png": ["menu"]}
        assert watch.list_outcomes() == [("a.png", "added"), ("b.png", "known")]


@pytest.mark.slow
def test_async_watch_sees_changes_during_its_first_run_and_is_cancellable(
    serve, gateway, directory
):
    async def watch_until_second_file():
        results = asyncio.Queue()

        def record_result(result):
            if result.outcome == "added":
                shutil.copy(directory / "a.png", directory / "b.png")
            results.put_nowait(Path(result.file).name)

        async with AsyncClient(serve(gateway).address) as client:
            watch = partial(client.watch, text=False, debounce_seconds=0.05, **EVENTS_ONLY)
            task = asyncio.create_task(watch(directory, on_result=record_result))
            names = [await asyncio.wait_for(results.get(), 60) for _ in range(2)]
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
        return names

    assert asyncio.run(watch_until_second_file()) == ["a.png", "b.png"]
    assert "events" not in [thread.name for thread in threading.enumerate()]


@pytest.mark.slow
def test_access_and_callback_errors_end_the_watch(client, gateway, directory, monkeypatch):
    def raise_not_found(_):
        raise NotFound("from the callback")

    def raise_forbidden(*_):
        raise Forbidden("the key has scope 'read'")

    with pytest.raises(NotFound, match="from the callback"):
        client.watch(directory, text=False, on_result=raise_not_found, debounce_seconds=0.01)
    monkeypatch.setattr(gateway._indexer, "RecogniseFile", raise_forbidden)
    with pytest.raises(Forbidden):
        client.watch(directory, debounce_seconds=0.01)


def test_invalid_arguments_are_rejected(tmp_path, directory):
    with Client(library=tmp_path / "library") as client:
        with pytest.raises(NotFound, match="no such directory"):
            client.watch(tmp_path / "typo")
        for directories in "", [], directory / "a.png":
            with pytest.raises(InvalidInput):
                client.watch(directories)
        for options in {"tags": " "}, {"poll_seconds": 0}, {"debounce_seconds": float("nan")}:
            with pytest.raises(InvalidInput):
                client.watch(directory, **options)


def apply_scan(files, time, sizes):
    """Apply a scan of files with `sizes` at `time`, and return the names of the batch."""
    scan = DirectoryScan(time, time, {Path(name): (size,) for name, size in sizes.items()})
    files.apply_scan(scan)
    return [file.path.name for file in files.select_batch(scan)]


def test_burst_is_one_batch_and_a_growing_file_delays_others_only_briefly():
    files = WatchedFiles(debounce_seconds=2)
    assert apply_scan(files, 0, {"a": 1}) == []
    assert apply_scan(files, 2, {"a": 1, "b": 1}) == []
    assert apply_scan(files, 4, {"a": 1, "b": 1}) == ["a", "b"]

    files = WatchedFiles(debounce_seconds=2)
    batches = [apply_scan(files, time, {"a": 1, "growing": time}) for time in range(11)]
    assert batches == [[]] * 10 + [["a"]]


def test_unchanged_failure_is_retried_three_times_and_a_changed_one_is_not_reported(monkeypatch):
    def fail_batch(time, size):
        monkeypatch.setattr(watched_files, "time", type("Clock", (), {"monotonic": lambda: time}))
        scan = DirectoryScan(time, time, {Path("a"): (size,)})
        reported.extend(files.apply_scan(scan))
        for file in files.select_batch(scan):
            attempted_sizes.append(size)
            file.record_failure(f"size {size}")

    files, reported, attempted_sizes = WatchedFiles(debounce_seconds=2), [], []
    for time in range(0, 5000, 5):
        fail_batch(time, size=1 if time < 10 else 2)
    assert (attempted_sizes, reported) == ([1, 2, 2, 2, 2], ["size 2"])


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file name that is not UTF-8")
def test_undecodable_file_name_starts_a_scan(directory):
    notifier = ChangeNotifier([str(directory)])
    try:
        assert notifier.has_changes.wait(60)
        notifier.has_changes.clear()
        (directory / os.fsdecode(b"caf\xe9.png")).touch()
        assert notifier.has_changes.wait(60)
    finally:
        notifier.close()


def test_server_checks_only_paths_in_allowed_directories(directory):
    (directory.parent / "private.png").write_bytes(b"x")
    volumes = Volumes(is_shared=True, allowed_directories=[str(directory)])
    digest = hashlib.sha256(b"x").digest()
    for path in directory.parent / "private.png", directory / "../private.png":
        assert volumes.get_status(str(path), "", digest, []) == "unknown"
    # A container's host name changes at each start.
    assert volumes.get_status(str(directory / "old.png"), "other/mount", None, []) == "gone"


@requires_posix
@pytest.mark.slow
def test_index_command_watches_until_terminated(serve, gateway, directory, tmp_path):
    log_path = tmp_path / "index.log"
    arguments = "--watch", "--json", "--no-text", "--server", serve(gateway).address
    with run_process([*COMMAND, "index", directory, *arguments], log_path) as process:
        wait_until(lambda: "watching for changes" in log_path.read_text())
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0
    result_line, totals = log_path.read_text().splitlines()
    assert json.loads(result_line)["file"] == str(directory / "a.png")
    assert totals.startswith("1 added, 0 replaced")


@requires_posix
@pytest.mark.slow
def test_serve_command_watches_and_erases_no_path_outside_its_directory(
    create_gateway, directory, tmp_path
):
    gateway = create_gateway()
    for source in tmp_path / "missing.png", directory / "renamed.png":
        request = IndexRequest(image=create_png(0), source=str(source), defer_text=True)
        gateway.Index(request, CallContext(None))
    gateway.close()
    log_path = tmp_path / "serve.log"
    arguments = "--port", 0, "--library", directory / "library", "--watch", directory
    with run_server(log_path, *arguments) as (process, get_address):
        with Client(get_address()) as client:
            wait_until(lambda: "up to date: 1 indexed" in log_path.read_text())
            assert list_searchable(client, tmp_path) == {"missing.png designs/a.png": []}
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    assert "WARNING" not in log_path.read_text()
