"""What Screenlens 0.6.0 stored must stay usable: a library, its export, and model directories.

Never regenerate tests/data/release-0.6.0/. No assertion depends on the exact output of a bundled
model, so these tests also cover the upgrade of the library when those models change.
"""

import io
import json
import shutil
import sqlite3
import zipfile
from contextlib import closing

import pytest
from google.protobuf import json_format
from PIL import Image
from typer.testing import CliRunner

from screenlens import Boxes, Client, NotFound
from screenlens.cli.app import app
from screenlens.demo.templates import draw_screen
from screenlens.v1.common_pb2 import IconInContext
from screenlens.v1.indexer_pb2 import Screen, ScreenHistory
from screenlens_services.app.factory import create_local_gateway
from screenlens_services.gateway import ocr_worker
from screenlens_services.indexer.storage.records import ModelFingerprints
from screenlens_services.indexer.storage.sqlite.database import FILE_NAME
from screenlens_services.indexer.storage.sqlite.store import SqliteStore
from tests.support.model_variants import copy_models_with_new_fingerprint
from tests.support.paths import DATA_DIRECTORY
from tests.support.processes import wait_until
from tests.support.synthetic_library import run_query

FIXTURES = DATA_DIRECTORY / "release-0.6.0"
LISTING = json.loads((FIXTURES / "listing.json").read_bytes())
SCREENS = [json_format.ParseDict(fields, Screen()) for fields in LISTING["screens"]]
SIGN_IN, REPLACED_HOME, MENU, FIRST_PAGE, SECOND_PAGE, LONG_PAGE, UNREAD_HOME = SCREENS


def read_export(path):
    """Return each screen's image bytes and history, in order, without the product's reader."""
    with zipfile.ZipFile(path) as archive:
        screen_count = json.loads(archive.read("screenlens-library.json"))["screens"]
        return [
            (
                archive.read(f"screens/{number}/picture"),
                json_format.Parse(archive.read(f"screens/{number}/history.json"), ScreenHistory()),
            )
            for number in range(1, screen_count + 1)
        ]


EXPORTED = read_export(FIXTURES / "export.zip")
IMAGES = {screen.id: image for screen, (image, _) in zip(SCREENS, EXPORTED, strict=True)}
OUTDATED_TEXT_COUNT = sum(history.HasField("text") for _, history in EXPORTED)


def get_files(history):
    return {(file.source, file.digest, file.page, file.current) for file in history.files}


def assert_same_text(elements, layout, screen):
    """`layout` is exported text, whose boxes are fractions of the screen's size."""
    assert [element.text for element in elements] == [line.text for line in layout.elements]
    for element, line in zip(elements, layout.elements, strict=True):
        expected_corner = (line.box.left * screen.width, line.box.bottom * screen.height)
        assert (element.box.left, element.box.bottom) == pytest.approx(expected_corner, abs=0.2)


def assert_contents_unchanged(client, export_path):
    screens = client.screens()
    for screen, expected, (image, history) in zip(screens, SCREENS, EXPORTED, strict=True):
        for field in ("id", "width", "height", "added", "replaced", "page", "tags"):
            assert getattr(screen, field) == getattr(expected, field), (expected.source, field)
        # A screen with two current paths may be listed under either.
        assert screen.source in {file.source for file in history.files}
        stored = client.get(screen.id, include_image=True)
        assert stored.image == image
        assert Image.open(io.BytesIO(stored.thumbnail)).format == "JPEG"
        assert stored.elements
        if history.HasField("text"):
            assert_same_text(stored.texts, history.text, screen)
    with pytest.raises(NotFound):
        client.get(LISTING["deleted_id"])
    client.export_library(export_path, overwrite=True)
    assert [get_files(history) for _, history in read_export(export_path)] == [
        get_files(history) for _, history in EXPORTED
    ]


