import numpy as np
import pytest

import screenlens_native as native
from tests.native import references


def filter_rows(pixels, filter_types):
    rows = pixels.reshape(len(pixels), -1).tolist()
    previous_rows = [[0] * len(rows[0]), *rows[:-1]]
    lines = zip(filter_types, rows, previous_rows, strict=True)
    encoded = [references.filter_png_row(*line, pixels.shape[2]) for line in lines]
    return np.array(encoded, np.uint8).ravel()


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("width", [1, 2, 21, 67, 130])
@pytest.mark.parametrize("colour_count", [2, 5, 1000])
def test_every_filter_type_is_reversed(instruction_set, channels, width, colour_count):
    rng = np.random.default_rng([width, colour_count])
    colours = rng.integers(256 if colour_count != 5 else 4, size=(colour_count, channels))
    colours[:, 3:] = 255
    pixels = colours[rng.integers(colour_count, size=(15, width))]
    data = filter_rows(pixels, rng.permutation(15) % 5)
    assert np.array_equal(native.unfilter_png(data, width, 15, channels), pixels[..., :3])


@pytest.mark.parametrize("x", [0, 40, 69])
def test_translucent_pixel_returns_none(instruction_set, x):
    pixels = np.full((2, 70, 4), 255)
    pixels[1, x, 3] = 254
    assert native.unfilter_png(filter_rows(pixels, [0, 0]), 70, 2, 4) is None


@pytest.mark.parametrize(
    ("data", "channels", "message"),
    [([0, 1, 2], 3, "size"), ([5, 1, 2, 3], 3, "filter type"), ([0, 1], 1, "channels must")],
)
def test_invalid_data_is_rejected(data, channels, message):
    with pytest.raises(ValueError, match=message):
        native.unfilter_png(data, 1, 1, channels)
