"""The SDK operations that export and import a library. `Client` documents their arguments."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from screenlens.common.errors import INPUT_ERRORS, NotFound
from screenlens.common.paths import require_nonempty_paths
from screenlens.common.rpc import GatewayService
from screenlens.sdk.bulk_index import OUTCOMES, IndexResult
from screenlens.sdk.connection import Connection, CoroutineRunner
from screenlens.sdk.library_listing import list_screens
from screenlens.sdk.library_operations import upgrade_and_create_context
from screenlens.sdk.progress_polling import ProgressCallback
from screenlens.v1.indexer_pb2 import GetScreenRequest, GetScreenResponse


async def export_library(
    connection: Connection,
    file: str | os.PathLike[str],
    overwrite: bool,
    progress: ProgressCallback | None,
) -> int:
    """Write every screen to a ZIP file, and return the number of screens."""
    from screenlens.sdk.library_archive import write_archive

    require_nonempty_paths(file=file)

    # A coroutine, so that an `AsyncClient` calls `progress` on its event loop.
    async def report_progress(done: int, total: int) -> None:
        if progress:
            progress(done, total)

    def iter_screens(run: CoroutineRunner) -> Iterator[GetScreenResponse]:
        visited_ids: set[str] = set()
        # The second pass finds the screens that replaced others during the first.
        for _ in range(2):
            screens = run(list_screens(connection))
            ids = [screen.id for screen in screens if screen.id not in visited_ids]
            total = len(visited_ids) + len(ids)
            for screen_id in ids:
                visited_ids.add(screen_id)
                request = GetScreenRequest(id=screen_id, include_image=True, include_history=True)
                with suppress(NotFound):
                    yield run(connection.call(GatewayService.GetScreen, request))
                run(report_progress(len(visited_ids), total))

    return await connection.run_with_callbacks(
        lambda run: write_archive(Path(file), iter_screens(run), overwrite)
    )


async def import_library(
    connection: Connection,
    file: str | os.PathLike[str],
    progress: Callable[[IndexResult, int], object] | None,
) -> list[IndexResult]:
    """Import the screens of an exported ZIP file, and return a result for each."""
    from screenlens.sdk.library_archive import read_archive

    require_nonempty_paths(file=file)
    results = []
    with ExitStack() as cleanup:
        readers = await connection.run_blocking(
            lambda: cleanup.enter_context(read_archive(Path(file)))
        )
        for screen_number, read_screen in enumerate(readers, 1):
            name = f"screen {screen_number}"
            try:
                request = await connection.run_blocking(read_screen)
                sources = (record.source for record in request.history.files[::-1])
                name = next(filter(None, sources), name)
                context = await upgrade_and_create_context(connection)
                response = await connection.call(GatewayService.ImportScreen, request, context)
                results.append(IndexResult(name, OUTCOMES[response.outcome], response.id))
            except INPUT_ERRORS as error:
                results.append(IndexResult(name, "failed", error=type(error)(f"{name}: {error}")))
            if progress:
                progress(results[-1], len(readers))
    return results
