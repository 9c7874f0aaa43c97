"""Fast paths for the formats of most screenshots: colour JPEGs and opaque 8-bit PNGs.

JPEGs use libjpeg-turbo, and PNGs use libdeflate with a native unfilter. The pixels are identical
to Pillow's. Unusual or corrupt files are left to Pillow.
"""

import struct

import deflate
import numpy as np
import simplejpeg
from PIL import Image

from screenlens_native import unfilter_png
from screenlens_services.imaging.pixels import Pixels

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_BIT_DEPTH_OFFSET = 24


def try_fast_decode(header: Image.Image, data: bytes) -> Pixels | None:
    """Decode `data` if a fast path applies, otherwise return None.

    Args:
        header: The result of `Image.open` on `data`, not yet loaded.
        data: The file's bytes.

    Raises:
        EOFError: A PNG has too few rows.
    """
    if header.mode not in ("RGB", "RGBA") or "transparency" in header.info:
        return None
    try:
        if header.format == "JPEG":
            pixels: Pixels = simplejpeg.decode_jpeg(data, strict=True)
            return pixels
        if (
            header.format == "PNG"
            and data[_BIT_DEPTH_OFFSET] == 8
            and not header.info.get("interlace")
        ):
            return _decode_png(data, header.width, header.height, len(header.mode))
    except (ValueError, struct.error, deflate.DeflateError):
        pass
    return None


def _decode_png(data: bytes, width: int, height: int, channels: int) -> Pixels | None:
    idat_chunks, offset = [], len(PNG_SIGNATURE)
    while True:
        length, chunk_type = struct.unpack_from(">I4s", data, offset)
        if chunk_type == b"IDAT":
            idat_chunks.append(memoryview(data)[offset + 8 : offset + 8 + length])
        elif chunk_type == b"IEND":
            break
        elif idat_chunks:
            return None  # A chunk after the pixel data may set an EXIF orientation.
        offset += length + 12
    size = height * (1 + width * channels)
    filtered = deflate.zlib_decompress(b"".join(idat_chunks), size)
    if len(filtered) < size:
        raise EOFError("rows are missing")  # Pillow would fill them with black.
    return unfilter_png(np.frombuffer(filtered, np.uint8), width, height, channels)
