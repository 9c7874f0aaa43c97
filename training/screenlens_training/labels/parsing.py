"""Parsing of text, numbers and kind names from untrusted label files."""

import json
import math
import re
import reprlib
import unicodedata
from functools import lru_cache
from pathlib import Path
from typing import Any

from screenlens_services.core.kinds import KINDS
from screenlens_training.labels.validation_report import LabelError

MAX_JSON_BYTES = 512 * 2**20
MAX_FILE_BYTES = 16 * 2**20
MAX_NAME_LENGTH = 100
_THOUSANDS_SEPARATOR_PATTERN = re.compile(r"(?<![\d,])[1-9]\d{,2},\d{3}(?!\d)")
_BUILTIN_KINDS = {kind.replace("_", ""): kind for kind in KINDS}
# UTF declarations are ignored: an editor that saves as UTF-16 does not update them.
_XML_ENCODING_PATTERN = re.compile(
    rb"""<\?xml[^>]{,99}encoding=["'](?!utf)([\w.-]+)""", re.IGNORECASE
)


def read_text(file: Path, max_bytes: int = MAX_FILE_BYTES) -> str:
    """Read a text file, with line endings normalised to LF.

    Raises:
        LabelError: If it is unreadable, larger than `max_bytes`, or not valid text.
    """
    try:
        if file.stat().st_size > max_bytes:
            raise LabelError(f"it is over the limit of {max_bytes // 2**20} MiB")
        data = file.read_bytes()
        declared = _XML_ENCODING_PATTERN.match(data)
        text = data.decode(declared[1].decode() if declared else json.detect_encoding(data))
    except OSError as error:
        raise LabelError(f"it cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise LabelError("it is not UTF-8 or UTF-16 text: save it as UTF-8", line) from None
    except (LookupError, UnicodeError):
        raise LabelError("its encoding is unknown: save it as UTF-8", 1) from None
    if "\0" in text:
        raise LabelError("it is not text", text.count("\n", 0, text.index("\0")) + 1)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_lines(file: Path) -> list[tuple[int, str]]:
    """Return (line number, stripped text) for each non-blank line."""
    lines = enumerate(read_text(file).split("\n"), 1)
    return [(number, text) for number, line in lines if (text := line.strip())]


def read_json(file: Path) -> Any:
    """Parse a JSON file, raising `LabelError` if it is invalid."""
    try:
        return json.loads(read_text(file, MAX_JSON_BYTES))
    except json.JSONDecodeError as error:
        raise LabelError(
            f"it is not JSON: {error.msg} (column {error.colno})", error.lineno
        ) from None
    except RecursionError:
        raise LabelError("it is nested too deeply") from None
    except ValueError:
        raise LabelError("it contains a number with thousands of digits") from None


def read_prefix(file: Path, byte_count: int) -> str:
    """Decode the first `byte_count` bytes, for format detection. Return "" if unreadable."""
    try:
        with file.open("rb") as stream:
            data = stream.read(byte_count)
    except OSError:
        return ""
    return data.decode(json.detect_encoding(data), "replace")


def format_value(value: object) -> str:
    """Return a length-limited repr of `value`, for error messages."""
    return reprlib.repr(value)


def parse_number(value: Any, field_name: str) -> float:
    """Convert `value` to a finite float, or raise a `LabelError` that names `field_name`."""
    # Some tools write a locale's decimal comma. An ambiguous value such as 1,080 is rejected.
    has_comma = (
        isinstance(value, str) and "," in value and not _THOUSANDS_SEPARATOR_PATTERN.search(value)
    )
    try:
        result = float(value.replace(",", ".") if has_comma else value)
    except (TypeError, ValueError, OverflowError):
        result = math.nan
    if not math.isfinite(result) or isinstance(value, bool):
        raise LabelError(f"{field_name} is {format_value(value)}, which is not a number")
    return result


@lru_cache(4096)
def parse_kind(name: str) -> str:
    """Return the built-in kind that `name` spells, ignoring case and separators, or else `name`.

    Raises:
        LabelError: If `name` is empty, too long or contains a control character.
    """
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not name:
        raise LabelError("a kind has no name")
    if len(name) > MAX_NAME_LENGTH:
        raise LabelError(
            f"the kind {format_value(name)} is over the limit of {MAX_NAME_LENGTH} characters"
        )
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise LabelError(f"the kind {format_value(name)} contains a control character")
    return _BUILTIN_KINDS.get(re.sub(r"[ _-]", "", name.casefold()), name)
