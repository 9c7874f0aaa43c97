"""One HTTP connection, monitored whenever the server waits for its peer."""

import asyncio
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

from screenlens.common.errors import ScreenlensError
from screenlens_services.serving import transfers
from screenlens_services.serving.transfers import Transfer, TransferMonitor

KEEP_ALIVE_SECONDS = 60
_RESPONSE_CHUNK_BYTES = 2**16


class MonitoredConnection(Transfer, asyncio.Protocol):
    """Wraps uvicorn's protocol, which has no timeout for headers, bodies or responses.

    It also starts TLS, so that a connection can be evicted during its handshake.
    """

    def __init__(
        self, monitor: TransferMonitor, tls_context: ssl.SSLContext | None, **uvicorn_arguments: Any
    ) -> None:
        super().__init__(transfers.STALL_TIMEOUT_SECONDS)
        self.byte_count: int = 0
        self._monitor, self._tls_context = monitor, tls_context
        self._loop = asyncio.get_running_loop()
        self._http = H11Protocol(**uvicorn_arguments)
        self._app: ASGIApp = self._http.app
        self._http.app = self._handle_request
        self._early_data = b""
        self._is_ready = self._is_lost = False
        self._active_request_count = 0
        self._body_reader: asyncio.Task[Any] | None = None
        self._abort_error: ScreenlensError | None = None

    def connection_made(self, transport: Any) -> None:
        self._tcp_transport: asyncio.Transport = transport
        self._monitor.add(self)
        if self._tls_context:
            self._handshake = self._loop.create_task(self._start_tls(self._tls_context))
        else:
            self._start_http(transport)

    def data_received(self, data: bytes) -> None:
        self.byte_count += len(data)
        if self._is_ready:
            self._http.data_received(data)
        else:  # It arrived with the end of the handshake, before `_start_tls` resumed.
            self._early_data += data

    def connection_lost(self, error: Exception | None) -> None:
        self._is_lost = True
        self._monitor.remove(self)
        if self._is_ready:
            self._http.connection_lost(error)

    def pause_writing(self) -> None:
        self._http.pause_writing()

    def resume_writing(self) -> None:
        self._http.resume_writing()

    def abort(self, error: ScreenlensError) -> None:
        with suppress(RuntimeError):  # The event loop has closed.
            self._loop.call_soon_threadsafe(self._abort_on_loop, error)

    def _abort_on_loop(self, error: ScreenlensError) -> None:
        self._abort_error = error
        if self._body_reader:
            self._body_reader.cancel()
        else:
            self._tcp_transport.abort()

    async def _start_tls(self, context: ssl.SSLContext) -> None:
        transport = None
        with suppress(OSError):
            transport = await self._loop.start_tls(
                self._tcp_transport, self, context, server_side=True
            )
        if transport and not self._is_lost:
            self._start_http(transport)
        else:
            self._monitor.remove(self)

    def _start_http(self, transport: asyncio.Transport) -> None:
        self._is_ready = True
        self._http.connection_made(transport)
        if self._early_data:
            self._http.data_received(self._early_data)
            self._early_data = b""

    async def _handle_request(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Run the application. Its `receive` raises the monitor's error if the body is aborted."""
        has_more_body = True

        async def receive_monitored() -> Message:
            nonlocal has_more_body
            if not has_more_body:
                return await receive()
            message = await self._receive_body(receive)
            if not (has_more_body := message.get("more_body", False)):
                self._stop_waiting()
            return message

        async def send_monitored(message: Message) -> None:
            with self._track_response(len(message.get("body", b""))):
                for part in _split_message(message):
                    await send(part)
                    self.byte_count += len(part.get("body", b""))

        self._active_request_count += 1
        self._start_waiting(transfers.STALL_TIMEOUT_SECONDS)
        try:
            await self._app(scope, receive_monitored, send_monitored)
        finally:
            self._active_request_count -= 1
            if self._abort_error:
                self._tcp_transport.abort()
            elif not self._active_request_count:  # A pipelined request may have started.
                self._start_waiting(KEEP_ALIVE_SECONDS)

    async def _receive_body(self, receive: Receive) -> Message:
        self._body_reader = task = asyncio.current_task()
        try:
            message = await receive()
        except asyncio.CancelledError:
            if task and self._abort_error and not task.uncancel():
                raise self._abort_error from None
            raise
        finally:
            self._body_reader = None
        self.buffered_bytes += len(message.get("body", b""))
        return message

    @contextmanager
    def _track_response(self, byte_count: int) -> Iterator[None]:
        self._start_waiting(transfers.STALL_TIMEOUT_SECONDS)
        self.buffered_bytes = byte_count
        try:
            yield
        finally:
            self._stop_waiting()

    def _start_waiting(self, timeout: float) -> None:
        self.timeout, self.buffered_bytes = timeout, 0
        self.reset_progress()
        if not self._is_lost:
            self._monitor.add(self)

    def _stop_waiting(self) -> None:
        self._monitor.remove(self)


def _split_message(message: Message) -> Iterator[Message]:
    """uvicorn waits for the peer between messages, so chunks make a response's progress visible."""
    body = message.get("body", b"")
    if len(body) <= _RESPONSE_CHUNK_BYTES:
        yield message
        return
    for start in range(0, len(body), _RESPONSE_CHUNK_BYTES):
        end = start + _RESPONSE_CHUNK_BYTES
        has_more = end < len(body) or message.get("more_body", False)
        yield {**message, "body": body[start:end], "more_body": has_more}
