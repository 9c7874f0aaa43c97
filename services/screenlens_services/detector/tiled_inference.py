"""One inference pass over an image at one input size, tile by tile."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screenlens.common.limits import MAX_SCALE, MIN_SCALE
from screenlens_services.detector import tiles
from screenlens_services.detector.detections import MAX_IOU, Detections
from screenlens_services.detector.grid import InputGeometry, Size, pad_image
from screenlens_services.imaging.pixels import Pixels
from screenlens_services.imaging.resize import resize_image


class TileResult(NamedTuple):
    """The network's output for one tile. What a network or a blank tile lacks is None."""

    detections: Detections
    resized_image: Pixels | None = None
    style: str | None = None
    features: NDArray[np.float32] | None = None
    log_zoom: float | None = None
    """The natural logarithm of input pixels per CSS pixel or dp."""
    rotation_logits: NDArray[np.float32] | None = None
    """Shape (4,): for each number of anticlockwise quarter turns of an upright screen."""


TileInference = Callable[[Pixels, Size], TileResult]
"""Resizes an image to a size and runs the network. It may do both on the GPU."""


class TiledInference:
    """Runs inference lazily: only on the tiles that a property needs, and once on each.

    Args:
        pixels: The RGB image at its original size.
        geometry: How the image is cropped, resized and padded before tiling.
        infer_tile: Runs the network.
        tile_limits: The size of a tile.
    """

    def __init__(
        self,
        pixels: Pixels,
        geometry: InputGeometry,
        infer_tile: TileInference,
        tile_limits: tiles.TileLimits = tiles.DEFAULT_LIMITS,
    ) -> None:
        self.pixels, self.geometry = pixels, geometry
        self._source = pixels[: geometry.source_size[1], : geometry.source_size[0]]
        self._infer_tile = infer_tile
        self._tiles = tiles.compute_tiles(*geometry.input_size, tile_limits)
        self._is_padded = geometry.content_size != geometry.input_size
        self._is_resized_by_tile = len(self._tiles) == 1 and not self._is_padded
        self._tile_results: dict[tiles.Tile, TileResult] = {}

    @property
    def style(self) -> str | None:
        """The predicted style of the first tile that has one."""
        return next(filter(None, (self._get_tile_result(tile).style for tile in self._tiles)), None)

    @property
    def features(self) -> NDArray[np.float32] | None:
        """The network's feature vector, or None if the image has several tiles."""
        return self._get_tile_result(self._tiles[0]).features if len(self._tiles) == 1 else None

    @property
    def rotation_probabilities(self) -> NDArray[np.float32] | None:
        """The softmax of the first tile's `rotation_logits`."""
        if (logits := self._get_tile_result(self._tiles[0]).rotation_logits) is None:
            return None
        return np.asarray(np.exp(logits - np.logaddexp.reduce(logits)))

    @cached_property
    def scale(self) -> float:
        """The median over tiles of the image pixels per CSS pixel or dp. 0 if none predicts it."""
        results = map(self._get_tile_result, self._tiles)
        log_zooms = [result.log_zoom for result in results if result.log_zoom is not None]
        if not log_zooms:
            return 0
        log_scale = np.median(log_zooms) - math.log(self.geometry.resize_factor)
        return math.exp(np.clip(log_scale, math.log(MIN_SCALE), math.log(MAX_SCALE)))

    @cached_property
    def resized_image(self) -> Pixels:
        """The image at `geometry.content_size`."""
        if self._is_resized_by_tile:
            resized_image = self._get_tile_result(self._tiles[0]).resized_image
            if resized_image is not None:
                return resized_image
        return resize_image(self._source, *self.geometry.content_size)

    @cached_property
    def detections(self) -> Detections:
        """The merged detections of all tiles, in the pixels of `resized_image`."""
        detections = tiles.merge_detections(
            self._tiles, [self._get_tile_result(tile).detections for tile in self._tiles], MAX_IOU
        )
        if not self._is_padded:
            return detections
        centres = (detections.boxes[:, :2] + detections.boxes[:, 2:]) / 2
        return detections[np.flatnonzero((centres < self.geometry.content_size).all(axis=1))]

    @cached_property
    def _padded_image(self) -> Pixels:
        return pad_image(self.resized_image, *self.geometry.input_size)

    def _get_tile_result(self, tile: tiles.Tile) -> TileResult:
        if tile not in self._tile_results:
            if self._is_resized_by_tile:
                self._tile_results[tile] = self._infer_tile(self._source, self.geometry.input_size)
            else:
                x_span, y_span = tile
                crop = self._padded_image[y_span.start : y_span.end, x_span.start : x_span.end]
                result = self._infer_tile(crop, (crop.shape[1], crop.shape[0]))
                self._tile_results[tile] = result._replace(resized_image=None)
        return self._tile_results[tile]
