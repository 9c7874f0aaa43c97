"""Runs searches, and prints their hits as tables or JSON, or draws a contact sheet."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from screenlens.cli import output
from screenlens.cli.options import load_image_or_boxes
from screenlens.cli.reindex import upgrade_with_progress
from screenlens.common.errors import NotFound, ScreenlensError
from screenlens.common.image_discovery import UnreadablePath
from screenlens.common.image_input import format_path
from screenlens.sdk.client import Client
from screenlens.sdk.queries import Boxes
from screenlens.v1.common_pb2 import Box, Duplicate, Hit, Location, Match
from screenlens.v1.gateway_pb2 import SearchResponse as SearchResponse
from screenlens.v1.indexer_pb2 import Screen

CliQuery: TypeAlias = str | Boxes | None
_MAX_COPIES_SHOWN = 5


class SearchOutputOptions(NamedTuple):
    """How `search_and_print` presents results.

    Attributes:
        as_json: Whether to print JSON lines instead of tables.
        explain: Whether to list each hit's matched elements, near-duplicates and copies.
        sheet_path: Output path of a contact sheet, if one is requested.
        query_screen_id: ID of the stored screen that is the query, if any.
    """

    as_json: bool = False
    explain: bool = False
    sheet_path: Path | None = None
    query_screen_id: str = ""


def search_and_print(
    client: Client,
    queries: Sequence[CliQuery | UnreadablePath],
    run_search: Callable[[CliQuery], SearchResponse],
    output_options: SearchOutputOptions,
) -> int:
    """Call `run_search` on each query and print its hits. Report each error and continue.

    Args:
        client: Client of the library, which is upgraded first if necessary.
        queries: Paths of images or .json files, boxes, or None for a search with neither.
        run_search: Runs one search.
        output_options: Selects the output format.

    Returns:
        The exit status: 1 if any query failed, otherwise 0.
    """
    searches, status = [], 0
    for query in queries:
        file = format_path(query) if isinstance(query, str) else ""
        try:
            if isinstance(query, UnreadablePath):
                file = query.path
                raise query.error
            if isinstance(query, str):
                if not os.path.lexists(query) and not Path(query).suffix:
                    raise NotFound(f"{file}: no such file. To search for words, put --words first")
                query = load_image_or_boxes(query)
            upgrade_with_progress(client)
            response = run_search(query)
        except ScreenlensError as error:
            output.report_failure(file, error, output_options.as_json)
            status = 1
            continue
        searches.append((query, response))
        if output_options.as_json:
            output.print_json({"file": file, **output.to_json_dict(response)})
        else:
            _print_response(file, response, output_options.explain)
    if output_options.sheet_path and searches:
        from screenlens.reports.contact_sheet import draw_contact_sheet
        from screenlens.reports.overlay import save_overlay

        save_overlay(
            draw_contact_sheet(client, searches, output_options.query_screen_id),
            output_options.sheet_path,
        )
        output.print_diagnostic(f"Wrote {format_path(output_options.sheet_path)}")
    return status


def format_source(screen: Hit | Duplicate | Screen | Location) -> str:
    """Return the screen's source path, with its page number if it has one."""
    return f"{screen.source}, page {screen.page}" if screen.page else screen.source


def format_copies(screen: Hit | Duplicate | Screen) -> list[str]:
    """Return a table cell for each of the screen's locations after the first."""
    return [f"also {format_source(location)}" for location in screen.locations[1:]]


def _build_hit_rows(hits: Sequence[Hit], show_all_copies: bool) -> Iterator[Sequence[object]]:
    for rank, hit in enumerate(hits, 1):
        yield [rank, f"{hit.distance:.3f}", hit.id, format_source(hit) + _format_hit_notes(hit)]
        copies = format_copies(hit)
        if not show_all_copies and (hidden := copies[_MAX_COPIES_SHOWN:]):
            copies[_MAX_COPIES_SHOWN:] = [f"and {len(hidden):,} more, which --why lists"]
        yield from (["", "", "", copy] for copy in copies)


def _print_response(file: str, response: SearchResponse, explain: bool) -> None:
    if not response.hits:
        output.print_heading(f"{file}: no screen was found" if file else "No screen was found")
        return
    if file:
        output.print_heading(file)
    output.print_table(
        ["rank", "distance", "id", "source"], _build_hit_rows(response.hits, explain)
    )
    if response.HasField("match_count"):
        output.print_heading(
            f"{output.format_count(response.match_count, 'matching screen')} in all"
        )
    for rank, hit in enumerate(response.hits if explain else (), 1):
        output.print_heading(f"{rank}. {format_source(hit) or hit.id}")
        rows = [
            [
                match.query.text or f"{match.query.kind} {_format_box(match.query.box)}",
                _format_matched_element(match),
            ]
            for match in hit.matches
        ]
        for duplicate in hit.duplicates:
            rows.append(["near-duplicate", f"{duplicate.id} {format_source(duplicate)}"])
            rows += [["", copy] for copy in format_copies(duplicate)]
        output.print_table(["query", "hit"], rows)
    if response.suggestions:
        output.print_heading("What they add")
        output.print_table(
            ["kind", "share", "box"],
            (
                [element.kind, f"{element.score:.2f}", _format_box(element.box)]
                for element in response.suggestions
            ),
        )


def _format_matched_element(match: Match) -> str:
    if not match.HasField("hit"):
        return match.attribute
    element = match.hit
    name = match.attribute or element.kind
    return f"{name} {_format_box(element.box)} {' '.join(element.text.split())}"


def _format_hit_notes(hit: Hit) -> str:
    offset_note = f", from y = {hit.region.top:.0f}" if hit.region.top else ""
    return offset_note + (f" (and {len(hit.duplicates)} like it)" if hit.duplicates else "")


def _format_box(box: Box) -> str:
    return f"{box.left:.0f},{box.top:.0f},{box.right:.0f},{box.bottom:.0f}"
