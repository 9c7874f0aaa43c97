"""Time `screenlens alt-text` and `audit`, including start-up, on a synthetic Android project.

python -m benchmarks.project [VECTORS...] [--icons N]

Each icon has a unique drawable: one from VECTORS (files or directories), at a slightly different
scale. Without VECTORS, the drawables are random polygons.
"""

import json
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Annotated

import typer

_ANDROID = 'xmlns:android="http://schemas.android.com/apk/res/android"'
_ICONS_PER_FILE = 10
_MODULES = 4


def generate_polygon_drawable(rng: random.Random) -> str:
    points = " L".join(f"{rng.uniform(2, 22):.2f},{rng.uniform(2, 22):.2f}" for _ in range(6))
    return (
        f'<vector {_ANDROID} android:width="24dp" android:height="24dp" android:viewportWidth="24"'
        ' android:viewportHeight="24">'
        f'<path android:fillColor="#000" android:pathData="M{points}z"/></vector>'
    )


def make_drawable_unique(vector: str, number: int) -> str:
    group = f'<group android:scaleX="{1 - number * 1e-6:.6f}">'
    opened = re.sub(r"(<vector\b[^>]*>)", rf"\1{group}", vector, count=1)
    return opened.replace("</vector>", "</group></vector>")


def build_layout_xml(drawables: list[str]) -> str:
    rows = (
        f'    <TextView android:text="Row {row}" />\n    <ImageButton\n'
        f'        android:id="@+id/button{row}"\n        android:layout_width="48dp"\n'
        f'        android:layout_height="48dp"\n        android:src="@drawable/{name}" />\n'
        for row, name in enumerate(drawables)
    )
    return f"<LinearLayout {_ANDROID}>\n{''.join(rows)}</LinearLayout>\n"


def build_composable(package: str, name: str, drawables: list[str]) -> str:
    rows = (
        "    IconButton(onClick = {}) {\n"
        f"        Icon(painterResource(R.drawable.{drawable}), contentDescription = null)\n    }}\n"
        for drawable in drawables
    )
    header = f"package {package}\n\nimport androidx.compose.material3.*\n\n"
    return f"{header}@Composable\nfun {name}() {{\n{''.join(rows)}}}\n"


def make_project(directory: Path, icons: int, vectors: list[Path]) -> None:
    """Write a four-module project with `icons` icons, a quarter of them in Compose."""
    rng = random.Random(0)
    files = {}
    for screen, first in enumerate(range(0, icons, _ICONS_PER_FILE)):
        module = f"module{screen % _MODULES}"
        main, names = f"{module}/src/main", []
        files[f"{module}/build.gradle"] = f"android {{ namespace 'app.{module}' }}\n"
        for number in range(first, min(first + _ICONS_PER_FILE, icons)):
            vector_path = vectors[number % len(vectors)] if vectors else None
            stem = (
                re.sub(r"\W", "_", vector_path.stem.rpartition("-")[2].lower())
                if vector_path
                else "shape"
            )
            names.append(f"{stem}_{number}")
            vector = (
                vector_path.read_text("utf-8") if vector_path else generate_polygon_drawable(rng)
            )
            files[f"{main}/res/drawable/{names[-1]}.xml"] = make_drawable_unique(vector, number)
        if screen % _MODULES:
            files[f"{main}/res/layout/screen{screen}.xml"] = build_layout_xml(names)
        else:
            name = f"Screen{screen}"
            files[f"{main}/java/{name}.kt"] = build_composable(f"app.{module}", name, names)
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text, "utf-8")


def time_command(title: str, *arguments: str) -> list[dict]:
    started = time.perf_counter()
    command = [sys.executable, "-m", "screenlens", *arguments, "--json"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    errors = [line["error"] for line in lines if "error" in line]
    if errors or not lines:
        sys.exit("\n".join([*errors, result.stderr]))
    print(f"{title:<24}{time.perf_counter() - started:6.1f} s", end="  ")
    return lines


def main(
    vectors: Annotated[list[Path] | None, typer.Argument()] = None, icons: int = 1_000
) -> None:
    files = [
        path for argument in vectors or [] for path in sorted(argument.glob("*.xml")) or [argument]
    ]
    with tempfile.TemporaryDirectory() as directory:
        make_project(Path(directory), icons, files)
        (response,) = time_command("audit", "audit", directory)
        print(f"{len(response['findings']):,} findings")
        for title in ("alt-text --write", "the same again"):
            lines = time_command(title, "alt-text", directory, "--write")
            reported_icons = [icon for line in lines for icon in line.get("icons", [])]
            written = sum(not icon["review"] for icon in reported_icons)
            failed = sum(bool(icon["error"]) for icon in reported_icons)
            print(f"{len(reported_icons):,} icons, {written:,} written, {failed:,} unreadable")


if __name__ == "__main__":
    typer.run(main)
