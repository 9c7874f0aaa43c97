"""Builders for small Android projects, and a fake icon labeller."""

from screenlens.android.alt_text import build_labelling_plan
from screenlens.android.patch_writer import save_changes
from screenlens.v1.common_pb2 import IconLabel

ANDROID = 'xmlns:android="http://schemas.android.com/apk/res/android"'
APP = 'xmlns:app="http://schemas.android.com/apk/res-auto"'
TOOLS = 'xmlns:tools="http://schemas.android.com/tools"'
RES = "app/src/main/res"
LAYOUT, STRINGS = f"{RES}/layout/home.xml", f"{RES}/values/strings.xml"
KOTLIN = "app/src/main/java/com/shop/ui/Home.kt"
SEARCH_VECTOR = f"""<vector {ANDROID} android:width="24dp" android:height="24dp"
    android:viewportWidth="24" android:viewportHeight="24">
  <path android:strokeColor="#000" android:strokeWidth="2"
      android:pathData="M4,10a6,6 0 1 0 12,0a6,6 0 1 0 -12,0M14.5,14.5L21,21"/>
</vector>"""


def build_layout(children, root="LinearLayout", attributes=""):
    return f"<{root} {ANDROID} {APP} {TOOLS} {attributes}>\n{children}\n</{root}>\n"


def build_values(children="", attributes=""):
    return f"<resources{attributes}>\n{children}\n</resources>\n"


def build_button(name="search", attributes=""):
    return f'<ImageButton android:id="@+id/{name}" android:src="@drawable/ic_{name}" {attributes}/>'


def build_composable(body, imports=""):
    return (
        "package com.shop.ui\n\nimport androidx.compose.material3.*\n"
        f"{imports}\n@Composable\nfun Home(content: @Composable () -> Unit) {{\n{body}\n}}\n"
    )


def create_project(directory, files):
    """Write the default files and `files` to `directory`. A content of None omits that file."""
    default_files = {
        "app/build.gradle.kts": 'android {\n    namespace = "com.shop"\n}\n',
        STRINGS: build_values('    <string name="app_name">Shop</string>'),
        f"{RES}/drawable/ic_search.xml": SEARCH_VECTOR,
    }
    for name, content in (default_files | files).items():
        if content is not None:
            path = directory / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return directory


def read_tree(directory):
    return {
        path.relative_to(directory).as_posix(): path.is_file() and path.read_bytes()
        for path in directory.rglob("*")
    }


class FakeLabeller:
    """Labels an icon with the entry of `texts` for its ID, or else its drawable's last word."""

    def __init__(self, texts=None, confidence=0.95):
        self.texts, self.confidence, self.requests = texts or {}, confidence, []

    def __call__(self, icons):
        self.requests = list(icons)
        return [
            IconLabel(alt_text=self._choose_text(icon), confidence=self.confidence)
            for icon in self.requests
        ]

    def _choose_text(self, icon):
        word = icon.drawable.replace(".", "_").rpartition("_")[2]
        return self.texts.get(icon.resource_id, word.capitalize() or "Something")


def label_project_icons(directory, labeller=None, **options):
    plan = build_labelling_plan(directory, labeller or FakeLabeller(), **options)
    return [icon for file_icons in plan.icons.values() for icon in file_icons]


def write_labels(directory, labeller=None):
    """Write the project's labels, and assert that a second run has no changes."""
    plan = build_labelling_plan(directory, labeller or FakeLabeller())
    save_changes(plan.changes)
    assert build_labelling_plan(directory, labeller or FakeLabeller()).changes == []
    return plan


def get_label_outcome(directory):
    """Return "written" or the review reason of the only unlabelled icon, if there is one."""
    labels = label_project_icons(directory)
    assert len(labels) <= 1
    return (labels[0].review or "written") if labels else None
