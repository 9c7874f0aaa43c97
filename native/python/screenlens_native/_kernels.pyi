from collections.abc import Sequence
from typing import Any, Final, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

_Device = Literal["cpu", "cuda"]
_Floats = NDArray[np.float32]
_Bytes = NDArray[np.uint8]
_Counts = NDArray[np.uint32]

BUILT_WITH_CUDA: Final[bool]
MAX_NEIGHBOURS: Final[int]
MAX_NMS_BOXES: Final[int]

class DeviceError(RuntimeError):
    """A GPU is absent, out of memory or has failed. Invalid arguments raise ValueError."""

def gpu_names() -> list[str]:
    """Return the names of the usable GPUs: none without a driver or in a build without CUDA."""

def require_gpu() -> None:
    """Check that the kernels can run on a GPU.

    Raises:
        DeviceError: They cannot. The message gives the reason.
    """

def instruction_sets() -> list[str]:
    """Return those of avx512, avx2, neon and portable that this CPU supports, fastest first."""

def instruction_set() -> str:
    """Return the name of the active instruction set."""

def use_instruction_set(name: str) -> None:
    """Select the instruction set for the whole process. All give identical results.

    Raises:
        ValueError: `name` is not in `instruction_sets()`.
    """

def nms(
    boxes: _Floats,
    scores: _Floats,
    kinds: NDArray[np.int32],
    max_iou: float,
    device: _Device = "cpu",
) -> NDArray[np.int64]:
    """Run class-aware, greedy non-maximum suppression (NMS).

    Args:
        boxes: (n, 4): left, top, right, bottom. n is at most MAX_NMS_BOXES.
        scores: (n,). Of equal scores, the lower index ranks higher.
        kinds: (n,): the class of each box.
        max_iou: From 0 to 1. A box is suppressed if its IoU with a higher-ranked kept box of the
            same kind exceeds this.
        device: Where to compute. The arrays are host arrays in either case.

    Returns:
        The indices of the kept boxes, in descending order of score.

    Raises:
        ValueError: A shape or limit is violated, or a value is NaN or above 1e15 in magnitude.
        DeviceError: `device` is "cuda" and no GPU is usable.
    """

def decode_and_nms(
    cells: _Floats,
    scores: _Floats,
    offsets: _Floats,
    min_score: float,
    max_iou: float,
    device: _Device = "cpu",
) -> tuple[_Floats, _Floats, NDArray[np.int32]]:
    """Decode the detector's raw outputs into boxes, and apply `nms`.

    Args:
        cells: (n, 3): the x, y and stride of each grid cell.
        scores: (n, kind_count).
        offsets: (n, kind_count * 4). An offset t puts its edge `stride * t * (1 + |t|)` from the
            cell's centre.
        min_score: Only the top MAX_NMS_BOXES scores above this are candidates.
        max_iou: As in `nms`.
        device: As in `nms`.

    Returns:
        The kept boxes (m, 4), scores (m,) and kinds (m,), in descending order of score.

    Raises:
        ValueError: A shape or threshold is invalid, or a kept box is not finite and within 1e15.
        DeviceError: `device` is "cuda" and no GPU is usable.
    """

def rasterise(
    boxes: _Floats, colours: NDArray[np.uint8], side: int, device: _Device = "cpu"
) -> NDArray[np.uint8]:
    """Paint boxes in descending order of area. A box covers every pixel that it intersects.

    Args:
        boxes: (n, 4): left, top, right and bottom, as fractions of the screen. n is at most 32,768.
        colours: (n, 4): red, green, blue, opacity.
        side: The output's width and height, from 1 to 1,024.
        device: Where to compute. The arrays are host arrays in either case.

    Returns:
        (side, side, 4): the segmented layout in RGB, and the box-attention map in alpha.

    Raises:
        ValueError: A shape or limit is violated, or a box is not finite and within 1e15.
        DeviceError: `device` is "cuda" and no GPU is usable.
    """

def unfilter_png(
    filtered: NDArray[np.uint8], width: int, height: int, channels: int
) -> NDArray[np.uint8] | None:
    """Reverse the row filters of an 8-bit, non-interlaced PNG.

    Args:
        filtered: The inflated data, (height * (1 + width * channels),).
        width: In pixels.
        height: In pixels.
        channels: 3 for RGB, 4 for RGBA.

    Returns:
        The RGB image, (height, width, 3), or None if any pixel is not opaque.

    Raises:
        ValueError: `channels`, the size of `filtered` or a row's filter type is invalid.
    """

def count_colours(colours: _Bytes, counts: _Counts | None = None) -> tuple[_Bytes, _Counts]:
    """Build a colour histogram.

    Args:
        colours: (n, 3), RGB.
        counts: (n,): the pixel count of each entry. The default is 1 each.

    Returns:
        The distinct colours (m, 3), ordered by red, and their total counts (m,).
    """

