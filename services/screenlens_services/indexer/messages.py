"""Conversion and validation between the indexer's protobuf messages and its internal types."""

from collections.abc import Sequence

from screenlens.common import limits
from screenlens.common.errors import InvalidInput
from screenlens.v1 import common_pb2
from screenlens.v1 import indexer_pb2 as pb
from screenlens_services.indexer.listing.facets import Facet
from screenlens_services.indexer.listing.screen_filter import ScreenFilter
from screenlens_services.indexer.listing.screen_pages import ListQuery
from screenlens_services.indexer.search.constraints import SearchConstraints
from screenlens_services.indexer.search.engine import SearchQuery, SearchResult
from screenlens_services.indexer.storage.records import (
    TEXT_VERSION,
    ImportedHistory,
    IndexedFile,
    IndexedScreen,
    ScreenContents,
    ScreenRecord,
    ScreenText,
    StoredTextLine,
)
from screenlens_services.indexer.storage.tokenizer import compute_word_weights
from screenlens_services.serving.messages import (
    build_box_message,
    build_element_message,
    build_element_messages,
    parse_layout,
    parse_viewports,
)

_MAX_VOLUME_LENGTH = 64
_MAX_TIMESTAMP_SECONDS = 253_402_300_799  # The end of the year 9999: a Timestamp's maximum.


def parse_query(request: pb.FindNearestRequest) -> SearchQuery:
    """Validate a search request and convert it, except for its `embedding` and `description`.

    Raises:
        InvalidInput: A value is out of range, or the request has no query or two.
    """
    options, constraint_message = request.options, request.options.constraints
    k = request.k if request.HasField("k") else limits.DEFAULT_HITS
    limits.require_between("k", k, 1, limits.MAX_HITS)
    appearance_weight = options.looks if options.HasField("looks") else None
    limits.require_between("looks", appearance_weight or 0, 0, 1)
    constraints = SearchConstraints(
        words=constraint_message.words,
        colours=tuple(constraint_message.colours),
        tone=constraint_message.tone,
        kinds=tuple(constraint_message.kinds),
        without_kinds=tuple(constraint_message.without_kinds),
        style=constraint_message.style,
        tags=tuple(constraint_message.tags),
        match_prefixes=constraint_message.match_prefixes,
        any_colours=tuple(constraint_message.any_colours),
        any_kinds=tuple(constraint_message.any_kinds),
        any_styles=tuple(constraint_message.any_styles),
        any_tags=tuple(constraint_message.any_tags),
    )
    viewport = None
    if request.HasField("layout"):
        # A partial query's elements may be in any viewport of a long page: use the fullest.
        max_viewports = limits.MAX_VIEWPORTS if options.partial else 1
        viewports = parse_viewports(request.layout, parse_layout(request.layout), max_viewports)
        viewport = max(
            viewports, key=lambda candidate: len(candidate.layout.select_confident().kinds)
        )
    if viewport and options.like:
        raise InvalidInput("give one query: an image, boxes or a screen's id")
    limits.require_between(
        "the description's length", len(options.describe), 0, limits.MAX_DESCRIPTION_LENGTH
    )
    if not viewport and not options.like:
        if options.partial:
            raise InvalidInput("the search needs its elements")
        if constraints.is_empty() and not options.describe:
            raise InvalidInput(
                "the search needs an image, boxes, a screen's id, a description or a constraint"
            )
    has_appearance = options.like or (viewport and viewport.appearance.thumbnail is not None)
    if appearance_weight and (options.partial or not has_appearance):
        raise InvalidInput(
            f"looks is {appearance_weight:g}, but must be 0 unless the query is a whole image"
        )
    group_duplicates = not options.keep_duplicates
    return SearchQuery(
        k,
        constraints,
        viewport,
        None,
        options.like,
        appearance_weight,
        options.partial,
        group_duplicates,
        options.count_matches,
    )


def build_search_response(result: SearchResult, words: str) -> pb.FindNearestResponse:
    """Convert a search result. `words` is the query text, which each text match repeats."""
    response = pb.FindNearestResponse(
        unread=result.pending_ocr_count, match_count=result.match_count
    )
    if result.suggestions:
        response.suggestions.extend(build_element_messages(result.suggestions))
    query_elements = {
        row: build_element_message(row)
        for row in {query_row for hit in result.hits for query_row, _ in hit.matched_elements}
    }
    for screen, distance, region, lines, pairs, duplicates, phrases in result.hits:
        hit = response.hits.add(
            id=screen.id,
            source=screen.source,
            distance=distance,
            page=screen.page,
            region=build_box_message(region),
            width=screen.width,
            height=screen.height,
            locations=_build_locations(screen),
        )
        for line in lines:
            hit.matches.add(query=common_pb2.Element(text=words), hit=build_line_message(line))
        for phrase, attribute, element in phrases:
            hit.matches.add(
                query=common_pb2.Element(text=phrase),
                hit=build_line_message(element) if element else None,
                attribute=attribute,
            )
        for query_row, hit_row in pairs:
            hit.matches.add(query=query_elements[query_row], hit=build_element_message(hit_row))
        for duplicate in duplicates:
            hit.duplicates.add(
                id=duplicate.id,
                source=duplicate.source,
                page=duplicate.page,
                locations=_build_locations(duplicate),
            )
        response.unverified_ids.extend(
            member.id for member in (screen, *duplicates) if member.unverified
        )
    return response


def parse_filter(message: pb.ScreenFilter) -> ScreenFilter:
    """Validate and convert the filter of a listing."""
    return ScreenFilter(
        tuple(message.tags),
        tuple(message.any_tags),
        message.directory,
        message.name,
        message.exclude_replaced,
    )


