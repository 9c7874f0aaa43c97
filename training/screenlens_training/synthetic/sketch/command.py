"""The `screenlens train sketches` command."""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Annotated

import typer
from PIL import Image

from screenlens_services.core.kinds import KINDS, TEXT_LINE
from screenlens_training.labels.element_trees import AnnotatedScreen, read_screens, write_screens
from screenlens_training.synthetic.options import OutputOption, require_empty_directory
from screenlens_training.synthetic.sketch.camera import project_drawing
from screenlens_training.synthetic.sketch.handwriting import FONTS, HELD_OUT_FONTS
from screenlens_training.synthetic.sketch.pages import draw_page
from screenlens_training.synthetic.sketch.pen import SketchPen
from screenlens_training.synthetic.sketch.photo import (
    HELD_OUT_PAPER_WEIGHTS,
    PAPER_WEIGHTS,
    render_photo,
)
from screenlens_training.synthetic.sketch.recorded_strokes import (
    RecordedStrokes,
    read_recorded_strokes,
)
from screenlens_training.synthetic.sketch.redraw import draw_screen

SKETCH_VOCABULARY = (*KINDS[: KINDS.index("menu_item")], TEXT_LINE)
"""The classes that sketches label. They draw tabs, rows, cells and frames without labels."""
_REDRAW_PROBABILITY = 0.4
_MAX_LAYOUT_ATTEMPTS = 8
# Screens are denser than paper layouts, and real sketches of screens have tighter label boxes.
_REDRAW_PADDING_SCALE = 0.65


def generate_sketches(
    output: OutputOption,
    count: Annotated[int, typer.Option(min=1, max=100_000, help="Number of sketches.")] = 1000,
    seed: Annotated[int, typer.Option(help="Random seed. Equal seeds give equal sketches.")] = 0,
    layouts: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            file_okay=False,
            help="A directory of generated screens to redraw as sketches.",
        ),
    ] = None,
    real: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            file_okay=False,
            help="A directory with train.json and doodles.jsonl.gz, whose strokes are reused.",
        ),
    ] = None,
    held_out: Annotated[
        bool,
        typer.Option(
            "--held-out", help="Use the fonts, strokes and paper types reserved for evaluation."
        ),
    ] = False,
) -> None:
    """Generate labelled photos of hand-drawn paper sketches.

    Example: screenlens train sketches -o sketches --count 300
    """
    require_empty_directory(output)
    sources = read_screens(layouts) if layouts else []
    recorded_strokes = read_recorded_strokes(real, held_out) if real else {}
    prefix = f"sketch-{'held-out-' * held_out}{seed}"
    screens = [
        _generate_sketch(output, f"{prefix}-{n:05}", sources, recorded_strokes, held_out)
        for n in range(count)
    ]
    write_screens(output, screens, SKETCH_VOCABULARY)
    typer.echo(f"Wrote {count} sketches to {output}")


def _generate_sketch(
    output_directory: Path,
    name: str,
    source_screens: Sequence[AnnotatedScreen],
    recorded_strokes: RecordedStrokes,
    held_out: bool,
) -> AnnotatedScreen:
    """Save one sketch, seeded by `name`, under `images/` and return its labels."""
    rng = Random(name)
    pen = SketchPen(rng, HELD_OUT_FONTS if held_out else FONTS, recorded_strokes)
    attempt_count = (
        _MAX_LAYOUT_ATTEMPTS if source_screens and rng.random() < _REDRAW_PROBABILITY else 0
    )
    for source in rng.choices(source_screens, k=attempt_count):
        if drawing := draw_screen(pen, source):
            sketch, layout = project_drawing(drawing, rng, _REDRAW_PADDING_SCALE), source.layout
            break
    else:
        sketch, layout = project_drawing(draw_page(pen), rng), name
    paper_weights = HELD_OUT_PAPER_WEIGHTS if held_out else PAPER_WEIGHTS
    paper = rng.choices(list(paper_weights), list(paper_weights.values()))[0]
    file = f"images/{name}.jpg"
    (output_directory / "images").mkdir(parents=True, exist_ok=True)
    image = Image.fromarray(render_photo(sketch, paper, rng))
    image.save(output_directory / file, quality=rng.randint(45, 92))
    return AnnotatedScreen(
        file,
        sketch.width,
        sketch.height,
        "sketch",
        "sketch",
        paper,
        layout,
        sketch.root,
        sketch.lines,
    )
