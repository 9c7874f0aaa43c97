"""Parses generated Kotlin with a real grammar."""

import tree_sitter
import tree_sitter_kotlin


def parse_kotlin(source: bytes) -> tree_sitter.Node:
    """Return the root of the syntax tree of `source`."""
    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_kotlin.language()))
    return parser.parse(source).root_node
