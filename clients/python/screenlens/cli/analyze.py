"""The `analyze` command."""

from collections.abc import Callable
from typing import Annotated, Any

import typer

from screenlens.cli import options, output
from screenlens.cli.search_output import format_source
from screenlens.common.analysis_parts import ANALYSIS_PARTS, require_parts
from screenlens.common.errors import ScreenlensError
from screenlens.common.image_input import format_path
from screenlens.common.limits import DEFAULT_HITS, MAX_HITS
from screenlens.sdk.client import Client
from screenlens.v1.common_pb2 import TreeNode


def _count_nodes(node: TreeNode) -> int:
    return 1 + sum(map(_count_nodes, node.children))


_SUMMARY_FORMATTERS: dict[str, Callable[[Any], str]] = {
    "elements": lambda result: (
        f"{output.format_count(len(result.elements), 'element')}, {result.style}"
    ),
    "text": lambda result: " | ".join(
        dict.fromkeys(" ".join(element.text.split()) for element in result.elements if element.text)
    ),
    "similar": lambda result: ", ".join(format_source(hit) or hit.id for hit in result.hits),
    "scores": lambda result: ", ".join(
        f"{name} {score.value:.1f}" for name, score in sorted(result.scores.items())
    ),
    "tree": lambda result: output.format_count(_count_nodes(result.root), "node"),
    "alt_text": lambda result: ", ".join(icon.alt_text for icon in result.icons if icon.alt_text),
}


def analyze(
    images: options.Images,
    parts: Annotated[
        list[str] | None,
        typer.Option(
            "--part",
            metavar="PART",
            help=f"{', '.join(ANALYSIS_PARTS)}. Repeatable. [default: all]",
        ),
    ] = None,
    k: Annotated[
        int, typer.Option("-k", min=1, max=MAX_HITS, help="Number of similar screens to return.")
    ] = DEFAULT_HITS,
    style: options.Style = "auto",
    scale: options.Scale = None,
    library: options.Library = None,
    as_json: options.Json = False,
    models: options.Models = None,
    device: options.Device = "auto",
    server: options.Server = None,
) -> None:
    """Run several analyses of each image concurrently.

    Each result is printed as soon as it is ready.

    Example: screenlens analyze home.png --part text --part scores --json
    """
    require_parts(parts or ())
    has_error = False

    def analyze_image(image: str) -> None:
        nonlocal has_error
        if not as_json:
            output.print_heading(format_path(image))
        for response in client.analyze(image, parts or (), k=k, style=style, scale=scale):
            has_error |= bool(response.error)
            if as_json:
                output.print_json({"file": format_path(image), **output.to_json_dict(response)})
            elif response.error:
                output.print_error(ScreenlensError(f"{response.part}: {response.error}"))
            else:
                summary = (
                    _SUMMARY_FORMATTERS[response.part](getattr(response, response.part)) or "none"
                )
                print(output.escape_control_characters(f"{response.part:<10}{summary}"), flush=True)

    with Client(server, library=library, models=models, device=device) as client:
        status = output.process_inputs(options.find_input_images(images), as_json, analyze_image)
    raise typer.Exit(status or has_error)
