"""Compares the CUDA kernel with the CPU kernel, on a GPU or with `make cuda-on-host`."""

import numpy as np
import pytest

import screenlens_native as native
from tests.native import cases
from tests.native.gpu_memory import POISON_BYTE, STREAM, DeviceArray, mark_large, needs_cuda

pytestmark = needs_cuda


def run_gpu_decode_and_nms(cells, scores, offsets, min_score, max_iou, capacity):
    batch_size = len(scores)
    outputs = [
        DeviceArray.create_poisoned("f4", batch_size, capacity, 4),
        DeviceArray.create_poisoned("f4", batch_size, capacity),
    ]
    outputs.append(DeviceArray.create_poisoned("i4", batch_size, capacity))
    counts, inputs = (
        DeviceArray.create_poisoned("i4", batch_size),
        [*map(DeviceArray, (cells, scores, offsets))],
    )
    native.gpu_decode_and_nms(*inputs, min_score, max_iou, *outputs, counts, STREAM)
    outputs = [output.to_numpy() for output in outputs]
    for image_index, count in enumerate(counts.to_numpy()):
        assert all(
            (output[image_index, count:].view(np.uint8) == POISON_BYTE).all() for output in outputs
        )
        yield [output[image_index, :count] for output in outputs]


@pytest.mark.parametrize(
    "count", [0, 1, 33, 255, 256, 257, 1100, mark_large(10_000), mark_large(32_768)]
)
@pytest.mark.parametrize("ties", [False, True])
def test_kept_boxes_match_cpu(count, ties):
    inputs = cases.make_clustered_boxes(count, count, ties=ties)
    assert np.array_equal(native.nms(*inputs, 0.5, "cuda"), native.nms(*inputs, 0.5))


@pytest.mark.parametrize("count", [260, mark_large(20_000)])
@pytest.mark.parametrize("isolated_count", [0, 1])
def test_overlap_chain_keeps_alternate_boxes(count, isolated_count):
    """With one isolated box, each tile's last kept box suppresses the next tile's first box."""
    lefts = np.arange(count, dtype=np.float32)[:, None]
    lefts[:isolated_count] = -9
    boxes, scores = lefts * (1, 0, 1, 0) + (0, 0, 4, 1), -lefts[:, 0]
    kept = native.nms(boxes, scores, np.zeros(count), 0.5, "cuda")
    assert kept.tolist() == [*range(isolated_count), *range(isolated_count, count, 2)]


@pytest.mark.parametrize("max_iou", [0, 1])
def test_iou_equal_to_max_iou_does_not_suppress(max_iou):
    boxes = [[0, 0, 2, 2], [0, 0, 2, 2], [2, 0, 4, 2]]
    kept = native.nms(boxes, [3, 2, 1], [0, 0, 0], max_iou, "cuda")
    assert kept.tolist() == [[0, 2], [0, 1, 2]][max_iou]


@pytest.mark.parametrize("capacity", [0, 7, 400])
def test_gpu_nms_truncates_to_output_capacity(capacity):
    inputs = cases.make_clustered_boxes(5, 400)
    on_gpu, kept, count = (
        [*map(DeviceArray, inputs)],
        DeviceArray.create_poisoned("i4", capacity),
        DeviceArray.create_poisoned("i4", 1),
    )
    native.gpu_nms(*on_gpu, 0.5, kept, count, STREAM)
    expected = native.nms(*inputs, 0.5)[:capacity].tolist()
    assert count.to_numpy().tolist() == [len(expected)]
    assert kept.to_numpy()[: len(expected)].tolist() == expected


@pytest.mark.parametrize(
    ("cell_count", "min_score"),
    [(0, 0), (5, 99), (7, -9), (150, 1), mark_large(5000, 1), mark_large(5000, -9)],
)
def test_decoded_boxes_match_cpu(cell_count, min_score):
    inputs = (*cases.make_predictions(1, cell_count, 19), min_score, 0.4)
    on_gpu, on_cpu = native.decode_and_nms(*inputs, "cuda"), native.decode_and_nms(*inputs)
    assert all(map(np.array_equal, on_gpu, on_cpu))


def test_candidates_are_truncated_to_max_nms_boxes():
    limit, rng = native.MAX_NMS_BOXES, np.random.default_rng(3)
    scores = rng.normal(size=(limit + 700, 1)).round(2).astype(np.float32)
    cells, offsets = np.ones((len(scores), 3), np.float32), np.ones((len(scores), 4), np.float32)
    # All boxes coincide except three on each side of the cutoff, which are kept if not truncated.
    boundary_indices = np.argsort(-scores[:, 0], kind="stable")[limit - 3 : limit + 3]
    cells[boundary_indices, 0] = np.arange(1, 7) * 100
    boxes, _, _ = native.decode_and_nms(cells, scores, offsets, -9, 0.4, "cuda")
    assert boxes[:, 0].tolist() == [-1, 98, 198, 298]


@pytest.mark.parametrize(
    ("batch_size", "cell_count", "capacity"),
    [(3, 90, 400), (2, 40, 5), mark_large(64, 5292, 32_768)],
)
def test_batched_images_are_suppressed_independently(batch_size, cell_count, capacity):
    predictions = [cases.make_predictions(seed, cell_count, 19) for seed in range(batch_size)]
    cells, (_, scores, offsets) = predictions[0][0], map(np.stack, zip(*predictions, strict=True))
    scores[1] = -5
    for image_index, detections in enumerate(
        run_gpu_decode_and_nms(cells, scores, offsets, 0.8, 0.4, capacity)
    ):
        expected = native.decode_and_nms(cells, scores[image_index], offsets[image_index], 0.8, 0.4)
        assert all(
            np.array_equal(a, b[:capacity]) for a, b in zip(detections, expected, strict=True)
        )


def test_non_finite_predictions_do_not_crash():
    cells, scores, offsets = cases.make_predictions(2, 30, 5)
    scores[::3], scores[1::7], offsets[::2] = np.nan, np.inf, np.nan
    ((_, kept_scores, _),) = run_gpu_decode_and_nms(cells, scores[None], offsets[None], 0, 0.4, 150)
    assert kept_scores[0] == np.inf
    assert (kept_scores > 0).all()


@pytest.mark.parametrize(
    ("corrupt", "error", "message"),
    [
        (lambda scores: scores, TypeError, "scores must be an array on the GPU"),
        (lambda scores: DeviceArray(scores[1:]), ValueError, r"scores must have the shape \(9\)"),
        (lambda scores: DeviceArray(scores.astype("f2")), ValueError, "scores must be .* float32"),
    ],
)
def test_invalid_array_is_rejected(corrupt, error, message):
    boxes, scores, kinds = cases.make_clustered_boxes(0, 9)
    outputs = DeviceArray.create_poisoned("i4", 9), DeviceArray.create_poisoned("i4", 1)
    with pytest.raises(error, match=message):
        native.gpu_nms(
            DeviceArray(boxes), corrupt(scores), DeviceArray(kinds), 0.5, *outputs, STREAM
        )
