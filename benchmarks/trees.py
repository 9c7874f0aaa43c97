"""Time `tree` and `code`, and the same network and beam search in eager PyTorch.

python -m benchmarks.trees PICTURE...
"""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

import typer

from benchmarks.libraries import COMMAND, serve_library
from benchmarks.samples import generate_boxes
from benchmarks.timing import compare_latencies, cycle_inputs
from screenlens import Client
from screenlens_services.runtime.model_files import find_model
from screenlens_services.serving.messages import parse_layout
from screenlens_training.trees.export import create_eager_model, import_tree


def benchmark_trees(count: int, local: Client, remote: Client) -> None:
    eager = create_eager_model(import_tree(find_model("tree").path))
    screens = [(generate_boxes(count + seed % 3 - 1, seed),) for seed in range(12)]
    layouts = [(parse_layout(boxes.layout()), [""] * (count + 1)) for (boxes,) in screens]
    workloads = {
        "SDK": cycle_inputs(local.tree, screens),
        "gRPC": cycle_inputs(remote.tree, screens),
        "SDK, 4 beams": cycle_inputs(partial(local.tree, beams=4), screens),
        "eager PyTorch": cycle_inputs(
            partial(eager.predict_tree, load_pixels=None, beams=1), layouts
        ),
    }
    compare_latencies(f"A tree of {count} elements", workloads, rounds=5)


def main(pictures: list[Path]) -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        serve_library(Path(scratch)) as (address, *_),
        Client(address) as remote,
        Client() as local,
    ):
        for count in (50, 500):
            benchmark_trees(count, local, remote)
        for image_path in pictures:
            file = image_path.read_bytes()
            workloads = {
                "detect --text": partial(local.detect, file, text=True),
                "tree": partial(local.tree, file),
                "tree, gRPC": partial(remote.tree, file),
                **{
                    target: partial(local.code, file, target)
                    for target in ("html", "android", "compose")
                },
                "html, gRPC": partial(remote.code, file),
            }
            compare_latencies(image_path.name, workloads, rounds=2)
        run_command = partial(subprocess.run, check=True, capture_output=True)
        commands = {"tree": [], "code": ["-o", scratch]}
        workloads = {
            name: partial(run_command, [*COMMAND, name, pictures[0], *arguments])
            for name, arguments in commands.items()
        }
        compare_latencies("The command", workloads, rounds=2)


if __name__ == "__main__":
    typer.run(main)
