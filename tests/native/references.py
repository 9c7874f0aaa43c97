"""Reference implementations of the kernels in pure Python: slow, but easy to verify."""

import math

import numpy as np


def compute_area(box):
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)


def nms(boxes, scores, kinds, max_iou):
    kept = []
    for index in sorted(range(len(boxes)), key=lambda index: (-scores[index], index)):
        same_kind_boxes = (boxes[other] for other in kept if kinds[other] == kinds[index])
        if not any(
            _exceeds_iou(boxes[index], other_box, np.float32(max_iou))
            for other_box in same_kind_boxes
        ):
            kept.append(index)
    return kept


def _exceeds_iou(a, b, max_iou):
    intersection = compute_area(
        [max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])]
    )
    return intersection > max_iou * (compute_area(a) + compute_area(b) - intersection)


def decode(cells, scores, offsets, min_score):
    detections = []
    for (x, y, stride), cell_scores, cell_offsets in zip(cells, scores, offsets, strict=True):
        for kind, score in enumerate(cell_scores):
            if score > min_score:
                distances = [
                    stride * t * (1 + abs(t)) for t in cell_offsets[4 * kind : 4 * kind + 4]
                ]
                detections.append(
                    (
                        [x - distances[0], y - distances[1], x + distances[2], y + distances[3]],
                        score,
                        kind,
                    )
                )
    return detections


def rasterise(boxes, colours, side):
    image = [[[0] * 4 for _ in range(side)] for _ in range(side)]
    for index in sorted(range(len(boxes)), key=lambda index: (-compute_area(boxes[index]), index)):
        if compute_area(boxes[index]) == 0:
            continue
        left, top, right, bottom = (min(max(edge, 0), 1) * side for edge in boxes[index])
        *colour, opacity = colours[index].tolist()
        weight = round(opacity * 256 / 255)
        for y in range(math.floor(top), math.ceil(bottom)):
            for x in range(math.floor(left), math.ceil(right)):
                image[y][x] = [
                    (background * (256 - weight) + foreground * weight + 128) // 256
                    for background, foreground in zip(image[y][x], [*colour, 255], strict=True)
                ]
    return image


def find_nearest(rows, query, k):
    """Return the `k` smallest (distance, row ID) pairs. `rows` maps row IDs to vectors."""
    return sorted((math.dist(query, vector), row) for row, vector in rows.items())[:k]


def filter_png_row(filter_type, row, above, channels):
    """Filter one row as an encoder does (PNG specification, section 9)."""
    filtered = [filter_type]
    for index, sample in enumerate(row):
        left = row[index - channels] if index >= channels else 0
        upper_left = above[index - channels] if index >= channels else 0
        up = above[index]
        paeth = min(
            [left, up, upper_left], key=lambda neighbour: abs(left + up - upper_left - neighbour)
        )
        filtered.append((sample - [0, left, up, (left + up) // 2, paeth][filter_type]) % 256)
    return filtered
