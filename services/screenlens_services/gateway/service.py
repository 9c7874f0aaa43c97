"""The GatewayService and LibraryService RPCs: the public API."""

import hashlib
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial

from screenlens.common.errors import INPUT_ERRORS, InvalidInput, ScreenlensError
from screenlens.common.limits import MAX_PREVIEW_SIDE, require_between
from screenlens.common.rpc import CallContext, combine_page_outcomes
from screenlens.v1 import common_pb2, detector_pb2, indexer_pb2, perception_pb2
from screenlens.v1 import gateway_pb2 as pb
from screenlens_services.core.layout import MIN_SEARCH_SCORE
from screenlens_services.gateway.analysis import AnalysisWorkflow, build_detect_response
from screenlens_services.gateway.backends import (
    DetectorService,
    GeneratorService,
    IndexerService,
    PerceptionService,
)
from screenlens_services.gateway.generator_workflows import GeneratorWorkflows
from screenlens_services.gateway.ocr_worker import OcrWorker
from screenlens_services.gateway.ordered_map import run_in_order
from screenlens_services.gateway.page_renderer import PageRenderer
from screenlens_services.gateway.reindexer import Reindexer
from screenlens_services.imaging.decode import count_pages, read_pixel_count
from screenlens_services.imaging.preview import encode_png, encode_preview_jpeg
from screenlens_services.runtime.cpu_quota import count_usable_cores
from screenlens_services.serving.messages import cache_decoded_image, decode_request_image


