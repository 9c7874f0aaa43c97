"""Runs one search: filters, ranks, groups duplicates, and explains each hit by its matches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter, itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screenlens.common import limits
from screenlens.common.errors import InvalidInput
from screenlens_services.core.layout import ElementRow, Layout
from screenlens_services.core.viewports import Region, Viewport
from screenlens_services.indexer.embedding.embedder import Embedder, Embedding
from screenlens_services.indexer.embedding.query_vectors import compute_distances, find_nearest
from screenlens_services.indexer.search import element_matching, ranking, spatial_index
from screenlens_services.indexer.search.constraints import SearchConstraints, require_kinds
from screenlens_services.indexer.search.description import explanation
from screenlens_services.indexer.search.description.parser import Phrase
from screenlens_services.indexer.search.description.scoring import DescriptionScores
from screenlens_services.indexer.search.index_entries import select_matchable_elements
from screenlens_services.indexer.storage import tokenizer
from screenlens_services.indexer.storage.base import Snapshot
from screenlens_services.indexer.storage.records import ScreenRecord, StoredTextLine, ViewportRecord

_MIN_SCORED_ROWS = 1000
_SCORED_ROWS_PER_HIT = 4


@dataclass(frozen=True)
class SearchQuery:
    """A validated search request.

    Attributes:
        k: The maximum number of hits.
        constraints: The filters that every hit must satisfy.
        viewport: The query's elements and appearance, for a query by image or boxes.
        embedding: The embedding of `viewport`. None for a partial query.
        like_id: The id of a stored screen to use as the query, instead of `viewport`.
        appearance_weight: The request's `looks`, or None for the default.
        partial: Whether to search for screens that contain the query's elements.
        group_duplicates: Whether to list near-duplicates under one hit.
        count_matches: Whether to count the matching screens.
        description: The phrases of the request's description, if it has one.
    """

    k: int
    constraints: SearchConstraints
    viewport: Viewport | None = None
    embedding: Embedding | None = None
    like_id: str = ""
    appearance_weight: float | None = None
    partial: bool = False
    group_duplicates: bool = True
    count_matches: bool = False
    description: Sequence[Phrase] = ()


class SearchHit(NamedTuple):
    """A matching screen. `matched_elements` pairs a query element with one of the screen's."""

    screen: ScreenRecord
    distance: float
    region: Region
    """The matching viewport. It and the screen's elements below are in the screen's pixels."""
    matched_lines: list[StoredTextLine]
    matched_elements: list[tuple[ElementRow, ElementRow]]
    duplicates: list[ScreenRecord]
    matched_phrases: list[explanation.PhraseMatch]


class SearchResult(NamedTuple):
    """The hits, best first, and the suggested elements of a partial query.

    `pending_ocr_count` is the number of screens that words or a description could not search.
    `match_count` is None unless the query set `count_matches`.
    """

    hits: list[SearchHit]
    suggestions: Layout | None
    pending_ocr_count: int
    match_count: int | None


