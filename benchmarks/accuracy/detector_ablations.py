"""Measure each training option and architecture on web pages and sketches, on a small budget.

python -m benchmarks.accuracy.detector_ablations DATA OUTPUT [--only ROW]

DATA holds web/ and sketch/. Every run starts from ImageNet weights and learns both sets at once.
"""

import time
from pathlib import Path

import typer

from screenlens_services.detector.model import DetectorModel
from screenlens_services.runtime.model_files import ModelFile
from screenlens_training.common.trainer import TrainingSchedule
from screenlens_training.detector.config import Recipe
from screenlens_training.detector.dataset import DetectorExample, WeightedDataset
from screenlens_training.detector.evaluate import (
    compute_average_precisions,
    compute_mean_average_precisions,
)
from screenlens_training.detector.label_filter import filter_noisy_labels
from screenlens_training.detector.pipeline import run_training
from screenlens_training.labels import read_labels

_STEPS = 300
# (config, seed, step count). The step counts give each run the same CPU time.
RUNS = {
    "defaults": (Recipe(), 0, _STEPS),
    "another-seed": (Recipe(), 1, _STEPS),
    "noise-filter-boxes": (Recipe(noise_filter="boxes"), 0, _STEPS),
    "noise-filter-pictures": (Recipe(noise_filter="pictures"), 0, _STEPS),
    "no-relative-resize": (Recipe(relative_resize=False), 0, _STEPS),
    "cutout": (Recipe(cutout=True), 0, _STEPS),
    "greyscale": (Recipe(greyscale=True), 0, _STEPS),
    "no-box-shapes": (Recipe(box_shapes=False), 0, _STEPS),
    "ssd-mobilenet": (Recipe("ssd-mobilenet"), 0, 200),
    "faster-rcnn": (Recipe("faster-rcnn"), 0, 75),
}


def main(data: Path, output: Path, only: list[str] | None = None) -> None:
    pages = [screen for screen in read_labels(data / "sketch") if screen.source == "pages"]
    sets = {
        "web": [DetectorExample.from_screen(screen, "web") for screen in read_labels(data / "web")],
        "sketch": [DetectorExample.from_screen(screen, "sketch") for screen in pages],
    }
    kinds = sorted(
        {
            kind
            for examples in sets.values()
            for example in examples
            for kind in example.screen.kinds
        }
    )
    for name in only or RUNS:
        config, seed, steps = RUNS[name]
        sources = [
            WeightedDataset(list(filter_noisy_labels(examples, config.noise_filter)))
            for examples in sets.values()
        ]
        checkpoint = output / name / "detector.checkpoint"
        schedule = TrainingSchedule(steps, config.from_scratch_learning_rate, checkpoint, seed=seed)
        started = time.process_time()
        model = DetectorModel(ModelFile(run_training(sources, kinds, config, None, schedule)))
        cpu_seconds = time.process_time() - started
        web, sketch = (
            compute_mean_average_precisions(
                compute_average_precisions(model, read_labels(data / set_name, "val"), True)
            )
            for set_name in sets
        )
        image_count = sum(len(source.examples) for source in sources)
        print(
            f"{name:<24}web {web['DrawnUI 6']:.3f}  sketches {sketch['mean']:.3f}  "
            f"{image_count} pictures, {steps} steps, {cpu_seconds:.0f} processor seconds",
            flush=True,
        )


if __name__ == "__main__":
    typer.run(main)
