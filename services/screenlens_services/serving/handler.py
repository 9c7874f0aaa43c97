"""The request pipeline of gRPC and HTTP: authentication, admission, dispatch, metrics and logs."""

import logging
import math
import re
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from typing import Any

from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from screenlens.common.errors import InvalidInput, LimitExceeded, ScreenlensError, Unavailable
from screenlens.common.grpc_client import REQUEST_ID_HEADER
from screenlens.common.rpc import CallContext
from screenlens_services.serving import auth, logs
from screenlens_services.serving.admission import AdmissionController
from screenlens_services.serving.keys import ApiKey
from screenlens_services.serving.metrics import ServerMetrics
from screenlens_services.serving.stream_budget import StreamAccount, StreamBudget

log = logging.getLogger(__name__)

MAX_SECONDS_PER_REQUEST = 300
_REQUEST_ID_PATTERN = re.compile(r"[\w.:-]{1,64}", re.ASCII)


class ClientDisconnected(Unavailable):
    """The client closed its connection or cancelled the call."""

    code = "CANCELLED"

    def __init__(self) -> None:
        super().__init__("the client disconnected")


@dataclass
class ServerContext:
    """The state that a server's method handlers share."""

    authenticator: auth.Authenticator
    admission: AdmissionController
    metrics: ServerMetrics
    is_loaded: bool = False
    stream_budget: StreamBudget = field(default_factory=StreamBudget)


class RequestContext:
    """The state of one gRPC or HTTP call.

    Args:
        headers: The request headers, by lower-case name.
        timeout: The caller's timeout in seconds. It includes the upload.
    """

    def __init__(self, headers: Mapping[str, str], timeout: float = math.inf) -> None:
        self.start_time = time.perf_counter()
        self._deadline = self.start_time + timeout
        self.authorization = headers.get("authorization", "")
        self.key: ApiKey | None = None
        self.call_context = CallContext(
            min(timeout, MAX_SECONDS_PER_REQUEST), retry_on_overload=False
        )
        self._is_cancelled = False
        if _REQUEST_ID_PATTERN.fullmatch(request_id := headers.get(REQUEST_ID_HEADER, "")):
            self.call_context.request_id = request_id

    def reset_timeout(self) -> None:
        """Exclude the upload from `MAX_SECONDS_PER_REQUEST`, so that a slow one can finish."""
        timeout = min(self._deadline - time.perf_counter(), MAX_SECONDS_PER_REQUEST)
        call = CallContext(timeout, retry_on_overload=False)
        call.request_id = self.call_context.request_id
        self.call_context = call
        if self._is_cancelled:
            call.cancel()

    def cancel(self) -> None:
        """Cancel the call, including any context that `reset_timeout` creates later."""
        self._is_cancelled = True
        self.call_context.cancel()


