"""Image loading with the services' decoder."""

from pathlib import Path

from screenlens.common.image_input import prefix_errors_with_path, to_image_bytes
from screenlens_services.imaging.decode import decode_image
from screenlens_services.imaging.pixels import Pixels


def read_image(path: Path) -> Pixels:
    """Decode an image file to RGB uint8 (height, width, 3). Errors are prefixed with `path`."""
    with prefix_errors_with_path(path):
        return decode_image(to_image_bytes(path, compress=False))
