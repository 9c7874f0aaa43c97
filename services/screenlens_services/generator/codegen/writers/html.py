"""The HTML target: a page of semantic HTML, laid out with flexbox and grid."""

from collections.abc import Iterator
from html import escape

from screenlens.common.kinds import KINDS
from screenlens_services.generator.codegen.css.rules import IMAGE_DIRECTORY
from screenlens_services.generator.codegen.css.stylesheet import Stylesheet
from screenlens_services.generator.codegen.ir import INDICATOR_ROLES, IrView, to_hex
from screenlens_services.generator.codegen.pipeline import CodegenPlan, build_plan
from screenlens_services.generator.codegen.roles import sanitize_text
from screenlens_services.generator.view_tree.node import ViewNode
from screenlens_services.generator.writing_systems import detect_language, detect_line_direction
from screenlens_services.imaging.pixels import Pixels

_TAG_BY_KIND = {
    "toolbar": "header",
    "tabs": "nav",
    "bottom_navigation": "nav",
    "drawer": "aside",
    "popup": "dialog",
    "card": "article",
    "container": "section",
    "window": "section",
}
_PAGE_TEMPLATE = """\
<!doctype html>
<html{attributes}>
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width={viewport}">
  <title>{title}</title>
  <link rel="stylesheet" href="style.css">
</head>
<body>
{body}
</body>
</html>
"""


def write(root: ViewNode, pixels: Pixels, style: str) -> dict[str, bytes]:
    """Return `index.html`, `style.css` and the images by path. See `codegen.write_code`."""
    plan = build_plan(root, pixels, style)
    renderer = _HtmlRenderer(plan)
    body = "\n".join(renderer.render_view(plan.root, None, 1))
    # A high-density screenshot's pixels are smaller than CSS pixels, so the page is scaled.
    viewport = plan.root.box.width if plan.unit > 1.2 else "device-width, initial-scale=1"
    attributes = f' lang="{plan.language}"' * bool(plan.language)
    attributes += ' dir="rtl"' * (plan.direction == "rtl")
    files = {
        "index.html": _PAGE_TEMPLATE.format(
            attributes=attributes, viewport=viewport, title=escape(renderer.title), body=body
        ),
        "style.css": renderer.stylesheet.render_css(),
    }
    image_files = {f"{IMAGE_DIRECTORY}/{name}": data for name, data in plan.images.items()}
    return {name: text.encode() for name, text in files.items()} | image_files


