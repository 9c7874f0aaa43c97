"""The device-independent interface for running a network."""

from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from screenlens_services.runtime.batching import Arrays
from screenlens_services.runtime.device import CPU, Device
from screenlens_services.runtime.model_files import ModelFile
from screenlens_services.runtime.openvino_backend import CpuBackend
from screenlens_services.runtime.spec import ModelSpec, Shape

if TYPE_CHECKING:
    from screenlens_services.runtime.gpu.backend import GpuBackend


class Network:
    """An ONNX network that runs on the GPU when possible, and otherwise on the CPU. Thread-safe.

    Raises:
        Unusable: The file is corrupt, or its role is not `spec.role`.
    """

    def __init__(self, file: ModelFile, spec: ModelSpec, device: Device = CPU) -> None:
        self.fingerprint = file.fingerprint
        self._cpu = CpuBackend(file, spec)
        self.settings = self._cpu.settings
        """The metadata that training stored with the weights, such as the names of the kinds."""
        self.output_count: int = self._cpu.output_count
        self._device, self._gpu = device, device.create_gpu_backend(file, spec)

    def compile_all(self) -> None:
        """Compile for the CPU now, so that no request waits. A GPU engine needs no compilation."""
        if not self._gpu:
            self._cpu.compile_all()

    def run(self, *inputs: NDArray[Any]) -> Arrays:
        """Run inference and return the outputs. Inputs and outputs are in the graph's order."""
        backend = self.select_gpu_backend(*(array.shape for array in inputs)) or self._cpu
        return backend.run(inputs)

    def select_gpu_backend(self, *shapes: Shape) -> "GpuBackend | None":
        """Return the GPU backend if it accepts inputs of `shapes`, otherwise None.

        A caller uses it to run its own kernels before and after the network.
        """
        usable = self._gpu and self._device.has_gpu and self._gpu.get_max_batch_size(*shapes)
        return self._gpu if usable else None
