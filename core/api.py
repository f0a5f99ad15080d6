"""The Python API: the stages that the window and the command line run. See docs/python.md."""

from scenewright.core.errors import Cancelled, InputError
from scenewright.core.options import CalibrationOptions, Device, Intrinsics, Lens, Mapper, TrainingOptions
from scenewright.core.progress import Notice, Progress, Reporter
from scenewright.core.stages.build import build
from scenewright.core.stages.calibrate import calibrate
from scenewright.core.stages.export import export
from scenewright.core.stages.importing import import_inputs
from scenewright.core.stages.loading import load_calibration, load_scene
from scenewright.core.stages.render import render
from scenewright.core.stages.train import train

__all__ = [
    "CalibrationOptions",
    "Cancelled",
    "Device",
    "InputError",
    "Intrinsics",
    "Lens",
    "Mapper",
    "Notice",
    "Progress",
    "Reporter",
    "TrainingOptions",
    "build",
    "calibrate",
    "export",
    "import_inputs",
    "load_calibration",
    "load_scene",
    "render",
    "train",
]
