"""The tree model's commands. torch is imported only after the dataset has been validated."""

import hashlib
from pathlib import Path
from typing import Annotated, Literal

import typer

from screenlens.cli import options
from screenlens.cli.output import print_diagnostic, print_json, print_table
from screenlens.common.errors import InvalidInput
from screenlens.common.image_input import format_path
from screenlens.common.limits import DEFAULT_BEAMS, DEFAULT_MIN_SCORE
from screenlens_services.generator.view_tree.model import TreeModel
from screenlens_services.runtime.model_files import find_model
from screenlens_training.commands.options import (
    InitialModelOption,
    OutputDirectoryOption,
    SeedOption,
)
from screenlens_training.commands.output_directory import prepare_checkpoint_path
from screenlens_training.labels.hierarchy_pairs import ScreenshotHierarchyPair, read_pairs
from screenlens_training.trees.dataset import MIN_ELEMENT_SCORE
from screenlens_training.trees.evaluate import score_trees
from screenlens_training.trees.preprocess import (
    build_examples,
    detect_examples,
    load_labelled_examples,
)

HierarchyDatasetArgument = Annotated[
    Path,
    typer.Argument(
        exists=True, metavar="DATA", help="Screenshots, each with its view hierarchy dump."
    ),
]
# Each is (steps, learning rate).
_FINE_TUNING_DEFAULTS, _FROM_SCRATCH_DEFAULTS = (300, 3e-4), (2500, 1.5e-3)


def train_tree_model(
    data: HierarchyDatasetArgument,
    output: OutputDirectoryOption = Path("screenlens-models"),
    generated: Annotated[
        list[Path] | None,
        typer.Option(
            exists=True, metavar="DIR", help="Also train on these synthetic or harvested screens."
        ),
    ] = None,
    start: InitialModelOption = None,
    from_scratch: Annotated[
        bool, typer.Option("--afresh", help="Train from scratch, not from the bundled model.")
    ] = False,
    input_type: Annotated[
        Literal["elements", "pixels"],
        typer.Option("--input", help="Encoder input. `pixels` implies --afresh."),
    ] = "elements",
    memory_slots: Annotated[
        int | None,
        typer.Option(
            min=0, max=256, help="Memory size; 0 disables it. Implies --afresh. [default: 20]"
        ),
    ] = None,
    steps: Annotated[
        int | None,
        typer.Option(min=1, help="Training steps. [default: 300, or 2,500 from scratch]"),
    ] = None,
    learning_rate: Annotated[
        float | None,
        typer.Option(
            min=1e-7, max=1, help="Peak learning rate. [default: 0.0003, or 0.0015 from scratch]"
        ),
    ] = None,
    seed: SeedOption = 0,
    models: options.Models = None,
) -> None:
    """Fine-tune the tree model, used by `tree` and `code`, on your own apps' view hierarchies.

    Example: screenlens train tree dumps -o my-models
    """
    from_scratch = from_scratch or input_type == "pixels" or memory_slots is not None
    if from_scratch and start:
        raise InvalidInput("--start cannot be used with --afresh, --input or --memory-slots")
    start = None if from_scratch else start or find_model("tree").path
    pairs, detector = _read_split(data, is_validation=False), find_model("detector", models)
    labelled = [
        example for directory in generated or () for example in load_labelled_examples(directory)
    ]
    checkpoint = prepare_checkpoint_path(output, "tree", start)
    real = build_examples(pairs, models, MIN_ELEMENT_SCORE)
    digest = hashlib.sha256(start.read_bytes() if start else b"")
    names_and_trees = [
        (example.image_path.name, example.reference_tree) for example in (*real, *labelled)
    ]
    digest.update(ascii([names_and_trees, detector.fingerprint, input_type, memory_slots]).encode())

    from screenlens_training.common.trainer import TrainingSchedule
    from screenlens_training.trees.train import create_network, train_tree

    default_steps, default_rate = _FROM_SCRATCH_DEFAULTS if from_scratch else _FINE_TUNING_DEFAULTS
    schedule = TrainingSchedule(
        steps or default_steps,
        learning_rate or default_rate,
        checkpoint,
        digest.hexdigest()[:16],
        seed,
    )
    train_tree(
        create_network(start, input_type == "pixels", memory_slots, seed), real, labelled, schedule
    )
    print_diagnostic(f"Wrote {output / 'tree.onnx'}. Use it with --models {output}")


def evaluate_tree_model(
    data: HierarchyDatasetArgument,
    beams: options.Beams = DEFAULT_BEAMS,
    cut: Annotated[
        bool, typer.Option("--cut", help="Evaluate the XY-cut baseline instead of the network.")
    ] = False,
    models: options.Models = None,
    as_json: options.Json = False,
) -> None:
    """Print grouping F1 and four published tree similarity metrics, on the validation screens.

    In a directory of harvested or synthetic screens, every screen is a validation screen.

    Example: screenlens eval tree dumps --models my-models
    """
    model = None if cut else TreeModel.from_file(find_model("tree", models))
    if (data / "screens.jsonl").is_file():
        references = [
            (item.image_path, item.reference_tree) for item in load_labelled_examples(data)
        ]
        examples = detect_examples(references, models, DEFAULT_MIN_SCORE)
    else:
        examples = build_examples(_read_split(data, is_validation=True), models, DEFAULT_MIN_SCORE)
    metrics = score_trees(model, examples, beams)
    if as_json:
        print_json({"screens": len(examples), "measures": metrics})
        return
    print_diagnostic(f"{len(examples):,} held-out screens")
    print_table(["measure", "value"], ([name, f"{value:.3f}"] for name, value in metrics.items()))


def _read_split(dataset_path: Path, is_validation: bool) -> list[ScreenshotHierarchyPair]:
    if pairs := [pair for pair in read_pairs(dataset_path) if pair.is_validation == is_validation]:
        return pairs
    quantifier = "none" if is_validation else "all"
    raise InvalidInput(
        f"{quantifier} of the screens of {format_path(dataset_path)} are held out: "
        "put validation screens in a directory named val, and training screens outside it"
    )
