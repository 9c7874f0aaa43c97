"""Converts any bit depth, colour space and transparency to opaque 8-bit sRGB."""

import io
from functools import lru_cache
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

from screenlens_services.imaging.pixels import Pixels

_LIGHT_BACKDROP, _DARK_BACKDROP = (255, 255, 255), (18, 18, 18)
_CONVERSION_BAND_PIXELS = 2**17
_FLATTEN_BAND_PIXELS = 2**22
_PROBE_COLOURS = np.indices((6, 6, 6), np.uint8).reshape(3, 1, -1).transpose(1, 2, 0) * np.uint8(51)


def flatten_image(
    image: Image.Image, profile: bytes | None = None, as_icon: bool = False
) -> Pixels:
    """Convert a Pillow image to sRGB pixels, compositing any transparency on white or near-black.

    Args:
        image: An image in any mode.
        profile: Its ICC profile, or None for sRGB.
        as_icon: Whether to add a backdrop margin to a transparent image, so that the backdrop can
            be distinguished from the icon's shape.
    """
    if image.mode.startswith(("I", "F")):
        image = _scale_to_8_bit_grey(image)
    width, height = image.size
    pixels = np.empty((height, width, 3), np.uint8)
    alpha = np.empty((height, width), np.uint8) if image.has_transparency_data else None
    # Process bands of rows, since each step makes a copy and an image may have 80 million pixels.
    bands = _split_into_bands(height, width, _FLATTEN_BAND_PIXELS)
    for rows in bands:
        band = image.crop((0, rows.start, width, rows.stop)) if len(bands) > 1 else image
        if alpha is not None:
            band = _convert_mode(band, "LA" if band.mode in ("L", "LA") else "RGBA")
            alpha[rows] = np.asarray(band.getchannel("A"))
        pixels[rows] = _extract_srgb(band, profile)
    if alpha is None or alpha.min() == 255:
        return pixels
    # Some capture tools leave alpha at 0 over intact colours. An empty image has one flat colour.
    if alpha.max() == 0 and any((pixels[rows] != pixels[0, 0]).any() for rows in bands):
        return pixels
    # A white icon's translucent shadow must not determine the backdrop.
    backdrop_mask = (alpha > alpha.max() // 2) * np.uint8(255) if as_icon else alpha
    colour = _choose_backdrop(pixels, backdrop_mask, bands)
    for rows in bands:
        backdrop = Image.new("RGB", (width, rows.stop - rows.start), colour)
        backdrop.paste(Image.fromarray(pixels[rows]), mask=Image.fromarray(alpha[rows]))
        pixels[rows] = np.asarray(backdrop)
    if not as_icon:
        return pixels
    margin = -(-min(image.size) // 8)
    margins = margin, margin, margin, margin
    return cast(Pixels, cv2.copyMakeBorder(pixels, *margins, cv2.BORDER_CONSTANT, value=colour))


def _extract_srgb(image: Image.Image, profile: bytes | None) -> Pixels:
    mode = {"L": "L", "LA": "L", "CMYK": "CMYK"}.get(image.mode, "RGB")
    if mode != "RGB" and profile and (transform := _build_icc_transform(profile, mode)):
        return np.asarray(transform.apply(_convert_mode(image, mode)))
    return to_srgb(np.asarray(_convert_mode(image, "RGB")), profile)


def _split_into_bands(height: int, width: int, band_pixel_count: int) -> list[slice]:
    rows = max(1, band_pixel_count // width)
    return [slice(top, min(top + rows, height)) for top in range(0, height, rows)]


def to_srgb(pixels: Pixels, profile: bytes | None) -> Pixels:
    """Convert RGB pixels from the ICC `profile` to sRGB. If it is None, sRGB or invalid, do
    nothing.
    """
    transform = _build_icc_transform(profile, "RGB") if profile else None
    if transform is None:
        return pixels
    # Current phones tag every screenshot as Display P3, and a UI is mostly runs of one colour.
    # Converting one pixel of each run is several times faster.
    converted = np.empty_like(pixels)
    for rows in _split_into_bands(len(pixels), pixels.shape[1], _CONVERSION_BAND_PIXELS):
        band = cv2.cvtColor(pixels[rows], cv2.COLOR_RGB2RGBA)
        packed_pixels = band.view(np.uint32).ravel()
        run_starts = np.flatnonzero(np.append(True, packed_pixels[1:] != packed_pixels[:-1]))
        colours = Image.frombytes(
            "RGB", (len(run_starts), 1), packed_pixels[run_starts].data, "raw", "RGBX"
        )
        mapped = np.frombuffer(transform.apply(colours).tobytes("raw", "RGBX"), np.uint32)
        filled = mapped.repeat(np.diff(run_starts, append=len(packed_pixels))).view(np.uint8)
        cv2.cvtColor(filled.reshape(band.shape), cv2.COLOR_RGBA2RGB, converted[rows])
    return converted


def _convert_mode(image: Image.Image, mode: str) -> Image.Image:
    return image if image.mode == mode else image.convert(mode)


@lru_cache(maxsize=8)
def _build_icc_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Return the transform to sRGB, or None if `profile` is sRGB or invalid (viewers ignore it
    too).
    """
    try:
        transform = ImageCms.buildTransform(
            ImageCms.ImageCmsProfile(io.BytesIO(profile)),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
        )
    except (OSError, ImageCms.PyCMSError):
        return None
    if mode != "RGB":
        return transform
    change = np.asarray(transform.apply(Image.fromarray(_PROBE_COLOURS)), int) - _PROBE_COLOURS
    return transform if np.abs(change).max() > 1 else None


def _scale_to_8_bit_grey(image: Image.Image) -> Image.Image:
    """Scale integer or float samples to 8 bits. Pillow's own conversion clips instead."""
    samples = np.nan_to_num(np.array(image, np.float32), copy=False)
    # Only 16-bit samples have a defined range. For others, use the smallest common one that fits.
    ranges = [65535] if image.mode.startswith("I;16") else [1, 255, 65535, 2**31]
    white = next((limit for limit in ranges if samples.max() <= limit), ranges[-1])
    opaque = samples != image.info["transparency"] if "transparency" in image.info else None
    samples *= 255 / white
    grey = Image.fromarray(samples.round(out=samples).clip(0, 255, out=samples).astype(np.uint8))
    if opaque is not None:
        grey.putalpha(Image.fromarray(opaque))
    return grey


def _choose_backdrop(
    pixels: Pixels, alpha: NDArray[np.uint8], bands: list[slice]
) -> tuple[int, int, int]:
    """Return white, unless more edge pixels would be invisible on white than on a dark backdrop."""
    eroded, light, dark = cv2.erode(alpha, np.ones((3, 3), np.uint8)), 0, 0
    for rows in bands:
        bordering = (eroded[rows] < 255) & (alpha[rows] > 0)
        lightness = cv2.cvtColor(pixels[rows], cv2.COLOR_RGB2GRAY)[bordering]
        weights = alpha[rows][bordering]
        light, dark = light + weights[lightness > 200].sum(), dark + weights[lightness < 100].sum()
    return _DARK_BACKDROP if light > dark else _LIGHT_BACKDROP
