"""The library's indexes compared with brute force on synthetic screens, and their encodings."""

from contextlib import closing
from functools import partial

import numpy as np
import pytest

from screenlens_services.core.kinds import KINDS
from screenlens_services.core.layout import Layout
from screenlens_services.core.viewports import Viewport, ViewportFeatures
from screenlens_services.indexer.embedding import colour_histogram
from screenlens_services.indexer.embedding.embedder import Embedder, Embedding
from screenlens_services.indexer.embedding.query_vectors import find_nearest
from screenlens_services.indexer.search import element_similarity, ranking, spatial_index
from screenlens_services.indexer.search.index_entries import build_stored_viewport
from screenlens_services.indexer.storage import inverted_index, tokenizer
from screenlens_services.indexer.storage.records import (
    IndexedFile,
    ModelFingerprints,
    NewScreen,
    StoredTextLine,
)
from screenlens_services.indexer.storage.sqlite.store import SqliteStore
from screenlens_services.runtime.model_files import find_model

MODELS = ModelFingerprints("detector", "embedder")


def build_random_viewport(rng, count=12):
    corners = rng.integers(0, 200, (count, 2))
    boxes = np.hstack([corners, corners + rng.integers(4, 56, (count, 2))])
    kinds = tuple(rng.choice(["text", "heading", "button", "qr_code"], count).tolist())
    layout = Layout(255, 255, kinds, np.ones(count, np.float32), boxes.astype(np.float32))
    thumbnail = np.full((64, 64, 3), rng.integers(256, size=3), np.uint8)
    return Viewport(layout, "mobile", ViewportFeatures(thumbnail=thumbnail))


def build_screen(number, viewport, embedding=Embedding(np.float32([1]), 1)):  # noqa: B008
    file = IndexedFile(f"/{number}", b"%d" % number)
    return NewScreen(
        str(number), file, b"", b"", viewport.layout, [build_stored_viewport(viewport, embedding)]
    )


@pytest.fixture
def library(tmp_path):
    with closing(SqliteStore(tmp_path)) as opened:
        yield opened


def test_inverted_indexes_reflect_every_change(library, monkeypatch):
    monkeypatch.setattr(inverted_index, "_MAX_PARTIAL_CHUNKS", 2)
    rng, tags, words = np.random.default_rng(0), {}, {}
    for number in range(60):
        library.add_screens([build_screen(number, build_random_viewport(rng, 0))], MODELS)
        tags[number], words[number] = set(), set(rng.choice([*"abc"], number % 3))
        library.record_texts([(str(number), [], dict.fromkeys(words[number], 1))])
        other, (add, remove) = rng.choice(list(tags)), rng.choice([*"abc"], 2, False)
        library.change_tags([str(other)], [add], [remove])
        tags[other] = tags[other] - {remove} | {add}
        if number % 7 == 6:
            library.delete_screens([str(other)])
            del tags[other], words[other]
        with library.open_snapshot(MODELS) as snapshot:
            for field, terms_by_screen in [("tags", tags), ("words", words)]:
                rows = np.flatnonzero(
                    snapshot.is_live & (snapshot.get_term_weights(field, "a") > 0)
                )
                assert rows.tolist() == [
                    key for key in terms_by_screen if "a" in terms_by_screen[key]
                ]


@pytest.mark.slow
def test_spatial_index_equals_brute_force(library):
    rng = np.random.default_rng(1)
    viewports = [build_random_viewport(rng, number % 30) for number in range(300)]
    library.add_screens(
        [build_screen(number, viewport) for number, viewport in enumerate(viewports)], MODELS
    )
    for _ in range(12):
        query = build_random_viewport(rng, 3).layout
        best_similarities = np.array(
            [
                (
                    element_similarity.compute_box_similarity(
                        query.normalise_boxes(), viewport.layout.normalise_boxes()
                    )
                    * element_similarity.compute_kind_similarity(query.kinds, viewport.layout.kinds)
                ).max(axis=1, initial=0)
                for viewport in viewports
            ]
        )
        is_unambiguous = (np.abs(best_similarities - element_similarity.MIN_SIMILARITY) > 1e-4).all(
            axis=1
        )
        with library.open_snapshot(MODELS) as snapshot:
            match_counts = np.ceil(
                3 * (1 - spatial_index.compute_distances(snapshot, query)) - 1e-6
            )
        assert match_counts.any()
        assert (
            match_counts[is_unambiguous].tolist()
            == (best_similarities >= element_similarity.MIN_SIMILARITY)
            .sum(axis=1)[is_unambiguous]
            .tolist()
        )


