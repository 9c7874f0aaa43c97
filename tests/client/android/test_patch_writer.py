"""Tests the bytes that `alt-text --write` writes to a project."""

import os
import random

import pytest

from screenlens.android.alt_text import build_labelling_plan
from screenlens.android.file_update import FileUpdate
from screenlens.android.patch_writer import save_changes
from screenlens.android.xml.parser import parse_xml
from screenlens.common.android_strings import format_string_element, unescape_string
from screenlens.common.errors import InvalidInput
from screenlens.common.limits import HIGH_CONFIDENCE
from tests.support.android_projects import (
    ANDROID,
    LAYOUT,
    RES,
    STRINGS,
    FakeLabeller,
    build_button,
    build_layout,
    build_values,
    create_project,
    get_label_outcome,
    label_project_icons,
    read_tree,
    write_labels,
)
from tests.support.platforms import needs_symlinks

SEARCH = '<string name="alt_search">Search</string>'


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("declared", "codec", "bom"),
    [
        ("utf-8", "utf-8", ""),
        ("utf-8", "utf-8", "\ufeff"),
        ("ISO-8859-1", "latin-1", ""),
        ("UTF-16", "utf-16-le", "\ufeff"),
        ("UTF-16", "utf-16-be", "\ufeff"),
    ],
)
def test_write_preserves_all_other_bytes(tmp_path, newline, declared, codec, bom):
    def encode_file(text):
        head = f'{bom}<?xml version="1.0" encoding="{declared}"?>\n<!-- é </resources> -->\n'
        return (head + text).replace("\n", newline).encode(codec)

    screen = """<Box xmlns:a='http://schemas.android.com/apk/res/android' a:tag='é > b'>
\t<ImageButton
\t\ta:tag = "/> é"%s
\t\ta:src='@drawable/ic_search' /></Box>"""
    strings = '<resources>\n\t<string name="a">é</string>\n%s</resources>\n<!-- </resources> -->'
    write_labels(
        create_project(
            tmp_path, {LAYOUT: encode_file(screen % ""), STRINGS: encode_file(strings % "")}
        )
    )
    added = "\n\t\ta:contentDescription='@string/alt_search'"
    assert (tmp_path / LAYOUT).read_bytes() == encode_file(screen % added)
    assert (tmp_path / STRINGS).read_bytes() == encode_file(strings % f"\t{SEARCH}\n")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("<resources/>", f"<resources>\n    {SEARCH}\n</resources>"),
        ("<resources></resources>", f"<resources>\n    {SEARCH}\n</resources>"),
        (
            None,
            f'<?xml version="1.0" encoding="utf-8"?>\n<resources>\n    {SEARCH}\n</resources>\n',
        ),
    ],
)
def test_string_is_added_to_empty_or_missing_file(tmp_path, before, after):
    write_labels(create_project(tmp_path, {LAYOUT: build_layout(build_button()), STRINGS: before}))
    assert (tmp_path / STRINGS).read_text() == after


def test_missing_xml_namespace_is_declared(tmp_path):
    styles = build_values(
        '<style name="S"><item name="android:src">@drawable/ic_search</item></style>'
    )
    write_labels(
        create_project(
            tmp_path, {LAYOUT: '<ImageButton style="@style/S"/>', f"{RES}/values/s.xml": styles}
        )
    )
    assert (tmp_path / LAYOUT).read_text() == (
        f'<ImageButton {ANDROID} android:contentDescription="@string/alt_search" style="@style/S"/>'
    )


def test_strings_get_unique_names_in_their_modules(tmp_path):
    files = {
        LAYOUT: build_layout(build_button("a") + build_button("b") + build_button("c")),
        "app/src/paid/res/layout/more.xml": build_layout(build_button("a")),
        f"{RES}/values-de/strings.xml": build_values('<string name="alt_search">Suche</string>'),
        "core/build.gradle": "android { resourcePrefix 'core_' }",
        "core/src/main/res/values/a.xml": build_values(
            '<string name="alt.search.2">Other</string>'
        ),
        "core/src/main/res/layout/bar.xml": build_layout(build_button("a")),
        "old/res/layout/bar.xml": build_layout(build_button("a")),
    }
    write_labels(
        create_project(tmp_path, files),
        FakeLabeller({"a": "Search", "b": "Search!", "c": "Search"}),
    )
    strings_by_file = {
        name: [
            (element.attributes["name"], element.text)
            for element in parse_xml(content).root.children
        ]
        for name, content in read_tree(tmp_path).items()
        if name.endswith("values/strings.xml")
    }
    assert strings_by_file == {
        STRINGS: [("app_name", "Shop"), ("alt_search_3", "Search"), ("alt_search_4", "Search!")],
        "core/src/main/res/values/strings.xml": [("core_alt_search", "Search")],
        "old/res/values/strings.xml": [("alt_search_5", "Search")],
    }


