"""`write_atomically`: atomic replacement and file permissions."""

import os
import stat
from contextlib import suppress

import pytest

from screenlens.common.atomic_file import write_atomically
from screenlens.reports.scores.output_files import open_output_file

posix_only = pytest.mark.skipif(os.name != "posix", reason="requires POSIX file modes")


@pytest.mark.parametrize("private", [False, True])
def test_destination_changes_only_after_a_complete_write(tmp_path, private):
    path = tmp_path / ("n" * 100)
    path.write_bytes(b"previous")
    with suppress(KeyboardInterrupt), write_atomically(path, private=private) as file:
        file.write(b"incomplete")
        raise KeyboardInterrupt
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"previous", [path])
    with write_atomically(path, private=private) as file:
        file.write(b"new")
        file.flush()
        assert path.read_bytes() == b"previous"
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"new", [path])


@posix_only
def test_private_file_is_never_readable_by_other_users(tmp_path):
    (path := tmp_path / "file").touch()
    path.chmod(0o666)
    with write_atomically(path, private=True) as file:
        assert stat.S_IMODE(os.fstat(file.fileno()).st_mode) == 0o600
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@posix_only
def test_new_file_has_the_default_mode(tmp_path):
    (reference := tmp_path / "reference").touch()
    with write_atomically(path := tmp_path / "file"):
        pass
    assert path.stat().st_mode == reference.stat().st_mode


@posix_only
def test_rewritten_report_keeps_its_restricted_mode(tmp_path):
    (path := tmp_path / "scores.csv").touch(0o600)
    with open_output_file(path, lambda _: True, "utf-8-sig") as file:
        file.write("é\r\n")
    assert path.read_bytes() == "é\r\n".encode("utf-8-sig")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
