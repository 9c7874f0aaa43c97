"""Models and metrics that read coarse kinds give the same result for their fine kinds."""

import numpy as np
import pytest

from screenlens import InvalidInput
from screenlens_services.core.layout import Layout
from screenlens_services.core.viewports import Viewport
from screenlens_services.indexer.embedding.preprocess import build_inputs
from screenlens_services.indexer.search.constraints import SearchConstraints
from screenlens_services.indexer.search.index_entries import select_matchable_elements
from screenlens_services.perception.metrics.elements import compute_element_metrics


def build_layout(*kinds):
    rows = [(kind, 0.9 - index / 1000, index, 0, index + 9, 9) for index, kind in enumerate(kinds)]
    return Layout.from_rows(500, 200, rows)


def test_embedder_inputs_and_element_metrics_use_coarse_kinds():
    fine = build_layout("tab", "chip", "map", "window", "gauge", "table_cell", "list_item")
    coarse = build_layout("button", "button", "image", "container", "gauge")
    inputs = (build_inputs(Viewport(layout, "web"), False) for layout in (fine, coarse))
    for actual, expected in zip(*inputs, strict=True):
        np.testing.assert_array_equal(actual, expected)
    assert compute_element_metrics(fine) == compute_element_metrics(coarse)


def test_table_cells_do_not_displace_controls_from_element_matching():
    kinds = select_matchable_elements(build_layout(*["table_cell"] * 400, "button")).kinds
    assert kinds == (*["table_cell"] * 299, "button")


def test_fine_kind_without_its_parent_is_a_contradiction():
    with pytest.raises(InvalidInput, match="with and without 'button'"):
        SearchConstraints(kinds=("chip",), without_kinds=("button",))
