"""Reads the XML of uiautomator and Appium."""

import re

from screenlens.common.xml_parsing import XmlParser, XmlSyntaxError
from screenlens_services.hierarchy.dump import (
    Dump,
    DumpNode,
    InvalidDumpError,
    UnknownDumpFormatError,
    parse_screen_size,
    sanitize_text,
)

_ROOT_TAG_PATTERN = re.compile(r"<(?:hierarchy|displays)[\s/>]")
_CHARACTER_REFERENCE_PATTERN = re.compile(r"&#(?:(\d{1,5})|x([0-9a-fA-F]{1,4}));")
# `uiautomator dump --windows` puts these around its views.
_WRAPPER_TAGS = ("displays", "display", "window", "hierarchy")
_ERROR_LINE_PATTERN = re.compile(r"^ERROR: .{1,100}", re.MULTILINE)


def read_xml(text: str) -> Dump:
    """Parse an XML dump, ignoring adb's messages before and after it.

    Raises:
        InvalidDumpError: `text` has no dump, several, a malformed one, or a DOCTYPE.
        LimitExceeded: The dump has too many views, or is nested too deeply.
    """
    if not (root := _ROOT_TAG_PATTERN.search(text)):
        raise _create_missing_dump_error(text)
    prefix = text[: root.start()]
    if "<!DOCTYPE" in prefix:
        raise InvalidDumpError("the dump has a DOCTYPE, which no dump needs: remove it")
    source = sanitize_text(
        _CHARACTER_REFERENCE_PATTERN.sub(_repair_character_reference, text[root.start() :])
    ).encode()
    lines_before = prefix.count("\n")
    builder = _DumpBuilder()
    parser = XmlParser(builder.handle_start_tag, builder.handle_end_tag)
    try:
        parser.parse(source)
    except InvalidDumpError as error:
        raise InvalidDumpError(error.cause, lines_before + parser.line) from None
    except XmlSyntaxError as error:
        line = lines_before + error.line
        if not builder.is_done:
            cause = f"the dump is damaged or truncated: {error.reason}"
            raise InvalidDumpError(cause, line) from None
        if _ROOT_TAG_PATTERN.search(source[error.byte_offset :].decode(errors="replace")):
            raise InvalidDumpError("the file holds more than one dump: keep one", line) from None
    return builder.dump


class _DumpBuilder:
    """Builds a `Dump` from the XML parser's start and end tag events."""

    def __init__(self) -> None:
        self.dump = Dump()
        self.is_done = False
        self._open_nodes: list[DumpNode] = []
        self._wrapper_depth = self._display_count = 0

    def handle_start_tag(self, tag: str, attributes: dict[str, str]) -> None:
        if self._open_nodes or tag not in _WRAPPER_TAGS:
            siblings = self._open_nodes[-1].children if self._open_nodes else self.dump.windows
            # The screenshot is of the first display.
            node = self.dump.add_node(
                attributes, siblings if self._display_count <= 1 else [], len(self._open_nodes) + 1
            )
            if not node.class_name and tag != "node":
                node.class_name = tag
            self._open_nodes.append(node)
            return
        self._wrapper_depth += 1
        if self._wrapper_depth > 2 * len(_WRAPPER_TAGS):
            raise InvalidDumpError(f"the dump has <{tag}> where a view should be")
        self._display_count += tag == "display"
        if self._wrapper_depth == 1:
            self.dump.screen_size = parse_screen_size(attributes)

    def handle_end_tag(self, _: str) -> None:
        if self._open_nodes:
            self._open_nodes.pop()
        else:
            self._wrapper_depth -= 1
        self.is_done = not self._wrapper_depth


def _repair_character_reference(reference: re.Match[str]) -> str:
    """Decode Android's references to control characters and surrogates, which XML forbids."""
    character = chr(int(reference[1]) if reference[1] else int(reference[2], 16))
    return reference[0] if sanitize_text(character) == character else character


def _create_missing_dump_error(text: str) -> InvalidDumpError:
    if failure := _ERROR_LINE_PATTERN.search(text):
        return InvalidDumpError(
            f"uiautomator wrote {failure[0].strip()!r} and no dump: take it again"
        )
    if "</hierarchy>" in text:
        return InvalidDumpError("the start of the dump is missing")
    if "dumped to:" in text:
        return InvalidDumpError(
            "this is uiautomator's message, and the dump is still on the device: "
            "use `adb exec-out uiautomator dump /dev/tty`"
        )
    if "<XCUIElementType" in text:
        return UnknownDumpFormatError("the dump is of an iOS screen, and only Android's are read")
    return UnknownDumpFormatError("it is not a dump from uiautomator, Appium, DroidBot or Rico")
