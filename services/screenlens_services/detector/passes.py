"""Chooses the size and the orientation at which the network sees an image.

A cheap first look predicts the style, the scale and the rotation. A full pass at the working scale
follows, unless the first look was one.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from screenlens_services.core.rotation import rotate_image
from screenlens_services.detector import grid
from screenlens_services.detector.detections import Detections
from screenlens_services.detector.scale_estimation import combine_estimates
from screenlens_services.detector.tiled_inference import TiledInference, TileInference
from screenlens_services.imaging.pixels import Pixels

_MAX_RESIZE_RATIO = 1.12
"""A pass is not repeated for a working scale that differs by less than this."""
_MIN_ROTATION_PROBABILITY = 0.9
# An icon or a photo has no upright orientation that matters, so a rotated image must contain text.
_MIN_ROTATED_LINE_COUNT, _MIN_ROTATED_LINE_SCORE = 2, 0.5


class FinalPass(NamedTuple):
    """The pass whose detections are reported, and the properties of the image."""

    inference: TiledInference
    """Its image is upright."""
    style: str
    scale: float
    """Image pixels per CSS pixel or dp. 0 if unknown."""
    rotation: int = 0
    """The clockwise degrees by which the image was rotated for `inference`."""


def run_passes(
    pixels: Pixels,
    style: str | None,
    scale: float | None,
    infer_tile: TileInference,
    select_text_lines: Callable[[Detections], Detections],
) -> FinalPass:
    """Run the passes of a network that has the `zoom` and `rotations` outputs.

    Args:
        pixels: The RGB image.
        style: The image's style, or None to predict it.
        scale: Image pixels per CSS pixel or dp, or None to estimate it.
        infer_tile: Runs the network.
        select_text_lines: Returns the text lines among detections.
    """
    first_look = _create_first_look(pixels, infer_tile)
    if rotation := _get_confident_rotation(first_look):
        upright_look = _create_first_look(rotate_image(pixels, -rotation), infer_tile)
        if _get_confident_rotation(upright_look) == 0 and (style or upright_look.style) != "sketch":
            final_pass = _run_full_pass(upright_look, style, scale, infer_tile)
            lines = select_text_lines(final_pass.inference.detections)
            if (lines.scores > _MIN_ROTATED_LINE_SCORE).sum() >= _MIN_ROTATED_LINE_COUNT:
                return final_pass._replace(rotation=rotation)
    return _run_full_pass(first_look, style, scale, infer_tile)


def _create_first_look(pixels: Pixels, infer_tile: TileInference) -> TiledInference:
    return TiledInference(pixels, grid.compute_first_look(*pixels.shape[1::-1]), infer_tile)


def _get_confident_rotation(first_look: TiledInference) -> int | None:
    probabilities = first_look.rotation_probabilities
    if probabilities is None or probabilities.max() < _MIN_ROTATION_PROBABILITY:
        return None
    return 90 * int(probabilities.argmax())


def _run_full_pass(
    first_look: TiledInference, style: str | None, scale: float | None, infer_tile: TileInference
) -> FinalPass:
    pixels, (height, width) = first_look.pixels, first_look.pixels.shape[:2]
    style = style or first_look.style or grid.infer_style_from_aspect_ratio(width, height)

    def select_pass(previous: TiledInference, image_scale: float) -> TiledInference:
        """Return `previous` if it suits `image_scale`, or else a new pass."""
        factor = grid.compute_working_scale(width, height, style, image_scale)
        geometry = grid.compute_geometry(width, height, factor)
        log_ratio = math.log(geometry.resize_factor / previous.geometry.resize_factor)
        is_full = previous.geometry.source_size == geometry.source_size
        if is_full and abs(log_ratio) < math.log(_MAX_RESIZE_RATIO):
            return previous
        return TiledInference(pixels, geometry, infer_tile)

    if scale or style == "sketch":
        return FinalPass(select_pass(first_look, scale or 0), style, scale or 0)

    def estimate_scale(*passes: TiledInference) -> float:
        estimates = [inference.scale for inference in passes if inference.scale]
        return combine_estimates(estimates, style) if estimates else 0

    full_pass = select_pass(first_look, estimate_scale(first_look))
    zoom = full_pass.scale * full_pass.geometry.resize_factor
    if zoom and not grid.MIN_ZOOM <= zoom <= grid.MAX_ZOOM:
        repeated_pass = select_pass(full_pass, estimate_scale(full_pass))
        return FinalPass(repeated_pass, style, estimate_scale(full_pass, repeated_pass))
    return FinalPass(full_pass, style, estimate_scale(first_look, full_pass))
