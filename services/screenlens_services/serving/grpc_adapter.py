"""Adapts a `MethodHandler` to gRPC.

Every method is registered as client-streaming, so that a request can be rejected before it is read.
"""

import math
import threading
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from queue import SimpleQueue

import grpc
from google.protobuf.message import Message

from screenlens.common.errors import Overloaded, ScreenlensError
from screenlens.common.grpc_client import REQUEST_ID_HEADER, RETRY_PUSHBACK_HEADER
from screenlens_services.serving.grpc_transfers import GrpcTransferMonitor
from screenlens_services.serving.handler import ClientDisconnected, MethodHandler, RequestContext
from screenlens_services.serving.request_limits import parse_request

_MAX_DETAILS_LENGTH = 600  # Details travel in a header, escaped, and clients refuse 8 kB.


def create_rpc_handler(
    handler: MethodHandler, monitor: GrpcTransferMonitor
) -> "grpc.RpcMethodHandler[bytes, bytes]":
    """Return a gRPC handler for `handler`, whose transfers `monitor` checks for stalls."""

    def send_response(bodies: Iterator[bytes], context: grpc.ServicerContext) -> bytes:
        (response,) = _generate_responses(handler, monitor, bodies, context)
        monitor.track_response(response, context)
        return response

    def stream_responses(bodies: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[bytes]:
        with closing(_generate_responses(handler, monitor, bodies, context)) as responses:
            for response in responses:
                transfer = monitor.start_response(response, context)
                try:
                    yield response
                finally:
                    monitor.remove(transfer)

    if handler.method.server_streaming:
        return grpc.stream_stream_rpc_method_handler(stream_responses)
    return grpc.stream_unary_rpc_method_handler(send_response)


def _generate_responses(
    handler: MethodHandler,
    monitor: GrpcTransferMonitor,
    bodies: Iterator[bytes],
    context: grpc.ServicerContext,
) -> Generator[bytes, None, None]:
    """Run a call and yield its serialized responses, or abort it with its error's status."""
    method = handler.method
    headers = {name: str(value) for name, value in context.invocation_metadata()}
    request_context = RequestContext(headers, context.time_remaining())
    context.add_callback(request_context.cancel)
    monitor.track_call(context)
    context.set_trailing_metadata(
        trailers := ((REQUEST_ID_HEADER, request_context.call_context.request_id),)
    )
    bodies = monitor.receive_messages(bodies, context, is_stream=method.client_streaming)
    parse = partial(parse_request, handler.request_type)
    try:
        handler.accept_call(request_context)
        responses = handler.handle_call(request_context, _translate_disconnect(bodies), parse)
        if method.server_streaming and not method.client_streaming:
            responses = _prefetch_responses(responses)
        with closing(responses):
            for response in responses:
                yield response.SerializeToString()
    except ScreenlensError as error:
        if isinstance(error, Overloaded):
            retry_milliseconds = str(math.ceil(error.retry_after * 1000))
            context.set_trailing_metadata((*trailers, (RETRY_PUSHBACK_HEADER, retry_milliseconds)))
        context.abort(grpc.StatusCode[error.code], str(error)[:_MAX_DETAILS_LENGTH])


def _translate_disconnect(bodies: Iterator[bytes]) -> Iterator[bytes]:
    try:
        yield from bodies
    except grpc.RpcError:
        raise ClientDisconnected from None


def _prefetch_responses(responses: Iterator[Message]) -> Generator[Message, None, None]:
    """Run the call on its own thread, so that a peer which does not read holds no capacity."""
    results: SimpleQueue[Message | ScreenlensError | None] = SimpleQueue()

    def produce_results() -> None:
        try:
            for response in responses:
                results.put(response)
        except ScreenlensError as error:
            results.put(error)
        finally:
            results.put(None)

    producer = threading.Thread(target=produce_results, name="responses")
    producer.start()
    try:
        while (result := results.get()) is not None:
            if isinstance(result, ScreenlensError):
                raise result
            yield result
    finally:
        producer.join()
