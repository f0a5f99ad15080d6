"""Drive logs into a project: their keyframes' photos, posed and rigged, and where to find their sweeps."""

import glob
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from scenewright.core.capture.catalogue import Catalogue
from scenewright.core.drives.keyframes import KEYFRAME_M, logged_views, sub_routes
from scenewright.core.errors import InputError
from scenewright.core.progress import Reporter
from scenewright.core.project.drives import ImportedDrive, read_drives, write_drives
from scenewright.core.project.project import Project
from scenewright.core.project.rig_topics import INTRINSICS, RIGS, KnownIntrinsics, Mount, RigDefinition
from scenewright.core.project.slots import key_of
from scenewright.core.scene.camera import View
from scenewright.core.scene.drive import CameraStream, Drive
from scenewright.core.scene.georeference import Georeference
from scenewright.core.stages.drive_logs import OpenedLog, open_log
from scenewright.core.stages.setup import checked_setup

_MAX_SKEW_M = 0.02  # of travel between the shutters of one frame, for calibration to treat them as one instant


@dataclass
class DriveImport:
    """Logs are read when it is made, so that a bad one stops the import before the project is touched."""

    logs: list[tuple[Path, OpenedLog]]
    """Each with the folder that its photos are named from."""
    route_m: float | None
    drives: list[ImportedDrive] = field(default_factory=list)
    routes: list[tuple[list[View], Georeference]] = field(default_factory=list)

    @classmethod
    def of(
        cls, paths: dict[Path, Path], keyframe_m: float | None, route_m: float | None, reporter: Reporter
    ) -> "DriveImport":
        """`paths` gives, for each log, the input that it was found in."""
        keyframe_m = KEYFRAME_M if keyframe_m is None else keyframe_m
        if not 0 <= keyframe_m <= 100:
            raise InputError(f"keyframe-m must be from 0 to 100, not {keyframe_m:g}")
        if route_m is not None and not route_m >= 2:
            raise InputError(f"route-m must be at least 2, not {route_m:g}")
        logs = {path: open_log(path, reporter.notice, keyframe_m) for path in paths}
        return cls([(paths[path] if paths[path].is_dir() else log.folder, log) for path, log in logs.items()], route_m)

    def add_photos(self, project: Project, catalogue: Catalogue, reporter: Reporter) -> None:
        earlier = read_drives(project)
        for root, log in self.logs:
            imported = _with_photos(root, log, catalogue, reporter)
            for old in (each for each in earlier if each.photos.keys() & imported.photos.keys()):
                for name in old.photos.keys() - imported.photos.keys():  # no longer a keyframe
                    catalogue.by_name.pop(name, None)
            numbers, routes = sub_routes(log.travelled_m, self.route_m), dict[int, list[View]]()
            for record, view in logged_views(imported.drive).items():
                routes.setdefault(numbers[record.frame], []).append(replace(view, name=imported.names[record.file]))
            self.drives.append(imported)
            self.routes += [(routes[number], log.georeference) for number in sorted(routes)]
            reporter.notice(_described(log, imported.drive, len(routes)))

    def record(self, project: Project, catalogue: Catalogue, reporter: Reporter) -> None:
        """Once the photos are in the project."""
        new = {name for each in self.drives for name in each.photos}
        drives = [*(each for each in read_drives(project) if new.isdisjoint(each.photos)), *self.drives]
        write_drives(project, drives, key_of([_fingerprint(project, each) for each in drives]))
        for (_, log), imported in zip(self.logs, self.drives, strict=True):
            _record_rig(project, log.folder.name, imported)
            for camera in imported.drive.cameras:
                if masks := {imported.names[each.file]: log.folder / each.mask for each in camera.records if each.mask}:
                    from scenewright.core.stages.listed_masks import import_listed_masks  # loads OpenCV

                    import_listed_masks(project, masks, catalogue, reporter)


