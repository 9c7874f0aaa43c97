"""The `parse` command."""

from pathlib import Path
from typing import Annotated

import typer

from screenlens.cli import options, output
from screenlens.common.image_input import format_path
from screenlens.sdk.client import Client
from screenlens.v1.gateway_pb2 import ParseResponse

_INTERACTIVE_COLOUR, _PASSIVE_COLOUR = (214, 40, 110), (30, 100, 200)


def parse(
    images: options.Images,
    overlay: Annotated[Path | None, options.create_overlay_option("numbered targets")] = None,
    style: options.Style = "auto",
    scale: options.Scale = None,
    as_json: options.Json = False,
    models: options.Models = None,
    device: options.Device = "auto",
    server: options.Server = None,
) -> None:
    """List readable and clickable targets, with click points.

    Example: screenlens parse home.png --overlay numbered.png
    """
    inputs = options.find_input_images(images)
    overlays = (
        options.resolve_overlay_paths(overlay, inputs, "targets", "--overlay") if overlay else {}
    )

    def parse_image(image: str) -> None:
        response = client.parse(image, style=style, scale=scale)
        if overlay:
            _write_overlay(client, image, response, overlays[image])
        if as_json:
            output.print_json({"file": format_path(image), **output.to_json_dict(response)})
        else:
            _print_targets(format_path(image), response)

    with Client(server, models=models, device=device) as client:
        raise typer.Exit(output.process_inputs(inputs, as_json, parse_image))


def _print_targets(file: str, response: ParseResponse) -> None:
    output.print_heading(
        f"{file}: {response.width} x {response.height}, {len(response.targets)} targets"
        f" ({output.format_screen(response)})"
    )
    rows = [
        [
            target.id,
            target.kind,
            "yes" if target.interactive else "no",
            " ".join(output.list_visible_states(target)),
            target.point.x,
            target.point.y,
            target.label,
        ]
        for target in response.targets
    ]
    if rows:
        output.print_table(["id", "kind", "interactive", "state", "x", "y", "label"], rows)


def _write_overlay(client: Client, image: str, response: ParseResponse, path: Path) -> None:
    from screenlens.reports.overlay import Callout, draw_callouts, save_overlay

    callouts = [
        Callout(
            target.box,
            str(target.id),
            _INTERACTIVE_COLOUR if target.interactive else _PASSIVE_COLOUR,
            point=target.point,
        )
        for target in response.targets
    ]
    save_overlay(draw_callouts(client, image, response.width, callouts), path)
    output.print_diagnostic(f"Wrote {format_path(path)}")