def run_search(
    snapshot: Snapshot,
    query: SearchQuery,
    get_embedder: Callable[[], Embedder],
    check_deadline: Callable[[], object],
) -> SearchResult:
    """Return the best `query.k` screens of `snapshot`.

    A partial query is ranked by the spatial index, a full query by embedding distance, and a query
    with only constraints by the prominence of its words, then by recency. A description ranks
    the screens that match it, or else adds its distance to half of a partial or full query's.

    Args:
        snapshot: The library.
        query: The request.
        get_embedder: Returns the embedder. It is called only to rank by embedding.
        check_deadline: Called between ranking rounds. It raises to abort the search.

    Raises:
        InvalidInput: The query names an unknown kind or a replaced screen, or is partial and has no
            confident elements or too many.
        NotFound: `query.like_id` is not in the library.
    """
    excluded_rows = np.empty(0, np.intp)
    if query.like_id:
        query, excluded_rows = _resolve_like_query(snapshot, query)
    elif query.viewport and query.viewport.appearance.thumbnail is None:
        require_kinds(snapshot, query.viewport.layout.kinds)
    allowed = query.constraints.build_row_mask(
        snapshot, by_vector=bool(query.viewport or query.description) and not query.partial
    )
    allowed[excluded_rows] = False
    query_words = query.constraints.list_query_words()
    elements = select_matchable_elements(query.viewport.layout) if query.viewport else None
    if elements and query.partial:
        count = len(elements.kinds)
        limits.require_between(
            "the number of confident elements", count, 1, limits.MAX_PARTIAL_ELEMENTS
        )
    pending_ocr_count = snapshot.count_pending_ocr() if query_words or query.description else 0
    if not allowed.any():
        return SearchResult([], None, pending_ocr_count, 0 if query.count_matches else None)

    rank, allowed, description = _create_ranker(snapshot, query, elements, allowed, get_embedder)
    match_count = snapshot.count_screens(allowed) if query.count_matches else None
    ranked_screens = ranking.select_top_screens(
        snapshot, rank, allowed.copy(), query.k, query.group_duplicates, check_deadline
    )
    # A combined ranker's later batch can hold a nearer row than an earlier one.
    ranked_screens.sort(key=attrgetter("distance"))

    matched_lines = [
        _find_matching_lines(query_words, snapshot, ranked.key) for ranked in ranked_screens
    ]
    evidence = [explanation.Evidence()] * len(ranked_screens)
    if description:
        best_terms = description.find_best_terms([ranked.row for ranked in ranked_screens])
        evidence = [
            explanation.locate_terms(terms, snapshot.get_lines(ranked.key))
            for ranked, terms in zip(ranked_screens, best_terms, strict=True)
        ]
    if not elements:
        for ranked, lines, (_, by_phrase) in zip(
            ranked_screens, matched_lines, evidence, strict=True
        ):
            rows = snapshot.get_rows(ranked.key)
            rows = rows[allowed[rows]]
            if description:
                rows = rows[description.distances[rows] == description.distances[ranked.row]]
            ranked.row = _select_viewport_row(
                [*lines, *by_phrase.values()], snapshot, rows.tolist()
            )
    viewports = [snapshot.get_viewport(ranked.row) for ranked in ranked_screens]
    layouts = [viewport.layout for viewport in viewports]
    element_matches = [element_matching.IndexPairs() for _ in ranked_screens]
    if query.viewport and elements:
        fit_to_content = query.viewport.style == "sketch" and not query.partial
        element_matches = element_matching.match_elements(
            elements, layouts, query.partial, fit_to_content
        )
    query_rows = elements.to_rows() if elements else []
    hits = [
        _build_hit(snapshot, *parts, query_rows)
        for parts in zip(
            ranked_screens, viewports, matched_lines, element_matches, evidence, strict=True
        )
    ]
    suggestions = (
        element_matching.suggest_elements(elements, layouts, element_matches)
        if elements and query.partial
        else None
    )
    return SearchResult(hits, suggestions, pending_ocr_count, match_count)


def _create_ranker(
    snapshot: Snapshot,
    query: SearchQuery,
    elements: Layout | None,
    allowed: NDArray[np.bool_],
    get_embedder: Callable[[], Embedder],
) -> tuple[ranking.RankFunction, NDArray[np.bool_], DescriptionScores | None]:
    """Return the query's ranker, the `allowed` rows that match it, and its description's scores."""
    row_limit = max(_MIN_SCORED_ROWS, _SCORED_ROWS_PER_HIT * query.k)
    measure: ranking.DistanceFunction
    if elements and query.partial:
        distances = spatial_index.compute_distances(snapshot, elements)
        rank, allowed = ranking.create_distance_ranker(distances), allowed & (distances < 1)
        measure = distances.take
    elif query.viewport and query.embedding:
        query_vectors = get_embedder().build_query_vectors(
            query.embedding, query.viewport.style, query.appearance_weight
        )
        rank = partial(find_nearest, snapshot.index, query_vectors)
        measure = partial(compute_distances, snapshot.index, query_vectors)
    elif query.description:
        scores = DescriptionScores(snapshot, query.description, allowed, row_limit, None)
        return ranking.create_distance_ranker(scores.distances), scores.is_match, scores
    else:
        distances = _compute_text_distances(snapshot, query.constraints.list_query_words())
        return ranking.create_distance_ranker(distances), allowed, None
    if not query.description:
        return rank, allowed, None
    nearest_rows, _ = rank(max(query.k, ranking.MIN_POOL_SIZE), allowed)
    scores = DescriptionScores(snapshot, query.description, allowed, row_limit, nearest_rows)
    return ranking.create_combined_ranker(rank, measure, scores.distances), allowed, scores


