"""Reads the PNG variant that Xcode writes into iOS app bundles, marked by a `CgBI` chunk.

It differs from PNG in three ways: its deflate stream has no zlib header or checksum, its channel
order is BGR(A), and its colours are premultiplied by alpha.
"""

import io
import struct
import zlib

from PIL import Image, ImageFile

from screenlens.common.errors import InvalidInput
from screenlens_services.imaging.fast_decode import PNG_SIGNATURE

_ZLIB_HEADER = b"\x78\x9c"
_ZLIB_HEADER_CHUNK = struct.pack(
    ">I4s2sI", len(_ZLIB_HEADER), b"IDAT", _ZLIB_HEADER, zlib.crc32(b"IDAT" + _ZLIB_HEADER)
)
_CHUNK_HEADER_SIZE = 8
_RAW_MODES = {"RGB": "BGR", "RGBA": "BGRa"}


def is_cgbi(data: bytes) -> bool:
    """Return whether `data` is a PNG whose first chunk is `CgBI`."""
    return data.startswith(PNG_SIGNATURE) and data[12:16] == b"CgBI"


def load_cgbi(header: ImageFile.ImageFile, data: bytes) -> ImageFile.ImageFile:
    """Decode `data` to RGB or straight RGBA. `header` is Pillow's unloaded image of `data`."""
    idat_offset = header.tile[0].offset - _CHUNK_HEADER_SIZE
    # Pillow stops after the last row, so it never looks for the checksum.
    image = Image.open(
        io.BytesIO(data[:idat_offset] + _ZLIB_HEADER_CHUNK + data[idat_offset:]), formats=["PNG"]
    )
    (tile,) = image.tile
    if tile.args not in _RAW_MODES:
        raise InvalidInput(f"an Xcode (CgBI) PNG must be 8-bit RGB or RGBA, not {tile.args}")
    image.tile = [tile._replace(args=_RAW_MODES[str(tile.args)])]
    image.load()
    return image
