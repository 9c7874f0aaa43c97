"""The working copy of a screenshot during style extraction, and operations on colours and masks."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from screenlens_services.core.boxes import PixelBox
from screenlens_services.generator.codegen.ir import Colour
from screenlens_services.imaging.pixels import Pixels

Mask = NDArray[np.bool_]
Plane = NDArray[np.uint8]

COLOUR_TOLERANCE = 6
"""The largest channel difference that is attributed to compression."""


class ExtractionCanvas:
    """A copy of a screenshot from which views are extracted, from the top layer down.

    Attributes:
        pixels: The RGB image, from which extracted text and icons are erased.
        occluded_mask: Where an opaque view was extracted, so that the pixels behind it are unknown.
        erased_text_mask: Where text was erased.
        text_centres: The (x, y) centre of each text, shape (N, 2).
        box: The bounds of the image.
        status_bar_bottom: The bottom edge of the status bar, or 0.
        pixels_per_dp: The approximate number of pixels in one dp or CSS pixel.
    """

    def __init__(self, pixels: Pixels, pixels_per_dp: float) -> None:
        self.pixels = pixels.copy()
        self.occluded_mask = np.zeros(pixels.shape[:2], np.bool_)
        self.erased_text_mask = np.zeros(pixels.shape[:2], np.bool_)
        self.text_centres = np.zeros((0, 2))
        self.box = PixelBox(0, 0, pixels.shape[1], pixels.shape[0])
        self.status_bar_bottom = 0
        self.pixels_per_dp = pixels_per_dp

    def to_pixels(self, length_dp: float) -> int:
        """Convert a length in dp to a number of pixels, which is at least 1."""
        return max(1, round(length_dp * self.pixels_per_dp))

    def expand_box(self, box: PixelBox, margin_x: float, margin_y: float) -> PixelBox:
        """Expand `box` by margins in pixels, and clip it to the image."""
        return box.expand(margin_x, margin_y).clamp_to(self.box)

    def count_texts_in(self, box: PixelBox) -> int:
        """Return the number of texts whose centres are in `box`."""
        return int(
            ((self.text_centres >= box[:2]) & (self.text_centres < box[2:])).all(axis=1).sum()
        )

    def mark_occluded(self, box: PixelBox) -> None:
        """Record that an opaque view covers `box`."""
        self.occluded_mask[to_slices(box)] = True

    def sample_visible_pixels(self, box: PixelBox, max_samples: int = 2000) -> Pixels:
        """Return a regular sample of the unoccluded pixels of `box`, shape (N, 3)."""
        slices = to_slices(box, 1 + int((box.area / max_samples) ** 0.5))
        return self.pixels[slices][~self.occluded_mask[slices]]

    def get_border_pixels(self, box: PixelBox) -> Pixels:
        """Return the outermost pixels of `box`, shape (N, 3)."""
        crop = self.pixels[to_slices(box)]
        return np.concatenate([crop[0], crop[-1], crop[:, 0], crop[:, -1]])

    def compute_distances(self, box: PixelBox, colour: Colour, step: int = 1) -> Plane:
        """Return the distance from `colour` of every `step`th pixel of `box`; 0 where occluded."""
        slices = to_slices(box, step)
        distances = compute_distance_map(self.pixels[slices], colour)
        distances *= ~self.occluded_mask[slices]
        return distances

    def crop_inpainted(self, box: PixelBox) -> Pixels:
        """Return a copy of the pixels of `box`, with occluded areas inpainted."""
        return fill_holes(self.pixels[to_slices(box)], self.occluded_mask[to_slices(box)])


def to_slices(box: PixelBox, step: int = 1) -> tuple[slice, slice]:
    """Return the (row, column) slices that select every `step`th pixel of `box`."""
    return slice(box.top, box.bottom, step), slice(box.left, box.right, step)


def to_colour(values: Sequence[float] | NDArray[np.generic]) -> Colour:
    """Round three channel values to a `Colour`."""
    red, green, blue = np.rint(values).astype(int).tolist()
    return red, green, blue


def compute_colour_distance(first: Colour, second: Colour) -> int:
    """Return the largest absolute difference in any channel."""
    return max(abs(a - b) for a, b in zip(first, second, strict=True))


def compute_median_colour(samples: Pixels) -> Colour:
    """Return the per-channel median of `samples`, which has shape (N, 3) with N at least 1."""
    return to_colour(np.sort(samples, axis=0, kind="stable")[len(samples) // 2])


def compute_distance_map(pixels: Pixels, colour: Colour) -> Plane:
    """Return each pixel's largest channel difference from `colour`, shape `pixels.shape[:-1]`."""
    if not pixels.size:
        return np.zeros(pixels.shape[:-1], np.uint8)
    planes = cv2.split(np.ascontiguousarray(pixels if pixels.ndim == 3 else pixels[None]))
    red, green, blue = (
        cv2.absdiff(plane, np.full_like(plane, value))
        for plane, value in zip(planes, colour, strict=True)
    )
    distances: Plane = np.maximum(np.maximum(red, green), blue).reshape(pixels.shape[:-1])
    return distances


