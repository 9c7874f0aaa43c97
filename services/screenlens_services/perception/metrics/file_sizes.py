"""Compressed sizes of an image's pixels, with fixed encoders, independent of its source file."""

import deflate
import numpy as np
import simplejpeg

from screenlens_services.imaging.pixels import Pixels

_PNG_CHUNK_BYTES = 57
_PNG_LEVEL = 2
_SUB_FILTER = 1
_MAX_JPEG_SIDE = 65_488
"""The format's maximum side, in whole blocks. A larger image is encoded as several tiles."""


def measure_png_size(pixels: Pixels) -> int:
    """Return the size in bytes of an RGB image as a PNG, with the Sub filter and libdeflate."""
    rows = pixels.reshape(len(pixels), -1)
    filtered = np.empty((len(rows), 1 + rows.shape[1]), np.uint8)
    filtered[:, 0], filtered[:, 1:4] = _SUB_FILTER, rows[:, :3]
    np.subtract(rows[:, 3:], rows[:, :-3], out=filtered[:, 4:])
    return _PNG_CHUNK_BYTES + len(deflate.zlib_compress(filtered.data.cast("B"), _PNG_LEVEL))


def measure_jpeg_size(pixels: Pixels, quality: int) -> int:
    """Return the size in bytes of an RGB image as a 4:2:0 JPEG of `quality` (1 to 100)."""
    tiles = (
        np.ascontiguousarray(pixels[top : top + _MAX_JPEG_SIDE, left : left + _MAX_JPEG_SIDE])
        for top in range(0, pixels.shape[0], _MAX_JPEG_SIDE)
        for left in range(0, pixels.shape[1], _MAX_JPEG_SIDE)
    )
    return sum(
        len(simplejpeg.encode_jpeg(tile, quality, colorsubsampling="420", fastdct=False))
        for tile in tiles
    )
