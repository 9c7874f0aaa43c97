"""Device arrays for the CUDA tests, using only the driver API."""

import ctypes
import mmap
import weakref
from functools import cache

import numpy as np
import pytest

import screenlens_native as native

ON_HOST = native.gpu_names() == ["CUDA source on the host"]
STREAM = 0  # The default stream, with which the driver's blocking copies synchronise.
POISON_BYTE = 0x5A

needs_cuda = pytest.mark.skipif(not native.gpu_names(), reason="no GPU")


def mark_large(*values):
    """Return a pytest parameter that is marked `large` and runs only on a real GPU."""
    real_gpu_only = pytest.mark.skipif(ON_HOST, reason="too slow on the host")
    return pytest.param(*values, marks=[pytest.mark.large, real_gpu_only])


@cache
def _load_driver():
    driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    assert driver.cuInit(0) == driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert driver.cuCtxSetCurrent(context) == 0
    return driver


def allocate_guarded_bytes(size):
    """Return `size` poison bytes that end at a guard page."""
    usable_size = -(-size // mmap.PAGESIZE) * mmap.PAGESIZE
    pages = np.frombuffer(mmap.mmap(-1, usable_size + mmap.PAGESIZE), np.uint8)
    guard_page = ctypes.c_void_p(pages.ctypes.data + usable_size)
    assert ctypes.CDLL(None).mprotect(guard_page, mmap.PAGESIZE, 0) == 0
    pages[:usable_size] = POISON_BYTE
    return pages[usable_size - size : usable_size]


class DeviceArray:
    """A device copy of a NumPy array, which implements `__cuda_array_interface__`."""

    def __init__(self, array):
        self._template = array = np.ascontiguousarray(array)
        if ON_HOST:
            self._memory = allocate_guarded_bytes(array.nbytes)
            self._address = ctypes.c_void_p(self._memory.ctypes.data)
        else:
            self._address, size = ctypes.c_void_p(), ctypes.c_size_t(max(array.nbytes, 1))
            assert _load_driver().cuMemAlloc_v2(ctypes.byref(self._address), size) == 0
            weakref.finalize(self, _load_driver().cuMemFree_v2, self._address)
        self._copy(self._address, array.ctypes)
        array_interface = array.__array_interface__
        self.__cuda_array_interface__ = array_interface | {"data": (self._address.value, False)}

    @classmethod
    def create_poisoned(cls, dtype, *shape):
        return cls(
            np.full((*shape, np.dtype(dtype).itemsize), POISON_BYTE, np.uint8).view(dtype)[..., 0]
        )

    def to_numpy(self):
        array = np.empty_like(self._template)
        self._copy(array.ctypes, self._address)
        return array

    def _copy(self, destination, source):
        if ON_HOST:
            ctypes.memmove(destination, source, self._template.nbytes)
        else:
            assert (
                _load_driver().cuMemcpy(destination, source, ctypes.c_size_t(self._template.nbytes))
                == 0
            )
