"""Predicted ratings and score reports, through the SDK and the CLI."""

import csv
import io
import math
import shutil
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from screenlens import Client, InvalidInput, Unusable
from screenlens.cli.app import app
from screenlens.common.metric_names import DEFAULT_METRICS, METRIC_DESCRIPTIONS, SCALES
from screenlens.common.rpc import CallContext
from screenlens.reports.scores.thresholds import ScoreThreshold
from screenlens.v1.common_pb2 import Layout
from screenlens.v1.perception_pb2 import AssessRequest
from screenlens_services.core.coarse_kinds import ITEM_KINDS
from screenlens_services.runtime import model_files
from tests.support.cli import run_cli, run_cli_json
from tests.support.images import encode_test_image
from tests.support.platforms import needs_symlinks, skip_on_windows


@pytest.fixture(scope="module")
def local_client():
    return Client()


@pytest.fixture
def pages(shared):
    """Sharp screenshots of desktop pages that are not in the ratings model's training set."""
    return {
        path.name.split(".")[0]: path for path in (shared / "data/metrics").glob("*_website.png")
    }


def get_score_values(response):
    return [response.scores[scale].value for scale in SCALES]


@pytest.mark.slow
def test_every_deployment_gives_the_same_response(lens, local_client, gallery):
    response = lens.score(gallery / "menu-0.png", heat_map=True)
    assert response == local_client.score(gallery / "menu-0.png", heat_map=True)
    assert set(response.metrics) == set(response.percentiles) == set(METRIC_DESCRIPTIONS)
    kinds = [element.kind for element in lens.detect(gallery / "menu-0.png").elements]
    assert response.metrics["elements"] == sum(kind not in ITEM_KINDS for kind in kinds)
    assert "phone screen" in response.outside
    for score in map(response.scores.get, SCALES):
        assert 1 <= score.low <= score.value <= score.high <= 7
        effects = [abs(driver.effect) for driver in score.drivers]
        assert effects == sorted(effects, reverse=True)
    levels = np.asarray(Image.open(io.BytesIO(response.heat_map)))
    assert levels.shape == (response.height, response.width)
    assert levels.mean() / 16 == pytest.approx(response.metrics["feature_congestion"], 0.02)


@pytest.mark.slow
def test_dense_text_scores_higher_complexity_and_lower_aesthetics(local_client, pages):
    dense, sparse = local_client.score(pages["wikipedia"]), local_client.score(pages["aalto"])
    assert dense.outside == sparse.outside == ""
    assert dense.scores["complexity"].value > sparse.scores["complexity"].value + 0.5
    assert dense.scores["complexity"].percentile > sparse.scores["complexity"].percentile
    assert dense.scores["aesthetics"].value < sparse.scores["aesthetics"].value - 0.5
    assert dense.percentiles["edge_congestion"] > 50 > sparse.percentiles["edge_congestion"]
    assert sum(driver.effect for driver in dense.scores["aesthetics"].drivers) < 0


@pytest.mark.slow
def test_scores_are_robust_to_compression_and_resizing(local_client, pages):
    for path in pages.values():
        page = Image.open(io.BytesIO(local_client.preview(path, 1280, 800)))
        expected = pytest.approx(get_score_values(local_client.score(page)), abs=0.15)
        assert (
            get_score_values(local_client.score(encode_test_image(page, "JPEG", quality=60)))
            == expected
        )
        assert (
            get_score_values(
                local_client.score(page.resize((2560, 1600), Image.Resampling.LANCZOS))
            )
            == expected
        )


@pytest.mark.slow
def test_long_page_is_rated_by_its_top_and_measured_in_full(local_client, pages):
    top, rest = (np.asarray(Image.open(pages[n]).convert("RGB")) for n in ("aalto", "wikipedia"))
    long_page = np.vstack([top, rest, rest])
    full_response, top_response = local_client.score(long_page), local_client.score(long_page[:960])
    assert full_response.rated_region.bottom == 960
    assert get_score_values(full_response) == pytest.approx(get_score_values(top_response), abs=0.1)
    assert get_score_values(local_client.score(long_page[:1400])) == pytest.approx(
        get_score_values(top_response), abs=0.1
    )
    assert full_response.metrics["jpeg_bytes"] > 2 * top_response.metrics["jpeg_bytes"]


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(1, 1), (800, 1280), (3000, 2), (2, 3000)])
def test_out_of_distribution_image_gets_finite_scores_and_a_warning(local_client, shape):
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    for pixels in (noise, noise * 0):
        response = local_client.score(pixels)
        assert all(map(math.isfinite, response.metrics.values()))
        assert all(1 <= value <= 7 for value in get_score_values(response))
        assert response.outside


