"""`AsyncClient`, the asyncio counterpart of `Client`."""

import functools
import inspect
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from contextlib import closing
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from screenlens.common.credentials import Credentials
from screenlens.common.devices import DeviceName
from screenlens.common.image_input import ImageLike, prefix_errors_with_path
from screenlens.common.limits import DEFAULT_BEAMS, DEFAULT_HITS
from screenlens.common.llm_config import LanguageModel
from screenlens.sdk import (
    directory_watch,
    image_operations,
    library_backup,
    library_listing,
    library_operations,
)
from screenlens.sdk.async_connection import AsyncConnection
from screenlens.sdk.client import Client
from screenlens.sdk.queries import Filters
from screenlens.v1.gateway_pb2 import AnalyzeResponse

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


def _create_method(
    method: Callable[Concatenate[Client, _Parameters], _Result],
    operation: Callable[..., Awaitable[_Result]],
) -> Callable[Concatenate["AsyncClient", _Parameters], Coroutine[Any, Any, _Result]]:
    """Return a coroutine method with the signature, defaults and docstring of `method`.

    It passes its arguments to `operation` by name, with `**filters` as one dictionary.
    """
    signature = inspect.signature(method)

    @functools.wraps(method)
    async def run_operation(
        self: "AsyncClient", /, *args: _Parameters.args, **kwargs: _Parameters.kwargs
    ) -> _Result:
        bound = signature.bind(self, *args, **kwargs)
        bound.apply_defaults()
        del bound.arguments["self"]
        return await operation(self._connection, **bound.arguments)

    return run_operation


class AsyncClient:
    """`Client` for asyncio: the same arguments, methods, results and errors, each awaited.

    It never blocks the event loop, and calls `progress` callbacks on that loop. It may be created
    outside a loop, and used from successive `asyncio.run` calls.

    Calls to a server use `grpc.aio`, and cancelling one cancels its RPC on the server. In-process
    calls run in worker threads, and a cancelled one stops at its next deadline check.

    Example:
        ```python
        async with AsyncClient("localhost:50051") as client:
            results = await asyncio.gather(client.detect("a.png"), client.detect("b.png"))
        ```
    """

    def __init__(
        self,
        server: str | None = None,
        *,
        library: str | os.PathLike[str] | None = None,
        models: str | os.PathLike[str] | None = None,
        timeout: float | None = None,
        language_model: LanguageModel | None = None,
        device: DeviceName = "auto",
        credentials: Credentials | None = None,
    ) -> None:
        self._connection = AsyncConnection(
            server, library, models, timeout, language_model, device, credentials
        )

    detect = _create_method(Client.detect, image_operations.detect_elements)
    score = _create_method(Client.score, image_operations.score_image)
    tree = _create_method(Client.tree, image_operations.build_tree)
    code = _create_method(Client.code, image_operations.generate_code)
    preview = _create_method(Client.preview, image_operations.render_preview)
    alt_text = _create_method(Client.alt_text, image_operations.generate_alt_text)
    label_icons = _create_method(Client.label_icons, image_operations.label_icons)
    audit = _create_method(Client.audit, image_operations.audit_accessibility)
    parse = _create_method(Client.parse, image_operations.parse_screen)
    index = _create_method(Client.index, library_operations.index_inputs)
    watch = _create_method(Client.watch, directory_watch.watch_directories)
    search = _create_method(Client.search, library_operations.search_screens)
    complete = _create_method(Client.complete, library_operations.complete_layout)
    ask = _create_method(Client.ask, library_operations.query_library)
    tag = _create_method(Client.tag, library_operations.tag_screens)
    duplicates = _create_method(Client.duplicates, library_operations.list_duplicates)
    screens = _create_method(Client.screens, library_listing.list_screens)
    list_screen_page = _create_method(Client.list_screen_page, library_listing.list_screen_page)
    count_tags = _create_method(Client.count_tags, library_listing.count_tags)
    count_directories = _create_method(Client.count_directories, library_listing.count_directories)
    get = _create_method(Client.get, library_operations.get_screen)
    delete = _create_method(Client.delete, library_operations.delete_screens)
    describe = _create_method(Client.describe, library_operations.describe_library)
    read_text = _create_method(Client.read_text, library_operations.read_text)
    reindex = _create_method(Client.reindex, library_operations.reindex_library)
    upgrade = _create_method(Client.upgrade, library_operations.upgrade_library)
    export_library = _create_method(Client.export_library, library_backup.export_library)
    import_library = _create_method(Client.import_library, library_backup.import_library)

    async def analyze(
        self,
        image: ImageLike,
        parts: str | Iterable[str] = (),
        *,
        k: int = DEFAULT_HITS,
        style: str = "auto",
        scale: float | None = None,
        beams: int = DEFAULT_BEAMS,
        all_metrics: bool = False,
        filters: Filters | None = None,
    ) -> AsyncIterator[AnalyzeResponse]:
        """Yield the responses of `Client.analyze`, for `async for`. Closing it cancels the RPC."""
        stream = await image_operations.open_analysis(
            self._connection, image, parts, k, style, scale, beams, all_metrics, filters
        )
        with closing(stream), prefix_errors_with_path(image):
            while (response := await stream.receive()) is not None:
                yield response

    async def close(self) -> None:
        """Close the connection to the server, or the in-process services."""
        await self._connection.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
