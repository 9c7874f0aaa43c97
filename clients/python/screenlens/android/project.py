"""Entry points that `Client.alt_text` and `Client.audit` use for an Android project directory."""

from collections.abc import Iterable
from pathlib import Path

from screenlens.android.alt_text import IconLabeller, build_labelling_plan
from screenlens.android.audit import ProjectAudit
from screenlens.android.patch_writer import save_changes
from screenlens.android.scanner import AndroidProject
from screenlens.android.sources import UnscannedSource
from screenlens.v1.common_pb2 import Unscanned
from screenlens.v1.gateway_pb2 import AltTextResponse, AuditResponse


def label_project(
    label_icons: IconLabeller, directory: Path, *, write: bool, english: bool = False
) -> AltTextResponse:
    """Generate labels for a project's unlabelled icons.

    Args:
        label_icons: Returns one label for each icon, in order, such as `Client.label_icons`.
        directory: Root directory of the project.
        write: Whether to save the confident labels to the project's files.
        english: Whether to add English labels to modules whose strings are in another language.

    Returns:
        The labels, the sources that were not scanned, and the changes as a unified diff.
    """
    plan = build_labelling_plan(directory, label_icons, english=english)
    if write:
        save_changes(plan.changes)
    return AltTextResponse(
        icons=[icon for file_icons in plan.icons.values() for icon in file_icons],
        unscanned=_to_unscanned_messages(plan.unscanned),
        diff=plan.format_diff(),
    )


def audit_project(directory: Path) -> AuditResponse:
    """Check a project's sources for accessibility violations, without calling a service."""
    project = AndroidProject(directory)
    audit = ProjectAudit(project)
    unscanned = _to_unscanned_messages(source for source in project.unscanned if source.is_failure)
    return AuditResponse(
        findings=audit.findings, cannot_tell=audit.inconclusive, unscanned=unscanned
    )


def _to_unscanned_messages(unscanned: Iterable[UnscannedSource]) -> list[Unscanned]:
    return [
        Unscanned(file=source.file, line=source.line, reason=source.reason) for source in unscanned
    ]
