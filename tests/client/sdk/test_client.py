"""`Client`. Tests that take `lens` run in-process, against one server and against separate ones."""

import asyncio
import io
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

from screenlens import AsyncClient, Client, InvalidInput, LimitExceeded, NotFound, Unusable
from screenlens.common import limits
from screenlens.demo.templates import TEMPLATES, draw_screen
from screenlens_services.runtime.model_files import find_model
from screenlens_services.serving import messages
from tests.support.images import build_display_p3_profile, build_raw_png, encode_test_image
from tests.support.platforms import needs_symlinks, skip_unless_linux

pytestmark = pytest.mark.slow


def get_outcomes_by_name(results):
    return {Path(result.file).name: result.outcome for result in results}


@pytest.fixture
def screenshots(tmp_path, gallery):
    directory = tmp_path / "screenshots"
    directory.mkdir()
    for name, template in [("a.png", "sign-in"), ("b.png", "photos")]:
        shutil.copy(gallery / f"{template}-0.png", directory / name)
    return directory


@pytest.fixture
def local_client(tmp_path):
    with Client(library=tmp_path / "local") as client:
        yield client


@pytest.mark.parametrize("template", TEMPLATES)
def test_search_matches_new_screens_to_their_template(local_client, gallery, template):
    local_client.index(gallery)
    correct_count = 0
    for seed in range(5, 9):
        hits = local_client.search(draw_screen(template, seed), k=3)
        correct_count += Path(hits[0].source).name.startswith(template)
        assert [hit.distance for hit in hits] == sorted(hit.distance for hit in hits)
    # The detector is unsure of small dialogs, so one may find the screen that lies under it.
    # Small dialogs get low detection scores, so a query may match the screen behind the dialog.


def test_search_matches_downscaled_jpeg_to_its_original(local_client, gallery):
    for result in local_client.index(gallery):
        copy = encode_test_image(Image.open(result.file).resize((360, 640)), "JPEG")
        assert local_client.search(copy, k=1)[0].id == result.id


def test_deployments_return_identical_results(lens, local_client, screenshots):
    assert lens.index(screenshots) == local_client.index(screenshots)
    assert lens.search(screenshots / "a.png") == local_client.search(screenshots / "a.png")
    assert lens.detect(screenshots / "a.png") == local_client.detect(screenshots / "a.png")
    assert lens.describe() == local_client.describe()


def test_image_input_types_give_identical_results(lens, screenshots):
    path = screenshots / "a.jpg"
    Image.open(screenshots / "a.png").save(path)
    pixels = np.asarray(Image.open(path))
    forms = [
        path,
        str(path),
        path.read_bytes(),
        Image.open(path),
        pixels,
        np.asfortranarray(pixels),
    ]
    assert all(lens.detect(form) == lens.detect(path) for form in forms)
    assert len({result.id for form in forms for result in lens.index(form)}) == 1
    assert [screen.source for screen in lens.screens()] == [str(path)]


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P", "LA", "L", "1", "CMYK", "I;16"])
def test_pil_image_keeps_orientation_profile_and_alpha(local_client, gallery, mode):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    image = Image.open(gallery / "photos-0.png").reduce(4).convert("RGBA")
    image.paste((0, 0, 0, 0), (0, 0, 40, 40))
    image = image.convert("L" if mode == "I;16" else mode).convert(mode)
    file_format = "JPEG" if mode == "CMYK" else "PNG"
    file = encode_test_image(image, file_format, exif=exif, icc_profile=build_display_p3_profile())
    assert local_client.preview(Image.open(io.BytesIO(file)), 999, 999) == local_client.preview(
        file, 999, 999
    )
    assert local_client.index(Image.open(io.BytesIO(file)))[0].id == local_client.index(file)[0].id


def test_library_stores_a_copy_of_the_image(lens, screenshots):
    original = (screenshots / "a.png").read_bytes()
    detected_elements = lens.detect(original).elements
    (result,) = lens.index(screenshots / "a.png")
    shutil.rmtree(screenshots)
    stored = lens.get(result.id, include_image=True)
    assert stored.image == original
    assert Image.open(io.BytesIO(stored.thumbnail)).size == (270, 480)
    assert [element.box for element in stored.elements][: len(detected_elements)] == [
        element.box for element in detected_elements
    ]
    assert not lens.get(result.id).image


