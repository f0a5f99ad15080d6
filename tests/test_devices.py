"""A GPU that cannot be used gives way to the CPU, and says why. The GPU is simulated; gsplat's loader is its own."""

import importlib.util
import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import pytest
import torch
from torch.utils import cpp_extension

from scenewright.app.cli import main
from scenewright.core import machine
from scenewright.core.errors import InputError
from scenewright.core.options import Device
from scenewright.core.progress import SILENT, Notice, Reporter
from scenewright.core.rendering import devices, gsplat_renderer
from scenewright.core.stages.doctor import probes
from tests import gsplat_on_cpu

pytest_plugins = ["tests.yard"]
pytestmark = pytest.mark.skipif(
    torch.cuda.is_available() or bool(importlib.util.find_spec("gsplat.csrc")), reason="simulates a GPU and a build"
)

NO_KERNELS = RuntimeError("CUDA error: no kernel image is available for execution on the device\nCUDA kernel errors")
BUILD_LOG = """Error building extension 'gsplat_cuda': [1/26] nvcc -c Adam.cu
FAILED: Adam.cuda.o
nvcc fatal   : Unsupported gpu architecture 'compute_120'
ninja: build stopped: subcommand failed."""


def raising(error):
    def fail(*_, **__):
        raise error

    return fail


@pytest.fixture
def gpu(monkeypatch, tmp_path):
    """A driver, a toolkit and a build that all work, for a test to break one of them."""
    for module in machine, devices:
        monkeypatch.setattr(module, "has_nvidia_driver", lambda: True)
    ones = torch.ones
    monkeypatch.setattr(torch, "ones", lambda *size, device=None, **more: ones(*size, **more))
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: (8, 6))
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/nvcc").touch()
    monkeypatch.setattr(cpp_extension, "_find_cuda_home", lambda: str(tmp_path))
    monkeypatch.setattr(cpp_extension, "_jit_compile", lambda *_, **__: SimpleNamespace())
    monkeypatch.setattr(gsplat_renderer, "GsplatRenderer", partial(gsplat_renderer.GsplatRenderer, device="cpu"))
    gsplat_on_cpu.install(monkeypatch)
    for name, value in ("TORCH_EXTENSIONS_DIR", tmp_path / "built"), ("MAX_JOBS", 1), ("PATH", ""):
        monkeypatch.setenv(name, str(value))

    def forget():
        sys.modules.pop("gsplat.cuda._backend", None)
        machine.cuda_problem.cache_clear()
        devices.gsplat_problem.cache_clear()

    forget()
    yield
    forget()


def chosen(device=Device.AUTO):
    events = []
    used = devices.use_gsplat(device, Reporter(events.append))
    return used, [event.text for event in events if isinstance(event, Notice)]


def test_a_gpu_that_works_is_used(gpu):
    assert chosen() == (True, [])
    assert chosen(Device.CPU) == (False, [])


@pytest.mark.parametrize(
    ("owner", "name", "fault", "cause"),
    [
        (torch.backends.cuda, "is_built", lambda: False, "built without CUDA"),
        (torch.cuda, "is_available", lambda: False, "driver is too old"),
        (torch, "ones", raising(NO_KERNELS), "cannot run on this GPU (CUDA error: no kernel image"),
        (torch.cuda, "get_device_capability", lambda: (6, 1), "this GPU has 6.1"),
        (cpp_extension, "_find_cuda_home", lambda: None, "(nvcc)"),
        (cpp_extension, "_jit_compile", raising(RuntimeError(BUILD_LOG)), "(nvcc fatal : Unsupported gpu"),
        (cpp_extension, "_jit_compile", raising(ValueError("Unknown CUDA arch (13.0)")), "Unknown CUDA arch"),
        (cpp_extension, "_jit_compile", raising(subprocess.CalledProcessError(1, "c++")), "did not build"),
        (cpp_extension, "_jit_compile", raising(OSError()), "did not build"),
        (gsplat_renderer, "rasterise", raising(NO_KERNELS), "does not run on this GPU (CUDA error: no kernel image"),
        (gsplat_renderer, "rasterise", lambda *_, **__: (torch.zeros(5, 32, 32), {}), "draws nothing"),
    ],
)
def test_each_failure_gives_way_to_the_cpu_unless_the_gpu_was_asked_for(gpu, monkeypatch, owner, name, fault, cause):
    monkeypatch.setattr(owner, name, fault)
    used, (notice,) = chosen()
    assert not used
    assert notice.startswith("Using the CPU") and cause in notice and "\n" not in notice
    with pytest.raises(InputError) as refusal:
        chosen(Device.CUDA)
    assert cause in str(refusal.value)


def test_terminal_scripts_and_doctor_all_hear_of_it(gpu, monkeypatch, yard_file, tmp_path, capsys, caplog):
    monkeypatch.setattr(cpp_extension, "_find_cuda_home", lambda: None)
    with pytest.raises(SystemExit) as stop:
        main(["render", str(yard_file), "-o", str(tmp_path / "out"), "--json"])
    out, err = capsys.readouterr()
    assert not stop.value.code and list((tmp_path / "out").glob("*.png"))
    assert out.startswith("{") and "Using the CPU" in err
    assert not devices.use_gsplat(Device.AUTO, SILENT)
    assert "Using the CPU" in caplog.text
    assert "nvcc on the PATH" in probes.gsplat()[2]
