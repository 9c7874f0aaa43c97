"""Build large synthetic libraries and serve them, for benchmarks."""

import re
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.baselines.kernels import Floats
from screenlens_services.core.layout import Layout
from screenlens_services.core.viewports import Viewport
from screenlens_services.indexer.embedding.embedder import Embedder
from screenlens_services.indexer.search.index_entries import build_stored_viewport
from screenlens_services.indexer.storage.records import IndexedFile, ModelFingerprints, NewScreen
from screenlens_services.indexer.storage.sqlite.store import SqliteStore
from screenlens_services.runtime.model_files import find_model
from screenlens_services.runtime.network import Network
from screenlens_services.runtime.spec import ModelSpec
from tests.support.processes import find_free_port, run_server

COMMAND = [sys.executable, "-m", "screenlens"]
_BATCH_SIZE = 50_000
_WORDS_PER_SCREEN = 40


def generate_perturbed_vectors(views: list[Viewport], count: int) -> Floats:
    """Return `count` vectors: the embeddings of `views`, cycled, plus noise of 1/4 their std."""
    file, rng = find_model("embedder"), np.random.default_rng(0)
    embedder, detector = Embedder(file), find_model("detector").fingerprint
    embeddings = np.stack([embedder.embed(view, detector).vector for view in views])
    vectors = rng.standard_normal((count, embeddings.shape[1]), np.float32)
    vectors *= embeddings.std(axis=0) / 4
    vectors += embeddings[np.arange(count) % len(embeddings)]
    settings = Network(file, ModelSpec("embedder")).settings
    parts = np.split(vectors, np.cumsum(settings["parts"])[:-1], axis=1)
    for part, weight in zip(parts, settings["shares"], strict=True):
        part *= weight**0.5 / np.linalg.norm(part, axis=1, keepdims=True)
    return vectors


def fill_library(
    directory: Path, views: list[Viewport], count: int, thumbnails: Sequence[bytes] = (b"",)
) -> Floats:
    """Write `count` screens to a SQLite library in `directory`, and return their vectors.

    A screen's ID is its row index. Its elements and filter attributes come from `views`. It has no
    image, so duplicate folding never applies. Its words ("w1", "w2", ...) follow Zipf's law.
    """
    embedder, detector = Embedder(find_model("embedder")), find_model("detector").fingerprint
    stored = [build_stored_viewport(view, embedder.embed(view, detector)) for view in views]
    vectors, blank = generate_perturbed_vectors(views, count), Layout.from_rows(360, 640, [])
    ranks = np.random.default_rng(0).zipf(1.15, (997, _WORDS_PER_SCREEN)) % 4000
    texts = [{f"w{rank}": 1 + rank % 255 for rank in word_ranks} for word_ranks in ranks.tolist()]

    def build_screen(row: int) -> NewScreen:
        view = stored[row % len(stored)]._replace(vector=vectors[row].tobytes(), glance=b"")
        file = IndexedFile(f"/shots/{row}.png", b"%d" % row)
        return NewScreen(f"{row:032}", file, b"", thumbnails[row % len(thumbnails)], blank, [view])

    with closing(SqliteStore(directory)) as library:
        for first in range(0, count, _BATCH_SIZE):
            rows = range(first, min(first + _BATCH_SIZE, count))
            library.add_screens(
                map(build_screen, rows), ModelFingerprints(detector, embedder.fingerprint)
            )
            library.record_texts([(f"{row:032}", [], texts[row % len(texts)]) for row in rows])
    return vectors


class RunningServer(NamedTuple):
    """The gRPC address, HTTP URL and process ID of a server."""

    address: str
    url: str
    process: int

    def peak_bytes(self) -> int:
        """Return the server's peak resident memory in bytes. Requires Linux."""
        status = Path(f"/proc/{self.process}/status").read_text()
        return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) * 1024


@contextmanager
def serve_library(library: Path) -> Iterator[RunningServer]:
    """Serve `library` over gRPC and HTTP in a subprocess."""
    options = "--port", 0, "--http-port", (port := find_free_port()), "--library", library
    with (
        tempfile.TemporaryDirectory() as logs,
        run_server(Path(logs, "log"), *options) as (process, address),
    ):
        yield RunningServer(address(), f"http://127.0.0.1:{port}", process.pid)
