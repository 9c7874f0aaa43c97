"""Builds a network's TensorRT engine, or loads it from the cache."""

import json
import logging
import threading
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import tensorrt as trt

from screenlens.common.errors import Unusable
from screenlens.common.version import __version__
from screenlens_native import DeviceError
from screenlens_services.runtime.cache import read_cached, write_cached
from screenlens_services.runtime.gpu.cache import get_engine_path
from screenlens_services.runtime.gpu.cuda_device import TENSORRT_LOGGER, CudaDevice
from screenlens_services.runtime.model_files import ModelFile
from screenlens_services.runtime.spec import ModelSpec, Shape

log = logging.getLogger(__name__)
_Result = TypeVar("_Result")
_ShapeRange = Sequence[Shape]
"""An input's minimum, optimal and maximum shape."""
# The builder benchmarks its kernels, and a concurrent build would distort the timings.
_build_lock = threading.Lock()


def check_result(result: _Result, action: str) -> _Result:
    """Return the result of a TensorRT call, which signals failure with None or False.

    Raises:
        DeviceError: The call failed. The message has `action` and the logger's last error.
    """
    if result is None or result is False:
        raise DeviceError(f"TensorRT could not {action}: {TENSORRT_LOGGER.last_error}")
    return result


class SerializedEngine:
    """A serialized TensorRT engine with its tensor names and optimization profiles.

    It is usable after `load` or `build` has returned True.
    """

    def __init__(self, file: ModelFile, spec: ModelSpec, cuda_device: CudaDevice) -> None:
        self._file, self._spec, self._cuda_device = file, spec, cuda_device
        self.path = get_engine_path(
            spec.name, file.fingerprint, cuda_device.name, "tensorrt", cuda_device.tensorrt_version
        )
        self._cache_key = repr((self.path.name, __version__, spec.profiles, spec.gpu_fp16))
        self.name = spec.name
        self.cache_write_error = ""
        """The error message if the built engine could not be written to the cache."""
        self.input_names: list[str] = []
        self.output_names: list[str] = []
        self._profiles: list[list[_ShapeRange]] = []

    def load(self) -> bool:
        """Load the engine from the cache, and return whether a valid one was there."""
        content = read_cached(self.path, self._cache_key)
        return content is not None and self._load_content(content)

    def build(self) -> bool:
        """Build the engine, write it to the cache if possible, and return True.

        Raises:
            Unusable: TensorRT cannot build the graph.
        """
        from screenlens_services.runtime.gpu.graph import prepare_graph

        graph = prepare_graph(self._file, self._spec)
        log.warning("Building the %s's engine, which may take minutes", self._spec.name)
        with _build_lock, self._cuda_device.use_context():
            engine_bytes = _build_engine(graph.content, graph.profiles)
        # An engine may list its tensors in any order, so the graph's order is stored with it.
        ports = json.dumps([graph.profiles, graph.outputs]).encode()
        if engine_bytes is None or not self._load_content(
            content := b"%s\n%s" % (ports, engine_bytes)
        ):
            raise Unusable(f"TensorRT cannot build {self._file.path}: {TENSORRT_LOGGER.last_error}")
        try:
            write_cached(self.path, self._cache_key, content)
        except OSError as error:
            self.cache_write_error = (
                f"engines cannot be stored in {self.path.parent}: {error.strerror}"
            )
            log.warning("%s", self.cache_write_error)
        return True

    def deserialize(self) -> Any:
        """Return a new `ICudaEngine`. The CUDA context must be current."""
        return check_result(
            self._runtime.deserialize_cuda_engine(self._engine_bytes), "load an engine"
        )

    def find_profile(self, shapes: Sequence[Shape]) -> int | None:
        """Return the index of the first profile that accepts inputs of `shapes`, or None."""
        fits = (all(map(_is_in_range, shapes, ranges)) for ranges in self._profiles)
        return next((index for index, fit in enumerate(fits) if fit), None)

    def get_max_batch_size(self, shapes: Sequence[Shape]) -> int:
        """Return the largest batch size of any profile that accepts rows of these shapes.

        Together, the profiles must also accept every smaller batch size.
        """
        counts = (ranges[0][-1][0] for ranges in self._profiles)
        return max(
            rows
            for rows in counts
            if self.find_profile([(rows, *shape[1:]) for shape in shapes]) is not None
        )

    def _load_content(self, content: bytes) -> bool:
        ports, _, self._engine_bytes = content.partition(b"\n")
        profiles, self.output_names = json.loads(ports)
        self.input_names, self._profiles = (
            list(profiles[0]),
            [[*profile.values()] for profile in profiles],
        )
        with self._cuda_device.use_context():
            self._runtime = trt.Runtime(TENSORRT_LOGGER)
            return self._runtime.deserialize_cuda_engine(self._engine_bytes) is not None


def _build_engine(model: bytes, profiles: Sequence[Mapping[str, _ShapeRange]]) -> bytes | None:
    builder = trt.Builder(TENSORRT_LOGGER)
    network = builder.create_network()  # Strongly typed, as all are in TensorRT 11.
    parser = trt.OnnxParser(network, TENSORRT_LOGGER)
    if not parser.parse(model):
        TENSORRT_LOGGER.last_error = str(parser.get_error(0))
        return None
    config = builder.create_builder_config()
    # Layers that the graph leaves in FP32 need that precision, and TF32 would round them like FP16.
    config.clear_flag(trt.BuilderFlag.TF32)
    for ranges in profiles:
        profile = builder.create_optimization_profile()
        for name, (min_shape, optimal_shape, max_shape) in ranges.items():
            profile.set_shape(name, min_shape, optimal_shape, max_shape)
        config.add_optimization_profile(profile)
    engine = builder.build_serialized_network(network, config)
    return None if engine is None else bytes(engine)


def _is_in_range(shape: Shape, shape_range: _ShapeRange) -> bool:
    min_shape, _, max_shape = shape_range
    return all(
        low <= length <= high for low, length, high in zip(min_shape, shape, max_shape, strict=True)
    )
