"""Runs an ONNX network on the CPU, with OpenVINO.

Each of a spec's `static_shapes` has a separate compiled model, which is up to 10% faster than the
dynamic one and uses about 50 MB. A server compiles all of them before it reports ready. A CLI
command compiles only those that it uses.
"""

import json
import os
import platform
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from screenlens.common.errors import InvalidInput, Unusable
from screenlens.common.process_local import leak_after_fork
from screenlens.common.version import __version__
from screenlens_services.core.instrumentation import report_batch
from screenlens_services.core.lazy import Lazy
from screenlens_services.runtime.batching import Arrays, Batcher, get_row_shapes, run_concatenated
from screenlens_services.runtime.cache import (
    build_file_name,
    get_cache_directory,
    read_cached,
    write_cached,
)
from screenlens_services.runtime.cpu_quota import count_usable_cores, is_quota_limited
from screenlens_services.runtime.fork_barrier import defer_fork
from screenlens_services.runtime.model_files import BUNDLED_MODELS_DIRECTORY, ModelFile
from screenlens_services.runtime.spec import SETTINGS_KEY, ModelSpec, Shape, Subgraph

THREAD_COUNT_VARIABLE = "SCREENLENS_INFERENCE_THREADS"
_CONVERTER_MODULE = "openvino.tools.ovc"
_OPTIONS: dict[str, object] = {
    "PERFORMANCE_HINT": "LATENCY",
    # Pinned threads would wait for a core that another process is using.
    "ENABLE_CPU_PINNING": False,
}
_FP32_OPTIONS = {
    # The default is 16 bits on some processors, so boxes would differ between machines.
    "INFERENCE_PRECISION_HINT": "f32",
    # Likewise, some would quantise activations that multiply 8-bit weights, changing embeddings.
    "DYNAMIC_QUANTIZATION_GROUP_SIZE": 0,
}
# OpenVINO's bindings initialise C++ statics on first use and release the GIL meanwhile. A second
# thread would wait for the static while holding the GIL: a deadlock. So first uses are serialised.
_initialization_lock = threading.Lock()


@cache
def import_openvino() -> Any:
    """Import and return `openvino` without its converter, whose import sends usage telemetry."""
    with defer_fork(), _initialization_lock:
        blocked = sys.modules.setdefault(_CONVERTER_MODULE, None) is None  # type: ignore[arg-type]
        try:
            import openvino
        finally:
            if blocked:
                del sys.modules[_CONVERTER_MODULE]
    return openvino


@cache
def _get_core(process_id: int) -> Any:
    """Return the only OpenVINO Core of the process `process_id`. A forked child gets its own.

    Each Core's CPU plugin installs an alternate signal stack, and restores the previous one when it
    is destroyed. If Cores are destroyed out of order, that stack is already unmapped, and the next
    signal, such as Ctrl-C, crashes the process.
    """
    core = import_openvino().Core()
    leak_after_fork(core)
    return core


def _get_thread_limit() -> int | None:
    """Return the number of threads per inference, or None for OpenVINO's default."""
    if not (value := os.environ.get(THREAD_COUNT_VARIABLE)):
        return count_usable_cores() if is_quota_limited() else None
    if not value.isdecimal() or int(value) < 1:
        raise InvalidInput(f"{THREAD_COUNT_VARIABLE} must be a positive integer, got {value!r}")
    return min(int(value), count_usable_cores())


