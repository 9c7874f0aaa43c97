"""A stylesheet in which views with equal declarations share a class."""

import re
from collections import Counter, defaultdict

from screenlens_services.generator.codegen.css.rules import (
    Declarations,
    build_box_declarations,
    build_font_declarations,
    mirror_declarations,
)
from screenlens_services.generator.codegen.identifiers import NameAllocator, make_slug
from screenlens_services.generator.codegen.ir import IrView
from screenlens_services.generator.codegen.layout.responsive import MIN_WIDTH_FRACTION
from screenlens_services.generator.writing_systems import HANGUL_PATTERN, Direction

_RESET_CSS = """\
* { box-sizing: border-box; min-width: 0; max-width: 100%; margin: 0; padding: 0; border: 0; }
body {
  font-family: Arial, Helvetica, Roboto, sans-serif;
  /* Any other font is scaled to take as much room as Arial. */
  font-size-adjust: ch-width 0.556;
  overflow-wrap: anywhere;
}
main { margin: 0 auto; }
h1, h2, h3, a, button, input, select, textarea, dialog {
  font: inherit;
  color: inherit;
  text-align: inherit;
  text-decoration: none;
  background: none;
}
button, a, select { cursor: pointer; }
dialog { position: static; width: auto; height: auto; }
select { appearance: none; }
img { object-fit: contain; }
li { list-style: none; }
li:not([class]) { display: contents; }
.row { display: flex; align-items: start; }
.column { display: flex; flex-direction: column; align-items: start; }
.grid { display: grid; }
.stack { display: grid; grid-template-columns: minmax(0, 1fr); place-items: start; }
.stack > * { grid-area: 1 / 1; }
"""
_CSS_BY_ROLE = {
    "entry": """\
/* A field's label lies on it until something is typed. */
.stack > .typed { width: 0; min-width: 100%; height: 0; min-height: 100%; resize: none; }
.typed:not(:placeholder-shown) + * { visibility: hidden; }
""",
    "switch": """\
[role="switch"] {
  appearance: none;
  border-radius: 999px;
  background: radial-gradient(circle closest-side, #fff 75%, #0000 80%) left / 55% 100% no-repeat;
  background-color: #9aa0a6;
}
[role="switch"]:checked { background-color: currentcolor; background-position: right; }
""",
}
_RTL_SWITCH_CSS = """\
[role="switch"] { background-position: right; }
[role="switch"]:checked { background-position: left; }
"""
_FONT_BY_SCRIPT = {
    "[\u0621-\u06d3]": '"Noto Sans Arabic UI", "Noto Sans Arabic"',
    "[\u05d0-\u05ea]": '"Noto Sans Hebrew"',
    "[\u0901-\u094d]": '"Noto Sans Devanagari"',
    "[\u0e01-\u0e4c]": '"Noto Sans Thai"',
}
"""The fonts whose metrics `glyph_table` has, by a pattern of their letters."""
_RESERVED_CLASS_NAMES = ("row", "column", "grid", "stack", "tight", "typed", "type")


