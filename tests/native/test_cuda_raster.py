"""Compares the CUDA kernel with the CPU kernel, on a GPU or with `make cuda-on-host`."""

import numpy as np
import pytest

import screenlens_native as native
from tests.native import cases
from tests.native.gpu_memory import STREAM, DeviceArray, mark_large, needs_cuda

pytestmark = needs_cuda


@pytest.mark.parametrize(
    ("count", "side"), [(0, 8), (3, 1), (25, 128), (257, 33), (600, 37), mark_large(32_768, 1024)]
)
def test_pixels_match_cpu(count, side):
    inputs = (*cases.make_coloured_boxes(count, count), side)
    assert np.array_equal(native.rasterise(*inputs, "cuda"), native.rasterise(*inputs))


@pytest.mark.parametrize(("counts", "side"), [([9, 0, 40, 1], 45), mark_large(range(40), 256)])
def test_batched_layouts_are_rasterised_independently(counts, side):
    layouts = [cases.make_coloured_boxes(seed, 40) for seed in range(len(counts))]
    inputs = [
        *(DeviceArray(np.stack(arrays)) for arrays in zip(*layouts, strict=True)),
        DeviceArray(np.int32(counts)),
    ]
    images = DeviceArray.create_poisoned("u1", len(counts), side, side, 4)
    native.gpu_rasterise(*inputs, images, STREAM)
    for image, (boxes, colours), count in zip(images.to_numpy(), layouts, counts, strict=True):
        assert np.array_equal(image, native.rasterise(boxes[:count], colours[:count], side))


def test_pixel_boxes_are_coloured_by_kind_and_invalid_values_are_skipped():
    boxes, palette = (
        cases.make_coloured_boxes(1, 30)[0] * np.float32((360, 640) * 2),
        cases.make_coloured_boxes(2, 5)[1],
    )
    kinds = np.arange(30, dtype=np.int32) % 7 - 1
    boxes[3] = np.nan
    inputs = [*map(DeviceArray, (boxes[None], palette, np.int32([99])))]
    images, on_gpu = DeviceArray.create_poisoned("u1", 1, 40, 40, 4), DeviceArray(kinds[None])
    native.gpu_rasterise(*inputs, images, STREAM, on_gpu, (360, 640))
    visible = (kinds >= 0) & (kinds < 5) & (np.arange(30) != 3)
    fractions = boxes[visible] / np.float32((360, 640) * 2)
    assert np.array_equal(
        images.to_numpy()[0], native.rasterise(fractions, palette[kinds[visible]], 40)
    )
