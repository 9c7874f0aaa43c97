"""Formats audits as a SARIF 2.1.0 log, with the properties that GitHub code scanning requires."""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from screenlens.common import accessibility_rules as rules
from screenlens.common.version import __version__
from screenlens.reports.sarif_lines import SourceLines
from screenlens.v1.common_pb2 import Finding
from screenlens.v1.gateway_pb2 import AuditResponse

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
# By rule: why it matters, and how to fix a violation.
_RULE_DOCUMENTATION = {
    rules.MISSING_LABEL: (
        "A screen reader cannot say what a control does if it has no text, hint or description.",
        "Give the control a contentDescription, or a text field a hint or a labelFor. "
        'Hide a decorative image with importantForAccessibility="no".',
    ),
    rules.DUPLICATE_LABEL: (
        "Users of a screen reader cannot tell apart two controls that have the same label.",
        "Add what each control acts on to its label, such as the title of its row.",
    ),
    rules.USELESS_LABEL: (
        "A placeholder or an identifier from the code does not say what a control does.",
        'Describe the action in a few words, such as "Search", without the type of the control.',
    ),
    rules.SMALL_TARGET: (
        "A control under 48 dp wide or high is hard to tap, above all with a motor impairment.",
        "Add padding, or set a minimum width and height of 48 dp.",
    ),
    rules.LOW_CONTRAST: (
        "Text below the contrast ratio of WCAG 1.4.3 is hard to read with low vision.",
        "Change the text's colour or its background to reach 4.5:1, or 3:1 for large text.",
    ),
}
# Square brackets would make a link of a screen's text, and braces a placeholder.
_MESSAGE_ESCAPES = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def render_sarif_log(audits: Mapping[str, AuditResponse], failures: Mapping[str, str]) -> str:
    """Return the JSON text of a SARIF log with one run.

    Only violations are results, since GitHub opens an alert for every result whatever its `kind`.
    Each "cannot tell" is a notification.

    Args:
        audits: The response for each audited path.
        failures: The error message for each path that could not be audited.
    """
    builder = _RunBuilder()
    for path, error in failures.items():
        builder.add_notification("error", error, path)
    for path, audit in audits.items():
        for finding in audit.findings:
            builder.add_violation(path, finding)
        for finding in audit.cannot_tell:
            builder.add_inconclusive(path, finding)
        for unscanned in audit.unscanned:
            text = f"Not scanned: {unscanned.reason}"
            builder.add_notification("warning", text, unscanned.file or path, unscanned.line)
    descriptors = [_build_rule_descriptor(rule) for rule in rules.RULES]
    run = {
        "tool": {"driver": {"name": "Screenlens", "version": __version__, "rules": descriptors}},
        "invocations": [
            {
                "executionSuccessful": not failures,
                "toolExecutionNotifications": builder.notifications,
            }
        ],
        "columnKind": "utf16CodeUnits",
        "results": builder.results,
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


class _RunBuilder:
    """Accumulates the results and notifications of a SARIF run."""

    def __init__(self) -> None:
        self.results: list[dict[str, Any]] = []
        self.notifications: list[dict[str, Any]] = []
        self._fingerprint_counts: Counter[tuple[str, str, str]] = Counter()
        # Findings are sorted by file, so one cache entry is sufficient.
        self._read_source = lru_cache(maxsize=1)(_read_source)
        self._build_uri = lru_cache(maxsize=1)(_build_uri)

    def add_violation(self, path: str, finding: Finding) -> None:
        location = self._build_location(finding.file or path, finding.line, finding.id)
        artifact = location["physicalLocation"]["artifactLocation"]
        if source := self._get_source(finding.file, finding.line):
            fingerprint = source.compute_hash(finding.line)
        else:
            fingerprint = _hash_subject(finding)
        # GitHub merges results that share a file, a rule and a fingerprint.
        key = artifact["uri"], finding.rule, fingerprint
        self._fingerprint_counts[key] += 1
        if (count := self._fingerprint_counts[key]) > 1:
            fingerprint += f":{count}"
        result = {
            "ruleId": finding.rule,
            "kind": "fail",
            "level": "error",
            "message": _build_message(f"{finding.message}. {finding.fix}."),
            "locations": [location],
            "partialFingerprints": {"primaryLocationLineHash": fingerprint},
        }
        if finding.HasField("box"):
            result["attachments"] = [
                {"artifactLocation": artifact, "rectangles": [_build_rectangle(finding)]}
            ]
        self.results.append(result)

    def add_inconclusive(self, path: str, finding: Finding) -> None:
        notification = {
            "level": "note",
            "message": _build_message(f"Cannot tell: {finding.message}. {finding.fix}."),
            "locations": [self._build_location(finding.file or path, finding.line, finding.id)],
            "associatedRule": {"id": finding.rule},
        }
        if finding.HasField("box"):
            notification["properties"] = {"rectangle": _build_rectangle(finding)}
        self.notifications.append(notification)

    def add_notification(self, level: str, text: str, file: str, line_number: int = 0) -> None:
        locations = [self._build_location(file, line_number)]
        self.notifications.append(
            {"level": level, "message": _build_message(text), "locations": locations}
        )

    def _build_location(self, file: str, line_number: int, view_id: str = "") -> dict[str, Any]:
        """GitHub requires a region, so an image gets an empty one at its start."""
        source = self._get_source(file, line_number)
        start_column, end_column = source.get_columns(line_number) if source else (1, 1)
        region = {
            "startLine": line_number or 1,
            "startColumn": start_column,
            "endLine": line_number or 1,
            "endColumn": end_column,
        }
        location: dict[str, Any] = {
            "physicalLocation": {
                "artifactLocation": {"uri": self._build_uri(file)},
                "region": region,
            }
        }
        if view_id:
            location["logicalLocations"] = [{"name": view_id}]
        return location

    def _get_source(self, file: str, line_number: int) -> SourceLines | None:
        source = self._read_source(file) if line_number else None
        return source if source and line_number <= len(source) else None


def _read_source(file: str) -> SourceLines | None:
    try:
        return SourceLines(Path(file))
    except OSError:
        return None


def _hash_subject(finding: Finding) -> str:
    """Hash a view's id and quoted text, but no position or measurement: those vary by device."""
    quoted_text = re.search(r'".*"', finding.message)
    subject = quoted_text[0] if quoted_text else re.sub(r"\d+", "", finding.message)
    return hashlib.sha256(json.dumps([finding.id, subject]).encode()).hexdigest()[:16] + ":1"


def _build_uri(file: str) -> str:
    """Return a URI relative to the file's Git repository, or else to the working directory."""
    # GitHub cannot show a file by a path that passes through a symbolic link.
    paths = Path(os.path.realpath(file)), Path(os.path.abspath(file))  # noqa: PTH100
    candidates = [
        (path, parent)
        for path in paths
        for parent in path.parents
        if os.path.lexists(parent / ".git")
    ]
    candidates += [(path, Path.cwd()) for path in paths if path.is_relative_to(Path.cwd())]
    if not candidates:
        return paths[0].as_uri()
    path, root = candidates[0]
    return quote(os.fsencode(path.relative_to(root).as_posix()))


def _build_rule_descriptor(rule: str) -> dict[str, Any]:
    rationale, remedy = _RULE_DOCUMENTATION[rule]
    return {
        "id": rule,
        "shortDescription": {"text": rules.RULES[rule]},
        "fullDescription": {"text": rationale},
        "help": {"text": remedy},
        "defaultConfiguration": {"level": "error"},
        "properties": {"tags": ["accessibility"]},
    }


def _build_rectangle(finding: Finding) -> dict[str, int]:
    return {edge: round(getattr(finding.box, edge)) for edge in ("left", "top", "right", "bottom")}


def _build_message(text: str) -> dict[str, str]:
    return {"text": text.translate(_MESSAGE_ESCAPES)}
