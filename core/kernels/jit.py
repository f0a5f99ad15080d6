"""Compiles kernels once, keeps them in the user's cache, and runs them on every core."""

import hashlib
import inspect
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import is_jitted
from platformdirs import user_cache_path

from scenewright.core.arrays import Array
from scenewright.core.kernels.simd import claim
from scenewright.core.machine import CORES

Function = TypeVar("Function", bound=Callable[..., Any])

_CACHE_ROOT = Path(numba.config.CACHE_DIR or user_cache_path("scenewright") / "kernels")

# Reassociation stays off: it would undo the rounding trick in `simd.exp2`.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract", "arcp", "nsz"}, "no_cfunc_wrapper": True}

_HAND_OFF_S = 1e-4

_helpers = ThreadPoolExecutor(CORES, thread_name_prefix="kernel")
_work_s: dict[object, float] = {}
"""The most CPU time that each kernel has lately taken, over all its threads."""


class _Cache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """numba's own first imports its whole compiler, a fifth of a second that a cached kernel does not need."""
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # on a full disk, the kernel runs all the same
            super().save_overload(sig, data)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and checks no bounds."""
    # numba notices a change to the kernel's own file only, so the other code that it inlines names the cache folder.
    inlinable = {inspect.getfile(value.py_func) for value in function.__globals__.values() if is_jitted(value)}
    sources = sorted({*Path(__file__).parent.glob("*.py"), *map(Path, inlinable - {inspect.getfile(function)})})
    numba.config.CACHE_DIR = str(_CACHE_ROOT / hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:12])
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # with no writable folder, it compiles in every run
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


@inlined
def claimed(ticket: Array, count: int) -> Iterator[int]:
    """This thread's share of `range(count)`, taken one at a time as it gets free."""
    while True:
        item = claim(ticket)
        if item >= count:
            break
        yield item


def on_all_cores(worker: Callable[..., None], *arguments: Any) -> None:
    """Run `worker(ticket, *arguments)` on as many cores as pay. Workers take their items from `claimed`.

    Unlike `prange` this is safe to call from several threads, and idle cores sleep instead of spinning,
    which matters when the window and a training job share two of them.
    """
    ticket = np.zeros(1, np.int64)

    def work() -> float:
        began = time.thread_time()
        worker(ticket, *arguments)
        return time.thread_time() - began

    # Threads wake one by one, each with a turn at the GIL, so n of them take work / n + n * hand-off.
    threads = min(CORES, 2 + int(math.sqrt(_work_s.get(worker, 1.0) / _HAND_OFF_S)))
    helpers = [_helpers.submit(work) for _ in range(threads - 1)]
    try:
        own_s = work()
    finally:
        wait(started := [helper for helper in helpers if not helper.cancel()])
    _work_s[worker] = max(own_s + sum(helper.result() for helper in started), 0.9 * _work_s.get(worker, 0.0))
