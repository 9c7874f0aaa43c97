"""Tests project audits, and the SDK calls and commands that take a project directory."""

import json

import pytest
from typer.testing import CliRunner

from screenlens import Client
from screenlens.android.audit import ProjectAudit
from screenlens.android.scanner import AndroidProject
from screenlens.cli.app import app
from tests.support.android_projects import (
    KOTLIN,
    LAYOUT,
    RES,
    STRINGS,
    build_button,
    build_composable,
    build_layout,
    build_values,
    create_project,
    read_tree,
)

VALUES = {
    f"{RES}/values/more.xml": build_values(
        '<dimen name="small">@dimen/smaller</dimen><dimen name="smaller">32dp</dimen>'
        '<color name="ink">#222</color><color name="paper">#fff</color><string name="a">Go</string>'
        '<style name="Small"><item name="android:layout_height">@dimen/small</item></style>'
    ),
    f"{RES}/values-night/more.xml": build_values('<color name="paper">#111</color>'),
    "app/src/main/java/Colours.kt": "val Mist = Color(0xFFCCCCCC)",
}


def build_labelled_button(
    label, name="a", attributes='android:layout_width="48dp" android:layout_height="48dp"'
):
    return build_button(name, f'android:contentDescription="{label}" {attributes}')


def build_text_view(colour, attributes=""):
    return f'<TextView android:text="Hi" android:textColor="{colour}" {attributes}/>'


def with_background(colour, children):
    return f'<FrameLayout android:background="{colour}">{children}</FrameLayout>'


def run_audit(directory):
    """Return the rule and line of each violation, and the set of inconclusive rules."""
    audit = ProjectAudit(AndroidProject(directory))
    return [f"{finding.rule} {finding.line}" for finding in audit.findings], {
        finding.rule for finding in audit.inconclusive
    }


@pytest.mark.parametrize(
    ("children", "violations", "inconclusive_rule"),
    [
        (build_labelled_button("Search"), [], None),
        (f"\n{build_button()}", ["missing-label 3"], "small-target"),
        (build_labelled_button("@null"), ["missing-label 2"], None),
        ('<View android:onClick="go"/>', ["missing-label 2"], "small-target"),
        ('<ImageView android:src="@drawable/ic_search"/>', [], "missing-label"),
        (build_labelled_button("ic_search"), ["useless-label 2"], None),
        (
            f"{build_labelled_button('@string/a')}\n{build_labelled_button('go', 'b')}",
            ["duplicate-label 3"],
            None,
        ),
        (
            f"<ViewFlipper>{build_labelled_button('Go')}"
            f"{build_labelled_button('Go', 'b')}</ViewFlipper>",
            [],
            None,
        ),
        (build_labelled_button("@{a}") + build_labelled_button("@{b}", "b"), [], None),
        (build_labelled_button("Go", attributes='style="@style/Small"'), ["small-target 2"], None),
        (
            build_labelled_button(
                "Go", attributes='style="@style/Small" tools:ignore="TouchTargetSizeCheck"'
            ),
            [],
            None,
        ),
        (build_labelled_button("Go", attributes='android:layout_width="0dp"'), [], "small-target"),
        (with_background("#fff", build_text_view("#767676")), [], None),
        (with_background("#fff", build_text_view("#777")), ["low-contrast 2"], None),
        (with_background("#fff", build_text_view("#777", 'android:textSize="18sp"')), [], None),
        (
            with_background("#fff", build_text_view("#777", 'android:textAppearance="?attr/big"')),
            [],
            "low-contrast",
        ),
        (
            with_background("@android:color/white", build_text_view("#40000000")),
            ["low-contrast 2"],
            None,
        ),
        (with_background("#000", with_background("#f0ffffff", build_text_view("#000"))), [], None),
        (with_background("@color/paper", build_text_view("@color/ink")), ["low-contrast 2"], None),
        (with_background("#fff", build_text_view("#eee", 'android:enabled="false"')), [], None),
        (
            with_background("#fff", f"<com.shop.Photo/>{build_text_view('#fff')}"),
            [],
            "low-contrast",
        ),
        (with_background("?attr/colorSurface", build_text_view("#eee")), [], "low-contrast"),
        (build_text_view("#eee"), [], "low-contrast"),
    ],
)
def test_layout_audit_reports_expected_findings(tmp_path, children, violations, inconclusive_rule):
    create_project(tmp_path, VALUES | {LAYOUT: build_layout(children)})
    assert run_audit(tmp_path) == (violations, {inconclusive_rule} - {None})


