"""Tests of building and caching TensorRT engines, and of device selection."""

import json
import shutil

import numpy as np
import onnx
import pytest
import tensorrt
from typer.testing import CliRunner

from screenlens.cli.app import app
from screenlens.common.errors import Unusable
from screenlens_services.generator.alt_text.icon_classifier import _SPEC, IconClassifier
from screenlens_services.runtime.device import CPU, choose_device
from screenlens_services.runtime.gpu import engines as engines_module
from screenlens_services.runtime.model_files import ModelFile, find_model

CLASSIFIER_FILE = find_model("icon-namer")
ICON = np.pad(np.zeros((8, 30, 3), np.uint8), ((16, 16), (5, 5), (0, 0)), constant_values=255)


@pytest.fixture
def builds(monkeypatch):
    calls, build = [], engines_module._build_engine
    monkeypatch.setattr(
        engines_module, "_build_engine", lambda *graph: calls.append(1) or build(*graph)
    )
    return calls


def save_modified_classifier(tmp_path, change):
    model = onnx.load(CLASSIFIER_FILE.path)
    change(model)
    onnx.save(model, tmp_path / "icon-namer.onnx")
    return ModelFile(tmp_path / "icon-namer.onnx")


def test_engine_is_built_once_and_named_by_model_gpu_and_tensorrt(empty_engine_directory, builds):
    for _ in range(2):
        device = choose_device("cuda")
        assert IconClassifier(CLASSIFIER_FILE, device).classify_icons([ICON])[0].name == "minus"
    (file,) = empty_engine_directory.iterdir()
    assert len(builds) == 1
    gpu_name = device.cuda_device.name.lower().replace(" ", "-")
    fingerprint, version = CLASSIFIER_FILE.fingerprint, tensorrt.__version__
    assert file.name == f"icon-namer-{fingerprint}-{gpu_name}-tensorrt-{version}.engine"


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda _: b"",
        lambda content: content[:-1],
        lambda content: content[:9999] + b"\xff\0" + content[10001:],
    ],
)
def test_corrupt_engine_is_rebuilt(empty_engine_directory, builds, gpu, corrupt):
    IconClassifier(CLASSIFIER_FILE, gpu)
    (file,) = empty_engine_directory.iterdir()
    file.write_bytes(corrupt(file.read_bytes()))
    assert IconClassifier(CLASSIFIER_FILE, gpu).classify_icons([ICON])[0].name == "minus"
    IconClassifier(CLASSIFIER_FILE, gpu)
    assert (len(builds), list(empty_engine_directory.iterdir())) == (2, [file])


def test_engine_is_rebuilt_for_another_model_gpu_tensorrt_or_release(
    empty_engine_directory, builds, gpu, tmp_path, monkeypatch
):
    IconClassifier(CLASSIFIER_FILE, gpu)
    IconClassifier(
        save_modified_classifier(tmp_path, lambda model: setattr(model, "doc_string", "new")), gpu
    )
    gpu.cuda_device.name = "Another GPU"
    IconClassifier(CLASSIFIER_FILE, gpu)
    gpu.cuda_device.tensorrt_version = "11.99"
    IconClassifier(CLASSIFIER_FILE, gpu)
    monkeypatch.setattr(engines_module, "__version__", "99")
    IconClassifier(CLASSIFIER_FILE, gpu)
    assert (len(builds), len(list(empty_engine_directory.iterdir()))) == (5, 4)


def test_renamed_engine_file_is_not_used(empty_engine_directory, builds, gpu):
    IconClassifier(CLASSIFIER_FILE, gpu)
    first, gpu.cuda_device.name = gpu.engine_paths["icon namer"], "Another GPU"
    IconClassifier(CLASSIFIER_FILE, gpu)
    shutil.copy(first, gpu.engine_paths["icon namer"])
    IconClassifier(CLASSIFIER_FILE, gpu)
    assert len(builds) == 3


def test_engine_is_used_even_if_it_cannot_be_cached(empty_engine_directory, gpu, batch_shapes):
    empty_engine_directory.touch()
    assert IconClassifier(CLASSIFIER_FILE, gpu).classify_icons([ICON])[0].name == "minus"
    assert batch_shapes
    assert f"cannot be stored in {empty_engine_directory}" in gpu.cache_write_error


def test_auto_builds_engines_only_for_a_server_and_reuses_cached_ones(
    empty_engine_directory, builds, batch_shapes
):
    assert choose_device("auto") is CPU
    IconClassifier(CLASSIFIER_FILE, choose_device("auto", is_server=True))
    device = choose_device("auto")
    IconClassifier(CLASSIFIER_FILE, device).classify_icons([ICON])
    assert (len(builds), len(batch_shapes)) == (1, 1)
    device.engine_paths["icon namer"].write_bytes(b"damaged")
    assert IconClassifier(CLASSIFIER_FILE, device).classify_icons([ICON])[0].name == "minus"
    assert (len(builds), len(batch_shapes)) == (1, 1)
    assert choose_device("cpu", is_server=True) is CPU


def add_determinant(model):
    scores, node = model.graph.output[0].name, onnx.helper.make_node
    model.graph.node[-1].output[0] = "plain"
    model.graph.node.append(node("Transpose", ["plain"], ["turned"]))
    model.graph.node.append(node("MatMul", ["plain", "turned"], ["square"]))
    model.graph.node.append(node("Det", ["square"], ["number"]))
    model.graph.node.append(node("Add", ["plain", "number"], [scores]))


def rename_axis(model):
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "glyphs"


def add_data_dependent_node(model):
    model.graph.node.append(onnx.helper.make_node("NonZero", ["scores"], ["places"]))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (add_determinant, "Det"),
        (rename_axis, "unknown free axis"),
        (add_data_dependent_node, "needs the CPU"),
    ],
)
def test_rejected_model_is_an_error_only_if_the_gpu_is_required(
    empty_engine_directory, gpu, tmp_path, change, reason
):
    file, auto_device = (
        save_modified_classifier(tmp_path, change),
        choose_device("auto", is_server=True),
    )
    with pytest.raises(Unusable, match=reason):
        gpu.create_gpu_backend(file, _SPEC)
    assert auto_device.create_gpu_backend(file, _SPEC) is None
    assert reason in auto_device.cpu_fallback_reasons["icon namer"]
    assert not empty_engine_directory.exists()


def test_engines_build_command_builds_every_engine_and_doctor_reports_them(
    engine_directory, builds
):
    run = CliRunner().invoke
    lines = run(app, ["engines", "build", "--json"], catch_exceptions=False).stdout.splitlines()
    built = {line["network"]: line["file"] for line in map(json.loads, lines)}
    assert ", ".join(built) == (
        "detector, recogniser, CJK recogniser, embedder, appearance, tree encoder, tree decoder, "
        "icon namer"
    )
    assert set(built.values()) <= set(map(str, engine_directory.iterdir()))
    builds.clear()
    findings = json.loads(run(app, ["doctor", "--json"], catch_exceptions=False).stdout)
    assert findings["networks"] == "GPU, with 8 engines"
    assert f"TensorRT {tensorrt.__version__}" in findings["cuda"]
    assert not builds
