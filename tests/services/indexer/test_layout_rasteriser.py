"""The colours that `LayoutRasteriser` gives to element kinds."""

import numpy as np
import pytest

from screenlens_services.core.layout import Layout
from screenlens_services.indexer.embedding.layout_rasteriser import LayoutRasteriser

RASTERISER = LayoutRasteriser({"text": (1, 2, 3), "image": (4, 5, 6), "video": (7, 8, 9)})


@pytest.mark.parametrize(
    ("kind", "colours", "present"),
    [
        ("text", [[1, 2, 3, 255]], [1, 0, 0]),
        ("heading", [[1, 2, 3, 255]], [1, 0, 0]),
        ("video", [[7, 8, 9, 255]], [0, 0, 1]),
        ("radio_button", [], [0, 0, 0]),
        ("unheard_of", [], [0, 0, 0]),
    ],
)
def test_kind_missing_from_the_palette_uses_its_parent_colour(kind, colours, present):
    layout = Layout.from_rows(9, 9, [(kind, 1, 0, 0, 4, 4)])
    assert RASTERISER.build_patches(layout)[1].tolist() == colours
    assert np.array_equal(RASTERISER.compute_kind_presence(layout), present)
