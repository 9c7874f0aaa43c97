"""Reindexing a library with other models: automatically after a release, or with `reindex`."""

import asyncio
import hashlib
import io
import json
import re
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest
from PIL import Image

from screenlens import AsyncClient, Client, DeadlineExceeded, Unavailable, Unusable
from screenlens.common.rpc import CallContext
from screenlens.demo.templates import draw_screen
from screenlens.v1.gateway_pb2 import ReindexRequest, SearchRequest
from screenlens_services.app import factory
from screenlens_services.detector.service import Detector
from screenlens_services.gateway import reindexer
from screenlens_services.imaging.decode import decode_image
from screenlens_services.indexer.model_versions import RELEASED_MODELS, get_bundled_models
from screenlens_services.indexer.service import Indexer
from screenlens_services.indexer.storage.records import compute_screen_id
from screenlens_services.indexer.storage.sqlite.database import FILE_NAME
from screenlens_services.runtime import model_files
from tests.support.model_variants import copy_models_with_new_fingerprint
from tests.support.paths import DATA_DIRECTORY, ROOT

pytestmark = pytest.mark.slow

MIGRATED_DIRECTORY = DATA_DIRECTORY / "migrated-by-0.6.0"
QUERY = draw_screen("photos", 3).reduce(2)
# Runs the CLI with argv[1] as its bundled models, reindexing one screen per step.
NEXT_RELEASE_SCRIPT = """
import pathlib, sys
from screenlens.cli.app import main
from screenlens_services.gateway import reindexer
from screenlens_services.runtime import model_files
model_files.BUNDLED_MODELS_DIRECTORY = pathlib.Path(sys.argv.pop(1))
reindexer.STEP_SECONDS = 0
"""
KILL_AT_FIRST_PROGRESS_SCRIPT = """
import os
from screenlens.cli import output
output.print_diagnostic = lambda text: (print(text, flush=True), os.kill(os.getpid(), 9))
"""


@pytest.fixture
def outdated_library(tmp_path, monkeypatch):
    """A library that 0.6.0 migrated but did not reindex, under a release with a new detector."""
    bundled_directory = copy_models_with_new_fingerprint(tmp_path / "bundled", "detector", b"x")
    monkeypatch.setattr(model_files, "BUNDLED_MODELS_DIRECTORY", bundled_directory)
    monkeypatch.setattr(reindexer, "STEP_SECONDS", 0)
    (directory := tmp_path / "library").mkdir()
    shutil.copy(MIGRATED_DIRECTORY / "tagged.sqlite3", directory / FILE_NAME)
    return directory


def read_contents(client):
    responses = (client.get(screen.id, include_image=True) for screen in client.screens())
    return [(response.screen, response.image, response.thumbnail) for response in responses]


def get_library_models(client):
    return client.describe().detector, client.describe().embedder


def execute_sql(library, statement):
    with closing(sqlite3.connect(library / FILE_NAME)) as connection, connection:
        connection.execute(statement)


def start_cli(*arguments, setup_script=""):
    command = [
        sys.executable,
        "-c",
        f"{NEXT_RELEASE_SCRIPT}{setup_script}main()",
        model_files.BUNDLED_MODELS_DIRECTORY,
        *arguments,
    ]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize("is_distributed", [False, True])
def test_upgraded_library_equals_a_newly_indexed_one(
    outdated_library, tmp_path, serve, is_distributed
):
    with Client(library=outdated_library) as client:
        before = read_contents(client)
        assert [screen.replaced for screen, *_ in before] == [False, True, False, False, False]
        assert (get_library_models(client), client.describe().outdated) == (
            RELEASED_MODELS[0],
            True,
        )
    # Corrupt the previous models' output, so that any use of it after the upgrade is detected.
    execute_sql(outdated_library, "UPDATE vectors SET vector = zeroblob(512) WHERE screen")
    execute_sql(outdated_library, "UPDATE screens SET elements = '[]' WHERE id NOT NULL")
    if is_distributed:
        detector = serve(Detector(), factory.DETECTOR_DESCRIPTORS).address
        indexer = serve(Indexer(outdated_library), factory.INDEXER_DESCRIPTORS).address
        client = Client(
            serve(factory.create_remote_gateway(detector, indexer, detector, detector)).address
        )
    else:
        client = Client(library=outdated_library)
    with client, Client(library=tmp_path / "fresh") as reference:
        hits = client.search(QUERY)
        assert hits[0].source == "/designs/photos.png"
        assert read_contents(client) == before
        assert (get_library_models(client), client.describe().outdated) == (
            get_bundled_models(),
            False,
        )
        reference.index(image for _, image, _ in before)
        for screen, *_ in before:
            assert client.get(screen.id).elements == reference.get(screen.id).elements
        expected = [hit for hit in reference.search(QUERY) if hit.id != before[1][0].id]
        assert [(hit.id, hit.distance) for hit in hits] == [
            (hit.id, hit.distance) for hit in expected
        ]


