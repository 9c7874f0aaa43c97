"""HTML for street maps. Place names get text lines but no element labels."""

from random import Random
from typing import NamedTuple

from screenlens_training.synthetic.markup import (
    CLIP,
    FILL,
    get_position_css,
    mix_foreground,
    render_column,
    render_stack,
)
from screenlens_training.synthetic.render_context import RenderContext

_LABEL_CELL_WIDTH_PX, _LABEL_CELL_HEIGHT_PX = 150, 95
"""Each cell of this grid has at most one place name, so that names do not overlap."""


class _MapPalette(NamedTuple):
    land: str
    building: str
    park: str
    water: str
    street: str
    highway: str
    label: str


_PALETTES = (
    _MapPalette("#f1f3f4", "#e4e6ea", "#c5e8c9", "#9cc0f9", "#fff", "#fde293", "#5f6368"),
    _MapPalette("#f2efe9", "#d9d0c9", "#c8facc", "#aad3df", "#fff", "#f9b29c", "#333"),
    _MapPalette("#f6f4eb", "#ebe7da", "#b9e59a", "#8ddbf6", "#d9d9dc", "#a9adb5", "#555"),
    _MapPalette("#f5f3f3", "#e8e9ed", "#d3f8e2", "#90daee", "#cfd9e3", "#8ba5c1", "#48586a"),
    _MapPalette("#e9e9e9", "#dedede", "#d5dbd5", "#c4ccd2", "#fff", "#fff", "#777"),
    _MapPalette("#242f3e", "#2b3748", "#263c3f", "#17263c", "#46505f", "#746855", "#c3c9d1"),
    _MapPalette("#55603f", "#8a8375", "#35502c", "#1f3b4d", "#a5a39a", "#d8c690", "#fff"),
)
_WIREFRAME_PALETTE = _MapPalette(*map(mix_foreground, (7, 6, 9, 16, 22, 40, 80)))


def render_map(context: RenderContext, width: float, height: float, style: str = "") -> str:
    """Render a map with place names and pins. `width` and `height` are in CSS pixels."""
    rng = context.theme_rng
    palette = _WIREFRAME_PALETTE if context.is_wireframe else rng.choice(_PALETTES)
    pin_colour = "inherit" if context.is_wireframe else rng.choice(("#ea4335", "#1a73e8", "#f80"))
    markers = []
    # A full-screen map has no names under the status bar.
    for top in range(50 * (height > 300), int(height) - 50, _LABEL_CELL_HEIGHT_PX):
        for left in range(0, int(width) - 90, _LABEL_CELL_WIDTH_PX):
            name = context.words.generate_phrase(1, 2)
            pin = context.render_icon("place", context.sample_int(20, 32), f"color:{pin_colour};")
            marker = render_column(
                get_position_css(left + context.sample_int(0, 45), top + context.sample_int(0, 45))
                + f"align-items:center;max-width:105px;color:{palette.label};",
                context.keep_with_probability(0.3, pin),
                context.render_text(name, context.choose_option(0.7, 0.8, 0.9), kind=""),
            )
            markers.append(context.keep_with_probability(0.55, marker))
    drawing = _render_streets(rng, palette, max(width, height))
    svg = f'<svg style="{FILL}width:100%;height:100%">{drawing}</svg>'
    frame = f"{CLIP}height:{height:.0f}px;background:{palette.land};{style}"
    return render_stack(frame, svg, *markers, kind="map")


def _render_streets(rng: Random, palette: _MapPalette, size: float) -> str:
    """Return SVG for a rotated street grid, parks, water and roads that cover a square."""
    spacing, irregularity = rng.randint(28, 95), rng.choice((0.03, 0.12, 0.28))
    offsets = range(-int(size * 0.25), int(size * 1.25) + spacing, spacing)
    points = [
        [
            f"{x + rng.gauss(0, irregularity) * spacing:.0f} "
            f"{y + rng.gauss(0, irregularity) * spacing:.0f}"
            for x in offsets
        ]
        for y in offsets
    ]
    streets, fills = "", {palette.building: "", palette.park: ""}
    for row in range(len(offsets) - 1):
        for column in range(len(offsets) - 1):
            corner, right = points[row][column : column + 2]
            below, opposite = points[row + 1][column : column + 2]
            streets += "".join(f"M{corner}L{end}" for end in (right, below) if rng.random() < 0.85)
            if rng.random() < 0.4:
                colour = palette.park if rng.random() < 0.25 else palette.building
                fills[colour] += f"M{corner}L{right}L{opposite}L{below}z"

    def render_stroke(path: str, colour: str, width: float) -> str:
        return f'<path d="{path}" style="fill:none;stroke:{colour};stroke-width:{width:.1f}"/>'

    def sample_curve() -> str:
        x_values = (-0.3 * size, size / 3, size * 2 / 3, 1.3 * size)
        order = rng.choice((1, -1))
        coordinates = (v for x in x_values for v in (x, rng.uniform(0, size))[::order])
        return "M{:.0f} {:.0f}C{:.0f} {:.0f} {:.0f} {:.0f} {:.0f} {:.0f}".format(*coordinates)

    svg = "".join(f'<path d="{path}" style="fill:{colour}"/>' for colour, path in fills.items())
    svg += render_stroke(streets, palette.street, spacing * rng.uniform(0.05, 0.13))
    for _ in range(rng.randint(0, 2)):
        svg += render_stroke(sample_curve(), palette.water, rng.choice((12, 30, 60, 160)))
    for _ in range(rng.randint(1, 5)):
        svg += render_stroke(sample_curve(), palette.highway, rng.randint(5, 11))
    if rng.random() < 0.3:
        svg += render_stroke(sample_curve(), "var(--accent)", 6)
    return f'<g transform="rotate({rng.randrange(90)} {size / 2:.0f} {size / 2:.0f})">{svg}</g>'
