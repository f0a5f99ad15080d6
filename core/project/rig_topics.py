"""The decisions that say which lenses took the photos, and how the cameras were mounted.

They choose photos by pattern, so they also cover those that are imported later.
"""

from dataclasses import dataclass

from pydantic import FiniteFloat

from scenewright.core.project.decisions import Topic
from scenewright.core.scene.camera import Camera
from scenewright.core.scene.photo import Photo, is_named_by


@dataclass(frozen=True)
class KnownIntrinsics:
    camera: Camera
    """At the size that was calibrated."""
    globs: tuple[str, ...] = ()
    device: str = ""
    """Part of the make, model or serial number."""
    locked: bool = False

    def applies_to(self, photo: Photo) -> bool:
        named = not self.globs or any(is_named_by(photo.name, glob) for glob in self.globs)
        return named and self.device.casefold() in photo.device.casefold() and not photo.rig_slot


@dataclass(frozen=True)
class Mount:
    prefix: str
    """Of its photos' names. Photos whose names are equal after their prefixes form a frame."""
    sensor_from_rig: tuple[FiniteFloat, ...] | None = None
    """3x4, row by row, in metres."""

    def applies_to(self, photo: Photo) -> bool:
        return photo.name.startswith(self.prefix) and not photo.rig_slot


@dataclass(frozen=True)
class RigDefinition:
    mounts: tuple[Mount, ...]
    locked: bool = True
    """Hold the poses that are given. Otherwise they are solved like those that are not."""
    baseline_m: FiniteFloat | None = None
    """Between the first two sensors."""

    @property
    def has_poses(self) -> bool:
        return sum(mount.sensor_from_rig is not None for mount in self.mounts) > 1


INTRINSICS = Topic("calibration/intrinsics", KnownIntrinsics)
RIGS = Topic("calibration/rig", RigDefinition)
"""Both by name."""
