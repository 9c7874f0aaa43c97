"""Tests that each bundled network's GPU output matches its CPU output, up to rounding."""

from pathlib import Path

import numpy as np
import pytest

import screenlens_native as native
from screenlens.demo.templates import draw_screen
from screenlens_services.detector import grid
from screenlens_services.detector.detections import MAX_IOU
from screenlens_services.detector.gpu_pipeline import infer_tile_on_gpu
from screenlens_services.detector.model import DetectorModel, resize_for_network
from screenlens_services.detector.ocr.recogniser import Recogniser
from screenlens_services.generator.alt_text.icon_classifier import IconClassifier
from screenlens_services.generator.view_tree.model import TreeModel
from screenlens_services.imaging.resize import resize_image
from screenlens_services.indexer.embedding.embedder import Embedder
from screenlens_services.perception.appearance import AppearanceEncoder
from screenlens_services.perception.viewport_crop import LANDSCAPE_SIZE, PORTRAIT_SIZE
from screenlens_services.runtime.device import CPU
from screenlens_services.runtime.model_files import find_model

SCREEN = np.asarray(draw_screen("menu", 0))


@pytest.fixture(scope="module")
def cpu_detector():
    return DetectorModel(find_model("detector"))


@pytest.fixture(scope="module")
def cpu_detection(cpu_detector):
    return cpu_detector.detect_elements(SCREEN, 0.3)


def assert_same_elements(layout, expected):
    """Compare only confident elements, since the CPU rounds each activation to 8 bits."""
    for item, other in (layout, expected), (expected, layout):
        confident = item.select(item.scores > 0.6)
        assert len(confident.kinds) > 5
        for kind, box in zip(confident.kinds, confident.boxes, strict=True):
            distances = np.abs(other.boxes[np.equal(other.kinds, kind)] - box).max(axis=1)
            assert distances.min() < 8 + 0.03 * np.ptp(box.reshape(2, 2), axis=0).max()


def test_detector_matches_the_cpu(gpu, cpu_detector, cpu_detection, batch_shapes):
    actual = DetectorModel(find_model("detector"), gpu).detect_elements(SCREEN, 0.3)
    assert batch_shapes == [resize_for_network(SCREEN)[None].shape]
    assert actual.style == cpu_detection.style
    assert_same_elements(actual.layout, cpu_detection.layout)
    (features,), (expected,) = (
        actual.compute_viewport_features(),
        cpu_detection.compute_viewport_features(),
    )
    assert np.array_equal(features.thumbnail, expected.thumbnail)
    assert np.corrcoef(features.detector_features, expected.detector_features)[0, 1] > 0.99


@pytest.mark.parametrize("size", [(96, 160), (97, 160), (300, 700), (40, 40), (2000, 3000)])
def test_gpu_resize_and_nms_match_the_cpu(gpu, size):
    network, image = (
        DetectorModel(find_model("detector"), gpu)._network,
        resize_image(SCREEN, *size),
    )
    resized_image, survivors, extra_outputs = infer_tile_on_gpu(
        network.select_gpu_backend((1, 160, 96, 3)), image, (96, 160), -4
    )
    assert np.array_equal(resized_image, resize_image(image, 96, 160))
    logits, offsets, *expected_extra_outputs = (
        output[0] for output in network.run(resized_image[None])
    )
    expected = native.decode_and_nms(grid.build_cells(96, 160), logits, offsets, -4, MAX_IOU)
    assert len(expected[0])
    assert all(
        map(np.array_equal, (*survivors, *extra_outputs), (*expected, *expected_extra_outputs))
    )


def test_blank_image_has_no_elements(gpu):
    model = DetectorModel(find_model("detector"), gpu)
    assert not model.detect_layout(np.full((300, 300, 3), 200, np.uint8), 0.05).kinds


def test_shape_outside_every_profile_runs_on_the_cpu(gpu, cpu_detector, batch_shapes):
    elongated_image = resize_image(SCREEN, 64, 4000)[None]
    outputs = DetectorModel(find_model("detector"), gpu)._network.run(elongated_image)
    assert not batch_shapes
    assert all(map(np.array_equal, outputs, cpu_detector._network.run(elongated_image)))


def test_recogniser_matches_the_cpu(gpu, cpu_detection, batch_shapes):
    lines = np.vstack(
        [
            cpu_detection.text_lines.boxes[:6],
            cpu_detection.text_lines.boxes[0] * (0, 1, 0, 1) + (0, 0, 1080, 0),
        ]
    )
    recognisers = [Recogniser(find_model("recogniser"), device) for device in (gpu, CPU)]
    actual, expected = (
        [[word.text for word in line] for line in recogniser.read_lines(SCREEN, lines)]
        for recogniser in recognisers
    )
    assert batch_shapes
    assert actual == expected
    assert sum(map(bool, actual)) > 4

    batch_shapes.clear()
    actual, expected = (
        [line.text for line in recogniser.ppocr.get().decode_lines(SCREEN, lines)]
        for recogniser in recognisers
    )
    assert sum(shape[0] for shape in batch_shapes) == 7
    assert actual == expected


