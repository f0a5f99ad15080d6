"""The checks themselves. As a program, this runs the function named and writes its answer to the file named."""

import ctypes
import json
import os
import shutil
import sys
import tempfile
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name

from platformdirs import user_cache_path

from scenewright.core.errors import describe
from scenewright.core.machine import cuda_problem, has_display, has_nvidia_driver
from scenewright.core.stages.doctor.findings import Answer, Health

DEBIAN_PACKAGES = {
    "libGL.so.1": "libgl1",
    "libEGL.so.1": "libegl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libSM.so.6": "libsm6",
    "libICE.so.6": "libice6",
}
"""What Qt's wheels expect of the system."""
_NATIVE = ("av", "cv2", "h5py", "lazrs", "miniaudio", "numba", "pillow_heif", "pycolmap", "pyproj", "rasterio", "torch")
_ROOM_GB = 1
_IN_THE_APP = "The app works on the CPU. To use a GPU, install Scenewright with pip."


def python_libraries() -> Answer:
    faults = []
    for name in _NATIVE:
        print(f"Loading {name}", flush=True)  # the last words, should it crash
        try:
            import_module(name)
        except (ImportError, OSError) as error:
            faults.append(f"{name}: {error}")
    if faults:
        fix = "Install the system library that is named, or else Scenewright again, into a new environment."
        return Health.BROKEN, "\n".join(faults), fix
    return Health.OK, ", ".join(f"{name} {sys.modules[name].__version__}" for name in ("pycolmap", "numba", "torch"))


def system_libraries() -> Answer:
    if missing := [name for name in DEBIAN_PACKAGES if sys.platform == "linux" and not _loads(name)]:
        fix = f"On Debian or Ubuntu, run `sudo apt-get install {' '.join(DEBIAN_PACKAGES[name] for name in missing)}`"
        return Health.BROKEN if has_display() else Health.LIMITED, f"The window needs {', '.join(missing)}", fix
    return Health.OK, "None is missing"


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def cache() -> Answer:
    folder = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("scenewright"))
    fix = "Make it writable and leave room there" + ", or set XDG_CACHE_HOME to another" * (sys.platform == "linux")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        return Health.BROKEN, f"Compiled kernels cannot be kept in {folder} ({describe(error)})", f"{fix}."
    free_gb = shutil.disk_usage(folder).free / 1e9
    used_gb = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e9
    found = f"{folder}: {used_gb:.2f} GB used, {free_gb:.1f} GB free"
    return (Health.OK, found) if free_gb > _ROOM_GB else (Health.LIMITED, found, f"{fix}.")


def gpu() -> Answer:
    if not has_nvidia_driver():
        return Health.LIMITED, "No NVIDIA driver; the CPU does all the work", "For an NVIDIA GPU, install its driver."
    if problem := cuda_problem():
        fix = "Install a CUDA build of torch that supports this GPU, and a driver that `nvidia-smi` shows as no older."
        return Health.LIMITED, f"{problem}; the CPU does all the work", _IN_THE_APP if hasattr(sys, "frozen") else fix
    import torch

    cards = map(torch.cuda.get_device_properties, range(torch.cuda.device_count()))
    return Health.OK, "\n".join(
        f"{card.name}, {card.total_memory / 2**30:.0f} GB, compute capability {card.major}.{card.minor}"
        for card in cards
    )


def gsplat() -> Answer:
    if not find_spec("gsplat"):
        return Health.LIMITED, "Not installed", _IN_THE_APP if hasattr(sys, "frozen") else "Run `pip install gsplat`"
    if cuda_problem():
        return Health.LIMITED, "Installed, but it needs a GPU; the CPU kernels stand in"
    import torch

    from scenewright.core.rendering.devices import gsplat_problem

    if problem := gsplat_problem():
        fix = (
            f"It needs a GPU of compute capability 7.0 or more, a C++ compiler, and the CUDA {torch.version.cuda} "
            "toolkit, with nvcc on the PATH or CUDA_HOME set. Unset TORCH_CUDA_ARCH_LIST, and replace a prebuilt "
            "gsplat with the plain one. Until then, --device cpu saves the time of trying."
        )
        return Health.LIMITED, f"{problem}; the CPU kernels stand in", fix
    return Health.OK, "Built, and it draws on the GPU"


def models() -> Answer:
    from huggingface_hub import constants

    from scenewright.core.evaluation.results import PRETRAINED_MEASURE
    from scenewright.core.options import CalibrationOptions
    from scenewright.core.project.privacy import DEFAULT_DETECTOR
    from scenewright.core.repair.options import DIFIX_WEIGHTS
    from scenewright.core.stages.masks import DEFAULT_SEGMENTER
    from scenewright.core.survey.options import SUGGESTED_MODELS

    roles = {
        DEFAULT_DETECTOR: "finding people and vehicles",
        PRETRAINED_MEASURE: "perceptual distance",
        CalibrationOptions.lightglue_model: "matching",
        CalibrationOptions.loftr_model: "matching",
        DEFAULT_SEGMENTER: "masks from words",
        **dict.fromkeys(SUGGESTED_MODELS, "depth"),
        DIFIX_WEIGHTS: "repair",
    }
    hub = Path(constants.HF_HUB_CACHE)
    lines = [
        f"{name} ({role}): {'cached' if _has_weights(hub, name) else 'not downloaded'}" for name, role in roles.items()
    ]
    if not find_spec("transformers"):
        fix = "In Scenewright's folder, run `pip install '.[models]'`"
        return Health.LIMITED, "\n".join(["transformers is not installed; the built-in methods work", *lines]), fix
    return Health.OK, "\n".join([f"Each is optional, and downloads on first use into {hub}", *lines])


def _has_weights(hub: Path, name: str) -> bool:
    snapshots = hub / f"models--{name.replace('/', '--')}" / "snapshots"
    return any(file.exists() for file in snapshots.rglob("*.safetensors"))


if __name__ == "__main__":
    Path(sys.argv[2]).write_bytes(json.dumps(resolve_name(sys.argv[1])()).encode())
