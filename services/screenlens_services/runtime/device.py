"""Selects the device, CPU or GPU, for the networks and the library's vectors."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import screenlens_native
from screenlens.common.devices import DeviceName, require_device_name
from screenlens.common.errors import Unavailable, Unusable
from screenlens_services.runtime.gpu.cache import has_engines
from screenlens_services.runtime.model_files import ModelFile
from screenlens_services.runtime.spec import ModelSpec

if TYPE_CHECKING:
    from screenlens_services.runtime.gpu.backend import GpuBackend
    from screenlens_services.runtime.gpu.cuda_device import CudaDevice

log = logging.getLogger(__name__)
_GPU_PACKAGES = ("tensorrt", "pycuda", "onnx", "onnxscript")
_cuda_process_id: int | None = None


class Device:
    """The CPU or a GPU, with the policy for falling back to the CPU.

    Args:
        cuda_device: The GPU, or None for the CPU.
        builds_engines: Whether to build missing engines. If false, a network with none runs on the
            CPU.
        requires_gpu: Whether to raise, instead of falling back to the CPU, if TensorRT rejects a
            network or runs out of memory.
    """

    def __init__(
        self,
        cuda_device: "CudaDevice | None" = None,
        *,
        builds_engines: bool = False,
        requires_gpu: bool = False,
    ) -> None:
        self.cuda_device = cuda_device
        self._builds_engines = builds_engines
        self._requires_gpu = requires_gpu
        self.engine_paths: dict[str, Path] = {}
        """The engine path of each network that was opened on the GPU, by network name."""
        self.cpu_fallback_reasons: dict[str, str] = {}
        """The reason why each other network runs on the CPU, by network name."""
        self.cache_write_error = ""
        """The error message if a built engine could not be cached, otherwise empty."""

    @property
    def has_gpu(self) -> bool:
        """Whether there is a GPU, and it has not had an unrecoverable error."""
        return self.cuda_device is not None and not self.cuda_device.is_lost

    def create_gpu_backend(self, file: ModelFile, spec: ModelSpec) -> "GpuBackend | None":
        """Load or build a network's engine and return its backend, or None to use the CPU.

        Raises:
            Unusable: TensorRT rejects the network, and `requires_gpu` is set.
            Unavailable: The GPU failed or is out of memory, and `requires_gpu` is set.
        """
        if self.cuda_device is None or self.cuda_device.is_lost:
            return None
        from screenlens_services.runtime.gpu.backend import GpuBackend
        from screenlens_services.runtime.gpu.engines import SerializedEngine

        engine = SerializedEngine(file, spec, self.cuda_device)
        try:
            if engine.load() or (self._builds_engines and engine.build()):
                backend = GpuBackend(self.cuda_device, engine, spec.batched)
                self.engine_paths[spec.name] = engine.path
                self.cache_write_error = engine.cache_write_error or self.cache_write_error
                return backend
            self.cpu_fallback_reasons[spec.name] = (
                "it has no engine until `screenlens engines build`"
            )
        except (Unusable, Unavailable) as error:
            if self._requires_gpu:
                raise
            log.warning("The %s runs on the CPU: %s", spec.name, error)
            self.cpu_fallback_reasons[spec.name] = str(error)
        return None

    @contextmanager
    def translate_gpu_errors(self) -> Iterator[None]:
        """Convert `DeviceError` to `Unavailable`, for the kernels that take host arrays."""
        try:
            yield
        except screenlens_native.DeviceError as error:
            assert self.cuda_device
            raise self.cuda_device.handle_error(error) from error


CPU = Device()


def choose_device(name: DeviceName, *, is_server: bool = False) -> Device:
    """Return the device for a `--device` value.

    Args:
        name: "cpu", "cuda" or "auto". "auto" falls back to the CPU if no GPU is usable.
        is_server: Whether "auto" may build engines. That takes minutes, so other commands use the
            GPU only if engines are cached.

    Raises:
        InvalidInput: `name` is unknown.
        Unusable: `name` is "cuda" and no GPU is usable.
    """
    require_device_name(name)
    if name == "cuda":
        return Device(find_cuda_device(), builds_engines=True, requires_gpu=True)
    if name == "cpu" or not find_spec("tensorrt") or not (is_server or has_engines()):
        return CPU
    try:
        return Device(find_cuda_device(), builds_engines=is_server)
    except Unusable as error:
        log.info("Running on the CPU: %s", error)
        return CPU


def find_cuda_device() -> "CudaDevice":
    """Initialise CUDA and return its device.

    Raises:
        Unusable: There is no usable GPU, or CUDA was initialised before this process was forked.
    """
    global _cuda_process_id
    if _cuda_process_id not in (None, os.getpid()):
        raise Unusable(
            "CUDA was initialised before this process was forked, and cannot be used in it: "
            "use multiprocessing's 'spawn' start method, or device='cpu'"
        )
    try:
        screenlens_native.require_gpu()
    except screenlens_native.DeviceError as error:
        raise Unusable(str(error)) from None
    _cuda_process_id = os.getpid()
    if missing := [name for name in _GPU_PACKAGES if not find_spec(name)]:
        raise Unusable(f"the GPU needs {', '.join(missing)}: install Screenlens's `gpu` extra")
    try:
        from screenlens_services.runtime.gpu.cuda_device import CudaDevice
    except (ImportError, OSError) as error:
        raise Unusable(f"TensorRT or pycuda does not load: {error}") from None
    return CudaDevice()
