"""The SDK operations that list a library. `Client` documents their arguments and results."""

import os
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import Any, Literal, TypeAlias, TypedDict

from screenlens.common import limits
from screenlens.common.rpc import GatewayService
from screenlens.sdk.bulk_index import get_source
from screenlens.sdk.connection import Connection
from screenlens.sdk.queries import to_list
from screenlens.v1 import indexer_pb2

ScreenOrder: TypeAlias = Literal["added", "name", "source"]


class ListFilters(TypedDict, total=False):
    """The conditions that every listed screen must meet.

    Attributes:
        tags: Tags that it must all have.
        any_tags: Tags of which it must have at least one.
        directory: A directory that contains one of its paths, at any depth. A string is compared
            with the recorded paths as it is. A `Path` is first made absolute, as `index` does.
        name: Text that the file name contains, ignoring case.
        exclude_replaced: Whether to omit replaced screens.
    """

    tags: str | Iterable[str]
    any_tags: str | Iterable[str]
    directory: str | os.PathLike[str]
    name: str
    exclude_replaced: bool


async def list_screens(
    connection: Connection,
    order: ScreenOrder = "added",
    descending: bool = False,
    filters: ListFilters | None = None,
) -> list[indexer_pb2.Screen]:
    """Fetch every page of the matching screens."""
    screens: list[indexer_pb2.Screen] = []
    request = indexer_pb2.ListScreensRequest(
        order=order, descending=descending, filter=_build_filter(filters or {})
    )
    while True:
        page = await connection.call(GatewayService.ListScreens, request)
        screens += page.screens
        if not page.next_page_token:
            return screens
        request.page_token = page.next_page_token


async def list_screen_page(
    connection: Connection,
    page_size: int,
    page_token: str,
    order: ScreenOrder,
    descending: bool,
    filters: ListFilters,
) -> indexer_pb2.ListScreensResponse:
    """Fetch one page of the matching screens, and their total number."""
    limits.require_between("page_size", page_size, 1, limits.MAX_PAGE_SIZE)
    request = indexer_pb2.ListScreensRequest(
        page_size=page_size,
        page_token=page_token,
        order=order,
        descending=descending,
        filter=_build_filter(filters),
        count_matches=True,
    )
    return await connection.call(GatewayService.ListScreens, request)


async def count_tags(connection: Connection, filters: ListFilters) -> dict[str, int]:
    """Fetch every page of the matching screens' tags."""
    request = indexer_pb2.ListTagsRequest(filter=_build_filter(filters))
    pages = await _fetch_pages(partial(connection.call, GatewayService.ListTags), request)
    return {facet.name: facet.screen_count for page in pages for facet in page.tags}


async def count_directories(connection: Connection, filters: ListFilters) -> dict[str, int]:
    """Fetch every page of the matching screens' directories."""
    request = indexer_pb2.ListDirectoriesRequest(filter=_build_filter(filters))
    pages = await _fetch_pages(partial(connection.call, GatewayService.ListDirectories), request)
    return {facet.name: facet.screen_count for page in pages for facet in page.directories}


async def _fetch_pages(fetch_page: Callable[[Any], Awaitable[Any]], request: Any) -> list[Any]:
    """Send `request` with each page token in turn, and return the responses."""
    pages = [await fetch_page(request)]
    while pages[-1].next_page_token:
        request.page_token = pages[-1].next_page_token
        pages.append(await fetch_page(request))
    return pages


def _build_filter(filters: ListFilters) -> indexer_pb2.ScreenFilter:
    if unknown := set(filters) - ListFilters.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    directory = filters.get("directory")
    return indexer_pb2.ScreenFilter(
        tags=to_list(filters.get("tags")),
        any_tags=to_list(filters.get("any_tags")),
        directory=get_source(directory) if isinstance(directory, os.PathLike) else directory,
        name=filters.get("name"),
        exclude_replaced=filters.get("exclude_replaced"),
    )
