"""Sampling of augmented batches: crops at the working size, and first looks at any zoom."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from screenlens_services.detector import grid
from screenlens_services.detector.grid import Size
from screenlens_services.imaging.pixels import Pixels
from screenlens_training.detector import augment
from screenlens_training.detector.config import Recipe
from screenlens_training.detector.dataset import DetectorExample, WeightedDataset

# A step uses one canvas of each group. They are few because each shape needs a compilation.
_CANVAS_GROUPS: dict[str, list[Size]] = {
    "phone": [(384, 640), (384, 672), (384, 832)],
    "page": [(1024, 576), (832, 704)],
    "tall sketch": [(416, 576)],
    "wide sketch": [(576, 416)],
}
_FIRST_LOOK_CANVASES = [(640, 384), (640, 384), (384, 672)]
_FIRST_LOOK_FRACTION = 0.25
_RESIZE_RANGES = {
    "mobile": (0.78, 1.25),
    "web": (grid.MIN_ZOOM, grid.MAX_ZOOM),
    "sketch": (0.65, 1.2),
}
_CLOSE_UP_ZOOM_RANGE = (0.5, 3)
_QUARTER_TURN_PROBABILITIES = (0.74, 0.11, 0.04, 0.11)
_STITCH_PROBABILITY = 0.1


@dataclass(frozen=True)
class ImageLabels:
    """Labels of one augmented image.

    Attributes:
        boxes: Shape (n, 4): left, top, right, bottom in canvas pixels.
        kinds: Each box's index into the loader's kinds.
        confidence: Each box's label confidence, from 0 to 1.
        vocabulary: The kinds that are exhaustively labelled in this image.
        style: "mobile", "web" or "sketch".
        zoom: Canvas pixels per CSS pixel or dp. 0 if unknown.
        quarter_turns: The anticlockwise rotation of the screen.
    """

    boxes: NDArray[np.float32]
    kinds: NDArray[np.int64]
    confidence: NDArray[np.float32]
    vocabulary: frozenset[str]
    style: str
    zoom: float = 0
    quarter_turns: int = 0


@dataclass(frozen=True)
class DetectorBatch:
    """Images of equal size, with shape (batch, height, width, 3), and their labels."""

    images: Pixels
    labels: Sequence[ImageLabels]


@dataclass(frozen=True)
class _Placement:
    """How an example is drawn on a canvas."""

    example: DetectorExample
    input_scale: float
    """Canvas pixels per image pixel, before random resizing."""
    copy_count: int = 1
    """The number of vertically stacked copies, as in a long screenshot."""
    quarter_turns: int = 0


class DetectorDataLoader:
    """Samples and augments examples from several weighted datasets."""

    def __init__(
        self, sources: Sequence[WeightedDataset], kinds: Sequence[str], config: Recipe
    ) -> None:
        self.examples = [example for source in sources for example in source.examples]
        self.kinds, self.config = kinds, config
        self._kind_indices = {kind: index for index, kind in enumerate(kinds)}
        weights = np.concatenate([source.compute_sampling_weights() for source in sources])
        self._probabilities = weights / weights.sum()
        groups = np.array([_select_canvas_group(example) for example in self.examples])
        self._group_probabilities = {
            group: self._probabilities * (groups == group)
            for group in _CANVAS_GROUPS
            if group in groups
        }

    def sample_examples(self, rng: Generator, count: int) -> list[DetectorExample]:
        """Sample `count` examples with replacement, by their sampling weights."""
        return self._sample_weighted(rng, count, self._probabilities)

    def sample_batches(self, rng: Generator) -> list[DetectorBatch]:
        """Sample one step's images, about `config.megapixels` of them, batched by canvas size."""
        return [
            self._build_batch(placements, canvas, rng)
            for canvas, placements in self._iter_placements(rng)
            if placements
        ]

    def _iter_placements(self, rng: Generator) -> Iterator[tuple[Size, list[_Placement]]]:
        """Yield each canvas with its examples. Their count varies by one at most between steps."""
        first_look_canvas = _FIRST_LOOK_CANVASES[rng.integers(len(_FIRST_LOOK_CANVASES))]
        fractions = np.array([weights.sum() for weights in self._group_probabilities.values()])
        areas = [
            np.mean([math.prod(size) for size in _CANVAS_GROUPS[group]])
            for group in self._group_probabilities
        ]
        image_count = max(1, self.config.megapixels * 1e6 / (fractions @ areas))
        # Systematic sampling rounds each group's expected count up or down.
        counts = np.diff(np.floor(np.cumsum([rng.random(), *(fractions * image_count)])))
        for (group, weights), count in zip(self._group_probabilities.items(), counts, strict=True):
            canvases = _CANVAS_GROUPS[group]
            placements = []
            for example in self._sample_weighted(rng, int(count), weights):
                # In a stitched screenshot or a design board, bars are not at the image's edge.
                is_stitched = group == "phone" and rng.random() < _STITCH_PROBABILITY
                placements.append(_Placement(example, example.input_scale, 1 + is_stitched))
            yield canvases[rng.integers(len(canvases))], placements
        if not self.config.learns_geometry:
            # Serving takes no first look, and a baseline would learn unlabelled ones as background.
            return
        count = int(image_count * _FIRST_LOOK_FRACTION + rng.random())
        yield (
            first_look_canvas,
            [self._sample_first_look(first_look_canvas, rng) for _ in range(count)],
        )

    def _sample_weighted(
        self, rng: Generator, count: int, weights: NDArray[np.float64]
    ) -> list[DetectorExample]:
        indices = rng.choice(len(self.examples), count, p=weights / weights.sum())
        return [self.examples[index] for index in indices]

    def _sample_first_look(self, canvas: Size, rng: Generator) -> _Placement:
        """Sample a whole screen with the canvas's orientation, or a close-up. Some are rotated."""
        while True:
            [example] = self.sample_examples(rng, 1)
            screen, quarter_turns = example.screen, 0
            if screen.style != "sketch":
                quarter_turns = int(rng.choice(4, p=_QUARTER_TURN_PROBABILITIES))
            if rng.random() < 0.15:
                zoom = math.exp(rng.uniform(*np.log(_CLOSE_UP_ZOOM_RANGE)))
                # The blur of a strong enlargement would give the zoom away.
                return _Placement(example, min(zoom * example.input_scale, 1.6), 1, quarter_turns)
            copy_count = 3 if screen.style == "web" and rng.random() < 0.2 else 1
            width, height = screen.width, screen.height * copy_count
            if ((width > height) != bool(quarter_turns % 2)) == (canvas[0] > canvas[1]):
                input_scale = min(grid.PHONE_WIDTH / min(width, height), grid.MAX_ZOOM)
                return _Placement(example, input_scale, copy_count, quarter_turns)

    def _build_batch(
        self, placements: Sequence[_Placement], canvas: Size, rng: Generator
    ) -> DetectorBatch:
        images, labels = zip(
            *(self._draw_example(placement, canvas, rng) for placement in placements), strict=True
        )
        return DetectorBatch(np.stack(images), labels)

    def _draw_example(
        self, placement: _Placement, canvas: Size, rng: Generator
    ) -> tuple[Pixels, ImageLabels]:
        """Draw an augmented example. It has no box labels where serving would not use its boxes."""
        example, screen = placement.example, placement.example.screen
        upright_canvas = canvas[::-1] if placement.quarter_turns % 2 else canvas
        width, height = self._sample_scaled_size(placement, upright_canvas, rng)
        copy_count, is_sketch = placement.copy_count, screen.style == "sketch"
        pixels, boxes, is_visible = augment.apply_random_affine(
            np.tile(screen.read_image(), (copy_count, 1, 1)),
            np.vstack(
                [screen.boxes + (0, index * screen.height) * 2 for index in range(copy_count)]
            ),
            (width, height * copy_count),
            upright_canvas,
            rng.normal(0, 1.2) if is_sketch else 0,
            rng,
        )
        pixels = np.ascontiguousarray(np.rot90(pixels, placement.quarter_turns))
        if is_sketch and rng.random() < 0.5:
            pixels = augment.apply_uneven_lighting(pixels, rng)
        pixels = augment.apply_quality_jitter(augment.apply_colour_jitter(pixels, rng), rng)
        if self.config.cutout:
            pixels = augment.apply_cutout(pixels, rng)

        has_boxes = not placement.quarter_turns and (
            0.7 <= placement.input_scale / example.input_scale <= 1.4
        )
        is_visible &= has_boxes
        rows = np.flatnonzero(is_visible) % max(len(screen.kinds), 1)
        return pixels, ImageLabels(
            boxes[is_visible],
            np.array([self._kind_indices[screen.kinds[row]] for row in rows], np.int64),
            example.confidence[rows],
            screen.vocabulary if has_boxes else frozenset(),
            screen.style,
            screen.scale * math.sqrt(width * height / (screen.width * screen.height)),
            placement.quarter_turns,
        )

    def _sample_scaled_size(self, placement: _Placement, canvas: Size, rng: Generator) -> Size:
        screen = placement.example.screen
        size = np.array([screen.width, screen.height]) * placement.input_scale
        if np.abs(np.log(size / canvas)).max() < 0.1:
            size = np.array(canvas, float)
        if self.config.relative_resize and rng.random() < 0.65:
            stretch = 0.15 if screen.style == "sketch" else 0.05
            size *= math.exp(rng.uniform(*np.log(_RESIZE_RANGES[screen.style])))
            size *= rng.uniform(1 - stretch, 1 + stretch, 2)
        width, height = size.round().clip(1).astype(int).tolist()
        return width, height


def _select_canvas_group(example: DetectorExample) -> str:
    screen = example.screen
    if screen.style == "sketch":
        return "wide sketch" if screen.width > screen.height else "tall sketch"
    return "phone" if screen.width * example.input_scale < 1.3 * grid.PHONE_WIDTH else "page"
