"""Checks a library's recorded paths against the file system, which only a client can access."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial

from screenlens.common import limits
from screenlens.common.errors import NotFound, Unavailable
from screenlens.common.rpc import GatewayService
from screenlens.sdk.connection import Connection
from screenlens.sdk.volumes import Volumes
from screenlens.v1.indexer_pb2 import (
    FinishIndexingRequest,
    ForgetFilesRequest,
    GetScreenRequest,
    HoldingFile,
    ScreenHistory,
    SourceVolume,
)


async def finish_indexing(connection: Connection, sources: Sequence[str]) -> None:
    """Record the volumes of the indexed `sources`, and verify the screens that they share."""
    volumes = Volumes(
        sources,
        is_shared=connection.is_library_shared,
        allowed_directories=connection.allowed_directories,
    )
    shared_ids: set[str] = set()
    for start in range(0, len(sources), limits.MAX_PAGE_SIZE):
        batch = sources[start : start + limits.MAX_PAGE_SIZE]
        request = await connection.run_blocking(partial(_build_finish_request, batch, volumes))
        try:
            response = await connection.call(GatewayService.FinishIndexing, request)
        except Unavailable as error:
            if str(error).endswith("LibraryService.FinishIndexing"):
                return  # A 0.6.0 server does not have this RPC.
            raise
        shared_ids.update(response.shared_ids)
    await verify_screens(connection, sorted(shared_ids), volumes)


async def verify_screens(connection: Connection, ids: Iterable[str], volumes: Volumes) -> bool:
    """Delete the obsolete file records of these screens, and return whether there were any."""
    has_changed = False
    for screen_id in ids:
        with suppress(NotFound):
            request = GetScreenRequest(id=screen_id, include_history=True)
            history = (await connection.call(GatewayService.GetScreen, request)).history
            if files := await connection.run_blocking(
                partial(_find_obsolete_files, history, volumes)
            ):
                forget_request = ForgetFilesRequest(id=screen_id, files=files[: limits.MAX_HISTORY])
                await connection.call(GatewayService.ForgetFiles, forget_request)
                has_changed = True
    return has_changed


def _build_finish_request(sources: Iterable[str], volumes: Volumes) -> FinishIndexingRequest:
    return FinishIndexingRequest(
        sources=(
            SourceVolume(source=source, volume=volumes.get_volume(source)) for source in sources
        )
    )


def _find_obsolete_files(history: ScreenHistory, volumes: Volumes) -> list[HoldingFile]:
    """Return the records of `history` whose files were moved, deleted or edited."""
    recorded_volumes = {entry.source: entry.volume for entry in history.volumes}
    sources = {file.source for file in history.files}
    digests = {file.source: file.digest for file in history.files if file.current}
    edited = sources - digests.keys()
    statuses = {
        source: volumes.get_status(
            source, recorded_volumes.get(source, ""), digest if edited else None, sources
        )
        for source, digest in digests.items()
    }
    # A changed file inherits the screen's tags through its record, when it is next indexed.
    gone_statuses = ("gone",) if history.tags else ("gone", "changed")
    gone = {source for source, status in statuses.items() if status in gone_statuses}
    if "present" in statuses.values():
        # The screen outlived the edits, so deleting its remaining files later will not replace it.
        obsolete = gone | edited
    elif edited:
        obsolete = gone
    else:
        return []  # Its files were only deleted, and the screen stays in search.
    return [file for file in history.files if file.source in obsolete]