def spread_of_colours(colours: _Bytes, counts: _Counts) -> list[tuple[float, float]]:
    """Compute channel statistics of a histogram from `count_colours`.

    Returns:
        (mean, standard deviation) of CIELAB L, a and b, red - green, yellow - blue and Rec. 709
        luma.

    Raises:
        ValueError: The histogram has no pixels.
    """

def count_nearest(colours: _Bytes, counts: _Counts, palette: _Bytes) -> list[int]:
    """Assign the pixels of a histogram from `count_colours` to their nearest palette colours.

    Args:
        colours: (n, 3), RGB.
        counts: (n,).
        palette: (m, 3), RGB, with m from 1 to 256. Ties go to the lower index.

    Returns:
        The pixel count of each palette entry.
    """

def cluster_colours(colours: _Bytes, counts: _Counts) -> _Counts:
    """Cluster a histogram from `count_colours`. colours.h specifies the algorithm.

    Returns:
        The number of colours in each dynamic cluster.

    Raises:
        ValueError: A count is 0.
    """

def grade_edges(grey: _Bytes, thresholds: Sequence[tuple[int, int]]) -> tuple[_Bytes, list[int]]:
    """Run Canny edge detection, identical to OpenCV's, at several threshold pairs.

    Args:
        grey: (height, width).
        thresholds: 1 to 255 (low, high) pairs within [0, 2040], non-decreasing in both values.

    Returns:
        The edge levels, (height, width): the number of pairs at which each pixel is an edge. Then
        the edge pixel count of each pair.

    Raises:
        ValueError: `grey` is empty or `thresholds` is invalid.
    """

def count_mirrored(grades: _Bytes, least: int) -> tuple[int, int]:
    """Measure the symmetry of edge keypoints. edges.h specifies the algorithm.

    Args:
        grades: The edge levels from `grade_edges`, (height, width).
        least: The minimum level of a keypoint.

    Returns:
        The number of symmetric matches, and the number of keypoints.
    """

def count_crowded(picture: _Bytes) -> tuple[int, int]:
    """Measure the contour congestion of an RGB image. edges.h specifies the algorithm.

    Returns:
        The number of congested contour pixels, and the number of contour pixels.
    """

def quadtree_leaves(picture: _Bytes) -> NDArray[np.int32]:
    """Split an RGB image, (height, width, 3), into blocks of nearly uniform hue and saturation.

    Returns:
        (n, 4): the left, top, width and height of each leaf.
    """

def local_covariance(
    features: Sequence[_Floats], noise: Sequence[float], window: Sequence[float]
) -> _Floats:
    """Compute the determinant of the features' local covariance matrix at each pixel.

    Args:
        features: One to three planes, all (height, width).
        noise: The value to add to each feature's variance.
        window: A separable filter: an odd number, below 1,024, of positive taps. It is truncated
            and renormalised at the borders.

    Returns:
        (height, width).

    Raises:
        ValueError: The shapes or lengths disagree, or `window` is invalid.
    """

def histogram_entropy(values: _Floats, bins: int, noise: float) -> float:
    """Compute the entropy of a histogram of `values`, with equal bins over their range.

    Args:
        values: (height, width).
        bins: From 1 to 2**20.
        noise: At least 1e-15.

    Returns:
        The entropy in nats, or 0 if the range of `values` is at most `noise`.

    Raises:
        ValueError: An argument is out of range, or a value is not finite and within 1e15.
    """

class VectorIndex:
    """A thread-safe index for exact Euclidean nearest-neighbour search."""

    def __init__(self, dimensions: int, device: _Device = "cpu", threads: int = 1) -> None:
        """Create an empty index.

        Args:
            dimensions: From 1 to 1,024.
            device: Where the vectors are stored and searched.
            threads: The maximum number of CPU threads per call, from 1 to 1,024.

        Raises:
            ValueError: An argument is out of range.
            DeviceError: `device` is "cuda" and no GPU is usable.
        """

    def __len__(self) -> int:
        """Return the number of live (added and not removed) rows."""

    def add(self, vectors: _Floats) -> None:
        """Append `vectors`, (n, dimensions). Row IDs count from 0 and are never reused.

        Raises:
            ValueError: The shape is wrong, or a value is not finite and within 1e15.
            DeviceError: The GPU is out of memory. The index is unchanged.
        """

    def remove(self, row: int) -> None:
        """Remove a row and overwrite its vector in memory.

        Raises:
            ValueError: `row` is not a live row.
        """

    def vectors(self, rows: NDArray[np.int64]) -> _Floats:
        """Return copies of the vectors with IDs `rows`, as (len(rows), dimensions).

        Raises:
            ValueError: One of `rows` is not a live row.
        """

    def search(
        self, queries: _Floats, k: int, allowed: NDArray[np.bool_] | None = None
    ) -> tuple[_Floats, NDArray[np.int64]]:
        """Find the `k` nearest live rows of each query.

        Args:
            queries: (n, dimensions).
            k: From 1 to MAX_NEIGHBOURS.
            allowed: A mask of the rows to search, with an entry for every row ever added,
                including removed ones. A mask that excludes a query's neighbours is slower,
                because the quantized codes prune fewer of the remaining rows.

        Returns:
            Distances and row IDs, each (n, min(k, rows searched)), nearest first. Equal distances
            are ordered by row ID.

        Raises:
            ValueError: A shape or `k` is invalid, or a value is not finite and within 1e15.
            TypeError: `allowed` is not a boolean array.
        """

