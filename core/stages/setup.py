"""Applies a project's known intrinsics and rigs to its photos."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.project.curation_topics import EXCLUDED
from scenewright.core.project.project import Project
from scenewright.core.project.rig_topics import INTRINSICS, RIGS, KnownIntrinsics, RigDefinition
from scenewright.core.scene.camera import Camera
from scenewright.core.scene.photo import Photo, RigSlot
from scenewright.core.scene.rig import KnownLens, Rig, Sensor, Setup, rig_of

_ROUNDING_PX = 1.0
_CLOCKWISE, _ANTICLOCKWISE = 6, 8  # EXIF orientations


def setup_of(project: Project) -> Setup:
    return checked_setup(project, project.decisions.of(INTRINSICS), project.decisions.of(RIGS))


def checked_setup(
    project: Project, intrinsics: Mapping[str, KnownIntrinsics], rigs: Mapping[str, RigDefinition]
) -> Setup:
    """Excluded photos are left out, or their frames would give them poses."""
    excluded = project.decisions.of(EXCLUDED)
    photos = {place: photo for place, photo in enumerate(project.photos) if not excluded.get(photo.id)}
    try:
        lenses = _lenses(photos, intrinsics)
        defined = [rig for name in sorted(rigs) if (rig := _defined_rig(name, rigs[name], photos))]
        _check_sensors(defined, photos, lenses)
    except InputError as error:
        raise InputError(f"{project.path}: {error}") from None
    return Setup(lenses, defined + _panorama_rigs(photos))


def _lenses(photos: Mapping[int, Photo], intrinsics: Mapping[str, KnownIntrinsics]) -> dict[int, KnownLens]:
    lenses = {}
    for place, photo in photos.items():
        names = [name for name, known in intrinsics.items() if known.applies_to(photo)]
        if slot := photo.rig_slot:
            camera = Camera(photo.width, photo.height, slot.focal_px, slot.focal_px, photo.width / 2, photo.height / 2)
            lenses[place] = KnownLens(slot.rig, camera, locked=True)
        elif len(names) > 1:
            raise InputError(f"the intrinsics {names[0]} and {names[1]} both apply to {photo.name}; remove one")
        elif names:
            known = intrinsics[names[0]]
            lenses[place] = KnownLens(names[0], _fitted(names[0], known.camera, photo), known.locked)
    return lenses


def _fitted(name: str, camera: Camera, photo: Photo) -> Camera:
    """A photo may be a scaled copy of what was calibrated, or turned by its EXIF orientation."""
    fitted = camera
    if photo.orientation in (_CLOCKWISE, _ANTICLOCKWISE) and (camera.width > camera.height) != (
        photo.width > photo.height
    ):
        for _ in range(1 if photo.orientation == _CLOCKWISE else 3):
            fitted = _turned_clockwise(fitted)
    misfit = abs(fitted.width * photo.height - fitted.height * photo.width)
    if misfit > _ROUNDING_PX * max(fitted.width, fitted.height, photo.width, photo.height):
        raise InputError(
            f"the intrinsics {name} are for {camera.width}x{camera.height}, and {photo.name} is "
            f"{photo.width}x{photo.height}: it is cropped, turned or from another camera"
        )
    return fitted.resized(photo.width, photo.height)


def _turned_clockwise(camera: Camera) -> Camera:
    terms = camera.distortion
    if not camera.fisheye and len(terms) >= 4:
        terms = (*terms[:2], terms[3], -terms[2], *terms[4:])
    centre = camera.height - camera.cy, camera.cx
    return Camera(camera.height, camera.width, camera.fy, camera.fx, *centre, terms, camera.fisheye)


def _defined_rig(name: str, definition: RigDefinition, photos: Mapping[int, Photo]) -> Rig | None:
    """None if fewer than two of its sensors have photos."""
    sensors = []
    for mount in definition.mounts:
        own = {each.name.removeprefix(mount.prefix): at for at, each in photos.items() if mount.applies_to(each)}
        sensors.append(sensor := Sensor(mount.prefix, own))
        if mount.sensor_from_rig and definition.locked and definition.has_poses:
            pose = np.vstack([np.reshape(mount.sensor_from_rig, (3, 4)), [0, 0, 0, 1]])
            sensors[-1] = replace(sensor, sensor_from_rig=pose, held=True)
    present = [sensor for sensor in sensors if sensor.photos]
    baseline_m = definition.baseline_m if sensors[0].photos and sensors[1].photos else None
    return rig_of(name, present, baseline_m) if len(present) > 1 else None


def _check_sensors(rigs: list[Rig], photos: Mapping[int, Photo], lenses: Mapping[int, KnownLens]) -> None:
    owners: dict[int, str] = {}
    for rig, sensor in ((each, sensor) for each in rigs for sensor in each.sensors):
        label, first = f"{sensor.name} of rig {rig.name}", photos[sensor.first_photo]
        for place in sensor.photos.values():
            photo = photos[place]
            if place in owners:
                raise InputError(f"{photo.name} belongs to two sensors: {owners[place]} and {label}")
            owners[place] = label
            if (photo.width, photo.height, photo.orientation) != (first.width, first.height, first.orientation):
                raise InputError(f"sensor {label}: {first.name} and {photo.name} differ in size or orientation")
            if lenses.get(place) != lenses.get(sensor.first_photo):
                raise InputError(f"sensor {label}: {first.name} and {photo.name} have different known intrinsics")
        if first.orientation != 1 and len(rig.mounted) > 1 and sensor in rig.mounted:
            raise InputError(f"sensor {label}: {first.name} is turned by its EXIF orientation, so its pose cannot hold")


def _panorama_rigs(photos: Mapping[int, Photo]) -> list[Rig]:
    rigs: dict[str, dict[str, Sensor]] = defaultdict(dict)
    for place, photo in photos.items():
        if slot := photo.rig_slot:
            if slot.sensor not in rigs[slot.rig]:
                rigs[slot.rig][slot.sensor] = Sensor(slot.sensor, {}, _pose(slot), held=True)
            rigs[slot.rig][slot.sensor].photos[slot.frame] = place
    return [rig_of(name, [sensors[each] for each in sorted(sensors)]) for name, sensors in rigs.items()]


def _pose(slot: RigSlot) -> Array:
    from scipy.spatial.transform import Rotation

    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_quat(slot.rotation).as_matrix(), slot.translation
    return pose
