"""Cross-validate each ratings architecture, and measure how JPEG compression shifts scores.

python -m benchmarks.accuracy.ratings CSV... [--pages DIR]

DIR holds desktop pages that the bundled ratings model was not trained on.
"""

import io
from pathlib import Path
from typing import get_args

import numpy as np
import typer
from PIL import Image

from screenlens import Client
from screenlens.common.metric_names import SCALES
from screenlens_services.detector.model import DetectorModel
from screenlens_services.perception.appearance import AppearanceEncoder
from screenlens_services.runtime.model_files import find_model
from screenlens_training.common.image_io import read_image
from screenlens_training.scores.architectures import (
    RatingsArchitecture,
    create_baseline_learner,
    create_joined_learner,
)
from screenlens_training.scores.dataset import read_ratings
from screenlens_training.scores.evaluate import compute_agreement_metrics, run_cross_validation
from screenlens_training.scores.features import extract_features

# Seeds 0 and 1 generated the folds used for model selection.
_SEEDS = (2, 3, 4, 5, 6)
_PAGES = 80


def compare_architectures(tables: list[Path]) -> None:
    dataset, appearance = read_ratings(tables), AppearanceEncoder(find_model("appearance"))
    features = extract_features(
        dataset.image_paths, DetectorModel(find_model("detector")), appearance, False
    )
    for architecture in get_args(RatingsArchitecture):
        runs = []
        for seed in _SEEDS[: 1 if architecture == "googlenet" else None]:
            if architecture == "joined":
                learner = create_joined_learner(features, appearance, None)
            else:
                learner = create_baseline_learner(architecture, dataset, features, seed)
            runs.append(
                compute_agreement_metrics(dataset, *run_cross_validation(dataset, 5, seed, learner))
            )
        print(architecture)
        for column, metrics in runs[0].items():
            by_metric = {name: [run[column][name] for run in runs] for name in metrics}
            means = "  ".join(f"{name} {np.mean(values):.3f}" for name, values in by_metric.items())
            print(
                f"  {column:<12}{means}  r {min(by_metric['r']):.3f} to {max(by_metric['r']):.3f}",
                flush=True,
            )


def measure_jpeg_shifts(directory: Path) -> None:
    client, files = Client(), sorted(directory.iterdir())

    def compute_scores(image: Image.Image, file_format: str, **options: int) -> list[float]:
        image.save(file := io.BytesIO(), file_format, **options)
        response = client.score(file.getvalue())
        return [response.scores[scale].value for scale in SCALES]

    pages = [Image.fromarray(read_image(path)) for path in files[:: -(-len(files) // _PAGES)]]
    before = np.array([compute_scores(page, "BMP") for page in pages])
    for quality in (90, 75, 50):
        shifts = np.abs([compute_scores(page, "JPEG", quality=quality) for page in pages] - before)
        spread = f"mean {shifts.mean():.3f}, most {shifts.max():.3f}"
        print(f"{len(pages)} pages at quality {quality}: {spread}")


def main(tables: list[Path], pages: Path | None = None) -> None:
    if pages:
        measure_jpeg_shifts(pages)
    compare_architectures(tables)


if __name__ == "__main__":
    typer.run(main)
