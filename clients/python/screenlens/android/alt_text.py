"""Requests labels for a project's unlabelled icons, and computes the edits that add them."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from screenlens.android.edits import FileChange
from screenlens.android.locale_detection import find_non_english_modules
from screenlens.android.missing_labels import MissingLabel, MissingLabelFinder
from screenlens.android.scanner import AndroidProject
from screenlens.android.sources import ProjectFile, UnscannedSource
from screenlens.android.string_tables import StringTables
from screenlens.android.views import SourceView
from screenlens.common.image_input import format_path
from screenlens.common.limits import HIGH_CONFIDENCE
from screenlens.v1.common_pb2 import IconInContext, IconLabel, Neighbour

IconLabeller = Callable[[Iterable[IconInContext]], list[IconLabel]]
"""Returns one label for each icon, in order."""

_MAX_SIBLINGS_PER_SIDE = 5
_MAX_CONTEXT_LENGTH = 200


@dataclass(frozen=True)
class LabellingPlan:
    """The labels for a project, and the file changes that would add the confident ones."""

    directory: Path
    icons: dict[str, list[IconLabel]]
    """The labels of unlabelled icons, keyed by every layout, menu and Kotlin file that was read."""
    unscanned: list[UnscannedSource]
    changes: list[FileChange]
    """String resources come first, so that the project compiles after each change."""

    def format_diff(self) -> bytes:
        """Return `changes` as a unified diff, with paths relative to `directory`."""
        root = self.directory.resolve()
        return b"".join(change.format_diff(root) for change in self.changes)


def build_labelling_plan(
    directory: Path, label_icons: IconLabeller, *, english: bool = False
) -> LabellingPlan:
    """Scan a project, label its unlabelled icons, and compute the edits. No file is changed.

    A label that cannot be added safely has the reason in its `review` field, and gets no edit.

    Args:
        directory: Root directory of the project.
        label_icons: Generates the labels.
        english: Whether to add English labels to modules whose strings are in another language.

    Raises:
        NotFound: `directory` contains no Android resources or Kotlin sources.
        LimitExceeded: It has more than `MAX_PROJECT_ENTRIES` entries.
    """
    project = AndroidProject(directory)
    missing_labels = list(MissingLabelFinder(project))
    labels = label_icons(_build_icon_context(project, missing) for missing in missing_labels)
    modules = {missing.view.source.module for missing in missing_labels}
    non_english_modules = (
        set() if english else find_non_english_modules(project.values_documents, modules)
    )
    tables = StringTables(project)
    icons: dict[ProjectFile, list[IconLabel]] = {source: [] for source in project.views}
    changes: dict[ProjectFile, FileChange] = {}
    for missing, label in zip(missing_labels, labels, strict=True):
        source = missing.view.source
        label.id = missing.view.id or _get_context_view(missing).id
        label.file, label.line = format_path(source.path), missing.view.line
        label.review = (
            _get_review_reason(missing, label)
            or _get_file_skip_reason(source)
            or tables.get_skip_reason(source)
        )
        if not label.review and source.module in non_english_modules:
            label.review = "its module's default strings are not in English"
        if not label.review:
            if source not in changes:
                changes[source] = FileChange(source.path.resolve(), source.content)
            changes[source].edits.update(
                missing.icon.build_edits(tables.register_string(source, label.alt_text))
            )
        if (
            missing.drawable.unresolved_reference
            and "android:" not in missing.drawable.unresolved_reference
        ):
            reason = (
                f"{missing.drawable.unresolved_reference} was not found, so only its name was used"
            )
            project.unscanned.add(source.path, reason, missing.view.line, is_failure=False)
        icons[source].append(label)
    icons_by_file = {format_path(source.path): labels for source, labels in icons.items()}
    return LabellingPlan(
        directory,
        dict(sorted(icons_by_file.items())),
        list(dict.fromkeys(project.unscanned)),
        [*tables.iter_changes(), *changes.values()],
    )


def _get_review_reason(missing_label: MissingLabel, label: IconLabel) -> str:
    """Return why `label` needs a manual review, or "" if it can be written."""
    if label.error:
        return label.error
    if reason := missing_label.icon.skip_reason or missing_label.review_reason:
        return reason
    if missing_label.drawable.is_variable:
        return "its picture changes with its state"
    if label.decorative:
        return 'it seems to be a decoration: if so, set importantForAccessibility="no"'
    if not label.alt_text.strip():
        return "there is nothing to go on"
    # Confidence is transmitted as float32, so compare it with the threshold rounded to float32.
    if label.confidence < IconLabel(confidence=HIGH_CONFIDENCE).confidence:
        return f"its confidence is under {HIGH_CONFIDENCE:g}"
    return ""


def _get_file_skip_reason(source: ProjectFile) -> str:
    return source.skip_reason or (
        "" if os.access(source.path, os.W_OK) else "its file is read-only"
    )


def _build_icon_context(project: AndroidProject, missing_label: MissingLabel) -> IconInContext:
    """Build the labeller's input for one icon.

    It omits other icons' labels, so that writing some labels never changes the others.
    """
    view, context_view = missing_label.view, _get_context_view(missing_label)
    parent, siblings = _get_parent_and_siblings(context_view)
    return IconInContext(
        image=project.drawables.read_image_bytes(missing_label.drawable),
        class_name=_truncate_context(
            (context_view if view.source.kind == "kotlin" else view).class_name
        ),
        resource_id=_truncate_context(view.id or context_view.id),
        drawable=_truncate_context(
            missing_label.icon.drawable.rpartition("/")[2]
            * ("{" not in missing_label.icon.drawable)
        ),
        screen=_truncate_context(format_path(view.screen)),
        # Code that the scanner did not recognise may make any view with an ID tappable.
        tappable=True if missing_label.control else None if view.id else False,
        parent=_build_neighbour(parent) if parent else None,
        siblings=map(_build_neighbour, siblings),
    )


def _get_context_view(missing_label: MissingLabel) -> SourceView:
    """Return the view whose surroundings describe the icon.

    That is its control if the control is in the same file and contains only this icon, and
    otherwise the icon's own view.
    """
    control = missing_label.control
    return (
        control
        if control
        and control.source is missing_label.view.source
        and not missing_label.review_reason
        else missing_label.view
    )


def _get_parent_and_siblings(view: SourceView) -> tuple[SourceView | None, list[SourceView]]:
    """Return the parent of `view` and its nearby siblings, nearest first."""
    view = view.get_outermost_branch()
    if not view.parent:
        return None, []
    index = view.sibling_index
    neighbours = view.parent.children[
        max(index - _MAX_SIBLINGS_PER_SIDE, 0) : index + _MAX_SIBLINGS_PER_SIDE + 1
    ]
    siblings = [sibling for sibling in neighbours if sibling is not view and sibling.class_name]
    return view.parent, sorted(siblings, key=lambda sibling: abs(sibling.sibling_index - index))


def _build_neighbour(view: SourceView) -> Neighbour:
    return Neighbour(
        class_name=_truncate_context(view.class_name),
        resource_id=_truncate_context(view.id),
        text=_truncate_context(view.text),
    )


def _truncate_context(text: str) -> str:
    return text[:_MAX_CONTEXT_LENGTH]