def test_migrated_library_is_upgraded_by_indexing(outdated_library):
    with Client(library=outdated_library) as client:
        before = read_contents(client)
        assert client.index(QUERY)[0].outcome == "added"
        assert (client.describe().outdated, read_contents(client)[:5]) == (False, before)
        hit = client.search(before[0][1], tags="approved")[0]
        assert (hit.source, hit.distance) == ("/designs/sign-in.png", 0)


def test_half_reindexed_library_is_listed_upgraded_and_searched(tmp_path):
    shutil.copy(MIGRATED_DIRECTORY / "half-reindexed.sqlite3", tmp_path / FILE_NAME)
    with Client(library=tmp_path) as client:
        before = read_contents(client)
        assert [(screen.source, screen.replaced) for screen, *_ in before] == [
            ("/designs/sign-in.png", False),
            ("/designs/home.png", True),
            ("/designs/home.png", False),
            ("/designs/long.png", False),
        ]
        for screen, image, _ in before:
            assert compute_screen_id(decode_image(image)) == screen.id
            assert "text" in {element.kind for element in client.get(screen.id).elements}
        assert (get_library_models(client), client.describe().outdated) == (
            RELEASED_MODELS[1],
            True,
        )
        hit = client.search(draw_screen("settings", 1))[0]
        assert (hit.source, hit.region.bottom) == ("/designs/long.png", 1920)
        assert (get_library_models(client), client.describe().outdated) == (
            get_bundled_models(),
            False,
        )
        assert [hit.source for hit in client.search(words="forgot")] == ["/designs/sign-in.png"]
        assert read_contents(client) == before


@pytest.mark.parametrize(
    "custom_model_names", [("detector",), ("embedder",), ("detector", "embedder")]
)
def test_library_with_custom_models_is_upgraded(outdated_library, tmp_path, custom_model_names):
    (directory := tmp_path / "custom_model_names").mkdir()
    for name in custom_model_names:
        shutil.copy(
            copy_models_with_new_fingerprint(tmp_path / name, name, b"y") / f"{name}.onnx",
            directory,
        )
        execute_sql(
            outdated_library,
            f"UPDATE models SET {name} = '{model_files.find_model(name, directory).fingerprint}'",
        )
    with Client(library=outdated_library, models=directory) as client:
        assert client.search(QUERY, kinds="image")[0].source == "/designs/photos.png"
        assert not client.describe().outdated


def test_selected_vins_embedder_is_retained(outdated_library):
    with Client(library=outdated_library, models="vins") as client:
        assert client.search(QUERY)[0].source == "/designs/photos.png"
        assert get_library_models(client) == (
            get_bundled_models().detector,
            RELEASED_MODELS[0].embedder,
        )
    with (
        Client(library=outdated_library) as client,
        pytest.raises(Unusable, match="screenlens reindex"),
    ):
        client.search(QUERY)


def test_server_upgrades_automatically(outdated_library, serve):
    with Client(serve(factory.create_local_gateway(outdated_library)).address) as client:
        while client.describe().outdated:
            time.sleep(0.1)
        assert client.search(QUERY)[0].source == "/designs/photos.png"


def test_raw_rpc_runs_one_step_and_reports_progress(outdated_library):
    QUERY.save(image := io.BytesIO(), "PNG")
    request = SearchRequest(image=image.getvalue())
    with closing(factory.create_local_gateway(outdated_library)) as gateway:
        for done in range(1, 5):
            with pytest.raises(Unavailable, match=f"{done} of 5 screens"):
                gateway.Search(request, CallContext(60))
        assert len(gateway.Search(request, CallContext(60)).hits) == 4


def test_explicit_timeout_limits_the_upgrade(outdated_library, monkeypatch):
    find_elements, clock, skipped = Detector.FindElements, time.monotonic, []
    monkeypatch.setattr(
        Detector, "FindElements", lambda *a: skipped.append(100) or find_elements(*a)
    )
    monkeypatch.setattr(time, "monotonic", lambda: clock() + sum(skipped))
    with Client(library=outdated_library, timeout=590) as client:
        with pytest.raises(DeadlineExceeded, match="2 of 5 screens"):
            client.search(QUERY)
        progress_counts = []
        client.upgrade(progress=lambda done, _: progress_counts.append(done))
        assert progress_counts == [3, 4, 5]


def test_cancellation_stops_the_reindex(outdated_library):
    async def reindex_and_cancel():
        client = AsyncClient(library=outdated_library)
        task = asyncio.create_task(client.reindex(progress=lambda *_: task.cancel()))
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(reindex_and_cancel())
    assert Client(library=outdated_library).describe().outdated


