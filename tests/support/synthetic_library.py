"""Synthetic screens with known vectors and no real image, and helpers that search them."""

import hashlib
from functools import cache

import numpy as np

from screenlens_services.core.layout import Layout
from screenlens_services.core.viewports import Viewport, ViewportFeatures
from screenlens_services.indexer.embedding.embedder import Embedding
from screenlens_services.indexer.embedding.query_vectors import QueryVector
from screenlens_services.indexer.embedding.word_vectors import WordVectors
from screenlens_services.indexer.search import engine
from screenlens_services.indexer.search.constraints import SearchConstraints
from screenlens_services.indexer.search.description.parser import DescriptionParser
from screenlens_services.indexer.search.index_entries import build_stored_viewport
from screenlens_services.indexer.storage.records import (
    IndexedFile,
    ModelFingerprints,
    NewScreen,
    ReindexedScreen,
)
from screenlens_services.runtime.model_files import find_model

MODELS, LATER_MODELS = (
    ModelFingerprints("detector", "embedder"),
    ModelFingerprints("later", "embedder"),
)


def build_vector(number, models=MODELS):
    """Return a point on the unit circle. Models other than `MODELS` rotate it by one radian."""
    angle = number / 1000 + (models != MODELS)
    return np.float32([np.cos(angle), np.sin(angle), 0, 0])


def build_viewport(number):
    """Return a random viewport, seeded by `number`. Its tone is dark if `number` is even."""
    rng = np.random.default_rng(number)
    corners = rng.integers(0, 200, (6, 2))
    boxes = np.hstack([corners, corners + rng.integers(4, 56, (6, 2))]).astype(np.float32)
    kinds = ("text", "text", "icon", "image", "button", "qr_code" if number % 3 else "slider")
    thumbnail = np.kron(rng.integers(128, size=(4, 4, 3)) + number % 2 * 128, np.ones((16, 16, 1)))
    layout = Layout(255, 255, kinds, np.ones(6, np.float32), boxes)
    return Viewport(layout, "mobile", ViewportFeatures(thumbnail=thumbnail.astype(np.uint8)))


def build_serialized_viewport(number, models=MODELS):
    return build_stored_viewport(build_viewport(number), Embedding(build_vector(number, models), 1))


def build_file(source, content, page=0, pages=0):
    """Return the record of a file at `source`, whose digest is that of `str(content)`."""
    return IndexedFile(source, hashlib.sha256(str(content).encode()).digest(), page, pages)


def build_screen(number, file=None, models=MODELS, *, image=b"", viewports=None):
    file = file or build_file(f"/{number}", number)
    viewports = viewports or [build_serialized_viewport(number, models)]
    return NewScreen(
        str(number),
        file,
        image or b"%d" % number,
        b"small",
        build_viewport(number).layout,
        viewports,
    )


def build_reindexed_screens(ids, models):
    return [
        ReindexedScreen(
            screen_id,
            build_viewport(int(screen_id)).layout,
            [build_serialized_viewport(int(screen_id), models)],
        )
        for screen_id in ids
    ]


def run_reindex(library, models):
    """Reindex `library` with `models` until it has finished."""
    status = library.advance_reindex(models, [])
    while status.next_ids:
        status = library.advance_reindex(models, build_reindexed_screens(status.next_ids, models))


class UnweightedEmbedder:
    def build_query_vectors(self, query, style, appearance_weight):
        return [QueryVector.from_vector(query.vector)]


@cache
def load_description_parser():
    return DescriptionParser(WordVectors(find_model("word-vectors")))


def run_query(
    library,
    near=None,
    k=999,
    models=MODELS,
    like="",
    partial=False,
    count_matches=False,
    describe="",
    **constraints,
):
    """Return the `SearchResult` of a query. `near` is the number of the query's screen."""
    viewport_and_embedding = (
        (None, None)
        if near is None
        else (build_viewport(near), Embedding(build_vector(near, models), 1))
    )
    query = engine.SearchQuery(
        k,
        SearchConstraints(**constraints),
        *viewport_and_embedding,
        like,
        None,
        partial,
        count_matches=count_matches,
        description=load_description_parser().parse(describe) if describe else (),
    )
    with library.open_snapshot(models) as snapshot:
        return engine.run_search(snapshot, query, UnweightedEmbedder, lambda: None)


def search_numbers(library, *query, **options):
    """Return the screen number of each hit of `run_query`."""
    return [int(hit.screen.id) for hit in run_query(library, *query, **options).hits]