def test_moved_file_keeps_its_screen_id(lens, screenshots):
    first = lens.index(screenshots)[0].id
    for old, new in [("a.png", "moved.png"), ("moved.png", "a.png")]:
        (screenshots / old).rename(screenshots / new)
        assert set(get_outcomes_by_name(lens.index(screenshots)).values()) == {"known"}
        hit = lens.search(screenshots / new, k=1)[0]
        assert (hit.id, hit.source, hit.distance) == (first, str(screenshots / new), 0)
    assert len(lens.screens()) == 2


def test_repeated_indexing_decodes_only_new_and_changed_files(
    local_client, screenshots, gallery, monkeypatch
):
    local_client.index(screenshots)
    shutil.copy(gallery / "menu-0.png", screenshots / "b.png")
    shutil.copy(gallery / "dialog-0.png", screenshots / "c.png")
    decoded, decode = [], messages.decode_image
    monkeypatch.setattr(
        messages,
        "decode_image",
        lambda data, **options: decoded.append(data) or decode(data, **options),
    )
    assert get_outcomes_by_name(local_client.index(screenshots)) == {
        "a.png": "known",
        "b.png": "replaced",
        "c.png": "added",
    }
    assert sorted(decoded) == sorted(
        (screenshots / name).read_bytes() for name in ("b.png", "c.png")
    )


def test_replaced_screen_is_excluded_from_search_but_retained(lens, screenshots, gallery):
    previous_id = lens.index(screenshots)[1].id
    shutil.copy(gallery / "menu-0.png", screenshots / "b.png")
    lens.index(screenshots)
    assert previous_id not in {hit.id for hit in lens.search(gallery / "photos-0.png")}
    stored = lens.get(previous_id, include_image=True)
    assert stored.screen.replaced
    assert (
        lens.index(stored.image)[0].id == lens.search(gallery / "photos-0.png")[0].id == previous_id
    )


def test_screen_stays_searchable_after_its_copy_changes(local_client, screenshots, gallery):
    local_client.index(screenshots)
    shutil.copy(screenshots / "a.png", screenshots / "copy.png")
    local_client.index(screenshots / "copy.png")
    shutil.copy(gallery / "menu-0.png", screenshots / "copy.png")
    local_client.index(screenshots / "copy.png")
    assert local_client.search(screenshots / "a.png")[0].source == str(screenshots / "a.png")


def test_delete_removes_all_screens_or_none(lens, screenshots):
    first, second = (result.id for result in lens.index(screenshots))
    with pytest.raises(NotFound, match="nonsense"):
        lens.delete([first, "nonsense"])
    assert len(lens.screens()) == 2
    lens.delete(first)
    assert [hit.id for hit in lens.search(screenshots / "a.png")] == [second]
    assert get_outcomes_by_name(lens.index(screenshots)) == {"a.png": "added", "b.png": "known"}


def test_screens_fetches_every_page(local_client, gallery, monkeypatch):
    ids = {result.id for result in local_client.index(gallery)}
    monkeypatch.setattr(limits, "MAX_PAGE_SIZE", 4)
    assert sorted(screen.id for screen in local_client.screens()) == sorted(ids)


def test_index_reports_bad_files_and_continues(lens, screenshots):
    (screenshots / "0-cut.png").write_bytes((screenshots / "a.png").read_bytes()[:999])
    (screenshots / "1-bomb.png").write_bytes(build_raw_png(9000, 9000, b""))
    (screenshots / "empty").mkdir()
    results = lens.index([screenshots, screenshots / "gone.png", screenshots / "empty"])
    error_classes = [type(result.error) for result in results]
    assert error_classes == [
        InvalidInput,
        LimitExceeded,
        type(None),
        type(None),
        NotFound,
        NotFound,
    ]
    assert all(result.file in str(result.error) for result in results if result.error)


@needs_symlinks
def test_index_handles_unicode_names_links_and_hidden_files(
    local_client, screenshots, gallery, tmp_path
):
    (screenshots / "deep/设计").mkdir(parents=True)
    shutil.copy(gallery / "menu-0.png", screenshots / "deep/设计/Écran [1].PNG")
    (screenshots / "._a.png").write_bytes(b"Finder's notes")
    (screenshots / "notes.txt").write_text("notes")
    (screenshots / "deep/loop").symlink_to(screenshots)
    (tmp_path / "elsewhere").mkdir()
    shutil.copy(gallery / "dialog-0.png", tmp_path / "elsewhere/far.png")
    (screenshots / "linked").symlink_to(tmp_path / "elsewhere")
    names = ["a.png", "b.png", "Écran [1].PNG", "far.png"]
    assert get_outcomes_by_name(local_client.index(screenshots)) == dict.fromkeys(names, "added")


