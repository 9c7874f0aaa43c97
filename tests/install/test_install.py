"""Installs into fresh virtual environments outside the checkout, with no compiler on the PATH.

Run with `make test-install`, which first builds the wheel in dist/. That is the only compilation.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import venv
from importlib.metadata import PathDistribution
from pathlib import Path
from zipfile import Path as ZipPath

import pytest
from packaging.utils import parse_wheel_filename
from PIL import Image

ROOT = Path(__file__).parents[2]
MODELS_DIRECTORY = "screenlens_services/models"


class VirtualEnvironment:
    """A new virtual environment whose processes have only its own bin/ on the PATH."""

    def __init__(self, directory):
        venv.create(directory, symlinks=True)
        self.directory = directory
        (self.site_packages,) = directory.glob("lib/*/site-packages")
        self.variables = {
            name: value
            for name, value in os.environ.items()
            if name not in {"CC", "CXX", "PYTHONPATH"}
        } | {"PATH": str(directory / "bin"), "XDG_DATA_HOME": str(directory / "data")}

    def install_package(self, path):
        """Install a wheel or a source directory, taking every dependency as a wheel."""
        pip = [sys.executable, "-m", "pip", "--python", self.directory / "bin/python"]
        command = [*pip, "install", "--quiet", "--only-binary", ":all:", path]
        subprocess.run(command, check=True, env=self.variables)

    def run_cli(self, *arguments, expected_success=True):
        result = subprocess.run(
            ["screenlens", *arguments],
            cwd=self.directory,
            env=self.variables,
            capture_output=True,
            text=True,
        )
        assert (result.returncode == 0) == expected_success, result.stderr
        return result

    def run_cli_json(self, *arguments):
        return json.loads(self.run_cli(*arguments, "--json").stdout)


def read_licence_expression(wheel_path):
    (dist_info,) = (path for path in ZipPath(wheel_path).iterdir() if path.suffix == ".dist-info")
    return PathDistribution(dist_info).metadata["License-Expression"]


def list_models(wheel_path):
    return {path.name for path in ZipPath(wheel_path, f"{MODELS_DIRECTORY}/").iterdir()}


@pytest.fixture(scope="module")
def wheel_path():
    paths = list(ROOT.glob("dist/screenlens-*.whl"))
    assert len(paths) == 1, f"expected one wheel from `make wheel` in dist/, found {paths}"
    return paths[0]


@pytest.fixture(scope="module")
def wheel_environment(tmp_path_factory, wheel_path):
    environment = VirtualEnvironment(tmp_path_factory.mktemp("wheel"))
    environment.install_package(wheel_path)
    return environment


@pytest.fixture(scope="module")
def demo_directory(wheel_environment):
    wheel_environment.run_cli("demo")
    return wheel_environment.directory / "screenlens-demo"


@pytest.fixture
def screenshot_path(demo_directory):
    return demo_directory / "gallery/menu-0.png"


@pytest.fixture
def server_address(wheel_environment, tmp_path):
    """Run `screenlens serve` from the wheel on a free loopback port, with an empty library."""
    with subprocess.Popen(
        ["screenlens", "serve", "--port", "0", "--library", tmp_path / "library"],
        env=wheel_environment.variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as server:
        try:
            log = ""
            while not (match := re.search(r"ready on (127\.0\.0\.1:\d+)", log)):
                line = server.stdout.readline()
                assert line, f"the server exited: {log}"
                log += line
            yield match[1]
        finally:
            server.kill()


def test_wheel_has_only_manylinux_tags(wheel_path):
    *_, tags = parse_wheel_filename(wheel_path.name)
    assert all(tag.platform.startswith("manylinux") for tag in tags)


def test_demo_runs_from_wheel_without_compiler(wheel_environment, demo_directory, screenshot_path):
    for compiler in "cc", "c++", "gcc", "g++", "clang++", "nvcc":
        assert not shutil.which(compiler, path=wheel_environment.variables["PATH"])
    with Image.open(demo_directory / "results.png") as contact_sheet:
        contact_sheet.verify()
    library = demo_directory / "library"
    response = wheel_environment.run_cli_json("search", screenshot_path, "--library", library)
    assert response["hits"][0]["source"] == str(screenshot_path)


def test_wheel_includes_web_ui_but_not_cuda_or_torch(wheel_environment):
    assert (wheel_environment.site_packages / "screenlens_web/files/js/main.js").is_file()
    assert wheel_environment.run_cli_json("doctor")["cuda"] == "kernels not built"
    assert not (wheel_environment.site_packages / "torch").exists()


def test_wheel_includes_ratings_model_and_declares_its_licence(
    wheel_path, wheel_environment, screenshot_path
):
    assert {"ratings.npz", "ratings.txt"} <= list_models(wheel_path)
    assert read_licence_expression(wheel_path) == "Apache-2.0 AND CC-BY-NC-SA-3.0"
    assert len(wheel_environment.run_cli_json("score", screenshot_path)["scores"]) == 3


def test_metrics_are_computed_without_ratings_model(wheel_environment, screenshot_path):
    model_path = wheel_environment.site_packages / MODELS_DIRECTORY / "ratings.npz"
    backup_path = model_path.rename(wheel_environment.directory / model_path.name)
    try:
        response = wheel_environment.run_cli_json("score", screenshot_path, "--all")
    finally:
        backup_path.rename(model_path)
    assert (len(response["metrics"]), response["scores"]) == (46, {})


def test_git_url_build_without_ratings_is_apache_licensed(tmp_path, wheel_path):
    # wheel.cmake=false skips compiling the kernels, which `make wheel` has covered.
    pip_wheel = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", tmp_path]
    subprocess.run(
        [*pip_wheel, "--config-settings", "wheel.cmake=false", f"git+{ROOT.as_uri()}"],
        check=True,
        env=os.environ | {"SCREENLENS_RATINGS": "OFF"},
    )
    (git_wheel_path,) = tmp_path.glob("*.whl")
    assert list_models(git_wheel_path) == list_models(wheel_path) - {"ratings.npz", "ratings.txt"}
    assert read_licence_expression(git_wheel_path) == "Apache-2.0"


def test_client_only_package_works_with_server(tmp_path, screenshot_path, server_address):
    client = VirtualEnvironment(tmp_path / "client")
    client.install_package(ROOT / "clients/python")
    server_option = f"--server={server_address}"
    client.run_cli("index", *screenshot_path.parent.glob("*-0.png"), server_option)
    response = client.run_cli_json("search", screenshot_path, "--sheet", "hits.png", server_option)
    assert response["hits"][0]["source"] == str(screenshot_path)
    client.run_cli("score", screenshot_path, "--report", "report.html", server_option)
    result = client.run_cli("detect", screenshot_path, expected_success=False)
    assert "only the client is installed" in result.stderr
