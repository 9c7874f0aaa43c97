"""The connection through which an SDK operation reaches its gateway.

Each operation is written once, as a coroutine that awaits only its connection. `Connection` does
everything on the calling thread and never suspends, so `Client` completes an operation with
`run_blocking_coroutine`, without an event loop. `AsyncClient` awaits the same operation with an
`AsyncConnection`.
"""

import os
import time
from collections.abc import Callable, Coroutine, Generator, Iterable, Sequence
from queue import SimpleQueue
from typing import Any, Generic, Protocol, TypeAlias, TypeVar

from screenlens.common import limits
from screenlens.common.credentials import Credentials
from screenlens.common.devices import DeviceName
from screenlens.common.errors import InvalidInput
from screenlens.common.image_input import ImageLike, to_image_bytes
from screenlens.common.llm_config import LanguageModel
from screenlens.common.paths import require_nonempty_paths
from screenlens.common.process_local import ProcessLocal
from screenlens.common.rpc import GATEWAY_DESCRIPTORS, CallContext, GatewayService
from screenlens.sdk.local import prepare_local_gateway

_REMOTE_TIMEOUT_SECONDS = 60
_REMOTE_LABELLING_TIMEOUT_SECONDS = 600

Request = TypeVar("Request")
Response = TypeVar("Response")
Result = TypeVar("Result")
_Response_co = TypeVar("_Response_co", covariant=True)

Rpc: TypeAlias = Callable[[GatewayService, Request, CallContext], Response]
"""A method of the `GatewayService` protocol, which gives an RPC's name and message types."""


class CoroutineRunner(Protocol):
    """Completes an operation from blocking code, and returns its result."""

    def __call__(self, coroutine: Coroutine[Any, Any, Result], /) -> Result: ...


class Stream(Protocol[_Response_co]):
    """A streaming RPC. It starts at the first `receive`."""

    def send(self, request: Any) -> None:
        """Queue a request of a bidirectional stream. None ends the requests."""

    async def receive(self) -> _Response_co | None:
        """Return the next response, or None after the last."""

    def close(self) -> None:
        """Release the stream, cancelling the RPC if it is still running."""


def run_blocking_coroutine(coroutine: Coroutine[Any, Any, Result]) -> Result:
    """Run an operation on a blocking `Connection` to completion, and return its result."""
    try:
        coroutine.send(None)
    except StopIteration as completion:
        result: Result = completion.value
        return result
    coroutine.close()
    raise RuntimeError("an operation on a blocking connection awaited an event loop")


