"""The interfaces that the gateway requires of the other services, in-process or remote.

The RPCs are documented in protos/screenlens/v1. `load` prepares a service for requests, and `close`
releases its resources.
"""

from typing import Protocol

from screenlens.common.rpc import CallContext, LibraryService
from screenlens.v1.detector_pb2 import (
    FindElementsRequest,
    FindElementsResponse,
    ReadElementsRequest,
    ReadElementsResponse,
)
from screenlens.v1.generator_pb2 import (
    BuildTreeRequest,
    BuildTreeResponse,
    CheckScreenRequest,
    CheckScreenResponse,
    DescribeIconsRequest,
    DescribeIconsResponse,
    DescribePictureRequest,
    DescribePictureResponse,
    ListTargetsRequest,
    ListTargetsResponse,
    WriteCodeRequest,
    WriteCodeResponse,
)
from screenlens.v1.indexer_pb2 import (
    AddScreenRequest,
    AddScreenResponse,
    AdvanceReadingRequest,
    AdvanceReadingResponse,
    AdvanceReindexRequest,
    AdvanceReindexResponse,
    FindNearestRequest,
    FindNearestResponse,
)
from screenlens.v1.perception_pb2 import AssessRequest, AssessResponse


class DetectorService(Protocol):
    """Element detection and OCR."""

    def load(self) -> None: ...
    def close(self) -> None: ...
    def FindElements(
        self, request: FindElementsRequest, context: CallContext
    ) -> FindElementsResponse: ...
    def ReadElements(
        self, request: ReadElementsRequest, context: CallContext
    ) -> ReadElementsResponse: ...


class IndexerService(LibraryService, Protocol):
    """Library storage and search."""

    def load(self) -> None: ...
    def close(self) -> None: ...
    def AddScreen(self, request: AddScreenRequest, context: CallContext) -> AddScreenResponse: ...
    def FindNearest(
        self, request: FindNearestRequest, context: CallContext
    ) -> FindNearestResponse: ...
    def AdvanceReindex(
        self, request: AdvanceReindexRequest, context: CallContext
    ) -> AdvanceReindexResponse: ...
    def AdvanceReading(
        self, request: AdvanceReadingRequest, context: CallContext
    ) -> AdvanceReadingResponse: ...


class PerceptionService(Protocol):
    """Design metrics and predicted ratings."""

    def close(self) -> None: ...
    def Assess(self, request: AssessRequest, context: CallContext) -> AssessResponse: ...


class GeneratorService(Protocol):
    """View trees, code, alt text, audits and click targets."""

    def close(self) -> None: ...
    def BuildTree(self, request: BuildTreeRequest, context: CallContext) -> BuildTreeResponse: ...
    def WriteCode(self, request: WriteCodeRequest, context: CallContext) -> WriteCodeResponse: ...
    def DescribePicture(
        self, request: DescribePictureRequest, context: CallContext
    ) -> DescribePictureResponse: ...
    def DescribeIcons(
        self, request: DescribeIconsRequest, context: CallContext
    ) -> DescribeIconsResponse: ...
    def CheckScreen(
        self, request: CheckScreenRequest, context: CallContext
    ) -> CheckScreenResponse: ...
    def ListTargets(
        self, request: ListTargetsRequest, context: CallContext
    ) -> ListTargetsResponse: ...
