"""Axis-aligned boxes and their geometry, for single boxes and for arrays of boxes.

Coordinates are left, top, right, bottom, with the origin at the top left corner of the image.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Box = tuple[float, float, float, float]
"""Left, top, right, bottom. In image pixels, unless its owner states another unit."""

Boxes = NDArray[np.float32]
"""Array of shape (N, 4) with one `Box` in each row."""

X_AXIS, Y_AXIS = 0, 1
"""Axis indices: a box spans from `box[axis]` to `box[axis + 2]`."""

_MIN_AREA = 1e-6
"""Lower bound of an area that is used as a divisor."""


def get_box_size(box: Box) -> tuple[float, float]:
    """Return the width and height of `box`."""
    return box[2] - box[0], box[3] - box[1]


def compute_area(box: Box) -> float:
    """Return the area of `box`, or 0 if its edges are inverted."""
    return max(0, box[2] - box[0]) * max(0, box[3] - box[1])


def compute_intersection(box: Box, other: Box) -> Box:
    """Return the intersection of two boxes. Its edges are inverted if they are disjoint."""
    return (
        max(box[0], other[0]),
        max(box[1], other[1]),
        min(box[2], other[2]),
        min(box[3], other[3]),
    )


def compute_union_box(boxes: Iterable[Box]) -> Box:
    """Return the smallest box that contains all of `boxes`, which must not be empty."""
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def compute_fraction_inside(box: Box, other: Box) -> float:
    """Return the fraction of `box` that lies inside `other`. `box` must have a positive area."""
    width, height = get_box_size(box)
    return compute_area(compute_intersection(box, other)) / (width * height)


def compute_iou(box: Box, other: Box) -> float:
    """Return the intersection over union of two boxes. `box` must have a positive area."""
    area = compute_area(box)
    intersection_area = compute_fraction_inside(box, other) * area
    return intersection_area / (area + compute_area(other) - intersection_area)


def to_box_array(boxes: Iterable[Box]) -> Boxes:
    """Convert boxes to a float32 array of shape (N, 4). N may be 0."""
    return np.array(list(boxes), np.float32).reshape(-1, 4)


def compute_areas(boxes: Boxes) -> NDArray[np.float32]:
    """Return the area of each box, shape (N,)."""
    return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])


def compute_intersections(boxes: Boxes, others: Boxes) -> NDArray[np.float32]:
    """Return the pairwise intersection areas, shape (len(boxes), len(others))."""
    width, height = (
        np.minimum.outer(boxes[:, end], others[:, end])
        - np.maximum.outer(boxes[:, start], others[:, start])
        for start, end in ((0, 2), (1, 3))
    )
    areas: NDArray[np.float32] = width.clip(0) * height.clip(0)
    return areas


def contains_centres(boxes: Boxes, others: Boxes) -> NDArray[np.bool_]:
    """Return a mask whose entry [i, j] is whether `boxes[i]` contains the centre of `others[j]`."""
    x, y = ((others[:, :2] + others[:, 2:]) / 2).T
    left, top, right, bottom = boxes.T[:, :, None]
    mask: NDArray[np.bool_] = (left <= x) & (x <= right) & (top <= y) & (y <= bottom)
    return mask


def compute_fractions_inside(box: Box, others: Boxes) -> NDArray[np.float32]:
    """Return the fraction of `box` that lies inside each of `others`, shape (N,)."""
    boxes = to_box_array([box])
    area = max(compute_areas(boxes)[0], _MIN_AREA)
    fractions: NDArray[np.float32] = compute_intersections(boxes, others)[0] / area
    return fractions


def compute_fractions_covered(others: Boxes, box: Box) -> NDArray[np.float32]:
    """Return the fraction of each of `others` that lies inside `box`, shape (N,)."""
    intersection_areas = compute_intersections(to_box_array([box]), others)[0]
    fractions: NDArray[np.float32] = intersection_areas / compute_areas(others).clip(_MIN_AREA)
    return fractions


def compute_gaps(box: Box, others: Boxes) -> NDArray[np.float32]:
    """Return the horizontal and vertical gap from `box` to each of `others`, shape (N, 2).

    The gap is 0 along an axis on which the two boxes overlap.
    """
    gaps: NDArray[np.float32] = np.maximum(others[:, :2] - box[2:], box[:2] - others[:, 2:])
    return gaps.clip(0)


class Insets(NamedTuple):
    """Distances in pixels from the edges of an outer box to those of an inner box."""

    left: int = 0
    top: int = 0
    right: int = 0
    bottom: int = 0

    def add(self, other: "Insets") -> "Insets":
        """Return the edge-wise sum."""
        return Insets(*(a + b for a, b in zip(self, other, strict=True)))


class PixelBox(NamedTuple):
    """A `Box` with integer edges, for slicing images and for layout in generated code.

    `right` and `bottom` are exclusive. Every function that takes a `Box` accepts it.
    """

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def from_edges(cls, edges: Sequence[float], scale: float = 1) -> "PixelBox":
        """Multiply `edges` by `scale` and round them. The result is at least 1 x 1 pixels."""
        left, top, right, bottom = (round(edge * scale) for edge in edges)
        return cls(left, top, max(right, left + 1), max(bottom, top + 1))

    @classmethod
    def from_union(cls, boxes: Iterable["PixelBox"]) -> "PixelBox":
        """Return the smallest box that contains all of `boxes`."""
        return cls(*map(int, compute_union_box(boxes)))

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def area(self) -> int:
        return self.width * self.height

    def get_size(self, axis: int) -> int:
        """Return the width for `X_AXIS`, or the height for `Y_AXIS`."""
        return self[axis + 2] - self[axis]

    def get_centre(self, axis: int) -> float:
        """Return the coordinate of the centre along `axis`."""
        return (self[axis] + self[axis + 2]) / 2

    def expand(self, dx: float, dy: float) -> "PixelBox":
        """Return the box with each edge moved outwards, or inwards for a negative distance."""
        return PixelBox.from_edges((self[0] - dx, self[1] - dy, self[2] + dx, self[3] + dy))

    def translate(self, dx: int, dy: int) -> "PixelBox":
        """Return the box shifted right by `dx` and down by `dy`."""
        return PixelBox(self[0] + dx, self[1] + dy, self[2] + dx, self[3] + dy)

    def clamp_to(self, bounds: "PixelBox") -> "PixelBox":
        """Return the box clipped to `bounds`. The result is at least 1 x 1 pixels."""
        left = min(max(self.left, bounds.left), bounds.right - 1)
        top = min(max(self.top, bounds.top), bounds.bottom - 1)
        return PixelBox.from_edges(
            (left, top, min(self.right, bounds.right), min(self.bottom, bounds.bottom))
        )

    def compute_insets(self, inner: "PixelBox") -> Insets:
        """Return the insets of `inner`, which are negative where it extends outside this box."""
        return Insets(
            inner[0] - self[0], inner[1] - self[1], self[2] - inner[2], self[3] - inner[3]
        )

    def apply_insets(self, insets: Insets) -> "PixelBox":
        """Return the box with each edge moved inwards by its inset."""
        return PixelBox(
            self[0] + insets[0], self[1] + insets[1], self[2] - insets[2], self[3] - insets[3]
        )

    def compute_overlap(self, other: "PixelBox", axis: int) -> int:
        """Return the length of the overlap with `other` along `axis`, or 0 if there is none."""
        return max(0, min(self[axis + 2], other[axis + 2]) - max(self[axis], other[axis]))

    def compute_fraction_inside(self, other: Box) -> float:
        """Return the fraction of this box that lies inside `other`."""
        return compute_fraction_inside(self, other)

    def compute_iou(self, other: Box) -> float:
        """Return the intersection over union with `other`."""
        return compute_iou(self, other)
