"""The mapping of the fine kinds onto `COARSE_KINDS`.

The embedder, the tree network and the ratings model read coarse kinds, so one set of their
weights serves with any detector.
"""

from dataclasses import replace

import numpy as np

from screenlens.common.kinds import FINE_KINDS
from screenlens_services.core.kinds import PARENT_KINDS
from screenlens_services.core.layout import Layout

FINE_PARENT_KINDS = {kind: PARENT_KINDS[kind] for kind in FINE_KINDS if kind in PARENT_KINDS}
"""A search for one of these parents also matches its fine kinds."""
ITEM_KINDS = ("list_item", "table_cell")
"""Subdivisions of a list or a table. The coarse vocabulary has no element for them."""


def to_coarse_kind(kind: str) -> str:
    """Return the coarse kind that covers `kind`. A coarse or user-defined kind is unchanged."""
    return FINE_PARENT_KINDS.get(kind, "container") if kind in FINE_KINDS else kind


def to_coarse_layout(layout: Layout) -> Layout:
    """Return `layout` with coarse kinds, and without the elements of `ITEM_KINDS`."""
    layout = layout.select(np.array([kind not in ITEM_KINDS for kind in layout.kinds], bool))
    return replace(layout, kinds=tuple(map(to_coarse_kind, layout.kinds)))
