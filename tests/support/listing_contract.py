"""The contract tests of prefixes, any-of constraints, counts and listing, for every `Store`."""

from dataclasses import replace

import pytest

from screenlens import InvalidInput
from screenlens_services.indexer.listing import facets, versions
from screenlens_services.indexer.listing.screen_filter import ScreenFilter
from screenlens_services.indexer.listing.screen_pages import ListQuery, list_screens
from screenlens_services.indexer.storage import catalog_log, tokenizer
from screenlens_services.indexer.storage.records import ImportedHistory, ScreenText, StoredTextLine
from tests.support.synthetic_library import (
    MODELS,
    build_file,
    build_screen,
    build_serialized_viewport,
    run_query,
    search_numbers,
)

QUERY_SYNTAX = "a%_*\" or 1 == 1 '[x]\\"


def build_text(*texts):
    lines = [StoredTextLine(text, ("text", 1, 0, 0, 0.5, 0.1)) for text in texts]
    return ScreenText(lines, tokenizer.compute_word_weights(lines))


def add_texts(library, *texts):
    """Add a screen for each text, numbered from 1."""
    screens = [
        replace(build_screen(number), text=build_text(*text.split("|")))
        for number, text in enumerate(texts, 1)
    ]
    library.add_screens(screens, MODELS)


def add_files(library, sources):
    """Index each of `sources`, a mapping from a screen's number to its path."""
    screens = [build_screen(number, build_file(path, number)) for number, path in sources.items()]
    library.add_screens(screens, MODELS)


def search_prefixes(library, words, *query):
    return search_numbers(library, *query, words=words, match_prefixes=True)


def list_numbers(library, order="added", descending=False, **conditions):
    """Return the screen numbers of every page, and check each page's `match_count`."""
    query, numbers = ListQuery(3, "", ScreenFilter(**conditions), order, descending, True), []
    while True:
        page = list_screens(library, query)
        numbers += [int(screen.id) for screen in page.screens]
        if not page.next_page_token:
            assert page.match_count == len(numbers)
            return numbers
        query = query._replace(page_token=page.next_page_token)


def list_versions(library, number):
    contents = library.get_contents(str(number), include_image=False)
    return [int(screen.id) for screen in versions.list_earlier_versions(library, contents)]


