"""Tests of device selection on a machine with no GPU. See tests/gpu for the GPU cases."""

import subprocess
import sys

import pytest

import screenlens_native
from screenlens import Client
from screenlens.common.errors import InvalidInput, Unusable

no_gpu = pytest.mark.skipif(bool(screenlens_native.gpu_names()), reason="there is a GPU")
_NO_GPU_PATTERN = "no usable NVIDIA GPU|no CUDA kernels"


@no_gpu
def test_requesting_a_missing_gpu_is_an_error():
    with pytest.raises(Unusable, match=_NO_GPU_PATTERN):
        Client(device="cuda")


@no_gpu
@pytest.mark.parametrize(
    "command", ["detect a.png --device cuda", "serve --port 0 --device cuda", "engines build"]
)
def test_commands_report_why_there_is_no_gpu(command):
    arguments = [sys.executable, "-m", "screenlens", *command.split()]
    result = subprocess.run(arguments, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    assert len(result.stderr.splitlines()) == 1
    assert any(reason in result.stderr for reason in _NO_GPU_PATTERN.split("|"))


@no_gpu
def test_auto_selects_the_cpu_if_tensorrt_is_unusable(tmp_path, monkeypatch, gallery):
    (tmp_path / "tensorrt.py").write_text("raise ImportError('libnvinfer.so.11')")
    (tmp_path / "other.engine").touch()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("SCREENLENS_ENGINES", str(tmp_path))
    with Client() as client:
        assert client.detect(gallery / "menu-0.png").elements


@pytest.mark.parametrize(
    ("server", "device", "message"),
    [
        (None, "gpu", "one of auto, cpu, cuda"),
        ("127.0.0.1:1", "cpu", "a server has its own device"),
    ],
)
def test_invalid_device_option_is_rejected(server, device, message):
    with pytest.raises(InvalidInput, match=message):
        Client(server, device=device)
