"""HTML building blocks for screens. `measure.js` extracts the labels from their attributes.

The builders share these parameters:

- `style`: a CSS declaration list.
- `children`: HTML of the child elements.
- `kind`: the element class to label the box with, or empty for no label.
- `covers`: how the box occludes earlier elements: `opaque` within its bounds, `scrim` everywhere.
- `states`: a flag for any of `STATES`. `interactive` defaults to whether `kind` is a control, and
  `disabled` also fades the element.
"""

from screenlens_services.core.kinds import CONTROL_KINDS

ACCENT = "var(--accent)"
ON_ACCENT = "var(--on-accent)"
SURFACE = "var(--surface)"
CENTRED = "align-items:center;justify-content:center;"
SPACE_BETWEEN = "justify-content:space-between;"
FILL = "position:absolute;inset:0;"
GROW = "flex:1 1 0;"
CLIP = "overflow:hidden;"
ROUND = "border-radius:999px;"
FULL_BLEED = "margin-inline:calc(-1*var(--margin,0px));"
"""Extends an element through a phone's side margins to the edges of the screen."""
SHADOW = "box-shadow:0 1px 4px #0005;"

_SYMBOL_PATHS = {
    "down": "M5 9l7 7 7-7",
    "up": "M5 15l7-7 7 7",
    "left": "M15 5l-7 7 7 7",
    "right": "M9 5l7 7-7 7",
    "caret-down": "M6 9h12l-6 7z",
    "caret-up": "M6 15h12l-6-7z",
    "up-down": "M7 9l5-5 5 5M7 15l5 5 5-5",
    "check": "M4 13l5 5L20 6",
    "cross": "M5 5l14 14M19 5L5 19",
    "plus": "M5 12h14M12 5v14",
    "minus": "M5 12h14",
    "play": "M8 5v14l11-7z",
    "pause": "M7 5h3v14H7zM14 5h3v14h-3z",
    "grip": "M21 11L11 21M21 17l-4 4",
    "star": "M12 2l2.9 6.8 7.1.6-5.4 4.8 1.6 7.3-6.2-3.9-6.2 3.9 1.6-7.3L2 9.4l7.1-.6z",
    "heart": "M12 21C-6 9 7-2 12 7c5-9 18 2 0 14z",
    "circle": "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0z",
    "square": "M5 5h14v14H5z",
    "restore": "M5 9h10v10H5zM9 9V5h10v10h-4",
    "back": "M18 4v16L5 12z",
    "signal": "M2 20h3v-5H2zM8 20h3v-9H8zM14 20h3V7h-3zM20 20h3V3h-3z",
    "wedge": "M3 21h18V3z",
    "wifi": "M12 21L1 8q11-8 22 0z",
    "battery": "M1 7h19v10H1zM22 10h1v4h-1z",
}


def mix_foreground(opacity_percent: int) -> str:
    """Return the text colour at `opacity_percent`, which suits any background."""
    return f"color-mix(in srgb,currentColor {opacity_percent}%,transparent)"


def mix_accent(opacity_percent: int) -> str:
    """Return the accent colour at `opacity_percent`."""
    return f"color-mix(in srgb,{ACCENT} {opacity_percent}%,transparent)"


def get_size_css(width: float, height: float | None = None) -> str:
    """Return CSS for a fixed size in CSS pixels. `height` defaults to `width`."""
    return f"flex:none;width:{width:.0f}px;height:{width if height is None else height:.0f}px;"


def render_row(style: str, *children: str, kind: str = "", covers: str = "", **states: bool) -> str:
    """Render `children` horizontally."""
    return _render_element("row", style, children, kind, covers, states)


def render_column(
    style: str, *children: str, kind: str = "", covers: str = "", **states: bool
) -> str:
    """Render `children` vertically."""
    return _render_element("column", style, children, kind, covers, states)


def render_stack(style: str, *children: str, kind: str = "", **states: bool) -> str:
    """Render a container in which absolutely positioned `children` overlap."""
    return _render_element("stack", style, children, kind, "", states)


def render_grid(column_count: int, style: str, *children: str, kind: str = "") -> str:
    """Render `children` in `column_count` columns of equal width."""
    tracks = f"grid-template-columns:repeat({column_count},minmax(0,1fr));"
    return _render_element("grid", tracks + style, children, kind, "", {})


def render_shape(style: str, kind: str = "") -> str:
    """Render a box without children."""
    return _render_element("row", style, (), kind, "", {})


def render_spacer() -> str:
    """Render an empty box that takes the remaining space of a row or column."""
    return render_shape(GROW)


def render_symbol(
    name: str, size: float, style: str = "", stroke_width: float = 2, filled: bool = False
) -> str:
    """Render the SVG symbol `name` as a part of a control, without an icon label."""
    fill = "currentColor" if filled or name.startswith("caret") else "none"
    return (
        f'<svg viewBox="0 0 24 24" style="{get_size_css(size)}{style}">'
        f'<path d="{_SYMBOL_PATHS[name]}" '
        f'fill="{fill}" stroke="currentColor" '
        f'stroke-width="{stroke_width}" stroke-linejoin="round"/>'
        "</svg>"
    )


def render_symbol_icon(name: str, size: float, style: str = "", stroke_width: float = 2) -> str:
    """Render the SVG symbol `name`, labelled as an icon."""
    return render_row(style, render_symbol(name, size, stroke_width=stroke_width), kind="icon")


def get_position_css(left: float, top: float) -> str:
    """Return CSS that places an element at an offset in CSS pixels from its containing block."""
    return f"position:absolute;left:{left:.0f}px;top:{top:.0f}px;"


def _render_element(
    layout: str,
    style: str,
    children: tuple[str, ...],
    kind: str,
    covers: str,
    states: dict[str, bool],
) -> str:
    flags = {"interactive": kind in CONTROL_KINDS} | states
    state_names = " ".join(name for name, is_set in flags.items() if is_set)
    attributes = {"kind": kind, "covers": covers, "states": state_names}
    labels = "".join(f' data-{name}="{value}"' for name, value in attributes.items() if value)
    style += "opacity:.4;" * flags.get("disabled", False)
    return f'<div class="{layout}"{labels} style="{style}">{"".join(children)}</div>'
