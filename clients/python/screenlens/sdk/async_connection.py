"""The connection of an `AsyncClient`: `grpc.aio` for a server, worker threads in-process."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Generator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import Any, Generic

from screenlens.common.credentials import Credentials
from screenlens.common.rpc import GATEWAY_DESCRIPTORS, CallContext
from screenlens.sdk.connection import (
    BlockingStream,
    Connection,
    CoroutineRunner,
    Request,
    Response,
    Result,
    Rpc,
    Stream,
    run_blocking_coroutine,
)


class AsyncConnection(Connection):
    """A `Connection` that never blocks the event loop.

    Cancelling a task cancels its RPC on a server, or its `CallContext` in-process. Where
    `grpc.aio` is unusable after a fork, a server is called like an in-process gateway, in threads.
    """

    async def call(
        self, rpc: Rpc[Request, Response], request: Request, context: CallContext | None = None
    ) -> Response:
        context = context or self.create_context()
        response: Response
        if self._uses_aio():
            response = await self._gateway.get_value().call_unary(rpc.__name__, request, context)
            return response
        try:
            response = await asyncio.to_thread(self._invoke_rpc, rpc, request, context)
        except asyncio.CancelledError:
            context.cancel()
            raise
        return response

    def open_stream(
        self,
        rpc: Rpc[Any, Generator[Response, None, None]],
        request: object | None,
        context: CallContext,
    ) -> Stream[Response]:
        if not self._uses_aio():
            return _ThreadedStream(self._open_blocking_stream(rpc, request, context), context)
        service = self._gateway.get_value()
        stream: Stream[Response] = service.open_stream(rpc.__name__, request, context)
        return stream

    async def run_blocking(self, function: Callable[[], Result]) -> Result:
        return await asyncio.to_thread(function)

    async def run_with_callbacks(self, function: Callable[[CoroutineRunner], Result]) -> Result:
        runner = _EventLoopRunner()
        # A dedicated thread: in the default executor, it could starve the operations it waits for.
        executor = ThreadPoolExecutor(1)
        try:
            return await asyncio.wrap_future(executor.submit(function, runner))
        finally:
            runner.cancel()
            executor.shutdown(wait=False)
            # `asyncio.run` joins the default executor, and so waits for the function's cleanup.
            asyncio.get_running_loop().run_in_executor(None, executor.shutdown)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def close(self) -> None:
        if not self._uses_aio():
            await asyncio.to_thread(self._close_gateway)
        elif self._gateway.has_value():
            await self._gateway.get_value().close()

    def _uses_aio(self) -> bool:
        if not self.is_remote:
            return False
        from screenlens.common.grpc_aio_client import is_aio_usable

        return is_aio_usable()

    def _prepare_remote_gateway(self, server: str, credentials: Credentials) -> Callable[[], Any]:
        from screenlens.common.grpc_aio_client import AsyncRemoteService
        from screenlens.common.grpc_client import RemoteService

        def create_gateway() -> object:
            service_class = AsyncRemoteService if self._uses_aio() else RemoteService
            return service_class(server, GATEWAY_DESCRIPTORS, credentials)

        return create_gateway


class _ThreadedStream(Generic[Response]):
    """A `Stream` that advances a blocking stream in worker threads."""

    def __init__(self, stream: BlockingStream[Response], context: CallContext) -> None:
        self._stream, self._context = stream, context
        self._loop = asyncio.get_running_loop()
        self._lock = threading.Lock()
        """Makes `close` wait for a running `receive`, since a running generator cannot close."""

    def send(self, request: Any) -> None:
        self._stream.send(request)

    async def receive(self) -> Response | None:
        return await asyncio.to_thread(self._receive_blocking)

    def close(self) -> None:
        self._context.cancel()
        self.send(None)
        self._loop.run_in_executor(None, self._close_blocking)

    def _receive_blocking(self) -> Response | None:
        with self._lock:
            return run_blocking_coroutine(self._stream.receive())

    def _close_blocking(self) -> None:
        with self._lock:
            self._stream.close()


class _EventLoopRunner:
    """A `CoroutineRunner` through which one worker thread runs operations on the event loop."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._lock = threading.Lock()
        self._is_cancelled = False
        self._future: Future[Any] | None = None

    def __call__(self, coroutine: Coroutine[Any, Any, Result], /) -> Result:
        with self._lock:
            if self._is_cancelled:
                coroutine.close()
                raise CancelledError
            self._future = future = asyncio.run_coroutine_threadsafe(coroutine, self._loop)
        return future.result()

    def cancel(self) -> None:
        """Cancel the running operation, and make later ones raise `CancelledError`."""
        with self._lock:
            self._is_cancelled = True
            if self._future:
                self._future.cancel()
