"""The Analyze workflow: detects an image's elements once, then computes each part concurrently."""

import logging
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from typing import Any

from screenlens.common.analysis_parts import ANALYSIS_PARTS, require_parts
from screenlens.common.errors import ScreenlensError
from screenlens.common.limits import DEFAULT_MIN_SCORE
from screenlens.common.rpc import CallContext
from screenlens.v1 import gateway_pb2 as pb
from screenlens.v1.common_pb2 import Layout, ScoreOptions
from screenlens.v1.detector_pb2 import FindElementsRequest, ReadElementsRequest
from screenlens.v1.indexer_pb2 import FindNearestRequest
from screenlens_services.core.kinds import CONTROL_KINDS
from screenlens_services.core.layout import MIN_SEARCH_SCORE
from screenlens_services.core.lazy import Lazy
from screenlens_services.gateway.backends import DetectorService
from screenlens_services.gateway.generator_workflows import GeneratorWorkflows
from screenlens_services.serving.messages import get_screen_fields

log = logging.getLogger(__name__)


class AnalysisWorkflow:
    """Implements the gateway's Analyze RPC.

    Args:
        detector: Detects the elements and recognises their text.
        workflows: Computes the "tree" and "alt_text" parts.
        find_nearest: Computes the "similar" part.
        compute_scores: Computes the "scores" part.
        pause_background_ocr: Called at the start of each request.
    """

    def __init__(
        self,
        detector: DetectorService,
        workflows: GeneratorWorkflows,
        find_nearest: Callable[[FindNearestRequest, CallContext], pb.SearchResponse],
        compute_scores: Callable[[bytes, Layout, ScoreOptions, CallContext], pb.ScoreResponse],
        pause_background_ocr: Callable[[], None],
    ) -> None:
        self._detector, self._workflows = detector, workflows
        self._find_nearest = find_nearest
        self._compute_scores = compute_scores
        self._pause_background_ocr = pause_background_ocr

    def analyze_image(
        self, request: pb.AnalyzeRequest, context: CallContext
    ) -> Generator[pb.AnalyzeResponse, None, None]:
        """Yield one response for each requested part, in order of completion.

        A part that fails yields its error. Closing the generator cancels `context`.
        """
        require_parts(request.parts)
        self._pause_background_ocr()
        parts = [part for part in ANALYSIS_PARTS if part in request.parts or not request.parts]
        tasks = self._build_part_tasks(request, "similar" in parts, context)
        with ThreadPoolExecutor(len(parts), "part") as executor:
            try:
                parts_by_future = {executor.submit(tasks[part]): part for part in parts}
                for future in as_completed(parts_by_future):
                    yield _build_part_response(parts_by_future[future], future)
            finally:
                context.cancel()

    def _build_part_tasks(
        self, request: pb.AnalyzeRequest, includes_search: bool, context: CallContext
    ) -> dict[str, Callable[[], Any]]:
        """Run detection and return a function for each part. OCR runs at most once, on demand."""
        image, workflows = request.image, self._workflows
        detect_request = FindElementsRequest(
            image=image,
            style=request.style,
            scale=request.scale if request.HasField("scale") else None,
            min_score=MIN_SEARCH_SCORE if includes_search else None,
            sights=includes_search,
            lines=True,
        )
        detection = self._detector.FindElements(detect_request, context)
        confident_layout = Layout(
            **get_screen_fields(detection.layout),
            elements=[
                element
                for element in detection.layout.elements
                if element.score > DEFAULT_MIN_SCORE
            ],
        )
        ocr_request = ReadElementsRequest(
            image=image, layout=confident_layout, lines=detection.lines
        )
        get_text_layout = Lazy(lambda: self._detector.ReadElements(ocr_request, context).layout).get
        k = request.k if request.HasField("k") else None
        query = FindNearestRequest(layout=detection.layout, k=k, options=request.search)
        return {
            "elements": lambda: build_detect_response(confident_layout),
            "text": lambda: build_detect_response(get_text_layout()),
            "similar": lambda: self._find_nearest(query, context),
            "scores": lambda: self._compute_scores(image, confident_layout, request.score, context),
            "tree": lambda: workflows.build_tree(get_text_layout(), request, context),
            "alt_text": lambda: workflows.describe_icons(
                get_text_layout(), pb.AltTextRequest(image=image), context
            ),
        }


def build_detect_response(layout: Layout) -> pb.DetectResponse:
    """Convert a Layout message to a DetectResponse. Unset `interactive` follows from the kind."""
    response = pb.DetectResponse(**get_screen_fields(layout), elements=layout.elements)
    for element in response.elements:
        if not element.HasField("interactive"):
            element.interactive = element.kind in CONTROL_KINDS
    return response


def _build_part_response(part: str, future: "Future[Any]") -> pb.AnalyzeResponse:
    try:
        return pb.AnalyzeResponse(part=part, **{part: future.result()})
    except ScreenlensError as error:
        return pb.AnalyzeResponse(part=part, error=str(error), error_code=error.code)
    except Exception:
        log.exception("Analyze part %s failed", part)
        message = f"internal error in part {part}: see the log for the traceback"
        return pb.AnalyzeResponse(part=part, error=message, error_code=ScreenlensError.code)
