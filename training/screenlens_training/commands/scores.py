"""The ratings model's commands. Only the baseline networks and `appearance` need torch."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from screenlens.cli import options
from screenlens.cli.output import print_diagnostic, print_json, print_table
from screenlens.common.errors import InvalidInput, Unusable
from screenlens.common.image_discovery import find_images
from screenlens_services.detector.model import DetectorModel
from screenlens_services.imaging.resize import resize_image
from screenlens_services.perception.appearance import AppearanceEncoder
from screenlens_services.perception.model_loader import load_rating_models
from screenlens_services.perception.ratings import MAX_RATING, MIN_RATING, RatingsModel
from screenlens_services.perception.viewport_crop import LANDSCAPE_SIZE
from screenlens_services.runtime.model_files import find_model
from screenlens_training.commands.output_directory import prepare_output_path
from screenlens_training.common.image_io import read_image
from screenlens_training.scores import evaluate
from screenlens_training.scores.architectures import (
    RatingsArchitecture,
    create_baseline_learner,
    create_joined_learner,
)
from screenlens_training.scores.dataset import RatingsDataset, read_ratings
from screenlens_training.scores.features import extract_features
from screenlens_training.scores.fitting import fit_ratings, require_sufficient_ratings

_CALIBRATION_IMAGE_COUNT = 32

RatingsCsvArgument = Annotated[
    list[Path],
    typer.Argument(
        exists=True,
        dir_okay=False,
        metavar="CSV",
        help="CSV files with the column file and any of complexity, aesthetics and orderliness.",
    ),
]
RatingsOutputOption = Annotated[
    Path,
    typer.Option(
        "--output",
        "-o",
        metavar="DIR",
        file_okay=False,
        help="Output directory, for use with --models.",
    ),
]
RatingScaleOption = Annotated[
    tuple[float, float],
    typer.Option(metavar="LOW HIGH", help="Minimum and maximum of your rating scale."),
]
FineTuneOption = Annotated[
    bool,
    typer.Option(
        "--fine-tune", help="Start from the current ratings model, whose licence terms then apply."
    ),
]


def train_scores(
    tables: RatingsCsvArgument,
    output: RatingsOutputOption = Path("screenlens-models"),
    scale: RatingScaleOption = (MIN_RATING, MAX_RATING),
    fine_tune: FineTuneOption = False,
    models: options.Models = None,
) -> None:
    """Fit the ratings model to your own ratings of 20 or more images.

    Example: screenlens train scores ratings.csv -o my-models
    """
    dataset = _read_dataset(tables, scale)
    if initial_model := _load_ratings_model(models) if fine_tune else None:
        dataset = _exclude_training_images(initial_model, dataset)
    require_sufficient_ratings(dataset)
    network_file = find_model("appearance", models)
    path, network_copy_path = output / "ratings.npz", output / network_file.path.name
    prepare_output_path(path)
    if not (network_copy_path.exists() and network_copy_path.read_bytes() == network_file.content):
        prepare_output_path(network_copy_path)
    appearance = AppearanceEncoder(network_file)
    features = extract_features(
        dataset.image_paths, _load_detector(models), appearance, include_slow_metrics=True
    )
    model = fit_ratings(dataset, features, appearance, initial_model)
    # The copy keeps the output directory valid if the bundled network changes.
    network_copy_path.write_bytes(network_file.content)
    path.write_bytes(model.to_bytes())
    for name, errors, baseline_errors in zip(
        model.scales, model.errors, model.blind_errors, strict=True
    ):
        print_diagnostic(
            f"{name}: the 90% interval is {np.ptp(errors):.1f} wide, "
            f"and {np.ptp(baseline_errors):.1f} when predicting the mean"
        )
    print_diagnostic(f"Wrote {path}. Use it with --models {output}")


def evaluate_scores(
    tables: RatingsCsvArgument,
    folds: Annotated[
        int | None,
        typer.Option(
            min=2, max=20, help="Cross-validate training instead of evaluating the current model."
        ),
    ] = None,
    architecture: Annotated[
        RatingsArchitecture, typer.Option(help="Architecture to train with --folds.")
    ] = "joined",
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="Random seed for the folds.")] = 0,
    scale: RatingScaleOption = (MIN_RATING, MAX_RATING),
    fine_tune: FineTuneOption = False,
    models: options.Models = None,
    as_json: options.Json = False,
) -> None:
    """Print the agreement between predicted and human ratings, with a mean-rating baseline.

    Example: screenlens eval scores ratings.csv --folds 5
    """
    if (fine_tune or architecture != "joined") and not folds:
        raise InvalidInput("--fine-tune and --architecture require --folds")
    if fine_tune and architecture != "joined":
        raise InvalidInput("only the joined architecture can be fine-tuned")
    dataset = _read_dataset(tables, scale)
    model = _load_ratings_model(models) if fine_tune or not folds else None
    if model:
        dataset = _exclude_training_images(model, dataset)
    if folds:
        require_sufficient_ratings(dataset)
    appearance = AppearanceEncoder(find_model("appearance", models))
    features = extract_features(
        dataset.image_paths, _load_detector(models), appearance, include_slow_metrics=False
    )
    if model and not folds:
        predictions, means = (
            evaluate.predict_ratings(model, features),
            evaluate.compute_mean_ratings(dataset),
        )
    else:
        if architecture == "joined":
            learner = create_joined_learner(features, appearance, model)
        else:
            learner = create_baseline_learner(architecture, dataset, features, seed)
        predictions, means = evaluate.run_cross_validation(dataset, folds or 0, seed, learner)
    if not (metrics_by_column := evaluate.compute_agreement_metrics(dataset, predictions, means)):
        raise InvalidInput(
            "evaluation needs at least 3 images rated on a scale that the model predicts"
        )
    if as_json:
        print_json(metrics_by_column)
        return
    names = ("r", "mse", "mse_of_mean", "in_interval")
    rows = (
        [
            column,
            metrics["pictures"],
            *(f"{metrics[name]:.3f}" if name in metrics else "" for name in names),
        ]
        for column, metrics in metrics_by_column.items()
    )
    print_table(["ratings", "pictures", "r", "MSE", "MSE of the mean", "in the 90% interval"], rows)


def build_appearance_model(
    pages: Annotated[
        Path,
        typer.Argument(
            exists=True, file_okay=False, help="Directory of web page images, for int8 calibration."
        ),
    ],
    output: RatingsOutputOption = Path("screenlens-models"),
    models: options.Models = None,
) -> None:
    """Build the ratings' feature extractor from the detector and an ImageNet MobileNet.

    Example: screenlens train appearance pages/ -o my-models
    """
    image_paths = [path for path in find_images([pages]) if isinstance(path, Path)]
    if not image_paths:
        raise InvalidInput(f"{pages} contains no images")
    prepare_output_path(path := output / "appearance.onnx")

    from screenlens_training.detector.export import import_detector
    from screenlens_training.scores.appearance import AppearanceNetwork, export_appearance

    network = AppearanceNetwork(import_detector(find_model("detector", models).path)[0])
    calibration = (
        resize_image(read_image(image_path), *LANDSCAPE_SIZE)
        for image_path in image_paths[:_CALIBRATION_IMAGE_COUNT]
    )
    export_appearance(network, calibration, path)
    print_diagnostic(
        f"Wrote {path}. Now run `screenlens train scores` with --models {output} -o {output}"
    )


def _read_dataset(csv_paths: list[Path], scale: tuple[float, float]) -> RatingsDataset:
    dataset = read_ratings(csv_paths, scale)
    counts = zip(dataset.columns, (~np.isnan(dataset.ratings)).sum(axis=0), strict=True)
    print_diagnostic(
        f"Images rated for {', '.join(f'{column}: {count}' for column, count in counts)}"
    )
    return dataset


def _load_detector(models_directory: Path | None) -> DetectorModel:
    return DetectorModel(find_model("detector", models_directory))


def _load_ratings_model(models_directory: Path | None) -> RatingsModel:
    if not (models := load_rating_models(models_directory)):
        raise Unusable("no ratings model is installed: name your own with --models")
    return models[1]


def _exclude_training_images(model: RatingsModel, dataset: RatingsDataset) -> RatingsDataset:
    """Drop `model`'s training images, on which its errors and intervals would be too small."""
    is_training_image = np.isin(dataset.digests, model.seen)
    if is_training_image.all():
        raise InvalidInput(
            "the model was trained on all of these images: train without --fine-tune, "
            "or evaluate with --folds 5"
        )
    if is_training_image.any():
        print_diagnostic(
            f"Excluding {is_training_image.sum()} images that the model was trained on"
        )
    return dataset[~is_training_image]