def assert_searchable(client):
    def search_ids(*query, **options):
        return [hit.id for hit in client.search(*query, keep_duplicates=True, **options)]

    for screen in (SIGN_IN, MENU, SECOND_PAGE, UNREAD_HOME):
        assert search_ids(IMAGES[screen.id])[0] == screen.id
    assert set(search_ids(IMAGES[REPLACED_HOME.id], 50)) == IMAGES.keys() - {REPLACED_HOME.id}
    assert search_ids(tags="révisé") == [SIGN_IN.id]
    assert set(search_ids(tags="flow")) == {FIRST_PAGE.id, SECOND_PAGE.id}
    assert search_ids(tags="temporary") == search_ids(tags="obsolete") == []
    bottom_viewport = Image.open(io.BytesIO(IMAGES[LONG_PAGE.id])).crop((0, 1280, 360, 1920))
    (hit,) = (hit for hit in client.search(bottom_viewport) if hit.id == LONG_PAGE.id)
    assert hit.region.top > 640


@pytest.fixture
def library_directory(tmp_path):
    (directory := tmp_path / "library").mkdir()
    shutil.copy(FIXTURES / "library.sqlite3", directory / FILE_NAME)
    return directory


@pytest.mark.slow
def test_library_is_complete_before_and_after_searching_and_indexing(library_directory, tmp_path):
    with Client(library=library_directory) as client:
        assert_contents_unchanged(client, tmp_path / "export.zip")
        assert_searchable(client)
        assert_contents_unchanged(client, tmp_path / "export.zip")
        assert SIGN_IN.id in [hit.id for hit in client.search(words="forgot")]
        assert client.get(UNREAD_HOME.id).texts
        assert client.index(IMAGES[SIGN_IN.id])[0].outcome == "known"
        assert client.index(draw_screen("dialog", 1).reduce(3))[0].outcome == "added"


@pytest.mark.slow
def test_library_is_complete_after_a_reindex_with_another_detector(library_directory, tmp_path):
    with Client(
        library=library_directory,
        models=copy_models_with_new_fingerprint(tmp_path / "new", "detector", b"y"),
    ) as client:
        client.reindex()
        assert_contents_unchanged(client, tmp_path / "export.zip")
        assert_searchable(client)


def test_library_is_searchable_by_description_before_any_upgrade(library_directory):
    with closing(SqliteStore(library_directory)) as store:
        hits = run_query(store, models=ModelFingerprints("", ""), describe="authentication").hits
    assert hits[0].screen.id == SIGN_IN.id
    assert (library_directory / FILE_NAME).read_bytes() == (FIXTURES / FILE_NAME).read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize("is_imported", [False, True])
def test_library_and_export_are_searchable_by_description(library_directory, tmp_path, is_imported):
    with Client(library=tmp_path / "new" if is_imported else library_directory) as client:
        if is_imported:
            client.import_library(FIXTURES / "export.zip")
        hits = client.search(describe="login page with a forgotten password link")
        assert hits[0].id == SIGN_IN.id
        assert REPLACED_HOME.id not in [hit.id for hit in hits]
        assert client.get(UNREAD_HOME.id).texts


def test_new_library_has_the_released_schema(library_directory, tmp_path):
    def read_schema(directory):
        with closing(sqlite3.connect(directory / FILE_NAME)) as connection:
            statements = dict(connection.execute("SELECT name, sql FROM sqlite_master"))
            return statements, connection.execute("PRAGMA user_version").fetchone()

    with closing(SqliteStore(tmp_path / "new")) as store:
        store.create()
    statements, version = read_schema(tmp_path / "new")
    for optional_name in (
        *("volumes", "files_by_state", "erase_volume"),
        *("text_versions", "screens_by_text_version", "add_text_version", "erase_text_version"),
        *("text_words", "erase_text_words"),
    ):
        del statements[optional_name]
    assert (statements, version) == read_schema(library_directory)


@pytest.mark.slow
def test_export_imports_completely(tmp_path):
    with Client(library=tmp_path / "library") as client:
        results = client.import_library(FIXTURES / "export.zip")
        assert [result.outcome for result in results] == ["added"] * len(SCREENS)
        assert_contents_unchanged(client, tmp_path / "export.zip")
        assert_searchable(client)


def get_texts(client, screen):
    return [element.text for element in client.get(screen.id).texts]


def detect_texts(client, screen):
    elements = client.detect(IMAGES[screen.id], text=True).elements
    return [element.text for element in elements if element.text and element.kind != "status_bar"]


