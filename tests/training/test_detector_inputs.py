"""Tests of the detector's training inputs: targets, loss, augmentation, labels and scoring."""

from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw

import screenlens_native
from screenlens_services.core.layout import Layout
from screenlens_services.detector import grid
from screenlens_training.detector import augment
from screenlens_training.detector.box_priors import compute_anchor_shapes, compute_median_offsets
from screenlens_training.detector.collate import collate_batch
from screenlens_training.detector.config import Recipe
from screenlens_training.detector.dataloader import DetectorBatch, DetectorDataLoader, ImageLabels
from screenlens_training.detector.dataset import DetectorExample, WeightedDataset
from screenlens_training.detector.evaluate import score_layouts
from screenlens_training.detector.label_filter import filter_noisy_labels
from screenlens_training.detector.loss import DetectionLoss, decode_boxes
from screenlens_training.detector.network import DetectorNetwork
from screenlens_training.detector.prepared_dataset import (
    read_prepared_dataset,
    write_prepared_dataset,
)
from screenlens_training.detector.pseudo_labels import with_control_text
from screenlens_training.detector.targets import assign_cells
from screenlens_training.labels import LabelledScreen

CELLS = torch.tensor(grid.build_cells(384, 640))


def build_screen(boxes, path=Path("unread.png"), size=(384, 640)):
    kinds = tuple(kind for kind, _ in boxes)
    coordinates = np.float32([box for _, box in boxes]).reshape(-1, 4)
    return LabelledScreen(path, *size, kinds, coordinates, frozenset(kinds))


def build_labels(boxes, kinds, vocabulary=()):
    confidence = np.ones(len(kinds), np.float32)
    boxes = np.float32(boxes).reshape(-1, 4)
    return ImageLabels(boxes, np.int64(kinds), confidence, frozenset(vocabulary), "mobile")


def test_decode_boxes_matches_the_native_decoder():
    cells = grid.build_cells(64, 64)
    offsets = np.random.default_rng(0).normal(1, 1, (len(cells), 4)).astype(np.float32)
    served = screenlens_native.decode_and_nms(cells, np.ones((len(cells), 1)), offsets, 0, 1)[0]
    assert np.array_equal(served, decode_boxes(torch.tensor(cells), torch.tensor(offsets)))


def collate_labels(labels, kinds):
    images = np.zeros((len(labels), 640, 384, 3), np.uint8)
    return collate_batch(DetectorBatch(images, labels), kinds)


def test_assign_cells_covers_small_and_nested_boxes():
    boxes = np.float32([[0, 0, 384, 640], [7, 7, 9, 9], [40, 100, 340, 140], [150, 113, 230, 127]])
    assignment = assign_cells(boxes, np.arange(4), 384, 640)
    assert set(assignment.box_indices[assignment.centrality == 1]) == {0, 1, 2, 3}
    assert not len(assign_cells(boxes[:0], np.arange(0), 384, 640).cell_indices)


@pytest.mark.parametrize("seed", range(5))
def test_assigned_cells_are_unique_and_near_their_boxes(seed):
    rng = np.random.default_rng(seed)
    boxes = np.sort(rng.uniform(0, (384, 640), (60, 2, 2)), axis=1).reshape(-1, 4).astype("f")
    classes = rng.integers(3, size=60)
    box_indices, cell_indices, centrality = assign_cells(boxes, classes, 384, 640)
    assert len(set(zip(cell_indices, classes[box_indices], strict=True))) == len(cell_indices)
    cells, assigned = CELLS.numpy()[cell_indices], boxes[box_indices]
    distances = np.abs(cells[:, :2] - (assigned[:, :2] + assigned[:, 2:]) / 2)
    assert (distances <= cells[:, 2:] / 2 + 1e-3)[centrality == 1].all()
    half_sizes = (assigned[:, 2:] - assigned[:, :2]) / 2
    assert (distances <= np.maximum(half_sizes, 1.5 * cells[:, 2:])).all()


def test_loss_does_not_treat_unlabelled_kinds_as_negatives():
    kinds = ["text", "heading", "button", "stepper", "divider", "is_interactive"]
    button, text = [40, 100, 340, 140], [40, 300, 200, 320]
    labels = build_labels([button, text, button], [2, 0, 5], ["text", "button"])
    batch = collate_labels([labels], kinds)
    logits = torch.full((1, len(CELLS), 6), -2.0, requires_grad=True)
    DetectionLoss(kinds, logits.device)(
        logits, torch.ones(1, len(CELLS), 24), CELLS, batch
    ).backward()
    text, heading, _, stepper, divider, interactive = logits.grad[0].T
    button_cells = set(batch.cell_indices[batch.class_indices == 2].tolist())
    assert not divider.any()
    assert set(stepper.nonzero().ravel().tolist()) == button_cells
    assert set(interactive.nonzero().ravel().tolist()) == button_cells
    assert torch.equal(heading, text)
    assert heading.min() < 0 < heading.max()


