"""Fixtures for the GPU tests. Fakes replace missing libraries: see docs/deployment/gpu.md."""

import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from screenlens_services.runtime.device import choose_device
from tests.native.gpu_memory import ON_HOST

FAKES_DIRECTORY = Path(__file__).parent / "fakes"
if ON_HOST:
    sys.path.insert(0, str(FAKES_DIRECTORY / "for_pycuda"))
if ON_HOST or not find_spec("tensorrt"):
    sys.path.insert(0, str(FAKES_DIRECTORY / "for_tensorrt"))


@pytest.fixture(scope="session")
def session_engine_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("engines")


@pytest.fixture(autouse=True)
def engine_directory(session_engine_directory, monkeypatch):
    """One engine cache for the session, so that each engine is built once."""
    monkeypatch.setenv("SCREENLENS_ENGINES", str(session_engine_directory))
    return session_engine_directory


@pytest.fixture
def empty_engine_directory(engine_directory, tmp_path, monkeypatch):
    monkeypatch.setenv("SCREENLENS_ENGINES", str(tmp_path / "engines"))
    return tmp_path / "engines"


@pytest.fixture
def gpu(engine_directory):
    return choose_device("cuda")


@pytest.fixture
def batch_shapes(monkeypatch):
    """The shape of the first input of each run on the GPU."""
    from screenlens_services.runtime.gpu.worker import GpuWorker

    shapes, infer = [], GpuWorker.infer

    def record_and_infer(worker, *inputs):
        shapes.append(inputs[0].shape)
        return infer(worker, *inputs)

    monkeypatch.setattr(GpuWorker, "infer", record_and_infer)
    return shapes


@pytest.fixture
def gpu_faults():
    if not ON_HOST:
        pytest.skip("only the fake pycuda supports fault injection")
    from pycuda import driver

    yield driver.faults
    driver.faults.out_of_memory = driver.faults.sticky_error = False
