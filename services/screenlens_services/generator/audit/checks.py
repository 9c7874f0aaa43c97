"""The audit's entry point: runs the checks that the inputs allow and reports the others."""

from collections.abc import Callable

from screenlens.common import accessibility_rules as rules
from screenlens_services.generator.audit.contrast import check_contrast
from screenlens_services.generator.audit.controls import check_labels, check_target_sizes
from screenlens_services.generator.audit.report import AuditReport
from screenlens_services.generator.audit.text_regions import iter_text_regions
from screenlens_services.generator.screen_parsing.accessibility_nodes import iter_visible_widgets
from screenlens_services.generator.screen_parsing.screen import ParsedScreen
from screenlens_services.hierarchy import Hierarchy

_BASE_DENSITY_DPI = 160
_MISSING_DUMP_HINT = "Give the screen's hierarchy, as with --hierarchy dump.xml"
_MISSING_DENSITY_HINT = "Give what `adb shell wm density` prints, as with --density 420"


def audit_screen(
    screen: ParsedScreen,
    hierarchy: Hierarchy | None,
    density: float | None,
    check_deadline: Callable[[], object],
) -> AuditReport:
    """Check the labels, touch target sizes and text contrast of a screen.

    Args:
        screen: The screenshot with its elements and text.
        hierarchy: Its view hierarchy. Without it, the label and size checks are inconclusive.
        density: The device's density in dpi. Without it, the size check is inconclusive.
        check_deadline: Called periodically; raises to abort the audit.

    Returns:
        The violations and the inconclusive findings, each sorted by top, then left edge.
    """
    report = AuditReport()
    views = list(iter_visible_widgets(hierarchy.root)) if hierarchy else []
    scale = hierarchy.scale if hierarchy else 1
    pixels_per_dp = density / _BASE_DENSITY_DPI * scale if density else None
    if views:
        check_labels(views, report)
    else:
        reason = "the hierarchy has no visible view" if hierarchy else "there is no hierarchy"
        for rule in (rules.MISSING_LABEL, rules.DUPLICATE_LABEL, rules.USELESS_LABEL):
            report.add_inconclusive(
                rule, f"A picture does not show labels, and {reason}", _MISSING_DUMP_HINT
            )
    if not views:
        message = "A picture does not show how far a touch target reaches"
        report.add_inconclusive(
            rules.SMALL_TARGET, message, _MISSING_DUMP_HINT + ("" if density else ", and --density")
        )
    elif pixels_per_dp is None:
        report.add_inconclusive(
            rules.SMALL_TARGET, "Sizes in dp need the device's density", _MISSING_DENSITY_HINT
        )
    else:
        check_target_sizes(views, pixels_per_dp, report)
    for region in iter_text_regions(screen, views, check_deadline):
        check_contrast(screen, region, pixels_per_dp, report)
    report.sort_by_position()
    return report
