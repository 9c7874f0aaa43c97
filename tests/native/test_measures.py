"""Compares the image-metric kernels with their definitions in pure Python."""

import colorsys
import itertools
import math
from collections import Counter

import numpy as np
import pytest

import screenlens_native as native
from tests.native.cases import make_block_image

SEEDS = range(12)


def build_histogram(seed):
    return native.count_colours(make_block_image(seed).reshape(-1, 3))


@pytest.mark.parametrize("seed", SEEDS)
def test_colours_are_counted(seed):
    colours, counts = build_histogram(seed)
    expected = Counter(map(tuple, make_block_image(seed).reshape(-1, 3).tolist()))
    assert len(colours) == len(expected)
    assert dict(zip(map(tuple, colours.tolist()), counts.tolist(), strict=True)) == expected


def test_long_runs_and_large_counts_do_not_overflow():
    colours = np.repeat(np.uint8([[9, 0, 0], [0, 0, 0], [9, 0, 0]]), [65_535, 131_071, 1], axis=0)
    assert native.count_colours(colours)[1].tolist() == [131_071, 65_536]
    weights = np.uint32([80_000_000, 0, 5])
    histogram = native.count_colours(np.uint8([[1, 2, 3], [7, 7, 7], [1, 2, 3]]), weights)
    assert [array.tolist() for array in histogram] == [[[1, 2, 3]], [80_000_005]]


