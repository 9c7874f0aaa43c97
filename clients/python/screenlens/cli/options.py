"""Options that several commands share, including those of the services and training packages."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import typer

from screenlens.cli.llm_options import add_language_model_options as add_language_model_options
from screenlens.common.devices import DeviceName
from screenlens.common.image_discovery import UnreadablePath, find_images
from screenlens.common.limits import MAX_BEAMS, MAX_SCALE, MIN_SCALE
from screenlens.common.unique_names import UniqueNames
from screenlens.sdk.local import get_default_library_path
from screenlens.sdk.queries import Boxes

_OVERLAY_NAME = re.compile(r"-(elements|targets|audit|clutter).*\.png$")

Images = Annotated[
    list[str], typer.Argument(metavar="IMAGE", help="Images, or directories of them.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one line of JSON for each result.")]
Library = Annotated[
    str | None,
    typer.Option(
        metavar="DIR",
        help="Library directory, or milvus://HOST:PORT/NAME. [default: in the user data directory]",
    ),
]
Models = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Directory of models that replace the bundled ones."),
]
Device = Annotated[
    DeviceName, typer.Option(help="Inference device. `auto` selects a GPU if one is configured.")
]
Server = Annotated[
    str | None,
    typer.Option(metavar="HOST:PORT", help="Use this server instead of running in-process."),
]
Hierarchy = Annotated[
    Path | None,
    typer.Option(metavar="DUMP", help="View hierarchy file, from uiautomator, Appium or DroidBot."),
]
Style = Annotated[
    Literal["auto", "mobile", "web", "sketch"],
    typer.Option(help="Image style. With `auto`, the detector classifies it."),
]
Scale = Annotated[
    float | None,
    typer.Option(
        min=MIN_SCALE,
        max=MAX_SCALE,
        metavar="S",
        help="Image pixels per CSS pixel or dp, such as 2 for Retina. [default: estimated]",
    ),
]
Beams = Annotated[
    int,
    typer.Option(min=1, max=MAX_BEAMS, metavar="N", help="Beam width. 1 is greedy decoding."),
]


def resolve_library(library: str | None) -> str | Path:
    """Return the value of `--library`, or the default library directory if it is not set."""
    return library or get_default_library_path()


def find_input_images(paths: Iterable[str]) -> list[str | UnreadablePath]:
    """Expand directories in `paths` to their images, except overlays that Screenlens generated."""
    images = (image for image in find_images(paths) if not _is_generated_overlay(image))
    return [image if isinstance(image, UnreadablePath) else str(image) for image in images]


def _is_generated_overlay(path: object) -> bool:
    # `find_images` yields a `Path` only for a file inside a directory, not for a named one.
    if not (isinstance(path, Path) and _OVERLAY_NAME.search(path.name)):
        return False
    from screenlens.reports.overlay import is_generated_image

    return is_generated_image(path)


def load_image_or_boxes(file: str) -> str | Boxes:
    """Return the `Boxes` of a `.json` file. Return any other path unchanged, as an image's."""
    return Boxes.read(file) if file.lower().endswith(".json") else file


def require_one_screen(paths: list[str], hierarchy: Path | None) -> None:
    """Raise `BadParameter` if `--hierarchy` is combined with more than one path."""
    if hierarchy and len(paths) > 1:
        raise typer.BadParameter("it applies to only one screenshot", param_hint="--hierarchy")


def create_overlay_option(description: str) -> typer.models.OptionInfo:
    """Return an `--overlay` option whose help says that it draws `description`."""
    help_text = f"Draw the {description} on the image, into a .png or .jpg file or a directory."
    option: typer.models.OptionInfo = typer.Option("--overlay", metavar="PATH", help=help_text)
    return option


def resolve_overlay_paths(
    target: Path, inputs: Iterable[str | UnreadablePath], suffix: str, option: str
) -> dict[str, Path]:
    """Map each input image to the path of its overlay.

    Args:
        target: A .png or .jpg file for a single overlay. Any other path is an output directory.
        inputs: The input images. Unreadable paths are skipped.
        suffix: Appended to each image's stem to name its overlay in a directory.
        option: The flag to name in an error.

    Raises:
        typer.BadParameter: `target` is a file and there are several images.
    """
    from screenlens.reports.overlay import OVERLAY_SUFFIXES

    images = [image for image in inputs if isinstance(image, str)]
    if target.suffix.lower() in OVERLAY_SUFFIXES:
        if len(images) > 1:
            raise typer.BadParameter("several images require a directory", param_hint=option)
        return dict.fromkeys(images, target)
    names = UniqueNames()
    return {
        image: target / f"{names.allocate_name(f'{Path(image).stem}-{suffix}')}.png"
        for image in images
    }
