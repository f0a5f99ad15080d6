"""Known intrinsics and rigs: bringing them into a project, and saying what they apply to."""

import glob
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from scenewright.core.errors import InputError
from scenewright.core.formats.intrinsics import read_intrinsics, sized
from scenewright.core.formats.rig_files import read_rigs
from scenewright.core.project.decisions import Changes
from scenewright.core.project.project import Project
from scenewright.core.project.rig_topics import INTRINSICS, RIGS, KnownIntrinsics, Mount, RigDefinition
from scenewright.core.scene.photo import Photo
from scenewright.core.stages.rig_listing import RigListing, list_rigs
from scenewright.core.stages.setup import checked_setup

MAX_SENSORS = 256


@dataclass(frozen=True)
class Rigs:
    """Each method that changes something checks it against the photos, then records one undoable edit.

    A name that is in use is replaced.
    """

    project: Project

    @classmethod
    def open(cls, project: Path | str) -> "Rigs":
        return cls(Project.open(Path(project)))

    def listing(self) -> RigListing:
        return list_rigs(self.project)

    def import_intrinsics(
        self,
        file: Path | str,
        photos: Sequence[str] = (),
        *,
        device: str = "",
        camera: str = "",
        lock: bool = False,
        fisheye: bool | None = None,
        name: str = "",
    ) -> None:
        """For the photos that match a glob and the device; by default all. `camera` picks one of several in the file.

        Without it, each of several goes to the folder of its own name.
        """
        path = Path(file)
        cameras = read_intrinsics(path, fisheye)
        name, each_its_own = name.strip() or f"{path.stem} {camera}".strip(), len(cameras) > 1 and not camera
        if (camera and camera not in cameras) or (each_its_own and (photos or device)):
            raise InputError(f"{path}: say which of its cameras to use: {', '.join(cameras) or 'it has only one'}")
        known = {}
        for key in [camera] if camera else cameras:
            globs = (_all_of(self._prefix(key, path)),) if each_its_own else tuple(photos)
            unsized = KnownIntrinsics(cameras[key], globs, device.strip(), lock)
            known[f"{name} {key}" if each_its_own else name] = self._sized(unsized, path)
        self._record(f"Import intrinsics from {path.name}", known, {})

    def import_rig(self, file: Path | str, sensors: Sequence[str] = (), *, lock: bool = False, name: str = "") -> None:
        """Its poses are held, and `lock` holds its intrinsics too. `sensors` replace the file's prefixes, in order."""
        path, known, rigs = Path(file), {}, {}
        filed, name, given = read_rigs(path), name.strip() or path.stem, iter(sensors)
        if sensors and len(sensors) != (count := sum(map(len, filed))):
            raise InputError(f"{path}: has {count} cameras, and folders were given for {len(sensors)}")
        for number, rig in enumerate(filed, 1):
            rig_name, mounts = f"{name} {number}" if len(filed) > 1 else name, []
            for sensor in rig:
                prefix, pose = self._prefix(next(given, sensor.prefix), path), sensor.sensor_from_rig
                mounts.append(Mount(prefix, None if pose is None else tuple(pose[:3].ravel().tolist())))
                if sensor.camera:
                    unsized = KnownIntrinsics(sensor.camera, (_all_of(prefix),), locked=lock)
                    known[f"{rig_name} {sensor.prefix.rstrip('/')}"] = self._sized(unsized, path)
            rigs[rig_name] = self._checked(RigDefinition(tuple(mounts)), path)
        self._record(f"Import a rig from {path.name}", known, rigs)

    def define_rig(self, name: str, sensors: Sequence[str], baseline_m: float | None = None) -> None:
        """`sensors` are folders or other name prefixes. `baseline_m`, between the first two, gives the scale."""
        source = self.project.path
        if not name.strip():
            raise InputError(f"{source}: a rig needs a name")
        if baseline_m is not None and not 1e-4 <= baseline_m <= 1e4:
            raise InputError(f"{source}: the baseline must be from 0.0001 to 10,000 m, not {baseline_m:g}")
        mounts = tuple(Mount(self._prefix(sensor, source)) for sensor in sensors)
        rig = self._checked(RigDefinition(mounts, baseline_m=baseline_m), source)
        self._record(f"Define rig {name.strip()}", {}, {name.strip(): rig})

    def lock(self, name: str, locked: bool = True) -> None:
        """Hold intrinsics, or the poses that came with a rig, or let calibration solve them."""
        known, rigs = self._named(name)
        if not known and not rigs[name].has_poses:
            raise InputError(f"{self.project.path}: rig {name} has no known poses to lock or unlock")
        self._record(
            f"{'Lock' if locked else 'Unlock'} {name}",
            {key: replace(each, locked=locked) for key, each in known.items()},
            {key: replace(each, locked=locked) for key, each in rigs.items()},
        )

    def remove(self, name: str) -> None:
        known, rigs = self._named(name)
        changes = INTRINSICS.changes(dict.fromkeys(known)) | RIGS.changes(dict.fromkeys(rigs))
        self.project.decisions.record(f"Remove {name}", _without_empty(changes))

    def _named(self, name: str) -> tuple[dict[str, KnownIntrinsics], dict[str, RigDefinition]]:
        known, rigs = self.project.decisions.of(INTRINSICS), self.project.decisions.of(RIGS)
        if name not in known and name not in rigs:
            there = ", ".join([*known, *rigs]) or "none"
            raise InputError(f"{self.project.path}: no intrinsics or rig is named {name}; it has {there}")
        return {name: known[name]} if name in known else {}, {name: rigs[name]} if name in rigs else {}

    def _record(self, label: str, known: Mapping[str, KnownIntrinsics], rigs: Mapping[str, RigDefinition]) -> None:
        decisions = self.project.decisions
        all_known, all_rigs = {**decisions.of(INTRINSICS), **known}, {**decisions.of(RIGS), **rigs}
        if both := all_known.keys() & all_rigs.keys():
            raise InputError(
                f"{self.project.path}: {min(both)} would name both intrinsics and a rig; give another name"
            )
        checked_setup(self.project, all_known, all_rigs)
        decisions.record(label, _without_empty(INTRINSICS.changes(known) | RIGS.changes(rigs)))

    def _prefix(self, typed: str, source: Path) -> str:
        """A folder at any depth if just one has that name, so that `cam1` does not take in `cam10`; else as it is."""
        typed, names = typed.replace("\\", "/").removeprefix("./"), self.project.photos_by_name
        folder = f"/{typed.strip('/')}/"
        found = {name[: at + len(folder) - 1] for name in names if (at := f"/{name}".find(folder)) >= 0}
        if folder[1:] in found or len(found) == 1:
            return min(found, key=len)
        if found:
            raise InputError(f"{source}: several folders are named {typed}: {', '.join(sorted(found)[:3])}")
        if not any(name.startswith(typed) for name in names):
            raise InputError(f"{source}: no photo's name starts with {typed}; they look like {next(iter(names), '')}")
        return typed

    def _sized(self, known: KnownIntrinsics, source: Path) -> KnownIntrinsics:
        photos = self.project.photos
        for pattern in known.globs or ("*",):
            if not any(map(replace(known, globs=(pattern,)).applies_to, photos)):
                raise InputError(f"{source}: applies to no photo: {_why_none(pattern, known.device, photos)}")
        sizes = {(photo.width, photo.height) for photo in photos if known.applies_to(photo)}
        camera = sized(known.camera, *min(sizes))
        if not camera or (len(sizes) > 1 and not known.camera.width):
            listed = " and ".join(f"{width}x{height}" for width, height in sorted(sizes)[:2])
            raise InputError(f"{source}: gives no image size, and does not suit photos of {listed}")
        return replace(known, camera=camera)

    def _checked(self, rig: RigDefinition, source: Path) -> RigDefinition:
        if not 2 <= len(rig.mounts) <= MAX_SENSORS:
            raise InputError(f"{source}: a rig has from 2 to {MAX_SENSORS} sensors, not {len(rig.mounts):,}")
        frames = [
            {photo.name.removeprefix(mount.prefix) for photo in self.project.photos if mount.applies_to(photo)}
            for mount in rig.mounts
        ]
        sensors_in = Counter(frame for own in frames for frame in own)
        for mount, own in zip(rig.mounts, frames, strict=True):
            if not own:
                raise InputError(f"{source}: {mount.prefix} holds the faces of panoramas, which are a rig already")
            if all(sensors_in[frame] == 1 for frame in own):
                raise InputError(
                    f"{source}: {mount.prefix} shares no frame with another sensor; the photos of one instant need "
                    f"equal names after their prefixes, and no other has {min(own)}"
                )
        return rig


def _all_of(prefix: str) -> str:
    return f"{glob.escape(prefix)}*"


def _without_empty(changes: Changes) -> Changes:
    return {topic: values for topic, values in changes.items() if values}


def _why_none(pattern: str, device: str, photos: list[Photo]) -> str:
    if all(photo.rig_slot for photo in photos):
        return "the faces of panoramas have exact intrinsics already"
    if not device:
        return f"none is named {pattern}"
    devices = "; ".join(sorted({photo.device for photo in photos if photo.device})[:5]) or "not recorded"
    return f"none named {pattern} is from {device}, and their devices are {devices}"
