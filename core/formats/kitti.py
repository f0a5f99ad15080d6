"""KITTI raw drives (Geiger et al. 2013), synced and rectified, as they are downloaded."""

from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from scipy.spatial.transform import Rotation

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.formats.documents import numbers
from scenewright.core.formats.drive_log import checked_pose
from scenewright.core.formats.images import PHOTO_SUFFIXES
from scenewright.core.geometry.trajectory import Trajectory, rigid, turns_about_z
from scenewright.core.scene.camera import Camera
from scenewright.core.scene.drive import Boxes, CameraStream, Drive, LidarStream, Record

_COLOUR, _GREY = ("02", "03"), ("00", "01")
_LIDAR, _TRACKLETS = "velodyne_points", "tracklet_labels.xml"
_USUAL_SPIN_S = 0.1


def read_kitti(folder: Path, notice: Callable[[str], None]) -> Drive:
    """The colour cameras, or the grey ones if there are none. The ego frame is the OXTS unit's."""
    if folder.name.endswith("_extract"):
        raise InputError(f"{folder}: is KITTI's unsynced and unrectified form; download the synced one (_sync)")
    lenses = _Calibration(folder, "calib_cam_to_cam.txt")
    ego_from_lidar = np.linalg.inv(_Calibration(folder, "calib_imu_to_velo.txt").pose())
    cam_from_lidar = rigid(lenses.numbers("R_rect_00", 9).reshape(3, 3), np.zeros(3))
    cam_from_lidar = cam_from_lidar @ _Calibration(folder, "calib_velo_to_cam.txt").pose()
    stamps, poses = _oxts(folder / "oxts", notice)
    start = stamps[0]

    cameras = []
    for number in [each for each in _COLOUR if (folder / f"image_{each}").is_dir()] or _GREY:
        if (folder / (name := f"image_{number}")).is_dir():
            projection = lenses.numbers(f"P_rect_{number}", 12).reshape(3, 4)
            width, height = lenses.numbers(f"S_rect_{number}", 2).round().astype(int).tolist()
            fx, fy, cx, cy = projection[[0, 1, 0, 1], [0, 1, 2, 2]].tolist()
            if min(fx, fy, width, height) <= 0:
                raise InputError(f"{lenses.path}: camera {number} has no valid size or focal length")
            shift = rigid(np.eye(3), np.linalg.solve(projection[:, :3], projection[:, 3]))
            mounting = checked_pose(ego_from_lidar @ np.linalg.inv(shift @ cam_from_lidar), f"{lenses.path}: R_rect_00")
            records = _records(folder, name, start, PHOTO_SUFFIXES)
            cameras.append(CameraStream(name, mounting, records, Camera(width, height, fx, fy, cx + 0.5, cy + 0.5)))

    lidars, boxes = [], None
    if (folder / _LIDAR).is_dir():
        sweeps = _records(folder, _LIDAR, start, frozenset({".bin"}))
        spin_s = float(np.median(np.diff([each.time_s for each in sweeps]))) if len(sweeps) > 1 else _USUAL_SPIN_S
        lidars = [LidarStream(_LIDAR, ego_from_lidar, sweeps, spin_s=-spin_s)]
        if (folder / _TRACKLETS).is_file():
            boxes = _tracklets(folder / _TRACKLETS, _seconds(_stamps(folder / _LIDAR), start), ego_from_lidar)
    return Drive(Trajectory(_seconds(stamps, start), poses), cameras, lidars, boxes, "EPSG:4326")


class _Calibration:
    def __init__(self, drive: Path, name: str) -> None:
        self.path = next(
            (each / name for each in (drive, drive.parent) if (each / name).is_file()), drive.parent / name
        )
        if not self.path.is_file():
            raise InputError(f"{self.path}: is missing; unpack that day's KITTI calibration beside the drive")
        self._fields = {key.strip(): rest for key, _, rest in (line.partition(":") for line in _lines(self.path))}

    def numbers(self, key: str, count: int) -> Array:
        return numbers(self._fields.get(key), f"{self.path}: {key}", count)

    def pose(self) -> Array:
        return checked_pose(rigid(self.numbers("R", 9).reshape(3, 3), self.numbers("T", 3)), f"{self.path}: R and T")


def _lines(path: Path) -> list[str]:
    return path.read_text("utf-8-sig", errors="replace").rstrip().splitlines()


def _stamps(sensor: Path) -> Array:
    """By frame number. KITTI leaves the line of a dropped frame blank."""
    if not (path := sensor / "timestamps.txt").is_file():
        raise InputError(f"{path}: is missing")
    try:
        return np.array([line.strip() or "NaT" for line in _lines(path)], "datetime64[ns]")
    except ValueError:
        raise InputError(f"{path}: each line must be a time such as 2011-09-26 14:14:10.911916288") from None


def _seconds(stamps: Array, start: Array) -> Array:
    seconds: Array = (stamps - start) / np.timedelta64(1, "s")
    return seconds


def _records(folder: Path, sensor: str, start: Array, suffixes: frozenset[str]) -> list[Record]:
    """Files that are missing are listed too, so that they can be named."""
    found = {
        file.stem: file.name for file in sorted((folder / sensor).glob("data/*")) if file.suffix.lower() in suffixes
    }
    suffix = Path(min(found.values())).suffix if found else min(suffixes)
    records = [
        Record(time_s, f"{sensor}/data/{found.get(f'{frame:010d}', f'{frame:010d}{suffix}')}")
        for frame, time_s in enumerate(_seconds(_stamps(folder / sensor), start).tolist())
        if np.isfinite(time_s)
    ]
    return sorted(records, key=lambda record: record.time_s)


def _oxts(folder: Path, notice: Callable[[str], None]) -> tuple[Array, Array]:
    stamps, rows = _stamps(folder), {}
    for frame in np.flatnonzero(~np.isnat(stamps)):
        path = folder / "data" / f"{frame:010d}.txt"
        try:
            rows[frame] = numbers(" ".join(_lines(path)).split()[:6], "a pose", 6)
        except (InputError, FileNotFoundError):
            notice(f"{path}: is missing or holds no pose, and was passed over")
    stamps, first = np.unique(stamps[list(rows)], return_index=True)
    if len(stamps) < 2:
        raise InputError(f"{folder}: needs poses at two times or more")
    values = np.array(list(rows.values()))[first]
    return stamps, rigid(Rotation.from_euler("xyz", values[:, 3:]).as_matrix(), values[:, [1, 0, 2]])


def _tracklets(path: Path, times_s: Array, ego_from_lidar: Array) -> Boxes:
    rows = []
    try:
        for track, item in enumerate(ElementTree.parse(path).iterfind("tracklets/item")):
            size = [float(item.findtext(key, "")) for key in "lwh"]
            for frame, pose in enumerate(item.iterfind("poses/item"), int(item.findtext("first_frame", ""))):
                place = [float(pose.findtext(key, "")) for key in ("tx", "ty", "tz", "rz")]
                rows += [[track, times_s[frame], *place, *size]] if 0 <= frame < len(times_s) else []
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"{path}: is damaged ({error}); without it, LiDAR tells what moves") from None
    table = np.array(rows).reshape(-1, 9)
    table = table[np.isfinite(table).all(axis=1)]
    centres = table[:, 2:5] + table[:, 6:] * (0, 0, 0.5)  # KITTI gives the middle of the floor
    poses = ego_from_lidar @ rigid(turns_about_z(table[:, 5]), centres)
    return Boxes(table[:, 0].astype(int), table[:, 1], poses, table[:, 6:])
