"""Locates, reads and fingerprints model files."""

import hashlib
from functools import cached_property
from pathlib import Path

from screenlens.common.errors import Unusable

_NETWORKS = ("detector", "recogniser", "embedder", "appearance", "tree", "icon-namer")
_ARCHIVES = ("ratings", "icon-writer", "recogniser-ngrams", "word-vectors")
_FILE_NAMES = {name: f"{name}.onnx" for name in _NETWORKS}
_FILE_NAMES |= {name: f"{name}.npz" for name in _ARCHIVES}
BUNDLED_MODELS_DIRECTORY = Path(__file__).parent.parent / "models"
_VINS_DIRECTORY = Path("vins")


class ModelFile:
    """A model file's path and bytes.

    Raises:
        Unusable: The file cannot be read.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.content = path.read_bytes()
        except OSError as error:
            raise Unusable(f"the model {path} cannot be read: {error.strerror}") from None

    @cached_property
    def fingerprint(self) -> str:
        """The first 16 hex digits of the content's SHA-256, which identify the model."""
        return hashlib.sha256(self.content).hexdigest()[:16]


def find_model(name: str, directory: Path | None = None) -> ModelFile:
    """Read the model file that `resolve_model_path` selects."""
    return ModelFile(resolve_model_path(name, directory))


def resolve_model_path(name: str, directory: Path | None = None) -> Path:
    """Return the path of a model in `directory`, or of the bundled one if it is not there.

    Args:
        name: The model's file name without its suffix, such as "detector".
        directory: The user's model directory. "vins" names a bundled directory unless that path
            exists.

    Raises:
        Unusable: `directory` contains no model file.
    """
    if directory is not None:
        if directory == _VINS_DIRECTORY and not directory.exists():
            directory = BUNDLED_MODELS_DIRECTORY / _VINS_DIRECTORY
        present_names = [
            model_name for model_name, file in _FILE_NAMES.items() if (directory / file).exists()
        ]
        if not present_names:
            raise Unusable(f"{directory} holds none of {', '.join(_FILE_NAMES.values())}")
        if name in present_names:
            return directory / _FILE_NAMES[name]
    return BUNDLED_MODELS_DIRECTORY / _FILE_NAMES[name]
