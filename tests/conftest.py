"""Fixtures for all tests, and the selection of the tests that need the dev environment."""

from contextlib import ExitStack
from importlib.util import find_spec

import pytest

from screenlens import Client
from screenlens.demo.templates import TEMPLATES, draw_screen
from screenlens_services.app import factory
from screenlens_services.detector.service import Detector
from screenlens_services.gateway.service import Gateway
from screenlens_services.generator.service import Generator
from screenlens_services.indexer.service import Indexer
from screenlens_services.perception.service import Perception
from screenlens_services.serving.server import Server
from tests.support.paths import ROOT

pytest.register_assert_rewrite(
    "tests.support.store_contract",
    "tests.support.description_contract",
    "tests.support.file_identity_contract",
    "tests.support.listing_contract",
)

# These modules import torch, Playwright or MkDocs, or run Android's tools. They get the `heavy`
# marker from this list, because a module that cannot be imported cannot declare one.
_HEAVY_MODULES = [
    "client/android/test_android_tools.py",
    "docs/test_docs.py",
    "docs/test_examples.py",
    "docs/test_site.py",
    "services/generator/test_codegen_rendering.py",
    "services/generator/test_writing_systems.py",
    "training/test_detector_evaluation.py",
    "training/test_detector_inputs.py",
    "training/test_synthetic_*.py",
    "training/test_train*.py",
    "web/test_*.py",
]
collect_ignore_glob = [] if find_spec("torch") else _HEAVY_MODULES


def pytest_itemcollected(item):
    if any(item.path.match(f"tests/{pattern}") for pattern in _HEAVY_MODULES):
        item.add_marker(pytest.mark.heavy)


@pytest.fixture(autouse=True)
def isolated_data_directory(tmp_path, monkeypatch):
    """Keeps tests out of the developer's default library."""
    for variable in ("XDG_DATA_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(variable, str(tmp_path / "data"))


@pytest.fixture
def default_thread_counts(monkeypatch):
    """Removes CI's limits, so that new networks and subprocesses start their thread pools."""
    for variable in ("SCREENLENS_INFERENCE_THREADS", "OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        monkeypatch.delenv(variable, raising=False)


@pytest.fixture(scope="session")
def shared():
    """Third-party datasets, in a directory beside the checkout."""
    directory = ROOT.parent / "shared"
    if not (directory / "inputs").is_dir():
        pytest.skip(f"{directory} does not exist")
    return directory


@pytest.fixture(scope="session")
def gallery(tmp_path_factory):
    """A directory with two half-size screens of each demo template. Tests must not modify it."""
    directory = tmp_path_factory.mktemp("gallery")
    for template in TEMPLATES:
        for seed in range(2):
            draw_screen(template, seed).reduce(2).save(directory / f"{template}-{seed}.png")
    return directory


@pytest.fixture(scope="session")
def detector():
    return Detector()


@pytest.fixture(scope="session")
def perception():
    return Perception()


@pytest.fixture(scope="session")
def generator():
    return Generator()


@pytest.fixture
def serve():
    """Starts real servers on free loopback ports, and stops them after the test."""
    with ExitStack() as stack:

        def start_server(service, descriptors=factory.GATEWAY_DESCRIPTORS, *, load=True, **options):
            server = Server(service, descriptors, **options)
            stack.callback(server.stop, 0)
            if load:
                server.load()
            return server

        yield start_server


@pytest.fixture(params=["in-process", "one server", "apart"])
def lens(request, tmp_path, serve, detector, perception, generator):
    """A client of each deployment, with an empty library in `tmp_path`."""
    library = tmp_path / "library"
    if request.param == "in-process":
        client = Client(library=library)
    elif request.param == "one server":
        client = Client(serve(Gateway(detector, Indexer(library), perception, generator)).address)
    else:
        gateway = factory.create_remote_gateway(
            serve(detector, factory.DETECTOR_DESCRIPTORS).address,
            serve(Indexer(library), factory.INDEXER_DESCRIPTORS).address,
            serve(perception, factory.PERCEPTION_DESCRIPTORS).address,
            serve(generator, factory.GENERATOR_DESCRIPTORS).address,
        )
        client = Client(serve(gateway).address)
    with client:
        yield client
