"""Blocking gRPC client: a remote service with the same methods as an in-process one."""

import random
import re
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import count
from typing import Any, NamedTuple

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from screenlens.common.credentials import Credentials, read_pem
from screenlens.common.errors import (
    InvalidInput,
    Overloaded,
    ScreenlensError,
    create_error_from_status,
)
from screenlens.common.limits import MAX_MESSAGE_BYTES
from screenlens.common.rpc import CallContext

REQUEST_ID_HEADER = "x-request-id"
RETRY_PUSHBACK_HEADER = "grpc-retry-pushback-ms"
"""The trailer of a call that was rejected before it started: milliseconds to wait."""
EVICTION_MESSAGE = "the server evicted this transfer"
# Calls that end with these messages never started either, but gRPC cannot give them a trailer.
_OVERLOAD_MESSAGES = (EVICTION_MESSAGE, "Concurrent RPC limit exceeded")
_OVERLOAD_RETRY_SECONDS = 1.0

MESSAGE_LIMITS = [
    ("grpc.max_send_message_length", MAX_MESSAGE_BYTES),
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
]
_CHANNEL_OPTIONS = [
    *MESSAGE_LIMITS,
    # Images go to the named server, never to a proxy that an environment variable names.
    ("grpc.enable_http_proxy", 0),
    ("grpc.max_reconnect_backoff_ms", 2000),
]
_MAX_BACKOFF_SECONDS = 2.0


class ServerAddress(NamedTuple):
    """A server's address. `scheme` is "grpcs" for TLS, "grpc" for plain text, or None."""

    scheme: str | None
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> "ServerAddress":
        """Parse `[grpc://|grpcs://]HOST:PORT`, or raise `InvalidInput`."""
        if not (match := re.fullmatch(r"(?:(grpcs?)://)?([^/\s,]+):(\d+)", text)):
            raise InvalidInput(f"a server's address is HOST:PORT, not {text!r}")
        return cls(match[1], match[2], int(match[3]))


class Endpoint:
    """One server's channel settings, headers and error mapping, for `grpc` and `grpc.aio` alike.

    Args:
        address: The server. Without a scheme, `credentials` decide whether TLS is used.
        credentials: The API key and certificates.
        resolved_address: An IP address of the host to connect to. The server's certificate is
            still verified against the host name.

    Raises:
        InvalidInput: A certificate or key file cannot be read.
    """

    def __init__(
        self, address: ServerAddress, credentials: Credentials, resolved_address: str = ""
    ) -> None:
        scheme, host, port = address
        self.name, self._target = f"{host}:{port}", f"{resolved_address or host}:{port}"
        self._options = [*_CHANNEL_OPTIONS, ("grpc.default_authority", self.name)]
        self._tls = None
        if scheme == "grpcs" or (not scheme and credentials.need_tls(host)):
            files = credentials.ca, credentials.key, credentials.cert
            self._tls = grpc.ssl_channel_credentials(
                *(read_pem(file) if file else None for file in files)
            )
            self._options.append(("grpc.ssl_target_name_override", self.name))
        api_key = credentials.api_key
        self._headers = [("authorization", f"Bearer {api_key.strip()}")] if api_key else []

    def open_channel(self, api: Any) -> Any:
        """Open a channel with the module `api`, which is `grpc` or `grpc.aio`."""
        if self._tls is None:
            return api.insecure_channel(self._target, self._options)
        return api.secure_channel(self._target, self._tls, self._options)

    def start_call(
        self, channel: Any, method: MethodDescriptor, request: Any, context: CallContext
    ) -> Any:
        """Invoke `method` on `channel`, and return what gRPC returns for it.

        A client-streaming method takes an iterator as `request`, and gets no gRPC deadline.
        """
        cardinality = "_".join(
            "stream" if is_streaming else "unary"
            for is_streaming in (method.client_streaming, method.server_streaming)
        )
        invoke = getattr(channel, cardinality)(
            f"/{method.containing_service.full_name}/{method.name}",
            GetMessageClass(method.input_type).SerializeToString,
            GetMessageClass(method.output_type).FromString,
        )
        return invoke(
            request,
            timeout=None if method.client_streaming else context.check_deadline(),
            metadata=(*self._headers, (REQUEST_ID_HEADER, context.request_id)),
        )

    def translate_status(
        self, method: MethodDescriptor, code: str, message: str, trailers: Iterable[Any]
    ) -> ScreenlensError:
        """Return the error for a failed call's status code name, message and trailer pairs."""
        for name, value in trailers:
            if name == RETRY_PUSHBACK_HEADER and value:
                return Overloaded(message, int(value) / 1000)
        if code == "RESOURCE_EXHAUSTED" and message.startswith(_OVERLOAD_MESSAGES):
            return Overloaded(message, _OVERLOAD_RETRY_SECONDS)
        if code == "UNIMPLEMENTED":
            code, message = (
                "UNAVAILABLE",
                f"it has no {method.containing_service.name}.{method.name}",
            )
        if code == "CANCELLED":  # The status of a call that arrives while a server stops.
            code, message = "UNAVAILABLE", "the connection is closing"
        if code == "UNAVAILABLE":
            if message.endswith("Connection refused"):
                message = "nothing listens there. Is `screenlens serve` running?"
            message = f"the server at {self.name} cannot answer: {message}"
        if code in ("UNAUTHENTICATED", "PERMISSION_DENIED"):
            message = f"the server at {self.name} refuses: {message}"
        return create_error_from_status(code, message)


