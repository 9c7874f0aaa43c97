"""The `tree` and `code` commands."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from screenlens.cli import options, output
from screenlens.common.image_input import format_path
from screenlens.common.limits import DEFAULT_BEAMS
from screenlens.sdk.client import Client
from screenlens.sdk.queries import Boxes
from screenlens.v1.common_pb2 import TreeNode

_MAX_TEXT_LENGTH = 60


def tree(
    files: Annotated[
        list[str],
        typer.Argument(metavar="IMAGE", help="Images, directories, or .json files of boxes."),
    ],
    style: options.Style = "auto",
    scale: options.Scale = None,
    beams: options.Beams = DEFAULT_BEAMS,
    as_json: options.Json = False,
    models: options.Models = None,
    device: options.Device = "auto",
    server: options.Server = None,
) -> None:
    """Print the view tree of screenshots or sketches.

    Example: screenlens tree home.png
    """

    def print_tree(file: str) -> None:
        response = client.tree(
            options.load_image_or_boxes(file), style=style, scale=scale, beams=beams
        )
        if as_json:
            output.print_json({"file": format_path(file), **output.to_json_dict(response)})
        else:
            output.print_heading(f"{format_path(file)}: {response.width} x {response.height}")
            print(
                *map(output.escape_control_characters, _iter_tree_lines(response.root, 0)), sep="\n"
            )

    with Client(server, models=models, device=device) as client:
        raise typer.Exit(
            output.process_inputs(options.find_input_images(files), as_json, print_tree)
        )


def code(
    image: Annotated[str, typer.Argument(metavar="IMAGE", help="An image file.")],
    to: Annotated[str, typer.Option(metavar="TARGET", help="html, android or compose.")] = "html",
    output_directory: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Output directory.")
    ] = Path("screenlens-code"),
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace files that differ from the new ones.")
    ] = False,
    elements: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Use the elements in this output of `detect --text --json`."
        ),
    ] = None,
    style: options.Style = "auto",
    scale: options.Scale = None,
    beams: options.Beams = DEFAULT_BEAMS,
    as_json: options.Json = False,
    models: options.Models = None,
    device: options.Device = "auto",
    server: options.Server = None,
) -> None:
    """Generate draft code from a screenshot or a sketch.

    Example: screenlens code home.png --to html -o draft
    """

    def write_code(file: str) -> None:
        response = client.code(
            file,
            to,
            output=output_directory,
            overwrite=overwrite,
            elements=Boxes.read(elements) if elements else None,
            style=style,
            scale=scale,
            beams=beams,
        )
        paths = [
            format_path(output_directory / generated_file.path) for generated_file in response.files
        ]
        if as_json:
            output.print_json({"file": format_path(file), "files": paths})
        else:
            suffix = f", with {len(paths) - 1:,} more" if len(paths) > 1 else ""
            output.print_diagnostic(f"Wrote {paths[0]}{suffix}")

    with Client(server, models=models, device=device) as client:
        raise typer.Exit(output.process_inputs([image], as_json, write_code))


def _iter_tree_lines(node: TreeNode, depth: int) -> Iterator[str]:
    layout_type = f"grid of {node.columns}" if node.type == "grid" else node.type
    names = [name for name in dict.fromkeys([node.kind, layout_type]) if name not in ("", "leaf")]
    box = node.box
    line = [
        *(["*"] if node.is_item else []),
        *names,
        str([round(edge) for edge in (box.left, box.top, box.right, box.bottom)]),
        *output.list_visible_states(node),
    ]
    if text := "" if node.children else " ".join(node.text.split()):
        line.append(f'"{text[:_MAX_TEXT_LENGTH]}{"..." * (len(text) > _MAX_TEXT_LENGTH)}"')
    yield "  " * depth + " ".join(line)
    for child in node.children:
        yield from _iter_tree_lines(child, depth + 1)
