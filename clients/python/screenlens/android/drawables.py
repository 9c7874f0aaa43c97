"""Resolves drawable references, through selectors and other wrappers, to images or colours."""

import re
from dataclasses import dataclass, replace
from xml.sax.saxutils import quoteattr

from screenlens.android.resources import ResourceEntry, ResourceTable
from screenlens.android.sources import ProjectFile, UnscannedSources
from screenlens.android.xml.parser import NAMESPACES, XmlElement, parse_xml

RgbaColour = tuple[float, float, float, float]
"""Red, green and blue in [0, 255], and alpha in [0, 1]."""

_NAMED_COLOURS = {"white": "#fff", "black": "#000", "transparent": "#0000", "darker_gray": "#aaa"}
_TOGGLE_STATES = ("android:state_checked", "android:state_activated", "android:state_selected")
_SELECTOR_TAGS = ("selector", "animated-selector")
_NAMESPACE_DECLARATIONS = "".join(f' xmlns:{prefix}="{uri}"' for prefix, uri in NAMESPACES.items())
_MAX_WRAPPER_DEPTH = 20


@dataclass(frozen=True)
class ResolvedDrawable:
    """The result of resolving a drawable reference.

    Attributes:
        file: The bitmap, or the XML file that contains `vector`.
        vector: The `<vector>` element, if the image is a vector drawable.
        is_colour_or_shape: Whether it is a colour or a shape, and not an image.
        is_variable: Whether the image depends on the view's state or level.
        unresolved_reference: The reference that could not be resolved, if any.
    """

    file: ProjectFile | None = None
    vector: XmlElement | None = None
    is_colour_or_shape: bool = False
    is_variable: bool = False
    unresolved_reference: str = ""


