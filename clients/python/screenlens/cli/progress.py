"""The progress bar of long-running commands."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from screenlens.sdk.progress_polling import ProgressCallback


@contextmanager
def show_progress_bar(title: str) -> Iterator[ProgressCallback]:
    """Show a progress bar on stderr if it is a terminal, and yield its update callback."""
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        title,
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=not sys.stderr.isatty(),
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda completed, total: bar.update(task, completed=completed, total=total)
