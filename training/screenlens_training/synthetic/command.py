"""The `screenlens train screens` command."""

import tempfile
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import track

from screenlens_training.labels.element_trees import write_screens
from screenlens_training.synthetic.browser import render_pages
from screenlens_training.synthetic.options import (
    OutputOption,
    PhotosOption,
    SeedOption,
    require_empty_directory,
)
from screenlens_training.synthetic.pages import iter_pages
from screenlens_training.synthetic.photos import extract_photos

_MAX_SCREENS = 20_000
"""The limit on --count, because all labels of a run are stored in memory."""
_MAX_PHOTOS = 300


def generate_screens(
    output: OutputOption,
    count: Annotated[int, typer.Option(min=1, max=_MAX_SCREENS, help="Number of screens.")] = 3000,
    seed: SeedOption = 0,
    held_out: Annotated[
        bool, typer.Option("--held-out", help="Use only themes that are excluded from training.")
    ] = False,
    photos: PhotosOption = None,
) -> None:
    """Generate labelled screenshots and wireframes of phones, web pages and desktop tools.

    Example: screenlens train screens -o screens --count 300
    """
    require_empty_directory(output)
    output.mkdir(parents=True, exist_ok=True)
    screens = []
    with tempfile.TemporaryDirectory() as temporary_directory:
        work_directory = Path(temporary_directory)
        photo_names = extract_photos(photos or [], work_directory, min(count, _MAX_PHOTOS), seed)
        rendered_pages = render_pages(
            islice(iter_pages(seed, held_out, photo_names), count), work_directory
        )
        console = Console(stderr=True)
        for screen, image_bytes in track(
            rendered_pages, "Drawing", count, console=console, transient=True
        ):
            (output / "images").mkdir(exist_ok=True)
            (output / screen.file).write_bytes(image_bytes)
            screens.append(screen)
    write_screens(output, screens)
    typer.echo(f"Wrote {len(screens)} screens to {output}")
