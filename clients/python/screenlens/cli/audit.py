"""The `audit` command."""

from pathlib import Path
from typing import Annotated

import typer

from screenlens.cli import options, output
from screenlens.common.errors import InvalidInput, ScreenlensError
from screenlens.common.image_input import format_path
from screenlens.sdk.client import Client
from screenlens.sdk.image_operations import resolve_project_directory
from screenlens.v1.common_pb2 import Finding, Unscanned
from screenlens.v1.gateway_pb2 import AuditResponse

_VIOLATION_COLOUR, _INCONCLUSIVE_COLOUR = (211, 47, 47), (255, 179, 0)


def audit(
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH", help="Screenshots or Android projects.")
    ],
    hierarchy: options.Hierarchy = None,
    density: Annotated[
        float | None,
        typer.Option(metavar="DPI", help="Screen density, from `adb shell wm density`."),
    ] = None,
    overlay: Annotated[Path | None, options.create_overlay_option("numbered findings")] = None,
    sarif: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a SARIF 2.1.0 log.")
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help='Also exit with status 1 for a "cannot tell".')
    ] = False,
    as_json: options.Json = False,
    models: options.Models = None,
    device: options.Device = "auto",
    server: options.Server = None,
) -> None:
    """Check labels, touch targets and text contrast.

    Exits with status 1 if there is a violation.

    Example: screenlens audit home.png --hierarchy home.xml --density 420
    """
    options.require_one_screen(paths, hierarchy)
    if overlay and any(map(resolve_project_directory, paths)):
        raise typer.BadParameter("a project has no image to draw on", param_hint="--overlay")
    if sarif and not sarif.name.lower().endswith((".sarif", ".sarif.json")):
        # `--sarif *.png` expands to the path of a screenshot, which must not be overwritten.
        _require_replaceable_sarif(sarif)
    overlays = (
        options.resolve_overlay_paths(overlay, paths, "audit", "--overlay") if overlay else {}
    )
    audits: dict[str, AuditResponse] = {}
    failures: dict[str, str] = {}

    def audit_path(path: str) -> None:
        try:
            audits[path] = response = client.audit(path, hierarchy=hierarchy, density=density)
        except ScreenlensError as error:
            failures[path] = str(error)
            raise
        if as_json:
            output.print_json({"file": format_path(path), **output.to_json_dict(response)})
        else:
            _print_audit(format_path(path), response)
        if overlay:
            _write_overlay(client, path, response, overlays[path])

    with Client(server, models=models, device=device) as client:
        status = output.process_inputs(paths, as_json, audit_path)
    if sarif:
        _write_sarif(audits, failures, sarif)
    has_violations = any(
        response.findings or response.unscanned or (strict and response.cannot_tell)
        for response in audits.values()
    )
    raise typer.Exit(int(status or has_violations))


def _print_audit(file: str, response: AuditResponse) -> None:
    counts = [
        output.format_count(len(response.findings), "fault"),
        f"{len(response.cannot_tell):,} cannot tell",
    ]
    if response.unscanned:
        counts.append(f"{len(response.unscanned):,} not scanned")
    output.print_heading(f"{file}: {', '.join(counts)}")
    findings = [*response.findings, *response.cannot_tell]
    columns = {
        "no.": [str(number + 1) for number in range(len(findings))],
        "result": ["fault"] * len(response.findings) + ["cannot tell"] * len(response.cannot_tell),
        "rule": [finding.rule for finding in findings],
        "where": [
            output.format_box(finding.box) if finding.HasField("box") else _format_location(finding)
            for finding in findings
        ],
        "id": [finding.id.rpartition("/")[2] for finding in findings],
        "problem and fix": [f"{finding.message}. {finding.fix}" for finding in findings],
    }
    output.print_columns(columns)
    for source in response.unscanned:
        print(
            output.escape_control_characters(
                f"Not scanned: {_format_location(source)}: {source.reason}"
            )
        )


def _format_location(location: Finding | Unscanned) -> str:
    return f"{location.file}:{location.line}" if location.line else location.file


def _write_overlay(client: Client, image: str, response: AuditResponse, path: Path) -> None:
    """Draw the numbered findings on `image`. Findings that have the same box share a callout."""
    from screenlens.reports.overlay import Callout, draw_callouts, save_overlay

    callouts_by_box: dict[bytes, Callout] = {}
    for number, finding in enumerate([*response.findings, *response.cannot_tell], 1):
        if finding.HasField("box"):
            is_violation = number <= len(response.findings)
            label = f"{number} {finding.rule}" if is_violation else f"{number}?"
            callout = Callout(
                finding.box,
                label,
                _VIOLATION_COLOUR if is_violation else _INCONCLUSIVE_COLOUR,
                is_violation,
            )
            existing = callouts_by_box.get(box_key := finding.box.SerializeToString())
            callouts_by_box[box_key] = (
                existing._replace(label=f"{existing.label}, {label}") if existing else callout
            )
    save_overlay(
        draw_callouts(client, image, response.width, [*callouts_by_box.values()][::-1]), path
    )
    output.print_diagnostic(f"Wrote {format_path(path)}")


def _require_replaceable_sarif(path: Path) -> None:
    """Raise `BadParameter` if `path` is a non-empty file that is not a SARIF log."""
    try:
        if not path.is_file() or not path.stat().st_size:
            return
        with path.open("rb") as file:
            if b"sarif-schema" in file.read(512):
                return
    except OSError:
        return  # `_write_sarif` reports the error.
    raise typer.BadParameter(f"{format_path(path)} exists and is not SARIF", param_hint="--sarif")


def _write_sarif(audits: dict[str, AuditResponse], failures: dict[str, str], path: Path) -> None:
    from screenlens.reports.sarif import render_sarif_log

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(render_sarif_log(audits, failures), encoding="utf-8")
    except OSError as error:
        raise InvalidInput(f"{format_path(path)} cannot be written: {error.strerror}") from None
    output.print_diagnostic(f"Wrote {format_path(path)}")