def test_batched_loss_equals_the_loss_of_each_image_alone():
    kinds = ["text", "heading", "button"]
    labels = [
        build_labels([[40, 100, 340, 140], [40, 300, 200, 320]], [2, 0], ["text", "button"]),
        build_labels([], []),
        build_labels([[10, 10, 300, 60]], [1], kinds),
    ]
    generator = torch.Generator().manual_seed(0)
    logits, offsets = (torch.rand(3, len(CELLS), size, generator=generator) for size in (3, 12))
    compute_loss = DetectionLoss(kinds, logits.device)
    separate = [
        compute_loss(
            logits[[index]], offsets[[index]], CELLS, collate_labels([labels[index]], kinds)
        )
        for index in range(3)
    ]
    batched = compute_loss(logits, offsets, CELLS, collate_labels(labels, kinds))
    torch.testing.assert_close(batched, torch.cat(separate))
    assert batched[1] == 0 < batched[0]


def test_zoom_and_rotation_labels_describe_the_pixels(tmp_path):
    """A red square of 80 CSS pixels has a blue one on its top."""
    pixels = np.zeros((1600, 2560, 3), np.uint8)
    pixels[720:880, 1200:1360, 0] = pixels[560:720, 1200:1360, 2] = 255
    Image.fromarray(pixels).save(tmp_path / "page.png")
    screen = build_screen([("image", (1200, 720, 1360, 880))], tmp_path / "page.png", (2560, 1600))
    example = DetectorExample.from_screen(replace(screen, scale=2), "web")
    write_prepared_dataset([example], tmp_path / "prepared")
    [prepared] = read_prepared_dataset(tmp_path / "prepared")
    assert (prepared.screen.width, prepared.screen.scale, prepared.input_scale) == (1600, 1.25, 0.8)
    assert prepared.screen.boxes.tolist() == [[750, 450, 850, 550]]

    recipe = Recipe(megapixels=4, learns_geometry=True)
    loader, checked_turns = (
        DetectorDataLoader([WeightedDataset([prepared])], ["image"], recipe),
        set(),
    )
    with patch.object(augment, "apply_colour_jitter", lambda image, _: image):
        batches = [loader.sample_batches(np.random.default_rng(seed))[-1] for seed in range(20)]
    for batch in batches:
        for image, labels in zip(batch.images, batch.labels, strict=True):
            upright = np.rot90(image, -labels.quarter_turns).astype(int)
            redness = upright[..., 0] - upright[..., 2]
            red_rows, blue_rows = np.nonzero(redness > 128)[0], np.nonzero(redness < -128)[0]
            # Stacked copies and clipped squares are skipped.
            if (
                len(red_rows)
                and abs(len(blue_rows) / len(red_rows) - 1) < 0.1
                and np.ptp(red_rows) < 100
            ):
                assert len(red_rows) ** 0.5 == pytest.approx(80 * labels.zoom, rel=0.1)
                assert blue_rows.mean() < red_rows.mean()
                checked_turns.add(labels.quarter_turns)
    assert len(checked_turns) > 1


def test_every_image_is_labelled_without_learns_geometry(example_with_hidden_button):
    datasets = [WeightedDataset([example_with_hidden_button])]
    loader = DetectorDataLoader(datasets, ["button"], Recipe(megapixels=3))
    for seed in range(3):
        for batch in loader.sample_batches(np.random.default_rng(seed)):
            assert all(labels.vocabulary == {"button"} for labels in batch.labels)


@pytest.mark.parametrize("seed", range(30))
def test_affine_augmentation_keeps_boxes_aligned(seed):
    rng = np.random.default_rng(seed)
    pixels = np.zeros((640, 360, 3), np.uint8)
    pixels[200:300, 80:160, 0] = 255
    box, scaled = np.float32([[80, 200, 160, 300]]), rng.integers((300, 500), (440, 760))
    canvas, transformed, _ = augment.apply_random_affine(
        pixels, box, scaled.tolist(), (384, 672), seed % 3, rng
    )
    y, x = np.nonzero(canvas[..., 0].astype(int) - canvas[..., 1] > 128)
    np.testing.assert_allclose(
        transformed[0], [x.min(), y.min(), x.max() + 1, y.max() + 1], atol=1.5
    )


@pytest.fixture
def example_with_hidden_button(tmp_path):
    """An example with one visible button, and one labelled button that is not rendered."""
    image = Image.new("RGB", (384, 640), "white")
    drawing = ImageDraw.Draw(image)
    for top in range(100, 400, 10):
        drawing.rectangle((40, top, 340, top + 4), "navy")
    image.save(tmp_path / "page.png")
    boxes = [("button", (40, 100, 340, 140)), ("button", (40, 500, 340, 540))]
    return DetectorExample.from_screen(build_screen(boxes, tmp_path / "page.png"), "mobile")


