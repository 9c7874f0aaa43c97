"""Encodes pixels as JPEG previews and PNG files."""

import cv2
import simplejpeg

from screenlens_services.imaging.pixels import Pixels
from screenlens_services.imaging.resize import resize_to_fit

_MAX_JPEG_HEADER_BYTES = 1024


def encode_preview_jpeg(pixels: Pixels, width: int, height: int) -> bytes:
    """Downscale `pixels` to fit in `width` x `height`, and encode them as a JPEG."""
    jpeg: bytes = simplejpeg.encode_jpeg(resize_to_fit(pixels, width, height), quality=85)
    return jpeg


def is_white_jpeg(jpeg: bytes) -> bool:
    """Return whether every 8 x 8 block of a thumbnail is white. A damaged one is not."""
    try:
        height, width, *_ = simplejpeg.decode_jpeg_header(jpeg)
        if len(jpeg) > _MAX_JPEG_HEADER_BYTES + (height + 8) * (width + 8) // 32:
            return False  # A flat block takes under 2 bytes, so most thumbnails need no decoding.
        block_means = simplejpeg.decode_jpeg(jpeg, "GRAY", min_height=1, min_width=1)
    except ValueError:
        return False
    return bool(block_means.min() == 255)


def encode_png(pixels: Pixels) -> bytes:
    """Encode `pixels` losslessly as a PNG."""
    return cv2.imencode(".png", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))[1].tobytes()
