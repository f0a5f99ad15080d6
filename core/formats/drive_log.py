"""The general form of a drive log: drive.json and a few tables. See docs/drives.md."""

from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from scenewright.core.arrays import Array
from scenewright.core.errors import InputError
from scenewright.core.formats.documents import fields_of, numbers, read_document
from scenewright.core.formats.tables import Row, read_table
from scenewright.core.geometry.similarity import nearest_rotation
from scenewright.core.geometry.trajectory import Trajectory, rigid, turns_about_z
from scenewright.core.scene.camera import Camera
from scenewright.core.scene.drive import Boxes, CameraStream, Drive, LidarStream, Record

POSES, BOXES = "poses.csv", "boxes.csv"
POSE_COLUMNS = ("time", "x", "y", "z", "qw", "qx", "qy", "qz")
BOX_COLUMNS = ("time", "x", "y", "z", "length", "width", "height", "yaw", "track")
_ALIASES = {"timestamp": "time", "t": "time", "filename": "file", "path": "file", "trackid": "track", "id": "track"}
_SECONDS_PER = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_ROUNDING = 0.01
_MAX_SENSORS = 64

Clock = Callable[[Array], Array]
"""From a log's times to the drive's."""


def read_drive_log(path: Path, notice: Callable[[str], None]) -> Drive:
    """`path` is the rig's file. The drive's files are named from its folder."""
    rig, folder = fields_of(read_document(path)), path.parent
    if (unit := _SECONDS_PER.get(str(rig.get("timeunit", "s")).strip().lower())) is None:
        raise InputError(f"{path}: time_unit must be one of {', '.join(_SECONDS_PER)}")
    times, poses = _poses(folder / POSES, notice)

    def clock(logged: Array) -> Array:
        seconds: Array = (logged - times[0]) * unit
        return seconds

    cameras, lidars = _sensors(rig, "cameras", path), _sensors(rig, "lidars", path)
    if not cameras:
        raise InputError(f"{path}: lists no cameras")
    if cameras.keys() & lidars.keys():
        raise InputError(f"{path}: a camera and a LiDAR have the same name")
    records = {name: _records(folder / f"{name}.csv", clock) for name in (*cameras, *lidars)}
    try:
        camera_streams = [
            CameraStream(name, _mounting(name, fields), records[name], _camera(name, fields))
            for name, fields in cameras.items()
        ]
        lidar_streams = [_lidar(name, fields, records[name]) for name, fields in lidars.items()]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    boxes = _boxes(folder / BOXES, clock) if (folder / BOXES).is_file() else None
    return Drive(Trajectory(clock(times), poses), camera_streams, lidar_streams, boxes, str(rig.get("crs") or ""))


def checked_pose(matrix: Array, what: str) -> Array:
    """4x4 from 3x4 or 4x4, with rounding taken out of the rotation."""
    rotation = nearest_rotation(matrix[:3, :3])
    if np.abs(rotation - matrix[:3, :3]).max() > _ROUNDING or matrix[3:, :3].any():
        raise InputError(f"{what} is not a rotation and a translation, row by row")
    return rigid(rotation, matrix[:3, 3])


def _sensors(rig: dict[str, Any], kind: str, path: Path) -> dict[str, dict[str, Any]]:
    listed = rig.get(kind) or []
    if not isinstance(listed, list) or len(listed) > _MAX_SENSORS:
        raise InputError(f"{path}: {kind} must be a list of at most {_MAX_SENSORS}")
    sensors = {str(fields.get("name", "")).strip(): fields for fields in map(fields_of, listed)}
    if len(sensors) < len(listed) or any(not name or "/" in name or "\\" in name for name in sensors):
        raise InputError(f"{path}: each of the {kind} needs a name of its own, without slashes")
    return sensors


def _mounting(name: str, fields: dict[str, Any]) -> Array:
    what = f"{name}: ego_from_sensor"
    return checked_pose(numbers(fields.get("egofromsensor"), what, 12, 16).reshape(-1, 4), what)


def _camera(name: str, fields: dict[str, Any]) -> Camera:
    width, height = numbers([fields.get("width"), fields.get("height")], f"{name}: width and height", 2).round()
    fx, fy, cx, cy = numbers(fields.get("intrinsics"), f"{name}: intrinsics (fx, fy, cx, cy)", 4).tolist()
    if min(width, height, fx, fy) <= 0:
        raise InputError(f"{name}: the size and the focal length must be positive")
    fisheye = fields.get("fisheye") in (True, "true")
    terms = numbers(fields.get("distortion") or [0] * 4, f"{name}: distortion", *((4,) if fisheye else (4, 5, 8)))
    distortion = tuple(terms.tolist()) if fisheye or terms.any() else ()
    return Camera(int(width), int(height), fx, fy, cx + 0.5, cy + 0.5, distortion, fisheye)


