"""The contract tests of `Store`. A test module subclasses the suite, and provides `location`."""

import json
import os
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace

import pytest

from screenlens import Client, InvalidInput, NotFound, Unusable
from screenlens_services.core.layout import Layout
from screenlens_services.core.viewports import Viewport
from screenlens_services.indexer.embedding.embedder import Embedding
from screenlens_services.indexer.search import duplicates
from screenlens_services.indexer.search.constraints import SearchConstraints
from screenlens_services.indexer.search.engine import SearchQuery, run_search
from screenlens_services.indexer.search.index_entries import build_stored_viewport
from screenlens_services.indexer.storage import tokenizer
from screenlens_services.indexer.storage.factory import open_library
from screenlens_services.indexer.storage.records import (
    TEXT_VERSION,
    ImportedHistory,
    ScreenText,
    StoredTextLine,
)
from screenlens_services.runtime.device import CPU
from tests.support.description_contract import DescriptionSuite
from tests.support.file_identity_contract import FileIdentitySuite
from tests.support.listing_contract import ListingSuite
from tests.support.synthetic_library import (
    LATER_MODELS,
    MODELS,
    UnweightedEmbedder,
    build_file,
    build_reindexed_screens,
    build_screen,
    build_serialized_viewport,
    build_vector,
    run_query,
    run_reindex,
    search_numbers,
)

SPECIAL_CHARACTERS = 'a "b\\" or 1 == 1 \' %s\n\u00e9\U0001f600'


def build_ocr_result(*texts):
    lines = [
        StoredTextLine(text, ("text", 1, 0, index / 9, 0.5, (index + 1) / 9))
        for index, text in enumerate(texts)
    ]
    return lines, tokenizer.compute_word_weights(lines)


def add_and_get_outcomes(library, *screens):
    return [indexed.outcome for indexed in library.add_screens(screens, MODELS)]