def parse_page_size(page_size: int) -> int:
    """Validate a request's `page_size`, and return it or the default."""
    limits.require_between("page_size", page_size, 0, limits.MAX_PAGE_SIZE)
    return page_size or limits.MAX_PAGE_SIZE


def parse_list_query(request: pb.ListScreensRequest) -> ListQuery:
    """Validate and convert a request for a page of screens."""
    order = request.order or "added"
    if request.newest_first and order != "added":
        raise InvalidInput(f"newest_first requires the order 'added', not {order!r:.40}")
    return ListQuery(
        parse_page_size(request.page_size),
        request.page_token,
        parse_filter(request.filter),
        order,
        request.descending or request.newest_first,
        request.count_matches,
    )


def build_facet_messages(facets: Sequence[Facet]) -> list[pb.Facet]:
    """Convert tags or directories with their counts."""
    return [pb.Facet(name=facet.name, screen_count=facet.screen_count) for facet in facets]


def _build_locations(screen: ScreenRecord) -> list[common_pb2.Location]:
    return [common_pb2.Location(source=source, page=page) for source, page in screen.locations]


def parse_text(message: common_pb2.Layout, version: int = TEXT_VERSION) -> ScreenText:
    """Return the elements that have OCR text, and their words. Boxes are screen fractions."""
    layout = parse_layout(message)
    boxes = layout.normalise_boxes().tolist()
    lines = [
        StoredTextLine(element.text, (element.kind, element.score, left, top, right, bottom))
        for element, (left, top, right, bottom) in zip(message.elements, boxes, strict=True)
        # OCR output in a status bar is mostly misread icons.
        if element.text and element.kind != "status_bar"
    ]
    return ScreenText(lines, compute_word_weights(lines), version)


def build_line_message(line: StoredTextLine) -> common_pb2.Element:
    """Convert an OCR line to an `Element` message."""
    element = build_element_message(line.row)
    element.text = line.text
    return element


def get_outcome(indexed: IndexedScreen) -> common_pb2.IndexOutcome:
    """Return the `IndexOutcome` enum value of `indexed`."""
    outcome: common_pb2.IndexOutcome = getattr(
        common_pb2, f"INDEX_OUTCOME_{indexed.outcome.upper()}"
    )
    return outcome


def build_screen_message(screen: ScreenRecord) -> pb.Screen:
    """Convert a screen record to a `Screen` message."""
    return pb.Screen(
        id=screen.id,
        source=screen.source,
        width=screen.width,
        height=screen.height,
        added={"seconds": int(screen.added)},
        replaced=screen.replaced,
        page=screen.page,
        tags=screen.tags,
        locations=_build_locations(screen),
    )


def validate_file(file: IndexedFile) -> IndexedFile:
    """Return `file`, or raise `InvalidInput` if its source, pages or digest are out of range."""
    limits.require_between("the source's length", len(file.source), 0, limits.MAX_SOURCE_LENGTH)
    limits.require_between("the number of pages", file.pages, 0, limits.MAX_PAGES)
    limits.require_between("the page's number", file.page, min(1, file.pages), file.pages)
    if len(file.digest) != 32:
        raise InvalidInput(f"the digest must be the 32 bytes of a SHA-256, got {len(file.digest)}")
    return file


def build_history_message(contents: ScreenContents) -> pb.ScreenHistory:
    """Return the data that an export stores beside a screen's image."""
    screen = contents.screen
    history = pb.ScreenHistory(added={"seconds": int(screen.added)}, tags=screen.tags)
    for (source, digest, page, pages), current in contents.files:
        history.files.add(source=source, digest=digest, page=page, pages=pages, current=current)
    for source, volume in sorted(contents.volumes.items()):
        history.volumes.add(source=source, volume=volume)
    if contents.text_version is not None:
        lines = map(build_line_message, contents.lines)
        history.text.CopyFrom(common_pb2.Layout(width=1, height=1, elements=lines))
        history.text.model = _format_text_model(contents.text_version)
    return history


def parse_history(message: pb.ScreenHistory) -> ImportedHistory:
    """Validate and convert the history of an imported screen."""
    files = parse_files(message.files)
    volumes = parse_volumes(message.volumes, limits.MAX_HISTORY)
    limits.require_between("the number of tags", len(message.tags), 0, limits.MAX_HISTORY)
    limits.require_between("the time added", message.added.seconds, 0, _MAX_TIMESTAMP_SECONDS)
    for tag in message.tags:
        limits.require_tags([tag])
    version = TEXT_VERSION if message.text.model == _format_text_model(TEXT_VERSION) else 0
    text = parse_text(message.text, version) if message.HasField("text") else None
    return ImportedHistory(message.added.seconds, files, message.tags, text, volumes)


def _format_text_model(version: int) -> str:
    return f"text-{version}" if version else ""


def parse_files(messages: Sequence[pb.HoldingFile]) -> list[tuple[IndexedFile, bool]]:
    """Validate file records, and return each distinct file with whether it is current."""
    limits.require_between("the number of files", len(messages), 1, limits.MAX_HISTORY)
    files = {
        validate_file(IndexedFile(file.source, file.digest, file.page, file.pages)): file.current
        for file in messages
    }
    return [*files.items()]


def parse_volumes(messages: Sequence[pb.SourceVolume], max_count: int) -> dict[str, str]:
    """Validate up to `max_count` sources, and return the volume of each."""
    limits.require_between("the number of sources", len(messages), 0, max_count)
    for entry in messages:
        limits.require_between(
            "the source's length", len(entry.source), 1, limits.MAX_SOURCE_LENGTH
        )
        limits.require_between("the volume's length", len(entry.volume), 0, _MAX_VOLUME_LENGTH)
    return {entry.source: entry.volume for entry in messages}
