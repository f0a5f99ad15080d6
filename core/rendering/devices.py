"""Chooses between gsplat and the CPU kernels."""

import os
import re
import sys
import sysconfig
import textwrap
from contextlib import redirect_stdout
from functools import cache

import numpy as np

from scenewright.core.errors import InputError
from scenewright.core.machine import cuda_problem, has_nvidia_driver
from scenewright.core.options import Device
from scenewright.core.progress import SILENT, Reporter, warn
from scenewright.core.scene.camera import Camera, View
from scenewright.core.scene.splats import Splats

_OLDEST_CAPABILITY = (7, 0)  # gsplat's kernels use labeled_partition; an older GPU would fail after minutes of building
_COMPILER_ERROR = re.compile(r"^.*\b(?:error|fatal)\s*:.*$", re.MULTILINE)


def use_gsplat(device: Device, reporter: Reporter) -> bool:
    """If the choice is left to it and an NVIDIA GPU cannot be used, it says why."""
    if device is Device.CPU or (device is Device.AUTO and not has_nvidia_driver()):
        return False
    if not (problem := cuda_problem()):
        reporter.progress("Loading gsplat", 0.0, "it compiles for a few minutes the first time")
        problem = gsplat_problem()
    if problem and device is Device.CUDA:
        raise InputError(f"--device cuda: {problem}; see `scenewright doctor`")
    if problem:
        say = warn if reporter is SILENT else reporter.notice
        say(f"Using the CPU, because {problem}. `scenewright doctor` says how to use the GPU.")
    return not problem


@cache
def gsplat_problem() -> str:
    """Why gsplat cannot draw on a GPU that torch can use, if so."""
    import torch

    if (capability := torch.cuda.get_device_capability()) < _OLDEST_CAPABILITY:
        return "gsplat needs compute capability {}.{}, and this GPU has {}.{}".format(*_OLDEST_CAPABILITY, *capability)
    scripts = sysconfig.get_path("scripts")  # where ninja is, which torch looks for on the path
    os.environ["PATH"] = os.pathsep.join(dict.fromkeys([*os.get_exec_path(), scripts]))
    try:
        with redirect_stdout(sys.stderr):
            from gsplat.cuda._backend import _C  # importing it builds the CUDA extension
    except Exception as error:  # torch's builder raises half a dozen kinds
        return f"gsplat did not build for this GPU ({_gist(error)})"
    if not _C:
        return "gsplat needs the CUDA toolkit (nvcc) to build, and found none"
    try:
        return "" if _draws_a_splat() else "gsplat draws nothing on this GPU"
    except RuntimeError as error:
        return f"gsplat does not run on this GPU ({_gist(error)})"


def _draws_a_splat() -> bool:
    """A build for another architecture loads without complaint, and gsplat does not check that its kernels start."""
    from scenewright.core.rendering.gsplat_renderer import GsplatRenderer

    splat = Splats.spheres(np.array([[0, 0, 2]]), np.ones(1), np.ones((1, 3)), opacity=0.9)
    planes = GsplatRenderer(splat).planes(View(Camera.from_fov(32, 32, 50), np.eye(4)))
    return bool(0.8 < planes[-1, 16, 16] < 1)


def _gist(error: Exception) -> str:
    """A failed build's message is its whole log, which starts with a command line."""
    text = str(error).strip() or type(error).__name__
    found = _COMPILER_ERROR.search(text)
    return textwrap.shorten(found[0] if found else text.splitlines()[0], 240, placeholder="…")
