"""End-to-end tests of `screenlens train detector` and `screenlens eval detector`."""

import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image

from screenlens import Client
from screenlens.demo.templates import TEMPLATES, draw_screen
from screenlens.export import Export


def run_cli(*arguments, check=True):
    command = [sys.executable, "-m", "screenlens", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert not (check and result.returncode), result.stderr
    return result


def evaluate_precisions(*arguments):
    scores = json.loads(run_cli("eval", "detector", *arguments, "--json").stdout)
    return {kind: metrics["ap"] for kind, metrics in scores["kinds"].items()} | scores["means"]


@pytest.fixture(scope="module")
def qr_codes(tmp_path_factory):
    """A YOLO dataset whose only labelled kind is unknown to the bundled model."""
    directory, rng = tmp_path_factory.mktemp("codes"), np.random.default_rng(0)
    for index, template in enumerate([*TEMPLATES] * 4):
        split = "val" if index < len(TEMPLATES) else "train"
        side = int(rng.integers(70, 150))
        left, top = rng.integers((360 - side, 640 - side)).tolist()
        code = Image.fromarray(cv2.QRCodeEncoder.create().encode(f"ticket {index}"))
        screen = draw_screen(template, index).reduce(3)
        screen.paste(code.resize((side, side), Image.Resampling.NEAREST), (left, top))
        for kind in ("images", "labels"):
            (directory / kind / split).mkdir(parents=True, exist_ok=True)
        screen.save(directory / f"images/{split}/{index}.png")
        box = (left + side / 2) / 360, (top + side / 2) / 640, side / 360, side / 640
        (directory / f"labels/{split}/{index}.txt").write_text("0 " + " ".join(map(str, box)))
    (directory / "data.yaml").write_text("train: images/train\nval: images/val\nnames: [qr_code]\n")
    return directory


@pytest.fixture(scope="module")
def voc_dataset(tmp_path_factory, gallery):
    """A Pascal VOC dataset labelled by the bundled model."""
    directory = tmp_path_factory.mktemp("exported")
    with Client() as client, Export(client, directory, "voc") as export:
        for image in sorted(gallery.iterdir()):
            export.add(image, client.detect(image))
    return directory


def test_bundled_detector_meets_its_documented_accuracy(shared):
    mobile_scores = evaluate_precisions(shared / "data/mobile")
    assert mobile_scores["VINS 12"] > 0.93
    assert mobile_scores["mean"] > 0.87
    assert evaluate_precisions(shared / "data/sketch", "--skip-control-text")["mean"] > 0.80


def test_fine_tuning_learns_a_new_kind_and_retains_existing_kinds(qr_codes, voc_dataset, tmp_path):
    command = ["train", "detector", qr_codes, "-o", tmp_path, "--steps", 40, "--megapixels", 0.5]
    run_cli(*command)
    assert evaluate_precisions(qr_codes, "--models", tmp_path)["qr_code"] > 0.8
    existing_scores = evaluate_precisions(voc_dataset, "--models", tmp_path)
    assert (
        min(existing_scores["text"], existing_scores["button"], existing_scores["status_bar"]) > 0.8
    )

    assert "resuming from step 40" in run_cli(*command).stderr
    model = (tmp_path / "detector.onnx").read_bytes()
    assert "other data or settings" in run_cli(*command, "--cutout", check=False).stderr
    (tmp_path / "detector.checkpoint").unlink()
    assert "would replace" in run_cli(*command, check=False).stderr
    assert (tmp_path / "detector.onnx").read_bytes() == model


FROM_IMAGENET = ["--from-imagenet", "--greyscale", "--cutout", "--noise-filter", "boxes"]


@pytest.mark.convergence
def test_detector_trains_from_imagenet_weights(voc_dataset, tmp_path):
    run_cli("train", "detector", voc_dataset, "-o", tmp_path, "--steps", 60, *FROM_IMAGENET)
    assert evaluate_precisions(voc_dataset, "--models", tmp_path)["text"] > 0.4


@pytest.mark.convergence
@pytest.mark.parametrize(("architecture", "steps"), [("ssd-mobilenet", 40), ("faster-rcnn", 25)])
def test_baseline_architectures_learn_a_kind(qr_codes, tmp_path, architecture, steps):
    options = ["--architecture", architecture, "--steps", steps]
    run_cli("train", "detector", qr_codes, "-o", tmp_path, *options)
    assert evaluate_precisions(qr_codes, "--models", tmp_path)["qr_code"] > 0.5


@pytest.mark.parametrize(
    "options",
    [FROM_IMAGENET, ["--architecture", "ssd-mobilenet"], ["--architecture", "faster-rcnn"]],
)
def test_each_architecture_is_trained_and_served(qr_codes, tmp_path, options):
    run_cli(
        "train", "detector", qr_codes, "-o", tmp_path, "--steps", 1, "--megapixels", 0.25, *options
    )
    with Client(models=tmp_path) as client:
        assert client.detect(draw_screen("menu", 0), min_score=0).elements
        for size in [(3, 900), (40, 40), (1400, 500)]:
            image = draw_screen("menu", 0).resize(size)
            assert all(
                element.box.right <= size[0]
                for element in client.detect(image, min_score=0).elements
            )


def test_invalid_annotation_is_reported_before_training(tmp_path):
    draw_screen("menu", 0).save(tmp_path / "menu.png")
    (tmp_path / "classes.txt").write_text("map\n")
    (tmp_path / "menu.txt").write_text("0 0.5 0.5 0.2 0.2\n0 0.5 half 0.2 0.2\n")
    result = run_cli("train", "detector", tmp_path, "-o", tmp_path / "models", check=False)
    assert result.returncode == 1
    assert "menu.txt:2" in result.stderr
    assert not (tmp_path / "models").exists()