class CpuBackend:
    """Runs a network, compiling it for each shape on first use and caching the result on disk."""

    def __init__(self, file: ModelFile, spec: ModelSpec) -> None:
        self._options = _OPTIONS | ({} if spec.cpu_fp16 else _FP32_OPTIONS)
        if platform.machine().lower() in ("x86_64", "amd64"):
            # On Arm, OpenVINO's results are wrong unless its kernel cache is off, as by default.
            self._options["CPU_RUNTIME_CACHE_CAPACITY"] = str(spec.cpu_kernel_cache_size)
        else:
            # On Arm, the 8-bit path runs the detector's first layer with a slow reference kernel.
            self._options["LP_TRANSFORMS_MODE"] = "NO"
        self._path, self._spec, openvino = file.path, spec, import_openvino()
        self._cache_key = repr(
            (file.fingerprint, __version__, openvino.get_version(), self._options)
        )
        # A cached model takes its thread count when it is imported, so the key omits it.
        if thread_count := _get_thread_limit():
            self._options["INFERENCE_NUM_THREADS"] = thread_count
        with defer_fork(), _initialization_lock, self._translate_model_errors():
            leak_after_fork(self)
            self._core = _get_core(os.getpid())
            self.settings, has_dynamic_batch, self.output_count = json.loads(
                self._read_cache("metadata") or self._build_metadata(file)
            )
        self._max_batch_size = spec.cpu_max_batch_size if has_dynamic_batch else 1
        self._batcher = Batcher(worker_count=1)
        shapes = (None, *spec.static_shapes)
        self._compiled_models = {
            shape: Lazy(partial(self._load_or_compile, file, shape)) for shape in shapes
        }

    def compile_all(self) -> None:
        """Compile the network for dynamic shapes and for each of the spec's static shapes."""
        for compiled_model in self._compiled_models.values():
            compiled_model.get()

    def run(self, inputs: Arrays) -> Arrays:
        """Run inference, batched with concurrent calls if the spec allows it."""
        if self._max_batch_size == 1:
            return self._run_batch(inputs)
        run_batch = partial(run_concatenated, self._run_batch)
        return self._batcher.run(
            run_batch, inputs, get_row_shapes(inputs), len(inputs[0]), self._max_batch_size
        )

    def _run_batch(self, inputs: Arrays) -> Arrays:
        report_batch(self._spec.name, len(inputs[0]))
        return (
            self._compiled_models.get(inputs[0].shape, self._compiled_models[None])
            .get()
            .run(inputs)
        )

    def _read_model(self, file: ModelFile) -> tuple[Any, dict[str, Any]]:
        spec = self._spec
        adapt = spec.adapter.adapt_openvino if spec.adapter else _read_embedded_settings
        model, settings = adapt(self._core.read_model(file.content))
        if settings.get("role") != spec.role:
            raise Unusable(f"{self._path} is not a Screenlens {spec.role}")
        if spec.subgraph:
            model = _extract_subgraph(import_openvino(), model, spec.subgraph)
        return model, settings

    def _build_metadata(self, file: ModelFile) -> bytes:
        """Cache and return JSON: the settings, whether batches are dynamic, the output count."""
        model, settings = self._read_model(file)
        has_dynamic_batch = model.inputs[0].partial_shape[0].is_dynamic
        metadata = json.dumps([settings, has_dynamic_batch, len(model.outputs)]).encode()
        self._write_cache("metadata", metadata)
        return metadata

    def _load_or_compile(self, file: ModelFile, shape: Shape | None) -> "_CompiledModel":
        name = shape or "any shape"
        with defer_fork(), _initialization_lock, self._translate_model_errors():
            if cached := self._read_cache(name):
                with suppress(RuntimeError):  # It was compiled for another processor.
                    return _CompiledModel(self._core.import_model(cached, "CPU", self._options))
            model, _ = self._read_model(file)
            if shape:
                batch, other_inputs = shape[0], model.inputs[1:]
                shapes = {
                    port: [batch, *port.partial_shape[1:].to_shape()] for port in other_inputs
                }
                model.reshape({model.inputs[0]: list(shape), **shapes})
            compiled = self._core.compile_model(model, "CPU", self._options)
            self._write_cache(name, compiled.export_model().getvalue())
            return _CompiledModel(compiled)

    def _read_cache(self, name: object) -> bytes | None:
        return read_cached(self._get_cache_path(name), self._cache_key)

    def _write_cache(self, name: object, content: bytes) -> None:
        with suppress(OSError):
            write_cached(self._get_cache_path(name), self._cache_key, content)

    def _get_cache_path(self, name: object) -> Path:
        """Return a cache path. Non-bundled models of a role share it, which bounds the cache."""
        origin = "shipped" if self._path.parent == BUNDLED_MODELS_DIRECTORY else "other"
        return get_cache_directory("programs") / build_file_name(origin, self._spec.name, name)

    @contextmanager
    def _translate_model_errors(self) -> Iterator[None]:
        try:
            yield
        except (RuntimeError, ValueError) as error:
            raise Unusable(f"{self._path} is damaged, or is not a Screenlens model") from error


def read_initializer(file: ModelFile, name: str) -> NDArray[np.float32] | None:
    """Return the ONNX initializer `name` of a valid model, or None if its graph does not use it."""
    with defer_fork(), _initialization_lock:
        for node in _get_core(os.getpid()).read_model(file.content).get_ops():
            if node.get_type_name() == "Constant" and name in node.output(0).names:
                return np.array(node.data, np.float32)
    return None


def _read_embedded_settings(model: Any) -> tuple[Any, dict[str, Any]]:
    return model, json.loads(model.get_rt_info(["framework", SETTINGS_KEY]).astype(str))


def _extract_subgraph(openvino: Any, model: Any, subgraph: Subgraph) -> Any:
    def select_nodes(nodes: list[Any], ports: list[Any]) -> list[Any]:
        pairs = zip(nodes, ports, strict=True)
        return [node for node, port in pairs if subgraph.contains_port(port.names)]

    results, inputs = model.get_results(), model.get_parameters()
    return openvino.Model(select_nodes(results, model.outputs), select_nodes(inputs, model.inputs))


class _CompiledModel:
    """A compiled OpenVINO model with a pool of inference requests. Thread-safe."""

    def __init__(self, compiled: Any) -> None:
        self._compiled, self._tensor = compiled, import_openvino().Tensor
        self._input_dtypes = [port.element_type.to_dtype() for port in compiled.inputs]
        self._idle_requests: list[Any] = []
        self._has_run = False

    def run(self, inputs: Arrays) -> Arrays:
        with defer_fork(), nullcontext() if self._has_run else _initialization_lock:
            outputs = self._infer(inputs)
        self._has_run = True
        return outputs

    def _infer(self, inputs: Arrays) -> Arrays:
        try:
            request = self._idle_requests.pop()
        except IndexError:
            request = self._compiled.create_infer_request()
        # `infer` can set the inputs itself, but its checks took an eighth of the tree model's time.
        for index, (array, dtype) in enumerate(zip(inputs, self._input_dtypes, strict=True)):
            contiguous = (
                array if array.dtype == dtype and array.flags.carray else array.astype(dtype, "C")
            )
            request.set_input_tensor(index, self._tensor(contiguous, shared_memory=True))
        outputs: Arrays = request.infer().to_tuple()
        self._idle_requests.append(request)
        return outputs
