"""Parses Kotlin with tree-sitter, and extracts imports and calls."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import tree_sitter_kotlin
from tree_sitter import Language, Node, Parser

from screenlens.common.errors import InvalidInput

_LANGUAGE = Language(tree_sitter_kotlin.language())
HEADER_NODE_TYPES = ("file_annotation", "package_header", "import")
_COMMENT_NODE_TYPES = ("line_comment", "block_comment")
_ANNOTATION = rb'@[\w.]++(?:\((?:"(?:\\.|[^"\\\n])*+"|\([^()]*+\)|[^()"]){0,2000}+\))?'
_ANNOTATIONS = re.compile(rb"^[ \t]*+(?:%s(?:\s|//[^\n]*+)*+)++" % _ANNOTATION, re.MULTILINE)
_FUNCTION = re.compile(rb"(?:[a-z]++ ++){0,5}?fun\b")
_SOFT_KEYWORD = re.compile(
    rb"\b(?:open|final|inline|internal|external|override|private|public|sealed|dynamic|where)\b"
    rb"(?= *+[(=.?,){}-])"
)
_CHUNK_BYTES = 4096
_MAX_READ_PASSES = 50


@dataclass
class KotlinCall:
    """A function call. `positional` is keyed by each argument's index among all arguments."""

    name: str
    receiver: Node | None
    positional: dict[int, Node] = field(default_factory=dict)
    named: dict[str, Node] = field(default_factory=dict)
    trailing_lambda: Node | None = None
    arguments_end: int = 0
    """Byte offset of the end of the last argument in parentheses, or 0 if there is none."""

    def get_argument(self, position: int, *names: str) -> Node | None:
        """Return the argument with one of `names`, or else the one at `position` (-1 for none)."""
        named = next((self.named[name] for name in names if name in self.named), None)
        return named or self.positional.get(position)


class KotlinFile:
    """A parsed Kotlin file.

    The parser gets a copy of `content` with workarounds for the grammar's defects. They preserve
    every byte offset and line number.

    Raises:
        InvalidInput: Parsing read the content too many times, as after unclosed comments.
    """

    def __init__(self, content: bytes) -> None:
        self.content = content
        self._annotations: dict[int, str] = {}
        parser_input = _ANNOTATIONS.sub(self._extract_annotations, content)
        # The grammar parses these as modifiers even where they are names, as in `open = true`.
        parser_input = _SOFT_KEYWORD.sub(lambda word: word[0].upper(), parser_input)
        # It also requires a line break before a class's closing brace. A bare CR adds no line.
        self._parser_input = parser_input.replace(b" }", b"\r}")
        self.root = _parse_kotlin(self._parser_input)
        self.package = ""
        self.imports: dict[str, str] = {}
        """Qualified names, keyed by their name in this file. A wildcard import is its own key."""
        for node in self.root.children:
            names = (
                [self.get_text(part) for part in get_named_children(node)]
                if node.type in HEADER_NODE_TYPES[1:]
                else []
            )
            if node.type == "package_header" and names:
                self.package = _strip_whitespace_and_backticks(names[0])
            elif node.type == "import" and names:
                qualified_name = _strip_whitespace_and_backticks(names[0]) + ".*" * any(
                    child.type == "*" for child in node.children
                )
                local_name = (
                    qualified_name
                    if qualified_name.endswith("*")
                    else _strip_whitespace_and_backticks(names[-1]).rpartition(".")[2]
                )
                self.imports[local_name] = qualified_name

    def get_text(self, node: Node) -> str:
        """Return the source text of `node`."""
        return self.content[node.start_byte : node.end_byte].decode(errors="replace")

    def get_compact_text(self, node: Node | None) -> str:
        """Return the source text without whitespace.

        The result is "" for None, and for a node too long to be a name or a simple value.
        """
        if node is None or node.end_byte - node.start_byte > 300:
            return ""
        return "".join(self.get_text(node).split())

    def get_annotations(self, node: Node) -> str:
        """Return the source text of the annotations and modifiers of `node`."""
        annotations = (
            child
            for child in node.children
            if child.type in ("modifiers", "annotation", HEADER_NODE_TYPES[0])
        )
        return self._annotations.get(node.start_byte, "") + " ".join(
            map(self.get_text, annotations)
        )

    def iter_unparsed_lines(self, keywords: re.Pattern[bytes]) -> Iterator[int]:
        """Yield the line of the first match of `keywords` in each span that did not parse."""
        spans = [(node.start_byte, node.end_byte) for node in iter_valid_nodes(self.root)]
        start, counted_offset, line = 0, 0, 1
        for end, next_start in [*spans, (len(self.content), 0)]:
            if match := keywords.search(self._parser_input, start, end):
                line += self.content.count(b"\n", counted_offset, match.start())
                counted_offset = match.start()
                yield line
            start = next_start

    def parse_call(self, node: Node) -> KotlinCall | None:
        """Return the call that `node` is, or None if it is not a call of a named function.

        The grammar parses `f(x) { y }` as a call of the call `f(x)`. The result merges the two.
        """
        if node.type != "call_expression":
            return None
        callee, *suffixes = get_named_children(node)
        if callee.type == "call_expression" and suffixes[-1].type == "annotated_lambda":
            callee, *inner_suffixes = get_named_children(callee)
            suffixes = [*inner_suffixes, *suffixes]
        if (
            callee.type == "navigation_expression"
            and len(operands := get_named_children(callee)) == 2
        ):
            call = KotlinCall(self.get_compact_text(operands[1]), operands[0])
        elif callee.type == "identifier":
            call = KotlinCall(self.get_text(callee), None)
        else:
            return None
        for suffix in suffixes:
            if suffix.type == "annotated_lambda":
                call.trailing_lambda = get_named_children(suffix)[-1]
            for argument in get_named_children(suffix) if suffix.type == "value_arguments" else []:
                *name, value = get_named_children(argument)
                if name:
                    call.named[self.get_text(name[0])] = value
                else:
                    call.positional[len(call.positional) + len(call.named)] = value
                call.arguments_end = value.end_byte
        return call

    def _extract_annotations(self, match: re.Match[bytes]) -> bytes:
        """Record a function's annotations, and replace them with spaces.

        After an annotation with arguments, the grammar can parse a function as a statement.
        """
        if not _FUNCTION.match(match.string, match.end()):
            return match[0]
        self._annotations[match.end()] = match[0].decode(errors="replace")
        return re.sub(rb"[^\r\n]", b" ", match[0])


