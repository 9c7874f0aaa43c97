"""Run the docs' examples verbatim, in a directory that has the files that they name.

Examples that train models or need another process are only parsed, by test_docs.py.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from screenlens import Client
from screenlens_services.app import factory
from tests.support import android_projects as android
from tests.support.doc_examples import PAGES, find_code_blocks, find_command_lines, get_page_id
from tests.support.paths import ROOT
from tests.support.platforms import needs_symlinks

PARSE_ONLY_PATTERN = (
    r" (train|eval|serve|engines|--server|--llm|--models|--library milvus)\b|designs\.zip"
)


@pytest.fixture(scope="module")
def input_directory(tmp_path_factory, gallery):
    directory = tmp_path_factory.mktemp("examples")
    for name in ("shots", "Screenshots", "Designs", "pages", "build/shots"):
        (directory / name).mkdir(parents=True)
        shutil.copy(gallery / "sign-in-1.png", directory / name)
    for name in ("login.png", "old.png", "sketch.jpg"):
        shutil.copy(gallery / "sign-in-0.png", directory / name)
    for name in ("home.png", "new.png", "pricing-page.png"):
        shutil.copy(gallery / "dialog-0.png", directory / name)
    node = '<node class="android.widget.%s" clickable="%s" bounds="%s"'
    frame = node % ("FrameLayout", "false", "[0,0][540,960]")
    button = node % ("ImageButton", "true", "[10,50][80,110]")
    for name in ("home.xml", "login.xml"):
        (directory / name).write_text(f"<hierarchy>{frame}>{button}/></node></hierarchy>")
    (directory / "ic_share.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><circle r="8"/></svg>'
    )
    json_button = {"cls": "ImageButton", "clickable": True, "bounds": [10, 50, 80, 110]}
    json_frame = {"cls": "FrameLayout", "bounds": [0, 0, 540, 960], "children": [json_button]}
    (directory / "home.json").write_text(json.dumps(json_frame))
    android.create_project(
        directory / "my-app", {android.LAYOUT: android.build_layout(android.build_button())}
    )
    for library in ("designs", "data/screenlens/library"):
        with Client(library=directory / library) as client:
            client.index(gallery / "places-0.png")
    return directory


@pytest.fixture
def working_directory(input_directory, tmp_path, monkeypatch):
    """Change to a copy of the inputs, which is also the home directory."""
    shutil.copytree(input_directory, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", os.getenv("XDG_CACHE_HOME", str(Path.home() / ".cache")))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


def find_runnable_commands(page):
    lines = find_command_lines(page, "screenlens")
    return [line for line in lines if not re.search(PARSE_ONLY_PATTERN, line)]


def run_shell_command(line):
    return subprocess.run(["bash", "-o", "pipefail", "-c", line], capture_output=True, text=True)


@pytest.mark.parametrize("page", [*filter(find_runnable_commands, PAGES)], ids=get_page_id)
def test_cli_examples_succeed(page, input_directory, working_directory):
    for line in find_runnable_commands(page):
        shutil.copytree(input_directory / "my-app", "my-app", dirs_exist_ok=True)
        result = run_shell_command(line)
        may_report_violation = " audit " in line or "--fail-if" in line
        assert result.returncode in (0, may_report_violation), (line, result.stderr)
        assert not re.search("error:|Traceback", result.stderr), (line, result.stderr)


@needs_symlinks
@pytest.mark.parametrize(
    "page", [page for page in PAGES if find_code_blocks(page, "python")], ids=get_page_id
)
def test_python_examples_succeed(page, working_directory):
    namespace = {}
    Path("corrected").symlink_to("first-pass")
    for block in find_code_blocks(page, "python"):
        exec(compile(block, page.name, "exec"), namespace)


def test_curl_examples_succeed(working_directory, serve):
    server = serve(factory.create_local_gateway("designs"), http_port=0)
    *json_lines, zip_line = find_command_lines(ROOT / "docs/deployment/http.md", "curl")
    for line in (*json_lines, zip_line):
        command = line.replace("http://127.0.0.1:50080", server.url)
        result = run_shell_command(f"{command} --fail --noproxy '*'")
        assert result.returncode == 0, (line, result.stderr)
        assert line == zip_line or all(map(json.loads, result.stdout.splitlines()))
    shutil.unpack_archive("draft.zip", "draft")
    assert Path("draft/index.html").exists()