class Connection:
    """A client's gateway and timeouts. Its coroutines block, and never suspend.

    The arguments are those of `Client`, except `gateway`, which `from_gateway` passes.
    """

    def __init__(
        self,
        server: str | None,
        library: str | os.PathLike[str] | None,
        models: str | os.PathLike[str] | None,
        timeout: float | None,
        language_model: LanguageModel | None,
        device: DeviceName,
        credentials: Credentials | None,
        gateway: GatewayService | None = None,
    ) -> None:
        require_nonempty_paths(server=server, library=library, models=models)
        if timeout is not None:
            limits.require_between("timeout", timeout, 0, limits.MAX_TIMEOUT_SECONDS)
        self.is_remote = server is not None
        self.uses_default_timeout = timeout is None
        self.is_library_shared = self.is_remote or "://" in str(library)
        """Whether other machines may write to the library."""
        self.allowed_directories: Sequence[str] = ()
        """If not empty, the only directories whose recorded paths this process checks."""
        self.is_library_upgraded = False
        """Whether the library is known to need no upgrade."""
        self._timeout = _REMOTE_TIMEOUT_SECONDS if self.is_remote and timeout is None else timeout
        if gateway is not None:
            self._gateway: ProcessLocal[Any] = ProcessLocal(lambda: gateway)
            return
        if server is None:
            if credentials:
                raise InvalidInput("credentials apply only to a server: pass server as well")
            create_gateway = prepare_local_gateway(library, models, language_model, device)
        else:
            _reject_local_options(library, models, language_model, device)
            create_gateway = self._prepare_remote_gateway(
                server, credentials or Credentials.from_environment()
            )
        self._gateway = ProcessLocal(create_gateway)

    @classmethod
    def from_gateway(
        cls, gateway: GatewayService, timeout: float, allowed_directories: Sequence[str]
    ) -> "Connection":
        """Return a server's connection to its own `gateway`.

        The server's clients can record any path, so it checks only those in `allowed_directories`.
        """
        connection = cls(None, None, None, timeout, None, "auto", None, gateway)
        connection.is_library_shared, connection.allowed_directories = True, allowed_directories
        return connection

    def create_context(self) -> CallContext:
        """Return a context whose deadline is the client's timeout from now."""
        return CallContext(self._timeout)

    def create_labelling_context(self) -> CallContext:
        """Return a context for an RPC that labels icons.

        Its default remote timeout is longer, since a language model labels a few icons a second.
        """
        if self.is_remote and self.uses_default_timeout:
            return CallContext(_REMOTE_LABELLING_TIMEOUT_SECONDS)
        return self.create_context()

    def create_context_factory(self, context: CallContext) -> Callable[[], CallContext]:
        """Return the source of contexts for the RPCs of a long wait, such as for an upgrade.

        An explicit timeout limits the entire wait, so its RPCs share `context`. With the default
        timeout, each RPC gets a new deadline.
        """
        return self.create_context if self.uses_default_timeout else lambda: context

    async def encode_image(self, image: ImageLike) -> bytes:
        """Return `image` as the bytes of an image file, compressed if they go to a server."""
        return await self.run_blocking(lambda: to_image_bytes(image, compress=self.is_remote))

    async def call(
        self, rpc: Rpc[Request, Response], request: Request, context: CallContext | None = None
    ) -> Response:
        """Call a unary RPC and return its response. By default it gets a new context."""
        response: Response = self._invoke_rpc(rpc, request, context or self.create_context())
        return response

    def open_stream(
        self,
        rpc: Rpc[Any, Generator[Response, None, None]],
        request: object | None,
        context: CallContext,
    ) -> Stream[Response]:
        """Open a server-streaming RPC, or a bidirectional one if `request` is None."""
        return self._open_blocking_stream(rpc, request, context)

    async def run_blocking(self, function: Callable[[], Result]) -> Result:
        """Call a function that reads files or uses the CPU for long, and return its result."""
        return function()

    async def run_with_callbacks(self, function: Callable[[CoroutineRunner], Result]) -> Result:
        """Call a blocking function that runs further operations through its argument."""
        return function(run_blocking_coroutine)

    async def sleep(self, seconds: float) -> None:
        """Pause the operation."""
        time.sleep(seconds)

    async def close(self) -> None:
        """Close the gateway, unless this is a forked child that has not used it."""
        self._close_gateway()

    def _close_gateway(self) -> None:
        if self._gateway.has_value():
            self._gateway.get_value().close()

    def _invoke_rpc(self, rpc: Rpc[Any, Any], request: object, context: CallContext) -> Any:
        return getattr(self._gateway.get_value(), rpc.__name__)(request, context)

    def _open_blocking_stream(
        self, rpc: Rpc[Any, Any], request: object | None, context: CallContext
    ) -> "BlockingStream[Any]":
        return BlockingStream(
            lambda queued_requests: self._invoke_rpc(
                rpc, queued_requests if request is None else request, context
            )
        )

    def _prepare_remote_gateway(self, server: str, credentials: Credentials) -> Callable[[], Any]:
        from screenlens.common.grpc_client import RemoteService

        return lambda: RemoteService(server, GATEWAY_DESCRIPTORS, credentials)


class BlockingStream(Generic[Response]):
    """A `Stream` over the generator of responses that `start_rpc` returns for the requests."""

    def __init__(self, start_rpc: Callable[[Iterable[Any]], Iterable[Response]]) -> None:
        requests: SimpleQueue[object] = SimpleQueue()

        def iter_responses() -> Generator[Response, None, None]:
            yield from start_rpc(iter(requests.get, None))

        self._requests, self._responses = requests, iter_responses()

    def send(self, request: Any) -> None:
        self._requests.put(request)

    async def receive(self) -> Response | None:
        return next(self._responses, None)

    def close(self) -> None:
        self.send(None)
        self._responses.close()


def _reject_local_options(
    library: object, models: object, language_model: LanguageModel | None, device: DeviceName
) -> None:
    """Raise InvalidInput if an in-process option accompanies a server's address."""
    if language_model is not None:
        raise InvalidInput("a server has its own language model: pass it to `screenlens serve`")
    if device != "auto":
        raise InvalidInput(
            f"a server has its own device: pass device {device!r} to `screenlens serve`"
        )
    if library is not None or models is not None:
        raise InvalidInput(
            "a server has its own library and models: pass either server, or library and models"
        )
