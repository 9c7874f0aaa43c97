"""The result of an audit: violations, and checks that were inconclusive."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from screenlens_services.core.boxes import Box


class RuleViolation(Protocol):
    """A violation without a location, as the rules in `screenlens.common` return it."""

    rule: str
    message: str
    fix: str


@dataclass(frozen=True)
class AuditFinding:
    """A violation or an inconclusive check.

    Attributes:
        rule: The rule's name, such as "low-contrast".
        message: What was observed.
        fix: What to change or, if the check was inconclusive, what would resolve it.
        box: The location in image pixels, or None if it concerns the whole screen.
        resource_id: The view's resource id, if it has one.
    """

    rule: str
    message: str
    fix: str
    box: Box | None = None
    resource_id: str = ""


@dataclass
class AuditReport:
    """Collects the findings of one screen."""

    findings: list[AuditFinding] = field(default_factory=list)
    inconclusive: list[AuditFinding] = field(default_factory=list)

    def add_violation(self, violation: RuleViolation, box: Box, resource_id: str) -> None:
        """Record `violation` for the view at `box`."""
        self.findings.append(
            AuditFinding(violation.rule, violation.message, violation.fix, box, resource_id)
        )

    def add_inconclusive(
        self, rule: str, message: str, fix: str, box: Box | None = None, resource_id: str = ""
    ) -> None:
        """Record that `rule` could not be checked, at `box` or for the whole screen."""
        self.inconclusive.append(AuditFinding(rule, message, fix, box, resource_id))

    def sort_by_position(self) -> None:
        """Sort both lists by top, then left edge. Findings without a box sort as (0, 0)."""
        self.findings.sort(key=_get_position)
        self.inconclusive.sort(key=_get_position)


def _get_position(finding: AuditFinding) -> tuple[np.float32, np.float32]:
    """Return (top, left) in float32, so that edges that clients receive as equal are ties."""
    left, top = finding.box[:2] if finding.box else (0, 0)
    return np.float32(top), np.float32(left)
