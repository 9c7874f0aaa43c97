"""The SDK operations on a library. `Client` documents their arguments and results."""

import logging
import os
from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from typing import cast

from screenlens.common import limits
from screenlens.common.errors import DeadlineExceeded, Forbidden, InvalidInput, NotFound, Unusable
from screenlens.common.image_discovery import find_images
from screenlens.common.image_input import ImageLike, prefix_errors_with_path
from screenlens.common.rpc import CallContext, GatewayService
from screenlens.sdk.bulk_index import IndexResult, get_source, index_images
from screenlens.sdk.connection import Connection
from screenlens.sdk.duplicate_groups import group_linked_screens
from screenlens.sdk.progress_polling import ProgressCallback, poll_until_finished
from screenlens.sdk.queries import Boxes, Filters, SearchQuery, build_constraints, to_list
from screenlens.sdk.reconciliation import finish_indexing, verify_screens
from screenlens.sdk.volumes import Volumes
from screenlens.v1 import common_pb2, gateway_pb2, indexer_pb2

# The documented name of the SDK's logger.
log = logging.getLogger("screenlens.client")


async def search_screens(
    connection: Connection,
    image: "SearchQuery | None",
    k: int,
    describe: str,
    like: str,
    looks: float | None,
    keep_duplicates: bool,
    filters: Filters,
) -> list[common_pb2.Hit]:
    """Return the hits of a similarity search."""
    response = await query_library(
        connection,
        image,
        k,
        describe=describe,
        like=like,
        looks=looks,
        keep_duplicates=keep_duplicates,
        filters=filters,
    )
    return list(response.hits)


async def complete_layout(
    connection: Connection,
    elements: SearchQuery,
    k: int,
    describe: str,
    keep_duplicates: bool,
    filters: Filters,
) -> gateway_pb2.SearchResponse:
    """Search for the screens that contain a partial layout."""
    return await query_library(
        connection,
        elements,
        k,
        describe=describe,
        partial=True,
        keep_duplicates=keep_duplicates,
        filters=filters,
    )


async def query_library(
    connection: Connection,
    query: "SearchQuery | None",
    k: int,
    *,
    describe: str = "",
    like: str = "",
    looks: float | None = None,
    partial: bool = False,
    keep_duplicates: bool,
    count_matches: bool = False,
    progress: ProgressCallback | None = None,
    filters: Filters,
) -> gateway_pb2.SearchResponse:
    """Run a search, after any upgrade, OCR or path verification that it depends on."""
    limits.require_between("k", k, 1, limits.MAX_HITS)
    options = common_pb2.SearchOptions(
        constraints=build_constraints(filters),
        describe=describe,
        like=like,
        looks=looks,
        partial=partial,
        keep_duplicates=keep_duplicates,
        count_matches=count_matches,
    )
    request = gateway_pb2.SearchRequest(k=k, options=options)
    if isinstance(query, gateway_pb2.DetectResponse):
        query = Boxes(query.width, query.height, query.elements, query.style)
    if isinstance(query, Boxes):
        request.layout.CopyFrom(query.layout())
        query = None
    with nullcontext() if query is None else prefix_errors_with_path(query):
        if query is not None:
            request.image = await connection.encode_image(query)
            if not request.image:
                raise InvalidInput("the file is empty")
        context = await upgrade_and_create_context(connection)
        response = await connection.call(GatewayService.Search, request, context)
        if response.unread:
            if not progress:
                log.warning("Screenlens is reading the text of %d screens, once", response.unread)
            create_context = connection.create_context_factory(connection.create_context())
            await read_text(connection, progress, create_context, include_outdated=False)
            response = await connection.call(GatewayService.Search, request)
        if response.unverified_ids and await _verify_if_writable(
            connection, response.unverified_ids
        ):
            response = await connection.call(GatewayService.Search, request)
        return response


async def index_inputs(
    connection: Connection,
    inputs: "ImageLike | Iterable[ImageLike]",
    tags: str | Iterable[str],
    text: bool,
    progress: Callable[[IndexResult, int], object] | None,
) -> list[IndexResult]:
    """Index images and directories, tag their screens, and reconcile the recorded paths."""
    limits.require_tags(tag_list := to_list(tags))
    is_single = isinstance(inputs, str | bytes | bytearray) or _is_image_array(inputs)
    input_items = inputs if isinstance(inputs, Iterable) and not is_single else [inputs]
    images = await connection.run_blocking(
        lambda: find_images(cast(Iterable[ImageLike], input_items))
    )
    await upgrade_and_create_context(connection)
    results: list[IndexResult] = []
    sources: dict[str, None] = {}

    async def record_result(result: IndexResult) -> None:
        if screen_ids := result.page_ids or result.id:
            if isinstance(image := images[len(results)], str | os.PathLike):
                sources[get_source(image)] = None
            if tag_list:
                await tag_screens(connection, screen_ids, tag_list, ())
        results.append(result)
        if progress:
            progress(result, len(images))

    await index_images(connection, images, record_result, defer_text=not text)
    await finish_indexing(connection, [*sources])
    return results


