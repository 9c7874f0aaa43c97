"""Converts an Android vector drawable to SVG. Path trimming is ignored."""

import math
import re
from xml.etree.ElementTree import Element, SubElement

from screenlens.common.errors import InvalidInput, LimitExceeded
from screenlens_services.imaging.svg_parser import MAX_DEPTH, SVG_NAMESPACE

_ANDROID_NAMESPACE = "{http://schemas.android.com/apk/res/android}"
_INLINE_ATTRIBUTE_TAG = "{http://schemas.android.com/aapt}attr"
_PLACEHOLDER_COLOURS = ("#555555", "#aaaaaa", "#3060d0", "#e0a020")
"""Substitutes for resource references, which only the app can resolve. They must be distinct."""
_NAMED_COLOURS = {"white": "#ffffff", "black": "#000000"}
_SPREAD_METHODS = {"repeat": "repeat", "mirror": "reflect"}
_GRADIENT_COORDINATES = {
    "linear": {"x1": "startX", "y1": "startY", "x2": "endX", "y2": "endY"},
    "radial": {"cx": "centerX", "cy": "centerY", "r": "gradientRadius"},
}
_STROKE_STYLES = {"stroke-linecap": "strokeLineCap", "stroke-linejoin": "strokeLineJoin"}


def convert_to_svg(vector: Element) -> Element:
    """Convert a parsed `<vector>` element to an `<svg>` element.

    Raises:
        InvalidInput: The viewport is missing, a value is malformed, or path data is a reference.
        LimitExceeded: Groups and clip paths are nested deeper than `MAX_DEPTH`.
    """
    viewport_width, viewport_height = (
        _parse_number(vector, "viewportWidth"),
        _parse_number(vector, "viewportHeight"),
    )
    if min(viewport_width, viewport_height) <= 0:
        raise InvalidInput("the vector drawable has no viewportWidth and viewportHeight")
    width, height = _parse_number(vector, "width"), _parse_number(vector, "height")
    if min(width, height) <= 0:
        width, height = viewport_width, viewport_height
    root = Element(
        SVG_NAMESPACE + "svg", width=str(width), height=str(height), preserveAspectRatio="none"
    )
    root.set("viewBox", f"0 0 {viewport_width} {viewport_height}")
    content = SubElement(root, SVG_NAMESPACE + "g", opacity=str(_parse_number(vector, "alpha", 1)))
    _DrawableConverter(root, vector).add_children(vector, content, 0)
    return root


