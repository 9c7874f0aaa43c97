"""Benchmark inputs: screenshots from a directory, or the demo's screens if it is None."""

import io
from pathlib import Path

import numpy as np

from screenlens import Boxes
from screenlens.common.image_discovery import IMAGE_SUFFIXES
from screenlens.demo.templates import TEMPLATES, draw_screen
from screenlens_services.core.viewports import Viewport
from screenlens_services.detector.model import DetectorModel
from screenlens_services.imaging.decode import decode_image
from screenlens_services.runtime.model_files import find_model

_MAX_FILES = 500


def load_sample_files(directory: Path | None) -> list[bytes]:
    """Return up to 500 encoded images."""
    if directory:
        paths = sorted(path for path in directory.iterdir() if path.suffix in IMAGE_SUFFIXES)
        return [path.read_bytes() for path in paths[:_MAX_FILES]]
    files = []
    for template in TEMPLATES:
        for seed in range(8):
            draw_screen(template, seed).save(file := io.BytesIO(), "PNG")
            files.append(file.getvalue())
    return files


def load_sample_viewports(directory: Path | None) -> list[Viewport]:
    """Run the detector on each sample image, and return each image's first viewport."""
    detector = DetectorModel(find_model("detector"))
    return [
        detector.extract_viewports(decode_image(file))[0] for file in load_sample_files(directory)
    ]


def generate_boxes(count: int, seed: int) -> Boxes:
    """Generate `count` elements in rows of one to four, unnested so the network places each."""
    rng = np.random.default_rng(seed)
    elements: list[tuple[str, tuple[float, ...]]] = []
    top = 10.0
    while len(elements) < count:
        cells, height = rng.integers(1, 5), rng.uniform(14, 48)
        for left in np.arange(cells) * 340 / cells + 10:
            box = left, top, left + rng.uniform(0.3, 0.9) * 340 / cells, top + height
            elements.append((str(rng.choice(["text", "text", "icon", "button"])), box))
        top += height + rng.uniform(4, 24)
    return Boxes(360, top, elements[:count])
