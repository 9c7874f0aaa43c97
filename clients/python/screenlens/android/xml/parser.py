"""Parses Android XML, and records the byte offsets of each element."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from screenlens.android.sources import require_nesting_depth
from screenlens.common.errors import InvalidInput, LimitExceeded
from screenlens.common.limits import MAX_PROJECT_FILE_BYTES
from screenlens.common.xml_parsing import XmlParser, XmlSyntaxError

NAMESPACES = {
    "android": "http://schemas.android.com/apk/res/android",
    "app": "http://schemas.android.com/apk/res-auto",
    "tools": "http://schemas.android.com/tools",
    "aapt": "http://schemas.android.com/aapt",
}
_PREFIX_BY_URI = {uri: prefix for prefix, uri in NAMESPACES.items()}
_UTF_16_BY_SIGNATURE = {
    b"\xff\xfe": "utf-16-le", b"<\0": "utf-16-le", b"\xfe\xff": "utf-16-be", b"\0<": "utf-16-be",
}  # fmt: skip


@dataclass(eq=False, slots=True)
class XmlElement:
    """An element and its location. Offsets are in bytes, and `line` starts at 1."""

    tag: str
    attributes: dict[str, str]
    """Names have the canonical prefixes of `NAMESPACES`, whichever prefixes the file uses."""
    line: int
    start: int
    parent: "XmlElement | None"
    namespace_prefixes: dict[str, str]
    """Maps each prefix that the element declares to its namespace's canonical prefix."""
    next_start: int | None = None
    """Offset of the next start tag in the file."""
    end: int = 0
    """Offset of the end tag, if there is one."""
    text: str = ""
    """Stored only for the resources and their items in a `<resources>` file."""
    children: list["XmlElement"] = field(default_factory=list)

    def iter_subtree(self) -> Iterator["XmlElement"]:
        """Yield this element and its descendants in document order."""
        stack = [self]
        while stack:
            yield (element := stack.pop())
            stack += reversed(element.children)


@dataclass(frozen=True)
class XmlDocument:
    """A parsed file, with its original bytes and their encoding."""

    root: XmlElement
    content: bytes
    encoding: str


def parse_xml(content: bytes) -> XmlDocument:
    """Parse an XML file's bytes.

    Raises:
        InvalidInput: It is not well-formed, or its encoding is not supported.
        LimitExceeded: It nests deeper than `MAX_PROJECT_NESTING`, or its entities expand beyond
            `MAX_PROJECT_FILE_BYTES`.
    """
    builder = _DocumentBuilder()
    try:
        builder.parser.parse(content)
    except XmlSyntaxError as error:
        raise InvalidInput(
            f"it is not well-formed XML: {error.reason}, line {error.line}"
        ) from None
    except (ValueError, LookupError):
        raise InvalidInput(f"its encoding is {builder.encoding}: save it as UTF-8") from None
    return XmlDocument(
        builder.elements[0], content, _UTF_16_BY_SIGNATURE.get(content[:2], builder.encoding)
    )


def _get_canonical_prefix(uri: str) -> str:
    is_package = uri.startswith("http://schemas.android.com/apk/res/")
    return _PREFIX_BY_URI.get(uri, "app" if is_package else "other")


def _normalise_name(name: str) -> str:
    """Convert expat's "URI name" to "prefix:name", with the namespace's canonical prefix."""
    uri, _, local_name = name.rpartition(" ")
    return f"{_get_canonical_prefix(uri)}:{local_name}" if uri else local_name


class _DocumentBuilder:
    """Builds `XmlElement`s from parser events."""

    def __init__(self) -> None:
        self.encoding = "utf-8"
        self.elements: list[XmlElement] = []
        self._open_elements: list[tuple[XmlElement, int]] = []
        self._pending_prefixes: dict[str, str] = {}
        self._texts: list[str] = []
        self._expanded_length = 0
        self.parser = XmlParser(
            self._handle_start_tag,
            self._handle_end_tag,
            on_text=self._handle_text,
            on_namespace=self._handle_namespace,
            on_encoding=self._set_encoding,
            namespace_separator=" ",
        )

    def _set_encoding(self, encoding: str) -> None:
        self.encoding = encoding

    def _handle_namespace(self, prefix: str | None, uri: str | None) -> None:
        if prefix:
            self._pending_prefixes[prefix] = _get_canonical_prefix(uri or "")

    def _handle_start_tag(self, tag: str, attributes: dict[str, str]) -> None:
        require_nesting_depth(len(self._open_elements) + 1)
        self._add_expanded_length(len(tag) + 3 + sum(map(len, attributes.values())))
        element = XmlElement(
            _normalise_name(tag).removeprefix("other:").removeprefix("android:"),
            {_normalise_name(name): value for name, value in attributes.items()},
            self.parser.line,
            self.parser.byte_offset,
            self._open_elements[-1][0] if self._open_elements else None,
            self._pending_prefixes,
        )
        self._pending_prefixes = {}
        if element.parent:
            element.parent.children.append(element)
            self.elements[-1].next_start = element.start
        self.elements.append(element)
        self._open_elements.append((element, len(self._texts)))

    def _handle_end_tag(self, _tag: str) -> None:
        element, first_text = self._open_elements.pop()
        element.end = self.parser.byte_offset
        if len(self._open_elements) in (1, 2) and self.elements[0].tag == "resources":
            element.text = "".join(self._texts[first_text:])

    def _handle_text(self, text: str) -> None:
        self._add_expanded_length(len(text))
        self._texts.append(text)

    def _add_expanded_length(self, length: int) -> None:
        self._expanded_length += length
        if self._expanded_length > MAX_PROJECT_FILE_BYTES:
            limit = MAX_PROJECT_FILE_BYTES // 2**20
            raise LimitExceeded(f"its entities expand to more than the limit of {limit} MiB")
