"""A complete detector training run, from datasets to an exported model."""

import dataclasses
import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from screenlens_training.common.trainer import TrainingSchedule
from screenlens_training.detector.config import Recipe
from screenlens_training.detector.dataloader import DetectorDataLoader
from screenlens_training.detector.dataset import WeightedDataset
from screenlens_training.detector.export import export_detector
from screenlens_training.detector.train import initialize_network, train_detector

_CALIBRATION_IMAGE_COUNT = 48
_MAX_CALIBRATION_SIDE_PIXELS = 960


def run_training(
    datasets: Sequence[WeightedDataset],
    kinds: Sequence[str],
    config: Recipe,
    initial_model_path: Path | None,
    schedule: TrainingSchedule,
    initial_model_weight: float = 0,
) -> Path:
    """Train a detector and write detector.onnx in the checkpoint's directory.

    Args:
        datasets: The training data.
        kinds: The kinds to predict.
        config: Architecture and augmentation options.
        initial_model_path: The detector to fine-tune, or None to start from ImageNet weights.
        schedule: The run's settings. Its fingerprint is computed here.
        initial_model_weight: Weight of the initial model in an average with the trained one
            (Wortsman et al., 2022).

    Returns:
        The path of the model.
    """
    torch.manual_seed(schedule.seed)
    loader = DetectorDataLoader(datasets, kinds, config)
    schedule = dataclasses.replace(
        schedule, run_fingerprint=_compute_run_fingerprint(loader, initial_model_path)
    )
    path = schedule.checkpoint_path.with_name("detector.onnx")
    if config.architecture == "screenlens":
        network = initialize_network(loader, initial_model_path)
        initial_weights = {name: weight.clone() for name, weight in network.state_dict().items()}
        train_detector(network, loader, schedule)
        for name, weight in network.state_dict().items():
            weight.lerp_(initial_weights[name], initial_model_weight)
        calibration_examples = loader.sample_examples(
            np.random.default_rng(0), _CALIBRATION_IMAGE_COUNT
        )
        # A small dataset is sampled with repeats, which add nothing to the calibration.
        distinct_examples = {example.screen.path: example for example in calibration_examples}
        calibration_images = (
            example.read_resized_image()[
                :_MAX_CALIBRATION_SIDE_PIXELS, :_MAX_CALIBRATION_SIDE_PIXELS
            ]
            for example in distinct_examples.values()
        )
        export_detector(network, kinds, path, calibration_images)
    else:
        from screenlens_training.detector import baselines  # torchvision takes seconds to import.

        baseline = baselines.BaselineDetector(loader)
        baselines.train_baseline_detector(baseline, loader, schedule)
        baselines.export_baseline_detector(baseline, loader, path)
    return path


def _compute_run_fingerprint(loader: DetectorDataLoader, initial_model_path: Path | None) -> str:
    """Hash the run's inputs, excluding pseudo-labels, whose last digits vary between processors."""
    digest = hashlib.sha256(initial_model_path.read_bytes() if initial_model_path else b"")
    digest.update(repr((loader.config, list(loader.kinds))).encode())
    for example in loader.examples:
        screen = example.screen
        image_identity = screen.path.name, screen.path.stat().st_size, screen.style
        labels = (
            screen.boxes[: example.ground_truth_count].tolist(),
            screen.kinds[: example.ground_truth_count],
        )
        digest.update(ascii((image_identity, labels)).encode())
    return digest.hexdigest()