@pytest.mark.parametrize("seed", SEEDS)
def test_colour_statistics(seed):
    rgb = make_block_image(seed).reshape(-1, 3).astype(float)
    linear = np.where(rgb > 10.3, ((rgb / 255 + 0.055) / 1.055) ** 2.4, rgb / 255 / 12.92)
    to_xyz = [
        [0.412453, 0.35758, 0.180423],
        [0.212671, 0.71516, 0.072169],
        [0.019334, 0.119193, 0.950227],
    ]
    xyz = linear @ np.transpose(to_xyz) / [0.95047, 1, 1.08883]
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116).T
    opponents = rgb @ np.transpose([[1, -1, 0], [0.5, 0.5, -1], [0.2126, 0.7152, 0.0722]])
    channels = np.array([116 * y - 16, 500 * (x - y), 200 * (y - z), *opponents.T])
    expected = np.transpose([channels.mean(axis=1), channels.std(axis=1)])
    np.testing.assert_allclose(
        native.spread_of_colours(*build_histogram(seed)), expected, atol=1e-3
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_nearest_colours(seed):
    colours, counts = build_histogram(seed)
    palette = np.random.default_rng(seed).integers(0, 256, (9, 3), np.uint8)
    palette[5] = palette[2]
    nearest = np.square(colours[:, None].astype(int) - palette).sum(axis=2).argmin(axis=1)
    assert (
        native.count_nearest(colours, counts, palette) == np.bincount(nearest, counts, 9).tolist()
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_clusters(seed):
    rng = np.random.default_rng(seed)
    dense = rng.choice([0, 120, 238], 3) + rng.integers(0, 18, (400, 3))
    colours = np.unique(dense.astype(np.uint8), axis=0)
    counts = rng.integers(1, 30, len(colours)).astype(np.uint32)
    order = sorted(zip(counts.tolist(), colours[:, ::-1].tolist(), strict=True), reverse=True)
    clusters = [(*order[-1], 1)]
    for count, colour in order:
        matches = (n for n, cluster in enumerate(clusters) if math.dist(cluster[1], colour) <= 3)
        if (cluster_index := next(matches, None)) is None:
            clusters.append((count, colour, 1))
            continue
        pixel_count, centre, size = clusters[cluster_index]
        new_centre = [
            (a * pixel_count + b * count) // (pixel_count + count)
            for a, b in zip(centre, colour, strict=True)
        ]
        clusters[cluster_index] = pixel_count + count, new_centre, size + 1
    assert native.cluster_colours(colours, counts).tolist() == [cluster[2] for cluster in clusters]


@pytest.mark.parametrize("seed", SEEDS)
def test_symmetric_keypoints(seed):
    edge_levels = make_block_image(seed)[..., 0] % 5
    keypoints, keypoint_count = edge_levels >= 3, 0
    height, width = keypoints.shape
    for y, x in np.ndindex(keypoints.shape):
        if keypoints[y, x]:
            keypoints[max(y - 3, 0) : y + 3, max(x - 3, 0) : x + 3] = False
            keypoints[y, x], keypoint_count = True, keypoint_count + 1
    kept = set(map(tuple, np.argwhere(keypoints).tolist()))
    steps = set(itertools.product(range(-4, 4), repeat=2)) - {(0, 0)}
    match_count = sum(
        any((row + dy, column + dx) in kept for dy, dx in steps)
        for y, x in kept
        for row, column in [(y, width - x), (height - y, x)]
        if x < width // 2
    )
    assert native.count_mirrored(edge_levels, 3) == (match_count, keypoint_count)


@pytest.mark.parametrize("seed", SEEDS)
def test_congested_contours(seed):
    image = make_block_image(seed).astype(int)
    height, width, _ = image.shape
    contours = np.zeros((height, width), bool)
    for x, y in np.ndindex(width, height):
        contours[y, x] = any(
            np.abs(image[y, x] - image[row, column]).max() > 50 and not contours[row, column]
            for row, column in [(y - 1, x), (y, x + 1), (y + 1, x), (y, x - 1)]
            if 0 <= row < height and 0 <= column < width
        )
    padded = np.pad(contours, 20, constant_values=True)
    congested_count = sum(
        all(
            arm.any()
            for line, position in [(padded[y], x), (padded[:, x], y)]
            for arm in (line[position - 20 : position], line[position + 1 : position + 21])
        )
        for y, x in np.argwhere(contours) + 20
    )
    assert native.count_crowded(make_block_image(seed)) == (congested_count, contours.sum())


@pytest.mark.parametrize("seed", SEEDS)
def test_quadtree(seed):
    image = make_block_image(seed, 200)
    # The epsilon stops rounding error from moving a value on a bin edge into the lower bin.
    hsv = np.apply_along_axis(lambda rgb: colorsys.rgb_to_hsv(*rgb), 2, image / 255) + 1e-9

    def compute_leaves(block, left, top, size, depth):
        hues = np.histogram(block[..., 0] * 360, 30, (0, 360), density=True)[0]
        saturations = np.histogram(block[..., 1].clip(0, 1) * 100, 32, (0, 100), density=True)[0]
        uniformity = abs(sum(p * math.log(p) for p in 100 * np.append(hues, saturations) if p)) / 2
        height, width = block.shape[0] // 2, block.shape[1] // 2
        if min(height, width) <= 8 or (depth >= 2 and uniformity >= 55):
            return [[left, top, *size]]
        return [
            leaf
            for x, columns in [(left, slice(width)), (left + width, slice(width, None))]
            for y, rows in [(top, slice(height)), (top + height, slice(height, None))]
            for leaf in compute_leaves(block[rows, columns], x, y, (width, height), depth + 1)
        ]

    assert native.quadtree_leaves(image).tolist() == compute_leaves(
        hsv, 0, 0, image.shape[1::-1], 0
    )


@pytest.mark.parametrize("seed", range(6))
def test_local_covariance(seed, instruction_set):
    count, rng = seed % 3 + 1, np.random.default_rng(seed)
    image = np.tile(
        make_block_image(seed, 30), (1, 25 if seed > 3 else 1, 1)
    )  # Wider than a strip.
    planes = (image.transpose(2, 0, 1)[:count] / 28).astype(np.float32)
    window, noise = rng.uniform(0.1, 1, rng.choice([1, 5, 13, 57])), [1e-6, 0.01, 0.1][:count]

    def build_filter_matrix(length):
        taps = np.arange(length) - np.arange(length)[:, None] + len(window) // 2
        weights = np.where((taps >= 0) & (taps < len(window)), window[taps % len(window)], 0)
        return weights / weights.sum(axis=1, keepdims=True)

    filter_y, filter_x = map(build_filter_matrix, image.shape[:2])
    means = filter_y @ planes @ filter_x.T
    covariance = (
        filter_y @ (planes.astype(float) * planes[:, None]) @ filter_x.T - means * means[:, None]
    )
    expected = np.linalg.det(covariance.transpose(2, 3, 0, 1) + np.diag(noise))
    np.testing.assert_allclose(native.local_covariance(list(planes), noise, window), expected, 1e-4)


@pytest.mark.parametrize("seed", SEEDS)
def test_histogram_entropy(seed, instruction_set):
    values = np.random.default_rng(seed).laplace(size=(seed + 1, 2 + 7 * seed)).astype(np.float32)
    values.flat[-1] = 9 * (-1) ** seed
    probabilities = np.histogram(values, 31)[0] / values.size
    expected = -sum(
        probability * math.log(probability) for probability in probabilities if probability
    )
    assert native.histogram_entropy(values, 31, 1e-6) == pytest.approx(expected)
    assert native.histogram_entropy(values, 31, np.ptp(values)) == 0


GREY, PLANE = np.zeros((4, 4), np.uint8), np.zeros((4, 4), np.float32)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: native.count_colours(GREY), "shape"),
        (lambda: native.count_crowded(np.zeros((0, 4, 3), np.uint8)), "number of pixels"),
        (lambda: native.cluster_colours(GREY[:, :3], np.zeros(4, np.uint32)), "be positive"),
        (lambda: native.spread_of_colours(GREY[:0, :3], np.zeros(0, np.uint32)), "not be empty"),
        (lambda: native.grade_edges(GREY, [(20, 50), (10, 60)]), "non-decreasing"),
        (lambda: native.local_covariance([PLANE, PLANE[1:]], [0, 0], [1]), "same shape"),
        (lambda: native.local_covariance([PLANE], [0], [1, 1]), "odd"),
        (lambda: native.histogram_entropy(PLANE * np.nan, 4, 1), "finite"),
    ],
)
def test_invalid_arguments_are_rejected(call, message):
    with pytest.raises(ValueError, match=message):
        call()
