"""Compares the CUDA kernel with OpenCV, on a GPU or with `make cuda-on-host`."""

import cv2
import numpy as np
import pytest

import screenlens_native as native
from tests.native.gpu_memory import STREAM, DeviceArray, needs_cuda

pytestmark = needs_cuda
_RANDOM_SIZES = np.random.default_rng(0).integers(1, 200, (12, 2, 2)).tolist()
_EDGE_CASE_SIZES = [
    ((1, 1), (32, 32)),
    ((9, 7), (1, 1)),
    ((64, 50), (32, 25)),
    ((63, 50), (32, 50)),
]
_SCREEN_SIZES = [((1080, 1920), (540, 960)), ((540, 960), (384, 672)), ((360, 640), (384, 672))]


@pytest.mark.parametrize(("size", "new_size"), _RANDOM_SIZES + _EDGE_CASE_SIZES + _SCREEN_SIZES)
def test_output_matches_opencv(size, new_size):
    image = np.random.default_rng(size).integers(256, size=(*size[::-1], 3), dtype=np.uint8)
    on_gpu, resized = DeviceArray(image), DeviceArray.create_poisoned("u1", *new_size[::-1], 3)
    native.gpu_resize(on_gpu, resized, STREAM)
    assert np.array_equal(resized.to_numpy(), cv2.resize(image, new_size))


def test_empty_image_is_rejected():
    with pytest.raises(ValueError, match="the number of pixels must be from 1"):
        native.gpu_resize(
            DeviceArray.create_poisoned("u1", 0, 4, 3),
            DeviceArray.create_poisoned("u1", 2, 2, 3),
            STREAM,
        )
