"""Embedder inputs for each sample, and for wireframes and drawings rendered from it."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from screenlens.common.atomic_file import write_atomically
from screenlens_services.core.viewports import Viewport
from screenlens_services.detector.model import DetectorModel
from screenlens_services.indexer.embedding.preprocess import EmbedderInputs, build_inputs
from screenlens_training.embedder.dataset import EmbedderSample, get_reference_layout
from screenlens_training.synthetic.from_boxes.drawing import draw_by_hand
from screenlens_training.synthetic.from_boxes.wireframe import draw_wireframe

log = logging.getLogger(__name__)

VARIANTS = ("screenshot", "mirrored", "wireframe", "sketch", "boxes")
SCREENSHOT, MIRRORED, WIREFRAME, SKETCH, BOXES = range(len(VARIANTS))
_DRAWINGS_PER_SAMPLE = 2


@dataclass(frozen=True)
class Renderings:
    """A table with one row per rendering. A sample's rows are contiguous.

    `variant` is an index into `VARIANTS`.
    """

    inputs: EmbedderInputs
    sample_index: NDArray[np.int64]
    variant: NDArray[np.int64]
    topic: NDArray[np.str_]
    style: NDArray[np.str_]


def render_samples(
    samples: Sequence[EmbedderSample],
    detector: DetectorModel,
    seed: int,
    cache_path: Path,
    drawing_stride: int = 1,
) -> Renderings:
    """Render and detect every sample's variants. This dominates a run, so it is cached.

    Wireframes and drawings are rendered for every `drawing_stride`-th sample.
    If `cache_path` exists, it is loaded without checking that it matches `samples`.
    """
    if not cache_path.exists():
        index_by_name = {
            name: index
            for index, name in enumerate(dict.fromkeys(sample.name for sample in samples))
        }
        samples = sorted(samples, key=lambda sample: index_by_name[sample.name])

        def build_rows(sample_index: int) -> list[tuple[object, ...]]:
            sample, rng = samples[sample_index], np.random.default_rng([seed, sample_index])
            if sample_index % 500 == 0:
                log.info("drawing and detecting: %d of %d screens", sample_index, len(samples))
            return [
                (
                    *build_inputs(viewport, with_features=True),
                    index_by_name[sample.name],
                    variant,
                    sample.topic,
                    viewport.style,
                )
                for variant, viewport in _iter_variant_viewports(
                    sample, detector, rng, sample_index % drawing_stride == 0
                )
            ]

        with ThreadPoolExecutor(2) as pool:
            table = [row for rows in pool.map(build_rows, range(len(samples))) for row in rows]
        with write_atomically(cache_path, private=True) as file:
            np.savez(file, *map(np.array, zip(*table, strict=True)))
    with np.load(cache_path) as saved:
        *inputs, sample_indices, variant, topic, style = saved.values()
    return Renderings(EmbedderInputs(*inputs), sample_indices, variant, topic, style)


def _iter_variant_viewports(
    sample: EmbedderSample, detector: DetectorModel, rng: np.random.Generator, with_drawings: bool
) -> Iterator[tuple[int, Viewport]]:
    """Yield (variant, viewport) for the sample's image and, for a real one, its renderings."""
    pixels = sample.read_image()
    viewport = detector.extract_viewports(pixels)[0]
    fidelity = sample.fidelity or ("sketch" if viewport.style == "sketch" else "screenshot")
    yield VARIANTS.index(fidelity), viewport
    if sample.fidelity:
        return
    if sample.topic:
        yield MIRRORED, detector.extract_viewports(np.ascontiguousarray(pixels[:, ::-1]))[0]
    if not with_drawings:
        return
    boxes = get_reference_layout(sample, viewport)
    yield BOXES, Viewport(boxes, viewport.style)
    for _ in range(
        _DRAWINGS_PER_SAMPLE if sample.ground_truth and viewport.style == "mobile" else 1
    ):
        yield WIREFRAME, detector.extract_viewports(draw_wireframe(boxes, rng))[0]
        yield SKETCH, detector.extract_viewports(draw_by_hand(boxes, rng))[0]
