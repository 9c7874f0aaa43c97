"""The options that the training commands share."""

from pathlib import Path
from typing import Annotated

import typer

DatasetArgument = Annotated[
    Path, typer.Argument(exists=True, metavar="DATA", help="COCO, Pascal VOC or YOLO labels.")
]
OutputDirectoryOption = Annotated[
    Path,
    typer.Option(
        "--output",
        "-o",
        metavar="DIR",
        file_okay=False,
        help="Output directory, for use with --models. Training resumes from a checkpoint in it.",
    ),
]
InitialModelOption = Annotated[
    Path | None,
    typer.Option(exists=True, dir_okay=False, metavar="ONNX", help="Initial model to fine-tune."),
]
StepsOption = Annotated[int, typer.Option(min=1, help="Number of training steps.")]
LearningRateOption = Annotated[float, typer.Option(min=0, max=1, help="Peak learning rate.")]
SeedOption = Annotated[int, typer.Option(min=0, max=2**31, help="Random seed.")]
