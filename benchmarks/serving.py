"""Load-test real server processes: separate services, overload, and the loss of a replica.

python -m benchmarks.serving [FOLDER_OF_SCREENSHOTS]
"""

import itertools
import random
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import grpc
import numpy as np

from benchmarks.samples import load_sample_files
from benchmarks.timing import compare_latencies, cycle_inputs
from screenlens import Client
from screenlens.v1.gateway_pb2 import SearchRequest
from tests.support.processes import run_server, run_service_processes

_SECONDS = 15


def run_open_loop(address: str, screens: Sequence[bytes], rate: float, midway=None) -> float:
    """Send searches as a Poisson process of `rate` per second. Return the rate that succeeded.

    `midway`, if set, is called halfway through the run and must return None.
    """
    bodies = itertools.cycle(SearchRequest(image=screen).SerializeToString() for screen in screens)
    times: dict[str, list[float]] = defaultdict(list)

    def record_latency(sent: float, call: grpc.Future) -> None:
        times[call.code().name].append(time.perf_counter() - sent)

    with grpc.insecure_channel(address) as channel:
        search, calls = channel.unary_unary("/screenlens.v1.GatewayService/Search").future, []
        rng, started = random.Random(0), time.perf_counter()
        due = started
        while (due := due + rng.expovariate(rate)) < started + _SECONDS:
            time.sleep(max(0, due - time.perf_counter()))
            if midway and due > started + _SECONDS / 2:
                midway = midway()
            callback = partial(record_latency, time.perf_counter())
            calls.append(search(next(bodies), 60))
            calls[-1].add_done_callback(callback)
        for call in calls:
            call.exception()
        served = len(times["OK"]) / (time.perf_counter() - started)
    print(f"  {rate:.1f} a second offered, {served:.1f} served")
    for code, samples in times.items():
        median, p99 = np.percentile(samples, [50, 99]) * 1e3
        print(f"    {len(samples):>5} {code:<20} median {median:.0f} ms, p99 {p99:.0f} ms")
    return served


def run_closed_loop(address: str, screens: Sequence[bytes], callers: int) -> float:
    """Return the searches per second of `callers` threads that each wait for their response."""
    with Client(address) as client, ThreadPoolExecutor(callers) as threads:
        started = time.perf_counter()
        list(threads.map(client.search, itertools.islice(itertools.cycle(screens), 96)))
        return 96 / (time.perf_counter() - started)


def benchmark_overload(title: str, address: str, screens: Sequence[bytes]) -> None:
    """Offer three times the peak rate. Remeasure it each round, since machine speed drifts."""
    callers = max((2, 4, 8), key=partial(run_closed_loop, address, screens))
    fractions = []
    for _ in range(3):
        peak = run_closed_loop(address, screens, callers)
        print(f"{title}: {peak:.1f} searches a second from {callers} callers")
        fractions.append(run_open_loop(address, screens, 3 * peak) / peak)
    print(f"  of its peak: {', '.join(f'{fraction:.0%}' for fraction in fractions)}")


def main(directory: str = "") -> None:
    screens = load_sample_files(Path(directory) if directory else None)[::2][:32]
    with tempfile.TemporaryDirectory() as scratch:
        logs, library = Path(scratch), Path(scratch, "library")
        with Client(library=library) as client:
            client.index(screens)
        with (
            run_server(logs / "all.log", "--port", 0, "--library", library) as (
                _,
                get_single_address,
            ),
            run_service_processes(logs, library) as (_, gateway_address),
        ):
            addresses = {"one process": get_single_address(), "five processes": gateway_address}
            inputs = [(screen,) for screen in screens]
            compare_latencies(
                "A search",
                {
                    name: cycle_inputs(Client(address).search, inputs)
                    for name, address in addresses.items()
                },
                20,
            )
            for name, address in addresses.items():
                benchmark_overload(name, address, screens)
        for stop in ("terminate", "kill"):
            with run_service_processes(logs, library, detectors=2) as (processes, address):
                print(f"Two detectors at half of their capacity, one told to {stop} midway")
                run_open_loop(
                    address,
                    screens,
                    run_closed_loop(address, screens, 4) / 2,
                    getattr(processes[0], stop),
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
