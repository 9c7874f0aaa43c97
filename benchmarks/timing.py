"""Time workloads in alternation, so that changes in machine load affect all of them equally."""

import itertools
import statistics
import time
from collections.abc import Callable, Mapping, Sequence

Workload = Callable[[], object]
_SECONDS_PER_TURN = 0.25
_SETTLE_SECONDS = 0.25  # Thread pools spin for a while after their last job.


def compare_latencies(title: str, workloads: Mapping[str, Workload], rounds: int = 9) -> None:
    """Print each workload's median latency over `rounds` rounds, and its ratio to the first's."""
    times: dict[str, list[float]] = {name: [] for name in workloads}
    for _ in range(rounds):
        for name, workload in workloads.items():
            time.sleep(_SETTLE_SECONDS)
            workload()
            deadline = time.perf_counter() + _SECONDS_PER_TURN
            while (started := time.perf_counter()) < deadline:
                workload()
                times[name].append(time.perf_counter() - started)
    medians = {name: statistics.median(samples) for name, samples in times.items()}
    baseline = next(iter(medians.values()))
    print(title)
    for name, median in medians.items():
        print(f"  {name:<28}{median * 1e3:>10.3f} ms{median / baseline:>8.1f}x", flush=True)


def cycle_inputs(function: Callable[..., object], inputs: Sequence[tuple[object, ...]]) -> Workload:
    """Return a workload that cycles through `inputs`, to defeat caches and branch predictors."""
    input_cycle = itertools.cycle(inputs)
    return lambda: function(*next(input_cycle))
