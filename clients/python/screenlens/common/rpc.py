"""The call context and service protocols, common to in-process objects and gRPC stubs."""

import math
import os
import threading
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Protocol

from screenlens.common.errors import DeadlineExceeded
from screenlens.v1 import common_pb2
from screenlens.v1 import gateway_pb2 as gateway
from screenlens.v1 import indexer_pb2 as indexer


class CallContext:
    """One request's deadline, cancellation flag and id, passed to every service that works on it.

    Args:
        timeout: Seconds until the deadline. None sets none, and is only for in-process services.
        retry_on_overload: Whether to retry when a server is overloaded, or to raise `Overloaded`.
    """

    def __init__(self, timeout: float | None, *, retry_on_overload: bool = True) -> None:
        self._timeout = timeout
        self._deadline = math.inf if timeout is None else time.monotonic() + timeout
        self._cancelled = threading.Event()
        self.retry_on_overload = retry_on_overload
        self.request_id = os.urandom(8).hex()
        self.reserve_capacity: Callable[[bytes], AbstractContextManager[object]] = nullcontext
        """Blocks until the server has capacity for one image of a stream, and holds it."""
        self.request_cache: dict[str, Any] = {}
        """Intermediate results that the services of one process share for this request."""

    def check_deadline(self) -> float:
        """Return the seconds until the deadline, or `math.inf` if there is none.

        Raises:
            DeadlineExceeded: The deadline has passed, or the call was cancelled.
        """
        if self._cancelled.is_set():
            raise DeadlineExceeded("the call was cancelled")
        seconds = self._deadline - time.monotonic()
        if seconds <= 0:
            raise self.create_timeout_error()
        return seconds

    def create_timeout_error(self) -> DeadlineExceeded:
        """Return the error for a call that has passed its deadline."""
        return DeadlineExceeded(f"the call exceeded its timeout of {self._timeout:g} s")

    def cancel(self) -> None:
        """Mark the call as cancelled, so that its next `check_deadline` raises."""
        self._cancelled.set()

    def with_new_deadline(self) -> "CallContext":
        """Return a context for one item of a stream: a new deadline, and shared cancellation."""
        context = CallContext(self._timeout)
        context.request_id, context.reserve_capacity = self.request_id, self.reserve_capacity
        context._cancelled = self._cancelled
        return context


class LibraryService(Protocol):
    """The RPCs of `LibraryService` in indexer.proto, which the gateway forwards."""

    def RecogniseFile(
        self, request: indexer.RecogniseFileRequest, context: CallContext
    ) -> indexer.RecogniseFileResponse: ...
    def FinishIndexing(
        self, request: indexer.FinishIndexingRequest, context: CallContext
    ) -> indexer.FinishIndexingResponse: ...
    def ForgetFiles(
        self, request: indexer.ForgetFilesRequest, context: CallContext
    ) -> indexer.ForgetFilesResponse: ...
    def ListScreens(
        self, request: indexer.ListScreensRequest, context: CallContext
    ) -> indexer.ListScreensResponse: ...
    def ListTags(
        self, request: indexer.ListTagsRequest, context: CallContext
    ) -> indexer.ListTagsResponse: ...
    def ListDirectories(
        self, request: indexer.ListDirectoriesRequest, context: CallContext
    ) -> indexer.ListDirectoriesResponse: ...
    def GetScreen(
        self, request: indexer.GetScreenRequest, context: CallContext
    ) -> indexer.GetScreenResponse: ...
    def DeleteScreens(
        self, request: indexer.DeleteScreensRequest, context: CallContext
    ) -> indexer.DeleteScreensResponse: ...
    def TagScreens(
        self, request: indexer.TagScreensRequest, context: CallContext
    ) -> indexer.TagScreensResponse: ...
    def ListDuplicates(
        self, request: indexer.ListDuplicatesRequest, context: CallContext
    ) -> indexer.ListDuplicatesResponse: ...
    def DescribeLibrary(
        self, request: indexer.DescribeLibraryRequest, context: CallContext
    ) -> indexer.DescribeLibraryResponse: ...


class GatewayService(LibraryService, Protocol):
    """The RPCs that a client calls, as documented in gateway.proto."""

    def Detect(
        self, request: gateway.DetectRequest, context: CallContext
    ) -> gateway.DetectResponse: ...
    def Index(
        self, request: gateway.IndexRequest, context: CallContext
    ) -> gateway.IndexResponse: ...
    def IndexMany(
        self, requests: Iterable[gateway.IndexManyRequest], context: CallContext
    ) -> Generator[gateway.IndexManyResponse, None, None]: ...
    def ImportScreen(
        self, request: gateway.ImportScreenRequest, context: CallContext
    ) -> gateway.ImportScreenResponse: ...
    def Analyze(
        self, request: gateway.AnalyzeRequest, context: CallContext
    ) -> Generator[gateway.AnalyzeResponse, None, None]: ...
    def ReadText(
        self, request: gateway.ReadTextRequest, context: CallContext
    ) -> gateway.ReadTextResponse: ...
    def Search(
        self, request: gateway.SearchRequest, context: CallContext
    ) -> gateway.SearchResponse: ...
    def Score(
        self, request: gateway.ScoreRequest, context: CallContext
    ) -> gateway.ScoreResponse: ...
    def Tree(self, request: gateway.TreeRequest, context: CallContext) -> gateway.TreeResponse: ...
    def Code(self, request: gateway.CodeRequest, context: CallContext) -> gateway.CodeResponse: ...
    def AltText(
        self, request: gateway.AltTextRequest, context: CallContext
    ) -> gateway.AltTextResponse: ...
    def LabelIcons(
        self, request: gateway.LabelIconsRequest, context: CallContext
    ) -> gateway.LabelIconsResponse: ...
    def Audit(
        self, request: gateway.AuditRequest, context: CallContext
    ) -> gateway.AuditResponse: ...
    def Parse(
        self, request: gateway.ParseRequest, context: CallContext
    ) -> gateway.ParseResponse: ...
    def Reindex(
        self, request: gateway.ReindexRequest, context: CallContext
    ) -> gateway.ReindexResponse: ...
    def Preview(
        self, request: gateway.PreviewRequest, context: CallContext
    ) -> gateway.PreviewResponse: ...
    def close(self) -> None: ...


def combine_page_outcomes(
    page_outcomes: Iterable[common_pb2.IndexOutcome],
) -> common_pb2.IndexOutcome:
    """Return a PDF's outcome: replaced if any page was, else added if any was, else known."""
    outcomes = set(page_outcomes)
    changes = common_pb2.INDEX_OUTCOME_REPLACED, common_pb2.INDEX_OUTCOME_ADDED
    return next(
        (change for change in changes if change in outcomes), common_pb2.INDEX_OUTCOME_KNOWN
    )


# The gRPC services that the library and the gateway implement.
LIBRARY_DESCRIPTOR = indexer.DESCRIPTOR.services_by_name["LibraryService"]
GATEWAY_DESCRIPTORS = (gateway.DESCRIPTOR.services_by_name["GatewayService"], LIBRARY_DESCRIPTOR)
