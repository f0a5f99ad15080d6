"""A project's known intrinsics and rigs, with the photos that each applies to."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from scenewright.core.errors import InputError
from scenewright.core.project.project import Project
from scenewright.core.project.rig_topics import INTRINSICS, RIGS, KnownIntrinsics, RigDefinition
from scenewright.core.scene.camera import Camera
from scenewright.core.scene.photo import Photo
from scenewright.core.stages.setup import setup_of


@dataclass(frozen=True)
class IntrinsicsEntry:
    name: str
    camera: Camera
    locked: bool
    photos: list[str]

    @property
    def facts(self) -> list[str]:
        camera = self.camera
        kind = "fisheye" if camera.fisheye else "pinhole" if camera.is_pinhole else "radial-tangential"
        lens = f"{kind}, {camera.width}x{camera.height}, focal length {camera.fx:.1f} px"
        return [f"{len(self.photos):,} photos", lens, "locked" if self.locked else "refined from here"]


@dataclass(frozen=True)
class SensorEntry:
    name: str
    photos: list[str]
    offset_m: float | None = None
    """From the reference sensor, if it is given."""

    @property
    def facts(self) -> list[str]:
        offset = [f"{self.offset_m:.4g} m from the reference"] if self.offset_m else []
        return [f"{len(self.photos):,} photos", *offset]


@dataclass(frozen=True)
class RigEntry:
    name: str
    sensors: list[SensorEntry]
    frames: int
    locked: bool | None
    """None if it has no known poses."""
    metric: bool = False
    from_panoramas: bool = False
    """It comes with the photos, and cannot be edited."""

    @property
    def facts(self) -> list[str]:
        poses = "poses locked" if self.locked else "poses solved"
        return [f"{len(self.sensors)} sensors, {self.frames:,} frames", poses + ", gives metres" * self.metric]


@dataclass(frozen=True)
class RigListing:
    intrinsics: list[IntrinsicsEntry]
    rigs: list[RigEntry]
    problem: str = ""
    """Why they do not fit the photos as those are now."""

    def __str__(self) -> str:
        lines = [f"Intrinsics {each.name}: {'; '.join(each.facts)}" for each in self.intrinsics]
        for rig in self.rigs:
            lines.append(f"Rig {rig.name}: {'; '.join(rig.facts)}")
            lines += (f"  {sensor.name}: {'; '.join(sensor.facts)}" for sensor in rig.sensors)
        return "\n".join(filter(None, [*lines, self.problem])) or "No known intrinsics and no rigs."


def list_rigs(project: Project) -> RigListing:
    photos, decisions, problem = project.photos, project.decisions, ""
    try:
        setup_of(project)
    except InputError as error:
        problem = str(error)
    intrinsics = [_intrinsics(*item, photos) for item in sorted(decisions.of(INTRINSICS).items())]
    rigs = [_rig(*item, photos) for item in sorted(decisions.of(RIGS).items())]
    return RigListing(intrinsics, rigs + _panoramas(photos), problem)


def _intrinsics(name: str, known: KnownIntrinsics, photos: list[Photo]) -> IntrinsicsEntry:
    return IntrinsicsEntry(name, known.camera, known.locked, [each.name for each in photos if known.applies_to(each)])


def _rig(name: str, rig: RigDefinition, photos: list[Photo]) -> RigEntry:
    sensors = []
    for number, mount in enumerate(rig.mounts):
        offset_m = rig.baseline_m if number == 1 else None
        if mount.sensor_from_rig:
            offset_m = float(np.linalg.norm(mount.sensor_from_rig[3::4]))
        sensors.append(SensorEntry(mount.prefix, [each.name for each in photos if mount.applies_to(each)], offset_m))
    frames = {photo.removeprefix(sensor.name) for sensor in sensors for photo in sensor.photos}
    metric = rig.locked and any(sensor.offset_m for sensor in sensors)
    return RigEntry(name, sensors, len(frames), rig.locked if rig.has_poses else None, metric)


def _panoramas(photos: list[Photo]) -> list[RigEntry]:
    rigs: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for photo in photos:
        if photo.rig_slot:
            rigs[photo.rig_slot.rig][photo.rig_slot.sensor].append(photo.name)
    entries = []
    for number, faces in enumerate(rigs.values(), 1):
        name, frames = "360 camera" + f" {number}" * (len(rigs) > 1), max(map(len, faces.values()))
        sensors = [SensorEntry(*face) for face in faces.items()]
        entries.append(RigEntry(name, sensors, frames, locked=True, from_panoramas=True))
    return entries
