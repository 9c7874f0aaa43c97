"""Evaluates a composable's arguments where they are literals or resource references."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from tree_sitter import Node

from screenlens.android.compose.known_composables import CLICK_MODIFIER
from screenlens.android.compose.kotlin_parser import KotlinCall, KotlinFile
from screenlens.android.drawables import DrawableResolver, RgbaColour, parse_colour
from screenlens.android.resources import ResourceTable
from screenlens.android.sources import ProjectFile

_RESOURCE = r"(?:[\w.]*\.)?\w*R\.(%s)\.(\w+)"
_RESOURCE_CALL = r"[\w.]*Resource\((?:id=)?" + _RESOURCE + r",?\)"
_PAINTER_WRAPPER = re.compile(r"(?:[\w.]*Resource|rememberVectorPainter)\((?:\w+=)?(.*?),?\)")
_CONSTANT = re.compile(r"[\w.]*[A-Z]\w*\.(?:[A-Z]\w*|drawable\.\w+)")
_NAMED_COLOURS = {
    "Black": "#000", "DarkGray": "#444", "Gray": "#888", "LightGray": "#ccc", "White": "#fff",
    "Red": "#f00", "Green": "#0f0", "Blue": "#00f", "Yellow": "#ff0", "Cyan": "#0ff",
    "Magenta": "#f0f", "Transparent": "#0000",
}  # fmt: skip
_STRETCH_MODIFIER = re.compile(
    r"weight|fill\w+|match\w+|minimum\w+|defaultMinSize|\w+In|aspectRatio|then"
)
_MAX_MODIFIERS = 100


@dataclass
class ComposeValueResolver:
    """Evaluates expressions in one Kotlin file."""

    source: ProjectFile
    file: KotlinFile
    resources: ResourceTable
    drawables: DrawableResolver
    palette: Mapping[str, str]
    """The project's `val Name = Color(0x...)` declarations, as #AARRGGBB by name."""
    variables: dict[str, Node] = field(default_factory=dict)
    """The initialiser of each variable declared so far in the current function."""

    def resolve_text(self, node: Node | None) -> str:
        """Return the text of a literal or `stringResource` call, or "" if it is dynamic."""
        if resource := re.fullmatch(_RESOURCE_CALL % "string", self.file.get_compact_text(node)):
            return self.resources.resolve_text(f"@string/{resource[2]}", self.source) or ""
        if node is None or node.type != "string_literal":
            return ""
        literal = self.file.get_text(node)[1:-1]
        if re.search(r"(?<!\\)\$[\w{]", literal):
            return ""
        return re.sub(r"\\(u[0-9a-fA-F]{4}|.)", _decode_escape, literal)

    def resolve_drawable(self, node: Node | None) -> str:
        """Return a drawable reference or a constant's name, or "" if it is chosen at run time."""
        text = self.file.get_compact_text(node)
        text = wrapped[1] if (wrapped := _PAINTER_WRAPPER.fullmatch(text)) else text
        if resource := re.fullmatch(_RESOURCE % "drawable|mipmap", text):
            return f"@{'android:' * text.startswith('android.R.')}{resource[1]}/{resource[2]}"
        return text if _CONSTANT.fullmatch(text) else ""

    def resolve_colour(self, node: Node | None, is_night: bool) -> RgbaColour | None:
        """Return the colour of an expression in day or night mode, or None if it is unknown."""
        text = self.file.get_compact_text(node)
        if resource := re.fullmatch(_RESOURCE_CALL % "color", text):
            return self.drawables.resolve_colour(f"@color/{resource[2]}", self.source, is_night)
        if digits := re.fullmatch(r"Color\((?:color=)?0x(\w{8})L?\)", text):
            return parse_colour(f"#{digits[1]}")
        if text.startswith("Color."):
            return parse_colour(_NAMED_COLOURS.get(text.removeprefix("Color."), ""))
        return parse_colour(self.palette.get(text, ""))

    def resolve_length(self, node: Node | None) -> float | None:
        """Return a length in dp or sp, or None if it is unknown."""
        text = self.file.get_compact_text(node)
        if resource := re.fullmatch(_RESOURCE_CALL % "dimen", text):
            return self.resources.resolve_dimension(f"@dimen/{resource[2]}", self.source)
        number = re.fullmatch(r"(\d{1,6}(?:\.\d+)?)f?\.[ds]p", text)
        return float(number[1]) if number else None

    def parse_modifiers(self, node: Node) -> list[KotlinCall] | None:
        """Return the calls of a modifier chain, outermost first, or None if `node` is not one."""
        chain: list[KotlinCall] = []
        for _ in range(_MAX_MODIFIERS):
            name = self.file.get_compact_text(node) if node.type == "identifier" else ""
            if (call := self.file.parse_call(node)) and call.receiver:
                chain.append(call)
                node = call.receiver
            elif name in self.variables and self.variables[name].end_byte <= node.start_byte:
                node = self.variables[name]
            else:
                return chain[::-1] if name.lower().endswith("modifier") else None
        return None

    def compute_target_size(self, modifiers: list[KotlinCall], dimension: str) -> float | None:
        """Return one dimension of the touch target in dp, or None if it is unknown.

        Padding that precedes the click modifier is outside the target.

        Args:
            modifiers: The modifier chain, outermost first.
            dimension: "width" or "height".
        """
        names = [call.name.removeprefix("required").lower() for call in modifiers]
        size_index = next(
            (index for index, name in enumerate(names) if name in ("size", dimension)), None
        )
        if size_index is None or any(_STRETCH_MODIFIER.fullmatch(call.name) for call in modifiers):
            return None
        call = modifiers[size_index]
        argument = (
            call.get_argument(1, "height") if dimension == "height" else call.named.get("width")
        )
        length = self.resolve_length(argument or call.get_argument(0, "size"))
        click_index = next(
            (
                index
                for index, modifier in enumerate(modifiers)
                if CLICK_MODIFIER.search(modifier.name)
            ),
            len(modifiers),
        )
        for modifier in modifiers[min(size_index, click_index) : max(size_index, click_index)]:
            padding = (
                self._compute_padding(modifier, dimension) if modifier.name == "padding" else 0
            )
            if length is None or padding is None:
                return None
            length += padding if click_index < size_index else -padding
        return length

    def _compute_padding(self, call: KotlinCall, dimension: str) -> float | None:
        """Return the total padding along `dimension` in dp, or None if it is unknown."""
        is_height = dimension == "height"
        sides = ("top", "bottom") if is_height else ("start", "end")
        if len(call.positional) > 2 or call.named.keys() & {"top", "bottom", "start", "end"}:
            nodes = [
                call.get_argument(2 * index + is_height, side) for index, side in enumerate(sides)
            ]
        elif len(call.positional) == 2 or call.named.keys() & {"horizontal", "vertical"}:
            nodes = 2 * [call.get_argument(is_height, "vertical" if is_height else "horizontal")]
        else:
            nodes = 2 * [call.get_argument(0, "all", "paddingValues")]
        lengths = [self.resolve_length(node) for node in nodes if node]
        return None if None in lengths else sum(filter(None, lengths))


def _decode_escape(match: re.Match[str]) -> str:
    if len(match[1]) > 1:
        return chr(int(match[1][1:], 16)).encode(errors="replace").decode()
    return " " if match[1] in "nrt" else match[1]