@pytest.mark.slow
@pytest.mark.parametrize("appearance_weight", [None, 0, 0.6, 1])
def test_weighted_filtered_search_equals_brute_force(library, appearance_weight):
    rng, embedder = np.random.default_rng(2), Embedder(find_model("embedder"))
    viewports = [build_random_viewport(rng) for _ in range(200)]
    embeddings = [
        embedder.embed(viewport, "")._replace(high_fidelity_probability=1) for viewport in viewports
    ]
    library.add_screens(map(build_screen, range(200), viewports, embeddings), MODELS)
    vectors, allowed = (
        np.array([embedding.vector for embedding in embeddings]),
        rng.random(200) < 0.5,
    )
    for query in embeddings[:8]:
        query_vectors = embedder.build_query_vectors(query, "mobile", appearance_weight)
        squared_distances = np.min(
            [
                (vectors - query_vector.point) ** 2 @ query_vector.weights
                + query_vector.distance_offset
                for query_vector in query_vectors
            ],
            0,
        )
        with library.open_snapshot(MODELS) as snapshot:
            rows, distances = find_nearest(snapshot.index, query_vectors, 10, allowed)
        assert allowed[rows].all()
        assert distances**2 == pytest.approx(np.sort(squared_distances[allowed])[:10], abs=1e-5)


@pytest.mark.slow
def test_duplicates_beyond_one_batch_are_grouped_into_one_hit(library):
    rng = np.random.default_rng(3)
    copied, others = (
        build_random_viewport(rng, 0),
        [build_random_viewport(rng, 0) for _ in range(3)],
    )
    library.add_screens(map(build_screen, range(1503), others + [copied] * 1500), MODELS)
    with library.open_snapshot(MODELS) as snapshot:
        rank = ranking.create_distance_ranker(np.zeros(1503, np.float32))
        select_screens = partial(
            ranking.select_top_screens,
            snapshot,
            rank,
            group_duplicates=True,
            check_deadline=lambda: None,
        )
        assert [
            len(ranked.duplicates) for ranked in select_screens(snapshot.is_live.copy(), 3)
        ] == [
            1499,
            0,
            0,
        ]


def test_stored_kind_ids_are_stable():
    assert (KINDS.index("text"), KINDS.index("divider"), KINDS.index("popup")) == (0, 22, 32)
    assert spatial_index.pack_entries(
        Layout.from_rows(255, 255, [("popup", 1, 1, 2, 3, 16)])
    ).hex() == ("0102031000000104")


@pytest.mark.parametrize(
    ("screen_text", "query_text", "is_match"),
    [
        ("Créer un compte", "CREER", True),
        ("Don\u2019t have an account?", "dont accounts", True),
        ("E-mail address", "email", True),
        ("E-mail address", "e-mail", True),
        ("\uff2c\uff4f\uff47 in", "log", True),
        ("Email", "e-mail", True),
        ("Log in now", "login", True),
        ("Łódź KAYIT", "lodz kay\u0131t", True),
        ("Straße", "strasse", True),
        ("请输入密码OK", "密码 ok", True),
        ("请输入密码", "码", True),
        ("请输入密码", "码密", False),
        ("Password", "pass", False),
    ],
)
def test_query_matches_spelling_variants(screen_text, query_text, is_match):
    assert (
        set(tokenizer.tokenize_query(query_text)) <= tokenizer.tokenize_document(screen_text)
    ) == is_match


def test_title_outweighs_small_text():
    title, small = (
        StoredTextLine("Cart", ("heading", 1, 0, 0, 1, 0.04)),
        ("text", 1, 0, 0.5, 1, 0.52),
    )
    weights = tokenizer.compute_word_weights(
        [title, StoredTextLine("fees apply here", small), StoredTextLine("tax", small)]
    )
    assert 255 >= weights["cart"] > weights["tax"] > weights["fee"] > 0


@pytest.mark.parametrize(
    ("colour", "name"),
    [
        *[("#1a73e8", "blue"), ("1A73E8", "blue"), ("navy", "blue"), (" Gray", "grey")],
        *[("#800080", "purple"), ("light blue", "blue"), ("#ff69b4", "pink")],
        *[("#d32f2f", "red"), ("#e91e63", "pink"), ("#009688", "teal"), ("#795548", "brown")],
        *[("rgb(255, 152, 0)", "orange"), ("#fafafa", "white"), ("#121212", "black")],
    ],
)
def test_colour_and_thumbnail_of_it_get_the_same_name(colour, name):
    assert colour_histogram.resolve_colour_name(colour) == name
    if colour.startswith("#"):
        thumbnail = np.full((64, 64, 3), tuple(bytes.fromhex(colour[1:])), np.uint8)
        assert colour_histogram.list_colour_names(thumbnail) == [name]
