"""Features that describe the relative position of boxes."""

import torch
from torch import Tensor

RELATION_FEATURE_COUNT = 20
_RESOLUTION_FRACTION = 0.01
"""As a fraction of the image's shorter side. Smaller differences are mostly detector noise."""


def compute_box_relations(boxes: Tensor, other_boxes: Tensor) -> Tensor:
    """Return edge, centre and size differences and gaps of two boxes, on an asinh scale.

    The inputs have broadcastable shapes (..., 4). The result has shape (...,
    RELATION_FEATURE_COUNT).
    """
    with torch.autocast(boxes.device.type, enabled=False):
        sides = torch.eye(4, device=boxes.device)
        start, end = sides[:, :2], sides[:, 2:]
        centre, size, zero = (start + end) / 2, end - start, 0 * start
        common = [start, end, centre, size]
        projection = torch.cat([*common, start, end, size, zero], 1)
        other_projection = torch.cat([*common, end, start, zero, size], 1)
        scaled = (
            torch.asinh(
                (boxes @ projection - other_boxes @ other_projection) / _RESOLUTION_FRACTION
            )
            / 3
        )
    return torch.cat([scaled, scaled[..., :4].abs()], -1)


def compute_sibling_gaps(boxes: Tensor, sibling_mask: Tensor) -> Tensor:
    """Return each box's gap to its nearest sibling on the left, top, right and bottom.

    Args:
        boxes: Shape (batch, n, 4).
        sibling_mask: Shape (batch, n, n), positive for pairs with the same parent.

    Returns:
        Shape (batch, n, 4), on an asinh scale.
    """
    starts, ends = boxes[..., :2], boxes[..., 2:]
    gaps = torch.cat([starts[:, :, None] - ends[:, None], starts[:, None] - ends[:, :, None]], -1)
    overlaps_on_other_axis = (
        torch.maximum(gaps[..., :2], gaps[..., 2:]).flip(-1).repeat(1, 1, 1, 2) < 0
    )
    is_neighbour = (
        overlaps_on_other_axis & (gaps > -_RESOLUTION_FRACTION) & (sibling_mask[..., None] > 0)
    )
    return torch.asinh(torch.where(is_neighbour, gaps, 3.0).amin(2) / _RESOLUTION_FRACTION) / 3