@pytest.mark.slow
def test_metrics_are_computed_without_the_ratings_model(tmp_path, monkeypatch, gallery):
    shutil.copy(model_files.find_model("detector").path, tmp_path)
    monkeypatch.setattr(model_files, "BUNDLED_MODELS_DIRECTORY", tmp_path)
    response = Client().score(gallery / "menu-0.png", all_metrics=True)
    assert (set(response.metrics), len(response.scores)) == (set(METRIC_DESCRIPTIONS), 0)
    arguments = ["score", str(gallery / "menu-0.png"), "--fail-if", "complexity>9"]
    with pytest.raises(Unusable, match="cannot be checked"):
        CliRunner().invoke(app, arguments, catch_exceptions=False)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("ratings.npz", b"junk", "damaged"),
        ("ratings.npz", b"", "damaged"),
        ("appearance.onnx", b"other", "keep the two together"),
    ],
)
def test_unusable_model_is_reported(tmp_path, gallery, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(Unusable, match=message):
        Client(models=tmp_path).score(gallery / "menu-0.png")


def test_service_refuses_a_layout_of_another_size(perception):
    layout = Layout(width=9, height=8, style="web")
    request = AssessRequest(image=encode_test_image(Image.new("RGB", (8, 8)), "PNG"), layout=layout)
    with pytest.raises(InvalidInput, match="image's size"):
        perception.Assess(request, CallContext(60))


@pytest.mark.parametrize(
    ("text", "breached"),
    [("complexity>5", False), (" Complexity >= 5.0", True), ("white_space<.25", True)],
)
def test_threshold_is_parsed_and_evaluated(text, breached):
    assert (
        bool(ScoreThreshold.parse(text).describe_violation({"complexity": 5, "white_space": 0.2}))
        == breached
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--fail-if", "complexity"], "in quotes"),
        (["--fail-if", "complexity>4,5"], "4.5"),
        (["--fail-if", "complexity>nan"], "a number"),
        (["--fail-if", "colourfulness>3"], "is it colorfulness?"),
        (["--fail-if", "aesthetics<3", "--metrics-only"], "no scores"),
        (["--compare"], "two images"),
        (["--csv", "-", "--json"], "name a file"),
    ],
)
def test_invalid_options_are_refused_before_scoring(arguments, message):
    result = CliRunner().invoke(app, ["score", "absent.png", *arguments])
    assert result.exit_code == 2
    assert message in " ".join(result.output.split())


class ReportParser(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.mark.slow
def test_directory_is_scored_to_csv_and_html(gallery, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    special_name = '=1+1,"<script>é.png'
    shutil.copy(gallery / "menu-0.png", special_name)
    shutil.copy(gallery / "photos-0.png", "photos.PNG")
    (tmp_path / "broken.png").write_text("<html>")
    lines = run_cli_json("score", ".", "--csv", "out/a.csv", "--report", "out/a.html", status=1)
    with (tmp_path / "out/a.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["file"] for row in rows] == [f"./{special_name}", "broken.png", "photos.PNG"]
    assert "web page" in rows[1]["error"]
    assert rows[1]["error"] == lines[1]["error"]
    for row, line in zip(rows[::2], lines[::2], strict=True):
        assert {n: float(row[n]) for n in DEFAULT_METRICS} == pytest.approx(line["metrics"], 1e-9)
        assert float(row["aesthetics_low"]) == round(line["scores"]["aesthetics"]["low"], 4)
    page = ReportParser(tmp_path / "out/a.html")
    assert "script" not in page.tags
    assert all(
        part in page.text for part in (special_name, "broken.png", "only a guess", *DEFAULT_METRICS)
    )
    assert sorted(source[:5] for source in page.sources) == ["#desi"] * 2 + ["data:"] * 2
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["a.csv", "a.html"]


@pytest.mark.slow
def test_comparison_reports_differences_and_failed_thresholds(local_client, gallery, tmp_path):
    simple_path, complex_path = gallery / "welcome-0.png", gallery / "photos-0.png"
    sizes = [
        int(local_client.score(path).metrics["jpeg_bytes"]) for path in (simple_path, complex_path)
    ]
    threshold_options = "--fail-if", f"jpeg_bytes>{min(sizes)}", "--fail-if", "wave>1"
    result = run_cli(
        "score",
        simple_path,
        complex_path,
        "--compare",
        "--heat-map",
        tmp_path,
        *threshold_options,
        status=1,
    )
    row = next(line.split() for line in result.stdout.splitlines() if line.startswith("jpeg_bytes"))
    assert row[1:4] == [f"{sizes[0]:,}", f"{sizes[1]:,}", f"{sizes[1] - sizes[0]:+,}"]
    assert result.stderr.count("failed: ") == 1
    assert f"jpeg_bytes is {max(sizes):,}" in result.stderr
    assert Image.open(tmp_path / "photos-0-clutter.png").size == Image.open(complex_path).size
    passed = run_cli("score", simple_path, "--fail-if", "complexity>7")
    assert "90% interval" in passed.stdout


@pytest.mark.parametrize("option", ["--csv", "--report", "--heat-map"])
def test_existing_user_file_is_never_overwritten(gallery, tmp_path, option):
    user_file = shutil.copy(gallery / "menu-0.png", tmp_path / "mine.png")
    CliRunner().invoke(
        app, ["score", option, str(user_file), str(gallery / "menu-1.png"), "--metrics-only"]
    )
    assert user_file.read_bytes() == (gallery / "menu-0.png").read_bytes()
    assert list(tmp_path.iterdir()) == [user_file]


@pytest.mark.slow
@needs_symlinks
def test_second_run_overwrites_only_unmodified_outputs(gallery, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(gallery / "menu-0.png", tmp_path)
    (tmp_path / "link.csv").symlink_to(table := tmp_path / "kept/a.csv")
    outputs = "--csv", "link.csv", "--report", "a.html", "--heat-map", "maps"
    for _ in range(2):
        assert CliRunner().invoke(app, ["score", ".", "--metrics-only", *outputs]).exit_code == 0
        assert table.read_text().count(".png") == 1
    table.write_text(edited := table.read_text().replace("error", "error,my_rating"))
    with pytest.raises(InvalidInput, match="did not write it"):
        CliRunner().invoke(app, ["score", ".", *outputs], catch_exceptions=False)
    assert table.read_text() == edited


@pytest.mark.slow
@skip_on_windows("requires /dev/stdout")
def test_csv_is_written_to_a_pipe(gallery):
    result = run_cli("score", gallery / "menu-0.png", "--metrics-only", "--csv", "/dev/stdout")
    assert "file,width,height,style,elements" in result.stdout
