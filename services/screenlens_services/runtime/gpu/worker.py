"""A TensorRT engine with its execution context, CUDA stream and memory."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorrt as trt
from numpy.typing import NDArray
from pycuda import driver

from screenlens_services.core.instrumentation import report_batch
from screenlens_services.runtime.gpu.engines import SerializedEngine, check_result
from screenlens_services.runtime.gpu.memory import DeviceArena, GpuArray, PinnedArena


class GpuWorker:
    """Runs batches for one thread at a time. The CUDA context must be current.

    `upload`, `download` and `infer` only enqueue work on `stream`. `wait` and `run` block.
    """

    def __init__(self, serialized_engine: SerializedEngine) -> None:
        # Each worker has its own engine, so that two contexts never compete for one profile.
        self._engine = engine = serialized_engine.deserialize()
        self._context = check_result(engine.create_execution_context(), "make a context")
        self._stream = driver.Stream()
        self.stream: int = self._stream.handle
        self.device_arena, self.pinned_arena = DeviceArena(), PinnedArena()
        self._dtypes = {
            name: np.dtype(trt.nptype(engine.get_tensor_dtype(name)))
            for name in (*serialized_engine.input_names, *serialized_engine.output_names)
        }
        self._serialized_engine, self._profile_index = serialized_engine, 0

    def reset_arenas(self) -> None:
        """Invalidate the previous batch's arrays, so that their memory is reused."""
        self.device_arena.reset()
        self.pinned_arena.reset()

    def upload(self, array: NDArray[Any], destination: GpuArray | None = None) -> GpuArray:
        """Enqueue a copy of `array` to `destination`, or to a new device array, and return that."""
        staged = self.pinned_arena.allocate_array(array.shape, array.dtype).host
        staged[...] = array
        destination = destination or self.device_arena.allocate_array(array.shape, array.dtype)
        driver.memcpy_htod_async(destination.address, staged, self._stream)
        return destination

    def download(self, array: GpuArray) -> NDArray[Any]:
        """Enqueue a copy to the host. The result is valid from `wait` until `reset_arenas`."""
        staged = self.pinned_arena.allocate_array(array.shape, array.dtype).host
        driver.memcpy_dtoh_async(staged, array.address, self._stream)
        return staged

    def wait(self) -> None:
        """Block until all enqueued work has finished."""
        self._stream.synchronize()

    def infer(self, *inputs: GpuArray) -> list[GpuArray]:
        """Enqueue inference on device arrays that fit a profile, and return the output arrays."""
        report_batch(self._serialized_engine.name, inputs[0].shape[0])
        context = self._context
        profile = self._serialized_engine.find_profile([array.shape for array in inputs])
        assert profile is not None
        if profile != self._profile_index:
            check_result(
                context.set_optimization_profile_async(profile, self.stream), "change profile"
            )
            self._profile_index = profile
        for name, array in zip(self._serialized_engine.input_names, inputs, strict=True):
            if array.dtype != self._dtypes[name]:
                raise TypeError(f"{name} must be {self._dtypes[name]}, not {array.dtype}")
            check_result(context.set_input_shape(name, array.shape), f"set the shape of {name}")
        outputs = [
            self.device_arena.allocate_array(
                tuple(context.get_tensor_shape(name)), self._dtypes[name]
            )
            for name in self._serialized_engine.output_names
        ]
        for name, array in zip(self._dtypes, (*inputs, *outputs), strict=True):
            check_result(
                context.set_tensor_address(name, array.address), f"set the address of {name}"
            )
        check_result(context.execute_async_v3(self.stream), "run")
        return outputs

    def run(self, inputs: Sequence[NDArray[Any]]) -> tuple[NDArray[Any], ...]:
        """Upload `inputs`, run inference, wait, and return copies of the outputs."""
        types = (self._dtypes[name] for name in self._serialized_engine.input_names)
        device_inputs = map(self.upload, map(np.asarray, inputs, types))
        staged = [*map(self.download, self.infer(*device_inputs))]
        self.wait()
        return tuple(array.copy() for array in staged)

    def close(self) -> None:
        """Free all resources now, since a traceback may keep the worker alive."""
        del self._context, self._engine, self._stream, self.device_arena, self.pinned_arena
