"""File modes of stored user data, and errors for a library that its user cannot access."""

import os
import shutil
import stat
import subprocess
import sys
from contextlib import closing

import pytest

from screenlens import Client, Unusable
from screenlens_services.generator.alt_text.llm.cache import ResponseCache
from screenlens_services.indexer.storage.sqlite.database import FILE_NAME
from screenlens_services.indexer.storage.sqlite.store import SqliteStore
from tests.support.numbered_screens import MODELS, build_numbered_screen

pytestmark = pytest.mark.skipif(os.name != "posix", reason="requires POSIX file modes")


@pytest.fixture(autouse=True)
def permissive_umask():
    previous_umask = os.umask(0)
    yield
    os.umask(previous_umask)


@pytest.fixture
def directory(tmp_path):
    (tmp_path / "library").mkdir(0o755)
    return tmp_path / "library"


def get_modes(directory):
    return {stat.S_IMODE(path.stat().st_mode) for path in directory.iterdir()}


def run_unprivileged(*arguments):
    """Run the CLI subject to file modes, even as root. Returns its exit status and stderr."""
    command = [sys.executable, "-m", "screenlens", *map(str, arguments)]
    if os.geteuid() == 0:
        prefix = ["setpriv", "--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all"]
        if not shutil.which("setpriv") or subprocess.run([*prefix, "true"]).returncode:
            pytest.skip("root's capabilities cannot be dropped")
        command = prefix + command
    result = subprocess.run(command, capture_output=True, text=True)
    return result.returncode, result.stderr


def test_new_library_is_private_in_an_existing_directory(directory):
    with closing(SqliteStore(directory)) as library:
        library.add_screens([build_numbered_screen(1)], MODELS)
        assert (directory / f"{FILE_NAME}-wal").exists()
        assert get_modes(directory) == {0o600}
    assert stat.S_IMODE(directory.stat().st_mode) == 0o755


def test_reading_an_existing_library_makes_it_private(directory):
    with closing(SqliteStore(directory)) as writer, closing(SqliteStore(directory)) as reader:
        writer.add_screens([build_numbered_screen(1)], MODELS)
        for path in directory.glob(f"{FILE_NAME}*"):
            path.chmod(0o664)
        assert len(reader.list_screens(0, 9)) == 1
        assert get_modes(directory) == {0o600}


def test_write_by_root_leaves_every_file_with_the_librarys_owner(directory):
    if os.geteuid():
        pytest.skip("requires root")
    (directory / FILE_NAME).touch()
    os.chown(directory / FILE_NAME, 1234, 1234)
    with closing(SqliteStore(directory)) as library:
        library.add_screens([build_numbered_screen(1)], MODELS)
        assert {path.stat().st_uid for path in directory.iterdir()} == {1234}


def test_response_cache_is_private_in_an_existing_directory(directory):
    ResponseCache(directory).put(b"request", "Open the user's inbox")
    assert get_modes(directory) == {0o600}
    next(directory.iterdir()).chmod(0o644)
    assert ResponseCache(directory).get(b"request") == "Open the user's inbox"
    assert get_modes(directory) == {0o600}


@pytest.mark.slow
@pytest.mark.parametrize("library_name", [".", "subdirectory"])
def test_indexing_into_an_unwritable_directory_reports_it(directory, gallery, library_name):
    directory.chmod(0o555)
    status, stderr = run_unprivileged(
        "index", gallery / "menu-0.png", "--library", directory / library_name
    )
    assert status == 1
    assert "cannot be used: Permission denied" in stderr


@pytest.mark.parametrize(
    ("name", "mode", "expected_message"),
    [
        (".", 0o000, "Permission denied"),
        (".", 0o500, "is read-only"),
        (FILE_NAME, 0o000, "no permission to read"),
    ],
)
def test_listing_an_inaccessible_library_reports_why(directory, name, mode, expected_message):
    with closing(SqliteStore(directory)) as library:
        library.add_screens([build_numbered_screen(1)], MODELS)
    (directory / name).chmod(mode)
    status, stderr = run_unprivileged("library", "list", "--library", directory)
    directory.chmod(0o700)
    assert status == 1
    assert expected_message in stderr


def test_library_path_that_is_a_file_is_reported_as_one(tmp_path):
    (path := tmp_path / FILE_NAME).touch()
    with Client(library=path) as client, pytest.raises(Unusable, match="not a directory"):
        client.screens()
