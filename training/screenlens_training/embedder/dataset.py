"""Loading of the screens on which an embedder is trained or evaluated."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from screenlens.common.limits import MAX_PAGE_SIZE
from screenlens_services.core.coarse_kinds import to_coarse_layout
from screenlens_services.core.kinds import TEXT_LINE
from screenlens_services.core.layout import Layout
from screenlens_services.core.viewports import Viewport, build_viewport
from screenlens_services.imaging.decode import decode_image
from screenlens_services.imaging.pixels import Pixels
from screenlens_services.indexer.storage.factory import is_library_directory, open_library
from screenlens_services.runtime.device import CPU
from screenlens_training.common.image_io import read_image
from screenlens_training.embedder.topics_csv import read_topics
from screenlens_training.labels import LabelledScreen, read_set
from screenlens_training.labels.element_trees import read_screens

_VALIDATION_ID_PREFIXES = tuple("0123")


@dataclass(frozen=True)
class EmbedderSample:
    """One screen, with its topic, split and labels where known."""

    name: str
    """Identifies the layout: renderings of the same layout have the same name."""
    read_image: Callable[[], Pixels]
    is_validation: bool = False
    topic: str = ""
    ground_truth: Layout | None = None
    """The labelled boxes, if any."""
    fidelity: str = ""
    """For a synthetic image: "screenshot", "wireframe" or "sketch". Otherwise empty."""


def read_samples(path: Path) -> list[EmbedderSample]:
    """Read the training and validation samples of a dataset.

    Args:
        path: A CSV file of topics, a library directory, a directory of synthetic screens, or a
            COCO, Pascal VOC or YOLO dataset.
    """
    if path.suffix.lower() == ".csv":
        return [
            EmbedderSample(
                row.path.name, partial(read_image, row.path), row.split == "val", row.topic
            )
            for row in read_topics(path)
            if row.split in ("train", "val")
        ]
    if is_library_directory(path):
        return list(_iter_library_samples(path))
    if (path / "screens.jsonl").exists():
        return [
            EmbedderSample(
                screen.layout, partial(read_image, path / screen.file), fidelity=screen.finish
            )
            for screen in read_screens(path)
        ]
    validation_set = read_set(path, "val")
    validation_screens = {
        screen.path: screen for screen in validation_set.screens if validation_set.held_out
    }
    screens = {
        screen.path: screen for screen in read_set(path, "train").screens
    } | validation_screens
    return [
        EmbedderSample(
            str(file),
            screen.read_image,
            file in validation_screens,
            ground_truth=_build_layout(screen),
        )
        for file, screen in screens.items()
    ]


def get_reference_layout(sample: EmbedderSample, viewport: Viewport) -> Layout:
    """Return the first viewport's boxes, from which wireframes and drawings are rendered.

    They are the sample's labels if it has any, otherwise the confident detections.
    """
    ground_truth = (
        sample.ground_truth
        and build_viewport(sample.ground_truth, viewport.style, viewport.appearance).layout
    )
    layout = to_coarse_layout(ground_truth or viewport.layout.select_confident())
    return replace(layout, scores=np.ones_like(layout.scores))


def _iter_library_samples(directory: Path) -> Iterator[EmbedderSample]:
    """Yield each screen. The first tag is the topic; ids select a quarter for validation."""

    def read_screen_image(screen_id: str) -> Pixels:
        with closing(open_library(directory, CPU)) as store:
            return decode_image(store.get_contents(screen_id, include_image=True).image)

    with closing(open_library(directory, CPU)) as library:
        last_key = 0
        while screens := library.list_screens(last_key, MAX_PAGE_SIZE):
            last_key = screens[-1].key
            for screen in screens:
                if not screen.replaced:
                    is_validation = screen.id.startswith(_VALIDATION_ID_PREFIXES)
                    topic = screen.tags[0].casefold() if screen.tags else ""
                    yield EmbedderSample(
                        screen.id, partial(read_screen_image, screen.id), is_validation, topic
                    )


def _build_layout(screen: LabelledScreen) -> Layout:
    scores = np.ones(len(screen.kinds), np.float32)
    layout = Layout(screen.width, screen.height, screen.kinds, scores, screen.boxes)
    return layout.select(np.array(screen.kinds, str) != TEXT_LINE)
