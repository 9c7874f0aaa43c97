"""Decodes any supported raster or vector image to upright, opaque, 8-bit sRGB pixels."""

import io
import math
import struct
from typing import cast

import cv2
from PIL import ExifTags, Image, UnidentifiedImageError

from screenlens.common.errors import InvalidInput, LimitExceeded
from screenlens.common.limits import MAX_PIXELS, require_image_bytes, require_pixels
from screenlens_services.imaging import cgbi, colour, fast_decode, heif, pdf
from screenlens_services.imaging.pixels import Pixels
from screenlens_services.imaging.resize import resize_to_fit
from screenlens_services.imaging.worker_pool import CheckDeadline

# Pillow supports more formats, some by running other programs. The common ones come first,
# because trying a later one makes Pillow import every plug-in.
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "WEBP", "TIFF", "AVIF")
# Pillow's parsers do not check every field, so damage can surface as almost any built-in error.
_DECODE_ERRORS = (
    *(OSError, EOFError, SyntaxError, RuntimeError, struct.error),
    *(ValueError, TypeError, LookupError, ArithmeticError),
)
# For each EXIF orientation, OpenCV's flip code. From 5 up, the axes are swapped first.
_EXIF_FLIP_CODES = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}
_ICON_SIDE = 128


def count_pages(data: bytes, check_deadline: CheckDeadline | None = None) -> int:
    """Return the page count of a PDF, or 0 for any other data. Errors are as for `decode_image`."""
    if (start := _find_pdf_offset(data)) is None:
        return 0
    require_image_bytes(len(data))
    return pdf.count_pages(data[start:], check_deadline)


def read_pixel_count(data: bytes) -> int | None:
    """Return the pixel count from a raster image's header, or None for any other data."""
    try:
        return math.prod(Image.open(io.BytesIO(data), formats=_FORMATS).size)
    except (Image.DecompressionBombError, *_DECODE_ERRORS):
        return heif.estimate_pixel_count(data) if heif.is_heif(data) else None


def decode_image(
    data: bytes,
    page: int = 1,
    *,
    ignore_profile: bool = False,
    check_deadline: CheckDeadline | None = None,
) -> Pixels:
    """Decode an image file of any supported format, which is detected from its content.

    Args:
        data: The file's bytes. An animation gives its first frame.
        page: The page of a PDF, from 1.
        ignore_profile: Whether to skip the conversion from an embedded ICC profile to sRGB.
        check_deadline: Polled while a PDF, HEIF or SVG is decoded. If it raises, decoding stops.

    Raises:
        InvalidInput: `data` is damaged or no image, or has no such `page`.
        LimitExceeded: `data` exceeds a limit on size, decoding time or memory.
    """
    return _decode_any_format(data, page, ignore_profile, False, check_deadline)


def decode_icon(data: bytes, check_deadline: CheckDeadline | None = None) -> Pixels:
    """Decode an icon to at most 128 x 128 pixels. Errors are as for `decode_image`.

    An icon with transparency is composited on a contrasting backdrop, with a margin.
    """
    return resize_to_fit(
        _decode_any_format(data, 1, False, True, check_deadline), _ICON_SIDE, _ICON_SIDE
    )


def _decode_any_format(
    data: bytes,
    page: int,
    ignore_profile: bool,
    as_icon: bool,
    check_deadline: CheckDeadline | None,
) -> Pixels:
    require_image_bytes(len(data))
    if (start := _find_pdf_offset(data)) is not None:
        return pdf.render_page(data[start:], page, check_deadline)
    if page != 1:
        raise InvalidInput(f"there is no page {page}: only a PDF has pages")
    try:
        image = Image.open(io.BytesIO(data), formats=_FORMATS)
        require_pixels(*image.size)
        if cgbi.is_cgbi(data):
            image, pixels = cgbi.load_cgbi(image, data), None
        else:
            pixels = fast_decode.try_fast_decode(image, data)
        if pixels is None:
            image.load()
        profile = None if ignore_profile else image.info.get("icc_profile")
        if pixels is None:
            pixels = colour.flatten_image(image, profile, as_icon)
        else:
            pixels = colour.to_srgb(pixels, profile)
    except Image.DecompressionBombError:
        raise LimitExceeded(f"the image is over the limit of {MAX_PIXELS:,} pixels") from None
    except UnidentifiedImageError:
        if heif.is_heif(data):  # After Pillow, since an AVIF file can have a generic HEIF brand.
            heif_image = heif.decode_heif(data, check_deadline)
            profile = None if ignore_profile else heif_image.info["icc_profile"]
            return colour.flatten_image(heif_image, profile, as_icon)
        from screenlens_services.imaging import svg, svg_parser

        if (source := svg_parser.decode_source(data)) is None:
            raise InvalidInput(_describe_unknown_format(data)) from None
        rendered = svg.render_svg(source, _ICON_SIDE * 3 // 4 if as_icon else None, check_deadline)
        return colour.flatten_image(rendered, None, as_icon)
    except _DECODE_ERRORS as error:
        raise InvalidInput(f"the image is damaged or truncated ({str(error).strip()})") from None
    return _apply_exif_orientation(pixels, image)


def _find_pdf_offset(data: bytes) -> int | None:
    """Return the offset of the PDF header, or None if `data` is not a PDF.

    Mail and web servers can leave text before the header. A binary, SVG or HTML file that contains
    it is not a PDF.
    """
    start = data.find(b"%PDF-", 0, 4096)
    if start < 0 or any(marker in data[:start].lower() for marker in (b"\0", b"<svg", b"<html")):
        return None
    return start


def _apply_exif_orientation(pixels: Pixels, image: Image.Image) -> Pixels:
    try:
        # The base method, since PNG's own would decode the pixels again.
        orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation)
    except _DECODE_ERRORS:
        return pixels  # Ignore corrupt EXIF data, as image viewers do.
    if orientation in (5, 6, 7, 8):
        pixels = cast(Pixels, cv2.transpose(pixels))
    if orientation in _EXIF_FLIP_CODES:
        pixels = cast(Pixels, cv2.flip(pixels, _EXIF_FLIP_CODES[orientation]))
    return pixels


def _describe_unknown_format(data: bytes) -> str:
    """Return the error message for data that no decoder recognises."""
    prefix = data[:1024].lower()
    png_offset = data.find(fast_decode.PNG_SIGNATURE, 0, 4096)
    if not data:
        return "the file is empty"
    if png_offset > 0:
        return f"{png_offset} extra bytes come before the PNG data: save or capture it again"
    if png_offset == 0 or data.startswith(b"\xff\xd8"):
        return "the image is damaged or truncated (its header cannot be read)"
    if b"<hierarchy" in prefix:
        return "it is a view hierarchy dump, not an image: pass it as its screenshot's hierarchy"
    if b"<html" in prefix or b"<!doctype html" in prefix:
        return "it is a web page (HTML), not an image"
    return f"it is not an image in a known format ({', '.join(_FORMATS)}, HEIF, PDF, SVG)"
