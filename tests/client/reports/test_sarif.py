"""Tests the SARIF log against the documented requirements of GitHub code scanning."""

import json

import pytest

from screenlens import Client
from screenlens.reports.sarif import render_sarif_log
from screenlens.v1.common_pb2 import Finding, Unscanned
from screenlens.v1.gateway_pb2 import AuditResponse
from tests.support.android_projects import LAYOUT, build_button, build_layout, create_project
from tests.support.platforms import needs_symlinks


@pytest.fixture(autouse=True)
def change_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def build_run(*findings, path="home.png"):
    return json.loads(render_sarif_log({str(path): AuditResponse(findings=findings)}, {}))["runs"][
        0
    ]


def get_location(entry):
    return entry["locations"][0]["physicalLocation"]


def get_fingerprints(run):
    return [result["partialFingerprints"]["primaryLocationLineHash"] for result in run["results"]]


def test_only_violations_are_results():
    audit = AuditResponse(
        findings=[Finding(rule="useless-label", message="[a](b) {0}", fix="Fix", file="my app/a")],
        cannot_tell=[Finding(rule="small-target", message="No density", fix="Set it")],
        unscanned=[Unscanned(file="my app/b.kt", reason="damaged")],
    )
    (run,) = json.loads(render_sarif_log({"my app": audit}, {"lost.png": "no such file"}))["runs"]
    (result,) = run["results"]
    assert result["message"]["text"] == r"\[a\](b) {{0}}. Fix."
    assert get_location(result)["artifactLocation"] == {"uri": "my%20app/a"}
    (invocation,) = run["invocations"]
    assert not invocation["executionSuccessful"]
    notifications = invocation["toolExecutionNotifications"]
    assert [(entry["level"], entry["message"]["text"]) for entry in notifications] == [
        ("error", "no such file"),
        ("note", "Cannot tell: No density. Set it."),
        ("warning", "Not scanned: damaged"),
    ]
    assert notifications[1]["associatedRule"] == {"id": "small-target"}


def test_rules_and_image_results_have_the_required_properties():
    run = build_run(Finding(rule="low-contrast"))
    for rule in run["tool"]["driver"]["rules"]:
        for name in ("shortDescription", "fullDescription", "help"):
            assert 0 < len(rule[name]["text"]) <= 1000
    expected = {"startLine": 1, "startColumn": 1, "endLine": 1, "endColumn": 1}
    assert get_location(run["results"][0])["region"] == expected


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_source_results_have_columns_and_githubs_line_hash(tmp_path, newline):
    (tmp_path / "a.xml").write_bytes(" a\nb\n  \t\tc\n d".replace("\n", newline).encode())
    run = build_run(*(Finding(file="a.xml", line=line) for line in (1, 3, 3)))
    # The upload-sarif action computes these hashes for this text.
    expected = ["271789c17abda88f:1", "180aee12dab6264:1", "180aee12dab6264:1:2"]
    assert get_fingerprints(run) == expected
    expected = {"startLine": 3, "startColumn": 5, "endLine": 3, "endColumn": 6}
    assert get_location(run["results"][1])["region"] == expected


def test_source_fingerprints_survive_inserted_lines(tmp_path):
    def audit_layout(header):
        create_project(
            tmp_path,
            {LAYOUT: build_layout(header + build_button("search") + "\n" + build_button("add"))},
        )
        with Client() as client:
            return get_fingerprints(build_run(*client.audit(tmp_path).findings))

    fingerprints = audit_layout("\n")
    assert len(set(fingerprints)) == 2
    assert audit_layout("\n<!-- A comment -->\n\n") == fingerprints


def test_image_fingerprints_are_distinct_and_ignore_positions_and_measurements():
    def compute_fingerprints(size):
        messages = [f'"Total" is #{size}A on #FFF', f'"Tax" is #{size}A on #FFF']
        messages += [f"This ImageButton is {size} x {size} dp"] * 2
        findings = (Finding(message=message, box={"top": size}) for message in messages)
        return get_fingerprints(build_run(*findings))

    assert len(set(compute_fingerprints(24))) == 4
    assert compute_fingerprints(24) == compute_fingerprints(32)


@needs_symlinks
@pytest.mark.parametrize(
    ("working_directory", "path"),
    [
        ("repository", "app/home.png"),
        ("repository/app", "home.png"),
        ("repository/docs", "../app/home.png"),
        (".", "repository/app/home.png"),
        (".", "link/home.png"),
    ],
)
def test_paths_start_at_the_repository_root(tmp_path, monkeypatch, working_directory, path):
    for name in (".git", "app", "docs"):
        (tmp_path / "repository" / name).mkdir(parents=True)
    (tmp_path / "link").symlink_to("repository/app")
    monkeypatch.chdir(working_directory)
    (result,) = build_run(Finding(), path=path)["results"]
    assert get_location(result)["artifactLocation"] == {"uri": "app/home.png"}
