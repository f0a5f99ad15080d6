"""Chooses between gsplat and the CPU kernels."""

import os
import sys
import sysconfig
from contextlib import redirect_stdout

from scenewright.core.errors import InputError
from scenewright.core.machine import has_cuda
from scenewright.core.options import Device
from scenewright.core.progress import Reporter


def use_gsplat(device: Device, reporter: Reporter) -> bool:
    if device is Device.CPU or (device is Device.AUTO and not has_cuda()):
        return False
    if not has_cuda():
        raise InputError("--device cuda: torch finds no NVIDIA GPU")
    reporter.progress("Loading gsplat", 0.0, "it compiles for a few minutes the first time")
    problem = _gsplat_problem()
    if problem and device is Device.CUDA:
        raise InputError(f"--device cuda: {problem}")
    if problem:
        reporter.notice(f"Using the CPU, because {problem}")
    return not problem


def _gsplat_problem() -> str:
    scripts = sysconfig.get_path("scripts")  # where ninja is, which torch looks for on the path
    os.environ["PATH"] = os.pathsep.join(dict.fromkeys([*os.get_exec_path(), scripts]))
    try:
        with redirect_stdout(sys.stderr):
            from gsplat.cuda._backend import _C  # importing it builds the CUDA extension
    except (ImportError, OSError, RuntimeError) as error:
        return f"gsplat did not build for this GPU: {str(error).splitlines()[0]}"
    return "" if _C else "gsplat needs the CUDA toolkit (nvcc) to build, and found none"
