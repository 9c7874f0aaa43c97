"""Converts every accepted form of image to file bytes, which the services decode."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from screenlens.common.errors import INPUT_ERRORS, InvalidInput, NotFound
from screenlens.common.limits import MAX_IMAGE_BYTES, require_image_bytes, require_pixels

if TYPE_CHECKING:
    import PIL.Image


class _Array(Protocol):
    @property
    def __array_interface__(self) -> dict[str, Any]: ...


ImageLike: TypeAlias = "str | os.PathLike[str] | bytes | bytearray | PIL.Image.Image | _Array"
"""A path, a file's bytes, a PIL image, or a uint8 array of height x width x RGB."""

_PNG_MODES = {"1", "L", "LA", "P", "RGB", "RGBA", "I;16"}


def to_image_bytes(image: ImageLike, *, compress: bool) -> bytes:
    """Return `image` as the bytes of an image file. A PIL image or array is encoded losslessly.

    Args:
        image: A path, file bytes, a PIL image or a uint8 array.
        compress: Whether to compress encoded pixels, for bytes that will be stored or sent.

    Raises:
        InvalidInput: `image` has an unsupported type, or cannot be read.
        LimitExceeded: It is over `MAX_IMAGE_BYTES`, or is encoded and over `MAX_PIXELS`.
        NotFound: The file does not exist.
    """
    if isinstance(image, str | os.PathLike):
        data = read_file(image, "image", require_image_bytes)
    elif isinstance(image, bytes | bytearray | memoryview):
        data = bytes(image)
    else:
        data = _encode_pixels(image, compress)
    require_image_bytes(len(data))
    return data


def format_path(path: str | os.PathLike[str]) -> str:
    """Return `path` as valid Unicode, with backslash escapes for bytes that are not UTF-8."""
    return os.fsencode(path).decode(errors="backslashreplace")


@contextmanager
def prefix_errors_with_path(image: ImageLike) -> Iterator[None]:
    """Prefix the message of an input error in the block with `image`, if that is a path."""
    try:
        yield
    except INPUT_ERRORS as error:
        if isinstance(image, str | os.PathLike) and os.fspath(image):
            raise type(error)(f"{format_path(image)}: {error}") from None
        raise


def read_file(
    location: str | os.PathLike[str], description: str, require_size: Callable[[int], None]
) -> bytes:
    """Read an input file, up to one byte more than `MAX_IMAGE_BYTES`.

    Args:
        location: The file's path.
        description: A noun for the file in error messages, such as "image".
        require_size: Called with the file's size in bytes before reading, to enforce a limit.

    Raises:
        InvalidInput: The path is empty, is a directory, or cannot be read.
        NotFound: The file does not exist.
    """
    if not os.fspath(location):
        raise InvalidInput(f"the {description}'s path must not be an empty string")
    path = Path(location)
    try:
        if path.is_dir():
            raise InvalidInput(f"it is a directory, not a single {description} file")
        require_size(path.stat().st_size)
        with path.open("rb") as file:
            return file.read(MAX_IMAGE_BYTES + 1)
    except FileNotFoundError:
        is_url = path.parts[0] in ("http:", "https:")
        reason = "Screenlens fetches nothing: download it first" if is_url else "no such file"
        raise NotFound(f"{format_path(path)}: {reason}") from None
    except OSError as error:
        raise InvalidInput(f"it cannot be read: {error.strerror}") from None


def _encode_pixels(image: "PIL.Image.Image | _Array", compress: bool) -> bytes:
    """Encode pixels as PNG or TIFF, with the EXIF orientation applied and the ICC profile kept."""
    from PIL import Image, ImageOps

    if not isinstance(image, Image.Image):
        image = Image.fromarray(_validate_array(image))
    require_pixels(*image.size)
    file = io.BytesIO()
    try:
        upright = ImageOps.exif_transpose(image)
        profile = image.info.get("icc_profile")
        compress = compress or 4 * image.width * image.height > MAX_IMAGE_BYTES
        # Uncompressed TIFF needs only a memory copy, and supports the modes that PNG lacks.
        if upright.mode in _PNG_MODES and (compress or upright.has_transparency_data):
            upright.save(file, "PNG", compress_level=1, icc_profile=profile)
        else:
            compression = "tiff_adobe_deflate" if compress else "raw"
            upright.save(file, "TIFF", compression=compression, icc_profile=profile)
    except (OSError, ValueError) as error:
        raise InvalidInput(f"the PIL image cannot be read: {error}") from None
    return file.getvalue()


def _validate_array(array: _Array) -> _Array:
    interface = getattr(array, "__array_interface__", None)
    if interface is None:
        raise InvalidInput(
            f"an image must be a path, bytes, a PIL image or an array, not {type(array).__name__}"
        )
    shape = interface["shape"]
    if interface["typestr"] != "|u1" or len(shape) < 2 or shape[2:] not in [(), (3,), (4,)]:
        raise InvalidInput(
            f"an array must be uint8, height x width x RGB, not {interface['typestr']} {shape}"
        )
    return array
