"""Compiles kernels once, keeps them in the user's cache, and runs them on every core."""

import hashlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from platformdirs import user_cache_path

from scenewright.core.machine import CORES

Function = TypeVar("Function", bound=Callable[..., Any])

# numba notices a change to a kernel's own file only, so the code that all kernels inline names the cache folder.
_shared_source = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_cache_root = Path(numba.config.CACHE_DIR or user_cache_path("scenewright") / "kernels")
numba.config.CACHE_DIR = str(_cache_root / hashlib.sha256(_shared_source).hexdigest()[:12])

# Reassociation stays off: it would undo the rounding trick in `simd.exp2`.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract", "arcp", "nsz"}, "no_cfunc_wrapper": True}

_helpers = ThreadPoolExecutor(CORES, thread_name_prefix="kernel")


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and checks no bounds."""
    return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


def on_all_cores(worker: Callable[..., None], *arguments: Any) -> None:
    """Run `worker(ticket, *arguments)` once per core. Workers take their items with `simd.claim(ticket)`.

    Unlike `prange` this is safe to call from several threads, and idle cores sleep instead of spinning,
    which matters when the window and a training job share two of them.
    """
    ticket = np.zeros(1, np.int64)
    helpers = [_helpers.submit(worker, ticket, *arguments) for _ in range(CORES - 1)]
    try:
        worker(ticket, *arguments)
    finally:
        wait([helper for helper in helpers if not helper.cancel()])
    for helper in helpers:
        if not helper.cancelled():
            helper.result()
