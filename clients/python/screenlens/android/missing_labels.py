"""Finds icons that need a label. As in TalkBack, a control's speech includes its children's."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from screenlens.android.drawables import ResolvedDrawable
from screenlens.android.scanner import AndroidProject
from screenlens.android.views import SourceIcon, SourceView, SpeakableState
from screenlens.common.accessibility_rules import MISSING_LABEL


@dataclass(eq=False)
class MissingLabel:
    """An icon that has no label and needs one."""

    view: SourceView
    icon: SourceIcon
    drawable: ResolvedDrawable
    control: SourceView | None = None
    """The view that handles a tap on the icon, if any."""
    is_certain: bool = False
    """Whether no other view or code can be labelling `control`."""
    review_reason: str = ""


class _ControlContext(NamedTuple):
    """The enclosing control of a view, and what the control's other views contribute to it."""

    control: SourceView | None = None
    speakable: SpeakableState = SpeakableState.NONE
    has_other_icon: bool = False


class MissingLabelFinder:
    """Analyses a project's views. Iterating yields each `MissingLabel`, in scan order."""

    def __init__(self, project: AndroidProject) -> None:
        self._project = project
        self.merged_speakable: dict[SourceView, SpeakableState] = {}
        """The state of each view merged with those of its descendants that are not controls."""
        self.views_with_icon: set[SourceView] = set()
        self.reachable_views: set[SourceView] = set()
        """The views that a screen reader can reach."""
        # An unmarked icon is one that no empty label marks as decorative.
        self._views_with_unmarked_icon: set[SourceView] = set()
        self._missing_labels: dict[SourceView, MissingLabel] = {}
        for views in project.views.values():
            for view in reversed(views):
                self._aggregate_subtree(view)
        self._traverse_views()

    def __iter__(self) -> Iterator[MissingLabel]:
        views = (view for file_views in self._project.views.values() for view in file_views)
        return (self._missing_labels[view] for view in views if view in self._missing_labels)

    def _aggregate_subtree(self, view: SourceView) -> None:
        """Merge the state of the children of `view`, which must be aggregated already, into its
        own.
        """
        merged_children = _get_merged_children(view)
        self.merged_speakable[view] = max(
            [view.speakable, *(self.merged_speakable[child] for child in merged_children)]
        )
        drawable = (
            self._resolve_drawable(view)
            if view.icon and view.speakable != SpeakableState.PRESENT
            else None
        )
        is_icon = view.icon and not (drawable and _is_decorative_shape(view, drawable))
        if is_icon or not self.views_with_icon.isdisjoint(merged_children):
            self.views_with_icon.add(view)
        # In Compose, null means both "decorative" and "not labelled yet".
        is_unmarked = view.icon and (view.source.kind == "kotlin" or not view.icon.has_empty_label)
        if (is_icon and is_unmarked) or not self._views_with_unmarked_icon.isdisjoint(
            merged_children
        ):
            self._views_with_unmarked_icon.add(view)

    def _traverse_views(self) -> None:
        """Visit every view from the roots. An included layout is visited once per context."""
        files = [views for views in self._project.views.values() if views]
        included = {child for views in files for view in views for child in view.children}
        stack = [(views[0], _ControlContext()) for views in files if views[0] not in included]
        visited = set()
        while stack:
            view, context = stack.pop()
            context = _ControlContext(view) if view.is_tappable else context
            key = (view, context.control is None, *context[1:])
            if view.is_hidden or key in visited:
                continue
            visited.add(key)
            self.reachable_views.add(view)
            context = context._replace(speakable=max(context.speakable, view.speakable))
            if (
                view.icon
                and context.speakable != SpeakableState.PRESENT
                and MISSING_LABEL not in view.suppressed_rules
            ):
                self._record_missing_label(view, view.icon, context)
            stack += self._iter_child_contexts(view, context)

    def _iter_child_contexts(
        self, view: SourceView, context: _ControlContext
    ) -> Iterator[tuple[SourceView, _ControlContext]]:
        """Yield each child with `context` extended by the speech and icons of its siblings."""
        merged_children = (
            set()
            if view.has_exclusive_children or not context.control
            else set(_get_merged_children(view))
        )
        state_counts = Counter(self.merged_speakable[child] for child in merged_children)
        icons = merged_children & self._views_with_unmarked_icon
        for child in view.children:
            child_state = self.merged_speakable[child] if child in merged_children else None
            sibling_states = (
                state for state, count in state_counts.items() if count > (state == child_state)
            )
            has_other_icon = context.has_other_icon or len(icons) > (child in icons)
            yield (
                child,
                _ControlContext(
                    context.control, max([context.speakable, *sibling_states]), has_other_icon
                ),
            )

    def _record_missing_label(
        self, view: SourceView, icon: SourceIcon, context: _ControlContext
    ) -> None:
        """Record `icon` unless it is decorative, with its certainty and any reason for review."""
        if view not in self.views_with_icon or (icon.has_empty_label and not context.control):
            return
        if context.has_other_icon and view not in self._views_with_unmarked_icon:
            return
        missing = self._missing_labels.setdefault(
            view, MissingLabel(view, icon, self._resolve_drawable(view))
        )
        missing.control = missing.control or context.control
        missing.is_certain |= bool(context.control) and context.speakable == SpeakableState.NONE
        if context.speakable == SpeakableState.POSSIBLE:
            missing.review_reason = "something else in its control may give it a label"
        elif context.has_other_icon:
            missing.review_reason = "it is one of several pictures in one control"

    def _resolve_drawable(self, view: SourceView) -> ResolvedDrawable:
        drawable = view.icon.drawable if view.icon else ""
        if not drawable.startswith(("@", "?", "#")) or "{" in drawable:
            return ResolvedDrawable()
        return self._project.drawables.resolve_drawable(drawable, view.source)


def _get_merged_children(view: SourceView) -> list[SourceView]:
    """Return the children that a screen reader announces as part of `view`."""
    return [child for child in view.children if not child.is_tappable and not child.is_hidden]


def _is_decorative_shape(view: SourceView, drawable: ResolvedDrawable) -> bool:
    return drawable.is_colour_or_shape and not view.is_tappable
