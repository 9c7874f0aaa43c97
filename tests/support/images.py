"""Build image files in the forms that other programs write."""

import base64
import io
import struct
import zlib

import numpy as np
from PIL import Image

# The HEIF decoder cannot encode. This is 64 x 32 pixels, red on the left and blue on the right,
# with an alpha of 0 throughout and an orientation of 90 degrees clockwise.
HEIC_FILE = base64.b64decode(
    "AAAAHGZ0eXBoZWljAAAAAG1pZjFoZWljbWlhZgAAAqttZXRhAAAAAAAAACFoZGxyAAAAAAAAAABwaWN0AAAAAAAAAAAA"
    "AAAAAAAAAEZpbG9jAAAAAERAAAMAAQAAAAACzwABAAAAAAAAAIcAAgAAAAADVgABAAAAAAAAABQAAwAAAAADagABAAAA"
    "AAAAACQAAABNaWluZgAAAAAAAwAAABVpbmZlAgAAAAABAABodmMxAAAAABVpbmZlAgAAAAACAABodmMxAAAAABVpbmZl"
    "AgAAAQADAABFeGlmAAAAAA5waXRtAAAAAAABAAABtWlwcnAAAAGLaXBjbwAAAHZodmNDAQNwAAAAkAAAAAAAHvAA/P34"
    "+AAADwNgAAEAGEABDAH//wNwAAADAJAAAAMAAAMAHroCQGEAAQAqQgEBA3AAAAMAkAAAAwAAAwAeoCCBBZbq5Ka5uAho"
    "MCAAAAMDIAAAAwAhYgABAAZEAcFzwIkAAAATY29scm5jbHgAAQANAAaAAAAAFGlzcGUAAAAAAAAAQAAAAEAAAAAoY2xh"
    "cAAAAEAAAAABAAAAIAAAAAEAAAAAAAAAAv///+AAAAACAAAAEHBpeGkAAAAAAwgICAAAAAlpcm90AwAAAHBodmNDAQQI"
    "AAAAn/gAAAAAHvAA/Pz4+AAADwNgAAEAF0ABDAH//wQIAAADAJ/4AAADAAAeugJAYQABACVCAQEECAAAAwCf+AAAAwAA"
    "HsCCBBZbq5Ka5sCAAAAMgAAAAwCEYgABAAZEAcFzwIkAAAAOcGl4aQAAAAABCAAAACdhdXhDAAAAAHVybjptcGVnOmhl"
    "dmM6MjAxNTphdXhpZDoxAAAAACJpcG1hAAAAAAAAAAIAAQaBAgMFhIYAAgaHAwiJhIYAAAAoaXJlZgAAAAAAAAAOYXV4"
    "bAACAAEAAQAAAA5jZHNjAAMAAQABAAAAx21kYXQAAACDKAGvCeA98yL///I/N//8sM7L+8XEV7//x1vDv9SWD//kFXph"
    "KDArh8lk5X86O69N7SfNFIsXpVdE5Sx/JXlgTR3PlJw8q7STuatHlmbTes7yVvKkVOrE7Dl629jWHJUnZhbEUzFaSIQI"
    "dToTy3v9pesLqD+nDf35qor5QXPYyPuGh44AAAAQKAGuE8BrfEP//8UQM9ORXAAAAAZFeGlmAABNTQAqAAAACAABARIA"
    "AwAAAAEABgAAAAAAAA=="
)


def encode_test_image(image, file_format, **options):
    """Encode a Pillow image or an array in `file_format`, with Pillow's save `options`."""
    if isinstance(image, np.ndarray):
        image = Image.fromarray(image)
    image.save(file := io.BytesIO(), file_format, **options)
    return file.getvalue()


def build_png_chunk(name, body):
    """Return a PNG chunk of type `name`, with its length and CRC."""
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))


def build_raw_png(width, height, rows, *, depth=8, interlaced=False):
    """Build an RGB PNG from scanlines that are already filtered."""
    header = struct.pack(">IIBBBBB", width, height, depth, 2, 0, 0, interlaced)
    chunks = [(b"IHDR", header), (b"IDAT", zlib.compress(rows)), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(build_png_chunk(*chunk) for chunk in chunks)


def build_display_p3_profile():
    """Build a minimal ICC profile: P3's primaries, adapted to D50, and the sRGB curve."""

    def pack_fixed_point(*values):
        return struct.pack(f">{len(values)}i", *(round(value * 65536) for value in values))

    white = pack_fixed_point(0.9642, 1, 0.8249)
    curve = b"para\0\0\0\0\0\3\0\0" + pack_fixed_point(
        2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045
    )
    tags = {
        b"wtpt": b"XYZ \0\0\0\0" + white,
        b"rXYZ": b"XYZ \0\0\0\0" + pack_fixed_point(0.5151, 0.2412, -0.0011),
        b"gXYZ": b"XYZ \0\0\0\0" + pack_fixed_point(0.2920, 0.6922, 0.0419),
        b"bXYZ": b"XYZ \0\0\0\0" + pack_fixed_point(0.1571, 0.0666, 0.7841),
        **dict.fromkeys([b"rTRC", b"gTRC", b"bTRC"], curve),
    }
    table, offset = struct.pack(">I", len(tags)), 132 + 12 * len(tags)
    for name, body in tags.items():
        table += name + struct.pack(">II", offset, len(body))
        offset += len(body)
    header = struct.pack(
        ">I4xI4s4s4s12x4s28x12s48x", offset, 4 << 24, b"mntr", b"RGB ", b"XYZ ", b"acsp", white
    )
    return header + table + b"".join(tags.values())
