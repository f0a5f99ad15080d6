"""How far training moved a rig's cameras in their mountings, and the rig along its path."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.geometry.rig_motion import split_corrections
from scenewright.core.project.project import Project
from scenewright.core.scene.camera import View
from scenewright.core.scene.model import Model
from scenewright.core.stages.drive_frames import rig_layouts
from scenewright.core.stages.loading import load_model, load_scene


@dataclass(frozen=True)
class Correction:
    name: str
    """A camera's, or that of a photo of the frame."""
    turn_deg: float
    shift: float


@dataclass(frozen=True)
class RigCorrections:
    cameras: list[Correction]
    frames: list[Correction]
    unit: str = "m"
    """Of the shifts."""

    def __str__(self) -> str:
        if not self.cameras:
            return "Training has not corrected a rig."
        means = np.mean([(each.turn_deg, each.shift) for each in self.frames], axis=0)
        rows = [*self.cameras, Correction(f"The mean of {len(self.frames):,} frames", *means)]
        return "\n".join(
            f"{each.name}: turned {each.turn_deg:.3f}°, shifted {each.shift:.3f} {self.unit}" for each in rows
        )


def rig_corrections(project: Path | str) -> RigCorrections:
    """Those in the project's splats. There are none if it was calibrated anew since."""
    opened = Project.open(Path(project))
    if not opened.splats_fit_calibration():
        return RigCorrections([], [])
    scene = load_scene(opened.path)
    return corrections_between(opened, load_model(opened, scene.model or 0), scene.views)


def corrections_between(project: Project, model: Model, trained: list[View]) -> RigCorrections:
    before, after = ({view.name: view.cam_from_world for view in views} for views in (model.views, trained))
    cameras, frames = list[Correction](), list[Correction]()
    for layout in rig_layouts(project, model.views):
        names = [name for name in layout.slots if name in after]
        if not all(np.array_equal(before[name], after[name]) for name in names):
            of_cameras, of_frames = split_corrections(layout, before, after)
            photos = {layout.slots[name][1]: name for name in reversed(names)}
            cameras += map(_sized, layout.sensors, of_cameras)
            frames += [_sized(photos[frame], of_frames[frame]) for frame in sorted(photos)]
    return RigCorrections(cameras, frames, "m" if model.georeference else "model units")


def _sized(name: str, twist: Array) -> Correction:
    return Correction(name, float(np.degrees(np.linalg.norm(twist[:3]))), float(np.linalg.norm(twist[3:])))
