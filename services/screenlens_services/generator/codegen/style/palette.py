"""Merges nearly equal colours and font sizes, so that generated code has few distinct values."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable

from screenlens_services.generator.codegen.ir import Colour, IrView, Typography
from screenlens_services.generator.codegen.style.canvas import compute_colour_distance

_MAX_COLOURS = 64
_WHITE_AND_BLACK = ((255, 255, 255), (0, 0, 0))


def merge_similar_styles(root: IrView) -> None:
    """Snap the colours, font sizes and font weights under `root` to common values, in place."""
    views = list(root.walk())
    typographies = [view.typography for view in views if view.typography]
    links = [link for view in views for link in view.links]
    fills = _merge_colours((view.surface.fill for view in views), 3)
    borders = _merge_colours((view.surface.border for view in views), 16, ())
    dividers = [view.surface for view in views if view.role == "divider"]
    divider_colours = _merge_colours((surface.fill for surface in dividers), 14, ())
    # Thin glyphs give a less accurate colour than a surface does, so the tolerance is larger.
    text_colours = _merge_colours(
        [typography.colour for typography in typographies] + [link.colour for link in links], 24
    )
    for view in views:
        surface = view.surface
        surface.fill = (
            surface.fill and (divider_colours if view.role == "divider" else fills)[surface.fill]
        )
        surface.border = surface.border and borders[surface.border]
    for link in links:
        link.colour = link.colour and text_colours[link.colour]
    for typography in typographies:
        typography.colour = text_colours[typography.colour]

    typographies_by_prototype = defaultdict(list)
    for view in views:
        if view.prototype and view.typography:
            typographies_by_prototype[view.prototype].append(view.typography)
    for group in typographies_by_prototype.values():
        _snap_typographies_to_median(group)
    counts = Counter(_round_to_half(typography.size) for typography in typographies)
    for typography in typographies:
        size = typography.size
        # The range is asymmetric: a larger font overflows its box, and a smaller one does not.
        nearby_sizes = [
            candidate for candidate in counts if 0.94 * size <= candidate <= 1.025 * size
        ] or [_round_to_half(size)]
        typography.size = max(
            nearby_sizes, key=lambda candidate: (counts[candidate], -abs(candidate - size))
        )

    # An ambiguous weight is replaced by the median of the texts with the same size and colour.
    styles = defaultdict(list)
    for typography in typographies:
        styles[round(typography.size), typography.colour].append(typography)
    for group in styles.values():
        median_weight = statistics.median(member.weight for member in group)
        for member in group:
            if abs(member.weight - 1) < 0.08:
                member.weight = median_weight


def _round_to_half(size: float) -> float:
    return max(1, round(2 * size - 0.2) / 2)


def _snap_typographies_to_median(typographies: list[Typography]) -> None:
    size = statistics.median(typography.size for typography in typographies)
    weight = statistics.median(typography.weight for typography in typographies)
    colour = Counter(typography.colour for typography in typographies).most_common(1)[0][0]
    for typography in typographies:
        if (
            0.85 * typography.size
            < size
            < (1.12 if typography.line_count == 1 else 1.03) * typography.size
        ):
            typography.size = size
        if abs(typography.weight - weight) < 0.15:
            typography.weight = weight
        if compute_colour_distance(typography.colour, colour) < 48:
            typography.colour = colour


def _merge_colours(
    colours: Iterable[Colour | None],
    tolerance: int,
    seed_colours: Iterable[Colour] = _WHITE_AND_BLACK,
) -> dict[Colour, Colour]:
    """Map each colour to a seed or a more frequent colour within `tolerance`, or else to itself."""
    palette = list(seed_colours)
    merged = {}
    for colour, _ in Counter(colour for colour in colours if colour).most_common():
        merged[colour] = next(
            (entry for entry in palette if compute_colour_distance(entry, colour) <= tolerance),
            colour,
        )
        if merged[colour] not in palette and len(palette) < _MAX_COLOURS:
            palette.append(colour)
    return merged
