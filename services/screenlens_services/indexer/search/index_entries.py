"""Serializes a viewport with the index entries that each type of query needs."""

import json

import numpy as np

from screenlens_services.core.coarse_kinds import ITEM_KINDS
from screenlens_services.core.layout import Layout
from screenlens_services.core.viewports import Viewport
from screenlens_services.indexer.embedding.embedder import Embedding
from screenlens_services.indexer.search import constraints, duplicates, spatial_index
from screenlens_services.indexer.search.description.attributes import list_descriptive_attributes
from screenlens_services.indexer.storage import terms
from screenlens_services.indexer.storage.records import (
    STORED_FLOAT,
    StoredViewport,
    serialize_elements,
)

_MAX_MATCHED_ELEMENTS = 300


def select_matchable_elements(layout: Layout) -> Layout:
    """Return the confident elements, up to 300, that take part in element matching.

    They are ordered by score. List items and table cells are dropped first, so that a spreadsheet's
    cells cannot displace its controls.
    """
    layout = layout.select_confident()
    by_priority = np.lexsort((-layout.scores, np.isin(layout.kinds, ITEM_KINDS)))
    retained_indices = np.sort(by_priority[:_MAX_MATCHED_ELEMENTS])
    return layout.select_indices(retained_indices).select_top(_MAX_MATCHED_ELEMENTS)


def build_stored_viewport(
    viewport: Viewport, embedding: Embedding, purpose: str = ""
) -> StoredViewport:
    """Serialize a viewport's embedding, attributes, spatial entries and thumbnail.

    `purpose` is the result of `Embedder.predict_purpose`.
    """
    attributes = [
        *constraints.list_filter_attributes(viewport),
        *list_descriptive_attributes(viewport),
        *([f"purpose:{purpose}"] if purpose else []),
    ]
    elements = select_matchable_elements(viewport.layout)
    return StoredViewport(
        embedding.vector.astype(STORED_FLOAT).tobytes(),
        terms.pack_entries(dict.fromkeys(attributes, 1)),
        spatial_index.pack_entries(elements),
        viewport.style,
        embedding.high_fidelity_probability,
        json.dumps(viewport.appearance.region),
        serialize_elements(elements, 1, 1),
        duplicates.compress_thumbnail(viewport.appearance.thumbnail),
    )
