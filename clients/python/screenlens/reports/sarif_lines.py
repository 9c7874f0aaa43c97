"""SARIF regions and fingerprints for the lines of a source file."""

import json
import re
import struct
from collections import Counter
from pathlib import Path

_HASH_WINDOW_BYTES = 200
_HASH_BASE = 37
_END_OF_FILE = "\uffff"


class SourceLines:
    """The lines of one file, numbered from 1."""

    def __init__(self, path: Path) -> None:
        """Read the file at `path`, and raise `OSError` if it cannot be read."""
        content = path.read_bytes()
        text = content.decode(json.detect_encoding(content), "replace")
        self._lines = re.split(r"\r\n?|\n", text)
        compact_lines = [re.sub("[ \t]", "", line) + "\n" for line in self._lines]
        compact_text = "".join(compact_lines)[:-1] + _END_OF_FILE
        code_units = compact_text.encode("utf-16-le") + bytes(_HASH_WINDOW_BYTES)
        self._windows: list[tuple[bytes, int]] = []
        occurrences: Counter[bytes] = Counter()
        offset = 0
        for line in compact_lines:
            window = code_units[offset : offset + _HASH_WINDOW_BYTES]
            occurrences[window] += 1
            self._windows.append((window, occurrences[window]))
            offset += len(line.encode("utf-16-le"))

    def __len__(self) -> int:
        return len(self._lines)

    def get_columns(self, line_number: int) -> tuple[int, int]:
        """Return the line's first column after its indent, and the column after its end.

        Columns count UTF-16 code units from 1, as SARIF's do by default.
        """
        line = self._lines[line_number - 1]
        return len(line) - len(line.lstrip()) + 1, len(line.encode("utf-16-le")) // 2 + 1

    def compute_hash(self, line_number: int) -> str:
        """Return the line's `primaryLocationLineHash`.

        It is the value that GitHub's `upload-sarif` action computes, which warns of any other:
        a polynomial hash of 100 UTF-16 code units from the line's start, without spaces and tabs,
        and the number of lines up to this one that have the same hash.
        """
        window, occurrence = self._windows[line_number - 1]
        value = 0
        for (code_unit,) in struct.iter_unpack("<H", window):
            value = (value * _HASH_BASE + code_unit) % 2**64
        return f"{value:x}:{occurrence}"
