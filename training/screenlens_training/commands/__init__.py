"""The commands under `screenlens train` and `screenlens eval`."""

import logging

import typer

from screenlens_training.commands import (
    alt_text,
    detector,
    embedder,
    harvest,
    icons,
    recogniser,
    scores,
    tree,
    word_vectors,
)
from screenlens_training.synthetic.command import generate_screens as generate_screens
from screenlens_training.synthetic.composites.command import generate_composites
from screenlens_training.synthetic.sketch.command import generate_sketches as generate_sketches


def create_command_group(help_text: str) -> typer.Typer:
    """Create a Typer group with the CLI's help settings."""
    return typer.Typer(
        help=help_text,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def enable_progress_logging() -> None:
    """Log this package's INFO messages, and other packages' errors, to stderr."""
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X", level=logging.ERROR)
    logging.getLogger("screenlens_training").setLevel(logging.INFO)


train = create_command_group("Train a model, or generate labelled training images.")
train.command("detector")(detector.train_detector)
train.command("shipped-detector")(detector.train_release_detector)
train.command("recogniser")(recogniser.train_recogniser)
train.command("embedder")(embedder.train_embedder)
train.command("word-vectors")(word_vectors.build_word_embedding)
train.command("scores")(scores.train_scores)
train.command("tree")(tree.train_tree_model)
train.command("icon-namer")(icons.train_icon_classifier)
train.command("icon-writer")(icons.train_label_ranker)
train.command("alt-text")(alt_text.train_alt_text)
train.command("appearance")(scores.build_appearance_model)
train.command("harvest")(harvest.harvest_screens)
train.command("screens")(generate_screens)
train.command("composites")(generate_composites)
train.command("sketches")(generate_sketches)

evaluate = create_command_group("Evaluate a model on labelled images.")
evaluate.command("detector")(detector.evaluate_detector)
evaluate.command("recogniser")(recogniser.evaluate_recogniser)
evaluate.command("search")(embedder.evaluate_search)
evaluate.command("scores")(scores.evaluate_scores)
evaluate.command("tree")(tree.evaluate_tree_model)
evaluate.command("icon-namer")(icons.evaluate_icon_classifier)
evaluate.command("alt-text")(icons.evaluate_alt_text)
