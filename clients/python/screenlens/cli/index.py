"""The `index` command, and progress reporting for any command that adds screens."""

import signal
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from typing import Annotated

import typer

from screenlens.cli import options, output
from screenlens.cli.progress import show_progress_bar
from screenlens.cli.reindex import show_ocr_progress, upgrade_with_progress
from screenlens.common.errors import Unusable
from screenlens.sdk.bulk_index import OUTCOMES, IndexResult
from screenlens.sdk.client import Client
from screenlens.v1.gateway_pb2 import IndexResponse

_WIRE_OUTCOMES = {name: number for number, name in OUTCOMES.items()}


def index(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH", help="Images, PDFs and SVGs, or directories of them."),
    ],
    library: options.Library = None,
    tag: Annotated[
        list[str] | None, typer.Option("--tag", metavar="TAG", help="Tag each screen. Repeatable.")
    ] = None,
    text: Annotated[
        bool,
        typer.Option(
            "--text/--no-text", help="Run OCR now, or defer it to the first search with --words."
        ),
    ] = True,
    watch: Annotated[
        bool,
        typer.Option("--watch", help="Keep indexing the directories' changes, until Ctrl-C."),
    ] = False,
    as_json: options.Json = False,
    models: options.Models = None,
    device: options.Device = "auto",
    server: options.Server = None,
) -> None:
    """Add screens to a library.

    Run it again to add new and changed files.

    Example: screenlens index ~/Screenshots
    """
    with Client(server, library=library, models=models, device=device) as client:
        if watch:
            _watch_until_interrupted(client, paths, as_json, tag or (), text)
            return
        results = index_with_progress(client, paths, as_json, tag or (), text)
        if text and any(result.id for result in results):
            # A server replaces outdated text in the background.
            _read_remaining_text(client, include_outdated=server is None)
    raise typer.Exit(int(any(result.error for result in results)))


def _watch_until_interrupted(
    client: Client, directories: Sequence[str], as_json: bool, tags: Sequence[str], text: bool
) -> None:
    """Watch `directories` until SIGINT or SIGTERM, printing each change and each batch's totals."""
    counts: Counter[str] = Counter()

    def report_result(result: IndexResult) -> None:
        counts[result.outcome] += 1
        _print_result(result, as_json)
        if not as_json and result.outcome in ("added", "replaced"):
            print(output.escape_control_characters(f"{result.outcome} {result.file}"), flush=True)

    def report_totals() -> None:
        output.print_diagnostic(f"{_format_totals(counts)}; watching for changes")
        counts.clear()

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        client.watch(
            directories, tags=tags, text=text, on_result=report_result, on_idle=report_totals
        )


def _read_remaining_text(client: Client, include_outdated: bool) -> None:
    """Run OCR on the screens that earlier runs left. A read-only library is not an error."""
    try:
        with show_ocr_progress() as progress:
            client.read_text(include_outdated=include_outdated, progress=progress)
    except Unusable as error:
        output.print_diagnostic(f"OCR of the screens indexed earlier is deferred: {error}")


def index_with_progress(
    client: Client,
    paths: Sequence[str],
    as_json: bool = False,
    tags: Sequence[str] = (),
    text: bool = True,
) -> list[IndexResult]:
    """Index `paths` with a progress bar, and return one result for each file."""
    return add_with_progress(
        client, "Indexing", partial(client.index, paths, tags=tags, text=text), as_json
    )


def add_with_progress(
    client: Client, title: str, add_screens: Callable[..., list[IndexResult]], as_json: bool
) -> list[IndexResult]:
    """Upgrade the library if necessary, add screens, and print progress, errors and totals.

    Args:
        client: Client of the library.
        title: Title of the progress bar.
        add_screens: Adds the screens, calling its `progress` argument with each result and the
            total.
        as_json: Whether to print each result as a JSON line.

    Returns:
        The results of `add_screens`.
    """
    upgrade_with_progress(client)
    counter = count(1)

    def report_result(result: IndexResult, total: int) -> None:
        update_progress(next(counter), total)
        _print_result(result, as_json)

    with show_progress_bar(title) as update_progress:
        results = add_screens(progress=report_result)
    output.print_diagnostic(_format_totals(Counter(result.outcome for result in results)))
    return results


def _print_result(result: IndexResult, as_json: bool) -> None:
    """Print a failure, or any result if `as_json` is true."""
    if result.error:
        output.report_failure(result.file, result.error, as_json)
    elif as_json:
        response = IndexResponse(
            id=result.id, outcome=_WIRE_OUTCOMES[result.outcome], page_ids=result.page_ids
        )
        output.print_json({"file": result.file, **output.to_json_dict(response)})


def _format_totals(counts: Counter[str]) -> str:
    return (
        f"{counts['added']} added, {counts['replaced']} replaced, "
        f"{counts['known']} already known, {counts['failed']} failed"
    )
