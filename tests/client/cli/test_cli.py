"""Tests the CLI as a subprocess."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from screenlens import Client
from screenlens.reports.overlay import save_overlay
from tests.support.cli import run_cli, run_cli_json
from tests.support.platforms import skip_on_windows
from tests.support.processes import run_service_processes

pytestmark = pytest.mark.slow


def test_detect_prints_a_line_for_each_input(gallery, tmp_path):
    bad, blank = tmp_path / "bad.png", tmp_path / "blank.png"
    bad.write_text("<html>")
    Image.new("RGB", (3, 2)).save(blank)
    failed, empty, detected = run_cli_json("detect", bad, blank, gallery / "menu-0.png", status=1)
    assert failed == {"file": str(bad), "error": f"{bad}: it is a web page (HTML), not an image"}
    assert empty == {
        "file": str(blank),
        "width": 3,
        "height": 2,
        "style": "web",
        "elements": [],
        "scale": 0,
        "device": "desktop",
        "rotation": 0,
        "screen_boxes": [],
    }
    (drawer,) = (element for element in detected["elements"] if element["kind"] == "drawer")
    assert drawer["box"].keys() == {"left", "top", "right", "bottom"}


@pytest.mark.parametrize("command", ["detect", "parse"])
def test_scale_option_is_reported(gallery, command):
    assert "(phone, scale 2.5)" in run_cli(command, gallery / "menu-0.png", "--scale", "2.5").stdout


def test_overlays_of_same_named_files_get_unique_names(gallery, tmp_path):
    shutil.copy(gallery / "photos-0.png", tmp_path / "menu-0.png")
    sources = [gallery / "menu-0.png", tmp_path / "menu-0.png"]
    assert "drawer" in run_cli("detect", *sources, "--overlay", tmp_path / "out").stdout
    for source, name in zip(sources, ["menu-0-elements.png", "menu-0-elements-2.png"], strict=True):
        difference = np.asarray(Image.open(tmp_path / "out" / name), int) - Image.open(source)
        assert 0.005 < (np.abs(difference).max(axis=2) > 60).mean() < 0.2


def test_search_supports_boxes_words_tags_and_completion(gallery, tmp_path):
    sign_in, settings = gallery / "sign-in-0.png", gallery / "settings-0.png"
    run_cli("index", sign_in, gallery / "photos-0.png", "--tag", "Old app")
    (added,) = run_cli_json("index", settings)
    run_cli("library", "tag", added["id"], "--add", "new")

    def get_hit_sources(*arguments):
        return [Path(hit["source"]) for hit in run_cli_json(*arguments)[0]["hits"]]

    # PowerShell redirects a command's output as UTF-16.
    (boxes := tmp_path / "boxes.json").write_text(
        run_cli("detect", settings, "--json").stdout, "utf-16"
    )
    assert get_hit_sources("search", boxes, "-k", 1, "--sheet", tmp_path / "boxes.png") == [
        settings
    ]
    assert get_hit_sources("search", settings, "--tag", "old APP", "--without", "toolbar,tabs") == [
        sign_in
    ]
    assert get_hit_sources("search", "--tag", "new", "--with", "switch") == [settings]
    assert settings not in get_hit_sources(
        "search", "--like", added["id"], "--sheet", tmp_path / "like.png"
    )
    assert "Forgot your password?" in run_cli("search", "--words", "FORGOT", "--why").stdout
    field = ["--box", "input_field:32,250,328,294", "--sheet", tmp_path / "complete.png"]
    assert re.search(r"sign-in-0.*What they add.*button", run_cli("complete", *field).stdout, re.S)
    assert "button:30,380" in run_cli("search", "--box", "button:1,2,3", status=2).stderr
    assert "or a filter" in run_cli("search", status=2).stderr


def test_default_library_supports_index_search_list_and_delete(gallery, tmp_path):
    indexed = run_cli_json("index", gallery, tmp_path / "gone.png", status=1)
    assert indexed.pop().keys() == {"file", "error"}
    assert "0 added, 0 replaced, 16 already known, 0 failed" in run_cli("index", gallery).stderr

    query, sheet = indexed[0], tmp_path / "sheet.png"
    (response,) = run_cli_json("search", query["file"], "-k", 12, "--sheet", sheet)
    first = response["hits"][0]
    assert (first["id"], first["source"], first["distance"]) == (query["id"], query["file"], 0)
    assert Image.open(sheet).size == (2430, 856)

    run_cli("library", "delete", query["id"])
    assert query["id"] not in run_cli("search", query["file"], "--sheet", sheet).stdout
    assert {line["id"] for line in run_cli_json("library", "list")} == {
        result["id"] for result in indexed[1:]
    }


def test_overlay_does_not_overwrite_user_image(gallery, tmp_path):
    image = shutil.copy(gallery / "menu-0.png", tmp_path)
    assert "did not draw it" in run_cli("detect", image, "--overlay", image, status=1).stderr
    assert Path(image).read_bytes() == (gallery / "menu-0.png").read_bytes()


def test_control_characters_in_file_name_are_escaped(gallery, tmp_path):
    path = shutil.copy(gallery / "menu-0.png", tmp_path / "[red]\x1b]0;title\x07\n.png")
    run_cli("index", path)
    stdout = run_cli("search", path, "--sheet", tmp_path / "sheet.jpg").stdout
    assert stdout.count(r"[red]\x1b]0;title\x07\n.png") == 2


@skip_on_windows("Windows cannot send SIGTERM to a handler")
def test_five_processes_serve_and_stop_cleanly(gallery, tmp_path):
    query = gallery / "menu-0.png"
    with run_service_processes(tmp_path, tmp_path / "library") as (processes, gateway):
        run_cli("index", query, "--server", gateway)
        assert run_cli_json("search", query, "--server", gateway) == run_cli_json(
            "search", query, "--library", tmp_path / "library"
        )
        assert "search works" in run_cli("doctor", "--server", gateway).stdout
        assert len(run_cli_json("score", query, "--server", gateway)[0]["scores"]) == 3
        assert run_cli_json("tree", query, "--server", gateway)[0]["root"]["children"]
        assert gateway.startswith("127.0.0.1:")
        for process in processes:
            process.terminate()
        assert [process.wait(20) for process in processes] == [0] * 5


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["search", "x.png", "--server", "nowhere"], 1, "HOST:PORT"),
        (["index", "x.png", "--server", "127.0.0.1:1", "--library", "x"], 1, "own library"),
        (["search", "sign in"], 1, "put --words first"),
        (["detect", "https://example.com/a.png"], 1, "download it first"),
        (["library", "list", "--server", "127.0.0.1:1"], 1, "Is `screenlens serve` running?"),
        (["library", "list"], 1, "index some images first"),
        (["serve", "detector", "--library", "x"], 2, "does not use it"),
        (["serve", "--port", "0", "--library", __file__], 1, "not a directory"),
    ],
)
def test_invalid_arguments_print_error_message(arguments, status, message):
    assert message in run_cli(*arguments, status=status).stderr


def test_doctor_reports_working_and_corrupt_models(tmp_path):
    (results,) = run_cli_json("doctor")
    assert "41 kinds" in results["detector"]
    assert results["library"].endswith("none yet")
    (tmp_path / "embedder.onnx").write_text("junk")
    (tmp_path / "icon-namer.onnx").write_text("junk")
    (results,) = run_cli_json("doctor", "--models", tmp_path, status=1)
    assert all(results[component].startswith("PROBLEM") for component in ("embedder", "alt text"))


NETWORK_AUDIT_SCRIPT = """
import sys

