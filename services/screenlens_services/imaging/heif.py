"""Recognises HEIF files, and decodes them with libheif in a worker process."""

import base64
import re
import struct

from PIL import Image

from screenlens.common.errors import InvalidInput
from screenlens.common.limits import require_pixels
from screenlens_services.imaging.worker_pool import CheckDeadline, DecoderError, start_job

_SIGNATURE = re.compile(rb".{4}ftyp(hei[cxms]|hev[cxms]|mif1|msf1)", re.DOTALL)
_SIZE_BOX = re.compile(rb"\x00\x00\x00\x14ispe\x00{4}(.{8})", re.DOTALL)
_MAX_HEADER_BYTES = 2**16


def is_heif(data: bytes) -> bool:
    """Return whether `data` starts with a HEIF brand."""
    return _SIGNATURE.match(data) is not None


def estimate_pixel_count(data: bytes) -> int | None:
    """Return the largest pixel count that an `ispe` box declares, without running libheif."""
    sizes = (struct.unpack(">II", box) for box in _SIZE_BOX.findall(data, 0, _MAX_HEADER_BYTES))
    return max((width * height for width, height in sizes), default=None)


def decode_heif(data: bytes, check_deadline: CheckDeadline | None) -> Image.Image:
    """Return the primary image, upright, with its alpha and its `info["icc_profile"]`."""
    try:
        with start_job("HEIF", check_deadline) as job:
            header, _ = job.send_request("open_heif", data)
            require_pixels(*header["size"])
            fields, samples = job.send_request("decode_heif")
        mode, size = fields["mode"], tuple(fields["size"])
        image = Image.frombytes(mode, size, samples, "raw", mode, fields["stride"])
    except (DecoderError, ValueError) as error:
        raise InvalidInput(f"the HEIF image is damaged or truncated ({error})") from None
    image.info["icc_profile"] = base64.b64decode(fields["profile"])
    return image