def test_noise_filter_drops_blank_images_and_boxes(example_with_hidden_button, tmp_path):
    Image.new("RGB", (384, 640), "white").save(tmp_path / "blank.png")
    examples = [
        example_with_hidden_button,
        DetectorExample.from_screen(
            build_screen([("button", (0, 0, 9, 9))], tmp_path / "blank.png")
        ),
    ]
    tops = {
        name: [
            example.screen.boxes[:, 1].tolist() for example in filter_noisy_labels(examples, name)
        ]
        for name in ("none", "pictures", "boxes")
    }
    assert tops == {"none": [[100, 500], [0]], "pictures": [[100, 500]], "boxes": [[100]]}


def test_relative_resize_and_cutout_follow_the_config(example_with_hidden_button):
    def sample_batch(**options):
        loader = DetectorDataLoader(
            [WeightedDataset([example_with_hidden_button])], ["button"], Recipe(**options)
        )
        return loader.sample_batches(np.random.default_rng(3))[0]

    def get_box_widths(batch):
        return {round(box[2] - box[0]) for labels in batch.labels for box in labels.boxes}

    assert (
        len(get_box_widths(sample_batch(relative_resize=False)))
        == 1
        < len(get_box_widths(sample_batch()))
    )
    changed = (sample_batch(cutout=True).images[0] != sample_batch().images[0]).any(axis=2).mean()
    assert 0 < changed <= 4 * 0.05**2


@pytest.mark.parametrize("style", ["mobile", "web", "sketch"])
@pytest.mark.parametrize("size", [(1, 1), (1920, 600), (3, 4000), (4000, 3), (1280, 9000)])
def test_loader_accepts_any_aspect_ratio(tmp_path, size, style):
    Image.new("RGB", size).save(tmp_path / "odd.png")
    example = DetectorExample.from_screen(
        build_screen([("map", (0, 0, *size))], tmp_path / "odd.png", size), style
    )
    for batch in DetectorDataLoader([WeightedDataset([example])], ["map"], Recipe()).sample_batches(
        np.random.default_rng(0)
    ):
        for labels in batch.labels:
            assert (labels.boxes[:, 2:] <= batch.images.shape[2:0:-1]).all()


def test_greyscale_network_ignores_channel_order():
    images = torch.randint(256, (1, 64, 64, 3), dtype=torch.uint8)
    for greyscale in (True, False):
        network = DetectorNetwork(2, greyscale)
        assert torch.equal(network(images)[2], network(images.flip(3))[2]) == greyscale


def test_box_priors_match_the_labels(example_with_hidden_button):
    offsets = torch.from_numpy(compute_median_offsets([example_with_hidden_button], ["button"]))
    box = decode_boxes(torch.tensor([[0.0, 0, 8]]), offsets)
    np.testing.assert_allclose(box[0], [-150, -20, 150, 20], rtol=1e-5)
    assert compute_anchor_shapes([example_with_hidden_button])[1] == pytest.approx([40 / 300] * 4)


def test_only_unlabelled_text_in_controls_is_added():
    boxes = [
        ("button", (10, 10, 110, 50)),
        ("text", (10, 100, 110, 120)),
        ("image", (200, 0, 380, 99)),
    ]
    lines = np.float32(
        [
            [20, 20, 90, 40],
            [10, 100, 110, 120],
            [210, 20, 300, 40],
            [10, 300, 200, 320],
            [10, 320, 150, 340],
        ]
    )
    example = DetectorExample.from_screen(build_screen(boxes))
    extended = with_control_text(example, lines)
    assert extended.screen.boxes[3:].tolist() == [[20, 20, 90, 40]]
    assert extended.confidence[3] < 1


def test_scoring_uses_the_dataset_vocabulary():
    title, button, caption = (0, 0, 200, 30), (0, 100, 200, 140), (50, 110, 150, 130)
    rows = [("text", 0.9, *caption), ("heading", 0.8, *title), ("button", 0.7, *button)]
    detections = [Layout.from_rows(384, 640, rows)]
    coarse = [build_screen([("text", title), ("button", button)])]
    assert score_layouts(detections, coarse) == {"button": 1, "text": 0.5}
    assert score_layouts(detections, coarse, skip_control_text=True) == {"button": 1, "text": 1}
    fine = [build_screen([("text", title), ("heading", button)])]
    assert score_layouts(detections, fine) == {"heading": 0, "text": 0}


def test_perfect_detections_score_1_beyond_100_boxes():
    boxes = [(0, top, 100, top + 10) for top in range(0, 6000, 20)]
    detections = Layout.from_rows(384, 6000, [("text", 0.8, *box) for box in boxes])
    assert score_layouts([detections], [build_screen([("text", box) for box in boxes])]) == {
        "text": 1
    }