def find_dominant_colour(samples: Pixels) -> tuple[Colour, float]:
    """Return the most frequent colour of `samples`, shape (N, 3), and the fraction that has it.

    For no samples, the result is white and 0.
    """
    if not len(samples):
        return (255, 255, 255), 0
    bins = (samples >> 4) @ np.array((256, 16, 1))
    colour = compute_median_colour(samples[bins == np.bincount(bins).argmax()])
    return colour, np.count_nonzero(
        compute_distance_map(samples, colour) <= COLOUR_TOLERANCE
    ) / len(samples)


def dilate_mask(mask: Mask, radius_x: int, radius_y: int) -> Mask:
    """Dilate `mask` with a rectangular kernel of the given radii in pixels."""
    kernel = np.ones((2 * radius_y + 1, 2 * radius_x + 1), np.uint8)
    return cv2.dilate(np.ascontiguousarray(mask).view(np.uint8), kernel).view(np.bool_)


def label_components(mask: Mask) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Find the connected components of `mask`.

    Returns:
        The label of each pixel, where 0 is the background, and the box of each label, shape (label
            count, 4).
    """
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    edges = np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]])
    return np.asarray(labels, np.int32), edges.astype(np.int32)


def compute_bounding_box(mask: Mask) -> PixelBox:
    """Return the bounding box of the true pixels of `mask`, or (0, 0, 1, 1) if it has none."""
    left, top, width, height = cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8))
    return PixelBox.from_edges((left, top, left + width, top + height))


def fill_holes(pixels: Pixels, holes: Mask) -> Pixels:
    """Return a copy of `pixels` whose `holes` are inpainted from their surroundings.

    It uses a Gaussian pyramid, so its time is linear in the area, whatever the size of the holes.
    """
    result = pixels.copy()
    if holes.all() or not holes.any():
        return result
    height, width = holes.shape
    slices = to_slices(
        compute_bounding_box(holes).expand(4, 4).clamp_to(PixelBox(0, 0, width, height))
    )
    crop, holes = result[slices], holes[slices]
    known = cv2.cvtColor(crop, cv2.COLOR_RGB2RGBA)
    known.view(np.uint32)[holes] = 0
    size = known.shape[1::-1]
    step = 1 + int((holes.size / 40_000) ** 0.5)
    levels = [known[::step, ::step] / np.float32(255)]
    while max(levels[-1].shape[:2]) > 1:
        levels.append(np.asarray(cv2.pyrDown(levels[-1]), np.float32))
    blend = levels.pop()
    blend /= np.maximum(blend[..., 3:], 1e-9)
    for level in reversed(levels):
        level /= np.maximum(level[..., 3:], 0.25)
        blend = level + (1 - level[..., 3:]) * cv2.resize(blend, level.shape[1::-1])
    inpainted = cv2.resize(cv2.convertScaleAbs(blend[..., :3], alpha=255), size)
    crop[:] = cv2.copyTo(inpainted, np.ascontiguousarray(holes).view(np.uint8), crop.copy())
    return result
