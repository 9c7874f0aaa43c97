"""Puts the uploads and responses of a gRPC server under a `TransferMonitor`."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import grpc

from screenlens.common.errors import ScreenlensError
from screenlens.common.limits import MAX_MESSAGE_BYTES
from screenlens_services.serving import transfers
from screenlens_services.serving.handler import MAX_SECONDS_PER_REQUEST
from screenlens_services.serving.socket_counters import SocketCounters
from screenlens_services.serving.transfers import Transfer, TransferMonitor

_MIN_MEASURED_AGE_SECONDS = 0.05
_ACCOUNT_EXPIRY_SECONDS = 600
# The transport takes a smaller response at once, or else holds little for it.
_MIN_MONITORED_RESPONSE_BYTES = 2**16


class _GrpcTransfer(Transfer):
    def __init__(self, context: grpc.ServicerContext, is_upload: bool, timeout: float) -> None:
        super().__init__(timeout)
        self._context: Any = context
        self.peer, self.is_upload = context.peer(), is_upload
        self.error: ScreenlensError | None = None

    def abort(self, error: ScreenlensError) -> None:
        self.error = error
        # The public `cancel` cannot send a status, and `abort` only works on the handler's thread.
        self._context._rpc_event.call.cancel(
            grpc.StatusCode[error.code].value[0], str(error).encode()
        )


@dataclass
class _ConnectionAccount:
    consumed_bytes: int = 0
    """Bytes received on the connection that belong to no pending upload."""
    update_time: float = 0


class GrpcTransferMonitor(TransferMonitor):
    """Monitors gRPC transfers. Progress is measured per connection, so its calls share it."""

    def __init__(self, max_transfer_count: int) -> None:
        self.counters = SocketCounters()
        self._accounts: defaultdict[str, _ConnectionAccount] = defaultdict(_ConnectionAccount)
        self.active_calls: set[grpc.ServicerContext] = set()
        super().__init__(max_transfer_count)

    def track_call(self, context: grpc.ServicerContext) -> None:
        """Keep the call in `active_calls` until its status is sent or it is cancelled."""
        self.active_calls.add(context)
        if not context.add_callback(lambda: self.active_calls.discard(context)):
            self.active_calls.discard(context)

    def receive_messages(
        self, messages: Iterator[bytes], context: grpc.ServicerContext, *, is_stream: bool
    ) -> Iterator[bytes]:
        """Yield `messages`, and monitor each wait for one.

        Args:
            messages: The call's request iterator.
            context: The call's context.
            is_stream: The client may be idle: for 300 s before its first message, then forever.

        Raises:
            ScreenlensError: The monitor aborted the call.
        """
        timeout = MAX_SECONDS_PER_REQUEST if is_stream else transfers.STALL_TIMEOUT_SECONDS
        with suppress(StopIteration):
            while True:
                yield self._receive_message(messages, context, timeout)
                timeout = math.inf

    def track_response(self, response: bytes, context: grpc.ServicerContext) -> None:
        """Monitor a call's last response, which gRPC buffers after the handler has returned."""
        if len(response) >= _MIN_MONITORED_RESPONSE_BYTES:
            transfer = self.start_response(response, context)
            if not context.add_callback(lambda: self.remove(transfer)):
                self.remove(transfer)

    def start_response(self, response: bytes, context: grpc.ServicerContext) -> Transfer:
        """Monitor the sending of `response`, until the result is passed to `remove`."""
        transfer = _GrpcTransfer(context, False, transfers.STALL_TIMEOUT_SECONDS)
        transfer.buffered_bytes = len(response)
        self.add(transfer)
        return transfer

    def _receive_message(
        self, messages: Iterator[bytes], context: grpc.ServicerContext, timeout: float
    ) -> bytes:
        transfer = _GrpcTransfer(context, True, timeout)
        transfer.is_open_stream = math.isinf(timeout)
        message = b""
        self.add(transfer)
        try:
            message = next(messages)
        except (grpc.RpcError, StopIteration):
            if transfer.error:
                raise transfer.error from None
            raise
        finally:
            self.remove(transfer)
            account = self._accounts[transfer.peer]
            account.consumed_bytes += len(message) or transfer.buffered_bytes
            account.update_time = transfer.start_time
        return message

    def _measure_transfers(self, transfers: list[Any]) -> None:
        now = time.monotonic()
        transfers_by_peer = defaultdict(list)
        for transfer in transfers:
            if now - transfer.start_time > _MIN_MEASURED_AGE_SECONDS:
                transfers_by_peer[transfer.peer].append(transfer)
        counts_by_peer = self.counters.read_counts(set(transfers_by_peer))
        for peer, peer_transfers in transfers_by_peer.items():
            if not (counts := counts_by_peer.get(peer)):
                # With no counters a slow transfer looks stalled, so it gets a whole call's time.
                for transfer in peer_transfers:
                    transfer.timeout = max(transfer.timeout, MAX_SECONDS_PER_REQUEST)
                continue
            account = self._accounts[peer]
            account.update_time = now
            uploads = [transfer for transfer in peer_transfers if transfer.is_upload]
            # The upper bound matters when a new connection reuses the address of a closed one.
            account.consumed_bytes = min(account.consumed_bytes, counts.received)
            pending_bytes = counts.received - account.consumed_bytes
            for transfer in uploads:
                transfer.buffered_bytes = min(pending_bytes // len(uploads), MAX_MESSAGE_BYTES)
            for transfer in peer_transfers:
                transfer.byte_count = counts.received if transfer.is_upload else counts.sent
        for peer, account in list(self._accounts.items()):
            if now - account.update_time > _ACCOUNT_EXPIRY_SECONDS:
                del self._accounts[peer]


class StandardServiceInterceptor(grpc.ServerInterceptor):
    """Monitors the uploads of gRPC's health and reflection services, which need no API key."""

    def __init__(self, monitor: GrpcTransferMonitor) -> None:
        self._monitor = monitor

    def intercept_service(self, continuation: Callable[..., Any], handler_call_details: Any) -> Any:
        handler = continuation(handler_call_details)
        if not (handler and handler_call_details.method.startswith("/grpc.")):
            return handler
        behavior = handler.unary_unary or handler.unary_stream or handler.stream_stream

        def receive_requests(messages: Iterator[bytes], context: Any) -> Iterator[Any]:
            is_stream = handler.request_streaming
            try:
                for message in self._monitor.receive_messages(
                    messages, context, is_stream=is_stream
                ):
                    yield handler.request_deserializer(message)
            except ScreenlensError as error:
                context.abort(grpc.StatusCode[error.code], str(error))

        def handle_call(messages: Iterator[bytes], context: Any, *callbacks: Any) -> Any:
            requests = receive_requests(messages, context)
            if (request := requests if handler.request_streaming else next(requests, None)) is None:
                context.abort(grpc.StatusCode.INVALID_ARGUMENT, "the call has no request")
            return behavior(request, context, *callbacks)

        # Health.Watch sets this attribute, so that it holds no thread.
        is_non_blocking = getattr(behavior, "experimental_non_blocking", False)
        handle_call.experimental_non_blocking = is_non_blocking  # type: ignore[attr-defined]
        if handler.response_streaming:
            return grpc.stream_stream_rpc_method_handler(
                handle_call, None, handler.response_serializer
            )
        return grpc.stream_unary_rpc_method_handler(handle_call, None, handler.response_serializer)
