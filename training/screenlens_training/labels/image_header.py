"""Reading of an image's size and EXIF orientation, usually without decoding its pixels."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from PIL import ExifTags, Image

from screenlens.common.errors import ScreenlensError
from screenlens.common.limits import MAX_IMAGE_BYTES, MAX_PIXELS
from screenlens_training.common.image_io import read_image
from screenlens_training.labels.validation_report import LabelError

# Excludes TIFF, which Pillow rotates itself, and HEIF, which is parsed only in a worker process.
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "AVIF")
_FILE_TRAILERS = {"PNG": b"IEND\xaeB`\x82", "JPEG": b"\xff\xd9"}


class ImageHeader(NamedTuple):
    """An image's size after EXIF rotation, and its EXIF orientation (1 to 8)."""

    width: int
    height: int
    orientation: int = 1

    @property
    def is_transposed(self) -> bool:
        """Whether the orientation swaps width and height."""
        return self.orientation in (5, 6, 7, 8)


def read_header(path: Path) -> ImageHeader:
    """Read an image's header, decoding it only if it is truncated, too large or in another format.

    Raises:
        LabelError: If the services' decoder rejects the image.
    """
    # On any error, the full decoder below either succeeds or reports the cause.
    with suppress(Exception), path.open("rb") as file:
        image = Image.open(file, formats=_FORMATS)
        # Call the base class's getexif, because PNG's override decodes the pixels.
        header = ImageHeader(
            *image.size, Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
        )
        file_size = file.seek(-8, os.SEEK_END) + 8
        is_complete = file.read().endswith(_FILE_TRAILERS.get(image.format or "", b""))
        if (
            not is_complete
            or file_size > MAX_IMAGE_BYTES
            or image.width * image.height > MAX_PIXELS
        ):
            read_image(path)
        return (
            ImageHeader(image.height, image.width, header.orientation)
            if header.is_transposed
            else header
        )
    try:
        height, width = read_image(path).shape[:2]
    except ScreenlensError as error:
        raise LabelError(str(error)) from None
    return ImageHeader(width, height)
