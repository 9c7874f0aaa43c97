"""Writes the sample files that the harvested applications open."""

import csv
import inspect
import random
import sqlite3
import textwrap
import zipfile
from contextlib import closing
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

_DIRECTORIES = ("Desktop", "Documents", "Downloads", "Music", "Pictures", "Projects", "Videos")
_COLUMNS = ("Region", "Product", "Month", "Units", "Price", "Revenue", "Status")
_SVG = """<svg xmlns="http://www.w3.org/2000/svg" width="600" height="400">
<rect x="40" y="60" width="260" height="180" fill="#3b82c4"/>
<circle cx="380" cy="230" r="120" fill="#f0a030"/></svg>"""


def write_documents(directory: Path) -> None:
    """Fill `directory` with subdirectories, text, code, a table, a database, a PDF and images."""
    for name in _DIRECTORIES:
        (directory / name).mkdir(parents=True)
    # The standard library's source is text that every installation has.
    code = inspect.getsource(textwrap)
    prose = "\n\n".join(
        " ".join((inspect.getdoc(source) or "").split())
        for source in (csv, random.Random, textwrap.TextWrapper, zipfile.ZipFile)
    )
    texts = {
        "wrap.py": code,
        "wrap_old.py": code.replace("width", "size").replace("# ", "#"),
        "notes.txt": textwrap.fill(prose, 90),
        "report.txt": prose,
        "index.html": f"<html>\n<body>\n<h1>Notes</h1>\n<p>{prose}</p>\n</body>\n</html>\n",
        "drawing.svg": _SVG,
    }
    for name, text in texts.items():
        (directory / name).write_text(text)
    _write_tables(directory)
    page = Image.new("RGB", (850, 1100), "white")
    font = ImageFont.load_default(18)
    ImageDraw.Draw(page).text((80, 80), textwrap.fill(prose[:2200], 78), "black", font, spacing=9)
    page.save(directory / "manual.pdf", resolution=100, save_all=True, append_images=[page] * 2)
    Image.radial_gradient("L").save(directory / "gradient.png")
    with zipfile.ZipFile(directory / "backup.zip", "w") as archive:
        for name in texts:
            archive.write(directory / name, name)


def _write_tables(directory: Path) -> None:
    rng = random.Random(0)
    rows = []
    for _ in range(24):
        units, price = rng.randint(1, 900), rng.randint(100, 9000) / 100
        region = rng.choice(("North", "South", "East", "West"))
        product = rng.choice(("Desk", "Lamp", "Chair", "Monitor", "Cable"))
        month, status = rng.choice(("March", "April", "May")), rng.choice(("Paid", "Open"))
        rows.append((region, product, month, units, price, round(units * price, 2), status))
    with (directory / "sales.csv").open("w", newline="") as csv_file:
        csv.writer(csv_file).writerows([_COLUMNS, *rows])
    with closing(sqlite3.connect(directory / "sales.db")) as database, database:
        for table in ("orders", "returns"):
            database.execute(f"CREATE TABLE {table} ({', '.join(_COLUMNS)})")
            database.executemany(f"INSERT INTO {table} VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