class ListingSuite:
    def test_prefixes_match_in_every_script(self, library):
        add_texts(
            library,
            "Forgot Passwörter|Log in|Users",
            "Contact|Настройки|Ειδοποιήσεις|הגדרות|الإعدادات|पासवर्ड",
            "รหัสผ่าน|비밀번호|账户设置|2024",
        )
        expected = {
            **dict.fromkeys(["f", "PASSWO for", "logi", "users", "forgots"], (1,)),
            **dict.fromkeys(["con", "настр", "ειδοπ", "הגד", "الإعد", "إعد", "पास"], (2,)),
            **dict.fromkeys(["รห", "비밀", "账户", "๒๐"], (3,)),
            **dict.fromkeys(["orgot", "cons", "forg cont", "f%t", "o*"], ()),
        }
        assert {words: tuple(search_prefixes(library, words)) for words in expected} == expected
        assert search_numbers(library, words="forg") == []
        assert search_prefixes(library, "forg", 3) == [1]

    def test_whole_word_ranks_above_a_prefix_and_explains_the_hit(self, library):
        add_texts(library, "Cartography|Cart", "Cartography|Map")
        hits = run_query(library, words="cart", match_prefixes=True).hits
        assert [(hit.screen.id, [line.text for line in hit.matched_lines]) for hit in hits] == [
            ("1", ["Cart"]),
            ("2", ["Cartography"]),
        ]

    def test_prefixes_follow_another_replicas_changes(self, library, replica):
        outdated = replace(build_screen(1), text=build_text("Mistaken")._replace(version=0))
        library.add_screens([outdated], MODELS)
        reader = replica()
        assert search_prefixes(reader, "mist") == [1]
        library.record_texts([("1", *build_text("Correct")[:2])])
        assert (search_prefixes(reader, "mist"), search_prefixes(reader, "corr")) == ([], [1])
        library.delete_screens(["1"])
        assert search_prefixes(reader, "corr") == []

    def test_any_of_constraints_combine_with_the_others(self, library):
        library.add_screens(map(build_screen, range(1, 5)), MODELS)
        library.change_tags(["1", "3"], [QUERY_SYNTAX], [])
        library.change_tags(["2", "3"], ["Second"], [])
        any_tags = (QUERY_SYNTAX, "SECOND", "unused")
        assert search_numbers(library, any_tags=any_tags) == [3, 2, 1]
        assert search_numbers(library, 0, any_tags=any_tags, tone="light") == [1, 3]
        assert search_numbers(library, any_tags=any_tags, any_kinds=("slider", "map")) == [3]
        assert search_numbers(library, any_styles=("web", "mobile")) == [4, 3, 2, 1]
        assert search_numbers(library, any_styles=("web", "sketch")) == []
        colours = ("red", "blue")
        matches = [set(search_numbers(library, colours=(colour,))) for colour in colours]
        assert set(search_numbers(library, any_colours=colours)) == set.union(*matches) != set()

    def test_match_count_counts_screens_and_not_viewports(self, library):
        def count_matches(near=None, **options):
            return run_query(library, near, 1, count_matches=True, **options).match_count

        library.create()
        assert count_matches(1) == 0
        # Screen 5's top viewport is light, and screen 6's is dark. Even numbers are dark.
        long_screens = [
            build_screen(numbers[0], viewports=[*map(build_serialized_viewport, numbers)])
            for numbers in [(5, 8, 10), (6, 12, 7)]
        ]
        library.add_screens([build_screen(1), build_screen(2), *long_screens], MODELS)
        assert (count_matches(1), count_matches(like="5")) == (4, 3)
        assert (count_matches(1, tone="dark"), count_matches(tone="dark")) == (3, 3)
        assert (count_matches(1, tags=("none",)), count_matches(tags=("none",))) == (0, 0)
        assert count_matches(1, partial=True) == len(search_numbers(library, 1, partial=True))
        assert run_query(library, 1).match_count is None

    def test_screens_are_filtered_and_sorted(self, library):
        sources = ["/app/shot10.png", "/app/old/Shot2.png", "/app-2/E\u0301cran.png"]
        sources += ["C:\\Shots\\b.png", f"/{QUERY_SYNTAX}/{QUERY_SYNTAX}", ""]
        add_files(library, dict(enumerate(sources, 1)))
        add_files(library, {1: "/copies/zebra.png"})
        library.change_tags(["1", "2"], ["Flow"], [])
        library.change_tags(["2", "3"], [QUERY_SYNTAX], [])
        assert list_numbers(library, "name") == [6, 5, 4, 2, 1, 3]
        assert list_numbers(library, "name", descending=True) == [3, 1, 2, 4, 5, 6]
        assert list_numbers(library, "source") == [6, 5, 2, 1, 3, 4]
        assert list_numbers(library, descending=True) == [6, 5, 4, 3, 2, 1]
        for conditions, expected in [
            ({"directory": "/app"}, [1, 2]),
            ({"directory": "/app/old/"}, [2]),
            ({"directory": "/"}, [1, 2, 3, 5]),
            ({"directory": "C:\\Shots"}, [4]),
            ({"directory": f"/{QUERY_SYNTAX}", "name": "%_"}, [5]),
            ({"directory": "/copies", "name": "shot"}, []),
            ({"name": "SHOT"}, [1, 2]),
            ({"name": "zebra"}, [1]),
            ({"name": "\u00e9cr"}, [3]),
            ({"name": "_"}, [5]),
            ({"tags": ("flow", QUERY_SYNTAX)}, [2]),
            ({"any_tags": ("flow", QUERY_SYNTAX)}, [1, 2, 3]),
        ]:
            assert list_numbers(library, **conditions) == expected, conditions

    @pytest.mark.parametrize("order", ["added", "name"])
    def test_paging_survives_changes(self, library, replica, order):
        add_files(library, {number: f"/{number}.png" for number in range(1, 6)})
        query = ListQuery(2, order=order, descending=True, count_matches=True)
        token = list_screens(library, query).next_page_token
        library.delete_screens(["4", "5"])
        add_files(library, {9: "/9.png"})
        for reader in (library, replica()):
            page = list_screens(reader, query._replace(page_token=token))
            assert ([screen.id for screen in page.screens], page.match_count) == (["3", "2"], 4)
        with pytest.raises(InvalidInput, match="page token"):
            list_screens(library, query._replace(order="source", page_token=token))

    def test_listing_follows_another_replicas_changes(self, library, replica, monkeypatch):
        monkeypatch.setattr(catalog_log, "_MAX_REREAD_ROWS", 2)
        add_files(library, {1: "/a/1", 2: "/a/2", 3: "/b/3", 4: "/b/4"})
        add_files(library, {4: "/c/0"})
        library.change_tags(["1", "2", "3"], ["Old"], [])
        reader = replica()
        assert list_numbers(reader, "name") == [1, 2, 3, 4]
        library.change_tags(["2"], ["new"], ["old"])
        add_files(library, {5: "/a/1"})
        library.delete_screens(["3"])
        library.erase_file_records("4", [(build_file("/b/4", 4), True)])
        assert list_numbers(reader, "name") == [4, 1, 5, 2]
        assert list_numbers(reader, tags=("old",)) == [1, 5]
        assert list_numbers(reader, tags=("old",), exclude_replaced=True) == [5]
        assert facets.list_tags(reader, ScreenFilter(), 9, "") == ([("new", 1), ("Old", 1)], "")
        first_page, token = facets.list_directories(reader, ScreenFilter(), 1, "")
        assert first_page == [("/a", 2)]
        assert facets.list_directories(reader, ScreenFilter(), 1, token) == ([("/c", 1)], "")
        library.delete_screens(["1"])
        assert list_numbers(reader, "name") == [4, 5, 2]

    def test_tags_are_counted_without_case_within_a_filter(self, library):
        add_files(library, {1: "/a/1", 2: "/b/2"})
        library.change_tags(["1"], ["Shop", "v10"], [])
        library.change_tags(["2"], ["SHOP", "v9"], [])
        tags, _ = facets.list_tags(library, ScreenFilter(), 9, "")
        assert tags == [("Shop", 2), ("v9", 1), ("v10", 1)]
        tags, _ = facets.list_tags(library, ScreenFilter(directory="/b"), 9, "")
        assert tags == [("SHOP", 1), ("v9", 1)]

    def test_earlier_versions_follow_edits_reverts_and_deletions(self, library):
        add_files(library, {1: "/a", 2: "/a", 3: "/a", 4: "", 5: ""})
        assert [list_versions(library, number) for number in (1, 2, 3, 5)] == [[], [1], [2, 1], []]
        add_files(library, {1: "/a"})
        assert list_versions(library, 1) == [3, 2]
        library.delete_screens(["3"])
        assert list_versions(library, 1) == [2]

    def test_earlier_versions_of_pages_and_imported_screens(self, library):
        for content, numbers in enumerate([(1, 2), (1, 3), (4, 1, 3)]):
            for page, number in enumerate(numbers, 1):
                file = build_file("/a.pdf", content, page, len(numbers))
                library.add_screens([build_screen(number, file)], MODELS)
            if content == 1:
                assert (list_versions(library, 1), list_versions(library, 3)) == ([], [2])
        assert list_versions(library, 4) == []
        for number, current in [(7, True), (8, False)]:
            history = ImportedHistory(0, [(build_file("/b", number), current)], [], None)
            library.restore_screen(build_screen(number), history, MODELS)
        assert (list_versions(library, 7), list_versions(library, 8)) == ([8], [])
