"""Time search, detection and indexing through gRPC, the SDK and the CLI, against a baseline.

python -m benchmarks.search [--layouts FOLDER] [--queries FOLDER]

The library is made from the screens of `--layouts`. The 1080 x 1920 PNGs of `--queries` are the
queries, as they are and saved again as JPEG. Each defaults to the demo's screens.
"""

import argparse
import io
import os
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch  # noqa: F401  Before the training package, so that its threads keep their defaults.
from PIL import Image

from benchmarks.baselines.search_stack import BaselineStack
from benchmarks.libraries import COMMAND, fill_library, serve_library
from benchmarks.samples import load_sample_files, load_sample_viewports
from benchmarks.timing import compare_latencies, cycle_inputs
from screenlens import Client

SCREENS = 100_000


def convert_to_jpeg(file: bytes) -> bytes:
    Image.open(io.BytesIO(file)).convert("RGB").save(jpeg := io.BytesIO(), "JPEG", quality=90)
    return jpeg.getvalue()


def benchmark_indexing(
    scratch: Path, baseline: BaselineStack, jpegs: list[bytes], count: int = 100
) -> None:
    (directory := scratch / "shots").mkdir()
    for number in range(count):
        image = Image.open(io.BytesIO(jpegs[number % len(jpegs)]))
        image.paste("red", (0, 0, 1 + number, 8))  # Each is a new screen.
        image.save(directory / f"{number}.jpg", quality=90)
    with (
        Client(library=scratch / "fresh") as local,
        serve_library(scratch / "served") as (address, *_),
        Client(address) as remote,
    ):
        times: dict[str, list[float]] = defaultdict(list)

        def record_time(name: str, workload: Callable[[], object]) -> None:
            started = time.perf_counter()
            workload()
            times[name].append(time.perf_counter() - started)

        for _ in range(5):
            for name, client in [("gRPC", remote), ("SDK", local)]:
                record_time(name, partial(client.index, directory))
                record_time(f"{name}, all known", partial(client.index, directory))
                client.delete(screen.id for screen in client.screens())
            record_time(
                "plain stack", lambda: [baseline.embed(p.read_bytes()) for p in directory.iterdir()]
            )
    print(f"Indexing {count} JPEGs. The plain stack stores nothing.")
    for name, samples in times.items():
        print(f"  {name:<28}{statistics.median(samples):>10.3f} s")


def main(layouts: Path | None, queries: Path | None, scratch: Path) -> None:
    opened = [(Image.open(io.BytesIO(file)), file) for file in load_sample_files(queries)]
    pngs = [file for image, file in opened if (image.format, image.size) == ("PNG", (1080, 1920))]
    jpegs = list(map(convert_to_jpeg, pngs))
    library = scratch / "library"
    baseline = BaselineStack(fill_library(library, load_sample_viewports(layouts), SCREENS))

    with (
        serve_library(library) as (address, *_),
        Client(address) as remote,
        Client(library=library) as local,
    ):
        shared = [
            len({int(h.id) for h in remote.search(f)} & set(baseline.search(f))) for f in pngs
        ]
        print(f"{len(pngs)} queries. The two stacks share {np.mean(shared):.1f} of 10 hits.")
        # They resize and round differently, and the library is full of near-copies.
        assert np.mean(shared) > 3
        for name, files in [("JPEG", jpegs), ("PNG", pngs)]:
            workloads = {"gRPC": remote.search, "SDK": local.search, "plain stack": baseline.search}
            compare_latencies(
                f"Searching {SCREENS:,} screens with a 1080 x 1920 {name}",
                {
                    label: cycle_inputs(function, [(file,) for file in files])
                    for label, function in workloads.items()
                },
            )
        for size in [(360, 640), (1440, 3200), (1080, 15_000)]:
            Image.open(io.BytesIO(pngs[0])).resize(size).save(file := io.BytesIO(), "PNG")
            workloads = {"gRPC": remote.detect, "SDK": local.detect, "plain stack": baseline.detect}
            compare_latencies(
                f"Detecting on a {size[0]} x {size[1]} PNG",
                {
                    label: cycle_inputs(function, [(file.getvalue(),)])
                    for label, function in workloads.items()
                },
            )

        query = scratch / "query.png"
        query.write_bytes(pngs[0])
        commands = {
            "--help": ["--help"],
            "search --server": ["search", query, "--server", address],
            "detect": ["detect", query],
            f"search, {SCREENS:,} screens": ["search", query, "--library", library],
        }
        compare_latencies(
            "The command, from start to exit",
            {name: cycle_inputs(_run, [tuple(arguments)]) for name, arguments in commands.items()},
        )
    benchmark_indexing(scratch, baseline, jpegs)


def _run(*arguments: str | os.PathLike[str]) -> None:
    subprocess.run([*COMMAND, *arguments], check=True, capture_output=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--layouts", type=Path)
    parser.add_argument("--queries", type=Path)
    with tempfile.TemporaryDirectory() as temporary:
        main(**vars(parser.parse_args()), scratch=Path(temporary))
