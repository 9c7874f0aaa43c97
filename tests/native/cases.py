"""Seeded inputs for the kernels, shared by the CPU tests, the GPU tests and the benchmarks."""

import numpy as np


def make_clustered_boxes(seed, count, kind_count=3, *, ties=True):
    """Return boxes, scores and kinds, clustered like a detector's. `ties` adds equal values."""
    rng = np.random.default_rng(seed)
    object_count = max(1, count // 8)
    object_indices = rng.integers(object_count, size=count)
    sizes = rng.uniform([10, 10], [300, 80], (object_count, 2))[object_indices]
    centres = rng.uniform(0, [1080, 1920], (object_count, 2))[object_indices]
    centres += rng.normal(0, 0.12, (count, 2)) * sizes
    boxes = np.hstack([centres - sizes / 2, centres + sizes / 2])
    scores = rng.normal(size=count)
    if ties:
        boxes, scores = (boxes / 8).round() * 8, scores.round(1)
        inverted = rng.random(count) < 0.02
        boxes[inverted] = boxes[inverted, ::-1]
    kinds = rng.integers(kind_count, size=object_count)[object_indices]
    return boxes.astype(np.float32), scores.astype(np.float32), kinds.astype(np.int32)


def make_predictions(seed, cell_count, kind_count):
    """Return the cells, scores and offsets that `decode_and_nms` takes."""
    rng = np.random.default_rng(seed)
    cells = np.column_stack(
        [rng.integers(0, 200, (cell_count, 2)), rng.choice([8, 16, 32], cell_count)]
    )
    scores = rng.normal(size=(cell_count, kind_count)).round(1)
    offsets = rng.normal(0.8, 0.6, (cell_count, kind_count * 4))
    return cells.astype(np.float32), scores.astype(np.float32), offsets.astype(np.float32)


def make_coloured_boxes(seed, count):
    """Return boxes and colours, with nested, duplicate, off-screen, empty and translucent ones."""
    rng = np.random.default_rng(seed)
    corners = rng.uniform(-0.2, 1.0, (count, 2))
    boxes = np.hstack([corners, corners + rng.uniform(-0.05, 0.6, (count, 2))])
    boxes[::3] = (boxes[::3] * 4).round() / 4
    colours = rng.integers(256, size=(count, 4), dtype=np.uint8)
    colours[::2, 3] = 255
    return boxes.astype(np.float32), colours


VECTOR_DISTRIBUTIONS = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "far from the origin": lambda rng, shape: rng.random(shape) + 1000,
    "uneven dimensions": lambda rng, shape: rng.normal(size=shape) * 0.8 ** np.arange(shape[1]),
    "uneven rows": lambda rng, shape: (
        rng.normal(size=shape) * 10 ** rng.uniform(-6, 6, (shape[0], 1))
    ),
    "near duplicates": lambda rng, shape: (
        rng.normal(size=(5, shape[1]))[rng.integers(5, size=shape[0])] + rng.normal(0, 1e-3, shape)
    ),
    "sparse": lambda rng, shape: rng.normal(size=shape) * (rng.random(shape) < 0.05),
    "huge": lambda rng, shape: rng.uniform(-1e15, 1e15, shape) * 0.99,
}


def make_vectors(seed, distribution, count, dimensions):
    """Return (count, dimensions) float32 vectors from a distribution in VECTOR_DISTRIBUTIONS."""
    rng = np.random.default_rng(seed)
    return VECTOR_DISTRIBUTIONS[distribution](rng, (count, dimensions)).astype(np.float32)


def make_block_image(seed, max_side=90):
    """Return an RGB image of uniform and noisy blocks. Seeds 0 to 2 give a side of one pixel."""
    rng = np.random.default_rng(seed)
    height, width = [(1, 1), (1, 37), (41, 1)][seed] if seed < 3 else rng.integers(2, max_side, 2)
    image = np.full((height, width, 3), 255, np.uint8)
    for _ in range(8):
        top, left = rng.integers(height), rng.integers(width)
        block = image[top : top + rng.integers(1, 40), left : left + rng.integers(1, 40)]
        block[:] = rng.integers(0, 200, 3) + rng.integers(0, rng.choice([1, 6, 55]), block.shape)
    return image
