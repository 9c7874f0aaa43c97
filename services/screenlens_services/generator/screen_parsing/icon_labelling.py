"""Labelling of the icons detected on a screenshot."""

from collections.abc import Callable, Sequence

from screenlens_services.generator.alt_text.icon import IconLabeller, Label
from screenlens_services.generator.screen_parsing.icons import DetectedIcon


def label_detected_icons(
    detected_icons: Sequence[DetectedIcon],
    labeller: IconLabeller,
    check_deadline: Callable[[], float],
) -> list[tuple[DetectedIcon, Label]]:
    """Pair each icon with its label, dropping low-confidence icons that the classifier cannot name.

    `check_deadline` returns the remaining time in seconds, and raises when none is left.
    """
    labels = labeller.label_icons(
        [detected_icon.icon for detected_icon in detected_icons], check_deadline
    )
    return [
        (detected_icon, label)
        for detected_icon, label in zip(detected_icons, labels, strict=True)
        if detected_icon.is_confident or label.name
    ]
