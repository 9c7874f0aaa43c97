"""The view tree that layouts, menus and composables are all converted to."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from screenlens.android.drawables import RgbaColour
from screenlens.android.edits import SourceEdit
from screenlens.android.sources import ProjectFile
from screenlens.common import accessibility_rules as rules
from screenlens.common.wcag_contrast import LARGE_BOLD_TEXT_SP, LARGE_TEXT_SP

DYNAMIC_IMAGE_REASON = "its picture is chosen while the app runs"

# Keyed by the lower-case check names of Android Lint and the Accessibility Test Framework.
_RULES_BY_SUPPRESSION = {
    "all": rules.RULES,
    "accessibility": rules.RULES,
    "contentdescription": [rules.MISSING_LABEL, rules.USELESS_LABEL],
    "speakabletextpresentcheck": [rules.MISSING_LABEL],
    "menutitle": [rules.MISSING_LABEL],
    "duplicatespeakabletextcheck": [rules.DUPLICATE_LABEL],
    "redundantdescriptioncheck": [rules.USELESS_LABEL],
    "touchtargetsizecheck": [rules.SMALL_TARGET],
    "textcontrastcheck": [rules.LOW_CONTRAST],
}


class SpeakableState(IntEnum):
    """Whether a view has text for a screen reader to announce."""

    NONE = 0
    POSSIBLE = 1
    PRESENT = 2


class SourceIcon(NamedTuple):
    """The image of a view, and how to add its label to the source."""

    drawable: str
    """A reference, or a name such as `Icons.Filled.Search`."""
    build_edits: Callable[[str], Iterable[SourceEdit]]
    """Returns the edits that label it with the string resource of the given name."""
    skip_reason: str = ""
    """Why its label needs a manual review, or "" if it can be written."""
    has_empty_label: bool = False
    """Whether its label is explicitly empty or null, which marks a decorative image."""


class TextAppearance(NamedTuple):
    """The colours and size class of text in day or night mode. None means unknown."""

    foreground: RgbaColour | None
    background: RgbaColour | None
    is_large: bool | None = None
    is_night: bool = False


@dataclass(eq=False, slots=True)
class SourceView:
    """A view or composable call in a source file. The constructor appends it to `parent`."""

    source: ProjectFile
    line: int
    screen: str
    """The name of its layout, menu or composable."""
    parent: "SourceView | None" = None
    class_name: str = ""
    id: str = ""
    text: str = ""
    label: str = ""
    speakable: SpeakableState = SpeakableState.NONE
    """Its own state, excluding its children's."""
    is_tappable: bool = False
    is_hidden: bool = False
    """Whether it and its descendants are hidden from screen readers."""
    has_exclusive_children: bool = False
    """Whether only one of its children is shown at a time."""
    is_separate_screen: bool = False
    """Whether it may be shown at a different time from its siblings."""
    suppressed_rules: frozenset[str] = frozenset()
    """The rules that `tools:ignore` or `@Suppress` disables."""
    width: float | None = None
    """In dp, as is `height`. None if unknown."""
    height: float | None = None
    icon: SourceIcon | None = None
    text_appearances: tuple[TextAppearance, ...] = ()
    """For day mode, and for night mode if the project has night resources."""
    children: list["SourceView"] = field(default_factory=list)
    """The children of an `<include>` are in another file, and it is not their `parent`."""
    sibling_index: int = 0

    def __post_init__(self) -> None:
        if self.parent:
            self.sibling_index = len(self.parent.children)
            self.parent.children.append(self)
            self.suppressed_rules |= self.parent.suppressed_rules
            self.is_hidden |= self.parent.is_hidden

    def get_outermost_branch(self) -> "SourceView":
        """Return the outermost enclosing `if` or `when` inside the parent widget, or this view."""
        view = self
        while view.parent and not view.parent.class_name:
            view = view.parent
        return view


def get_suppressed_rules(names: Iterable[str]) -> frozenset[str]:
    """Map the check names of `tools:ignore` or `@Suppress` to audit rules."""
    return frozenset(rule for name in names for rule in _RULES_BY_SUPPRESSION.get(name.lower(), ()))


def is_large_text(size_sp: float | None, is_bold: bool) -> bool | None:
    """Return whether text is large as WCAG defines it, or None if `size_sp` is None."""
    return (
        None if size_sp is None else size_sp >= (LARGE_BOLD_TEXT_SP if is_bold else LARGE_TEXT_SP)
    )
