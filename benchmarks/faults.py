"""Run long versions of the fault injection tests.

python -m benchmarks.faults kills [MILVUS_ADDRESS] | damage | memory
"""

import itertools
import random
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from screenlens import Boxes, Client, InvalidInput, NotFound
from screenlens.demo.templates import TEMPLATES, draw_screen
from tests.support import corrupt_inputs
from tests.support.crash_injection import run_crash_trials
from tests.support.processes import run_server


def run_crash_test(directory: Path, milvus: str = "") -> None:
    """Kill 200 writers, and print how many kills interrupted each type of operation."""
    print(
        dict(
            run_crash_trials(milvus or directory, 200, max_lifetime_seconds=0.5 if milvus else 0.03)
        )
    )


def run_corruption_test(directory: Path) -> None:
    """Send bombs and 10,000 corrupt requests, and print their statuses and maximum latencies."""
    requests = itertools.chain(
        corrupt_inputs.generate_bomb_requests(),
        corrupt_inputs.generate_corrupt_requests(10_000, seed=1),
    )
    counts, max_seconds = corrupt_inputs.send_hostile_requests(directory, requests)
    for (category, code), count in sorted(counts.items()):
        print(f"{category:<8}{code:<20}{count:>6}")
    print({category: f"{seconds:.2f} s" for category, seconds in max_seconds.items()})


def run_memory_test(directory: Path) -> None:
    """Print the server's memory use over 20,000 calls from four threads; 1 in 6 has an image."""
    rng = random.Random(0)
    sizes = [(360, 640), (540, 1170), (720, 1280), (600, 400)]
    images = [
        draw_screen(template, n).resize(size)
        for template in TEMPLATES
        for n, size in enumerate(sizes)
    ]
    options = "--port", 0, "--library", directory / "library"
    with run_server(directory / "log", *options) as (process, address), Client(address()) as client:
        ids = [result.id for result in client.index(images[::2])]
        boxes = Boxes(360, 640, client.detect(images[0]).elements[:9])
        calls = {
            lambda image: client.detect(image): 7,
            lambda image: client.search(image): 6,
            lambda image: client.delete(client.index(rng.choice(images[1::2]))[0].id): 2,
            lambda image: list(client.analyze(image)): 0.5,
            lambda image: client.code(image): 0.2,
            lambda _: client.search(like=rng.choice(ids), k=3): 20,
            lambda _: client.complete(boxes, k=3): 10,
            lambda _: client.tag(rng.choice(ids), rng.choice("abc"), remove=rng.choice("abc")): 10,
            lambda _: client.get(rng.choice(ids), include_image=True): 20,
            lambda _: client.screens(): 10,
            lambda _: client.detect(b"junk"): 14,
        }

        def call(_: int) -> None:
            with suppress(InvalidInput, NotFound):
                rng.choices([*calls], [*calls.values()])[0](rng.choice(images))

        with ThreadPoolExecutor(4) as threads:
            for done in range(2000, 20_001, 2000):
                list(threads.map(call, range(2000)))
                status = Path(f"/proc/{process.pid}/status").read_text()
                rss_kib, count = (
                    int(re.search(rf"{name}:\s*(\d+)", status)[1]) for name in ("VmRSS", "Threads")
                )
                print(f"{done:>6} calls: {rss_kib / 1024:.0f} MiB, {count} threads", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"kills": run_crash_test, "damage": run_corruption_test, "memory": run_memory_test}[
            sys.argv[1]
        ](Path(scratch), *sys.argv[2:])
