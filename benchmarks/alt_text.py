"""Time `alt-text`, `parse` and `audit` against the detection and OCR that they include.

python -m benchmarks.alt_text [PICTURE...]
"""

import io
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from random import Random
from typing import Annotated

import typer
from PIL import Image

from benchmarks.libraries import COMMAND, serve_library
from benchmarks.timing import compare_latencies
from screenlens import Client
from screenlens.demo.phone_canvas import PhoneCanvas
from screenlens_training.icons import icon_sets


def draw_settings_screen(rows: int) -> bytes:
    """Return a 1080 x 1920 PNG with two icons and a label in each of `rows` rows."""
    phone, drawings = PhoneCanvas(Random(0)), icon_sets.load_named_icons(icon_sets.TEST_SET)
    for number, drawing in enumerate(Random(0).sample(drawings, 2 * rows)):
        left, top = 320 if number % 2 else 16, 60 + 56 * (number // 2)
        mask = Image.fromarray(drawing.alpha).resize((72, 72))
        phone.image.paste(phone.foreground, (3 * left, 3 * top), mask)
        if not number % 2:
            phone.draw_text(60, top + 12, drawing.class_name.capitalize(), 16)
    phone.image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def main(pictures: Annotated[list[Path] | None, typer.Argument()] = None) -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        serve_library(Path(scratch)) as (address, *_),
        Client(address) as remote,
        Client() as local,
    ):
        (synthetic_path := Path(scratch, "drawn.png")).write_bytes(draw_settings_screen(10))
        for image_path in (synthetic_path, *(pictures or ())):
            file = image_path.read_bytes()
            workloads = {
                "detect --text": partial(local.detect, file, text=True),
                "alt-text": partial(local.alt_text, file),
                "alt-text, gRPC": partial(remote.alt_text, file),
                "parse": partial(local.parse, file),
                "audit": partial(local.audit, file),
            }
            compare_latencies(
                f"{image_path.name}, {len(local.alt_text(file).icons)} icons", workloads, rounds=3
            )
        run_command = partial(subprocess.run, check=True, capture_output=True)
        workloads = {
            name: partial(run_command, [*COMMAND, name, synthetic_path])
            for name in ("alt-text", "parse")
        }
        compare_latencies("The command", workloads, rounds=2)


if __name__ == "__main__":
    typer.run(main)