class Stylesheet:
    """Assigns CSS classes to the views under `root`, and renders the classes that are used."""

    def __init__(self, root: IrView, direction: Direction) -> None:
        self._root, self._is_rtl = root, direction == "rtl"
        self._names = NameAllocator("-")
        self._blocks: dict[str, Declarations] = {}
        self._declarations = {root: build_box_declarations(root, None)} | {
            child: build_box_declarations(child, view)
            for view in root.walk()
            for child in view.children
        }
        blocks_by_prototype = defaultdict(list)
        for view, declarations in self._declarations.items():
            if view.prototype:
                blocks_by_prototype[view.prototype].append(declarations)
        self._shared_declarations = {
            prototype: _find_shared_declarations(blocks)
            for prototype, blocks in blocks_by_prototype.items()
        }

    def assign_classes(self, view: IrView) -> list[str]:
        """Register and return the class names of `view`.

        A view in a repeated item gets a class shared with its counterparts, and a variant class for
        its differences.
        """
        classes: list[str] = [view.flow] if view.children else []
        classes += ["tight"] * view.spacing.wraps
        declarations, stem = self._declarations[view], _get_class_stem(view, view is self._root)
        if view.prototype and (shared := self._shared_declarations[view.prototype]):
            classes.append(name := self.register_class(shared, stem))
            declarations = {
                key: value for key, value in declarations.items() if shared.get(key) != value
            }
            stem = f"{name}-variant"
        box_classes = [self.register_class(declarations, stem)] if declarations else []
        hints = view.children if view.role == "entry" else []
        typography = hints[0].typography if hints else view.typography
        return [
            *classes,
            *box_classes,
            *(
                [self.register_class(build_font_declarations(typography), "type")]
                if typography
                else []
            ),
        ]

    def register_class(self, declarations: Declarations, stem: str) -> str:
        """Return the name of the class with `declarations` and `stem`, creating it if new."""
        name = self._names.allocate_name((stem, *declarations.items()), stem)
        self._blocks[name] = mirror_declarations(declarations) if self._is_rtl else declarations
        return name

    def render_css(self) -> str:
        """Return the CSS of the reset, the registered classes and the media queries."""
        roles = {view.role for view in self._declarations}
        parts = [_RESET_CSS, *(css for role, css in _CSS_BY_ROLE.items() if role in roles)]
        parts += [_RTL_SWITCH_CSS * (self._is_rtl and "switch" in roles)]
        parts += [_render_script_css("".join(view.text for view in self._declarations)), "\n"]
        # Typography classes come first. The rest keep their order, so a variant follows its base.
        for name in sorted(self._blocks, key=lambda name: name.split("-")[0] != "type"):
            declarations = [f"{key}: {value};" for key, value in self._blocks[name].items()]
            line = f".{name} {{ {' '.join(declarations)} }}\n"
            parts.append(
                line if len(line) <= 100 else "\n  ".join([f".{name} {{", *declarations]) + "\n}\n"
            )
        width = self._root.box.width
        for max_width, name in ((width - 1, "tight"), (round(MIN_WIDTH_FRACTION * width), "row")):
            parts.append(
                f"\n@media (max-width: {max_width}px) {{ .{name} {{ flex-wrap: wrap; }} }}"
            )
        parts.append("\n")
        return "".join(parts)


def _render_script_css(text: str) -> str:
    """Return the rules that the scripts in `text` need. Latin text needs none."""
    css = "body { word-break: keep-all; }\n" if HANGUL_PATTERN.search(text) else ""
    if fonts := [font for pattern, font in _FONT_BY_SCRIPT.items() if re.search(pattern, text)]:
        # The width of a font's digits says nothing about that of these scripts' letters.
        families = ", ".join([*fonts, "Arial, Helvetica, Roboto, sans-serif"])
        css += f"body {{\n  font-family: {families};\n  font-size-adjust: none;\n}}\n"
    return css


def _find_shared_declarations(blocks: list[Declarations]) -> Declarations:
    """Return the commonest value of each property that all `blocks` have, if it occurs twice."""
    shared = {}
    for key in blocks[0]:
        if all(key in block for block in blocks):
            value, count = Counter(block[key] for block in blocks).most_common(1)[0]
            if count > 1:
                shared[key] = value
    return shared


def _get_class_stem(view: IrView, is_root: bool) -> str:
    if is_root:
        return "screen"
    if view.kind:
        stem = make_slug(view.kind, "-")
        return (
            f"{stem}-view"
            if stem.split("-")[0] in _RESERVED_CLASS_NAMES or stem.endswith("variant")
            else stem
        )
    if view.role != "box":
        return view.role
    if view.repeated or view.is_list:
        return "item" if view.repeated else "list"
    return "panel" if view.surface.is_painted else "group"
