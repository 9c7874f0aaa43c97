"""The `keys` command group."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from screenlens.cli import output

app = typer.Typer(help="Create API keys for `serve --api-keys`.", no_args_is_help=True)


@app.command()
def create(
    name: Annotated[str, typer.Argument(help="Name of the key's owner, shown in the log.")],
    file: Annotated[Path, typer.Option("--file", metavar="FILE", help="The server's keys file.")],
    scope: Annotated[
        Literal["read", "write"], typer.Option(help="`write` may also change the library.")
    ] = "read",
    rate: Annotated[
        float, typer.Option(metavar="N", help="Rate limit, in calls per second.")
    ] = 100,
) -> None:
    """Print a new API key and add its digest to the keys file.

    To revoke the key, delete its line.

    Example: screenlens keys create design-team --file keys.txt --scope write
    """
    from screenlens_services.serving.keys import create_key

    print(create_key(file, name, scope, rate), flush=True)
    output.print_diagnostic("This is its only copy. Clients read it from SCREENLENS_API_KEY.")