class _DrawableConverter:
    def __init__(self, root: Element, vector: Element) -> None:
        self._definitions = SubElement(root, SVG_NAMESPACE + "defs")
        self._references: dict[str, str] = {}
        self._tint = None
        # The other tint modes blend with the original colours, so shapes remain distinguishable.
        if _get_attribute(vector, "tintMode") in ("", "src_in", "src_atop"):
            tint, opacity = self._resolve_colour(_get_attribute(vector, "tint"))
            self._tint = tint if opacity else None

    def add_children(self, source: Element, group: Element, depth: int) -> None:
        """Convert the children of the drawable's `source` and append them to the SVG `group`."""
        for child in source:
            if depth > MAX_DEPTH:
                raise LimitExceeded(
                    f"the vector drawable is nested over the limit of {MAX_DEPTH} deep"
                )
            if child.tag == SVG_NAMESPACE + "group":
                inner = SubElement(group, SVG_NAMESPACE + "g", transform=_build_transform(child))
                self.add_children(child, inner, depth + 1)
            elif child.tag == SVG_NAMESPACE + "path":
                self._add_path(child, group)
            elif child.tag == SVG_NAMESPACE + "clip-path":  # It clips what follows it in its group.
                clip, clip_url = self._add_definition("clipPath")
                SubElement(
                    clip,
                    SVG_NAMESPACE + "path",
                    {"d": _get_path_data(child), "clip-rule": _get_fill_rule(child)},
                )
                group, depth = (
                    SubElement(group, SVG_NAMESPACE + "g", {"clip-path": clip_url}),
                    depth + 1,
                )

    def _add_path(self, source: Element, group: Element) -> None:
        path = SubElement(
            group,
            SVG_NAMESPACE + "path",
            {"d": _get_path_data(source), "fill-rule": _get_fill_rule(source)},
        )
        for part in ("fill", "stroke"):
            paint, opacity = self._convert_paint(source, f"{part}Color")
            path.set(part, paint)
            path.set(f"{part}-opacity", str(opacity * _parse_number(source, f"{part}Alpha", 1)))
        path.set("stroke-width", str(_parse_number(source, "strokeWidth")))
        path.set("stroke-miterlimit", str(_parse_number(source, "strokeMiterLimit", 4)))
        for svg_name, android_name in _STROKE_STYLES.items():
            if style := _get_attribute(source, android_name):
                path.set(svg_name, style)

    def _convert_paint(self, path: Element, name: str) -> tuple[str, float]:
        for inline in path.iterfind(_INLINE_ATTRIBUTE_TAG):
            gradient = inline.find(SVG_NAMESPACE + "gradient")
            if gradient is not None and inline.get("name", "").endswith(name):
                return self._convert_gradient(gradient)
        return self._resolve_colour(_get_attribute(path, name))

    def _convert_gradient(self, source: Element) -> tuple[str, float]:
        stops = [
            (_parse_number(item, "offset"), _get_attribute(item, "color")) for item in source
        ] or [
            (offset, colour)
            for offset, name in ((0, "startColor"), (0.5, "centerColor"), (1, "endColor"))
            if (colour := _get_attribute(source, name))
        ]
        kind = _get_attribute(source, "type") or "linear"
        if kind not in _GRADIENT_COORDINATES:  # SVG has no sweep.
            return self._resolve_colour(stops[len(stops) // 2][1] if stops else "")
        gradient, gradient_url = self._add_definition(f"{kind}Gradient")
        gradient.set("gradientUnits", "userSpaceOnUse")
        gradient.set("spreadMethod", _SPREAD_METHODS.get(_get_attribute(source, "tileMode"), "pad"))
        for svg_name, android_name in _GRADIENT_COORDINATES[kind].items():
            gradient.set(svg_name, str(_parse_number(source, android_name)))
        for offset, value in stops:
            colour, opacity = self._resolve_colour(value)
            stop = {"offset": str(offset), "stop-color": colour, "stop-opacity": str(opacity)}
            SubElement(gradient, SVG_NAMESPACE + "stop", stop)
        return gradient_url, 1

    def _resolve_colour(self, value: str) -> tuple[str, float]:
        """Return an Android colour or colour reference as an SVG colour and an opacity."""
        name = value.rpartition("/")[2].lower()
        if value in ("", "@null") or name == "transparent":
            return "#000000", 0
        if re.fullmatch(r"#([0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})", name):
            digits = name[1:] if len(name) > 5 else "".join(digit * 2 for digit in name[1:])
            return self._tint or f"#{digits[-6:]}", int(digits[:-6] or "ff", 16) / 255
        if not value.startswith(("@", "?")):
            raise InvalidInput(f"the vector drawable's colour {value[:40]!r} cannot be read")
        placeholder = _NAMED_COLOURS.get(name) or self._references.setdefault(
            name, _PLACEHOLDER_COLOURS[len(self._references) % len(_PLACEHOLDER_COLOURS)]
        )
        return self._tint or placeholder, 1

    def _add_definition(self, tag: str) -> tuple[Element, str]:
        name = f"d{len(self._definitions)}"
        return SubElement(self._definitions, SVG_NAMESPACE + tag, id=name), f"url(#{name})"


def _get_attribute(element: Element, name: str) -> str:
    return element.get(_ANDROID_NAMESPACE + name, "").strip()


def _parse_number(element: Element, name: str, default: float = 0) -> float:
    """Parse an attribute, ignoring its unit. Return `default` if it is absent or a reference."""
    text = _get_attribute(element, name)
    if not text or text.startswith(("@", "?")):
        return default
    try:
        number = float(text.rstrip("dipxstnmf"))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InvalidInput(f"the vector drawable's {name}, {text[:40]!r}, is not a number")
    return number


def _get_path_data(path: Element) -> str:
    if (outline := _get_attribute(path, "pathData")).startswith(("@", "?")):
        raise InvalidInput(f"the vector drawable's path is in another file ({outline[:80]})")
    return outline


def _get_fill_rule(path: Element) -> str:
    return "evenodd" if _get_attribute(path, "fillType").lower() == "evenodd" else "nonzero"


def _build_transform(group: Element) -> str:
    """Return a group's SVG transform: scale and rotate about the pivot, then translate."""
    x, y = _parse_number(group, "pivotX"), _parse_number(group, "pivotY")
    offset_x, offset_y = _parse_number(group, "translateX"), _parse_number(group, "translateY")
    scale_x, scale_y = _parse_number(group, "scaleX", 1), _parse_number(group, "scaleY", 1)
    return (
        f"translate({x + offset_x} {y + offset_y}) rotate({_parse_number(group, 'rotation')}) "
        f"scale({scale_x} {scale_y}) translate({-x} {-y})"
    )
