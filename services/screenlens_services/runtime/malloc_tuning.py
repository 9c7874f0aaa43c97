"""Tunes glibc's allocator so that a server returns freed memory to the system."""

import ctypes
import platform

from screenlens_services.runtime.cpu_quota import count_usable_cores

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def configure_malloc() -> None:
    """Set the allocator's options, on glibc only. Call it before starting any thread."""
    if platform.libc_ver()[0] == "glibc":
        set_option = ctypes.CDLL(None).mallopt
        # The default is eight arenas per core, and each retains its own peak size.
        set_option(_M_ARENA_MAX, max(1, count_usable_cores() // 2))
        # A phone screenshot's pixels reuse the heap. Larger arrays are mapped separately, so they
        # are returned to the system and do not fragment the heap.
        set_option(_M_MMAP_THRESHOLD, 8 * 2**20)
        set_option(_M_TRIM_THRESHOLD, 32 * 2**20)
