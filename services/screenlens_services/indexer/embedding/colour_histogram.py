"""Colour features of a viewport: a histogram for the embedder, and names for search filters."""

import colorsys
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ImageColor

from screenlens.common.colours import SEARCHABLE_COLOURS as NAMES
from screenlens.common.errors import InvalidInput
from screenlens_services.imaging.pixels import Pixels

# The upper bound of each named hue, in degrees.
_HUE_UPPER_BOUNDS = dict(zip(NAMES, (14, 42, 66, 162, 190, 255, 315, 345), strict=False))
_NEUTRALS = NAMES[-3:]
# The minimum fraction of pixels for a colour name to apply. One button is enough for a hue, while
# neutral colours need more because every screen has some grey.
_MIN_FRACTIONS = np.array([0.25 if name in _NEUTRALS else 0.012 for name in NAMES])
_MIN_ACCENT_FRACTION = 0.001
_HEX_CHARACTERS = "#0123456789abcdef"
_DARK_LEVEL = 110
_QUANTISATION_LEVELS = 32
_SWATCH_BANDWIDTH = 14
_GRADIENT_BIN_EDGES = np.array([0, 2, 6, 16, 40, 256])
_GREYS = [(0, 0, value) for value in (0, 0.12, 0.25, 0.4, 0.55, 0.7, 0.82, 0.9, 0.95, 1)]
_TINTS = [(0.15, 0.95), (0.5, 0.85), (0.9, 0.9), (0.7, 0.4)]
_SWATCHES = [*_GREYS, *((hue / 12, *tint) for hue in range(12) for tint in _TINTS)]
PALETTE_SIZE = len(_SWATCHES) + len(_GRADIENT_BIN_EDGES) - 1


def compute_palette(thumbnail: Pixels) -> NDArray[np.float32]:
    """Return the embedder's colour features for an RGB thumbnail.

    Returns:
        Shape (PALETTE_SIZE,): a soft histogram over the swatches in Lab space, then a histogram of
            vertical gradient magnitudes. Both are raised to a power below 1, which gives weight to
            small accents.
    """
    colours, fractions = _compute_histogram(thumbnail)
    swatches = _get_lab_swatches()
    lab = _to_lab(colours)
    distances = (lab**2).sum(1)[:, None] - 2 * lab @ swatches.T + (swatches**2).sum(1)
    affinities = np.exp(
        (distances.min(1, keepdims=True) - distances).clip(-8000) / _SWATCH_BANDWIDTH**2
    )
    swatch_fractions = (fractions / affinities.sum(1)) @ affinities
    grey = cv2.cvtColor(thumbnail, cv2.COLOR_RGB2GRAY)
    gradient_counts = np.bincount(cv2.absdiff(grey[1:], grey[:-1]).ravel(), minlength=256)
    gradient_fractions = (
        np.add.reduceat(gradient_counts, _GRADIENT_BIN_EDGES[:-1]) / gradient_counts.sum()
    )
    return np.concatenate(
        [swatch_fractions**0.4, 0.5 * np.sqrt(gradient_fractions)], dtype=np.float32
    )


def list_colour_names(thumbnail: Pixels) -> list[str]:
    """Return the colour names that cover at least their minimum fraction of an RGB thumbnail."""
    is_present = _compute_name_fractions(thumbnail) >= _MIN_FRACTIONS
    return [NAMES[index] for index in np.flatnonzero(is_present)]


def list_accent_names(thumbnail: Pixels) -> list[str]:
    """Return the names of the hues in an RGB thumbnail, even minor ones, most frequent first."""
    fractions = _compute_name_fractions(thumbnail)[: -len(_NEUTRALS)]
    order = np.argsort(-fractions, kind="stable")
    return [NAMES[index] for index in order if fractions[index] >= _MIN_ACCENT_FRACTION]


def classify_tone(thumbnail: Pixels) -> str:
    """Return "dark" if over half of the RGB thumbnail's pixels are dark, and otherwise "light"."""
    dark = cv2.cvtColor(thumbnail, cv2.COLOR_RGB2GRAY) < _DARK_LEVEL
    return "dark" if dark.mean() > 0.5 else "light"


def resolve_colour_name(colour: str) -> str:
    """Map a CSS colour name, a hex code, or comma-separated rgb() or hsl() to one of `NAMES`.

    Raises:
        InvalidInput: `colour` cannot be parsed, or is an ambiguous 8-digit hex code.
    """
    normalised = "".join(colour.lower().split())
    if normalised in NAMES:
        return normalised
    try:
        if len(normalised.removeprefix("#")) == 8 and not normalised.strip(_HEX_CHARACTERS):
            raise ValueError  # Ambiguous: Android puts the alpha first, and CSS last.
        is_hex = not normalised.strip(_HEX_CHARACTERS)
        rgb = ImageColor.getrgb(f"#{normalised.lstrip('#')}" if is_hex else normalised)[:3]
    except ValueError:
        raise InvalidInput(
            f"{colour!r:.40} is not a colour: give one such as #1a73e8, or {', '.join(NAMES)}"
        ) from None
    return NAMES[int(_classify_colours(np.array([rgb], np.float32).clip(0, 255) / 255)[0])]


def _compute_name_fractions(thumbnail: Pixels) -> NDArray[np.float64]:
    colours, fractions = _compute_histogram(thumbnail)
    return np.bincount(_classify_colours(colours), fractions, len(NAMES)).astype(np.float64)


def _compute_histogram(thumbnail: Pixels) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return the distinct quantised RGB colours, from 0 to 1, and each one's fraction of pixels."""
    levels = thumbnail.reshape(-1, 3) // (256 // _QUANTISATION_LEVELS)
    cube = (_QUANTISATION_LEVELS,) * 3
    cells, counts = np.unique(np.ravel_multi_index(tuple(levels.T), cube), return_counts=True)
    colours = np.column_stack(np.unravel_index(cells, cube)) / (_QUANTISATION_LEVELS - 1)
    return colours.astype(np.float32), (counts / len(levels)).astype(np.float32)


def _classify_colours(colours: NDArray[np.float32]) -> NDArray[np.intp]:
    """Return the index in `NAMES` of each RGB colour, whose channels are from 0 to 1."""
    hue, saturation, value = cv2.cvtColor(colours[None], cv2.COLOR_RGB2HSV)[0].T
    name_indices: NDArray[np.intp] = np.digitize(hue, list(_HUE_UPPER_BOUNDS.values())) % len(
        _HUE_UPPER_BOUNDS
    )
    name_indices[(hue > 5) & (hue < 50) & (value < 0.62) & ((hue > 14) | (saturation < 0.6))] = (
        NAMES.index("brown")
    )
    name_indices[(name_indices == 0) & (saturation < 0.4) & (value > 0.8)] = NAMES.index("pink")
    neutral = (saturation < 0.22) | (saturation * value < 0.14)
    name_indices[neutral] = NAMES.index("black") + np.digitize(value[neutral], [0.22, 0.9])
    return name_indices


def _to_lab(colours: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(cv2.cvtColor(colours[None], cv2.COLOR_RGB2Lab)[0], np.float32)


@cache
def _get_lab_swatches() -> NDArray[np.float32]:
    return _to_lab(np.array([colorsys.hsv_to_rgb(*swatch) for swatch in _SWATCHES], np.float32))
