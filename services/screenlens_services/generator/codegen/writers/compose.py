"""The Jetpack Compose target: a composable screen, with its resources."""

from screenlens_services.core.boxes import Insets
from screenlens_services.generator.codegen.android.kotlin import (
    Lines,
    SharedComposables,
    render_call,
    render_chain,
    render_source_file,
)
from screenlens_services.generator.codegen.android.layout_params import (
    can_grow,
    find_button_label,
    get_hint_view,
    get_margin,
    get_padding,
    get_size,
)
from screenlens_services.generator.codegen.android.resources import AndroidResources
from screenlens_services.generator.codegen.ir import (
    INDICATOR_ROLES,
    OPPOSITE_ALIGNMENTS,
    Colour,
    IrView,
)
from screenlens_services.generator.codegen.pipeline import build_plan
from screenlens_services.generator.view_tree.node import ViewNode
from screenlens_services.generator.writing_systems import Direction, detect_line_direction
from screenlens_services.imaging.pixels import Pixels

_ALIGNMENTS = {
    ("row", "center"): "CenterVertically",
    ("column", "center"): "CenterHorizontally",
    ("column", "end"): "End",
    ("stack", "center"): "TopCenter",
    ("stack", "end"): "TopEnd",
}
_STATEFUL_COMPOSABLES = {"checkbox": "Check", "switch": "Toggle"}


def write(root: ViewNode, pixels: Pixels, style: str) -> dict[str, bytes]:
    """Return `Screen.kt` and its resources by path. See `codegen.write_code`."""
    plan = build_plan(root, pixels, style, for_app=True)
    resources, composables = AndroidResources(plan.images), SharedComposables()
    screen = _ComposeRenderer(resources, composables, plan.direction).render_root(plan.root)
    if plan.direction == "rtl":
        provided_value = "LocalLayoutDirection provides LayoutDirection.Rtl"
        screen = render_call("CompositionLocalProvider", [provided_value], screen)
    return {
        "Screen.kt": render_source_file(screen, composables).encode()
    } | resources.render_files()


