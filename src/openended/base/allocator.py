"""Tuning of glibc's allocator. It affects the whole process, so only entry points may call it."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_MEGABYTE = 2**20


def retain_freed_memory() -> None:
    """Make glibc retain up to 256 MB of freed memory, in blocks of up to 32 MB.

    Otherwise glibc returns the feature maps of each training step to the system, and the next step
    incurs their page faults.
    """
    if platform.libc_ver()[0] == "glibc":
        library = ctypes.CDLL(None)
        library.mallopt(_M_MMAP_THRESHOLD, 32 * _MEGABYTE)
        library.mallopt(_M_TRIM_THRESHOLD, 256 * _MEGABYTE)
