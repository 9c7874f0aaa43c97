"""Writes scores as a self-contained HTML page, with no script and no external file."""

import base64
from collections.abc import Iterator, Sequence
from html import escape
from importlib.resources import files
from typing import NamedTuple, TextIO

from screenlens.common.metric_names import METRIC_DESCRIPTIONS, METRIC_GROUPS, SCALES
from screenlens.reports.scores.formatting import (
    ScoreResult,
    compute_probability_higher,
    format_interval,
    format_number,
    list_warnings,
)
from screenlens.v1.gateway_pb2 import ScoreResponse

REPORT_HEADER = "<!doctype html><!-- A Screenlens report -->"
PREVIEW_SIZE = (900, 3600)
_CONTENT_SECURITY_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_INTERPRETATION_NOTE = (
    "Scores predict people's mean rating, from 1 to 7. For nine in ten pages like the rated ones, "
    "the real rating lies in the shaded range. A metric's bar shows where the first screenful sits "
    "among the rated pages, from the least to the most, with all brought to one size."
)


class ReportEntry(NamedTuple):
    """One scored image of a report."""

    file: str
    response: ScoreResponse
    jpegs: Sequence[bytes]
    """A preview of the image, optionally followed by one of its heat map."""


class HtmlScoreReport:
    """Streams a report to `file` entry by entry, so that many images need little memory."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._rows: list[str] = []
        self._has_failure = False
        style = files(__package__).joinpath("report.css").read_text()
        file.write(
            f'{REPORT_HEADER}\n<html lang="en"><meta charset="utf-8">'
            f'<meta http-equiv="Content-Security-Policy" content="{_CONTENT_SECURITY_POLICY}">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f"<title>Screenlens report</title><style>{style}</style>"
            f"<main><header><h1>Screenlens report</h1><p>{_INTERPRETATION_NOTE}</p></header>"
        )

    def add_entries(self, *entries: ReportEntry) -> None:
        """Write a section for one image, or for two side by side."""
        anchor = f"design-{len(self._rows)}"
        for file, response, _ in entries:
            outlier_note = " <small>a guess</small>" if response.outside else ""
            scores = {
                scale: f"{score.value:.1f}{outlier_note}"
                for scale, score in response.scores.items()
            }
            cells = "".join(f"<td>{scores.get(scale, '')}</td>" for scale in SCALES)
            self._rows.append(f'<th scope="row"><a href="#{anchor}">{escape(file)}</a></th>{cells}')
        self._file.write(f'<section id="{anchor}" class="of-{len(entries)}">')
        self._file.writelines(map(_render_entry, entries))
        if len(entries) == 2:
            self._file.writelines(_render_comparisons(*entries))
        self._file.writelines([*_render_metric_tables(entries), "</section>\n"])

    def add_failure(self, result: ScoreResult) -> None:
        """Add a row with the error of `result` to the index table."""
        self._has_failure = True
        cells = f'<td colspan="3" class="failed">{escape(result.error)}</td>'
        self._rows.append(f'<th scope="row">{escape(result.file)}</th>{cells}')

    def finish(self) -> None:
        """End the page, with an index table if there are over two images or any failure."""
        if len(self._rows) > 2 or self._has_failure:
            header_cells = "".join(
                f'<th scope="col">{name.title()}</th>' for name in ("file", *SCALES)
            )
            rows = "".join(f"<tr>{row}</tr>" for row in self._rows)
            self._file.write(
                f"<nav><table><thead><tr>{header_cells}</tr></thead>{rows}</table></nav>"
            )
        self._file.write("</main></html>\n")


def _render_entry(entry: ReportEntry) -> str:
    file, response, jpegs = entry
    figures = "".join(map(_render_image, jpegs, ["The design", "Its clutter: brighter is more"]))
    notes = "".join(
        f'<p class="remark">{escape(warning)}</p>' for warning in list_warnings(response)
    )
    scores = "".join(_render_score(scale, response) for scale in SCALES if scale in response.scores)
    return (
        f"<article><h2>{escape(file)} "
        f"<small>{response.width} &times; {response.height}</small></h2>"
        f'<div class="pictures" tabindex="0">{figures}</div><div>{notes}{scores}</div></article>'
    )


def _render_image(jpeg: bytes, caption: str) -> str:
    source = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
    return f'<figure><figcaption>{caption}</figcaption><img alt="" src="{source}"></figure>'


def _render_score(scale: str, response: ScoreResponse) -> str:
    score = response.scores[scale]
    low, value, high = (100 * (point - 1) / 6 for point in (score.low, score.value, score.high))
    drivers = "".join(
        f"<li><b>{driver.effect:+.2f}</b> <code>{escape(driver.metric)}</code> is "
        f"{'high' if response.percentiles[driver.metric] > 50 else 'low'}: "
        f"{METRIC_DESCRIPTIONS.get(driver.metric, '')}</li>"
        for driver in score.drivers[:3]
    )
    return (
        f'<div class="score"><h3>{scale.title()} <b>{score.value:.1f}</b> <small>'
        f"{format_interval(score)}; above {score.percentile:.0f}% of rated pages</small></h3>"
        f'<div class="bar"><u style="left:{low:.1f}%;right:{100 - high:.1f}%"></u>'
        f'<i style="left:{value:.1f}%"></i></div><ul>{drivers}</ul></div>'
    )


def _render_comparisons(first: ReportEntry, second: ReportEntry) -> Iterator[str]:
    for scale in (scale for scale in SCALES if scale in first.response.scores):
        first_score, second_score = first.response.scores[scale], second.response.scores[scale]
        probability = compute_probability_higher(first_score, second_score)
        yield (
            f'<p class="verdict"><b>{scale.title()} {second_score.value - first_score.value:+z.1f}'
            f"</b> The chance that people rate the second higher is {probability:.0%}.</p>"
        )


def _render_metric_tables(entries: Sequence[ReportEntry]) -> Iterator[str]:
    columns = ["first", "second"] if len(entries) == 2 else ["value"]
    header_cells = "".join(f'<th scope="col"><small>{column}</small></th>' for column in columns)
    yield '<div class="metrics">'
    for title, group in METRIC_GROUPS.items():
        names = [name for name in group if name in entries[0].response.metrics]
        if names:
            yield f'<table><thead><tr><th scope="col">{title}</th>{header_cells}</tr></thead>'
            for name in names:
                yield f'<tr><th scope="row"><code>{name}</code><small>{group[name]}</small></th>'
                yield from (_render_metric_cell(name, entry.response) for entry in entries)
                yield "</tr>"
            yield "</table>"
    yield "</div>"


def _render_metric_cell(name: str, response: ScoreResponse) -> str:
    bar = ""
    if (percentile := response.percentiles.get(name)) is not None:
        label = f"Above {percentile:.0f}% of rated pages"
        bar = (
            f'<div class="bar" role="img" aria-label="{label}" title="{label}">'
            f'<i style="left:{percentile:.1f}%"></i></div>'
        )
    return f"<td>{format_number(response.metrics[name])}{bar}</td>"
