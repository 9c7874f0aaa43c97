"""A strict fake of pycuda.driver: a download completes only when its stream is synchronised."""

import ctypes
import threading
import warnings
from types import SimpleNamespace

import numpy as np

from tests.native.gpu_memory import POISON_BYTE, allocate_guarded_bytes

host_alloc_flags = SimpleNamespace(DEVICEMAP=2)
faults = SimpleNamespace(out_of_memory=False, sticky_error=False)
"""Fault injection flags. After a sticky error, as on a GPU, every synchronisation fails."""
allocations = []
_thread = threading.local()


class Error(Exception):
    pass


def _has_context():
    return getattr(_thread, "depth", 0) > 0


def _require_context():
    if not _has_context():
        raise AssertionError("pycuda was called with no context")


def init():
    pass


class Device:
    def __init__(self, number):
        assert number == 0

    def name(self):
        return "Fake GPU"

    def retain_primary_context(self):
        return Context()


class Context:
    def push(self):
        _thread.depth = getattr(_thread, "depth", 0) + 1

    @staticmethod
    def pop():
        _require_context()
        _thread.depth -= 1

    @staticmethod
    def synchronize():
        _require_context()
        if faults.sticky_error:
            raise Error("an illegal memory access was encountered")


class _NeedsContext:
    def __del__(self):
        if not _has_context():
            warnings.warn(f"a {type(self).__name__} could not be cleaned up", stacklevel=1)


class Stream(_NeedsContext):
    def __init__(self):
        _require_context()
        self.handle, self.downloads = id(self), []

    def synchronize(self):
        Context.synchronize()
        for destination, content in self.downloads:
            destination[...] = content
        self.downloads.clear()


class _Allocation(_NeedsContext):
    def __init__(self, size):
        _require_context()
        if faults.out_of_memory:
            raise Error("cuMemAlloc failed: out of memory")
        self._bytes = allocate_guarded_bytes(size)
        self.__array_interface__ = self._bytes.__array_interface__
        allocations.append(size)

    def __int__(self):
        return self._bytes.ctypes.data


class _Pinned(_Allocation):
    get_device_pointer = _Allocation.__int__


def mem_alloc(size):
    return _Allocation(size)


def pagelocked_empty(shape, dtype, mem_flags):
    assert (dtype, mem_flags) == (np.uint8, host_alloc_flags.DEVICEMAP)
    return np.asarray(_Pinned(shape))


def _require_pinned(array):
    while isinstance(array, np.ndarray):
        array = array.base
    assert isinstance(array, _Pinned), "a copy from pageable memory would wait"


def memcpy_htod(dest, src):
    _require_context()
    assert src.flags.c_contiguous
    ctypes.memmove(dest, src.ctypes.data, src.nbytes)


def memcpy_dtoh(dest, src):
    _require_context()
    assert dest.flags.c_contiguous
    ctypes.memmove(dest.ctypes.data, src, dest.nbytes)


def memcpy_htod_async(dest, src, stream):
    _require_pinned(src)
    assert isinstance(stream, Stream)
    memcpy_htod(dest, src)


def memcpy_dtoh_async(dest, src, stream):
    _require_pinned(dest)
    memcpy_dtoh(content := np.empty_like(dest), src)
    ctypes.memset(dest.ctypes.data, POISON_BYTE, dest.nbytes)
    stream.downloads.append((dest, content))
