"""An inverted index of element boxes, which finds the viewports that match a partial query."""

import zlib

import numpy as np
from numpy.typing import NDArray

from screenlens.common.kinds import COARSE_KINDS
from screenlens_services.core.layout import Layout
from screenlens_services.indexer.search import element_similarity
from screenlens_services.indexer.storage.base import Snapshot
from screenlens_services.indexer.storage.inverted_index import SPATIAL_ENTRY_FORMAT

# A key is a kind id, then the horizontal band of the viewport that contains the box's centre.
# Libraries store these keys, so the order of `COARSE_KINDS` must not change.
_KIND_ID_COUNT, _BAND_COUNT = 2048, 32
_BUILTIN_KIND_IDS = {kind: number for number, kind in enumerate(COARSE_KINDS)}
_QUANTISATION_LEVELS = 255
_SEARCH_RADIUS = element_similarity.MAX_CENTRE_DISTANCE + 1 / _QUANTISATION_LEVELS


def pack_entries(layout: Layout) -> bytes:
    """Serialize one index entry per element. Its payload is the box, quantised to four bytes."""
    boxes = layout.normalise_boxes()
    bands = _to_band_indices((boxes[:, 1] + boxes[:, 3]) / 2)
    kinds = np.array([_get_kind_id(kind) for kind in layout.kinds], np.intp)
    quantised_boxes = np.ascontiguousarray((boxes * _QUANTISATION_LEVELS).round(), np.uint8)
    payloads = quantised_boxes.view("<u4")[:, 0]
    return SPATIAL_ENTRY_FORMAT.pack(kinds * _BAND_COUNT + bands, payloads)


def compute_distances(snapshot: Snapshot, query: Layout) -> NDArray[np.float32]:
    """Return each row's distance from the partial `query`, from 0 to 1 (no element matches).

    A row that matches more elements always ranks above one that matches fewer more closely.
    """
    count, index = len(query.kinds), snapshot.get_spatial_index()
    total_scores = np.zeros(snapshot.slots.max(initial=0) + 2, np.float32)
    for kind, box in zip(query.kinds, query.normalise_boxes(), strict=True):
        best_similarities = np.zeros_like(total_scores)
        centre = (box[:2] + box[2:]) / 2
        bands = _to_band_indices(centre[1] + _SEARCH_RADIUS * np.array([-1, 1]))
        for related_kind in element_similarity.get_related_kinds(kind):
            for slots, payloads in index.find(
                *(_get_kind_id(related_kind) * _BAND_COUNT + bands).tolist()
            ):
                levels = payloads.view(np.uint8).reshape(-1, 4)
                x_centres = (levels[:, 0] + levels[:, 2].astype(np.float32)) / (
                    2 * _QUANTISATION_LEVELS
                )
                near = np.flatnonzero(np.abs(x_centres - centre[0]) < _SEARCH_RADIUS)
                boxes = levels.take(near, axis=0) * np.float32(1 / _QUANTISATION_LEVELS)
                similarities = (
                    element_similarity.get_kind_weight(kind, related_kind)
                    * element_similarity.compute_box_similarity(box[None], boxes)[0]
                )
                is_match = similarities >= element_similarity.MIN_SIMILARITY
                np.maximum.at(
                    best_similarities,
                    slots[near[is_match]].clip(max=len(best_similarities) - 1),
                    similarities[is_match],
                )
        matched_slots = np.flatnonzero(best_similarities)
        total_scores[matched_slots] += 1 - (1 - best_similarities[matched_slots]) ** 3 / count
    distances: NDArray[np.float32] = (1 - total_scores.take(snapshot.slots) / count).clip(0)
    return distances


def _to_band_indices(y_centres: NDArray[np.floating]) -> NDArray[np.intp]:
    return (y_centres * _BAND_COUNT).clip(0, _BAND_COUNT - 1).astype(np.intp)


def _get_kind_id(kind: str) -> int:
    if kind in _BUILTIN_KIND_IDS:
        return _BUILTIN_KIND_IDS[kind]
    return len(_BUILTIN_KIND_IDS) + zlib.crc32(kind.encode()) % (
        _KIND_ID_COUNT - len(_BUILTIN_KIND_IDS)
    )
