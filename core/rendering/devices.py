"""Chooses between gsplat and the CPU kernels."""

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
    try:
        from gsplat.cuda._backend import _C  # importing it builds the CUDA extension
    except (ImportError, OSError, RuntimeError) as error:
        return f"gsplat did not build for this GPU: {str(error).splitlines()[0]}"
    return "" if _C else "gsplat needs the CUDA toolkit (nvcc) to build, and found none"