def deny_network_access(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        print("NETWORK", arguments)
        raise OSError("refused by the test")

sys.addaudithook(deny_network_access)
from screenlens import Client
client = Client(library=sys.argv[1])
client.index(sys.argv[2])
client.search(sys.argv[2])
print([name for name in sys.modules if "telemetry" in name or name in ("torch", "grpc")])
"""


def test_client_uses_no_network_and_writes_only_model_cache(gallery, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    # OpenVINO disables its telemetry if CI's environment variables are set.
    environment = {"HOME": str(home), "PATH": os.environ["PATH"]}
    command = [
        sys.executable,
        "-c",
        NETWORK_AUDIT_SCRIPT,
        tmp_path / "library",
        gallery / "menu-0.png",
    ]
    process = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert process.stdout == "[]\n"
    assert {path.parent for path in home.rglob("*") if path.is_file()} == {
        home / ".cache/screenlens/programs"
    }


@pytest.mark.parametrize("command", ["detect", "parse", "tree", "search", "analyze"])
def test_directory_argument_expands_to_its_images(gallery, tmp_path, command):
    (screenshots := tmp_path / "shots").mkdir()
    (empty := tmp_path / "empty").mkdir()
    image = shutil.copy(gallery / "dialog-0.png", screenshots)
    save_overlay(Image.new("RGB", (9, 9)), screenshots / "dialog-0-elements.png")
    with Client() as client:
        client.index(image)
    failed, *lines = run_cli_json(command, empty, screenshots, status=1)
    assert failed == {"file": str(empty), "error": f"{empty}: the directory contains no images"}
    assert {(line["file"], line.get("error", "")) for line in lines} == {(image, "")}
