"""Reader for CSV files that list images, in the dialects that spreadsheets write."""

import csv
import io
import math
import os
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import charset_normalizer

from screenlens.common.errors import InvalidInput, LimitExceeded

MAX_TABLE_BYTES = 64 * 2**20
_FILE_COLUMNS = ("file", "filename", "file name", "image", "picture", "screenshot", "path")
_MAX_HEADER_SEARCH_ROWS = 20


class CsvRow(NamedTuple):
    """One data row of a CSV file."""

    location: str
    """File path and line number, for error messages."""
    image_path: Path
    cells: dict[str, str]
    """Cell text by case-folded column name. Every column is present in every row."""


def read_table(path: Path) -> list[CsvRow]:
    """Read a CSV file in which one column holds image paths, relative to the file's directory.

    The encoding may be UTF-8, UTF-16 or Windows-1252. Title rows above the header, empty rows and
    repeated headers are skipped.

    Raises:
        InvalidInput: If the file is unreadable, has no header, or has a malformed row.
        LimitExceeded: If the file is larger than `MAX_TABLE_BYTES`.
    """
    header, records = _find_header(path, _read_text(path))
    if duplicates := [name for name, count in Counter(header).items() if name and count > 1]:
        raise InvalidInput(f"{path} has two columns named {duplicates[0]}")
    file_column = next(name for name in _FILE_COLUMNS if name in header)
    column_count = max(number for number, name in enumerate(header, 1) if name)
    rows = []
    for line, cells in records:
        location = f"{path}, line {line}"
        if not any(cells) or _casefold_column_names(cells) == header:
            continue
        if any(cells[column_count:]):
            raise InvalidInput(
                f"{location} has more cells than the header has columns: quote cells with a comma"
            )
        cells_by_column = dict(zip(header, cells + [""] * len(header), strict=False))
        if not cells_by_column[file_column]:
            raise InvalidInput(f"{location} has no image path in column `{file_column}`")
        rows.append(
            CsvRow(
                location,
                _resolve_image_path(path.parent, cells_by_column[file_column]),
                cells_by_column,
            )
        )
    return rows


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise LimitExceeded(f"{path} is over the limit of {MAX_TABLE_BYTES // 2**20} MiB")
        # Sampling one character disables statistical detection, which misreads a UTF-8 "€" as
        # Windows-1252. The first of these encodings that decodes the entire file is used.
        text = charset_normalizer.from_path(
            path,
            cp_isolation=["utf_8", "utf_16", "cp1252"],
            steps=1,
            chunk_size=1,
            threshold=math.inf,
            preemptive_behaviour=False,
        ).best()
    except OSError as error:
        raise InvalidInput(f"{path} cannot be read: {error.strerror}") from None
    if text is None or "\0" in str(text):
        raise InvalidInput(f"{path} is not a CSV file in UTF-8: save it as one")
    return str(text)


def _find_header(path: Path, text: str) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """Return the column names and remaining records, using the first separator that fits."""
    for separator in ",;\t|":
        records = _iter_records(path, text, separator)
        for _, (_, cells) in zip(range(_MAX_HEADER_SEARCH_ROWS), records, strict=False):
            names = _casefold_column_names(cells)
            if set(names) & set(_FILE_COLUMNS) and sum(map(bool, names)) > 1:
                return names, records
    raise InvalidInput(f"{path} needs a header, with a column `file` of image paths")


def _iter_records(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise InvalidInput(f"{path}, line {reader.line_num}: {error}") from None


def _casefold_column_names(cells: list[str]) -> list[str]:
    return [cell.casefold() for cell in cells]


def _resolve_image_path(directory: Path, name: str) -> Path:
    """Resolve `name`, allowing for Windows separators and macOS's decomposed (NFD) file names."""
    posix_name = name.replace("\\", "/")
    spellings = [name, *(unicodedata.normalize(form, posix_name) for form in ("NFC", "NFD"))]
    existing = (spelling for spelling in spellings if os.path.exists(directory / spelling))  # noqa: PTH110
    return directory / next(existing, name)
