"""The `train alt-text` command. torch is imported only after the dataset has been validated."""

import hashlib
from pathlib import Path
from typing import Annotated

import typer

from screenlens.cli import options
from screenlens.cli.output import print_diagnostic
from screenlens.common.errors import InvalidInput
from screenlens.common.image_input import format_path
from screenlens_services.generator.alt_text.icon_classifier import IconClassifier
from screenlens_services.generator.alt_text.llm.chat import Messages
from screenlens_services.runtime.model_files import find_model
from screenlens_training.commands.options import SeedOption
from screenlens_training.commands.output_directory import prepare_output_path
from screenlens_training.icons.dataset import read_icons
from screenlens_training.llm.samples import build_balanced_chats, serialize_chats


def train_alt_text(
    data: Annotated[
        Path, typer.Argument(exists=True, metavar="DATA", help="Labelled icons, as JSON lines.")
    ],
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            metavar="DIR",
            file_okay=False,
            help="Output directory. Training resumes from a checkpoint in it.",
        ),
    ] = Path("screenlens-models"),
    base: Annotated[
        str,
        typer.Option(metavar="MODEL", help="Base chat model: a Hugging Face name or a directory."),
    ] = "HuggingFaceTB/SmolLM2-135M-Instruct",
    jsonl: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            dir_okay=False,
            help="Write the chats for a hosted fine-tuning service; do not train.",
        ),
    ] = None,
    per_class: Annotated[int, typer.Option(min=1, help="Maximum number of icons per class.")] = 15,
    epochs: Annotated[int, typer.Option(min=1, help="Number of passes over the dataset.")] = 3,
    learning_rate: Annotated[
        float, typer.Option(min=1e-7, max=1, help="Peak learning rate.")
    ] = 2e-4,
    seed: SeedOption = 0,
    models: options.Models = None,
) -> None:
    """Fine-tune a language model to write alt text in the style of your icons' labels.

    Example: screenlens train alt-text icons.jsonl -o my-models
    """
    if jsonl and jsonl.exists():
        raise InvalidInput(f"{format_path(jsonl)} would be replaced: give --jsonl another name")
    model_directory = output / "alt-text"
    prepare_output_path(jsonl or model_directory)
    chats = _load_chats(data, models, per_class, seed)
    if jsonl:
        jsonl.write_bytes(serialize_chats(chats).encode())
        print_diagnostic(f"Wrote {len(chats):,} chats to {format_path(jsonl)}")
        return
    print_diagnostic(f"Training on {len(chats):,} icons")

    from screenlens_training.common.trainer import TrainingSchedule
    from screenlens_training.llm.finetune import count_steps, train_chat_model

    fingerprint = hashlib.sha256(ascii([base, chats]).encode()).hexdigest()[:16]
    steps, checkpoint = count_steps(len(chats), epochs), output / "alt-text.checkpoint"
    train_chat_model(
        base,
        chats,
        TrainingSchedule(steps, learning_rate, checkpoint, fingerprint, seed),
        model_directory,
    )
    print_diagnostic(
        f"Wrote {format_path(model_directory)}. "
        f"Serve it with: transformers serve {format_path(model_directory)}"
    )


def _load_chats(
    dataset_path: Path, models_directory: Path | None, max_per_class: int, seed: int
) -> list[Messages]:
    """Build class-balanced chats from the dataset's training split."""
    rows = [row for row in read_icons(dataset_path) if not row.is_validation]
    predictions = IconClassifier(find_model("icon-namer", models_directory)).classify_icons(
        [row.icon.pixels for row in rows]
    )
    if chats := build_balanced_chats(
        rows, [prediction.name for prediction in predictions], max_per_class, seed
    ):
        return chats
    raise InvalidInput(
        f"{format_path(dataset_path)} has no training icons: each is in the validation split, "
        "has no usable input, or has a caption that is not a short label"
    )