def build_icon(modifier, label='"Go"'):
    return f"Icon(Icons.Filled.Add, {label}, Modifier.{modifier})"


LARGE_TARGET = "size(48.dp).clickable { }"


@pytest.mark.parametrize(
    ("body", "violations", "inconclusive_rule"),
    [
        (build_icon(LARGE_TARGET), [], None),
        (build_icon(LARGE_TARGET, "null"), ["missing-label 7"], None),
        (build_icon(LARGE_TARGET, '"icon"'), ["useless-label 7"], None),
        (
            f"{build_icon(LARGE_TARGET)}\n{build_icon(LARGE_TARGET, 'stringResource(R.string.a)')}",
            ["duplicate-label 8"],
            None,
        ),
        (f"if (a) {build_icon(LARGE_TARGET)} else {build_icon(LARGE_TARGET)}", [], None),
        (
            f"composable(a) {{ {build_icon(LARGE_TARGET)} }}\n"
            f"composable(b) {{ {build_icon(LARGE_TARGET)} }}",
            [],
            None,
        ),
        ('Section.Button("Reset", onClick = a)', [], "small-target"),
        (build_icon("size(24.dp).clickable { }"), ["small-target 7"], None),
        (build_icon("clickable { }.padding(12.dp).size(24.dp)"), [], None),
        (
            build_icon("size(48.dp).padding(top = 2.dp).clickable { }"),
            ["small-target 7"],
            None,
        ),
        (build_icon("size(side).clickable { }"), [], "small-target"),
        (
            'Row(Modifier.background(Color.White)) { Text("a", color = Mist) }',
            ["low-contrast 7"],
            None,
        ),
        ('Surface(color = Color(0xFF000000)) { Text("a", color = Mist) }', [], None),
        (
            'Box(Modifier.background(Color.White)) { Photo()\nText("a", color = Mist) }',
            [],
            "low-contrast",
        ),
    ],
)
def test_compose_audit_reports_expected_findings(tmp_path, body, violations, inconclusive_rule):
    create_project(tmp_path, VALUES | {KOTLIN: build_composable(body)})
    assert run_audit(tmp_path) == (violations, {inconclusive_rule} - {None})


def test_sdk_labels_and_audits_project_directory(tmp_path):
    create_project(tmp_path, {LAYOUT: build_layout(build_button()), f"{RES}/layout/cut.xml": "<a"})
    with Client() as client:
        (finding,) = client.audit(tmp_path).findings
        assert (finding.file, finding.line, finding.id) == (str(tmp_path / LAYOUT), 2, "search")
        response = client.alt_text(tmp_path, write=True)
        assert [(icon.id, icon.alt_text, icon.review) for icon in response.icons] == [
            ("search", "Search", "")
        ]
        assert b'+    <string name="alt_search">Search</string>\n' in response.diff
        after = client.audit(tmp_path)
    assert list(after.findings) == []
    assert [source.file for source in after.unscanned] == [str(tmp_path / RES / "layout/cut.xml")]


def test_alt_text_command_changes_files_only_with_write_flag(tmp_path):
    null_label_button = build_button("add", 'android:contentDescription="@null"')
    create_project(tmp_path, {LAYOUT: build_layout(build_button() + null_label_button)})
    before = read_tree(tmp_path)
    dry_run = CliRunner().invoke(app, ["alt-text", str(tmp_path)])
    assert dry_run.exit_code == 0
    assert dry_run.stdout.startswith(f"--- a/{STRINGS}\n")
    assert f"review: {tmp_path / LAYOUT}:2: add" in dry_run.stderr
    assert read_tree(tmp_path) == before

    create_project(tmp_path, {f"{RES}/layout/cut.xml": "<a"})
    write_run = CliRunner().invoke(app, ["alt-text", str(tmp_path), "--write", "--json"])
    truncated, home = map(json.loads, write_run.stdout.splitlines())
    assert write_run.exit_code == 1
    assert "not well-formed" in truncated["error"]
    assert (home["file"], home["icons"][0]["alt_text"]) == (str(tmp_path / LAYOUT), "Search")
    assert "@string/alt_search" in (tmp_path / LAYOUT).read_text()
