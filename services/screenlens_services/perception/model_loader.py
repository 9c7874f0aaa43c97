"""Loads the appearance encoder and the ratings model, which must have been trained together."""

from pathlib import Path

from screenlens.common.errors import Unusable
from screenlens_services.perception.appearance import AppearanceEncoder
from screenlens_services.perception.ratings import RatingsModel
from screenlens_services.runtime.device import CPU, Device
from screenlens_services.runtime.model_files import ModelFile, find_model, resolve_model_path


def load_rating_models(
    models_directory: Path | None, device: Device = CPU
) -> tuple[AppearanceEncoder, RatingsModel] | None:
    """Return both models, or None if the installation has no ratings model.

    Args:
        models_directory: A directory whose files override the bundled models.
        device: Where the appearance encoder runs.

    Raises:
        Unusable: A file is damaged, or the ratings were trained with another encoder.
    """
    path = resolve_model_path("ratings", models_directory)
    if not path.exists():
        return None
    ratings = RatingsModel.from_file(ModelFile(path))
    file = find_model("appearance", models_directory)
    if ratings.appearance != file.fingerprint:
        raise Unusable(f"{path} was not trained with {file.path}: keep the two together")
    return AppearanceEncoder(file, device), ratings
