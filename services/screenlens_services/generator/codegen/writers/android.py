"""The Android XML target: a layout of framework widgets, with its resources."""

from collections.abc import Iterator

from screenlens.common.android_strings import escape_string
from screenlens_services.core.boxes import X_AXIS, Y_AXIS, Insets, PixelBox
from screenlens_services.generator.codegen import font_metrics
from screenlens_services.generator.codegen.android.layout_params import (
    can_grow,
    find_button_label,
    get_hint_view,
    get_padding,
    get_size,
    iter_child_margins,
)
from screenlens_services.generator.codegen.android.resources import (
    ANDROID_NAMESPACE,
    XML_DECLARATION,
    AndroidResources,
)
from screenlens_services.generator.codegen.identifiers import NameAllocator, make_slug
from screenlens_services.generator.codegen.ir import INDICATOR_ROLES, IrView, to_hex
from screenlens_services.generator.codegen.pipeline import build_plan
from screenlens_services.generator.view_tree.node import ViewNode
from screenlens_services.generator.writing_systems import Direction, detect_line_direction
from screenlens_services.imaging.pixels import Pixels

Attributes = dict[str, str]

_WIDGET_BY_ROLE = {
    "text": "TextView",
    "picture": "ImageView",
    "entry": "EditText",
    "select": "Spinner",
    "checkbox": "CheckBox",
    "radio": "RadioButton",
    "switch": "Switch",
    "slider": "SeekBar",
}
_LAYOUT_BY_FLOW = {"stack": "FrameLayout", "grid": "GridLayout"}
_TEXT_ALIGNMENTS = {"start": "viewStart", "center": "center", "end": "viewEnd"}
_INDICATOR_SIZE_DP = 32
"""The framework draws an indicator at the centre of a square with this side."""


def write(root: ViewNode, pixels: Pixels, style: str) -> dict[str, bytes]:
    """Return `res/layout/screen.xml` and its resources by path. See `codegen.write_code`."""
    plan = build_plan(root, pixels, style, for_app=True)
    resources = AndroidResources(plan.images)
    full_size = {"layout_width": "match_parent", "layout_height": "match_parent"}
    scroll_attributes = full_size | {
        "background": f"@{resources.add_background(plan.root.surface)}"
    }
    if plan.direction == "rtl":
        scroll_attributes |= {"layoutDirection": "rtl", "textDirection": "rtl"}
    content = _XmlLayoutRenderer(resources, plan.direction).render_view(plan.root, None, Insets())
    lines = list(
        _render_element("ScrollView", scroll_attributes | {"fillViewport": "true"}, list(content))
    )
    lines[0] += f" {ANDROID_NAMESPACE}"
    return {
        "res/layout/screen.xml": (XML_DECLARATION + "\n".join(lines) + "\n").encode()
    } | resources.render_files()


