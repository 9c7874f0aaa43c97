"""Import rules that .importlinter does not cover: third-party packages, tests and start-up."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from importlib.util import resolve_name

import pytest

from tests.support.paths import ROOT


def iter_imports(directory, *, top_level_only=False):
    """Yield `(module, imported dotted name)` for each import under `directory`."""
    for file in (ROOT / directory).rglob("*.py"):
        tree = ast.parse(file.read_bytes())
        module = ".".join(file.relative_to(ROOT / directory).with_suffix("").parts)
        for node in tree.body if top_level_only else ast.walk(tree):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = ""
                if isinstance(node, ast.ImportFrom):
                    source = "." * node.level + (node.module or "")
                    prefix = resolve_name(source, module.rpartition(".")[0]) + "."
                yield from ((module, prefix + alias.name) for alias in node.names)


@pytest.fixture(scope="module")
def serving_imports():
    return [*iter_imports("services"), *iter_imports("clients/python")]


@pytest.mark.parametrize(
    ("imported", "allowed_importers"),
    [
        (r"(openvino|tensorrt|pycuda)\b", r"screenlens_services\.runtime\."),
        (r"(starlette|uvicorn)\b", r"screenlens_services\.serving\.http\."),
        (r"pymilvus\b", r"screenlens_services\.indexer\.storage\.milvus\."),
        (r"screenlens\.v1\b", r"screenlens\.|.*\.(app\.factory|gateway\..*|service|messages)$"),
    ],
)
def test_package_is_imported_only_by_its_adapters(serving_imports, imported, allowed_importers):
    importers = {module for module, name in serving_imports if re.match(imported, name)}
    assert importers
    assert [module for module in importers if not re.match(allowed_importers, module)] == []


def test_serving_never_imports_torch(serving_imports):
    assert [pair for pair in serving_imports if pair[1].startswith(("torch", "transformers"))] == []


def test_client_imports_only_its_declared_dependencies():
    project = tomllib.loads((ROOT / "clients/python/pyproject.toml").read_text())["project"]
    declared = {re.match(r"[\w-]+", line)[0] for line in project["dependencies"]}
    distributions = packages_distributions()
    for module, name in iter_imports("clients/python", top_level_only=True):
        if (package := name.partition(".")[0]) not in {"screenlens", *sys.stdlib_module_names}:
            providers = {provider.lower().replace("_", "-") for provider in distributions[package]}
            assert declared & providers, module


@pytest.mark.slow
def test_tests_import_no_test_module_and_no_benchmark():
    forbidden = re.compile(r"benchmarks\b|tests\.(\w+\.)*test_")
    assert [pair for pair in iter_imports("tests") if forbidden.match(pair[1])] == []


def test_help_imports_nothing_slow():
    command = [sys.executable, "-X", "importtime", "-m", "screenlens", "--help"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.split()[-1] for line in log.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "grpc", "PIL", "rich", "asyncio", "screenlens_services"}
