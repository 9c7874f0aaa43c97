"""The command that builds the word embedding of search by description."""

from pathlib import Path
from typing import Annotated

import typer

from screenlens.cli.output import print_diagnostic
from screenlens.common.image_input import format_path
from screenlens_training.commands.options import OutputDirectoryOption
from screenlens_training.commands.output_directory import prepare_output_path


def build_word_embedding(
    output: OutputDirectoryOption = Path("screenlens-models"),
    source: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            file_okay=False,
            metavar="DIR",
            help="A Model2Vec model. [default: download minishlab/potion-base-8M]",
        ),
    ] = None,
) -> None:
    """Build the word embedding of `search --describe` from a Model2Vec model.

    Example: screenlens train word-vectors -o my-models
    """
    prepare_output_path(path := output / "word-vectors.npz")

    from screenlens_training.embedder.word_vectors import build_word_vectors, download_source_model

    path.write_bytes(build_word_vectors(source or download_source_model()))
    print_diagnostic(f"Wrote {format_path(path)}")