class _HtmlRenderer:
    """Renders IR as HTML, and registers the CSS classes that it uses in `stylesheet`."""

    def __init__(self, plan: CodegenPlan) -> None:
        root, self._plan = plan.root, plan
        self.stylesheet = Stylesheet(root, plan.direction)
        headings = [view for view in root.walk() if view.kind == "heading" and view.typography]
        headings.sort(key=lambda view: -_get_font_size(view))
        self.title = " ".join(headings[0].text.split()) if headings else "Screen"
        self._heading_tags = {
            view: "h2" if _get_font_size(view) >= 0.7 * _get_font_size(headings[0]) else "h3"
            for view in headings
        } | dict.fromkeys(headings[:1], "h1")
        self._radio_groups: dict[IrView | None, int] = {}

    def render_view(
        self,
        view: IrView,
        parent: IrView | None,
        depth: int,
        control_tag: str = "",
        parent_list: IrView | None = None,
    ) -> Iterator[str]:
        """Yield the lines of HTML for `view` and its descendants.

        Args:
            view: The view to render.
            parent: Its parent, or None for the root.
            depth: The indentation level.
            control_tag: The tag of the enclosing link, button or label, or "".
            parent_list: The nearest enclosing list, which groups its radio buttons.
        """
        indent = "  " * depth
        tag = self._choose_tag(view, control_tag) if parent else "main"
        if parent and parent.is_list and self._choose_tag(parent, control_tag) == "ul":
            if tag not in ("div", "article", "section"):
                lines = list(self._render_element(view, tag, depth + 1, control_tag, parent_list))
                yield from (
                    [f"{indent}<li>{lines[0].strip()}</li>"]
                    if len(lines) == 1
                    else [f"{indent}<li>", *lines, f"{indent}</li>"]
                )
                return
            tag = "li"
        yield from self._render_element(view, tag, depth, control_tag, parent_list)

    def _choose_tag(self, view: IrView, control_tag: str) -> str:
        if view.role == "picture":
            return "img"
        if view.role in (*INDICATOR_ROLES, "slider"):
            return "input"
        if view.role == "select":
            return "select"
        if view.role == "entry":
            return "input" if not view.children else "span" if control_tag else "label"
        if control_tag:
            return "span"
        if view.kind == "link":
            return "a"
        if view.role == "text":
            return self._heading_tags.get(view, "p")
        if view.role == "box":
            is_plain_list = view.is_list and view.kind in ("", "list", "container")
            return "ul" if is_plain_list else _TAG_BY_KIND.get(view.kind, "div")
        if view.role == "button":
            # HTML does not allow a control inside a button.
            input_roles = ("field", "choice", "slider")
            return (
                "div"
                if any(descendant.role in input_roles for descendant in view.walk())
                else "button"
            )
        return "hr" if view.role == "divider" else "label"

    def _render_element(
        self, view: IrView, tag: str, depth: int, control_tag: str, parent_list: IrView | None
    ) -> Iterator[str]:
        indent = "  " * depth
        attributes = self._iter_attributes(view, tag, parent_list)
        start_tag = f"{indent}<{tag}{''.join(f' {attribute}' for attribute in attributes)}>"
        if tag in ("img", "input", "hr"):
            yield start_tag
        elif tag == "select":
            yield f"{start_tag}<option>{escape(view.text)}</option></select>"
        elif not view.children:
            yield f"{start_tag}{self._render_text(view, control_tag)}</{tag}>"
        else:
            yield start_tag
            if view.role == "entry":
                input_template = "<textarea {}></textarea>" if view.is_text_area else "<input {}>"
                disabled = " disabled" * view.has_state("disabled")
                yield f"{indent}  " + input_template.format(
                    f'class="typed" placeholder=" "{disabled}'
                )
            control_tag = control_tag or (tag if tag in ("a", "button", "label") else "")
            parent_list = view if view.is_list else parent_list
            for child in view.children:
                yield from self.render_view(child, view, depth + 1, control_tag, parent_list)
            yield f"{indent}</{tag}>"

    def _iter_attributes(self, view: IrView, tag: str, parent_list: IrView | None) -> Iterator[str]:
        if classes := self.stylesheet.assign_classes(view):
            yield f'class="{" ".join(classes)}"'
        if view.kind and view.kind not in KINDS:
            yield f'data-kind="{escape(" ".join(sanitize_text(view.kind).split()))}"'
        if view.surface.image and tag == "img":
            path = f"{IMAGE_DIRECTORY}/{view.surface.image.file_name}"
            yield f'src="{path}" alt="{escape(view.text)}"'
        elif view.role == "slider":
            yield f'type="range" value="{round(100 * view.value)}"'
        elif view.role == "radio":
            group_number = self._radio_groups.setdefault(parent_list, len(self._radio_groups) + 1)
            yield f'type="radio" name="choice-{group_number}"'
        elif view.role in INDICATOR_ROLES:
            yield 'type="checkbox" role="switch"' if view.role == "switch" else 'type="checkbox"'
        elif tag in ("a", "button", "dialog"):
            yield {"a": 'href="#"', "button": 'type="button"', "dialog": "open"}[tag]
        if view.role in INDICATOR_ROLES and view.value:
            yield "checked"
        yield from _iter_state_attributes(view, tag)

    def _render_text(self, view: IrView, control_tag: str) -> str:
        parts = []
        for words, link in view.split_text_runs():
            markup = escape(words, quote=False).replace("\n", "<br>")
            if link and not control_tag and view.kind != "link":
                colour = {"color": to_hex(link.colour)} if link.colour else {}
                name = self.stylesheet.register_class(
                    colour or {"text-decoration": "underline"}, "inline-link"
                )
                markup = f'<a class="{name}" href="#">{markup}</a>'
            parts.append(markup)
        return self._isolate_text(view.text, "".join(parts))

    def _isolate_text(self, text: str, markup: str) -> str:
        """Wrap `markup` if the direction or language of `text` differs from the page's.

        The wrapper is inline, so that the text keeps the page's alignment.
        """
        attributes = ""
        if (language := detect_language(text)) not in ("", self._plan.language):
            attributes += f' lang="{language}"'
        if (direction := detect_line_direction(text, self._plan.direction)) != self._plan.direction:
            attributes += f' dir="{direction}"'
        return f"<span{attributes}>{markup}</span>" if attributes and text else markup


def _iter_state_attributes(view: IrView, tag: str) -> Iterator[str]:
    is_toggle_button = tag == "button" and view.kind == "chip"
    if view.has_state("selected"):
        yield 'aria-pressed="true"' if is_toggle_button else 'aria-current="true"'
    elif tag == "button" and view.has_state("checked"):
        yield 'aria-pressed="true"'
    if view.has_state("disabled"):
        if tag in ("button", "input", "select"):
            yield "disabled"
        elif tag == "a":
            yield 'aria-disabled="true"'


def _get_font_size(view: IrView) -> float:
    return view.typography.size if view.typography else 0