def _lidar(name: str, fields: dict[str, Any], records: list[Record]) -> LidarStream:
    listed = fields.get("columns", list(LidarStream.columns))
    columns = tuple(str(each).strip().lower() for each in listed) if isinstance(listed, list) else ()
    if not {"x", "y", "z"} <= set(columns):
        raise InputError(f"{name}: columns must be a list with x, y and z in it")
    spin_s = float(numbers(fields.get("spins", 0), f"{name}: spin_s", 1)[0])
    return LidarStream(name, _mounting(name, fields), records, columns, spin_s)


def _table(path: Path, needed: tuple[str, ...], optional: tuple[str, ...] = ()) -> list[Row]:
    """Rows with their cells in the order asked for."""
    if not path.is_file():
        raise InputError(f"{path}: is missing; it needs the columns {', '.join(needed)}")
    wanted = (*needed, *optional)
    header, rows = read_table(path, _ALIASES | {name: name for name in wanted})
    if absent := [name for name in needed if header.count(name) != 1]:
        raise InputError(f"{path}: needs one column headed {absent[0]}; its columns should be {', '.join(needed)}")
    if long := [line for line, cells in rows if any(cells[len(header) :])]:
        raise InputError(f"{path}: line {long[0]} has more cells than there are headings")
    places = [header.index(name) if name in header else len(header) for name in wanted]
    return [(line, [cells[at] if at < len(cells) else "" for at in places]) for line, cells in rows]


def _numbers(path: Path, rows: list[Row], count: int, blanks: bool = False) -> Array:
    """The leading cells. With `blanks`, those that are empty or not finite are allowed."""
    values = np.empty((len(rows), count))
    for row, (line, cells) in zip(values, rows, strict=True):
        try:
            row[:] = [float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-") or "nan") for cell in cells[:count]]
        except ValueError:
            raise InputError(f"{path}: line {line} has text where a number should be") from None
        if not blanks and not np.isfinite(row).all():
            raise InputError(f"{path}: line {line} lacks a number")
    return values


def _poses(path: Path, notice: Callable[[str], None]) -> tuple[Array, Array]:
    rows = _table(path, POSE_COLUMNS)
    values = _numbers(path, rows, len(POSE_COLUMNS), blanks=True)
    whole = np.isfinite(values).all(axis=1)
    if not whole.all():
        notice(f"{path}: passed over {(~whole).sum():,} incomplete poses, the first on line {rows[whole.argmin()][0]}")
    if (wrong := whole & (np.abs(np.linalg.norm(values[:, 4:], axis=1) - 1) > _ROUNDING)).any():
        raise InputError(f"{path}: line {rows[wrong.argmax()][0]} has no unit quaternion")
    times, first = np.unique(values[whole, 0], return_index=True)
    if len(times) < 2:
        raise InputError(f"{path}: needs poses at two times or more")
    values = values[whole][first]
    return times, rigid(Rotation.from_quat(values[:, 4:], scalar_first=True).as_matrix(), values[:, 1:4])


def _records(path: Path, clock: Clock) -> list[Record]:
    rows = _table(path, ("time", "file"), ("mask",))
    records = []
    for time_s, (line, (_, *cells)) in zip(clock(_numbers(path, rows, 1)[:, 0]).tolist(), rows, strict=True):
        file, mask = (PurePosixPath(cell.replace("\\", "/")) for cell in cells)
        if not file.name or any(Path(each).anchor or ".." in each.parts for each in (file, mask)):
            raise InputError(f"{path}: line {line} must name a file inside the log's folder")
        records.append(Record(time_s, str(file), str(mask) if mask.name else ""))
    if len({record.file for record in records}) < len(records):
        raise InputError(f"{path}: lists a file twice")
    return sorted(records, key=lambda record: record.time_s)


def _boxes(path: Path, clock: Clock) -> Boxes:
    rows = _table(path, BOX_COLUMNS)
    values = _numbers(path, rows, len(BOX_COLUMNS) - 1)
    if blank := [line for line, cells in rows if not cells[-1]]:
        raise InputError(f"{path}: line {blank[0]} names no track")
    tracks = np.unique([cells[-1] for _, cells in rows], return_inverse=True)[1]
    return Boxes(tracks, clock(values[:, 0]), rigid(turns_about_z(values[:, 7]), values[:, 1:4]), values[:, 4:7])
