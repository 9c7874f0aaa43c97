"""Arena allocators for a worker's arrays, which are valid for one batch.

After the first few batches, the arenas are large enough and allocate no more memory.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from pycuda import driver

from screenlens_services.runtime.spec import Shape

_ALIGNMENT_BYTES = 256  # TensorRT's required alignment for a tensor's address.
_MIN_BLOCK_BYTES = 1 << 20


@dataclass(frozen=True)
class GpuArray:
    """A C-contiguous array at a device address. Indexing returns a view of one row."""

    address: int
    shape: Shape
    dtype: np.dtype[Any]

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        data = self.address, False
        return {"shape": self.shape, "typestr": self.dtype.str, "data": data, "version": 3}

    def __getitem__(self, row: int) -> "GpuArray":
        start = range(self.shape[0])[row] * (self.nbytes // self.shape[0])
        return GpuArray(self.address + start, self.shape[1:], self.dtype)


@dataclass(frozen=True)
class PinnedArray(GpuArray):
    """An array in pinned host memory: copies need no staging, and kernels can write to it."""

    host: NDArray[Any]


class _Arena(ABC):
    def __init__(self) -> None:
        self._blocks: list[Any] = []
        self._block_size = _MIN_BLOCK_BYTES
        self._last_block_size = self._last_block_offset = self._reserved_bytes = 0

    def reset(self) -> None:
        """Invalidate all arrays. Several blocks are replaced by one large enough for them all."""
        if len(self._blocks) > 1:
            self._blocks.clear()
            self._block_size, self._last_block_size = max(self._block_size, self._reserved_bytes), 0
        self._last_block_offset = self._reserved_bytes = 0

    def _reserve_bytes(self, shape: Shape, dtype: DTypeLike) -> tuple[Any, int]:
        """Reserve aligned space for an array, and return its block and its byte offset there."""
        length = math.prod(shape) * np.dtype(dtype).itemsize
        length = max(1, -(-length // _ALIGNMENT_BYTES)) * _ALIGNMENT_BYTES
        if self._last_block_offset + length > self._last_block_size:
            size = max(length, self._block_size)
            self._blocks.append(self._allocate_block(size))
            self._last_block_size, self._last_block_offset = size, 0
        self._last_block_offset += length
        self._reserved_bytes += length
        return self._blocks[-1], self._last_block_offset - length

    @abstractmethod
    def _allocate_block(self, size: int) -> Any: ...


class DeviceArena(_Arena):
    """Allocates arrays in device memory."""

    def allocate_array(self, shape: Shape, dtype: DTypeLike) -> GpuArray:
        """Return an uninitialised array that is valid until `reset`."""
        block, start = self._reserve_bytes(shape, dtype)
        return GpuArray(int(block) + start, shape, np.dtype(dtype))

    def _allocate_block(self, size: int) -> Any:
        return driver.mem_alloc(size)


class PinnedArena(_Arena):
    """Allocates arrays in pinned host memory that is mapped into the device's address space."""

    def allocate_array(self, shape: Shape, dtype: DTypeLike) -> PinnedArray:
        """Return an uninitialised array that is valid until `reset`."""
        (block, address), start = self._reserve_bytes(shape, dtype)
        host: NDArray[Any] = np.ndarray(shape, dtype, block, start)
        return PinnedArray(address + start, shape, host.dtype, host)

    def _allocate_block(self, size: int) -> Any:
        block = driver.pagelocked_empty(size, np.uint8, mem_flags=driver.host_alloc_flags.DEVICEMAP)
        return block, int(block.base.get_device_pointer())
