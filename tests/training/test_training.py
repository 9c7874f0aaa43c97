"""Tests of the training loop, the embedder commands, and ONNX export and import."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch

from screenlens import Client, InvalidInput
from screenlens.demo.templates import TEMPLATES, draw_screen
from screenlens_services.detector.model import DetectorModel, resize_for_network
from screenlens_services.indexer.embedding.embedder import Embedder
from screenlens_services.indexer.embedding.preprocess import build_inputs
from screenlens_services.runtime.model_files import ModelFile, find_model
from screenlens_services.runtime.network import Network
from screenlens_services.runtime.spec import ModelSpec
from screenlens_training.common.trainer import TrainingSchedule, fit_network
from screenlens_training.detector.export import export_detector, import_detector
from screenlens_training.embedder import pipeline
from screenlens_training.embedder.dataset import EmbedderSample, read_samples
from screenlens_training.embedder.evaluate import compute_search_scores
from screenlens_training.embedder.export import import_embedder
from screenlens_training.embedder.vins.export import import_embedder as import_vins
from screenlens_training.embedder.vins.train import rasterise_batch

SCREEN = np.asarray(draw_screen("settings", 0))
IMAGE_BATCH = resize_for_network(SCREEN)[None]


@pytest.fixture(scope="module")
def bundled_detector():
    return DetectorModel(find_model("detector"))


@pytest.fixture(scope="module")
def labels(tmp_path_factory, bundled_detector):
    """A COCO file of synthetic screens, labelled by the bundled model."""
    directory = tmp_path_factory.mktemp("labelled")
    categories = [{"id": index, "name": kind} for index, kind in enumerate(bundled_detector.kinds)]
    coco = {"images": [], "annotations": [], "categories": categories}
    for index, template in enumerate([*TEMPLATES] * 8):
        image = draw_screen(template, index).reduce(3)
        image.save(directory / f"{index}.png")
        coco["images"].append(
            {"id": index, "file_name": f"{index}.png", "width": 360, "height": 640}
        )
        for kind, _, left, top, right, bottom in bundled_detector.detect_layout(
            np.asarray(image), 0.5
        ).to_rows():
            box, category = (
                [left, top, right - left, bottom - top],
                bundled_detector.kinds.index(kind),
            )
            coco["annotations"].append({"image_id": index, "category_id": category, "bbox": box})
    (directory / "labels.json").write_text(json.dumps(coco))
    return directory / "labels.json"


def run_training_module(*arguments):
    subprocess.run([sys.executable, "-m", "screenlens_training", *map(str, arguments)], check=True)


@torch.no_grad()
def run_in_torch(network):
    return [output.numpy() for output in network.eval()(torch.from_numpy(IMAGE_BATCH))]


def test_detector_round_trips_through_onnx(tmp_path):
    network, kinds = import_detector(find_model("detector").path)
    logits, offsets, *_ = run_in_torch(network)
    served = Network(find_model("detector"), ModelSpec("detector")).run(IMAGE_BATCH)[0]
    assert np.abs(served - logits)[logits > -2].mean() < 0.1

    export_detector(network, kinds, tmp_path / "float.onnx")
    exported_outputs = Network(ModelFile(tmp_path / "float.onnx"), ModelSpec("detector")).run(
        IMAGE_BATCH
    )
    np.testing.assert_allclose(exported_outputs[0], logits, atol=2e-3)
    np.testing.assert_allclose(exported_outputs[1], offsets, atol=2e-3)
    assert b"network.py" not in (tmp_path / "float.onnx").read_bytes()


def test_import_rejects_other_models_and_invalid_files(tmp_path):
    with pytest.raises(InvalidInput, match="not a Screenlens detector"):
        import_detector(find_model("embedder").path)
    (tmp_path / "notes.onnx").write_text("a shopping list")
    with pytest.raises(InvalidInput, match="not a Screenlens model"):
        import_embedder(tmp_path / "notes.onnx")


def test_detector_with_missing_weights_is_rejected(tmp_path):
    model = onnx.load(find_model("detector").path)
    (bias,) = (tensor for tensor in model.graph.initializer if tensor.name == "styles.bias")
    model.graph.initializer.remove(bias)
    onnx.save(model, tmp_path / "detector.onnx")
    with pytest.raises(InvalidInput, match=r"has no weight 'styles\.bias'"):
        import_detector(tmp_path / "detector.onnx")


def test_bundled_models_meet_search_accuracy_thresholds(bundled_detector, shared):
    samples = [
        sample for sample in read_samples(shared / "data/enrico/topics.csv") if sample.is_validation
    ]
    metrics = compute_search_scores(bundled_detector, Embedder(find_model("embedder")), samples)
    assert metrics["shrunk JPEG finds its screen in the top 1"] > 0.97
    assert metrics["wireframe finds its screen in the top 5"] > 0.8
    assert metrics["precision@10"] > 0.45
    assert metrics["precision@10 of a hand drawing"] > 0.3


def test_imported_embedders_match_their_onnx_files(bundled_detector):
    (viewport,) = bundled_detector.extract_viewports(SCREEN)
    screenlens_file, vins_file = find_model("embedder"), find_model("embedder", Path("vins"))
    network, settings = import_embedder(screenlens_file.path)
    assert settings["detector"] == bundled_detector.fingerprint
    with torch.no_grad():
        inputs = (
            torch.from_numpy(array)[None] for array in build_inputs(viewport, with_features=True)
        )
        vins = import_vins(vins_file.path)(*rasterise_batch([viewport.layout]))
        for file, vectors in [(screenlens_file, network(*inputs)[0]), (vins_file, vins)]:
            served = Embedder(file).embed(viewport, bundled_detector.fingerprint).vector
            np.testing.assert_allclose(served, vectors[0], atol=2e-4)


def test_resumed_run_matches_an_uninterrupted_run(tmp_path):
    def run_training(checkpoint, interrupt_at=None):
        torch.manual_seed(0)
        network, losses = torch.nn.Conv2d(2, 3, 3), []

        def compute_batch_loss(rng):
            if len(losses) == interrupt_at:
                raise KeyboardInterrupt
            losses.append(network(torch.tensor(rng.random((1, 2, 5, 5), "f"))).square().mean())
            return losses[-1]

        fit_network(network, compute_batch_loss, TrainingSchedule(150, 1e-2, tmp_path / checkpoint))
        return network.weight, losses

    uninterrupted, losses = run_training("whole")
    assert losses[-1] < losses[0] / 10
    with pytest.raises(KeyboardInterrupt):
        run_training("broken", interrupt_at=120)
    resumed, later_losses = run_training("broken")
    assert len(later_losses) == 50
    assert torch.equal(resumed, uninterrupted)
    with pytest.raises(InvalidInput, match="other data or settings"):
        fit_network(
            torch.nn.Conv2d(2, 3, 3),
            None,
            TrainingSchedule(150, 1e-2, tmp_path / "whole", "other labels"),
        )


def test_trained_embedder_serves_searches(labels, gallery, tmp_path):
    run_training_module(
        "train-embedder", labels, "-o", tmp_path, "--steps", 20, "--attended-layers", 2
    )
    with Client(library=tmp_path / "library", models=tmp_path) as client:
        client.index(gallery)
        assert client.describe().embedder != find_model("embedder").fingerprint
        assert "photos" in client.search(draw_screen("photos", 99))[0].source


def test_embedder_learns_topics_from_library_tags(tmp_path):
    library, models = tmp_path / "library", tmp_path / "models"
    # Arbitrary groups, which the bundled embedder does not cluster.
    groups = {"odd": ["sign-in", "photos", "settings"], "even": ["welcome", "places", "article"]}
    with Client(library=library) as client:
        for tag, names in groups.items():
            client.index(
                (draw_screen(name, seed).reduce(3) for name in names for seed in range(12)),
                tags=tag,
            )

    def evaluate_precision(*arguments):
        command = [
            sys.executable,
            "-m",
            "screenlens",
            "eval",
            "search",
            library,
            "--json",
            *arguments,
        ]
        output = subprocess.run(command, check=True, capture_output=True).stdout
        return json.loads(output)["measures"]["precision@10"]

    run_training_module("train-embedder", library, "-o", models, "--steps", 10)
    assert evaluate_precision("--models", models) > evaluate_precision() + 0.1
    with Client(library=library, models=models) as client:
        client.reindex()
        assert {client.get(hit.id).screen.tags[0] for hit in client.search(SCREEN, 30)} == {"odd"}


@pytest.mark.slow
def test_zero_steps_refit_the_topics_and_keep_the_structure_encoder(tmp_path, monkeypatch):
    monkeypatch.setattr(pipeline, "_REFIT_DRAWN_SAMPLES", 1)
    monkeypatch.setattr(pipeline, "_MIN_TOPIC_SAMPLES", 2)
    samples = [
        EmbedderSample(name, partial(np.asarray, draw_screen(name, 0).reduce(3)), topic=name)
        for name in ("photos", "sign-in")
    ]
    start, schedule = find_model("embedder").path, TrainingSchedule(0, 1, tmp_path / "checkpoint")
    pipeline.train_screenlens_embedder(
        samples, DetectorModel(find_model("detector")), start, schedule
    )
    refitted, settings = import_embedder(tmp_path / "embedder.onnx")
    assert settings["topics"] == ["photos", "sign-in"]
    assert torch.equal(
        refitted.structure.kinds.weight, import_embedder(start)[0].structure.kinds.weight
    )


def test_muon_uses_float32_without_native_bfloat16(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    dtypes, addmm = set(), torch.addmm

    def record_addmm(first, *arguments, **options):
        dtypes.add(first.dtype)
        return addmm(first, *arguments, **options)

    monkeypatch.setattr(torch, "addmm", record_addmm)
    network = torch.nn.Conv2d(3, 4, 3)
    fit_network(
        network,
        lambda _: network(torch.ones(1, 3, 5, 5)).sum(),
        TrainingSchedule(1, 0.1, tmp_path / "a"),
    )
    assert dtypes == {torch.float32}
