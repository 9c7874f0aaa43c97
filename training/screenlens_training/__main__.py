"""Entry point of `python -m screenlens_training`, with the detector and embedder commands."""

from screenlens.cli.output import run_app
from screenlens_training.commands import (
    create_command_group,
    detector,
    embedder,
    enable_progress_logging,
)
from screenlens_training.commands.options import (
    DatasetArgument,
    InitialModelOption,
    LearningRateOption,
    OutputDirectoryOption,
    StepsOption,
)

app = create_command_group("Train and evaluate the detector and the embedder.")


@app.command()
def train_detector(
    data: DatasetArgument,
    output: OutputDirectoryOption,
    start: InitialModelOption = None,
    steps: StepsOption = 6000,
    learning_rate: LearningRateOption = 1e-3,
) -> None:
    """Train a detector, from ImageNet weights unless --start is given."""
    detector.train_detector(
        data, output, start, start is None, steps=steps, learning_rate=learning_rate
    )


app.command("train-embedder")(embedder.train_embedder)
app.command("eval-detector")(detector.evaluate_detector)
app.command("eval-search")(embedder.evaluate_search)

if __name__ == "__main__":
    enable_progress_logging()
    run_app(app, "python -m screenlens_training")
