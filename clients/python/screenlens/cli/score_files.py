"""Writes the output files of `score`: the CSV table, the HTML report and heat maps."""

import io
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from screenlens.cli import output
from screenlens.common.image_input import format_path
from screenlens.reports.scores import csv_report, html_report
from screenlens.reports.scores.formatting import ScoreResult
from screenlens.reports.scores.output_files import open_output_file
from screenlens.sdk.client import Client
from screenlens.v1.gateway_pb2 import ScoreResponse


class ScoreFiles:
    """The output files of one `score` run.

    The table and the report are opened before any image is scored. Each replaces its destination
    when `exit_stack` closes.

    Args:
        client: Renders the report's previews.
        exit_stack: Owns the open files.
        heat_map_paths: The output path of each input's heat map, if one was requested.
    """

    def __init__(
        self, client: Client, exit_stack: ExitStack, heat_map_paths: Mapping[str, Path]
    ) -> None:
        self._client, self._exit_stack, self._heat_map_paths = client, exit_stack, heat_map_paths
        self._table: csv_report.CsvScoreReport | None = None
        self._report: html_report.HtmlScoreReport | None = None
        self._column_count = 1
        self._pending_entries: list[html_report.ReportEntry] = []
        self.written_paths: list[Path] = []

    def open_table(self, path: Path | None, names: Sequence[str]) -> None:
        """Start a CSV table with the value columns `names`, on stdout if `path` is None."""
        if path is None:
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(newline="")
            self._table = csv_report.CsvScoreReport(sys.stdout, names)
            return
        # Without a byte order mark, Excel decodes non-ASCII file names incorrectly.
        file = self._exit_stack.enter_context(
            open_output_file(path, csv_report.is_generated_header, "utf-8-sig")
        )
        self._table = csv_report.CsvScoreReport(file, names)
        self.written_paths.append(path)

    def open_report(self, path: Path, column_count: int) -> None:
        """Start an HTML report that shows `column_count` designs side by side."""
        file = self._exit_stack.enter_context(
            open_output_file(path, lambda line: line == html_report.REPORT_HEADER, "utf-8")
        )
        self._report, self._column_count = html_report.HtmlScoreReport(file), column_count
        self.written_paths.append(path)

    def write_heat_map(self, file: str, response: ScoreResponse) -> None:
        """Save the heat map if it was requested, and queue the report entry of `file`.

        This clears `response.heat_map`, because responses stay in memory until the run ends.
        """
        if file in self._heat_map_paths:
            from PIL import Image

            from screenlens.reports.overlay import save_overlay

            save_overlay(Image.open(io.BytesIO(response.heat_map)), self._heat_map_paths[file])
            output.print_diagnostic(f"Wrote {format_path(self._heat_map_paths[file])}")
        if self._report:
            previews = [
                self._client.preview(image, *html_report.PREVIEW_SIZE)
                for image in (file, response.heat_map)
                if image
            ]
            self._pending_entries.append(
                html_report.ReportEntry(format_path(file), response, previews)
            )
        response.ClearField("heat_map")

    def add_result(self, result: ScoreResult) -> None:
        """Add `result` to the table and the report."""
        if self._table:
            self._table.add_result(result)
        if self._report and result.error:
            self._report.add_failure(result)
        self._flush_report(self._column_count)

    def finish(self) -> None:
        """Write the report's pending entries and its index."""
        self._flush_report(1)
        if self._report:
            self._report.finish()

    def _flush_report(self, min_entries: int) -> None:
        if self._report and len(self._pending_entries) >= min_entries:
            self._report.add_entries(*self._pending_entries)
            self._pending_entries.clear()
