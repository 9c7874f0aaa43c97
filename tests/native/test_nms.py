import numpy as np
import pytest

import screenlens_native as native
from tests.native import cases, references


@pytest.mark.parametrize("count", [0, 1, 2, 15, 16, 17, 64, 300])
@pytest.mark.parametrize("max_iou", [0, 0.5, 1])
def test_kept_boxes_match_reference(instruction_set, count, max_iou):
    for seed in range(3):
        boxes, scores, kinds = cases.make_clustered_boxes(seed, count, ties=seed > 0)
        expected = references.nms(boxes, scores, kinds, max_iou)
        assert native.nms(boxes, scores, kinds, max_iou).tolist() == expected


@pytest.mark.parametrize(("cell_count", "kind_count"), [(0, 3), (1, 1), (37, 5), (260, 19)])
def test_decoded_boxes_match_reference(instruction_set, cell_count, kind_count):
    inputs = cases.make_predictions(cell_count, cell_count, kind_count)
    detections = references.decode(*inputs, min_score=1.0)
    columns = [[row[column] for row in detections] for column in range(3)]
    kept = references.nms(*columns, 0.4)
    for actual, column in zip(native.decode_and_nms(*inputs, 1.0, 0.4), columns, strict=True):
        assert actual.tolist() == [column[index] for index in kept]


@pytest.mark.parametrize(
    ("second_box", "scores", "kinds", "expected"),
    [
        ([0, 0, 10, 10], [1, 2], [0, 0], [1]),
        ([0, 0, 10, 10], [1, 2], [0, -7], [1, 0]),
        ([0, 0, 10, 10], [-0.0, 0.0], [0, 0], [0]),
        ([0, 0, 10, 5], [2, 1], [0, 0], [0, 1]),
    ],
    ids=["same kind", "other kind", "tie", "overlap exactly at the limit"],
)
def test_two_boxes(second_box, scores, kinds, expected):
    assert native.nms([[0, 0, 10, 10], second_box], scores, kinds, 0.5).tolist() == expected


def test_candidates_are_truncated_to_max_nms_boxes():
    count = 40_000
    cells = np.column_stack([np.arange(count) * 100, np.zeros(count), np.full(count, 8)])
    scores = np.arange(count, dtype=np.float32)[:, None]
    _, kept, _ = native.decode_and_nms(cells, scores, np.ones((count, 4)), -np.inf, 0.5)
    assert kept.tolist() == list(range(count - 1, count - 1 - 32_768, -1))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"boxes": np.zeros((2, 3))}, r"boxes must have the shape \(n, 4\)"),
        ({"scores": [1]}, r"scores must have the shape \(2\)"),
        ({"scores": [1, np.nan]}, "scores must be finite"),
        ({"boxes": np.full((2, 4), np.inf)}, "boxes must be finite"),
        ({"max_iou": np.nan}, "max_iou"),
        ({"device": "tpu"}, "device"),
    ],
)
def test_invalid_arguments_are_rejected(overrides, message):
    valid_arguments = {"boxes": np.zeros((2, 4)), "scores": [1, 2], "kinds": [0, 0], "max_iou": 0.5}
    with pytest.raises(ValueError, match=message):
        native.nms(**valid_arguments | overrides)


@pytest.mark.skipif(bool(native.gpu_names()), reason="there is a GPU")
def test_cuda_without_gpu_raises_device_error():
    with pytest.raises(native.DeviceError, match=r"GPU|CUDA"):
        native.nms(*cases.make_clustered_boxes(0, 4), 0.5, device="cuda")
