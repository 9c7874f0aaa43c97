"""The detector's commands. torch is imported only after the labels have been validated."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

import typer

from screenlens.cli import options
from screenlens.cli.output import print_diagnostic, print_json, print_table
from screenlens.common.errors import InvalidInput
from screenlens_services.core.kinds import AUXILIARY_CLASSES, KINDS, TEXT_LINE
from screenlens_services.detector.model import DetectorModel
from screenlens_services.runtime.model_files import ModelFile, find_model
from screenlens_training.commands.options import (
    DatasetArgument,
    InitialModelOption,
    LearningRateOption,
    OutputDirectoryOption,
    SeedOption,
    StepsOption,
)
from screenlens_training.commands.output_directory import prepare_checkpoint_path
from screenlens_training.detector.config import DetectorArchitecture, NoiseFilter, Recipe
from screenlens_training.detector.dataset import WeightedDataset
from screenlens_training.detector.evaluate import (
    compute_average_precisions,
    compute_mean_average_precisions,
)
from screenlens_training.detector.label_filter import filter_noisy_labels
from screenlens_training.detector.user_dataset import iter_user_examples
from screenlens_training.labels import BadLabels, LabelledSet, read_set

_STEPS_PER_IMAGE = 6
_MIN_DEFAULT_STEPS, _MAX_DEFAULT_STEPS = 300, 6000
_FINE_TUNING_LEARNING_RATE = 4e-4

MegapixelsOption = Annotated[
    float, typer.Option(min=0.25, max=64, help="Megapixels of images per step. A GPU suits 12.")
]


def train_detector(
    data: DatasetArgument,
    output: OutputDirectoryOption = Path("screenlens-models"),
    start: InitialModelOption = None,
    from_imagenet: Annotated[
        bool,
        typer.Option(
            "--from-imagenet", help="Start from ImageNet weights, with only the labels' kinds."
        ),
    ] = False,
    architecture: Annotated[
        DetectorArchitecture, typer.Option(help="The Screenlens network or a published baseline.")
    ] = "screenlens",
    style: Annotated[
        Literal["auto", "mobile", "web", "sketch"], typer.Option(help="Style of the images.")
    ] = "auto",
    steps: Annotated[
        int | None,
        typer.Option(min=1, help="Training steps. [default: 6 per image, from 300 to 6,000]"),
    ] = None,
    learning_rate: Annotated[
        float | None,
        typer.Option(min=1e-7, max=1, help="Peak learning rate. [default: 0.0004 to fine-tune]"),
    ] = None,
    noise_filter: Annotated[
        NoiseFilter, typer.Option(help="Drop images, or also boxes, that contain almost no edges.")
    ] = "none",
    relative_resize: Annotated[bool, typer.Option(help="Randomly vary each image's scale.")] = True,
    cutout: Annotated[bool, typer.Option(help="Mask four small patches of each image.")] = False,
    greyscale: Annotated[bool, typer.Option(help="Train and serve in greyscale.")] = False,
    box_shapes: Annotated[bool, typer.Option(help="Initialise box priors from the labels.")] = True,
    megapixels: MegapixelsOption = Recipe.megapixels,
    seed: SeedOption = 0,
) -> None:
    """Fine-tune the detector on your own screens and kinds. It retains its existing kinds.

    Example: screenlens train detector labelled/ -o my-models
    """
    from_scratch = from_imagenet or architecture != "screenlens"
    if from_scratch and start:
        raise InvalidInput("--start cannot be used with --from-imagenet or another --architecture")
    screens = _read_dataset(data, "train").screens
    model_file = ModelFile(start) if start else find_model("detector")
    teacher = DetectorModel(model_file)
    if teacher.outputs_boxes:
        raise InvalidInput(f"{start} has a baseline architecture, which cannot be fine-tuned")
    checkpoint = prepare_checkpoint_path(output, "detector", start)
    learns_geometry = teacher.predicts_scale and not from_scratch
    unfiltered = iter_user_examples(
        screens, teacher, None if style == "auto" else style, not from_scratch, learns_geometry
    )
    examples = list(filter_noisy_labels(unfiltered, noise_filter))
    if not examples:
        raise InvalidInput(f"--noise-filter {noise_filter} removed every image")
    counts = Counter(
        kind for example in examples for kind in example.screen.kinds[: example.ground_truth_count]
    )
    print_diagnostic(
        f"{len(examples):,} images: "
        + ", ".join(f"{count:,} {kind}" for kind, count in counts.most_common())
    )
    if TEXT_LINE in counts:
        print_diagnostic(
            f"{TEXT_LINE} boxes train text detection for --text. They are not reported as elements."
        )
    inherited_kinds = [] if from_scratch else teacher.all_kinds
    kinds = [*inherited_kinds, *sorted(examples[0].screen.vocabulary - set(inherited_kinds))]

    from screenlens_training.common.trainer import TrainingSchedule
    from screenlens_training.detector.pipeline import run_training

    config = Recipe(
        architecture,
        noise_filter,
        relative_resize,
        cutout,
        greyscale,
        box_shapes,
        megapixels,
        learns_geometry,
    )
    schedule = TrainingSchedule(
        steps or min(max(_STEPS_PER_IMAGE * len(examples), _MIN_DEFAULT_STEPS), _MAX_DEFAULT_STEPS),
        learning_rate
        or (config.from_scratch_learning_rate if from_scratch else _FINE_TUNING_LEARNING_RATE),
        checkpoint,
        seed=seed,
    )
    start = None if from_scratch else model_file.path
    path = run_training([WeightedDataset(examples)], kinds, config, start, schedule)
    print_diagnostic(f"Wrote {path}. Use it with --models {output}")


def train_release_detector(
    data: Annotated[
        Path,
        typer.Argument(
            exists=True, help="Directory containing mobile/, sketch/, trees/ and enrico/."
        ),
    ],
    output: OutputDirectoryOption,
    harvested: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="The train/ directory of `train harvest`."),
    ] = None,
    generated: Annotated[
        list[Path] | None,
        typer.Option(exists=True, help="Directory of synthetic images. Repeatable."),
    ] = None,
    start: InitialModelOption = None,
    steps: StepsOption = 4500,
    learning_rate: LearningRateOption = 6e-4,
    start_share: Annotated[
        float,
        typer.Option(
            min=0, max=1, help="Weight of --start in an average with the trained weights."
        ),
    ] = 0,
    megapixels: MegapixelsOption = Recipe.megapixels,
) -> None:
    """Train on the mix of harvested, synthetic and public data of the bundled detector.

    Example: screenlens train shipped-detector data -o my-models --harvested harvest/train
    """
    from screenlens_training.common.trainer import TrainingSchedule
    from screenlens_training.detector.pipeline import run_training
    from screenlens_training.detector.release_dataset import (
        prepare_release_datasets,
        read_release_datasets,
    )

    schedule = TrainingSchedule(
        steps, learning_rate, prepare_checkpoint_path(output, "detector", start)
    )
    sources = sorted(path.parent for path in harvested.glob("*/labels.json")) if harvested else []
    teacher = DetectorModel(ModelFile(start) if start else find_model("detector"))
    prepare_release_datasets(data, sources, generated or [], teacher, output / "prepared")
    run_training(
        read_release_datasets(output / "prepared"),
        [*KINDS, *AUXILIARY_CLASSES],
        Recipe(megapixels=megapixels, learns_geometry=True),
        start,
        schedule,
        initial_model_weight=start_share if start else 0,
    )


def evaluate_detector(
    data: DatasetArgument,
    models: options.Models = None,
    skip_control_text: Annotated[
        bool,
        typer.Option(
            "--skip-control-text",
            help="Ignore text detected inside controls, for labels that omit it.",
        ),
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Print each kind's average precision at IoU 0.5, on the validation split if there is one.

    Example: screenlens eval detector labelled/ --models my-models
    """
    dataset = _read_dataset(data, "val")
    if not dataset.held_out:
        print_diagnostic(
            "The dataset has no validation split. Scores on training images are too high."
        )
    screens = dataset.screens
    model = DetectorModel(find_model("detector", models))
    scores = compute_average_precisions(model, screens, skip_control_text)
    counts = Counter(kind for screen in screens for kind in screen.kinds)
    if as_json:
        kinds = {kind: {"boxes": counts[kind], "ap": ap} for kind, ap in scores.items()}
        print_json(
            {
                "pictures": len(screens),
                "kinds": kinds,
                "means": compute_mean_average_precisions(scores),
            }
        )
        return
    rows = [[kind, f"{counts[kind]:,}", f"{ap:.3f}"] for kind, ap in scores.items()]
    rows += [
        [name, "", f"{mean:.3f}"] for name, mean in compute_mean_average_precisions(scores).items()
    ]
    print_table(["kind", "boxes", "AP@0.5"], rows)


def _read_dataset(dataset_path: Path, split: Literal["train", "val"]) -> LabelledSet:
    """Read a split and print its warnings. Print the errors and exit if the labels are invalid."""
    try:
        dataset = read_set(dataset_path, split)
    except BadLabels as error:
        for problem in str(error).splitlines():
            print_diagnostic(f"error: {problem}")
        raise typer.Exit(1) from None
    for note in dataset.notes:
        print_diagnostic(note)
    return dataset
