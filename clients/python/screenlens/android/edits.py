"""Applies byte-range edits to a file's content, and formats them as a unified diff."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

_CONTEXT_LINES = 3
_LINE = re.compile(rb"[^\n]*\n|[^\n]+")


class SourceEdit(NamedTuple):
    """Replaces the bytes in [start, end) with `text`."""

    start: int
    end: int
    text: bytes


@dataclass
class FileChange:
    """Non-overlapping edits to one file."""

    path: Path
    """Resolved: it contains no symbolic link."""
    old_content: bytes | None
    """None for a new file."""
    edits: set[SourceEdit] = field(default_factory=set)

    def build_new_content(self) -> bytes:
        """Return `old_content` with the edits applied."""
        return _apply_edits(
            self.old_content or b"", sorted(self.edits), 0, len(self.old_content or b"")
        )

    def format_diff(self, root: Path) -> bytes:
        """Return a unified diff with paths relative to `root`.

        It has no `diff --git` line, so `git apply` resolves paths from its working directory.
        """
        name = os.fsencode(self.path.relative_to(root).as_posix())
        old = b"/dev/null" if self.old_content is None else _quote_path(b"a/" + name)
        header = b"--- %s\n+++ %s\n" % (old, _quote_path(b"b/" + name))
        return header + b"".join(_iter_hunks(self.old_content or b"", sorted(self.edits)))


def detect_line_ending(text: str) -> str:
    """Return the first line ending in `text`, or LF if it has none."""
    match = re.search(r"\r\n?|\n", text)
    return match[0] if match else "\n"


def _apply_edits(content: bytes, edits: Iterable[SourceEdit], start: int, end: int) -> bytes:
    parts = []
    for edit in edits:
        parts += [content[start : edit.start], edit.text]
        start = edit.end
    return b"".join([*parts, content[start:end]])


def _quote_path(name: bytes) -> bytes:
    """Quote a path for a diff header, as git does."""
    escaped = re.sub(rb'[^ -~]|["\\]', lambda match: b"\\%03o" % match[0][0], name)
    return b'"%s"' % escaped if escaped != name else name + b"\t" * (b" " in name)


class _ChangedBlock(NamedTuple):
    """Replaces the lines with indices in [start, end) with `new_lines`."""

    start: int
    end: int
    new_lines: list[bytes]


def _iter_changed_blocks(
    content: bytes, lines: list[bytes], edits: list[SourceEdit]
) -> Iterator[_ChangedBlock]:
    """Yield the changed line ranges. The edits give their offsets, so no diff algorithm runs."""
    line_offsets = [0]
    for line in lines:
        line_offsets.append(line_offsets[-1] + len(line))
    runs: list[tuple[int, int, list[SourceEdit]]] = []
    for edit in edits:
        first, last = (
            bisect_right(line_offsets, offset, hi=len(lines) or 1) - 1 for offset in edit[:2]
        )
        run_edits: list[SourceEdit] = []
        if runs and first < runs[-1][1]:
            first, _, run_edits = runs.pop()
        run_edits.append(edit)
        runs.append((first, min(last + 1, len(lines)), run_edits))
    for first, last, run_edits in runs:
        new_lines = _LINE.findall(
            _apply_edits(content, run_edits, line_offsets[first], line_offsets[last])
        )
        if first < last and new_lines[0] == lines[first]:
            first, new_lines = first + 1, new_lines[1:]
        if first < last and new_lines[-1:] == [lines[last - 1]]:
            last, new_lines = last - 1, new_lines[:-1]
        yield _ChangedBlock(first, last, new_lines)


def _iter_hunks(content: bytes, edits: list[SourceEdit]) -> Iterator[bytes]:
    lines = _LINE.findall(content)
    groups: list[list[_ChangedBlock]] = []
    for block in _iter_changed_blocks(content, lines, edits):
        if not groups or block.start - groups[-1][-1].end > 2 * _CONTEXT_LINES:
            groups.append([])
        groups[-1].append(block)
    line_shift = 0
    for group in groups:
        hunk_start = position = max(group[0].start - _CONTEXT_LINES, 0)
        hunk_end = min(group[-1].end + _CONTEXT_LINES, len(lines))
        body: list[bytes] = []
        for first, last, new_lines in group:
            body += [
                *_prefix_lines(b" ", lines[position:first]),
                *_prefix_lines(b"-", lines[first:last]),
            ]
            body += _prefix_lines(b"+", new_lines)
            position = last
        added_count = sum(len(new_lines) - (last - first) for first, last, new_lines in group)
        old_range = (hunk_start + 1 if lines else 0, hunk_end - hunk_start)
        yield b"@@ -%d,%d +%d,%d @@\n" % (
            *old_range,
            hunk_start + line_shift + 1,
            hunk_end - hunk_start + added_count,
        )
        yield from [*body, *_prefix_lines(b" ", lines[position:hunk_end])]
        line_shift += added_count


def _prefix_lines(prefix: bytes, lines: list[bytes]) -> Iterator[bytes]:
    for line in lines:
        yield prefix + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n")