def test_cli_resumes_after_a_kill_and_runs_concurrently(outdated_library, tmp_path):
    QUERY.save(query := tmp_path / "query.png")
    killed = start_cli(
        "reindex", "--library", outdated_library, setup_script=KILL_AT_FIRST_PROGRESS_SCRIPT
    )
    assert killed.communicate()[0] == "Reindexing the library: 1 of 5 screens\n"
    processes = [
        start_cli("search", query, "--library", outdated_library, "--json") for _ in range(2)
    ]
    (first, first_stderr), (second, second_stderr) = (
        process.communicate() for process in processes
    )
    assert first == second
    assert json.loads(first)["hits"][0]["source"] == "/designs/photos.png"
    done = re.findall(r"Upgrading .*: (\d) of 5 screens", first_stderr + second_stderr)
    assert (min(done) > "1", max(done)) == (True, "5")


def test_undecodable_image_loses_no_screen(outdated_library, caplog):
    execute_sql(outdated_library, "UPDATE screens SET image = x'00' WHERE key IN (1, 4)")
    execute_sql(outdated_library, "UPDATE screens SET thumbnail = x'00' WHERE key = 1")
    with Client(library=outdated_library) as client:
        unrecoverable, _, damaged, *_ = (screen.id for screen in client.screens())
        elements = client.get(unrecoverable).elements
        hits = client.search(QUERY)
        assert (hits[0].id, len(hits)) == (damaged, 4)
        assert client.get(unrecoverable).elements == elements
        stored = client.get(damaged)
        assert Image.open(io.BytesIO(stored.thumbnail)).width < 0.8 * stored.screen.width
        assert max(element.box.right for element in stored.elements) > 0.9 * stored.screen.width
    assert f"Cannot decode the image of screen {damaged}" in caplog.text


def test_read_only_outdated_library_is_listed_but_not_searched(outdated_library):
    # Raising the header's write version makes the file read-only, even for root.
    content = bytearray((outdated_library / FILE_NAME).read_bytes())
    content[18] = 3
    (outdated_library / FILE_NAME).write_bytes(content)
    with Client(library=outdated_library) as client:
        assert len(read_contents(client)) == 5
        with pytest.raises(Unusable, match="read-only"):
            client.search(QUERY)
    assert (outdated_library / FILE_NAME).read_bytes() == content


@pytest.mark.parametrize("name", ["detector", "embedder"])
def test_switching_to_or_from_custom_models_needs_reindex(outdated_library, tmp_path, name):
    custom_models = copy_models_with_new_fingerprint(tmp_path / "custom_model_names", name, b"y")
    for models in (custom_models, None):
        before = (outdated_library / FILE_NAME).read_bytes()
        with Client(library=outdated_library, models=models) as client:
            for operation in (client.search, client.index):
                with pytest.raises(Unusable, match="screenlens reindex"):
                    operation(QUERY)
        assert (outdated_library / FILE_NAME).read_bytes() == before
        with Client(library=outdated_library, models=models) as client:
            client.reindex()
            assert client.search(QUERY)[0].source == "/designs/photos.png"


def test_previous_models_work_until_the_reindex_ends(outdated_library, tmp_path, gallery):
    custom_models = copy_models_with_new_fingerprint(
        tmp_path / "custom_model_names", "detector", b"y"
    )
    with (
        Client(library=outdated_library) as client,
        closing(factory.create_local_gateway(outdated_library, custom_models)) as gateway,
    ):
        hits = client.search(QUERY)
        assert not gateway.Reindex(ReindexRequest(), CallContext(60)).progress.finished
        assert client.search(QUERY) == hits
        client.delete(hits[0].id)
        (added,) = client.index(gallery / "photos-1.png")
    with Client(library=outdated_library, models=custom_models) as client:
        client.reindex()
        assert [hit.id for hit in client.search(QUERY)] == [added.id, *(hit.id for hit in hits[1:])]


def test_every_model_pair_in_git_history_is_listed():
    def run_git(*arguments):
        return subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True, check=True).stdout

    if not (ROOT / ".git").exists():
        pytest.skip("not a git checkout")
    files = [
        f"services/screenlens_services/models/{name}.onnx" for name in RELEASED_MODELS[0]._fields
    ]
    for commit in run_git("log", "--format=%H", "--", *files).decode().split():
        pair = tuple(
            hashlib.sha256(run_git("show", f"{commit}:{f}")).hexdigest()[:16] for f in files
        )
        assert pair in (*RELEASED_MODELS, get_bundled_models()), (
            f"add {pair} to indexer/model_versions.py"
        )
