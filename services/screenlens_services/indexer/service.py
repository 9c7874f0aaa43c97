"""The RPC handlers of IndexerService and LibraryService, which indexer.proto documents."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from screenlens.common import limits
from screenlens.common.errors import InvalidInput, Unavailable
from screenlens.common.rpc import CallContext, combine_page_outcomes
from screenlens.v1 import common_pb2
from screenlens.v1 import indexer_pb2 as pb
from screenlens_services.core.instrumentation import time_stage
from screenlens_services.core.lazy import Lazy
from screenlens_services.core.viewports import Viewport, build_viewport, extract_viewport_features
from screenlens_services.imaging.preview import encode_preview_jpeg, is_white_jpeg
from screenlens_services.indexer import messages, model_versions
from screenlens_services.indexer.embedding.embedder import Embedder
from screenlens_services.indexer.embedding.word_vectors import WordVectors
from screenlens_services.indexer.listing import facets, page_tokens, screen_pages, versions
from screenlens_services.indexer.search import duplicates, engine
from screenlens_services.indexer.search.description.parser import DescriptionParser
from screenlens_services.indexer.search.index_entries import build_stored_viewport
from screenlens_services.indexer.storage.base import SCREENS_PER_STEP, StaleSnapshot
from screenlens_services.indexer.storage.factory import LibraryLocation, open_library
from screenlens_services.indexer.storage.records import (
    IndexedFile,
    IndexedScreen,
    IndexState,
    ModelFingerprints,
    NewScreen,
    ReindexedScreen,
    StoredViewport,
    compute_screen_id,
)
from screenlens_services.runtime.device import CPU, Device
from screenlens_services.runtime.model_files import find_model
from screenlens_services.serving.messages import (
    build_element_messages,
    decode_request_image,
    parse_layout,
    parse_viewports,
)

THUMBNAIL_SIZE = (320, 480)
_Response = TypeVar("_Response")


class Indexer:
    """Implements IndexerService and LibraryService.

    Args:
        library: A directory, or a Milvus address.
        models: A directory whose embedder and word embedding override the bundled ones.
        device: Where the embedder and the vector search run.
    """

    def __init__(
        self, library: LibraryLocation, models: Path | None = None, device: Device = CPU
    ) -> None:
        self._store = open_library(library, device)
        self._embedder = Lazy(lambda: Embedder(find_model("embedder", models), device))
        self._description_parser = Lazy(
            lambda: DescriptionParser(WordVectors(find_model("word-vectors", models)))
        )
        self._bundled_models = Lazy(model_versions.get_bundled_models)

    def load(self) -> None:
        """Load the models, create the library if needed, and load its index."""
        self._embedder.get().compile_all()
        self._description_parser.get()
        self._store.create()
        self._store.load_index()

    def close(self) -> None:
        """Close the library's connections."""
        self._store.close()

    def AddScreen(self, request: pb.AddScreenRequest, context: CallContext) -> pb.AddScreenResponse:
        """Embed a screen's viewports and store it. With `history`, restore an exported screen."""
        image, message = request.image, request.layout
        history = messages.parse_history(request.history) if request.HasField("history") else None
        file, layout = _parse_file(request), parse_layout(message)
        models = self._get_fingerprints(message.model)
        pixels = decode_request_image(image, context)
        if pixels.shape[:2] != (layout.height, layout.width):
            raise InvalidInput(
                f"the layout's size is {layout.width} x {layout.height}, "
                f"but the image's is {pixels.shape[1]} x {pixels.shape[0]}"
            )
        if message.sights:
            viewports = parse_viewports(message, layout)
        else:
            viewport_features = extract_viewport_features(
                pixels, layout.height / layout.width, message.style
            )
            viewports = [
                build_viewport(layout, message.style, features) for features in viewport_features
            ]
        thumbnail = encode_preview_jpeg(pixels, *THUMBNAIL_SIZE)
        stored_viewports = self._embed_viewports(viewports, models)
        text = messages.parse_text(request.text) if request.HasField("text") else None
        screen = NewScreen(
            compute_screen_id(pixels), file, image, thumbnail, layout, stored_viewports, text
        )
        context.check_deadline()
        with time_stage("store"):
            if history:
                indexed = self._store.restore_screen(screen, history, models)
            else:
                (indexed,) = self._store.add_screens([screen], models)
        return pb.AddScreenResponse(id=indexed.id, outcome=messages.get_outcome(indexed))

    def FindNearest(
        self, request: pb.FindNearestRequest, context: CallContext
    ) -> pb.FindNearestResponse:
        """Search the library by layout, stored screen's id, description or constraints."""
        query, detector, embedder = messages.parse_query(request), request.layout.model, ""
        if description := request.options.describe:
            query = replace(query, description=self._description_parser.get().parse(description))
        if (query.viewport or query.like_id) and not query.partial:
            embedder = self._embedder.get().fingerprint
            if query.viewport:
                query = replace(
                    query, embedding=self._embedder.get().embed(query.viewport, detector)
                )

        def search_snapshot() -> engine.SearchResult:
            with (
                time_stage("search"),
                self._store.open_snapshot(ModelFingerprints(detector, embedder)) as snapshot,
            ):
                return engine.run_search(
                    snapshot, query, self._embedder.get, context.check_deadline
                )

        return messages.build_search_response(
            _retry_on_stale_snapshot(search_snapshot, context), query.constraints.words
        )

    def AdvanceReindex(
        self, request: pb.AdvanceReindexRequest, context: CallContext
    ) -> pb.AdvanceReindexResponse:
        """Embed and stage one batch of a reindex, and return the next ids to detect."""
        limits.require_between("the number of layouts", len(request.layouts), 0, SCREENS_PER_STEP)
        models, reindexed_screens = self._get_fingerprints(request.detector), []
        for screen in request.layouts:
            if screen.layout.model != request.detector:
                raise Unavailable(
                    f"the detector changed during the reindex, from {request.detector!r:.40} "
                    f"to {screen.layout.model!r:.40}"
                )
            layout = parse_layout(screen.layout)
            stored_viewports = self._embed_viewports(parse_viewports(screen.layout, layout), models)
            reindexed_screens.append(ReindexedScreen(screen.id, layout, stored_viewports))

        def can_reindex(previous: IndexState) -> bool:
            return not request.only_upgrade or model_versions.is_upgrade(
                previous, models, self._bundled_models.get()
            )

        done, total, ids = self._store.advance_reindex(models, reindexed_screens, can_reindex)
        progress = common_pb2.ReindexProgress(done=done, total=total, finished=not ids)
        return pb.AdvanceReindexResponse(progress=progress, next_ids=ids)

    def AdvanceReading(
        self, request: pb.AdvanceReadingRequest, context: CallContext
    ) -> pb.AdvanceReadingResponse:
        """Store one batch of OCR results, and return the next ids that await OCR."""
        limits.require_between("the number of layouts", len(request.layouts), 0, SCREENS_PER_STEP)
        texts = {screen.id: messages.parse_text(screen.layout) for screen in request.layouts}
        pending_count, ids = self._store.record_texts(
            [(screen_id, text.lines, text.words) for screen_id, text in texts.items()]
        )
        outdated_count, outdated_ids = (
            self._store.list_outdated_texts() if request.include_outdated else (0, [])
        )
        return pb.AdvanceReadingResponse(
            unread=pending_count, next_ids=ids or outdated_ids, outdated_texts=outdated_count
        )

    def RecogniseFile(
        self, request: pb.RecogniseFileRequest, context: CallContext
    ) -> pb.RecogniseFileResponse:
        """Index a file by its digest if its bytes are known. Otherwise return an empty response."""
        messages.validate_file(IndexedFile(request.source, request.digest))
        pages = self._store.recognise_file(request.digest, request.source)
        if not pages or self._needs_decoding(pages):
            return pb.RecogniseFileResponse()
        return pb.RecogniseFileResponse(
            id=pages[min(pages)].id,
            outcome=combine_page_outcomes(map(messages.get_outcome, pages.values())),
            page_ids=[indexed.id for file, indexed in pages.items() if file.pages],
        )

    def FinishIndexing(
        self, request: pb.FinishIndexingRequest, context: CallContext
    ) -> pb.FinishIndexingResponse:
        """Record the volumes of an indexing run's files, and complete their tag transfers."""
        volumes = messages.parse_volumes(request.sources, limits.MAX_PAGE_SIZE)
        return pb.FinishIndexingResponse(shared_ids=self._store.finish_indexing(volumes))

    def ForgetFiles(
        self, request: pb.ForgetFilesRequest, context: CallContext
    ) -> pb.ForgetFilesResponse:
        """Erase some of a screen's file records."""
        self._store.erase_file_records(request.id, messages.parse_files(request.files))
        return pb.ForgetFilesResponse()

    def ListScreens(
        self, request: pb.ListScreensRequest, context: CallContext
    ) -> pb.ListScreensResponse:
        """Return one page of the library's screens."""
        page = screen_pages.list_screens(self._store, messages.parse_list_query(request))
        return pb.ListScreensResponse(
            screens=map(messages.build_screen_message, page.screens),
            next_page_token=page.next_page_token,
            match_count=page.match_count,
        )

    def ListTags(self, request: pb.ListTagsRequest, context: CallContext) -> pb.ListTagsResponse:
        """Return one page of the tags of searchable screens, with their counts."""
        tags, token = facets.list_tags(
            self._store,
            messages.parse_filter(request.filter),
            messages.parse_page_size(request.page_size),
            request.page_token,
        )
        return pb.ListTagsResponse(tags=messages.build_facet_messages(tags), next_page_token=token)

    def ListDirectories(
        self, request: pb.ListDirectoriesRequest, context: CallContext
    ) -> pb.ListDirectoriesResponse:
        """Return one page of the source directories of searchable screens, with their counts."""
        directories, token = facets.list_directories(
            self._store,
            messages.parse_filter(request.filter),
            messages.parse_page_size(request.page_size),
            request.page_token,
        )
        return pb.ListDirectoriesResponse(
            directories=messages.build_facet_messages(directories), next_page_token=token
        )

    def GetScreen(self, request: pb.GetScreenRequest, context: CallContext) -> pb.GetScreenResponse:
        """Return a screen's metadata, elements, text and thumbnail, and optionally its image."""
        contents = self._store.get_contents(request.id, include_image=request.include_image)
        earlier_versions = (
            versions.list_earlier_versions(self._store, contents)
            if request.include_versions
            else []
        )
        return pb.GetScreenResponse(
            screen=messages.build_screen_message(contents.screen),
            elements=build_element_messages(contents.layout),
            thumbnail=contents.thumbnail,
            image=contents.image,
            texts=[
                messages.build_line_message(line.scale_to_screen(contents.screen))
                for line in contents.lines
            ],
            history=messages.build_history_message(contents) if request.include_history else None,
            earlier_versions=map(messages.build_screen_message, earlier_versions),
        )

    def DeleteScreens(
        self, request: pb.DeleteScreensRequest, context: CallContext
    ) -> pb.DeleteScreensResponse:
        """Delete screens and everything stored for them."""
        limits.require_between("the number of ids", len(request.ids), 0, limits.MAX_IDS)
        self._store.delete_screens(request.ids)
        return pb.DeleteScreensResponse()

    def TagScreens(
        self, request: pb.TagScreensRequest, context: CallContext
    ) -> pb.TagScreensResponse:
        """Add tags to screens and remove tags from them."""
        limits.require_between("the number of ids", len(request.ids), 0, limits.MAX_IDS)
        limits.require_tags(request.add)
        limits.require_tags(request.remove)
        self._store.change_tags(request.ids, request.add, request.remove)
        return pb.TagScreensResponse()

    def ListDuplicates(
        self, request: pb.ListDuplicatesRequest, context: CallContext
    ) -> pb.ListDuplicatesResponse:
        """Return the near-duplicate pairs of one page of screens."""

        def read_page() -> pb.ListDuplicatesResponse:
            with self._store.open_snapshot(ModelFingerprints("", "")) as snapshot:
                rows, next_cursor = snapshot.list_top_rows(
                    page_tokens.parse_key_token(request.page_token), limits.MAX_PAGE_SIZE
                )
                response = pb.ListDuplicatesResponse(next_page_token=str(next_cursor or ""))
                pairs = (
                    sorted(map(snapshot.get_screen, pair))
                    for pair in duplicates.find_duplicate_pairs(snapshot, rows)
                )
                for first, second in (
                    map(messages.build_screen_message, pair) for pair in sorted(pairs)
                ):
                    response.pairs.add(screen=first, duplicate=second)
            return response

        return _retry_on_stale_snapshot(read_page, context)

    def DescribeLibrary(
        self, request: pb.DescribeLibraryRequest, context: CallContext
    ) -> pb.DescribeLibraryResponse:
        """Return the library's format, size and models, and whether it needs an upgrade."""
        version, count, state, pending_count = self._store.describe()
        outdated_count, _ = self._store.list_outdated_texts()
        response = pb.DescribeLibraryResponse(
            format_version=version,
            screens=count,
            unread=pending_count,
            outdated_texts=outdated_count,
        )
        if state:
            response.detector, response.embedder = state.models
            upgraded_models = model_versions.get_upgraded_models(state, self._bundled_models.get())
            response.outdated = state != IndexState(upgraded_models, has_viewports=True)
        return response

    def _needs_decoding(self, pages: dict[IndexedFile, IndexedScreen]) -> bool:
        """Return whether the stored image is white, as 0.6.0 stored any image whose alpha is 0."""
        file, indexed = next(iter(pages.items()))
        if file.pages:
            return False
        return is_white_jpeg(self._store.get_thumbnail(indexed.id))

    def _embed_viewports(
        self, viewports: Sequence[Viewport], models: ModelFingerprints
    ) -> list[StoredViewport]:
        embedder = self._embedder.get()
        stored_viewports = []
        for viewport in viewports:
            embedding = embedder.embed(viewport, models.detector)
            purpose = embedder.predict_purpose(embedding, viewport.style)
            stored_viewports.append(build_stored_viewport(viewport, embedding, purpose))
        return stored_viewports

    def _get_fingerprints(self, detector: str) -> ModelFingerprints:
        if not detector:
            raise InvalidInput("the layout must name the detector's fingerprint in `model`")
        return ModelFingerprints(detector, self._embedder.get().fingerprint)


def _retry_on_stale_snapshot(read: Callable[[], _Response], context: CallContext) -> _Response:
    while True:
        with suppress(StaleSnapshot):
            return read()
        context.check_deadline()


def _parse_file(request: pb.AddScreenRequest) -> IndexedFile:
    if request.HasField("page"):
        page = request.page
        limits.require_between("the number of pages", page.count, 1, limits.MAX_PAGES)
        return messages.validate_file(
            IndexedFile(request.source, page.digest, page.number, page.count)
        )
    return messages.validate_file(
        IndexedFile(request.source, hashlib.sha256(request.image).digest())
    )