def _resolve_like_query(
    snapshot: Snapshot, query: SearchQuery
) -> tuple[SearchQuery, NDArray[np.intp]]:
    """Return the query for the top viewport of the screen `query.like_id`, and its rows."""
    key = snapshot.get_key(query.like_id)
    rows, screen = snapshot.get_rows(key), snapshot.get_screen(key)
    if not len(rows):
        raise InvalidInput(
            f"the screen {query.like_id} has been replaced, so it cannot be the query"
        )
    viewport = snapshot.get_viewport(rows[0])
    _, _, right, bottom = region = _scale_region(viewport.region, screen)
    size = max(1, round(right)), max(1, round(bottom))
    layout = Layout(
        *size, viewport.layout.kinds, viewport.layout.scores, _scale_boxes(viewport, region)
    )
    embedding = Embedding(snapshot.index.vectors(rows[:1])[0], viewport.high_fidelity_probability)
    return replace(query, viewport=Viewport(layout, viewport.style), embedding=embedding), rows


def _compute_text_distances(
    snapshot: Snapshot, query_words: list[tokenizer.QueryWord]
) -> NDArray[np.float32]:
    """Return 1 minus each row's mean normalised weight of `query_words`, or 0 with no terms."""
    distances = np.full(len(snapshot.keys), bool(query_words), np.float32)
    for word in query_words:
        weights = snapshot.get_term_weights("words", word.token)
        if word.prefix:
            weights = np.maximum(weights, snapshot.get_term_weights("prefixes", word.prefix) // 2)
        distances -= weights * np.float32(1 / 255 / len(query_words))
    return distances.clip(0)


def _find_matching_lines(
    query_words: list[tokenizer.QueryWord], snapshot: Snapshot, key: int
) -> list[StoredTextLine]:
    """Greedily select lines that cover `query_words`, those with the most terms first."""
    if not query_words:
        return []
    candidates = []
    for line in snapshot.get_lines(key):
        tokens = tokenizer.tokenize_document(line.text)
        matched_words = {word for word in query_words if word.is_found_in(tokens)}
        exact_count = sum(word.token in tokens for word in matched_words)
        candidates.append(((-len(matched_words), -exact_count, len(tokens)), line, matched_words))
    lines, missing = [], set(query_words)
    for _, line, matched_words in sorted(candidates, key=itemgetter(0)):
        if missing & matched_words:
            lines.append(line)
            missing -= matched_words
    return lines


def _select_viewport_row(lines: list[StoredTextLine], snapshot: Snapshot, rows: list[int]) -> int:
    """Return the one of `rows` that is best centred on the first line, or else the top one."""
    if len(rows) == 1 or not lines:
        return int(rows[0])
    line_centre_y = sum(lines[0].row[3::2]) / 2
    return int(
        min(
            rows,
            key=lambda row: abs(sum(snapshot.get_viewport(row).region[1::2]) / 2 - line_centre_y),
        )
    )


def _build_hit(
    snapshot: Snapshot,
    ranked: ranking.RankedScreen,
    viewport: ViewportRecord,
    lines: list[StoredTextLine],
    matches: element_matching.IndexPairs,
    evidence: explanation.Evidence,
    query_rows: list[ElementRow],
) -> SearchHit:
    screen = snapshot.get_screen(ranked.key)
    region = _scale_region(viewport.region, screen)
    layout = replace(viewport.layout, boxes=_scale_boxes(viewport, region))
    hit_rows = layout.to_rows()
    return SearchHit(
        screen,
        ranked.distance,
        region,
        [line.scale_to_screen(screen) for line in lines],
        [(query_rows[query_index], hit_rows[hit_index]) for query_index, hit_index in matches],
        [snapshot.get_screen(key) for key in ranked.duplicates[: limits.MAX_DUPLICATES]],
        explanation.build_phrase_matches(evidence, screen, layout),
    )


def _scale_region(region: Region, screen: ScreenRecord) -> Region:
    left, top, right, bottom = region
    width, height = screen.width, screen.height
    return round(left * width), round(top * height), round(right * width), round(bottom * height)


def _scale_boxes(viewport: ViewportRecord, region: Region) -> NDArray[np.float32]:
    left, top, right, bottom = region
    boxes = viewport.layout.boxes * ((right - left, bottom - top) * 2) + (left, top) * 2
    return boxes.round(1).astype(np.float32)
