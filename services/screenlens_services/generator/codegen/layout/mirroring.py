"""Converts a right-to-left screen to logical coordinates, in which the start side is `left`.

Layout then needs no special cases, and the target's own right-to-left mode mirrors the screen back.
"""

from screenlens_services.core.boxes import PixelBox
from screenlens_services.generator.codegen.ir import OPPOSITE_ALIGNMENTS, IrView, split_into_rows


def mirror_views(root: IrView) -> None:
    """Mirror the styled views under `root` horizontally, in place. Images are not flipped."""
    width = root.box.left + root.box.right

    def mirror_box(box: PixelBox) -> PixelBox:
        return box._replace(left=width - box.right, right=width - box.left)

    for view in root.walk():
        cells, column_count = view.children, view.columns
        if view.flow == "grid" and len(cells) % column_count:
            split_into_rows(view)  # The last row's gap would be on the wrong side.
        elif view.flow == "grid":
            view.children = [
                cell
                for start in range(0, len(cells), column_count)
                for cell in reversed(cells[start : start + column_count])
            ]
        elif view.flow == "row":
            cells.reverse()
        view.box, padding = mirror_box(view.box), view.spacing.padding
        view.spacing.padding = padding._replace(left=padding.right, right=padding.left)
        if view.role == "slider":
            view.value = 1 - view.value
        if typography := view.typography:
            typography.glyph_box = mirror_box(typography.glyph_box)
            if typography.line_count > 1:
                typography.align = OPPOSITE_ALIGNMENTS[typography.align]
