"""Validates path arguments."""

import os

from screenlens.common.errors import InvalidInput


def require_nonempty_paths(**paths: str | os.PathLike[str] | None) -> None:
    """Reject an empty string, which `Path` would read as the working directory.

    Args:
        paths: The arguments to check, by parameter name. None is allowed.

    Raises:
        InvalidInput: An argument is empty.
    """
    for parameter_name, path in paths.items():
        if path is not None and not os.fspath(path):
            raise InvalidInput(f"{parameter_name} must not be an empty string")
