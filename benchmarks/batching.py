"""Compare batched and sequential inference on the CPU.

python -m benchmarks.batching
"""

from pathlib import Path

import numpy as np

from benchmarks.timing import compare_latencies
from screenlens_services.runtime.model_files import find_model
from screenlens_services.runtime.network import Network
from screenlens_services.runtime.spec import ModelSpec

_REQUESTS = 8


def benchmark_batching(name: str, role: str, directory: Path | None, *inputs: np.ndarray) -> None:
    """Time eight requests as one batch and sequentially. `inputs` are the arrays of one request."""
    network = Network(find_model(name, directory), ModelSpec(role))
    batch = [np.concatenate([array] * _REQUESTS) for array in inputs]
    workloads = {
        "in one batch": lambda: network.run(*batch),
        "one by one": lambda: [network.run(*inputs) for _ in range(_REQUESTS)],
    }
    compare_latencies(f"{_REQUESTS} requests of the {directory or ''} {role}", workloads)


if __name__ == "__main__":
    noise = np.random.default_rng(0).integers
    benchmark_batching("detector", "detector", None, noise(256, size=(1, 672, 384, 3), dtype="B"))
    benchmark_batching("icon-namer", "icon namer", None, noise(256, size=(4, 32, 32), dtype="B"))
    painted = noise(256, size=(1, 256, 256, 4), dtype="B")
    benchmark_batching("embedder", "embedder", Path("vins"), painted, np.ones((1, 18), "f"))
