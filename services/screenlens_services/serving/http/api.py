"""The JSON API: runs the gRPC method handlers for HTTP requests, on the server's thread pool."""

import asyncio
import io
import json
import math
import zipfile
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import Executor
from functools import partial
from typing import Any

from google.protobuf.message import Message
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from screenlens.common.errors import LimitExceeded, NotFound, Overloaded, ScreenlensError
from screenlens.common.grpc_client import REQUEST_ID_HEADER
from screenlens.common.json_format import to_json_dict
from screenlens_services.serving.handler import ClientDisconnected, MethodHandler, RequestContext
from screenlens_services.serving.http.transcoding import MAX_BODY_BYTES, parse_http_request

_HTTP_STATUS_BY_CODE = {
    "INVALID_ARGUMENT": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "FAILED_PRECONDITION": 409,
    "RESOURCE_EXHAUSTED": 413,
    "UNAVAILABLE": 503,
    "DEADLINE_EXCEEDED": 504,
}

ResponseEncoder = Callable[[Any], bytes]


def _encode_json_line(response: Message) -> bytes:
    return json.dumps(to_json_dict(response), separators=(",", ":")).encode() + b"\n"


def _encode_zip(response: Any) -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for source in response.files:
            archive.writestr(source.path, source.content)
    return file.getvalue()


# Encoders by (method, Accept header), for callers that request a file instead of JSON.
_FILE_ENCODERS: dict[tuple[str, str], ResponseEncoder] = {
    ("Preview", "image/jpeg"): lambda response: response.jpeg,
    ("GetScreen", "image/jpeg"): lambda response: response.thumbnail,
    ("Code", "application/zip"): _encode_zip,
}


def build_error_response(error: ScreenlensError) -> Response:
    """Convert `error` to a JSON response with the corresponding HTTP status and headers."""
    status, headers = _HTTP_STATUS_BY_CODE.get(error.code, 500), {}
    if isinstance(error, Overloaded):
        status, headers = 429, {"Retry-After": str(math.ceil(error.retry_after))}
    elif status == 401:
        headers = {"WWW-Authenticate": "Bearer"}
    return JSONResponse({"error": str(error), "error_code": error.code}, status, headers)


class HttpApi:
    """Provides `route`, which serves each method but client-streaming ones at POST /v1/{method}."""

    def __init__(self, handlers: Mapping[str, MethodHandler], executor: Executor) -> None:
        self._executor = executor
        self._handlers = {
            name: handler
            for name, handler in handlers.items()
            if not handler.method.client_streaming
        }
        self.route = Route("/v1/{method}", self._handle_request, methods=["POST"])

    async def _handle_request(self, request: Request) -> Response:
        if not (handler := self._handlers.get(request.path_params["method"])):
            return build_error_response(
                NotFound(f"the method must be one of {', '.join(self._handlers)}")
            )
        media_type = request.headers.get("accept", "")
        if not (encode := _FILE_ENCODERS.get((handler.method.name, media_type))):
            is_streaming = handler.method.server_streaming
            encode, media_type = (
                _encode_json_line,
                "application/x-ndjson" if is_streaming else "application/json",
            )
        request_context = RequestContext(request.headers)
        try:
            handler.accept_call(request_context)
            chunks = self._iter_responses(handler, request_context, request, encode)
            first_chunk = await anext(chunks)
        except ScreenlensError as error:
            response = build_error_response(error)
        else:
            if handler.method.server_streaming:
                response = StreamingResponse(
                    _iter_with_first(first_chunk, chunks), media_type=media_type
                )
            else:
                response = Response(
                    b"".join([first_chunk, *[chunk async for chunk in chunks]]),
                    media_type=media_type,
                )
        response.headers.update(
            {
                REQUEST_ID_HEADER: request_context.call_context.request_id,
                "Cache-Control": "no-store",
            }
        )
        return response

    async def _iter_responses(
        self,
        handler: MethodHandler,
        request_context: RequestContext,
        request: Request,
        encode: ResponseEncoder,
    ) -> AsyncIterator[bytes]:
        """Read the body, run `handler` on the thread pool and yield its encoded responses."""
        try:
            bodies = [await _read_body(request)]
        except Exception as error:
            raise handler.record_failure(request_context, error) from None
        parse = partial(
            parse_http_request,
            handler.request_type,
            content_type=request.headers.get("content-type", ""),
            query=request.query_params.multi_items(),
        )
        loop = asyncio.get_running_loop()
        chunks: asyncio.Queue[bytes | None] = asyncio.Queue()

        def run_handler() -> None:
            # Popping the body lets the handler free it once it is parsed.
            for response in handler.handle_call(request_context, iter(bodies.pop, None), parse):
                loop.call_soon_threadsafe(chunks.put_nowait, encode(response))

        def handle_completion(future: asyncio.Future[None]) -> None:
            future.exception()  # Otherwise asyncio logs it if the client has disconnected.
            chunks.put_nowait(None)

        handler_future = loop.run_in_executor(self._executor, run_handler)
        handler_future.add_done_callback(handle_completion)
        try:
            while (chunk := await chunks.get()) is not None:
                yield chunk
            await handler_future
        finally:
            request_context.cancel()


async def _iter_with_first(first: bytes, responses: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    yield first
    async for response in responses:
        yield response


async def _read_body(request: Request) -> bytes:
    """Read on the event loop, so that a slow peer holds no thread. The connection times out."""
    parts, length = [], 0
    declared_length = int(request.headers.get("content-length", 0))
    try:
        if declared_length <= MAX_BODY_BYTES:
            async for part in request.stream():
                parts.append(part)
                if (length := length + len(part)) > MAX_BODY_BYTES:
                    break
        if max(declared_length, length) > MAX_BODY_BYTES:
            raise LimitExceeded(f"the body is over the limit of {MAX_BODY_BYTES // 2**20} MiB")
        return b"".join(parts)
    except ClientDisconnect:
        raise ClientDisconnected from None
    finally:
        parts.clear()  # An error's traceback would retain them.
