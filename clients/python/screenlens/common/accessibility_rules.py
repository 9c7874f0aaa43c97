"""The audit's rule ids, and the label checks that screenshots and Android projects share."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from screenlens.v1.common_pb2 import Finding

MISSING_LABEL, DUPLICATE_LABEL, USELESS_LABEL = "missing-label", "duplicate-label", "useless-label"
SMALL_TARGET, LOW_CONTRAST = "small-target", "low-contrast"
RULES = {
    MISSING_LABEL: "A control needs a label that a screen reader can say",
    DUPLICATE_LABEL: "Controls on one screen need labels that tell them apart",
    USELESS_LABEL: "A label must say what its control does",
    SMALL_TARGET: "A touch target must be at least 48 dp each way",
    LOW_CONTRAST: "Text needs a contrast of 4.5:1, or of 3:1 if it is large",
}
MIN_TARGET_DP = 48

_MAX_QUOTE_LENGTH = 60
_WIDGET_WORDS = r"button|btn|icon|img|graphic|imageview|imagebutton|drawable"
_PLACEHOLDER_WORDS = (
    r"content ?desc(ription)?|desc|todo|tbd|fixme|null|nil|undefined|unlabell?ed|xxx+"
)
_FILLER = (
    rf"{_WIDGET_WORDS}|{_PLACEHOLDER_WORDS}"
    r"|image|picture|placeholder|dummy|lorem ipsum.*|alt( text)?"
)
_ONLY_FILLER = re.compile(rf"((an?|the) )?(({_FILLER}) ?\d* ?){{1,4}}")
_IDENTIFIER = re.compile(
    r"[@?][\w.:+]+/[\w.]+|R\.\w+\.\w+|[a-z][\w.]*:id/\w+"
    r"|[\w-]+\.(?i:png|jpe?g|webp|gif|svg|xml)|[a-z][a-z0-9]*(_[a-z0-9]+)+"
    r"|(ic|img|btn|iv|ib|icon|image|button)([A-Z][a-z0-9]+)+"
)
_MAX_USELESS_LABEL_LENGTH = 200


def normalise_label(label: str) -> str:
    """Return a comparison key that is equal for labels that a screen reader speaks identically.

    Case, format characters, repeated white space and trailing punctuation are ignored. A blank
    label gives an empty key.
    """
    visible_characters = (
        c for c in unicodedata.normalize("NFKC", label) if unicodedata.category(c) != "Cf"
    )
    words = " ".join("".join(visible_characters).casefold().split())
    return words.rstrip(".!: ") or words


def quote_label(label: str) -> str:
    """Return `label` in double quotes, with white space collapsed, truncated to 60 characters."""
    words = " ".join(label.split())
    return f'"{words[:_MAX_QUOTE_LENGTH]}{"..." * (len(words) > _MAX_QUOTE_LENGTH)}"'


def build_missing_label_finding(control: str) -> Finding:
    """Return the finding for an unlabelled control. The caller sets its location.

    Args:
        control: The short name of the control's class.
    """
    fix = "Give it a hint" if "Edit" in control else "Give it a contentDescription"
    return Finding(rule=MISSING_LABEL, message=f"This {control} has no label", fix=fix)


def build_small_target_finding(control: str, width_dp: float, height_dp: float) -> Finding:
    """Return the finding for an undersized touch target. The caller sets its location."""
    return Finding(
        rule=SMALL_TARGET,
        message=f"{control} is {width_dp:.0f} x {height_dp:.0f} dp",
        fix=f"Make it at least {MIN_TARGET_DP} dp each way, with padding or a minimum size",
    )


def check_useless_label(label: str) -> Finding | None:
    """Return a finding if `label` is an identifier or a placeholder, and otherwise None.

    This applies to a `contentDescription`, not to visible text. The caller sets the location.
    """
    words = normalise_label(label)
    if not words or len(words) > _MAX_USELESS_LABEL_LENGTH:
        return None
    if _IDENTIFIER.fullmatch(label.strip()):
        cause = "is a name from the code"
    elif _ONLY_FILLER.fullmatch(words) or re.fullmatch(r"[._,'\"]+", words):
        cause = "does not say what it does"
    else:
        return None
    return Finding(
        rule=USELESS_LABEL,
        message=f"The label {quote_label(label)} {cause}",
        fix="Say in a few plain words what it does",
    )


def find_duplicate_labels(labels: Sequence[str]) -> Iterator[tuple[int, Finding]]:
    """Yield the index and a finding for each of a screen's labels that repeats an earlier label.

    Labels are compared by `normalise_label`. The caller sets each finding's location.
    """
    earlier_keys: set[str] = set()
    for index, label in enumerate(labels):
        if (key := normalise_label(label)) and key in earlier_keys:
            message = f"An earlier control is also called {quote_label(label)}"
            fix = "Add what each one acts on, such as its row's title"
            yield index, Finding(rule=DUPLICATE_LABEL, message=message, fix=fix)
        earlier_keys.add(key)
