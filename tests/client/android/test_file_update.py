"""`alt-text --write` keeps each file's links, owner and ACL, and a failure loses nothing."""

import errno
import os
import struct
import subprocess
import sys

import pytest

from screenlens.android.alt_text import build_labelling_plan
from screenlens.android.patch_writer import save_changes
from screenlens.common.errors import InvalidInput
from tests.support.android_projects import (
    LAYOUT,
    RES,
    FakeLabeller,
    build_button,
    build_layout,
    build_values,
    create_project,
    write_labels,
)

ORIGINAL = build_layout(build_button())
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux system calls")


@pytest.fixture
def project(tmp_path):
    return create_project(tmp_path / "project", {LAYOUT: ORIGINAL})


@pytest.fixture
def hard_link(project, tmp_path):
    os.link(project / LAYOUT, tmp_path / "link.xml")
    return tmp_path / "link.xml"


def list_temporary_files(project):
    return list(project.rglob(".screenlens-*"))


def build_posix_acl(user_id):
    """Encode the ACL user::rw-, user:ID:rw-, group::---, mask::rw-, other::---."""
    entries = [(0x01, 6, -1), (0x02, 6, user_id), (0x04, 0, -1), (0x10, 6, -1), (0x20, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def read_metadata(path):
    status = path.stat()
    attributes = {name: os.getxattr(path, name) for name in os.listxattr(path)}
    return status.st_uid, status.st_gid, status.st_mode, attributes


def test_hard_link_is_preserved(project, hard_link):
    write_labels(project)
    assert hard_link.samefile(project / LAYOUT)
    assert hard_link.read_text().count("alt_search") == 1
    assert list_temporary_files(project) == []


def test_backup_is_durable_before_the_file_is_overwritten(project, hard_link, monkeypatch):
    synced = []
    monkeypatch.setattr(
        "screenlens.android.file_update.sync_directory",
        lambda directory: synced.append((directory, hard_link.read_text())),
    )
    write_labels(project)
    assert ((project / LAYOUT).parent, ORIGINAL) in synced


def test_file_with_two_names_in_one_module_is_edited_once(project):
    os.link(project / LAYOUT, project / RES / "layout/second.xml")
    assert len(write_labels(project).changes) == 2  # The strings and one layout.
    assert (project / LAYOUT).samefile(project / RES / "layout/second.xml")
    assert (project / LAYOUT).read_text().count("alt_search") == 1
    assert write_labels(project).changes == []


def test_file_hard_linked_into_two_modules_is_left_for_review(project):
    create_project(project, {"wear/res/values/strings.xml": build_values()})
    (project / "wear/res/layout").mkdir()
    os.link(project / LAYOUT, project / "wear/res/layout/home.xml")
    plan = write_labels(project)
    assert plan.changes == []
    assert all("several modules" in icon.review for icons in plan.icons.values() for icon in icons)


@linux_only
@pytest.mark.parametrize("has_acl", [True, False])
def test_owner_mode_and_acl_are_preserved(project, has_acl):
    path = project / LAYOUT
    if os.geteuid() == 0:
        os.chown(path, 1234, 5678)
    path.chmod(0o2750)
    try:
        os.setxattr(path.parent, "system.posix_acl_default", build_posix_acl(1111))
        if has_acl:
            os.setxattr(path, "system.posix_acl_access", build_posix_acl(2222))
    except OSError:
        pytest.skip("the file system has no POSIX ACLs")
    expected = read_metadata(path)
    write_labels(project)
    assert "alt_search" in path.read_text()
    assert read_metadata(path) == expected


@pytest.mark.parametrize("platform", ["win32", "darwin", "linux"])
def test_inode_is_preserved_if_its_metadata_cannot_be_copied(project, monkeypatch, platform):
    def deny_chown(*_):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    inode, plan = (project / LAYOUT).stat().st_ino, build_labelling_plan(project, FakeLabeller())
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        if platform == "linux":
            patch.setattr(os, "chown", deny_chown, raising=False)
        save_changes(plan.changes)
    assert "alt_search" in (project / LAYOUT).read_text()
    assert (project / LAYOUT).stat().st_ino == inode


@pytest.mark.skipif(sys.platform != "win32", reason="uses icacls")
def test_windows_acl_is_preserved(project):
    def read_acl():
        return subprocess.check_output(["icacls", project / LAYOUT])

    subprocess.check_call(["icacls", project / LAYOUT, "/grant", "*S-1-1-0:R"])
    expected = read_acl()
    write_labels(project)
    assert read_acl() == expected


@linux_only
def test_partial_write_in_place_is_rolled_back(project, hard_link):
    import resource

    plan = build_labelling_plan(project, FakeLabeller())
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    # The backup fits, and the kernel stops the longer content part of the way through.
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(ORIGINAL) + 5, limits[1]))
    try:
        with pytest.raises(InvalidInput, match=r"home\.xml cannot be written.*adds the rest"):
            save_changes(plan.changes)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert hard_link.read_text() == ORIGINAL
    assert list_temporary_files(project) == []
    write_labels(project)
    assert "alt_search" in hard_link.read_text()


def inject_sync_errors(monkeypatch, path, errors):
    sync = os.fsync

    def sync_or_raise(descriptor):
        if errors and os.path.samestat(os.fstat(descriptor), path.stat()):
            raise errors.pop()
        sync(descriptor)

    monkeypatch.setattr(os, "fsync", sync_or_raise)


def test_interrupted_write_in_place_is_rolled_back(project, hard_link, monkeypatch):
    inject_sync_errors(monkeypatch, hard_link, [KeyboardInterrupt()])
    with pytest.raises(KeyboardInterrupt):
        write_labels(project)
    assert hard_link.read_text() == ORIGINAL
    assert list_temporary_files(project) == []


def test_backup_is_retained_if_rollback_fails(project, hard_link, monkeypatch):
    inject_sync_errors(monkeypatch, hard_link, [OSError(errno.ENOSPC, "No space left")] * 2)
    with pytest.raises(InvalidInput, match="original content is in") as raised:
        write_labels(project)
    (backup,) = list_temporary_files(project)
    assert backup.name in str(raised.value)
    assert backup.read_text() == ORIGINAL
