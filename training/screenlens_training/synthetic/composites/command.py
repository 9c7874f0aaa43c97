"""The `screenlens train composites` command."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from screenlens.common.errors import InvalidInput
from screenlens_services.core.kinds import DEVICE_SCREEN
from screenlens_training.labels.element_trees import read_screens, read_vocabulary, write_screens
from screenlens_training.synthetic.composites.scenes import (
    SourceScreen,
    draw_composite,
    fits_display,
)
from screenlens_training.synthetic.options import (
    OutputOption,
    PhotosOption,
    SeedOption,
    require_empty_directory,
)
from screenlens_training.synthetic.photos import extract_photos

_MAX_COMPOSITES = 5000
"""The limit on --count, because all labels of a run are stored in memory."""
_MAX_PHOTOS = 40
_JPEG_QUALITY = 90


def generate_composites(
    directories: Annotated[
        list[Path],
        typer.Argument(
            exists=True, file_okay=False, help="Directories of generated or harvested screens."
        ),
    ],
    output: OutputOption,
    count: Annotated[
        int, typer.Option(min=1, max=_MAX_COMPOSITES, help="Number of composites.")
    ] = 300,
    seed: SeedOption = 0,
    photos: PhotosOption = None,
) -> None:
    """Generate labelled device mock-ups, store banners and design boards from screens.

    Example: screenlens train composites screens -o composites --count 300
    """
    require_empty_directory(output)
    sources = [
        SourceScreen(screen, directory / screen.file)
        for directory in directories
        for screen in read_screens(directory)
        if fits_display(screen)
    ]
    if not sources:
        raise InvalidInput(
            "The directories contain no whole screen with a known scale. "
            "Generate some with `screenlens train screens`."
        )
    vocabularies = [read_vocabulary(directory) for directory in directories]
    vocabulary = [
        name
        for name in vocabularies[0]
        if name != DEVICE_SCREEN and all(name in other for other in vocabularies)
    ]
    (output / "images").mkdir(parents=True)
    composites = []
    with tempfile.TemporaryDirectory() as photo_directory:
        names = extract_photos(photos or [], Path(photo_directory), _MAX_PHOTOS, seed)
        photo_paths = [Path(photo_directory, name) for name in names]
        for index in range(count):
            labels, image = draw_composite(f"composite-{seed}-{index:05}", sources, photo_paths)
            image.save(output / labels.file, quality=_JPEG_QUALITY)
            composites.append(labels)
    write_screens(output, composites, (*vocabulary, DEVICE_SCREEN))
    typer.echo(f"Wrote {count} composites to {output}")
