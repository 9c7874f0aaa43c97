"""Optimised NumPy and OpenCV baselines for the native kernels."""

import cv2
import numpy as np
from numpy.typing import NDArray

Floats, Bytes = NDArray[np.float32], NDArray[np.uint8]
_CEILING = np.array([1, 1, -1, -1], np.float32)


def opencv_nms(boxes: Floats, scores: Floats, kinds: NDArray[np.int32], max_iou: float) -> NDArray:
    """Return the indices that OpenCV's per-class NMS retains. `scores` must be positive."""
    sized = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]]).astype(np.float64)
    return np.asarray(cv2.dnn.NMSBoxesBatched(sized, scores, kinds, 0, max_iou), int)


def _sort_by_descending_area(boxes: Floats, colours: Bytes, side: int) -> tuple[list, Bytes]:
    sizes = boxes[:, 2:] - boxes[:, :2]
    order = np.argsort(-sizes[:, 0] * sizes[:, 1], kind="stable")
    edges = np.abs(np.floor(boxes[order] * (side * _CEILING))).astype(np.int32)
    return edges.tolist(), colours[order]


def numpy_rasterise(boxes: Floats, colours: Bytes, side: int) -> Bytes:
    """Opaque boxes only. Pixels are filled as 32-bit words, which is far quicker than RGB."""
    edges, colours = _sort_by_descending_area(boxes, colours, side)
    words = np.zeros((side, side), np.uint32)
    for (left, top, right, bottom), word in zip(edges, colours.view(np.uint32)[:, 0], strict=True):
        words[top:bottom, left:right] = word
    return words.view(np.uint8).reshape(side, side, 4)


def opencv_rasterise(boxes: Floats, colours: Bytes, side: int) -> Bytes:
    """Word fills for opaque boxes, and OpenCV's vectorised blend, in place, for the others."""
    edges, colours = _sort_by_descending_area(boxes, colours, side)
    image = np.zeros((side, side, 4), np.uint8)
    words = image.view(np.uint32)[..., 0]
    for (left, top, right, bottom), word in zip(
        edges, colours.view(np.uint32)[:, 0].tolist(), strict=True
    ):
        if word >= 0xFF000000:
            words[top:bottom, left:right] = word
        else:
            under, opacity = image[top:bottom, left:right], (word >> 24) / 255
            over = np.empty_like(under)
            over.view(np.uint32).fill(word | 0xFF000000)
            cv2.addWeighted(under, 1 - opacity, over, opacity, 0, under)
    return image
