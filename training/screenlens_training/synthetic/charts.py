"""HTML for charts. Axis labels get text lines but no element labels."""

import math
from itertools import accumulate, pairwise
from random import Random

from screenlens_training.synthetic.illustrations import render_stroked_path, render_svg
from screenlens_training.synthetic.markup import (
    ACCENT,
    GROW,
    SPACE_BETWEEN,
    get_size_css,
    mix_foreground,
    render_column,
    render_row,
    render_stack,
)
from screenlens_training.synthetic.render_context import MUTED, RenderContext


def render_chart(context: RenderContext, height: float) -> str:
    """Render a bar, line, area, pie or ring chart that is `height` CSS pixels high."""
    rng = context.theme_rng
    hue = rng.randrange(360)
    colours = [ACCENT] + [
        mix_foreground(15 * i) if context.is_wireframe else f"hsl({hue + 67 * i} 65% 56%)"
        for i in range(1, 6)
    ]
    if context.sample_bool(0.25):
        pie = render_svg(_render_pie(rng, colours), "xMidYMid")
        return render_stack(f"{get_size_css(height)}align-self:center;", pie, kind="chart")
    render_series = rng.choice((_render_bars, _render_lines))
    grid = render_stroked_path("M0 0V100H100M0 1H100M0 33H100M0 66H100", mix_foreground(18), 1)
    series = render_series(rng, colours[: rng.choice((1, 1, 2, 3))])
    plot = render_stack(GROW, render_svg(grid * (rng.random() < 0.8) + series, "none"))
    step, has_axes = context.choose_option(5, 10, 25, 200), context.sample_bool(0.7)
    x_labels = context.choose_option(
        context.words.lists["weekday"], context.words.lists["month"][:6]
    )

    def render_label(text: str) -> str:
        return context.render_text(text, 0.72, MUTED, kind="") * has_axes

    y_axis = render_column(SPACE_BETWEEN, *(render_label(str(step * i)) for i in (3, 2, 1, 0)))
    x_axis = render_row(
        "justify-content:space-around;padding-left:20px;",
        *(render_label(label[:3]) for label in x_labels),
    )
    return render_column(
        f"height:{height:.0f}px;gap:4px;direction:ltr;",
        render_row(f"{GROW}align-items:stretch;gap:{6 * has_axes}px;", y_axis, plot),
        x_axis,
        kind="chart",
    )


def _render_bars(rng: Random, colours: list[str]) -> str:
    count, is_horizontal = rng.randint(5, 14), rng.random() < 0.2
    step = 100 / count
    thickness = step * rng.uniform(0.4, 0.8) / len(colours)
    svg = ""
    for series_index, colour in enumerate(colours):
        offsets = ((i + 0.15) * step + series_index * thickness for i in range(count))
        path = "".join(
            f"M0 {offset:.1f}H{rng.randint(10, 95)}v{thickness:.1f}H0z"
            if is_horizontal
            else f"M{offset:.1f} 100V{rng.randint(5, 85)}h{thickness:.1f}V100z"
            for offset in offsets
        )
        svg += f'<path d="{path}" style="fill:{colour}"/>'
    return svg


def _render_lines(rng: Random, colours: list[str]) -> str:
    count, area_opacity = rng.choice((7, 12, 24, 60)), rng.choice((0, 0.2))
    svg = ""
    for colour in colours:
        values = accumulate(rng.gauss(0, 45 / math.sqrt(count)) for _ in range(count))
        path = "L".join(
            f"{i * 100 / (count - 1):.1f} {50 + 45 * math.tanh(value / 45):.1f}"
            for i, value in enumerate(values)
        )
        svg += f'<path d="M{path}V100H0z" style="fill:{colour}" opacity="{area_opacity}"/>'
        svg += render_stroked_path(f"M{path}", colour, 2)
    return svg


def _render_pie(rng: Random, colours: list[str]) -> str:
    thickness = rng.choice((10, 16, 24, 50))
    bounds = [0, *sorted(rng.sample(range(8, 95, 6), rng.randint(1, 5))), 100]
    return "".join(
        f'<circle cx="50" cy="50" r="{50 - thickness / 2}" pathLength="100" '
        f'style="fill:none;stroke:{colour};stroke-width:{thickness};'
        f'stroke-dasharray:0 {start} {end - start} 100"/>'
        for colour, (start, end) in zip(colours, pairwise(bounds), strict=False)
    )
