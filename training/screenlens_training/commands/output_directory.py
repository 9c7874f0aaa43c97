"""Checks of a run's output paths, made before training starts."""

import tempfile
from pathlib import Path

from screenlens.common.errors import InvalidInput


def prepare_checkpoint_path(
    output_directory: Path, role: str, initial_model_path: Path | None
) -> Path:
    """Create `output_directory` and return the path of the run's checkpoint in it.

    Args:
        output_directory: Where the model and its checkpoint will be written.
        role: The stem of both file names, such as "detector".
        initial_model_path: The model being fine-tuned, which is never overwritten.

    Raises:
        InvalidInput: If the directory is not writable, or if it contains a model and the run does
            not resume from a checkpoint.
    """
    model_path, checkpoint_path = (
        output_directory / f"{role}.onnx",
        output_directory / f"{role}.checkpoint",
    )
    is_resuming = checkpoint_path.exists() and not (
        initial_model_path and model_path.exists() and initial_model_path.samefile(model_path)
    )
    prepare_output_path(model_path, allow_overwrite=is_resuming)
    return checkpoint_path


def prepare_output_path(output_path: Path, allow_overwrite: bool = False) -> None:
    """Create the parent directory of `output_path` and check that it is writable.

    Raises:
        InvalidInput: If it is not, or if `output_path` exists and `allow_overwrite` is False.
    """
    if output_path.exists() and not allow_overwrite:
        raise InvalidInput(f"training would replace {output_path}: use another --output directory")
    try:
        output_path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=output_path.parent).close()
    except OSError as error:
        raise InvalidInput(f"{output_path.parent} cannot be written to: {error.strerror}") from None