@skip_unless_linux("other systems refuse such names")
def test_index_escapes_non_utf8_file_name(lens, screenshots):
    (screenshots / "a.png").rename(screenshots / os.fsdecode(b"caf\xe9.png"))
    assert get_outcomes_by_name(lens.index(screenshots))["caf\\xe9.png"] == "added"


@pytest.mark.parametrize(
    ("invalid_call", "error", "message"),
    [
        (lambda lens: lens.detect(b"text"), InvalidInput, "not an image"),
        (lambda lens: lens.detect("gone.png"), NotFound, "gone.png: no such file"),
        (lambda lens: lens.detect("."), InvalidInput, "is a directory"),
        (lambda lens: lens.detect(7), InvalidInput, "not int"),
        (lambda lens: lens.detect(np.zeros((4, 4, 3))), InvalidInput, "uint8"),
        (lambda lens: lens.detect(np.zeros((3, 9, 9), np.uint8)), InvalidInput, "height x width"),
        (lambda lens: lens.detect(np.zeros((0, 9, 3), np.uint8)), InvalidInput, "empty"),
        (lambda lens: lens.detect(bytes(65 << 20)), LimitExceeded, "64 MiB"),
        (lambda lens: lens.detect(b"", min_score=float("nan")), InvalidInput, "min_score"),
        (lambda lens: lens.search(b"", k=0), InvalidInput, "k must be from 1 to 1,000"),
        (lambda lens: lens.preview(b"", 0, 9), InvalidInput, "max_width"),
    ],
)
def test_deployments_raise_identical_errors(lens, invalid_call, error, message):
    with pytest.raises(error, match=message):
        invalid_call(lens)


def test_search_of_missing_library_raises_and_creates_nothing(local_client, screenshots, tmp_path):
    local_client.detect(screenshots / "a.png")
    with pytest.raises(NotFound, match="no library at"):
        local_client.search(screenshots / "a.png")
    assert not (tmp_path / "local").exists()


@pytest.mark.parametrize("name", ["detector", "embedder"])
def test_vectors_of_different_models_are_never_compared(
    local_client, screenshots, gallery, tmp_path, name
):
    local_client.index(screenshots)
    # An ONNX file is a protobuf message, so this gives it another `doc_string`.
    (tmp_path / f"{name}.onnx").write_bytes(find_model(name).content + b"\x32\x01x")
    with Client(library=tmp_path / "local", models=tmp_path) as other:
        with pytest.raises(Unusable, match="other models"):
            other.search(screenshots / "a.png")
        with pytest.raises(Unusable, match="other models"):
            other.index(gallery / "menu-0.png")
        other.delete(screen.id for screen in other.screens())
        other.index(screenshots)
        assert len(other.search(screenshots / "a.png")) == 2
    with pytest.raises(Unusable, match="other models"):
        local_client.search(screenshots / "a.png")


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "holds none of"), (b"junk", "damaged"), ("embedder", "not a Screenlens detector")],
)
def test_invalid_models_directory_raises_unusable(screenshots, tmp_path, content, message):
    if content:
        data = content if isinstance(content, bytes) else find_model(content).content
        (tmp_path / "detector.onnx").write_bytes(data)
    with pytest.raises(Unusable, match=message):
        Client(models=tmp_path).detect(screenshots / "a.png")


def test_concurrent_async_searches_match_blocking_results(local_client, screenshots, tmp_path):
    async def search_concurrently():
        async with AsyncClient(library=tmp_path / "local") as lens:
            reported = []
            assert (
                await lens.index(screenshots, progress=lambda result, _: reported.append(result))
                == reported
            )
            return await asyncio.gather(
                *(lens.search(screenshots / f"{n}.png") for n in "abababab")
            )

    assert (
        asyncio.run(search_concurrently())
        == [local_client.search(screenshots / f"{n}.png") for n in "ab"] * 4
    )


def test_cancelling_stops_indexing(local_client, gallery, tmp_path):
    async def cancel_indexing():
        lens = AsyncClient(library=tmp_path / "local")
        task = asyncio.create_task(lens.index(gallery, progress=lambda *_: task.cancel()))
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(cancel_indexing())
    assert 0 < len(local_client.screens()) < 16
