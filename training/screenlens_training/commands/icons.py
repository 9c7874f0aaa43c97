"""Commands for the icon classifier and the label ranker. torch is imported only when needed."""

import hashlib
import math
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from screenlens.cli import options
from screenlens.cli.output import format_count, print_diagnostic, print_json, print_table
from screenlens.common.errors import InvalidInput
from screenlens.common.image_input import format_path
from screenlens.common.llm_config import LanguageModel
from screenlens_services.generator.alt_text.icon import Icon, IconLabeller, Label
from screenlens_services.generator.alt_text.icon_classifier import IconClassifier
from screenlens_services.generator.alt_text.offline import OfflineLabeller
from screenlens_services.generator.alt_text.ranker import LabelRanker
from screenlens_services.runtime.model_files import find_model
from screenlens_training.commands.options import (
    InitialModelOption,
    OutputDirectoryOption,
    SeedOption,
)
from screenlens_training.commands.output_directory import (
    prepare_checkpoint_path,
    prepare_output_path,
)
from screenlens_training.common.image_io import read_image
from screenlens_training.icons import icon_sets
from screenlens_training.icons.dataset import CaptionedIcon, read_icons
from screenlens_training.synthetic.photos import extract_photos

IconDatasetArgument = Annotated[
    Path, typer.Argument(exists=True, metavar="DATA", help="An icons.jsonl file, or its directory.")
]
# Each is (steps, learning rate).
_FINE_TUNING_DEFAULTS, _FROM_SCRATCH_DEFAULTS = (300, 5e-4), (6000, 3e-3)
_PHOTO_COUNT, _LOGO_COUNT = 300, 1800


def train_icon_classifier(
    output: OutputDirectoryOption = Path("screenlens-models"),
    photos: Annotated[
        list[Path] | None,
        typer.Option(
            exists=True,
            metavar="LABELS",
            help="Labelled screens whose photographs are examples of the unknown class.",
        ),
    ] = None,
    start: InitialModelOption = None,
    from_scratch: Annotated[
        bool, typer.Option("--afresh", help="Train from scratch, not from the bundled model.")
    ] = False,
    steps: Annotated[
        int | None,
        typer.Option(min=1, help="Training steps. [default: 300, or 6,000 from scratch]"),
    ] = None,
    seed: SeedOption = 0,
) -> None:
    """Train the icon classifier on open icon sets, which are downloaded with npm.

    Example: screenlens train icon-namer --afresh --photos screens/train.json -o my-models
    """
    if from_scratch and start:
        raise InvalidInput("--start cannot be used with --afresh")
    start = None if from_scratch else start or find_model("icon-namer").path
    checkpoint = prepare_checkpoint_path(output, "icon-namer", start)
    with tempfile.TemporaryDirectory() as directory:
        names = sorted(extract_photos(photos or [], Path(directory), _PHOTO_COUNT, seed))
        photo_images = [read_image(Path(directory, name)) for name in names]
    icons = [
        icon
        for name in icon_sets.list_training_sets()
        for icon in icon_sets.load_named_icons(name) + icon_sets.load_unknown_icons(name)
    ]
    icons += icon_sets.load_unknown_icons(icon_sets.LOGO_SET, _LOGO_COUNT)
    digest = hashlib.sha256(start.read_bytes() if start else b"")
    digest.update(
        ascii([len(photo_images), [(icon.name, icon.class_name) for icon in icons]]).encode()
    )

    from screenlens_training.common.trainer import TrainingSchedule
    from screenlens_training.icons import classifier

    default_steps, learning_rate = _FROM_SCRATCH_DEFAULTS if from_scratch else _FINE_TUNING_DEFAULTS
    network = classifier.create_classifier(
        [icon_class.name for icon_class in icon_sets.read_icon_classes()], start, seed
    )
    schedule = TrainingSchedule(
        steps or default_steps, learning_rate, checkpoint, digest.hexdigest()[:16], seed
    )
    classifier.train_classifier(network, icons, photo_images, schedule)
    classifier.export_classifier(network, model_path := checkpoint.with_suffix(".onnx"))
    print_diagnostic(f"Wrote {model_path}. Use it with --models {output}")


def train_label_ranker(
    data: IconDatasetArgument,
    output: OutputDirectoryOption = Path("screenlens-models"),
    folds: Annotated[
        int | None,
        typer.Option(
            min=2, max=20, help="Also cross-validate, with this many folds grouped by app."
        ),
    ] = None,
    rebuild_disambiguation_rules: Annotated[
        bool,
        typer.Option(
            "--new-senses", help="Rebuild the disambiguation rules with a Hugging Face model."
        ),
    ] = False,
    models: options.Models = None,
) -> None:
    """Train the offline alt text ranker on labels written by developers.

    Example: screenlens train icon-writer icons.jsonl -o my-models
    """
    rows = _read_split(data, is_validation=False)
    if folds and len({row.app for row in rows}) < folds:
        raise InvalidInput(f"{folds} folds need at least {folds} apps")
    prepare_output_path(model_path := output / "icon-writer.npz")
    classifier = IconClassifier(find_model("icon-namer", models))
    samples = list(
        zip(rows, classifier.classify_icons([row.icon.pixels for row in rows]), strict=True)
    )

    from screenlens_training.icons import ranker, topics

    if rebuild_disambiguation_rules:
        topic_words = {word for words, _ in topics.read_topics() for word in words}
        disambiguator = topics.distil_disambiguation_rules(
            *topics.compute_word_vectors(icon_sets.collect_icon_name_words() | topic_words)
        )
    else:
        disambiguator = LabelRanker.from_file(find_model("icon-writer", models)).disambiguator
    glossary = icon_sets.read_glossary()
    model_path.write_bytes(ranker.train_ranker(samples, glossary, disambiguator).to_bytes())
    print_diagnostic(f"Wrote {model_path}. Use it with --models {output}")
    if folds:
        labels = ranker.run_cross_validation(samples, glossary, disambiguator, folds)
        _print_scores({f"{folds} folds": labels}, rows, as_json=False)


