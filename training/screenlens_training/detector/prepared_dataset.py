"""Datasets that are prepared once: images near their working size, and labels as arrays."""

import shutil
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from screenlens.common.atomic_file import write_atomically
from screenlens_services.imaging.resize import resize_image
from screenlens_training.detector.dataset import DetectorExample
from screenlens_training.labels import LabelledScreen

LABELS_FILE_NAME = "labels.npz"
# Stored pixels per network input pixel. The margin lets augmentation enlarge without blurring.
_STORED_ZOOM, _MAX_UNCHANGED_ZOOM = 1.25, 1.6
_WEBP_QUALITY = 85


def write_prepared_dataset(examples: Iterable[DetectorExample], directory: Path) -> None:
    """Write `examples` to `directory`. The labels are written last, and mark it as complete."""
    directory.mkdir(parents=True, exist_ok=True)
    screens, confidence, input_scales = [], [], []
    for index, example in enumerate(examples):
        screen = _store_screen(example, directory / str(index))
        screens.append(screen)
        confidence.append(example.confidence)
        input_scales.append(example.input_scale * example.screen.width / screen.width)
    names = sorted({name for screen in screens for name in (*screen.vocabulary, *screen.kinds)})
    with write_atomically(directory / LABELS_FILE_NAME) as file:
        np.savez_compressed(
            file,
            names=names,
            files=[screen.path.name for screen in screens],
            sizes=[(screen.width, screen.height) for screen in screens],
            styles=[screen.style for screen in screens],
            scales=[screen.scale for screen in screens],
            input_scales=input_scales,
            vocabularies=[[name in screen.vocabulary for name in names] for screen in screens],
            box_counts=[len(screen.kinds) for screen in screens],
            name_indices=np.searchsorted(
                names, np.concatenate([screen.kinds for screen in screens])
            ),
            boxes=np.vstack([screen.boxes for screen in screens]),
            confidence=np.concatenate(confidence),
        )


def read_prepared_dataset(directory: Path) -> list[DetectorExample]:
    """Read the examples that `write_prepared_dataset` wrote to `directory`."""
    with np.load(directory / LABELS_FILE_NAME) as file:
        arrays = dict(file)
    names = np.array(arrays["names"].tolist(), object)
    examples, ends = [], np.cumsum(arrays["box_counts"])
    for index, (end, box_count) in enumerate(zip(ends, arrays["box_counts"].tolist(), strict=True)):
        rows, (width, height) = slice(end - box_count, end), arrays["sizes"][index].tolist()
        screen = LabelledScreen(
            directory / arrays["files"][index],
            width,
            height,
            tuple(names[arrays["name_indices"][rows]]),
            arrays["boxes"][rows],
            frozenset(names[arrays["vocabularies"][index]]),
            str(arrays["styles"][index]),
            scale=float(arrays["scales"][index]),
        )
        input_scale = float(arrays["input_scales"][index])
        examples.append(DetectorExample(screen, arrays["confidence"][rows], box_count, input_scale))
    return examples


def _store_screen(example: DetectorExample, stem_path: Path) -> LabelledScreen:
    """Copy the image, reduced if it is far above its working size, and return its labels."""
    screen = example.screen
    if example.input_scale * _MAX_UNCHANGED_ZOOM >= 1:
        path = shutil.copyfile(screen.path, stem_path.with_suffix(screen.path.suffix))
        return replace(screen, path=path)
    factor = _STORED_ZOOM * example.input_scale
    width, height = (max(1, round(side * factor)) for side in (screen.width, screen.height))
    path = stem_path.with_suffix(".webp")
    image = Image.fromarray(resize_image(screen.read_image(), width, height))
    image.save(path, quality=_WEBP_QUALITY, method=2)
    factors = np.array((width / screen.width, height / screen.height) * 2, np.float32)
    return replace(
        screen,
        path=path,
        width=width,
        height=height,
        boxes=screen.boxes * factors,
        scale=screen.scale * factor,
    )
