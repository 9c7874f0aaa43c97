"""The Milvus store, against Milvus Lite over gRPC."""

from contextlib import closing, suppress

import pytest

from screenlens import Client, InvalidInput, Unavailable, Unusable
from screenlens_services.indexer.search import engine
from screenlens_services.indexer.storage.milvus import (
    catalog_log,
    collections,
    metadata,
    state,
    viewports,
)
from screenlens_services.indexer.storage.milvus.store import MilvusStore
from tests.support import synthetic_library
from tests.support.crash_injection import run_crash_trials
from tests.support.listing_contract import add_files, add_texts, list_numbers, search_prefixes
from tests.support.milvus_lite import run_milvus_lite
from tests.support.processes import find_free_port, wait_until
from tests.support.store_contract import StoreContractSuite
from tests.support.synthetic_library import MODELS, build_screen, search_numbers


class TestMilvus(StoreContractSuite):
    pass


@pytest.fixture
def library(location):
    with closing(MilvusStore(location)) as opened:
        yield opened


def test_results_equal_those_of_sqlite(location, gallery, tmp_path):
    def collect_results(library):
        with Client(library=library) as client:
            for path in sorted(gallery.iterdir())[::2]:
                first = client.index(path, tags=path.stem[0])[0].id
            query = gallery / "places-1.png"
            boxes = client.detect(query)
            del boxes.elements[3:]
            return [
                *(client.ask(query, looks=looks) for looks in (None, 0, 1)),
                client.ask(query, 3, tags="p"),
                client.ask(like=first, k=4, without_kinds="drawer"),
                client.ask(kinds="button"),
                client.ask(describe="login form without a photo", count_matches=True),
                client.ask(query, 3, describe="settings with toggles", tags="s"),
                client.complete(boxes),
                client.get(first).elements,
            ]

    assert collect_results(location) == collect_results(tmp_path)


def test_kills_lose_no_acknowledged_screen(location):
    assert run_crash_trials(location, 12, max_lifetime_seconds=0.5).total() == 12


def test_listing_notices_changes_to_settled_rows(library, monkeypatch):
    monkeypatch.setattr(catalog_log, "SETTLING_SECONDS", 0)
    add_files(library, {1: "/a", 2: "/b", 3: "/c"})
    library.change_tags(["2", "3"], ["old"], [])
    assert list_numbers(library, tags=("old",)) == [2, 3]
    add_files(library, {4: "/a"})
    assert list_numbers(library, exclude_replaced=True) == [2, 3, 4]
    library.change_tags(["2"], [], ["old"])
    library.delete_screens(["3"])
    late_row = metadata.build_tag_row("4", "late", stamp=1)
    library._collections.upsert_rows(metadata.METADATA_COLLECTION, [late_row])
    assert list_numbers(library, any_tags=("old", "late")) == [4]


def test_prefix_search_upgrades_released_viewport_rows(library, location, monkeypatch):
    with monkeypatch.context() as released:
        released.setattr(viewports, "_add_prefix_weights", dict)
        released.setattr(viewports, "_HAS_PREFIXES_ATTRIBUTE", "style:mobile")
        add_texts(library, "Password", "Passport", "Other")
        assert search_prefixes(library, "pass") == []
    monkeypatch.setattr(viewports, "_UPGRADE_BATCH_SIZE", 2)
    with Client(library=location) as client:
        assert [hit.id for hit in client.search(words="pass", match_prefixes=True)] == ["2", "1"]


def test_description_scores_rows_with_the_rarest_phrases_first(library, monkeypatch):
    monkeypatch.setattr(engine, "_MIN_SCORED_ROWS", 3)
    monkeypatch.setattr(engine, "_SCORED_ROWS_PER_HIT", 1)
    add_texts(library, *["Zebra"] * 5, "Piano", "Piano|Zebra", *["Zebra"] * 5, "Other")
    result = synthetic_library.run_query(library, k=3, describe="zebra piano", count_matches=True)
    assert [hit.screen.id for hit in result.hits[:2]] == ["7", "6"]
    assert (len(result.hits), result.match_count) == (3, 12)
    assert search_numbers(library, 9, k=1, describe="zebra") == [9]


