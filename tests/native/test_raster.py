import numpy as np
import pytest

import screenlens_native as native
from tests.native import cases, references


@pytest.mark.parametrize(("count", "side"), [(0, 8), (1, 1), (5, 17), (30, 33), (12, 70)])
def test_pixels_match_the_reference(instruction_set, count, side):
    for seed in range(3):
        boxes, colours = cases.make_coloured_boxes(seed, count)
        expected = references.rasterise(boxes, colours, side)
        assert native.rasterise(boxes, colours, side).tolist() == expected


def test_nested_box_is_visible_and_alpha_marks_covered_pixels():
    boxes = [[0.25, 0.25, 0.26, 0.26], [0, 0, 0.75, 0.75]]
    image = native.rasterise(boxes, [[9, 8, 7, 255], [1, 2, 3, 255]], 4)
    assert [image[n, n].tolist() for n in range(4)] == [
        [1, 2, 3, 255],
        [9, 8, 7, 255],
        [1, 2, 3, 255],
        [0, 0, 0, 0],
    ]


@pytest.mark.parametrize(
    ("box", "side", "message"),
    [(np.nan, 8, "finite"), (0, 0, "side"), (0, -1, "side"), (0, 10**6, "side")],
)
def test_invalid_arguments_are_rejected(box, side, message):
    with pytest.raises(ValueError, match=message):
        native.rasterise([[box] * 4], [[0] * 4], side)