class _XmlLayoutRenderer:
    """Renders IR as layout XML, and adds the resources that it refers to."""

    def __init__(self, resources: AndroidResources, direction: Direction) -> None:
        self._direction = direction
        self._resources, self._ids = resources, NameAllocator("_")

    def render_view(self, view: IrView, parent: IrView | None, margin: Insets) -> Iterator[str]:
        """Yield the lines of XML for `view`. `margin` includes the gap that `parent` requires."""
        widget, widget_attributes, child_lines = self._build_widget(view)
        box = view.box
        if indicator := view if view.role in INDICATOR_ROLES else _find_captioned_indicator(view):
            x, y = (round(indicator.box.get_centre(axis)) for axis in (X_AXIS, Y_AXIS))
            half = _INDICATOR_SIZE_DP // 2
            box = PixelBox.from_union((box, PixelBox(x - half, y - half, x + half, y + half)))
            margin = margin.add(view.box.compute_insets(box))
            widget_attributes = {
                "layout_width": "wrap_content",
                "layout_height": f"{box.height}dp",
            } | widget_attributes
        attributes = _build_layout_params(view, parent, margin) | widget_attributes
        if view.has_state("disabled"):
            attributes["enabled"] = "false"
        if (
            parent
            and view.surface.is_painted
            and view.role not in (*INDICATOR_ROLES, "slider", "picture")
        ):
            attributes["background"] = f"@{self._resources.add_background(view.surface)}"
        if widget not in ("TextView", "ImageView") and view.role not in ("box", "divider"):
            text = next((descendant.text for descendant in view.walk() if descendant.text), "")
            stem = f"{view.role}_{make_slug(text, '_', 'view')}"
            attributes = {"id": f"@+id/{self._ids.allocate_name(view, stem)}"} | attributes
        yield from _render_element(widget, attributes, child_lines)

    def _build_widget(self, view: IrView) -> tuple[str, Attributes, list[str]]:
        """Return the tag, the attributes and the children's lines of the widget for `view`."""
        if label := find_button_label(view):
            unstyled = {"textAllCaps": "false", "stateListAnimator": "@null", "background": "@null"}
            size = {"minWidth": "0dp", "minHeight": f"{view.box.height}dp", "padding": "0dp"}
            if view.spacing.width == "hug":
                size["minWidth"] = f"{view.box.width}dp"
            attributes = self._build_text_attributes(label)
            attributes.pop("textAlignment", None)
            return "Button", attributes | unstyled | size | {"gravity": "center"}, []
        if indicator := _find_captioned_indicator(view):
            caption = view.children[1]
            indent = max(
                0,
                caption.box.left
                - round(indicator.box.get_centre(X_AXIS))
                - _INDICATOR_SIZE_DP // 2,
            )
            attributes = (
                self._build_indicator_attributes(indicator)
                | self._build_text_attributes(caption)
                | {"paddingStart": f"{indent}dp"}
            )
            return _WIDGET_BY_ROLE[indicator.role], attributes, []
        if view.role in _WIDGET_BY_ROLE:
            return _WIDGET_BY_ROLE[view.role], self._build_leaf_attributes(view), []
        attributes = {"clickable": "true", "focusable": "true"} if view.is_clickable else {}
        if not view.children:
            return "View", attributes, []
        child_lines: list[str] = []
        for child, margin in iter_child_margins(view):
            if child.spacing.has_auto_margin:
                size = {"layout_width": "0dp", "layout_height": "0dp", "layout_weight": "1"}
                child_lines += _render_element("Space", size, [])
            child_lines += self.render_view(child, view, margin)
        indicators = [_find_captioned_indicator(child) or child for child in view.children]
        is_radio_group = len(indicators) > 1 and all(
            indicator.role == "radio" for indicator in indicators
        )
        layout = _LAYOUT_BY_FLOW.get(view.flow, "RadioGroup" if is_radio_group else "LinearLayout")
        return layout, _build_container_attributes(view) | attributes, child_lines

    def _build_leaf_attributes(self, view: IrView) -> Attributes:
        resources = self._resources
        if view.role in INDICATOR_ROLES:
            return self._build_indicator_attributes(view)
        if view.role == "slider":
            assert view.surface.fill
            tint = f"@{resources.add_colour(view.surface.fill, 'accent')}"
            return {
                "progress": str(round(100 * view.value)),
                "progressTint": tint,
                "thumbTint": tint,
            }
        if image := view.surface.image:
            attributes = {
                "src": f"@{resources.get_drawable_name(image)}",
                "scaleType": "centerCrop" if image.is_opaque else "fitCenter",
                "contentDescription": f"@{resources.add_string(view.text)}"
                if view.text
                else "@null",
            }
            if fill := view.surface.fill:
                attributes["background"] = f"@{resources.add_colour(fill, 'surface')}"
            return attributes
        if view.role == "select":
            entries = {"entries": f"@{resources.add_string_array(view.text)}"}
            return {"layout_width": "wrap_content", "background": "@null"} | entries
        height = {"minHeight": f"{view.box.height}dp"}
        if view.role == "text":
            return self._build_text_attributes(view) | height
        hint = get_hint_view(view)
        attributes = (
            self._build_text_attributes(hint) | height | {"background": "@null", "padding": "0dp"}
        )
        attributes["hint"], attributes["textColorHint"] = (
            attributes.pop("text"),
            attributes["textColor"],
        )
        if view.is_text_area:
            return attributes | {"inputType": "textMultiLine", "gravity": "top"}
        return attributes | {"inputType": "text"}

    def _build_indicator_attributes(self, indicator: IrView) -> Attributes:
        if not indicator.value or not indicator.surface.fill:
            return {"checked": "false"}
        tint = "thumbTint" if indicator.role == "switch" else "buttonTint"
        return {
            "checked": "true",
            tint: f"@{self._resources.add_colour(indicator.surface.fill, 'accent')}",
        }

    def _build_text_attributes(self, view: IrView) -> Attributes:
        typography, markup = view.typography, ""
        assert typography
        for words, link in view.split_text_runs():
            run_markup = escape_string(words)
            if link and link.colour:
                run_markup = f'<font color="{to_hex(link.colour)}">{run_markup}</font>'
            markup += run_markup
        markup = f"<u>{markup}</u>" if typography.underlined else markup
        gravity = {"start": "start", "center": "center_horizontal", "end": "end"}[typography.align]
        attributes = {
            "text": f"@{self._resources.add_string(view.text, markup)}",
            "textSize": f"{typography.size:g}sp",
            "textColor": f"@{self._resources.add_colour(typography.colour, 'ink')}",
            "gravity": f"center_vertical|{gravity}",
            "includeFontPadding": "false",
        }
        if (direction := detect_line_direction(view.text, self._direction)) != self._direction:
            # Gravity follows the text's direction, and `textAlignment` follows the layout's.
            attributes["textDirection"] = direction
            attributes["textAlignment"] = _TEXT_ALIGNMENTS[typography.align]
        if typography.bold:
            attributes["textStyle"] = "bold"
        if typography.line_count > 1:
            extra = round(
                typography.line_height - font_metrics.MIN_LINE_HEIGHT_EM * typography.size
            )
            attributes["lineSpacingExtra"] = f"{extra}sp"
        return attributes


