"""Kotlin formatting, imports and helper composables for the Compose target.

Text from a screenshot never reaches this module: it is stored in string resources.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from screenlens_services.generator.codegen.identifiers import NameAllocator

Lines = list[str]

_IMPORTS = {
    "foundation": (
        "BorderStroke Image background border clickable rememberScrollState verticalScroll"
    ),
    "foundation.layout": (
        "Arrangement Box Column PaddingValues Row Spacer fillMaxSize fillMaxWidth height heightIn "
        "padding width"
    ),
    "foundation.selection": "selectable",
    "foundation.shape": "RoundedCornerShape",
    "foundation.text": "BasicTextField",
    "material3": (
        "Button ButtonDefaults Checkbox CheckboxDefaults DropdownMenu DropdownMenuItem RadioButton "
        "RadioButtonDefaults Slider SliderDefaults Switch SwitchDefaults Text"
    ),
    "runtime": "Composable CompositionLocalProvider mutableStateOf remember",
    "ui": "Alignment Modifier",
    "ui.draw": "clip drawBehind paint",
    "ui.geometry": "Offset Size",
    "ui.graphics": "Color",
    "ui.layout": "ContentScale layout",
    "ui.platform": "LocalLayoutDirection",
    "ui.res": "colorResource painterResource stringResource",
    "ui.text": "SpanStyle TextStyle buildAnnotatedString withStyle",
    "ui.text.font": "FontWeight",
    "ui.text.style": "TextAlign TextDecoration TextDirection",
    "ui.unit": "Dp LayoutDirection TextUnit dp sp",
}
_HELPER_SOURCES = {
    "Entry": """@Composable
private fun Entry(
    hint: String,
    style: TextStyle,
    singleLine: Boolean,
    modifier: Modifier,
    enabled: Boolean = true,
) {
    var typed by remember { mutableStateOf("") }
    BasicTextField(
        typed, { typed = it }, modifier, enabled, textStyle = style, singleLine = singleLine
    ) {
        Box {
            if (typed.isEmpty()) Text(hint, style = style)
            it()
        }
    }
}""",
    "Select": """@Composable
private fun Select(text: String, style: TextStyle, modifier: Modifier, enabled: Boolean = true) {
    var expanded by remember { mutableStateOf(false) }
    Box(modifier.clickable(enabled) { expanded = true }) {
        Text(text, style = style)
        DropdownMenu(expanded, onDismissRequest = { expanded = false }) {
            DropdownMenuItem(text = { Text(text) }, onClick = { expanded = false })
        }
    }
}""",
    "Check": """@Composable
private fun Check(initial: Boolean, accent: Color, modifier: Modifier, enabled: Boolean = true) {
    var checked by remember { mutableStateOf(initial) }
    val colors = CheckboxDefaults.colors(checkedColor = accent)
    Checkbox(checked, { checked = it }, modifier, enabled = enabled, colors = colors)
}""",
    "Toggle": """@Composable
private fun Toggle(initial: Boolean, accent: Color, modifier: Modifier, enabled: Boolean = true) {
    var checked by remember { mutableStateOf(initial) }
    val colors = SwitchDefaults.colors(checkedTrackColor = accent)
    Switch(checked, { checked = it }, modifier, enabled = enabled, colors = colors)
}""",
    "Level": """@Composable
private fun Level(initial: Float, accent: Color, modifier: Modifier, enabled: Boolean = true) {
    var level by remember { mutableStateOf(initial) }
    val colors = SliderDefaults.colors(thumbColor = accent, activeTrackColor = accent)
    Slider(level, { level = it }, modifier, enabled = enabled, colors = colors)
}""",
    "underline": """private fun Modifier.underline(thickness: Dp, color: Color) = drawBehind {
    val pixels = thickness.toPx()
    drawRect(color, Offset(0f, size.height - pixels), Size(size.width, pixels))
}""",
    "overlap": """// Reaches over its neighbours, which padding cannot.
