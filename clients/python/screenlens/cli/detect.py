"""The `detect` command."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Literal

import typer

from screenlens.cli import options, output
from screenlens.common.image_input import format_path
from screenlens.common.kinds import STATES
from screenlens.common.limits import DEFAULT_MIN_SCORE
from screenlens.sdk.client import Client
from screenlens.v1.gateway_pb2 import DetectResponse

_DEFAULT_EXPORT_DIRECTORY = Path("screenlens-labels")


def detect(
    images: options.Images,
    min_score: Annotated[
        float, typer.Option(min=0, max=1, metavar="S", help="Minimum confidence of an element.")
    ] = DEFAULT_MIN_SCORE,
    style: options.Style = "auto",
    scale: options.Scale = None,
    text: Annotated[bool, typer.Option("--text", help="Read each element's text (OCR).")] = False,
    overlay: Annotated[Path | None, options.create_overlay_option("boxes")] = None,
    export_format: Annotated[
        Literal["coco", "voc", "yolo"] | None,
        typer.Option("--export", help="Export the images and boxes for an annotation tool."),
    ] = None,
    output_directory: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="DIR",
            help=f"A new or empty directory for --export. [default: {_DEFAULT_EXPORT_DIRECTORY}]",
        ),
    ] = None,
    as_json: options.Json = False,
    models: options.Models = None,
    device: options.Device = "auto",
    server: options.Server = None,
) -> None:
    """Detect the UI elements in screenshots.

    Example: screenlens detect home.png --overlay boxes.png
    """
    if output_directory and not export_format:
        raise typer.BadParameter("it requires --export coco, voc or yolo", param_hint="--output")
    inputs = options.find_input_images(images)
    output_directory, export = output_directory or _DEFAULT_EXPORT_DIRECTORY, None
    overlays = (
        options.resolve_overlay_paths(overlay, inputs, "elements", "--overlay") if overlay else {}
    )

    def detect_image(image: str) -> None:
        response = client.detect(image, min_score=min_score, style=style, scale=scale, text=text)
        if export is not None:
            export.add(image, response)
        if overlay:
            from screenlens.reports.overlay import draw_overlay, save_overlay

            save_overlay(draw_overlay(client, image, response), overlays[image])
            output.print_diagnostic(f"Wrote {format_path(overlays[image])}")
        if as_json:
            output.print_json({"file": format_path(image), **output.to_json_dict(response)})
        else:
            _print_elements(format_path(image), response, text)

    with Client(server, models=models, device=device) as client, ExitStack() as exit_stack:
        if export_format:
            from screenlens.export import Export

            export = exit_stack.enter_context(Export(client, output_directory, export_format))
        status = output.process_inputs(inputs, as_json, detect_image)
    if export is not None:
        output.print_diagnostic(
            f"Exported {len(export)} of {len(inputs)} images to {format_path(output_directory)}"
        )
    raise typer.Exit(status)


def _print_elements(file: str, response: DetectResponse, with_text: bool) -> None:
    output.print_heading(
        f"{file}: {response.width} x {response.height}, {len(response.elements)} elements"
        f" ({output.format_screen(response)})"
    )
    rows = []
    for element in sorted(
        response.elements, key=lambda element: (element.box.top, element.box.left)
    ):
        edges = (element.box.left, element.box.top, element.box.right, element.box.bottom)
        text_cells = [" ".join(element.text.split())] if with_text else []
        states = ",".join(state for state in STATES if getattr(element, state))
        rows.append([element.kind, f"{element.score:.2f}", *map(round, edges), states, *text_cells])
    if rows:
        header = ["kind", "score", "left", "top", "right", "bottom", "states"]
        output.print_table([*header, "text"] if with_text else header, rows)
