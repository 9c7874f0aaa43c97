"""The `reindex` command, and progress reporting for library upgrades and OCR."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

from screenlens.cli import options, output
from screenlens.cli.progress import show_progress_bar
from screenlens.sdk.client import Client
from screenlens.sdk.progress_polling import ProgressCallback


def reindex(
    library: options.Library = None,
    models: options.Models = None,
    device: options.Device = "auto",
    server: options.Server = None,
) -> None:
    """Reindex a library with the current models, and replace text from an earlier release.

    If it is interrupted, run it again to resume.

    Example: screenlens reindex --library designs --models my-models
    """
    with Client(server, library=library, models=models, device=device) as client:
        with _show_progress("Reindexing the library") as progress:
            client.reindex(progress=progress)
        description = client.describe()
        if description.outdated_texts:
            with show_ocr_progress() as progress:
                client.read_text(progress=progress)
    output.print_diagnostic(
        f"{description.screens:,} screens are searchable"
        + (
            f" with detector {description.detector} and embedder {description.embedder}"
            if description.screens
            else ""
        )
    )


def upgrade_with_progress(client: Client) -> None:
    """Reindex the library, showing progress, if an earlier release's bundled models indexed it."""
    with _show_progress("Upgrading the library to this version's models") as progress:
        client.upgrade(progress=progress)


def show_ocr_progress() -> AbstractContextManager[ProgressCallback]:
    """Return a context manager that yields the progress callback for OCR of a library."""
    return _show_progress("Reading the screens' text")


@contextmanager
def _show_progress(title: str) -> Iterator[ProgressCallback]:
    """Yield a callback that shows a bar on a terminal, and otherwise prints a line every 10%.

    Nothing is shown until the callback is called.
    """
    with ExitStack() as exit_stack:
        update_bar: ProgressCallback | None = None
        decile = -1

        def report_progress(completed: int, total: int) -> None:
            nonlocal update_bar, decile
            if sys.stderr.isatty():
                update_bar = update_bar or exit_stack.enter_context(show_progress_bar(title))
                update_bar(completed, total)
            elif decile != (decile := 10 * completed // total):
                output.print_diagnostic(f"{title}: {completed:,} of {total:,} screens")

        yield report_progress
