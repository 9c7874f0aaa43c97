"""The `score` command."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from screenlens.cli import options, output
from screenlens.cli.progress import show_progress_bar
from screenlens.cli.score_tables import print_comparison, print_details, print_summary
from screenlens.common.errors import InvalidInput, ScreenlensError
from screenlens.common.image_discovery import UnreadablePath
from screenlens.common.image_input import format_path
from screenlens.common.metric_names import DEFAULT_METRICS, EXTRA_METRICS
from screenlens.reports.scores.formatting import SCORE_NAMES, ScoreResult, extract_values
from screenlens.reports.scores.thresholds import ScoreThreshold
from screenlens.sdk.client import Client
from screenlens.v1.gateway_pb2 import ScoreResponse


def score(
    paths: Annotated[list[str], typer.Argument(metavar="PATH", help="Images or directories.")],
    all_metrics: Annotated[
        bool,
        typer.Option("--all", help="Also compute subband entropy, feature congestion and WAVE."),
    ] = False,
    compare: Annotated[
        bool, typer.Option("--compare", help="Show two designs side by side.")
    ] = False,
    fail_if: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CONDITION",
            help='Exit with status 1 if a condition such as "complexity>5" holds. Repeatable.',
        ),
    ] = None,
    csv: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write a CSV row for each image. - is stdout."),
    ] = None,
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write an HTML report that embeds the images."),
    ] = None,
    heat_map: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH", help="Draw a clutter heat map into a .png file or a directory."
        ),
    ] = None,
    metrics_only: Annotated[
        bool, typer.Option("--metrics-only", help="Skip the predicted scores, which is faster.")
    ] = False,
    ignore_profile: Annotated[
        bool,
        typer.Option(
            "--ignore-profile",
            help="Measure stored values without converting to sRGB, as AIM does.",
        ),
    ] = False,
    as_json: options.Json = False,
    models: options.Models = None,
    device: options.Device = "auto",
    server: options.Server = None,
) -> None:
    """Compute design metrics and predict ratings.

    The ratings are of how complex, attractive and orderly people find a design.

    Example: screenlens score pages/ --report report.html --fail-if "complexity>5"
    """
    from screenlens.cli.score_files import ScoreFiles

    thresholds = _parse_thresholds(fail_if or [], metrics_only)
    all_metrics |= bool(heat_map) or any(
        threshold.name in EXTRA_METRICS for threshold in thresholds
    )
    is_csv_on_stdout = csv == Path("-")
    if is_csv_on_stdout and as_json:
        raise typer.BadParameter("--json also uses stdout: name a file", param_hint="--csv")
    if csv and report and csv.resolve() == report.resolve():
        raise typer.BadParameter("--csv names the same file: name another", param_hint="--report")
    inputs = options.find_input_images(paths)
    if not inputs:
        raise InvalidInput("there are only heat maps to score")
    if compare and len(inputs) != 2:
        raise typer.BadParameter(
            f"it requires two images, got {len(inputs)}", param_hint="--compare"
        )
    if heat_map and heat_map.suffix.lower() in (".jpg", ".jpeg"):
        raise typer.BadParameter("a heat map is a .png file", param_hint="--heat-map")
    heat_map_paths = (
        options.resolve_overlay_paths(heat_map, inputs, "clutter", "--heat-map") if heat_map else {}
    )

    results: list[ScoreResult] = []
    with Client(server, models=models, device=device) as client, ExitStack() as exit_stack:
        names = [
            *([] if metrics_only else SCORE_NAMES),
            *DEFAULT_METRICS,
            *EXTRA_METRICS * all_metrics,
        ]
        output_files = ScoreFiles(client, exit_stack, heat_map_paths)
        if csv:
            output_files.open_table(None if is_csv_on_stdout else csv, names)
        if report:
            output_files.open_report(report, 2 if compare else 1)
        progress = exit_stack.enter_context(show_progress_bar("Scoring"))
        for image in inputs:
            if isinstance(image, UnreadablePath):
                result = ScoreResult(image.path, error=str(image.error))
            else:
                file = str(image)
                try:
                    response = client.score(
                        file,
                        all_metrics=all_metrics,
                        heat_map=all_metrics and bool(heat_map or report),
                        metrics_only=metrics_only,
                        ignore_profile=ignore_profile,
                    )
                    output_files.write_heat_map(file, response)
                    result = ScoreResult(format_path(file), response)
                except ScreenlensError as error:
                    result = ScoreResult(format_path(file), error=str(error))
            output_files.add_result(result)
            if as_json:
                _print_json(result, thresholds)
            elif result.error:
                output.print_diagnostic(f"error: {result.error}")
            results.append(result)
            progress(len(results), len(inputs))
        output_files.finish()

    for path in output_files.written_paths:
        output.print_diagnostic(f"Wrote {format_path(path)}")
    responses = [(file, response) for file, response, _ in results if response]
    if responses and not (as_json or is_csv_on_stdout):
        print_multiple = print_comparison if compare and len(responses) == 2 else print_summary
        (print_details if len(inputs) == 1 else print_multiple)(responses)
    if not metrics_only and any(not response.scores for _, response in responses):
        output.print_diagnostic("There are no scores, since no ratings model is installed")
    violations = [
        f"{file}: {violation}"
        for file, response in responses
        for violation in _find_violations(response, thresholds)
    ]
    for line in violations:
        output.print_diagnostic(f"failed: {line}")
    raise typer.Exit(1 if violations or len(responses) < len(results) else 0)


def _parse_thresholds(expressions: Iterable[str], metrics_only: bool) -> list[ScoreThreshold]:
    try:
        thresholds = [ScoreThreshold.parse(text) for text in expressions]
    except InvalidInput as error:
        raise typer.BadParameter(str(error), param_hint="--fail-if") from None
    if metrics_only and any(threshold.name in SCORE_NAMES for threshold in thresholds):
        raise typer.BadParameter("--metrics-only gives no scores", param_hint="--fail-if")
    return thresholds


def _find_violations(response: ScoreResponse, thresholds: Iterable[ScoreThreshold]) -> list[str]:
    values = extract_values(response)
    return [
        violation for threshold in thresholds if (violation := threshold.describe_violation(values))
    ]


def _print_json(result: ScoreResult, thresholds: list[ScoreThreshold]) -> None:
    if result.response is None:
        output.print_json({"file": result.file, "error": result.error})
        return
    fields = output.to_json_dict(result.response)
    # Protobuf maps are unordered. Sort them so that the output is the same in every run.
    for name in ("metrics", "scores", "percentiles"):
        fields[name] = dict(sorted(fields[name].items()))
    threshold_fields = (
        {"failed": _find_violations(result.response, thresholds)} if thresholds else {}
    )
    output.print_json({"file": result.file, **fields, **threshold_fields})