class _ComposeRenderer:
    """Renders IR as Kotlin, and adds the resources and shared composables that it refers to."""

    def __init__(
        self, resources: AndroidResources, composables: SharedComposables, direction: Direction
    ) -> None:
        self._direction = direction
        self._resources, self._composables = resources, composables

    def render_root(self, root: IrView) -> Lines:
        """Return the body of the `Screen` composable, which scrolls vertically."""
        modifier_calls = [
            "fillMaxSize()",
            *self._build_surface_modifiers(root),
            "verticalScroll(rememberScrollState())",
        ]
        modifier_calls += _build_inset_modifiers("padding", get_padding(root))
        return self._render_layout(root, render_chain("modifier = modifier", modifier_calls))

    def _render_view(self, view: IrView, receiver: str, modifier_calls: list[str]) -> Lines:
        """Render `view`. `modifier_calls`, chained on `receiver`, position it in its parent."""
        width, height = get_size(view)
        label = find_button_label(view) if view.surface.fill and not view.surface.image else None
        grows = can_grow(view) and not label
        if view.spacing.width == "fixed" or (label and view.spacing.width == "hug"):
            modifier_calls = [*modifier_calls, f"width({width}.dp)"]
        if not grows:
            modifier_calls = [*modifier_calls, f"height({height}.dp)"]
        elif view.spacing.min_height or view.role == "entry":
            modifier_calls = [*modifier_calls, f"heightIn(min = {height}.dp)"]
        if label:
            return self._render_button(view, label, render_chain(receiver, modifier_calls))
        if view.role not in (*INDICATOR_ROLES, "slider"):
            modifier_calls = [
                *modifier_calls,
                *self._build_surface_modifiers(view),
                *_build_click_modifiers(view),
            ]
        if view.role != "divider":
            modifier_calls = [
                *modifier_calls,
                *_build_inset_modifiers("padding", get_padding(view)),
            ]
        modifier = render_chain(receiver, modifier_calls)
        is_layout = view.role in ("box", "button", "field", "choice", "divider")
        return (
            self._render_layout(view, modifier)
            if is_layout
            else self._render_widget(view, modifier)
        )

    def _render_layout(self, view: IrView, modifier: Lines) -> Lines:
        spacing = view.spacing
        if not view.children:
            return render_call("Box", [modifier])
        children = self._render_children(view)
        if view.flow == "grid":
            column_count = view.columns
            children += [["Spacer(Modifier.weight(1f))"]] * (-len(children) % column_count)
            row_arrangement = f"horizontalArrangement = Arrangement.spacedBy({spacing.gap}.dp)"
            children = [
                render_call(
                    "Row",
                    [row_arrangement],
                    [line for cell in children[start : start + column_count] for line in cell],
                )
                for start in range(0, len(children), column_count)
            ]
        gap = spacing.row_gap if view.flow == "grid" else spacing.gap
        side = "horizontal" if view.flow == "row" else "vertical"
        centre_argument = f", Alignment.Center{side.title()}ly" * spacing.centred
        arrangement = f"spacedBy({gap}.dp{centre_argument})" if gap else "Center" * spacing.centred
        arrangement_argument = (
            f"{side}Arrangement = Arrangement.{arrangement}" if arrangement else ""
        )
        name = {"row": "Row", "stack": "Box"}.get(view.flow, "Column")
        return render_call(
            name, [modifier, arrangement_argument], [line for lines in children for line in lines]
        )

    def _render_children(self, parent: IrView) -> list[Lines]:
        items = [child for child in parent.children if child.repeated and child.children]
        bodies = [self._render_view(item, "modifier = modifier", []) for item in items]
        shared = {
            items[index]: call
            for index, call in self._composables.extract_composables(bodies).items()
        }
        unshared = dict(zip(items, bodies, strict=True))
        child_lines = []
        for child in parent.children:
            modifier_calls = _build_placement_modifiers(child, parent)
            if child in shared:
                name, arguments = shared[child]
                lines = render_call(
                    name, [*arguments, render_chain("modifier = Modifier", modifier_calls)]
                )
            elif child in unshared:
                # Rendering it again would double the work at each level of nested lists.
                modifier = ".".join(["modifier = Modifier", *modifier_calls])
                lines = (
                    "\n".join(unshared[child])
                    .replace("modifier = modifier", modifier, 1)
                    .split("\n")
                )
            else:
                lines = self._render_view(child, "modifier = Modifier", modifier_calls)
            child_lines.append(
                ["Spacer(Modifier.weight(1f))"] * child.spacing.has_auto_margin + lines
            )
        return child_lines

    def _render_widget(self, view: IrView, modifier: Lines) -> Lines:
        surface, disabled = view.surface, _render_disabled_argument(view)
        if surface.image:
            scale = "Crop" if surface.image.is_opaque else "Fit"
            drawable = _format_resource_id(self._resources.get_drawable_name(surface.image))
            description = self._render_string_resource(view.text) if view.text else "null"
            arguments = [
                f"painter = painterResource({drawable})",
                f"contentDescription = {description}",
                f"contentScale = ContentScale.{scale}",
            ]
            return render_call("Image", [*arguments, modifier])
        if view.role == "text":
            return render_call(
                "Text", [self._render_text(view), self._render_text_style(view), modifier]
            )
        if view.role == "select":
            return render_call(
                "Select",
                [
                    self._render_string_resource(view.text),
                    self._render_text_style(view),
                    modifier,
                    disabled,
                ],
            )
        if view.role == "entry":
            hint, single_line_argument = (
                get_hint_view(view),
                f"singleLine = {str(not view.is_text_area).lower()}",
            )
            return render_call(
                "Entry",
                [
                    self._render_string_resource(hint.text),
                    self._render_text_style(hint),
                    single_line_argument,
                    modifier,
                    disabled,
                ],
            )
        assert surface.fill
        accent, checked = (
            self._render_colour_resource(surface.fill, "accent"),
            str(bool(view.value)).lower(),
        )
        if view.role == "slider":
            return render_call("Level", [f"{view.value:.2f}f", accent, modifier, disabled])
        if view.role == "radio":
            colours = f"colors = RadioButtonDefaults.colors(selectedColor = {accent})"
            return render_call(
                "RadioButton",
                [f"selected = {checked}", "onClick = { }", colours, modifier, disabled],
            )
        return render_call(_STATEFUL_COMPOSABLES[view.role], [checked, accent, modifier, disabled])

    def _render_button(self, view: IrView, label: IrView, modifier: Lines) -> Lines:
        surface = view.surface
        assert surface.fill
        fill = self._render_colour_resource(surface.fill, "surface")
        disabled_fill = f", disabledContainerColor = {fill}" * view.has_state("disabled")
        if view.has_state("selected"):
            modifier = [*modifier[:-1], f"{modifier[-1]}.semantics {{ this.selected = true }}"]
        arguments = [
            "onClick = { }",
            _render_disabled_argument(view),
            f"shape = RoundedCornerShape({surface.radius}.dp)",
            f"colors = ButtonDefaults.buttonColors(containerColor = {fill}{disabled_fill})",
            "contentPadding = PaddingValues(0.dp)",
        ]
        if surface.border:
            outline = self._render_colour_resource(surface.border, "outline")
            arguments.append(f"border = BorderStroke({surface.border_width}.dp, {outline})")
        text = render_call("Text", [self._render_text(label), self._render_text_style(label)])
        return render_call("Button", [*arguments, modifier], text)

    def _build_surface_modifiers(self, view: IrView) -> list[str]:
        surface = view.surface
        shape = f"RoundedCornerShape({surface.radius}.dp)"
        modifier_calls = [f"clip({shape})"] if surface.radius else []
        if surface.fill:
            modifier_calls.append(
                f"background({self._render_colour_resource(surface.fill, 'surface')})"
            )
        if surface.image and view.role != "picture":
            drawable = _format_resource_id(self._resources.get_drawable_name(surface.image))
            painter = f"painterResource({drawable})"
            modifier_calls.append(f"paint({painter}, false, contentScale = ContentScale.Crop)")
        if surface.border:
            colour = self._render_colour_resource(surface.border, "outline")
            line = f"{surface.border_width}.dp, {colour}"
            modifier_calls.append(
                f"underline({line})" if surface.bottom_border_only else f"border({line}, {shape})"
            )
        return modifier_calls

    def _render_text(self, view: IrView) -> Lines:
        runs = view.split_text_runs()
        if len(runs) == 1:
            return [self._render_string_resource(view.text)]
        body = []
        for words, link in runs:
            body.append(f"append({self._render_string_resource(words)})")
            if link and link.colour:
                span = f"SpanStyle(color = {self._render_colour_resource(link.colour, 'ink')})"
                body[-1] = f"withStyle({span}) {{ {body[-1]} }}"
        return render_call("buildAnnotatedString", [], body)

    def _render_text_style(self, view: IrView) -> Lines:
        typography = view.typography
        assert typography
        direction = detect_line_direction(view.text, self._direction)
        is_opposite = direction != self._direction
        # `TextAlign.Start` follows the text's direction, not the layout's.
        align = OPPOSITE_ALIGNMENTS[typography.align] if is_opposite else typography.align
        arguments = [
            f"color = {self._render_colour_resource(typography.colour, 'ink')}",
            f"fontSize = {typography.size:g}.sp",
            f"lineHeight = {typography.line_height}.sp",
            "fontWeight = FontWeight.Bold" * typography.bold,
            "textDecoration = TextDecoration.Underline" * typography.underlined,
            f"textAlign = TextAlign.{align.title()}" * (align != "start"),
            f"textDirection = TextDirection.{direction.title()}" * is_opposite,
        ]
        return render_call("style = TextStyle", arguments)

    def _render_string_resource(self, text: str) -> str:
        return f"stringResource({_format_resource_id(self._resources.add_string(text))})"

    def _render_colour_resource(self, colour: Colour, name_prefix: str) -> str:
        return (
            f"colorResource({_format_resource_id(self._resources.add_colour(colour, name_prefix))})"
        )