class Gateway:
    """Implements GatewayService, and forwards LibraryService to the indexer.

    The RPCs' fields and errors are documented in protos/screenlens/v1.

    Args:
        detector: The detector service, in-process or remote, like the next three.
        indexer: The indexer service.
        perception: The perception service.
        generator: The generator service.
        background_timeout: The timeout of each background step in seconds. Remote services need
            one.
    """

    def __init__(
        self,
        detector: DetectorService,
        indexer: IndexerService,
        perception: PerceptionService,
        generator: GeneratorService,
        background_timeout: float | None = None,
    ) -> None:
        self._detector = detector
        self._indexer = indexer
        self._perception = perception
        self._generator = generator
        self._reindexer = Reindexer(self._detect_for_search, indexer, background_timeout)
        self._ocr_worker = OcrWorker(self._detect_with_text, indexer, background_timeout)
        # Enough threads to keep the networks busy while other images are decoded and stored.
        self._index_thread_count = min(count_usable_cores(), 8) + 2
        self._create_executors()
        self._workflows = GeneratorWorkflows(
            detector, generator, self._ocr_worker.pause_background_ocr
        )
        self._analysis = AnalysisWorkflow(
            detector,
            self._workflows,
            self._find_nearest,
            self._compute_scores,
            self._ocr_worker.pause_background_ocr,
        )

    def load(self) -> None:
        """Load the detector and the indexer, and start background reindexing and OCR.

        Perception and the generator are not loaded: a gateway that only searches can run without
        them.
        """
        self._detector.load()
        self._indexer.load()
        self._reindexer.start()
        self._ocr_worker.start()

    def close(self) -> None:
        """Stop background work and close the services."""
        self._index_executor.shutdown(cancel_futures=True)
        self._drawing_executor.shutdown(cancel_futures=True)
        # Keep the gateway usable after `close`. An executor starts no thread until it is used.
        self._create_executors()
        self._ocr_worker.close()
        self._reindexer.close()
        self._detector.close()
        self._indexer.close()
        self._perception.close()
        self._generator.close()

    def _create_executors(self) -> None:
        self._index_executor = ThreadPoolExecutor(self._index_thread_count, "index")
        # A PDF or SVG can hold a thread until its time limit, which must not delay other images.
        self._drawing_executor = ThreadPoolExecutor(self._index_thread_count, "index-drawing")

    def Detect(self, request: pb.DetectRequest, context: CallContext) -> pb.DetectResponse:
        """Detect an image's elements, with their text if requested."""
        self._ocr_worker.pause_background_ocr()
        detect_request = detector_pb2.FindElementsRequest(
            image=request.image,
            min_score=request.min_score if request.HasField("min_score") else None,
            style=request.style,
            scale=request.scale if request.HasField("scale") else None,
            text=request.text,
        )
        return build_detect_response(self._detector.FindElements(detect_request, context).layout)

    def Index(self, request: pb.IndexRequest, context: CallContext) -> pb.IndexResponse:
        """Add an image, or each page of a PDF, to the library."""
        image = request.image
        pages = _list_pages(image, context)
        renderer = PageRenderer(image)
        results = [
            self._index_page(image, request.source, request.defer_text, page, renderer, context)
            for page in pages
        ]
        return pb.IndexResponse(
            id=results[0].id,
            outcome=combine_page_outcomes(result.outcome for result in results),
            page_ids=[result.id for result, page in zip(results, pages, strict=True) if page],
        )

    def IndexMany(
        self, requests: Iterable[pb.IndexManyRequest], context: CallContext
    ) -> Generator[pb.IndexManyResponse, None, None]:
        """Index a stream of files concurrently, and yield one response for each image or page.

        Responses are in request order. An invalid file yields an error response, and the stream
        continues. Each image or page gets the call's full timeout.
        """

        def index_page(
            image: bytes,
            source: str,
            defer_text: bool,
            page: indexer_pb2.DocumentPage | None,
            renderer: PageRenderer,
        ) -> pb.IndexManyResponse:
            try:
                page_context = context.with_new_deadline()
                with page_context.reserve_capacity(image):
                    result = self._index_page(
                        image, source, defer_text, page, renderer, page_context
                    )
                response = pb.IndexManyResponse(id=result.id, outcome=result.outcome)
            except INPUT_ERRORS as error:
                response = _build_error_response(error)
            if page:
                response.page, response.pages = page.number, page.count
            return response

        def iter_jobs() -> Iterator[tuple[Executor, Callable[[], pb.IndexManyResponse]]]:
            for request in requests:
                image = request.image
                renderer = PageRenderer(image)
                try:
                    is_drawing = read_pixel_count(image) is None
                    executor = self._drawing_executor if is_drawing else self._index_executor
                    for page in _list_pages(image, context.with_new_deadline()):
                        if page:
                            renderer.wait_for_page(page.number - 1, context)
                        yield (
                            executor,
                            partial(
                                index_page,
                                image,
                                request.source,
                                request.defer_text,
                                page,
                                renderer,
                            ),
                        )
                except INPUT_ERRORS as error:
                    yield self._index_executor, partial(_build_error_response, error)
                # The next read may block for as long as the client is idle.
                del request, image, renderer

        return run_in_order(iter_jobs(), 2 * self._index_thread_count, context.cancel)

    def ImportScreen(
        self, request: pb.ImportScreenRequest, context: CallContext
    ) -> pb.ImportScreenResponse:
        """Add a screen from an exported library, with its history."""
        if not request.HasField("history"):
            raise InvalidInput("ImportScreen requires the history field")
        image = request.image
        result = self._store_screen(
            indexer_pb2.AddScreenRequest(image=image, history=request.history),
            context,
            defer_text=True,
        )
        return pb.ImportScreenResponse(id=result.id, outcome=result.outcome)

    def Search(self, request: pb.SearchRequest, context: CallContext) -> pb.SearchResponse:
        """Find the library's screens that best match an image, a layout or the search options."""
        self._ocr_worker.pause_background_ocr()
        image, options = request.image, request.options
        query = indexer_pb2.FindNearestRequest(
            k=request.k if request.HasField("k") else None, options=options
        )
        if request.HasField("layout"):
            if image:
                raise InvalidInput("specify only one query: an image, boxes or a screen id")
            query.layout.CopyFrom(request.layout)
            query.layout.ClearField("model")
            query.layout.ClearField("sights")
            for element in query.layout.elements:
                element.score = element.score or 1
        elif image:
            query.layout.CopyFrom(self._detect_for_search(image, context))
        return self._find_nearest(query, context)

    def Score(self, request: pb.ScoreRequest, context: CallContext) -> pb.ScoreResponse:
        """Compute an image's design metrics and predicted ratings."""
        self._ocr_worker.pause_background_ocr()
        image = request.image
        layout = self._detector.FindElements(
            detector_pb2.FindElementsRequest(image=image), context
        ).layout
        return self._compute_scores(image, layout, request.options, context)

    def Tree(self, request: pb.TreeRequest, context: CallContext) -> pb.TreeResponse:
        """Infer the view tree of an image or a layout."""
        return self._workflows.infer_tree(request, context)

    def Code(self, request: pb.CodeRequest, context: CallContext) -> pb.CodeResponse:
        """Generate source files that reproduce a screen."""
        return self._workflows.generate_code(request, context)

    def AltText(self, request: pb.AltTextRequest, context: CallContext) -> pb.AltTextResponse:
        """Propose a label for each icon of a screen."""
        return self._workflows.generate_alt_text(request, context)

    def LabelIcons(
        self, request: pb.LabelIconsRequest, context: CallContext
    ) -> pb.LabelIconsResponse:
        """Propose labels for individual icon images."""
        return self._workflows.label_icons(request, context)

    def Audit(self, request: pb.AuditRequest, context: CallContext) -> pb.AuditResponse:
        """Check a screen for accessibility violations."""
        return self._workflows.audit_screen(request, context)

    def Parse(self, request: pb.ParseRequest, context: CallContext) -> pb.ParseResponse:
        """List a screen's click targets."""
        return self._workflows.parse_screen(request, context)

    def Analyze(
        self, request: pb.AnalyzeRequest, context: CallContext
    ) -> Generator[pb.AnalyzeResponse, None, None]:
        """Compute several results from one detection, and yield each as it completes."""
        return self._analysis.analyze_image(request, context)

    def Reindex(self, request: pb.ReindexRequest, context: CallContext) -> pb.ReindexResponse:
        """Run one step of reindexing with the current models, and return the progress."""
        progress = self._reindexer.run_step(context, only_upgrade=request.only_upgrade)
        return pb.ReindexResponse(progress=progress)

    def ReadText(self, request: pb.ReadTextRequest, context: CallContext) -> pb.ReadTextResponse:
        """Run one step of OCR on the library, and return the number of screens left."""
        response = self._ocr_worker.run_step(context, include_outdated=request.include_outdated)
        return pb.ReadTextResponse(unread=response.unread, outdated_texts=response.outdated_texts)

    def Preview(self, request: pb.PreviewRequest, context: CallContext) -> pb.PreviewResponse:
        """Return a downscaled JPEG of an image or of a region of it."""
        require_between("max_width", request.max_width, 1, MAX_PREVIEW_SIDE)
        require_between("max_height", request.max_height, 1, MAX_PREVIEW_SIDE)
        pixels = decode_request_image(request.image, context)
        height, width = pixels.shape[:2]
        if request.HasField("region"):
            box = request.region
            if not (
                0 <= box.left <= box.right - 1 < width and 0 <= box.top <= box.bottom - 1 < height
            ):
                raise InvalidInput(
                    f"region must be at least 1 x 1 and inside the {width} x {height} image"
                )
            pixels = pixels[int(box.top) : int(box.bottom), int(box.left) : int(box.right)].copy()
        jpeg = encode_preview_jpeg(pixels, request.max_width, request.max_height)
        return pb.PreviewResponse(jpeg=jpeg, width=width, height=height)

    def RecogniseFile(
        self, request: indexer_pb2.RecogniseFileRequest, context: CallContext
    ) -> indexer_pb2.RecogniseFileResponse:
        """Index a file by its digest alone, if the library already has its bytes."""
        return self._indexer.RecogniseFile(request, context)

    def FinishIndexing(
        self, request: indexer_pb2.FinishIndexingRequest, context: CallContext
    ) -> indexer_pb2.FinishIndexingResponse:
        """End an indexing run, and list the screens whose files the client should check."""
        return self._indexer.FinishIndexing(request, context)

    def ForgetFiles(
        self, request: indexer_pb2.ForgetFilesRequest, context: CallContext
    ) -> indexer_pb2.ForgetFilesResponse:
        """Erase records of a screen's files, such as the old path of a renamed file."""
        return self._indexer.ForgetFiles(request, context)

    def ListScreens(
        self, request: indexer_pb2.ListScreensRequest, context: CallContext
    ) -> indexer_pb2.ListScreensResponse:
        """Return one page of the library's screens."""
        return self._indexer.ListScreens(request, context)

    def ListTags(
        self, request: indexer_pb2.ListTagsRequest, context: CallContext
    ) -> indexer_pb2.ListTagsResponse:
        """Return one page of the library's tags, with their counts."""
        return self._indexer.ListTags(request, context)

    def ListDirectories(
        self, request: indexer_pb2.ListDirectoriesRequest, context: CallContext
    ) -> indexer_pb2.ListDirectoriesResponse:
        """Return one page of the library's source directories, with their counts."""
        return self._indexer.ListDirectories(request, context)

    def GetScreen(
        self, request: indexer_pb2.GetScreenRequest, context: CallContext
    ) -> indexer_pb2.GetScreenResponse:
        """Return one stored screen."""
        return self._indexer.GetScreen(request, context)

    def DeleteScreens(
        self, request: indexer_pb2.DeleteScreensRequest, context: CallContext
    ) -> indexer_pb2.DeleteScreensResponse:
        """Delete screens from the library."""
        return self._indexer.DeleteScreens(request, context)

    def TagScreens(
        self, request: indexer_pb2.TagScreensRequest, context: CallContext
    ) -> indexer_pb2.TagScreensResponse:
        """Add tags to screens, or remove them."""
        return self._indexer.TagScreens(request, context)

    def ListDuplicates(
        self, request: indexer_pb2.ListDuplicatesRequest, context: CallContext
    ) -> indexer_pb2.ListDuplicatesResponse:
        """List the near-duplicates of a page of screens."""
        return self._indexer.ListDuplicates(request, context)

    def DescribeLibrary(
        self, request: indexer_pb2.DescribeLibraryRequest, context: CallContext
    ) -> indexer_pb2.DescribeLibraryResponse:
        """Return the library's size and status."""
        return self._indexer.DescribeLibrary(request, context)

    def _find_nearest(
        self, query: indexer_pb2.FindNearestRequest, context: CallContext
    ) -> pb.SearchResponse:
        response = self._reindexer.call_after_upgrade(
            lambda: self._indexer.FindNearest(query, context), context
        )
        return pb.SearchResponse(
            hits=response.hits,
            suggestions=response.suggestions,
            unread=response.unread,
            unverified_ids=response.unverified_ids,
            match_count=response.match_count if response.HasField("match_count") else None,
        )

    def _compute_scores(
        self,
        image: bytes,
        layout: common_pb2.Layout,
        options: common_pb2.ScoreOptions,
        context: CallContext,
    ) -> pb.ScoreResponse:
        assess_request = perception_pb2.AssessRequest(image=image, layout=layout, options=options)
        response = self._perception.Assess(assess_request, context)
        fields = {field.name: value for field, value in response.ListFields()}
        return pb.ScoreResponse(
            width=layout.width, height=layout.height, style=layout.style, **fields
        )

    def _index_page(
        self,
        image: bytes,
        source: str,
        defer_text: bool,
        page: indexer_pb2.DocumentPage | None,
        renderer: PageRenderer,
        context: CallContext,
    ) -> indexer_pb2.AddScreenResponse:
        if page:
            # Store only this page, so that deleting its screen leaves no copy of it in the library.
            pixels = renderer.render_page(page.number, context)
            cache_decoded_image(image := encode_png(pixels), pixels, context)
        return self._store_screen(
            indexer_pb2.AddScreenRequest(image=image, source=source, page=page),
            context,
            defer_text=defer_text,
        )

    def _store_screen(
        self, screen: indexer_pb2.AddScreenRequest, context: CallContext, *, defer_text: bool
    ) -> indexer_pb2.AddScreenResponse:
        detection = self._find_search_elements(screen.image, context, with_text=not defer_text)
        screen.layout.CopyFrom(detection.layout)
        if detection.HasField("confident_text"):
            screen.text.CopyFrom(detection.confident_text)
        response = self._reindexer.call_after_upgrade(
            lambda: self._indexer.AddScreen(screen, context), context
        )
        # The OCR worker may have found no work and stopped while this screen was being added.
        self._ocr_worker.pause_background_ocr()
        return response

    def _detect_for_search(self, image: bytes, context: CallContext) -> common_pb2.Layout:
        return self._find_search_elements(image, context, with_text=False).layout

    def _find_search_elements(
        self, image: bytes, context: CallContext, *, with_text: bool
    ) -> detector_pb2.FindElementsResponse:
        self._ocr_worker.pause_background_ocr()
        request = detector_pb2.FindElementsRequest(
            image=image, min_score=MIN_SEARCH_SCORE, sights=True, confident_text=with_text
        )
        return self._detector.FindElements(request, context)

    def _detect_with_text(self, image: bytes, context: CallContext) -> common_pb2.Layout:
        request = detector_pb2.FindElementsRequest(image=image, text=True)
        return self._detector.FindElements(request, context).layout


def _list_pages(image: bytes, context: CallContext) -> list[indexer_pb2.DocumentPage | None]:
    """Return the pages of a PDF, or [None] for any other image."""
    if not (count := count_pages(image, context.check_deadline)):
        return [None]
    digest = hashlib.sha256(image).digest()
    return [
        indexer_pb2.DocumentPage(digest=digest, number=n + 1, count=count) for n in range(count)
    ]


def _build_error_response(error: ScreenlensError) -> pb.IndexManyResponse:
    return pb.IndexManyResponse(error=str(error), error_code=error.code)
