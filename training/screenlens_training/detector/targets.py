"""Assignment of labelled boxes to the grid cells that should predict them.

Boxes are (left, top, right, bottom) in network input pixels.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screenlens_services.core.boxes import Boxes
from screenlens_services.detector.grid import STRIDES

# Range of box short sides, in pixels, assigned to each stride. The ranges overlap so that a box
# near a boundary is not a negative at either level.
_SHORT_SIDE_RANGES = {8: (0, 77), 16: (53, 230), 32: (160, np.inf)}
_MIN_CENTRALITY = 0.15
# The Gaussian's standard deviation in cells. Beyond twice the maximum it is under _MIN_CENTRALITY.
_MIN_SPREAD, _MAX_SPREAD = 0.55, 5
_WINDOW_OFFSETS = np.arange(-2 * _MAX_SPREAD, 2 * _MAX_SPREAD + 1)


class CellAssignment(NamedTuple):
    """One row for each cell and class that should predict a box."""

    box_indices: NDArray[np.int64]
    cell_indices: NDArray[np.int64]
    """Indices into `grid.build_cells`."""
    centrality: NDArray[np.float32]
    """1 for the cell nearest to the box's centre, falling off as a Gaussian."""


def assign_cells(
    boxes: Boxes, class_indices: NDArray[np.int64], width: int, height: int
) -> CellAssignment:
    """Assign each box to the cells near its centre. Per class, a cell takes its most central box.

    Args:
        boxes: Shape (n, 4), inside the input.
        class_indices: Each box's class.
        width: The network input's width.
        height: The network input's height.
    """
    levels, first_cell_index = [], 0
    for stride in STRIDES:
        column_count, row_count = width // stride, height // stride
        level = _assign_level_cells(boxes, stride, column_count, row_count)
        levels.append(level._replace(cell_indices=level.cell_indices + first_cell_index))
        first_cell_index += column_count * row_count
    box_indices, cell_indices, centrality = map(np.concatenate, zip(*levels, strict=True))
    order = np.argsort(-centrality, kind="stable")
    keys = class_indices[box_indices] * first_cell_index + cell_indices
    rows = order[np.unique(keys[order], return_index=True)[1]]
    return CellAssignment(box_indices[rows], cell_indices[rows], centrality[rows])


def _assign_level_cells(
    boxes: Boxes, stride: int, column_count: int, row_count: int
) -> CellAssignment:
    """Evaluate each box's separable Gaussian in a window of one pyramid level's cells."""
    min_side, max_side = _SHORT_SIDE_RANGES[stride]
    short_sides = (boxes[:, 2:] - boxes[:, :2]).min(axis=1)
    (box_indices,) = np.nonzero((short_sides >= min_side) & (short_sides < max_side))
    starts, ends = boxes[box_indices, :2, None] / stride, boxes[box_indices, 2:, None] / stride
    centres, spreads = (starts + ends) / 2, (0.1 * (ends - starts)).clip(_MIN_SPREAD, _MAX_SPREAD)
    # Shape (boxes, 2, window): the window's columns, then its rows.
    positions = np.floor(centres).astype(np.int64) + _WINDOW_OFFSETS
    is_inside = (positions >= 0) & (positions < np.array([[column_count], [row_count]]))
    squared = np.where(is_inside, np.square((positions + 0.5 - centres) / spreads), np.inf)
    factors = np.exp(0.5 * (squared.min(axis=2, keepdims=True) - squared)).astype(np.float32)
    centrality = factors[:, 1, :, None] * factors[:, 0, None, :]
    selected, rows, columns = np.nonzero(centrality > _MIN_CENTRALITY)
    cell_indices = positions[selected, 1, rows] * column_count + positions[selected, 0, columns]
    return CellAssignment(box_indices[selected], cell_indices, centrality[selected, rows, columns])
