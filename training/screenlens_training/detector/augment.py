"""Data augmentations that simulate other devices, themes and file formats.

Images are RGB uint8 arrays of shape (height, width, 3).
"""

from typing import cast

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from screenlens_services.core.boxes import compute_areas
from screenlens_services.imaging.pixels import Pixels
from screenlens_services.imaging.resize import resize_image

_LUMA_MATRIX = np.tile(np.array([0.299, 0.587, 0.114], np.float32), (3, 1))


def apply_random_affine(
    image: Pixels,
    boxes: NDArray[np.float32],
    scaled_size: tuple[int, int],
    canvas_size: tuple[int, int],
    rotation_degrees: float,
    rng: Generator,
) -> tuple[Pixels, NDArray[np.float32], NDArray[np.bool_]]:
    """Resize, rotate, randomly translate and sometimes mirror an image onto a canvas.

    Args:
        image: The source image.
        boxes: Shape (n, 4): left, top, right, bottom in `image` pixels.
        scaled_size: Width and height to resize `image` to.
        canvas_size: Width and height of the output.
        rotation_degrees: Anticlockwise rotation about the centre.
        rng: Source of randomness.

    Returns:
        The canvas, the boxes clipped to it, and a mask of the boxes that remain visible.
    """
    size = np.array(canvas_size)
    # Clipping often aligns the image with a canvas edge, as at inference.
    shift = ((size - scaled_size) * rng.uniform(-0.4, 1.4, 2).clip(0, 1)).round()
    transform = np.asarray(
        cv2.getRotationMatrix2D((scaled_size[0] / 2, scaled_size[1] / 2), rotation_degrees, 1)
    )
    transform[:, 2] += shift
    if rng.random() < 0.05:
        transform[0] = np.array([0, 0, canvas_size[0] - 1]) - transform[0]
    canvas = cv2.warpAffine(
        resize_image(image, *scaled_size),
        transform,
        canvas_size,
        flags=cv2.INTER_LINEAR if rotation_degrees else cv2.INTER_NEAREST,
        borderValue=np.median(image[0], axis=0).tolist()
        if rng.random() < 0.5
        else (int(rng.integers(256)),) * 3,
    )
    boxes = boxes * np.tile(np.divide(scaled_size, image.shape[1::-1]), 2)
    # OpenCV's origin is the first pixel's centre; the boxes' origin is its corner.
    corners = (boxes[:, [[0, 1], [2, 1], [0, 3], [2, 3]]] - 0.5) @ transform[:, :2].T
    corners += transform[:, 2] + 0.5
    transformed = np.hstack([corners.min(axis=1), corners.max(axis=1)])
    clipped = transformed.clip(0, np.tile(size, 2))
    is_visible = compute_areas(clipped) > np.maximum(0.3 * compute_areas(transformed), 12)
    return cast(Pixels, canvas), clipped.astype(np.float32), is_visible


def apply_cutout(image: Pixels, rng: Generator) -> Pixels:
    """Mask four random patches, each up to 5% of the image's width and height."""
    masked, size = image.copy(), np.array(image.shape[:2])
    for _ in range(4):
        patch_size = (size * rng.uniform(0.01, 0.05, 2)).astype(int)
        top, left = rng.integers(size - patch_size)
        masked[top : top + patch_size[0], left : left + patch_size[1]] = rng.integers(256)
    return masked


def apply_uneven_lighting(image: Pixels, rng: Generator) -> Pixels:
    """Multiply the image by a smooth random gain, as in a photograph of paper."""
    gains = rng.uniform(rng.uniform(0.45, 1), 1.1, (3, 3, 1)).repeat(3, axis=2)
    light = cv2.resize((gains * 200).astype(np.uint8), image.shape[1::-1])
    return cast(Pixels, cv2.multiply(image, light, scale=1 / 200))


def apply_colour_jitter(image: Pixels, rng: Generator) -> Pixels:
    """Randomly change saturation, contrast and brightness; sometimes permute or invert channels."""
    matrix: NDArray[np.floating] = np.eye(3, dtype=np.float32)
    if rng.random() < 0.2:  # Kept low because blue indicates a link.
        matrix = matrix[rng.permutation(3)]
    saturation = 0.0 if rng.random() < 0.1 else rng.uniform(0.6, 1.3)
    contrast = rng.uniform(0.75, 1.1)
    matrix = (saturation * matrix + (1 - saturation) * _LUMA_MATRIX) * contrast
    offset = rng.uniform(0, 1) * 255 * (1 - contrast)
    if rng.random() < 0.15:  # Dark mode.
        matrix, offset = -matrix, 255 - offset
    return cast(Pixels, cv2.transform(image, np.column_stack([matrix, np.full(3, offset)])))


def apply_quality_jitter(image: Pixels, rng: Generator) -> Pixels:
    """Randomly sharpen, or downscale and JPEG-compress, to cover the quality of users' files."""
    choice = rng.random()
    if choice < 0.3:
        amount = rng.uniform(0.3, 1.2)
        blurred = cv2.GaussianBlur(image, (3, 3), 0)
        return cast(Pixels, cv2.addWeighted(image, 1 + amount, blurred, -amount, 0))
    if choice < 0.45:
        height, width = image.shape[:2]
        scale = rng.uniform(0.55, 0.9)
        small = resize_image(image, int(width * scale), int(height * scale))
        _, jpeg = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95))])
        return resize_image(cast(Pixels, cv2.imdecode(jpeg, cv2.IMREAD_COLOR)), width, height)
    return image
