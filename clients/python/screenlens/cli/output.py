"""Prints results to stdout, as tables or JSON lines, and progress and errors to stderr."""

import errno
import json
import re
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import typer

from screenlens.cli.streams import guard_standard_streams
from screenlens.common.errors import ScreenlensError
from screenlens.common.image_discovery import UnreadablePath
from screenlens.common.image_input import format_path
from screenlens.common.json_format import to_json_dict as to_json_dict
from screenlens.common.kinds import VISIBLE_STATES
from screenlens.v1.common_pb2 import Box, Element, Target, TreeNode
from screenlens.v1.gateway_pb2 import DetectResponse, ParseResponse

_USAGE_EXIT_STATUS = 2
_OPTIONAL_TEXT_FLAG = "--words"
_NO_SPACE_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def escape_control_characters(text: object) -> str:
    """Escape control characters, which a file name may contain and a terminal would interpret."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: ascii(match[0])[1:-1], str(text))


def print_diagnostic(text: object) -> None:
    """Print a line to stderr, with control characters escaped."""
    print(escape_control_characters(text), file=sys.stderr)


def print_error(error: ScreenlensError) -> None:
    """Print `error` to stderr."""
    print_diagnostic(f"error: {error}")


def print_json(fields: Mapping[str, Any]) -> None:
    """Print `fields` to stdout as one line of JSON, and flush."""
    print(json.dumps(fields), flush=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns. Cells are never wrapped or cut, so paths and IDs can be copied."""
    lines = [header, *([escape_control_characters(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        text = "  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True))
        typer.secho(text.rstrip(), bold=number == 0)


def print_columns(columns: Mapping[str, Sequence[str]]) -> None:
    """Print a table from cells keyed by column name, omitting columns whose cells are all empty."""
    if nonempty_columns := {name: cells for name, cells in columns.items() if any(cells)}:
        print_table(list(nonempty_columns), zip(*nonempty_columns.values(), strict=True))


def format_screen(response: DetectResponse | ParseResponse) -> str:
    """Return an image's device or style, and any scale and rotation: "phone, scale 3"."""
    properties = [response.device or response.style]
    if response.scale:
        properties.append(f"scale {response.scale:g}")
    if response.rotation:
        properties.append(f"rotation {response.rotation}")
    return ", ".join(properties)


def format_count(count: int, noun: str) -> str:
    """Format `count` with `noun`, in the plural unless `count` is 1."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def format_box(box: Box) -> str:
    """Format `box` as "left,top,right,bottom", rounded to integers."""
    return ",".join(str(round(edge)) for edge in (box.left, box.top, box.right, box.bottom))


def list_visible_states(element: Element | Target | TreeNode) -> list[str]:
    """Return those of "checked", "selected" and "disabled" that `element` has."""
    return [state for state in VISIBLE_STATES if getattr(element, state)]


def print_heading(text: str) -> None:
    """Print a highlighted line to stdout, with control characters escaped."""
    typer.secho(escape_control_characters(text), fg="cyan")


def report_failure(file: str, error: ScreenlensError, as_json: bool) -> None:
    """Print the error of one input, as a JSON line on stdout or as text on stderr."""
    if as_json:
        print_json({"file": file, "error": str(error)})
    else:
        print_error(error)


def process_inputs(
    images: Iterable[str | UnreadablePath], as_json: bool, process_input: Callable[[str], None]
) -> int:
    """Call `process_input` on each path. Report each `ScreenlensError` and continue.

    Returns:
        The exit status: 1 if any input failed, otherwise 0.
    """
    status = 0
    for image in images:
        try:
            if isinstance(image, UnreadablePath):
                raise image.error
            process_input(image)
        except ScreenlensError as error:
            file = image.path if isinstance(image, UnreadablePath) else format_path(image)
            report_failure(file, error, as_json)
            status = 1
    return status


def run_app(commands: typer.Typer, program_name: str) -> None:
    """Run `commands` on `sys.argv` as `program_name`, and report errors without a traceback."""
    guard_standard_streams()
    _reject_empty_arguments([program_name, *sys.argv[1:]])
    # Pillow warns about unusual metadata. An image either decodes or raises a ScreenlensError.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    try:
        commands(prog_name=program_name)
    except ScreenlensError as error:
        print_error(error)
        sys.exit(1)
    except OSError as error:
        if error.errno not in _NO_SPACE_ERRNOS:
            raise
        print_diagnostic(
            f"error: {error.filename or 'an output file'} cannot be written: {error.strerror}"
        )
        sys.exit(1)
    finally:
        sys.stdout.flush()


def _reject_empty_arguments(argv: Sequence[str]) -> None:
    """Exit with a usage error if an argument is an empty string.

    An unset shell variable must not select a default or the working directory. This check precedes
    parsing, which converts an empty path to ".".
    """
    for previous, argument in pairwise(argv):
        flag, separator, value = argument.partition("=")
        if flag.startswith("--") and separator:
            previous, argument = flag, value
        if not argument and previous != _OPTIONAL_TEXT_FLAG:
            print_diagnostic(f"error: the argument after {previous} must not be an empty string")
            sys.exit(_USAGE_EXIT_STATUS)
