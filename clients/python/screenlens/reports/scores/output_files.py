"""Opens report files without overwriting a file that Screenlens did not write."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from screenlens.common.atomic_file import write_atomically
from screenlens.common.errors import InvalidInput
from screenlens.common.image_input import format_path

_MAX_HEADER_LENGTH = 4096


@contextmanager
def open_output_file(
    path: Path, is_generated_header: Callable[[str], bool], encoding: str
) -> Iterator[TextIO]:
    """Yield a text file that atomically replaces `path` when the block completes.

    Args:
        path: The destination. A pipe or a device is written directly.
        is_generated_header: Given an existing file's first line, returns whether it may be
            replaced.
        encoding: Text encoding of the file.

    Raises:
        InvalidInput: `path` is a file that Screenlens did not write, or cannot be written.
    """
    try:
        if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
            with path.open("w", encoding=encoding, newline="") as file:
                yield file
            return
        if path.exists():
            with path.open(encoding=encoding, errors="replace") as existing_file:
                if (line := existing_file.readline(_MAX_HEADER_LENGTH)) and not is_generated_header(
                    line.rstrip()
                ):
                    raise InvalidInput(
                        f"{format_path(path)} exists and Screenlens did not write it"
                    )
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with write_atomically(target) as binary_file:
            text_file = io.TextIOWrapper(binary_file, encoding, newline="", write_through=True)
            yield text_file
            text_file.detach()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InvalidInput(f"{format_path(path)} cannot be written: {error.strerror}") from None
