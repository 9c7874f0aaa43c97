"""File tracking outside the store contract: CLI output, volumes and the cost of copies."""

import json
import os
import shutil
import socket
import sys
from contextlib import closing

import pytest
from typer.testing import CliRunner

from screenlens.cli.app import app
from screenlens.sdk.bulk_index import get_source
from screenlens.sdk.volumes import Volumes
from screenlens_services.indexer.storage.sqlite.store import SqliteStore
from tests.support.synthetic_library import MODELS, build_file, build_screen


@pytest.mark.slow
def test_cli_reports_every_path(gallery, tmp_path):
    def run_cli(*arguments):
        result = CliRunner().invoke(app, [*arguments, "--library", str(tmp_path / "library")])
        assert result.exit_code == 0, result.output
        return result.stdout

    paths = [str(shutil.copy(gallery / "menu-0.png", tmp_path / f"{n}.png")) for n in range(8)]
    run_cli("index", *paths)
    (hit,) = json.loads(run_cli("search", "--tone", "light", "--json"))["hits"]
    for entry in (hit, json.loads(run_cli("library", "list", "--json"))):
        assert entry["source"] == paths[0]
        assert [location["source"] for location in entry["locations"]] == paths
    for output in (run_cli("library", "list"), run_cli("search", "--tone", "light", "--why")):
        assert all(path in output for path in paths)
    assert "and 2 more" in run_cli("search", "--tone", "light")


def test_cost_of_identical_copies_is_linear(tmp_path):
    def count_steps(copy_count):
        steps, original, edited = [], build_screen(1), build_screen(2)
        with closing(SqliteStore(tmp_path / str(copy_count))) as library:
            library.add_screens([original, edited], MODELS)
            for begin in (library._database.begin_read, library._database.begin_write):
                with begin() as connection:
                    connection.set_progress_handler(lambda: steps.append(None), 100)
            for content in (1, 1, 2):  # New copies, an unchanged run, and the same edit to each.
                for index in range(copy_count):
                    assert library.recognise_file(
                        build_file("", content).digest, f"/copies/{index}"
                    )
        return len(steps)

    assert count_steps(160) < 5 * count_steps(40)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_non_utf8_name_is_not_reported_as_gone(tmp_path):
    (path := tmp_path / os.fsdecode(b"caf\xe9.png")).touch()
    volumes, source = Volumes(is_shared=True), get_source(path)
    volume = volumes.get_volume(source)
    assert volumes.get_status(source, volume, None, []) == "present"
    path.unlink()
    assert volumes.get_status(source, volume, None, []) == "gone"


@pytest.mark.parametrize(("is_shared", "expected"), [(True, "unknown"), (False, "gone")])
def test_host_name_change_affects_only_shared_libraries(tmp_path, monkeypatch, is_shared, expected):
    (tmp_path / "b.png").touch()
    source = str(tmp_path / "a.png")
    volume = Volumes(is_shared=is_shared).get_volume(source)
    monkeypatch.setattr(socket, "gethostname", lambda: "another-container")
    assert Volumes(is_shared=is_shared).get_status(source, volume, None, []) == expected


@pytest.mark.parametrize("source", ["", "upload.png", "/media/nobody/drive/a.png", "/nobody/a.png"])
def test_path_without_volume_or_directory_is_unknown(tmp_path, source):
    (sibling := tmp_path / "b.png").touch()
    assert Volumes(is_shared=True).get_status(source, "", None, [str(sibling)]) == "unknown"


@pytest.mark.parametrize("name", ["id_rsa", "passwords.txt"])
def test_shared_library_cannot_probe_other_file_types(tmp_path, name):
    (path := tmp_path / name).write_text("secret")
    (tmp_path / "other").touch()
    volumes = Volumes(is_shared=True)
    assert volumes.get_status(str(path), "", bytes(32), []) == "unknown"
    assert Volumes([str(path)], is_shared=True).get_status(str(path), "", None, []) == "present"
    path.unlink()
    assert volumes.get_status(str(path), "", None, []) == "unknown"


def test_oversized_file_is_not_hashed(tmp_path, monkeypatch):
    (path := tmp_path / "a.png").write_bytes(bytes(11))
    monkeypatch.setattr("screenlens.sdk.volumes.MAX_IMAGE_BYTES", 10)
    monkeypatch.delattr("hashlib.file_digest")
    assert Volumes(is_shared=True).get_status(str(path), "", bytes(32), []) == "changed"
