"""The XML parser behind every reader: Android resources, view hierarchies, SVG and Pascal VOC."""

from collections.abc import Callable
from xml.parsers import expat


class XmlSyntaxError(Exception):
    """The document is not well-formed. `line` counts from 1, and `byte_offset` from 0."""

    def __init__(self, reason: str, line: int, column: int, byte_offset: int) -> None:
        super().__init__(f"{reason}: line {line}, column {column}")
        self.reason, self.line, self.byte_offset = reason, line, byte_offset


class XmlParser:
    """An event parser for one document. It never loads an external DTD or entity.

    An exception from a callback stops parsing, and propagates from `parse`.

    Args:
        on_start: Called with each element's tag and attributes.
        on_end: Called with each element's tag, at its end.
        on_text: Called with each run of character data.
        on_entity: Called with each declared entity's name, whether it is a parameter entity, and
            its value, which is None for an external one.
        on_skipped_entity: Called with the name of each entity that only an external DTD declares.
        on_namespace: Called with each declared prefix and its URI, before `on_start`.
        on_encoding: Called with the XML declaration's encoding, if it names one.
        namespace_separator: If set, a name in a namespace is its URI, this, and its local name.
        apply_dtd_defaults: Whether attributes include the defaults that the DTD declares.
    """

    def __init__(
        self,
        on_start: Callable[[str, dict[str, str]], object],
        on_end: Callable[[str], object],
        *,
        on_text: Callable[[str], object] | None = None,
        on_entity: Callable[[str, bool, str | None], object] | None = None,
        on_skipped_entity: Callable[[str], object] | None = None,
        on_namespace: Callable[[str, str], object] | None = None,
        on_encoding: Callable[[str], object] | None = None,
        namespace_separator: str | None = None,
        apply_dtd_defaults: bool = True,
    ) -> None:
        self._parser = parser = expat.ParserCreate(namespace_separator=namespace_separator)
        parser.buffer_text = True
        parser.specified_attributes = not apply_dtd_defaults
        parser.StartElementHandler, parser.EndElementHandler = on_start, on_end
        parser.CharacterDataHandler = on_text
        parser.StartNamespaceDeclHandler = on_namespace
        if on_entity:
            parser.EntityDeclHandler = lambda name, is_parameter, value, *_: on_entity(
                name, is_parameter, value
            )
        if on_skipped_entity:
            parser.SkippedEntityHandler = lambda name, _: on_skipped_entity(name)
        if on_encoding:
            parser.XmlDeclHandler = lambda _, encoding, __: encoding and on_encoding(encoding)

    @property
    def line(self) -> int:
        """The line, from 1, at which the current event starts."""
        return self._parser.CurrentLineNumber

    @property
    def byte_offset(self) -> int:
        """The offset in bytes at which the current event starts."""
        return self._parser.CurrentByteIndex

    def parse(self, document: str | bytes) -> None:
        """Parse a complete document. Bytes are decoded by their byte order mark or declaration.

        Raises:
            XmlSyntaxError: The document is not well-formed.
            ValueError, LookupError: It is bytes in a multi-byte or unknown encoding.
        """
        try:
            self._parser.Parse(document, True)
        except expat.ExpatError as error:
            reason, byte_offset = expat.ErrorString(error.code), self._parser.ErrorByteIndex
            raise XmlSyntaxError(reason, error.lineno, error.offset, byte_offset) from None