def test_orphaned_viewports_are_never_hits(library):
    library.add_screens(map(build_screen, [1, 2]), MODELS)
    library._collections.delete_rows(
        metadata.METADATA_COLLECTION, collections.build_in_filter("screen", ["1"])
    )
    with pytest.raises(Unavailable, match="changed"):
        search_numbers(library, 0)
    assert (
        search_numbers(library, 0),
        viewports.count_searchable(library._collections, MODELS),
    ) == ([2], 1)


def test_deleting_leaves_no_row_of_a_screen(library):
    library.add_screens([build_screen(1, image=bytes(200_000)), build_screen(2)], MODELS)
    library.change_tags(["1"], ["secret"], [])
    library.advance_reindex(
        synthetic_library.LATER_MODELS,
        synthetic_library.build_reindexed_screens("1", synthetic_library.LATER_MODELS),
    )
    library.delete_screens(["1"])
    for collection in (
        metadata.METADATA_COLLECTION,
        *map(metadata.get_viewports_name, (MODELS, synthetic_library.LATER_MODELS)),
    ):
        assert library._collections.count_rows(collection, 'screen == "1"') == 0


def test_large_results_are_paginated_and_ordered(library):
    library.create()
    rows = [metadata.build_row(f"{n * 7919 % 5003}", "test", stamp=n + 1) for n in range(5003)]
    library._collections.upsert_rows(metadata.METADATA_COLLECTION, rows)
    assert (
        len(
            {
                row["screen"]
                for row in library._collections.iter_rows(
                    metadata.METADATA_COLLECTION, 'kind == "test"', ["screen"]
                )
            }
        )
        == 5003
    )
    earliest = library._collections.query_by_stamp(
        metadata.METADATA_COLLECTION, 'kind == "test" and stamp > 9', [], 100
    )
    assert [row["stamp"] for row in earliest] == [*range(10, 110)]
    latest = library._collections.query_by_stamp(
        metadata.METADATA_COLLECTION, 'kind == "test"', [], 2, newest_first=True
    )
    assert [row["stamp"] for row in latest] == [5003, 5002]


def test_rows_read_per_copy_do_not_grow(library, monkeypatch):
    def count_rows(*arguments):
        rows = query(*arguments)
        row_counts[-1] += len(rows)
        return rows

    library.add_screens([build_screen(1)], MODELS)
    query, row_counts = library._collections.query_rows, []
    monkeypatch.setattr(library._collections, "query_rows", count_rows)
    for index in range(72):
        row_counts.append(0)
        assert library.recognise_file(
            synthetic_library.build_file("", 1).digest, f"/copies/{index}"
        )
    assert row_counts[-1] == row_counts[-2]


def test_later_format_is_refused(library):
    library.add_screens([build_screen(1)], MODELS)
    library._collections.upsert_rows(
        metadata.METADATA_COLLECTION,
        [metadata.build_row("", "format", state.FORMAT_VERSION + 1, "next")],
    )
    with pytest.raises(Unusable, match="upgrade Screenlens"):
        library.add_screens([build_screen(2)], MODELS)


def try_describe(library):
    with suppress(Unavailable):
        return library.describe()


def test_killed_milvus_is_unavailable_and_recovers_all_screens(tmp_path):
    port = find_free_port()
    with closing(MilvusStore(f"milvus://127.0.0.1:{port}")) as library:
        with run_milvus_lite(tmp_path, port):
            library.add_screens([build_screen(1)], MODELS)
        with pytest.raises(Unavailable, match=f"127.0.0.1:{port}"):
            library.describe()
        with run_milvus_lite(tmp_path, port):
            wait_until(lambda: try_describe(library), 30)
            library.add_screens([build_screen(2)], MODELS)
            assert search_numbers(library, 0) == [1, 2]


@pytest.mark.parametrize(
    "address",
    ["milvus://host", "milvus://me:secret@host:1/a", "milvus:/host:1", "milvus://host:1/a-b"],
)
def test_invalid_address_is_refused_without_being_echoed(address):
    with pytest.raises(InvalidInput, match="milvus://HOST:PORT/NAME") as error:
        Client(library=address)
    assert "secret" not in str(error.value)
