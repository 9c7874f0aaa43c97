"""Measure a million-screen library: exactness, load time, scans, filters, memory. Linux only.

python -m benchmarks.search_scale [--layouts FOLDER] [--library FOLDER]

Filling it takes minutes and 5 GB of disk, so `--library` keeps it for the next run.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import faiss
import numpy as np
import typer

from benchmarks.libraries import COMMAND, fill_library, generate_perturbed_vectors, serve_library
from benchmarks.samples import load_sample_files, load_sample_viewports
from benchmarks.timing import compare_latencies, cycle_inputs
from screenlens import Boxes, Client
from screenlens_services.core.viewports import Viewport
from screenlens_services.indexer.embedding.embedder import Embedder
from screenlens_services.indexer.embedding.query_vectors import find_nearest
from screenlens_services.indexer.search.constraints import SearchConstraints
from screenlens_services.indexer.storage.records import ModelFingerprints
from screenlens_services.indexer.storage.sqlite.store import SqliteStore
from screenlens_services.runtime.model_files import find_model

SCREENS = 1_000_000
QUERIES = 20
FILTERS = {
    "no filter": {},
    "dark": {"tone": "dark"},
    "no image": {"without_kinds": ("image",)},
    "blue, with a checkbox": {"colours": ("blue",), "kinds": ("checkbox",)},
    "a common word": {"words": "w3"},
    "a rare word": {"words": "w500"},
}
_OPEN_SCRIPT = """import sys, time, pathlib
from screenlens_services.indexer.storage.sqlite.store import SqliteStore
started = time.perf_counter()
SqliteStore(pathlib.Path(sys.argv[1])).load_index()
print(f"{time.perf_counter() - started:.2f} s", end="  ")"""


def benchmark_scans(directory: Path, vectors: np.ndarray, queries: list[Viewport]) -> None:
    """Check each filtered scan against brute force, then time the scans against 8-bit Faiss."""
    embedder, detector = Embedder(find_model("embedder")), find_model("detector").fingerprint
    all_query_vectors = [
        embedder.build_query_vectors(embedder.embed(view, detector), view.style) for view in queries
    ]
    inexact = faiss.IndexScalarQuantizer(vectors.shape[1], faiss.ScalarQuantizer.QT_8bit)
    inexact.train(vectors[:50_000])
    inexact.add(vectors)
    with (
        closing(SqliteStore(directory)) as library,
        library.open_snapshot(ModelFingerprints("", "")) as snapshot,
    ):

        def scan(constraints: SearchConstraints, query_vectors: list) -> np.ndarray:
            return find_nearest(
                snapshot.index, query_vectors, 10, constraints.build_row_mask(snapshot)
            )[1]

        constraint_sets = {name: SearchConstraints(**filters) for name, filters in FILTERS.items()}
        allowed = {
            name: constraint_set.build_row_mask(snapshot)
            for name, constraint_set in constraint_sets.items()
        }
        for query_vectors in all_query_vectors[:5]:
            squares = np.min(
                [
                    np.concatenate(
                        [
                            (p - query_vector.point) ** 2 @ query_vector.weights
                            for p in np.split(vectors, 100)
                        ]
                    )
                    + query_vector.distance_offset
                    for query_vector in query_vectors
                ],
                axis=0,
            )
            for name, constraints in constraint_sets.items():
                expected = np.sqrt(np.sort(squares[allowed[name]])[:10])
                np.testing.assert_allclose(scan(constraints, query_vectors), expected, atol=1e-5)
        print("Every filter's ten nearest equal brute force's.")
        compare_latencies(
            "The filter and the scan",
            {
                f"{name} ({allowed[name].mean():.1%})": cycle_inputs(
                    scan, [(constraint_set, query_vectors) for query_vectors in all_query_vectors]
                )
                for name, constraint_set in constraint_sets.items()
            }
            | {
                "Faiss, 8 bits": cycle_inputs(
                    inexact.search, [(a[0].point[None], 10) for a in all_query_vectors]
                )
            },
        )


def benchmark_searches(directory: Path, files: list[bytes], views: list[Viewport]) -> None:
    partial_layouts = [
        Boxes(
            view.layout.width,
            view.layout.height,
            [(r[0], r[2:]) for r in view.layout.to_rows()[:3]],
        )
        for view in views
    ]
    with serve_library(directory) as served, Client(served.address) as client:
        workloads = {
            name: cycle_inputs(partial(client.search, **filters), [(file,) for file in files])
            for name, filters in FILTERS.items()
        }
        workloads["words alone"] = partial(client.search, words="w3 w40")
        workloads["completion"] = cycle_inputs(
            client.complete, [(boxes,) for boxes in partial_layouts]
        )
        for name, workload in workloads.items():
            started = time.perf_counter()
            workload()
            print(f"The first search, {name}: {time.perf_counter() - started:.2f} s")
        compare_latencies("A whole search through gRPC", workloads)
        print(f"The server's peak memory: {served.peak_bytes() / 1e9:.2f} GB")


def main(layouts: Path | None = None, library: Path | None = None) -> None:
    files, views = load_sample_files(layouts), load_sample_viewports(layouts)
    # The queries are screens that the library lacks.
    indexed, queries = views[:-QUERIES], views[-QUERIES:]
    with tempfile.TemporaryDirectory() as scratch:
        directory = library or Path(scratch, "library")
        if directory.exists():
            vectors = generate_perturbed_vectors(indexed, SCREENS)
        else:
            vectors = fill_library(directory, indexed, SCREENS)
        print("Opening it, in a new process each time: ", end="", flush=True)
        for _ in range(5):
            subprocess.run([sys.executable, "-c", _OPEN_SCRIPT, directory], check=True)
        Path(scratch, "query").write_bytes(files[-1])
        started = time.perf_counter()
        command = [*COMMAND, "search", Path(scratch, "query"), "--library", directory]
        subprocess.run(command, check=True, capture_output=True)
        print(f"\nThe command, from start to exit: {time.perf_counter() - started:.2f} s")
        benchmark_searches(directory, files[-QUERIES:], queries)
        benchmark_scans(directory, vectors, queries)


if __name__ == "__main__":
    typer.run(main)
