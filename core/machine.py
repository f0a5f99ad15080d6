"""What this computer offers."""

import ctypes
import os
import platform
import sys
from functools import cache

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def has_cuda() -> bool:
    """Whether torch can use an NVIDIA GPU. With no driver, this answers without the second that torch takes to load."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()


def release_freed_memory() -> None:
    """glibc seldom reuses the aligned blocks that torch frees, and keeps them: gigabytes, over a long run."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