def get_named_children(node: Node) -> list[Node]:
    """Return the named children of `node`, except comments."""
    return [child for child in node.named_children if child.type not in _COMMENT_NODE_TYPES]


def get_line_number(node: Node) -> int:
    """Return the line on which `node` starts, counting from 1."""
    return node.start_point[0] + 1


def iter_valid_nodes(root: Node) -> Iterator[Node]:
    """Yield the subtrees that parsed correctly, in order.

    Inside a syntax error, only complete function declarations are yielded.
    """
    stack = [
        (node, root.has_error and not _is_valid_outside_function(node))
        for node in root.children[::-1]
    ]
    while stack:
        node, is_inside_error = stack.pop()
        is_inside_error |= root.is_error
        if not node.has_error:
            if not is_inside_error or (node.type == "function_declaration" and _has_body(node)):
                yield node
        elif node.type not in ("function_declaration", "property_declaration"):
            is_inside_error |= not _is_valid_outside_function(node)
            stack += ((child, is_inside_error) for child in reversed(node.children))


def _has_body(function: Node) -> bool:
    return function.children[-1].type == "function_body"


def _is_valid_outside_function(node: Node) -> bool:
    """Return whether `node` can occur outside a function. Any other is a parse error's fragment."""
    return node.type.endswith(("_declaration", "_body", "_object", "_comment", *HEADER_NODE_TYPES))


def _strip_whitespace_and_backticks(name: str) -> str:
    return re.sub(r"[\s`]", "", name)


def _parse_kotlin(content: bytes) -> Node:
    # The grammar's scanner loops forever on a file that ends in an annotation.
    content += b"\n"
    read_budget = _MAX_READ_PASSES * (len(content) + 100 * _CHUNK_BYTES)

    def read_chunk(offset: int, _point: object) -> bytes:
        """Return the chunk at `offset`, or blank lines once `read_budget` is spent.

        The scanner reads to the end of the file from each unclosed comment. Blank lines stop that
        quadratic behaviour.
        """
        nonlocal read_budget
        read_budget -= _CHUNK_BYTES
        chunk = content[offset : offset + _CHUNK_BYTES]
        return chunk if read_budget > 0 else b"\n" * len(chunk)

    root = Parser(_LANGUAGE).parse(read_chunk).root_node
    if read_budget <= 0:
        raise InvalidInput("it is too far from Kotlin to parse: look for an unclosed comment")
    return root
