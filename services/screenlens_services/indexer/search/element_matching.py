"""Matches a query's elements to each hit's, and suggests elements to complete a partial query."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from screenlens_services.core.boxes import Boxes, compute_areas, compute_intersections
from screenlens_services.core.layout import Layout
from screenlens_services.indexer.search import element_similarity

# The elements of a full screen shift further than those that a user positions individually.
_FULL_SCREEN_MARGIN = 0.04
_HIT_BATCH_SIZE = 16
_MAX_SUGGESTION_HITS = 20
_MAX_SUGGESTIONS = 20
# Highest scores first. It bounds the cost, since all candidates are compared pairwise.
_MAX_CANDIDATES_PER_HIT = 60
_MIN_VOTE_FRACTION = 0.2
_SYSTEM_BAR_FRACTION = 0.06
_CONTAINER_KINDS = (
    *("container", "card", "list", "background_image", "toolbar", "drawer", "popup"),
    *("list_item", "table_cell", "window"),
)

IndexPairs = list[tuple[int, int]]


def match_elements(
    query: Layout, hits: Sequence[Layout], partial: bool, fit_to_content: bool
) -> list[IndexPairs]:
    """Match the query's elements one-to-one with each hit's, by kind and box.

    Args:
        query: The query's elements.
        hits: The elements of each hit's viewport.
        partial: Whether the query has only some of a screen's elements.
        fit_to_content: Whether to normalise boxes to the extent of the elements, for a query that
            may have margins, such as a sketch.

    Returns:
        For each hit, pairs of (query element index, hit element index), most similar first.
    """

    def get_boxes(layout: Layout) -> Boxes:
        return (
            _normalise_to_extent(layout.normalise_boxes())
            if fit_to_content
            else layout.normalise_boxes()
        )

    query_boxes = get_boxes(query)
    pairs: list[IndexPairs] = []
    for start in range(0, len(hits), _HIT_BATCH_SIZE):
        batch = hits[start : start + _HIT_BATCH_SIZE]
        hit_boxes = np.vstack([get_boxes(hit) for hit in batch])
        if partial:
            similarities = element_similarity.compute_box_similarity(query_boxes, hit_boxes)
        else:
            similarities = element_similarity.compute_padded_iou(
                query_boxes, hit_boxes, _FULL_SCREEN_MARGIN
            )
        similarities *= element_similarity.compute_kind_similarity(
            query.kinds, [kind for hit in batch for kind in hit.kinds]
        )
        ends = np.cumsum([len(hit.kinds) for hit in batch])
        pairs += map(_match_greedily, np.split(similarities, ends[:-1], axis=1))
    return pairs


def suggest_elements(query: Layout, hits: Sequence[Layout], pairs: Sequence[IndexPairs]) -> Layout:
    """Suggest elements to add to a partial query, by a vote of the hits that match it best.

    Args:
        query: The query's elements.
        hits: The elements of each hit, in fractions of its viewport.
        pairs: The output of `match_elements`.

    Returns:
        Elements in the query's coordinates. A score is the fraction of voters that have the
            element.
    """
    max_match_count = max(map(len, pairs), default=0)
    voters = [
        (hit, matches)
        for hit, matches in zip(hits, pairs, strict=True)
        if len(matches) == max_match_count
    ]
    voters = voters[:_MAX_SUGGESTION_HITS]
    rows = []
    voter_indices: list[int] = []
    for voter_index, (hit, matches) in enumerate(voters):
        unpaired = np.ones(len(hit.kinds), np.bool_)
        unpaired[[hit_index for _, hit_index in matches]] = False
        candidate_rows = hit.select(
            unpaired & _mask_unobstructed(hit, query, hit.select(~unpaired))
        ).to_rows()
        rows += candidate_rows[:_MAX_CANDIDATES_PER_HIT]
        voter_indices += [voter_index] * (len(rows) - len(voter_indices))
    candidates = Layout.from_rows(1, 1, rows)
    is_equivalent = (
        element_similarity.compute_box_similarity(candidates.boxes, candidates.boxes)
        >= element_similarity.MIN_SIMILARITY
    )
    is_equivalent &= (
        element_similarity.compute_kind_similarity(candidates.kinds, candidates.kinds) > 0
    )
    voter_mask = np.equal.outer(voter_indices, np.arange(len(voters)))
    vote_fractions = (is_equivalent @ voter_mask).sum(axis=1) / max(voter_mask.shape[1], 1)
    areas, is_leaf = compute_areas(candidates.boxes), ~np.isin(candidates.kinds, _CONTAINER_KINDS)
    overlaps = compute_intersections(candidates.boxes, candidates.boxes) > 0.3 * np.minimum.outer(
        areas, areas
    )
    conflicts = is_equivalent | (overlaps & np.equal.outer(is_leaf, is_leaf))
    selected = np.zeros(len(rows), np.bool_)
    for row in np.argsort(-vote_fractions, kind="stable"):
        selected[row] = (
            vote_fractions[row] >= _MIN_VOTE_FRACTION and not (conflicts[row] & selected).any()
        )
    boxes = candidates.boxes * np.array((query.width, query.height) * 2, np.float32)
    suggestions = Layout(
        query.width, query.height, candidates.kinds, vote_fractions.astype(np.float32), boxes
    )
    return suggestions.select(selected).select_top(_MAX_SUGGESTIONS)


def _mask_unobstructed(hit: Layout, query: Layout, paired: Layout) -> NDArray[np.bool_]:
    """Mask the elements outside the system bars, the query's elements and their matches.

    This also excludes the caption inside a matched control.
    """
    occupied_layouts = [replace(query, boxes=query.normalise_boxes()), paired]
    boxes = np.vstack(
        [layout.boxes[~np.isin(layout.kinds, _CONTAINER_KINDS)] for layout in occupied_layouts]
    )
    covered: NDArray[np.bool_] = compute_intersections(hit.boxes, boxes).max(
        axis=1, initial=0
    ) > 0.3 * compute_areas(hit.boxes)
    in_system_bar = (hit.boxes[:, 3] < _SYSTEM_BAR_FRACTION) | (
        hit.boxes[:, 1] > 1 - _SYSTEM_BAR_FRACTION
    )
    covered |= in_system_bar | np.isin(hit.kinds, ["status_bar"])
    return ~covered


def _match_greedily(similarities: NDArray[np.float32]) -> IndexPairs:
    query_indices, hit_indices = np.nonzero(similarities >= element_similarity.MIN_SIMILARITY)
    order = np.argsort(-similarities[query_indices, hit_indices], kind="stable")
    matches: dict[int, int] = {}
    matched_hit_indices = set()
    for query_index, hit_index in zip(
        query_indices[order].tolist(), hit_indices[order].tolist(), strict=True
    ):
        if query_index not in matches and hit_index not in matched_hit_indices:
            matches[query_index] = hit_index
            matched_hit_indices.add(hit_index)
    return list(matches.items())


def _normalise_to_extent(boxes: Boxes) -> Boxes:
    """Rescale `boxes` to their joint bounding box, which spans at least 0.35 to 0.65."""
    low, high = boxes[:, :2].min(axis=0, initial=0.35), boxes[:, 2:].max(axis=0, initial=0.65)
    normalised: Boxes = (boxes - np.tile(low, 2)) / np.tile(high - low, 2)
    return normalised
