"""The `library` command group."""

import os
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from screenlens.cli import options, output
from screenlens.cli.index import add_with_progress
from screenlens.cli.progress import show_progress_bar
from screenlens.cli.reindex import upgrade_with_progress
from screenlens.cli.search_output import format_copies, format_source
from screenlens.common.image_input import format_path
from screenlens.sdk.client import Client
from screenlens.sdk.library_listing import ListFilters
from screenlens.v1.indexer_pb2 import Screen

app = typer.Typer(
    help="List, tag, delete, export or import the screens of a library.", no_args_is_help=True
)

_Ids = Annotated[
    list[str], typer.Argument(metavar="ID", help="Screen IDs, from `list` or `search`.")
]
_Tags = Annotated[
    list[str] | None, typer.Option("--tag", metavar="TAG", help="A required tag. Repeatable.")
]
_AnyTags = Annotated[
    list[str] | None,
    typer.Option("--any-tag", metavar="TAG", help="Require at least one of these tags."),
]
_Directory = Annotated[
    str | None,
    typer.Option(
        "--directory", metavar="DIR", help="Only screens from this directory, at any depth."
    ),
]
_Name = Annotated[
    str | None, typer.Option("--name", metavar="TEXT", help="Text that the file name contains.")
]


@app.command("list")
def list_screens(
    tags: _Tags = None,
    any_tags: _AnyTags = None,
    directory: _Directory = None,
    name: _Name = None,
    exclude_replaced: Annotated[
        bool, typer.Option("--exclude-replaced", help="Omit replaced screens.")
    ] = False,
    order: Annotated[
        Literal["added", "name", "source"],
        typer.Option(help="Sort by the time added, the file name or the path."),
    ] = "added",
    descending: Annotated[bool, typer.Option("--descending", help="Reverse the order.")] = False,
    library: options.Library = None,
    as_json: options.Json = False,
    server: options.Server = None,
) -> None:
    """List screens. By default, every screen, oldest first.

    Example: screenlens library list --tag checkout --order name --json
    """
    filters = _build_filters(tags, any_tags, directory, name)
    filters["exclude_replaced"] = exclude_replaced
    with Client(server, library=library) as client:
        screens = client.screens(order=order, descending=descending, **filters)
    _print_screens(screens, as_json)


@app.command("tags")
def list_tags(
    tags: _Tags = None,
    any_tags: _AnyTags = None,
    directory: _Directory = None,
    name: _Name = None,
    library: options.Library = None,
    as_json: options.Json = False,
    server: options.Server = None,
) -> None:
    """List tags, each with its number of searchable screens.

    Example: screenlens library tags --json
    """
    with Client(server, library=library) as client:
        counts = client.count_tags(**_build_filters(tags, any_tags, directory, name))
    _print_counts("tag", counts, as_json)


@app.command("directories")
def list_directories(
    tags: _Tags = None,
    any_tags: _AnyTags = None,
    directory: _Directory = None,
    name: _Name = None,
    library: options.Library = None,
    as_json: options.Json = False,
    server: options.Server = None,
) -> None:
    """List source directories, each with its number of searchable screens.

    Example: screenlens library directories --json
    """
    with Client(server, library=library) as client:
        counts = client.count_directories(**_build_filters(tags, any_tags, directory, name))
    _print_counts("directory", counts, as_json)


@app.command("versions")
def list_versions(
    screen_id: Annotated[
        str, typer.Argument(metavar="ID", help="A screen ID, from `list` or `search`.")
    ],
    library: options.Library = None,
    as_json: options.Json = False,
    server: options.Server = None,
) -> None:
    """List the screens that a screen's files contained before it, newest first.

    Example: screenlens library versions 5f0c2a91d7e84b36a1c09e7d2b48f613
    """
    with Client(server, library=library) as client:
        versions = client.get(screen_id, include_versions=True).earlier_versions
    _print_screens(versions, as_json)


def _build_filters(
    tags: list[str] | None, any_tags: list[str] | None, directory: str | None, name: str | None
) -> ListFilters:
    filters = ListFilters(tags=tags or (), any_tags=any_tags or (), name=name or "")
    if directory:
        # Any other value is a directory that was deleted, or that another machine recorded.
        filters["directory"] = Path(directory) if os.path.isdir(directory) else directory  # noqa: PTH112
    return filters


