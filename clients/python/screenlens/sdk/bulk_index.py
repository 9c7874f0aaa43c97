"""Indexes images through the IndexMany stream, with several in flight."""

import hashlib
import os
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Literal

from screenlens.common.errors import (
    INPUT_ERRORS,
    NotFound,
    ScreenlensError,
    Unavailable,
    create_error_from_status,
)
from screenlens.common.image_discovery import UnreadablePath
from screenlens.common.image_input import (
    ImageLike,
    format_path,
    prefix_errors_with_path,
    to_image_bytes,
)
from screenlens.common.rpc import GatewayService, combine_page_outcomes
from screenlens.sdk.connection import Connection, Stream
from screenlens.v1 import common_pb2
from screenlens.v1.gateway_pb2 import IndexManyRequest, IndexManyResponse
from screenlens.v1.indexer_pb2 import RecogniseFileRequest

# Few files are sent ahead, so that an interruption stops the work promptly.
_MAX_PENDING_FILES = 8

Outcome = Literal["added", "known", "replaced", "failed"]
OUTCOMES: dict[common_pb2.IndexOutcome, Outcome] = {
    common_pb2.INDEX_OUTCOME_ADDED: "added",
    common_pb2.INDEX_OUTCOME_KNOWN: "known",
    common_pb2.INDEX_OUTCOME_REPLACED: "replaced",
}


@dataclass(frozen=True)
class IndexResult:
    """The result of indexing one file or in-memory image, or of importing one screen."""

    file: str
    """The path as it was passed. Empty for an in-memory image."""
    outcome: Outcome
    """One of "added", "known", "replaced" and "failed"."""
    id: str = ""
    """The screen's id. Empty after a failure."""
    error: ScreenlensError | None = None
    """The cause of a failure."""
    page_ids: tuple[str, ...] = ()
    """For a PDF, the screen ids of its indexed pages. `id` is the first."""


def get_source(path: str | os.PathLike[str]) -> str:
    """Return the name under which a file is recorded: its absolute path, with links unresolved."""
    return format_path(os.path.abspath(path))  # noqa: PTH100


async def index_images(
    connection: Connection,
    images: "Iterable[ImageLike | UnreadablePath]",
    on_result: Callable[[IndexResult], Awaitable[None]],
    defer_text: bool,
) -> None:
    """Index `images`, and await `on_result` with the result of each, in input order.

    A file whose SHA-256 digest the library knows is not sent.
    """
    stream = connection.open_stream(GatewayService.IndexMany, None, connection.create_context())
    # Unreported results, with a file name in place of each whose response is outstanding.
    pending: deque[IndexResult | str] = deque()
    # The digests of those files, in the same order.
    in_flight_digests: deque[bytes] = deque()

    async def start_image(image: "ImageLike | UnreadablePath") -> IndexResult | str:
        if isinstance(image, UnreadablePath):
            return IndexResult(image.path, "failed", error=image.error)
        file = source = ""
        if isinstance(image, str | os.PathLike):
            file, source = format_path(image), get_source(image)
        try:
            with prefix_errors_with_path(image):
                data, digest = await connection.run_blocking(partial(_read_and_hash, image))
            if digest in in_flight_digests:
                # A copy waits for its original, which is then decoded once and is the first path.
                for _ in range(len(pending)):
                    pending.append(await finish_next_image())
            with prefix_errors_with_path(image):
                request = RecogniseFileRequest(digest=digest, source=source)
                known = await connection.call(GatewayService.RecogniseFile, request)
        except (*INPUT_ERRORS, NotFound) as error:
            return IndexResult(file, "failed", error=error)
        if known.id:
            return IndexResult(file, OUTCOMES[known.outcome], known.id, None, tuple(known.page_ids))
        stream.send(IndexManyRequest(image=data, source=source, defer_text=defer_text))
        in_flight_digests.append(digest)
        return file

    async def finish_next_image() -> IndexResult:
        oldest = pending.popleft()
        if isinstance(oldest, IndexResult):
            return oldest
        in_flight_digests.popleft()
        return await _receive_index_result(oldest, stream)

    with closing(stream):
        for image in images:
            pending.append(await start_image(image))
            while len(pending) > _MAX_PENDING_FILES or (
                pending and isinstance(pending[0], IndexResult)
            ):
                await on_result(await finish_next_image())
        stream.send(None)
        while pending:
            await on_result(await finish_next_image())


def _read_and_hash(image: ImageLike) -> tuple[bytes, bytes]:
    """Return the image's file bytes and their SHA-256 digest."""
    data = to_image_bytes(image, compress=True)
    return data, hashlib.sha256(data).digest()


async def _receive_index_result(file: str, stream: Stream[IndexManyResponse]) -> IndexResult:
    """Combine the responses for one file. A PDF has a response for each page."""
    pages: list[IndexManyResponse] = []
    while not pages or len(pages) < pages[0].pages:
        if (response := await stream.receive()) is None:
            raise Unavailable("the IndexMany stream ended before its last response")
        pages.append(response)
    page_ids = tuple(page.id for page in pages if page.pages and page.id)
    for page in pages:
        if page.error_code:
            parts = file, f"page {page.page}" if page.page else "", page.error
            error = create_error_from_status(page.error_code, ": ".join(filter(None, parts)))
            return IndexResult(file, "failed", error=error, page_ids=page_ids)
    outcome = OUTCOMES[combine_page_outcomes(page.outcome for page in pages)]
    return IndexResult(file, outcome, pages[0].id, None, page_ids)
