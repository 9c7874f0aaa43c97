"""Collection of a dataset's errors and warnings, so that one run reports several."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from screenlens.common.errors import InvalidInput
from screenlens.common.image_input import format_path

MAX_ERRORS = 20


class FileLocation(NamedTuple):
    """A position in a label file, formatted as `FILE:LINE: ENTRY`."""

    file: Path
    line: int | Callable[[], int] = 0
    """0 for the entire file. A callable defers a costly search until an error is reported."""
    entry: str = ""
    """For example `images[3]`, because many JSON files have a single line."""

    def __str__(self) -> str:
        line = self.line() if callable(self.line) else self.line
        text = f"{format_path(self.file)}:{line}" if line else format_path(self.file)
        return f"{text}: {self.entry}" if self.entry else text


class LabelError(Exception):
    """An invalid file, image or box. `line` is its line number, or 0 if unknown."""

    def __init__(self, cause: str, line: int = 0) -> None:
        super().__init__(cause)
        self.line = line


class BadLabels(InvalidInput):
    """Invalid labels. The message has one `FILE:LINE: cause` line per error."""


class LabelReport:
    """Accumulates distinct errors, and counts warnings by message."""

    def __init__(self) -> None:
        self._errors: dict[str, None] = {}
        self._warning_counts: Counter[str] = Counter()
        self._first_locations: dict[str, FileLocation] = {}

    def add_error(self, location: FileLocation, error: LabelError) -> None:
        """Record an error. Raise `BadLabels` at once if `MAX_ERRORS` are already recorded."""
        if len(self._errors) == MAX_ERRORS:
            summary = f"There are more problems after these {MAX_ERRORS}."
            raise BadLabels("\n".join([*self._errors, summary]))
        self._errors[f"{location._replace(line=error.line or location.line)}: {error}"] = None

    @contextmanager
    def capture_errors(self, location: FileLocation) -> Iterator[None]:
        """Record a `LabelError` raised in the block, and continue after the block."""
        try:
            yield
        except LabelError as error:
            self.add_error(location, error)

    def add_warning(self, message: str, location: FileLocation) -> None:
        """Count a non-fatal problem, such as a skipped entry, and retain its first location."""
        self._warning_counts[message] += 1
        self._first_locations.setdefault(message, location)

    def format_warnings(self) -> tuple[str, ...]:
        """Return a line per warning message, with its count and first location."""
        return tuple(
            f"{message}: {count:,}, such as {self._first_locations[message]}"
            for message, count in self._warning_counts.items()
        )

    def raise_errors(self) -> None:
        """Raise `BadLabels` if any error was recorded."""
        if self._errors:
            raise BadLabels("\n".join(self._errors))
