"""Tests of reading ratings from CSV files."""

import codecs
import unicodedata

import numpy as np
import pytest

from screenlens import InvalidInput, NotFound
from screenlens_training.common.csv_reader import read_table
from screenlens_training.scores.dataset import read_ratings

VALID_CSV = "file,complexity,aesthetics\nshots/café.png,2.5,7\nshots/b.png,4,\n"


@pytest.fixture
def read_csv(tmp_path):
    (tmp_path / "shots").mkdir()
    for name, content in (("café", "a"), ("b", "b"), ("copy-of-b", "b")):
        (tmp_path / f"shots/{name}.png").write_text(content)

    def read_ratings_by_content(content, **options):
        table = tmp_path / "ratings.csv"
        table.write_bytes(content if isinstance(content, bytes) else content.encode())
        dataset = read_ratings([table], **options)
        rows = zip(dataset.image_paths, np.nan_to_num(dataset.ratings).tolist(), strict=True)
        return dataset.columns, {path.read_text(): row for path, row in rows}

    return read_ratings_by_content


@pytest.mark.parametrize(
    "content",
    [
        VALID_CSV,
        VALID_CSV.replace("2.5", "\uff12\uff0e\uff15"),
        codecs.BOM_UTF8 + VALID_CSV.replace("\n", "\r\n").encode(),
        VALID_CSV.replace("\n", "\r"),
        VALID_CSV.replace("/", "\\").encode("cp1252"),
        VALID_CSV.replace(",", "\t").encode("utf-16"),
        unicodedata.normalize("NFD", VALID_CSV),
        "sep=;\n" + VALID_CSV.replace(",", ";").replace("2.5", "2,5"),
        "Study of 3 May,,\n,,\n" + VALID_CSV.replace("2.5", '"2,5"') + ",,\n\n",
        ' Aesthetics (1-7),Note,File Name , COMPLEXITY,,\n7,"a, b\nc",shots/café.png,2.50\n'
        "#N/A,,shots/b.png, 4,,\n",
        "file,rater,complexity,aesthetics\nshots/café.png,1,2,7\nshots/b.png,1,3\n"
        "file,rater,complexity,aesthetics\nshots/café.png,2,3,-\nshots/copy-of-b.png,2,5,\n",
    ],
)
def test_ratings_csv_accepts_spreadsheet_dialects(read_csv, content):
    assert read_csv(content) == (["complexity", "aesthetics"], {"a": [2.5, 7], "b": [4, 0]})


def test_appeal_columns_keep_the_header_order(read_csv):
    table = "file,aesthetics,appeal_main,appeal_minor\nshots/b.png,1,,2\nshots/café.png,1,3,4"
    assert read_csv(table)[0] == ["aesthetics", "appeal_main", "appeal_minor"]


def test_utf_8_is_not_misdetected(read_csv, tmp_path):
    (tmp_path / "€.png").write_text("c")
    assert read_csv("file,complexity\n€.png,3\n")[1] == {"c": [3]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["€", "™", "½", "“Größe”", "çà", "a\xa0b"])
@pytest.mark.parametrize("leading_row_count", [0, 500])
def test_table_is_decoded_exactly(tmp_path, encoding, name, leading_row_count):
    text = "# Ratings\nfile,note\n" + "a.png,coding: cp1252\n" * leading_row_count
    text += f"{name}.png,{name}\n"
    (tmp_path / "table.csv").write_bytes(text.encode(encoding))
    assert read_table(tmp_path / "table.csv")[-1].cells == {"file": f"{name}.png", "note": name}


def test_custom_scale_is_rescaled_except_for_appeal(read_csv):
    table = "file,appeal_of_100,orderliness\nshots/café.png,83,0\nshots/b.png,12,5"
    expected = ["orderliness", "appeal_of_100"], {"a": [1, 83], "b": [4, 12]}
    assert read_csv(table, scale=(0, 10)) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "needs a header"),
        ("shots/b.png,4", "needs a header"),
        ("file,beauty\nshots/b.png,4", "no rating in a column complexity"),
        ("file,appeal\nshots/b.png,4", "beside appeal"),
        ("file,complexity,Complexity\nshots/b.png,4,5", "two columns named complexity"),
        (VALID_CSV.replace("2.5", "2,5"), "line 2 has more cells"),
        (VALID_CSV.replace("2.5", "02-May"), "line 2: the complexity '02-May' is not a number"),
        (VALID_CSV.replace("4", "9"), "line 3: the complexity 9 is not from 1 to 7.*--scale"),
        (VALID_CSV.replace("shots/b.png", ""), "line 3 has no image path"),
        (VALID_CSV + "Total,6.5,14", "line 4: there is no image .*Total"),
    ],
)
def test_invalid_ratings_are_rejected(read_csv, content, message):
    with pytest.raises((InvalidInput, NotFound), match=message):
        read_csv(content)
