"""Converts a viewport to the input tensors of Screenlens's embedder."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screenlens.common.kinds import COARSE_KINDS
from screenlens_services.core.coarse_kinds import to_coarse_layout
from screenlens_services.core.viewports import Viewport
from screenlens_services.indexer.embedding import colour_histogram

MAX_INPUT_ELEMENTS = 96
FEATURE_COUNT = 1536
OTHER_KIND = len(COARSE_KINDS)
_KIND_INDICES = {kind: number for number, kind in enumerate(COARSE_KINDS)}
# The scores that map to confidences 0 and 1. With a threshold instead of a ramp, re-encoding an
# image could add or remove a large box, and change the vector greatly.
_CONFIDENCE_RAMP = (0.12, 0.6)


class EmbedderInputs(NamedTuple):
    """The embedder's inputs for one viewport. Field names and order are the ONNX inputs'."""

    boxes: NDArray[np.float32]
    """Shape (MAX_INPUT_ELEMENTS, 4), in fractions of the viewport."""
    kinds: NDArray[np.int64]
    sureness: NDArray[np.float32]
    """Each element's confidence, from 0 to 1. 0 for padding rows."""
    context: NDArray[np.float32]
    """log(height / width), then 1 for a sketch and otherwise 0."""
    palette: NDArray[np.float32]
    features: NDArray[np.float32]
    """The detector's backbone features, or zeros if they are unavailable."""


def build_inputs(viewport: Viewport, with_features: bool) -> EmbedderInputs:
    """Return the inputs for the `MAX_INPUT_ELEMENTS` highest-scoring elements of `viewport`.

    Args:
        viewport: The elements and appearance features.
        with_features: Whether the detector's backbone features are valid for this embedder.
    """
    layout = to_coarse_layout(viewport.layout).select_top(MAX_INPUT_ELEMENTS)
    appearance = viewport.appearance
    inputs = EmbedderInputs(
        np.zeros((MAX_INPUT_ELEMENTS, 4), np.float32),
        np.zeros(MAX_INPUT_ELEMENTS, np.int64),
        np.zeros(MAX_INPUT_ELEMENTS, np.float32),
        np.array([math.log(layout.height / layout.width), viewport.style == "sketch"], np.float32),
        np.zeros(colour_histogram.PALETTE_SIZE, np.float32),
        np.zeros(FEATURE_COUNT, np.float32),
    )
    count = len(layout.kinds)
    inputs.boxes[:count] = layout.normalise_boxes()
    inputs.kinds[:count] = [_KIND_INDICES.get(kind, OTHER_KIND) for kind in layout.kinds]
    inputs.sureness[:count] = np.interp(layout.scores, _CONFIDENCE_RAMP, (0, 1))
    if appearance.thumbnail is not None:
        inputs.palette[:] = colour_histogram.compute_palette(appearance.thumbnail)
    if (
        with_features
        and appearance.detector_features is not None
        and len(appearance.detector_features) == FEATURE_COUNT
    ):
        inputs.features[:] = appearance.detector_features
    return inputs
