"""Chooses the input size for a network without the `zoom` output: from 0.6.0, or a baseline.

Such a network was trained at its style's default size, enlarged for images with small text.
"""

import math
from collections.abc import Callable

import numpy as np

from screenlens_services.detector import grid
from screenlens_services.detector.detections import Detections
from screenlens_services.detector.passes import FinalPass
from screenlens_services.detector.tiled_inference import TiledInference, TileInference
from screenlens_services.detector.tiles import TileLimits
from screenlens_services.imaging.pixels import Pixels

# Text line box heights in network input pixels. The margin barely shrinks with the font size.
_MIN_LINE_HEIGHT, _TARGET_LINE_HEIGHT, _LINE_MARGIN = 14, 18, 7
# Only an image of one tile has detector features. With other limits than those of 0.6.0, a query's
# vector would differ from the one that a library stored for the same image and models.
_TILE_LIMITS = TileLimits(area=1_500_000, min_side=1216, max_width=math.inf, max_height=math.inf)


def run_default_size_passes(
    pixels: Pixels,
    style: str | None,
    scale: float | None,
    infer_tile: TileInference,
    select_text_lines: Callable[[Detections], Detections],
) -> FinalPass:
    """Run the network at the default size of `style`, and at larger ones while the text is small.

    `scale` does not affect the size, and is only passed on.
    """
    height, width = pixels.shape[:2]

    def create_pass(size: grid.Size) -> TiledInference:
        geometry = grid.InputGeometry((width, height), size, size)
        return TiledInference(pixels, geometry, infer_tile, _TILE_LIMITS)

    initial_style = style or grid.infer_style_from_aspect_ratio(width, height)
    inference = create_pass(size := grid.compute_default_size(width, height, initial_style))
    style = style or inference.style or initial_style
    if (default_size := grid.compute_default_size(width, height, style)) != size:
        inference = create_pass(size := default_size)
    while len(lines := select_text_lines(inference.detections).boxes) > 4:
        line_height = float(np.median(lines[:, 3] - lines[:, 1]))
        growth = (_TARGET_LINE_HEIGHT - _LINE_MARGIN) / max(line_height - _LINE_MARGIN, 4)
        larger_size = grid.compute_input_size(width, height, min(size[1] / height * growth, 1))
        if line_height >= _MIN_LINE_HEIGHT or math.prod(larger_size) <= 2 * math.prod(size):
            break
        inference = create_pass(size := larger_size)
    return FinalPass(inference, style, scale or 0)
