"""`screenlens train recogniser` and `eval recogniser`. Each imports what it needs when it runs."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from screenlens.cli import options
from screenlens.cli.output import print_diagnostic, print_json, print_table
from screenlens.common.errors import InvalidInput, Unusable
from screenlens_services.runtime.model_files import ModelFile, find_model
from screenlens_training.commands.options import (
    InitialModelOption,
    LearningRateOption,
    OutputDirectoryOption,
    SeedOption,
    StepsOption,
)
from screenlens_training.commands.output_directory import prepare_checkpoint_path

_CALIBRATION_STRIP_COUNT = 128
_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")


def _define_directory_option(description: str) -> Any:
    return typer.Option(exists=True, file_okay=False, metavar="DIR", help=description)


Pages = Annotated[list[Path] | None, _define_directory_option("HTML files, rendered offline.")]
Translations = Annotated[
    list[Path] | None, _define_directory_option("Gettext catalogues, for interface strings.")
]


def train_recogniser(
    fonts: Annotated[list[Path], _define_directory_option("TrueType, OpenType and WOFF fonts.")],
    translations: Translations = None,
    pages: Pages = None,
    screenshots: Annotated[
        list[Path] | None, _define_directory_option("Images whose lines PP-OCR labels.")
    ] = None,
    output: OutputDirectoryOption = Path("screenlens-models"),
    start: InitialModelOption = None,
    steps: StepsOption = 1000,
    batch_size: Annotated[int, typer.Option(min=1, max=4096, help="Strips in a batch.")] = 32,
    learning_rate: LearningRateOption = 2e-4,
    seed: SeedOption = 0,
) -> None:
    """Fine-tune the text recogniser on rendered and real lines.

    Example: screenlens train recogniser --fonts /usr/share/fonts --pages pages -o my-models
    """
    from PIL import features

    if not features.check("raqm"):
        raise Unusable("shaping text requires Pillow's Raqm layout engine: install libfribidi")
    start_file = ModelFile(start) if start else find_model("recogniser")
    checkpoint = prepare_checkpoint_path(output, "recogniser", start_file.path)
    page_paths = _list_files(pages or [], (".html",))
    screenshot_paths = _list_files(screenshots or [], _IMAGE_SUFFIXES)

    from screenlens_training.common.trainer import TrainingSchedule
    from screenlens_training.recogniser.corpus import LANGUAGE_WEIGHTS, load_corpora
    from screenlens_training.recogniser.dataset import StripGenerator, TrainingData
    from screenlens_training.recogniser.export import export_recogniser, import_recogniser
    from screenlens_training.recogniser.fonts import index_fonts
    from screenlens_training.recogniser.ngrams import write_ngram_model
    from screenlens_training.recogniser.real_lines import collect_real_lines
    from screenlens_training.recogniser.train import fit_recogniser

    network = import_recogniser(start_file.path)
    data = TrainingData(
        index_fonts(fonts),
        load_corpora(translations or []),
        collect_real_lines(page_paths, screenshot_paths, start_file),
    )
    generator = StripGenerator(data)
    if missing := sorted(LANGUAGE_WEIGHTS.keys() - generator.renderer.languages):
        print_diagnostic(
            f"No font or no text for {', '.join(missing)}: accuracy in those languages may fall"
        )
    inputs = start_file.fingerprint, batch_size, fonts, translations, page_paths, screenshot_paths
    run_id = hashlib.sha256(ascii(inputs).encode()).hexdigest()[:16]
    schedule = TrainingSchedule(steps, learning_rate, checkpoint, run_id, seed)
    fit_recogniser(network, data, schedule, batch_size)
    calibration_strips, _ = generator.generate_strips(seed, _CALIBRATION_STRIP_COUNT)
    export_recogniser(network, model_path := checkpoint.with_suffix(".onnx"), calibration_strips)
    # Word lists alone would give a worse n-gram model than the bundled one.
    if translations:
        write_ngram_model(data.corpora, output / "recogniser-ngrams.npz")
    print_diagnostic(f"Wrote {model_path}. Use it with --models {output}")


def evaluate_recogniser(
    pages: Pages = None,
    translations: Translations = None,
    fonts: Annotated[
        Path | None, _define_directory_option("Where npm installed the held-out fonts.")
    ] = None,
    screens: Annotated[int, typer.Option(min=1, help="Screens for each language.")] = 12,
    models: options.Models = None,
    as_json: options.Json = False,
) -> None:
    """Score text recognition on web pages, or on interface strings in each script.

    Example: screenlens eval recogniser --pages pages/val
    """
    if bool(translations) != bool(fonts) or not (pages or translations):
        raise InvalidInput("pass --pages, or both --translations and --fonts")
    page_paths = _list_files(pages or [], (".html",))

    from screenlens_training.page_rendering.renderer import open_renderer
    from screenlens_training.recogniser import evaluate

    read_image = evaluate.load_reader(models)
    results: list[tuple[str, int, float]] = []
    with open_renderer() as renderer:
        if page_paths:
            score = evaluate.WordScore()
            for page in map(renderer.render, page_paths):
                score.add_image([(w.text, w.box) for w in page.words], read_image(page.image))
            results.append(("words right", score.word_count, score.recall))
            results.append(("words doubled", score.word_count, score.doubled_fraction))
        if translations and fonts:
            for language, pairs in evaluate.read_interface_strings(
                renderer, read_image, translations, fonts, screens
            ):
                exact_count = sum(expected == actual for expected, actual in pairs)
                results.append((f"lines exact, {language}", len(pairs), exact_count / len(pairs)))
    if as_json:
        for metric, count, fraction in results:
            print_json({"metric": metric, "count": count, "fraction": fraction})
    else:
        rows = [(metric, str(count), f"{fraction:.4f}") for metric, count, fraction in results]
        print_table(["metric", "count", "fraction"], rows)


def _list_files(directories: Sequence[Path], suffixes: Sequence[str]) -> list[Path]:
    paths: list[Path] = []
    for directory in directories:
        matches = sorted(path for path in directory.rglob("*") if path.suffix.lower() in suffixes)
        if not matches:
            raise InvalidInput(f"{directory} has no {', '.join(suffixes)} files")
        paths += matches
    return paths
