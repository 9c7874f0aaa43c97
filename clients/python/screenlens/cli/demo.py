"""The `demo` command."""

from pathlib import Path
from typing import Annotated

import typer

from screenlens.cli import output
from screenlens.cli.index import index_with_progress
from screenlens.cli.search_output import SearchOutputOptions, search_and_print
from screenlens.sdk.client import Client

_QUERY_TEMPLATES = ("sign-in", "places", "photos", "welcome")


def demo(
    output_directory: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Output directory.")
    ] = Path("screenlens-demo"),
) -> None:
    """Search a synthetic gallery and draw the results.

    The demo creates its own library in the output directory, and does not change yours.

    Example: screenlens demo -o screenlens-demo
    """
    from screenlens.demo.templates import SCREENS_PER_TEMPLATE, TEMPLATES, draw_screen
    from screenlens.reports.overlay import save_overlay

    def write_screen(subdirectory: str, template: str, seed: int) -> str:
        path = output_directory / subdirectory / f"{template}-{seed}.png"
        save_overlay(draw_screen(template, seed), path)
        return str(path)

    with Client(library=output_directory / "library") as client:
        output.print_diagnostic(f"Drawing {len(TEMPLATES) * SCREENS_PER_TEMPLATE} screens")
        gallery = [
            write_screen("gallery", name, seed)
            for name in TEMPLATES
            for seed in range(SCREENS_PER_TEMPLATE)
        ]
        index_with_progress(client, gallery)
        # The gallery does not use this seed, so the query screens are not in the library.
        queries = [write_screen("queries", name, SCREENS_PER_TEMPLATE) for name in _QUERY_TEMPLATES]
        output_options = SearchOutputOptions(sheet_path=output_directory / "results.png")
        raise typer.Exit(
            search_and_print(client, queries, lambda query: client.ask(query, 5), output_options)
        )
