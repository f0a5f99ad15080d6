"""What this computer offers."""

import atexit
import ctypes
import gc
import os
import platform
import sys
from functools import cache

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

RUN_MODULE = (sys.executable, "-P", "-m")
"""Followed by a module's name, this runs it in a new process, which imports nothing from the current folder."""


def has_display() -> bool:
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def has_nvidia_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


@cache
def cuda_problem() -> str:
    """Why torch cannot use an NVIDIA GPU, if so. With no driver, this answers without taking a second to load torch."""
    if not has_nvidia_driver():
        return "there is no NVIDIA driver"
    import torch

    if not torch.backends.cuda.is_built():  # type: ignore[no-untyped-call]
        return f"torch {torch.__version__} is built without CUDA"
    if not torch.cuda.is_available():
        return f"torch {torch.__version__} finds no GPU, or the driver is too old for it"
    try:
        torch.ones(2, device="cuda").sum().item()  # a GPU that torch has no kernels for still counts as available
    except RuntimeError as error:
        return f"torch {torch.__version__} cannot run on this GPU ({str(error).splitlines()[0]})"
    return ""


def has_cuda() -> bool:
    return not cuda_problem()


def torch_device() -> str:
    return "cuda" if has_cuda() else "cpu"


def skip_needless_collections() -> None:
    """Importing makes many objects and no garbage, nor is any worth looking for on the way out."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def release_freed_memory() -> None:
    """glibc keeps the aligned blocks that torch frees, and what each thread has freed: gigabytes, over a long run."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
