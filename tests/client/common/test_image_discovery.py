"""Which files of a directory every command reads, skips and reports."""

import errno
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from screenlens.common.image_discovery import UnreadablePath, find_images


def create_files(root, *relative_paths):
    for relative_path in relative_paths:
        (root / relative_path).parent.mkdir(parents=True, exist_ok=True)
        (root / relative_path).touch()


def list_images(root):
    paths = find_images([root])
    return [path.relative_to(root).as_posix() for path in paths if isinstance(path, Path)]


@contextmanager
def drop_root_privileges():
    is_root = os.geteuid() == 0
    if is_root:
        os.seteuid(65534)
    try:
        yield
    finally:
        if is_root:
            os.seteuid(0)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_forbidden_entries_are_reported_and_drop_nothing_else(tmp_path, monkeypatch):
    create_files(tmp_path, "in/a.png", "in/d/hidden.png", "in/y/x.png", "in/z.png", "private/p.png")
    (tmp_path / "in/b.png").symlink_to("../private/p.png")
    (tmp_path / "in/c").symlink_to("../private/directory")
    forbidden_directories = [tmp_path / "private", tmp_path / "in/d"]
    for directory in forbidden_directories:
        directory.chmod(0)
    tmp_path.chmod(0o755)
    monkeypatch.chdir(tmp_path)
    try:
        with drop_root_privileges():
            results = find_images(["in"])
    finally:
        for directory in forbidden_directories:
            directory.chmod(0o700)
    reason = f"it cannot be read: {os.strerror(errno.EACCES)}"
    assert [str(item.error if isinstance(item, UnreadablePath) else item) for item in results] == [
        "in/a.png",
        f"in/b.png: {reason}",
        f"in/c: {reason}",
        f"in/d: {reason}",
        "in/y/x.png",
        "in/z.png",
    ]


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links and FIFOs")
def test_link_cycles_dangling_links_and_fifos_do_not_stop_the_walk(tmp_path):
    create_files(tmp_path, "z.png")
    (tmp_path / "cycle").symlink_to(tmp_path)
    (tmp_path / "self").symlink_to("self")
    (tmp_path / "dangling.png").symlink_to("missing.png")
    os.mkfifo(tmp_path / "fifo.png")
    assert find_images([tmp_path]) == [tmp_path / "dangling.png", tmp_path / "z.png"]


@pytest.mark.parametrize(
    "name",
    [
        "@eaDir",
        "#recycle",
        "#snapshot",
        "@Recycle",
        "@Recently-Snapshot",
        "~snapshot",
        "$RECYCLE.BIN",
        "$Recycle.Bin",
        "RECYCLER",
        "System Volume Information",
        "__MACOSX",
        "lost+found",
    ],
)
def test_system_directory_is_read_only_when_named(tmp_path, name):
    create_files(tmp_path, "a/screen.png", f"a/{name}/screen.png/thumbnail.jpg")
    assert list_images(tmp_path) == ["a/screen.png"]
    assert list_images(tmp_path / "a" / name) == ["screen.png/thumbnail.jpg"]


def test_user_directories_with_similar_names_are_read(tmp_path):
    paths = ["#checkout/a.png", "@2x/a.png", "recycle/a.png", "recycler/a.png", "snapshot/a.png"]
    create_files(tmp_path, *paths)
    assert list_images(tmp_path) == paths


def test_skipped_files_are_counted(tmp_path, caplog):
    create_files(tmp_path, "a.png", "notes.txt", ".notes.txt.icloud", "._a.png", "@eaDir/x.psd")
    create_files(tmp_path, ".b.png.icloud", "c.psd", "d.SKETCH", "e.fig", "f/g.jxl", "f/h.ai")
    assert list_images(tmp_path) == ["a.png"]
    placeholder_message, format_message = caplog.messages
    assert placeholder_message.startswith("1 file skipped (not downloaded from iCloud)")
    assert placeholder_message.endswith("/b.png'")
    assert format_message.startswith("5 files skipped (unsupported format)")
    assert format_message.endswith("/e.fig' and 2 more")


@pytest.mark.slow
@pytest.mark.parametrize("command", [["index", "--library", "library"], ["detect"]])
def test_commands_report_skipped_files_on_stderr(tmp_path, gallery, command):
    create_files(tmp_path, "in/.a.png.icloud", "in/.b.png.icloud", "in/c.psd", "in/#recycle/d.png")
    shutil.copy(gallery / "menu-0.png", tmp_path / "in")
    process = subprocess.run(
        [sys.executable, "-m", "screenlens", *command, "in", "--json"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert (process.returncode, len(process.stdout.splitlines())) == (0, 1)
    assert "2 files skipped (not downloaded from iCloud): 'in/a.png', 'in/b.png'" in process.stderr
    assert "1 file skipped (unsupported format): 'in/c.psd'" in process.stderr