class StoreContractSuite(DescriptionSuite, FileIdentitySuite, ListingSuite):
    @pytest.fixture
    def replica(self, location):
        with ExitStack() as stack:
            yield lambda: stack.enter_context(closing(open_library(location, CPU)))

    @pytest.fixture
    def library(self, replica):
        return replica()

    def test_reads_do_not_create_a_library(self, library):
        assert library.recognise_file(bytes(32), "/1") == {}
        with pytest.raises(NotFound, match="there is no library"):
            library.describe()
        library.create()
        assert (library.describe()[1:], search_numbers(library, 1), library.list_screens(0, 9)) == (
            (0, None, 0),
            [],
            [],
        )

    def test_acknowledged_write_is_visible_to_another_replica(self, library, replica):
        other = replica()
        for number in (5, 1, 9):
            library.add_screens([build_screen(number)], MODELS)
            assert search_numbers(other, number, 1) == [number]
        library.delete_screens(["5"])
        assert search_numbers(other, 4) == [1, 9]
        assert other.describe()[1:] == (2, (MODELS, True), 2)

    def test_screen_contents_round_trip(self, library):
        image = os.urandom(3_000_000)
        library.add_screens(
            [build_screen(1, build_file(SPECIAL_CHARACTERS, 1), image=image)], MODELS
        )
        library.change_tags(["1"], [SPECIAL_CHARACTERS, "Second"], [])
        library.record_texts([("1", *build_ocr_result(SPECIAL_CHARACTERS))])
        contents = library.get_contents("1", include_image=True)
        assert (contents.image, contents.thumbnail, contents.text_version is not None) == (
            image,
            b"small",
            True,
        )
        assert (contents.screen.source, contents.screen.tags, contents.lines[0].text) == (
            SPECIAL_CHARACTERS,
            [SPECIAL_CHARACTERS, "Second"],
            SPECIAL_CHARACTERS,
        )
        assert (contents.layout.to_rows(), contents.files) == (
            build_screen(1).layout.to_rows(),
            [(build_file(SPECIAL_CHARACTERS, 1), True)],
        )
        assert library.get_contents("1", include_image=False).image == b""
        assert search_numbers(library, tags=(SPECIAL_CHARACTERS,)) == [1]

    @pytest.mark.parametrize("unknown_id", ["2", "", SPECIAL_CHARACTERS])
    def test_unknown_id_changes_nothing(self, library, unknown_id):
        library.add_screens([build_screen(1)], MODELS)
        for change in (
            lambda: library.delete_screens(["1", unknown_id]),
            lambda: library.change_tags(["1", unknown_id], ["new"], []),
            lambda: library.get_contents(unknown_id, include_image=False),
            lambda: search_numbers(library, like=unknown_id or "3"),
        ):
            with pytest.raises(NotFound, match="no screen with the id"):
                change()
        assert [(record.id, record.tags) for record in library.list_screens(0, 9)] == [("1", [])]

    def test_changed_file_replaces_its_screen_unless_another_references_it(self, library):
        first = build_screen(1, build_file("/a", 1))
        assert add_and_get_outcomes(
            library, first, first, build_screen(1, build_file("/copy", 1))
        ) == [
            "added",
            "known",
            "known",
        ]
        library.change_tags(["1"], ["kept"], [])
        assert add_and_get_outcomes(library, build_screen(2, build_file("/a", 2))) == ["replaced"]
        assert search_numbers(library, 0, tags=("kept",)) == [1, 2]
        assert add_and_get_outcomes(library, build_screen(3000, build_file("/copy", 3))) == [
            "replaced"
        ]
        listing = [
            (record.id, record.source, record.replaced, record.tags)
            for record in library.list_screens(0, 9)
        ]
        assert listing == [
            ("1", "/copy", True, ["kept"]),
            ("2", "/a", False, ["kept"]),
            ("3000", "/copy", False, ["kept"]),
        ]
        assert search_numbers(library, 0) == [2, 3000]
        assert library.recognise_file(first.file.digest, "/a") == {}
        assert (add_and_get_outcomes(library, first), search_numbers(library, 0)) == (
            ["replaced"],
            [1, 3000],
        )

    def test_pdf_pages_are_recognised_together_and_removed_when_the_file_shrinks(self, library):
        pages = [build_screen(n, build_file("/a.pdf", "long", n, 3)) for n in (1, 2, 3)]
        library.add_screens(pages[:2], MODELS)
        assert library.recognise_file(pages[0].file.digest, "/a.pdf") == {}
        library.add_screens(pages[2:], MODELS)
        results = library.recognise_file(pages[0].file.digest, "/a.pdf")
        assert [*results.items()] == [(page.file, (page.id, "known")) for page in pages]
        library.add_screens([build_screen(4, build_file("/a.pdf", "short", 1, 2))], MODELS)
        assert search_numbers(library, 0) == [2, 4]
        library.add_screens([build_screen(7)], MODELS)
        assert library.recognise_file(build_file("", 7).digest, "/b") == {
            build_file("/b", 7): ("7", "known")
        }
        assert library.get_contents("7", include_image=False).screen.locations == [
            ("/7", 0),
            ("/b", 0),
        ]

    def test_search_supports_every_query_type_and_constraint(self, library):
        library.add_screens(map(build_screen, range(0, 120, 10)), MODELS)
        library.add_screens(
            [
                build_screen(
                    501,
                    viewports=[
                        build_serialized_viewport(501),
                        build_serialized_viewport(71),
                        build_serialized_viewport(73),
                    ],
                )
            ],
            MODELS,
        )
        library.change_tags(["10", "20", "30"], ["Blue", "old"], [])
        library.change_tags(["20"], ["BLUE"], ["OLD"])
        assert (
            library.record_texts(
                [
                    ("30", *build_ocr_result("Sign in")),
                    ("40", *build_ocr_result("Or sign up now", "x")),
                ]
            )[0]
            == 11
        )
        assert search_numbers(library, 72, 3) == [501, 70, 80]
        assert search_numbers(library, like="110", k=2) == [100, 90]
        assert search_numbers(library, 0, tags=("blue", "old")) == [10, 30]
        assert search_numbers(library, 0, 3, kinds=("slider",)) == [0, 30, 60]
        assert search_numbers(library, 0, 3, without_kinds=("slider",)) == [10, 20, 40]
        assert search_numbers(library, 0, tags=("none",)) == []
        assert search_numbers(library, k=3, tone="dark") == [110, 100, 90]
        assert search_numbers(library, tone="light") == [501]
        assert search_numbers(library, 50, 1, partial=True) == [50]
        hits, _, pending_ocr_count, _ = run_query(library, words="sign")
        assert ([hit.matched_lines[0].text for hit in hits], pending_ocr_count) == (
            ["Sign in", "Or sign up now"],
            11,
        )
        with pytest.raises(InvalidInput, match="not a kind that the library has"):
            search_numbers(library, 0, kinds=("qr-code",))

    def test_coarse_kind_matches_its_fine_kinds(self, library):
        def build_single_element_viewport(kind):
            return Viewport(Layout.from_rows(99, 99, [(kind, 1, 20, 40, 80, 60)]), "mobile")

        embedding = Embedding(build_vector(0), 1)
        for number, kind in enumerate(("button", "chip", "menu_item", "map", "image")):
            viewport = build_stored_viewport(build_single_element_viewport(kind), embedding)
            library.add_screens([build_screen(number, viewports=[viewport])], MODELS)
        with pytest.raises(InvalidInput, match="'tab' is not a kind that the library has"):
            search_numbers(library, kinds=("tab",))
        for kind, expected in {"button": {0, 1, 2}, "chip": {1}, "image": {3, 4}}.items():
            assert set(search_numbers(library, kinds=(kind,))) == expected
            assert set(search_numbers(library, without_kinds=(kind,))) == {*range(5)} - expected
            viewport = build_single_element_viewport(kind)
            query = SearchQuery(9, SearchConstraints(), viewport, embedding, "", None, True)
            with library.open_snapshot(MODELS) as snapshot:
                hits = run_search(snapshot, query, UnweightedEmbedder, lambda: None).hits
            assert {int(hit.screen.id) for hit in hits if hit.distance < 0.01} == expected

    def test_duplicates_are_grouped_and_paired(self, library):
        copies = [build_screen(n, viewports=[build_serialized_viewport(1)]) for n in range(1, 12)]
        library.add_screens([*copies, build_screen(40)], MODELS)
        first, second = run_query(library, 1, 2).hits
        assert (len(first.duplicates), second.screen.id) == (10, "40")
        with library.open_snapshot(MODELS) as snapshot:
            rows, next_cursor = snapshot.list_top_rows(0, 11)
            pairs = duplicates.find_duplicate_pairs(snapshot, rows)
            paired = {snapshot.get_screen(key).id for pair in pairs for key in pair}
            (last,), end = snapshot.list_top_rows(next_cursor, 11)
            assert (snapshot.get_screen(snapshot.keys[last].item()).id, end) == ("40", 0)
        assert paired == {copy.id for copy in copies}

    def test_screens_and_ocr_queue_are_listed_oldest_first(self, library):
        library.add_screens(map(build_screen, [7, 3, 9, 1]), MODELS)
        page = library.list_screens(0, 3)
        assert [record.id for record in page + library.list_screens(page[-1].key, 3)] == [*"7391"]
        page = library.list_screens(0, 3, newest_first=True)
        assert [record.id for record in page + library.list_screens(page[-1].key, 3, True)] == [
            *"1937"
        ]
        assert library.record_texts([("3", [], {}), ("8", [], {})]) == (3, [*"791"])

    def test_vectors_of_other_models_never_mix(self, library, replica):
        library.add_screens([build_screen(1)], MODELS)
        other = replica()
        for use in (
            lambda: other.add_screens([build_screen(2)], LATER_MODELS),
            lambda: search_numbers(other, 1, models=LATER_MODELS),
        ):
            with pytest.raises(Unusable, match="other models"):
                use()
        library.delete_screens(["1"])
        other.add_screens([build_screen(2, models=LATER_MODELS)], LATER_MODELS)
        assert search_numbers(library, 2, models=LATER_MODELS) == [2]

    def test_reindex_includes_concurrent_changes(self, library, replica):
        library.add_screens(map(build_screen, [1, 2, 3]), MODELS)
        other = replica()
        assert other.advance_reindex(LATER_MODELS, build_reindexed_screens("12", LATER_MODELS)) == (
            2,
            3,
            ["3"],
        )
        library.change_tags(["1"], ["late"], [])
        library.delete_screens(["2"])
        library.add_screens([build_screen(4)], MODELS)
        assert search_numbers(library, 0) == [1, 3, 4]
        run_reindex(other, LATER_MODELS)
        hits = run_query(library, 3, models=LATER_MODELS).hits
        assert [(hit.screen.id, round(hit.distance * 1000)) for hit in hits] == [
            ("3", 0),
            ("4", 1),
            ("1", 2),
        ]
        assert search_numbers(library, 0, models=LATER_MODELS, tags=("late",)) == [1]
        with pytest.raises(Unusable, match="other models"):
            search_numbers(library, 0)
        run_reindex(library, MODELS)
        assert search_numbers(other, 0) == [1, 3, 4]

    def test_concurrent_writers_lose_nothing_and_each_path_has_one_screen(self, library, replica):
        library.add_screens([build_screen(0)], MODELS)

        def write_screens(number):
            store = replica()
            store.add_screens(
                [
                    build_screen(number),
                    build_screen(50),
                    build_screen(100 + number, build_file("/shared", number)),
                ],
                MODELS,
            )
            store.change_tags(["0"], [f"tag {number}"], [])

        with ThreadPoolExecutor(4) as executor:
            list(executor.map(write_screens, range(1, 5)))
        *unshared_numbers, winner = search_numbers(library, 0)
        assert unshared_numbers == [0, 1, 2, 3, 4, 50]
        assert [
            int(record.id)
            for record in library.list_screens(0, 99)
            if record.source == "/shared" and not record.replaced
        ] == [winner]
        assert search_numbers(
            library, 0, tags=tuple(f"tag {number}" for number in range(1, 5))
        ) == [0]

    def test_restored_screen_displaces_no_other_screen(self, library):
        library.add_screens([build_screen(1, build_file("/a", 1))], MODELS)
        history = ImportedHistory(
            1e9, [(build_file("/a", 2), True)], ["old"], ScreenText(*build_ocr_result("Hello"))
        )
        assert [
            library.restore_screen(build_screen(2), history, MODELS).outcome for _ in range(2)
        ] == [
            "added",
            "known",
        ]
        contents = library.get_contents("2", include_image=False)
        assert (contents.screen.added, contents.screen.replaced, contents.screen.tags) == (
            1e9,
            True,
            ["old"],
        )
        assert (search_numbers(library, 0), library.describe().pending_ocr_count) == ([1], 1)
        library.restore_screen(
            build_screen(2), history._replace(files=[(build_file("/b", 2), True)]), MODELS
        )
        assert search_numbers(library, 0, words="hello") == [2]

    def test_screen_added_with_text_is_not_queued_for_ocr(self, library):
        library.add_screens([build_screen(1)], MODELS)
        text = ScreenText(*build_ocr_result("Hello"))
        library.add_screens([replace(build_screen(n), text=text) for n in (1, 2)], MODELS)
        assert library.record_texts([]) == library.list_outdated_texts() == (0, [])
        assert search_numbers(library, 0, words="hello") == [1, 2]

    def test_outdated_text_is_searchable_until_it_is_replaced(self, library, replica):
        old_text = ScreenText(*build_ocr_result("garbled shared"), version=0)
        for number in (1, 2):
            history = ImportedHistory(1e9, [(build_file(f"/{number}", number), True)], [], old_text)
            library.restore_screen(build_screen(number), history, MODELS)
        other = replica()
        assert search_numbers(other, 0, words="garbled") == [1, 2]
        assert run_query(other, words="garbled").pending_ocr_count == 0
        count, ids = library.list_outdated_texts()
        assert (count, sorted(ids)) == (2, ["1", "2"])

        for text in ("correct shared", "ignored"):
            library.record_texts([("1", *build_ocr_result(text))])
        for store in (other, replica()):
            assert [
                search_numbers(store, 0, words=word) for word in ("garbled", "correct", "shared")
            ] == [[2], [1], [1, 2]]
        contents = other.get_contents("1", include_image=False)
        assert (contents.lines[0].text, contents.text_version) == ("correct shared", TEXT_VERSION)
        assert other.list_outdated_texts() == (1, ["2"])
        library.delete_screens(["2"])
        assert other.list_outdated_texts() == (0, [])

    @pytest.mark.slow
    def test_export_round_trips(self, location, gallery, tmp_path):
        def read_state(client):
            hits = [
                (hit.id, round(hit.distance, 4)) for hit in client.search(gallery / "menu-1.png")
            ]
            return client.screens(), hits, [hit.id for hit in client.search(words="password")]

        with Client(library=tmp_path / "first") as client:
            for name in ("menu-0", "sign-in-0"):
                (tmp_path / "changing.png").write_bytes((gallery / f"{name}.png").read_bytes())
                client.index(tmp_path / "changing.png", tags=name)
            client.index((gallery / "photos-0.png").read_bytes())
            before = read_state(client)
            assert client.export_library(tmp_path / "out.zip") == 3
        with Client(library=location) as client:
            assert [item.outcome for item in client.import_library(tmp_path / "out.zip")] == [
                "added"
            ] * 3
            assert client.describe().unread == client.describe().outdated_texts == 0
            assert read_state(client) == before
            assert before[2]
            assert [item.replaced for item in before[0]] == [True, False, False]
            client.export_library(tmp_path / "back.zip")
        with (
            zipfile.ZipFile(tmp_path / "out.zip") as first_archive,
            zipfile.ZipFile(tmp_path / "back.zip") as second_archive,
        ):
            assert {name: second_archive.read(name) for name in second_archive.namelist()} == {
                name: first_archive.read(name) for name in first_archive.namelist()
            }
            assert json.loads(first_archive.read("screenlens-library.json")) == {
                "format": 1,
                "screens": 3,
            }