def _print_counts(heading: str, counts: Mapping[str, int], as_json: bool) -> None:
    if as_json:
        for name, count in counts.items():
            output.print_json({"name": name, "screen_count": count})
    else:
        output.print_table(["screens", heading], [[count, name] for name, count in counts.items()])


def _print_screens(screens: Iterable[Screen], as_json: bool) -> None:
    if as_json:
        for screen in screens:
            output.print_json(output.to_json_dict(screen))
        return
    rows: list[list[object]] = []
    for screen in screens:
        size = f"{screen.width}x{screen.height}"
        state = "replaced" if screen.replaced else "searchable"
        rows.append([screen.id, size, state, format_source(screen), ", ".join(screen.tags)])
        rows += [["", "", "", copy, ""] for copy in format_copies(screen)]
    output.print_table(["id", "size", "state", "source", "tags"], rows)


@app.command()
def delete(
    ids: _Ids,
    library: options.Library = None,
    server: options.Server = None,
) -> None:
    """Delete screens from the library. Their source files are not changed.

    Example: screenlens library delete 5f0c2a91d7e84b36a1c09e7d2b48f613
    """
    with Client(server, library=library) as client:
        client.delete(ids)
    output.print_diagnostic(f"{len(set(ids))} deleted")


@app.command()
def tag(
    ids: _Ids,
    add: Annotated[
        list[str] | None, typer.Option(metavar="TAG", help="Tag to add. Repeatable.")
    ] = None,
    remove: Annotated[
        list[str] | None, typer.Option(metavar="TAG", help="Tag to remove. Repeatable.")
    ] = None,
    library: options.Library = None,
    server: options.Server = None,
) -> None:
    """Add tags to screens, or remove them.

    Example: screenlens library tag 5f0c2a91d7e84b36a1c09e7d2b48f613 --add checkout
    """
    if not add and not remove:
        raise typer.BadParameter("at least one tag is required", param_hint="--add or --remove")
    with Client(server, library=library) as client:
        client.tag(ids, add or (), remove=remove or ())
    output.print_diagnostic(f"{len(set(ids))} tagged")


@app.command()
def duplicates(
    library: options.Library = None,
    as_json: options.Json = False,
    models: options.Models = None,
    device: options.Device = "auto",
    server: options.Server = None,
) -> None:
    """List groups of near-duplicates: re-encoded, resized or slightly changed screens.

    Example: screenlens library duplicates
    """
    with Client(server, library=library, models=models, device=device) as client:
        upgrade_with_progress(client)
        groups = client.duplicates()
    if as_json:
        for group in groups:
            output.print_json({"screens": [output.to_json_dict(screen) for screen in group]})
        return
    rows: list[list[object]] = []
    for number, group in enumerate(groups, 1):
        for screen in group:
            rows.append(
                [number, screen.id, f"{screen.width}x{screen.height}", format_source(screen)]
            )
            rows += [["", "", "", copy] for copy in format_copies(screen)]
    output.print_table(["group", "id", "size", "source"], rows)


@app.command()
def export(
    file: Annotated[Path, typer.Argument(help="The ZIP file to write.")],
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the file if it exists.")
    ] = False,
    library: options.Library = None,
    server: options.Server = None,
) -> None:
    """Export a library to a ZIP file. The library can stay in use.

    Example: screenlens library export designs.zip
    """
    with Client(server, library=library) as client, show_progress_bar("Exporting") as progress:
        screen_count = client.export_library(file, overwrite=overwrite, progress=progress)
    output.print_diagnostic(
        f"Exported {output.format_count(screen_count, 'screen')} to {format_path(file)}"
    )


@app.command("import")
def import_screens(
    file: Annotated[Path, typer.Argument(help="A ZIP file from `library export`.")],
    library: options.Library = None,
    as_json: options.Json = False,
    models: options.Models = None,
    device: options.Device = "auto",
    server: options.Server = None,
) -> None:
    """Import the screens of an exported library. If it is interrupted, run it again.

    Example: screenlens library import designs.zip --library milvus://milvus:19530/designs
    """
    with Client(server, library=library, models=models, device=device) as client:
        results = add_with_progress(
            client, "Importing", partial(client.import_library, file), as_json
        )
    raise typer.Exit(int(any(result.error for result in results)))
