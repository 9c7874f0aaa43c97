"""Naming and encoding of the images that are cropped from the screenshot."""

import hashlib
from collections import Counter

import cv2
import numpy as np
import simplejpeg

from screenlens_services.generator.codegen.ir import IrView
from screenlens_services.imaging.pixels import Pixels

MAX_ASSET_BYTES = 40_000_000
_MAX_PNG_PIXELS = 40_000
_MAX_JPEG_SIDE = 65_000
_DECORATIVE_KINDS = ("status_bar", "page_indicator", "background_image")


def get_alt_text(view: IrView) -> str:
    """Return an image's alt text for every target: an icon's label, or the text on the image."""
    return "" if view.kind in _DECORATIVE_KINDS else " ".join(view.text.split())


def encode_image_assets(root: IrView, max_bytes: int = MAX_ASSET_BYTES) -> dict[str, bytes]:
    """Set the `file_name` of each image under `root`, and encode it. Equal images share a file.

    Returns:
        The PNG or JPEG content by file name. All images are halved in size until their total is at
            most `max_bytes`.
    """
    names: dict[tuple[tuple[int, ...], bytes], str] = {}
    pixels_by_name, counts = {}, Counter[str]()
    for asset in (view.surface.image for view in root.walk() if view.surface.image):
        pixels = np.ascontiguousarray(asset.pixels)
        key = pixels.shape, hashlib.sha1(pixels.data, usedforsecurity=False).digest()
        if key not in names:
            stem = asset.stem
            counts[stem] += 1
            height, width, channels = pixels.shape
            is_photo = channels == 3 and height * width > _MAX_PNG_PIXELS
            suffix = "jpg" if is_photo and max(height, width) <= _MAX_JPEG_SIDE else "png"
            names[key] = f"{stem}_{counts[stem]}.{suffix}"
            pixels_by_name[names[key]] = pixels
        asset.file_name = names[key]
    while True:
        files = {name: _encode_image(name, pixels) for name, pixels in pixels_by_name.items()}
        if sum(map(len, files.values())) <= max_bytes:
            return files
        pixels_by_name = {
            name: np.asarray(cv2.pyrDown(image), np.uint8) for name, image in pixels_by_name.items()
        }


def _encode_image(file_name: str, pixels: Pixels) -> bytes:
    if file_name.endswith(".jpg"):
        return bytes(simplejpeg.encode_jpeg(pixels, quality=90, colorsubsampling="420"))
    conversion = cv2.COLOR_RGB2BGR if pixels.shape[2] == 3 else cv2.COLOR_RGBA2BGRA
    return cv2.imencode(".png", cv2.cvtColor(pixels, conversion))[1].tobytes()