class MethodHandler:
    """Serves one RPC on any transport.

    Args:
        server_context: The server's shared state.
        method: The RPC's descriptor.
        implementation: The service's method, called with the request, or an iterator of requests,
            and a `CallContext`.
    """

    def __init__(
        self, server_context: ServerContext, method: MethodDescriptor, implementation: Any
    ) -> None:
        self.method = method
        self._server_context = server_context
        self._implementation = implementation
        self.request_type = GetMessageClass(method.input_type)
        self._labels = method.containing_service.name, method.name
        self._latency_histogram = server_context.metrics.request_seconds.labels(*self._labels)

    def accept_call(self, request_context: RequestContext) -> None:
        """Check the key, its rate and the server's load, before the request is read.

        Raises:
            ScreenlensError: The call is refused, and has been recorded.
        """
        try:
            request_context.key = self._server_context.authenticator.authenticate(
                request_context.authorization, self.method
            )
            if not self._server_context.is_loaded:
                raise Unavailable("the server is still loading")
            if not self.method.client_streaming:
                self._server_context.admission.check_capacity()
                auth.check_rate_limit(request_context.key)
        except Exception as error:
            raise self.record_failure(request_context, error) from None

    def handle_call(
        self,
        request_context: RequestContext,
        bodies: Iterator[bytes],
        parse: Callable[[bytes], Message],
    ) -> Generator[Message, None, None]:
        """Read, admit and run a call that passed `accept_call`, and yield its responses.

        Args:
            request_context: The call.
            bodies: Its serialized requests. The call holds no capacity while it waits for one.
            parse: Converts a body to a request.

        Raises:
            ScreenlensError: For any failure, with a message that the caller may be shown.
        """
        logs.request_id.set(request_context.call_context.request_id)
        handle = self._handle_stream if self.method.client_streaming else self._handle_request
        try:
            with ExitStack() as exit_stack:
                yield from handle(request_context, bodies, parse, exit_stack)
        except Exception as error:
            raise self.record_failure(request_context, error) from None
        except GeneratorExit:
            self._record_completion(request_context, ClientDisconnected.code)
            raise
        self._record_completion(request_context, "OK")

    def record_failure(self, request_context: RequestContext, error: Exception) -> ScreenlensError:
        """Count and log a failed call. Return the error that its caller may be shown."""
        logs.request_id.set(request_context.call_context.request_id)
        public_error = self._to_public_error(error, request_context.call_context)
        self._record_completion(request_context, public_error.code)
        return public_error

    def _handle_request(
        self,
        request_context: RequestContext,
        bodies: Iterator[bytes],
        parse: Callable[[bytes], Message],
        exit_stack: ExitStack,
    ) -> Iterable[Message]:
        admission = self._server_context.admission
        if (body := next(bodies, None)) is None:
            raise InvalidInput("the call has no request")
        request_context.reset_timeout()
        reservation = exit_stack.enter_context(admission.admit_request(len(body)))
        request = parse(body)
        del body
        auth.require_permission(request_context.key, self.method, request)
        admission.reserve_image(reservation, getattr(request, "image", b""))
        self._start_metrics(exit_stack)
        exit_stack.enter_context(admission.acquire_slot(reservation))
        request_context.call_context.check_deadline()
        responses = self._implementation(request, request_context.call_context)
        return (
            exit_stack.enter_context(closing(responses))
            if self.method.server_streaming
            else [responses]
        )

    def _handle_stream(
        self,
        request_context: RequestContext,
        bodies: Iterator[bytes],
        parse: Callable[[bytes], Message],
        exit_stack: ExitStack,
    ) -> Iterable[Message]:
        request_context.call_context.reserve_capacity = (
            self._server_context.admission.wait_for_capacity
        )
        self._start_metrics(exit_stack)
        account = exit_stack.enter_context(
            closing(StreamAccount(self._server_context.stream_budget))
        )
        requests = _iter_rate_limited(map(parse, account.read_bodies(bodies)), request_context.key)
        request_context.call_context.check_deadline()
        for response in exit_stack.enter_context(
            closing(self._implementation(requests, request_context.call_context))
        ):
            # A PDF has a response for each page. Both fields are 0 for any other request.
            if response.page == response.pages:
                account.release_request()
            yield response

    def _start_metrics(self, exit_stack: ExitStack) -> None:
        exit_stack.enter_context(self._server_context.metrics.in_progress.track_inprogress())
        exit_stack.enter_context(self._latency_histogram.time())

    def _to_public_error(self, error: Exception, context: CallContext) -> ScreenlensError:
        if isinstance(error, ScreenlensError):
            return error
        if isinstance(error, MemoryError):
            return LimitExceeded("the server ran out of memory for this request")
        log.error("%s failed", self.method.name, exc_info=error)
        return ScreenlensError(f"the server failed: see request {context.request_id} in its log")

    def _record_completion(self, request_context: RequestContext, code: str) -> None:
        seconds, key = time.perf_counter() - request_context.start_time, request_context.key
        self._server_context.metrics.requests.labels(*self._labels, code).inc()
        fields = {"code": code, "seconds": round(seconds, 4), "key": key and key.name}
        logs.request_logger.info("%s.%s", *self._labels, extra={"fields": fields})
        logs.request_id.set("")


def _iter_rate_limited(requests: Iterator[Message], key: ApiKey | None) -> Iterator[Message]:
    for request in requests:
        auth.wait_for_rate_limit(key)
        yield request
        del request  # The next read may block for as long as the client is idle.