class _DeviceArray(Protocol):
    """A contiguous array in device-accessible memory, such as torch's, CuPy's or pycuda's.

    The functions below enqueue their work on the CUDA stream with the handle `stream`, and return
    immediately. They validate shapes and dtypes, but not values: they raise TypeError for an object
    that is not a device array, ValueError for a wrong shape, dtype or alignment, and DeviceError
    if CUDA fails.
    """

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]: ...

def gpu_resize(picture: _DeviceArray, resized: _DeviceArray, stream: int) -> None:
    """Enqueue a bilinear resize, byte-identical to OpenCV's.

    Args:
        picture: uint8 (height, width, 3).
        resized: Output, uint8 (new_height, new_width, 3).
        stream: A CUDA stream handle.
    """

def gpu_nms(
    boxes: _DeviceArray,
    scores: _DeviceArray,
    kinds: _DeviceArray,
    max_iou: float,
    kept: _DeviceArray,
    count: _DeviceArray,
    stream: int,
) -> None:
    """Enqueue `nms` on device arrays.

    Args:
        boxes: float32 (n, 4).
        scores: float32 (n,).
        kinds: int32 (n,).
        max_iou: As in `nms`.
        kept: Output, int32 (capacity,): the indices of the top kept boxes, up to the capacity.
        count: Output, int32 (1,): the number of indices written.
        stream: A CUDA stream handle.
    """

def gpu_decode_and_nms(
    cells: _DeviceArray,
    scores: _DeviceArray,
    offsets: _DeviceArray,
    min_score: float,
    max_iou: float,
    boxes: _DeviceArray,
    best: _DeviceArray,
    kinds: _DeviceArray,
    counts: _DeviceArray,
    stream: int,
) -> None:
    """Enqueue `decode_and_nms` for a batch of images. Detections beyond the capacity are dropped.

    Args:
        cells: float32 (n, 3), shared by all images.
        scores: float32 (batch_size, n, kind_count).
        offsets: float32 (batch_size, n, kind_count * 4).
        min_score: As in `decode_and_nms`.
        max_iou: As in `nms`.
        boxes: Output, float32 (batch_size, capacity, 4).
        best: Output, float32 (batch_size, capacity): the scores of `boxes`.
        kinds: Output, int32 (batch_size, capacity).
        counts: Output, int32 (batch_size,): the number of detections written for each image.
        stream: A CUDA stream handle.
    """

def gpu_rasterise(
    boxes: _DeviceArray,
    colours: _DeviceArray,
    counts: _DeviceArray,
    pictures: _DeviceArray,
    stream: int,
    kinds: _DeviceArray | None = None,
    size: tuple[float, float] = (1, 1),
) -> None:
    """Enqueue `rasterise` for a batch of layouts.

    To paint the output of `gpu_decode_and_nms`, pass its `kinds`, one colour per kind, and the
    size of the network's input.

    Args:
        boxes: float32 (batch_size, capacity, 4).
        colours: uint8 (batch_size, capacity, 4), or (kind_count, 4) with `kinds`.
        counts: int32 (batch_size,): the number of valid boxes in each layout.
        pictures: Output, uint8 (batch_size, side, side, 4).
        stream: A CUDA stream handle.
        kinds: int32 (batch_size, capacity). A box whose kind is out of range is not painted.
        size: The screen's width and height, in the units of `boxes`.
    """

def gpu_search(
    index: VectorIndex,
    queries: _DeviceArray,
    distances: _DeviceArray,
    rows: _DeviceArray,
    stream: int,
    allowed: NDArray[np.bool_] | None = None,
) -> None:
    """Enqueue `index.search` on device arrays.

    Args:
        index: An index on the "cuda" device.
        queries: float32 (n, dimensions).
        distances: Output, float32 (n, k). Its shape sets k. Unused entries are inf.
        rows: Output, int64 (n, k). Unused entries are -1.
        stream: A CUDA stream handle.
        allowed: A host array, as in `VectorIndex.search`.
    """
