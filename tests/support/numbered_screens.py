"""Minimal screens for tests of the SQLite store. A screen's vector is its number."""

import multiprocessing

import numpy as np

from screenlens_services.core.layout import Layout
from screenlens_services.indexer.storage.records import (
    IndexedFile,
    ModelFingerprints,
    NewScreen,
    StoredViewport,
)

MODELS = ModelFingerprints("detector", "embedder")
SPAWN_CONTEXT = multiprocessing.get_context("spawn")


def build_marked_viewports(vector, marker=""):
    """Return one stored viewport with `vector`, and `marker` in each of its other fields."""
    entries = marker.encode() * 2
    return [
        StoredViewport(
            vector.tobytes(), entries, entries, marker, 1, marker, marker, marker.encode()
        )
    ]


def build_numbered_screen(number):
    """Return a screen whose id and one-dimensional vector are `number`."""
    layout, file = Layout.from_rows(9, 9, []), IndexedFile(f"/{number}", b"%d" % number)
    return NewScreen(
        str(number), file, b"", b"", layout, build_marked_viewports(np.float32([number]))
    )


def search_near(library, number, k, models):
    """Return the `k` screens nearest to the vector [number], each with its distance."""
    with library.open_snapshot(models) as snapshot:
        distances, rows = snapshot.index.search(np.float32([[number]]), k)
        screens = map(snapshot.get_screen, snapshot.keys[rows[0]].tolist())
        return list(zip(screens, distances[0].tolist(), strict=True))