def _render_disabled_argument(view: IrView) -> str:
    return "enabled = false" if view.has_state("disabled") else ""


def _build_click_modifiers(view: IrView) -> list[str]:
    if not view.is_clickable:
        return []
    disabled = _render_disabled_argument(view)
    if view.has_state("selected"):
        return [f"selectable({', '.join(filter(None, ('selected = true', disabled)))}) {{ }}"]
    return [f"clickable({disabled}) {{ }}" if disabled else "clickable { }"]


def _format_resource_id(resource: str) -> str:
    return f"R.{resource.replace('/', '.')}"


def _build_placement_modifiers(view: IrView, parent: IrView) -> list[str]:
    spacing, modifier_calls = view.spacing, []
    if spacing.width == "fill":
        modifier_calls.append("weight(1f)" if parent.flow in ("row", "grid") else "fillMaxWidth()")
    if alignment := _ALIGNMENTS.get((parent.flow, spacing.align)):
        modifier_calls.append(f"align(Alignment.{alignment})")
    margin = get_margin(view)
    modifier_calls += _build_inset_modifiers("overlap", Insets(*(max(0, -side) for side in margin)))
    return modifier_calls + _build_inset_modifiers(
        "padding", Insets(*(max(0, side) for side in margin))
    )


def _build_inset_modifiers(name: str, insets: Insets) -> list[str]:
    sides = zip(("start", "top", "end", "bottom"), insets, strict=True)
    arguments = ", ".join(f"{side} = {length}.dp" for side, length in sides if length)
    return [f"{name}({arguments})"] if arguments else []
