"""The inputs of VINS's embedder (Bunian et al. 2021): a layout drawn with a colour per kind."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from screenlens_native import rasterise
from screenlens_services.core.kinds import PARENT_KINDS
from screenlens_services.core.layout import MIN_SEARCH_SCORE, Layout

RASTER_SIDE = 256
_CONFIDENT_SCORE = 0.7


class LayoutRasteriser:
    """Builds the inputs of VINS's embedder.

    Args:
        palette: The RGB colour of each kind. A kind with no colour uses its parent kind's, or is
            omitted.
    """

    def __init__(self, palette: Mapping[str, Sequence[int]]) -> None:
        palette_indices = {kind: index for index, kind in enumerate(palette)}
        self._kind_indices = {
            kind: palette_indices[parent]
            for kind, parent in PARENT_KINDS.items()
            if parent in palette_indices
        } | palette_indices
        self._colours = np.array([[*colour, 255] for colour in palette.values()], np.uint8)

    def build_inputs(self, layout: Layout) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
        """Return the RGBA image, of shape (256, 256, 4), and the kind presence vector."""
        image = rasterise(*self.build_patches(layout), RASTER_SIDE)
        return image, self.compute_kind_presence(layout)

    def build_patches(self, layout: Layout) -> tuple[NDArray[np.float32], NDArray[np.uint8]]:
        """Return boxes (N, 4) in fractions of the screen, and RGBA colours with confidence as
        alpha.
        """
        has_colour, kind_indices, confidences = self._encode_elements(layout)
        colours = self._colours[kind_indices]
        colours[:, 3] = (255 * confidences).round()
        size = np.array([layout.width, layout.height] * 2, np.float32)
        return layout.boxes[has_colour] / size, colours

    def compute_kind_presence(self, layout: Layout) -> NDArray[np.float32]:
        """Return the highest confidence, from 0 to 1, of an element of each palette kind."""
        _, kind_indices, confidences = self._encode_elements(layout)
        present = np.zeros(len(self._colours), np.float32)
        np.maximum.at(present, kind_indices, confidences)
        return present

    def _encode_elements(
        self, layout: Layout
    ) -> tuple[NDArray[np.bool_], NDArray[np.intp], NDArray[np.float64]]:
        """Return a mask of the elements that have a colour, and their indices and confidences."""
        kind_indices = np.array(
            [self._kind_indices.get(kind, -1) for kind in layout.kinds], np.intp
        )
        has_colour = kind_indices >= 0
        # Confidence is a ramp, not a threshold. With a threshold, re-encoding an image could add
        # or remove a large box, and change the vector greatly.
        confidences = np.interp(
            layout.scores[has_colour], [MIN_SEARCH_SCORE, _CONFIDENT_SCORE], [0, 1]
        )
        return has_colour, kind_indices[has_colour], confidences
