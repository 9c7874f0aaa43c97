"""The embedder's commands. torch is imported only after the dataset has been validated."""

import hashlib
from pathlib import Path
from typing import Annotated, Literal

import typer

from screenlens.cli import options
from screenlens.cli.output import print_diagnostic, print_json, print_table
from screenlens.common.errors import InvalidInput
from screenlens_services.detector.model import DetectorModel
from screenlens_services.indexer.embedding.embedder import Embedder
from screenlens_services.runtime.model_files import ModelFile, find_model
from screenlens_training.commands.options import (
    InitialModelOption,
    OutputDirectoryOption,
    SeedOption,
)
from screenlens_training.commands.output_directory import prepare_checkpoint_path
from screenlens_training.embedder.dataset import read_samples
from screenlens_training.embedder.evaluate import compute_search_scores

_DATA_HELP = "A library, a CSV of file, topic and split, or labelled screens."
_MIN_SAMPLES = 16
# Each is (steps, learning rate).
_FINE_TUNING_DEFAULTS, _FROM_SCRATCH_DEFAULTS, _VINS_DEFAULTS = (
    (300, 5e-4),
    (2000, 5e-3),
    (2000, 6e-3),
)


def train_embedder(
    data: Annotated[
        list[Path],
        typer.Argument(
            exists=True, metavar="DATA", help=f"{_DATA_HELP} Synthetic screens also work."
        ),
    ],
    output: OutputDirectoryOption = Path("screenlens-models"),
    start: InitialModelOption = None,
    from_scratch: Annotated[
        bool, typer.Option("--afresh", help="Train from scratch, not from the bundled embedder.")
    ] = False,
    architecture: Annotated[
        Literal["screenlens", "vins"],
        typer.Option(help="The Screenlens network or the VINS baseline."),
    ] = "screenlens",
    attended_layers: Annotated[
        int | None,
        typer.Option(
            min=0, max=4, help="Number of attention layers (VINS's m). Implies vins. [default: 4]"
        ),
    ] = None,
    steps: Annotated[
        int | None,
        typer.Option(
            min=0,
            help="Training steps. 0 refits only the heads. [default: 300, or 2,000 from scratch]",
        ),
    ] = None,
    learning_rate: Annotated[
        float | None,
        typer.Option(min=1e-7, max=1, help="Peak learning rate. [default: 0.0005 to fine-tune]"),
    ] = None,
    seed: SeedOption = 0,
    models: options.Models = None,
) -> None:
    """Fine-tune the search embedder on your own screens. In a library, the first tag is the topic.

    Example: screenlens train embedder designs -o my-models
    """
    if from_scratch and start:
        raise InvalidInput("--start cannot be used with --afresh")
    is_vins = architecture == "vins" or attended_layers is not None
    if start:
        is_vins |= Embedder(ModelFile(start)).rasteriser is not None
    elif not from_scratch and not is_vins:
        start = find_model("embedder").path
    if steps == 0 and (is_vins or not start):
        raise InvalidInput("--steps 0 cannot be used with --afresh or the VINS architecture")
    samples = [sample for path in data for sample in read_samples(path) if not sample.is_validation]
    if len(samples) < _MIN_SAMPLES:
        raise InvalidInput(f"training needs {_MIN_SAMPLES} screens, and has {len(samples)}")
    detector = DetectorModel(find_model("detector", models))
    checkpoint = prepare_checkpoint_path(output, "embedder", start)
    digest = hashlib.sha256(start.read_bytes() if start else b"")
    names_and_topics = [(Path(sample.name).name, sample.topic) for sample in samples]
    digest.update(
        ascii([names_and_topics, detector.fingerprint, is_vins, attended_layers, seed]).encode()
    )
    if steps == 0:  # Its cached renderings have fewer drawings.
        digest.update(b"heads")

    from screenlens_training.common.trainer import TrainingSchedule
    from screenlens_training.embedder.pipeline import train_screenlens_embedder, train_vins_embedder

    default_steps, default_rate = (
        _VINS_DEFAULTS if is_vins else _FINE_TUNING_DEFAULTS if start else _FROM_SCRATCH_DEFAULTS
    )
    schedule = TrainingSchedule(
        default_steps if steps is None else steps,
        learning_rate or default_rate,
        checkpoint,
        digest.hexdigest()[:16],
        seed,
    )
    if is_vins:
        layouts = [detector.extract_viewports(sample.read_image())[0].layout for sample in samples]
        train_vins_embedder(
            layouts, 4 if attended_layers is None else attended_layers, start, schedule
        )
    else:
        train_screenlens_embedder(samples, detector, start, schedule)
    print_diagnostic(f"Wrote {output / 'embedder.onnx'}. Use it with --models {output}")


def evaluate_search(
    data: Annotated[Path, typer.Argument(exists=True, metavar="DATA", help=_DATA_HELP)],
    models: options.Models = None,
    as_json: options.Json = False,
) -> None:
    """Print retrieval accuracy for copy, wireframe and drawing queries, and topic precision.

    Example: screenlens eval search designs --models my-models
    """
    samples = read_samples(data)
    detector = DetectorModel(find_model("detector", models))
    metrics = compute_search_scores(detector, Embedder(find_model("embedder", models)), samples)
    query_count = sum(sample.is_validation for sample in samples)
    if as_json:
        print_json({"screens": len(samples), "queries": query_count, "measures": metrics})
        return
    print_diagnostic(f"{query_count:,} held-out screens of {len(samples):,}")
    print_table(["measure", "value"], ([name, f"{value:.3f}"] for name, value in metrics.items()))
