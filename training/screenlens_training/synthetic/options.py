"""Command-line options that the generators share."""

from pathlib import Path
from typing import Annotated

import typer

from screenlens.common.errors import InvalidInput

OutputOption = Annotated[
    Path, typer.Option("--output", "-o", file_okay=False, help="A new or empty directory.")
]
SeedOption = Annotated[int, typer.Option(min=0, help="Random seed. Equal seeds give equal images.")]
PhotosOption = Annotated[
    list[Path] | None,
    typer.Option(
        exists=True, dir_okay=False, help="A COCO file to crop photographs from. Repeatable."
    ),
]


def require_empty_directory(output: Path) -> None:
    """Raise `InvalidInput` if the directory `output` exists and has any entry."""
    if output.is_dir() and any(output.iterdir()):
        raise InvalidInput(f"--output {output} is not empty. Specify a new or empty directory.")
