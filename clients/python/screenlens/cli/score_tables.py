"""Prints scores and metrics as terminal tables."""

from collections.abc import Sequence

from screenlens.cli import output
from screenlens.common.metric_names import METRIC_DESCRIPTIONS, SCALES
from screenlens.reports.scores.formatting import (
    compute_probability_higher,
    format_drivers,
    format_interval,
    format_number,
    list_warnings,
)
from screenlens.v1.gateway_pb2 import ScoreResponse

FileResponses = Sequence[tuple[str, ScoreResponse]]
"""Pairs of a file name and its response."""

_SUMMARY_METRICS = ("elements", "white_space", "edge_density", "colorfulness")


def print_details(responses: FileResponses) -> None:
    """Print every score and metric of the only item of `responses`."""
    ((file, response),) = responses
    output.print_heading(f"{file}: {response.width} x {response.height}")
    if scores := [(scale, response.scores[scale]) for scale in _list_scales(response)]:
        output.print_table(
            ["score", "1 to 7", "90% interval", "percentile", "pushed most by"],
            (
                [
                    scale,
                    f"{score.value:.1f}",
                    format_interval(score),
                    f"{score.percentile:.0f}",
                    format_drivers(score),
                ]
                for scale, score in scores
            ),
        )
        print(*list_warnings(response), "", sep="\n")
    rows = [
        [
            name,
            format_number(response.metrics[name]),
            *_format_percentile_cells(response, name),
            METRIC_DESCRIPTIONS[name],
        ]
        for name in _list_metrics(response)
    ]
    output.print_table(["metric", "value", *["percentile"] * bool(scores), "what it is"], rows)


def print_summary(responses: FileResponses) -> None:
    """Print one row for each image, with its scores and main metrics."""
    scales = _list_scales(responses[0][1])
    rows = [
        [
            file,
            *(
                f"{response.scores[scale].value:.1f}{'?' * bool(response.outside)}"
                for scale in scales
            ),
            *(format_number(response.metrics[name]) for name in _SUMMARY_METRICS),
        ]
        for file, response in responses
    ]
    output.print_table(["file", *scales, *_SUMMARY_METRICS], rows)
    if any(response.outside for _, response in responses):
        print("? Only a guess: the image is not like the rated pages.")
    output.print_diagnostic("For every metric, use --csv, --json or --report, or pass one image")


def print_comparison(responses: FileResponses) -> None:
    """Print the scores and metrics of exactly two images, with their differences."""
    (_, first), (_, second) = responses
    for label, (file, response) in zip("AB", responses, strict=True):
        output.print_heading(" ".join([f"{label}: {file}", *list_warnings(response)]))
    rows = []
    for scale in _list_scales(first):
        first_score, second_score = first.scores[scale], second.scores[scale]
        score_cells = [
            f"{score.value:.1f} ({format_interval(score)})" for score in (first_score, second_score)
        ]
        change, probability = (
            second_score.value - first_score.value,
            compute_probability_higher(first_score, second_score),
        )
        rows.append(
            [scale, *score_cells, f"{change:+z.1f}", f"{probability:.0%} that people rate B higher"]
        )
    for name in _list_metrics(first):
        values = first.metrics[name], second.metrics[name]
        rows.append(
            [
                name,
                *map(format_number, values),
                format_number(values[1] - values[0], "+"),
                METRIC_DESCRIPTIONS[name],
            ]
        )
    output.print_table(["", "A", "B", "B - A", ""], rows)


def _list_scales(response: ScoreResponse) -> list[str]:
    return [scale for scale in SCALES if scale in response.scores]


def _list_metrics(response: ScoreResponse) -> list[str]:
    return [name for name in METRIC_DESCRIPTIONS if name in response.metrics]


def _format_percentile_cells(response: ScoreResponse, name: str) -> list[str]:
    return [f"{response.percentiles[name]:.0f}"] if response.scores else []
