"""The contract tests of search by description, for every `Store`."""

from dataclasses import replace

from screenlens_services.indexer.storage.records import StoredTextLine
from screenlens_services.indexer.storage.tokenizer import compute_word_weights
from tests.support.listing_contract import add_texts, build_text
from tests.support.synthetic_library import (
    LATER_MODELS,
    MODELS,
    build_file,
    build_screen,
    build_serialized_viewport,
    run_query,
    run_reindex,
    search_numbers,
)


class DescriptionSuite:
    def test_description_matches_by_meaning_and_in_every_script(self, library):
        add_texts(
            library,
            "Airline departures",
            "Gym exercises",
            "Password|Remember me",
            "Настройки|账户设置|הגדרות|비밀번호|Zxqv",
        )
        expected = {
            "a page for flights": [1],
            "WORKOUT": [2],
            "sign-in": [3],
            **{text: [4] for text in ["экран настройки", "我的设置", "הגדרות", "비밀번호", "zxqv"]},
            "volcano": [],
        }
        assert {text: search_numbers(library, describe=text) for text in expected} == expected

    def test_description_combines_with_queries_and_constraints(self, library):
        add_texts(library, "Hotels", "Flights", "Flights|Cheap", "Hotels")
        assert search_numbers(library, describe="flights", tone="dark") == [2]
        assert search_numbers(library, describe="airline", words="cheap") == [3]
        assert run_query(library, k=1, describe="flights", count_matches=True).match_count == 2
        assert search_numbers(library, 1, describe="flights") == [2, 3, 1, 4]
        assert search_numbers(library, 4, describe="flights", tone="dark") == [2, 4]
        assert search_numbers(library, like="4", describe="hotels") == [1, 3, 2]
        assert search_numbers(library, 1, describe="volcano") == [1, 2, 3, 4]
        (alone,), (described,) = (
            run_query(library, 2, k=1, partial=True, describe=text).hits for text in ("", "airline")
        )
        assert (alone.screen.id, described.screen.id) == ("2", "2")
        assert alone.distance < described.distance < 1

    def test_description_selects_a_viewport_that_meets_the_constraints(self, library):
        regions = {1: "[0, 0, 1, 0.5]", 2: "[0, 0.25, 1, 0.75]", 5: "[0, 0.5, 1, 1]"}
        viewports = [build_serialized_viewport(n)._replace(region=regions[n]) for n in regions]
        library.add_screens([build_screen(1, viewports=viewports)], MODELS)
        lines = [StoredTextLine("Flights", ("text", 1, 0, 0.9, 0.5, 1))]
        library.record_texts([("1", lines, compute_word_weights(lines))])
        assert run_query(library, describe="airline").hits[0].region[1] == 128
        assert run_query(library, describe="dark airline").hits[0].region[1] == 64
        assert run_query(library, 1, describe="light", tone="dark").hits[0].region[1] == 64

    def test_description_follows_every_change(self, library, replica):
        reader = replica()
        outdated = replace(build_screen(1), text=build_text("Flights")._replace(version=0))
        library.add_screens([outdated, build_screen(2)], MODELS)
        assert search_numbers(reader, describe="airline") == [1]
        assert run_query(reader, describe="airline").pending_ocr_count == 1
        library.record_texts([("1", *build_text("Piano")[:2]), ("2", *build_text("Flights")[:2])])
        assert search_numbers(reader, describe="airline") == [2]
        edited = replace(build_screen(3, build_file("/2", 3)), text=build_text("Airport"))
        library.add_screens([edited], MODELS)
        assert search_numbers(reader, describe="airline") == [3]
        run_reindex(library, LATER_MODELS)
        assert search_numbers(reader, models=LATER_MODELS, describe="airline") == [3]
        library.delete_screens(["3"])
        assert search_numbers(reader, models=LATER_MODELS, describe="airline") == []
