"""The `search` and `complete` commands."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import typer

from screenlens.cli import options, search_output
from screenlens.cli.reindex import show_ocr_progress
from screenlens.common.image_discovery import UnreadablePath
from screenlens.common.limits import DEFAULT_HITS, MAX_HITS
from screenlens.sdk.client import Client
from screenlens.sdk.queries import Boxes, Filters

_MAX_SHEET_HITS = 1000


def search(
    context: typer.Context,
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="IMAGE", help="Images, directories, or .json files of boxes."),
    ] = None,
    library: options.Library = None,
    k: Annotated[
        int,
        typer.Option("-k", min=1, max=MAX_HITS, metavar="N", help="Number of screens to return."),
    ] = DEFAULT_HITS,
    box: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KIND:LEFT,TOP,RIGHT,BOTTOM", help="An element of the query. Repeatable."
        ),
    ] = None,
    size: Annotated[
        str,
        typer.Option(metavar="WIDTHxHEIGHT", help="Size of the screen that contains each --box."),
    ] = "360x640",
    describe: Annotated[
        str, typer.Option(metavar="SENTENCE", help="Describe the screen to find.")
    ] = "",
    like: Annotated[
        str, typer.Option(metavar="ID", help="Use this screen of the library as the query.")
    ] = "",
    words: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="Words that must all be on the screen.")
    ] = None,
    colour: Annotated[
        list[str] | None,
        typer.Option(
            "--colour",
            "--color",
            metavar="COLOUR",
            help="A required colour, such as teal or '#1a73e8'.",
        ),
    ] = None,
    tone: Annotated[
        Literal["light", "dark"] | None, typer.Option(help="Only light, or only dark, screens.")
    ] = None,
    kinds: Annotated[
        list[str] | None, typer.Option("--with", metavar="KIND", help="A required element kind.")
    ] = None,
    without: Annotated[
        list[str] | None, typer.Option(metavar="KIND", help="An excluded element kind.")
    ] = None,
    style: Annotated[
        Literal["mobile", "web", "sketch"] | None, typer.Option(help="Only screens of this style.")
    ] = None,
    tag: Annotated[
        list[str] | None, typer.Option("--tag", metavar="TAG", help="A required tag.")
    ] = None,
    prefix: Annotated[
        bool, typer.Option("--prefix", help="Let each of --words match the start of a word.")
    ] = False,
    any_colour: Annotated[
        list[str] | None,
        typer.Option(
            "--any-colour",
            "--any-color",
            metavar="COLOUR",
            help="Require at least one of these colours.",
        ),
    ] = None,
    any_kinds: Annotated[
        list[str] | None,
        typer.Option(
            "--with-any", metavar="KIND", help="Require at least one of these element kinds."
        ),
    ] = None,
    any_style: Annotated[
        list[str] | None, typer.Option(metavar="STYLE", help="Require one of these styles.")
    ] = None,
    any_tag: Annotated[
        list[str] | None, typer.Option(metavar="TAG", help="Require at least one of these tags.")
    ] = None,
    count: Annotated[
        bool, typer.Option("--count", help="Also report the total number of matching screens.")
    ] = False,
    looks: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=1,
            metavar="W",
            help="Appearance weight: 0 ranks by layout only, 1 by appearance only.",
        ),
    ] = None,
    keep_duplicates: Annotated[
        bool, typer.Option("--keep-duplicates", help="Return near-duplicates as separate hits.")
    ] = False,
    why: Annotated[
        bool, typer.Option("--why", help="Also list each hit's matches and near-duplicates.")
    ] = False,
    sheet: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also draw a contact sheet into this .png or .jpg file."),
    ] = None,
    as_json: options.Json = False,
    models: options.Models = None,
    device: options.Device = "auto",
    server: options.Server = None,
) -> None:
    """Find screens by an image, boxes, a stored screen or a description.

    Filters can be repeated, and can be used without a query.

    Example: screenlens search login.png --tone dark --with checkbox --sheet similar.png
    """
    filters = Filters(
        words=" ".join(words or ()),
        colours=colour or (),
        tone=tone or "",
        kinds=_split_kinds(kinds),
        without_kinds=_split_kinds(without),
        style=style or "",
        tags=tag or (),
        any_colours=any_colour or (),
        any_kinds=_split_kinds(any_kinds),
        any_styles=any_style or (),
        any_tags=any_tag or (),
    )
    is_partial = context.info_name == "complete"
    queries: list[search_output.CliQuery | UnreadablePath] = [
        *options.find_input_images(files or ())
    ]
    queries += [_parse_boxes(box, size)] if box else []
    if like and queries:
        raise typer.BadParameter(
            "it cannot be combined with an image or boxes", param_hint="--like"
        )
    if not queries and not like and (is_partial or not (describe or any(filters.values()))):
        context.fail(
            "Give an image, --box"
            + (" or --like." if is_partial else ", --like, --describe or a filter.")
        )
    filters["match_prefixes"] = prefix
    if sheet and k * len(queries) > _MAX_SHEET_HITS:
        message = f"a sheet holds up to {_MAX_SHEET_HITS:,} hits"
        raise typer.BadParameter(message, param_hint="--sheet")
    with Client(server, library=library, models=models, device=device) as client:

        def run_search(query: search_output.CliQuery) -> search_output.SearchResponse:
            with show_ocr_progress() as progress:
                return client.ask(
                    query,
                    k,
                    describe=describe,
                    like=like,
                    looks=looks,
                    partial=is_partial,
                    keep_duplicates=keep_duplicates,
                    count_matches=count,
                    progress=progress,
                    **filters,
                )

        output_options = search_output.SearchOutputOptions(as_json, why, sheet, like)
        raise typer.Exit(
            search_output.search_and_print(client, queries or [None], run_search, output_options)
        )


COMPLETE_HELP = """Find screens that contain a partial layout, and suggest elements to add.

Example: screenlens complete --box input_field:30,250,330,290 --box button:30,380,330,424
"""


def _split_kinds(kinds: Sequence[str] | None) -> list[str]:
    return [kind.strip() for argument in kinds or () for kind in argument.split(",")]


def _parse_boxes(box_arguments: Sequence[str], size: str) -> Boxes:
    try:
        width, height = map(float, size.lower().replace("\u00d7", "x").split("x"))
    except ValueError:
        raise typer.BadParameter(
            f"expected the form 360x640, got {size!r}", param_hint="--size"
        ) from None
    elements = []
    for argument in box_arguments:
        kind, _, edges = argument.rpartition(":")
        try:
            left, top, right, bottom = map(float, edges.split(",") if kind else ())
        except ValueError:
            raise typer.BadParameter(
                f"expected the form button:30,380,330,424, got {argument!r}", param_hint="--box"
            ) from None
        elements.append((kind, (left, top, right, bottom)))
    return Boxes(width, height, elements)
