"""Checks a project's sources for accessibility violations."""

from collections import defaultdict
from collections.abc import Iterator

from screenlens.android.drawables import composite_colours
from screenlens.android.missing_labels import MissingLabelFinder
from screenlens.android.scanner import AndroidProject
from screenlens.android.views import SourceView, SpeakableState
from screenlens.common import accessibility_rules as rules
from screenlens.common.image_input import format_path
from screenlens.common.wcag_contrast import check_contrast
from screenlens.v1.common_pb2 import Finding

_SCREENSHOT_ADVICE = "Audit a screenshot of it, with its hierarchy and density"
_INCONCLUSIVE_MESSAGES = {
    rules.SMALL_TARGET: "The size of {} is not declared",
    rules.LOW_CONTRAST: "The colours or the size of {} do not resolve",
}


class ProjectAudit:
    """The result of checking a project's labels, touch target sizes and text contrast.

    Attributes:
        findings: Violations, sorted by file and line.
        inconclusive: Checks that the sources alone cannot decide, sorted in the same way.
    """

    def __init__(self, project: AndroidProject) -> None:
        self.findings: list[Finding] = []
        self.inconclusive: list[Finding] = []
        self._label_finder = MissingLabelFinder(project)
        self._check_icons()
        for views in project.views.values():
            reachable_views = [view for view in views if view in self._label_finder.reachable_views]
            for view in reachable_views:
                self._check_label(view)
            self._check_duplicates(reachable_views)
            # A view that is hidden from screen readers can still be seen and tapped.
            self._add_inconclusive(rules.SMALL_TARGET, "control", list(self._check_sizes(views)))
            self._add_inconclusive(rules.LOW_CONTRAST, "text", list(self._check_contrast(views)))
        for source in project.unscanned:
            if not source.is_failure:
                finding = Finding(
                    rule=rules.MISSING_LABEL, message=source.reason, fix=_SCREENSHOT_ADVICE
                )
                finding.file, finding.line = source.file, source.line
                self.inconclusive.append(finding)
        for findings in (self.findings, self.inconclusive):
            findings.sort(key=lambda finding: (finding.file, finding.line))

    def _check_icons(self) -> None:
        for missing in self._label_finder:
            finding = rules.build_missing_label_finding(_get_short_class_name(missing.view))
            if not missing.control:
                finding.message += ", and may be a decoration"
                finding.fix += ', or importantForAccessibility="no"'
            elif not missing.is_certain:
                finding.message += f", but {missing.icon.skip_reason or missing.review_reason}"
                finding.fix = _SCREENSHOT_ADVICE
            _add_finding(
                self.findings if missing.is_certain else self.inconclusive, missing.view, finding
            )

    def _check_label(self, view: SourceView) -> None:
        if useless_label := rules.check_useless_label(view.label):
            _add_finding(self.findings, view, useless_label)
        speakable = self._label_finder.merged_speakable[view]
        if (
            view.is_tappable
            and speakable != SpeakableState.PRESENT
            and view not in self._label_finder.views_with_icon
        ):
            finding = rules.build_missing_label_finding(_get_short_class_name(view))
            if speakable == SpeakableState.POSSIBLE:
                finding.message += " that its source shows"
                finding.fix = _SCREENSHOT_ADVICE
            _add_finding(self.inconclusive if speakable else self.findings, view, finding)

    def _check_duplicates(self, views: list[SourceView]) -> None:
        """Report equal labels among controls in the same branch of one layout or composable."""
        controls: dict[SourceView, SourceView | None] = {}
        with_unknown_text: set[SourceView] = set()
        branches: dict[SourceView, SourceView | None] = {}
        spoken_texts: dict[SourceView, list[str]] = defaultdict(list)
        for view in views:
            parent = view.parent
            control = view if view.is_tappable else parent and controls.get(parent)
            is_branch = not parent or parent.has_exclusive_children or view.is_separate_screen
            controls[view] = control
            branches[view] = branches.get(parent) if parent and not is_branch else view
            if control and branches[view] is branches[control] and (view.label or view.text):
                spoken_texts[control].append(view.label or view.text)
            elif control and view.speakable:
                with_unknown_text.add(control)
        controls_by_branch: dict[SourceView | None, list[SourceView]] = defaultdict(list)
        for control in spoken_texts:
            if control not in with_unknown_text:
                controls_by_branch[branches[control]].append(control)
        for branch_controls in controls_by_branch.values():
            for index, finding in rules.find_duplicate_labels(
                [" ".join(spoken_texts[control]) for control in branch_controls]
            ):
                _add_finding(self.findings, branch_controls[index], finding)

    def _check_sizes(self, views: list[SourceView]) -> Iterator[SourceView]:
        """Report small targets, and yield tappable views of unknown size.

        Menu items are skipped, because Android sets their size.
        """
        for view in views:
            if not view.is_tappable or view.source.kind == "menu":
                continue
            sides = {"wide": view.width, "high": view.height}
            known_sides = {name: side for name, side in sides.items() if side is not None}
            if min(known_sides.values(), default=rules.MIN_TARGET_DP) < rules.MIN_TARGET_DP:
                control = f"This {_get_short_class_name(view)}"
                finding = rules.build_small_target_finding(
                    control, view.width or 0, view.height or 0
                )
                if len(known_sides) == 1:
                    name, side = known_sides.popitem()
                    finding.message = f"{control} is {side:g} dp {name}"
                _add_finding(self.findings, view, finding)
            elif len(known_sides) < len(sides):
                yield view

    def _check_contrast(self, views: list[SourceView]) -> Iterator[SourceView]:
        """Report low contrast, and yield views whose contrast cannot be determined."""
        for view in views:
            is_conclusive = True
            for foreground, background, is_large, is_night in view.text_appearances:
                if not ((composited := composite_colours(foreground, background)) and background):
                    is_conclusive = False
                    continue
                colours = [
                    [round(channel) for channel in colour[:3]]
                    for colour in (composited, background)
                ]
                # Unknown text size: fail only by the large-text ratio, pass only by the normal one.
                if finding := check_contrast(
                    view.text, colours[0], colours[1], is_large is not False
                ):
                    finding.message += ", at night" * is_night
                    _add_finding(self.findings, view, finding)
                    break
                is_conclusive &= not check_contrast(
                    view.text, colours[0], colours[1], bool(is_large)
                )
            else:
                if not is_conclusive:
                    yield view

    def _add_inconclusive(self, rule: str, noun: str, views: list[SourceView]) -> None:
        """Add one "cannot tell" finding for all of `views`, which are in one file."""
        if views := [view for view in views if rule not in view.suppressed_rules]:
            count = f"{len(views):,} {noun}{'s' * (len(views) > 1)}"
            finding = Finding(
                rule=rule,
                message=_INCONCLUSIVE_MESSAGES[rule].format(count),
                fix=_SCREENSHOT_ADVICE,
            )
            _add_finding(self.inconclusive, views[0], finding)
            finding.id = ""


def _get_short_class_name(view: SourceView) -> str:
    return view.class_name.rpartition(".")[2]


def _add_finding(findings: list[Finding], view: SourceView, finding: Finding) -> None:
    if finding.rule not in view.suppressed_rules:
        finding.id, finding.file, finding.line = view.id, format_path(view.source.path), view.line
        findings.append(finding)
