"""The `alt-text` command."""

from typing import Annotated, Literal

import typer

from screenlens.cli import options, output
from screenlens.cli.llm_options import add_language_model_options
from screenlens.common.image_input import format_path
from screenlens.common.limits import HIGH_CONFIDENCE
from screenlens.common.llm_config import LanguageModel
from screenlens.sdk.client import Client
from screenlens.sdk.image_operations import resolve_project_directory
from screenlens.v1.common_pb2 import IconLabel
from screenlens.v1.gateway_pb2 import AltTextResponse


@add_language_model_options
def alt_text(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH", help="Screenshots, icon files or Android projects."),
    ],
    hierarchy: options.Hierarchy = None,
    read_as: Annotated[
        Literal["auto", "screen", "icon"],
        typer.Option("--as", help="How to read each image. `auto` decides by its size."),
    ] = "auto",
    write: Annotated[
        bool, typer.Option("--write", help="Add the confident labels to a project's files.")
    ] = False,
    english: Annotated[
        bool,
        typer.Option("--english", help="Write labels even if the project is not in English."),
    ] = False,
    as_json: options.Json = False,
    models: options.Models = None,
    device: options.Device = "auto",
    server: options.Server = None,
    language_model: LanguageModel | None = None,
) -> None:
    """Generate screen reader labels for icons.

    Example: screenlens alt-text home.png --hierarchy home.xml
    """
    options.require_one_screen(paths, hierarchy)
    statuses = []

    def label_path(path: str) -> None:
        if project_directory := resolve_project_directory(path, hierarchy):
            from screenlens.cli.android_alt_text import label_directory

            status = label_directory(
                client, project_directory, write=write, english=english, as_json=as_json
            )
            statuses.append(status)
            return
        response = client.alt_text(path, hierarchy=hierarchy, read_as=read_as, write=write)
        if as_json:
            fields = output.to_json_dict(response)
            del fields["diff"], fields["unscanned"]
            output.print_json({"file": format_path(path), **fields})
        else:
            _print_icons(format_path(path), response)
        for error in dict.fromkeys(icon.error for icon in response.icons if icon.error):
            output.print_diagnostic(
                f"error: {format_path(path)}: {error}. The offline label is shown instead"
            )
            statuses.append(1)

    with Client(server, models=models, device=device, language_model=language_model) as client:
        statuses.append(output.process_inputs(paths, as_json, label_path))
    raise typer.Exit(max(statuses))


def _print_icons(file: str, response: AltTextResponse) -> None:
    output.print_heading(f"{file}: {output.format_count(len(response.icons), 'icon')}")
    columns = {
        "alt text": [_format_alt_text(icon) for icon in response.icons],
        "confidence": [
            f"{icon.confidence:.2f}{' review' * (icon.confidence < HIGH_CONFIDENCE)}"
            for icon in response.icons
        ],
        "box": [output.format_box(icon.box) for icon in response.icons],
        "id": [icon.id for icon in response.icons],
        "existing label": [icon.existing for icon in response.icons],
    }
    output.print_columns(columns)


def _format_alt_text(icon: IconLabel) -> str:
    return icon.alt_text or ("(decorative)" if icon.decorative else "(unknown)")
