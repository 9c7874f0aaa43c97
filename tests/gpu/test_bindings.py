"""Checks the backend's calls and the fake TensorRT against NVIDIA's bindings package.

That package needs TensorRT's libraries only to create objects. With empty stub libraries it can be
imported, which exposes its real names and signatures.
"""

import ast
import ctypes
import importlib.util
import inspect
import re
import subprocess
import sys
from functools import reduce
from pathlib import Path

import numpy as np
import pytest

from screenlens_services.runtime import gpu

FAKE_TENSORRT_PATH = Path(__file__).parent / "fakes/for_tensorrt/tensorrt.py"


def load_module(name, path):
    spec = importlib.util.spec_from_file_location(name, path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


@pytest.fixture(scope="module")
def real_tensorrt(tmp_path_factory):
    package = importlib.util.find_spec("tensorrt_bindings")
    if not importlib.util.find_spec("tensorrt_libs"):
        directory, binary = (
            tmp_path_factory.mktemp("empty"),
            Path(package.origin).with_name("tensorrt.so"),
        )
        undefined_symbols = subprocess.check_output(
            ["nm", "-D", "--undefined-only", binary], text=True
        )
        names = re.findall(r"U ((?:create|get|init)\w+)$", undefined_symbols, re.MULTILINE)
        (directory / "empty.c").write_text(
            "".join(f"void* {name}() {{ return 0; }}" for name in names)
        )
        for library in ("nvinfer", "nvinfer_plugin", "nvonnxparser"):
            name = f"lib{library}.so.11"
            command = ["cc", "-shared", "-fPIC", f"-Wl,-soname,{name}", "empty.c", "-o", name]
            subprocess.run(command, cwd=directory, check=True)
            ctypes.CDLL(directory / name)
    return importlib.import_module("tensorrt_bindings")


def iter_signatures(method):
    """Yield each overload's parameter names, and the number of parameters with no default."""
    for parameter_list in re.findall(r"^(?:\d\. )?\w+\((.*)\) -> ", method.__doc__, re.MULTILINE):
        names = re.findall(r"(?:^|, )(\w+): ", parameter_list)
        yield names, len(names) - parameter_list.count(" = ")


def test_every_tensorrt_name_that_the_backend_uses_exists(real_tensorrt):
    source = "".join(path.read_text() for path in Path(gpu.__file__).parent.glob("*.py"))
    nodes = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Attribute))
    used = {text for text in map(ast.unparse, nodes) if re.fullmatch(r"trt(\.\w+)+", text)}
    assert {"trt.Builder", "trt.BuilderFlag.TF32"} < used
    for name in used:
        reduce(getattr, name.split(".")[1:], real_tensorrt)
    assert real_tensorrt.__version__.startswith("11.")


def test_fake_methods_match_the_real_signatures(real_tensorrt):
    """Any call that works on the fake must also be valid for TensorRT."""
    fake_tensorrt, compared_count = load_module("fake_tensorrt", FAKE_TENSORRT_PATH), 0
    for name, fake_class in inspect.getmembers(fake_tensorrt, inspect.isclass):
        if fake_class.__module__ != "fake_tensorrt":
            continue
        for member, value in vars(fake_class).items():
            if inspect.isfunction(value) and (member == "__init__" or member[0] != "_"):
                parameters, method = (
                    [*inspect.signature(value).parameters],
                    getattr(getattr(real_tensorrt, name), member),
                )
                assert any(
                    names[: len(parameters)] == parameters and required_count <= len(parameters)
                    for names, required_count in iter_signatures(method)
                ), f"{name}.{member}"
                compared_count += 1
            elif member[0] != "_":
                assert hasattr(getattr(real_tensorrt, name), member), f"{name}.{member}"
    assert compared_count > 15


def test_logger_and_shapes_work_with_the_real_classes(real_tensorrt, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorrt", real_tensorrt)
    logger = load_module(
        "cuda_device", Path(gpu.__file__).with_name("cuda_device.py")
    ).TENSORRT_LOGGER
    for severity in ("ERROR", "WARNING", "VERBOSE"):
        real_tensorrt.ILogger.log(logger, getattr(real_tensorrt.ILogger, severity), severity)
    assert logger.last_error == "ERROR"
    assert tuple(real_tensorrt.Dims((1, 32, 3))) == (1, 32, 3)
    assert [
        real_tensorrt.nptype(dtype) for dtype in (real_tensorrt.uint8, real_tensorrt.int64)
    ] == [np.uint8, np.int64]
