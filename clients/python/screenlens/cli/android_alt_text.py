"""`alt-text` for an Android project. The diff goes to stdout, and diagnostics to stderr."""

import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import typer

from screenlens.android.alt_text import LabellingPlan, build_labelling_plan
from screenlens.android.patch_writer import save_changes
from screenlens.android.sources import UnscannedSource
from screenlens.cli import output
from screenlens.common.accessibility_rules import quote_label
from screenlens.sdk.client import Client

_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def label_directory(
    client: Client,
    directory: Path,
    *,
    write: bool,
    as_json: bool,
    english: bool = False,
) -> int:
    """Label a project's icons, and print the diff or one JSON line for each file.

    Args:
        client: Generates the labels.
        directory: Root directory of the project.
        write: Whether to save the confident labels to the project's files.
        as_json: Whether to print JSON lines instead of the diff.
        english: Whether to add English labels to modules whose strings are in another language.

    Returns:
        The exit status: 1 if a label has an error or a file could not be scanned, otherwise 0.
    """
    plan = build_labelling_plan(directory, client.label_icons, english=english)
    if write:
        save_changes(plan.changes)
    if as_json:
        _print_files(plan)
    else:
        _print_diff(plan.format_diff())
        _print_warnings(plan)
    _print_summary(plan, write)
    has_error = any(icon.error for file_icons in plan.icons.values() for icon in file_icons)
    return int(has_error or any(source.is_failure for source in plan.unscanned))


def _print_files(plan: LabellingPlan) -> None:
    """Print one JSON line for each file that was scanned or could not be scanned."""
    unscanned: dict[str, list[UnscannedSource]] = defaultdict(list)
    for source in plan.unscanned:
        unscanned[source.file].append(source)
    for file in sorted(plan.icons.keys() | unscanned.keys()):
        fields: dict[str, Any] = {"file": file}
        if file in plan.icons:
            # An icon in a source file has no bounding box.
            fields["icons"] = [
                output.to_json_dict(icon) | {"box": None} for icon in plan.icons[file]
            ]
            fields["unscanned"] = [
                {"line": source.line, "reason": source.reason} for source in unscanned[file]
            ]
        if failure := next((source for source in unscanned[file] if source.is_failure), None):
            fields["error"] = f"{_format_location(file, failure.line)}: {failure.reason}"
        output.print_json(fields)


def _print_diff(diff: bytes) -> None:
    """Write `diff` unchanged to a pipe, or with control characters escaped to a terminal."""
    if not sys.stdout.isatty():
        typer.echo(diff, nl=False)
        return
    for line in diff.splitlines():
        text = line.replace(b"\0", b"").decode(errors="replace").expandtabs(4)
        typer.secho(output.escape_control_characters(text), fg=_DIFF_COLOURS.get(text[:1]))


def _print_warnings(plan: LabellingPlan) -> None:
    for icon in (icon for file_icons in plan.icons.values() for icon in file_icons if icon.review):
        # Round down, so that a value just below the threshold does not print as equal to it.
        confidence = int(100 * icon.confidence) / 100
        suggestion = f"{quote_label(icon.alt_text)} ({confidence:.2f})" if icon.alt_text else ""
        subject = " ".join(filter(None, [icon.id, suggestion]))
        output.print_diagnostic(
            ": ".join(
                filter(
                    None, ["review", _format_location(icon.file, icon.line), subject, icon.review]
                )
            )
        )
    for source in plan.unscanned:
        heading = "not scanned" if source.is_failure else "unresolved"
        output.print_diagnostic(
            f"{heading}: {_format_location(source.file, source.line)}: {source.reason}"
        )


def _print_summary(plan: LabellingPlan, write: bool) -> None:
    icons = [icon for file_icons in plan.icons.values() for icon in file_icons]
    ready_count = sum(not icon.review for icon in icons)
    failure_count = sum(source.is_failure for source in plan.unscanned)
    output.print_diagnostic(
        f"Files read: {len(plan.icons):,}. "
        f"Labels {'added' if write else 'to add'}: {ready_count:,}. "
        f"For review: {len(icons) - ready_count:,}. Not scanned: {failure_count:,}."
        + " Add them with --write."
        * (bool(ready_count) and not write)
    )


def _format_location(file: str, line: int) -> str:
    return f"{file}:{line}" if line else file