def evaluate_icon_classifier(
    icon_set: Annotated[
        Literal["ion", "heroicons"], typer.Argument(metavar="SET", help="ion or heroicons.")
    ] = "ion",
    models: options.Models = None,
    as_json: options.Json = False,
) -> None:
    """Print the icon classifier's accuracy on an icon set that is excluded from training.

    Example: screenlens eval icon-namer ion
    """
    icons = icon_sets.load_named_icons(icon_set, include_all_styles=True)
    classifier = IconClassifier(find_model("icon-namer", models))
    names = [
        prediction.name
        for prediction in classifier.classify_icons(list(map(icon_sets.to_decoded_image, icons)))
    ]
    correct_count = sum(name == icon.class_name for name, icon in zip(names, icons, strict=True))
    counts = {"right": correct_count, "unknown": names.count(""), "icons": len(names)}
    if as_json:
        print_json(counts)
    else:
        rows = ([name, count, f"{count / len(names):.1%}"] for name, count in counts.items())
        print_table(["answer", "count", "share"], rows)


@options.add_language_model_options
def evaluate_alt_text(
    data: IconDatasetArgument,
    include_ablations: Annotated[
        bool,
        typer.Option("--parts", help="Also evaluate without the context and without the image."),
    ] = False,
    models: options.Models = None,
    language_model: LanguageModel | None = None,
    as_json: options.Json = False,
) -> None:
    """Print BLEU, ROUGE and CIDEr on the validation icons, with a resource id baseline.

    Example: screenlens eval alt-text icons.jsonl --parts
    """
    from screenlens_training.icons.evaluate import build_baseline_label

    rows = _read_split(data, is_validation=True)
    name = language_model.model if language_model else "offline"
    inputs = {name: [row.icon for row in rows]}
    if include_ablations:
        inputs[f"{name}, no context"] = [Icon(row.icon.pixels) for row in rows]
        inputs[f"{name}, no picture"] = [replace(row.icon, pixels=None) for row in rows]
    labels = {"the id's words": [Label(build_baseline_label(row.icon.resource_id)) for row in rows]}
    with ExitStack() as stack:
        labeller: IconLabeller = OfflineLabeller(models)
        if language_model:
            from screenlens_services.generator.alt_text.llm.labeller import LlmLabeller

            labeller = stack.enter_context(closing(LlmLabeller(language_model, labeller)))
        labels |= {
            key: labeller.label_icons(icons, lambda: math.inf) for key, icons in inputs.items()
        }
    _print_scores(labels, rows, as_json)
    if errors := [
        label.error for method_labels in labels.values() for label in method_labels if label.error
    ]:
        print_diagnostic(
            f"{format_count(len(errors), 'call')} failed, and scored the offline label: {errors[0]}"
        )
        raise typer.Exit(1)


def _print_scores(
    labels_by_method: Mapping[str, Sequence[Label]], rows: Sequence[CaptionedIcon], as_json: bool
) -> None:
    """Print caption and confidence metrics, with one row per labelling method."""
    from screenlens_training.icons.evaluate import (
        compute_caption_scores,
        compute_confidence_metrics,
    )

    captions = [row.caption for row in rows]
    table = {
        name: {
            **compute_caption_scores([label.text for label in labels], captions),
            **compute_confidence_metrics(labels, captions),
        }
        for name, labels in labels_by_method.items()
    }
    if as_json:
        failure_count = sum(
            bool(label.error) for labels in labels_by_method.values() for label in labels
        )
        print_json({"icons": len(rows), "failed": failure_count, "writers": table})
        return
    print_diagnostic(
        f"{format_count(len(rows), 'icon')}. `agreeing` is a percentage of the confident labels"
    )
    print_table(
        ["writer", *next(iter(table.values()))],
        (
            [name, *("" if value is None else f"{value:.1f}" for value in metrics.values())]
            for name, metrics in table.items()
        ),
    )


def _read_split(dataset_path: Path, is_validation: bool) -> list[CaptionedIcon]:
    if rows := [row for row in read_icons(dataset_path) if row.is_validation == is_validation]:
        return rows
    raise InvalidInput(
        f"{format_path(dataset_path)} has no {'validation' if is_validation else 'training'} "
        'icons: validation icons have "split": "val", and training icons do not'
    )
