"""A project's drives: their keyframes' records, in the local frame. Sweeps stay in their own files, as photos do."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from scenewright.core.geometry.trajectory import Trajectory
from scenewright.core.project.hdf5 import reading, writing
from scenewright.core.project.project import Project
from scenewright.core.project.slots import Slot
from scenewright.core.scene.camera import Camera
from scenewright.core.scene.drive import Boxes, CameraStream, Drive, LidarStream, Record

_FILE = "drives.h5"


@dataclass(frozen=True, eq=False)
class ImportedDrive:
    drive: Drive
    names: dict[str, str]
    """Of its photos in the project, by their files in the drive."""

    @cached_property
    def photos(self) -> dict[str, tuple[CameraStream, Record]]:
        """By name."""
        return {self.names[each.file]: (camera, each) for camera in self.drive.cameras for each in camera.records}

    def folder(self, project: Project) -> Path:
        """Where it is now. It moves with its photos."""
        file, name = next((file, name) for file, name in self.names.items() if name in project.photos_by_name)
        return project.path_of(project.photos_by_name[name]).parents[len(PurePosixPath(file).parts) - 1]


def drives_slot(project: Project) -> Slot:
    return Slot(project.results / "drives")


def read_drives(project: Project) -> list[ImportedDrive]:
    """Those that still have photos in the project."""
    slot = drives_slot(project)
    if not (receipt := slot.receipt()):
        return []
    with reading(slot.path_of(receipt) / _FILE) as file:
        drives = [_read(file[str(number)]) for number in range(len(file))]
    return [each for each in drives if not project.photos_by_name.keys().isdisjoint(each.names.values())]


def write_drives(project: Project, drives: list[ImportedDrive], key: str) -> None:
    with drives_slot(project).publishing(key, None, None) as folder, writing(folder / _FILE) as file:
        for number, each in enumerate(drives):
            group, drive = file.create_group(str(number)), each.drive
            group.create_group("ego").update(vars(drive.ego))
            if drive.boxes:
                group.create_group("boxes").update(vars(drive.boxes))
            streams = {"cameras": list(map(asdict, drive.cameras)), "lidars": list(map(asdict, drive.lidars))}
            group["sensors"] = json.dumps({**streams, "names": each.names}, default=np.ndarray.tolist)


def _read(group: Any) -> ImportedDrive:
    def arrays(name: str) -> dict[str, Any]:
        return {key: stored[()] for key, stored in group[name].items()}

    def common(stream: dict[str, Any]) -> tuple[str, Any, list[Record]]:
        return stream["name"], np.array(stream["ego_from_sensor"]), [Record(**each) for each in stream["records"]]

    sensors = json.loads(group["sensors"][()])
    cameras = [
        CameraStream(*common(each), Camera(**each["camera"] | {"distortion": tuple(each["camera"]["distortion"])}))
        for each in sensors["cameras"]
    ]
    lidars = [LidarStream(*common(each), tuple(each["columns"]), each["spin_s"]) for each in sensors["lidars"]]
    boxes = Boxes(**arrays("boxes")) if "boxes" in group else None
    return ImportedDrive(Drive(Trajectory(**arrays("ego")), cameras, lidars, boxes), sensors["names"])
