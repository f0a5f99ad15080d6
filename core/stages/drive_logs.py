"""A drive log as it is on disk, to its keyframes in a local frame."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from scenewright.core.arrays import Array
from scenewright.core.drives.keyframes import KEYFRAME_M, at_keyframes, keyframe_times, travelled_m
from scenewright.core.errors import InputError
from scenewright.core.formats.drive_log import read_drive_log
from scenewright.core.formats.kitti import read_kitti
from scenewright.core.geometry.trajectory import Trajectory, rigid, turns_about_z
from scenewright.core.scene.drive import Drive
from scenewright.core.scene.georeference import Basis, Georeference

_FAR_M = 1000.0
_STEP_DEG = 1e-5
_MAX_M_PER_S = 150.0


@dataclass(frozen=True, eq=False)
class OpenedLog:
    folder: Path
    drive: Drive
    georeference: Georeference
    travelled_m: Array
    """Up to each keyframe."""


def open_log(path: Path, notice: Callable[[str], None], keyframe_m: float = KEYFRAME_M) -> OpenedLog:
    """`path` is as `find_drives` gives it."""
    drive = read_kitti(path, notice) if path.is_dir() else read_drive_log(path, notice)
    try:
        drive, georeference = _localised(drive)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    speeds = np.linalg.norm(np.diff(drive.ego.poses[:, :3, 3], axis=0), axis=1) / np.diff(drive.ego.times_s)
    if np.median(speeds) > _MAX_M_PER_S:
        raise InputError(f"{path}: the vehicle would go at {np.median(speeds):,.0f} m/s; positions must be in metres")
    times_s = keyframe_times(drive, keyframe_m)
    if not len(times_s):
        raise InputError(f"{path}: no photo was taken while there were poses; the sensors must share one clock")
    for stream in drive.streams:
        covered = drive.ego.covers(np.array([record.time_s for record in stream.records], float))
        if not covered.all():
            first, count = stream.records[covered.argmin()].file, (~covered).sum()
            notice(f"{path}: has no poses around {count:,} of {stream.name}'s files, from {first}; they are left out")
    folder = path if path.is_dir() else path.parent
    return OpenedLog(folder, at_keyframes(drive, times_s), georeference, travelled_m(drive, times_s))


def _localised(drive: Drive) -> tuple[Drive, Georeference]:
    """A log in a frame of its own stays in it, unless that is too far out for single precision."""
    poses, crs = drive.ego.poses, ""
    if drive.crs:
        poses, crs = _projected(poses, drive.crs)
    start = poses[0, :3, 3].round()
    offset = start * bool(crs or np.linalg.norm(start) > _FAR_M)
    local = Trajectory(drive.ego.times_s, rigid(poses[:, :3, :3], poses[:, :3, 3] - offset))
    georeference = Georeference(Basis.DRIVE, tuple(offset.tolist()), crs, "as logged" if crs else "")
    return replace(drive, ego=local, crs=""), georeference


def _projected(poses: Array, crs: str) -> tuple[Array, str]:
    from scenewright.core.alignment.crs import WGS84, converted, is_true_to_ground, parse_crs, utm_zone

    positions = poses[:, :3, 3]
    geodetic = converted(positions, crs, WGS84)
    if not (np.abs(geodetic[:, :2]) <= (180, 90)).all():
        raise InputError(f"its positions are not on the earth in {crs}; x is longitude or easting")
    if not parse_crs(crs).is_geographic:
        if not is_true_to_ground(crs, *geodetic[0, :2]):
            raise InputError(f"{crs} is not in metres east and north; use a UTM zone, or EPSG:4326")
        return poses, crs
    zone = utm_zone(*geodetic[0, :2])
    positions = converted(geodetic, WGS84, zone)
    east = (
        converted(geodetic + np.array([_STEP_DEG, 0, 0]), WGS84, zone) - positions
    )  # a grid's north is not true north
    return rigid(turns_about_z(np.arctan2(east[:, 1], east[:, 0])) @ poses[:, :3, :3], positions), zone
