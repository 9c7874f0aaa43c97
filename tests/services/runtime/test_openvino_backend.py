"""Tests of the OpenVINO backend and its compiled model cache."""

import json
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from screenlens import InvalidInput
from screenlens.demo.templates import draw_screen
from screenlens_services.detector.model import resize_for_network
from screenlens_services.runtime.model_files import find_model, resolve_model_path
from screenlens_services.runtime.network import Network
from screenlens_services.runtime.openvino_backend import THREAD_COUNT_VARIABLE, CpuBackend
from screenlens_services.runtime.spec import ModelSpec
from tests.support.platforms import skip_on_windows

pytestmark = pytest.mark.usefixtures("default_thread_counts")

CONCURRENT_FIRST_RUNS_SCRIPT = """
import sys, threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
import numpy as np
from screenlens_services.runtime.model_files import find_model
from screenlens_services.runtime.network import Network
from screenlens_services.runtime.spec import ModelSpec

network = Network(find_model("embedder", Path("vins")), ModelSpec("embedder"))
barrier = threading.Barrier(16)
network.compile_all()
sys.setswitchinterval(1e-6)

def run(_):
    barrier.wait()
    return network.run(np.zeros((1, 256, 256, 4), "B"), np.zeros((1, 18), "f"))[0].tobytes()

print(len(set(ThreadPoolExecutor(16).map(run, range(16)))))
"""


@pytest.mark.slow
def test_concurrent_first_runs_do_not_deadlock():
    for _ in range(5):
        command = [sys.executable, "-c", CONCURRENT_FIRST_RUNS_SCRIPT]
        assert subprocess.run(command, capture_output=True, timeout=60).stdout.strip() == b"1"


def test_static_shape_model_gives_the_same_outputs():
    images = resize_for_network(np.asarray(draw_screen("menu", 0)))[None]
    dynamic_outputs, static_outputs = (
        Network(find_model("detector"), ModelSpec("detector", static_shapes)).run(images)
        for static_shapes in ([], [images.shape])
    )
    for item, static_output in zip(dynamic_outputs, static_outputs, strict=True):
        # Fused arithmetic rounds a few 8-bit activations the other way.
        np.testing.assert_allclose(item, static_output, atol=0.1)
        assert np.abs(item - static_output).mean() < 0.005


@pytest.mark.slow
@skip_on_windows("Windows ignores XDG_CACHE_HOME")
def test_cached_model_gives_the_same_outputs_and_is_rebuilt_if_corrupt(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    images = resize_for_network(np.asarray(draw_screen("menu", 0)))[None]

    def run():
        outputs = Network(find_model("detector"), ModelSpec("detector")).run(images)
        return [output.tobytes() for output in outputs]

    compiled = run()
    (cache_file,) = tmp_path.glob("screenlens/programs/*-shape")
    inode = cache_file.stat().st_ino
    assert (run(), cache_file.stat().st_ino) == (compiled, inode)
    content = cache_file.read_bytes()
    cache_file.write_bytes(content[:4_000_000] + bytes(100_000) + content[4_100_000:])
    assert run() == compiled
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache_file))  # Nothing can be written under a file.
    assert run() == compiled


@pytest.mark.slow
@skip_on_windows("Windows ignores XDG_CACHE_HOME")
@pytest.mark.parametrize("values", [("1", ""), ("", "1")])
def test_thread_limit_applies_to_a_cached_model(tmp_path, monkeypatch, values):
    def get_thread_count(value, cache_name):
        monkeypatch.setenv(THREAD_COUNT_VARIABLE, value)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / cache_name))
        backend = CpuBackend(find_model("embedder"), ModelSpec("embedder"))
        return backend._compiled_models[None].get()._compiled.get_property("INFERENCE_NUM_THREADS")

    first_value, second_value = values
    get_thread_count(first_value, "shared")
    (cache_file,) = tmp_path.glob("shared/screenlens/programs/*-shape")
    inode = cache_file.stat().st_ino
    expected = 1 if second_value else get_thread_count(second_value, "empty")
    assert get_thread_count(second_value, "shared") == expected
    assert cache_file.stat().st_ino == inode


@pytest.mark.parametrize("value", ["0", "-1", "two"])
def test_invalid_thread_limit_is_rejected(monkeypatch, value):
    monkeypatch.setenv(THREAD_COUNT_VARIABLE, value)
    with pytest.raises(InvalidInput, match=THREAD_COUNT_VARIABLE):
        CpuBackend(find_model("embedder"), ModelSpec("embedder"))


@skip_on_windows("Windows ignores XDG_CACHE_HOME")
def test_cache_is_not_reused_for_another_model(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    for models in (None, Path("vins"), None):
        shutil.copy(resolve_model_path("embedder", models), tmp_path)
        network = Network(find_model("embedder", tmp_path), ModelSpec("embedder"))
        assert ("palette" in network.settings) == bool(models)


@pytest.mark.slow
@skip_on_windows("Windows ignores XDG_CACHE_HOME")
@pytest.mark.skipif(platform.machine() != "x86_64", reason="these are x86's instructions")
def test_older_instruction_sets_give_the_same_elements(tmp_path, gallery):
    """Without VNNI, products of 8-bit numbers saturate unless the weights keep to 7 bits."""
    images = sorted(gallery.glob("*-0.png"))[:4]
    command = [sys.executable, "-m", "screenlens", "detect", "--json", *images]
    boxes = []
    for instruction_set in ("ALL", "AVX2", "SSE41"):
        environment = os.environ | {
            "ONEDNN_MAX_CPU_ISA": instruction_set,
            "XDG_CACHE_HOME": str(tmp_path),
        }
        lines = subprocess.run(command, capture_output=True, check=True, env=environment).stdout
        elements = [item for line in lines.splitlines() for item in json.loads(line)["elements"]]
        boxes.append([([*item["box"].values()], item["score"]) for item in elements])
    confident_boxes = [box for box, score in boxes[0] if score > 0.6]
    assert len(confident_boxes) > 30
    for other_boxes in boxes[1:]:
        edges = np.array([box for box, _ in other_boxes])
        assert max(np.abs(edges - box).max(axis=1).min() for box in confident_boxes) < 2


@pytest.mark.slow
def test_signal_is_handled_after_clients_are_destroyed_out_of_order():
    program = """
import gc, signal
from screenlens import Client
from screenlens.demo.templates import draw_screen

clients = [Client() for _ in range(3)]
for client in clients:
    client.detect(draw_screen("menu", 0))
while clients:
    client = clients.pop(0)
    client.close()
    del client
    gc.collect()
signal.signal(signal.SIGINT, lambda *_: print("handled"))
signal.raise_signal(signal.SIGINT)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "handled\n"), result.stderr
