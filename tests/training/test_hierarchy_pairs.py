"""Tests of reading screenshots with their view hierarchies, and of their validation split."""

import gzip
import json

import pytest
from PIL import ExifTags, Image

from screenlens.common.errors import InvalidInput, NotFound
from screenlens_training.labels.hierarchy_pairs import read_pairs

TREE = {"cls": "Frame", "bounds": [0, 0, 1080, 1800]}


def write_image(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (54, 96)).save(path)


def write_dump(path, package=""):
    node = f'<node class="Frame" package="{package}" bounds="[0,0][1080,1800]"/>'
    path.write_text(f"<hierarchy>\n{node}</hierarchy>")


def write_pair(path, package=""):
    write_image(path)
    write_dump(path.with_suffix(".xml"), package)


def build_manifest(*names):
    return "".join(
        json.dumps({"file": name, "package": "app", "tree": TREE}) + "\n" for name in names
    )


def read_validation_flags(path):
    return {pair.image_path.name: pair.is_validation for pair in read_pairs(path)}


def test_screenshots_are_matched_with_adjacent_dumps(tmp_path, caplog):
    write_image(tmp_path / "a/b/Home.v2.PNG")
    write_dump(tmp_path / "a/b/home.V2.XML")
    write_image(tmp_path / "states/screen_0101.jpg")
    state = {"views": [{"class": "Frame", "bounds": [[0, 0], [1080, 1800]]}]}
    (tmp_path / "states/state_0101.json").write_text(json.dumps(state))
    (tmp_path / "states/state_0101.xml").write_text("<annotation/>")
    write_image(tmp_path / "Home.v2.png")
    pairs = read_pairs(tmp_path)
    assert [pair.image_path.name for pair in pairs] == ["Home.v2.PNG", "screen_0101.jpg"]
    assert [pair.hierarchy.root.box for pair in pairs] == [(0, 0, 54, 90)] * 2
    assert "Images with no dump, skipped: 1, such as" in caplog.text


def test_size_follows_exif_orientation(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (96, 54)).save(tmp_path / "a.jpg", exif=exif)
    write_dump(tmp_path / "a.xml")
    assert [(pair.width, pair.height) for pair in read_pairs(tmp_path)] == [(54, 96)]


def test_directory_names_select_the_validation_split(tmp_path):
    for name in ("train/test/a", "Validation/app/b", "more/test/c", "test-tickets/d"):
        write_pair(tmp_path / f"{name}.png")
    assert read_validation_flags(tmp_path) == {
        "a.png": False,
        "b.png": True,
        "c.png": True,
        "d.png": False,
    }
    assert read_validation_flags(tmp_path / "Validation") == {"b.png": True}


def test_validation_split_is_a_stable_fifth_of_apps(tmp_path):
    for app in range(50):
        write_pair(tmp_path / f"first/{app}.png", f"org.app{app}")
        write_pair(tmp_path / f"more/{app}-again.png", f"org.app{app}")
    first, combined = read_validation_flags(tmp_path / "first"), read_validation_flags(tmp_path)
    assert 5 <= sum(first.values()) <= 15
    for app in range(50):
        assert first[f"{app}.png"] == combined[f"{app}.png"] == combined[f"{app}-again.png"]


def test_single_app_is_split_by_file_name(tmp_path):
    for screen in range(50):
        write_pair(tmp_path / f"{screen}.png", "org.shop")
    assert 5 <= sum(read_validation_flags(tmp_path).values()) <= 15


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_manifests_take_precedence_over_directories(tmp_path, encoding):
    for name in "abc":
        write_pair(tmp_path / f"images/{name}.png")
    windows_text = (build_manifest("images\\a.png") + "\n").replace("\n", "\r\n")
    (tmp_path / "train.jsonl").write_bytes(windows_text.encode(encoding))
    (tmp_path / "train.jsonl.gz").write_bytes(
        gzip.compress(build_manifest("images/c.png").encode())
    )
    (tmp_path / "val.jsonl.gz").write_bytes(
        gzip.compress(build_manifest("images/b.png").encode(encoding))
    )
    assert read_validation_flags(tmp_path) == {"a.png": False, "b.png": True}
    (pair,) = read_pairs(tmp_path / "val.jsonl.gz")
    assert (pair.is_validation, pair.hierarchy.package) == (True, "app")
    assert pair.hierarchy.root.box == (0, 0, 54, 90)


def test_each_invalid_manifest_row_is_reported(tmp_path):
    write_image(tmp_path / "a.png")
    invalid_rows = (
        '{"file": "a.png"}\n{"file": \n{"file": "a.png", "tree": {"cls": "", "bounds": 3}}\n'
    )
    (tmp_path / "train.jsonl").write_text(build_manifest("a.png", "lost.png", "\0") + invalid_rows)
    (tmp_path / "val.jsonl.gz").write_bytes(gzip.compress(build_manifest("a.png").encode())[:-9])
    causes = [":2: .*lost.png", ":3: .*path", ':4: .*"tree"', ":5: .*JSON", ":6: .*bounds 3"]
    expected = "\n.*".join(
        [*(f"train.jsonl{cause}.*" for cause in causes), "val.jsonl.gz: .*trunc"]
    )
    with pytest.raises(InvalidInput, match=expected):
        read_pairs(tmp_path)


def test_each_invalid_dump_or_image_is_reported(tmp_path):
    for name in "abc":
        write_pair(tmp_path / f"{name}.png")
    (tmp_path / "a.xml").write_text("<hierarchy>\n<node")
    (tmp_path / "b.xml").write_text("<annotation/>")
    (tmp_path / "c.png").write_text("a page")
    with pytest.raises(
        InvalidInput, match=r"a.xml:2: .*truncated.*\n.*b.xml: .*not a dump.*\n.*c.png"
    ):
        read_pairs(tmp_path)


def test_path_without_pairs_is_rejected(tmp_path):
    write_image(tmp_path / "a.png")
    with pytest.raises(InvalidInput, match="no screenshot with a dump"):
        read_pairs(tmp_path)
    with pytest.raises(InvalidInput, match="not a directory"):
        read_pairs(tmp_path / "a.png")
    with pytest.raises(NotFound):
        read_pairs(tmp_path / "lost")


def test_real_validation_manifest_is_read(shared):
    pairs = read_pairs(shared / "data/trees/val.jsonl.gz")
    assert [pair.is_validation for pair in pairs] == [True] * 96
    assert pairs[0].hierarchy.root.box == (14, 297, 526, 626)
