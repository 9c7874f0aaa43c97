"""Converts the Jetpack Compose calls of a Kotlin file to `SourceView`s."""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from tree_sitter import Node

from screenlens.android.compose import known_composables as names
from screenlens.android.compose.argument_values import ComposeValueResolver
from screenlens.android.compose.kotlin_editor import StringReferenceWriter
from screenlens.android.compose.kotlin_parser import (
    HEADER_NODE_TYPES,
    KotlinCall,
    get_line_number,
    get_named_children,
    iter_valid_nodes,
)
from screenlens.android.drawables import RgbaColour, composite_colours
from screenlens.android.sources import UnscannedSources, require_nesting_depth
from screenlens.android.views import (
    DYNAMIC_IMAGE_REASON,
    SourceIcon,
    SourceView,
    SpeakableState,
    TextAppearance,
    get_suppressed_rules,
    is_large_text,
)

_SUPPRESS_ANNOTATION = re.compile(r"Suppress\w*\(([^()]*)")


class _TraversalState(NamedTuple):
    """The context of a syntax node. `view` is the parent of any view that the node creates."""

    view: SourceView
    depth: int = 0
    is_argument: bool = False
    """Whether calls here compute argument values, and so do not create views."""
    backgrounds: tuple[RgbaColour | None, ...] = (None, None)
    """The background colours in day and night mode. None means unknown."""
    slots: frozenset[str] = frozenset()
    """The enclosing function's parameters, through which a caller may supply text."""


_PendingNodes = Iterator[tuple[Node, _TraversalState]]