def test_string_escaping_round_trips():
    rng = random.Random(0)
    for _ in range(500):
        text = "".join(rng.choices("a @?'\"&<>%$\\\n\tu0é\xa0😀\x01]", k=rng.randrange(1, 9)))
        root = parse_xml(build_values(format_string_element("a", text)).encode()).root
        assert unescape_string(root.children[0].text) == text


def test_only_confident_labels_are_written(tmp_path):
    create_project(tmp_path, {LAYOUT: build_layout(build_button())})
    before = read_tree(tmp_path)
    write_labels(tmp_path, FakeLabeller(confidence=HIGH_CONFIDENCE - 0.01))
    assert read_tree(tmp_path) == before
    assert label_project_icons(tmp_path, FakeLabeller(confidence=HIGH_CONFIDENCE))[0].review == ""


@needs_symlinks
def test_file_modes_and_symbolic_links_are_preserved(tmp_path):
    project = create_project(
        tmp_path / "project", {"real/home": build_layout(build_button()), f"{RES}/layout/a": ""}
    )
    (project / "real/home").chmod(0o751)
    (project / LAYOUT).symlink_to(project / "real/home")
    (project / RES / "layout-land").symlink_to("layout")
    (project / RES / "layout/ring").symlink_to("..")
    (outside := tmp_path / "outside.xml").write_text(build_layout(build_button()))
    (project / RES / "layout/outside.xml").symlink_to(outside)
    plan = write_labels(project)
    assert (project / LAYOUT).is_symlink()
    assert (project / "real/home").stat().st_mode & 0o777 == 0o751
    assert (project / "real/home").read_text().count("alt_search") == 1
    assert b"+++ b/real/home\n" in plan.format_diff()
    assert outside.read_text() == build_layout(build_button())
    assert "leaves the folder" in get_label_outcome(project)


@needs_symlinks
def test_file_shared_by_two_modules_needs_review(tmp_path):
    create_project(
        tmp_path,
        {LAYOUT: build_layout(build_button()), "wear/res/values/strings.xml": build_values()},
    )
    (tmp_path / "wear/res/layout").symlink_to(tmp_path / RES / "layout")
    assert "several modules" in get_label_outcome(tmp_path)


def test_label_needs_review_if_string_cannot_be_added(tmp_path):
    create_project(tmp_path, {LAYOUT: build_layout(build_button()), STRINGS: "<resources>"})
    assert "strings.xml cannot be read" in get_label_outcome(tmp_path)
    assert "no res folder" in get_label_outcome(tmp_path / RES / "layout")


def test_full_disk_or_concurrent_edit_changes_no_file(tmp_path, monkeypatch):
    create_project(tmp_path, {LAYOUT: build_layout(build_button()), STRINGS: None})
    plan = build_labelling_plan(tmp_path, FakeLabeller())
    create_project(tmp_path, {LAYOUT: build_layout(build_button("edited")), STRINGS: None})
    before = read_tree(tmp_path)
    with pytest.raises(InvalidInput, match=r"home\.xml changed during the scan"):
        save_changes(plan.changes)

    def raise_no_space(_):
        raise OSError(28, "No space left")

    monkeypatch.setattr(os, "fsync", raise_no_space)
    with pytest.raises(InvalidInput, match=r"No space left\), so nothing was changed"):
        save_changes(build_labelling_plan(tmp_path, FakeLabeller()).changes)
    assert read_tree(tmp_path) == before


def test_partial_write_is_completed_by_next_run(tmp_path, monkeypatch):
    files = {
        LAYOUT: build_layout(build_button()),
        f"{RES}/layout/more.xml": build_layout(build_button("add")),
    }
    write_labels(create_project(tmp_path / "whole", files))
    project, commit, committed = create_project(tmp_path / "cut", files), FileUpdate.commit, []

    def commit_first_two(update):
        if len(committed) == 2:
            raise PermissionError(13, "In use")
        commit(update)
        committed.append(update)

    with monkeypatch.context() as patch:
        patch.setattr(FileUpdate, "commit", commit_first_two)
        with pytest.raises(InvalidInput, match="another run adds the rest"):
            write_labels(project)
    assert (project / STRINGS).read_bytes() == (tmp_path / "whole" / STRINGS).read_bytes()
    write_labels(project)
    assert read_tree(project) == read_tree(tmp_path / "whole")


@pytest.mark.slow
def test_edits_to_mutated_xml_are_well_formed(tmp_path):
    rng = random.Random(2)
    original = build_layout(
        f"{build_button()}\n<Toolbar app:navigationIcon='@drawable/ic_search'></Toolbar>"
    )
    change_count = 0
    for _ in range(80):
        offset = rng.randrange(len(original))
        text = (
            original[:offset]
            + rng.choice([*"<>/'\"= \n&:é\xa0", ""])
            + original[offset + rng.randrange(3) :]
        )
        for change in build_labelling_plan(
            create_project(tmp_path, {LAYOUT: text}), FakeLabeller()
        ).changes:
            change_count += bool(parse_xml(change.build_new_content()))
    assert change_count > 30