@pytest.mark.slow
@pytest.mark.parametrize("is_imported", [False, True])
def test_text_is_searchable_until_ocr_replaces_it(library_directory, tmp_path, is_imported):
    with Client(library=tmp_path / "new" if is_imported else library_directory) as client:
        if is_imported:
            client.import_library(FIXTURES / "export.zip")
        assert client.describe().outdated_texts == OUTDATED_TEXT_COUNT > 0
        assert SIGN_IN.id in [hit.id for hit in client.search(words="forgot")]
        assert client.describe().outdated_texts == OUTDATED_TEXT_COUNT
        client.read_text()
        assert client.describe().outdated_texts == 0
        assert get_texts(client, SIGN_IN) == detect_texts(client, SIGN_IN)
        assert SIGN_IN.id in [hit.id for hit in client.search(words="forgot")]


@pytest.mark.slow
def test_server_replaces_text_when_idle_and_deletion_erases_both_versions(
    library_directory, serve, monkeypatch
):
    monkeypatch.setattr(ocr_worker, "IDLE_SECONDS", 0)
    with Client(serve(create_local_gateway(library_directory)).address) as client:
        wait_until(lambda: client.describe().outdated_texts == 0, 60)
        assert any("Forgot" in text for text in get_texts(client, SIGN_IN))
        client.delete([screen.id for screen in SCREENS])
        assert not any(b"Forgot" in path.read_bytes() for path in library_directory.iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("command", ["index", "reindex"])
def test_commands_replace_text_without_a_server(library_directory, tmp_path, command):
    (path := tmp_path / "known.png").write_bytes(IMAGES[MENU.id])
    arguments = [command, f"--library={library_directory}", *[str(path)] * (command == "index")]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    with Client(library=library_directory) as client:
        assert client.describe().outdated_texts == 0


@pytest.mark.slow
def test_text_of_a_corrupt_image_is_retained(library_directory):
    with closing(sqlite3.connect(library_directory / FILE_NAME)) as connection, connection:
        connection.execute("UPDATE screens SET image = x'00' WHERE id = ?", [SIGN_IN.id])
    with Client(library=library_directory) as client:
        expected = get_texts(client, SIGN_IN)
        client.read_text()
        assert (get_texts(client, SIGN_IN), client.describe().outdated_texts) == (expected, 0)


def draw_red_square():
    image = Image.new("RGB", (384, 672), "white")
    image.paste("red", (96, 128, 128, 160))
    return image


def encode_png(image):
    image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.mark.parametrize(
    ("directory_name", "expected_box"),
    [("models", (48, 80, 176, 208)), ("paper-models", (32, 64, 160, 192))],
)
def test_trained_detector_and_embedder_serve(tmp_path, directory_name, expected_box):
    with Client(library=tmp_path, models=FIXTURES / directory_name) as client:
        (element,) = client.detect(draw_red_square()).elements
        box = element.box
        assert element.kind == "marker"
        assert (box.left, box.top, box.right, box.bottom) == pytest.approx(expected_box, abs=1)
        (result,) = client.index(draw_red_square())
        (hit,) = client.search(draw_red_square(), kinds="marker")
        assert (hit.id, hit.distance) == (result.id, pytest.approx(0, abs=1e-3))


def test_trained_tree_model_serves():
    def get_structure(node):
        return [get_structure(child) for child in node.children] or round(node.box.top)

    boxes = Boxes(360, 640, [("text", (16, top, 200, top + 20)) for top in (40, 70, 300, 330, 600)])
    with Client(models=FIXTURES / "models") as client:
        assert get_structure(client.tree(boxes, beams=1).root) == [40, [70, [300, 330]], 600]


def test_trained_ratings_serve():
    with Client(models=FIXTURES / "models") as client:
        responses = [client.score(draw_screen(name, 8).reduce(3)) for name in ("photos", "sign-in")]
    assert [list(response.scores) for response in responses] == [["aesthetics"]] * 2
    values = [response.scores["aesthetics"].value for response in responses]
    assert values == pytest.approx([4.93, 4.94], abs=0.05)


def test_trained_icon_models_serve():
    icon = encode_png(draw_red_square().crop((88, 120, 136, 168)))
    icons = [IconInContext(resource_id="hungry_kitten"), IconInContext(image=icon)]
    with Client(models=FIXTURES / "models") as client:
        from_id, from_image = client.label_icons(icons)
    assert from_id.alt_text == "Feed cat"
    assert from_image.name == "bell"
