"""In-process mode. This is the SDK's only import of the services, which may not be installed."""

import os
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from platformdirs import user_data_path

from screenlens.common.devices import DeviceName
from screenlens.common.errors import Unusable
from screenlens.common.llm_config import LanguageModel
from screenlens.common.rpc import GatewayService


def has_services() -> bool:
    """Return whether the full package is installed, and not only the client."""
    return find_spec("screenlens_services") is not None


def require_services() -> None:
    """Raise `Unusable` if only the client is installed."""
    if not has_services():
        raise Unusable("only the client is installed: name a server, or install all of Screenlens")


def get_default_library_path() -> Path:
    """Return the default library's directory, in the user's data directory."""
    return user_data_path("screenlens", appauthor=False) / "library"


def prepare_local_gateway(
    library: str | os.PathLike[str] | None,
    models: str | os.PathLike[str] | None,
    language_model: LanguageModel | None,
    device: DeviceName,
) -> Callable[[], GatewayService]:
    """Return a function that creates an in-process gateway. The arguments are those of `Client`.

    Raises:
        Unusable: Only the client is installed.
    """
    require_services()
    from screenlens_services.app.factory import create_local_gateway, resolve_location

    # A forked child must open the same library, even after a change of working directory.
    location = resolve_location(get_default_library_path() if library is None else library)
    model_directory = None if models is None else Path(models)
    return lambda: create_local_gateway(location, model_directory, language_model, device)
