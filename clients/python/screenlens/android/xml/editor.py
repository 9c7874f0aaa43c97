"""Builds XML edits that preserve the file's encoding, line ending and indentation."""

import re
from collections.abc import Sequence

from screenlens.android.edits import SourceEdit, detect_line_ending
from screenlens.android.xml.parser import NAMESPACES, XmlDocument, XmlElement

_START_TAG = re.compile(
    r"""<([^\s/>]+)(?:(?P<space>\s+)[^\s=/>]+\s*=\s*(?P<value>"[^"]*"|'[^']*'))*\s*(?P<end>/?>)"""
)
_INDENT = "    "


def is_literal_element(document: XmlDocument, element: XmlElement) -> bool:
    """Return whether `element` is written in the file, and not expanded from an entity."""
    return document.content.startswith("<".encode(document.encoding), element.start)


def build_attribute_edit(
    document: XmlDocument, element: XmlElement, name: str, value: str
) -> SourceEdit:
    """Return an edit that adds an attribute to `element`, and declares its namespace if needed.

    It is inserted before the last attribute, so a tag with one attribute per line only gains a
    line.

    Args:
        document: The document that contains `element`.
        element: An element for which `is_literal_element` is true.
        name: The attribute's name, with a prefix from `NAMESPACES`.
        value: The attribute's value, which is not escaped.
    """
    tag = _match_start_tag(document, element)
    space, quote = tag["space"] or " ", (tag["value"] or '"')[0]
    canonical_prefix, _, local_name = name.partition(":")
    prefixes = _collect_namespace_prefixes(element)
    text = ""
    if not (
        prefix := next(
            (declared for declared, canonical in prefixes.items() if canonical == canonical_prefix),
            "",
        )
    ):
        prefix = canonical_prefix
        while prefix in prefixes:
            prefix += "_"
        text = f"{space}xmlns:{prefix}={quote}{NAMESPACES[canonical_prefix]}{quote}"
    text += f"{space}{prefix}:{local_name}={quote}{value}{quote}"
    preceding_text = tag.string[: tag.start("space") if tag["space"] else tag.end(1)]
    offset = element.start + len(_encode_text(document, preceding_text))
    return SourceEdit(offset, offset, _encode_text(document, text))


def build_children_edit(document: XmlDocument, lines: Sequence[str]) -> SourceEdit:
    """Return an edit that appends `lines` of XML, indented, to the root element's content."""
    root, content, encoding = document.root, document.content, document.encoding
    newline = detect_line_ending(content.decode(encoding))
    indent = _INDENT
    if root.children:
        child_indent = _get_indent(content[: root.children[-1].start].decode(encoding))
        indent = _INDENT if child_indent is None else child_indent
    text = "".join(f"{indent}{line}{newline}" for line in lines)
    tag = _match_start_tag(document, root)
    if tag["end"] == "/>":
        offset = root.start + len(_encode_text(document, tag.string[: tag.start("end")]))
        replacement = _encode_text(document, f">{newline}{text}</{tag[1]}")
        return SourceEdit(offset, offset + len(_encode_text(document, "/")), replacement)
    end_indent = _get_indent(content[: root.end].decode(encoding))
    offset = root.end - len(_encode_text(document, end_indent or ""))
    return SourceEdit(
        offset, offset, _encode_text(document, newline + text if end_indent is None else text)
    )


def _get_indent(preceding_text: str) -> str | None:
    """Return the indentation that ends `preceding_text`, or None if its line has other text."""
    stripped = preceding_text.rstrip(" \t")
    return preceding_text[len(stripped) :] if stripped.endswith(("\n", "\r")) else None


def _match_start_tag(document: XmlDocument, element: XmlElement) -> re.Match[str]:
    text = document.content[element.start : element.next_start].decode(document.encoding)
    tag = _START_TAG.match(text)
    assert tag, "the parser found a start tag here"
    return tag


def _collect_namespace_prefixes(innermost: XmlElement) -> dict[str, str]:
    prefixes: dict[str, str] = {}
    element: XmlElement | None = innermost
    while element:
        prefixes = element.namespace_prefixes | prefixes
        element = element.parent
    return prefixes


def _encode_text(document: XmlDocument, text: str) -> bytes:
    return text.encode(document.encoding, "xmlcharrefreplace")