class DrawableResolver:
    """Resolves and reads drawables, and records unreadable files in `unscanned`."""

    def __init__(self, resources: ResourceTable, unscanned: UnscannedSources) -> None:
        self._resources = resources
        self._unscanned = unscanned
        self._roots: dict[ProjectFile, XmlElement | None] = {}
        self._drawables: dict[ProjectFile, ResolvedDrawable] = {}

    def resolve_drawable(self, value: str, origin: ProjectFile, depth: int = 0) -> ResolvedDrawable:
        """Resolve an attribute value to the drawable that it shows by default.

        Args:
            value: A resource reference, a theme attribute or a colour.
            origin: The file that contains `value`.
            depth: Number of wrappers followed so far.
        """
        resolved = self._resources.resolve_value(value, origin)
        if isinstance(resolved, str) and (
            theme_values := [*filter(None, self._resources.resolve_theme_attribute(resolved))]
        ):
            # Themes change an icon's colour and not its meaning, so the first is sufficient.
            resolved = self._resources.resolve_value(theme_values[0], origin)
        if isinstance(resolved, str):
            is_colour = (
                resolved in ("", "@null") or resolved.startswith("#") or "color/" in resolved
            )
            return ResolvedDrawable(
                is_colour_or_shape=is_colour, unresolved_reference="" if is_colour else resolved
            )
        file = resolved.source
        if file.path.suffix.lower() != ".xml":
            return ResolvedDrawable(file)
        if file not in self._drawables:
            # This placeholder is the result if the wrapper refers to itself.
            self._drawables[file] = ResolvedDrawable(unresolved_reference=value)
            if depth < _MAX_WRAPPER_DEPTH and (root := self._load_root(file)):
                self._drawables[file] = self._unwrap_drawable(root, file, depth + 1)
        return self._drawables[file]

    def read_image_bytes(self, drawable: ResolvedDrawable) -> bytes:
        """Return the encoded image, or b"" if there is none or it cannot be read.

        A vector drawable's resource references are inlined, because a server cannot resolve them.
        """
        if drawable.file and drawable.vector:
            return self._serialize_element(
                drawable.vector, drawable.file, _NAMESPACE_DECLARATIONS
            ).encode()
        if drawable.file:
            with self._unscanned.record_errors(drawable.file):
                return drawable.file.read_content()
        return b""

    def resolve_colour(
        self, value: str, origin: ProjectFile, is_night: bool, depth: int = 0
    ) -> RgbaColour | None:
        """Resolve a colour, a state list's default item, or a shape's solid fill.

        Args:
            value: A colour literal, a resource reference or a theme attribute.
            origin: The file that contains `value`.
            is_night: Whether to prefer `-night` resources.
            depth: Number of wrappers followed so far.

        Returns:
            None if `value` does not resolve to a single colour.
        """
        resolved = self._resources.resolve_value(value, origin, is_night)
        if not isinstance(resolved, ResourceEntry):
            return parse_colour(
                _NAMED_COLOURS.get(resolved.removeprefix("@android:color/"), resolved)
            )
        root = self._load_root(resolved.source) if resolved.source.path.suffix == ".xml" else None
        if root is None or depth > _MAX_WRAPPER_DEPTH:
            return None
        fills = [child for child in root.children if child.tag in ("solid", "gradient")]
        item = _find_default_item(root) if root.tag == "selector" else None
        if root.tag == "shape" and [fill.tag for fill in fills] == ["solid"]:
            item = fills[0]
        attributes = item.attributes if item else {}
        inner_value = attributes.get("android:color") or attributes.get("android:drawable", "")
        colour = self.resolve_colour(inner_value, origin, is_night, depth + 1)
        alpha = self._resources.resolve_value(
            attributes.get("android:alpha", "1"), origin, is_night
        )
        if colour is None or not re.fullmatch(r"1(\.0*)?|0?\.\d+|0", str(alpha)):
            return None
        return (*colour[:3], colour[3] * float(str(alpha)))

    def _load_root(self, file: ProjectFile) -> XmlElement | None:
        if file not in self._roots:
            self._roots[file] = None
            with self._unscanned.record_errors(file):
                self._roots[file] = parse_xml(file.read_content()).root
        return self._roots[file]

    def _unwrap_drawable(
        self, element: XmlElement, file: ProjectFile, depth: int
    ) -> ResolvedDrawable:
        """Return a selector's default item, or the topmost image of any other wrapper."""
        attributes = element.attributes
        if element.tag == "vector":
            return ResolvedDrawable(file, element)
        if depth > _MAX_WRAPPER_DEPTH:
            return ResolvedDrawable(unresolved_reference=f"@{file.kind}/{file.name}")
        if inner_value := attributes.get("android:drawable") or attributes.get("android:src"):
            return self.resolve_drawable(inner_value, file, depth)
        layers = {
            child: self._unwrap_drawable(child, file, depth + 1)
            for child in element.children
            if not child.attributes.get("android:id", "").endswith("id/mask")
            and child.tag not in ("transition", "background", "monochrome", "target")
        }
        images = [layer for layer in layers.values() if not layer.is_colour_or_shape]
        if element.tag in _SELECTOR_TAGS and (default_item := _find_default_item(element)):
            toggled_layers = (
                layers[child] for child in layers if child.attributes.keys() & _TOGGLE_STATES
            )
            varies = bool(images) and any(layer != layers[default_item] for layer in toggled_layers)
            return replace(
                layers[default_item], is_variable=varies or layers[default_item].is_variable
            )
        if not images:
            return ResolvedDrawable(is_colour_or_shape=True)
        has_multiple_images = element.tag in ("level-list", "transition") and len(set(images)) > 1
        return replace(images[-1], is_variable=has_multiple_images or images[-1].is_variable)

    def _serialize_element(
        self, element: XmlElement, file: ProjectFile, declarations: str = ""
    ) -> str:
        attributes = ""
        for name, value in element.attributes.items():
            if not name.startswith("other:"):
                resolved = (
                    self._resources.resolve_value(value, file) if value.startswith("@") else value
                )
                attributes += (
                    f" {name}={quoteattr(resolved if isinstance(resolved, str) else value)}"
                )
        children = "".join(self._serialize_element(child, file) for child in element.children)
        return f"<{element.tag}{declarations}{attributes}>{children}</{element.tag}>"


def parse_colour(value: str) -> RgbaColour | None:
    """Parse #RGB, #ARGB, #RRGGBB or #AARRGGBB. Return None for any other value."""
    if not re.fullmatch(r"#([0-9a-fA-F]{3,4}|[0-9a-fA-F]{6}|[0-9a-fA-F]{8})", value):
        return None
    digits = value[1:] if len(value) > 5 else "".join(2 * digit for digit in value[1:])
    alpha, red, green, blue = bytes.fromhex(digits.rjust(8, "f"))
    return red, green, blue, alpha / 255


def composite_colours(
    foreground: RgbaColour | None, background: RgbaColour | None
) -> RgbaColour | None:
    """Composite `foreground` over an opaque `background`.

    None stands for an unknown colour, in the arguments and in the result.
    """
    if foreground is None or foreground[3] == 1:
        return foreground
    if background is None:
        return None
    red, green, blue = (
        foreground[channel] * foreground[3] + background[channel] * (1 - foreground[3])
        for channel in range(3)
    )
    return red, green, blue, 1


def _find_default_item(selector: XmlElement) -> XmlElement | None:
    """Return the item for an enabled view in no other state. Android uses the first match."""
    items = [
        child
        for child in selector.children
        if child.tag == "item" and not child.attributes.get("android:id", "").endswith("id/mask")
    ]
    for item in items:
        states = ((name, value) for name, value in item.attributes.items() if ":state_" in name)
        if all((value == "true") == name.endswith("_enabled") for name, value in states):
            return item
    return items[-1] if items else None