class GrpcChannel:
    """A blocking channel to one server. The arguments are those of `Endpoint`."""

    def __init__(
        self, address: ServerAddress, credentials: Credentials, resolved_address: str = ""
    ) -> None:
        self._endpoint = Endpoint(address, credentials, resolved_address)
        self.channel: grpc.Channel = self._endpoint.open_channel(grpc)

    def close(self) -> None:
        """Close the channel, cancelling its running calls."""
        self.channel.close()

    def send_request(self, method: MethodDescriptor, request: Any, context: CallContext) -> Any:
        """Return the response of a unary `method`, or the response iterator of a streaming one."""
        return self._endpoint.start_call(self.channel, method, request, context)

    def translate_error(
        self, method: MethodDescriptor, rpc_error: grpc.RpcError
    ) -> ScreenlensError:
        """Return the Screenlens error that corresponds to `rpc_error`."""
        code, message = rpc_error.code().name, rpc_error.details() or ""
        trailers = rpc_error.trailing_metadata() or ()
        return self._endpoint.translate_status(method, code, message, trailers)


class RetryingStub(ABC):
    """Exposes each RPC of `services` as a method that takes `(request, context)`.

    A call that an overloaded server rejects is retried until its deadline, if its context allows.
    Subclasses choose the channel for each attempt.
    """

    def __init__(self, address: str, services: Sequence[ServiceDescriptor]) -> None:
        self.address, self.services = address, services
        self._methods = {method.name: method for service in services for method in service.methods}

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if not (method := self._methods.get(name)):
            raise AttributeError(name)
        if method.client_streaming:
            return partial(self._call_bidirectional, method)
        return partial(
            self._call_server_streaming if method.server_streaming else self._call_unary, method
        )

    @abstractmethod
    def _acquire_channel(self, tried: Sequence[GrpcChannel]) -> AbstractContextManager[GrpcChannel]:
        """Reserve a channel for one attempt. `tried` lists the channels that failed this call."""

    def _has_other_channel(
        self, method: MethodDescriptor, error: ScreenlensError, tried: Sequence[GrpcChannel]
    ) -> bool:
        """Return whether to repeat the failed call immediately, on another channel."""
        return False

    def _call_unary(
        self, method: MethodDescriptor, request: Message, context: CallContext
    ) -> Message:
        (response,) = self._call_server_streaming(method, request, context)
        return response

    def _call_server_streaming(
        self, method: MethodDescriptor, request: Message, context: CallContext
    ) -> Generator[Message, None, None]:
        """Yield the responses to one request. A call is never retried after its first response."""
        tried: list[GrpcChannel] = []
        for attempt in count():
            with self._acquire_channel(tried) as channel:
                has_responded = False
                try:
                    result = channel.send_request(method, request, context)
                    try:
                        for response in result if method.server_streaming else [result]:
                            has_responded = True
                            yield response
                        return
                    finally:
                        if method.server_streaming:
                            result.cancel()
                except grpc.RpcError as rpc_error:
                    error = channel.translate_error(method, rpc_error)
            if has_responded:
                raise error
            tried.append(channel)
            if not self._has_other_channel(method, error, tried):
                time.sleep(compute_retry_delay(error, attempt, context))
                tried.clear()

    def _call_bidirectional(
        self, method: MethodDescriptor, requests: Iterable[Message], context: CallContext
    ) -> Iterator[Message]:
        """Yield a stream's responses. A timer limits each, as gRPC's deadline covers all."""
        with self._acquire_channel([]) as channel:
            responses = channel.send_request(method, iter(requests), context)
            try:
                while True:
                    response_context = context.with_new_deadline()
                    timer = threading.Timer(response_context.check_deadline(), responses.cancel)
                    timer.start()
                    try:
                        response = next(responses, None)
                    except grpc.RpcError as rpc_error:
                        response_context.check_deadline()
                        raise channel.translate_error(method, rpc_error) from None
                    finally:
                        timer.cancel()
                    if response is None:
                        return
                    yield response
            finally:
                responses.cancel()


class RemoteService(RetryingStub):
    """A stub for the server at `address`. By default it uses the environment's credentials."""

    def __init__(
        self,
        address: str,
        services: Sequence[ServiceDescriptor],
        credentials: Credentials | None = None,
    ) -> None:
        super().__init__(address, services)
        self._channel = GrpcChannel(
            ServerAddress.parse(address), credentials or Credentials.from_environment()
        )

    def close(self) -> None:
        self._channel.close()

    def _acquire_channel(self, tried: Sequence[GrpcChannel]) -> AbstractContextManager[GrpcChannel]:
        return nullcontext(self._channel)


def compute_retry_delay(error: ScreenlensError, attempt: int, context: CallContext) -> float:
    """Return the seconds to wait before repeating a call that failed with `error`.

    The delay is the server's pushback plus exponential jitter, so that clients that were rejected
    together do not retry together. `attempt` counts from 0.

    Raises:
        ScreenlensError: `error` itself, if it is not `Overloaded`, if `context` forbids retries, or
            if the delay would pass the deadline.
    """
    if not (isinstance(error, Overloaded) and context.retry_on_overload):
        raise error
    max_jitter = min(0.05 * 2 ** min(attempt, 9), _MAX_BACKOFF_SECONDS)
    delay = error.retry_after + random.uniform(0, max_jitter)
    if delay >= context.check_deadline():
        raise error
    return delay
