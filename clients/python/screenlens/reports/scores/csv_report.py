"""Writes scores and metrics as CSV."""

import csv
from collections.abc import Sequence
from typing import TextIO

from screenlens.common.metric_names import METRIC_DESCRIPTIONS
from screenlens.reports.scores.formatting import SCORE_NAMES, ScoreResult, extract_values

_LEADING_COLUMNS = ("file", "width", "height", "style")
_TRAILING_COLUMNS = ("outside", "error")
_FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r", "\n", " ")


class CsvScoreReport:
    """Writes a header with the score and metric columns `names`, then one row per image."""

    def __init__(self, file: TextIO, names: Sequence[str]) -> None:
        self._writer = csv.DictWriter(file, [*_LEADING_COLUMNS, *names, *_TRAILING_COLUMNS])
        self._writer.writeheader()

    def add_result(self, result: ScoreResult) -> None:
        """Write the row of one image."""
        row: dict[str, object] = {
            "file": _escape_formula(result.file),
            "error": _escape_formula(result.error),
        }
        if response := result.response:
            row |= {name: f"{value:z.10g}" for name, value in extract_values(response).items()}
            row |= {name: getattr(response, name) for name in (*_LEADING_COLUMNS[1:], "outside")}
        self._writer.writerow(row)


def is_generated_header(header: str) -> bool:
    """Return whether `header` is one that `CsvScoreReport` writes, with no column added."""
    return (
        {*_LEADING_COLUMNS, *_TRAILING_COLUMNS}
        < set(header.split(","))
        <= {*_LEADING_COLUMNS, *SCORE_NAMES, *METRIC_DESCRIPTIONS, *_TRAILING_COLUMNS}
    )


def _escape_formula(text: str) -> str:
    """Prefix "./" to text that starts with a path, if a spreadsheet would parse it as a formula."""
    return f"./{text}" if text.startswith(_FORMULA_PREFIXES) else text
