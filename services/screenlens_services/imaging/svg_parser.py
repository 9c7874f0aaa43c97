"""Parses an SVG or an Android vector drawable, within limits and without following references."""

import codecs
import gzip
import io
import re
import zlib
from xml.etree.ElementTree import Element, TreeBuilder

from screenlens.common.errors import InvalidInput, LimitExceeded
from screenlens.common.limits import MAX_IMAGE_BYTES, require_image_bytes
from screenlens.common.xml_parsing import XmlParser, XmlSyntaxError

SVG_NAMESPACE = "{http://www.w3.org/2000/svg}"
_MAX_ELEMENTS, MAX_DEPTH, _MAX_ENTITY_TEXT_LENGTH = 250_000, 200, 16 * 2**20
_ENCODING_BY_PREFIX = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    b"<\0": "utf-16-le",
    b"\0<": "utf-16-be",
}
_ENCODING_DECLARATION = re.compile(rb"""\s*<\?xml[^>]{0,99}?encoding\s*=\s*["']([\w.:-]{1,40})""")
_ROOT_TAG_PATTERN = re.compile(
    r"(?>\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE\s+svg[^>\[]*(?:\[.*?\]\s*)?>)*"
    r"<(?:\w+:)?([\w-]+)[\s/>]",
    re.DOTALL,
)
_MAX_PROLOGUE_LENGTH = 2**18
_UNSUPPORTED_DRAWABLES = (
    *("selector", "layer-list", "level-list", "shape", "ripple", "inset", "bitmap", "rotate"),
    *("adaptive-icon", "animated-vector", "animated-selector", "animation-list"),
)


def find_root_tag(source: str) -> str | None:
    """Return the local name of an XML document's root element without parsing it, or None."""
    return match[1] if (match := _ROOT_TAG_PATTERN.match(source[:_MAX_PROLOGUE_LENGTH])) else None


def decode_source(data: bytes) -> str | None:
    """Return the text of an SVG or a vector drawable, gzipped or not, or None for other data.

    Raises:
        InvalidInput: The data is corrupt, wrongly encoded or an unsupported type of drawable.
        LimitExceeded: It decompresses to over `MAX_IMAGE_BYTES`.
    """
    if data.startswith(b"\x1f\x8b"):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_IMAGE_BYTES + 1)
        except (OSError, EOFError, zlib.error):
            raise InvalidInput("the compressed file is damaged or truncated") from None
        require_image_bytes(len(data))
    return decode_uncompressed_source(data)


def decode_uncompressed_source(data: bytes) -> str | None:
    """Return the text of an SVG or a vector drawable, like `decode_source` but without gzip."""
    encoding = _detect_encoding(data)
    try:
        root = find_root_tag(data[:_MAX_PROLOGUE_LENGTH].decode(encoding, "replace"))
        if root in _UNSUPPORTED_DRAWABLES:
            raise InvalidInput(f"of Android's XML drawables only <vector> is drawn, not <{root}>")
        if root not in ("svg", "vector"):
            return None
        return data.decode(encoding).lstrip()
    except UnicodeError:
        raise InvalidInput(f"the drawing is not valid {encoding}: save it as UTF-8") from None


def _detect_encoding(data: bytes) -> str:
    """Return the XML's encoding. Expat's detection lacks multi-byte ones such as Shift JIS."""
    for prefix, encoding in _ENCODING_BY_PREFIX.items():
        if data.startswith(prefix):
            return encoding
    declared = match[1].decode() if (match := _ENCODING_DECLARATION.match(data)) else "utf-8"
    try:
        # Some programs declare UTF-16 and write UTF-8.
        return declared if b"<?xml ".decode(declared, "replace") == "<?xml " else "utf-8"
    except (LookupError, UnicodeError):
        return "utf-8"


class SvgParser:
    """An XML parser whose limits are cumulative over a document and those embedded in it.

    Args:
        kind: The document type's name in error messages.
    """

    def __init__(self, kind: str = "SVG") -> None:
        self._kind = kind
        self._element_count = self._entity_text_length = 0

    def parse(self, source: str) -> Element:
        """Return the root element of `source`. Tags without a namespace get the SVG namespace.

        Raises:
            InvalidInput: The XML is malformed, or has an external, parameter or nested entity.
            LimitExceeded: The depth, element count or entity expansion exceeds its limit.
        """
        tree, depth, longest_entity = TreeBuilder(), 0, 0

        def handle_start_tag(tag: str, attributes: dict[str, str]) -> None:
            nonlocal depth
            depth += 1
            self._element_count += 1
            if depth > MAX_DEPTH:
                raise LimitExceeded(
                    f"the {self._kind} is nested over the limit of {MAX_DEPTH} deep"
                )
            if self._element_count > _MAX_ELEMENTS:
                raise LimitExceeded(
                    f"the {self._kind} is over the limit of {_MAX_ELEMENTS:,} elements"
                )
            tree.start(
                _to_qualified_name(tag, SVG_NAMESPACE),
                {_to_qualified_name(key): value for key, value in attributes.items()},
            )

        def handle_end_tag(tag: str) -> None:
            nonlocal depth
            depth -= 1
            tree.end(_to_qualified_name(tag, SVG_NAMESPACE))

        def handle_entity(name: str, is_parameter: bool, value: str | None) -> None:
            # Illustrator writes literal entities. Only their expansion can be bounded in advance.
            nonlocal longest_entity
            if value is None or is_parameter or "&" in value:
                raise InvalidInput(f"the SVG's entity {name[:40]!r} refers to a file or an entity")
            self._entity_text_length += max(0, len(value) - longest_entity) * references
            longest_entity = max(longest_entity, len(value))
            if self._entity_text_length > _MAX_ENTITY_TEXT_LENGTH:
                limit = _MAX_ENTITY_TEXT_LENGTH // 2**20
                raise LimitExceeded(
                    f"the SVG's entities could expand past the limit of {limit} MiB"
                )

        references = source.count("&") - source.count("&#")
        parser = XmlParser(
            handle_start_tag,
            handle_end_tag,
            on_text=tree.data,
            on_entity=handle_entity,
            namespace_separator="}",
            apply_dtd_defaults=False,
        )
        try:
            parser.parse(source)
        except (XmlSyntaxError, UnicodeError) as error:
            raise InvalidInput(f"the {self._kind} is damaged or truncated ({error})") from None
        return tree.close()


def _to_qualified_name(name: str, default_namespace: str = "") -> str:
    return "{" + name if "}" in name else default_namespace + name
