"""The pre-commit hooks install the same tool versions as `make lint`."""

import tomllib
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]


def test_hook_requirements_match_dev_extra():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    (repository,) = yaml.safe_load((ROOT / ".pre-commit-config.yaml").read_text("utf-8"))["repos"]
    for hook in repository["hooks"]:
        assert set(hook["additional_dependencies"]) <= set(project["optional-dependencies"]["dev"])
