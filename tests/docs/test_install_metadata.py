"""The documented Python versions and platforms agree with the packaging metadata."""

import re
import tomllib

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from tests.support.paths import ROOT

PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
INSTALL_GUIDE = (ROOT / "docs/getting-started/install.md").read_text("utf-8")


def list_allowed_minor_versions():
    specifier = SpecifierSet(PYPROJECT["project"]["requires-python"])
    return [minor for minor in range(100) if f"3.{minor}" in specifier]


def test_requires_python_is_the_range_that_wheels_are_built_for():
    built_versions = re.match(r"cp3\{(.*?)\}", PYPROJECT["tool"]["cibuildwheel"]["build"])[1]
    assert list_allowed_minor_versions() == [int(minor) for minor in built_versions.split(",")]


def test_docs_state_the_range_of_requires_python():
    first, *_, last = list_allowed_minor_versions()
    for text in INSTALL_GUIDE, (ROOT / "README.md").read_text("utf-8"):
        assert set(re.findall(r"Python 3\.(\d+) to 3\.(\d+)", text)) == {(str(first), str(last))}


def test_docs_state_the_clients_requires_python():
    client = tomllib.loads((ROOT / "clients/python/pyproject.toml").read_text("utf-8"))
    (documented_version,) = re.findall(r"Python (3\.\d+) or later", INSTALL_GUIDE)
    assert client["project"]["requires-python"] == f">={documented_version}"


def test_docs_state_the_macos_deployment_target():
    target = PYPROJECT["tool"]["cibuildwheel"]["environment"]["MACOSX_DEPLOYMENT_TARGET"]
    assert f"| macOS {target.removesuffix('.0')}, " in INSTALL_GUIDE


def test_opencv_that_needs_macos_15_is_excluded_only_on_macos():
    def is_allowed(platform):
        return all(
            "5.1.0.95" in requirement.specifier
            for requirement in map(Requirement, PYPROJECT["project"]["dependencies"])
            if requirement.name == "opencv-python-headless"
            and (not requirement.marker or requirement.marker.evaluate({"sys_platform": platform}))
        )

    assert (is_allowed("darwin"), is_allowed("linux")) == (False, True)
