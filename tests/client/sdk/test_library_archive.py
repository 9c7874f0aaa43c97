"""The ZIP file of `library export`. The store contract tests cover a full round trip."""

import json
import shutil
import zipfile

import pytest
from typer.testing import CliRunner

from screenlens import Client, InvalidInput, Unusable
from screenlens.cli.app import app
from screenlens_services.app.factory import create_local_gateway
from screenlens_services.indexer.storage.sqlite.database import FILE_NAME
from tests.support.paths import DATA_DIRECTORY
from tests.support.platforms import needs_posix_modes


def write_modified_export(directory, changes):
    with (
        zipfile.ZipFile(DATA_DIRECTORY / "export-1.zip") as original,
        zipfile.ZipFile(directory / "new.zip", "w") as modified,
    ):
        for name in original.namelist():
            if (content := changes.get(name, original.read(name))) is not None:
                modified.writestr(name, content)
    return directory / "new.zip"


@pytest.mark.slow
def test_format_1_export_imports_completely(tmp_path):
    def run_library_command(*arguments):
        return CliRunner().invoke(
            app, ["library", *map(str, arguments), "--library", str(tmp_path)]
        )

    assert "3 added" in run_library_command("import", DATA_DIRECTORY / "export-1.zip").stderr
    assert (
        "3 already known" in run_library_command("import", DATA_DIRECTORY / "export-1.zip").stderr
    )
    screens = [
        json.loads(line) for line in run_library_command("list", "--json").stdout.splitlines()
    ]
    assert [(screen["source"], screen["replaced"], screen["tags"]) for screen in screens] == [
        ("/designs/sign-in.png", False, ["Entry"]),
        ("/designs/home.png", True, []),
        ("/designs/home.png", False, []),
    ]
    with Client(library=tmp_path) as lens:
        assert lens.describe().unread == 0
        assert [hit.id for hit in lens.search(words="password")] == [screens[0]["id"]]


@needs_posix_modes
def test_export_needs_no_upgrade_and_overwrites_only_on_request(tmp_path):
    shutil.copy(DATA_DIRECTORY / "migrated-by-0.6.0/tagged.sqlite3", tmp_path / FILE_NAME)
    (file := tmp_path / "out.zip").write_text("an earlier backup")
    with Client(library=tmp_path) as lens:
        with pytest.raises(InvalidInput, match="exists"):
            lens.export_library(file)
        with pytest.raises(ZeroDivisionError):
            lens.export_library(file, overwrite=True, progress=lambda *_: 1 / 0)
        assert file.read_text() == "an earlier backup"
        assert lens.export_library(file, overwrite=True) == 5
        assert lens.describe().outdated
    assert file.stat().st_mode & 0o077 == 0
    assert not list(tmp_path.glob(".*"))


@pytest.mark.slow
def test_export_includes_concurrent_changes(serve, gallery, tmp_path):
    def index_new_version(name):
        shutil.copy(gallery / f"{name}.png", tmp_path / "changing.png")
        return lens.index(tmp_path / "changing.png")[0].id

    def modify_library(done, _):
        if done == 1:
            lens.delete(deleted_result.id)
            ids.append(index_new_version("menu-1"))

    with Client(serve(create_local_gateway(tmp_path / "first")).address) as lens:
        ids, (deleted_result,) = [index_new_version("menu-0")], lens.index(gallery / "photos-0.png")
        lens.export_library(tmp_path / "out.zip", progress=modify_library)
    with Client(library=tmp_path / "second") as lens:
        lens.import_library(tmp_path / "out.zip")
        assert [(screen.id, screen.replaced) for screen in lens.screens()] == [
            *zip(ids, (True, False), strict=True)
        ]


@pytest.mark.parametrize(
    "damage",
    [
        {"screens/2/picture": b"junk"},
        {"screens/2/picture": None},
        {"screens/2/history.json": "[1"},
        {"screens/2/history.json": "{}"},
    ],
)
def test_corrupt_screen_does_not_stop_the_import(tmp_path, damage):
    with Client(library=tmp_path) as lens:
        results = lens.import_library(write_modified_export(tmp_path, damage))
    assert [result.outcome for result in results] == ["added", "failed", "added"]


def test_invalid_or_newer_manifest_is_rejected(tmp_path):
    with Client(library=tmp_path / "library") as lens:
        for manifest in (None, "[]", '{"format": 1, "screens": "x"}'):
            with pytest.raises(InvalidInput, match="not an exported library"):
                lens.import_library(
                    write_modified_export(tmp_path, {"screenlens-library.json": manifest})
                )
        with pytest.raises(Unusable, match="upgrade Screenlens"):
            lens.import_library(
                write_modified_export(tmp_path, {"screenlens-library.json": '{"format": 2}'})
            )
    assert not (tmp_path / "library").exists()
