"""Crop photographs from labelled screens for use in generated screens."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image

from screenlens_training.labels import LabelledScreen, read_labels

_MIN_SIDE_PX = 110
_MAX_SIDE_PX = 640
_MIN_COLOUR_COUNT = 110
"""Out of 4,096 quantised colours, in a 32 x 32 sample. Logos and flat drawings have fewer."""


def extract_photos(
    label_files: Sequence[Path], output_directory: Path, max_count: int, seed: int
) -> list[str]:
    """Save up to `max_count` photographs as JPEG files and return their file names.

    Args:
        label_files: Label files whose image elements are the candidates.
        output_directory: Existing directory to write to.
        max_count: Maximum number of photographs.
        seed: Seed for the order in which screens are read.
    """
    screens = [screen for path in label_files for screen in read_labels(path)]
    Random(seed).shuffle(screens)
    names: list[str] = []
    for photo in islice((photo for screen in screens for photo in _iter_photos(screen)), max_count):
        names.append(f"photo-{len(names)}.jpg")
        photo.thumbnail((_MAX_SIDE_PX, _MAX_SIDE_PX))
        photo.save(output_directory / names[-1], quality=90)
    return names


def _iter_photos(screen: LabelledScreen) -> Iterator[Image.Image]:
    """Yield crops of the large, photographic image elements that contain no other element."""
    centres = (screen.boxes[:, :2] + screen.boxes[:, 2:]) / 2
    for kind, box in zip(screen.kinds, screen.boxes, strict=True):
        sides = box[2:] - box[:2]
        if kind not in ("image", "background_image") or sides.min() < _MIN_SIDE_PX:
            continue
        contains_other_elements = ((centres > box[:2]) & (centres < box[2:])).all(axis=1).sum() > 1
        if contains_other_elements or sides.max() > 2.5 * sides.min():
            continue
        # Inset the crop, because labelled boxes are loose and images have rounded corners.
        left, top = np.maximum(box[:2] + sides * 0.06, 0).astype(int)
        right, bottom = (box[2:] - sides * 0.06).astype(int)
        crop = screen.read_image()[top:bottom, left:right]
        if crop.size and _is_photographic(photo := Image.fromarray(crop)):
            yield photo


def _is_photographic(image: Image.Image) -> bool:
    sample = np.asarray(image.resize((32, 32), Image.Resampling.NEAREST)).reshape(-1, 3) >> 4
    _, counts = np.unique(sample, axis=0, return_counts=True)
    return bool(len(counts) >= _MIN_COLOUR_COUNT and counts.max() < 0.18 * len(sample))
