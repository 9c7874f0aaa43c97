"""Converts IR spacing for Android layouts, which have no gaps and whose borders take no space."""

from collections.abc import Iterator

from screenlens_services.core.boxes import Insets
from screenlens_services.generator.codegen.ir import IrView


def get_padding(view: IrView) -> Insets:
    """Return the padding of `view`, including the width of its border."""
    return view.spacing.padding.add(view.surface.borders)


def iter_child_margins(parent: IrView) -> Iterator[tuple[IrView, Insets]]:
    """Yield each child with its margins, including the gap that `parent` puts before it."""
    spacing = parent.spacing
    for index, child in enumerate(parent.children):
        gaps = Insets()
        if parent.flow == "grid":
            row, column = divmod(index, parent.columns)
            gaps = Insets(spacing.gap * (column > 0), spacing.row_gap * (row > 0))
        elif index:
            gaps = Insets(left=spacing.gap) if parent.flow == "row" else Insets(top=spacing.gap)
        yield child, get_margin(child).add(gaps)


def get_margin(view: IrView) -> Insets:
    """Return the margins of `view`. A divider is drawn as its line, so its padding is included."""
    spacing = view.spacing
    return spacing.margin.add(spacing.padding) if view.role == "divider" else spacing.margin


def get_size(view: IrView) -> tuple[int, int]:
    """Return the width and height of `view`, at least 1 each. For a divider, that of its line."""
    box = view.box.apply_insets(view.spacing.padding) if view.role == "divider" else view.box
    return max(1, box.width), max(1, box.height)


def can_grow(view: IrView) -> bool:
    """Return whether the height of `view` can follow its content.

    A view with a background image cannot: it would be at least as high as the image in pixels.
    """
    return bool(view.children or view.typography) and not view.surface.image


def find_button_label(view: IrView) -> IrView | None:
    """Return the text of a button whose only child is a centred text, or else None."""
    if view.role != "button" or view.kind == "link" or len(view.children) != 1:
        return None
    label = view.children[0]
    left, _, right, _ = view.box.compute_insets(label.box)
    return label if label.role == "text" and abs(left - right) <= 0.15 * view.box.width else None


def get_hint_view(entry: IrView) -> IrView:
    """Return the view that has the hint text and typography of `entry`."""
    return entry.children[0] if entry.children else entry
