"""Tests of training and evaluating ratings, from a CSV file to a served model."""

import json

import numpy as np
import pytest
import torch
from PIL import Image
from typer.testing import CliRunner

from screenlens import Client, InvalidInput
from screenlens.demo.templates import draw_screen
from screenlens_services.perception.appearance import AppearanceEncoder
from screenlens_services.perception.viewport_crop import PORTRAIT_SIZE
from screenlens_services.runtime.model_files import find_model
from screenlens_training import commands
from screenlens_training.detector.export import import_detector
from screenlens_training.scores import baselines
from screenlens_training.scores.appearance import AppearanceNetwork

RATING_BY_TEMPLATE = {"photos": 5, "sign-in": 1, "menu": 3}


def run_command(group, *arguments):
    return CliRunner().invoke(group, list(map(str, arguments)), catch_exceptions=False)


def write_ratings(directory, name, seeds):
    rows = ["File;Aesthetics"]
    for template, rating in RATING_BY_TEMPLATE.items():
        for seed in seeds:
            draw_screen(template, seed).reduce(3).save(directory / f"{template}-{seed}.png")
            rows.append(f"{template}-{seed}.png;{rating}")
    (directory / name).write_text("\n".join(rows))
    return directory / name


def test_custom_ratings_are_trained_served_and_evaluated(tmp_path):
    training_csv, test_csv = (
        write_ratings(tmp_path, "known.csv", range(7)),
        write_ratings(tmp_path, "new.csv", [6, 7, 8]),
    )
    models, scale = tmp_path / "models", ("--scale", 1, 5)
    run_command(commands.train, "scores", training_csv, "-o", models, *scale)
    response = Client(models=models).score(tmp_path / "photos-8.png", all_metrics=True)
    assert (list(response.scores), response.outside) == (["aesthetics"], "")
    assert response.scores["aesthetics"].value > 6
    assert 0 <= response.percentiles["wave"] <= 100

    result = run_command(
        commands.evaluate, "scores", test_csv, "--models", models, "--json", *scale
    )
    metrics = json.loads(result.stdout)["aesthetics"]
    assert metrics["pictures"] == 6
    assert metrics["mse"] < metrics["mse_of_mean"] / 10
    with pytest.raises(InvalidInput, match="trained on all of these images"):
        run_command(commands.evaluate, "scores", training_csv, "--models", models, *scale)
    with pytest.raises(InvalidInput, match="trained on all of these images"):
        run_command(
            commands.train, "scores", training_csv, "--fine-tune", "--models", models, *scale
        )
    with pytest.raises(InvalidInput, match="would replace"):
        run_command(commands.train, "scores", training_csv, "-o", models, *scale)
    dense = "--folds", 3, "--architecture", "dense-32", "--json"
    assert (
        json.loads(run_command(commands.evaluate, "scores", training_csv, *dense, *scale).stdout)[
            "aesthetics"
        ]["r"]
        > 0.8
    )


def test_bundled_appearance_model_matches_its_torch_network(gallery):
    network = AppearanceNetwork(import_detector(find_model("detector").path)[0])
    names = ("menu-0.png", "photos-0.png")
    images = np.array([Image.open(gallery / name).resize(PORTRAIT_SIZE) for name in names])
    with torch.no_grad():
        expected = network(torch.from_numpy(images)).numpy()
    served = list(map(AppearanceEncoder(find_model("appearance")).run_network, images))
    assert np.corrcoef(expected[0] - expected[1], served[0] - served[1])[0, 1] > 0.95


def test_baselines_have_published_metric_counts_and_googlenet_learns():
    assert {count: len(names) for count, names in baselines.BASELINE_METRICS.items()} == {
        32: 32,
        42: 42,
    }
    rng = np.random.default_rng(0)
    ratings = rng.uniform(2, 6, (320, 1))
    images = (40 * ratings[:, :, None, None] + rng.uniform(0, 9, (320, 32, 32, 3))).astype("B")
    predicted = baselines.fit_and_predict_googlenet(
        images[:280], ratings[:280], images[280:], seed=0
    )
    assert np.corrcoef(predicted[:, 0], ratings[280:, 0])[0, 1] > 0.7
