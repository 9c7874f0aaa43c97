"""Draws harvested screens with their labels, several to an image, for checking by eye."""

import colorsys
import zlib
from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from screenlens_training.labels.element_trees import AnnotatedScreen

_CELL_SIZE = (1000, 700)
_COLUMN_COUNT, _ROW_COUNT = 2, 2
_MARGIN_PX = 6
_UNCAPTIONED_KINDS = ("text", "icon", "table_cell")


def write_contact_sheets(
    directory: Path, screens: Sequence[AnnotatedScreen], max_sheet_count: int = 3
) -> list[Path]:
    """Write `sheets/N.png` with an evenly spaced sample of `screens`, and return the paths.

    Args:
        directory: The dataset's directory, which holds the screens' images.
        screens: The labels.
        max_sheet_count: The maximum number of sheets, each of four screens.
    """
    cell_count = _COLUMN_COUNT * _ROW_COUNT
    sample_size = min(len(screens), cell_count * max_sheet_count)
    sample = [screens[index * len(screens) // sample_size] for index in range(sample_size)]
    width, height = (side + _MARGIN_PX for side in _CELL_SIZE)
    (directory / "sheets").mkdir(exist_ok=True)
    paths: list[Path] = []
    for start in range(0, sample_size, cell_count):
        sheet = Image.new("RGB", (width * _COLUMN_COUNT, height * _ROW_COUNT), "grey")
        for index, screen in enumerate(sample[start : start + cell_count]):
            row, column = divmod(index, _COLUMN_COUNT)
            sheet.paste(draw_labels(directory, screen), (column * width, row * height))
        paths.append(directory / "sheets" / f"{len(paths)}.png")
        sheet.save(paths[-1], compress_level=1)
    return paths


def draw_labels(
    directory: Path, screen: AnnotatedScreen, size: tuple[int, int] = _CELL_SIZE
) -> Image.Image:
    """Return the screen's image fitted into `size`, with a box for each element.

    An interactive element has a thick outline. A caption gives the kind and the other states.
    """
    zoom = min(size[0] / screen.width, size[1] / screen.height)
    with Image.open(directory / screen.file) as source:
        image = source.convert("RGB").resize(
            (round(screen.width * zoom), round(screen.height * zoom))
        )
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(9)
    for node in screen.root.walk():
        if not node.kind and not node.states:
            continue
        box = [edge * zoom for edge in node.box]
        hue = zlib.crc32(node.kind.encode()) % 360 / 360
        colour = tuple(round(255 * value) for value in colorsys.hsv_to_rgb(hue, 1, 0.85))
        draw.rectangle(box, outline=colour, width=2 if "interactive" in node.states else 1)
        if node.kind not in _UNCAPTIONED_KINDS or node.states:
            states = (state.upper() for state in node.states if state != "interactive")
            caption, origin = " ".join((node.kind, *states)), (box[0], max(0, box[1] - 9))
            draw.rectangle(draw.textbbox(origin, caption, font), fill=colour)
            draw.text(origin, caption, "white", font)
    draw.text((2, image.height - 11), screen.file, "red", font)
    return image
