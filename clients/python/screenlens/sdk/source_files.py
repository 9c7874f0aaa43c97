"""Saves generated source files to a directory."""

from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from screenlens.common.errors import InvalidInput, ScreenlensError
from screenlens.common.image_input import format_path
from screenlens.v1.common_pb2 import SourceFile


def save_sources(files: Iterable[SourceFile], output_directory: Path, overwrite: bool) -> None:
    """Write `files` under `output_directory`.

    Unless `overwrite` is true, nothing is written if an existing file differs, since the user may
    have edited it.

    Raises:
        InvalidInput: A file differs, or cannot be written.
        ScreenlensError: A file's path is outside `output_directory`.
    """
    contents = {_resolve_output_path(output_directory, file.path): file.content for file in files}
    try:
        for path, content in contents.items():
            if not overwrite and path.exists() and path.read_bytes() != content:
                raise InvalidInput(
                    f"{format_path(path)} exists and differs: use another directory, or --overwrite"
                )
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    except OSError as error:
        failed_path = format_path(error.filename or output_directory)
        raise InvalidInput(f"{failed_path} cannot be written: {error.strerror}") from None


def _resolve_output_path(directory: Path, name: str) -> Path:
    # Windows path rules cover both separators, and drive letters.
    path = PureWindowsPath(name)
    if path.anchor or ".." in path.parts or not path.parts:
        raise ScreenlensError(f"the server named a file outside the output directory: {name!r:.80}")
    return directory.joinpath(*path.parts)
