"""The `grpc.aio` counterpart of `grpc_client.RemoteService`, with the same retries and errors."""

import asyncio
import os
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from itertools import count
from typing import Any
from weakref import WeakSet

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor

from screenlens.common.credentials import Credentials
from screenlens.common.errors import ScreenlensError
from screenlens.common.grpc_client import Endpoint, ServerAddress, compute_retry_delay
from screenlens.common.rpc import CallContext

_STATUS_POLL_SECONDS = 0.01
_MAX_STATUS_POLLS = 50
_FAILED_WRITE_STATUS = (grpc.StatusCode.INTERNAL, "Internal error from Core")

_aio_objects: WeakSet[object] = WeakSet()
"""The live channels and calls, each of which keeps `grpc.aio`'s poller thread running."""
_has_inherited_aio_state = False


class AsyncRemoteService:
    """Calls the RPCs of one server. Cancelling the awaiting task cancels the RPC.

    It may be created outside an event loop, and used from any number of loops. A `grpc.aio`
    channel belongs to one loop, so each loop gets its own, which closes when that loop shuts down.

    Args:
        address: The server's `HOST:PORT`.
        services: The gRPC services whose methods may be called.
        credentials: The API key and certificates.

    Raises:
        InvalidInput: `address` is malformed, or a certificate cannot be read.
    """

    def __init__(
        self, address: str, services: Sequence[ServiceDescriptor], credentials: Credentials
    ) -> None:
        self.endpoint = Endpoint(ServerAddress.parse(address), credentials)
        self._methods = {method.name: method for service in services for method in service.methods}
        self._channels: dict[asyncio.AbstractEventLoop, tuple[Any, AsyncGenerator[Any, None]]] = {}
        """Each loop's channel, and the generator that closes it."""

    async def call_unary(self, method_name: str, request: object, context: CallContext) -> Any:
        """Return the response of a unary RPC, retrying while the server is overloaded."""
        method = self._methods[method_name]

        async def attempt_call() -> Any:
            call = await self.start_call(method, request, context)
            return await _await_response(call, call, self.endpoint, method)

        return await _retry_on_overload(attempt_call, context)

    def open_stream(
        self, method_name: str, request: object | None, context: CallContext
    ) -> "AsyncStream":
        """Open a server-streaming RPC, or a bidirectional one, whose `request` is None."""
        return AsyncStream(self, self._methods[method_name], request, context)

    async def start_call(
        self, method: MethodDescriptor, request: object, context: CallContext
    ) -> Any:
        """Start an RPC on the running loop's channel, and return its `grpc.aio` call object."""
        loop = asyncio.get_running_loop()
        if loop not in self._channels:
            owner = _hold_channel(self.endpoint, self._channels)
            self._channels[loop] = await anext(owner), owner
        channel, _ = self._channels[loop]
        call = self.endpoint.start_call(channel, method, request, context)
        _aio_objects.add(call)
        return call

    async def close(self) -> None:
        """Close every channel. Calls that are still running raise `Unavailable`."""
        for loop, (_, owner) in list(self._channels.items()):
            if loop is asyncio.get_running_loop():
                await owner.aclose()
            elif loop.is_running():
                asyncio.run_coroutine_threadsafe(owner.aclose(), loop)


class AsyncStream:
    """A streaming RPC that starts at the first `receive`.

    A server-streaming RPC is retried on overload until its first response. A bidirectional one is
    not retried, and the context's timeout applies to each of its responses.
    """

    def __init__(
        self,
        service: AsyncRemoteService,
        method: MethodDescriptor,
        request: object | None,
        context: CallContext,
    ) -> None:
        self._service, self._method = service, method
        self._request, self._context = request, context
        self._queued_requests: asyncio.Queue[object] = asyncio.Queue()
        self._call: Any = None

    def send(self, request: object | None) -> None:
        """Queue a request of a bidirectional stream. None ends the requests."""
        self._queued_requests.put_nowait(request)

    async def receive(self) -> Any:
        """Return the next response, or None after the last."""
        read = self._start_and_read if self._call is None else self._read_response
        if not self._method.client_streaming:
            return await (_retry_on_overload(read, self._context) if self._call is None else read())
        context = self._context.with_new_deadline()
        try:
            async with asyncio.timeout(context.check_deadline()):
                return await read()
        except TimeoutError:
            raise context.create_timeout_error() from None

    def close(self) -> None:
        """Cancel the RPC if it is still running."""
        if self._call is not None:
            self._call.cancel()
        self.send(None)

    async def _iter_requests(self) -> AsyncGenerator[object, None]:
        while (request := await self._queued_requests.get()) is not None:
            yield request

    async def _start_and_read(self) -> Any:
        request = self._iter_requests() if self._method.client_streaming else self._request
        self._call = await self._service.start_call(self._method, request, self._context)
        return await self._read_response()

    async def _read_response(self) -> Any:
        call = self._call
        response = await _await_response(call.read(), call, self._service.endpoint, self._method)
        return None if response is grpc.aio.EOF else response


async def _hold_channel(
    endpoint: Endpoint, channels: dict[asyncio.AbstractEventLoop, Any]
) -> AsyncGenerator[Any, None]:
    """Yield a new channel, and close it on `aclose`, which `asyncio.run` calls before it ends."""
    loop, channel = asyncio.get_running_loop(), endpoint.open_channel(grpc.aio)
    _aio_objects.add(channel)
    try:
        yield channel
    finally:
        channels.pop(loop, None)
        await channel.close()


async def _retry_on_overload(
    attempt_call: Callable[[], Awaitable[Any]], context: CallContext
) -> Any:
    for attempt in count():
        try:
            return await attempt_call()
        except ScreenlensError as error:
            await asyncio.sleep(compute_retry_delay(error, attempt, context))


async def _await_response(
    response: Awaitable[Any], call: Any, endpoint: Endpoint, method: MethodDescriptor
) -> Any:
    """Await a `response` of `call`, and raise a failure as the blocking client would."""
    try:
        return await response
    except asyncio.CancelledError:
        if (task := asyncio.current_task()) and task.cancelling():
            call.cancel()
            raise
        # The task was not cancelled, so the channel was closed under the call.
        raise endpoint.translate_status(method, "CANCELLED", "", ()) from None
    except grpc.aio.AioRpcError as rpc_error:
        status = await _recover_status(call, rpc_error)
        raise endpoint.translate_status(method, *status) from None


async def _recover_status(call: Any, rpc_error: grpc.aio.AioRpcError) -> tuple[str, str, Any]:
    """Return a failed call's status code name, message and trailers.

    If the server ends a stream during a write, `grpc.aio` sets a status for the failed write. The
    server's status replaces it if it arrives later, and is otherwise lost.
    """
    code, message, trailers = rpc_error.code(), rpc_error.details(), rpc_error.trailing_metadata()
    for _ in range(_MAX_STATUS_POLLS):
        if (code, message) != _FAILED_WRITE_STATUS:
            return code.name, message or "", trailers or ()
        await asyncio.sleep(_STATUS_POLL_SECONDS)
        code, message = await call.code(), await call.details()
        trailers = await call.trailing_metadata()
    return "UNAVAILABLE", "the stream ended while a request was being sent", ()


def is_aio_usable() -> bool:
    """Return False in a process that was forked while its parent had `grpc.aio` objects.

    The child inherits `grpc.aio`'s global state without its poller thread, so calls would hang.
    """
    return not _has_inherited_aio_state


def _record_fork() -> None:
    global _has_inherited_aio_state
    _has_inherited_aio_state |= bool(_aio_objects)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_record_fork)