def _find_captioned_indicator(view: IrView) -> IrView | None:
    """Return the indicator of a choice that maps to one widget: an indicator, then its caption."""
    roles = [child.role for child in view.children]
    is_unpainted_row = view.role == "choice" and view.flow == "row" and not view.surface.is_painted
    is_widget = is_unpainted_row and roles in (["checkbox", "text"], ["radio", "text"])
    return view.children[0] if is_widget else None


def _build_layout_params(view: IrView, parent: IrView | None, margin: Insets) -> Attributes:
    if not parent:
        return {"layout_width": "match_parent", "layout_height": "wrap_content"}
    spacing, (width, height) = view.spacing, get_size(view)
    widths = {"hug": "wrap_content", "fixed": f"{width}dp", "fill": "match_parent"}
    attributes = {
        "layout_width": widths[spacing.width],
        "layout_height": "wrap_content" if can_grow(view) else f"{height}dp",
    }
    if parent.flow == "grid":
        attributes |= {"layout_width": "0dp", "layout_columnWeight": "1"}
    elif parent.flow == "row" and spacing.width == "fill":
        attributes |= {"layout_width": "0dp", "layout_weight": "1"}
    if spacing.align != "start":
        centre = "center_vertical" if parent.flow == "row" else "center_horizontal"
        attributes["layout_gravity"] = centre if spacing.align == "center" else "end"
    return attributes | _build_inset_attributes("layout_margin", margin)


def _build_container_attributes(view: IrView) -> Attributes:
    attributes = {}
    if view.flow == "grid":
        attributes["columnCount"] = str(view.columns)
    elif view.flow != "stack":
        attributes["orientation"] = "horizontal" if view.flow == "row" else "vertical"
    if view.flow == "row":
        attributes["baselineAligned"] = "false"
    if view.spacing.centred:
        attributes["gravity"] = "center_horizontal" if view.flow == "row" else "center_vertical"
    if view.spacing.min_height:
        attributes["minHeight"] = f"{view.spacing.min_height}dp"
    return attributes | _build_inset_attributes("padding", get_padding(view))


def _build_inset_attributes(prefix: str, insets: Insets) -> Attributes:
    sides = zip(("Start", "Top", "End", "Bottom"), insets, strict=True)
    return {f"{prefix}{side}": f"{length}dp" for side, length in sides if length}


def _render_element(tag: str, attributes: Attributes, child_lines: list[str]) -> list[str]:
    lines = [f"<{tag}", *(f'    android:{key}="{value}"' for key, value in attributes.items())]
    lines[-1] += ">" if child_lines else " />"
    return [*lines, *(f"    {line}" for line in child_lines), f"</{tag}>"] if child_lines else lines
