"""Measure detection throughput on the GPU and CPU, through the SDK and gRPC. Needs TensorRT.

python -m benchmarks.engines [FOLDER_OF_SCREENSHOTS]
"""

import io
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from screenlens import Client
from screenlens.common.rpc import GATEWAY_DESCRIPTORS
from screenlens.demo.templates import TEMPLATES, draw_screen
from screenlens_services.app.factory import create_local_gateway
from screenlens_services.runtime.cpu_quota import count_usable_cores
from screenlens_services.runtime.device import choose_device
from screenlens_services.serving.server import Server

_SECONDS = 3


def draw_jpeg(template: str) -> bytes:
    draw_screen(template, 0).save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue()


def measure_throughput(
    function: Callable[[bytes], object], screens: Sequence[bytes], callers: int
) -> float:
    """Return the calls per second that `callers` concurrent threads complete."""

    def call_until(end: float) -> int:
        count = 0
        while time.perf_counter() < end:
            function(screens[count % len(screens)])
            count += 1
        return count

    with ThreadPoolExecutor(callers) as threads:
        list(threads.map(function, screens))
        started = time.perf_counter()
        call_count = sum(threads.map(call_until, [started + _SECONDS] * callers))
    return call_count / (time.perf_counter() - started)


def main(directory: str = "") -> None:
    files = sorted(Path(directory).iterdir())[:64] if directory else []
    screens = [file.read_bytes() for file in files] or [*map(draw_jpeg, TEMPLATES)]
    for device in ("cuda", "cpu"):
        with tempfile.TemporaryDirectory() as library:
            server = Server(
                create_local_gateway(Path(library), device=choose_device(device)),
                GATEWAY_DESCRIPTORS,
            )
            server.load()
            with Client(device=device) as local, Client(server.address) as remote:
                for interface, client in ("SDK", local), ("gRPC", remote):
                    for callers in (1, 2 * count_usable_cores()):
                        throughput = measure_throughput(client.detect, screens, callers)
                        print(
                            f"detect, {device}, {interface}, {callers} at once: "
                            f"{throughput:,.1f} a second"
                        )
            server.stop()


if __name__ == "__main__":
    main(*sys.argv[1:])
