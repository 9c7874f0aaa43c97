"""Detects near-duplicates: screens that were re-encoded, resized or barely changed."""

import zlib

import numpy as np
from numpy.typing import NDArray

from screenlens_services.core.viewports import THUMBNAIL_SIDE
from screenlens_services.imaging.pixels import Pixels
from screenlens_services.indexer.storage.base import Snapshot

MAX_DISTANCE = 0.6
"""The embedding distance beyond which two screens' pixels are not compared, to save time."""
# A change is measured relative to the images' own detail, of which a wireframe has very little.
_NOISE_LEVELS, _MAX_CHANGE = 2, 0.02
_STATUS_BAR_ROWS = 3
_NEIGHBOUR_COUNT = 8


def compress_thumbnail(thumbnail: Pixels | None) -> bytes:
    """Return a viewport's thumbnail in its stored form, which is empty for None."""
    return b"" if thumbnail is None else zlib.compress(thumbnail.tobytes(), 1)


class DuplicateDetector:
    """Compares the screens of one snapshot by their thumbnails, which it caches."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._thumbnails: dict[int, NDArray[np.int16]] = {}

    def is_duplicate(self, key: int, other_key: int) -> bool:
        """Return whether two screens match in every viewport: long pages often share a top."""
        first, second = self._get_thumbnails(key), self._get_thumbnails(other_key)
        return (
            first.shape == second.shape
            and first.size > 0
            and measure_change(first, second) < _MAX_CHANGE
        )

    def _get_thumbnails(self, key: int) -> NDArray[np.int16]:
        if key not in self._thumbnails:
            pixel_bytes = b"".join(
                map(zlib.decompress, filter(None, self._snapshot.get_thumbnails(key)))
            )
            thumbnails = np.frombuffer(pixel_bytes, np.uint8).reshape(
                -1, THUMBNAIL_SIDE, THUMBNAIL_SIDE, 3
            )
            self._thumbnails[key] = thumbnails[:, _STATUS_BAR_ROWS:].astype(np.int16)
        return self._thumbnails[key]


def measure_change(first: NDArray[np.int16], second: NDArray[np.int16]) -> float:
    """Return the pixel difference relative to the gradient sum, in the viewport that differs most.

    Resampling shifts edges, so a fraction of the local vertical gradient is tolerated.

    Args:
        first: RGB thumbnails of shape (viewports, height, width, 3).
        second: Thumbnails of the same shape.
    """
    gradients = np.abs(np.diff(first + second, axis=1)) // 2
    tolerance = _NOISE_LEVELS + np.maximum(gradients[:, 1:], gradients[:, :-1]) // 4
    excess = (np.abs(first - second)[:, 1:-1] - tolerance).clip(0)
    return float((excess.sum(axis=(1, 2, 3)) / (gradients.sum(axis=(1, 2, 3)) + 1)).max())


def find_duplicate_pairs(snapshot: Snapshot, rows: NDArray[np.intp]) -> list[tuple[int, int]]:
    """Return the sorted key pairs of near-duplicate screens among the neighbours of `rows`."""
    if not len(rows):
        return []
    detector, pairs = DuplicateDetector(snapshot), set()
    distances, nearest = snapshot.index.search(snapshot.index.vectors(rows), _NEIGHBOUR_COUNT)
    for query_index, rank in np.argwhere(distances < MAX_DISTANCE).tolist():
        first, second = sorted(
            snapshot.keys[[rows[query_index], nearest[query_index, rank]]].tolist()
        )
        if (
            first != second
            and (first, second) not in pairs
            and detector.is_duplicate(first, second)
        ):
            pairs.add((first, second))
    return sorted(pairs)