def _with_photos(root: Path, log: OpenedLog, catalogue: Catalogue, reporter: Reporter) -> ImportedDrive:
    """Without the records whose files are missing or unreadable."""
    drive = log.drive
    paths = {each.file: log.folder / each.file for stream in drive.streams for each in stream.records}
    present = {file for file, path in paths.items() if path.is_file()}
    catalogue.skip(f"{path}: is missing" for file, path in paths.items() if file not in present)
    files = [each.file for camera in drive.cameras for each in camera.records if each.file in present]
    within = {file: paths[file].relative_to(root).as_posix() for file in files}
    added = catalogue.add(root, list(within.values()), reporter, keep_copies=True)
    photos = {file: added[name] for file, name in within.items() if name in added}
    if not photos:
        raise InputError(f"{log.folder}: none of its photos can be used. For one: {catalogue.skipped[0]}")

    cameras = []
    for stream in drive.cameras:
        if records := [each for each in stream.records if each.file in photos]:
            first, camera = photos[records[0].file], stream.camera
            for photo in (photos[each.file] for each in records):
                same_shape = abs(photo.width * camera.height / (photo.height * camera.width) - 1) < 0.005
                if not same_shape or photo.width != first.width:
                    sizes = f"{photo.width}x{photo.height}, but {stream.name} is {camera.width}x{camera.height}"
                    raise InputError(f"{root / photo.file}: is {sizes}")
            cameras.append(replace(stream, records=records, camera=camera.resized(first.width, first.height)))
    lidars = [replace(each, records=[one for one in each.records if one.file in present]) for each in drive.lidars]
    names = {file: photo.name for file, photo in photos.items()}
    return ImportedDrive(replace(drive, cameras=cameras, lidars=lidars), names)


def _described(log: OpenedLog, drive: Drive, routes: int) -> str:
    sweeps = sum(len(lidar.records) for lidar in drive.lidars)
    words = f"{len(log.travelled_m):,} keyframes over {log.travelled_m[-1]:,.1f} m"
    words += f", {len(drive.cameras)} camera{'s' * (len(drive.cameras) > 1)}, {sweeps or 'no'} LiDAR sweeps"
    return f"Drive {log.folder.name}: {words}" + f", in {routes} sub-routes" * (routes > 1)


def _fingerprint(project: Project, imported: ImportedDrive) -> object:
    """What training takes from a drive besides its photos and their poses."""
    drive, folder = imported.drive, imported.folder(project)
    paths = [folder / each.file for lidar in drive.lidars for each in lidar.records]
    lidars = [(each.records, each.ego_from_sensor.tolist(), each.columns, each.spin_s) for each in drive.lidars]
    boxes = drive.boxes and [each.tolist() for each in vars(drive.boxes).values()]
    return lidars, boxes, [path.stat().st_size for path in paths if path.is_file()]


def _record_rig(project: Project, name: str, imported: ImportedDrive) -> None:
    """So that calibrating afresh holds the lenses and the mountings too, where the photos' names allow it."""
    cameras, decisions = imported.drive.cameras, project.decisions
    prefixes = [_folder_of(imported, camera) for camera in cameras]
    if len(set(prefixes)) < len(cameras):
        return
    known = {
        f"{name} {camera.name}": KnownIntrinsics(camera.camera, (f"{glob.escape(prefix)}*",), locked=True)
        for camera, prefix in zip(cameras, prefixes, strict=True)
    }
    poses = [np.linalg.inv(camera.ego_from_sensor) @ cameras[0].ego_from_sensor for camera in cameras]
    mounts = tuple(Mount(each, tuple(pose[:3].ravel().tolist())) for each, pose in zip(prefixes, poses, strict=True))
    rigs = {name: RigDefinition(mounts)} if len(cameras) > 1 and _fire_together(imported) else {}
    known, rigs = (
        {key: each for key, each in known.items() if decisions.of(INTRINSICS).get(key) != each},
        {key: each for key, each in rigs.items() if decisions.of(RIGS).get(key) != each},
    )
    try:
        checked_setup(project, {**decisions.of(INTRINSICS), **known}, {**decisions.of(RIGS), **rigs})
    except InputError:
        return  # a person has said otherwise
    if changes := {topic: each for topic, each in (INTRINSICS.changes(known) | RIGS.changes(rigs)).items() if each}:
        decisions.record(f"Import the rig of drive {name}", changes)


def _folder_of(imported: ImportedDrive, camera: CameraStream) -> str:
    name = imported.names[camera.records[0].file]
    return name[: name.rfind("/") + 1]


def _fire_together(imported: ImportedDrive) -> bool:
    """Whether each frame's photos are named alike and were taken from one place."""
    records = [record for _, record in imported.photos.values()]
    first = {record.frame: record for record in records}
    if any(Path(each.file).name != Path(first[each.frame].file).name for each in records):
        return False
    own, others = (
        imported.drive.ego.at(np.array([each.time_s for each in some]))
        for some in (records, [first[each.frame] for each in records])
    )
    return bool(np.linalg.norm(own[:, :3, 3] - others[:, :3, 3], axis=1).max() < _MAX_SKEW_M)
