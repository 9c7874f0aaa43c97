"""Time `score` on small and large images.

python -m benchmarks.scores PAGE... [--peer]

Each PAGE is a desktop screenshot. The last is also tiled, so it should be mostly photographs.
`--peer` needs `pip install pyrtools scikit-image` and `pip install --no-deps visual-clutter`.
"""

import io
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import typer
from PIL import Image

from benchmarks.libraries import COMMAND, serve_library
from benchmarks.timing import compare_latencies
from screenlens import Client
from screenlens_services.imaging.decode import decode_image
from screenlens_services.imaging.pixels import Pixels


def encode_png(pixels: Pixels) -> bytes:
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def tile_image(page: Pixels, rows: int, columns: int) -> Pixels:
    """Tile `page`, tinting each copy so that the colour count grows as in a larger photograph."""
    tints = np.random.default_rng(0).uniform(0.6, 1, (rows, columns, 3))
    return np.vstack([np.hstack([(page * tint).astype(np.uint8) for tint in row]) for row in tints])


def benchmark_options(title: str, file: bytes, local: Client, remote: Client, rounds: int) -> None:
    workloads = {
        "metrics only": partial(local.score, file, metrics_only=True),
        "metrics only, gRPC": partial(remote.score, file, metrics_only=True),
        "with scores": partial(local.score, file),
        "with scores, gRPC": partial(remote.score, file),
        "--all, metrics only": partial(local.score, file, all_metrics=True, metrics_only=True),
        "--all": partial(local.score, file, all_metrics=True),
    }
    compare_latencies(title, workloads, rounds)


def time_visual_clutter(page: Path, client: Client) -> None:
    from visual_clutter import Vlc

    started = time.perf_counter()
    clutter = Vlc(np.asarray(Image.open(page).convert("RGB")))
    baseline_metrics = clutter.getClutter_FC()[0], clutter.getClutter_SE()
    print(f"visual-clutter, two metrics: {time.perf_counter() - started:.1f} s, {baseline_metrics}")
    metrics = client.score(page, all_metrics=True, ignore_profile=True).metrics
    print("Screenlens:", metrics["feature_congestion"], metrics["subband_entropy"])


def main(pages: list[Path], peer: bool = False) -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        serve_library(Path(scratch)) as (address, *_),
        Client(address) as remote,
        Client() as local,
    ):
        for page in pages:
            benchmark_options(page.name, page.read_bytes(), local, remote, rounds=3)
        last = decode_image(pages[-1].read_bytes())
        for rows, columns in ((1, 1), (10, 1), (3, 3)):
            file = encode_png(tile_image(last, rows, columns))
            benchmark_options(f"{rows} down and {columns} across", file, local, remote, rounds=2)
        command = [*COMMAND, "score", str(pages[0])]
        run_command = partial(subprocess.run, check=True, capture_output=True)
        commands = {"cold": command, "--server": [*command, "--server", address]}
        compare_latencies(
            "The command",
            {name: partial(run_command, arguments) for name, arguments in commands.items()},
            rounds=2,
        )
        if peer:
            time_visual_clutter(pages[0], local)


if __name__ == "__main__":
    typer.run(main)
