"""The contract tests of how a `Store` tracks files through renames, copies and edits."""

import os
import shutil
import socket
import sqlite3
import zipfile
from contextlib import closing

import pytest
from PIL import ImageDraw

from screenlens import Client
from screenlens.common.rpc import GatewayService
from screenlens.demo.templates import draw_screen
from screenlens.sdk.connection import run_blocking_coroutine
from screenlens.v1.gateway_pb2 import IndexRequest
from tests.support.synthetic_library import MODELS, build_file, build_screen, search_numbers


def draw_design(name):
    return draw_screen(name, 0).reduce(4)


def redact_image(image):
    redacted = image.copy()
    ImageDraw.Draw(redacted).rectangle((0, 0, image.width, image.height * 2 // 3), "black")
    return redacted


def write_pdf(path, *pages):
    pages[0].save(path, "PDF", save_all=True, append_images=pages[1:])


def search_ids(client):
    hits = client.search(draw_design("sign-in"), keep_duplicates=True)
    return {hit.id for hit in hits}


def get_searchable_ids(client):
    return {entry.id for entry in client.screens() if not entry.replaced}


def get_tags(client, screen_id):
    return sorted(client.get(screen_id).screen.tags)


def get_paths(client, screen_id):
    return [location.source for location in client.get(screen_id).screen.locations]


def index_without_verifying(client, path):
    """Leave the records that 0.6.0's SDK left: no volume, and no check of earlier paths."""
    request = IndexRequest(image=path.read_bytes(), source=str(path))
    return run_blocking_coroutine(client._connection.call(GatewayService.Index, request)).id


def get_stored_file_rows(location):
    if isinstance(location, str):
        from screenlens_services.indexer.storage.milvus.collections import MilvusCollections

        with closing(MilvusCollections(location)) as collections:
            return sorted(
                row["pk"] for row in collections.iter_rows("facts", 'kind == "file"', ["pk"])
            )
    with closing(sqlite3.connect(location / "library.sqlite3")) as connection:
        return connection.execute("SELECT * FROM files").fetchall()


class FileIdentitySuite:
    @pytest.fixture
    def client(self, location):
        with Client(library=location) as opened:
            yield opened

    @pytest.fixture
    def original(self, tmp_path):
        path = tmp_path / "shots/old/a.png"
        path.parent.mkdir(parents=True)
        draw_design("sign-in").save(path)
        return path

    @pytest.mark.parametrize("new_name", ["old/b.png", "new/a.png"])
    def test_a_renamed_then_redacted_file_leaves_search(self, client, original, new_name):
        (first,) = client.index(original, tags="login")
        renamed = original.parents[1] / new_name
        os.renames(original, renamed)
        client.index(renamed)
        assert client.get(first.id).screen.source == str(renamed)
        redact_image(draw_design("sign-in")).save(renamed)
        (second,) = client.index(renamed)
        assert get_searchable_ids(client) == search_ids(client) == {second.id}
        assert get_tags(client, second.id) == ["login"]

    @pytest.mark.slow
    @pytest.mark.parametrize("new_name", ["old/b.png", "new/a.png"])
    @pytest.mark.parametrize("repair", ["index", "search"])
    def test_dead_paths_from_an_earlier_release_are_repaired(
        self, client, original, new_name, repair
    ):
        index_without_verifying(client, original)
        renamed = original.parents[1] / new_name
        os.renames(original, renamed)
        index_without_verifying(client, renamed)
        redact_image(draw_design("sign-in")).save(renamed)
        redacted_id = index_without_verifying(client, renamed)
        if repair == "index":
            client.index(renamed)
        else:
            assert search_ids(client) == {redacted_id}
        assert get_searchable_ids(client) == {redacted_id}

    def test_a_deleted_copy_does_not_keep_a_redacted_screen(self, client, original):
        copy = shutil.copy(original, original.with_name("copy.png"))
        client.index(original.parent)
        copy.unlink()
        redact_image(draw_design("sign-in")).save(original)
        (redacted,) = client.index(original.parent)
        assert get_searchable_ids(client) == {redacted.id}

    @pytest.mark.slow
    def test_edited_copies_keep_their_tags_in_separate_runs(self, client, original):
        copy = shutil.copy(original, original.with_name("copy.png"))
        client.index(original.parent, tags="login")
        redact_image(draw_design("sign-in")).save(original)
        draw_design("photos").save(copy)
        ids = [client.index(path)[0].id for path in (original, copy)]
        assert [get_tags(client, screen_id) for screen_id in ids] == [["login"], ["login"]]
        assert get_searchable_ids(client) == set(ids)

    def test_deleting_files_loses_no_screen(self, client, original):
        copy = shutil.copy(original, original.with_name("copy.png"))
        first, _ = client.index(original.parent)
        draw_design("photos").save(copy)
        _, edited = client.index(original.parent)
        original.unlink()
        client.index(original.parent)
        assert search_ids(client) == {first.id, edited.id}

    @pytest.mark.parametrize("through_export", [False, True])
    def test_an_unmounted_drive_loses_no_screen(
        self, client, original, tmp_path, monkeypatch, through_export
    ):
        copy = shutil.copy(original, original.parents[1] / "copy.png")
        with Client(library=tmp_path / "exported") as exporter, monkeypatch.context() as patch:
            is_mount = os.path.ismount
            patch.setattr(
                os.path, "ismount", lambda path: path == original.parent or is_mount(path)
            )
            first, _ = (exporter if through_export else client).index([original, copy])
            if through_export:
                exporter.export_library(tmp_path / "export.zip")
                client.import_library(tmp_path / "export.zip")
        original.unlink()
        draw_design("photos").save(copy)
        (edited,) = client.index(copy)
        assert search_ids(client) == {first.id, edited.id}
        assert get_paths(client, first.id) == [str(original)]

    @pytest.mark.slow
    def test_only_its_own_machine_can_declare_a_path_dead(
        self, location, original, serve, detector, perception, generator, monkeypatch
    ):
        from screenlens_services.gateway.service import Gateway
        from screenlens_services.indexer.service import Indexer

        server = serve(Gateway(detector, Indexer(location), perception, generator))
        with Client(server.address) as client:
            (first,) = client.index(original)
            copy = original.rename(original.with_name("b.png"))
            with monkeypatch.context() as patch:
                patch.setattr(socket, "gethostname", lambda: "another-machine")
                client.index(copy)
                redact_image(draw_design("sign-in")).save(copy)
                (redacted,) = client.index(copy)
                assert search_ids(client) == {first.id, redacted.id}
            assert search_ids(client) == {redacted.id}

    @pytest.mark.slow
    def test_copies_keep_every_path_and_unchanged_runs_add_no_rows(
        self, client, location, original, tmp_path
    ):
        (first,) = client.index(original)
        copies = [shutil.copy(original, original.with_name(f"{n:02}.png")) for n in range(40)]
        client.index(original.parent)
        rows = get_stored_file_rows(location)
        assert {result.outcome for result in client.index(original.parent)} == {"known"}
        assert get_stored_file_rows(location) == rows
        (hit,) = client.search(original)
        assert hit.source == str(original)
        expected = [str(path) for path in (original, *copies)]
        assert [location.source for location in hit.locations] == expected
        client.export_library(tmp_path / "export.zip")
        with Client(library=tmp_path / "imported") as importer:
            importer.import_library(tmp_path / "export.zip")
            assert get_paths(importer, first.id) == expected
        with zipfile.ZipFile(tmp_path / "export.zip") as archive:
            assert b'"volumes"' not in archive.read("screens/1/history.json")

    def test_tags_follow_any_edit_and_a_revert(self, client, original):
        content = original.read_bytes()
        (first,) = client.index(original, tags=["kept", "removed"])
        draw_design("photos").save(original)
        (edited,) = client.index(original)
        assert get_tags(client, edited.id) == ["kept", "removed"]
        client.tag(edited.id, "newer", remove="removed")
        renamed = original.rename(original.with_name("b.png"))
        client.index(renamed)
        renamed.write_bytes(content)
        client.index(renamed)
        assert get_tags(client, first.id) == ["kept", "newer"]
        assert client.search(tags="removed") == []
        assert [hit.id for hit in client.search(tags="newer")] == [first.id]

    @pytest.mark.slow
    def test_tags_follow_a_file_that_another_indexed_file_overwrites(self, client, original):
        draw_design("photos").save(other := original.with_name("b.png"))
        client.index(original, tags="a")
        client.index(other, tags="b")
        other.replace(original)
        (result,) = client.index(original)
        assert get_tags(client, result.id) == ["a", "b"]

    @pytest.mark.parametrize("order", [(1, 0, 2), (1, 2, 0), (2, 0, 1)])
    def test_files_that_exchange_names_keep_their_own_tags(self, client, tmp_path, order):
        names = ["sign-in", "photos", "settings"]
        paths = [tmp_path / f"{index}.png" for index in range(3)]
        for name, path in zip(names, paths, strict=True):
            draw_design(name).save(path)
            client.index(path, tags=name)
        for index, path in zip(order, paths, strict=True):
            draw_design(names[index]).save(path)
        client.index(paths)
        assert [entry.tags for entry in client.screens()] == [[name] for name in names]

    @pytest.mark.slow
    def test_tags_follow_edited_moved_and_reverted_pdf_pages(self, client, tmp_path):
        def index_pages(*pages):
            write_pdf(path, *pages)
            return client.index(path)[0].page_ids

        path, names = tmp_path / "flow.pdf", ["sign-in", "photos", "settings"]
        sign_in, photos, settings = map(draw_design, names)
        first_ids = index_pages(sign_in, photos, settings)
        for screen_id, name in zip(first_ids, names, strict=True):
            client.tag(screen_id, ["flow", name])
        marked = sign_in.copy()
        ImageDraw.Draw(marked).rectangle((10, 60, 90, 75), "black")
        ids = index_pages(draw_design("menu"), marked, photos, redact_image(settings))
        assert [get_tags(client, screen_id) for screen_id in ids] == [
            ["flow"],
            *(["flow", name] for name in names),
        ]
        client.tag(ids[1], "login", remove="sign-in")
        assert index_pages(sign_in, photos, settings) == first_ids
        assert [get_tags(client, screen_id) for screen_id in first_ids] == [
            ["flow", name] for name in ("login", "photos", "settings")
        ]

    @pytest.mark.parametrize("order", [(1, 2, 3), (3, 2, 1), (2, 3, 1)])
    def test_page_tags_do_not_depend_on_the_order_of_arrival(self, library, order):
        library.add_screens(
            [build_screen(n, build_file("/a.pdf", "old", n, 2)) for n in (1, 2)], MODELS
        )
        library.change_tags(["1"], ["first"], [])
        library.change_tags(["2"], ["second"], [])
        pages = {1: 10, 2: 1, 3: 20}
        library.add_screens(
            [build_screen(pages[n], build_file("/a.pdf", "new", n, 3)) for n in order], MODELS
        )
        assert [search_numbers(library, 0, tags=(tag,)) for tag in ("first", "second")] == [
            [1],
            [20],
        ]

    def test_an_interrupted_then_reverted_pdf_keeps_its_tags(self, library):
        pages = [build_screen(n, build_file("/a.pdf", "old", n, 2)) for n in (1, 2)]
        library.add_screens(pages, MODELS)
        library.change_tags(["1"], ["first"], [])
        library.add_screens([build_screen(10, build_file("/a.pdf", "new", 1, 2)), *pages], MODELS)
        assert search_numbers(library, 0, tags=("first",)) == [1]

    def test_forgetting_keeps_changed_records_and_the_last_record(self, library):
        library.add_screens([build_screen(1, build_file(path, 1)) for path in ("/a", "/b")], MODELS)
        records = [(build_file("/a", 1), True), (build_file("/b", 1), True)]
        library.erase_file_records("1", records)
        library.erase_file_records("1", [(build_file("/a", 2), True), (build_file("/b", 1), False)])
        assert library.get_contents("1", include_image=False).files == records
        library.erase_file_records("1", records[:1])
        assert library.get_contents("1", include_image=False).files == records[1:]
