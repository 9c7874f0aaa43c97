"""Time every feature through every interface, on a phone screenshot and on large inputs.

python -m benchmarks.features [--phones DIR] [--pages DIR] [--sketches DIR] [--only INPUT]
"""

import io
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

import httpx2
import numpy as np
import typer
from PIL import Image

from benchmarks.libraries import COMMAND, RunningServer, serve_library
from benchmarks.samples import generate_boxes, load_sample_files
from screenlens import Client
from screenlens.common.json_format import to_json_dict

_MIN_SECONDS, _MIN_ROUNDS, _TIMEOUT_SECONDS = 8, 4, 40
_PARTS = ("detect", "detect --text", "search", "score", "tree", "alt-text")

# Measure from a small parent process, since a child's peak RSS starts at its parent's RSS.
_MEASURE = """import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


class Feature(NamedTuple):
    call: Callable[[Client, bytes], object]
    method: str


FEATURES = {
    "detect": Feature(Client.detect, "Detect"),
    "detect --text": Feature(partial(Client.detect, text=True), "Detect?text=true"),
    "search": Feature(Client.search, "Search"),
    "score": Feature(Client.score, "Score"),
    "tree": Feature(Client.tree, "Tree"),
    "code": Feature(Client.code, "Code?target=html"),
    "alt-text": Feature(Client.alt_text, "AltText"),
    "audit": Feature(Client.audit, "Audit"),
    "parse": Feature(Client.parse, "Parse"),
    "analyze": Feature(lambda client, file: list(client.analyze(file)), "Analyze"),
}


def encode_image(image: Image.Image, file_format: str) -> bytes:
    image.save(file := io.BytesIO(), file_format, quality=90)
    return file.getvalue()


def build_mosaic(files: list[bytes], cell: tuple[int, int], size: tuple[int, int]) -> bytes:
    """Return a PNG of `size` pixels, tiled with the last of `files`, each resized to `cell`."""
    image = Image.new("RGB", size)
    corners = [(x, y) for y in range(0, size[1], cell[1]) for x in range(0, size[0], cell[0])]
    for corner, file in zip(corners, files[-len(corners) :], strict=True):
        image.paste(Image.open(io.BytesIO(file)).resize(cell), corner)
    return encode_image(image, "PNG")


def simulate_photo(file: bytes) -> bytes:
    """Return `file` as a 12-megapixel JPEG with Gaussian noise."""
    pixels = np.asarray(Image.open(io.BytesIO(file)).convert("RGB").resize((3000, 4000)))
    noise = np.random.default_rng(0).normal(0, 4, (4000, 3000, 1)).astype(np.int16)
    return encode_image(Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8)), "JPEG")


def measure_command(*arguments: object, directory: str) -> tuple[float, int]:
    """Run the CLI in a new process. Return its duration in seconds and peak RSS in bytes."""
    command = [sys.executable, "-S", "-c", _MEASURE, *COMMAND, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, cwd=directory, check=True)
    assert "error:" not in result.stderr.lower(), result.stderr
    seconds, kibibytes = result.stdout.split()
    return float(seconds), int(kibibytes) * 1024


def measure_medians(workloads: Mapping[str, Callable[[], object]]) -> list[float]:
    """Return each workload's median seconds, without round 1 if there are other rounds."""
    rounds: list[list[float]] = []
    while sum(map(sum, rounds)) < (_TIMEOUT_SECONDS if len(rounds) < _MIN_ROUNDS else _MIN_SECONDS):
        rounds.append([])
        for workload in workloads.values():
            started = time.perf_counter()
            workload()
            rounds[-1].append(time.perf_counter() - started)
    return [statistics.median(samples) for samples in zip(*rounds[1:] or rounds, strict=True)]


def print_row(name: str, times: list[float], command: tuple[float, int] | None = None) -> None:
    cells = [name, *(f"{seconds * 1e3:,.0f} ms" for seconds in times)]
    cells += [f"{command[0]:.1f} s", f"{command[1] / 1e6:,.0f} MB"] if command else ["", ""]
    print(f"| {' | '.join(cells)} |", flush=True)


def time_input(
    file: bytes, local: Client, remote: Client, http: httpx2.Client, directory: str
) -> None:
    def post(method: str) -> list[object]:
        response = http.post(method, content=file).raise_for_status()
        return [*map(json.loads, response.content.splitlines())]

    Path(directory, "input").write_bytes(file)
    grpc_seconds = {}
    for name, (call, method) in FEATURES.items():
        workloads = {"SDK": partial(call, local, file), "gRPC": partial(call, remote, file)}
        times = measure_medians(workloads | {"HTTP": partial(post, method)})
        extra_arguments = {
            "search": ["--library", "."],
            "analyze": ["--library", "."],
            "code": ["--overwrite"],
        }
        print_row(
            name,
            times,
            measure_command(
                *name.split(), "input", *extra_arguments.get(name, ()), directory=directory
            ),
        )
        grpc_seconds[name] = times[1]
    fraction = grpc_seconds["analyze"] / sum(grpc_seconds[name] for name in _PARTS)
    print(f"\nanalyze takes {fraction:.0%} of its parts' time, through gRPC")


def time_elements(local: Client, remote: Client, http: httpx2.Client) -> None:
    boxes = generate_boxes(500, 0)
    for method in ("Tree", "Search"):
        workloads = {
            client: partial(getattr(client, method.lower()), boxes) for client in (local, remote)
        }
        body = {"layout": to_json_dict(boxes.layout())}
        workloads["HTTP"] = lambda to=method, body=body: http.post(to, json=body).raise_for_status()
        print_row(method.lower(), measure_medians(workloads))


def print_heading(name: str, served: RunningServer) -> None:
    print(f"The server's peak so far: {served.peak_bytes() / 1e6:,.0f} MB\n")
    print(f"| {name} | SDK | gRPC | HTTP | Command | Its peak |\n|---{'|---:' * 5}|")


def main(
    phones: Path | None = None,
    pages: Path | None = None,
    sketches: Path | None = None,
    only: str = "",
) -> None:
    screens = load_sample_files(phones)
    inputs = {
        "A phone": lambda: screens[len(screens) // 2],
        "A 4K desktop": lambda: build_mosaic(load_sample_files(pages), (1920, 1440), (3840, 2160)),
        "A 15,000-pixel page": lambda: build_mosaic(
            load_sample_files(pages), (1024, 768), (1024, 15_000)
        ),
        "A 12-megapixel sketch": lambda: simulate_photo(load_sample_files(sketches)[-1]),
    }
    with (
        tempfile.TemporaryDirectory() as directory,
        Client(library=directory, timeout=300) as local,
    ):
        local.index(screens[:24])
        with (
            serve_library(Path(directory)) as served,
            Client(served.address, timeout=300) as remote,
            httpx2.Client(base_url=f"{served.url}/v1/", timeout=300, trust_env=False) as http,
        ):
            seconds = statistics.median(
                measure_command("--help", directory=directory)[0] for _ in range(9)
            )
            print(f"--help: {seconds:.2f} s")
            for name in (name for name in inputs if only in name):
                print_heading(name, served)
                time_input(inputs[name](), local, remote, http, directory)
            print_heading("500 elements", served)
            time_elements(local, remote, http)


if __name__ == "__main__":
    typer.run(main)