class ComposeReader:
    """Reads the views of one Kotlin file, in the constructor.

    Args:
        values: Evaluates expressions in the file.
        project_functions: Capitalised names that the project declares, which may shadow Compose's.
        unscanned: Receives the lines that do not parse.
    """

    def __init__(
        self,
        values: ComposeValueResolver,
        project_functions: Container[str],
        unscanned: UnscannedSources,
    ) -> None:
        self.views: list[SourceView] = []
        """In pre-order: each view precedes its children."""
        self._values, self._file, self._source = values, values.file, values.source
        self._project_functions = project_functions
        self._reference_writer = StringReferenceWriter(self._source, self._file, values.resources)
        root_view = self._add_view(SourceView(self._source, 1, self._source.name))
        root_view.suppressed_rules = _parse_suppressed_rules(
            self._file.get_annotations(self._file.root)
        )
        for node in iter_valid_nodes(self._file.root):
            self._traverse(node, _TraversalState(root_view))
        for line in self._file.iter_unparsed_lines(names.VIEW_KEYWORDS):
            reason = "the code here does not parse, or is newer than the Kotlin grammar"
            unscanned.add(self._source.path, reason, line)

    def _traverse(self, root: Node, state: _TraversalState) -> None:
        stack = [(root, state)]
        while stack:
            stack += reversed(list(self._visit_node(*stack.pop())))

    def _visit_node(self, node: Node, state: _TraversalState) -> _PendingNodes:
        """Add the view of `node`, if it has one, and yield the children to visit."""
        if node.type in HEADER_NODE_TYPES:
            return
        call = None if state.is_argument else self._file.parse_call(node)
        if call and call.name[:1].isupper():
            yield from self._visit_composable(node, call, state)
            return
        children = get_named_children(node)
        if call and (call.name == "invoke" or call.name in state.slots):
            self._add_group(node, state).view.speakable = SpeakableState.POSSIBLE
        elif node.type in ("function_declaration", "class_declaration", "annotated_expression"):
            annotations = self._file.get_annotations(node)
            if node.type == "function_declaration" and re.search(r"@[\w.]*Preview", annotations):
                return
            state = self._visit_declaration(node, state, annotations)
        elif node.type == "property_declaration":
            declared = next(
                (child for child in children if child.type == "variable_declaration"), None
            )
            if declared and children[-1] != declared:
                self._values.variables[self._file.get_text(get_named_children(declared)[0])] = (
                    children[-1]
                )
            state = state._replace(is_argument=True)
        elif call and names.SEPARATE_SCREEN_COMPOSABLE.fullmatch(call.name):
            state = self._add_group(node, state)
            state.view.is_separate_screen = True
        elif node.type in ("lambda_literal", "anonymous_function"):
            state = state._replace(is_argument=False)
        elif node.type in ("if_expression", "when_expression") and not state.is_argument:
            yield from self._visit_branches(node, children, state)
            return
        elif node.type == "value_arguments":
            state = state._replace(is_argument=True)
        yield from ((child, state) for child in children if child.named_child_count)

    def _visit_declaration(
        self, node: Node, state: _TraversalState, annotations: str
    ) -> _TraversalState:
        state = self._add_group(node, state)
        state.view.suppressed_rules |= _parse_suppressed_rules(annotations)
        if node.type != "function_declaration":
            return state
        state.view.screen = self._file.get_compact_text(node.child_by_field_name("name"))
        parameter_lists = (
            child for child in node.children if child.type == "function_value_parameters"
        )
        parameters = (
            child
            for parameter_list in parameter_lists
            for child in get_named_children(parameter_list)
            if child.type == "parameter"
        )
        slots = frozenset(self._file.get_text(get_named_children(child)[0]) for child in parameters)
        state.view.is_separate_screen = True
        self._values.variables.clear()
        return _TraversalState(state.view, state.depth, slots=slots)

    def _visit_branches(
        self, node: Node, children: list[Node], state: _TraversalState
    ) -> _PendingNodes:
        """Add a group with one exclusive child for each branch of an `if` chain or a `when`."""
        while node.type == "if_expression" and len(children) > 2 and children[-1].type == node.type:
            children += get_named_children(children.pop())[1:]
        branch_state = self._add_group(node, state)
        branch_state.view.has_exclusive_children = True
        for child in children[node.type == "if_expression" :]:
            yield child, self._add_group(child, branch_state)

    def _add_group(
        self, node: Node, state: _TraversalState, class_name: str = ""
    ) -> _TraversalState:
        """Add a view under `state.view`, and return the state for its children."""
        require_nesting_depth(state.depth + 1)
        view = SourceView(
            self._source, get_line_number(node), state.view.screen, state.view, class_name
        )
        return state._replace(view=self._add_view(view), depth=state.depth + 1)

    def _add_view(self, view: SourceView) -> SourceView:
        self.views.append(view)
        return view

    def _visit_composable(
        self, node: Node, call: KotlinCall, parent_state: _TraversalState
    ) -> _PendingNodes:
        qualified_name = self._file.imports.get(call.name, call.name)
        if call.receiver:
            qualified_name = f"{self._file.get_compact_text(call.receiver)}.{call.name}"
        name = qualified_name.rpartition(".")[2]
        state = self._add_group(node, parent_state, name)
        state.view.is_separate_screen = bool(names.SEPARATE_SCREEN_COMPOSABLE.fullmatch(name))
        arguments = {
            **{str(index): argument for index, argument in call.positional.items()},
            **call.named,
        }
        modifiers: list[KotlinCall] = []
        for key, argument in list(arguments.items()):
            if (key.isdigit() or key == "modifier") and (
                parsed_modifiers := self._values.parse_modifiers(argument)
            ):
                modifiers = parsed_modifiers
                del arguments[key]
        self._populate_view(state.view, call, qualified_name, modifiers)
        state = state._replace(
            backgrounds=self._compute_backgrounds(state.view, call, modifiers, parent_state)
        )
        if name in ("Text", "BasicText"):
            state.view.text_appearances = self._build_text_appearances(call, state)
        for key, argument in arguments.items():
            if not re.match(r"on[A-Z]", key) and not (key == "0" and name.endswith("Button")):
                yield argument, state._replace(is_argument=True)
        if call.trailing_lambda:
            yield call.trailing_lambda, state

    def _populate_view(
        self, view: SourceView, call: KotlinCall, qualified_name: str, modifiers: list[KotlinCall]
    ) -> None:
        """Set the fields of `view` from its call's arguments and modifiers."""
        name, values = view.class_name, self._values
        handlers = (call.named.get(key) for key in ("onClick", "onCheckedChange"))
        is_standard = qualified_name.startswith(names.LIBRARY_PREFIXES) or (
            qualified_name == name and name not in self._project_functions
        )
        is_control = bool(names.CONTROL_COMPOSABLE.fullmatch(name))
        view.is_tappable = is_control or any(
            handler and not self._is_null(handler) for handler in handlers
        )
        if name.endswith(("Icon", "Image")):
            self._populate_icon(view, call, is_standard and name in names.IMAGE_COMPOSABLES)
        elif name.endswith(("Text", "TextField")):
            view.text, view.speakable = (
                values.resolve_text(call.get_argument(0, "text")),
                SpeakableState.PRESENT,
            )
        elif not ((is_control and is_standard) or names.TEXTLESS_COMPOSABLE.fullmatch(name)):
            text_argument = call.get_argument(-1, "contentDescription", "text", "label", "title")
            text_argument = text_argument or next(
                filter(values.resolve_text, call.positional.values()), None
            )
            view.speakable = (
                SpeakableState.PRESENT
                if text_argument and not self._is_null(text_argument)
                else SpeakableState.POSSIBLE
            )
        for modifier in modifiers:
            argument = modifier.trailing_lambda or next(iter(modifier.positional.values()), None)
            is_semantic = modifier.name in ("semantics", "clearAndSetSemantics", "then")
            body = self._file.get_text(argument) if argument and is_semantic else ""
            view.is_tappable |= bool(names.CLICK_MODIFIER.search(f"{modifier.name} {body}"))
            if modifier.name == "testTag":
                view.id = values.resolve_text(argument)
            elif names.LABEL_SEMANTICS.search(body):
                view.speakable = SpeakableState.PRESENT
            elif modifier.name == "clearAndSetSemantics" or names.HIDDEN_SEMANTICS.search(body):
                view.is_hidden = True
        if view.is_tappable:
            view.width, view.height = (
                values.compute_target_size(modifiers, "width"),
                values.compute_target_size(modifiers, "height"),
            )

    def _populate_icon(self, view: SourceView, call: KotlinCall, is_standard: bool) -> None:
        """Set the label or the icon of `view`. `is_standard` means a known library composable."""
        description = call.get_argument(1 if is_standard else -1, "contentDescription")
        if (
            description
            and not self._is_null(description)
            and self._file.get_compact_text(description) != '""'
        ):
            view.label, view.speakable = (
                self._values.resolve_text(description),
                SpeakableState.PRESENT,
            )
            return
        if not description and not (is_standard and call.arguments_end):
            view.speakable = SpeakableState.POSSIBLE
            return
        image = call.get_argument(0, "imageVector", "painter", "bitmap", "model")
        drawable = self._values.resolve_drawable(image)
        skip_reason = self._reference_writer.skip_reason
        if not is_standard:
            skip_reason = (
                f"this {view.class_name} is not Compose's own, so an edit might not compile"
            )
        elif description and not self._is_null(description):
            skip_reason = "its label is set to nothing, and no label is ever replaced"
        elif not drawable:
            skip_reason = DYNAMIC_IMAGE_REASON
        start, end = (
            (description.start_byte, description.end_byte)
            if description
            else 2 * (call.arguments_end,)
        )
        prefix, writer = "" if description else ", contentDescription = ", self._reference_writer
        view.icon = SourceIcon(
            drawable,
            lambda name: writer.build_edits(start, end, name, prefix),
            skip_reason,
            bool(description),
        )

    def _compute_backgrounds(
        self,
        view: SourceView,
        call: KotlinCall,
        modifiers: list[KotlinCall],
        parent_state: _TraversalState,
    ) -> tuple[RgbaColour | None, ...]:
        """Return the day and night colours behind the content of `view`. None means unknown."""
        fills = [
            modifier.get_argument(0, "color")
            for modifier in modifiers
            if modifier.name == "background"
        ]
        if view.class_name == "Surface":
            fills.append(call.named.get("color"))
        elif not names.TRANSPARENT_COMPOSABLE.fullmatch(
            view.class_name
        ) and not view.class_name.endswith("Text"):
            fills.append(call.get_argument(-1, "containerColor", "backgroundColor"))
        if any(
            modifier.name in ("alpha", "paint", "drawBehind", "graphicsLayer")
            for modifier in modifiers
        ):
            fills.append(None)
        branch = view.get_outermost_branch()
        is_on_sibling = branch.parent and branch.parent.class_name == "Box" and branch.sibling_index
        backgrounds = (None, None) if is_on_sibling else parent_state.backgrounds
        for fill in fills:
            backgrounds = tuple(
                composite_colours(self._values.resolve_colour(fill, bool(night)), background)
                for night, background in enumerate(backgrounds)
            )
        return backgrounds

    def _build_text_appearances(
        self, call: KotlinCall, state: _TraversalState
    ) -> tuple[TextAppearance, ...]:
        is_bold = "Bold" in self._file.get_compact_text(call.named.get("fontWeight"))
        is_large = is_large_text(self._values.resolve_length(call.named.get("fontSize")), is_bold)
        return tuple(
            TextAppearance(
                self._values.resolve_colour(call.get_argument(2, "color"), is_night),
                background,
                is_large,
                is_night,
            )
            for is_night, background in zip((False, True), state.backgrounds, strict=True)
            if not is_night or self._values.resources.has_night_variants
        )

    def _is_null(self, node: Node) -> bool:
        return self._file.get_compact_text(node) == "null"


def _parse_suppressed_rules(annotations: str) -> frozenset[str]:
    return get_suppressed_rules(
        re.findall(r'"(\w+)"', " ".join(_SUPPRESS_ANNOTATION.findall(annotations)))
    )