@pytest.mark.parametrize("directory", [None, Path("vins")])
def test_embedders_match_the_cpu(gpu, cpu_detector, batch_shapes, directory):
    (viewport,), file = cpu_detector.extract_viewports(SCREEN), find_model("embedder", directory)
    actual, expected = (
        Embedder(file, item).embed(viewport, cpu_detector.fingerprint) for item in (gpu, CPU)
    )
    assert len(batch_shapes) == 1
    np.testing.assert_allclose(actual.vector, expected.vector, atol=1e-4)
    assert actual.high_fidelity_probability == pytest.approx(
        expected.high_fidelity_probability, abs=1e-4
    )


@pytest.mark.parametrize("size", [LANDSCAPE_SIZE, PORTRAIT_SIZE])
def test_appearance_encoder_matches_the_cpu(gpu, batch_shapes, size):
    file, image = find_model("appearance"), resize_image(SCREEN, *size)
    actual, expected = (AppearanceEncoder(file, device).run_network(image) for device in (gpu, CPU))
    assert len(batch_shapes) == 1
    assert np.linalg.norm(actual - expected) < 0.03 * np.linalg.norm(expected)


@pytest.mark.parametrize("beams", [1, 3])
def test_tree_model_matches_the_cpu(gpu, cpu_detection, batch_shapes, beams):
    layout = cpu_detection.layout.select_top(20)
    actual, expected = (
        TreeModel.from_file(find_model("tree"), device).predict_tree(
            layout, [""] * 20, lambda: SCREEN, beams
        )
        for device in (gpu, CPU)
    )
    assert batch_shapes[-1] == (beams, 2)
    assert actual == expected


def test_icon_classifier_matches_the_cpu(gpu, cpu_detection, batch_shapes):
    boxes = cpu_detection.layout.boxes[np.equal(cpu_detection.layout.kinds, "icon")].astype(int)
    icons = [SCREEN[top:bottom, left:right] for left, top, right, bottom in boxes]
    actual, expected = (
        IconClassifier(find_model("icon-namer"), item).classify_icons(icons) for item in (gpu, CPU)
    )
    assert batch_shapes
    assert [item.name for item in actual] == [item.name for item in expected]
    assert any(item.name for item in actual)


def test_detection_to_search_pipeline_runs_without_host_copies(gpu):
    detector = DetectorModel(find_model("detector"), gpu)
    embedder = Embedder(find_model("embedder", Path("vins")), gpu)
    detector_worker, embedder_worker = (
        model._network._gpu._idle_workers[0] for model in (detector, embedder)
    )
    rng, size, image = np.random.default_rng(0), (96, 160), resize_image(SCREEN, 192, 320)
    palette = rng.integers(256, size=(len(detector.all_kinds), 4), dtype=np.uint8)
    library, present = rng.normal(0, 0.1, (300, 128)).astype("f"), np.ones((1, 18), "f")
    index, host_index = native.VectorIndex(128, "cuda"), native.VectorIndex(128)
    for item in index, host_index:
        item.add(library)

    with gpu.cuda_device.use_context():
        embedder_worker.stream, stream, allocate = (
            detector_worker.stream,
            detector_worker.stream,
            detector_worker.device_arena.allocate_array,
        )
        resized_image, raster = allocate((1, 160, 96, 3), "B"), allocate((1, 256, 256, 4), "B")
        boxes, box_logits, kinds = (
            allocate((1, 999, 4), "f"),
            allocate((1, 999), "f"),
            allocate((1, 999), "i"),
        )
        counts, distances, rows = allocate((1,), "i"), allocate((1, 5), "f"), allocate((1, 5), "i8")
        native.gpu_resize(detector_worker.upload(image), resized_image[0], stream)
        predictions = (
            detector_worker.upload(grid.build_cells(*size)),
            *detector_worker.infer(resized_image)[:2],
        )
        native.gpu_decode_and_nms(*predictions, -2, 0.4, boxes, box_logits, kinds, counts, stream)
        native.gpu_rasterise(
            boxes, detector_worker.upload(palette), counts, raster, stream, kinds, size
        )
        (vectors,) = embedder_worker.infer(raster, detector_worker.upload(present))
        native.gpu_search(index, vectors, distances, rows, stream)
        staged = detector_worker.download(distances), detector_worker.download(rows)
        detector_worker.wait()
        actual = [array.tolist() for array in staged]
        del staged, allocate

    logits, offsets, *_ = detector._network.run(resize_image(image, *size)[None])
    boxes, _, kinds = native.decode_and_nms(grid.build_cells(*size), logits[0], offsets[0], -2, 0.4)
    raster = native.rasterise(boxes / np.float32(size * 2), palette[kinds], 256)
    (vectors,) = embedder._network.run(raster[None], present)
    assert len(boxes) > 3
    assert actual == [array.tolist() for array in host_index.search(vectors, 5)]
