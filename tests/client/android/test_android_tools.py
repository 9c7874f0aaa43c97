"""Checks written labels and diffs with aapt, aapt2 and git."""

import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from screenlens.android.alt_text import build_labelling_plan
from screenlens.android.compose.kotlin_parser import KotlinFile
from screenlens.android.edits import FileChange, SourceEdit
from tests.support.android_projects import (
    ANDROID,
    KOTLIN,
    LAYOUT,
    RES,
    STRINGS,
    FakeLabeller,
    build_button,
    build_composable,
    build_layout,
    build_values,
    create_project,
    read_tree,
    write_labels,
)

FRAMEWORK = Path("/usr/share/android-framework-res/framework-res.apk")
MANIFEST = "app/src/main/AndroidManifest.xml"
LABELS = [
    'Say "hi" & don\'t wait',
    "@string/app_name",
    "?attr/help",
    "100% of %s and %d",
    "Pay $5 ${now}",
    "<b>Bold</b> ]]> &amp;",
    "C:\\new\\u0041",
    " Two  spaces ",
    "Größe 设置",
]


def run_tool(*command, directory):
    process = subprocess.run(command, cwd=directory, capture_output=True, check=False, timeout=60)
    assert process.returncode == 0, process.stderr
    return process.stdout.decode()


def create_sample_project(directory):
    buttons = [
        build_button(f"b{index}").replace(f"ic_b{index}", "ic_search")
        for index in range(len(LABELS))
    ]
    item = '<item android:icon="@drawable/ic_search" android:showAsAction="always"/>'
    files = {
        MANIFEST: f'<manifest {ANDROID} package="com.shop"><uses-sdk android:minSdkVersion="26"/>'
        "</manifest>",
        LAYOUT: "\ufeff" + build_layout("\n".join(buttons).replace(" android:", "\n    android:")),
        f"{RES}/layout-land/home.xml": build_layout(
            '<Toolbar android:navigationIcon="@drawable/ic_search"/>'
        ),
        f"{RES}/menu/top.xml": build_layout(item, "menu"),
        STRINGS: build_values('    <string name="app_name">Shop</string>'),
        KOTLIN: build_composable("IconButton(onClick = {}) {\n    Icon(Icons.Filled.Add, null)\n}"),
    }
    create_project(directory, {name: text.replace("\n", "\r\n") for name, text in files.items()})
    return FakeLabeller({f"b{index}": label for index, label in enumerate(LABELS)})


@pytest.mark.skipif(not (shutil.which("aapt") and FRAMEWORK.exists()), reason="needs aapt")
@pytest.mark.parametrize("compiler", ["aapt", "aapt2"])
def test_aapt_compiles_every_label_unchanged(tmp_path, compiler):
    plan = write_labels(tmp_path, create_sample_project(tmp_path))
    assert len(plan.changes) == 5
    for change in plan.changes:
        assert not re.search(rb"(?<!\r)\n", change.path.read_bytes())
    assert not KotlinFile((tmp_path / KOTLIN).read_bytes()).root.has_error
    if compiler == "aapt":
        inputs = ["-M", MANIFEST, "-S", RES, "-I", FRAMEWORK]
        run_tool("aapt", "package", *inputs, "-F", "app.apk", directory=tmp_path)
    else:
        run_tool("aapt2", "compile", "--dir", RES, "-o", "res.zip", directory=tmp_path)
        inputs = ["--manifest", MANIFEST, "-I", FRAMEWORK, "res.zip"]
        run_tool("aapt2", "link", *inputs, "-o", "app.apk", directory=tmp_path)
    dump = run_tool("aapt2", "dump", "resources", "app.apk", directory=tmp_path)
    compiled = re.findall(r'string/alt_\w+\n +\(\) "(.*)"\n', dump)
    assert sorted(compiled) == sorted([*LABELS, "Search", "Add"])


def test_applied_diff_equals_written_files(tmp_path):
    run_tool("git", "init", "-q", directory=tmp_path)
    extra_files = {
        'a "é" b/res/layout/a.xml': build_layout(build_button()).rstrip(),
        "c d/res/layout/a.xml": build_layout(build_button()).encode("utf-16"),
    }
    for name in ("patched", "written"):
        labeller = create_sample_project(create_project(tmp_path / name, extra_files))
    write_labels(tmp_path / "written", labeller)
    (tmp_path / "diff").write_bytes(
        build_labelling_plan(tmp_path / "patched", labeller).format_diff()
    )
    run_tool("git", "apply", "../diff", directory=tmp_path / "patched")
    assert read_tree(tmp_path / "patched") == read_tree(tmp_path / "written")


def test_diff_of_random_edits_applies_with_git(tmp_path):
    rng = random.Random(3)
    changes = []
    for number in range(300):
        content = bytes(rng.choices(b"ab\r\n\n", k=rng.randrange(1, 120)))
        offsets = rng.sample(
            range(0, len(content) + 1, 2), min(rng.randint(1, 5), len(content) // 2 + 1)
        )
        edits = {
            SourceEdit(
                offset,
                min(offset + rng.randrange(2), len(content)),
                rng.choice([b"x", b"x\n", b"\nx"]),
            )
            for offset in offsets
        }
        changes.append(FileChange(tmp_path / str(number), content, edits))
        changes[-1].path.write_bytes(content)
    (tmp_path / "diff").write_bytes(b"".join(change.format_diff(tmp_path) for change in changes))
    run_tool("git", "apply", "diff", directory=tmp_path)
    assert [change.path.read_bytes() for change in changes] == [
        change.build_new_content() for change in changes
    ]