async def tag_screens(
    connection: Connection,
    ids: str | Iterable[str],
    add: str | Iterable[str],
    remove: str | Iterable[str],
) -> None:
    """Add and remove tags."""
    request = indexer_pb2.TagScreensRequest(
        ids=to_list(ids), add=to_list(add), remove=to_list(remove)
    )
    await connection.call(GatewayService.TagScreens, request)


async def list_duplicates(connection: Connection) -> list[list[indexer_pb2.Screen]]:
    """Fetch every page of near-duplicate pairs, and return them as groups."""
    pairs: list[indexer_pb2.DuplicatePair] = []
    request = indexer_pb2.ListDuplicatesRequest()
    while True:
        context = await upgrade_and_create_context(connection)
        page = await connection.call(GatewayService.ListDuplicates, request, context)
        pairs += page.pairs
        if not page.next_page_token:
            break
        request.page_token = page.next_page_token
    return await connection.run_blocking(lambda: group_linked_screens(pairs))


async def get_screen(
    connection: Connection, screen_id: str, include_image: bool, include_versions: bool
) -> indexer_pb2.GetScreenResponse:
    """Fetch one screen."""
    request = indexer_pb2.GetScreenRequest(
        id=screen_id, include_image=include_image, include_versions=include_versions
    )
    return await connection.call(GatewayService.GetScreen, request)


async def delete_screens(connection: Connection, ids: str | Iterable[str]) -> None:
    """Delete screens."""
    request = indexer_pb2.DeleteScreensRequest(ids=to_list(ids))
    await connection.call(GatewayService.DeleteScreens, request)


async def describe_library(
    connection: Connection, context: CallContext | None = None
) -> indexer_pb2.DescribeLibraryResponse:
    """Fetch the library's size, format and models."""
    request = indexer_pb2.DescribeLibraryRequest()
    return await connection.call(GatewayService.DescribeLibrary, request, context)


async def read_text(
    connection: Connection,
    progress: ProgressCallback | None,
    create_context: Callable[[], CallContext] | None = None,
    *,
    include_outdated: bool,
) -> None:
    """Call ReadText until no screen is left. `create_context` supplies each step's context."""
    request, total = gateway_pb2.ReadTextRequest(include_outdated=include_outdated), 0

    async def run_step() -> common_pb2.ReindexProgress:
        nonlocal total
        context = (create_context or connection.create_context)()
        response = await connection.call(GatewayService.ReadText, request, context)
        remaining_count = response.unread + response.outdated_texts
        # The response has no total, so the largest count so far serves as one.
        total = max(total, remaining_count)
        return common_pb2.ReindexProgress(
            done=total - remaining_count, total=total, finished=not remaining_count
        )

    await poll_until_finished(connection, run_step, progress)


async def reindex_library(
    connection: Connection,
    progress: ProgressCallback | None,
    create_context: Callable[[], CallContext] | None = None,
    *,
    only_upgrade: bool = False,
) -> None:
    """Call Reindex until it finishes. `create_context` supplies each step's context."""
    request = gateway_pb2.ReindexRequest(only_upgrade=only_upgrade)

    async def run_step() -> common_pb2.ReindexProgress:
        context = (create_context or connection.create_context)()
        return (await connection.call(GatewayService.Reindex, request, context)).progress

    await poll_until_finished(connection, run_step, progress)


async def upgrade_library(
    connection: Connection,
    progress: ProgressCallback | None,
    create_context: Callable[[], CallContext] | None = None,
) -> None:
    """Reindex the library if it exists and an earlier release's bundled models indexed it."""
    if connection.is_library_upgraded:
        return
    create_context = create_context or connection.create_context
    try:
        description = await describe_library(connection, create_context())
    except NotFound:
        return
    if description.outdated:
        await reindex_library(connection, progress, create_context, only_upgrade=True)
    connection.is_library_upgraded = True


async def upgrade_and_create_context(connection: Connection) -> CallContext:
    """Upgrade the library if necessary, and return the context for the RPC that follows.

    Raises:
        DeadlineExceeded: An explicit timeout expired. The message gives the upgrade's progress.
    """
    create_context = connection.create_context_factory(connection.create_context())
    progress_text = ""

    def record_progress(done: int, total: int) -> None:
        nonlocal progress_text
        if not progress_text and done < total:
            log.warning("Screenlens is upgrading a library of %d screens, once", total)
        progress_text = f"{done:,} of {total:,} screens"

    try:
        await upgrade_library(connection, record_progress, create_context)
    except DeadlineExceeded:
        if not progress_text:
            raise
        raise DeadlineExceeded(
            f"the timeout expired with {progress_text} upgraded: "
            "try again to resume, or run `screenlens reindex`"
        ) from None
    return create_context()


async def _verify_if_writable(connection: Connection, ids: Iterable[str]) -> bool:
    """Delete these screens' obsolete paths if the library is writable. True if any were."""
    volumes = Volumes(is_shared=connection.is_library_shared)
    with suppress(Forbidden, Unusable):
        return await verify_screens(connection, ids, volumes)
    return False


def _is_image_array(inputs: object) -> bool:
    """Return whether `inputs` is an array, which is iterable but is a single image."""
    return hasattr(type(inputs), "__array_interface__")