private fun Modifier.overlap(start: Dp = 0.dp, top: Dp = 0.dp, end: Dp = 0.dp, bottom: Dp = 0.dp) =
    layout { measurable, constraints ->
        val content = measurable.measure(constraints)
        val across = content.width - (start + end).roundToPx()
        val down = content.height - (top + bottom).roundToPx()
        layout(maxOf(across, 0), maxOf(down, 0)) {
            content.placeRelative(-start.roundToPx(), -top.roundToPx())
        }
    }""",
}
_LITERAL_PATTERN = re.compile(r"(R\.\w+\.\w+|\b[\d.]+\.[ds]p\b|\btrue\b|\bfalse\b)")
_PARAMETER_BY_LITERAL = {
    "R.string": ("text", "Int"),
    "R.drawable": ("picture", "Int"),
    "R.color": ("color", "Int"),
    ".dp": ("", "Dp"),
    ".sp": ("", "TextUnit"),
}
_BOOLEAN_PARAMETER = ("checked", "Boolean")
_PARAMETER_NAME_OVERRIDES = {
    "spacedBy": "gap",
    "min": "minHeight",
    "RoundedCornerShape": "radius",
} | dict.fromkeys(("border", "BorderStroke", "underline"), "thickness")
_MAX_PARAMETERS = 8


def indent_lines(lines: Iterable[str]) -> Lines:
    """Indent each line by one level."""
    return [f"    {line}" for line in lines]


def render_call(name: str, arguments: Sequence[str | Lines], body: Lines | None = None) -> Lines:
    """Format a function call, with one argument on each line if it is long.

    Args:
        name: The function's name.
        arguments: Each argument, as one line or several. Empty ones are omitted.
        body: The lines of a trailing lambda, if there is one.
    """
    parts = [
        [argument] if isinstance(argument, str) else argument for argument in arguments if argument
    ]
    lines = [f"{name}({', '.join(part[0] for part in parts)})" if parts or not body else name]
    if len(lines[0]) > 80 or any(len(part) > 1 for part in parts):
        argument_lines = [line for part in parts for line in (*part[:-1], f"{part[-1]},")]
        lines = [f"{name}(", *indent_lines(argument_lines), ")"]
    return [*lines[:-1], f"{lines[-1]} {{", *indent_lines(body), "}"] if body else lines


def render_chain(receiver: str, calls: Sequence[str]) -> Lines:
    """Format `receiver.call1.call2`, with one call on each line if it is long."""
    line = ".".join([receiver, *calls])
    return [line] if len(line) <= 80 else [receiver, *indent_lines(f".{call}" for call in calls)]


class SharedComposables:
    """Composable functions extracted from list items that differ only in a few literals.

    Attributes:
        sources: Each function's name, by the source of its parameter list and body.
    """

    def __init__(self) -> None:
        self.sources: dict[str, str] = {}

    def extract_composables(self, bodies: Sequence[Lines]) -> dict[int, tuple[str, list[str]]]:
        """Extract a function for each set of `bodies` that differ only in their literals.

        Returns:
            The function's name and the call's arguments, by the index of each replaced body.
        """
        members_by_template = defaultdict(list)
        for body_index, body in enumerate(bodies):
            pieces = _LITERAL_PATTERN.split("\n".join(indent_lines(body)))
            members_by_template[tuple(pieces[::2])].append((body_index, pieces[1::2]))
        calls = {}
        for template, members in members_by_template.items():
            columns = list(zip(*(values for _, values in members), strict=True))
            varying = [column for column in dict.fromkeys(columns) if len(set(column)) > 1]
            if len(members) < 2 or len(varying) > _MAX_PARAMETERS:
                continue
            preceding_code = dict(zip(columns, template, strict=False))
            uses = [(column[0], preceding_code[column]) for column in varying]
            parameters = dict(zip(varying, _build_parameters(uses), strict=True))
            values = [
                parameters[column][0] if column in parameters else column[0] for column in columns
            ]
            body_text = "".join(a + b for a, b in zip(template, [*values, ""], strict=True))
            signature = [
                *(": ".join(parameter) for parameter in parameters.values()),
                "modifier: Modifier",
            ]
            source = f"({', '.join(signature)}) {{\n{body_text}\n}}"
            name = self.sources.setdefault(source, f"Item{len(self.sources) + 1}")
            for member_index, (body_index, _) in enumerate(members):
                calls[body_index] = (
                    name,
                    [
                        f"{parameter[0]} = {column[member_index]}"
                        for column, parameter in parameters.items()
                    ],
                )
        return calls


def render_source_file(screen_body: Lines, composables: SharedComposables) -> str:
    """Return `Screen.kt`, with only the imports and the helper composables that it uses."""
    parts = ["\n".join(["@Composable", "fun Screen(modifier: Modifier = Modifier) {"])]
    parts[0] += "\n" + "\n".join([*indent_lines(screen_body), "}"])
    parts += [
        f"@Composable\nprivate fun {name}{source}" for source, name in composables.sources.items()
    ]
    called = set(re.findall(r"(\w+)\(", "\n".join(parts)))
    body = "\n\n".join(
        [*parts, *(text for name, text in _HELPER_SOURCES.items() if name in called)]
    )
    words = set(re.findall(r"\w+", body))
    imports = [
        f"{package}.{name}"
        for package, names in _IMPORTS.items()
        for name in names.split()
        if name in words
    ]
    imports += ["runtime.getValue", "runtime.setValue"] * ("remember" in words)
    imports += ["ui.semantics.selected", "ui.semantics.semantics"] * ("semantics" in words)
    import_lines = "".join(f"import androidx.compose.{name}\n" for name in sorted(imports))
    return f"package com.example.screen\n\n{import_lines}\n{body}\n"


def _build_parameters(uses: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Return a parameter's name and type for each (literal, preceding code) pair."""
    parameters, names = [], NameAllocator("")
    for index, (value, preceding_code) in enumerate(uses):
        name, type_ = next(
            (parameter for marker, parameter in _PARAMETER_BY_LITERAL.items() if marker in value),
            _BOOLEAN_PARAMETER,
        )
        word = re.findall(r"\w+", f"size {preceding_code}")[-1]
        parameters.append(
            (names.allocate_name(index, name or _PARAMETER_NAME_OVERRIDES.get(word, word)), type_)
        )
    return parameters
